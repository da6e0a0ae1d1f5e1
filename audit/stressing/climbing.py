"""Climbing on the slack at one choice of sizes: islands of rows evolve side by side in one batch."""

from __future__ import annotations

import numpy as np

from audit.stressing.balances import Balance, random_balance
from audit.stressing.breeding import Population, jumps, offspring
from audit.stressing.plans import Sizes
from audit.stressing.search import Found, Search, Tried
from audit.stressing.trials import INADMISSIBLE
from audit.terms import ops
from audit.terms.evaluation import Array

_ELITE = 12
_PATIENCE = 6  # generations without progress before an island starts afresh
_HELD = 0.6  # the share of islands that are held at a balance
_TIE, _NEAR_TIE = -1e-11, -1e-4  # two islands follow a margin down to the first, and the rest give up at the second
_OUTCAST = 100  # taken from an inadmissible row on an island that is held, so that no penalty reaches below it


class Climb:
    """The first island keeps the best rows. The others shun equality cases, and start afresh when they stall."""

    def __init__(self, search: Search, sizes: Sizes, batch: int) -> None:
        self.search, self.sizes = search, sizes
        islands = int(np.clip(batch // 64, 4, 8))
        self._shape = islands, max(batch // islands, _ELITE)
        self._balances = [None, *(self._new_balance() for _ in range(islands - 1))]
        self._strangers: Population | None = None
        self._merit = np.full((islands, _ELITE), -np.inf)
        self._elite = np.empty(0)
        self._idle = np.zeros(islands)
        self._founders: dict[int, Array] = {}  # islands that the next generation fills from these rows
        self.work = 0
        self.fruitless = 0  # turns since one bettered the best row

    def advance(self, steps: int, seeds: list[Population], *, overtime: int = 0) -> Found | None:
        """One turn, which runs into overtime while the best row improves. Each seed, of any sizes, founds an island."""
        search, start, best = self.search, self.search.work, self._merit.max()
        if self._strangers is None:
            tried = search.try_rows(self.sizes, search.random_genes(int(np.prod(self._shape))))
            if tried is None or tried.found or not tried.population.layout:
                self.work = search.steps
                return tried.found if tried else None
            self._strangers = tried.population
            self._elite = np.zeros((*self._merit.shape, tried.population.rows.shape[1]))
            self._select(tried)
        for island, seed in zip(np.argsort(self._merit[:, 0])[: len(seeds)], seeds, strict=True):
            self._found(int(island), seed.refitted(self._strangers), held=bool(self.work))
        stalled, first = 0, True
        while first or search.work - start < steps + overtime * (stalled < 3):
            before, first = self._merit.max(), False
            tried = search.try_rows(self.sizes, self._brood(self._strangers).genes())
            if tried is None or tried.found:
                return tried.found if tried else None
            self._select(tried)
            stalled = 0 if _is_progress(before, self._merit.max(), 0.03) else stalled + 1
        self.work += search.work - start
        self.fruitless = 0 if _is_progress(best, self._merit.max(), 0.03) else self.fruitless + 1
        return self._on_the_border(self._strangers)

    def _new_balance(self) -> Balance | None:
        return random_balance(self.search.problem, self.search.rng) if self.search.rng.random() < _HELD else None

    def _found(self, island: int, rows: Array, *, held: bool) -> None:
        self._founders[island], self._merit[island] = rows, -np.inf
        self._balances[island] = self._new_balance() if held and island else None

    def _brood(self, strangers: Population) -> Population:
        rng, count = self.search.rng, self._shape[1]
        leader = int(self._merit[:, 0].argmax())
        for island in map(int, np.flatnonzero(self._idle >= _PATIENCE)):
            if island != leader:
                self._found(island, self._elite[leader] if rng.random() < 0.25 else strangers.rows, held=True)
        brood = offspring(self._elite, strangers, count, rng)
        while self._founders:
            island, rows = self._founders.popitem()
            brood[island] = rows[rng.integers(len(rows), size=count)]
            brood[island, 1:] = jumps(brood[island, 1:], strangers, rng)
        return strangers.with_rows(brood.reshape(-1, brood.shape[-1]))

    def _select(self, tried: Tried) -> None:
        scores = tried.fitness.reshape(self._shape).copy()
        scores[1:] = np.where(scores[1:] > _TIE, -1, scores[1:])
        for island, balance in enumerate(self._balances):
            if balance:
                penalty = balance.penalty(tried.trial.instances).reshape(self._shape)[island]
                scores[island] -= np.where(scores[island] > INADMISSIBLE, penalty, _OUTCAST)
        rows = np.concatenate([tried.population.rows.reshape(*self._shape, -1), self._elite], axis=1)
        scores, before = np.concatenate([scores, self._merit], axis=1), self._merit[:, 0]
        order = np.argsort(-scores, axis=1, kind="stable")[:, :_ELITE]
        self._elite, self._merit = np.take_along_axis(rows, order[..., None], 1), np.take_along_axis(scores, order, 1)
        self._idle = np.where(_is_progress(before, self._merit[:, 0], 0.02), 0, self._idle + 1)
        self._idle[2:] += _PATIENCE * (self._merit[2:, 0] > _NEAR_TIE)

    def _on_the_border(self, strangers: Population) -> Found | None:
        """A strict inequality may fail at one round point alone, which a climb only approaches."""
        if self.search.problem.conclusion.op in (ops.le, ops.eq, ops.loewner_le) or self._merit.max() <= -1:
            return None
        best = strangers.with_rows(self._elite[self._merit[:, 0].argmax(), :1])
        return None if self.fruitless else self.search.rounded(best, "doubtful", np.inf)


def _is_progress(before: Array, after: Array, share: float) -> Array:
    """Whether such a share of the way is made up: to equality, or for an inadmissible row to being admissible."""
    floor = np.where(before < -_OUTCAST, INADMISSIBLE - _OUTCAST, INADMISSIBLE)
    distance = np.minimum(np.abs(np.where(before < INADMISSIBLE, before - floor, before)), 0.5)
    with np.errstate(invalid="ignore"):
        return np.asarray(after - before >= share * distance + 1e-16)
