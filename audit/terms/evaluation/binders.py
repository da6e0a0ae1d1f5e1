"""Sums, products, quantifiers and extrema over finite sets. In floats a bound variable is one more axis."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from audit.terms import ops
from audit.terms.core import ONE, Term, fresh
from audit.terms.evaluation.ellipsoids import MINIMISING, closed_form
from audit.terms.evaluation.evaluator import Scope, form
from audit.terms.evaluation.families import is_pointwise
from audit.terms.evaluation.values import (
    Array,
    Finite,
    Undecided,
    Undefined,
    Unevaluable,
    Value,
    align,
    every,
    stacked,
    take,
)

_CHUNK = 1 << 15  # bodies held at once, over the whole batch
_VECTORISED_PER_STEP = 4096  # how many of those cost about as much as one turn of a Python loop
_is_finite = cache(ops.is_plainly_finite)


def members(scope: Scope, collection: Term) -> Finite | None:
    """The set listed, or None if it is not known to be finite."""
    collection = scope.unfolded(collection)
    match collection:
        case Term(ops.integer_range, ends):
            return _range(scope, *ends) if _is_finite(collection) else None
        case Term(ops.finite_set, listed):
            earlier = [ops.all_of(*(ops.ne(x, y) for y in listed[:i])) for i, x in enumerate(listed)]
            return _filtered(scope, Finite([scope.value(x) for x in listed]), [scope.array(e) for e in earlier])
        case Term(ops.set_builder, (variable, domain, _)):
            if (whole := members(scope, domain)) is None:
                return None
            keep = [layer for _, truths, _ in _chunks(scope, collection, whole) for layer in truths]
            return _filtered(scope, whole, keep) if keep else whole
        case Term(ops.intersection | ops.difference, (whole_set, other)):
            variable = fresh("x", collection.type.element, collection)
            inside = ops.member(variable, other)
            condition = inside if collection.op is ops.intersection else ops.negation(inside)
            return members(scope, ops.set_builder(variable, whole_set, condition))
    if collection.is_symbol or collection.op is ops.apply:
        found = scope.value(collection)
        return found if isinstance(found, Finite) else None
    return None


def _range(scope: Scope, low: Term, high: Term) -> Finite:
    try:
        return Finite(range(scope.integer(low), scope.integer(high) + 1))
    except Unevaluable:
        if scope.numbers.strict:
            raise
    lows, highs = np.broadcast_arrays(scope.array(low), scope.array(high))
    if not np.all(np.isfinite(lows + highs)):
        raise Unevaluable(f"the range from {low:brief} to {high:brief} is undefined in some instances")
    indices = range(int(lows.min()), int(highs.max()) + 1)
    scope.evaluator.spend(len(indices) * lows.size // 64)
    column = np.arange(indices.start, indices.stop).reshape((-1,) + (1,) * lows.ndim)
    return Finite(indices, (lows <= column) & (column <= highs))


def _filtered(scope: Scope, whole: Finite, keep: list[Array]) -> Finite:
    truths = stacked(keep)
    if not scope.numbers.strict:
        before = True if whole.present is None else align(whole.present, truths.ndim - 1)
        return Finite(whole.elements, (truths == 1) & before)
    if np.any(truths == 0.5):
        raise Undecided("which elements a set has")
    return Finite([x for x, kept in zip(whole.elements, truths.flat, strict=True) if kept])


def _chunks(scope: Scope, term: Term, listed: Finite) -> Iterator[tuple[Array, Array, Array | None]]:
    """Stacks of elements, of the body's values there, and of whether each element is present."""
    variable, _, body = term.args
    numbers, evaluator = scope.numbers, scope.evaluator
    outer = [x for x in scope.bound(body.free).values() if type(x) is np.ndarray]  # each has an axis of its own
    dimensions = max([3, *(x.ndim for x in outer), 3 if listed.present is None else listed.present.ndim - 1])
    width = max([evaluator.batch, *(x[..., 0, 0].size for x in outer)])
    vectorised = not numbers.strict and is_pointwise(body, variable)
    evaluator.spend(len(listed.elements) * width // _VECTORISED_PER_STEP if vectorised else len(listed.elements))
    step = max(_CHUNK // width, 16)
    for start in range(0, len(listed.elements), step):
        part = listed.elements[start : start + step]
        if isinstance(part, range):
            elements = numbers.array(np.arange(part.start, part.stop).reshape(-1, 1, 1, 1))
        else:
            elements = part if isinstance(part, np.ndarray) else stacked([scope.lift(x, variable) for x in part])
        elements = align(elements, dimensions)
        if vectorised and len(part) > 1:
            values = scope.binding({variable: elements}).lenient(body)
            if values.ndim <= dimensions or len(values) != len(part):
                values = np.broadcast_to(values, np.broadcast_shapes(values.shape, (len(part),) + (1,) * dimensions))
        else:
            values = align(stacked([scope.binding({variable: x}).lenient(body) for x in part]), dimensions)
        present = None if listed.present is None else align(listed.present[start : start + step], dimensions)
        yield elements, values, present


def _fold(scope: Scope, term: Term, listed: Finite, combine: Callable[[Array], Array], neutral: float) -> Array | None:
    """The bodies combined along their first axis; None for the empty set."""
    parts = [
        combine(values if present is None else np.where(present, values, neutral))
        for _, values, present in _chunks(scope, term, listed)
    ]
    return None if not parts else parts[0] if len(parts) == 1 else combine(stacked(parts))


@form(ops.total, ops.product)
def _accumulate(scope: Scope, term: Term) -> Value:
    variable, domain, body = term.args
    if (listed := members(scope, domain)) is None:
        return scope.extension(term)
    operation, neutral = (np.add, 0) if term.op is ops.total else (np.multiply, 1)
    indices, known = listed.elements, {}
    outer = scope.bound(body.free - {variable})
    if isinstance(indices, range) and listed.present is None and all(type(x) is int for x in outer.values()):
        # A sum up to t continues the sum up to t - 1, so that a whole run costs O(T).
        series = term.op, variable, body, indices.start, frozenset(outer.items())
        known = scope.evaluator.partial.setdefault(series, {})
        if len(indices) not in known and len(indices) - 1 in known:
            known[len(indices)] = operation(
                known[len(indices) - 1], scope.binding({variable: indices[-1]}).lenient(body)
            )
    if len(indices) not in known:
        found = _fold(scope, term, listed, operation.reduce, neutral)
        known[len(indices)] = scope.array(ONE if neutral else ops.zero_like(body)) if found is None else found
    return known[len(indices)]


@form(ops.forall, ops.exists)
def _quantify(scope: Scope, term: Term) -> Value:
    if (listed := members(scope, term.args[1])) is None:
        return scope.extension(term)
    is_all = term.op is ops.forall
    found = _fold(scope, term, listed, (np.minimum if is_all else np.maximum).reduce, is_all)
    return is_all if found is None else found


@form(ops.tabulate)
def _tabulate(scope: Scope, term: Term) -> Value:
    positions = Finite(range(1, scope.integer(term.args[1].args[1]) + 1))
    return scope.numbers.rows([row for _, values, _ in _chunks(scope, term, positions) for row in values])


@form(ops.maximum, ops.minimum, ops.supremum, ops.infimum, ops.argmax, ops.argmin)
def _extremum(scope: Scope, term: Term) -> Value:
    variable, domain, body = term.args
    if (listed := members(scope, domain)) is None:
        return _over_continuum(scope, term.op(variable, scope.unfolded(domain), body))
    if not len(listed.elements):
        if term.op in (ops.supremum, ops.infimum):
            raise Unevaluable("an extremum of the empty set")
        raise Undefined(term)
    sign, numbers = -1 if term.op in MINIMISING else 1, scope.numbers
    if term.op in (ops.argmax, ops.argmin):
        winners = [
            _best(scope, elements, sign * values if present is None else np.where(present, sign * values, -np.inf))
            for elements, values, present in _chunks(scope, term, listed)
        ]
        return winners[0][0] if len(winners) == 1 else _best(scope, *map(stacked, zip(*winners, strict=True)))[0]
    found = _fold(scope, term, listed, lambda values: sign * numbers.largest(sign * values), -sign * np.inf)
    assert found is not None
    return found if listed.present is None else np.where(listed.present.any(axis=0), found, np.nan)


def _best(scope: Scope, elements: Array, values: Array) -> tuple[Array, Array]:
    """An element of largest value, and that value."""
    if scope.evaluator.last_tie:
        elements, values = elements[::-1], values[::-1]
    numbers = scope.numbers
    if not numbers.strict:
        largest = values.max(axis=0)
        if len(values) == 2:  # NumPy's argmax is slow along so short an axis
            chosen = np.where(values[1] > values[0], elements[-1], elements[0])
        else:
            chosen = take(elements, values.argmax(axis=0))
        return chosen if every(found := largest > -np.inf) else np.where(found, chosen, np.nan), largest
    best = max(range(len(values)), key=lambda i: values[i].item())
    for element, value in zip(elements, values, strict=True):
        if numbers.le(value, values[best]).item() != 1 and numbers.eq(element, elements[best]).item() != 1:
            raise Undecided("which element is largest")
    return elements[best], values[best]


def _over_continuum(scope: Scope, term: Term) -> Value:
    if (found := closed_form(term)) is None:
        return scope.extension(term)
    if not scope.numbers.strict:
        non_empty, value = scope.array(found.non_empty) == 1, scope.lenient(found.value)
        return value if every(non_empty) else np.where(non_empty, value, np.nan)
    if not scope.decide(found.applies):
        raise Unevaluable(f"the set in {term:brief} is not an ellipsoid")
    scope.require(term, [found.non_empty])
    return scope.array(found.value)
