"""Raw numbers, from which instances are built. Any finite values will do: the builder maps them inside the limits."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from audit.terms import Term
from audit.terms.evaluation import Array
from audit.terms.evaluation.floats import largest_entry

_SPREADS = np.array([0, 0.3, 0.7, 1.5, 2, 3, 5])  # of the decimal logarithm of a row's scales
_BESIDE_A_SPIKE = np.array([0, 0.1, 1])
_EXTREME, _FARTHEST = 8, 140
_STOCK = 3000  # numbers drawn ahead
_ROUND_ROWS, _ECHOES = 0.3, 0.35
# Where the boundary of a value's range lies in its genes: at size 1, at 0, or nowhere that is worth a visit.
Edge = Literal["one", "zero", None]


class Key(NamedTuple):
    """One block of genes: a symbol, its index if it is built one at a time, and which of its parts."""

    symbol: Term
    at: tuple[int, ...] = ()
    part: str = ""


@dataclass
class Genes:
    """Blocks of shape (batch, layers, rows, columns), drawn when first asked for. Without a generator they are 1."""

    rng: np.random.Generator | None
    batch: int
    period: int | None = None  # families repeat with this period
    boundary: bool = False  # vectors lie uniformly on the boundary of their constraint
    blocks: dict[Key, Array] = field(default_factory=dict)
    digits: Array | None = None  # per row: round what is built to so many significant digits
    widest: float | None = None  # no gene is further from 1 than this factor, unless it is 0
    corners: bool = False  # every third row has moderate scales, and most of its values on their boundaries
    far: bool = False  # scales go as far as floats do
    founders: Genes | None = None  # of any sizes; they take the first rows
    _scales: dict[Term, Array] = field(default_factory=dict)
    _stock: dict[tuple[int, int, int], list[Array]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.rng:
            self._spread = _SPREADS[self.rng.integers(len(_SPREADS), size=(self.batch, 1, 1, 1))]
            self._round = self.rng.random((self.batch, 1, 1, 1)) < _ROUND_ROWS
            self._style = self.rng.integers(2 * _KINDS, size=self.batch)  # in half the rows, all blocks are alike
            self._full = self.rng.random((self.batch, 1, 1, 1)) < 0.6
            self._corner = np.arange(self.batch).reshape(-1, 1, 1, 1) % 3 == (2 if self.corners else -1)
            self._spread = np.where(self._corner, 0.3, self._spread)
            self._steady = self.rng.random((self.batch, 1, 1, 1)) < _ECHOES

    def take(self, key: Key, shape: tuple[int, int, int], *, edge: Edge = None) -> Array:
        known = self.blocks.get(key)
        if known is None and key.at and not self.rng:  # a family goes on as it ended
            before = key._replace(at=(*key.at[:-1], key.at[-1] - 1))
            known = self.blocks.get(before, self.blocks.get(key._replace(at=())))
        if known is None:
            known = self._draw(self.rng, key, shape, edge) if self.rng else np.ones((self.batch, *shape))
            if self.rng and self.founders:
                known[: self.founders.batch] = self.founders.take(key, shape)
        elif known.shape[1:] != shape:
            known = _refitted(known, shape)
        if self.widest:
            known = np.sign(known) * np.clip(np.abs(known), 1 / self.widest, self.widest)
        self.blocks[key] = known
        return known

    def _draw(self, rng: np.random.Generator, key: Key, shape: tuple[int, int, int], edge: Edge) -> Array:
        if self.boundary and not key.symbol.type.is_scalar:
            return rng.standard_normal((self.batch, *shape))
        if key.symbol not in self._scales:
            exponent = (self._spread * rng.standard_normal(self._spread.shape)).clip(-_EXTREME, _EXTREME)
            exponent = np.where((edge == "one") & self._full, 0, exponent)
            if self.far:
                exponent = exponent + _FARTHEST * rng.uniform(-1, 1, exponent.shape) ** 3
            self._scales[key.symbol] = 10.0 ** np.where(self._round, np.rint(exponent), exponent)
        block = self._pattern(rng, key, shape) * self._scales[key.symbol]
        if edge and self.corners:
            block = np.where(self._corner, _cornered(block, edge, rng), block)
        alike = (k for k in reversed(self.blocks) if self.blocks[k].shape == block.shape and k.part == key.part)
        if (other := next(alike, None)) is None:
            return block
        earlier = self.blocks[other]
        if other.symbol is key.symbol:
            return np.where(self._steady, earlier, block)
        # Two symbols that are equal, opposite or nearly so sit at the equality case of most inequalities.
        luck, nudge = rng.random((2, self.batch, 1, 1, 1))
        near = earlier * np.where(luck < 0.03, -1, 1) + np.where(self._round, 0, 10 ** (-5 * nudge) * block)
        return np.where(luck < 0.12, near, block)

    def _pattern(self, rng: np.random.Generator, key: Key, shape: tuple[int, int, int]) -> Array:
        """Entries of size about 1. Small members of a family are drawn several at a time, for the price of one."""
        if not (stock := self._stock.setdefault(shape, [])):
            spare = min(_STOCK // self.batch // math.prod(shape), 7) if key.at else 0
            stock += list(self._patterns(rng, shape, 1 + spare))
        return stock.pop()

    def _patterns(self, rng: np.random.Generator, shape: tuple[int, int, int], count: int) -> Array:
        """Generic, or with the ties, zeros and lost rank that generic entries never have."""
        x = rng.standard_normal((count * self.batch, *shape))
        blocks = x.reshape(count, self.batch, *shape)
        if x[0].size == 1:
            return np.where(self._round, np.rint(2.4 * blocks) / 2, blocks)
        style = np.where(self._style < _KINDS, self._style, rng.integers(_KINDS, size=(count, self.batch))).ravel()
        ends = np.bincount(style, minlength=_KINDS).cumsum().tolist()
        for restyle, start, stop in zip(_STYLES, [0, *ends], ends, strict=False):
            if start < stop:
                x[start:stop] = restyle(x[start:stop], rng)
        x[style.astype(np.int8).argsort(kind="stable")] = x.copy()
        return np.where(self._round, np.rint(1.4 * blocks), blocks)


def _cornered(block: Array, edge: Edge, rng: np.random.Generator) -> Array:
    """Most members on their boundary or just inside it, which independent draws seldom all are."""
    luck = rng.random((*block.shape[:2], 1, 1))
    if edge == "zero":
        return np.where(luck < 0.7, block * 10 ** (-1 - 8 * luck), block)
    largest = largest_entry(block)
    return np.where(luck < 0.85, block / np.where(largest == 0, 1, largest) * (1.25 - luck / 2), block)


def _refitted(block: Array, shape: tuple[int, int, int]) -> Array:
    """Genes drawn for other sizes: cropped, or with the last repeated. A square matrix grows along its diagonal."""
    block = block[:, : shape[0], : shape[1], : shape[2]]
    wide = block.take(np.arange(shape[1]), axis=2, mode="clip").take(np.arange(shape[2]), axis=3, mode="clip")
    padded = wide.take(np.arange(shape[0]), axis=1, mode="clip")
    # In every other row a sequence keeps its end, and its first member repeats.
    padded[1::2] = wide[1::2].take(np.arange(block.shape[1] - shape[0], block.shape[1]), axis=1, mode="clip")
    if shape[1] != shape[2] or shape[1] == 1:
        return padded
    rows, columns = np.arange(shape[1])[:, None], np.arange(shape[2])
    return np.where((rows == columns) | (np.maximum(rows, columns) < block.shape[2]), padded, 0)


def _sparse(x: Array, rng: np.random.Generator) -> Array:
    density = rng.random((len(x), 1, 1, 1)) ** 2 + 1 / x[0].size
    return np.where(rng.random(x.shape) < density, x, 0)


def _few_columns(x: Array, rng: np.random.Generator) -> Array:
    """A matrix that has lost rank, half the time with entries of one size. A vector loses its signs instead."""
    if x.shape[3] == 1:
        return np.abs(x)
    density, luck = rng.random((2, len(x), 1, 1, 1))
    order = rng.random((len(x), 1, 1, x.shape[3]))
    kept = (order < density**2) | (order == order.min(axis=3, keepdims=True))
    return np.where(kept, np.where(luck < 0.5, np.sign(x), x), 0)


def _spike(x: Array, rng: np.random.Generator) -> Array:
    """One value at the first or the last place, and another everywhere else."""
    flat = x.reshape(len(x), -1)
    flat[:, 1:] = flat[:, 1:2] * _BESIDE_A_SPIKE[rng.integers(3, size=(len(x), 1))]
    return np.where(rng.random((len(x), 1)) < 0.7, flat, flat[:, ::-1]).reshape(x.shape)


def _axes(x: Array, _: np.random.Generator) -> Array:
    """A diagonal matrix, or vectors that take the axes in turn."""
    _, layers, rows, columns = x.shape
    chosen = np.arange(columns) if columns > 1 else np.arange(layers)[:, None, None] % rows
    return np.where(np.arange(rows)[:, None] == chosen, x, 0)


def _alternating(x: Array, _: np.random.Generator) -> Array:
    """The first member and its negative in turn, as an adversary plays against a rule that follows the past."""
    axis = 1 if x.shape[1] > 1 else 2
    return np.asarray(x.take([0], axis) * (-1) ** np.arange(x.shape[axis]).reshape((-1,) + (1,) * (3 - axis)))


def _geometric(x: Array, rng: np.random.Generator) -> Array:
    axis = 1 if x.shape[1] > 1 else 2
    places = np.arange(x.shape[axis]).reshape((-1,) + (1,) * (3 - axis))
    rate = rng.standard_normal((len(x), 1, 1, 1)) * min(1.5, 12 / x.shape[axis])
    return np.asarray(x.take([0], axis) * np.exp(rate * places))


def _power_law(x: Array, rng: np.random.Generator) -> Array:
    """Such as 1/√t, at which Hardy's and Hilbert's inequalities come closest to equality."""
    axis = 1 if x.shape[1] > 1 else 2
    places = np.arange(1, x.shape[axis] + 1).reshape((-1,) + (1,) * (3 - axis))
    return np.asarray(x.take([0], axis) * places ** rng.normal(-0.5, 0.4, (len(x), 1, 1, 1)))


_STYLES: tuple[Callable[[Array, np.random.Generator], Array], ...] = (
    lambda x, rng: np.sign(x),
    lambda x, rng: np.sign(x[:, :1, :1, :1]) + 0 * x,
    lambda x, rng: x[:, :1] + 0 * x,
    lambda x, rng: x * 10 ** (2 * rng.standard_normal(x.shape)),
    _few_columns,
    _sparse,
    _spike,
    _axes,
    lambda x, rng: _axes(np.ones_like(x), rng) * x[:, :1, :1, :1],
    lambda x, rng: x[:, :, :1] * (np.arange(x.shape[2]) == 0)[:, None],  # every vector on one line
    lambda x, rng: np.sign(x[:, :, :1, :1]) * (np.arange(x.shape[2]) == 0)[:, None] * rng.uniform(0.9, 1.1, x.shape),
    _alternating,
    _geometric,
    _power_law,
)
_KINDS = len(_STYLES) + 3  # the rest stay generic
