"""The union bound."""

from collections.abc import Sequence

from audit.proving.kernel import Effort, Failure, Scope, rule
from audit.proving.normal.binders import is_finite
from audit.proving.rules.logic import opposite
from audit.terms import ONE, Term, fresh, ops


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


@rule("union bound")
def complement(scope: Scope, event: Term) -> Term:
    return ops.eq(ops.probability(event) + ops.probability(opposite(event)), 1)
