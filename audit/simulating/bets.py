"""A test of a bound on a probability, on fresh runs in one regime: whether it refutes, and what it shows in words."""

import pickle
from dataclasses import dataclass, field, replace
from decimal import ROUND_FLOOR, Context

from audit.claims.results.experiments import Experiment
from audit.claims.results.searches import Witness
from audit.simulating.blocks import Sampler
from audit.simulating.questions import Question
from audit.simulating.regimes import Regime
from audit.simulating.samplers import VACUOUS
from audit.simulating.tallies import CERTIFICATE, ERROR_BUDGET, Tally, detectable

_LEVEL = ERROR_BUDGET / 2  # a hunt makes at most two tests


@dataclass(frozen=True)
class Test:
    question: Question
    regime: Regime
    sampler: Sampler
    allowed: float
    regimes: int  # from which this one was chosen
    tally: Tally = field(default_factory=Tally)

    @property
    def refutes(self) -> bool:
        return self.tally.exceeds(self.allowed, _LEVEL)

    @property
    def is_suspect(self) -> bool:
        """Whether the runs so far point to a violation."""
        return self.tally.hits > 0 and self.tally.mean > self.allowed * (1 + min(self.tally.relative_error, 1))

    def experiment(self) -> Experiment:
        tally, shown = self.tally, self.regime.shown()
        summary = self._refutation() if self.refutes else self._survival()
        witness = Witness("probability", summary, shown, certificate=CERTIFICATE) if self.refutes else None
        rate, regime = tally.mean if tally.hits else None, pickle.dumps(replace(self.regime))  # without its values
        return Experiment(summary, tally.runs, witness, rate, self.allowed, shown, regime)

    def _counted(self) -> str:
        verb, tally = "holds" if self.question.holds else "fails", self.tally
        if self.sampler.method == "plain":
            return f"the event {verb} in {tally.hits:,} of {tally.runs:,} runs"
        how = "runs of importance sampling" if self.sampler.method == "importance" else "populations, by splitting"
        return f"the event {verb} at a rate of {tally.mean:.3g} in {tally.runs:,} {how}"

    def _refutation(self) -> str:
        floor = self.tally.floor(_LEVEL)
        digits = next((n for n in range(3, 12) if _rounded_down(floor, n) > float(f"{self.allowed:.{n}g}")), 12)
        sure, allowed = f"{_rounded_down(floor, digits):.{digits}g}", f"{self.allowed:.{digits}g}"
        return f"{self._counted()}, so its probability is above {sure}; the claim allows {allowed}"

    def _survival(self) -> str:
        tally, allowed = self.tally, self.allowed
        low, high = tally.interval()
        rate = f"{low:.3g} to {high:.3g}" if tally.hits else f"below {high:.2g}"
        share = f"{tally.mean / allowed:.2g} of the " if tally.hits and allowed else ""
        found = f"in the worst of {self.regimes} regimes {self._counted()} (95%: {rate}; {share}{allowed:.3g} allowed)"
        if not tally.hits and self.sampler.is_vacuous():
            return f"{found}; {self._power()}; {VACUOUS}"
        return f"{found}; {self._power()}"

    def _power(self) -> str:
        if not (seen := detectable(self.tally, self.allowed, _LEVEL)):
            return "these runs were too few to refute it"
        limit = f"{-_rounded_down(-seen / self.allowed, 3):g} times what is allowed" if self.allowed else f"{seen:.2g}"
        return f"a rate above {limit} would have been seen there"


def _rounded_down(number: float, digits: int) -> float:
    return float(Context(digits, ROUND_FLOOR).create_decimal_from_float(number))
