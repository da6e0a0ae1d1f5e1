"""Integrals, series and extrema over intervals: rigorous in balls, and by a fixed rule otherwise."""

import heapq
from collections.abc import Callable
from fractions import Fraction
from functools import cache

import numpy as np
from flint import acb, arb

from audit.terms import definedness, ops
from audit.terms.core import INTEGER, Operator, Term, fresh, subterms
from audit.terms.evaluation import Array, Balls, Scope, Unevaluable
from audit.terms.integration.enclosures import Interval, around, enclosure, hull
from audit.terms.integration.tails import tail_bound

_CUTS = (8, 16, 64, 512, 4096)  # where an infinite range may be cut off
_SERIES_TERMS = 2000
_BISECTIONS = 600


def _ball(scope: Scope, term: Term) -> arb:
    return arb(scope.array(term).item())


def _boxed(value: arb) -> Array:
    if not value.is_finite():
        raise Unevaluable("no enclosure was found")
    return np.full((1, 1, 1), value, dtype=object)


def _encloser(scope: Scope, x: Term) -> Callable[[Term, Interval], Interval]:
    """Encloses terms while x runs over an interval and all else has its value."""

    @cache
    def parameters(term: Term) -> dict[Term, Interval]:
        if x not in term.free:
            return {term: around(_ball(scope, term))} if term.type.is_scalar else {}
        return {} if term.op.binds else {t: v for operand in term.args for t, v in parameters(operand).items()}

    return lambda term, interval: enclosure(term, {**parameters(term), x: interval})


def _require_defined(scope: Scope, f: Term, x: Term, interval: Interval) -> None:
    """Enclosures hold only where a term is defined, so that must be everywhere but at an end."""
    enclose = _encloser(scope, x)

    def holds(condition: Term) -> bool:
        if x not in condition.free:
            return bool(scope.decide(condition))
        if condition.op in (ops.conjunction, ops.disjunction):
            return (all if condition.op is ops.conjunction else any)(map(holds, condition.args))
        if condition.op not in (ops.le, ops.lt, ops.ne):
            return False
        gap = enclose(condition.args[1] - condition.args[0], interval)
        return gap.low >= 0 or (condition.op is ops.ne and gap.high <= 0)

    if not all(holds(condition) for condition in definedness(f) if x in condition.free):
        raise Unevaluable(f"{f:brief} may be undefined somewhere")


def _beyond(scope: Scope, f: Term, x: Term, least: float) -> tuple[int, arb]:
    """A point past `least`, and an enclosure of the rest of the integral or series."""
    enclose, best = _encloser(scope, x), None
    for start in (max(int(least), 0) + cut for cut in _CUTS):
        region = Interval(float(start), np.inf)
        _require_defined(scope, f, x, region)
        if (bound := tail_bound(f, x, start, lambda term, region=region: enclose(term, region))) is not None:  # type: ignore[misc]
            best = start, arb(0).union(bound) if enclose(f, region).low >= 0 else bound.union(-bound)
            if bound < 1e-25:
                break
    if best is None:
        raise Unevaluable(f"no bound was found for the tail of {f:brief}")
    return best


_COMPLEX: dict[Operator, Callable[..., acb]] = {
    ops.add: lambda smooth, a, b: a + b,
    ops.neg: lambda smooth, a: -a,
    ops.mul: lambda smooth, a, b: a * b,
    ops.div: lambda smooth, a, b: a / b,
    ops.power: lambda smooth, a, b: a.pow(b, analytic=smooth),
    ops.sqrt: lambda smooth, a: a.sqrt(analytic=smooth),
    ops.log: lambda smooth, a: a.log(analytic=smooth),
    ops.greater: lambda smooth, a, b: a.real_max(b, analytic=smooth),
    ops.lesser: lambda smooth, a, b: a.real_min(b, analytic=smooth),
    ops.exp: lambda smooth, a: a.exp(),
    ops.erfc: lambda smooth, a: a.erfc(),
    ops.sin: lambda smooth, a: a.sin(),
    ops.cos: lambda smooth, a: a.cos(),
}


def _analytic(scope: Scope, f: Term, x: Term) -> Callable[[acb, bool], acb]:
    """The function as Arb's integrator wants it: not finite near a kink or a branch cut, when it asks for that."""
    if x not in f.free:
        constant = acb(_ball(scope, f))
        return lambda z, smooth: constant
    if f is x:
        return lambda z, smooth: z
    if f.op not in _COMPLEX:
        if not f.op.meaning:
            raise Unevaluable(f"there is no way to integrate {f:brief}")
        return _analytic(scope, f.op.meaning(*f.args), x)
    rule, operands = _COMPLEX[f.op], [_analytic(scope, operand, x) for operand in f.args]
    return lambda z, smooth: rule(smooth, *[operand(z, smooth) for operand in operands])


def _mapped(low: Term, high: Term, u: Term) -> tuple[Term, Term]:
    """A point of the interval for each real u, and its rate of change."""
    if ops.is_infinite(low) and ops.is_infinite(high):
        return ops.sinh(u), ops.cosh(u)
    if ops.is_infinite(low) or ops.is_infinite(high):
        return (high - ops.exp(u) if ops.is_infinite(low) else low + ops.exp(u)), ops.exp(u)
    share = 1 / (1 + ops.exp(-u))
    return low + (high - low) * share, ops.greater(high - low, 0) * share / (1 + ops.exp(u))


def _refuse_nesting(f: Term, x: Term) -> None:
    """The costs would multiply."""
    for part in subterms(f):
        if part.op in (ops.integral, ops.total) and x in part.free and not ops.is_plainly_finite(part.args[1]):
            raise Unevaluable("an integral or a series inside another")


def integral(scope: Scope, f: Term, x: Term, low: Term, high: Term) -> Array:
    _refuse_nesting(f, x)
    if not isinstance(scope.numbers, Balls):
        return scope.array(_trapezoids(f, x, low, high))
    rest, ends = arb(0), []
    for end, other, sign in ((low, high, -1), (high, low, 1)):
        if ops.is_infinite(end):
            mirrored = ops.mapsto(x, ops.REALS, f).at(sign * x)
            start, tail = _beyond(
                scope, mirrored, x, 0 if ops.is_infinite(other) else float(sign * _ball(scope, other))
            )
            rest += tail
        ends.append(arb(sign * start) if ops.is_infinite(end) else _ball(scope, end))
    if not ends[0] < ends[1]:
        raise Unevaluable("the interval may be empty")
    value = acb.integral(_analytic(scope, f, x), *ends, rel_tol=2.0**-70, abs_tol=2.0**-100, eval_limit=20_000)
    if not value.imag.contains(0):
        raise Unevaluable(f"{f:brief} is undefined somewhere")
    return _boxed(value.real + rest)


@cache
def _trapezoids(f: Term, x: Term, low: Term, high: Term) -> Term:
    """After a change of variable that makes the integrand die out fast at both ends. Overflow far out counts as 0."""
    k, step = fresh("k", INTEGER, f, low, high), Fraction(1, 24)
    point, rate = _mapped(low, high, ops.sinh(step * k))
    value = ops.mapsto(x, ops.REALS, f).at(point) * rate * ops.cosh(step * k)
    usable = ops.disjunction(
        ops.le(abs_k := ops.absolute(k), 40), ops.conjunction(ops.le(abs_k, 96), ops.is_defined(value))
    )
    return step * ops.total(k, ops.integer_range(-96, 96), ops.if_else(usable, value, 0))


def series(scope: Scope, f: Term, x: Term, low: Term) -> Array:
    _refuse_nesting(f, x)
    if not isinstance(scope.numbers, Balls):
        return scope.array(ops.total(x, ops.integer_range(low, low + _SERIES_TERMS), f))
    last, tail = _beyond(scope, f, x, scope.integer(low))
    return _boxed(_ball(scope, ops.total(x, ops.integer_range(low, last), f)) + tail)


def supremum(scope: Scope, f: Term, x: Term, low: Term, high: Term) -> Array:
    if not isinstance(scope.numbers, Balls):
        return scope.array(_zoomed(f, x, low, high))
    ends = [
        Interval(end, end) if ops.is_infinite(t) else around(_ball(scope, t))
        for t, end in ((low, -np.inf), (high, np.inf))
    ]
    whole, enclose = hull(*ends), _encloser(scope, x)
    _require_defined(scope, f, x, whole)
    attained, boxes = -np.inf, [(-enclose(f, whole).high, whole)]
    for _ in range(_BISECTIONS):
        box = heapq.heappop(boxes)[1]
        if ends[0].high < (middle := box.middle) < ends[1].low:
            attained = max(attained, enclose(f, Interval(middle, middle)).low)
        for half in (Interval(box.low, middle), Interval(middle, box.high)):
            heapq.heappush(boxes, (-enclose(f, half).high, half))
    return _boxed(arb(attained).union(arb(-boxes[0][0])))


@cache
def _zoomed(f: Term, x: Term, low: Term, high: Term) -> Term:
    """The best point of a grid, then of finer grids around it."""
    function, centre, step = ops.mapsto(x, ops.REALS, f), ops.neg(0), Fraction(1, 2)
    for _ in range(4):
        k = fresh("k", INTEGER, f, centre)
        value = function.at(_mapped(low, high, centre + step * k)[0])
        finite = ops.if_else(ops.is_defined(value), value, -(10**300))
        centre, step = centre + step * ops.argmax(k, ops.integer_range(-40, 40), finite), step / 40
    return function.at(_mapped(low, high, centre)[0])
