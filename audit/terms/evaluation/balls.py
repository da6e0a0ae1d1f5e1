"""Certificates: exact rationals for as long as possible, and then Arb balls that enclose the true value."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from audit.terms.evaluation.numbers import Numbers
from audit.terms.evaluation.precise import Precise, boxed, each, truth
from audit.terms.evaluation.values import Array, Undecided, Unevaluable

FINE_ORDER = 24  # the eigenvalues of a larger matrix are enclosed only to about the precision of floats
_EXACT_BITS = 200_000  # an exact power or factorial longer than this becomes a ball
_FRACTION_BITS = 2_500  # likewise for a fraction, since adding long ones is slow
_EXACT_POINTS = {"exp": (0, 1), "log": (1, 0), "sin": (0, 0), "cos": (0, 1), "atan": (0, 0), "erfc": (0, 1)}


def _is_exact(a: Array) -> bool:
    return all(isinstance(x, fmpq) for x in a.flat)


def _matrix(a: Array) -> Any:
    return (fmpq_mat if _is_exact(a) else arb_mat)(a[0].tolist())


def _convert(x: Any) -> Any:
    if isinstance(x, fmpq | arb):
        return x
    exact = x if isinstance(x, int | Fraction) else Fraction(x)
    return fmpq(int(exact.numerator), int(exact.denominator))


def _le(a: Any, b: Any) -> float:
    return 1.0 if a <= b else 0.0 if a > b else 0.5


def _greater(a: Any, b: Any) -> Any:
    return b if a <= b else a if a >= b else arb(a).max(arb(b))


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, fmpq) and isinstance(exponent, fmpq) and exponent.q <= 64:
        degree = int(exponent.q)
        root = base if degree == 1 else fmpq(base.p.root(degree), base.q.root(degree))
        longest = _EXACT_BITS if root.q == 1 else _FRACTION_BITS
        if root**degree == base and abs(exponent.p) * root.height_bits() <= longest:
            return root ** int(exponent.p)
    if isinstance(exponent, fmpq) and exponent.q == 1:
        return _whole_power(arb(base), int(exponent.p))
    if base > 0:
        return arb(base) ** arb(exponent)
    if not exponent > 0:
        raise Undecided("the sign of a power's base")
    return arb(0).union(arb(base).abs_upper() ** arb(exponent))  # the base is known not to be negative


def _whole_power(base: Any, exponent: int) -> Any:
    if exponent > 0 and base.contains(0):  # Arb's own power is NaN here
        bound = base.abs_upper() ** exponent
        return bound.union(-bound if exponent % 2 else arb(0))
    return base**exponent


def _elementary(name: str, x: Any) -> Any:
    if name == "sqrt":
        return _power(x, fmpq(1, 2))
    if name == "floor":
        whole = x.floor() if isinstance(x, fmpq) else x.floor().unique_fmpz() if abs(x) < 2**_EXACT_BITS else None
        if whole is None:
            raise Undecided("which integer a number rounds to")
        return fmpq(whole)
    if isinstance(x, fmpq):
        if name in _EXACT_POINTS and x == _EXACT_POINTS[name][0]:
            return fmpq(_EXACT_POINTS[name][1])
        if name == "gamma" and x.q == 1 and x.p * x.height_bits() <= _EXACT_BITS:
            return fmpq(math.factorial(int(x.p) - 1))
    return getattr(arb(x), name)()


def _exactly_definite(a: Array, strictly: bool) -> bool:
    """A symmetric matrix has no negative eigenvalue exactly when its characteristic polynomial alternates in sign."""
    coefficients = _matrix(-a).charpoly().coeffs()
    return all(c >= 0 for c in coefficients) and (not strictly or coefficients[0] > 0)


def _frobenius(a: Array) -> Any:
    return sum(arb(x).abs_upper() ** 2 for x in a.flat).sqrt().abs_upper()  # type: ignore[union-attr]


class Balls(Numbers):
    """A truth value of 1 or 0 from this system is certain."""

    def __init__(self, bits: int = 384) -> None:
        self.bits = bits

    def active(self) -> AbstractContextManager[Any]:
        manager: AbstractContextManager[Any] = ctx.workprec(self.bits)
        return manager

    def array(self, values: Any) -> Array:
        return each(_convert, np.asarray(values, dtype=object))

    def constant(self, value: int | Fraction) -> Array:
        return boxed([[_convert(value)]])

    def identity(self, size: int) -> Array:
        return np.where(np.eye(size, dtype=bool), self.constant(1), self.constant(0))

    def integer(self, value: Array) -> int:
        x = value.flat[0]
        if not isinstance(x, fmpq) or x.q != 1:
            raise Unevaluable("not an integer")
        return int(x.p)

    def shortened(self, value: Any) -> Any:
        if not isinstance(value, np.ndarray) or value.dtype != object:
            return value
        return each(lambda x: arb(x) if isinstance(x, fmpq) and x.height_bits() > 16 * self.bits else x, value)

    def le(self, a: Array, b: Array) -> Array:
        return each(_le, a, b).astype(float)

    def eq(self, a: Array, b: Array) -> Array:
        return truth(min(self.le(a, b).min(), self.le(b, a).min()))

    def symmetric(self, a: Array) -> Array:
        """Balls cannot show two irrational entries equal, so mirrored entries that overlap count as equal."""
        return truth(self.eq(a, a.swapaxes(-1, -2)).item() > 0)

    def definite(self, a: Array, b: Array, *, strictly: bool) -> Array:
        gap = b - a
        if not self.symmetric(gap).item():
            return truth(False)
        if _is_exact(gap) and self._exact_diagonal(gap) is None:
            return truth(_exactly_definite(gap, strictly))
        return (self.lt if strictly else self.le)(self.constant(0), self.eigenvalues(gap)[:, -1:])

    def greater(self, a: Array, b: Array) -> Array:
        return each(_greater, a, b)

    def power(self, base: Array, exponent: Array) -> Array:
        return each(_power, base, exponent)

    def elementary(self, name: str, x: Array) -> Array:
        return each(lambda entry: _elementary(name, entry), x)

    def gamma_tail(self, shape: Array, x: Array) -> Array:
        return each(lambda a, y: fmpq(1) if y == 0 else arb(y).gamma_upper(arb(a), regularized=1), shape, x)

    def matmul(self, a: Array, b: Array) -> Array:
        if min(*a.shape[-2:], b.shape[-1]) < 8 or (a.ndim, b.ndim) != (3, 3):
            return super().matmul(a, b)
        kind: Any = fmpq_mat if _is_exact(a) and _is_exact(b) else arb_mat
        return boxed((kind(a[0].tolist()) * kind(b[0].tolist())).tolist())

    def det(self, a: Array) -> Array:
        return boxed([[_matrix(a).det()]])

    def inverse(self, a: Array) -> Array:
        try:
            return boxed(_matrix(a).inv().tolist())
        except ZeroDivisionError as error:
            raise Undecided("whether a matrix is invertible") from error

    def rank(self, a: Array) -> Array:
        if not _is_exact(a):
            raise Undecided("the rank of an inexact matrix")
        return self.constant(_matrix(a).rank())

    def matrix_exp(self, a: Array) -> Array:
        return boxed(arb_mat(a[0].tolist()).exp().tolist())

    def eigenvalues(self, a: Array) -> Array:
        if (diagonal := self._exact_diagonal(a)) is not None:
            return boxed([[x] for x in sorted(diagonal.flat, reverse=True)])
        values, _, error = self._diagonalise(a)
        enclosed: Array = values + arb(0, error)
        is_fine = _is_exact(a) and a.shape[-1] <= FINE_ORDER  # a tie needs exact values
        for root, multiplicity in _matrix(a).charpoly().roots() if is_fine else ():
            near = each(arb(root).overlaps, values + arb(0, error)).astype(bool)
            if near.sum() == multiplicity:
                enclosed[near] = root
        return enclosed

    def spectral(self, a: Array, function: Callable[[Array], Array]) -> Array:
        """With ‖A - UDUᵀ‖ ≤ ε, a column u of U has at most ε/η of its length on eigenvalues further than η from its d.

        So ‖f(A)u - f(d)u‖ is at most the range of f within η of d, plus 2 max|f| ε/η. Here η = √ε.
        """
        if (diagonal := self._exact_diagonal(a)) is not None:
            return np.asarray(function(diagonal) * self.identity(a.shape[-1]))
        values, vectors, error = self._diagonalise(a)
        near = error.sqrt().abs_upper()
        images = function(self.greater(values + arb(0, 2 * near), self.constant(0)))
        column_error = 2 * max(arb(x).rad() for x in images.flat) + 2 * _frobenius(images) * near
        return np.asarray(self.matmul(vectors, images * vectors.swapaxes(-1, -2)) + arb(0, a.shape[-1] * column_error))

    def _exact_diagonal(self, a: Array) -> Array | None:
        if _is_exact(a) and not any(a[0][~np.eye(a.shape[-1], dtype=bool)]):
            return a.diagonal(axis1=-2, axis2=-1)[..., None]
        return None

    def _diagonalise(self, a: Array) -> tuple[Array, Array, Any]:
        """D, an enclosure of an orthogonal U, and ε ≥ ‖A - UDUᵀ‖. By Weyl, the eigenvalues are within ε of D.

        U is the orthogonal matrix nearest to the approximate eigenvectors Q, so ‖U - Q‖ ≤ ‖QᵀQ - I‖.
        """
        if not all(arb(x).is_finite() for x in a.flat):
            raise Undecided("a matrix that overflowed")
        values, vectors = (each(lambda x: arb(x).mid(), part) for part in self._near_eigensystem(a))
        skew = _frobenius(self.matmul(vectors.swapaxes(-1, -2), vectors) - self.identity(a.shape[-1]))
        if not skew < 0.5:
            raise Undecided("the eigenvectors of a matrix")
        vectors = vectors + arb(0, skew)
        return values, vectors, _frobenius(a - self.matmul(vectors, values * vectors.swapaxes(-1, -2)))

    def _near_eigensystem(self, a: Array) -> tuple[Array, Array]:
        """Largest first. Nothing rests on how near it is."""
        if a.shape[-1] <= FINE_ORDER:
            precise = Precise(self.bits * 3 // 10)
            return precise.eigensystem(each(lambda x: precise.mp.mpf(tuple(map(int, arb(x).mid().man_exp()))), a))
        if not np.isfinite(middle := each(lambda x: float(arb(x)), a).astype(float)).all():
            raise Undecided("a matrix that overflowed")
        values, vectors = np.linalg.eigh(middle)
        return values[..., ::-1, None], vectors[..., ::-1]
