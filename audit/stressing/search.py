"""The search for one problem's counterexample: it evaluates batches, certifies suspects, and counts its steps."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np

from audit.stressing.breeding import Population, jumps, simplified, untied
from audit.stressing.certificates import Certificate, Stored, certify, spectral_work, store
from audit.stressing.genes import Genes
from audit.stressing.plans import Sizes
from audit.stressing.problems import Problem
from audit.stressing.trials import Abandoned, Trial, run
from audit.terms import Term
from audit.terms.evaluation import Array

_ROUNDING_STEPS, _UNTIED = 10_000, 24
_REFUSAL = 300  # steps, so that every loop on the budget ends
_SHARES = {"broken": 0.3, "undefined": 0.05, "doubtful": 0.1}
_DIGITS = np.array([1, 1, 1, 2, 2, 3, 4, 6, 9, 13, 16, 16])
_DECADES, _ROUNDEST = 10.0 ** np.arange(14).reshape(-1, 1, 1), np.reshape([1, 2, 5], (-1, 1, 1))
_COMPARED, _CERTIFIED = 32, 4  # suspects of one kind in one batch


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


class Tried(NamedTuple):
    """A batch that was evaluated and examined."""

    population: Population
    trial: Trial
    fitness: Array
    found: Found | None


def intricacy(trial: Trial, rows: Array) -> Array:
    """For each of these rows, how much a reader must take in: digits, and distance from 1."""
    x = trial.values(rows)
    with np.errstate(all="ignore"):
        exponent = np.log10(np.where(x == 0, 1, np.abs(x)))
        lead = np.abs(x) / 10 ** np.floor(exponent + 1e-12)
        shifted = lead * _DECADES
        digits = (np.abs(shifted - np.rint(shifted)) > 1e-14 * _DECADES).sum(axis=0)
        digits = np.where(np.abs(x * 12 - np.round(x * 12)) < 1e-13 * np.abs(x), np.minimum(digits, 1.5), digits)
    awkward = np.where((np.round(lead, 9) == _ROUNDEST).any(axis=0), 0.01 * lead, 0.15 + 0.02 * lead)
    distance = np.abs(exponent) + np.abs(np.floor(exponent + 1e-12))
    cost = (x != 0) * (0.3 + 0.1 * (x < 0) + awkward) + 1.5 * digits + 0.3 * distance
    return np.asarray(np.nan_to_num(cost.sum(axis=1), nan=np.inf))


@dataclass
class Search:
    """Counts its own steps, and keeps what a report needs if nothing is found."""

    problem: Problem
    seed: int
    steps: int = 0  # the budget
    limit: float = np.inf  # every stage tries a batch or two whatever its share, but none past this
    work: int = 0
    evaluations: int = 0
    admissible: int = 0
    uncertified: int = 0  # instances that break the claim, but could not be shown to meet every hypothesis
    obstacle: str = ""  # why some sizes could not be evaluated
    visits: dict[tuple[int, ...], Visit] = field(default_factory=dict)
    largest: dict[Term, int] = field(default_factory=dict)  # of each integer, among admissible instances
    closest: tuple[float, Population] | None = None  # to equality, with sides that are not both 0
    wasted: Counter[str] = field(default_factory=Counter)  # steps on suspects of each kind that proved innocent
    examined: set[tuple[tuple[int, ...], bytes]] = field(default_factory=set)  # sizes and values
    failed: set[tuple[int, ...]] = field(default_factory=set)  # sizes that shrinking has tried

    def __post_init__(self) -> None:
        self.rng = np.random.default_rng(abs(self.seed))

    def random_genes(self, batch: int) -> Genes:
        return Genes(self.rng, batch, corners=True)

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

    def try_rows(self, sizes: Sizes, genes: Genes) -> Tried | None:
        """Evaluate a batch, note its best rows, and certify its suspects. None if it cannot be evaluated."""
        if self.work > self.limit:
            self.work += _REFUSAL
            return None
        if (trial := self.evaluate(sizes, genes)) is None:
            return None
        population, (wasted, uncertified) = Population.of(sizes, genes), (self.wasted["broken"], self.uncertified)
        found = self._examine(trial, population)
        fitness = np.where(trial.broken, -1, trial.fitness)  # had they been, they would have been certified
        acquitted = self.wasted["broken"] > wasted and self.uncertified == uncertified and not found
        promise = fitness if acquitted else trial.fitness  # overflow must not lure later climbs
        best = int(promise.argmax())
        if sizes.key not in self.visits or promise[best] > self.visits[sizes.key].fitness:
            self.visits[sizes.key] = Visit(
                float(promise[best]), population.with_rows(population.rows[[best]]), trial.work
            )
        if fitness.max() > (self.closest[0] + 1e-9 if self.closest else -1):
            self.closest = float(fitness.max()), population.with_rows(population.rows[[fitness.argmax()]])
        return Tried(population, trial, fitness, found)

    def _examine(self, trial: Trial, population: Population) -> Found | None:
        """Certify a few suspects of each kind, for as long as that kind has not wasted its share of the steps."""
        price = trial.row_work + spectral_work(self.problem, population.sizes.integers.items())
        for kind in _SHARES:
            # A climb crowds into one spot, which must not use up what is allowed for the doubtful rows elsewhere.
            account = "climbed" if kind == "doubtful" and not trial.instances.genes.rng else kind
            if not self._can_afford(kind, account, price + (kind != "broken") * trial.copying_work):
                continue
            for row in islice(self._suspects(trial, kind), _CERTIFIED):
                before = self.work
                if found := self._pursued(trial, row, population.with_rows(population.rows[[row]]), kind):
                    return found
                self.wasted[account] += self.work - before
                if not self._can_afford(kind, account, self.work - before):
                    break
        return None

    def _suspects(self, trial: Trial, kind: str) -> Iterator[int]:
        """The simplest, the likeliest, and then any. Many rows are built into one instance, which is tried once."""
        if not len(rows := np.flatnonzero(getattr(trial, kind))):
            return
        with np.errstate(all="ignore"):
            likeliest = rows[np.fmax(trial.gap[rows] / trial.noise[rows], -1).argmax()]
        rows = self.rng.permutation(rows)[:_COMPARED]
        ranked = np.array([rows[intricacy(trial, rows).argmin()], likeliest, *rows])
        for row, values in zip(ranked.tolist(), trial.values(ranked), strict=True):
            if (instance := (trial.instances.sizes.key, values.tobytes())) not in self.examined:
                self.examined.add(instance)
                yield row

    def _pursued(self, trial: Trial, row: int, genes: Population, kind: str) -> Found | None:
        """The suspect if it is certified, or else a neighbour of one that nearly is."""
        found, certificate = self._certified(trial, row, genes)
        is_stuck = certificate.undecided and kind == "broken"
        if not found and is_stuck:
            found = self._off_ties(genes)
        if not found and (certificate.near or is_stuck):
            found = self.rounded(genes, kind, np.inf)
        self.uncertified += not found and kind == "broken" and certificate.near
        return found

    def _can_afford(self, kind: str, account: str, price: int) -> bool:
        share = _SHARES[kind] * (1 if self.problem.plan.integers else 3)  # with no sizes to visit, steps are to spare
        mostly_ties = kind == "doubtful" and self.problem.allows_ties
        allowed = (share * self.work + 1000) / (3 if mostly_ties else 1) - self.wasted[account]
        if kind == "undefined" and price > allowed > 0:  # floats overflow at large sizes, where a certificate is dear
            return price < self.steps / 4
        return allowed > (price - self.steps if kind == "broken" else price) and allowed > 0

    def _certified(self, trial: Trial, row: int, genes: Population) -> tuple[Found | None, Certificate]:
        stored = store(self.problem, trial.instances, row)
        certificate = certify(self.problem, stored)
        self.work += certificate.work + spectral_work(self.problem, genes.sizes.integers.items())
        if not certificate.instance:
            self.work += trial.copying_work
            return None, certificate
        return Found(genes, stored, certificate, intricacy(trial, np.array([row]))[0]), certificate

    def _off_ties(self, row: Population) -> Found | None:
        """Balls cannot settle an argmax between members that are equally good, so make one of them better."""
        if not row.layout:
            return None
        copies = untied(row, _UNTIED, self.rng)
        if (trial := self.evaluate(row.sizes, copies.genes())) is None:
            return None
        for index in np.flatnonzero(trial.broken)[:3]:
            single = row.with_rows(copies.rows[[index]])
            found, certificate = self._certified(trial, index, single)
            if found or certificate.near:
                return found or self.rounded(single, "broken", np.inf)
        return None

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
        if not len(suspects := np.flatnonzero(getattr(trial, kind) | trial.broken)):
            return None
        costs, distinct = np.unique(intricacy(trial, suspects), return_index=True)
        ranked = suspects[distinct[costs < to_beat - 1e-9]]
        stop = self.work + _ROUNDING_STEPS
        for index in dict.fromkeys([*ranked[:3], *ranked[3 :: max(len(ranked) // 4, 1)]]):
            if self.work > stop:
                break
            if found := self._certified(trial, index, row.with_rows(rows[[index]]))[0]:
                return found
        return None

    @staticmethod
    def batch_for(row: Population, most: int) -> int:
        return int(np.clip(30_000 // max(row.rows.shape[1], 1), 16, most)) if row.layout else 1

    def sample(self, sizes: Sizes, batch: int, seed: Population | None = None) -> Found | None:
        """Random rows; with a seed, which may have other sizes, a third are that row and its neighbours."""
        genes = self.random_genes(batch)
        if seed and seed.layout and batch >= 6:
            rows = np.repeat(seed.rows, batch // 3, axis=0)
            rows[1:] = jumps(rows[1:], seed, self.rng)
            genes.founders = seed.with_rows(rows).genes()
        tried = self.try_rows(sizes, genes)
        return tried.found if tried else None
