"""Sequences that are known only through a bound on each member by its neighbour, or by those before it."""

from audit.proving.kernel import Effort, Failure, Scope, Theorem
from audit.proving.tactics.common import LINEAR, QUICK, STRONG, at_work, closed_parts, counting, maybe
from audit.proving.tactics.knowledge import Entry, entries_of, general, instance
from audit.proving.tactics.matching import matches
from audit.proving.tactics.replacing import given
from audit.proving.tactics.steps import slope
from audit.proving.tactics.structure import by_induction, inducted
from audit.terms import INTEGER, Term, fresh, ops, rewrite, substitute, subterms


def by_unrolling(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """A bound on one member, by induction in the direction in which the recurrence runs."""
    member = goal.args[0]
    if goal.op is not ops.le or at_work(scope, by_unrolling):
        return None
    with counting(scope, by_unrolling):
        if member.op is not ops.apply or len(member.args) != 2:
            recurs = any(_recurs(scope, entry, member) for entry in general(scope))
            return by_induction(scope, goal, effort) if recurs else None
        tries = (maybe(_unrolled, scope, goal, entry, effort) for entry in general(scope) if _bounds(entry, member))
        return next(filter(None, tries), None)


def _recurs(scope: Scope, entry: Entry, quantity: Term) -> bool:
    """Whether the entry bounds such a quantity, a norm or a mean, by the same at the index before."""
    if entry.conclusion.op is not ops.le or [x.type for x in entry.variables] != [INTEGER]:
        return False
    (low, high), (t,) = entry.conclusion.args, entry.variables
    earlier = (rewrite(low, lambda x: new if x is old else x) for old, new in ((t + 1, t), (t, t - 1)))  # noqa: B023
    is_recurrence = any(x is not low and x in closed_parts(high) for x in earlier)
    return is_recurrence and bool(matches(scope, entry.variables, low, quantity, {}))


def _bounds(entry: Entry, member: Term) -> bool:
    return (
        entry.conclusion.op in (ops.le, ops.eq)
        and [x.type for x in entry.variables] == [INTEGER]
        and entry.conclusion.args[0].args[:1] == member.args[:1]
        and member.args[0] in entry.conclusion.args[1].free
    )


def _unrolled(scope: Scope, goal: Term, entry: Entry, effort: Effort) -> Theorem | None:
    (family, index), (x,), bound = goal.args[0].args, entry.variables, entry.conclusion.args[1]
    if entry.conclusion.args[0] is not family(x):
        return by_induction(scope, goal, effort)
    if family(x + 1) in closed_parts(bound):
        return given(scope, goal, [_from_the_end(scope, goal.args[0], entry)], STRONG)
    is_summed = any(part.op is ops.total and family in part.free for part in subterms(bound))
    if is_summed and (first := instance(scope, entry, {x: index}, QUICK)):  # Grönwall's inequality
        summed = by_induction(scope, ops.le(first.formula.args[1], goal.args[1]), effort)
        return summed and given(scope, goal, [first, summed], LINEAR)
    return by_induction(scope, goal, effort)


def _from_the_end(scope: Scope, member: Term, entry: Entry) -> Theorem:
    """From u_h ≤ a_h u_{h+1} + b_h up to the last h, a bound on the member by the one after the last."""
    (family, start), (x,) = member.args, entry.variables
    ends = [c.args[1] for c in entry.clause.conditions if c.op is ops.le and c.args[0] is x]
    if len(ends) != 1:
        raise Failure("the recurrence has no last step")
    steps = ops.integer_range(start, ends[0])
    inner, h = scope.fix(steps)
    bound, later = inner.normal(substitute(entry.conclusion.args[1], {x: h})), inner.simplified(family(h + 1))
    rate = slope(bound, later).term()
    added = inner.simplified(bound.term() - rate * later)
    n = fresh("n", INTEGER, member, entry.conclusion)
    before = ops.integer_range(start, n - 1)
    if inner.attempt(ops.le(1, rate)):
        unrolled = ops.exp(ops.total(h, before, rate - 1)) * (family(n) + ops.total(h, before, added))
    elif h not in rate.free:
        unrolled = rate ** (n - start) * family(n) + ops.total(h, before, rate ** (h - start) * added)
    else:
        raise Failure("the rate varies, and may be below 1")
    invariant = inducted(scope, ops.forall(n, ops.integer_range(start, ends[0] + 1), ops.le(member, unrolled)), STRONG)
    found = [instance(scope, e, {e.variables[0]: ends[0] + 1}, QUICK) for e in entries_of(scope, invariant)]
    if not found or not found[0]:
        raise Failure("the unrolled bound was not shown")
    return found[0]
