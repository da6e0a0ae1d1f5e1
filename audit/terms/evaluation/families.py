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
    indexed = all(part == INTEGER for part in head.type.parts[:-1])
    arguments: list[Any]
    if not indexed:
        arguments = [
            scope.value(x) if part == INTEGER else scope.array(x)
            for x, part in zip(operands, head.type.parts, strict=False)
        ]
        return _call(scope, term, definition, arguments)
    arguments = [scope.integer(x) if scope.numbers.strict else scope.value(x) for x in operands]
    if all(isinstance(argument, int) for argument in arguments):
        return _member(scope, term, definition, tuple(arguments))
    if (
        definition
        and definition.body
        and not definition.recursive
        and all(is_pointwise(definition.body, p) for p in definition.parameters)
    ):
        return _call(scope, term, definition, arguments)
    return _gather(scope, term, definition, [scope.array(x) for x in operands])


def _call(scope: Scope, term: Term, definition: Definition | None, arguments: Sequence[Any]) -> Any:
    if definition is None:
        return _supplied(scope, term, arguments)
    inner = scope.evaluator.root.binding(dict(zip(definition.parameters, arguments, strict=True)))
    declared = inner.decide(definition.declared)
    if declared is False:
        raise Undefined(term)
    given = definition.body is None or term.args[0] in scope.evaluator.values
    found = _supplied(scope, term, arguments) if given else inner.value(definition.body)  # type: ignore[arg-type]
    return found if declared else np.where(inner.array(definition.declared) == 1, inner.lift(found, term), np.nan)


def _supplied(scope: Scope, term: Term, arguments: Sequence[Any]) -> Any:
    function = scope.value(term.args[0])
    if not isinstance(function, Table):
        return function(*arguments)
    if not 0 <= arguments[0] - function.first < len(function.values):
        raise Unevaluable(f"the instance does not reach {term}")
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
        if np.all((offsets >= 0) & (offsets < len(table.values))):
            return take(table.values, offsets)
    rows = np.nan_to_num(stacked(indices), nan=-(2.0**53))  # an undefined index is outside every range
    distinct, positions = np.unique(rows.reshape(len(rows), -1), axis=1, return_inverse=True)
    if distinct.shape[1] == 1:
        return _member(scope, term, definition, tuple(map(int, distinct[:, 0])))
    layers = []
    for index in distinct.T:
        try:
            layers.append(scope.lift(_member(scope, term, definition, tuple(map(int, index))), term))
        except Undefined:
            layers.append(scope.missing(term))
    return take(stacked(layers), positions.reshape(rows.shape[1:]))
