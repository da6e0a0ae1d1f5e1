"""A regime: one choice of everything that a claim's hypotheses leave open."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from itertools import product
from typing import Any

import numpy as np

from audit.claims import Context, Declaration
from audit.simulating.laws import CLASSES
from audit.simulating.noises import NOISES, Floats, Noise
from audit.simulating.questions import has_draws
from audit.stressing.genes import Edge, Genes, Key
from audit.stressing.instances import Instances
from audit.stressing.plans import Plan, Sizes
from audit.terms import Term, fresh, ops, subterms
from audit.terms.evaluation import Finite, Undefined, Unevaluable
from audit.terms.evaluation.values import stacked

_DIGITS = np.array(3)


@dataclass(frozen=True, eq=False)
class Regime:
    context: Context
    sizes: Sizes
    pinned: Mapping[Term, Any] = field(default_factory=dict)
    raw: Mapping[Term, float | Floats] = field(default_factory=dict)  # the builder maps these inside their limits
    noise: Noise = NOISES["gaussian"]
    geometry: int | None = None  # the seed of the vectors and sets; None if each run draws its own
    boundary: bool = True  # whether they lie on the boundary of their constraints
    period: int | None = None  # with which free families repeat in their first index
    adversary: bool = False  # whether one chooses what may depend on the past
    tilt: float | None = None  # for importance sampling: the guide's prior, as a multiple of the document's
    patience: int | None = None  # the most turns of the evaluator's loops that a batch may take

    @property
    def _plan(self) -> Plan:
        return plan_for(self.context, frozenset(self.pinned), self.period)

    @property
    def varies(self) -> bool:
        """Whether the free symbols differ from run to run."""
        return self.geometry is None or _limited_by_draws(self._plan)

    @property
    def reacts(self) -> bool:
        """Whether a free symbol depends on the draws."""
        return self.adversary or _limited_by_draws(self._plan)

    def building(self, generator: np.random.Generator | None = None, runs: int = 1) -> tuple[Plan, Sizes, Genes]:
        """What the instance builder takes."""
        batch = max([runs if self.varies else 1, *map(np.size, self.raw.values())])
        genes = _RegimeGenes(None, batch, self.period, self.boundary)
        genes.regime, genes.generator = self, generator
        genes.digits = None if self.geometry is None else _DIGITS
        return self._plan, self.sizes, genes

    def instances(self, generator: np.random.Generator | None = None, runs: int = 1) -> Instances:
        return Instances(*self.building(generator, runs), self.pinned) if self.varies else self._only

    @cached_property
    def _only(self) -> Instances:
        built = Instances(*self.building(), self.pinned)
        for symbol, raw in self.raw.items():
            if isinstance(raw, float) and symbol not in self.pinned and self._plan.recipes[symbol].plain:
                built.made[Key(symbol)] = _plain_number(self._plan, symbol, raw)
        return built

    def is_as_large_as(self, other: "Regime") -> bool:
        """Whether its runs are at least as long, and made in the same way."""
        alike = (self.period, self.adversary, self.tilt) == (other.period, other.adversary, other.tilt)
        return alike and all(size >= other.sizes.integers[x] for x, size in self.sizes.integers.items())

    def pinning(self, symbol: Term, value: float) -> "Regime":
        return replace(self, pinned={**self.pinned, symbol: value})

    def is_admissible(self) -> bool:
        """Whether it meets the hypotheses, as far as that does not depend on the draws."""
        try:
            built = self.instances()
            for declaration in numbers(self.context):
                built.value(declaration.symbol)
            return not built.violation().any()
        except (Unevaluable, Undefined):
            return False

    def shown(self) -> tuple[tuple[str, str], ...]:
        """Each symbol's LaTeX with its value, for a reader."""
        built = self.instances()
        found = [(x.name, _spelt(built[x])) for x in (*self.sizes.integers, *(d.symbol for d in numbers(self.context)))]
        for declaration in self.context.declarations:
            name = declaration.symbol.name
            if declaration.kind == "random" and declaration.body.op in CLASSES:
                bounded_law = "uniform" if self.noise.name == "uniform" else "on its two ends"
                found.append((name, self.noise.name if declaration.body.op is ops.sub_gaussian else bounded_law))
            elif declaration.kind == "free" and not declaration.symbol.type.is_scalar:
                found.append((name, self._described(declaration, built)))
        return tuple(found)

    def _described(self, declaration: Declaration, built: Instances) -> str:
        if self.geometry is None and declaration.symbol not in self.pinned:
            count = f" ({self.sizes.members} points)" if declaration.body.op is ops.finite_subsets else ""
            return f"drawn in each run{count}"
        if not declaration.parameters:
            return _spelt(built[declaration.symbol])
        ranges = built.ranges(self._plan.recipes[declaration.symbol])[1:]
        listed, others = [], ranges or [range(1, 2)] * (len(declaration.parameters) - 1)
        for index in range(1, 1 + min(self.period or 3, 3)):
            with suppress(Undefined, Unevaluable):
                row = [built.evaluator.root.value(declaration.symbol(index, *at)) for at in product(*others)]
                listed.append(f"({', '.join(map(_spelt, row))})" if others else _spelt(row[0]))
        rest = {1: " in every round", 2: " in turn", 3: " in turn"}.get(self.period or 0, ", …")
        chosen = " (an adversary picks among these, or stops)" if self.adversary and declaration.adaptive else ""
        return ", ".join(listed) + rest + chosen


@lru_cache(maxsize=256)  # a climb changes one number at a time
def _plain_number(plan: Plan, symbol: Term, raw: float) -> Floats:
    """One whose limits are constants."""
    genes = Genes(None, 1, blocks={Key(symbol): np.full((1, 1, 1, 1), raw)}, digits=_DIGITS)
    return Instances(plan, Sizes({}, 1), genes).value(symbol)[None]


class _RegimeGenes(Genes):
    """Genes that are the same whichever is asked for first, and in every run unless each draws its own."""

    regime: Regime
    generator: np.random.Generator | None

    def take(self, key: Key, shape: tuple[int, int, int], *, edge: Edge = None) -> Floats:
        if key.symbol in self.regime.raw:
            return np.reshape(self.regime.raw[key.symbol], (-1, 1, 1, 1))
        if self.regime.geometry is None:
            self.generator = self.generator or np.random.default_rng(0)
            return self.generator.standard_normal((self.batch, *shape))
        return _seeded(self.regime.geometry, key, shape, self.boundary, edge)


@lru_cache(maxsize=256)  # a climb changes one number at a time, and keeps the vectors
def _seeded(geometry: int, key: Key, shape: tuple[int, int, int], boundary: bool, edge: Edge) -> Floats:
    seed = [geometry, hash(key.symbol), len(key.part), *(index % 2**32 for index in key.at)]
    return Genes(np.random.default_rng(seed), 1, boundary=boundary).take(key, shape, edge=edge)


def _spelt(value: Any) -> str:
    if isinstance(value, Finite):
        return "{" + ", ".join(map(_spelt, stacked(list(value.elements)))) + "}"
    if not isinstance(value, np.ndarray):
        return str(value) if isinstance(value, int) else "a function"
    rows = [", ".join(f"{x:.4g}" for x in row) for row in (value[0].T if value.shape[-1] == 1 else value[0])]
    return rows[0] if value[0].size == 1 else f"({'; '.join(rows)})"


def numbers(context: Context) -> list[Declaration]:
    """The free real numbers."""
    return [d for d in context.declarations if d.kind == "free" and d.symbol.type.kind == "real"]


def dimensions(context: Context) -> set[Term]:
    parts = (part for d in context.declarations for part in (d.symbol, *subterms(d.body)))
    return {x for part in parts for size in part.type.dimensions() for x in size.free}


def families(context: Context) -> list[Declaration]:
    return [d for d in context.declarations if d.kind == "free" and d.parameters]


@cache
def plan_for(context: Context, pinned: frozenset[Term] = frozenset(), period: int | None = None) -> Plan:
    """The builder's plan, with the hypotheses that do not depend on the draws. A run checks the others."""
    hypotheses = [h for h in context.hypotheses if _constrains_a_choice(context, h.formula)]
    if period:  # what holds for one period holds at any horizon
        hypotheses = [replace(h, formula=_first_period(context, h.formula, period) or h.formula) for h in hypotheses]
    random = [d.symbol for d in context.declarations if d.kind == "random"]
    return Plan(replace(context, hypotheses=tuple(hypotheses)), fixed=[*pinned, *random])


def _constrains_a_choice(context: Context, formula: Term) -> bool:
    return not has_draws(context, formula) or any(d.symbol in formula.free and d.adaptive for d in families(context))


@cache
def _limited_by_draws(plan: Plan) -> bool:
    limits = [limit for r in plan.recipes.values() if r.declaration.kind == "free" for limit in r.limits]
    return any(has_draws(plan.context, term) for limit in limits for term in limit.terms)


def _first_period(context: Context, formula: Term, period: int) -> Term | None:
    """A quantifier over t, cut down to the first few, if t only ever indexes a free family."""
    if formula.op is not ops.forall or formula.args[1].op is not ops.integer_range:
        return None
    index, free = fresh("t", formula.args[0].type, formula), [d.symbol for d in families(context)]
    body, (low, high) = formula.at(index), formula.args[1].args
    uses = [part for part in subterms(body) if index in part.args]
    if ops.is_infinite(low) or not all(
        use.op is ops.apply and use.args[0] in free and index not in use.args[2:] for use in uses
    ):
        return None
    end = ops.greater(low, 1) + (period - 1)
    return ops.forall(index, ops.integer_range(low, end if high is ops.INFINITY else ops.lesser(high, end)), body)


@cache
def can_repeat(context: Context) -> bool:
    """Whether every round puts the same limits on each free family."""
    free = {d.symbol for d in families(context)}
    limits = ((d.parameters[0].symbol, [d.body, *(p.domain for p in d.parameters)]) for d in families(context))
    steady = not any(index in limit.free for index, own in limits for limit in own)
    bearing = [h.formula for h in context.hypotheses if free & context.reach(h.formula.free)]
    return steady and all(_first_period(context, h, 1) and not has_draws(context, h) for h in bearing)
