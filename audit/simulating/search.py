"""Climbs through the regimes that the hypotheses allow, towards the one that a judge scores highest."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from audit.claims import Context
from audit.simulating.noises import NOISES
from audit.simulating.regimes import Regime, can_repeat, dimensions, families, numbers, plan_for
from audit.terms import Term, ops
from audit.terms.evaluation import Undefined, Unevaluable

Move = Callable[[Regime], Regime]

_BUILDING = 1_500_000  # steps, for one regime
_SCALES = (1.0, 1.0, 0.3, 3.0, 0.1, 10.0, 0.01, 100.0, 0.001)
_WIDEST = 1e-12, 1e6
_LARGEST_DIMENSION = 24
_EXPLORING = 0.25  # of the budget


class Scored(Protocol):
    @property
    def regime(self) -> Regime: ...

    @property
    def score(self) -> tuple[float, ...]: ...

    @property
    def cost(self) -> float: ...


Trial = TypeVar("Trial", bound=Scored)


@dataclass
class Search(Generic[Trial]):
    context: Context
    judge: Callable[[Regime], Trial]  # raises Unevaluable for a regime that it cannot try
    generator: np.random.Generator
    options: dict[str, Sequence[Any]]  # the values that a field of a regime may take; the first is the likeliest
    longest: int  # no integer is made larger
    trials: list[Trial] = field(default_factory=list)
    spent: float = 0.0

    def __post_init__(self) -> None:
        context = self.context
        self._plan = plan_for(context)
        self._dimensions = dimensions(context)
        laws = [d for d in context.declarations if d.kind == "random" and d.body.op in (ops.sub_gaussian, ops.bounded)]
        noises = [law for law in NOISES.values() if not law.adapts or any(d.adaptive for d in laws)]
        has_vectors = any(d.kind == "free" and not d.symbol.type.is_scalar for d in context.declarations)
        self.options = {
            "noise": noises if laws else noises[:1],
            "boundary": (True, False) if has_vectors else (True,),
            "period": (1, None) if families(context) and can_repeat(context) else (None,),
            "adversary": (None, 1.0, 2.0) if any(d.adaptive for d in families(context)) else (None,),
        } | self.options
        self._has_sets = any(recipe.is_set for recipe in self._plan.recipes.values())
        self._has_vectors = has_vectors

    def run(self, budget: float) -> list[Trial]:
        """Every trial, the best first."""
        while self.spent < _EXPLORING * budget or (not self.trials and self.spent < budget / 2):
            self.attempt(self._random())
        starts = sorted(self.trials, key=lambda trial: trial.score, reverse=True)[:2]
        for number, start in enumerate(starts, 1):
            self._climb(start, budget * (_EXPLORING + 0.15 * number))
        if self.trials:
            self._climb(max(self.trials, key=lambda trial: trial.score), budget)
        return sorted(self.trials, key=lambda trial: trial.score, reverse=True)

    def attempt(self, regime: Regime | None) -> Trial | None:
        self.spent += _BUILDING
        try:
            if regime is None or not regime.is_admissible():
                return None
            trial = self.judge(regime)
        except (Unevaluable, Undefined):
            return None
        self.spent += trial.cost
        self.trials.append(trial)
        return trial

    def _pick(self, values: Sequence[Any]) -> Any:
        return values[self.generator.integers(len(values))]

    def _random(self) -> Regime | None:
        steps = {
            x: self._pick((0, 0, 1, 2, 4) if x in self._dimensions else self._horizons) for x in self._plan.integers
        }
        if (sizes := self._plan.sizes_at(steps, self._pick((2, 2, 4)))) is None:
            return None
        raw = {d.symbol: self._pick(_SCALES) * self._pick((1, 1, 1, -1)) for d in numbers(self.context)}
        chosen = {name: self._pick([*values, *[values[0]] * len(values)]) for name, values in self.options.items()}
        return Regime(self.context, sizes, raw=raw, geometry=int(self.generator.integers(1 << 30)), **chosen)

    @property
    def _horizons(self) -> tuple[int, ...]:
        return (0, 7, 99, 299, 299) if self.longest > 10_000 else (0, 1, 3, 7, 19)

    def _climb(self, best: Trial, until: float) -> None:
        """Try each move in turn, and repeat it for as long as it helps. Smaller moves follow a sweep that fails."""
        reach = 1.0
        while self.spent < until:
            before, moves = best, list(self._moves(reach))
            self.spent += _BUILDING
            for number in self.generator.permutation(len(moves)):
                for move in moves[number]:
                    start = best
                    while self.spent < until and (moved := move(best.regime)) is not best.regime:
                        if not (trial := self.attempt(moved)) or trial.score <= best.score:
                            break
                        best = trial
                    if best is not start:
                        break
            if best is before:
                if reach < 0.2:
                    return
                reach /= 2.5

    def _moves(self, reach: float) -> Iterator[list[Move]]:
        """Groups of alternatives."""
        for declaration in numbers(self.context):
            factors = [8.0**reach, 8.0**-reach]
            yield [_rescaling(declaration.symbol, factor) for factor in self.generator.permutation(factors)]
        for integer in self._plan.integers:
            factor = (2 if integer in self._dimensions else 5) ** reach
            yield [self._resizing(integer, factor), self._resizing(integer, 1 / factor)]
        for name, values in self.options.items():
            yield [
                _setting(name, value) for value in dict.fromkeys([values[0], self._pick(values), self._pick(values)])
            ]
        if self._has_vectors:
            yield [_setting("geometry", int(self.generator.integers(1 << 30)))]
        if self._has_sets:
            members = self._pick((1, 2, 4, 8))
            yield [lambda r: r if r.sizes.members == members else replace(r, sizes=r.sizes._replace(members=members))]

    def _resizing(self, integer: Term, factor: float) -> Move:
        def move(regime: Regime) -> Regime:
            old = regime.sizes.integers
            size = math.ceil(old[integer] * factor + 1e-9) if factor > 1 else math.floor(old[integer] * factor)
            sizes: dict[Term, int] = {}
            for other in self._plan.integers:  # an index follows the horizon that bounds it
                low, high = self._plan.ends(other, sizes)
                largest = _LARGEST_DIMENSION if other in self._dimensions else self.longest
                sizes[other] = int(max(low, min(size if other is integer else old[other], high, largest)))
            return regime if sizes == old else replace(regime, sizes=regime.sizes._replace(integers=sizes))

        return move


def _rescaling(symbol: Term, factor: float) -> Move:
    def move(regime: Regime) -> Regime:
        raw = float(f"{regime.raw[symbol] * factor:.2g}")
        return replace(regime, raw={**regime.raw, symbol: raw}) if _WIDEST[0] <= abs(raw) <= _WIDEST[1] else regime

    return move


def _setting(name: str, value: Any) -> Move:
    return lambda regime: regime if getattr(regime, name) == value else replace(regime, **{name: value})
