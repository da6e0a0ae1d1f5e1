"""Equations in one real number that have no solution in closed form, such as x eˣ = 1."""

import numpy as np
from flint import arb

from audit.terms import Term
from audit.terms.evaluation import Array, Scope, Unevaluable

_STRIDES = 4.0 ** np.arange(-8, 9)
_FACTORS = np.concatenate([-_STRIDES[::-1], _STRIDES, 1 - _STRIDES[:8]])  # where a change of sign is looked for
_SECTIONS, _ROUNDS = 16, 15


def near_root(scope: Scope, unknown: Term, function: Term, start: Array) -> Array:
    """In floats, per row: a root near the start, or the start itself where no change of sign is seen."""

    def signs(points: Array) -> Array:
        return np.sign(scope.binding({unknown: points}).lenient(function))

    first = signs(start)
    start = np.broadcast_to(start, first.shape)
    factors = _FACTORS[np.argsort(np.abs(np.log(np.abs(_FACTORS))) + 20 * (_FACTORS < 0), kind="stable")]
    points = _leading(factors, start) * np.where(start == 0, 1, start)
    crosses = signs(points) * first <= 0
    near, far = start, _first_where(crosses, points)
    for _ in range(_ROUNDS):
        points = near + _leading(np.arange(_SECTIONS + 1) / _SECTIONS, start) * (far - near)
        points[-1] = far
        beyond = signs(points[1:]) != first
        near, far = _first_where(beyond, points[:-1]), _first_where(beyond, points[1:])
    return np.where(crosses.any(axis=0) & (first != 0), far, start)


def _leading(values: Array, like: Array) -> Array:
    return values.reshape((-1,) + (1,) * like.ndim)


def _first_where(holds: Array, points: Array) -> Array:
    return np.asarray(np.take_along_axis(points, holds.argmax(axis=0)[None], axis=0)[0])


def enclosed_root(scope: Scope, unknown: Term, function: Term, start: Array, bits: int) -> Array:
    """The start if it is a root, and else a tiny ball near it on which the function is defined and changes sign."""

    def at(x: object) -> arb:
        return arb(scope.binding({unknown: np.full((1, 1, 1), x, dtype=object)}).array(function).item())

    if at(start.item()).is_zero():
        return start
    x = arb(start.item()).mid()
    radius = abs(x) * arb(2) ** (-bits // 2)
    for _ in range(bits.bit_length()):  # Newton's method doubles the digits each time
        step = abs(x) * arb(2) ** (-bits // 3)
        x = (x - 2 * step * at(x) / (at(x + step) - at(x - step))).mid()
        if not x.is_finite():
            raise Unevaluable("Newton's method failed")
    low, high = (x - radius).mid(), (x + radius).mid()
    if not (at(low) * at(high) < 0 and at(ball := low.union(high)).is_finite()):
        raise Unevaluable("there is no change of sign")
    return np.full((1, 1, 1), ball, dtype=object)
