"""The inequalities of Markov, Chernoff and Ville."""

from audit.proving.kernel import Effort, Failure, Scope, rule
from audit.proving.rules.chance import alternatives
from audit.proving.rules.means import averaged
from audit.proving.rules.past import draws_for, is_known
from audit.terms import Term, ops, substitute
from audit.terms.integration.arithmetic import minus, plus
from audit.terms.integration.draws import Draws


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


def drift(scope: Scope, event: Term) -> tuple[Scope, Draws, Term, Term]:
    """An inequality in one sum, or in its partial sums at some time, as a walk that reaches 0.

    The result is the scope of a step, the draws as that step sees them, the step, and where the walk starts.
    """
    whole = alternatives(event)
    is_timed = whole.op is ops.exists and whole.args[1].op is ops.integer_range and not scope.is_random(whole.args[1])
    during, t = scope.sure.fix(whole.args[1] if is_timed else ops.INTEGERS)
    means, y = averaged(during, ops.expectation(excess(whole.at(t) if is_timed else whole)))
    walk, rest = random_sum(means.draws, y)
    if walk.args[1].op is not ops.integer_range or scope.is_random(walk.args[1]):
        raise Failure("not a sum over a fixed range")
    first, last = walk.args[1].args
    if ops.is_infinite(first) or ops.is_infinite(last) or t in first.free | walk.args[2].free:
        raise Failure("not the partial sums of one sequence")
    if is_timed:
        during.need(ops.eq(last, t)), during.need(ops.le(first - 1, t))
    inner, i = scope.sure.fix(ops.integer_range(first, whole.args[1].args[1] if is_timed else last))
    is_local = means.draws.is_local(walk.at(i), i)
    if not is_local and not is_known(inner, walk.at(i), i):
        raise Failure("a step looks ahead")
    before, after, start = (substitute(rest, {t: time}) for time in (i - 1, i, first - 1))
    return inner, draws_for(inner, None if is_local else i - 1), plus(walk.at(i), minus(after, before)), start


def random_sum(draws: Draws, y: Term) -> tuple[Term, Term]:
    """The quantity as one sum, and what is added to that, which is not random."""
    parts = list(draws.summands(y))
    if (whole := draws.merged([part for part in parts if draws.of(part)])).op is not ops.total:
        raise Failure("not a sum of random terms")
    return whole, plus(*(part for part in parts if not draws.of(part)))


@rule("probability", "by Ville's inequality for an exponential supermartingale")
def crossing(scope: Scope, event: Term, rate: Term) -> Term:
    inner, draws, step, start = drift(scope, event)
    if scope.is_random(rate):
        raise Failure("crossing: a random rate")
    scope.sure.need(ops.le(0, rate), Effort.LINEAR)
    inner.need(ops.le(draws.unresolved(ops.exp(rate * step)), 1), Effort.STRONG)
    return ops.le(ops.probability(event), ops.exp(rate * start))
