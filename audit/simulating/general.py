"""Runs any document's process through the evaluator, a batch at a time."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from audit.simulating.blocks import Outcome
from audit.simulating.noises import Floats
from audit.simulating.regimes import Regime
from audit.simulating.runs import Normals, Run
from audit.terms import Term

_PROBE = 16  # runs
_HELD = 20_000_000  # floats in memory at once
_STOPS = 30  # the rounds after which an adversary thinks of stopping
Probes = dict[object, tuple[float, float, float]]


@dataclass(frozen=True)
class GeneralSampler:
    margin: Term
    regime: Regime
    probes: Probes = field(default_factory=dict, compare=False)  # shared by regimes that differ only in their values
    method = "plain"

    @property
    def _probe(self) -> tuple[float, float, float]:
        """The floats that one run holds, the steps that a batch takes however small it is, and those of one run."""
        if (shape := (self.regime.sizes.key, self.regime.period, self.regime.adversary)) not in self.probes:
            run, costs = self._played(np.random.default_rng(0), _PROBE, {})
            self.probes[shape] = run.held / _PROBE + 4, costs[0], costs[1] / _PROBE
        return self.probes[shape]

    @property
    def cost(self) -> float:
        return self._probe[1] / self.block + self._probe[2]

    @property
    def block(self) -> int:
        """Large enough to dwarf the cost of a batch, and no larger, so that its arrays stay in cache."""
        held, batch, run = self._probe
        return int(max(min(8 * batch / max(run, 1), _HELD / held, 1 << 16), _PROBE))

    def _played(self, generator: np.random.Generator, runs: int, normals: Normals) -> tuple[Run, Floats]:
        """An adversary stops playing once, for all that it has seen, the event would then happen."""
        costs = np.zeros(2)

        def play(**options: Any) -> tuple[Run, Floats]:
            run = Run(self.regime, generator, runs, normals, **options)
            margins = run.value(self.margin)
            costs[:] += run.costs
            return run, margins

        run, stops = play()[0], np.full((runs, 1, 1), math.inf)
        if not self.regime.adversary:
            return run, costs
        for now in sorted({round(x) for x in np.geomspace(1, max(run.latest, 1), _STOPS)}):
            stops = np.where(play(stops=np.array(now), hidden_after=now)[1] > 0, np.minimum(stops, now), stops)
        return play(stops=stops)[0], costs

    def margins(self, generator: np.random.Generator, runs: int, normals: Normals) -> tuple[Floats, float]:
        """Each run's margin, and the cost. Normal numbers that are missing are drawn, and added."""
        run, costs = self._played(generator, runs, normals)
        margins = run.per_run(self.margin)
        run.release()
        return margins, costs.sum()

    def __call__(self, generator: np.random.Generator, runs: int) -> Outcome:
        margins, cost = self.margins(generator, runs, {})
        return Outcome(np.where(margins > 0, 1.0, 0 * margins), margins, cost)

    def is_accurate(self, replays: int = 3) -> bool:
        """Whether the runs that meet the event, or else come nearest to it, owe nothing to rounding."""
        run, _ = self._played(np.random.default_rng(0), min(self.block, max(256, 8 * replays)), {})
        margins = np.nan_to_num(run.per_run(self.margin), nan=-2)
        hits = np.flatnonzero(margins > 0)
        chosen = hits[:replays] if len(hits) >= replays else np.argsort(margins)[-replays:]
        return all(math.isclose(run.precisely(self.margin, k), margins[k], rel_tol=1e-3) for k in chosen)

    def is_vacuous(self) -> bool:
        return False
