"""Which symbol carries each hypothesis of a context, and the integers that a batch of instances shares."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from audit.claims import Context, Declaration
from audit.claims.instances import evaluator
from audit.stressing.atoms import Atom, atoms, belongs
from audit.stressing.laws import in_support, spread
from audit.stressing.limits import Limit, candidates, slot
from audit.terms import INTEGER, Term, ops, substitute
from audit.terms.evaluation import Floats, Unevaluable


class Sizes(NamedTuple):
    """What a whole batch shares: dimensions, horizons and indices, and how many members a finite set has."""

    integers: dict[Term, int]
    members: int = 2
    steady: bool = False  # a family is built from the same genes at every first index

    @property
    def key(self) -> tuple[int, ...]:
        return (*self.integers.values(), self.members, *[1] * self.steady)


@dataclass
class Recipe:
    """How one free or random symbol is built."""

    declaration: Declaration
    slot: Term
    requirement: Term  # what its declaration asks of the slot
    limits: list[Limit] = field(default_factory=list)
    plain: bool = True  # its limits are constants from its declaration, which building cannot fail to meet

    @cached_property
    def is_set(self) -> bool:
        type = self.declaration.symbol.type
        return (type.element if self.declaration.parameters else type).kind == "set"

    @cached_property
    def is_uniform(self) -> bool:
        """Whether it is a sequence of numbers or matrices that all have the same limits. Its plan must be complete."""
        own = {self.declaration.symbol, *(parameter.symbol for parameter in self.declaration.parameters)}
        terms = [self.requirement, spread(self.declaration.body)]
        terms += [term for limit in self.limits for term in (*limit.terms, limit.when)]
        numeric = len(self.declaration.parameters) == 1 and not self.is_set and self.slot.type.kind != "function"
        return numeric and all(t.free.isdisjoint(own) for t in terms) and not any(x.is_equation for x in self.limits)


class Plan:
    """`fixed` symbols will be given, so they carry nothing. `batched` integers may differ between the rows.

    `checked` formulas must hold too, but nothing is built to meet them.
    """

    def __init__(
        self, context: Context, fixed: Iterable[Term] = (), batched: Iterable[Term] = (), checked: Iterable[Term] = ()
    ) -> None:
        self.context, self._fixed, unshared = context, set(fixed), set(batched)
        self.recipes = {d.symbol: _recipe(context, d) for d in context.declarations if d.kind != "defined"}
        self.integers = _in_order(
            context,
            [s for s, r in self.recipes.items() if s.type == INTEGER and r.declaration.kind == "free"],
            unshared,
        )
        self._needs = {d.symbol: set(d.mentions) for d in context.declarations}
        self._ends: dict[tuple[object, ...], tuple[float, float]] = {}
        self.carriers: dict[Atom, tuple[Term, Limit]] = {}
        self.atoms = list(dict.fromkeys(a for h in context.hypotheses for a in atoms(context, Atom(h.formula))))
        for atom in sorted(self.atoms, key=lambda atom: atom.relation.op is not ops.eq):
            self._place(atom)
        self.atoms += [atom for formula in checked for atom in atoms(context, Atom(formula))]

    def _place(self, atom: Atom) -> None:
        position = {symbol: i for i, symbol in enumerate(self.recipes)}
        options = sorted(
            candidates(self.context, atom),
            key=lambda option: (option[1].cost + self._crowding(*option), -position[option[0].symbol]),
        )
        for declaration, limit in options:
            symbol, recipe = declaration.symbol, self.recipes[declaration.symbol]
            mentions = {s for term in (*limit.terms, limit.when) for s in term.free if s in self._needs}
            if symbol in self._fixed or not self._can_wait_for(symbol, mentions):
                continue
            self._needs[symbol] |= mentions
            recipe.limits.append(limit)
            recipe.limits.sort(key=lambda limit: limit.move == "stretch")
            recipe.plain = False
            self.carriers[atom] = symbol, limit
            if limit.kind == "gauge" and limit.terms[0].op.sign and limit.terms[4].rational > 0:
                self._place(Atom(ops.le(0, limit.terms[1])))
            return

    def _crowding(self, declaration: Declaration, limit: Limit) -> int:
        """A symbol that an equation fixes, or that is bounded on both sides, has little room for one more limit."""
        others = [other for other in self.recipes[declaration.symbol].limits if other.when is limit.when]
        fixed = any(other.kind == "exact" and slot(declaration) not in other.terms[0].free for other in others)
        if fixed or any(other.kind == "root" for other in others):
            return 30
        is_squeezed = any(_direction(other) * _direction(limit) < 0 for other in others)  # perhaps to nothing
        is_solved_twice = limit.kind == "exact" and any(other.kind == "exact" for other in others)
        return 2 * (limit.cost > 2 and len(others) > 1) + 4 * is_squeezed + 20 * is_solved_twice

    def _can_wait_for(self, symbol: Term, mentions: set[Term]) -> bool:
        """Whether the symbol can be built after these. A family may wait for its own earlier members."""
        reached, stack = set[Term](), list(mentions)
        while stack:
            if (other := stack.pop()) not in reached:
                reached.add(other)
                stack += self._needs.get(other, ())
        if symbol in self.integers:
            earlier = self.integers[: self.integers.index(symbol)]
            return all(other in earlier or other not in self.recipes for other in reached)
        return symbol not in reached or symbol.type.kind == "function"

    def ends(self, symbol: Term, earlier: Mapping[Term, int]) -> tuple[float, float]:
        """The least and the greatest value of a shared integer, given those before it."""
        if (key := (symbol, *earlier.items())) not in self._ends:
            self._ends[key] = self._limits_of(symbol, earlier)
        return self._ends[key]

    def _limits_of(self, symbol: Term, earlier: Mapping[Term, int]) -> tuple[float, float]:
        known = evaluator(self.context, Floats(), earlier)
        low, high = -np.inf, np.inf
        for limit in self.recipes[symbol].limits:
            try:
                if limit.kind == "choice" and limit.terms[0].op is ops.finite_set:
                    listed = [known.value(x).item() for x in limit.terms[0].args]
                    low, high = max(low, min(listed)), min(high, max(listed))
                elif limit.kind in ("bound", "exact") and (low >= 0 or not limit.partial):
                    at = known.value(limit.terms[0]).item()
                    slope = known.value(limit.terms[1]).item() if limit.kind == "bound" else 0
                    step = 1e-9 * (1 if limit.strict else -1)
                    low = max(low, np.ceil(at + step)) if slope <= 0 else low
                    high = min(high, np.floor(at - step)) if slope >= 0 else high
            except Unevaluable:
                continue
        return low, high

    def sizes(
        self, rng: np.random.Generator, pinned: Mapping[Term, int] = {}, largest: int = 4, members: int = 10
    ) -> Sizes | None:
        """Random integers within their limits, each less than `largest` above its least value."""
        return self.sizes_at({symbol: int(rng.integers(largest)) for symbol in self.integers}, members, pinned)

    def sizes_at(self, steps: Mapping[Term, int], members: int, pinned: Mapping[Term, int] = {}) -> Sizes | None:
        """Each integer so many steps above its least value. Where that leaves one no room, those before it grow."""

        def choose(symbol: Term, low: float, high: float) -> float:
            step = steps[symbol] + extra * (symbol in cramping)
            if symbol in pinned or np.isfinite(low):
                return pinned.get(symbol, min(low + step, high))
            return min(high, 0) - step if np.isfinite(high) else (step + 1) // 2 * (1 if step % 2 else -1)

        cramping: set[Term] = set()
        for extra in (0, *(2**k for k in range(18))):  # noqa: B007
            chosen = self._chosen(choose)
            if len(chosen) == len(self.integers):
                return Sizes(chosen, members)
            cramping |= self._needs[self.integers[len(chosen)]]
        return None

    def sizes_near(self, wanted: Mapping[Term, int], members: int) -> Sizes | None:
        """The integers, each moved inside its limits."""
        chosen = self._chosen(lambda symbol, low, high: min(max(wanted[symbol], low), high))
        return Sizes(chosen, members) if len(chosen) == len(self.integers) else None

    def _chosen(self, choose: Callable[[Term, float, float], float]) -> dict[Term, int]:
        """The integers in order, up to the first whose range is empty."""
        chosen: dict[Term, int] = {}
        for symbol in self.integers:
            low, high = self.ends(symbol, chosen)
            if low > high or low == np.inf or high == -np.inf:
                break
            chosen[symbol] = int(choose(symbol, low, high))
        return chosen


def _direction(limit: Limit) -> Fraction:
    """Positive for an upper end that depends on other symbols, and negative for such a lower end."""
    is_known = limit.kind == "bound" and limit.terms[0].free and limit.terms[1].is_number
    return limit.terms[1].rational if is_known else Fraction(0)


def _in_order(context: Context, integers: list[Term], unshared: set[Term]) -> list[Term]:
    """The shared integers, each after those that its declaration mentions, or an equation that gives its value."""
    equations = (h.formula.args for h in context.hypotheses if h.formula.op is ops.eq)
    values = {left: right.free for left, right in equations}
    shared = (symbol for symbol in integers if symbol not in unshared)
    return sorted(shared, key=lambda symbol: len(context.reach([symbol, *values.get(symbol, ())])))


def _recipe(context: Context, declaration: Declaration) -> Recipe:
    value, body = slot(declaration), declaration.body
    if declaration.kind == "random":
        requirement = in_support(value, body)
    elif value.type.kind == "function":
        requirement = ops.TRUE
    else:
        requirement = belongs(value, body.args[0] if body.op is ops.finite_subsets else body)
    recipe = Recipe(declaration, value, requirement)
    # The slot is declared for a moment as a symbol of its own, so that its set is read like any hypothesis.
    alone = replace(context, declarations=(*context.declarations, Declaration(value, "free", body)))
    for atom in atoms(alone, Atom(requirement)):
        own = [limit for d, limit in candidates(alone, atom) if d.symbol is value]
        if own:
            limit = min(own, key=lambda limit: limit.cost)
            inner = {slot(alone.declared[value]): value}
            recipe.limits.append(replace(limit, terms=tuple(substitute(term, inner) for term in limit.terms)))
        recipe.plain &= bool(own) and all(not t.free or t.op is ops.zeros for t in recipe.limits[-1].terms)
    recipe.plain &= not any(
        limit.kind in ("exact", "root", "gauge") or (limit.kind == "above" and limit.strict) for limit in recipe.limits
    )
    return recipe
