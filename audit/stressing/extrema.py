"""Exact extrema over continua: of linear and quadratic functions, and of simple functions of those."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np

from audit.claims import Context
from audit.stressing.algebra import degree, is_affine, slope_vector
from audit.terms import ONE, REAL, ZERO, Operator, Term, fresh, number, ops, rewrite, substitute
from audit.terms.evaluation import Form, Scope, Undefined, Unevaluable, Value
from audit.terms.evaluation.ellipsoids import MINIMISING, Ellipsoid, as_ellipsoid
from audit.terms.integration import inlined
from audit.terms.integration.arithmetic import NoClosedForm
from audit.terms.integration.derivatives import derivative
from audit.terms.integration.gaussians import basis_vector

PICKS = (ops.argmax, ops.argmin)
EXTREMA = (ops.maximum, ops.minimum, ops.supremum, ops.infimum, *PICKS)
_TWO = number(2)
_BISECTING = 8_000  # the steps that enclosing an extremum over an interval is worth


class Known(NamedTuple):
    """A value that is right where the condition holds. Elsewhere it says nothing."""

    value: Term
    condition: Term = ops.TRUE


class Quadratic(NamedTuple):
    """xᵀHx/2 + bᵀx + c, of a number or a vector."""

    hessian: Term
    slope: Term
    constant: Term

    @staticmethod
    def of(f: Term, x: Term) -> Quadratic:
        if not (x.type.is_scalar or x.type.is_vector):
            raise NoClosedForm
        direction, origin = fresh("v", x.type, f), {x: ops.zero_like(x)}
        if not is_affine(rate := derivative(f, x, direction), x):
            raise NoClosedForm
        if x.type.is_scalar:
            gradient = substitute(rate, {direction: ONE})
            hessian = substitute(gradient, {x: ONE}) - substitute(gradient, origin)
        else:
            gradient, size = slope_vector(rate, direction), x.type.sizes[0]
            i = fresh("i", size.type, gradient)
            row = substitute(gradient, {x: basis_vector(size, i)}) - substitute(gradient, origin)
            hessian = ops.tabulate(i, ops.positions(size), row.T)
        return Quadratic(hessian, substitute(gradient, origin), substitute(f, origin))

    @property
    def is_nonnegative(self) -> Term:
        """Everywhere; by a Schur complement."""
        h, b, c = self
        below = ops.le if h.type.is_scalar else ops.loewner_le
        return ops.all_of(ops.le(0, c), below(ops.zero_like(h), h), below(b * b.T, 2 * c * h))

    @property
    def peak(self) -> Known:
        """Where it is largest, if it is strictly concave."""
        h, b, _ = self
        return Known(-(h**-1 * b), ops.lt(h, 0) if h.type.is_scalar else ops.is_definite(-h))


def extremum(f: Term, x: Term, region: Term, sign: int) -> Known:
    """The supremum if the sign is 1, and the infimum if it is -1. Raises NoClosedForm."""
    if f.op is ops.div and x in f.args[1].free:
        return _of_quotient(f, x, region, sign)
    methods = [_through_operand, _of_polynomial]
    if region.op in (*ops.INTERVALS, ops.matrices):  # an operand's range may well be unbounded there
        methods.reverse()
    with suppress(NoClosedForm):
        return methods[0](f, x, region, sign)
    return methods[1](f, x, region, sign)


def _of_polynomial(f: Term, x: Term, region: Term, sign: int) -> Known:
    method = _of_linear if x.type.is_vector and is_affine(f, x) else _of_quadratic
    largest = method(f if sign > 0 else -f, x, region)
    return largest if sign > 0 else largest._replace(value=-largest.value)


def _through_operand(f: Term, x: Term, region: Term, sign: int) -> Known:
    """Where x is in one operand alone, from the ends of that operand's range."""
    if f.op is ops.norm:
        square = extremum(f.args[0].T * f.args[0], x, region, sign)
        return square._replace(value=ops.sqrt(ops.greater(square.value, 0)))
    holders = [operand for operand in f.args if x in operand.free]
    if len(holders) != 1 or not holders[0].type.is_scalar or f.op.binds:
        raise NoClosedForm
    inner, other = holders[0], next((operand for operand in f.args if x not in operand.free), ONE)

    def at(end: Known) -> Known:
        return end._replace(value=f.with_args(end.value if operand is inner else operand for operand in f.args))

    folds = f.op is ops.absolute or (f.op is ops.power and f.args[1] is _TWO)
    if f.op in (ops.add, ops.neg, ops.exp, ops.greater, ops.lesser) or (folds and inner.op.sign):
        return at(extremum(inner, x, region, -sign if f.op is ops.neg else sign))
    if f.op is ops.mul or (f.op is ops.div and f.args[0] is inner):
        same, opposite = (at(extremum(inner, x, region, side)) for side in (sign, -sign))
        return Known(*(ops.if_else(ops.le(0, other), *pair) for pair in zip(same, opposite, strict=True)))
    if not folds:
        raise NoClosedForm
    low, high = (extremum(inner, x, region, side) for side in (-1, 1))
    condition = ops.conjunction(low.condition, high.condition)
    if sign > 0:
        return Known(ops.greater(at(low).value, at(high).value), condition)
    if x.type.is_vector and (_sphere_as_ball(region, x) is not region or not is_affine(inner, x)):
        condition = ops.conjunction(condition, ops.lt(1, x.type.sizes[0]))  # else the range may be two points
    return at(Known(ops.greater(low.value, ops.lesser(high.value, 0)), condition))


def _of_quotient(f: Term, x: Term, region: Term, sign: int) -> Known:
    """As Rayleigh's: what does not change when x is scaled has its extrema where the divisor is 1."""
    top, bottom = f.args
    space = ops.everything(x.type)
    punctured = ops.set_builder(x, space, ops.ne(x, ops.zero_like(x)))
    is_scale_free = degree(bottom, x) and degree(top, x) == degree(bottom, x)
    if not (x.type.is_vector and region in (space, punctured) and is_scale_free):
        raise NoClosedForm
    return extremum(top, x, ops.set_builder(x, space, ops.eq(bottom, 1)), sign)


def _sphere_as_ball(region: Term, x: Term) -> Term:
    if region.op is ops.set_builder and (condition := region.at(x)).op is ops.eq:
        return ops.set_builder(x, region.args[1], ops.le(*condition.args))
    return region


def _ellipsoid(region: Term, x: Term) -> Ellipsoid | None:
    return as_ellipsoid(rewrite(_sphere_as_ball(region, x), _as_squared_norm))


def _as_squared_norm(term: Term) -> Term:
    match term:
        case Term(ops.matmul, (Term(ops.transpose, (a,)), b)) if a is b and b.type.is_vector:
            return ops.norm(b) ** 2
    return term


def _of_linear(f: Term, x: Term, region: Term) -> Known:
    """The set's support function."""
    slope, constant = slope_vector(f, x), substitute(f, {x: ops.zero_like(x)})
    if ball := _ellipsoid(region, x):
        reach = ops.norm(slope) if ball.weight is None else ops.weighted_norm(slope, ball.weight**-1)
        return Known(constant + slope.T * ball.centre + ball.radius * reach, _is_proper(ball))
    match _sphere_as_ball(region, x):
        case Term(ops.simplex):
            return Known(constant + ops.over_entries(ops.maximum, slope, lambda entry: entry))
        case Term(ops.cube, (Term(op, (low, high)), _)) if op in ops.INTERVALS and not any(
            map(ops.is_infinite, (low, high))
        ):
            best = ops.over_entries(ops.total, slope, lambda entry: ops.greater(low * entry, high * entry))
            return Known(constant + best, ops.lt(low, high))
        case Term(ops.set_builder, (_, Term(ops.matrices), _)) as solid if solid.at(x).op is ops.le:
            size, radius = solid.at(x).args
            if size.args[:1] == (x,) and x not in radius.free.union(*(p.free for p in size.args[1:])):
                dual = _dual_norm(size, slope)
                return Known(constant + radius * dual.value, ops.conjunction(ops.le(0, radius), dual.condition))
    raise NoClosedForm


def _is_proper(ball: Ellipsoid) -> Term:
    return ops.all_of(ball.non_empty, ops.TRUE if ball.weight is None else ops.is_definite(ball.weight))


def _dual_norm(norm: Term, y: Term) -> Known:
    match norm:
        case Term(ops.one_norm):
            return Known(ops.max_norm(y))
        case Term(ops.max_norm):
            return Known(ops.one_norm(y))
        case Term(ops.p_norm, (_, p)):
            return Known(ops.p_norm(y, p / (p - 1)), ops.lt(1, p))
    raise NoClosedForm


def _of_quadratic(f: Term, x: Term, region: Term) -> Known:
    quadratic = Quadratic.of(f, x)
    if region.op in ops.INTERVALS:
        return _over_interval(f, x, quadratic, *region.args)
    if region.op is ops.matrices:
        return quadratic.peak._replace(value=substitute(f, {x: quadratic.peak.value}))
    if not x.type.is_vector or (ball := _ellipsoid(region, x)) is None:
        raise NoClosedForm
    around_centre = Quadratic.of(substitute(f, {x: x + ball.centre}), x)
    found = _over_ball(around_centre, ball, hollow=_sphere_as_ball(region, x) is not region)
    return found._replace(condition=ops.conjunction(_is_proper(ball), found.condition))


def _over_ball(quadratic: Quadratic, ball: Ellipsoid, *, hollow: bool) -> Known:
    """Along one ray from the centre, if there is no linear part, or if the curvature is the same in all directions."""
    h, b, c = quadratic
    if ball.weight is not None:
        root = ball.weight ** Fraction(-1, 2)
        h, b = root * h * root, root * b
    curvature, t = ops.lambda_max((h + h.T) / 2), fresh("t", REAL, h, b)
    ray = Quadratic(curvature, ops.norm(b), c)
    along = c + ray.slope * t + curvature * t**2 / 2
    value = _over_interval(along, t, ray, ball.radius if hollow else ZERO, ball.radius).value
    is_round = ops.eq(h, ops.entry(h, 1, 1) * ops.identity(h.type.sizes[0]))
    return Known(value, ops.any_of(ops.eq(b, ops.zero_like(b)), is_round))


def _over_interval(f: Term, x: Term, quadratic: Quadratic, low: Term, high: Term) -> Known:
    """At a finite end or at the vertex, provided that the function does not rise towards an infinite end."""
    h, b, _ = quadratic
    vertex, ends, conditions = ops.if_else(ops.lt(h, 0), -b / h, ZERO), [], []
    for end, outwards, clip in ((low, -1, ops.greater), (high, 1, ops.lesser)):
        if ops.is_infinite(end):
            conditions.append(ops.any_of(ops.lt(h, 0), ops.conjunction(ops.eq(h, 0), ops.le(outwards * b, 0))))
        else:
            vertex = clip(vertex, end)
            ends.append(end)
    conditions += [ops.lt(low, high)] if len(ends) == 2 else []
    return Known(reduce(ops.greater, (substitute(f, {x: at}) for at in (vertex, *ends))), ops.all_of(*conditions))


@lru_cache(maxsize=256)
def _solved(context: Context, term: Term) -> Known | None:
    x, region = fresh("x", term.args[0].type, term), term.args[1]
    f, sign = inlined(context, term.at(x), x), -1 if term.op in MINIMISING else 1
    with suppress(NoClosedForm):
        if term.op not in PICKS:
            return extremum(f, x, region, sign)
        if region is ops.everything(x.type):
            return Quadratic.of(sign * f, x).peak
    return None


def with_extrema(context: Context, forms: Mapping[Operator, Form]) -> dict[Operator, Form]:
    """The evaluator's extensions, with these closed forms tried first."""

    def otherwise(scope: Scope, term: Term) -> Value:
        if term.op not in forms:
            raise Unevaluable(f"there is no way to compute {term:brief}")
        scope.evaluator.computed += _BISECTING * scope.numbers.strict
        return forms[term.op](scope, term)

    def evaluate(scope: Scope, term: Term) -> Value:
        known = _solved(context, term) if term.args[0].type.kind in ("real", "matrix") else None
        if known and not scope.numbers.strict:
            applies, rest = scope.lenient(known.condition) == 1, np.array(np.nan)
            with suppress(Unevaluable):
                rest = rest if applies.all() else scope.lift(otherwise(scope, term), term)
            return np.where(applies, scope.lenient(known.value), rest)
        with suppress(Undefined):  # which would say nothing about the extremum itself
            if known and scope.decide(known.condition):
                return scope.array(known.value)
        return otherwise(scope, term)

    return {**forms, **dict.fromkeys(EXTREMA, evaluate)}
