"""Values for the free and random symbols of a context, built when they are first read."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np

from audit.claims.instances import evaluator
from audit.stressing.atoms import Atom
from audit.stressing.genes import Edge, Genes, Key
from audit.stressing.laws import spread
from audit.stressing.limits import Limit
from audit.stressing.margins import gap_and_scale, margin
from audit.stressing.plans import Plan, Recipe, Sizes
from audit.stressing.roots import near_root
from audit.stressing.shaping import Shaper
from audit.stressing.tails import LAST, cut, endless
from audit.terms import INTEGER, ONE, ZERO, Operator, Term, ops
from audit.terms.evaluation import Array, Finite, Floats, Form, Numbers, Scope, Table, Undefined, Unevaluable, Value
from audit.terms.evaluation.values import every

TOLERANCE = 1e-13  # by which floats may miss a boundary that they were built on


class _Circular(Unevaluable):
    """A limit on a member of a family needs that member."""


def shape_of(recipe: Recipe, scope: Scope) -> tuple[int, int]:
    rows, columns = [scope.integer(size) for size in recipe.slot.type.sizes] or (1, 1)
    if min(rows, columns) < 1:
        raise Unevaluable(f"{recipe.declaration.symbol} has no entries")
    return rows, columns


@cache
def _clearly(atom: Atom) -> Atom:
    """Rounding alone can make a strict inequality hold, so one that involves arithmetic must hold by more."""
    if atom.relation.op is not ops.lt or all(side.size <= 3 for side in atom.relation.args):
        return atom
    gap, scale = gap_and_scale(atom.relation)
    return atom._replace(relation=ops.lt(gap + Fraction(TOLERANCE) * scale, 0))


def _undone(limits: list[Limit]) -> list[Limit]:
    """The equations that a later one may break. Stretching a vector keeps it in a subspace."""
    equations = sorted((limit for limit in limits if limit.is_equation), key=lambda limit: limit.kind == "exact")
    return [
        limit
        for position, limit in enumerate(equations)
        if any((limit.move, later.move) != ("subspace", "stretch") for later in equations[position + 1 :])
    ]


def last_root(limits: list[Limit]) -> Limit | None:
    return next((limit for limit in reversed(limits) if limit.kind == "root"), None)


def _edge(limits: list[Limit]) -> Edge:
    bounds = [limit for limit in limits if limit.kind == "bound"]
    if any(limit.kind in ("gauge", "below") for limit in limits) or sum(not bound.strict for bound in bounds) > 1:
        return "one"
    return "zero" if any(bound.terms[0] is not ZERO for bound in bounds) else None


class Valuation(Mapping[Term, Value]):
    """What built and replayed instances share: lazy families, and equations met by construction."""

    def __init__(
        self,
        plan: Plan,
        numbers: Numbers,
        given: Mapping[Term, Value],
        extensions: Mapping[Operator, Form] | None = None,
        batch: int = 1,
    ) -> None:
        self.plan, self._known = plan, dict(given)
        self.evaluator = evaluator(plan.context, numbers, self, extensions=extensions, batch=batch)
        self.value = self.evaluator.value
        self.made: dict[Key, Array] = {}  # of shape (layers, batch, rows, columns)
        self.overruled: set[tuple[Term, Limit]] = set()  # equations that some value was not built to meet
        self.blind = False  # reading a draw is an error
        self._making: set[Key] = set()

    @abstractmethod
    def _shaped(self, recipe: Recipe, key: Key, scope: Scope, limits: list[Limit]) -> Array:
        """The layers of a value before any equation is imposed."""

    def __getitem__(self, symbol: Term) -> Value:
        if symbol not in self._known:
            recipe = self.plan.recipes[symbol]
            self._known[symbol] = self._family(recipe) if recipe.declaration.parameters else self._member(recipe)
        return self._known[symbol]

    def __iter__(self) -> Iterator[Term]:
        return iter(self.plan.recipes)

    def __len__(self) -> int:
        return len(self.plan.recipes)

    def __bool__(self) -> bool:
        """A claim with no free symbol has an instance too."""
        return True

    def _family(self, recipe: Recipe) -> Value:
        return partial(self._member, recipe)

    def _member(self, recipe: Recipe, *index: int) -> Value:
        if recipe.slot.type.kind == "function" or not all(isinstance(i, int) for i in index):
            raise Unevaluable(f"there is no way to choose the function {recipe.declaration.symbol}")
        layers = self._make(recipe, Key(recipe.declaration.symbol, index))
        return Finite(layers) if recipe.is_set else layers[0]

    def _make(self, recipe: Recipe, key: Key) -> Array:
        if key not in self.made:
            if key in self._making:
                raise _Circular(f"{key.symbol} is bounded by itself")
            if self.blind and recipe.declaration.kind == "random":
                raise Unevaluable(f"the outcome depends on {key.symbol}")
            self._making.add(key)
            try:
                scope = self.scope_at(key)
                limits = [limit for limit in recipe.limits if self._applies(scope, recipe, key, limit)]
                equations = [limit.terms[0] for limit in limits if limit.kind == "exact"]
                if len(limits) > 1:
                    self.overruled.update((key.symbol, limit) for limit in _undone(limits))
                if equations and recipe.slot not in equations[-1].free:
                    layers = scope.lenient(equations[-1])[None]
                else:
                    layers = self._shaped(recipe, key, scope, limits)
                    for equation in equations:
                        layers = np.stack([scope.binding({recipe.slot: x}).lenient(equation) for x in layers])
            except Undefined as error:  # which says nothing about the claim
                raise Unevaluable(str(error)) from error
            finally:
                self._making.discard(key)
            self.made[key] = layers
        return self.made[key]

    def _applies(self, scope: Scope, recipe: Recipe, key: Key, limit: Limit) -> bool:
        try:
            if limit.when is not ops.TRUE and not scope.decide(limit.when):
                return False
            for term in limit.terms if key.at else ():
                if recipe.slot not in term.free and term.type.kind != "set":
                    scope.lenient(term)
        except (_Circular, Undefined):
            self.overruled.add((key.symbol, limit))
            return False
        return True

    @property
    def last_index(self) -> int:
        """The furthest that any family has been read."""
        return max([1, *(index for key in self.made for index in key.at)])

    def scope_at(self, key: Key) -> Scope:
        parameters = self.plan.recipes[key.symbol].declaration.parameters
        root = self.evaluator.root
        return root.binding({p.symbol: i for p, i in zip(parameters, key.at, strict=True)}) if key.at else root

    def complete(self) -> None:
        """Build every free symbol at all its indices, as far as they are finite, and so in ascending order."""
        with self.evaluator.numbers.active():
            for symbol, recipe in self.plan.recipes.items():
                if recipe.declaration.kind == "free" and callable(family := self[symbol]):
                    for index in product(*self.ranges(recipe)):
                        self.evaluator.spend(1)
                        family(*index)

    def ranges(self, recipe: Recipe) -> list[range]:
        """The range of each index; empty unless all are finite and independent."""
        found, root = [], self.evaluator.root
        for _, domain in recipe.declaration.parameters:
            if domain.op is not ops.integer_range or not ops.is_plainly_finite(domain):
                return [range(0)]
            if not domain.free <= self.plan.context.declared.keys():
                return [range(0)]
            found.append(range(root.integer(domain.args[0]), root.integer(domain.args[1]) + 1))
        return found


class Instances(Valuation):
    """A batch in floats, built from genes."""

    def __init__(
        self,
        plan: Plan,
        sizes: Sizes,
        genes: Genes,
        pinned: Mapping[Term, Any] = {},
        extensions: Mapping[Operator, Form] | None = None,
    ) -> None:
        given = {s: np.full((1, 1, 1), float(x)) if isinstance(x, int | float) else x for s, x in pinned.items()}
        super().__init__(plan, Floats(TOLERANCE), given | sizes.integers, extensions, genes.batch)
        self.sizes, self.genes, self._pinned = sizes, genes, given
        self.leaves: dict[Key, Array] = {}  # what a witness records, from which `made` follows

    def _member(self, recipe: Recipe, *index: int) -> Value:
        """Integers are often drawn twice, and then count once."""
        found = super()._member(recipe, *index)
        if not isinstance(found, Finite) or recipe.slot.type != INTEGER:
            return found
        layers = np.asarray(found.elements)
        return Finite(layers, np.array([(layers[:i] != x).all(axis=0) for i, x in enumerate(layers)]))

    def _family(self, recipe: Recipe) -> Value:
        """A family whose members all have the same limits is built in one go."""
        if recipe.is_uniform and not self.genes.period and (indices := self.ranges(recipe)[0]):
            return Table(indices.start, self._make(recipe, Key(recipe.declaration.symbol)))
        if period := self.genes.period:
            return lambda t, *rest: self._member(recipe, t if t <= period else (t - 1) % period + 1, *rest)
        return super()._family(recipe)

    def _shaped(self, recipe: Recipe, key: Key, scope: Scope, limits: list[Limit]) -> Array:
        whole_family = bool(recipe.declaration.parameters) and not key.at
        layers = self.sizes.members if recipe.is_set else len(self.ranges(recipe)[0]) if whole_family else 1
        rows, columns = shape_of(recipe, scope)
        self.evaluator.spend(10 + layers * rows * columns * self.genes.batch // 100)

        unit = spread(recipe.declaration.body)
        edge = _edge(limits) if unit is ONE else "one"

        def draw(part: str) -> Array:
            at, drawn = (key.at[1:], 1 if whole_family else layers) if self.sizes.steady else (key.at, layers)
            shape = (drawn, 1, 1) if part else (drawn, rows, columns)
            raw = self.genes.take(Key(key.symbol, at, part), shape, edge=None if part else edge).swapaxes(0, 1)
            return raw if unit is ONE else raw * scope.lenient(unit)

        with np.errstate(all="ignore"):
            shaper = Shaper(scope, recipe.slot, limits, draw, self.genes.digits, self.genes.boundary)
            value = shaper.value()
            if root := last_root(limits):
                value = near_root(scope, recipe.slot, root.terms[0], value)
        whole = layers, self.genes.batch, rows, columns
        self.leaves[key] = value if value.shape == whole else np.broadcast_to(value, whole)
        return self.leaves[key]

    def release(self) -> None:
        """Free its arrays now. It is of no use afterwards."""
        self.evaluator.release()
        vars(self).clear()

    def violation(self) -> Array:
        """Per row: 0 where the declarations and the hypotheses hold, and otherwise by how much they fail."""
        total = np.zeros(self.genes.batch)
        for atom in self.plan.atoms:
            if not endless(atom):
                total += self._failure(self.evaluator.root, _clearly(atom).formula)
        listed = self.evaluator.root.binding({LAST: self.last_index})
        for atom in filter(endless, self.plan.atoms):
            total += self._failure(listed, cut(atom))
        given = [(Key(s), self.value(s)[None]) for s in self.sizes.integers | self._pinned if s.type.is_scalar]
        for key, layers in [*given, *self.made.items()]:
            recipe = self.plan.recipes.get(key.symbol)
            if recipe and (not recipe.plain or key.symbol in self._pinned):
                total += self._failure(self.scope_at(key).binding({recipe.slot: layers}), recipe.requirement)
        return total

    def _failure(self, scope: Scope, formula: Term) -> Array | float:
        with np.errstate(all="ignore"):
            if every(holds := scope.lenient(formula) == 1):
                return 0.0
            # How far a row misses is worth computing only while few rows are admissible.
            are_few = np.count_nonzero(holds) < 0.4 * holds.size
            miss = np.fmin(np.abs(scope.lenient(margin(formula))), 1) if are_few else 1
            failure = np.where(holds, 0, miss + 1e-9)
        return np.asarray(failure.reshape(-1, failure.shape[-3]).max(axis=0))
