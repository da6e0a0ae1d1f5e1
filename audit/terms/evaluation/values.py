"""What terms evaluate to, and the ways in which evaluation can end without a value."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from audit.terms.core import Term
from audit.terms.printing import briefly

# Of shape (…, batch, rows, columns). Axes in front belong to bound variables; any axis but the last two may be 1.
Array = NDArray[Any]


class Undefined(Exception):
    """The term certainly has no value: `condition`, where it is known, is false."""

    def __init__(self, term: Term, condition: Term | None = None) -> None:
        super().__init__(term, condition)
        self.term, self.condition = term, condition
        self.inside: Term | None = None  # the symbol, with its parameters, in whose definition the term stands

    def __str__(self) -> str:
        return self.described(lambda term: term)

    def described(self, respelt: Callable[[Term], Term]) -> str:
        term, *conditions = briefly(*map(respelt, filter(None, [self.term, self.condition])))
        place = f"in the definition of {self.inside}, " if self.inside else ""
        return ": it needs ".join([f"{place}{term} is undefined", *conditions])


class Unevaluable(Exception):
    """The term may well have a value, but this evaluator cannot compute it."""


class TooLarge(Unevaluable):
    """Evaluation would take more steps, memory or depth than there is."""


class Undecided(Unevaluable):
    """A comparison on which the value depends could not be settled at this precision."""


@dataclass(frozen=True)
class Table:
    """A family with one index: `values[0]` belongs to index `first`."""

    first: int
    values: Array


@dataclass(frozen=True)
class Finite:
    """A finite set. Where sets differ in size across the batch, `present` is true for each row's own members."""

    elements: Sequence[Any] | Array
    present: Array | None = None


Value = int | Array | Table | Finite | Callable[..., Any]


def converted(value: Any, change: Callable[[Array], Array]) -> Any:
    """The value with each of its arrays changed."""
    if isinstance(value, np.ndarray):
        return change(value)
    if isinstance(value, Table):
        return Table(value.first, change(value.values))
    if isinstance(value, Finite):
        return Finite(converted(value.elements, change), converted(value.present, change))
    if isinstance(value, list):
        return [converted(member, change) for member in value]
    return (lambda *at: converted(value(*at), change)) if callable(value) else value


def some(mask: Array) -> bool:
    """Whether any entry is true or not 0. On a small array `any` and `all` take four times as long."""
    return bool(np.count_nonzero(mask))


def every(mask: Array) -> bool:
    return bool(np.count_nonzero(mask) == mask.size)


def either(mask: Array, then: Array, otherwise: Array) -> Array:
    """As `np.where`, but a mask that the whole batch shares costs nothing, and broadcasts nothing."""
    return (then if mask else otherwise) if mask.size == 1 else np.where(mask, then, otherwise)


def stacked(arrays: Sequence[Array]) -> Array:
    """Along a new first axis, broadcast to one shape. NumPy's own functions take ten times as long on small arrays."""
    if len(arrays) == 1:
        return arrays[0][None]
    shapes = frozenset([array.shape for array in arrays])
    if len(shapes) == 1:
        return np.array(arrays)
    stack = np.empty((len(arrays), *_common_shape(shapes)), np.result_type(*arrays))
    for position, array in enumerate(arrays):
        stack[position] = array
    return stack


@lru_cache(maxsize=1024)
def _common_shape(shapes: frozenset[tuple[int, ...]]) -> tuple[int, ...]:
    return np.broadcast_shapes(*shapes)


def align(stack: Array, dimensions: int) -> Array:
    """The stack with enough axes after its first that each layer has that many dimensions."""
    if stack.ndim > dimensions:
        return stack
    return stack.reshape(stack.shape[:1] + (1,) * (dimensions + 1 - stack.ndim) + stack.shape[1:])


def take(stack: Array, positions: Array) -> Array:
    """For each row of the batch, the layer of the stack at that row's position, counted from 0."""
    if stack.ndim == 4 and positions.shape[-3:] == (1, 1, 1):  # whole layers are far quicker to copy
        return np.asarray(stack[positions[..., 0, 0, 0].astype(np.intp)])
    if stack.ndim == 4 and positions.shape[-3:] == (stack.shape[1], 1, 1):  # and so are whole matrices
        return np.asarray(stack[positions[..., 0, 0].astype(np.intp), np.arange(stack.shape[1])])
    dimensions = max(stack.ndim - 1, positions.ndim)
    chosen = align(positions[None].astype(np.intp), dimensions)
    return np.asarray(np.take_along_axis(align(stack, dimensions), chosen, axis=0)[0])
