"""Connectives, cases and indicators, which protect what they guard; membership; definedness."""

from functools import cache
from typing import Any

import numpy as np

from audit.terms import ops
from audit.terms.core import Term, fresh
from audit.terms.definedness import guards
from audit.terms.evaluation.evaluator import Scope, form
from audit.terms.evaluation.values import Undefined, Value, every


@form(ops.conjunction, ops.disjunction)
def _connective(scope: Scope, term: Term) -> Any:
    settling = int(term.op is ops.disjunction)
    first, second = scope.value(term.args[0]), term.args[1]
    if isinstance(first, int):
        return first if first == settling else scope.value(second)
    if every(first == settling):
        return np.asarray(first)
    try:
        both = (np.maximum if settling else np.minimum)(first, scope.lenient(second))
    except Undefined:
        scope.decide(term.args[0])  # a guard that is undecided may yet protect it
        raise
    return np.where(first == settling, first, both)


@form(ops.if_else)
def _cases(scope: Scope, term: Term) -> Any:
    condition, then, otherwise = term.args
    if (holds := scope.decide(condition)) is not None:
        return scope.value(then if holds else otherwise)
    truth = scope.array(condition)
    return np.where(truth == 1, scope.lenient(then), np.where(truth == 0, scope.lenient(otherwise), np.nan))


@cache
def _guard(product: Term) -> Term | None:
    return ops.all_of(*conditions) if (conditions := guards(product)) else None


@form(ops.mul)
def _guarded_product(scope: Scope, term: Term) -> Value | None:
    if (guard := _guard(term)) is None:
        return None
    if scope.decide(guard) is False:
        return scope.array(ops.zero_like(term))
    product = scope.lenient(term.args[0]) * scope.lenient(term.args[1])
    return np.asarray(product) if scope.numbers.strict else np.where(scope.array(guard) == 0, 0, product)


@form(ops.member)
def _member(scope: Scope, term: Term) -> Any:
    x, collection = term.args[0], scope.unfolded(term.args[1])
    if collection.op.contains:
        return scope.value(ops.membership(x, collection))
    y = fresh("y", collection.type.element, term)
    if collection.op is ops.finite_subsets:
        return scope.array(ops.subset(x, collection.args[0]))
    return scope.array(ops.exists(y, collection, ops.eq(x, y)))


@form(ops.is_defined)
def _is_defined(scope: Scope, term: Term) -> Value:
    try:
        found = scope.value(scope.unfolded(term.args[0]) if term.args[0].type.kind == "set" else term.args[0])
    except Undefined:
        return False
    if scope.numbers.strict or not isinstance(found, np.ndarray):
        return True
    return np.asarray(~np.isnan(found).any(axis=(-2, -1), keepdims=True), dtype=float)


@form(ops.eq)
def _symmetry(scope: Scope, term: Term) -> Value | None:
    left, right = term.args
    if left.op is not ops.transpose or left.args[0] is not right:
        return None
    return scope.numbers.symmetric(scope.array(right))


@form(ops.log)
def _log_of_factorial(scope: Scope, term: Term) -> Value | None:
    """Floats overflow at 171!, long before its logarithm does."""
    if term.args[0].op is not ops.factorial or scope.numbers.strict:
        return None
    return scope.numbers.elementary("lgamma", scope.array(term.args[0].args[0] + 1))


@form(ops.choose)
def _binomial_coefficient(scope: Scope, term: Term) -> Value | None:
    """Likewise, long before their quotient does."""
    if scope.numbers.strict:
        return None
    from scipy.special import comb

    total, chosen = map(scope.array, term.args)
    return np.where(total >= 0, np.round(comb(total, chosen)), np.nan)
