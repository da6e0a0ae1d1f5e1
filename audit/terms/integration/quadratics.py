"""The mean of a quantity that is at most quadratic in independent draws, however long the recursion behind it.

Only their means and variances matter: E Y = Y(μ) + Σᵢ (Y(μ + σᵢeᵢ) + Y(μ − σᵢeᵢ) − 2Y(μ)) / 2.
"""

from functools import lru_cache
from itertools import takewhile

import numpy as np

from audit.terms import ops
from audit.terms.core import Term, number
from audit.terms.evaluation import Array, Unevaluable
from audit.terms.integration.arithmetic import HALF, Cases, is_natural, mentions, minus
from audit.terms.integration.draws import Declarations, Draws, isotropic_variance
from audit.terms.integration.expectations import Expectations
from audit.terms.integration.reruns import Draw, Reruns, Run

_HIGHER = 3  # the degree of anything but a quadratic
_LENGTHS = ops.absolute, ops.norm, ops.frobenius_norm, ops.weighted_norm


@lru_cache(maxsize=1024)
def is_quadratic(context: Declarations, term: Term) -> bool:
    """By its form, in draws whose laws are fixed."""
    draws, degrees = Draws(context, in_advance=True), dict[Term, int]()

    def degree(part: Term) -> int:
        if not draws.of(part):
            return 0
        random = [i for i, operand in enumerate(part.args) if draws.of(operand)]
        if part.op is ops.apply or part.is_symbol:
            found = context.declaration_of(part)
            if found and not any(random) and found.kind != "free":
                is_defined = found.kind == "defined"
                return degrees.setdefault(found.symbol, 0) if is_defined else _HIGHER if draws.of(found.body) else 1
            written = None if found and context.is_recursive(found.symbol) else context.unfold(part)
            return _HIGHER if written is None else degree(written)
        match part:
            case Term(ops.mul | ops.matmul, factors):
                return sum(map(degree, factors))
            case Term(ops.power, (Term(op, (inner, *weight)), power)) if op in _LENGTHS and power is number(2):
                return 2 * degree(inner) + _HIGHER * any(map(draws.of, weight))
            case Term(ops.power, (base, power)) if is_natural(power):
                return int(power.rational) * degree(base)
        fixed = {ops.add: 0, ops.stack: 0, ops.diagonal: 0, ops.if_else: 1, ops.total: 2, ops.tabulate: 2}
        is_linear = min(random, default=-1) >= fixed[part.op] if part.op in fixed else draws.linear_in(part)
        return max(map(degree, part.args)) if is_linear else _HIGHER

    while degree(term) < _HIGHER:  # the degrees of definitions rise from 0 until they agree with their bodies
        before = dict(degrees)
        degrees.update({symbol: min(degree(context.declared[symbol].body), _HIGHER) for symbol in before})
        if degrees == before:
            return True
    return False


@lru_cache(maxsize=256)
def _mean_and_spread(context: Declarations, member: int | None, symbol: Term) -> tuple[Term, Term]:
    found, cases = context.declared[symbol], Cases()
    if found.body.op is ops.multivariate_normal:
        mean, covariance = found.body.args
        return mean, cases.root(variance) if (variance := isotropic_variance(found.body)) else covariance**HALF
    use = symbol(*(parameter.symbol for parameter in found.parameters)) if found.parameters else symbol
    means = Expectations(Draws(context, in_advance=True), cases, member)
    mean = means.mean(use)
    variance = means.mean(minus(use, mean) ** 2) if use.type.is_scalar else ops.expectation(use)
    if mentions(variance, *ops.AVERAGES):
        raise Unevaluable(f"the variance of {symbol} is not known")
    return mean, cases.root(variance)


class Nudges(Reruns):
    """Run 0 has every draw at its mean. Runs 2i + 1 and 2i + 2 move the i-th of their entries up and down."""

    def count(self) -> int:
        return 1 + 2 * sum(self.sizes.values())

    def value(self, run: Run, draw: Draw) -> Array:
        scope, (mean, spread) = run.scope_at(draw), _mean_and_spread(self.context, self.member, draw[0])
        self.learn(draw, scope.array(mean).shape[-2])
        first = sum(self.sizes[earlier] for earlier in takewhile(draw.__ne__, self.sizes))
        entries = first + np.arange(self.sizes[draw]).reshape(-1, 1)
        nudge = scope.numbers.array(((run.numbers - 1) // 2 == entries) * (run.numbers % 2 * 2 - 1))
        scale = scope.array(spread)
        return np.asarray(scope.array(mean) + (scale * nudge if spread.type.is_scalar else scale @ nudge))

    def weight(self, run: Run) -> Array:
        doubled = np.where(run.numbers == 0, 3 - self.count(), 1)
        return np.asarray(run.evaluator.numbers.array(doubled) * run.evaluator.root.array(HALF))
