"""Using a theorem, a premise or a lemma at particular values."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from audit import lemmas
from audit.claims import Context, Judgement, for_all
from audit.proving.kernel import Effort, Failure, Scope, Theorem, rule
from audit.proving.ledger import Ground
from audit.proving.outcomes import is_about_an_outcome
from audit.proving.rules.logic import averages_in, require_fixed, spelt_out, superset
from audit.terms import INTEGER, Term, fresh, ops, rewrite, substitute

Values = dict[Term, Term]


class Clause(NamedTuple):
    """For all values of the variables that meet the conditions, the conclusion holds."""

    variables: tuple[Term, ...]
    conditions: tuple[Term, ...]
    conclusion: Term


@lru_cache(maxsize=4096)
def clauses(context: Context, formula: Term) -> list[Clause]:
    """What a formula says, with its quantifiers, conjunctions and abbreviations taken apart."""
    match formula:
        case ops.TRUE:
            return []
        case Term(ops.conjunction, (a, b)):
            return clauses(context, a) + clauses(context, b)
        case Term(ops.implies, (a, b)):
            return [c._replace(conditions=(*ops.conjuncts(a), *c.conditions)) for c in clauses(context, b)]
        case Term(ops.forall, (bound, domain, _)):
            x = fresh("x", bound.type, formula)
            belongs = tuple(ops.conjuncts(ops.membership(x, domain)))
            return [Clause((x, *v), (*belongs, *c), then) for v, c, then in clauses(context, formula.at(x))]
        case Term(ops.member, (x, collection)) if whole := superset(context, collection):
            return [Clause((), (), formula), *clauses(context, ops.membership(x, whole))]
    simpler = spelt_out(context, formula)
    return [Clause((), (), formula), *(clauses(context, simpler) if simpler is not formula else ())]


def statement(judgement: Judgement) -> Term:
    """A judgement as one formula. A chance becomes a bound on a probability; events become conditions."""
    if judgement.chance is None:
        events = [event.formula for event in judgement.events]
        return ops.implies(ops.all_of(*events), judgement.formula) if events else judgement.formula
    sides = (judgement.chance.bound, ops.probability(judgement.conclusion))
    bounded = ops.le(*(sides if judgement.chance.direction == "at least" else sides[::-1]))
    return Judgement(judgement.context, bounded, judgement.variables, judgement.conditions).formula


@lru_cache(maxsize=4096)
def clauses_of(judgement: Judgement) -> list[Clause]:
    return clauses(judgement.context, statement(judgement))


def instantiated(term: Term, values: Values) -> Term:
    """Substitute, and apply the functions that replace families."""
    term = substitute(term, values)
    if all(value.op is not ops.mapsto for value in values.values()):
        return term
    return rewrite(term, lambda t: t.args[0].at(t.args[1]) if t.op is ops.apply and t.args[0].op is ops.mapsto else t)


def _at(scope: Scope, clause: Clause, values: Values, effort: Effort) -> Term:
    for formula in (clause.conclusion, *clause.conditions):
        require_fixed(scope, formula, values)
    for condition in clause.conditions:
        scope.need(instantiated(condition, values), effort)
    return scope.vouch(instantiated(clause.conclusion, values))


def _require_values(scope: Scope, clause: Clause, values: Values) -> None:
    if not set(clause.variables) <= set(values):
        raise Failure("an instance needs a value for every variable")
    for variable, value in values.items():
        if not _fits(variable, value, values):
            raise Failure("a value does not have its variable's type")
        if value.op is not ops.mapsto:  # a family's values are checked where they are required to lie in its set
            scope.require_defined(value)
        elif averages_in(value) and any(x.type == INTEGER and scope.is_random(x) for x in values.values()):
            raise Failure("a random index cannot go under a probability or an expectation")


def _fits(variable: Term, value: Term, values: Values) -> bool:
    wanted, given = variable.type, value.type
    if wanted.kind == given.kind == "function":
        if wanted.parts[:-1] != given.parts[:-1] and wanted.parts[0].kind != "matrix":
            return False
        wanted, given = wanted.element, given.element
    if wanted.kind == given.kind == "matrix":
        return tuple(substitute(size, values) for size in wanted.sizes) == given.sizes
    return wanted.accepts(given) or wanted.kind == given.kind == "set"


@rule("logic")
def specialise(scope: Scope, theorem: Theorem, clause: Clause, values: Values, effort: Effort) -> Term:
    if clause not in clauses(scope.context, scope.use(theorem)) or set(values) != set(clause.variables):
        raise Failure("specialise: the theorem does not say that")
    _require_values(scope, clause, values)
    return _at(scope, clause, values, effort)


def _cite(scope: Scope, judgement: Judgement, clause: Clause, values: Values, effort: Effort) -> Term:
    """The values may also replace free symbols of the judgement's own context, if they meet all that it asks."""
    theirs, replaced = judgement.context, set(values) - set(clause.variables)
    if clause not in clauses_of(judgement) or not replaced <= set(theirs.declared):
        raise Failure("the judgement does not say that")
    is_average = any(map(averages_in, (clause.conclusion, *_definitions_behind(theirs, clause.conclusion))))
    obligations = [*_memberships(scope.context, theirs, replaced, is_average=is_average)]
    obligations += [
        h.formula for h in theirs.hypotheses if h not in scope.context.hypotheses or h.formula.free & replaced
    ]
    _require_values(scope, clause, values)
    for obligation in obligations:
        require_fixed(scope, obligation, values)
        describes_process = theirs.is_random(obligation) and not is_about_an_outcome(theirs, obligation)
        if describes_process and any(scope.is_random(values[x]) for x in obligation.free & replaced):
            raise Failure("what holds of a whole process cannot be met by a value that depends on the outcome")
        # An average is over all outcomes, so what it is conditional on must hold in all of them.
        (scope.sure if is_average or describes_process else scope).need(instantiated(obligation, values), effort)
    return _at(scope, clause, values, effort)


def _definitions_behind(context: Context, formula: Term) -> list[Term]:
    return [context.declared[x].body for x in context.reach(formula.free) if x in context.declared]


def _memberships(ours: Context, theirs: Context, replaced: set[Term], *, is_average: bool) -> Iterator[Term]:
    """What their declarations ask of the symbols that are replaced. The others must mean the same here."""
    for declaration in theirs.declarations:
        symbol = declaration.symbol
        if symbol not in replaced and any(size.free & replaced for size in symbol.type.dimensions()):
            raise Failure("a size is replaced, but not all that has that size")
        if symbol in replaced or declaration.mentions & replaced:
            if declaration.kind != "free" or (declaration.adaptive and is_average):
                raise Failure("a definition or a law depends on a symbol that is replaced")
            indices = [parameter.symbol for parameter in declaration.parameters]
            values = declaration.body
            belongs = ops.member(symbol(*indices), values) if indices else ops.membership(symbol, values)
            yield from ops.conjuncts(for_all(declaration.parameters, belongs))
        if symbol not in replaced and ours.declared.get(symbol) != declaration:
            raise Failure("a symbol is declared otherwise here")
        if symbol not in replaced and is_average and ours.is_random(symbol) and not theirs.is_random(symbol):
            raise Failure("a symbol that was a constant is random here")


@rule("logic")
def by_premise(scope: Scope, name: str, clause: Clause, values: Values, effort: Effort) -> Term:
    scope.ledger.cite(Ground("premise", name))
    return _cite(scope, scope.ledger.premises[name].judgement, clause, values, effort)


@rule("library")
def by_lemma(scope: Scope, name: str, clause: Clause, values: Values, effort: Effort) -> Term:
    scope.ledger.cite(Ground("lemma", name))
    return _cite(scope, lemmas.named(name).judgement, clause, values, effort)
