"""Climbing on the slack at one choice of sizes: islands of rows evolve side by side in one batch."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from audit.stressing.balances import Balance, random_balance
from audit.stressing.breeding import Population, jumps, offspring
from audit.stressing.plans import Sizes
from audit.stressing.search import Found, Search, Tried
from audit.stressing.trials import INADMISSIBLE
from audit.terms.evaluation import Array

_ELITE = 12
_HOPELESS = 9  # fruitless turns, for sizes that cannot be evaluated
_BREEDING_STEPS = 250  # what a generation costs beyond its evaluation
_PATIENCE = 6  # generations without progress before an island starts afresh
_HELD = 0.6  # the share of islands that are held at a balance
_TIE, _NEAR_TIE = -1e-11, -1e-4  # two islands follow a margin down to the first, and the rest give up at the second
_OUTCAST = 100  # taken from an inadmissible row, so that no penalty reaches below it


@dataclass
class _Island:
    """Its best rows, best first. An equality case outranks every row on its way to a violation, so most shun it."""

    elite: Array
    merit: Array
    balance: Balance | None = None
    shuns_ties: bool = True
    founder: Array | None = None  # a row from which all of its next generation comes
    idle: int = 0

    def admit(self, tried: Tried, rows: Array | slice) -> None:
        """Keep the best of its own and of these rows of a batch."""
        scores = tried.fitness[rows]
        scores = np.where(scores > _TIE, -1, scores) if self.shuns_ties else scores
        penalty = self.balance.penalty(tried.trial.instances, rows) if self.balance else 0
        scores = scores - np.where(scores > INADMISSIBLE, penalty, _OUTCAST)
        merit = np.concatenate([scores, self.merit])
        order = (-merit).argsort(kind="stable")[:_ELITE]
        self.idle = 0 if _is_progress(self.merit[0], merit[order[0]], 0.02) else self.idle + 1
        self.elite, self.merit = np.concatenate([tried.population.rows[rows], self.elite])[order], merit[order]


class Climb:
    """It goes on from where its last turn ended. An island that stalls starts afresh, unless it leads."""

    def __init__(self, search: Search, sizes: Sizes, batch: int) -> None:
        self.search, self.sizes = search, sizes
        self._count = int(np.clip(batch // 64, 4, 8))
        self._brood = max(batch // self._count, _ELITE)
        self._islands: dict[int, _Island] = {}
        self._strangers: Population | None = None  # random rows
        self.fruitless = 0  # turns since one bettered the best row

    def advance(self, steps: int, seeds: list[Population], *, overtime: int = 0) -> Found | None:
        """One turn, which runs into overtime while the best row improves. Each seed, of any sizes, founds an island."""
        search, stop, at_start = self.search, self.search.work + steps, self._best
        tried = self._immigrate() if self._strangers is None else None
        if self._strangers is None or (tried and tried.found):
            self.fruitless = _HOPELESS
            return tried.found if tried else None
        for number, seed in zip(sorted(self._islands, key=lambda n: self._islands[n].merit[0]), seeds, strict=False):
            self._restart(number, self._strangers, held=not tried).founder = seed.refitted(self._strangers)[0]
        stalled = 0
        while True:
            before = self._best
            tried = self._immigrate() if len(self._stale()) > 1 else self._breed(self._strangers)
            if tried is None or tried.found:
                return tried.found if tried else None
            stalled = 0 if _is_progress(before, self._best, 0.03) else stalled + 1
            if search.work >= stop + overtime * (stalled < 3):
                break
        self.fruitless = 0 if _is_progress(at_start, self._best, 0.03) else self.fruitless + 1
        return None if self.fruitless else self._on_the_border(self._strangers)

    @property
    def _best(self) -> float:
        return max((island.merit[0] for island in self._islands.values()), default=-np.inf)

    def _stale(self) -> list[int]:
        leader = max(self._islands, key=lambda number: self._islands[number].merit[0])
        return [
            number
            for number, island in self._islands.items()
            if number != leader and (island.idle >= _PATIENCE or (number > 1 and island.merit[0] > _NEAR_TIE))
        ]

    def _restart(self, number: int, strangers: Population, *, held: bool) -> _Island:
        rng = self.search.rng
        balance = random_balance(self.search.problem, rng) if held and number and rng.random() < _HELD else None
        self._islands[number] = _Island(strangers.rows[:_ELITE], np.full(_ELITE, -np.inf), balance, number > 0)
        return self._islands[number]

    def _immigrate(self) -> Tried | None:
        """A random batch, from which each island that is stale or missing takes its pick."""
        rng, size = self.search.rng, self._count * self._brood
        tried = self.search.try_rows(self.sizes, self.search.random_genes(size))
        if tried is None or tried.found or not tried.population.layout:
            return tried
        if self._strangers:  # symbols that a random row happens to read must not shift the columns
            tried = tried._replace(population=self._strangers.with_rows(tried.population.refitted(self._strangers)))
        self._strangers = tried.population
        for number in self._stale() if self._islands else range(self._count):
            self._restart(number, tried.population, held=True).admit(tried, rng.permutation(size)[: size // 4])
        return tried

    def _breed(self, strangers: Population) -> Tried | None:
        rng, islands = self.search.rng, list(self._islands.values())
        self.search.work += _BREEDING_STEPS
        brood = offspring(np.stack([island.elite for island in islands]), strangers, self._brood, rng)
        for island, rows in zip(islands, brood, strict=True):
            if island.founder is not None:
                rows[:], island.founder = island.founder, None
                rows[1:] = jumps(rows[1:], strangers, rng)
        tried = self.search.try_rows(self.sizes, strangers.with_rows(np.concatenate(brood)).genes())
        if tried:
            for position, island in enumerate(islands):
                island.admit(tried, slice(position * self._brood, (position + 1) * self._brood))
        return tried

    def _on_the_border(self, strangers: Population) -> Found | None:
        """A strict inequality may fail at one round point alone, which a climb only approaches."""
        if self.search.problem.allows_ties or self._best <= -1:
            return None
        leader = max(self._islands.values(), key=lambda island: island.merit[0])
        return self.search.rounded(strangers.with_rows(leader.elite[:1]), "doubtful", np.inf)


def _is_progress(before: float, after: float, share: float) -> bool:
    """Whether such a share of the way is made up: to equality, or for an inadmissible row to being admissible."""
    goal = INADMISSIBLE - _OUTCAST if before < -_OUTCAST else 0
    return after > before and after - before >= share * min(abs(goal - before), 0.5) + 1e-16
