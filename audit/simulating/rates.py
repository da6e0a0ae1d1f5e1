"""Hunts for the regime in which an event is most frequent against what a claim allows, and tests it there."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from audit.simulating.bets import Test
from audit.simulating.blocks import Sampler, Seed
from audit.simulating.general import GeneralSampler, Probes
from audit.simulating.moves import LONG_HORIZONS, SHORT_HORIZONS, Space
from audit.simulating.noises import Floats, to_normal
from audit.simulating.questions import Question
from audit.simulating.regimes import Regime
from audit.simulating.runs import Run, can_stop, replays_for
from audit.simulating.samplers import allows_adversary, compiled_plan, sampler_for
from audit.simulating.search import Search
from audit.simulating.splitting import SplittingSampler
from audit.simulating.tallies import Tally
from audit.terms.evaluation import Undefined, Unevaluable

# Budgets, in steps.
_SEARCH, _TRIAL, _DEAREST_TRIAL = 820e6, 2e6, 25e6
_CONFIRMATION, _PURSUIT = 100e6, 4000e6  # the second only while the runs point to a violation
_CLEARLY, _CONVINCING = 1.2, 1e-4  # the search ends at a rate this many times what is allowed, at this level
_PRECISE = 0.025  # a relative error
_TILTS = (1.0, None, 0.03, 30.0)
_THRIFT = 0.01  # the gain in the rate that is worth runs e times as dear
_RAREST, _RARE_TRIES = 1e-15, 3
_REPLAYED, _DEAR_RUN = 6, 5e4  # the rounds and dimensions replayed of a compiled run, or of one with more steps
_QUANTILES = (0.8, 0.99)


@dataclass(frozen=True, eq=False)
class _Trial:
    regime: Regime
    sampler: Sampler
    allowed: float
    tally: Tally
    margins: Floats
    cost: float

    @property
    def score(self) -> tuple[float, ...]:
        """The rate against what is allowed, less for doubt; where there were no events, how near the runs came."""
        if not self.tally.hits:
            return 0.0, float(self.margins.max(initial=-1))
        ratio = math.log(self.tally.mean / max(self.allowed, 1e-300)) - 2 * self.tally.relative_error
        # Near 1 every rate is near what is allowed, and it is the complement that tells.
        ratio *= max(1, self.allowed / (1 - self.allowed)) if ratio < 0 else 1
        return 1.0, ratio - _THRIFT * math.log(self.sampler.cost)

    @cached_property
    def is_violation(self) -> bool:
        return self.tally.exceeds(_CLEARLY * self.allowed, _CONVINCING)

    @property
    def foreseen(self) -> float:
        """A guess at the logarithm of the same ratio for an event never seen, as if its tail were Gaussian."""
        if self.tally.hits or not _RAREST <= self.allowed < 10 / self.tally.runs or len(self.margins) < 100:
            return -math.inf
        middle, high = ((1 + m) / (1 - m) for m in np.quantile(self.margins, _QUANTILES))  # the ratios of the sides
        if high - middle < 1e-9:
            return -math.inf
        low_score, high_score = map(to_normal, _QUANTILES)
        distance = high_score + (1 - high) / (high - middle) * (high_score - low_score)
        return float(-(distance**2) / 2 - math.log(self.allowed))


class _Hunt:
    def __init__(self, question: Question, seed: Seed) -> None:
        self._question, self._margin = question, question.margin(cautious=True)
        self._generator, self._probes = np.random.default_rng(seed), Probes()
        plan = compiled_plan(context := question.context, self._margin)
        self._compiled = plan is not None
        options: dict[str, Sequence[float | None]] = {}
        if plan:
            options = {"tilt": _TILTS if plan.reads_noise else (None,), "period": (1, 3) if plan.roles.action else (1,)}
        free = (plan and allows_adversary(plan, context)) or any(map(can_stop, context.declarations))
        if free and question.allowed and not context.is_random(question.allowed):
            options["adversary"] = (False, True)
        horizons, self._exploring = (LONG_HORIZONS, 0.16) if plan else (SHORT_HORIZONS, 0.35)
        self._share = 0.35 if plan and not plan.reads_noise else 1  # such an event is all but sure, or impossible
        self.search = Search(Space(context, self._generator, options, horizons, question.allowed), self._try)

    def _try(self, regime: Regime, rival: _Trial | None) -> _Trial:
        """A few runs, and several times as many if they might beat the rival."""
        assert self._question.allowed
        allowed = regime.instances().value(self._question.allowed).item()
        if not allowed < 1:
            raise Unevaluable("the claim says nothing here")
        sampler = sampler_for(self._margin, regime, self._probes)
        fewest = 64 if regime.tilt else 128
        if not self._compiled and sampler.cost * fewest > _DEAREST_TRIAL:
            fewest = 32  # the evaluator's horizons are short, and a gross slip beyond them shows in few runs
        if sampler.cost * fewest > _DEAREST_TRIAL * (4 if regime.tilt else 1):
            raise Unevaluable("too long a run")
        runs = int(min(max(_TRIAL / sampler.cost, fewest), 2048))
        trial = self._more(_Trial(regime, sampler, max(allowed, 0), Tally(), np.empty(0), 0), runs)
        if not len(trial.margins):
            raise Unevaluable("the event is undefined")
        doubt = trial.tally.relative_error
        if rival and trial.tally.hits and doubt > _PRECISE and (1, trial.score[1] + 3 * doubt) > rival.score:
            trial = self._more(trial, 3 * runs)
        if trial.is_violation:
            self._check(trial)
        return trial

    def _check(self, trial: _Trial, *, thoroughly: bool = False) -> None:
        """Rounding never refutes. High precision is slow, so the search itself makes do with short runs."""
        assert self._question.allowed
        regime, sizes = trial.regime, trial.regime.sizes
        accurate = Run(regime, self._generator, 1).is_accurate(self._question.allowed)
        is_general = isinstance(trial.sampler, GeneralSampler)
        accurate = accurate and (is_general or trial.sampler.is_accurate())
        if not is_general or (trial.sampler.cost > _DEAR_RUN and not thoroughly):
            short = sizes._replace(integers={x: min(size, _REPLAYED) for x, size in sizes.integers.items()})
            regime = replace(regime, sizes=short, adversary=False)
        replays = replays_for(regime, self._question.formula) if thoroughly else 3
        if not (accurate and GeneralSampler(self._margin, regime, self._probes).is_accurate(replays)):
            raise Unevaluable("floats are too coarse here")

    def _more(self, trial: _Trial, runs: int) -> _Trial:
        outcome = trial.sampler(self._generator, runs)
        margins = np.append(trial.margins, outcome.margins[~np.isnan(outcome.margins)])
        return replace(
            trial, tally=trial.tally + Tally.of(outcome.scores), margins=margins, cost=trial.cost + outcome.cost
        )

    def tests(self) -> Iterator[Test]:
        """At most two: in the worst regime that was seen, and the worst in which the event was too rare to be."""
        trials = self.search.run(_SEARCH * self._share, self._exploring)
        if not trials:
            return
        best = trials[0]
        if not best.tally.hits or best.tally.spread > 1 / best.tally.mean:  # the tilt does not help
            best = replace(best, sampler=sampler_for(self._margin, replace(best.regime, tilt=None)))
        yield self._test(best, best.sampler)
        if self._compiled:
            return
        if found := self._rarest_violation(trials, -2 if best.tally.hits else -math.inf):
            yield self._test(*found)

    def _rarest_violation(self, trials: list[_Trial], least: float) -> tuple[_Trial, Sampler] | None:
        """Of a few regimes where the event was too rare to be seen, the one where splitting finds it likeliest."""
        unseen = sorted(trials, key=lambda trial: trial.foreseen, reverse=True)
        by_size = {tuple(t.regime.sizes.integers.values()): t for t in reversed(unseen) if t.foreseen > least}
        found = []
        for trial in [trial for trial in unseen if trial in by_size.values()][:_RARE_TRIES]:
            plain = GeneralSampler(self._margin, trial.regime)
            rarest = trial.allowed * math.exp(max(least, -5))
            if splitting := SplittingSampler(plain).with_ladder(self._generator, _CONFIRMATION, rarest):
                found.append((trial, splitting))
        return max(found, key=lambda pair: pair[1].guess / pair[0].allowed, default=None)

    def _test(self, trial: _Trial, sampler: Sampler) -> Test:
        test, spent = Test(self._question, trial.regime, sampler, trial.allowed, len(self.search.trials)), 0.0
        runs = max(
            min(sampler.block, int(_CONFIRMATION / 4 / sampler.cost)),
            min(sampler.block, 256 if trial.regime.tilt else 4),
        )
        while not test.refutes and (spent < _CONFIRMATION or (spent < _PURSUIT and test.is_suspect)):
            outcome = sampler(self._generator, runs)
            test, spent = replace(test, tally=test.tally + Tally.of(outcome.scores)), spent + outcome.cost + _TRIAL
        if test.refutes:
            self._check(trial, thoroughly=True)
        return test


@lru_cache(maxsize=16)  # a proof often states one event in two ways
def hunt_rate(question: Question, seed: Seed) -> Test | None:
    """The test that refutes the claim, or else the one that came nearest."""
    tests = []
    with suppress(Unevaluable, Undefined):  # many runs can break a hypothesis that a few did not
        for test in _Hunt(question, seed).tests():
            if test.refutes:
                return test
            tests.append(test)
    return max(tests, key=lambda test: test.tally.mean / max(test.allowed, 1e-300), default=None)
