"""Sums of independent bounded terms: the inequalities of Bernstein and Khintchine."""

from typing import NamedTuple

from audit.proving.kernel import Effort, Failure, Scope, rule
from audit.proving.rules.means import averaged
from audit.proving.rules.tails import excess, random_sum
from audit.terms import ONE, Term, ops
from audit.terms.integration.arithmetic import mentions, replaced
from audit.terms.integration.expectations import Expectations


class Walk(NamedTuple):
    """A constant plus a sum of independent terms, each of which is a function of one draw."""

    means: Expectations
    constant: Term
    inner: Scope  # in which the index is fixed
    term: Term
    draw: Term

    def total(self, body: Term) -> Term:
        assert self.inner.variable
        return self.means.cases.total(self.inner.variable, self.inner.variables[self.inner.variable], body)


def walk(scope: Scope, y: Term) -> Walk:
    means, inside = averaged(scope, ops.expectation(y))
    draws, (whole, constant) = means.draws, random_sum(means.draws, inside)
    inner, i = scope.sure.fix(draws.opened(whole)[1])
    if len(found := draws.of(term := whole.at(i))) != 1 or not draws.is_local(term, i):
        raise Failure("the terms may depend on each other")
    return Walk(means, constant, inner, term, found[0])


@rule("probability", "by Bernstein's inequality")
def bernstein(scope: Scope, event: Term, low: Term, high: Term, *, centred: bool) -> Term:
    """For terms between two constants. Measured from the upper one, they need only the Gaussian part."""
    sure, steps = scope.sure, walk(scope, excess(event))
    if scope.is_random(low + high):
        raise Failure("bernstein: the terms need fixed bounds")
    sure.need(ops.le(low, high))
    steps.inner.need(ops.le(low, steps.term), Effort.LINEAR), steps.inner.need(ops.le(steps.term, high), Effort.LINEAR)
    mean = steps.means.mean(steps.term)
    origin, reach = (mean, high - low) if centred else (high, high - high)
    spread = steps.means.mean((steps.term - origin) ** 2)
    if mentions(spread, *ops.AVERAGES, ops.integral):  # a square lies below its chord
        spread = (high - mean) * ((mean if centred else high) - low)
    level = -steps.constant - steps.total(mean)
    scale = 2 * steps.total(spread) + 2 * reach * level / 3
    sure.need(ops.le(0, level), Effort.LINEAR), sure.need(ops.lt(0, scale), Effort.STRONG)
    return ops.le(ops.probability(event), ops.exp(-(level**2) / scale))


@rule("probability", "by Khintchine's inequality, with Szarek's constant")
def khintchine(scope: Scope, y: Term) -> Term:
    steps = walk(scope, y)
    if steps.means.draws.law(steps.draw).op is not ops.rademacher:
        raise Failure("khintchine: not random signs")
    weight = replaced(steps.term, steps.draw, ONE)
    scope.need(ops.eq(steps.constant, 0)), steps.inner.need(ops.eq(steps.term, weight * steps.draw))
    return ops.le(ops.sqrt(steps.total(weight**2) / 2), ops.expectation(ops.absolute(y)))
