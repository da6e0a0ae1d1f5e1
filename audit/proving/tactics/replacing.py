"""Proving an inequality with one of its parts replaced by a bound."""

from functools import reduce

from flint import fmpq

from audit.proving.kernel import Effort, Scope, Theorem
from audit.proving.polynomials import UNIT
from audit.proving.rules import logic
from audit.proving.rules.arithmetic import combination
from audit.proving.tactics.common import LINEAR, maybe
from audit.terms import Term
from audit.terms.integration.arithmetic import replaced


def concluded(scope: Scope, goal: Term, *theorems: Theorem) -> Theorem:
    """A goal that follows from the theorems by linear arithmetic and monotonicity."""
    if found := maybe(combination, scope, goal, [(theorem, fmpq(1), UNIT) for theorem in (None, *theorems)]):
        return found
    inner = reduce(Scope.assuming, (theorem.formula for theorem in theorems), scope)
    return logic.cut(scope, theorems, inner.need(goal, LINEAR))


def by_bound(scope: Scope, goal: Term, bound: Theorem, effort: Effort) -> Theorem:
    """The bound has a part of the goal's smaller side on its left."""
    rest = replaced(goal, *bound.formula.args)
    return concluded(scope, goal, bound, scope.attempt(rest) or scope.need(rest, effort))
