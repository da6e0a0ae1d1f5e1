"""Runs any document's process through the evaluator, a batch at a time."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from audit.claims import Declaration
from audit.simulating.blocks import Outcome
from audit.simulating.laws import draw
from audit.simulating.noises import NOISES, Floats
from audit.simulating.questions import has_draws
from audit.simulating.regimes import Regime
from audit.stressing.genes import Key
from audit.stressing.instances import Instances
from audit.terms import Term, ops
from audit.terms.evaluation import Table, Unevaluable, Value

Normals = dict[Key, Floats]  # what the draws are made from, as [index, run, row, column]

_PROBE = 16  # runs
_HELD = 20_000_000  # floats in memory at once
_LONGEST_TABLE = 2_000_000


class Run(Instances):
    """A batch of runs. Up to the index `shared`, all of them draw the same."""

    def __init__(
        self,
        regime: Regime,
        generator: np.random.Generator,
        runs: int,
        normals: Normals | None = None,
        shared: int | None = None,
    ) -> None:
        from audit.terms.integration import extensions

        super().__init__(*regime.building(generator, runs), regime.pinned, extensions(regime.context))
        self.evaluator.batch, self._steps = runs, self.evaluator.steps_left
        self._regime, self._generator, self._shared = regime, generator, shared
        self.normals = {} if normals is None else normals
        self._own: dict[Term, Value] = {}

    def __getitem__(self, symbol: Term) -> Value:
        if symbol not in self._own:
            declaration = self.plan.recipes[symbol].declaration
            if declaration.kind == "random":
                self._own[symbol] = self._random(declaration)
            elif self._regime.adversary is not None and declaration.adaptive and len(declaration.parameters) == 1:
                self._own[symbol] = partial(self._until_ahead, super().__getitem__(symbol))
            else:
                self._own[symbol] = super().__getitem__(symbol)
        return self._own[symbol]

    def _random(self, declaration: Declaration) -> Value:
        """A sequence whose law never changes is drawn in one go, and anything else when it is first needed."""
        if not declaration.parameters:
            return self._draws(declaration, (), range(1))[0]
        steady = declaration.parameters[0].symbol not in declaration.body.free and len(declaration.parameters) == 1
        indices = self.ranges(self.plan.recipes[declaration.symbol])[0]
        if steady and 0 < len(indices) <= _LONGEST_TABLE and not has_draws(self.plan.context, declaration.body):
            return Table(indices.start, self._draws(declaration, (), indices))
        return lambda *at: self._draws(declaration, at, range(at[0], at[0] + 1))[0]

    def _draws(self, declaration: Declaration, at: tuple[int, ...], indices: range) -> Floats:
        key, regime = Key(declaration.symbol, at), self._regime
        scope = self.scope_at(key)
        if key not in self.normals:
            shape = [scope.integer(size) for size in declaration.body.type.element.sizes] or [1, 1]
            normals = self.normals[key] = self._generator.standard_normal((len(indices), self.evaluator.batch, *shape))
            if self._shared is not None:
                past = np.random.default_rng([regime.geometry or 0, hash(key.symbol), *map(abs, at)])
                count = len(range(indices.start, min(indices.stop, self._shared + 1)))
                normals[:count] = past.standard_normal((count, 1, *shape))
        noise = NOISES["gaussian"] if regime.noise.adapts and not declaration.adaptive else regime.noise
        return draw(scope, declaration.body, self.normals[key], noise)

    @cached_property
    def _stops(self) -> Floats:
        """In each run, the first index at which the walk of the draws is as far out as the adversary waits for."""
        for symbol, recipe in self.plan.recipes.items():
            if recipe.declaration.kind == "random" and isinstance(table := self[symbol], Table):
                walk = self.normals[Key(symbol)][..., :1, :1].cumsum(axis=0)
                ahead = walk**2 > np.arange(1, len(walk) + 1).reshape(-1, 1, 1, 1) * (self._regime.adversary or 0) ** 2
                return np.where(ahead.any(axis=0), table.first + ahead.argmax(axis=0), np.inf)
        raise Unevaluable("there is no walk for an adversary to watch")

    def _until_ahead(self, family: Any, index: int) -> Value:
        value = family.values[index - family.first] if isinstance(family, Table) else family(index)
        if not isinstance(value, np.ndarray):
            raise Unevaluable("an adversary cannot stop playing from a set")
        return value * (index <= self._stops)

    def per_run(self, term: Term) -> Floats:
        """A number for each run. A single run that breaks a hypothesis shows that the regime is not allowed."""
        values, context = self.value(term), self._regime.context
        formulas = [h.formula for h in context.hypotheses]
        if self._regime.adversary is None:
            formulas = [formula for formula in formulas if has_draws(context, formula)]
        else:
            formulas += [_inside(d) for d in context.declarations if d.kind == "free" and d.adaptive and d.parameters]
        for formula in formulas:
            if not np.all(self.value(formula) == 1):
                raise Unevaluable(f"some runs break the hypothesis {formula}")
        return np.broadcast_to(values, (self.evaluator.batch, 1, 1)).ravel()

    @property
    def held(self) -> int:
        """The floats in memory."""
        stores: list[Mapping[Any, Any]] = [
            self.normals,
            *self.evaluator.members.values(),
            *self.evaluator.partial.values(),
        ]
        return sum(x.size for store in stores for x in store.values() if isinstance(x, np.ndarray))

    @property
    def cost(self) -> float:
        return 500_000 + 30_000 * (self._steps - self.evaluator.steps_left) + 30 * self.held


def _inside(family: Declaration) -> Term:
    (index, indices), *_ = family.parameters
    return ops.forall(index, indices, ops.member(family.symbol(index), family.body))


@dataclass(frozen=True)
class GeneralSampler:
    margin: Term
    regime: Regime
    method = "plain"

    @cached_property
    def _probe(self) -> tuple[float, float]:
        run = Run(self.regime, np.random.default_rng(0), _PROBE)
        run.per_run(self.margin)
        return run.held / _PROBE + 4, run.cost

    @property
    def cost(self) -> float:
        return 40 * self._probe[0] + self._probe[1] / self.block

    @property
    def block(self) -> int:
        return int(min(max(_HELD / self._probe[0], _PROBE), 1 << 16))

    def margins(self, generator: np.random.Generator, runs: int, normals: Normals) -> tuple[Floats, float]:
        """Each run's margin, and the cost. Normal numbers that are missing are drawn, and added."""
        run = Run(self.regime, generator, runs, normals)
        return run.per_run(self.margin), run.cost

    def __call__(self, generator: np.random.Generator, runs: int) -> Outcome:
        margins, cost = self.margins(generator, runs, {})
        return Outcome(np.where(margins > 0, 1.0, 0 * margins), margins, cost)
