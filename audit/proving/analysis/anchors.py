"""Where to start from: functions with the sign of a term, and the points from which they seem to rise."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from audit.proving.analysis.samples import TRANSCENDENTAL, Samples, bounds_on, cancelled, leaves, linear_in
from audit.proving.kernel import Failure, Scope
from audit.proving.normal.scalars import factors
from audit.proving.polynomials import Polynomial
from audit.proving.rules.calculus import X, at
from audit.terms import ONE, ZERO, ShapeError, Term, definedness, number, ops, ordered
from audit.terms.evaluation import Array
from audit.terms.integration.arithmetic import HALF, NoClosedForm, replaced
from audit.terms.integration.derivatives import derivative
from audit.terms.integration.enclosures import EVERYTHING

if TYPE_CHECKING:
    from audit.proving.analysis.calculus import Problem

_HARDNESS = {ops.exp: 2, ops.log: 3}  # of getting rid of a function by differentiating
_ALONG = np.array([0.002, 0.03, 0.15, 0.35, 0.6, 0.85, 0.999])


class Route(NamedTuple):
    """The term has the sign of f(x), which rises from the anchor at the samples that are `valid`."""

    f: Term
    x: Term
    factor: Term  # the term is this times f(x)…
    sides: tuple[Term, Term] | None  # …or the difference of these, and f(x) that of their logarithms
    slope: Term = ZERO
    anchor: Term = ZERO
    is_limit: bool = False
    touches: bool = False  # f is 0 there
    valid: Array = np.ones(1)


def defining(scope: Scope, term: Term) -> Scope:
    """A scope in which to simplify the term, for a guess."""
    for condition in () if scope.is_defined(term) else definedness(term):
        scope = scope if scope.attempt(condition) else scope.assuming(condition)
    return scope


def _forms(problem: Problem, x: Term) -> Iterator[tuple[Term, Term, tuple[Term, Term] | None]]:
    """The term as it is; with one of its functions of x, or x itself, set free; and after taking logarithms."""
    gap, samples = problem.gap, problem.samples
    yield problem.term, ONE, None
    for atom in gap.atoms:
        if atom is x or (atom.op in TRANSCENDENTAL and x in leaves(atom)):
            exponent = max(key.powers.get(atom, 0) for key in gap)
            if not (parts := linear_in(gap, atom, exponent)):
                continue
            divisors = [parts[0]] if atom.op is not ops.exp else [gap - parts[1], parts[0]]
            for divisor in (d.term() for d in divisors if x in leaves(d.term())):
                if np.any((signs := samples.sign(divisor)) > 0) != np.any(signs < 0):
                    divisor = divisor if signs.sum() > 0 else -divisor
                    yield problem.term / divisor, divisor, None
    splits = [gap.sides()] + [
        (-a, b) if samples.sign(a.term()).sum() < 0 else (-b, a)
        for atom in gap.atoms
        if atom.op is ops.exp and x in leaves(atom)
        for a in [gap.where(key for key in gap if atom in key.powers)]
        for b in [gap - a]
    ]
    for sides in dict.fromkeys((small.term(), large.term()) for small, large in splits):
        if any(map(_is_exponential, sides)) and all(
            np.all(samples.sign(side) >= 0) and side is not ZERO for side in sides
        ):
            yield ops.log(sides[1]) - ops.log(sides[0]), ONE, sides


def _is_exponential(term: Term) -> bool:
    return term.op is ops.exp or (
        term.op in (ops.mul, ops.div, ops.power, ops.sqrt) and any(map(_is_exponential, term.args))
    )


def _difficulty(slope: Polynomial, x: Term) -> int:
    """Of the hardest factor: how many functions of x meet in it, logarithms most of all, and how long it is."""

    def of(factor: Polynomial) -> int:
        varying = [atom for atom in factor.atoms if x in leaves(atom)]
        functions = [atom for atom in varying if atom.op in TRANSCENDENTAL]
        tangle = sum(_HARDNESS.get(atom.op, 4) for atom in functions) if len(varying) > 1 else 0
        constants = sum(atom.op in TRANSCENDENTAL for atom in factor.atoms if atom.free and atom not in varying)
        terms = sum(3 if any(atom in key.powers for atom in functions) else 1 for key in factor)
        return 4 * (tangle + constants) + terms if len(factor) > 1 else 0

    return max((of(Polynomial.of(atom)) for atom in factors(slope)[1]), default=0)


def _zeros(polynomial: Polynomial, x: Term) -> Iterator[Term]:
    """Of its factors that are linear in x, in a power of x, or in exp or log of such a thing."""

    def solutions(factor: Polynomial) -> Iterator[Term]:
        varying = [atom for atom in factor.atoms if x in leaves(atom)]
        exponent = max((key.powers.get(varying[0], 0) for key in factor), default=0) if len(varying) == 1 else 0
        if exponent and (parts := linear_in(factor, atom := varying[0], exponent)):
            value = -parts[1].term() / parts[0].term()
            value = value if exponent == 1 else value ** (1 / Fraction(exponent))
            if atom is x:
                yield value
            elif atom.op in (ops.exp, ops.log) and atom.args[0] is x:
                yield (ops.log if atom.op is ops.exp else ops.exp)(value)

    return (zero for atom in factors(polynomial)[1] for zero in solutions(Polynomial.of(atom)))


def _anchors(problem: Problem, x: Term, slope: Polynomial) -> list[Term]:
    scope, own = problem.scope, set(leaves(problem.term))
    # The far end of the way to another point helps only if something is known of a function there.
    is_told = any(atom.op in TRANSCENDENTAL and atom.free for fact in problem.facts for atom in fact.gap.atoms)
    ends = [
        end for end in bounds_on(x, problem.facts) if is_told or x not in scope.variables or own >= set(leaves(end[0]))
    ]
    ends += [
        (number(Fraction(end).limit_denominator(1000)), True)
        for end in problem.picture.box.get(x, EVERYTHING)
        if abs(end) < 1e9
    ]
    # Where a logarithm or an exponent in the term vanishes, the two sides of an inequality tend to touch.
    inner = [
        scope.normal(atom.args[0]) - (scope.normal(other.args[0]) if other else Polynomial.constant(atom.op is ops.log))
        for atom in problem.gap.atoms
        if atom.op in (ops.exp, ops.log) and x in leaves(atom)
        for other in (None, *(a for a in problem.gap.atoms if a.op is atom.op and a is not atom))
    ]
    curved = [fact.gap for fact in problem.facts if x in fact.leaves and not any(bounds_on(x, [fact]))]
    zeros = [zero for polynomial in (slope, *inner, *curved) for zero in _zeros(polynomial, x)]
    found = [*zeros, *(bound for bound, _ in reversed(ends)), ZERO, ONE, HALF, *ordered(own - {x})]
    if own == {x} and ops.E in problem.gap.atoms:
        found += [ops.exp(k) for k in (1, -1, 2)]
    simple = [scope.simplified(anchor) for anchor in found if scope.is_defined(anchor)]
    return [*dict.fromkeys(simple), ops.INFINITY, -ops.INFINITY]


def _tested(route: Route, anchor: Term, samples: Samples) -> Route:
    here, count = samples(route.x), len(_ALONG)
    if ops.is_infinite(anchor):
        direction = np.full(samples.size, -1.0 if anchor is ops.INFINITY else 1.0)
        way = here[:, None] - direction[:, None] * (1 + abs(here[:, None])) * _ALONG / (1 - _ALONG)
        near = here - direction * 1e7 * (1 + abs(here))
    else:
        start = samples(anchor)
        direction, way = np.sign(here - start), start[:, None] + (here - start)[:, None] * _ALONG
        near = start + (here - start) * 1e-9
    begins = np.full(samples.size, np.nan) if ops.is_infinite(anchor) else samples.sign(at(route.f, anchor))
    if is_limit := bool(np.isnan(begins).all()):
        close = Samples({**samples.values, X: near})(route.f)
        begins = np.where(close < -1e-5, -1, 0)
    if not np.any(begins >= 0):
        return route._replace(anchor=anchor, valid=np.zeros(samples.size, bool))
    between = Samples({**{y: column.repeat(count) for y, column in samples.values.items()}, X: way.ravel()})
    rises = (between.sign(route.slope) + 0 * between.sign(route.f)).reshape(-1, count) * direction[:, None] >= 0
    return route._replace(
        anchor=anchor,
        is_limit=is_limit,
        touches=not begins.any(),
        valid=(rises.all(axis=1) | (direction == 0)) & (begins >= 0),
    )


def routes(problem: Problem) -> list[Route]:
    """Those that work at some sample, the easiest derivative first."""
    scope, found = problem.scope, []
    for x in leaves(problem.term):
        for form, factor, sides in _forms(problem, x):
            with suppress(Failure, NoClosedForm, ShapeError):
                f = replaced(cancelled(defining(scope, form).normal(form)).term(), x, X)
                slope = derivative(f, X)
                simple = defining(scope, at(slope, x)).normal(at(slope, x))
                difficulty = _difficulty(simple, x) + (factor is not ONE or sides is not None)
                for anchor in _anchors(problem, x, simple):
                    scope.spend(10 + f.size + slope.size // 2)
                    route = _tested(Route(f, x, factor, sides, slope), anchor, problem.samples)
                    if route.valid.any():
                        left = 0 if route.touches else 1 + 3 * len(leaves(at(f, anchor)))
                        found.append((difficulty + 3 * route.is_limit + left, route))
    return [route for _, route in sorted(found, key=lambda pair: pair[0])]


def _round_between(a: float, b: float) -> Term:
    """A simple fraction in the middle part of the gap."""
    middle, slack = Fraction(a + b) / 2, Fraction(abs(b - a)) / 4
    return number(next(x for k in range(40) if abs((x := Fraction(round(middle * 2**k), 2**k)) - middle) <= slack))


def _cuts(problem: Problem, partial: list[Route]) -> Iterator[Term]:
    """For one variable: points that set apart where the function touches 0, or a tail that keeps its direction."""
    (x,), samples = leaves(problem.term), problem.samples
    here = samples(x)
    for route in partial:
        if not ops.is_infinite(route.anchor) and not route.anchor.free and route.touches:
            start, failing = float(samples(route.anchor)[0]), here[~route.valid]
            stop = float(failing[np.argmin(abs(failing - start))])
            if stop != start and np.any(route.valid & (abs(here - start) < abs(stop - start) / 4)):
                yield _round_between(start, stop)
    slope = samples.sign(at(derivative(replaced(problem.term, x, X), X), x))
    low, high = problem.picture.box.get(x, EVERYTHING)
    for side in [1] * (high == np.inf) + [-1] * (low == -np.inf):
        outermost = slope[np.argmax(np.where(slope != 0, side * here, -np.inf))]
        yield number(side * (int(2 * (side * here)[slope == -outermost].max(initial=0)) + 1))


def split_for(problem: Problem, found: list[Route]) -> list[Term]:
    """Conditions that leave an easier problem in each case."""
    samples, variables = problem.samples, leaves(problem.term)
    partial = [route for route in found if not route.valid.all()][:8]
    if len(variables) == 1:
        cuts = (ops.le(variables[0], cut) for cut in _cuts(problem, partial))
        return [cut for cut in cuts if 0 < samples(cut).sum() < samples.size][:1]
    finite = [route for route in partial if not ops.is_infinite(route.anchor)]
    conditions = [ops.le(route.anchor, route.x) for route in finite]
    conditions += [ops.le(a, b) for a, b in combinations(dict.fromkeys(route.anchor for route in finite), 2)]
    conditions += [ops.le(0, at(route.slope, route.x)) for route in partial]
    conditions += [ops.le(y, ONE) for y in variables]

    def covers(condition: Term) -> bool:
        holds = samples.sign(condition.args[1] - condition.args[0])
        return all(case.any() and any(route.valid[case].all() for route in partial) for case in (holds > 0, holds < 0))

    return [*filter(problem.scope.is_defined, filter(covers, dict.fromkeys(conditions)))][:2]
