"""Using a theorem, a premise or a lemma at particular values."""

from functools import lru_cache
from typing import NamedTuple

from audit import lemmas
from audit.claims import Context, Judgement, for_all
from audit.proving.kernel import Effort, Failure, Scope, Theorem, rule
from audit.proving.ledger import Ground
from audit.proving.rules.logic import averages_in, require_fixed, spelt_out
from audit.terms import Term, fresh, ops, rewrite, substitute

Values = dict[Term, Term]


class Clause(NamedTuple):
    """For all values of the variables that meet the conditions, the conclusion holds."""

    variables: tuple[Term, ...]
    conditions: tuple[Term, ...]
    conclusion: Term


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


def _at(scope: Scope, clause: Clause, values: Values, effort: Effort, obligations: tuple[Term, ...] = ()) -> Term:
    if not set(clause.variables) <= set(values):
        raise Failure("an instance needs a value for every variable")
    for variable, value in values.items():
        if not _fits(variable, value, values):
            raise Failure("a value does not have its variable's type")
        if value.op is not ops.mapsto:  # a family's values are checked where they are required to lie in its set
            scope.require_defined(value)
    for formula in (clause.conclusion, *clause.conditions, *obligations):
        require_fixed(scope, formula, values)
    # An average is over all outcomes, so what it is conditional on must hold in all of them.
    where = scope.sure if averages_in(clause.conclusion) else scope
    for obligation in obligations:
        where.need(instantiated(obligation, values), effort)
    for condition in clause.conditions:
        scope.need(instantiated(condition, values), effort)
    return scope.vouch(instantiated(clause.conclusion, values))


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
    return _at(scope, clause, values, effort)


def _cite(scope: Scope, judgement: Judgement, clause: Clause, values: Values, effort: Effort) -> Term:
    """The values may also replace free symbols of the judgement's own context, if they meet all that it asks."""
    theirs, ours = judgement.context, scope.context
    replaced = set(values) - set(clause.variables)
    if clause not in clauses_of(judgement) or not replaced <= set(theirs.declared):
        raise Failure("the judgement does not say that")
    obligations: list[Term] = []
    for declaration in theirs.declarations:
        if declaration.symbol in replaced or declaration.mentions & replaced:
            if declaration.kind != "free" or (declaration.adaptive and averages_in(clause.conclusion)):
                raise Failure("a definition or a law depends on a symbol that is replaced")
            indices = [parameter.symbol for parameter in declaration.parameters]
            use = declaration.symbol(*indices) if indices else declaration.symbol
            belongs = ops.member(use, declaration.body) if indices else ops.membership(use, declaration.body)
            obligations += ops.conjuncts(for_all(declaration.parameters, belongs))
        if declaration.symbol not in replaced and ours.declared.get(declaration.symbol) != declaration:
            raise Failure("a symbol is declared otherwise here")
    obligations += [h.formula for h in theirs.hypotheses if h not in ours.hypotheses or h.formula.free & replaced]
    return _at(scope, clause, values, effort, tuple(obligations))


@rule("logic")
def by_premise(scope: Scope, name: str, clause: Clause, values: Values, effort: Effort) -> Term:
    scope.ledger.cite(Ground("premise", name))
    return _cite(scope, scope.ledger.premises[name].judgement, clause, values, effort)


@rule("library")
def by_lemma(scope: Scope, name: str, clause: Clause, values: Values, effort: Effort) -> Term:
    scope.ledger.cite(Ground("lemma", name))
    return _cite(scope, lemmas.named(name).judgement, clause, values, effort)
