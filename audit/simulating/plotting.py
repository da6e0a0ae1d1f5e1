"""The data for the report's plots."""

import operator
import re
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Literal

import numpy as np

from audit.claims.results.experiments import Picture, Series
from audit.simulating.estimating import estimates
from audit.simulating.noises import Floats
from audit.simulating.questions import Question
from audit.simulating.regimes import Regime
from audit.simulating.runs import Run
from audit.simulating.samplers import sampler_for
from audit.simulating.settings import CannotSimulate, regime_for
from audit.simulating.tracing import NOW, Race, along, indices, race_of
from audit.terms import Term, ops, substitute
from audit.terms.evaluation import Undefined, Unevaluable

_SHRUNK = Fraction(3, 5)  # the deliberately wrong bound, as a share of the document's
_WRONG = f"deliberately wrong: {float(_SHRUNK)} × the bound"
_LEVELS = (0.3, 0.05, 1e-3, 1e-6, 1e-9, 1e-12)
_POINT_BUDGET, _DEAREST_RUN = 10e6, 1e5  # steps
_DECIMAL = re.compile(r"-?[\d.]+")
_VAGUE = 5  # the ratio of an interval's ends
_PATHS, _SET_SIZE = 200, 10
_FEWEST_ROUNDS, _MOST_ROUNDS = 20, 200
_SHORT_TERM, _SHORT_VALUE = 30, 40  # what is larger is not spelt out: in nodes, and in characters


def plot(question: Question, worst: Regime | None, *, refuted: bool, seed: int) -> list[Picture]:
    """The miss rate against what is allowed, and both sides over time. The event was seen in the regime `worst`."""
    race, found = race_of(question), list[Picture | None]()
    with suppress(CannotSimulate, Unevaluable, Undefined):
        plain = regime_for(question.context, {}, _SET_SIZE, "gaussian")
        if worst and (refuted or not race):
            found.append(_miss_rates(question, None, worst, plain, seed))
        elif worst and race:
            found.append(_miss_rates(question, race, _affordable(question, race, worst), plain, seed))
        if race and worst and refuted and (short := _watchable(race, worst)):
            failing = _paths("Where it fails, round by round", race, short, seed, teaches=False)
            side, bound = failing.series
            found.append(failing if any(map(operator.gt, side.high, bound.y)) else None)
        if race:
            found.append(_paths("Plain settings, round by round", race, plain, seed, teaches=not refuted))
    return [picture for picture in found if picture]


def _described(regime: Regime, apart_from: Term | None = None) -> str:
    """Each value with its comma or full stop, which must not move to the next line alone."""
    pairs = [pair for pair in regime.shown() if apart_from is None or pair[0] != apart_from.name]
    marks = "," * (len(pairs) - 1) + "."
    return " ".join(_value(*pair, mark) for pair, mark in zip(pairs, marks, strict=False))


def _value(name: str, value: str, mark: str) -> str:
    if _DECIMAL.fullmatch(value):
        return f"${name} = {value}{mark}$"
    value = value if len(value) <= _SHORT_VALUE else "as the search chose it"
    return f"${name}$ {value}{mark}" if value[0].isalpha() else f"${name}$ = {value}{mark}"


def _miss_rates(question: Question, race: Race | None, worst: Regime, plain: Regime, seed: int) -> Picture | None:
    assert question.allowed
    if len(levels := [x for x in question.allowed.free if x.type.kind == "real"]) != 1:
        return None

    def curve(label: str, kind: Literal["measured", "wrong"], asked: Question, regime: Regime) -> Series:
        points = _rates(asked, (regime.pinning(levels[0], level) for level in _LEVELS), seed)
        return Series(label, kind, *(tuple(point[i] for point in points) for i in range(4)))

    curves = [
        curve("a hard regime", "measured", question, replace(worst, tilt=None)),
        curve("plain settings", "measured", question, plain),
    ]
    if race:
        curves.append(curve(_WRONG, "wrong", _shrunk(question, race), replace(worst, tilt=None)))
    if not (xs := sorted({x for curve in curves for x in curve.x})):
        return None
    diagonal = Series("what the claim allows", "bound", (xs[0], 1), (xs[0], 1))
    caption = f"A point above the diagonal breaks the claim. The hard regime has {_described(worst, levels[0])}"
    title = f"How often it {'holds' if question.holds else 'fails'}"
    drawn = (diagonal, *(curve for curve in curves if curve.x))
    return Picture(title, caption, "probability allowed", "miss rate", True, drawn, "")


def _rates(question: Question, regimes: Iterable[Regime], seed: int) -> list[tuple[float, float, float, float]]:
    """What is allowed, and the rate with its interval, up to the first regime in which it is too rare to measure."""
    points = []
    for regime in filter(Regime.is_admissible, regimes):
        [found] = deque(estimates(question, regime, seed=seed, budget=_POINT_BUDGET), maxlen=1)
        if found.method != "plain" and found.high > _VAGUE * found.low:
            break  # a few heavy weights carry it, so it is probably far too low
        if found.allowed and (found.rate or found.high < found.allowed):
            points.append((found.allowed, found.rate, found.low, found.high))
        if not found.rate:
            break
    return sorted(points)


def _shrunk(question: Question, race: Race) -> Question:
    wrong = ops.le(race.low, _SHRUNK * race.high)
    formula = ops.forall(NOW, race.rounds, wrong) if race.throughout else substitute(wrong, {NOW: race.rounds.args[1]})
    return replace(question, formula=formula, holds=False)


def _watchable(race: Race, regime: Regime) -> Regime | None:
    """The regime with enough rounds to draw a line through, unless it has too many, or an adversary."""
    rounds = regime.sizes.integers.get(race.rounds.args[1])
    if regime.adversary or rounds is None or rounds > _MOST_ROUNDS:
        return None
    return _with_horizon(race, regime, max(rounds, _FEWEST_ROUNDS))


def _affordable(question: Question, race: Race, regime: Regime) -> Regime:
    """The regime, cut short if a dozen estimates there would take seconds."""
    rounds = regime.sizes.integers.get(race.rounds.args[1], 0)
    share = _DEAREST_RUN / sampler_for(question.margin(), replace(regime, tilt=None)).cost
    shorter = max(int(float(f"{share * rounds:.1g}")), _FEWEST_ROUNDS)
    return (shorter < rounds and _with_horizon(race, regime, shorter)) or regime


def _with_horizon(race: Race, regime: Regime, rounds: int) -> Regime | None:
    sizes = regime.sizes._replace(integers=regime.sizes.integers | {race.rounds.args[1]: rounds})
    return changed if (changed := replace(regime, sizes=sizes, patience=None)).is_admissible() else None


def _paths(title: str, race: Race, regime: Regime, seed: int, *, teaches: bool) -> Picture:
    """`teaches` adds a wrong bound, to show what a failure would look like."""
    run = Run(regime, np.random.default_rng(seed), _PATHS)
    rounds = indices(run, race.rounds)
    low, high = (np.nan_to_num(along(run, side, rounds)[..., 0]) for side in (race.low, race.high))
    times, bound = _listed(np.array(rounds, dtype=float)), np.median(high, axis=1)
    middle, least, most = map(_listed, np.quantile(low, [0.5, 0, 1], axis=1))
    name = f"${race.low}$" if race.low.size <= _SHORT_TERM else "the bounded side"
    series = [
        Series(f"{name}: median, and range", "measured", times, middle, least, most),
        Series("its bound", "bound", times, _listed(bound)),
    ]
    if teaches and np.any(low > float(_SHRUNK) * high):
        series.append(Series(_WRONG, "wrong", times, _listed(float(_SHRUNK) * bound)))
    return Picture(title, f"{_PATHS} runs with {_described(regime)}", "round", "value", False, tuple(series), "")


def _listed(values: Floats) -> tuple[float, ...]:
    return tuple(values.tolist())
