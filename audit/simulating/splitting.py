"""Rare events in any process: climb towards the event through a ladder of levels of its margin.

A population of runs is cut down to those above the next level, refilled with their copies, and shaken by moves that
keep the normal law. With the ladder fixed beforehand, the product of the surviving fractions is exactly unbiased.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from audit.simulating.blocks import Outcome
from audit.simulating.general import GeneralSampler
from audit.simulating.noises import Floats
from audit.simulating.runs import Normals

POPULATION = 256
_SURVIVING = 0.3
_MOVES = 4
_ACCEPTED = 0.35


@dataclass(frozen=True)
class _Crowd:
    normals: Normals
    margins: Floats
    cost: float


@dataclass(frozen=True)
class SplittingSampler:
    """One of its runs is a whole population."""

    plain: GeneralSampler
    ladder: tuple[tuple[float, float], ...] = ()  # each level, and the stride of the moves above it
    method = "splitting"

    @property
    def cost(self) -> float:
        return self.plain.cost * POPULATION * (1 + _MOVES * len(self.ladder))

    @property
    def block(self) -> int:
        return min(max(self.plain.block // POPULATION, 1), 16)

    def is_accurate(self) -> bool:
        return self.plain.is_accurate()

    def is_vacuous(self) -> bool:
        return False

    @property
    def guess(self) -> float:
        """The rate, as far as the length of the ladder tells."""
        return _SURVIVING ** (len(self.ladder) + 1)

    def _start(self, generator: np.random.Generator, runs: int) -> _Crowd:
        normals: Normals = {}
        return _Crowd(normals, *self.plain.margins(generator, runs, normals))

    def _shaken(
        self, crowd: _Crowd, parents: NDArray[np.intp], rung: tuple[float, float], generator: np.random.Generator
    ) -> tuple[_Crowd, float]:
        """Copies of the parents after some moves that stay above the level, and the share of moves that did."""
        (level, stride), accepted = rung, 0.0
        crowd = _Crowd({key: z[:, parents] for key, z in crowd.normals.items()}, crowd.margins[parents], crowd.cost)
        for _ in range(_MOVES):
            kept = math.sqrt(1 - stride**2)
            moved = {key: kept * z + stride * generator.standard_normal(z.shape) for key, z in crowd.normals.items()}
            margins, cost = self.plain.margins(generator, len(parents), moved)
            stays = margins >= level
            # A draw that only the move needed is new to the runs that refuse it.
            before = crowd.normals | {
                k: generator.standard_normal(z.shape) for k, z in moved.items() if k not in crowd.normals
            }
            normals = {key: np.where(stays[:, None, None], z, before[key]) for key, z in moved.items()}
            crowd = _Crowd(normals, np.where(stays, margins, crowd.margins), crowd.cost + cost)
            accepted += stays.mean() / _MOVES
        return crowd, accepted

    def with_ladder(
        self, generator: np.random.Generator, budget: float, rarest: float = 1e-21
    ) -> "SplittingSampler | None":
        """Find the levels and strides on a trial population; None if it never gets to the event."""
        crowd, ladder, stride = self._start(generator, POPULATION), list[tuple[float, float]](), 0.7
        while _SURVIVING ** len(ladder) > rarest and crowd.cost < budget:
            if np.mean(crowd.margins > 0) >= _SURVIVING / 2:
                return replace(self, ladder=tuple(ladder))
            higher = np.sort(crowd.margins[crowd.margins > (ladder[-1][0] if ladder else -np.inf)])
            if not len(higher):
                break
            ladder.append((min(float(higher[-int(_SURVIVING * POPULATION) :][0]), 1e-300), stride))
            parents = np.resize(np.flatnonzero(crowd.margins >= ladder[-1][0]), POPULATION)
            crowd, accepted = self._shaken(crowd, parents, ladder[-1], generator)
            stride = min(stride * math.exp(2 * (accepted - _ACCEPTED)), 1.0)
        return None

    def __call__(self, generator: np.random.Generator, runs: int) -> Outcome:
        crowd, scores = self._start(generator, runs * POPULATION), np.ones(runs)
        for rung in self.ladder:
            above = (crowd.margins >= rung[0]).reshape(runs, POPULATION)
            scores *= above.mean(axis=1)
            # Each survivor gets the same number of copies, and the remainder goes by lot.
            order = np.argsort(generator.random(above.shape) - above, axis=1)
            turns = np.arange(POPULATION) % np.maximum(above.sum(axis=1, keepdims=True), 1)
            parents = np.take_along_axis(order, turns, axis=1) + POPULATION * np.arange(runs)[:, None]
            crowd, _ = self._shaken(crowd, parents.ravel(), rung, generator)
        margins = crowd.margins.reshape(runs, POPULATION)
        return Outcome(scores * (margins > 0).mean(axis=1), margins.max(axis=1), crowd.cost)
