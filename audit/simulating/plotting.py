"""The data for the report's plots."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np

from audit.claims import Claim
from audit.claims.results.experiments import Picture, Series
from audit.simulating.estimating import estimates
from audit.simulating.questions import Question, question_of
from audit.simulating.rates import worst_regime
from audit.simulating.regimes import Regime
from audit.simulating.runs import Run
from audit.simulating.settings import CannotSimulate, regime_for
from audit.simulating.tracing import NOW, Race, along, indices, race_of
from audit.terms import Term, ops, substitute
from audit.terms.evaluation import Undefined, Unevaluable

_SHRUNK = Fraction(3, 5)  # the deliberately wrong bound, as a share of the document's
_LEVELS = (0.3, 0.05, 1e-3, 1e-6, 1e-9, 1e-12)
_POINT_BUDGET = 10e6  # steps
_PATHS, _SET_SIZE = 200, 10
_MOST_CLAIMS = 4


def pictures(claims: Iterable[Claim], *, seed: int) -> list[Picture]:
    """For the first few different events: the miss rate against what is allowed, and both sides over time."""
    found, seen = list[Picture](), set[Question]()
    for claim in claims:
        question = question_of(claim.judgement)
        if question is None or question in seen or len(seen) == _MOST_CLAIMS:
            continue
        seen.add(question)
        with suppress(CannotSimulate, Unevaluable, Undefined):
            plain, race = regime_for(question.context, {}, _SET_SIZE, "gaussian"), race_of(question)
            found += _miss_rates(claim, question, race, plain, seed)
            found += [_paths(claim, race, plain, seed)] if race else []
    return found


def _described(regime: Regime, apart_from: Term | None = None) -> str:
    values = (pair for pair in regime.shown() if apart_from is None or pair[0] != apart_from.name)
    return ", ".join(f"${name}$ = {value}" for name, value in values)


def _miss_rates(claim: Claim, question: Question, race: Race | None, plain: Regime, seed: int) -> Iterator[Picture]:
    assert question.allowed
    levels = [x for x in question.allowed.free if x.type.kind == "real"]
    if len(levels) != 1 or (worst := worst_regime(question, (seed,))) is None:
        return

    def series(label: str, asked: Question, regime: Regime) -> Series:
        points = []
        for level in _LEVELS:
            if (changed := replace(regime, pinned={**regime.pinned, levels[0]: level}, tilt=None)).is_admissible():
                [found] = deque(estimates(asked, changed, seed=seed, budget=_POINT_BUDGET), maxlen=1)
                if not (found.rate and found.allowed):
                    break
                points.append((found.allowed, found.rate, found.low, found.high))
        return Series(
            label, "measured" if asked is question else "wrong", *(tuple(p[i] for p in points[::-1]) for i in range(4))
        )

    curves = [series("a tight regime", question, worst), series("plain settings", question, plain)]
    if race:
        curves.append(series(f"deliberately wrong: {float(_SHRUNK)} × the bound", _shrunk(question, race), worst))
    if xs := sorted({x for curve in curves for x in curve.x}):
        diagonal = Series("what the claim allows", "bound", (xs[0], xs[-1]), (xs[0], xs[-1]))
        caption = f"A point above the diagonal breaks the claim. The tight regime: {_described(worst, levels[0])}."
        title = f"How often it {'holds' if question.holds else 'fails'}"
        drawn = (diagonal, *(curve for curve in curves if curve.x))
        yield Picture(title, caption, "probability allowed", "miss rate", True, drawn, claim.id)


def _shrunk(question: Question, race: Race) -> Question:
    wrong = ops.le(race.low, _SHRUNK * race.high)
    formula = ops.forall(NOW, race.rounds, wrong) if race.throughout else substitute(wrong, {NOW: race.rounds.args[1]})
    return replace(question, formula=formula, holds=False)


def _paths(claim: Claim, race: Race, regime: Regime, seed: int) -> Picture:
    run = Run(regime, np.random.default_rng(seed), _PATHS)
    rounds = indices(run, race.rounds)
    low, high = (np.nan_to_num(along(run, side, rounds)[..., 0]) for side in race[:2])
    least, middle, most, bound = (
        tuple(x.tolist()) for x in (*np.quantile(low, [0, 0.5, 1], axis=1), np.median(high, axis=1))
    )
    times = tuple(map(float, rounds))
    series = [
        Series("the quantity: median, and range", "measured", times, middle, least, most),
        Series("its bound", "bound", times, bound),
    ]
    if np.any(low > float(_SHRUNK) * high):
        wrong = tuple(float(_SHRUNK) * y for y in bound)
        series.append(Series(f"deliberately wrong: {float(_SHRUNK)} × the bound", "wrong", times, wrong))
    caption = f"{_PATHS} runs with {_described(regime)}."
    return Picture("Round by round", caption, "round", "value", False, tuple(series), claim.id)
