"""A few instances of a scope in floats. A goal that plainly fails in one is not worth a search."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache, reduce
from typing import NamedTuple, cast

import numpy as np
from flint import fmpq

from audit.claims import Context
from audit.proving.kernel import Scope
from audit.proving.polynomials import UNIT, Monomial, Polynomial
from audit.proving.rules.logic import averages_in
from audit.stressing.functions import with_formulas
from audit.stressing.genes import Genes
from audit.stressing.instances import Instances
from audit.stressing.plans import Plan
from audit.terms import ShapeError, Term, evaluation, operators_in, ops
from audit.terms.definedness import guards
from audit.terms.evaluation import Array, Floats, Undefined, Unevaluable, Value, members
from audit.terms.integration import extensions

_ROWS = 24
_WIDEST = 4  # moderate scales keep rounding far below the tolerance
_FURTHEST = 7
_TOLERANCE = 1e-5
_STEPS = ((1, 3, 2), (0, 0, 0), (2, 1, 4))  # above their least values, of the integers in turn, for each world
_FLOATS = Floats()
_ROW_BY_ROW = (ops.add, ops.neg, ops.mul, ops.div, ops.sqrt, ops.absolute)  # for all worlds at once
_NO_VALUE = (Unevaluable, Undefined, ShapeError, OverflowError, ValueError, np.linalg.LinAlgError)


class World(NamedTuple):
    values: evaluation.Scope
    alive: Array  # the rows in which every assumption holds


class _FarSighted(Instances):
    """A hypothesis about every t is checked once, so as far as any goal will read."""

    @property
    def last_index(self) -> int:
        return max(super().last_index, _FURTHEST)


@lru_cache(maxsize=64)
def _plan(context: Context) -> Plan:
    return Plan(with_formulas(context, ())[0])


def _outermost(context: Context, number: int) -> World | None:
    plan, steps = _plan(context), _STEPS[number]
    sizes = plan.sizes_at({symbol: steps[place % 3] for place, symbol in enumerate(plan.integers)}, 2)
    if sizes is None or any(abs(size) > 30 for size in sizes.integers.values()):
        return None
    genes = Genes(np.random.default_rng(number), _ROWS, widest=_WIDEST)
    gradients = {ops.gradient: extensions(plan.context)[ops.gradient]} if plan.context != context else None
    built = _FarSighted(plan, sizes, genes, extensions=gradients)
    built.complete()
    world = World(built.evaluator.root, built.violation() == 0)
    for hypothesis in plan.context.hypotheses:
        _keep_clear(world, hypothesis.formula)
    for declaration in plan.context.declarations:
        if declaration.body.op is ops.definite_matrices and not declaration.parameters:
            _keep_clear(world, ops.is_definite(declaration.symbol))
    return world


def _keep_clear(world: World, formula: Term) -> None:
    """Drop the rows in which a strict inequality holds only by rounding."""
    for part in ops.conjuncts(formula):
        if part.op in (ops.lt, ops.ne) and part.args[0].type.is_scalar:
            world.alive[...] &= abs(world.values.lenient(part.args[1] - part.args[0])).reshape(-1) > _TOLERANCE
        elif part.op is ops.loewner_lt:
            world.alive[...] &= (
                world.values.lenient(ops.lambda_min(part.args[1] - part.args[0])).reshape(-1) > _TOLERANCE
            )


def _member(values: evaluation.Scope, domain: Term, number: int, depth: int) -> Value:
    """An index near the top, at the bottom or in the middle of its range; elsewhere a random point."""
    if domain.op is ops.integer_range:
        low, high = (None if ops.is_infinite(end) else values.integer(end) for end in domain.args)
        low = low if low is not None else (high or 0) - 2
        high = high if high is not None else low + 3
        return (high, low, (low + high) // 2)[(number - depth + 1) % 3]
    if (finite := members(values, domain)) is not None and len(finite.elements):
        return cast(Value, finite.elements[0])
    rng = np.random.default_rng([number, *domain.digest[:4], depth])
    point = rng.standard_normal((_ROWS, *([values.integer(size) for size in domain.type.element.sizes] or (1, 1))))
    if domain.op not in ops.INTERVALS:
        return point
    start, end = (None if ops.is_infinite(x) else values.array(x) for x in domain.args)
    if start is not None and end is not None:
        return np.asarray(start + (end - start) * rng.random(point.shape))
    return start + abs(point) if start is not None else end - abs(point) if end is not None else point


def take_as_true(scope: Scope, formula: Term) -> None:
    """Assuming it will drop no row, so it need not have a value in floats."""
    scope.shared.setdefault(World, set()).add(formula)


def _inner(outer: World, scope: Scope, number: int) -> World:
    assert scope.parent
    values = outer.values
    if scope.variable:
        values = values.binding(
            {scope.variable: _member(values, scope.assumption.args[1], number, len(scope.variables))}
        )
    if ops.is_defined in operators_in(scope.assumption) or scope.assumption in scope.parent.shared.get(World, ()):
        return World(values, outer.alive.copy())
    if averages_in(scope.assumption):
        raise Unevaluable("an average")
    world = World(values, outer.alive & (values.lenient(scope.assumption).reshape(-1) == 1))
    _keep_clear(world, scope.assumption)
    return world


def _world(scope: Scope, number: int) -> World | None:
    key = (World, number)
    if key not in scope.shared:
        scope.shared[key] = None
        with suppress(*_NO_VALUE):
            if scope.parent is None:
                scope.shared[key] = _outermost(scope.context, number)
            elif outer := _world(scope.parent, number):
                scope.shared[key] = _inner(outer, scope, number)
    world: World | None = scope.shared[key]
    return world if world and np.count_nonzero(world.alive) else None


def _size(a: Array) -> Array:
    return np.asarray(abs(a).max(axis=(-2, -1)))


def _numbers_fail(scope: Scope, goal: Term) -> Array:
    """The rows of all worlds in which a relation between numbers fails by more than rounding."""
    low, high = (sampled(scope, side) for side in goal.args)
    gap, allowed = high - low, _TOLERANCE * (1 + abs(low) + abs(high))
    if goal.op is ops.eq:
        return np.asarray(abs(gap) > allowed)
    reversed_ = (gap < -allowed) & (goal.op is not ops.ne)
    return np.asarray(reversed_ | (gap == 0) if goal.op is not ops.le and _cannot_underflow(goal) else reversed_)


def _matrices_fail(scope: Scope, goal: Term, number: int) -> Array | bool:
    if world := _world(scope, number):
        with suppress(*_NO_VALUE):
            low, high = (world.values.array(side) for side in goal.args)
            gap, allowed = high - low, _TOLERANCE * (1 + _size(low) + _size(high))
            if goal.op is ops.ne:
                return np.asarray(world.alive & (_size(gap) == 0) & _cannot_underflow(goal))
            if goal.op is ops.eq:
                return np.asarray(world.alive & (_size(gap) > allowed))
            least = np.linalg.eigvalsh(np.nan_to_num(gap + gap.swapaxes(-1, -2)))[..., 0]
            return np.asarray(world.alive & (least < -allowed))
    return False


@lru_cache(maxsize=4096)
def _cannot_underflow(term: Term) -> bool:
    return term.op not in (ops.exp, ops.erfc, ops.tanh) and all(map(_cannot_underflow, term.args))


def seems_false(scope: Scope, goal: Term) -> bool:
    """Whether a relation fails in two rows of some world. One could be a tie that rounding broke."""
    known: dict[Term, bool] = scope.shared.setdefault(seems_false, {})
    scope.spend(len(_STEPS))
    if goal not in known:
        known[goal] = not averages_in(goal) and any(np.count_nonzero(rows) >= 2 for rows in _failures(scope, goal))
    return known[goal]


def seems_false_somewhere(scope: Scope, x: Term, domain: Term, low: Term, high: Term) -> bool:
    """Whether `low ≤ high` fails for some x in a finite set. A scope of its own would try just one."""
    return seems_false(scope, ops.le(ops.maximum(x, domain, (low - high) / (1 + ops.absolute(high))), 0))


def _failures(scope: Scope, goal: Term) -> Iterable[Array | bool]:
    if not goal.args[0].type.is_scalar:
        return (_matrices_fail(scope, goal, number) for number in range(len(_STEPS)))
    failing = _numbers_fail(scope, goal)
    return failing.reshape(-1, _ROWS) if np.count_nonzero(failing) else ()


def sampled(scope: Scope, term: Term) -> Array:
    """A scalar's value in every row of every world; NaN where there is none."""
    known: dict[Term, Array] = scope.shared.setdefault(Term, {})
    if (found := known.get(term)) is None:
        if term.op in _ROW_BY_ROW and not guards(term):
            found = term.op.value(_FLOATS, *[sampled(scope, operand) for operand in term.args])  # type: ignore[misc]
        known[term] = found = _evaluated(scope, term) if found is None else found
    return found


def _evaluated(scope: Scope, term: Term) -> Array:
    rows = np.full((len(_STEPS), _ROWS), np.nan)
    for number in () if averages_in(term) else range(len(_STEPS)):
        if world := _world(scope, number):
            with suppress(*_NO_VALUE):
                np.copyto(rows[number], world.values.lenient(term).reshape(-1), where=world.alive)
    return rows.reshape(-1)


def values_of(scope: Scope, key: Monomial) -> Array:
    known = scope.shared.setdefault(Monomial, {})
    if key not in known:
        with np.errstate(all="ignore"):
            powers = [sampled(scope, x) if e == 1 else sampled(scope, x) ** float(e) for x, e in key.powers.items()]
            known[key] = reduce(np.multiply, powers) if powers else np.ones(_ROWS * len(_STEPS))
    return known[key]  # type: ignore[no-any-return]


def as_float(value: fmpq) -> float:
    try:
        return float(value)
    except OverflowError:
        return np.nan


def _with_rounding(scope: Scope, polynomial: Polynomial) -> tuple[Array, Array]:
    terms = np.array([values_of(scope, key) for key in polynomial or [UNIT]])
    weights = np.array([as_float(c) for c in polynomial.values()] or [0.0])
    return np.dot(weights, terms), _TOLERANCE * (1 + np.dot(abs(weights), abs(terms)))


def slack(scope: Scope, polynomial: Polynomial, *, at_most: bool = False) -> Array:
    """The least, or the most, that the polynomial's size may be in each row, given rounding."""
    values, rounding = _with_rounding(scope, polynomial)
    return np.asarray(abs(values) + (rounding if at_most else -rounding))


def seems_negative(scope: Scope, polynomial: Polynomial) -> bool:
    scope.spend(len(_STEPS))
    values, rounding = _with_rounding(scope, polynomial)
    return int(np.count_nonzero(values < -rounding)) >= 2


def keep_to(scope: Scope, false_premises: Sequence[Term]) -> None:
    """What follows from false premises may be false. So only the rows in which those hold may steer the search."""
    for premise in false_premises:
        for number in range(len(_STEPS)):
            if (world := _world(scope, number)) and not averages_in(premise):
                with suppress(*_NO_VALUE):
                    world.alive[...] &= world.values.lenient(premise).reshape(-1) != 0


def is_tight(scope: Scope, relation: Term) -> bool:
    """Whether an inequality is an equation in all of many rows."""
    low, high = (sampled(scope, side) for side in relation.args)
    excess = abs(high - low) / (1 + abs(low))
    return bool(np.count_nonzero(excess <= _TOLERANCE) > _ROWS and not np.any(excess > _TOLERANCE))
