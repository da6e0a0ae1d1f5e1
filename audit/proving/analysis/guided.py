"""The prover's search, with floats to turn away false signs and intervals to settle easy ones."""

from functools import cache

import numpy as np

from audit.proving.analysis.samples import leaves, picture
from audit.proving.kernel import Effort, Scope, Theorem
from audit.proving.rules.calculus import by_enclosure, has_sign
from audit.proving.tactics.common import gap, maybe, rearranged
from audit.terms import ZERO, Term, ops


class Guided:
    """Mixed into a search."""

    def prove(self, scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
        is_open = goal.op in (ops.le, ops.lt) and goal not in scope.assumed and scope.is_defined(goal)
        term, strict = gap(scope, goal).term() if is_open else ZERO, goal.op is ops.lt
        if term.args and term.op is not ops.apply and (seen := picture(scope, leaves(term))):
            scope.spend(2 + term.size // 2)
            if np.any(seen.samples.sign(term) < 0):
                return None
            is_plain = goal not in seen.limits and has_sign(scope, term, seen.box, strict=strict, boxes=1)
            if is_plain and (found := maybe(by_enclosure, scope, term, seen.limits, strict=strict, boxes=1)):
                return rearranged(scope, goal, found)
        return super().prove(scope, goal, effort)  # type: ignore[misc,no-any-return]


@cache
def _mixed(kind: type) -> type:
    return type("Guided", (Guided, kind), {})


def guided(scope: Scope) -> Scope:
    """The same scope, under its own search with the guidance mixed in."""
    search = scope.search
    return scope if isinstance(search, Guided) else scope.searched_by(_mixed(type(search))(**vars(search)))
