"""One instance at a time in mpmath, at a stated number of digits."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from fractions import Fraction
from functools import cache, partial
from typing import Any

import numpy as np

from audit.terms.evaluation.numbers import Numbers
from audit.terms.evaluation.values import Array, Unevaluable


def each(function: Callable[..., Any], *arrays: Any) -> Array:
    """The function applied entry by entry, as an array of objects."""
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), dtype=object)


def boxed(rows: Any) -> Array:
    """A list of rows as a batch of one matrix."""
    return np.array(rows, dtype=object)[None]


def truth(holds: Any) -> Array:
    return np.full((1, 1, 1), float(holds))


@cache
def mpmath_at(digits: int) -> Any:
    """A private mpmath context, so that precision is never ambient."""
    import mpmath

    context = mpmath.mp.clone()
    context.dps = digits
    return context


def eliminate(a: Array) -> tuple[list[Any], int, Array]:
    """Gauss–Jordan with row pivoting on the first columns: the pivots, the sign of the permutation, and the result.

    mpmath's own LU calls a matrix singular once its condition number is large.
    """
    rows, pivots, sign = a.copy(), [], 1
    for k in range(len(rows)):
        best = k + int(np.argmax(abs(rows[k:, k])))
        if best != k:
            rows[[k, best]], sign = rows[[best, k]], -sign
        pivots.append(rows[k, k])
        if not pivots[-1]:
            break
        unit = rows[k] / rows[k, k]
        rows -= np.outer(rows[:, k], unit)
        rows[k] = unit
    return pivots, sign, rows


class Precise(Numbers):
    """Equality and semidefiniteness allow for rounding in the last third of the digits; `≤` allows nothing."""

    def __init__(self, digits: int = 50) -> None:
        self.mp = mpmath_at(digits)
        self.rounding = self.mp.mpf(10) ** -(2 * digits // 3)

    def active(self) -> AbstractContextManager[Any]:
        return nullcontext()

    def array(self, values: Any) -> Array:
        def convert(x: Any) -> Any:
            return self.mp.mpf(x.numerator) / x.denominator if isinstance(x, Fraction) else self.mp.mpf(x)

        return each(convert, np.asarray(values, dtype=object))

    def integer(self, value: Array) -> int:
        if not self.mp.isint(value.flat[0]) or abs(value.flat[0]) > 1 / self.rounding:
            raise Unevaluable("not an integer")
        return int(value.flat[0])

    def le(self, a: Array, b: Array) -> Array:
        return np.asarray(a <= b, dtype=float)

    def eq(self, a: Array, b: Array) -> Array:
        return truth(abs(a - b).max() <= self.rounding * (abs(a).max() + abs(b).max()))

    def symmetric(self, a: Array) -> Array:
        return self.eq(a, a.swapaxes(-1, -2))

    def definite(self, a: Array, b: Array, *, strictly: bool) -> Array:
        gap, allowance = b - a, self.rounding * (abs(a).max() + abs(b).max())
        least = self.eigenvalues(gap)[0, -1, 0]
        symmetric = abs(gap - gap.swapaxes(-1, -2)).max() <= allowance
        return truth(symmetric and (least > 0 if strictly else least >= -allowance))

    def greater(self, a: Array, b: Array) -> Array:
        return each(max, a, b)

    def power(self, base: Array, exponent: Array) -> Array:
        return each(self.mp.power, base, exponent)

    def elementary(self, name: str, x: Array) -> Array:
        return each(getattr(self.mp, "loggamma" if name == "lgamma" else name), x)

    def gamma_tail(self, shape: Array, x: Array) -> Array:
        return each(partial(self.mp.gammainc, regularized=True), shape, x)

    def det(self, a: Array) -> Array:
        pivots, sign, _ = eliminate(a[0])
        return boxed([[sign * self.mp.fprod(pivots)]])

    def inverse(self, a: Array) -> Array:
        size = a.shape[-1]
        return eliminate(np.hstack([a[0], self.array(np.eye(size))]))[2][None, :, size:]

    def rank(self, a: Array) -> Array:
        squares = self.eigenvalues(a.swapaxes(-1, -2) @ a)
        return self.constant(int(np.sum(squares > self.rounding * squares.max())))

    def matrix_exp(self, a: Array) -> Array:
        return boxed(self.mp.expm(self.mp.matrix(a[0].tolist())).tolist())

    def eigenvalues(self, a: Array) -> Array:
        return boxed(self.mp.eigsy(self.mp.matrix(a[0].tolist()), eigvals_only=True).tolist()[::-1])

    def eigensystem(self, a: Array) -> tuple[Array, Array]:
        """The eigenvalues as a column, largest first, and their vectors as columns."""
        values, vectors = self.mp.eigsy(self.mp.matrix(a[0].tolist()))
        return boxed(values.tolist())[:, ::-1], boxed(vectors.tolist())[..., ::-1]

    def spectral(self, a: Array, function: Callable[[Array], Array]) -> Array:
        values, vectors = self.eigensystem(a)
        return np.asarray(vectors @ (function(self.greater(values, self.constant(0))) * vectors.swapaxes(-1, -2)))
