"""Batches of float64, for search and simulation. Nothing computed here is ever a certificate."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from audit.terms.evaluation.numbers import Numbers
from audit.terms.evaluation.values import Array, Unevaluable, every, some

_ROUNDING = 1e-9  # asymmetry, or a negative eigenvalue, below this relative size is put down to rounding
_SMALL, _MANY = 8, 128  # rows, and matrices in a batch
_FROM_SCIPY = {"gamma": "gamma", "lgamma": "gammaln", "erfc": "erfc"}


def largest_entry(a: Array) -> Array:
    """Of each matrix, in size."""
    if 0 in a.shape[-2:]:
        raise Unevaluable("a matrix is empty")
    entries = a.shape[-2] * a.shape[-1]
    if entries == 1:
        return np.asarray(np.abs(a))
    if entries > _SMALL**2:
        return np.asarray(np.abs(a).max(axis=(-2, -1), keepdims=True))
    # NumPy is slow to reduce a short last axis, so that is put first.
    return np.asarray(np.abs(a.reshape(-1, entries).T, order="C").max(axis=0).reshape(*a.shape[:-2], 1, 1))


def _truth(holds: Array, a: Array, b: Array) -> Array:
    undefined = np.isnan(np.maximum(a, b))
    return np.where(undefined, np.nan, holds) if some(undefined) else holds.astype(float)


def _where_usable(function: Callable[[Array], Array], a: Array, usable: Array | bool = True) -> Array:
    """LAPACK fails a whole batch on one bad matrix, so those are swapped for a harmless one."""
    usable = usable & np.isfinite(largest_entry(a))
    if every(usable):
        return function(a)
    return np.where(usable, function(np.where(usable, a, np.eye(*a.shape[-2:]))), np.nan)


def _inverse_if_definite(a: Array) -> Array | None:
    """Gauss–Jordan on the whole batch at once, for which LAPACK would be called matrix by matrix. It needs no pivoting
    if all are symmetric and positive definite.
    """
    work = a.transpose(-2, -1, *range(a.ndim - 2)).copy()
    if not every(work == work.swapaxes(0, 1)):
        return None
    for k in range(len(work)):
        column = work[:, k].copy()
        if not every(column[k] > 0):
            return None
        work[:, k], work[k, k] = 0, 1
        work[k] /= column[k]
        column[k] = 0
        work -= column[:, None] * work[k]
    return work.transpose(*range(2, a.ndim), 0, 1)


@lru_cache(maxsize=1024)
def _constant(value: int | Fraction) -> Array:
    found = np.full((1, 1, 1), float(value))
    found.flags.writeable = False
    return found


class Floats(Numbers):
    """`tolerance` is the relative amount by which `≤`, `=` and `⪯` may fail and still count as true."""

    strict = False

    def __init__(self, tolerance: float = 0.0) -> None:
        self.tolerance = tolerance
        self._inverted: tuple[Array, Array] | None = None

    def active(self) -> AbstractContextManager[Any]:
        return np.errstate(all="ignore")

    def array(self, values: Any) -> Array:
        return np.asarray(values, dtype=float)

    def constant(self, value: int | Fraction) -> Array:
        return _constant(value)

    def identity(self, size: int) -> Array:
        return np.eye(size)[None]

    def integer(self, value: Array) -> int:
        first = float(value.flat[0])
        if not first.is_integer() or (value.size > 1 and np.any(value != first)):
            raise Unevaluable("a size differs between instances")
        return int(first)

    def le(self, a: Array, b: Array) -> Array:
        return _truth(a <= (b + self.tolerance * np.abs(b) if self.tolerance else b), a, b)

    def lt(self, a: Array, b: Array) -> Array:
        return _truth(a < b, a, b)

    def eq(self, a: Array, b: Array) -> Array:
        gap, scale = largest_entry(a - b), largest_entry(a) + largest_entry(b)
        return _truth(gap <= self.tolerance * scale, gap, scale)

    def symmetric(self, a: Array) -> Array:
        return Floats(_ROUNDING).eq(a, a.swapaxes(-1, -2))

    def definite(self, a: Array, b: Array, *, strictly: bool) -> Array:
        gap, scale = b - a, largest_entry(a) + largest_entry(b)
        least = self.eigenvalues((gap + gap.swapaxes(-1, -2)) / 2)[..., -1:, :]
        symmetric = largest_entry(gap - gap.swapaxes(-1, -2)) <= _ROUNDING * scale
        return _truth(symmetric & (least > 0 if strictly else least >= -self.tolerance * scale), least, scale)

    def greater(self, a: Array, b: Array) -> Array:
        return np.asarray(np.maximum(a, b))

    def largest(self, stack: Array) -> Array:
        return np.asarray(stack.max(axis=0))

    def divide(self, a: Array, b: Array) -> Array:
        return np.asarray(a / (b if every(b != 0) else np.where(b == 0, np.nan, b)))

    def power(self, base: Array, exponent: Array) -> Array:
        if exponent.size == 1 and (only := float(exponent.flat[0])) > 0:
            return base**only
        undefined = np.isnan(base + exponent) | ((base == 0) & (exponent < 0))
        return np.where(undefined, np.nan, base**exponent)

    def elementary(self, name: str, x: Array) -> Array:
        if name in ("log", "gamma", "lgamma") and not every(positive := x > 0):
            x = np.where(positive, x, np.nan)
        if name in _FROM_SCIPY:
            from scipy import special

            return np.asarray(getattr(special, _FROM_SCIPY[name])(x))
        return np.asarray(getattr(np, name)(x))

    def gamma_tail(self, shape: Array, x: Array) -> Array:
        from scipy.special import gammaincc

        return np.asarray(gammaincc(np.where(shape > 0, shape, np.nan), x))

    def matmul(self, a: Array, b: Array) -> Array:
        if a.shape[-1] == 1:
            return np.asarray(a * b)
        return np.asarray(np.einsum("...ij,...jk->...ik", a, b) if b.shape[-1] == 1 or a.shape[-2] == 1 else a @ b)

    def det(self, a: Array) -> Array:
        if a.shape[-1] == 2:
            return np.asarray(a[..., :1, :1] * a[..., 1:, 1:] - a[..., :1, 1:] * a[..., 1:, :1])
        return a if a.shape[-1] == 1 else np.asarray(np.linalg.det(a))[..., None, None]

    def inverse(self, a: Array) -> Array:
        """Several definitions often invert one member of a family, each in a scope of its own."""
        if a.shape[-1] == 1:
            return self.divide(_constant(1), a)
        if (last := self._inverted) is None or last[0] is not a:
            last = self._inverted = a, self._inverse(a)
        return last[1]

    def _inverse(self, a: Array) -> Array:
        if a.shape[-1] <= _SMALL and a[..., 0, 0].size >= _MANY and (found := _inverse_if_definite(a)) is not None:
            return found
        try:
            return np.linalg.inv(a)
        except np.linalg.LinAlgError:
            return _where_usable(np.linalg.inv, a, np.linalg.slogdet(a).sign[..., None, None] != 0)

    def rank(self, a: Array) -> Array:
        return _where_usable(lambda m: self.array(np.linalg.matrix_rank(m))[..., None, None], a)

    def matrix_exp(self, a: Array) -> Array:
        if np.all(self.symmetric(a) != 0):  # far quicker on a batch
            return self._through_eigenvalues(a, np.exp)
        from scipy.linalg import expm

        return _where_usable(expm, a, largest_entry(a) < 700)

    def eigenvalues(self, a: Array) -> Array:
        return _where_usable(lambda m: np.linalg.eigvalsh(m)[..., ::-1, None], a, self.symmetric(a) == 1)

    def singular_values(self, a: Array) -> Array:
        return _where_usable(lambda m: np.linalg.svdvals(m)[..., None], a)

    def spectral(self, a: Array, function: Callable[[Array], Array]) -> Array:
        return self._through_eigenvalues(
            a, lambda x: function(np.where((x < 0) & (x > -_ROUNDING * largest_entry(x)), 0, x))
        )

    def _through_eigenvalues(self, a: Array, function: Callable[[Array], Array]) -> Array:
        def rebuild(matrix: Array) -> Array:
            values, vectors = np.linalg.eigh(matrix)
            return np.asarray((vectors * function(values[..., None, :])) @ vectors.swapaxes(-1, -2))

        return _where_usable(rebuild, a, self.symmetric(a) == 1)
