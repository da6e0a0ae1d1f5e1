"""A batch of runs of a document's process: the instance builder's values, with true draws for the random symbols."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from audit.claims import Declaration
from audit.claims.instances import evaluator
from audit.simulating.laws import draw, exact_member
from audit.simulating.noises import NOISES, Floats
from audit.simulating.questions import has_draws, has_jumps
from audit.simulating.regimes import Regime, numbers
from audit.stressing.genes import Key
from audit.stressing.instances import Instances
from audit.terms import Term, ops
from audit.terms.evaluation import Precise, Table, Unevaluable, Value
from audit.terms.evaluation.values import converted, stacked
from audit.terms.integration import extensions

Normals = dict[Key, Floats]  # what the draws are made from, as [index, run, row, column]

_LONGEST_TABLE = 2_000_000
_DIGITS = 100
_FEWEST_REPLAYS, _MOST_REPLAYS, _REPLAYED_ENTRIES = 3, 500, 100_000


class Run(Instances):
    """Normal numbers that are missing are drawn, and added. All the runs draw the same up to the index `shared`; the
    draws after `hidden_after` take their middle values; and what may depend on the past is 0 after a run's stop.
    """

    def __init__(
        self,
        regime: Regime,
        generator: np.random.Generator,
        runs: int,
        normals: Normals | None = None,
        *,
        shared: int | None = None,
        hidden_after: int | None = None,
        stops: Floats | None = None,
    ) -> None:
        forms = extensions(regime.context, exact_member(regime.context, regime.noise))
        if regime.reacts:  # an exact mean takes the free symbols as fixed in advance
            forms = {op: form for op, form in forms.items() if op not in ops.AVERAGES}
        built = {} if regime.varies else {d.symbol: regime.instances()[d.symbol] for d in numbers(regime.context)}
        super().__init__(*regime.building(generator, runs), {**regime.pinned, **built}, forms)
        self.evaluator.batch = runs
        if regime.patience:
            self.evaluator.steps_left = regime.patience + runs
        self.regime, self._generator = regime, generator
        self._shared, self._hidden_after, self._stops = shared, hidden_after, stops
        self.normals = {} if normals is None else normals
        self.latest = 0  # the largest index of a draw
        self._own: dict[Term, Value] = {}

    def __getitem__(self, symbol: Term) -> Value:
        if symbol not in self._own:
            declaration = self.plan.recipes[symbol].declaration
            if declaration.kind == "random":
                self._own[symbol] = self._random(declaration)
            elif self._stops is not None and can_stop(declaration):
                indices = self.ranges(self.plan.recipes[symbol])[0]
                self._own[symbol] = self._stopped(super().__getitem__(symbol), indices)
            else:
                self._own[symbol] = super().__getitem__(symbol)
        return self._own[symbol]

    def _stopped(self, family: Any, indices: range) -> Table:
        if not indices:
            raise Unevaluable("an adversary needs a horizon")
        values = family.values if isinstance(family, Table) else stacked([family(index) for index in indices])
        return Table(indices.start, values * (np.reshape(indices, (-1, 1, 1, 1)) <= self._stops))

    def _random(self, declaration: Declaration) -> Value:
        """A sequence whose law never changes is drawn in one go, and anything else when it is first needed."""
        if not declaration.parameters:
            return np.asarray(self._draws(declaration, (), range(1))[0])
        steady = declaration.parameters[0].symbol not in declaration.body.free and len(declaration.parameters) == 1
        indices = self.ranges(self.plan.recipes[declaration.symbol])[0]
        if steady and 0 < len(indices) <= _LONGEST_TABLE and not has_draws(self.plan.context, declaration.body):
            return Table(indices.start, self._draws(declaration, (), indices))
        return lambda *at: self._draws(declaration, at, range(at[0], at[0] + 1))[0]

    def _draws(self, declaration: Declaration, at: tuple[int, ...], indices: range) -> Floats:
        key, regime = Key(declaration.symbol, at), self.regime
        scope, self.latest = self.scope_at(key), max(self.latest, indices[-1])
        if key not in self.normals:
            shape = [scope.integer(size) for size in declaration.body.type.element.sizes] or [1, 1]
            self.normals[key] = self._generator.standard_normal((len(indices), self.evaluator.batch, *shape))
            if self._shared is not None:
                past = np.random.default_rng([regime.geometry or 0, hash(key.symbol), *map(abs, at)])
                count = len(range(indices.start, min(indices.stop, self._shared + 1)))
                self.normals[key][:count] = past.standard_normal((count, 1, *shape))
        normals = self.normals[key]
        if self._hidden_after is not None:
            seen = (np.array(indices) <= self._hidden_after) & (len(declaration.parameters) == 1)
            normals = normals * seen.reshape(-1, 1, 1, 1)
        noise = NOISES["gaussian"] if regime.noise.adapts and not declaration.adaptive else regime.noise
        return draw(scope, declaration.body, normals, noise)

    def per_run(self, term: Term) -> Floats:
        """A number for each run. A single run that breaks a hypothesis shows that the regime is not allowed."""
        values, context = self.value(term), self.regime.context
        formulas = [h.formula for h in context.hypotheses if self._stops is not None or has_draws(context, h.formula)]
        formulas += [_inside(d) for d in context.declarations if self._stops is not None and can_stop(d)]
        for formula in formulas:
            if not np.all(self.value(formula) == 1):
                raise Unevaluable(f"some runs break the hypothesis {formula:brief}")
        return np.broadcast_to(values, (self.evaluator.batch, 1, 1)).ravel()

    def precisely(self, term: Term, run: int = 0, bound: Mapping[Term, int] = {}) -> float:
        """The term in one run, computed again at high precision from the same values, draws and choices."""
        context, system = self.regime.context, Precise(_DIGITS)

        def of_run(value: Floats) -> Floats:
            row = value[..., [min(run, value.shape[-3] - 1)], :, :]
            return row if row.dtype == bool else system.array(row)

        reached = [d for d in context.declarations if d.symbol in context.reach([*term.free, *self.sizes.integers])]
        values = {d.symbol: converted(self[d.symbol], of_run) for d in reached if d.kind != "defined"}
        for choice in (d.symbol for d in reached if d.parameters and d.body.op in (ops.argmax, ops.argmin)):
            values[choice] = converted(lambda *at, choice=choice: self.evaluator.root.value(choice(*at)), of_run)
        # A series, an integral or an extremum would be cut short by the same rule as in floats, which shows nothing.
        exact = {op: form for op, form in self.evaluator.extensions.items() if not op.binds}
        precise = evaluator(context, system, values, extensions=exact)
        return float(precise.value(term, bound).item())

    def is_accurate(self, term: Term, bound: Mapping[Term, int] = {}, replays: int = 1) -> bool:
        """Whether floats get a value right in the first few runs."""
        values = enumerate(self.value(term, bound).flat[:replays])
        return all(math.isclose(value, self.precisely(term, run, bound), rel_tol=1e-10) for run, value in values)

    @property
    def held(self) -> int:
        """The floats in memory."""
        stores: list[Mapping[Any, Any]] = [*self.evaluator.members.values(), *self.evaluator.partial.values()]
        return sum(x.size for store in (self.normals, *stores) for x in store.values() if isinstance(x, np.ndarray))

    @property
    def costs(self) -> tuple[float, float]:
        """In steps: what does not depend on the number of runs, and what does."""
        drawn = sum(normals.size for normals in self.normals.values())
        return 400_000 + 7000 * self.evaluator.computed, 4 * self.evaluator.entries + 20 * drawn


def replays_for(regime: Regime, term: Term) -> int:
    """How many runs to compute again before a refutation: many if rounding may have gone wrong in a few only."""
    if not has_jumps(regime.context, term):
        return _FEWEST_REPLAYS
    run = Run(regime, np.random.default_rng(0), 1)
    run.value(term)
    return int(np.clip(_REPLAYED_ENTRIES / (run.evaluator.entries + 1), _FEWEST_REPLAYS, _MOST_REPLAYS))


def can_stop(declaration: Declaration) -> bool:
    """Whether it is a sequence of numbers or vectors that is free to depend on the past."""
    sequence = declaration.kind == "free" and declaration.adaptive and len(declaration.parameters) == 1
    return sequence and declaration.symbol.type.element.kind in ("integer", "real", "matrix")


def _inside(family: Declaration) -> Term:
    [(index, indices)] = family.parameters
    return ops.forall(index, indices, ops.member(family.symbol(index), family.body))
