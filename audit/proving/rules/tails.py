"""The inequalities of Markov, Chernoff and Ville."""

from audit.proving.kernel import Effort, Failure, Scope, rule
from audit.proving.rules.chance import alternatives
from audit.proving.rules.past import is_known
from audit.terms import Term, ops


def excess(event: Term) -> Term:
    """What is at least 0 when the inequality holds."""
    if event.op not in (ops.le, ops.lt):
        raise Failure("not an inequality")
    return event.args[1] - event.args[0]


@rule("probability", "by Markov's inequality")
def markov(scope: Scope, event: Term, level: Term, order: int) -> Term:
    """On the event, its excess plus the level is at least the level."""
    sure, y = scope.sure, excess(event) + level
    if scope.is_random(level) or order < 1 or (order % 2 and not sure.holds(ops.le(0, y))):
        raise Failure("markov: the quantity may be negative")
    sure.need(ops.lt(0, level), Effort.LINEAR)
    y = event.args[1] if level is event.args[0] else y
    return ops.le(ops.probability(event), ops.expectation(y**order if order > 1 else y) / level**order)


@rule("probability", "by Chernoff's bound")
def chernoff(scope: Scope, event: Term, rate: Term) -> Term:
    if scope.is_random(rate):
        raise Failure("chernoff: a random rate")
    scope.need(ops.le(0, rate), Effort.LINEAR)
    return ops.le(ops.probability(event), ops.expectation(ops.exp(rate * excess(event))))


@rule("probability", "by Ville's inequality")
def ville(scope: Scope, event: Term, first: Term, start: Term, effort: Effort) -> Term:
    """A non-negative supermartingale that is at most `start` at time `first` rarely reaches a level."""
    sure, whole = scope.sure, alternatives(event)
    is_at_some_time = whole.op is ops.exists and whole.args[1].op is ops.integer_range
    if not is_at_some_time or whole.args[2].op not in (ops.le, ops.lt):
        raise Failure("ville: not an inequality that holds at some time")
    (low, high), level = whole.args[1].args, whole.args[2].args[0]
    if whole.args[0] in level.free or any(map(scope.is_random, (level, first, start, whole.args[1]))):
        raise Failure("ville: the level and the times must be fixed")
    inner, t = sure.fix(ops.integer_range(first + 1, high))
    initial, before, now = (whole.at(time).args[1] for time in (first, t - 1, t))
    sure.need(ops.le(first, low)), sure.need(ops.lt(0, level))
    sure.need(ops.le(0, initial), effort), sure.need(ops.le(initial, start), effort), inner.need(ops.le(0, now), effort)
    if not is_known(inner, now, t) or not is_known(sure, initial, first):
        raise Failure("ville: the process looks ahead")
    inner.need(ops.le(ops.expectation_given(now, t - 1), before), effort)
    return ops.le(ops.probability(event), start / level)
