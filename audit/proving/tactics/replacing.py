"""Proving a goal from a few chosen theorems, such as a bound that replaces one of its parts."""

from collections.abc import Sequence
from functools import reduce

from flint import fmpq

from audit.proving.kernel import Effort, Scope, Theorem
from audit.proving.polynomials import UNIT, Polynomial
from audit.proving.rules import logic, signs
from audit.proving.rules.arithmetic import combination
from audit.proving.tactics.common import LINEAR, gap, maybe
from audit.proving.tactics.worlds import take_as_true
from audit.terms import Term, ops
from audit.terms.integration.arithmetic import replaced


def given(scope: Scope, goal: Term, theorems: Sequence[Theorem], effort: Effort) -> Theorem:
    """Prove the goal with these theorems as further assumptions."""
    inner = scope
    for theorem in theorems:
        take_as_true(inner, theorem.formula)
        inner = inner.assuming(theorem.formula)
    return logic.cut(scope, theorems, inner.need(goal, effort))


def concluded(scope: Scope, goal: Term, *theorems: Theorem) -> Theorem:
    """A goal that follows from the theorems by linear arithmetic and monotonicity."""
    parts = [(theorem, fmpq(1), UNIT) for theorem in (None, *theorems)]
    return maybe(combination, scope, goal, parts) or given(scope, goal, theorems, LINEAR)


def as_sum_of(scope: Scope, goal: Term, parts: Sequence[Term]) -> Theorem:
    """The difference of the goal's sides is the sum of these terms, each of them plainly not negative."""
    return logic.restated(scope, goal, signs.by_signs(scope, ops.le(0, reduce(ops.add, parts))))


def weighted(scope: Scope, theorem: Theorem, weight: Polynomial) -> Term:
    """The weight times the gap between the theorem's sides, as a part for `as_sum_of`."""
    part = gap(scope, theorem.formula).term()
    scope.need(ops.le(0, weight.term()), LINEAR)
    scope.keep(combination(scope, ops.le(0, part), [(None, fmpq(1), UNIT), (theorem, fmpq(1), UNIT)]))
    return weight.term() * part


def by_bound(scope: Scope, goal: Term, bound: Theorem, effort: Effort) -> Theorem:
    """The bound has a part of the goal's smaller side on its left."""
    rest = replaced(goal, *bound.formula.args)
    return concluded(scope, goal, bound, scope.attempt(rest) or scope.need(rest, effort))
