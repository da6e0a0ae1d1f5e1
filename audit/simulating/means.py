"""Hunts for a regime that breaks a relation between probabilities and expectations, each of them estimated."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from audit.claims import Context
from audit.claims.results.experiments import Experiment
from audit.claims.results.searches import Witness
from audit.simulating.blocks import Seed
from audit.simulating.general import GeneralSampler
from audit.simulating.moments import is_nonnegative, moment_bound
from audit.simulating.moves import SHORT_HORIZONS, Space
from audit.simulating.noises import Floats
from audit.simulating.questions import Question, averages, has_draws
from audit.simulating.regimes import Regime
from audit.simulating.runs import Run, replays_for
from audit.simulating.search import Search
from audit.simulating.tallies import CERTIFICATE, ERROR_BUDGET
from audit.stressing.functions import is_coefficient
from audit.terms import Term, fresh, ops
from audit.terms.evaluation import Undefined, Unevaluable
from audit.terms.integration.enclosures import Interval, enclosure

_SEARCH, _CONFIRMATION, _PURSUIT = 450e6, 150e6, 2000e6  # in steps
_PILOT = 1000  # runs
_ORDERS = (8, 24)  # of the moments that bound the tails
_SHORT = 40  # a larger term is not spelt out in a message
_ROUNDING = 1e-9


@dataclass(frozen=True)
class _Mean:
    """What is known of a mean before the runs that count: the window to which they are clipped, and the most by which
    what lies below it, or above it, can move the mean.
    """

    window: Interval
    beyond: Interval
    centre: float
    variance: float

    def bounds(self, runs: float, budget: float) -> Interval:
        """Maurer and Pontil's empirical Bernstein bound; each end is wrong with probability at most `budget`."""
        level, (low, high) = math.log(2 / budget), self.window
        error = math.sqrt(2 * self.variance * level / runs) + 7 * (high - low) * level / (3 * (runs - 1))
        error += _ROUNDING * max(-low, high)
        return Interval(
            max(self.centre - error, low) - self.beyond.low, min(self.centre + error, high) + self.beyond.high
        )


@dataclass(frozen=True)
class _Trial:
    regime: Regime
    means: dict[Term, _Mean]
    score: tuple[float, ...]  # the margin that many runs would be sure of, and the one estimated
    cost: float
    is_violation: bool


class _Hunt:
    def __init__(self, context: Context, relation: Term, seed: Seed) -> None:
        self._context, self._relation, self._generator = context, relation, np.random.default_rng(seed)
        self._estimated = _outermost(relation)
        self._budget = ERROR_BUDGET / (2 * len(self._estimated))
        self.search = Search(Space(context, self._generator, {}, SHORT_HORIZONS), self._try)

    def _run(self, regime: Regime, runs: int) -> Run:
        root = regime.instances().evaluator.root
        times = {root.integer(x.args[1]) if x.op is ops.expectation_given else None for x in self._estimated}
        if len(times) > 1:
            raise Unevaluable("the expectations are given different pasts")
        return Run(regime, self._generator, runs, shared=times.pop())

    def _event_margin(self, event: Term, holds: bool) -> Term:
        return Question(self._context, event, holds, None).margin(cautious=True)

    def _samples(self, run: Run, average: Term, *, surely: bool = True) -> Floats:
        term = average.args[0]
        if average.op is ops.probability:  # the runs in which it surely holds, or else surely does not fail
            term = self._event_margin(term, surely)
        values = run.per_run(term)
        if not np.isfinite(values).all():
            raise Unevaluable(f"{average:brief} is undefined in some runs")
        return 1.0 * ((values > 0) == surely) if average.op is ops.probability else values

    def _mean(self, run: Run, average: Term) -> _Mean:
        values, integrand = self._samples(run, average), average.args[0]
        if average.op is ops.probability:
            return _Mean(Interval(0, 1), Interval(0, 0), float(values.mean()), float(values.var()))
        context = self._context if run.regime.reacts else _in_advance(self._context)
        tails = []  # each: a size, and the most that values beyond it add to the mean
        for order in (None, *_ORDERS) if average.op is ops.expectation else ():
            if (bound := moment_bound(context, integrand, order)) and math.isfinite(size := run.value(bound).item()):
                tails.append((size, 0.0) if order is None else (2 * size, 2 * size / 2**order / order))
        size, tail = min(tails, key=lambda pair: pair[0] + 1e3 * pair[1], default=(2 * abs(values).max(), math.inf))
        positive = is_nonnegative(run, integrand)
        window = Interval(0 if positive else -size, size)
        return _Mean(window, Interval(0 if positive else tail, tail), float(values.mean()), float(values.var()))

    def _margin(self, run: Run, bounds: Mapping[Term, Interval]) -> tuple[float, Interval, Interval]:
        """By how much the relation is sure to fail, relatively, and where its sides lie."""
        left, right = (_enclosure(run, side, bounds) for side in self._relation.args)
        pairs = [(left.low, right.high), *([(right.low, left.high)] if self._relation.op is ops.eq else [])]
        gaps = [(a - b) / (abs(a) + abs(b) + 1e-300) if math.isfinite(a - b) else -1 for a, b in pairs]
        return max(gaps) - _ROUNDING, left, right

    def _try(self, regime: Regime, rival: _Trial | None) -> _Trial:
        run = self._run(regime, _PILOT)
        means = {average: self._mean(run, average) for average in self._estimated}
        runs = _PILOT * _PURSUIT / sum(run.costs)
        foreseen = self._margin(run, {x: mean.bounds(runs, self._budget) for x, mean in means.items()})[0]
        wary = self._margin(run, {x: mean.bounds(10 * _PILOT, self._budget) for x, mean in means.items()})[0]
        estimated = self._margin(run, {x: Interval(mean.centre, mean.centre) for x, mean in means.items()})[0]
        if wary > 0:
            self._check(run)
        return _Trial(regime, means, (foreseen, estimated), sum(run.costs), wary > 0)

    def _check(self, run: Run, *, thoroughly: bool = False) -> None:
        """Rounding never refutes."""
        for part in _parts(self._relation):
            inside = part.args[0] if averages(part) else part
            replays = replays_for(run.regime, inside) if thoroughly else 1
            if part.op is ops.probability:
                margins = (self._event_margin(inside, holds) for holds in (True, False))
                accurate = all(GeneralSampler(margin, run.regime).is_accurate(replays) for margin in margins)
            else:
                accurate = run.is_accurate(inside, replays=replays)
            if not accurate:
                raise Unevaluable("floats are too coarse here")

    def test(self, trial: _Trial) -> Experiment:
        """The number of runs is fixed before the first of them."""
        batch = int(min(max(_PILOT * 5e7 / trial.cost, _PILOT), 50 * _PILOT))
        affordable = (_PURSUIT if trial.score[0] > 0 else _CONFIRMATION) / trial.cost * _PILOT
        batches = math.ceil((min(affordable, 100 * _PILOT) if trial.is_violation else affordable) / batch)
        sums = {(x, surely): np.zeros(2) for x in self._estimated for surely in (True, x.op is not ops.probability)}
        for _ in range(batches):
            run = self._run(trial.regime, batch)
            for (average, surely), total in sums.items():
                mean = trial.means[average]
                offsets = self._samples(run, average, surely=surely).clip(*mean.window) - mean.centre
                total += offsets.sum(), offsets @ offsets
        runs, bounds, centres = batches * batch, dict[Term, Interval](), dict[Term, Interval]()
        for (average, _), (first, second) in sums.items():
            pilot, variance = trial.means[average], max(second - first**2 / runs, 0) / (runs - 1)
            centres[average] = Interval(centre := pilot.centre + first / runs, centre)
            found = _Mean(pilot.window, pilot.beyond, centre, variance).bounds(runs, self._budget)
            bounds[average] = Interval(bounds.get(average, found).low, found.high)
        margin, left, right = self._margin(run, bounds)
        if margin > 0:
            self._check(run, thoroughly=True)
        return self._experiment(trial.regime, runs, margin, (left, right), self._margin(run, centres)[1:])

    def _experiment(
        self, regime: Regime, runs: int, margin: float, sides: Sequence[Interval], guesses: Sequence[Interval]
    ) -> Experiment:
        names = ("one side", "the other") if self._relation.op is ops.eq else ("the lower side", "the upper side")
        found = zip(self._relation.args, names, map(_spelt, sides, guesses), strict=True)
        message = f"after {runs:,} runs, " + "; ".join(
            f"{term if term.size < _SHORT and not any(map(is_coefficient, term.free)) else name} is {side}"
            for term, name, side in found
            if not term.is_number
        )
        if margin > 0:
            witness = Witness("probability", message, regime.shown(), certificate=CERTIFICATE)
            return Experiment(message, runs, witness, shown=witness.shown)
        power = "a violation beyond those bounds would have been seen there"
        if margin <= -1 and not all(math.isfinite(end) for side in sides for end in side):
            power = "runs cannot refute it, since no bound on the tails is known"
        return Experiment(
            f"in the worst of {len(self.search.trials)} regimes, {message}; {power}", runs, shown=regime.shown()
        )


def _in_advance(context: Context) -> Context:
    """With no free symbol depending on the past."""
    fixed = (replace(d, adaptive=False) if d.kind == "free" else d for d in context.declarations)
    return replace(context, declarations=tuple(fixed))


def _spelt(side: Interval, guess: Interval) -> str:
    if side.low == side.high:
        return f"{side.low:.6g}"
    ends = [f"{word} {end:.6g}" for word, end in zip(("above", "below"), side, strict=True) if math.isfinite(end)]
    return " and ".join(ends) or f"about {guess.low:.3g}"


def _parts(term: Term) -> list[Term]:
    """The outermost averages, and the largest parts that have none."""
    if averages(term)[:1] in ([term], []):
        return [term]
    return list(dict.fromkeys(found for part in term.args for found in _parts(part)))


def _outermost(term: Term) -> list[Term]:
    return [part for part in _parts(term) if averages(part)]


def _enclosure(run: Run, side: Term, bounds: Mapping[Term, Interval]) -> Interval:
    """Where a side of the relation lies, while each mean in it stays within its bounds."""
    box = dict(bounds)
    for part in _parts(side):
        if part not in bounds and part.type.is_scalar:
            if not np.all((values := run.per_run(part)) == values[0]):
                raise Unevaluable(f"{part:brief} differs between runs")
            box[part] = Interval(float(values[0]), float(values[0]))
    return enclosure(side, box)


def _under_one_mean(context: Context, term: Term) -> Term:
    """Σ E[…] as E[Σ …], since runs estimate only a fixed list of means."""

    def inside(part: Term) -> Term | None:
        """A quantity whose mean is this linear combination of means."""
        if not averages(part):
            return None if context.is_random(part) else part
        if part.op in (ops.expectation, ops.probability):
            return part.args[0] if part.op is ops.expectation else ops.indicator(part.args[0])
        places = [i for i, operand in enumerate(part.args) if averages(operand)]
        is_scaled = places == [0] if part.op is ops.div else part.op is ops.mul and len(places) == 1
        if not (is_scaled or part.op in (ops.add, ops.neg) or (part.op is ops.total and places == [2])):
            return None
        if part.op is ops.total:
            index = fresh("i", part.args[0].type, part)
            body = None if context.is_random(part.args[1]) else inside(part.at(index))
            return body and ops.total(index, part.args[1], body)
        operands = [found for operand in part.args if (found := inside(operand))]
        return part.op(*operands) if len(operands) == len(part.args) else None

    if term.op is ops.total and averages(term) and (merged := inside(term)):
        return ops.expectation(merged)
    if term.op.binds or term.op in ops.AVERAGES:
        return term
    return term.with_args(_under_one_mean(context, operand) for operand in term.args)


def hunt_means(context: Context, relation: Term, seed: Seed) -> Experiment | None:
    relation = _under_one_mean(context, relation)
    estimated = _outermost(relation)
    if relation.op not in (ops.le, ops.lt, ops.eq) or not all(x.type.is_scalar for x in (*relation.args, *estimated)):
        return None
    context = context.about(relation)
    timeless = any(d.kind == "random" and len(d.parameters) != 1 for d in context.declarations)
    if not estimated or (timeless and any(x.op is ops.expectation_given for x in estimated)):
        return None
    if not any(has_draws(context, x) for x in estimated):
        return None
    hunt = _Hunt(context, relation, seed)
    try:
        with np.errstate(all="ignore"):
            trials = hunt.search.run(_SEARCH, exploring=0.5)
            return hunt.test(trials[0]) if trials else None
    except (Unevaluable, Undefined):
        return None
