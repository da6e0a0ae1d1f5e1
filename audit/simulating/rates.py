"""Hunts for the regime in which an event is most frequent against what a claim allows, and tests it there."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from audit.claims.results.experiments import Experiment
from audit.claims.results.searches import Witness
from audit.simulating.blocks import Sampler, Seed
from audit.simulating.general import GeneralSampler
from audit.simulating.noises import Floats
from audit.simulating.questions import Question
from audit.simulating.regimes import Regime
from audit.simulating.samplers import VACUOUS, allows_adversary, compiled_plan, is_vacuous, sampler_for
from audit.simulating.search import Search
from audit.simulating.splitting import SplittingSampler
from audit.simulating.tallies import CERTIFICATE, ERROR_BUDGET, Tally, detectable
from audit.terms.evaluation import Undefined, Unevaluable

# Budgets, in steps.
_SEARCH, _TRIAL, _DEAREST_TRIAL = 550e6, 2e6, 60e6
_CONFIRMATION, _PURSUIT = 200e6, 4000e6  # the second only while the runs point to a violation
_FINALISTS = 3
_TESTS = 2  # the worst regime that was seen, and the worst in which the event was too rare to be
_RAREST = 1e-15


@dataclass(frozen=True)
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
        ratio = math.log(self.tally.mean / max(self.allowed, 1e-300)) - 1.5 * self.tally.relative_error
        # Near 1 every rate is near what is allowed, and it is the complement that tells.
        return 1.0, ratio * max(1, self.allowed / (1 - self.allowed)) if ratio < 0 else ratio

    @property
    def foreseen(self) -> float:
        """A guess at the logarithm of the same ratio for an event never seen, as if its tail were Gaussian."""
        if self.tally.hits or not _RAREST <= self.allowed < 10 / self.tally.runs or len(self.margins) < 100:
            return -math.inf
        middle, high = ((1 + m) / (1 - m) for m in np.quantile(self.margins, [0.6, 0.98]))  # the ratios of the sides
        if high - middle < 1e-9:
            return -math.inf
        low_score, high_score = map(NormalDist().inv_cdf, (0.6, 0.98))
        distance = high_score + (1 - high) / (high - middle) * (high_score - low_score)
        return float(-(distance**2) / 2 - math.log(self.allowed))


@dataclass(frozen=True)
class Test:
    """Fresh runs in one regime."""

    regime: Regime
    sampler: Sampler
    allowed: float
    tally: Tally

    @property
    def refutes(self) -> bool:
        return self.tally.exceeds(self.allowed, ERROR_BUDGET / _TESTS)


class _Hunt:
    def __init__(self, question: Question, seed: Seed) -> None:
        self._question, self._margin = question, question.margin(cautious=True)
        self._generator = np.random.default_rng(seed)
        plan = compiled_plan(question.context, self._margin)
        options: dict[str, tuple[float | None, ...]] = {}
        if plan:
            options = {"tilt": (1.0, None, None, 0.03, 30.0), "period": (1, 3) if plan.roles.action else (1,)}
            options["adversary"] = (None, 0.0) if allows_adversary(plan, question.context) else (None,)
        self.search = Search(question.context, self._try, self._generator, dict(options), 10**6 if plan else 2000)

    def _try(self, regime: Regime, budget: float = _TRIAL) -> _Trial:
        assert self._question.allowed
        allowed = regime.instances().value(self._question.allowed).item()
        if not allowed < 1:
            raise Unevaluable("the claim says nothing here")
        sampler = sampler_for(self._margin, regime)
        fewest = 64 if regime.tilt else 128
        if sampler.cost * fewest > _DEAREST_TRIAL * (4 if regime.tilt else 1):
            raise Unevaluable("too long a run")
        outcome = sampler(self._generator, int(min(max(budget / sampler.cost, fewest), 2048 * budget / _TRIAL)))
        margins = outcome.margins[~np.isnan(outcome.margins)]
        if not len(margins):
            raise Unevaluable("the event is undefined")
        return _Trial(regime, sampler, max(allowed, 0), Tally.of(outcome.scores), margins, outcome.cost)

    def tests(self) -> Iterator[Test]:
        trials = self.search.run(_SEARCH)
        if not trials:
            return
        finalists = [self._try(trial.regime, 8 * _TRIAL) for trial in trials[:_FINALISTS]]
        best = max(finalists, key=lambda trial: trial.score)
        if not best.tally.hits:  # only plain runs bound the rate of what was never seen
            best = replace(best, sampler=sampler_for(self._margin, replace(best.regime, tilt=None)))
        yield self._test(best, best.sampler)
        rare = max(trials, key=lambda trial: trial.foreseen)
        if isinstance(rare.sampler, GeneralSampler) and rare.foreseen > (0 if best.tally.hits else -10):
            if splitting := SplittingSampler(rare.sampler).with_ladder(self._generator, 2 * _CONFIRMATION):
                yield self._test(rare, splitting)

    def _test(self, trial: _Trial, sampler: Sampler) -> Test:
        test, spent = Test(trial.regime, sampler, trial.allowed, Tally()), 0.0
        runs = max(
            min(sampler.block, int(_CONFIRMATION / 4 / sampler.cost)),
            min(sampler.block, 256 if trial.regime.tilt else 4),
        )
        while not test.refutes and (spent < _CONFIRMATION or (spent < _PURSUIT and _is_suspect(test))):
            outcome = sampler(self._generator, runs)
            test, spent = replace(test, tally=test.tally + Tally.of(outcome.scores)), spent + outcome.cost + _TRIAL
        return test


def _is_suspect(test: Test) -> bool:
    return test.tally.hits > 0 and test.tally.mean > test.allowed * (1 + min(test.tally.relative_error, 1))


def worst_regime(question: Question, seed: Seed) -> Regime | None:
    """After a short search; None if the event was never seen."""
    trials = _Hunt(question, seed).search.run(_SEARCH / 2)
    return trials[0].regime if trials and trials[0].tally.hits else None


def hunt_rate(question: Question, seed: Seed) -> Experiment | None:
    hunt, tests = _Hunt(question, seed), []
    try:
        for test in hunt.tests():
            tests.append(test)
            if test.refutes:
                return _refutation(question, test)
    except (Unevaluable, Undefined):  # many runs can break a hypothesis that a few did not
        pass
    if not tests:
        return None
    worst = max(tests, key=lambda test: test.tally.mean / max(test.allowed, 1e-300))
    return _survival(question, worst, len(hunt.search.trials))


def _counted(question: Question, test: Test) -> str:
    verb, tally = "holds" if question.holds else "fails", test.tally
    if test.sampler.method == "plain":
        return f"the event {verb} in {tally.hits:,} of {tally.runs:,} runs"
    how = "runs of importance sampling" if test.sampler.method == "importance" else "populations, by splitting"
    return f"the event {verb} at a rate of {tally.mean:.3g} in {tally.runs:,} {how}"


def _refutation(question: Question, test: Test) -> Experiment:
    floor, shown = test.tally.floor(ERROR_BUDGET / _TESTS), test.regime.shown()
    digits = next((n for n in range(3, 12) if f"{floor:.{n}g}" != f"{test.allowed:.{n}g}"), 12)
    message = f"{_counted(question, test)}, so with probability above {floor:.{digits}g}; the claim allows {test.allowed:.{digits}g}"
    witness = Witness("probability", message, shown, certificate=CERTIFICATE)
    return Experiment(message, test.tally.runs, witness, test.tally.mean, test.allowed, shown)


def _survival(question: Question, test: Test, regimes: int) -> Experiment:
    tally, allowed, shown = test.tally, test.allowed, test.regime.shown()
    low, high = tally.interval()
    rate = f"{low:.3g} to {high:.3g}" if tally.hits else f"below {high:.2g}"
    against = (
        f"{tally.mean / allowed:.2g} of the {allowed:.3g} allowed"
        if tally.hits and allowed
        else f"{allowed:.3g} allowed"
    )
    parts = [f"in the worst of {regimes} regimes {_counted(question, test)} (95%: {rate}; {against})"]
    if allowed and (seen := detectable(tally, allowed, ERROR_BUDGET / _TESTS)):
        parts.append(f"a rate above {seen / allowed:.3g} times what is allowed would have been seen there")
    else:
        parts.append("these runs were too few to refute it")
    if not tally.hits and is_vacuous(test.sampler):
        parts.append(VACUOUS)
    return Experiment("; ".join(parts), tally.runs, None, tally.mean if tally.hits else None, allowed, shown)
