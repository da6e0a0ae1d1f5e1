"""Certifying a stored instance in exact or ball arithmetic. Nothing else in the search can refute a claim."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from audit.stressing.atoms import Atom
from audit.stressing.genes import Key
from audit.stressing.instances import Instances, Valuation, last_root, shape_of
from audit.stressing.laws import is_continuous
from audit.stressing.limits import Limit
from audit.stressing.plans import Recipe
from audit.stressing.problems import Problem
from audit.stressing.roots import enclosed_root
from audit.stressing.tails import LAST, LOOKS_AHEAD, Tail, cut, endless, is_always_met, is_steady
from audit.stressing.trials import work_of
from audit.terms import INTEGER, Term, number, ops, subterms
from audit.terms.evaluation import Array, Balls, Finite, Scope, Undecided, Undefined, Unevaluable, Value
from audit.terms.evaluation.balls import FINE_ORDER

VERSION = 1
_PRECISIONS = (192, 1536)
_STEPS, _TIE_STEPS = 300_000, 300
_SPECTRAL = (
    ops.lambda_max, ops.lambda_min, ops.spectral_norm, ops.nuclear_norm, ops.matrix_power, ops.matrix_log
)  # fmt: skip
_DENOMINATORS = np.arange(1.0, 1001)
Stored = dict[str, Any]


def names(problem: Problem) -> dict[Term, str]:
    """A name for each symbol, primed where two share one."""
    found: dict[Term, str] = {}
    for symbol in problem.plan.recipes:
        name = symbol.name
        while name in found.values():
            name += "'"
        found[symbol] = name
    return found


@lru_cache(maxsize=4096)
def short_rational(x: float) -> str:
    """The simplest decimal or fraction that a float stands for."""
    decimal = f"{x:.15g}"
    if len(decimal) > 12 and 1e-3 < abs(x) < 1e6:
        fits = np.abs(np.rint(x * _DENOMINATORS) / _DENOMINATORS - x) <= 4 * math.ulp(x)
        if fits[least := int(fits.argmax())]:
            return str(Fraction(round(x * (least + 1)), least + 1))
    return "0" if x == 0 else decimal


def store(problem: Problem, instances: Instances, row: int) -> Stored:
    """One row as JSON: for each name and each index, a list of matrices. Only a finite set lists more than one."""
    named = names(problem)
    values: dict[str, dict[str, Any]] = {named[s]: {"": [[[str(n)]]]} for s, n in instances.sizes.integers.items()}
    for key, layers in instances.leaves.items():
        written = [[[short_rational(x) for x in line] for line in layer] for layer in layers[:, row].tolist()]
        entry = values.setdefault(named[key.symbol], {})
        if problem.plan.recipes[key.symbol].declaration.parameters and not key.at:
            first = instances.ranges(problem.plan.recipes[key.symbol])[0].start
            entry.update({str(first + i): [layer] for i, layer in enumerate(written)})
        else:
            entry[",".join(map(str, key.at))] = [x for i, x in enumerate(written) if x not in written[:i]]
    return {"version": VERSION, "problem": problem.name, "values": values}


class Replayed(Valuation):
    """One stored instance. It trusts nothing in the store: `admitted` checks all that the context asks."""

    def __init__(self, problem: Problem, stored: Stored, bits: int, tail: Tail = "repeat") -> None:
        super().__init__(problem.plan, Balls(bits), {}, problem.extensions)
        self.problem, self.bits, self._tail = problem, bits, tail
        self.evaluator.steps_left, self.blind = _STEPS, problem.certainty is not None
        self.evaluator.most_work = 2 * _STEPS
        self._stored: Mapping[Term, Any] = {s: stored["values"].get(name, {}) for s, name in names(problem).items()}

    def _shaped(self, recipe: Recipe, key: Key, scope: Scope, limits: list[Limit]) -> Array:
        shape = shape_of(recipe, scope)
        written = self._stored[key.symbol].get(",".join(map(str, key.at))) or self._beyond(key, shape)
        try:
            exact = [[[_rational(x) for x in line] for line in layer] for layer in written]
            layers = scope.numbers.array(exact)[:, None]
        except (TypeError, ValueError, ZeroDivisionError, IndexError) as error:
            raise Unevaluable(f"no value is stored for {key.symbol}") from error
        repeats = any(x in exact[:i] for i, x in enumerate(exact))
        if layers.shape[2:] != shape or repeats or (len(layers) > 1 and not recipe.is_set):
            raise Unevaluable(f"the stored value of {key.symbol} has another shape")
        if root := last_root(limits):
            return self._at_root(layers, key, scope, root)
        if recipe.declaration.kind == "random" and is_continuous(self.plan.context, recipe.declaration.body):
            return np.asarray(layers + arb(0, 2.0**-150))
        return layers

    def _at_root(self, layers: Array, key: Key, scope: Scope, root: Limit) -> Array:
        recipe = self.plan.recipes[key.symbol]
        if len(layers) == 1 and recipe.declaration.kind == "free":
            with suppress(Unevaluable, Undefined):
                return enclosed_root(scope, recipe.slot, root.terms[0], layers[0], self.bits)[None]
        raise Unevaluable(f"no root is near the stored value of {key.symbol}")

    def _listed_to(self, family: Term) -> int:
        return max((int(index) for index in self._stored[family] if index.isdecimal()), default=0)

    def _beyond(self, key: Key, shape: tuple[int, ...]) -> Any:
        """A family's members after the last that is stored."""
        if len(key.at) != 1 or key.at[0] <= (last := self._listed_to(key.symbol)):
            return None
        return self._stored[key.symbol].get(str(last)) if self._tail == "repeat" else [[["0"] * shape[1]] * shape[0]]

    def _member(self, recipe: Recipe, *index: int) -> Value:
        found = super()._member(recipe, *index)
        whole = recipe.slot.type == INTEGER
        if isinstance(found, Finite) and whole:
            return Finite([self.evaluator.numbers.integer(x) for x in found.elements])
        return self.evaluator.numbers.integer(found) if whole and isinstance(found, np.ndarray) else found

    def admitted(self) -> bool:
        """Whether every declaration, hypothesis and event certainly holds."""
        for atom in sorted(self.plan.atoms, key=lambda atom: bool(endless(atom))):
            if not self._holds(atom):
                return False
        checked: set[Key] = set()
        while waiting := [key for key in self.made if key not in checked]:  # a check may read further symbols
            checked.update(waiting)
            for key in waiting:
                recipe, scope = self.plan.recipes[key.symbol], self.scope_at(key)
                if any(scope.binding({recipe.slot: x}).array(recipe.requirement).item() != 1 for x in self.made[key]):
                    return False
        return True

    def _holds(self, atom: Atom) -> bool:
        last = self.last_index
        if endless(atom) and not self._can_go_on(atom, last):
            if not is_steady(self.plan, atom):
                return False
            last = max(map(self._listed_to, self._stored)) + LOOKS_AHEAD + 1
            last += max(abs(self.evaluator.root.integer(d.args[0])) for v, d in atom.variables if v in endless(atom))
        truth = self.evaluator.root.binding({LAST: last}).array(cut(atom)).item()
        return bool(truth == 1 or (truth > 0 and self._by_construction(atom)))

    def _can_go_on(self, atom: Atom, last: int) -> bool:
        """Whether the listed members are within the atom's limit, and later ones can always be."""
        if not is_always_met(self.plan, atom, self.evaluator.root.binding({LAST: last})):
            return False
        family, limit = self.plan.carriers[atom]
        if limit.kind != "bound":
            return True
        value, (end, slope) = self.plan.recipes[family].slot, limit.terms
        within = ops.implies(limit.when, (ops.lt if limit.strict else ops.le)(slope * (value - end), 0))
        listed = [(key, x) for key, layers in self.made.items() if key.symbol is family for x in layers]
        return all(self.scope_at(key).binding({value: x}).array(within).item() == 1 for key, x in listed)

    def _by_construction(self, atom: Atom) -> bool:
        """Balls cannot show two irrational numbers equal. An equation that was solved for a symbol needs no showing."""
        symbol, limit = self.plan.carriers.get(atom, (None, None))
        return limit is not None and limit.is_equation and (symbol, limit) not in self.overruled


@lru_cache(maxsize=4096)
def _rational(written: Any) -> Fraction:
    if not isinstance(written, str) or len(written) > 60 or len(written.lower().partition("e")[2]) > 4:
        raise ValueError(written)
    return Fraction(written)


class Certificate(NamedTuple):
    """`instance` is None unless the claim is refuted. `near` says that only a hypothesis stood in the way."""

    instance: Replayed | None
    undefined: Undefined | None = None
    near: bool = False
    undecided: bool = False  # as at a tie in an argmax
    work: int = 0


def spectral_work(problem: Problem, integers: Iterable[tuple[Term, int]]) -> int:
    """The steps that enclosing eigenvalues adds to one certificate."""
    order = max((n for s, n in integers if s in problem.dimensions), default=2)
    return (25 * order**3 if order <= FINE_ORDER else 4 * order**2) * _spectra(problem)


@lru_cache(maxsize=16)
def _spectra(problem: Problem) -> int:
    equations = [limit.terms[0] for _, limit in problem.plan.carriers.values() if limit.kind == "exact"]
    terms = [*problem.terms, *(part for equation in equations for part in subterms(equation))]
    return sum(term.op in _SPECTRAL and term.args[-1].type != INTEGER for term in terms)


def certify(problem: Problem, stored: Stored) -> Certificate:
    work, near, undecided = 0, False, False
    tails: list[Tail] = ["repeat", "zero"] if any(map(endless, problem.plan.atoms)) else ["repeat"]
    for tail in tails:
        for bits in _PRECISIONS:
            instance = Replayed(problem, stored, bits, tail)
            try:
                with instance.evaluator.numbers.active():
                    fails, undefined = _fails(instance)
                    near = bool(fails)
                    if fails and instance.admitted():
                        return Certificate(instance, undefined, work=work + work_of(instance.evaluator))
                    if fails is not None:
                        break
            except Undecided:
                undecided = True
            except (Unevaluable, Undefined, RecursionError):
                break
            finally:
                work += 30 + 2 * work_of(instance.evaluator)
    return Certificate(None, near=near, undecided=undecided, work=work)


def _fails(instance: Replayed) -> tuple[bool | None, Undefined | None]:
    """Whether the conclusion certainly fails, or None if more precision may tell; and what is undefined, if any."""
    instance.complete()
    conclusion = instance.problem.conclusion
    for term in reversed(instance.problem.roundings):
        _settle_rounding(instance, term)
    try:
        truth = instance.value(conclusion).item()
    except Undefined as error:
        return True, error
    if truth != 0.5:
        return truth == 0, None
    if not _is_a_tie(instance):
        return None, None
    if conclusion.op not in (ops.lt, ops.ne):
        return False, None
    return _are_equal(instance, *conclusion.args), None


def _are_equal(instance: Replayed, left: Term, right: Term) -> bool:
    from audit.stressing.ties import are_equal  # loads SymPy

    instance.evaluator.computed += _TIE_STEPS
    return are_equal(instance.evaluator.root, left, right)


def _settle_rounding(instance: Replayed, rounded: Term) -> None:
    """A ball around a whole number, such as log 8 / log 2, has no floor until it is shown to be that number."""
    root = instance.evaluator.root
    with suppress(Unevaluable, Undefined):
        x = root.array(rounded.args[0]).item()
        whole = x.unique_fmpz() if isinstance(x, arb) and abs(x) < 2**64 else None
        if whole is not None and _are_equal(instance, rounded.args[0], number(int(whole))):
            root.known[rounded] = int(whole)


def _is_a_tie(instance: Replayed) -> bool:
    """Whether the sides agree to so many digits that more precision would be wasted on them."""
    conclusion = instance.problem.conclusion
    if conclusion.op not in (ops.le, ops.lt, ops.eq, ops.ne):
        return False
    left, right = (instance.value(side) for side in conclusion.args)
    return all(abs(a - b) <= abs(a) / 2**120 for a, b in zip(left.flat, right.flat, strict=True))
