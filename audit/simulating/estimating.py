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


def _pilot(sampler: Sampler, budget: float, generator: np.random.Generator) -> _Pilot:
    wanted, tally, cost = int(min(max(budget / sampler.cost, 32), 20_000)), Tally(), 0.0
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
        return min((p for p in pilots if p.tally.hits >= _COMMON), key=lambda p: p.tally.spread * p.cost, default=None)
    splitting = SplittingSampler(GeneralSampler(margin, regime)).with_ladder(generator, budget / 2)
    return _Pilot(splitting, Tally(), splitting.cost) if splitting else None


def _choose(
    margin: Term, regime: Regime, runs: int | None, method: Method, seed: Seed, budget: float
) -> tuple[Sampler, int]:
    """Both come from pilot runs that are then thrown away, so that the estimate has no bias."""
    sampler, generator = sampler_for(margin, regime), np.random.default_rng((*seed, 0))
    if runs and method == "plain":
        return sampler, runs
    best = _pilot(sampler, budget / 20, generator)
    too_dear = not runs and best.tally.spread * best.cost > 2 * budget * _PRECISION**2
    if method == "rare" or (method == "auto" and (best.tally.hits < _COMMON or too_dear)):
        rare = _for_rare(margin, regime, budget, generator)
        if rare and (
            method == "rare"
            or best.tally.hits < _COMMON
            or rare.tally.spread * rare.cost < best.tally.spread * best.cost
        ):
            best = rare
    if isinstance(best.sampler, SplittingSampler):
        return best.sampler, max(math.ceil(runs / POPULATION if runs else budget / best.cost), _FEWEST_POPULATIONS)
    wanted = min(
        max(best.tally.spread / _PRECISION**2, 10_000),
        max(budget / best.cost, 256),
        1e5 if best.tally.hits == 0 else 1e9,
    )
    return best.sampler, runs or int(float(f"{wanted:.2g}"))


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
    """The estimate so far, after each block of runs."""
    sampler, planned = _choose(question.margin(), regime, runs, method, (seed,), budget)
    allowed = float(regime.instances(runs=256).value(question.allowed).mean()) if question.allowed else None
    each = POPULATION if isinstance(sampler, SplittingSampler) else 1
    for tally in tallies(sampler, planned, (seed,), executor):
        notes = _notes(tally, sampler, allowed) if tally.runs == planned else ()
        allowed = allowed and float(f"{allowed:.12g}")
        yield Estimate(sampler.method, tally.runs * each, tally.mean, *tally.interval(), allowed, planned * each, notes)


def _notes(tally: Tally, sampler: Sampler, allowed: float | None) -> tuple[str, ...]:
    found = {
        "the claim is vacuous here: it allows every run to fail": allowed is not None and allowed >= 1,
        VACUOUS: not tally.hits and sampler.is_vacuous(),
        f"the event is undefined in {tally.undefined:,} runs, which were not counted as failures": tally.undefined,
    }
    return tuple(note for note, applies in found.items() if applies)
