"""The regimes of a context as a space to be searched: points at random, and steps from one to another."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any, TypeVar

import numpy as np

from audit.claims import Context
from audit.simulating.laws import CLASSES
from audit.simulating.noises import NOISES
from audit.simulating.regimes import Regime, can_repeat, dimensions, families, numbers, plan_for
from audit.terms import Term
from audit.terms.evaluation import Undefined, Unevaluable

Option = TypeVar("Option")
Move = Callable[[Regime], Regime]  # it returns the very same regime if it has nowhere to go

# To start from, and then the longest that a search may reach.
SHORT_HORIZONS, LONG_HORIZONS = (1, 2, 4, 8, 20, 60, 2000), (1, 10, 300, 1000, 3000, 10**6)
_DIMENSIONS = (1, 1, 2, 3, 5, 24)
_SCALES = (1.0, 1.0, 0.3, 3.0, 0.1, 10.0, 0.01, 100.0, 0.001)
_SIGNS = (1, 1, 1, 1, 1, -1)
_WIDEST = 1e-12, 1e6
_LEVELS = (0.5, 0.5, 0.2, 0.05, 0.01, 0.9, 1e-4, 1e-8, 1e-12)
_BELOW_ATOMS = (0.93, 0.75, 0.45, 0.22, 0.09)
_PATIENCE = 1500
_WIDER, _WIDE_HORIZON = (3, 8), 1500
_GRID = np.array([float(f"{x:.2g}") for x in np.geomspace(1e-12, 1e4, 500)])


@dataclass
class Space:
    context: Context
    generator: np.random.Generator
    options: dict[str, Sequence[Any]]  # the values that a field of a regime may take, the plainest first
    horizons: Sequence[int]
    level: Term | None = None  # a probability that a claim allows; it tells little unless this is moderate

    def __post_init__(self) -> None:
        context = self.context
        self._plan, self._dimensions = plan_for(context), dimensions(context)
        self._numbers = [declaration.symbol for declaration in numbers(context)]
        self._levers = [x for x in self._numbers if self.level and x in context.reach(self.level.free)]
        self._has_vectors = any(d.kind == "free" and not d.symbol.type.is_scalar for d in context.declarations)
        laws = [d for d in context.declarations if d.kind == "random" and d.body.op in CLASSES]
        noises = [law for law in NOISES.values() if not law.adapts or any(d.adaptive for d in laws)]
        self.options = {
            "noise": noises if laws else noises[:1],
            "boundary": (True, False) if self._has_vectors else (True,),
            "period": (1, None) if families(context) and can_repeat(context) else (None,),
            "tilt": (None,),
        } | self.options

    def _pick(self, values: Sequence[Option]) -> Option:
        return values[int(self.generator.integers(len(values)))]

    def _sizes(self, integer: Term) -> Sequence[int]:
        return _DIMENSIONS if integer in self._dimensions else self.horizons

    def _seed(self) -> int:
        return int(self.generator.integers(1 << 30))

    def random(self) -> Regime | None:
        steps = {x: self._pick(self._sizes(x)[:-1]) - 1 for x in self._plan.integers}
        if (sizes := self._plan.sizes_at(steps, self._pick((2, 2, 4)))) is None:
            return None
        raw = {x: self._pick(_SCALES) * self._pick(_SIGNS) for x in self._numbers}
        chosen = {name: self._pick([*values, *[values[0]] * len(values)]) for name, values in self.options.items()}
        chosen["tilt"] = self.options["tilt"][0]
        regime = Regime(self.context, sizes, raw=raw, geometry=self._seed(), patience=_PATIENCE, **chosen)
        return self._levelled(regime, self._pick(_LEVELS), self._levers)

    def _levelled(self, regime: Regime, wanted: float, levers: Sequence[Term]) -> Regime:
        """The regime with one of these numbers set so that the level comes as near as it can to what is wanted."""
        if self.level and levers:
            lever = self._pick(levers)
            grid = np.copysign(_GRID, regime.raw[lever])
            with suppress(Unevaluable, Undefined), np.errstate(all="ignore"):
                levels = replace(regime, raw={**regime.raw, lever: grid}).instances().value(self.level).ravel()
                distances = np.where((levels > 0) & (levels < 1), np.abs(np.log(levels / wanted)), np.inf)
                if len(levels) == len(grid) and distances.min() < np.inf:
                    return _with_raw(lever, float(grid[distances.argmin()]))(regime)
        return regime

    def _at_same_level(self, move: Move, symbol: Term) -> Move:
        """The move, with another number making up for its effect on the level."""
        level, levers = self.level, [x for x in self._levers if x is not symbol]
        if not (level and levers and symbol in self.context.reach(level.free)):
            return move

        def compensated(regime: Regime) -> Regime:
            moved, before = move(regime), regime.instances().value(level).item()
            return regime if moved is regime else self._levelled(moved, before, levers)

        return self._pick((compensated, compensated, move))

    def kinds(self) -> Iterator[tuple[float, Callable[[], list[Move]]]]:
        """Each kind of move: how promising it is at first, and what draws the alternatives to try."""
        for symbol in self._numbers:
            yield 1.0, partial(self._either_way, _rescaling, symbol, (3.0, 5.0, 10.0))
            yield 0.2, partial(self._either_way, _rescaling, symbol, (1.3, 1.7))
            yield 0.2, partial(self._leap, symbol)
        for symbol in self._plan.integers:
            yield 0.8, partial(self._either_way, self._resizing, symbol, (1.5, 3.0))
        if small := [x for x in self._plan.integers if x in self._dimensions]:
            yield 1.5, lambda: [self._resizing(self._pick(small), 0)]
        for name, values in self.options.items():
            if len(values) > 1:
                yield 0.6, partial(self._switches, name, values)
        if self._has_vectors:
            yield 0.3, lambda: [_setting("geometry", self._seed())]
        if any(recipe.is_set for recipe in self._plan.recipes.values()):
            yield 0.3, lambda: [_with_members(self._pick((1, 2, 4, 8)))]

    def _either_way(self, change: Callable[[Term, float], Move], symbol: Term, factors: Sequence[float]) -> list[Move]:
        factor = self._pick(factors) ** self._pick((1, -1))
        return [self._at_same_level(change(symbol, way), symbol) for way in (factor, 1 / factor)]

    def _leap(self, symbol: Term) -> list[Move]:
        return [_with_raw(symbol, self._pick((*_SCALES, 1e-9)) * self._pick(_SIGNS))]

    def _switches(self, name: str, values: Sequence[Any]) -> list[Move]:
        return [_setting(name, value) for value in dict.fromkeys([values[0], self._pick(values[1:])])]

    def lengthened(self, regime: Regime, factor: float = 3) -> Regime:
        for horizon in (x for x in self._plan.integers if x not in self._dimensions):
            regime = self._at_same_level(self._resizing(horizon, factor), horizon)(regime)
        return regime

    def widened(self, regime: Regime) -> Iterator[Regime]:
        """In more dimensions. A climb favours one, where bounds are tightest but a lost factor d cannot show."""
        for wanted in _WIDER if self._dimensions else ():
            for x, size in regime.sizes.integers.items():
                factor = wanted / max(size, 1) if x in self._dimensions else min(_WIDE_HORIZON / max(size, 1), 1)
                regime = self._resizing(x, factor)(regime)
            yield _with_members(2 * wanted)(replace(regime, boundary=True, adversary=False, noise=NOISES["gaussian"]))

    def corners(self, regime: Regime) -> Iterator[Regime]:
        """The shortest runs, with laws on two points. They fail only at levels just below the mass of an atom."""
        for integer in self._plan.integers if self._levers else ():
            regime = self._resizing(integer, 0)(regime)
        shortest = replace(regime, tilt=None, adversary=False, boundary=True)
        sizes = dict.fromkeys([shortest, self.lengthened(shortest, 2)]) if self._levers else {}
        laws = [law for law in self.options["noise"] if law.top_chance] or [regime.noise]
        for short, law, level in product(sizes, laws, _BELOW_ATOMS):
            yield self._levelled(replace(short, noise=law), level, self._levers)

    def simplifications(self) -> Iterator[Move]:
        """Towards values that a reader would have chosen."""
        yield from (_setting(name, values[0]) for name, values in self.options.items() if name != "tilt")
        yield from (_with_raw(x, raw) for x in self._numbers for raw in (0.1, 1.0))
        yield from (self._resizing(x, factor) for x in self._plan.integers for factor in (0, 0.1, 0.5))
        yield from (_with_members(2), _setting("tilt", None))

    def _resizing(self, integer: Term, factor: float) -> Move:
        def move(regime: Regime) -> Regime:
            old, sizes = regime.sizes.integers, dict[Term, int]()
            size = _rounded(max(old[integer] * factor, old[integer] + 1) if factor > 1 else old[integer] * factor)
            for other in self._plan.integers:  # an index follows the horizon that bounds it
                low, high = self._plan.ends(other, sizes)
                sizes[other] = int(
                    max(low, min(size if other is integer else old[other], high, self._sizes(other)[-1]))
                )
            return _setting("sizes", regime.sizes._replace(integers=sizes))(regime)

        return move


def _rounded(number: float) -> float:
    return float(f"{number:.2g}")


def _with_raw(symbol: Term, raw: float) -> Move:
    allowed = _WIDEST[0] <= abs(raw) <= _WIDEST[1]
    return lambda regime: _setting("raw", {**regime.raw, symbol: raw})(regime) if allowed else regime


def _rescaling(symbol: Term, factor: float) -> Move:
    def move(regime: Regime) -> Regime:
        """Near a limit a raw number hardly moves the value, so it is scaled until it does."""
        with suppress(Unevaluable, Undefined):
            before = regime.instances().value(symbol).item()
            for power in 1, 3, 6:
                moved = _with_raw(symbol, _rounded(float(regime.raw[symbol]) * factor**power))(regime)
                if not math.isclose(moved.instances().value(symbol).item(), before, rel_tol=0.15):
                    return moved
        return regime

    return move


def _with_members(members: int) -> Move:
    return lambda regime: _setting("sizes", regime.sizes._replace(members=members))(regime)


def _setting(name: str, value: Any) -> Move:
    return lambda regime: regime if getattr(regime, name) == value else replace(regime, **{name: value})
