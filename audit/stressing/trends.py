"""Sizes that the ladders cannot afford: plain patterns are followed upwards while they head for a violation."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from audit.stressing.genes import Edge, Genes, Key
from audit.stressing.schedule import growing_together, sizes_with
from audit.stressing.search import Found, Search
from audit.stressing.trials import Trial
from audit.terms import Term
from audit.terms.evaluation import Array

_LARGEST_ORDER, _LARGEST_DIMENSION, _LARGEST_COUNT = 192, 12_288, 393_216
_FIRST, _ROWS, _FOLLOWED = 3, 96, 8
_SCALES = np.array([1, 1, 1, 1, 1, 1, -1, 0.5, 2, 0.1, 10, 1e-3, 1e3])
_OVERSHOOT = 0.05  # of the distance from equality. A bound that becomes tight ends within this
_CHEAP, _DEAR = 2_000, 6_000  # steps for one batch
_SLIPPAGE = 0.35  # doublings


def _patterns(i: Array, j: Array, width: int) -> list[Array]:
    """Of the last two places of an entry, counted from 0. In a vector or a sequence of numbers, j is 0."""
    ones, in_turn, walsh = i >= 0, i % max(width, 2) == j, 1 - 2.0 * (np.bitwise_count(i & j) % 2)
    masks = [i != j, j == 0, j != 0, j != 1, i != 0, i + 1 == j, i == j + 1, i >= j, (i == j) / (i + 1)]
    graded = [(-1.0) ** (i + j), walsh, (i + j + 1) ** -0.5, 1 / (i + j + 1), i + 1]
    return [ones, i == j, in_turn, ones, ones, ones, i == j, *masks, *graded]


_PATTERNS = len(_patterns(np.array(0), np.array(0), 1))
_PLAIN = 3  # the first rows give every symbol the same pattern, one of the first


@dataclass
class _Motifs(Genes):
    """In each row every symbol has a pattern and a scale, which mean the same at any size."""

    seed: int = 0
    kept: Array = field(default_factory=lambda: np.arange(_ROWS))
    _luck: dict[Term, Array] = field(default_factory=dict)

    def take(self, key: Key, shape: tuple[int, int, int], *, edge: Edge = None) -> Array:
        if key not in self.blocks:
            if key.symbol not in self._luck:
                self._luck[key.symbol] = np.random.default_rng([self.seed, hash(key.symbol)]).random((2, _ROWS))
            pattern, scale = self._luck[key.symbol][:, self.kept]
            pattern = np.where(self.kept < _PLAIN, self.kept, pattern * _PATTERNS).astype(int)
            scales = np.where(self.kept < _ROWS // 4, 1, _SCALES[(scale * len(_SCALES)).astype(int)])
            self.blocks[key] = self._entries(key, shape, pattern) * scales.reshape(-1, 1, 1, 1)
        return super().take(key, shape)

    @staticmethod
    def _entries(key: Key, shape: tuple[int, int, int], chosen: Array) -> Array:
        axes = [(np.full((1, 1, 1), max(index - 1, 0)), 0) for index in key.at]
        axes += [(places, size) for places, size in zip(np.indices(shape, sparse=True), shape, strict=True) if size > 1]
        if key.part or not axes:
            return np.ones((len(chosen), *shape))
        (i, _), (j, width) = axes[-2:] if axes[1:] else (axes[0], (0 * axes[0][0], 1))
        patterns = _patterns(i, j, width)
        entries = np.empty((len(chosen), *shape))
        for number in set(chosen.tolist()):
            entries[chosen == number] = patterns[number]
        return entries


def _doublings_left(first: Array, second: Array, third: Array) -> Array:
    """Until a negative measure passes 0, if each of its rises is the same share of the one before."""
    with np.errstate(all="ignore"):
        rise, earlier = third - second, second - first
        share, needed = np.minimum(rise / earlier, 2), -(1 + _OVERSHOOT) * third / rise
        left = np.where(abs(share - 1) < 1e-6, needed, np.log1p(needed * (1 - 1 / share)) / np.log(share))
        return np.where((np.minimum(rise, earlier) > -1e-9 * third) & (left > 0), left, np.inf)


def _measures(trial: Trial) -> Array:
    """The gap between the sides and the logarithm of their ratio, in the rows where the claim clearly holds."""
    with np.errstate(all="ignore"):
        measures = np.array([trial.gap, np.arctanh(trial.gap / trial.scale)])
    return np.where(trial.admissible & (trial.gap < -trial.noise), measures, np.nan)


def _follow(search: Search, group: list[Term], top: int) -> Found | None:
    """Double the size. Once batches are not cheap, a row stays only if it would pass equality by the top, and once they
    are dear, only if it also keeps the promise that it made before.
    """
    size, last, kept, history = _FIRST, None, np.arange(_ROWS), list[Array]()
    promised = np.full((2, _ROWS), np.inf)
    while len(kept) and (sizes := sizes_with(search, group, size - 1, 1)) and sizes != last:
        before, last = search.work, sizes
        tried = search.try_rows(sizes, _Motifs(None, len(kept), seed=abs(search.seed), kept=kept))
        if tried is None or tried.found or size >= top or 2 * (search.work - before) > search.steps - search.work:
            return tried.found if tried else None
        history = [*history[-2:], _measures(tried.trial)]
        if len(history) == 3 and (search.work - before > _CHEAP or len(kept) < _ROWS):
            crossing = np.log2(size) + _doublings_left(*history)
            is_kept = crossing < np.log2(top) + 0.5
            is_kept &= (crossing < promised[:, kept] + _SLIPPAGE) | (search.work - before < _DEAR)
            promised[:, kept] = crossing
            distinct, rows = np.unique(np.where(is_kept, crossing.round(6), np.inf).min(axis=0), return_index=True)
            rows = rows[np.isfinite(distinct)][:_FOLLOWED]
            kept, history = kept[rows], [past[:, rows] for past in history]
        size *= 2
    return None


def follow_trends(search: Search) -> Found | None:
    problem = search.problem
    search.wasted.update(climbed=search.steps, undefined=search.steps)  # at these sizes, ties and overflow are usual
    for group in growing_together(search):
        is_count = problem.dimensions.isdisjoint(group)
        top = _LARGEST_COUNT if is_count else _LARGEST_ORDER if problem.has_matrices else _LARGEST_DIMENSION
        if found := _follow(search, group, top):
            return found
    return None
