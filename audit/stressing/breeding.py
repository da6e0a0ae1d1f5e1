"""Populations of genes, and the moves that make new rows from good ones."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audit.stressing.genes import Genes, Key
from audit.stressing.plans import Sizes
from audit.terms.evaluation import Array
from audit.terms.evaluation.values import stacked

_WIDEST = 1e40
_JUMPS = np.array([0, 0, 0, 1, 2, 2, 2, 3, 4, 5, 6, 7])  # each as often as it is wanted


@dataclass(frozen=True)
class Population:
    """Rows of genes for one choice of sizes, with the blocks laid side by side."""

    sizes: Sizes
    layout: tuple[tuple[Key, tuple[int, ...]], ...]
    rows: Array

    @staticmethod
    def of(sizes: Sizes, genes: Genes) -> Population:
        flat = [block.reshape(genes.batch, -1) for block in genes.blocks.values()]
        layout = tuple((key, block.shape[1:]) for key, block in genes.blocks.items())
        return Population(sizes, layout, np.concatenate([np.empty((genes.batch, 0)), *flat], axis=1))

    @cached_property
    def owners(self) -> Array:
        """For each column, the number of its block."""
        return np.repeat(np.arange(len(self.layout)), [math.prod(shape) for _, shape in self.layout])

    @cached_property
    def kin(self) -> tuple[Array, Array, Array]:
        """For each column: its symbol's number, where its member of the family starts, and its place in that member."""
        symbols, places = dict[Key, int](), []
        for key, shape in self.layout:
            size = math.prod(shape)
            places.append(np.arange(size) % (size if key.at or shape[0] == 1 else size // shape[0]))
            symbols[key] = next((n for other, n in symbols.items() if other[::2] == key[::2]), len(symbols))
        place = np.concatenate(places)
        return np.array(list(symbols.values()))[self.owners], np.arange(len(place)) - place, place

    def with_rows(self, rows: Array) -> Population:
        other = Population(self.sizes, self.layout, rows)
        other.__dict__.update({name: self.__dict__[name] for name in ("owners", "kin") if name in self.__dict__})
        return other

    def genes(self, rng: np.random.Generator | None = None, digits: Array | None = None) -> Genes:
        blocks, start = {}, 0
        for key, shape in self.layout:
            stop = start + math.prod(shape)
            blocks[key], start = self.rows[:, start:stop].reshape(-1, *shape), stop
        return Genes(rng, len(self.rows), blocks=blocks, digits=digits)

    def refitted(self, other: Population) -> Array:
        """These rows, cropped or padded to another population's layout."""
        genes = self.genes()
        blocks = [genes.take(key, (a, b, c)).reshape(genes.batch, -1) for key, (a, b, c) in other.layout]
        return np.concatenate([np.empty((genes.batch, 0)), *blocks], axis=1)


def offspring(elite: Array, strangers: Population, count: int, rng: np.random.Generator) -> Array:
    """From islands of rows, best first, of shape (islands, rows, genes): `count` new rows for each island.

    Some follow the island's own spread, in sums or in ratios, which learns the shape of a narrow valley. The rest jump.
    """
    islands, size, width = elite.shape
    parents = elite[np.arange(islands)[:, None], (size * rng.random((islands, count)) ** 3).astype(int)]
    sums, ratios = count // 3, count // 2
    mixing = (
        rng.standard_normal((islands, ratios, size)) * 10 ** rng.uniform(-0.7, 0.6, (islands, ratios, 1)) / size**0.5
    )
    logs = np.log(_block_sizes(elite.reshape(-1, width), strangers.owners)).reshape(elite.shape)
    parents[:, :sums] += mixing[:, :sums] @ (elite - elite[:, : size // 2].mean(axis=1, keepdims=True))
    parents[:, sums:ratios] *= np.exp(np.clip(mixing[:, sums:] @ (logs - logs.mean(axis=1, keepdims=True)), -9, 9))
    parents[:, : count // 8] = _crossed(elite, count // 8, rng)
    for start in (ratios, count - count // 6):  # the last jump twice
        parents[:, start:] = jumps(parents[:, start:].reshape(-1, width), strangers, rng).reshape(islands, -1, width)
    return np.asarray(np.clip(parents, -_WIDEST, _WIDEST))


def _crossed(elite: Array, count: int, rng: np.random.Generator) -> Array:
    """Good rows mostly differ from their island in a few genes each. These rows have the changes of several at once."""
    common = np.sort(elite, axis=1)[:, elite.shape[1] // 2, None]
    crossed, differs = np.repeat(common, count, axis=1), elite != common
    for rank, gives in enumerate(rng.random((elite.shape[1], len(elite), count, 1)) < 0.4, 1):
        np.copyto(crossed, elite[:, -rank, None], where=differs[:, -rank, None] & gives)
    return crossed


def _some(x: Array, owners: Array, rng: np.random.Generator) -> Array:
    """Per row: one gene, a few, one block, or all of them."""
    count, width = x.shape
    kind, chosen = rng.random((count, 1)), rng.integers(width, size=(count, 1))
    few = (np.arange(width) == chosen) | ((kind < 0.25) & (rng.random(x.shape) < 0.3))
    return np.asarray(np.where(kind < 0.55, few, (owners == owners[chosen]) | (kind > 0.8)))


def _block_sizes(x: Array, owners: Array) -> Array:
    """For each gene, the largest size in its block, or 1 if that is 0."""
    largest = np.abs(x)
    if owners[-1] + 1 < len(owners):
        largest = np.maximum.reduceat(largest, owners.searchsorted(np.arange(owners[-1] + 1)), axis=1)[:, owners]
    return np.asarray(largest + (largest == 0))


def jumps(x: Array, strangers: Population, rng: np.random.Generator) -> Array:
    """Nudge, rescale, zero, flip, tie or redraw some genes of each row; in some, then copy a member over its family."""
    count, width = x.shape
    size = _block_sizes(x, strangers.owners)
    noise = rng.standard_normal(x.shape) * 10 ** (0.3 - 7 * rng.random((count, 1)) ** 3)
    factor = np.exp(rng.standard_normal((count, 1)) * 10 ** rng.uniform(-1.5, 0.8, (count, 1)))
    starts = width * np.arange(count)[:, None]  # of the rows, for `take`
    twin = x.take(starts + rng.integers(width, size=(count, 1)))
    stranger = strangers.rows[rng.integers(len(strangers.rows), size=count)]
    options = [x + size * noise, x * (1 + noise), x * factor, 0 * x, -x, np.copysign(size, x), twin, stranger]
    moved = stacked(options)[_JUMPS[rng.integers(len(_JUMPS), size=count)], np.arange(count)]
    x = np.where(_some(x, strangers.owners, rng), moved, x)
    (symbol, start, place), rows = strangers.kin, np.flatnonzero(rng.random(count) < 0.15)
    model = rng.integers(width, size=(len(rows), 1))
    copied = x.take(starts[rows] + np.minimum(start[model] + place, width - 1))
    x[rows] = np.where(symbol == symbol[model], copied, x[rows])
    return x


def simplified(x: Array, owners: Array, rng: np.random.Generator) -> Array:
    """Move some genes of each row towards 0, 1 and one another."""
    count = len(x)
    move, size = rng.integers(7, size=(count, 1)), _block_sizes(x, owners)
    tamer = size ** -rng.choice([0.25, 0.5, 1], (count, 1))
    decade = 10.0 ** np.round(np.log10(size))
    coarse = np.round(x / decade * rng.choice([1, 2, 4], (count, 1))) * decade
    options = [0 * x, np.sign(x), np.abs(x), x * tamer, x / decade, coarse, x * 10.0 ** rng.integers(-2, 3, (count, 1))]
    return np.where(_some(x, owners, rng), np.choose(move, options), x)


def untied(row: Population, count: int, rng: np.random.Generator) -> Population:
    """Copies of a row in which later members of each set or family are a little shorter, and so off any boundary."""
    blocks, shape = [], (count, 1, 1, 1)
    for block in row.genes().blocks.values():
        steps = np.arange(block.shape[1]).reshape(-1, 1, 1) * 10 ** rng.uniform(-6, -1, shape) / block.shape[1]
        beyond = np.maximum(np.abs(block).max(axis=(2, 3), keepdims=True), 1)  # genes past 1 all land on a boundary
        shorter = block * (1 - steps) / np.where((steps > 0) & (rng.random(shape) < 0.8), beyond, 1)
        blocks.append(shorter.reshape(count, -1))
    return row.with_rows(np.concatenate(blocks, axis=1))
