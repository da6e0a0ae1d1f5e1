"""Laws by their densities and masses, and the laws of the usual statistics of independent draws."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from math import comb, factorial
from typing import NamedTuple

from audit.terms import ops
from audit.terms.core import INTEGER, ONE, REAL, ZERO, Term, fresh, number, substitute
from audit.terms.integration.antiderivatives import Shape, expansion, integrated, polynomial, smooth_pieces
from audit.terms.integration.arithmetic import (
    HALF,
    Cases,
    NoClosedForm,
    exponential,
    is_natural,
    minus,
    negative,
    over,
    plus,
    raised,
    tidy,
    times,
)

Function = Callable[[Term], Term]


class Piece(NamedTuple):
    low: Term
    high: Term
    density: Function
    tail: Function | None = None  # the chance of what lies beyond a point, where that has a name


class Generating(NamedTuple):
    """Of a count X, what is needed of G(z) = E[zˣ]."""

    derivative: Callable[[int, Term], Term]  # of some order, at z
    area: Callable[[Cases], Term]  # under G on [0, 1], which is E[1 / (1 + X)]


class Law(NamedTuple):
    """The law of `value(x)`, where x has a density given piece by piece, or a mass on each integer of a range."""

    value: Function
    pieces: tuple[Piece, ...] = ()
    support: Term = ops.INTEGERS
    mass: Function = lambda k: ZERO
    generating: Generating | None = None

    def mapped(self, function: Function) -> "Law":
        return self._replace(value=lambda x: function(self.value(x)))


def _continuous(low: Term, high: Term, density: Function, tail: Function | None = None) -> Law:
    return Law(lambda x: x, (Piece(low, high, density, tail),))


def _bell(x: Term) -> Term:
    return ops.exp(-HALF * x**2)


GAUSSIAN = _continuous(-ops.INFINITY, ops.INFINITY, lambda x: _bell(x) / (ops.sqrt(2) * ops.sqrt(ops.PI)))
UNIFORM = _continuous(ZERO, ONE, lambda x: ONE)


def normal(mean: Term, variance: Term, cases: Cases) -> Law:
    return GAUSSIAN.mapped(lambda z: plus(mean, times(cases.root(variance), z)))


def binomial(n: Term, p: Term) -> Law:
    def mass(k: Term) -> Term:
        return times(
            ONE if n is ONE or k in (ZERO, n) else ops.choose(n, k), raised(p, k), raised(minus(1, p), minus(n, k))
        )

    def derivative(order: int, z: Term) -> Term:
        falling = times(*(minus(n, j) for j in range(order)))
        return times(falling, raised(p, order), raised(plus(1, times(p, minus(z, 1))), minus(n, order)))

    def area(cases: Cases) -> Term:
        return cases.choose(ops.eq(p, 0), 1, (1 - (1 - p) ** (n + 1)) / ((n + 1) * p))

    return Law(lambda k: k, (), ops.integer_range(0, n), mass, Generating(derivative, area))


def poisson(rate: Term) -> Law:
    generating = Generating(
        lambda order, z: times(raised(rate, order), exponential(times(rate, minus(z, 1)))),
        lambda cases: cases.choose(ops.eq(rate, 0), 1, (1 - ops.exp(-rate)) / rate),
    )
    return Law(lambda k: k, (), ops.NATURALS_0, lambda k: ops.exp(-rate) * rate**k / ops.factorial(k), generating)


def erlang(n: Term) -> Law:
    """Of the sum of n exponential draws of rate 1."""
    scale = ONE if n is ONE else ops.gamma(n)
    return _continuous(
        ZERO,
        ops.INFINITY,
        lambda x: over(times(raised(x, minus(n, 1)), ops.exp(-x)), scale),
        lambda x: ops.gamma_tail(n, x),
    )


EXPONENTIAL = erlang(ONE)


def chi(n: Term) -> Law:
    """Of the length of a standard Gaussian vector with n entries."""
    scale = ops.sqrt(2) ** n * ops.gamma(times(HALF, n)) / 2
    return _continuous(
        ZERO,
        ops.INFINITY,
        lambda x: over(times(raised(x, minus(n, 1)), _bell(x)), scale),
        lambda x: ops.gamma_tail(times(HALF, n), times(HALF, raised(x, 2))),
    )


def irwin_hall(n: Term) -> Law:
    """Of the sum of n uniform draws from [0, 1]."""
    if not n.is_number or not 1 <= (size := int(n.rational)) <= 8:
        raise NoClosedForm

    def piece(j: int) -> Piece:
        weights = [Fraction((-1) ** k * comb(size, k), factorial(size - 1)) for k in range(j + 1)]
        return Piece(
            number(j),
            number(j + 1),
            lambda x: plus(*(times(w, raised(x - k, size - 1)) for k, w in enumerate(weights))),
        )

    return Law(lambda x: x, tuple(map(piece, range(size))))


def extreme(law: Law, n: Term, cases: Cases, *, largest: bool) -> Law:
    """Of the largest or the smallest of n draws, where `law.value` does not decrease."""
    if len(law.pieces) != 1:
        raise NoClosedForm
    ((low, high, density, _),) = law.pieces

    def extreme_density(x: Term) -> Term:
        y = fresh("y", REAL, x)
        beaten = integrated(density(y), y, *((low, x) if largest else (x, high)), Cases(_is_inside))
        return times(n, raised(beaten, minus(n, 1)), density(x))

    return law._replace(pieces=(Piece(low, high, extreme_density),))


def _is_inside(condition: Term) -> bool | None:
    """For the integral up to a point inside the support: it is not empty, and no coefficient needs a guard."""
    return False if condition.op in (ops.le, ops.eq) else None


def exists(law: Term) -> Term:
    """That its parameters make it a law. Balls cannot show that irrational chances add up to exactly 1."""
    if law.op is not ops.categorical:
        return ops.all_of(*law.op.domain(*law.args)) if law.op.domain else ops.TRUE
    total, slack = ops.over_entries(ops.total, law.args[0], lambda p: p), Fraction(1, 10**40)
    signs = ops.over_entries(ops.forall, law.args[0], lambda p: ops.le(0, p))
    return ops.all_of(signs, ops.le(1 - slack, total), ops.le(total, 1 + slack))


def named(law: Term, cases: Cases) -> Law:
    match law:
        case Term(ops.normal, (mean, variance)):
            return normal(mean, variance, cases)
        case Term(ops.uniform, (low, high)):
            return UNIFORM.mapped(lambda u: plus(low, times(minus(high, low), u)))
        case Term(ops.exponential, (rate,)):
            return EXPONENTIAL.mapped(lambda x: over(x, rate))
        case Term(ops.rademacher, ()):
            return binomial(ONE, HALF).mapped(lambda k: minus(times(2, k), 1))
        case Term(ops.bernoulli, (p,)):
            return binomial(ONE, p)
        case Term(ops.binomial, (n, p)):
            return binomial(n, p)
        case Term(ops.poisson, (rate,)):
            return poisson(rate)
        case Term(ops.categorical, (p,)):
            return Law(lambda k: k, (), ops.positions(p.type.sizes[0]), lambda k: ops.entry(p, k, 1))
        case Term(ops.uniform_on, (Term(ops.integer_range, _) as indices,)):
            return Law(lambda k: k, (), indices, lambda k: 1 / cases.count(indices))
    raise NoClosedForm


# A claim about a class of laws can fail for any member. These are the ones that bounds are tight for.
MEMBERS = {
    ops.sub_gaussian: (
        "±σ with equal chances",
        "Gaussian with variance σ²",
        "21σ/10 with chance 1/10, and else -7σ/30",
        "-21σ/10 with chance 1/10, and else 7σ/30",
        "±2σ with chance 1/9 each, and else 0",
    ),
    ops.bounded: (
        "at one end or the other",
        "always its mean",
        "halfway from its mean to one end or the other",
        "a tenth of the way from its mean to one end or the other",
        "its mean with chance 7/9, and else at one end or the other",
    ),
}
_TENTH = number(Fraction(1, 10))
# By Kearns and Saul, a centred Ber(p) has variance proxy (1 - 2p) / (2 log((1 - p) / p)). Here that is under (3/7)².
_SKEWED = binomial(ONE, _TENTH).mapped(lambda k: times(Fraction(7, 3), minus(k, _TENTH)))


def _mostly_at(mean: Term, low: Term, high: Term, upwards: Term, cases: Cases) -> Law:
    """With chance 2/9 it is at an end. For ±2, the kurtosis is above the Gaussian's, yet E exp(uX) ≤ exp(u²/2)."""

    def one_of(*options: Term) -> Function:
        return lambda k: cases.choose(ops.eq(k, 0), options[0], cases.choose(ops.eq(k, 1), *options[1:]))

    away = Fraction(2, 9)
    masses = number(1 - away), times(away, minus(1, upwards)), times(away, upwards)
    return Law(one_of(mean, low, high), (), ops.integer_range(0, 2), one_of(*masses))


def member_of(law: Term, member: int, cases: Cases) -> Law:
    if law.op is ops.sub_gaussian:
        peaked = _mostly_at(ZERO, number(-2), number(2), HALF, cases)
        standard = (named(ops.rademacher(), cases), GAUSSIAN, _SKEWED, _SKEWED.mapped(negative), peaked)[member]
        return standard.mapped(lambda x: times(law.args[0], x))
    low, high, mean = law.args
    upwards, shares = cases.choose(ops.lt(low, high), over(mean - low, high - low), 0), (ONE, ZERO, HALF, _TENTH)
    if member == len(shares):
        return _mostly_at(mean, low, high, upwards, cases)
    share, upper = shares[member], binomial(ONE, upwards)
    return upper.mapped(lambda k: plus(mean, times(share, plus(low - mean, times(high - low, k)))))


def average(f: Function, law: Law, avoid: Term, cases: Cases, *, spelt_out: bool = True) -> Term:
    """E f(X). What has no closed form is left as an integral."""
    x = fresh("x", REAL if law.pieces else INTEGER, avoid, f(law.value(ZERO)))
    body = f(law.value(x))
    if x not in body.free:
        return body
    if law.pieces:
        return plus(*(_over_piece(body, x, piece, cases) for piece in law.pieces))
    if spelt_out and law.support is ops.integer_range(0, 1):
        return plus(*(tidy(substitute(times(law.mass(x), body), {x: k})) for k in (ZERO, ONE)))
    if body.op is ops.indicator and body.args[0].op is ops.eq and tidy(body.args[0].args[0]) is x:
        k = body.args[0].args[1]
        if k.type == INTEGER and x not in k.free:
            return cases.choose(ops.membership(k, law.support), law.mass(k), 0)
    if law.generating:
        with suppress(NoClosedForm):
            return _by_generating(law.generating, body, x, cases)
    return ops.total(x, law.support, times(law.mass(x), body))


def _by_generating(generating: Generating, body: Term, x: Term, cases: Cases) -> Term:
    if body.op is ops.div and x not in body.args[0].free and polynomial(body.args[1], x, 1) == [ONE, ONE]:
        return times(generating.area(cases), body.args[0])
    return plus(*(times(_tilted_moment(generating, shape), c) for shape, c in expansion(body, x).items()))


def _tilted_moment(generating: Generating, shape: Shape) -> Term:
    """E[Xᵏ exp(aX)], with Xᵏ written in falling powers by Stirling's numbers."""
    if shape.b is not ZERO or not is_natural(shape.k) or (k := int(shape.k.rational)) > 8:
        raise NoClosedForm
    z = exponential(shape.a)
    weights = (sum((-1) ** (j - i) * comb(j, i) * i**k for i in range(j + 1)) // factorial(j) for j in range(k + 1))
    return plus(*(times(weight, raised(z, j), generating.derivative(j, z)) for j, weight in enumerate(weights)))


def _over_piece(body: Term, x: Term, piece: Piece, cases: Cases) -> Term:
    weighted = times(piece.density(x), body)
    with suppress(NoClosedForm):
        return integrated(weighted, x, piece.low, piece.high, cases)
    if tail := piece.tail:
        with suppress(NoClosedForm):
            steps = list(smooth_pieces(body, x, piece.low, piece.high, cases))
            if not any(x in height.free for height, _, _ in steps):
                chances = (minus(tail(start), ZERO if ops.is_infinite(end) else tail(end)) for _, start, end in steps)
                return plus(*(times(chance, height) for chance, (height, _, _) in zip(chances, steps, strict=True)))
    if not body.type.is_scalar:
        raise NoClosedForm
    return ops.integral(x, ops.open_interval(piece.low, piece.high), weighted)
