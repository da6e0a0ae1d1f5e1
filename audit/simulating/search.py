"""Climbs through the regimes that the hypotheses allow, towards the one that a judge scores highest."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

import numpy as np

from audit.simulating.moves import Space
from audit.simulating.regimes import Regime
from audit.terms.evaluation import Undefined, Unevaluable
from audit.terms.evaluation.values import TooLarge

_BUILDING, _GIVING_UP = 2.5e6, 60e6  # steps, for one regime and for a run that exhausts its patience
# Of what exploring leaves: the share spent by the end of a climb from each of the best two, and of each later stage.
_STARTS, _STAGES = (0.12, 0.24), (0.46, 0.7, 1.0)
_SMALL_LOSS, _DEAR = 0.1, 0.05


class Scored(Protocol):
    @property
    def regime(self) -> Regime: ...

    @property
    def score(self) -> tuple[float, ...]: ...

    @property
    def cost(self) -> float: ...

    @property
    def is_violation(self) -> bool:
        """Whether fresh runs there can be expected to refute the claim."""


Trial = TypeVar("Trial", bound=Scored)


@dataclass
class Search(Generic[Trial]):
    space: Space
    # From a regime and the trial that it must beat. Raises Unevaluable for a regime that it cannot try.
    judge: Callable[[Regime, Trial | None], Trial]
    trials: list[Trial] = field(default_factory=list)
    _spent: float = 0.0
    _too_large: list[Regime] = field(default_factory=list)

    def run(self, budget: float, exploring: float) -> list[Trial]:
        """The trials, the best first. The search ends at a plain violation, and makes it as simple as it can."""
        self._explore(budget, exploring)
        for start, share in zip(self._ranked(), _STARTS, strict=False):
            self._climb(start, budget * (exploring + (1 - exploring) * share))
        for share in _STAGES if self.trials else ():
            self._probe(self.space.widened(self._ranked()[0].regime))
            self._climb(self._lengthened(self._ranked()[0]), budget * (exploring + (1 - exploring) * share))
        if self.trials:
            self._probe(self.space.corners(self._ranked()[0].regime))
        return [self._simplified(self.trials[-1])] if self._is_done(math.inf) else self._ranked()

    def _explore(self, budget: float, share: float) -> None:
        """Random regimes, but none as large as one that proved dear, so that steps are left for the climb."""
        dear: list[Regime] = []
        while not self._is_done(budget * (share if self.trials else 0.5)):
            regime, before = self.space.random(), self._spent
            self._attempt(None if regime and any(map(regime.is_as_large_as, dear)) else regime, None)
            if regime and self.trials and self._spent - before > _DEAR * budget:
                dear.append(regime)

    def _ranked(self) -> list[Trial]:
        return sorted(self.trials, key=lambda trial: trial.score, reverse=True)

    def _is_done(self, until: float) -> bool:
        return self._spent >= until or bool(self.trials and self.trials[-1].is_violation)

    def _attempt(self, regime: Regime | None, rival: Trial | None) -> Trial | None:
        self._spent += _BUILDING
        try:
            if regime is None or any(map(regime.is_as_large_as, self._too_large)) or not regime.is_admissible():
                return None
            trial = self.judge(regime, rival)
        except (Unevaluable, Undefined) as error:
            if regime and isinstance(error, TooLarge):
                self._spent += _GIVING_UP
                self._too_large.append(regime)
            return None
        self._spent += trial.cost
        self.trials.append(trial)
        return trial

    def _probe(self, regimes: Iterable[Regime]) -> None:
        for regime in regimes:
            if not self._is_done(math.inf):
                self._attempt(regime, None)

    def _climb(self, best: Trial, until: float) -> None:
        """A move that helps is repeated, and wakes the other kinds; a kind that fails is put off."""
        kinds = list(self.space.kinds())
        favour = np.array([weight for weight, _ in kinds])
        while kinds and not self._is_done(until):
            kind = int(np.argmax(favour * self.space.generator.uniform(1, 2, len(kinds))))
            start, self._spent = best, self._spent + _BUILDING / 10
            for move in kinds[kind][1]():
                while not self._is_done(until) and (moved := move(best.regime)) is not best.regime:
                    if not (trial := self._attempt(moved, best)) or trial.score <= best.score:
                        break
                    best = trial
                if best is not start:
                    break
            favour *= 1 if best is start else 1.3
            favour[kind] = favour[kind] / 3 if best is start else 0.5

    def _lengthened(self, best: Trial) -> Trial:
        """The same with longer horizons, even at a small loss: other values may only pay in a long run."""
        regime = self.space.lengthened(best.regime)
        longer = None if regime is best.regime or self._is_done(math.inf) else self._attempt(regime, best)
        return longer if longer and longer.score > (*best.score[:-1], best.score[-1] - _SMALL_LOSS) else best

    def _simplified(self, best: Trial) -> Trial:
        for move in self.space.simplifications():
            if (moved := move(best.regime)) is not best.regime and (trial := self._attempt(moved, None)):
                best = trial if trial.is_violation else best
        return best
