"""What a number of runs shows: estimates, intervals, evidence against a claim, and power."""

import math
from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from audit.simulating.noises import Floats, to_normal

ERROR_BUDGET = 1e-9  # the probability that a whole hunt refutes a true claim
CERTIFICATE = f"a confidence bound on fresh runs, at level {ERROR_BUDGET:g} over the whole search"
POWER = 0.99
_TAIL = 0.025
_SMALLEST = 1e-290  # a score that means can still be taken of
_STEPS = 2**11  # a score is rounded down to one of this many steps per binade, so that a tally stays small
# Fractions of its wealth that a gambler stakes on each run: from very cautious to nearly all.
_STAKES = 1 / (1 + 2.0 ** np.arange(-4, 44, 1.5))


def _ratio_quantile(a: float, b: float, level: float) -> float:
    """Of the ratio of two Gamma variables with mean 1 and these shapes, about 1 or more. It is right to six digits.

    The density of the logarithm is integrated on a grid, in far less time than SciPy takes to load.
    """
    if a > b:
        return 1 / _ratio_quantile(b, a, 1 - level)
    edges = math.sqrt(1 / a + 1 / b) * np.linspace(-20, 16, 40_001)
    logs = (edges[1:] + edges[:-1]) / 2
    mass = np.exp(a * logs - (a + b) * np.log1p(a / (a + b) * np.expm1(logs))).cumsum()
    return math.exp(np.interp(level * mass[-1], mass, edges[1:]))


def _beta_quantile(a: float, b: float, level: float) -> float:
    return 1 / (1 + b / (a * _ratio_quantile(a, b, level)))


@dataclass(frozen=True, eq=False)
class Tally:
    """Independent scores, none negative, whose mean is the quantity of interest: 0 or 1 for plain sampling.

    Tallies add exactly, so it does not matter how the runs were shared out.
    """

    values: Floats = field(default_factory=lambda: np.empty(0))  # the distinct scores, in order
    counts: Floats = field(default_factory=lambda: np.empty(0))
    undefined: int = 0  # runs in which the event had no value; they score 0

    @staticmethod
    def of(scores: Floats) -> "Tally":
        fraction, power = np.frexp(np.where(scores > _SMALLEST, scores, 0))
        values, counts = np.unique(np.ldexp(np.floor(fraction * 2 * _STEPS) / (2 * _STEPS), power), return_counts=True)
        return Tally(values, counts.astype(float), int(np.isnan(scores).sum()))

    @staticmethod
    def counting(hits: int, runs: int) -> "Tally":
        return Tally(np.array([0.0, 1.0]), np.array([runs - hits, hits], dtype=float))

    def __add__(self, other: "Tally") -> "Tally":
        values, places = np.unique(np.append(self.values, other.values), return_inverse=True)
        counts = np.bincount(places, np.append(self.counts, other.counts)).astype(float)
        return Tally(values, counts, self.undefined + other.undefined)

    @cached_property
    def runs(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def hits(self) -> int:
        return int(self.counts[self.values > 0].sum())

    @property
    def is_plain(self) -> bool:
        return bool(np.all((self.values == 0) | (self.values == 1)))

    @cached_property
    def mean(self) -> float:
        return float(self.values @ self.counts) / max(self.runs, 1)

    @cached_property
    def relative_error(self) -> float:
        """The standard error over the mean."""
        return math.sqrt((self.values / self.mean - 1) ** 2 @ self.counts) / self.runs if self.hits else math.inf

    @property
    def spread(self) -> float:
        """The relative variance of one run."""
        return self.relative_error**2 * max(self.runs, 1)

    def interval(self) -> tuple[float, float]:
        """95%: Clopper and Pearson's, exact, for scores of 0 and 1; else Fay and Feuer's, which allows for skew."""
        hits, misses = self.hits, self.runs - self.hits
        if self.is_plain:
            low = _beta_quantile(hits, misses + 1, _TAIL) if hits else 0.0
            return low, _beta_quantile(hits + 1, misses, 1 - _TAIL) if misses else 1.0
        mean, variance = self.mean, self.relative_error**2 + 1e-12

        def quantile(centre: float, spread: float, level: float) -> float:
            return mean * centre * _ratio_quantile(centre**2 / spread, 1e30, level)  # of a Gamma law

        largest = self.values[-1] / (mean * self.runs)  # as if the largest score had come once more
        return quantile(1, variance, _TAIL), min(1.0, quantile(1 + largest, variance + largest**2, 1 - _TAIL))

    def evidence(self, ceiling: float) -> float:
        """The logarithm of the wealth of gamblers who bet, run by run, that the mean exceeds `ceiling`.

        If it does not, their wealth is a supermartingale, whatever the law of the scores. By Ville's inequality it
        then ever reaches 1/ε with probability at most ε, so one may look as often as one likes, and stop at will.
        """
        gains = np.minimum(self.values / max(ceiling, 1e-300), 1e300) - 1
        return float(np.logaddexp.reduce(np.log1p(np.outer(_STAKES, gains)) @ self.counts) - math.log(len(_STAKES)))

    def exceeds(self, ceiling: float, budget: float) -> bool:
        return self.mean > ceiling and self.evidence(ceiling) >= -math.log(budget)

    def floor(self, budget: float) -> float:
        """A lower bound on the mean, which is wrong with probability at most `budget`."""
        low, high = 0.0, self.mean
        for _ in range(40):
            middle = (low + high) / 2
            low, high = (middle, high) if self.exceeds(middle, budget) else (low, middle)
        return low


def detectable(tally: Tally, ceiling: float, budget: float) -> float | None:
    """The smallest mean that as many runs would have shown to exceed `ceiling`, with probability POWER; exact for
    plain sampling, and otherwise for scores that are the same multiple of those seen.
    """
    if tally.is_plain:
        runs = tally.runs
        needed = bisect_left(range(runs + 1), True, key=lambda k: Tally.counting(k, runs).exceeds(ceiling, budget))
        return _beta_quantile(needed, runs - needed + 1, POWER) if 0 < needed <= runs else None
    margin = tally.floor(budget) / tally.mean - float(to_normal(POWER)) * tally.relative_error
    return ceiling / margin if ceiling < margin else None
