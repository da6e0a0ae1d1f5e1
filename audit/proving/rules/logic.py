"""Connectives, quantifiers, cases, induction, and what the context declares."""

from collections.abc import Sequence
from functools import cache

from audit.claims import Context, Declaration, for_all
from audit.proving.kernel import Effort, Failure, Scope, Theorem, rule
from audit.proving.ledger import Ground
from audit.proving.polynomials import vanishes
from audit.terms import REAL, Term, is_bound, ops, subterms

RELATIONS = (ops.le, ops.lt, ops.eq, ops.ne, ops.loewner_le, ops.loewner_lt)


@cache
def averages_in(term: Term) -> tuple[Term, ...]:
    return tuple(part for part in subterms(term) if part.op in ops.AVERAGES)


def _binds_in_average(term: Term) -> bool:
    return any(is_bound(x) for average in averages_in(term) for x in average.free)


def opposite(formula: Term) -> Term:
    """The negation, moved inwards."""
    match formula:
        case Term(ops.le | ops.lt, (a, b)):
            return ops.lt(b, a) if formula.op is ops.le else ops.le(b, a)
        case Term(ops.eq | ops.ne, (a, b)):
            return ops.ne(a, b) if formula.op is ops.eq else ops.eq(a, b)
        case Term(ops.negation, (inside,)):
            return inside
        case Term(ops.conjunction, (a, b)):
            return ops.disjunction(opposite(a), opposite(b))
        case Term(ops.disjunction | ops.implies, (a, b)):
            return ops.conjunction(opposite(a) if formula.op is ops.disjunction else a, opposite(b))
        case Term(ops.forall | ops.exists, (x, domain, body)):
            return (ops.exists if formula.op is ops.forall else ops.forall)(x, domain, opposite(body))
    return {ops.TRUE: ops.FALSE, ops.FALSE: ops.TRUE}.get(formula) or ops.negation(formula)


def spelt_out(context: Context, formula: Term) -> Term:
    """An equivalent formula, one level simpler; or the formula itself."""
    match formula:
        case Term(ops.member, (x, collection)):
            written = context.unfold(collection) or collection
            is_captured = _binds_in_average(written) and context.is_random(x)
            return formula if is_captured else ops.membership(x, written)
        case Term(ops.negation, (inside,)):
            return opposite(spelt_out(context, inside))
    return formula.op.meaning(*formula.args) if formula.op.meaning and formula.op is not ops.ne else formula


def superset(context: Context, collection: Term) -> Term | None:
    """S, for a set declared by `let A ⊂ S`."""
    found = context.declaration_of(collection)
    is_subset = found and found.kind == "free" and found.body.op is ops.finite_subsets
    return found.body_at(*collection.args[1:]).args[0] if found and is_subset else None


@rule("logic")
def assumed(scope: Scope, formula: Term) -> Term:
    """An assumption of the scope, or a hypothesis of the context."""
    if formula not in scope.assumed and all(h.formula is not formula for h in scope.context.hypotheses):
        raise Failure("assumed: no such assumption")
    holder: Scope | None = scope
    while holder:
        if holder.event and holder.assumption is formula:
            scope.ledger.cite(Ground("event", holder.event))
        holder = holder.parent
    return scope.vouch(formula)


@rule("logic")
def introduce(scope: Scope, goal: Term, effort: Effort) -> Term:
    """Prove a compound formula from its parts."""
    match goal:
        case ops.TRUE:
            pass
        case Term(ops.conjunction, (a, b)):
            scope.need(a, effort), scope.need(b, effort)
        case Term(ops.implies, (a, b)):
            scope.require_defined(a, effort)
            scope.assuming(a).need(b, effort)
        case Term(ops.disjunction, (a, b)):
            scope.require_defined(a, effort)
            if not (scope.holds(a) or scope.holds(b) or (effort and scope.holds(a, min(effort, Effort.STRONG)))):
                scope.assuming(opposite(a)).need(b, effort)
        case Term(ops.forall, (_, domain, _)):
            scope.require_defined(domain, effort)
            inner, variable = scope.fix(domain)
            if scope.is_defined(goal):  # which may have been hard to show, and need not be shown again
                inner.vouch(goal.at(variable))
            inner.need(goal.at(variable), effort)
        case _ if (simpler := spelt_out(scope.context, goal)) is not goal:
            scope.require_defined(goal, effort)
            scope.need(simpler, effort)
        case _:
            raise Failure(goal)
    return goal if goal.op is ops.disjunction else scope.vouch(goal)


@rule("logic")
def witnessed(scope: Scope, goal: Term, witness: Term, effort: Effort) -> Term:
    if goal.op is not ops.exists or not goal.args[0].type.accepts(witness.type):
        raise Failure("witnessed: not an existence claim about such a term")
    require_fixed(scope, goal.args[2], {goal.args[0]: witness})
    scope.need(ops.member(witness, goal.args[1]), effort), scope.need(goal.at(witness), effort)
    return goal


def require_fixed(scope: Scope, formula: Term, values: dict[Term, Term]) -> None:
    """A variable under P or E is held fixed while the outcome varies, so nothing random may replace it."""
    for part in averages_in(formula):
        if any(scope.is_random(values[variable]) for variable in part.free if variable in values):
            raise Failure("a random term cannot replace a constant under a probability or an expectation")


@rule("logic", "by cases")
def cases(scope: Scope, goal: Term, condition: Term, effort: Effort) -> Term:
    scope.assuming(condition).need(goal, effort)
    scope.assuming(opposite(condition)).need(goal, effort)
    return scope.vouch(goal)


def induction_cases(scope: Scope, goal: Term) -> list[tuple[Scope, Term]]:
    """The first case and the step of an induction over a range, each with its scope."""
    if goal.op is not ops.forall or goal.args[1].op is not ops.integer_range or ops.is_infinite(goal.args[1].args[0]):
        raise Failure("induction: not a claim about a range with a first member")
    low, high = goal.args[1].args
    endless = ops.is_infinite(high)
    first = scope if endless or scope.holds(ops.le(low, high)) else scope.assuming(ops.le(low, high))
    step, n = scope.fix(ops.integer_range(low, high if endless else high - 1))
    return [(first, goal.at(low)), (step.granting(goal.at(n)), goal.at(n + 1))]


@rule("logic", "by induction")
def induction(scope: Scope, goal: Term, effort: Effort) -> Term:
    for inner, case in induction_cases(scope, goal):
        inner.need(case, effort)
    return scope.vouch(goal)


@rule("logic")
def restated(scope: Scope, goal: Term, theorem: Theorem) -> Term:
    """A theorem with the same normal form."""
    known = scope.use(theorem)
    if known.op is goal.op and goal.op in RELATIONS and known.args[0].type.sizes == goal.args[0].type.sizes:
        have, want = (scope.normal(b) - scope.normal(a) for a, b in (known.args, goal.args))
        if vanishes(have - want) or (goal.op in (ops.eq, ops.ne) and vanishes(have + want)):
            return goal
    elif known.op is goal.op is ops.is_defined:
        (a,), (b,) = known.args, goal.args
        if scope.normaliser.rebuilt(a) is scope.normaliser.rebuilt(b):
            return goal
    elif scope.simplified(known) is scope.simplified(goal):
        return goal
    raise Failure("restated: the normal forms differ")


@rule("logic")
def congruence(scope: Scope, a: Term, b: Term, effort: Effort) -> Term:
    """One operator on equal operands."""
    if a.op is not b.op or not a.args or len(a.args) != len(b.args) or a.op.binds or averages_in(a):
        raise Failure("congruence: not the same operator")
    for x, y in zip(a.args, b.args, strict=True):
        if x is not y:
            scope.need(ops.eq(x, y), effort)
    return ops.eq(a, b)


@rule("logic")
def definition(scope: Scope, use: Term) -> Term:
    if (body := scope.context.unfold(use)) is None:
        raise Failure("definition: not a defined symbol")
    scope.require_defined(use)
    general, arguments = _parameters(scope, use)
    require_fixed(scope, general, arguments)
    if _repeats_a_choice(general, set(arguments)):
        raise Failure("definition: a tie may be broken differently at other arguments")
    return ops.eq(use, scope.vouch(body))


def _repeats_a_choice(body: Term, parameters: set[Term]) -> bool:
    """Whether the value draws on an arg max that is written alike for different values of the parameters."""
    if body.op in (ops.argmax, ops.argmin):
        return not body.free >= parameters
    if body.op is not ops.if_else:
        return any(_repeats_a_choice(operand, parameters) for operand in body.args)
    condition, then, otherwise = body.args
    pinned = set(condition.args) if condition.op is ops.eq else set()
    return _repeats_a_choice(then, parameters - pinned) or _repeats_a_choice(otherwise, parameters)


def _parameters(scope: Scope, use: Term) -> tuple[Term, dict[Term, Term]]:
    """The body of a use's declaration, and the argument for each parameter."""
    if found := scope.context.declaration_of(use):
        return found.body, {p.symbol: value for p, value in zip(found.parameters, use.args[1:], strict=True)}
    function = scope.context.unfold(use.args[0]) or use.args[0]
    return (function.args[2], {function.args[0]: use.args[1]}) if function.op is ops.mapsto else (ops.TRUE, {})


@rule("logic")
def defined_by_declaration(scope: Scope, use: Term, effort: Effort) -> Term:
    """The arguments are in range, and the definition or the law has a value there."""
    found = scope.context.declaration_of(use)
    conditions = ops.conjuncts(found.in_range(*use.args[1:])) if found else scope.context.defined_when(use)
    if conditions is None:
        raise Failure(ops.is_defined(use))
    for condition in conditions:
        scope.need(condition, effort)
    if found and found.kind != "free":
        scope.require_defined(found.body_at(*use.args[1:]), effort)
    return ops.is_defined(use)


@rule("logic")
def recursion(scope: Scope, group: dict[Declaration, int], effort: Effort) -> Term:
    """Families defined through one another are defined everywhere, by strong induction on one index of each."""

    def defined(family: Declaration, *limit: Term) -> Term:
        use = family.symbol(*(p.symbol for p in family.parameters))
        below = ops.all_of(*(ops.le(use.args[1:][group[family]], n) for n in limit))
        return for_all(family.parameters, ops.implies(below, ops.is_defined(use)) if limit else ops.is_defined(use))

    def follows(inner: Scope, family: Declaration) -> bool:
        inner, arguments = inner.fix_all(family.parameters)
        return inner.assuming(ops.le(arguments[group[family]], n)).is_defined(family.body_at(*arguments), effort)

    for family, place in group.items():
        indices = family.parameters[place].domain if family.parameters else ops.REALS
        bounded = indices.op is ops.integer_range and indices.args[0].is_number
        if family not in scope.context.declarations or not bounded:
            raise Failure("recursion: the index needs a least value")
    inner, n = scope.fix(ops.INTEGERS)
    inner, waiting = inner.granting(ops.all_of(*(defined(family, n - 1) for family in group))), list(group)
    while waiting:
        if (ready := next((family for family in waiting if follows(inner, family)), None)) is None:
            raise Failure(ops.is_defined(waiting[0].symbol))
        waiting.remove(ready)
        inner = inner.granting(defined(ready, n))
    return ops.all_of(*map(defined, group))


@rule("logic")
def declared(scope: Scope, use: Term) -> Term:
    """A free symbol lies in its set, and a draw in the support of its law."""
    scope.require_defined(use)
    if (found := scope.context.declaration_of(use)) and found.kind != "defined":
        body = found.body_at(*use.args[1:])
        if found.kind == "free" and body.op is ops.functions and use.type.element == REAL:  # so lemmas on those apply
            real_valued = ops.functions(body.args[0], ops.everything(REAL))
            return scope.vouch(ops.all_of(*(ops.member(use, x) for x in dict.fromkeys((body, real_valued)))))
        return scope.vouch(ops.member(use, body) if found.kind == "free" else _support(use, body))
    if use.op is ops.apply and (found := scope.context.declaration_of(use.args[0])) and found.body.op is ops.functions:
        return scope.vouch(ops.member(use, found.body_at(*use.args[0].args[1:]).args[1]))
    raise Failure("declared: not a free or a random symbol")


def _support(x: Term, law: Term) -> Term:
    match law:
        case Term(ops.uniform | ops.bounded, (low, high, *_)):
            return ops.member(x, ops.closed_interval(low, high))
        case Term(ops.bernoulli | ops.rademacher, _):
            least = 0 if law.op is ops.bernoulli else -1
            return ops.all_of(ops.le(least, x), ops.le(x, 1), ops.eq((x - least) * (x - 1), 0))
        case Term(ops.binomial | ops.categorical, (size, *_)):
            return ops.member(
                x, ops.integer_range(0, size) if law.op is ops.binomial else ops.positions(size.type.sizes[0])
            )
        case Term(ops.uniform_on, (collection,)):
            return ops.member(x, collection)
    return ops.le(0, x) if law.op in (ops.exponential, ops.poisson) else ops.TRUE


@rule("logic")
def cut(scope: Scope, facts: Sequence[Theorem], theorem: Theorem) -> Term:
    """A theorem that assumes some facts, which are proved."""
    inner = scope
    for fact in facts:
        inner = inner.assuming(scope.use(fact))
    return scope.vouch(inner.use(theorem))
