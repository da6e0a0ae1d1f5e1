"""Which quantities are sub-Gaussian, and what follows for their tails, moments and maxima."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from math import factorial
from typing import NamedTuple

from audit.proving.kernel import Effort, Failure, Scope, rule
from audit.proving.rules.chance import alternatives
from audit.proving.rules.means import averaged, cases_in
from audit.proving.rules.moments import declared_range
from audit.proving.rules.past import draws_for, is_known
from audit.proving.rules.tails import excess
from audit.terms import INTEGER, ONE, REAL, ZERO, ShapeError, Term, fresh, is_bound, number, ops, subterms
from audit.terms.integration.antiderivatives import polynomial
from audit.terms.integration.arithmetic import (
    NoClosedForm,
    is_natural,
    mentions,
    minus,
    over,
    plus,
    raised,
    replaced,
    times,
)
from audit.terms.integration.enclosures import enclosure, hull
from audit.terms.integration.expectations import Expectations

_HIGHEST_MOMENT = 20


class Proxy(NamedTuple):
    """E exp(λY) ≤ exp(λ·mean + λ²·variance / 2) for every real λ."""

    mean: Term
    variance: Term


def proxy(scope: Scope, means: Expectations, y: Term) -> Proxy:
    draws = means.draws
    if not draws.of(y):
        return Proxy(y, ZERO)
    with suppress(NoClosedForm, ShapeError):  # a draw that is an index cannot be made a real variable
        return Proxy(*means.gaussian(y))
    if (linear := draws.linear_in(y)) and linear[0].type.is_scalar:
        mean, variance = proxy(scope, means, linear[0])
        return Proxy(linear[1](mean), times(raised(linear[1](ONE), 2), variance))
    groups = draws.groups(draws.summands(y))
    if len(groups) > 1:
        return Proxy(*map(plus, *(proxy(scope, means, plus(*group)) for group in groups)))
    if not draws.of(whole := draws.merged(groups[0] if groups else [])):  # they cancel
        return Proxy(whole, ZERO)
    if whole.op is not ops.total:
        match draws.of(whole)[-1]:
            case Term(ops.apply, (_, time)) as draw if time.type == INTEGER and draws.is_tangled(draw):
                with suppress(NoClosedForm, Failure):
                    return _of_term(scope, means, whole, time)
        return _of_bounded(scope, means, whole)
    inner, i = scope.fix(indices := draws.opened(whole)[1])
    return Proxy(*(means.cases.total(i, indices, value) for value in _of_term(inner, means, whole.at(i), i)))


def _of_term(scope: Scope, means: Expectations, y: Term, i: Term) -> Proxy:
    """Of one term of a sum: an independent one, or a martingale difference whose variance has a fixed bound."""
    if means.draws.is_local(y, i):
        return proxy(scope, means, y)
    if type(means.draws) is not type(draws_for(scope, None)) or not is_known(scope, y, i):
        raise NoClosedForm
    given = draws_for(scope, i - 1)
    mean, variance = proxy(scope, Expectations(given, cases_in(scope)), given.exposed(y))
    mean, most = scope.simplified(mean), fixed_bound(scope, variance, i, scope.is_random)
    if scope.is_random(mean) and scope.holds(ops.eq(mean, 0), Effort.STRONG):
        mean = ZERO
    if scope.is_random(mean) or scope.is_random(most):
        raise NoClosedForm
    scope.need(ops.le(variance, most), Effort.STRONG)
    return Proxy(mean, most)


def fixed_bound(scope: Scope, term: Term, i: Term, varies: Callable[[Term], bool]) -> Term:
    """A guess: the term with each choice at the largest size that its declaration or a hypothesis allows."""
    stated = [
        h.formula.at(i)
        for h in scope.context.hypotheses
        if h.formula.op is ops.forall and h.formula.args[0].type == i.type
    ]
    for part in subterms(term):
        if (found := scope.context.declaration_of(part)) and found.kind == "free" and found.body.op in ops.INTERVALS:
            ends = found.body_at(*part.args[1:]).args
            stated += [] if any(map(ops.is_infinite, ends)) else [ops.le(part, ops.greater(*map(ops.absolute, ends)))]
    for bound in (part for formula in stated for part in ops.conjuncts(formula) if part.op is ops.le):
        size = bound.args[0].args[0] if bound.args[0].op is ops.absolute else bound.args[0]
        term = replaced(term, size, bound.args[1]) if varies(size) and not any(map(is_bound, size.free)) else term
    return term


def _of_bounded(scope: Scope, means: Expectations, y: Term) -> Proxy:
    """By Hoeffding's lemma, unless it is a multiple of a sub-Gaussian draw."""
    draw, *others = means.draws.of(y)
    with suppress(NoClosedForm):
        if others or means.draws.is_tangled(draw) or not draw.free <= y.free or not draw.type.is_scalar:
            raise NoClosedForm
        law, x = means.draws.law(draw), fresh("x", REAL, y)
        if law.op in (ops.bernoulli, ops.rademacher):
            width = minus(replaced(y, draw, ONE), replaced(y, draw, ZERO if law.op is ops.bernoulli else -ONE))
            return Proxy(means.mean(y), over(raised(width, 2), 4))
        if law.op not in (ops.sub_gaussian, ops.binomial, ops.uniform, ops.bounded):
            raise NoClosedForm
        constant, slope = polynomial(replaced(y, draw, x), x, 1)
        if law.op is ops.sub_gaussian:
            return Proxy(constant, raised(times(slope, law.args[0]), 2))
        if law.op is ops.binomial:
            return Proxy(means.mean(y), over(times(law.args[0], raised(slope, 2)), 4))
        return Proxy(means.mean(y), over(raised(times(slope, law.args[1] - law.args[0]), 2), 4))
    ranges = {part: declared_range(scope.context, part) for part in subterms(y) if part.type.is_scalar}
    box = {part: hull(*(enclosure(end, {}) for end in values.args)) for part, values in ranges.items() if values}
    if not (bounds := enclosure(y, box)).is_bounded:
        raise NoClosedForm
    return Proxy(means.mean(y), number((Fraction(bounds.high) - Fraction(bounds.low)) ** 2 / 4))


def _proxy_of(scope: Scope, average: Term) -> Proxy:
    means, inside = averaged(scope, average)
    return proxy(scope.sure, means, inside)


def _tail(scope: Scope, event: Term, found: Proxy) -> Term:
    scope.need(ops.le(found.mean, 0), Effort.LINEAR)
    is_spread, bound = ops.lt(0, found.variance), ops.exp(-(found.mean**2) / (2 * found.variance))
    if not scope.holds(is_spread, Effort.STRONG if mentions(found.variance, ops.total) else Effort.LINEAR):
        if event.op is not ops.lt:  # a constant reaches its mean, but does not pass it
            raise Failure(is_spread)
        bound = scope.assuming(is_spread).simplified(bound)
        scope.need(ops.le(0, bound))
    return ops.le(ops.probability(event), bound)


@rule("probability", "by the sub-Gaussian tail bound (Hoeffding's inequality)")
def tail(scope: Scope, event: Term) -> Term:
    return _tail(scope, event, _proxy_of(scope, ops.expectation(excess(event))))


@rule("probability", "by the maximal form of Hoeffding's inequality")
def running_tail(scope: Scope, event: Term) -> Term:
    """A sum of centred terms reaches a fixed level at some time no more often than the bound for the last time says."""
    match alternatives(event):
        case Term(ops.exists, (t, times, Term(ops.le | ops.lt, (level, walk)))) if _is_fixed(scope, level, t):
            return _tail(scope, event, Proxy(-level, _variance_of_walk(scope, t, times, walk)))
    raise Failure("running_tail: not a sum that reaches a level at some time")


@rule("probability", "by Kolmogorov's maximal inequality")
def kolmogorov(scope: Scope, event: Term) -> Term:
    match alternatives(event):
        case Term(ops.exists, (t, times, Term(ops.le | ops.lt, (level, walk)))) if _is_fixed(scope, level, t):
            scope.need(ops.lt(0, level))
            return ops.le(ops.probability(event), _variance_of_walk(scope, t, times, _unsigned(walk)) / level**2)
    raise Failure("kolmogorov: not a sum that reaches a level at some time")


@rule("probability", "by Doob's maximal inequality")
def doob(scope: Scope, average: Term) -> Term:
    """For the largest square of a sum so far; for its largest value, by integrating the maximal tail bound."""
    match average:
        case Term(ops.expectation, (Term(ops.maximum, (t, times, y)),)):
            is_square = _half_power(y) == 1
            variance = _variance_of_walk(scope, t, times, _unsigned(y.args[0] if is_square else y))
            factor = 4 if y.op is ops.absolute else ops.PI / 2
            return ops.le(average, 4 * variance if is_square else ops.sqrt(factor * variance))
    raise Failure("doob: not the mean of a maximum")


def _unsigned(y: Term) -> Term:
    return y.args[0] if y.op is ops.absolute else y


def _is_fixed(scope: Scope, level: Term, t: Term) -> bool:
    return t not in level.free and not scope.is_random(level)


def _variance_of_walk(scope: Scope, t: Term, times: Term, walk: Term) -> Term:
    """The proxy at the last time, of a sum of centred terms in which nothing but the upper end changes with t."""
    match times, walk.args[0] if walk.op is ops.neg else walk:
        case Term(ops.integer_range, (_, last)), Term(ops.total, (i, Term(ops.integer_range, (first, end)), term)):
            if end is t and t not in first.free | term.free and not scope.is_random(times):
                total = ops.total(i, ops.integer_range(first, last), term)
                variance = _proxy_of(scope, ops.expectation(total)).variance
                inner, i = scope.sure.fix(total.args[1])
                means, step = averaged(inner, ops.expectation(total.at(i)))
                inner.need(ops.eq(_of_term(inner, means, step, i).mean, 0))
                return variance
    raise Failure("not the partial sums of one sequence")


@rule("probability", "by the bound on a sub-Gaussian moment generating function")
def sub_gaussian_mean(scope: Scope, average: Term) -> Term:
    """A bound on the mean of an exponential, a power or a maximum."""
    if average.op not in (ops.expectation, ops.expectation_given):
        raise Failure("sub_gaussian_mean: not a mean")
    means, inside = averaged(scope, average)
    of_kind = {ops.maximum: _of_maximum, ops.power: _of_power}.get(inside.op, _of_exponential)
    bound = of_kind(scope.sure, means, inside)
    scope.require_defined(bound, Effort.LINEAR)
    return ops.le(scope.vouch(average), bound)


def _half_power(term: Term) -> int:
    """k, if the term is a power with the exponent 2k."""
    is_power = term.op is ops.power and is_natural(term.args[1]) and term.args[1].rational <= _HIGHEST_MOMENT
    return int(term.args[1].rational) // 2 if is_power and term.args[1].rational % 2 == 0 else 0


def _of_base(scope: Scope, means: Expectations, power: Term) -> Proxy:
    return proxy(scope, means, _unsigned(power.args[0]))


def _of_power(scope: Scope, means: Expectations, y: Term) -> Term:
    if means.draws.of(order := y.args[1]) or y.args[0].op is ops.exp:
        return _of_exponential(scope, means, y)
    (mean, variance), k = _of_base(scope, means, y), _half_power(y)
    if k == 1:
        return mean**2 + variance
    scope.need(ops.eq(mean, 0)), scope.need(ops.lt(0, order))
    if k:
        return 2 * factorial(k) * (2 * variance) ** k  # by integrating the tail bound
    return 2 * (order * variance / ops.E) ** (order / 2)  # since |y|ᵖ ≤ (p/eλ)ᵖ exp(λ|y|), at λ² = p/variance


def _of_exponential(scope: Scope, means: Expectations, y: Term) -> Term:
    factors = means.draws.factors(y)
    scale = times(*(factor for factor in factors if factor.op is not ops.exp))
    if means.draws.of(scale):
        raise Failure("sub_gaussian_mean: not such a mean")
    scope.need(ops.le(0, scale))
    exponent = plus(*(factor.args[0] for factor in factors if factor.op is ops.exp))
    sizes = [part for part in means.draws.holders(exponent) if part.op is ops.absolute][-1:]
    by_sign = [replaced(exponent, x, way * x.args[0]) for x in sizes for way in (1, -1)]  # one is the exponent
    for cases in filter(None, ([exponent], by_sign)):
        with suppress(NoClosedForm, Failure):
            scope.require_defined(cases[0]), scope.require_defined(cases[-1])
            return times(scale, plus(*(ops.exp(m + v / 2) for m, v in (proxy(scope, means, x) for x in cases))))
    return times(scale, _of_squared_exponent(scope, means, exponent))


def _of_squared_exponent(scope: Scope, means: Expectations, exponent: Term) -> Term:
    """exp(cY²) is the mean of exp(√(2c) YZ) over a standard Gaussian Z."""
    square = next((part for part in means.draws.holders(exponent) if _half_power(part) == 1), ONE)
    x = fresh("x", REAL, exponent)
    constant, rate = polynomial(replaced(exponent, square, x), x, 1)
    if square is ONE or means.draws.of(constant + rate):
        raise NoClosedForm
    mean, variance = _of_base(scope, means, square)
    scope.need(ops.eq(mean, 0)), scope.need(ops.le(0, rate))
    return ops.exp(constant) / ops.sqrt(1 - 2 * rate * variance)


def _of_maximum(scope: Scope, means: Expectations, maximum: Term) -> Term:
    indices = means.draws.opened(maximum)[1]
    inner, i = scope.fix(indices)
    is_square, count = _half_power(y := maximum.at(i)) == 1, means.cases.count(indices)
    is_folded = (y := y.args[0] if is_square else y).op is ops.absolute
    found = proxy(inner, Expectations(means.draws, cases_in(inner)), _unsigned(y))
    mean, variance = map(inner.simplified, found)
    mean, variance = (
        ops.maximum(i, indices, x) if i in x.free else x
        for x in (ops.absolute(mean) if is_folded or is_square else mean, variance)
    )
    if is_square:  # by Jensen's inequality, since exp(Y² / 4v) has a mean of at most √2
        scope.need(ops.eq(mean, 0))
        return 4 * variance * ops.log(ops.sqrt(2) * count)
    return mean + ops.sqrt(2 * variance * ops.log(times(1 + is_folded, count)))
