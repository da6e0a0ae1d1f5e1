"""What an operator may ask of a number system."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from fractions import Fraction
from typing import Any

import numpy as np

from audit.terms.evaluation.values import Array, Unevaluable, take


class Numbers(ABC):
    """Arithmetic on arrays of one kind of number. Truth values are float arrays: 1, 0, or 0.5 for undecided."""

    # A strict system takes one instance at a time, and each operator's domain is checked before it is applied.
    # Otherwise what is undefined becomes NaN.
    strict = True

    @abstractmethod
    def active(self) -> AbstractContextManager[Any]:
        """The settings under which arithmetic on these numbers must run."""

    @abstractmethod
    def array(self, values: Any) -> Array:
        """Integers, floats or fractions, nested to any depth, as numbers of this system."""

    @abstractmethod
    def integer(self, value: Array) -> int:
        """The one integer that every entry equals; Unevaluable if there is none."""

    @abstractmethod
    def le(self, a: Array, b: Array) -> Array: ...

    @abstractmethod
    def eq(self, a: Array, b: Array) -> Array:
        """Of whole matrices."""

    @abstractmethod
    def symmetric(self, a: Array) -> Array:
        """As far as this system can tell."""

    @abstractmethod
    def definite(self, a: Array, b: Array, *, strictly: bool) -> Array:
        """Whether b - a is symmetric, and positive definite or semidefinite."""

    @abstractmethod
    def greater(self, a: Array, b: Array) -> Array: ...

    @abstractmethod
    def power(self, base: Array, exponent: Array) -> Array: ...

    @abstractmethod
    def elementary(self, name: str, x: Array) -> Array:
        """One of sqrt, exp, log, floor, gamma, lgamma, sin, cos, atan and erfc, entry by entry."""

    @abstractmethod
    def gamma_tail(self, shape: Array, x: Array) -> Array:
        """The upper incomplete gamma function, over Γ(shape)."""

    @abstractmethod
    def det(self, a: Array) -> Array: ...

    @abstractmethod
    def inverse(self, a: Array) -> Array: ...

    @abstractmethod
    def rank(self, a: Array) -> Array: ...

    @abstractmethod
    def matrix_exp(self, a: Array) -> Array: ...

    @abstractmethod
    def eigenvalues(self, a: Array) -> Array:
        """Of a symmetric matrix, as a column, largest first."""

    @abstractmethod
    def spectral(self, a: Array, function: Callable[[Array], Array]) -> Array:
        """A function of a positive semidefinite matrix, through its eigenvalues."""

    def constant(self, value: int | Fraction) -> Array:
        return self.array([[[value]]])

    def identity(self, size: int) -> Array:
        return self.array(np.eye(size, dtype=int)[None])

    def rows(self, rows: Sequence[Array]) -> Array:
        return np.concatenate(np.broadcast_arrays(*rows), axis=-2)

    def shortened(self, value: Any) -> Any:
        """A member of a family, in a form that a recursion cannot make ever longer."""
        return value

    def lt(self, a: Array, b: Array) -> Array:
        return 1 - self.le(b, a)

    def divide(self, a: Array, b: Array) -> Array:
        return np.asarray(a / b)

    def matmul(self, a: Array, b: Array) -> Array:
        return np.asarray(a @ b)

    def largest(self, stack: Array) -> Array:
        """The maximum along the first axis."""
        best: Array = stack[0]
        for layer in stack[1:]:
            best = self.greater(best, layer)
        return best

    def pick(self, a: Array, index: Array, *, axis: int) -> Array:
        """The row or column at an index that counts from 1."""
        layers = np.moveaxis(np.expand_dims(a, axis), axis - 1, 0)
        if self.strict:
            return np.asarray(layers[self.integer(index) - 1])
        inside = (index >= 1) & (index <= len(layers))
        return np.where(inside, take(layers, np.where(inside, index - 1, 0)), np.nan)

    def singular_values(self, a: Array) -> Array:
        """As a column, largest first."""
        squares = self.eigenvalues(self.matmul(a.swapaxes(-1, -2), a))[..., : min(a.shape[-2:]), :]
        return self.elementary("sqrt", self.greater(squares, self.constant(0)))

    def matrix_power(self, a: Array, exponent: Array) -> Array:
        try:
            remaining = self.integer(exponent)
        except Unevaluable:
            return self.spectral(a, lambda x: self.power(x, exponent))
        square = self.inverse(a) if remaining < 0 else a
        result = self.identity(a.shape[-1])
        for bit in bin(abs(remaining))[2:]:
            result = self.matmul(result, result)
            result = self.matmul(result, square) if bit == "1" else result
        return result
