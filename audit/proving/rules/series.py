"""Sums that telescope, and infinite sums."""

from collections.abc import Sequence

from audit.proving.kernel import Effort, Failure, Scope, rule
from audit.proving.rules.calculus import at, in_the_limit
from audit.proving.rules.logic import averages_in
from audit.terms import Term, ops


def _ends(total: Term) -> tuple[Term, ...]:
    is_range = total.op is ops.total and total.args[1].op is ops.integer_range and total.type.is_scalar
    if not is_range or ops.is_infinite(total.args[1].args[0]):
        raise Failure("not a sum of numbers with a first term")
    return total.args[1].args


@rule("sums", "the sum telescopes")
def telescoped(scope: Scope, total: Term, primitive: Term, facts: Sequence[Term]) -> Term:
    """Each term is a step of the primitive. In an infinite sum, that must tend to 0 given the facts."""
    low, high = _ends(total)
    if averages_in(primitive):
        raise Failure("telescoped: the ends may be random")
    inner, k = scope.fix(total.args[1])
    step = ops.eq(total.at(k), at(primitive, k + 1) - at(primitive, k))
    inner.require_defined(step, Effort.LINEAR), inner.need(step, Effort.LINEAR)
    if not ops.is_infinite(high):
        scope.need(ops.le(low - 1, high))
        return ops.eq(total, at(primitive, high + 1) - at(primitive, low))
    vanishes = ops.little_o(at(primitive, k), 1)
    if not in_the_limit(scope, vanishes, k, ops.INFINITY, facts):
        raise Failure("telescoped: the limit may not be 0")
    return ops.eq(scope.vouch(total), -at(primitive, low))


@rule("sums", "since every partial sum meets the bound")
def bounded_series(scope: Scope, total: Term, bound: Term, effort: Effort) -> Term:
    """An infinite sum converges if the partial sums of its terms' sizes are bounded."""
    low, high = _ends(total)
    if high is not ops.INFINITY:
        raise Failure("bounded_series: the sum is finite")
    scope.require_defined(bound, Effort.LINEAR)
    inner, n = scope.fix(total.args[1])
    partial = ops.total(total.args[0], ops.integer_range(low, n), ops.absolute(total.args[2]))
    inner.need(ops.le(partial, bound), effort)
    return ops.le(ops.absolute(scope.vouch(total)), bound)
