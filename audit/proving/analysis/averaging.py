"""Taking expectations: of what holds on every outcome, and of what holds given the past."""

from collections.abc import Iterable, Iterator
from functools import reduce

from audit.proving.kernel import Effort, Failure, Scope, Theorem
from audit.proving.polynomials import Polynomial
from audit.proving.rules import means
from audit.proving.rules.arithmetic import is_scalar_relation, unbarred
from audit.proving.rules.logic import averages_in
from audit.proving.rules.past import is_known
from audit.proving.tactics.common import LINEAR, QUICK, at_work, closed_parts, counting, gap, maybe, noted, rearranged
from audit.proving.tactics.knowledge import Pool, general, instances_at
from audit.proving.tactics.linear import Problem
from audit.proving.tactics.replacing import given
from audit.terms import INTEGER, Term, ops
from audit.terms.integration.arithmetic import mentions
from audit.terms.integration.draws import Draws


def _varies(scope: Scope, term: Term) -> bool:
    return bool(Draws(scope.context).of(term))


@noted
def _time_before(scope: Scope, y: Term) -> Term:
    """The last time at which the quantity is not yet known, if it depends on the draws before that."""
    draws = Draws(scope.context)
    uses = [use for use in draws.of(draws.exposed(y)) if use.op is ops.apply and use.args[1].type == INTEGER]
    if not any(map(draws.is_tangled, uses)):
        raise Failure("the draws are independent")
    times = [use.args[1] - 1 - is_known(scope, use, use.args[1] - 1) for use in uses if use.args[1].free <= y.free]
    if not times:
        raise Failure("no draw is the last")
    return scope.simplified(_latest(scope, times))


def _latest(scope: Scope, times: Iterable[Term]) -> Term:
    return reduce(lambda a, b: b if scope.attempt(ops.le(a, b)) else a, times)


@noted
def by_the_tower(scope: Scope, mean: Term) -> Theorem | None:
    time = _time_before(scope.sure, mean.args[0])
    return means.tower(scope, mean.args[0], time) if time else None


def settled_by_the_past(scope: Scope, mean: Term) -> Theorem | None:
    """The value of a mean, if that given the past is the same on every outcome."""
    if mean.op is not ops.expectation or not (time := _time_before(scope.sure, mean.args[0])):
        return None
    value = scope.sure.simplified(ops.expectation_given(mean.args[0], time))
    return None if scope.is_random(value) else means.tower(scope, mean.args[0], time)


def _in_the_mean(scope: Scope, theorem: Theorem) -> Iterator[Theorem]:
    relation = theorem.formula
    if relation.op is not ops.eq and relation.args[0].op is ops.absolute:
        yield from (x for way in (False, True) for x in _in_the_mean(scope, unbarred(scope.sure, theorem, way)))
    for way in (1, -1) if relation.op is ops.eq else (1,):
        weak = scope.sure.keep(rearranged(scope.sure, ops.le(*relation.args[::way]), theorem, way))
        yield means.monotone_mean(scope, *weak.formula.args)


def from_outcomes(problem: Problem) -> None:
    """The tower rule, and the mean of what is known on every outcome of a quantity that the goal averages."""
    scope, sure = problem.scope, problem.scope.sure
    averaged = [x.args[0] for x, far in problem.pool.terms.items() if x.op is ops.expectation and not far]
    if not averaged or not problem.once("outcomes"):
        return
    for mean in [atom for atom in problem.atoms if atom.op is ops.expectation]:
        problem.add(by_the_tower(scope, mean))
    wanted = {x for y in averaged for x in (maybe(sure.normal, y) or Polynomial()).atoms if _varies(scope, x)}
    for entry in general(sure):
        is_general = not scope.ledger.premises and any(x.type.is_vector for x in entry.variables)
        if is_scalar_relation(entry.conclusion) and (is_general or _varies(scope, entry.conclusion)):
            for theorem in instances_at(sure, entry, Pool(averaged), QUICK):
                if not wanted.isdisjoint((maybe(gap, sure, theorem.formula) or Polynomial()).atoms):
                    for found in maybe(list, _in_the_mean(scope, theorem)) or ():
                        problem.add(found)


def _without_means(term: Term, given_at: dict[Term, Term]) -> Term:
    """Each mean gives way to what it is the mean of, or to the mean of that given a time."""
    if term.op is ops.expectation:
        return ops.expectation_given(term.args[0], given_at[term]) if term in given_at else term.args[0]
    return term.with_args(_without_means(x, given_at) for x in term.args) if mentions(term, ops.expectation) else term


def by_outcomes(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """A relation between means that holds before they are taken."""
    return _by_pointwise(scope, goal, {}, effort)


def by_the_past(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """A relation between means that holds once the last draw alone is averaged."""
    outer = [x for x in closed_parts(goal) if x.op is ops.expectation]
    times = {mean: time for mean in outer if (time := _time_before(scope.sure, mean.args[0]))}
    if not times:
        return None
    last = _latest(scope.sure, times.values())
    return _by_pointwise(scope, goal, {mean: last for mean in times if times[mean] is last}, effort)


def _by_pointwise(scope: Scope, goal: Term, given_at: dict[Term, Term], effort: Effort) -> Theorem | None:
    sure, kinds = scope.sure, {average.op for average in averages_in(goal)}
    if goal.op is not ops.le or kinds != {ops.expectation} or _varies(scope, goal) or at_work(sure, _by_pointwise):
        return None
    with counting(sure, _by_pointwise):
        found = sure.attempt(_without_means(goal, given_at), effort)
    towers = (means.tower(scope, mean.args[0], time) for mean, time in given_at.items())
    return found and given(scope, goal, [*_in_the_mean(scope, found), *towers], LINEAR)
