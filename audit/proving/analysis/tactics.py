"""Where the prover calls on analysis."""

from collections.abc import Iterator
from functools import reduce

from flint import fmpq

from audit.proving.analysis import chances, sums
from audit.proving.analysis.calculus import Problem, is_transcendental
from audit.proving.analysis.guided import Guided, guided
from audit.proving.analysis.samples import seems_false
from audit.proving.kernel import AVERAGES, Effort, Scope, Theorem
from audit.proving.polynomials import UNIT
from audit.proving.rules import logic
from audit.proving.rules.arithmetic import combination
from audit.proving.tactics.common import maybe, rearranged
from audit.terms import Term, ops
from audit.terms.integration import inlined
from audit.terms.integration.arithmetic import replaced

_ONE_ATTEMPT, _ALL_ATTEMPTS = 30_000, 50_000  # steps for calculus on one goal, and on all goals of a claim


def _root(scope: Scope) -> Scope:
    return _root(scope.parent) if scope.parent else scope


def by_calculus(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    if goal.op not in (ops.le, ops.lt):
        return None
    notes, ledger, gap = _root(scope).notes, scope.ledger, goal.args[1] - goal.args[0]
    left, before = notes.get(by_calculus, _ALL_ATTEMPTS), ledger.steps
    if isinstance(scope.search, Guided) or left <= 0 or not is_transcendental(scope.simplified(gap)):
        return None
    try:
        (scope := guided(scope)).require_defined(goal, Effort.STRONG)
        return rearranged(scope, goal, Problem(scope, gap, goal.op is ops.lt, before - min(left, _ONE_ATTEMPT)).solve())
    finally:
        notes[by_calculus] = left - (before - ledger.steps)


def _wanted(scope: Scope, term: Term, above: bool) -> Iterator[tuple[Term, bool]]:
    """The sums and averages in a term that is to be bounded, each with whether it must be bounded from above."""
    if term.op in (*AVERAGES, ops.total):
        yield term, above
    elif term.op in (ops.mul, ops.div):
        for place, (part, other) in enumerate((term.args, term.args[::-1])):
            if part.type.is_scalar and (
                found := list(_wanted(scope, part, above != (term.op is ops.div and place == 1)))
            ):
                sign = scope.normaliser.sign(other)
                yield from ((x, way == (sign.direction > 0)) for x, way in found if sign)
    elif term.op is ops.power:
        yield from _wanted(scope, term.args[0], above)
    for operand, direction in zip(term.args, term.op.monotone, strict=False):
        yield from _wanted(scope, operand, above == (direction > 0)) if direction else ()


def _given(scope: Scope, goal: Term, *theorems: Theorem) -> Theorem:
    """A goal that follows from the theorems by linear arithmetic and monotonicity."""
    if found := maybe(combination, scope, goal, [(theorem, fmpq(1), UNIT) for theorem in (None, *theorems)]):
        return found
    inner = reduce(Scope.assuming, (theorem.formula for theorem in theorems), scope)
    return logic.cut(scope, theorems, inner.need(goal, Effort.LINEAR))


def through_bounds(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """Replace a probability, a mean or a sum by a bound on it, and prove what is left."""
    if goal.op not in (ops.le, ops.lt) or scope.notes.get(through_bounds, 0) >= 2:
        return None
    scope.notes[through_bounds] = scope.notes.get(through_bounds, 0) + 1
    try:
        written = goal.with_args(side if scope.is_random(side) else inlined(scope.context, side) for side in goal.args)
        for part, above in dict.fromkeys(
            [*_wanted(scope, written.args[0], True), *_wanted(scope, written.args[1], False)]
        ):
            for bound in (sums if part.op is ops.total else chances).bounds(scope, part, above=above):
                rest = replaced(written, part, bound.formula.args[above])
                if (
                    scope.is_defined(rest)
                    and (found := _plausibly(scope, rest))
                    and (found := maybe(_given, scope, goal, bound, found))
                ):
                    return found
    finally:
        scope.notes[through_bounds] -= 1
    return None


def _plausibly(scope: Scope, goal: Term) -> Theorem | None:
    """No effort is spent on a goal about plain numbers that floats refute."""
    if seems_false(scope, goal):
        return None
    if found := scope.attempt(goal):
        return found
    return maybe(by_calculus, scope, goal, Effort.STRONG) or scope.attempt(goal, Effort.STRONG)


TACTICS = (through_bounds, by_calculus)
DEFINEDNESS = (chances.exists, sums.converges)
FACTS = (chances.facts,)
REWRITES = (chances.rewritten,)
