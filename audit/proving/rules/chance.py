"""Probabilities of events: complements, inclusion and the union bound."""

from collections.abc import Sequence

from audit.proving.kernel import Effort, Failure, Scope, Theorem, rule
from audit.proving.normal.binders import is_finite
from audit.proving.rules.logic import opposite
from audit.terms import ONE, Term, fresh, ops
from audit.terms.integration.arithmetic import plus
from audit.terms.integration.expectations import quantified


@rule("probability")
def at_most_one(scope: Scope, event: Term) -> Term:
    return ops.le(ops.probability(event), 1)


@rule("union bound")
def complement(scope: Scope, event: Term) -> Term:
    return ops.eq(ops.probability(event) + ops.probability(opposite(event)), 1)


@rule("union bound", "by the union bound")
def union_bound(scope: Scope, conclusion: Term, events: Sequence[Term], effort: Effort) -> Term:
    """What follows from some events fails only if one of them does."""
    inner, bound = scope.sure, ONE
    for event in events:
        inner, bound = inner.assuming(event), bound - (1 - ops.probability(event))
    inner.need(conclusion, effort)
    return ops.le(bound, ops.probability(conclusion))


@rule("union bound", "by the union bound")
def union_over(scope: Scope, event: Term) -> Term:
    """A claim about every member of a fixed finite set fails only if it fails for one."""
    if event.op is not ops.forall or scope.is_random(event.args[1]) or not is_finite(scope.normaliser, event.args[1]):
        raise Failure("union_over: not a claim about a fixed finite set")
    x = fresh("x", event.args[0].type, event)
    return ops.le(1 - ops.total(x, event.args[1], 1 - ops.probability(event.at(x))), ops.probability(event))


@rule("union bound", "since the event implies one of the others")
def covered(scope: Scope, event: Term, others: Sequence[Term]) -> Term:
    if event not in others:
        scope.sure.assuming(event).need(ops.any_of(*others), Effort.STRONG)
    return ops.le(ops.probability(event), plus(*map(ops.probability, others)))


def alternatives(event: Term) -> Term:
    """The same event, as a disjunction or an existence claim if it has such a form."""
    match event:
        case Term(ops.negation, (inside,)) if opposite(inside) is not event:
            return alternatives(opposite(inside))
        case Term(ops.le | ops.lt, (a, Term(ops.absolute, (b,)))):
            return ops.disjunction(event.op(a, b), event.op(a, -b))
        case Term(ops.le | ops.lt, (a, Term(ops.greater, (b, c)))):
            return ops.disjunction(event.op(a, b), event.op(a, c))
        case Term(ops.le | ops.lt, (a, Term(ops.max_norm) as b)) if b.op.meaning:
            return quantified(event.op(a, b.op.meaning(*b.args)))
    return quantified(event)


@rule("union bound", "by the union bound")
def either(scope: Scope, event: Term, bounds: Sequence[Theorem]) -> Term:
    """From a bound on the probability of each alternative. For an existence claim, one for an arbitrary member."""
    whole = alternatives(event)
    cases = whole.args[1] if whole.op is ops.exists and not scope.is_random(whole.args[1]) else None
    if cases and (cases.op is ops.integer_range or is_finite(scope.normaliser, cases)):
        inner, x = scope.sure.fix(whole.args[1])
        parts = [whole.at(x)]
    else:
        inner, parts = scope, list(whole.args) if whole.op is ops.disjunction else [whole]
    known = [inner.use(bound) for bound in bounds]
    if [(k.op, k.args[0]) for k in known] != [(ops.le, ops.probability(part)) for part in parts]:
        raise Failure("either: not bounds on the alternatives")
    total = plus(*(k.args[1] for k in known))
    return ops.le(
        ops.probability(event), total if inner is scope else ops.total(x, whole.args[1], inner.simplified(total))
    )
