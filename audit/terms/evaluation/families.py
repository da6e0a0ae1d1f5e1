"""Applying a family or a function: definitions, recursions, and indices that differ across the batch."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from audit.terms import ops
from audit.terms.core import INTEGER, Term, subterms
from audit.terms.evaluation.evaluator import FORMS, Definition, Scope, form
from audit.terms.evaluation.values import Array, Table, Undefined, Unevaluable, Value, stacked, take

_FAR = 2.0**53


@cache
def is_pointwise(term: Term, variable: Term) -> bool:
    """Whether the term can be evaluated at many values of the variable in one pass."""
    return all(
        (part.type.is_scalar or part.type.kind in ("matrix", "bool")) and (part.is_symbol or _is_computable(part))
        for part in subterms(term)
        if variable in part.free
    )


def _is_computable(term: Term) -> bool:
    return bool(term.op.value or term.op.meaning or term.op in FORMS)


@form(ops.mapsto)
def _closure(scope: Scope, term: Term) -> Value:
    variable, _, body = term.args
    return lambda argument: scope.binding({variable: argument}).value(body)


@form(ops.gradient)
def _gradient(scope: Scope, term: Term) -> Value:
    """A function that an instance supplies may carry its own `gradient`."""
    with suppress(Unevaluable):
        if gradient := getattr(scope.value(term.args[0]), "gradient", None):
            return np.asarray(gradient(scope.array(term.args[1])))
    return scope.extension(term)


@form(ops.apply)
def _apply(scope: Scope, term: Term) -> Any:
    head, *operands = term.args
    definition = scope.evaluator.definitions.get(head)
    if definition and not definition.parameters:
        definition = None
    arguments: list[Any]
    if not _is_indexed(head):
        arguments = [
            scope.value(x) if part == INTEGER else scope.array(x)
            for x, part in zip(operands, head.type.parts, strict=False)
        ]
        return _call(scope, term, definition, arguments)
    arguments = [*map(scope.integer if scope.numbers.strict else scope.value, operands)]
    if np.ndarray not in map(type, arguments):
        return _member(scope, term, definition, tuple(arguments))
    if (
        definition
        and definition.body
        and not definition.recursive
        and all(is_pointwise(definition.body, p) for p in definition.parameters)
    ):
        return _call(scope, term, definition, arguments)
    return _gather(scope, term, definition, [scope.array(x) for x in operands])


@cache
def _is_indexed(head: Term) -> bool:
    return all(part == INTEGER for part in head.type.parts[:-1])


def _call(scope: Scope, term: Term, definition: Definition | None, arguments: Sequence[Any]) -> Any:
    if definition is None:
        return _supplied(scope, term, arguments)
    inner = scope.evaluator.root.binding(dict(zip(definition.parameters, arguments, strict=True)))
    declared = inner.decide(definition.declared)
    if declared is False:
        raise Undefined(term)
    given = definition.body is None or term.args[0] in scope.evaluator.values
    found = _supplied(scope, term, arguments) if given else inner.body_of(term.args[0], definition)
    return found if declared else np.where(inner.array(definition.declared) == 1, inner.lift(found, term), np.nan)


def _supplied(scope: Scope, term: Term, arguments: Sequence[Any]) -> Any:
    function = scope.value(term.args[0])
    if not isinstance(function, Table):
        return function(*arguments)
    if not 0 <= arguments[0] - function.first < len(function.values):
        raise Unevaluable(f"the instance does not reach {term:brief}")
    return function.values[arguments[0] - function.first]


def _member(scope: Scope, term: Term, definition: Definition | None, index: tuple[int, ...]) -> Any:
    if definition is None:
        return _supplied(scope, term, index)
    evaluator, family = scope.evaluator, term.args[0]
    known = evaluator.members.setdefault(family, {})
    if index not in known:
        evaluator.spend(1)
        if definition.first is not None and term.type.kind != "set":
            # Running upwards keeps the Python stack shallow however long the horizon.
            if family not in evaluator.reached:
                evaluator.reached[family] = evaluator.root.integer(definition.first)
            while (earlier := evaluator.reached[family]) < index[0]:
                evaluator.reached[family] = earlier + 1
                with suppress(Undefined):
                    _member(scope, term, definition, (earlier,))
        known[index] = scope.numbers.shortened(_call(scope, term, definition, index))
    return known[index]


def _gather(scope: Scope, term: Term, definition: Definition | None, indices: list[Array]) -> Any:
    """Each row's own member, in floats."""
    table = scope.evaluator.values.get(term.args[0])
    if isinstance(table, Table):
        offsets = indices[0] - table.first
        if offsets.min() >= 0 and offsets.max() < len(table.values):
            return take(table.values, offsets)
    distinct, positions = _distinct(indices)
    if len(distinct) == 1:
        return _member(scope, term, definition, distinct[0])
    layers = []
    for index in distinct:
        try:
            layers.append(scope.lift(_member(scope, term, definition, index), term))
        except Undefined:
            layers.append(scope.missing(term))
    return take(stacked(layers), positions)


def _distinct(indices: list[Array]) -> tuple[list[tuple[int, ...]], Array]:
    """The tuples of indices that occur, in ascending order, and each row's place among them."""
    axes, codes = [], np.array(0)
    for index in indices:
        whole = np.fmin(np.fmax(index, -_FAR), _FAR).astype(np.int64)  # an undefined index is outside every range
        axes.append(values := np.array(sorted(set(whole.ravel().tolist()))))
        codes = codes * len(values) + values.searchsorted(whole)
    if len(axes) == 1:
        return [(value,) for value in axes[0].tolist()], codes
    used = np.unique(codes)
    places = np.unravel_index(used, [len(values) for values in axes])
    columns = [values[place].tolist() for values, place in zip(axes, places, strict=True)]
    return list(zip(*columns, strict=True)), used.searchsorted(codes)
