"""Estimates how often an event happens in one regime, by the method that suits how rare it is."""

import math
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from audit.simulating.blocks import Sampler, Seed, tallies
from audit.simulating.general import GeneralSampler
from audit.simulating.questions import Question
from audit.simulating.regimes import Regime
from audit.simulating.samplers import VACUOUS, sampler_for
from audit.simulating.splitting import POPULATION, SplittingSampler
from audit.simulating.tallies import Tally
from audit.terms import Term
from audit.terms.evaluation import Unevaluable

Method = Literal["auto", "plain", "rare"]

BUDGET = 2e9  # steps, unless the number of runs is given
_PRECISION = 0.012  # the relative standard error aimed at
_TILTS = (1.0, 0.03, 30.0, 1e-3, 1e3, 1e-5)
_GOOD_SPREAD = 10  # a tilt whose scores have no larger relative variance is not worth improving on
_COMMON = 10  # events in the pilot
_FEWEST_POPULATIONS = 24
_REPORTED = 8  # one block in so many, since an interval holds the other threads up


@dataclass(frozen=True)
class Estimate:
    method: str  # "plain", "importance" or "splitting"
    runs: int
    rate: float
    low: float  # a 95% interval
    high: float
    allowed: float | None
    planned: int  # more than `runs` while the simulation is under way
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Pilot:
    sampler: Sampler
    tally: Tally
    cost: float  # of one run

    @property
    def effort(self) -> float:
        """The steps that a relative error of 1 takes; infinite if there were too few events to tell."""
        return self.tally.spread * self.cost if self.tally.hits >= _COMMON else math.inf


def _pilot(sampler: Sampler, budget: float, generator: np.random.Generator, fewest: int = 32) -> _Pilot:
    wanted, tally, cost = int(min(max(budget / sampler.cost, fewest), 20_000)), Tally(), 0.0
    while tally.runs < wanted and tally.hits < 1000:
        outcome = sampler(generator, min(wanted - tally.runs, sampler.block))
        tally, cost = tally + Tally.of(outcome.scores), cost + outcome.cost
    return _Pilot(sampler, tally, cost / tally.runs)


def _for_rare(margin: Term, regime: Regime, budget: float, generator: np.random.Generator) -> _Pilot | None:
    """Importance sampling with the best of a few tilts, or else splitting; None if that never meets the event."""
    pilots = []
    with suppress(Unevaluable):
        for tilt in _TILTS:
            pilots.append(_pilot(sampler_for(margin, replace(regime, tilt=tilt)), budget / 100, generator))
            if pilots[-1].tally.spread < _GOOD_SPREAD and pilots[-1].tally.hits >= _COMMON:
                break
        return min((pilot for pilot in pilots if pilot.effort < math.inf), key=lambda pilot: pilot.effort, default=None)
    splitting = SplittingSampler(GeneralSampler(margin, regime)).with_ladder(generator, 3 * budget)
    return _Pilot(splitting, Tally(), splitting.cost) if splitting else None


def _choose(margin: Term, regime: Regime, runs: int | None, method: Method, seed: Seed, budget: float) -> _Pilot:
    """Pilot runs are thrown away afterwards, so that the choice does not bias the estimate."""
    sampler, generator = sampler_for(margin, regime), np.random.default_rng((*seed, 0))
    if runs and method == "plain":
        return _Pilot(sampler, Tally(), sampler.cost)
    plain = _pilot(sampler, budget / 20, generator, min(runs or 32, 512))
    affordable = plain.tally.hits >= 3 if runs else plain.effort < budget * _PRECISION**2
    if method == "plain" or (method == "auto" and affordable):
        return plain
    rare = _for_rare(margin, regime, budget, generator)
    return rare if rare and (method == "rare" or rare.effort <= plain.effort) else plain


def _planned(pilot: _Pilot, runs: int | None, budget: float) -> int:
    if isinstance(pilot.sampler, SplittingSampler):
        return max(math.ceil(runs / POPULATION if runs else budget / pilot.cost), _FEWEST_POPULATIONS)
    wanted = max(pilot.tally.spread / _PRECISION**2, 10_000) if pilot.tally.hits else 100_000
    return runs or int(float(f"{min(wanted, max(budget / pilot.cost, 256)):.2g}"))


def estimates(
    question: Question,
    regime: Regime,
    *,
    runs: int | None = None,
    method: Method = "auto",
    seed: int = 0,
    executor: Executor | None = None,
    budget: float = BUDGET,
) -> Iterator[Estimate]:
    """The estimate so far, after every few blocks of runs."""
    pilot = _choose(question.margin(), regime, runs, method, (seed,), budget)
    sampler, planned = pilot.sampler, _planned(pilot, runs, budget)
    allowed = float(np.median(regime.instances(runs=255).value(question.allowed))) if question.allowed else None
    each = POPULATION if isinstance(sampler, SplittingSampler) else 1
    for blocks, tally in enumerate(tallies(sampler, planned, (seed,), executor)):
        if blocks % _REPORTED and tally.runs < planned:
            continue
        notes = _notes(tally, sampler, allowed) if tally.runs == planned else ()
        yield Estimate(sampler.method, tally.runs * each, tally.mean, *tally.interval(), allowed, planned * each, notes)


def _notes(tally: Tally, sampler: Sampler, allowed: float | None) -> tuple[str, ...]:
    found = {
        "the claim is vacuous here: it allows every run to fail": allowed is not None and allowed >= 1,
        VACUOUS: not tally.hits and sampler.is_vacuous(),
        f"the event is undefined in {tally.undefined:,} runs, which were not counted as failures": tally.undefined,
    }
    return tuple(note for note, applies in found.items() if applies)
