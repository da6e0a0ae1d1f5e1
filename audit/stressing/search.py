"""The search for one problem's counterexample: random batches over many sizes, then climbing on the slack."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from audit.stressing.breeding import Population, jumps, offspring, simplified
from audit.stressing.certificates import Certificate, Stored, certify, spectral_work, store
from audit.stressing.genes import Genes
from audit.stressing.plans import Sizes
from audit.stressing.problems import Problem
from audit.stressing.trials import INADMISSIBLE, Abandoned, Trial, run
from audit.terms import Term, ops
from audit.terms.evaluation import Array

_ISLANDS, _ELITE = 4, 12
_ROUNDING_STEPS = 10_000
_SHARES = {"broken": 0.3, "undefined": 0.05, "doubtful": 0.1}
_PATIENCE = 8  # generations without progress before an island starts afresh
_DIGITS = np.array([1, 1, 1, 2, 2, 3, 4, 6, 9, 13, 16, 16])


class Found(NamedTuple):
    """A certified counterexample, with the genes that it came from."""

    row: Population
    stored: Stored
    certificate: Certificate
    intricacy: float


class Visit(NamedTuple):
    """The best row so far at some sizes, and what a batch costs there."""

    fitness: float
    row: Population
    work: int


def intricacy(trial: Trial) -> Array:
    """Per row, how much a reader must take in: digits, and distance from 1."""
    batch = len(trial.gap)
    flat = [layers.swapaxes(0, 1).reshape(batch, -1) for layers in trial.instances.leaves.values()]
    x = np.concatenate([np.zeros((batch, 1)), *flat], axis=1)
    with np.errstate(all="ignore"):
        exponent = np.log10(np.where(x == 0, 1, np.abs(x)))
        lead = np.abs(x) / 10 ** np.floor(exponent + 1e-12)
        digits = sum(np.abs(lead * 10**k - np.round(lead * 10**k)) > 10.0 ** (k - 14) for k in range(14))
        digits = np.where(np.abs(x * 12 - np.round(x * 12)) < 1e-13 * np.abs(x), np.minimum(digits, 1.5), digits)
    awkward = np.where(np.isin(np.round(lead, 9), (1, 2, 5)), 0.01 * lead, 0.15 + 0.02 * lead)
    distance = np.abs(exponent) + np.abs(np.floor(exponent + 1e-12))
    cost = (x != 0) * (0.3 + 0.1 * (x < 0) + awkward) + 1.5 * digits + 0.3 * distance
    return np.asarray(np.nan_to_num(cost.sum(axis=1), nan=np.inf))


@dataclass
class Search:
    """Counts its own steps, and keeps what a report needs if nothing is found."""

    problem: Problem
    seed: int
    steps: int = 0  # the budget
    work: int = 0
    evaluations: int = 0
    admissible: int = 0
    uncertified: int = 0  # instances that break the claim, but could not be shown to meet every hypothesis
    obstacle: str = ""  # why some sizes could not be evaluated
    visits: dict[tuple[int, ...], Visit] = field(default_factory=dict)
    largest: dict[Term, int] = field(default_factory=dict)  # of each integer, among admissible instances
    closest: tuple[float, Population] | None = None  # to equality, with sides that are not both 0
    wasted: Counter[str] = field(default_factory=Counter)  # steps on suspects of each kind that proved innocent
    failed: set[tuple[int, ...]] = field(default_factory=set)  # sizes that shrinking has tried

    def __post_init__(self) -> None:
        self.rng = np.random.default_rng(abs(self.seed))

    def evaluate(self, sizes: Sizes, genes: Genes) -> Trial | None:
        genes.widest = 30 if self.problem.has_real_ranges else None
        try:
            trial = run(self.problem, sizes, genes, max(self.steps // 3, 30_000))
        except Abandoned as error:
            self.obstacle, self.work = self.obstacle or str(error), self.work + error.work
            return None
        self.work += trial.work + sum(block.size for block in genes.blocks.values()) // 60  # for breeding them
        self.evaluations += genes.batch
        if admitted := int(trial.admissible.sum()):
            self.admissible += admitted
            self.largest.update({s: max(n, self.largest.get(s, n)) for s, n in sizes.integers.items()})
        return trial

    def try_rows(self, sizes: Sizes, genes: Genes) -> tuple[Population, Array, Found | None] | None:
        """Evaluate a batch, note its best rows, and certify its suspects. None if it cannot be evaluated."""
        if (trial := self.evaluate(sizes, genes)) is None:
            return None
        population, fitness = Population.of(sizes, genes), trial.fitness
        best, key = int(fitness.argmax()), sizes.key
        row = population.with_rows(population.rows[[best]])
        if key not in self.visits or fitness[best] > self.visits[key].fitness:
            self.visits[key] = Visit(float(fitness[best]), row, trial.work)
        found = self._examine(trial, population)
        fitness = np.where(trial.broken, -1, fitness)  # had they been, they would have been certified
        if fitness.max() > (self.closest[0] + 1e-9 if self.closest else -1):
            self.closest = float(fitness.max()), population.with_rows(population.rows[[fitness.argmax()]])
        return population, fitness, found

    def _examine(self, trial: Trial, population: Population) -> Found | None:
        """Certify a few suspects of each kind, for as long as that kind has not wasted its share of the steps."""
        integers = population.sizes.integers.items()
        for kind in _SHARES:
            rows = np.flatnonzero(getattr(trial, kind))
            if not len(rows) or not self._can_afford(kind, trial.row_work + spectral_work(self.problem, integers)):
                continue
            with np.errstate(all="ignore"):
                likely = np.nan_to_num(trial.gap[rows] / trial.noise[rows], nan=-1)
            cost = intricacy(trial)
            for row in dict.fromkeys(
                map(int, [rows[cost[rows].argmin()], rows[likely.argmax()], *self.rng.choice(rows, 2)])
            ):
                before, single = self.work, population.with_rows(population.rows[[row]])
                found, certificate = self._certified(trial, row, single, cost[row])
                if certificate.near or (certificate.undecided and kind == "broken"):
                    found = self.rounded(single, kind, np.inf)
                if found:
                    return found
                self.wasted[kind] += self.work - before
                self.uncertified += kind == "broken" and certificate.near
                if not self._can_afford(kind, self.work - before):
                    break
        return None

    def _can_afford(self, kind: str, price: int) -> bool:
        share = _SHARES[kind] * (1 if self.problem.plan.integers else 3)  # with no sizes to visit, steps are to spare
        allowed = share * self.work + 1000 - self.wasted[kind]
        if kind == "undefined" and price > allowed > 0:  # floats overflow at large sizes, where a certificate is dear
            return price < self.steps / 4
        return allowed > (price - self.steps if kind == "broken" else price) and allowed > 0

    def _certified(self, trial: Trial, row: int, genes: Population, cost: float) -> tuple[Found | None, Certificate]:
        stored = store(self.problem, trial.instances, row)
        certificate = certify(self.problem, stored)
        self.work += certificate.work + spectral_work(self.problem, genes.sizes.integers.items())
        return Found(genes, stored, certificate, cost) if certificate.instance else None, certificate

    def rounded(self, row: Population, kind: str, to_beat: float) -> Found | None:
        """The simplest certified counterexample among a row's neighbours, each rounded inwards as it is built."""
        if not row.layout:
            return None
        count = self.batch_for(row, 256)
        rows = np.repeat(row.rows, count, axis=0)
        for start, move in ((len(_DIGITS), simplified), (count // 2, simplified)):
            rows[start:] = move(rows[start:], row.owners, self.rng)
        rows[3 * count // 4 :] = jumps(rows[3 * count // 4 :], row, self.rng)
        digits = np.resize(_DIGITS, count).reshape(-1, 1, 1)
        if (trial := self.evaluate(row.sizes, row.with_rows(rows).genes(digits=digits))) is None:
            return None
        cost = intricacy(trial)
        suspects = np.flatnonzero((getattr(trial, kind) | trial.broken) & (cost < to_beat - 1e-9))
        _, distinct = np.unique(cost[suspects], return_index=True)
        ranked = suspects[distinct]
        stop = self.work + _ROUNDING_STEPS
        for index in dict.fromkeys([*ranked[:3], *ranked[3 :: max(len(ranked) // 4, 1)]]):
            if self.work > stop:
                break
            if found := self._certified(trial, index, row.with_rows(rows[[index]]), cost[index])[0]:
                return found
        return None

    @staticmethod
    def batch_for(row: Population, most: int) -> int:
        return int(np.clip(30_000 // max(row.rows.shape[1], 1), 16, most)) if row.layout else 1

    def sample(self, sizes: Sizes, batch: int, seed: Population | None = None) -> Found | None:
        """Random rows; with a seed, which may have other sizes, a third are that row and its neighbours."""
        genes = Genes(self.rng, batch)
        if seed and seed.layout and batch >= 6:
            rows = np.repeat(seed.rows, batch // 3, axis=0)
            rows[1:] = jumps(rows[1:], seed, self.rng)
            genes.founders = seed.with_rows(rows).genes()
        tried = self.try_rows(sizes, genes)
        return tried[2] if tried else None

    def climb(self, sizes: Sizes, batch: int, steps: int, seeds: list[Population]) -> Found | None:
        """Islands of rows evolve side by side in one batch. One that stalls, as at an equality case, starts afresh.

        Each seed, which may have other sizes, founds an island of its own.
        """
        stop, count = self.work + steps, max(batch // _ISLANDS, _ELITE)
        tried = self.try_rows(sizes, Genes(self.rng, _ISLANDS * count))
        if tried is None or tried[2] or not tried[0].layout:
            return tried[2] if tried else None
        strangers, width = tried[0], tried[0].rows.shape[1]
        elite, merit = _fittest(
            strangers.rows.reshape(_ISLANDS, count, width), _without_ties(tried[1]).reshape(_ISLANDS, -1)
        )
        idle = np.zeros(_ISLANDS)
        founders = {island: seed.refitted(strangers) for island, seed in enumerate(seeds)}
        while founders or self.work < stop:
            brood = offspring(elite, strangers, count, self.rng)
            founders |= dict.fromkeys(np.flatnonzero(idle >= _PATIENCE), strangers.rows)
            for island, rows in founders.items():
                brood[island] = rows[self.rng.integers(len(rows), size=count)]
                brood[island, 1:], merit[island] = jumps(brood[island, 1:], strangers, self.rng), -np.inf
            tried, founders = self.try_rows(sizes, strangers.with_rows(brood.reshape(-1, width)).genes()), {}
            if tried is None or tried[2]:
                return tried[2] if tried else None
            scores, before = tried[1].reshape(_ISLANDS, -1), merit[:, 0]
            scores[1:] = _without_ties(scores[1:])
            elite, merit = _fittest(np.concatenate([brood, elite], axis=1), np.concatenate([scores, merit], axis=1))
            distance = np.abs(np.where(before < INADMISSIBLE, before - INADMISSIBLE, before))
            idle = np.where(merit[:, 0] - before >= 0.01 * distance + 1e-16, 0, idle + 1)
        return self._on_the_border(strangers.with_rows(elite[merit[:, 0].argmax(), :1]), merit.max())

    def _on_the_border(self, row: Population, fitness: float) -> Found | None:
        """A strict inequality may fail at one round point alone, which a climb only approaches."""
        strict = self.problem.conclusion.op not in (ops.le, ops.eq, ops.loewner_le)
        return self.rounded(row, "doubtful", np.inf) if strict and fitness > -1 else None


def _without_ties(fitness: Array) -> Array:
    """An exact equality case outranks every row that is on its way to a violation, so most islands shun them."""
    return np.where(fitness > -1e-11, -1, fitness)


def _fittest(rows: Array, scores: Array) -> tuple[Array, Array]:
    order = np.argsort(-scores, axis=1, kind="stable")[:, :_ELITE]
    return np.take_along_axis(rows, order[..., None], axis=1), np.take_along_axis(scores, order, axis=1)
