"""Trusted: when a mean exists, its closed form, and the inequalities that hold for every law."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import ParamSpec, TypeVar

from audit.proving.analysis.past import draws_for, is_known
from audit.proving.kernel import Effort, Failure, Scope, Theorem, rule
from audit.proving.normal.binders import is_finite
from audit.proving.rules.logic import opposite
from audit.terms import ONE, Term, ops, subterms
from audit.terms.integration.arithmetic import Cases, NoClosedForm, plus
from audit.terms.integration.draws import Draws
from audit.terms.integration.enclosures import enclosure
from audit.terms.integration.expectations import Expectations, quantified
from audit.terms.integration.extensions import closed_integral

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_TWO_VALUED = (ops.bernoulli, ops.rademacher, ops.binomial, ops.categorical)
_LIGHT_TAILED = (ops.normal, ops.multivariate_normal, ops.sub_gaussian, ops.uniform, ops.bounded, *_TWO_VALUED)
_LIPSCHITZ = (
    ops.add, ops.neg, ops.absolute, ops.greater, ops.lesser, ops.transpose, ops.trace, ops.entry, ops.norm, ops.floor,
    ops.ceiling, ops.sqrt, ops.frobenius_norm, ops.spectral_norm, ops.stack,
)  # fmt: skip


def failing(work: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """With the lack of a closed form as a Failure."""

    @wraps(work)
    def attempt(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        try:
            return work(*arguments, **options)
        except NoClosedForm:
            raise Failure("there is no closed form") from None

    return attempt


def cases_in(scope: Scope) -> Cases:
    def truth(formula: Term) -> bool | None:
        if not scope.is_defined(formula):
            return None
        denied = (
            formula.op(formula.args[0], opposite(formula.args[1])) if formula.op is ops.implies else opposite(formula)
        )
        return scope.holds(formula) or (False if scope.holds(denied) else None)

    return Cases(truth)


def averaged(scope: Scope, average: Term) -> tuple[Expectations, Term]:
    """The means as the average sees them, and what it is the mean of, written out."""
    inside = ops.indicator(average.args[0]) if average.op is ops.probability else average.args[0]
    scope.sure.require_defined(inside)
    draws = draws_for(scope.sure, average.args[1] if average.op is ops.expectation_given else None)
    plain = Expectations(Draws(scope.context), cases_in(scope.sure))
    return Expectations(draws, plain.cases), plain.closed(draws.exposed(inside))


@failing
def closed_form(scope: Scope, term: Term) -> Term:
    if term.op is not ops.integral:
        means, inside = averaged(scope, term)
        return means.mean(inside)
    region = term.args[1]
    inner, x = scope.fix(ops.open_interval(*region.args) if region.op in ops.INTERVALS else region)
    inner.require_defined(term.at(x))
    return closed_integral(scope.context, term, cases_in(scope))


def _value(scope: Scope, term: Term) -> Term:
    value = closed_form(scope, term)
    if term in subterms(value):
        raise Failure("there is no closed form")
    scope.require_defined(value, Effort.LINEAR)
    return value


@rule("probability", "in closed form")
def computed(scope: Scope, term: Term) -> Term:
    """A mean, a probability or an integral."""
    return ops.eq(term, _value(scope, term))


@rule("probability")
@failing
def has_value(scope: Scope, term: Term) -> Term:
    """A signed quantity may have a closed form through cancellation alone, so it is its size that must have one."""
    if term.op is ops.integral:
        inner, x = scope.fix(term.args[1])
        y, size = term.at(x), ops.integral(x, term.args[1], ops.absolute(term.at(x)))
    else:
        inner, y, size = scope.sure, term.args[0], term.op(ops.absolute(term.args[0]), *term.args[1:])
    _value(scope, term if inner.holds(ops.le(0, y)) else size)
    return ops.is_defined(term)


def _growth(scope: Scope, draws: Draws, y: Term) -> int:
    """0 if y is bounded, 1 if it is at most linear in draws with Gaussian tails, 2 if it has every moment. Else 3."""
    found = draws.of(y)
    if not found or y.op is ops.indicator or (y.type.is_scalar and enclosure(y, {}).is_bounded):
        return 0
    laws = [None if draws.of(draw.args[-1] if draw.args else ops.TRUE) else _law(draws, draw) for draw in found]
    if all(law and law.op in _TWO_VALUED for law in laws):
        return 0
    if found == (y,) and (law := laws[0]):
        return 0 if law.op in (ops.uniform, ops.bounded) else 1 if law.op in _LIGHT_TAILED else 2
    if y.op in (ops.total, ops.maximum, ops.minimum, ops.product) and not draws.of(y.args[1]):
        if not is_finite(scope.normaliser, y.args[1]):
            return 3
        inner, x = scope.fix(y.args[1])
        each = _growth(inner, draws, y.at(x))
        return 2 if each == 1 and y.op is ops.product else each
    if found == (y,) or y.op.binds or any(x.type.kind not in ("real", "integer", "matrix") for x in y.args):
        return max(_growth(scope, draws, x) for x in y.args[1:]) if y.op is ops.if_else else _chosen(scope, y)
    parts = [_growth(scope, draws, operand) for operand in y.args]
    match y:
        case Term(ops.mul | ops.matmul):
            return max(parts) if 0 in parts else max(2, *parts)
        case Term(ops.div, (_, b)) if not draws.of(b) or scope.holds(ops.le(1, b)):
            return parts[0]
        case Term(ops.power, (_, b)) if not draws.of(b) and scope.holds(ops.le(0, b)):
            return parts[0] and max(2, parts[0])
        case Term(ops.power, (a, b)) if not draws.of(a) and scope.holds(ops.lt(0, a)):
            return _growth(scope, draws, ops.exp(b * ops.log(a)))
        case Term(ops.exp, (u,)):
            return 0 if not parts[0] or scope.holds(ops.le(u, 0)) else 2 if parts[0] == 1 else 3
        case Term(ops.log, (u,)) if scope.holds(ops.le(1, u)):
            return parts[0]
        case Term(ops.weighted_norm) if not parts[1]:
            return parts[0]
    return max(parts) if y.op in _LIPSCHITZ else 3


def _law(draws: Draws, draw: Term) -> Term | None:
    try:
        return None if draws.of(law := draws.law(draw)) else law
    except NoClosedForm:
        return None


def _chosen(scope: Scope, y: Term) -> int:
    """The same for a quantity that has no law: it may be declared to lie between two constants."""
    found = scope.context.declaration_of(y)
    is_bounded = found and found.kind == "free" and found.body.op in ops.INTERVALS and not scope.is_random(found.body)
    return 0 if is_bounded and found and not any(map(ops.is_infinite, found.body.args)) else 3


@rule("probability")
@failing
def integrable(scope: Scope, average: Term) -> Term:
    means, inside = averaged(scope, average)
    if _growth(scope.sure, means.draws, inside) > 2:
        raise Failure(ops.is_defined(average))
    return ops.is_defined(average)


@rule("probability", "taking means")
def monotone_mean(scope: Scope, low: Term, high: Term, time: Term | None = None) -> Term:
    scope.sure.need(ops.le(low, high))
    return ops.le(*(draws_for(scope, time).unresolved(side) for side in (low, high)))


@rule("probability", "by the tower rule")
def tower(scope: Scope, y: Term, time: Term) -> Term:
    """The mean of a conditional mean. It exists if the plain mean does."""
    if scope.is_random(time):
        raise Failure("tower: a random time")
    scope.require_defined(ops.expectation(y))
    return ops.eq(ops.expectation(y), scope.vouch(ops.expectation(ops.expectation_given(y, time))))


@rule("probability", "by Tonelli's theorem")
def tonelli(scope: Scope, average: Term, bound: Term) -> Term:
    """The mean of a mixture of non-negative quantities is at most the same mixture of bounds on their means."""
    sure, sides = scope.sure, (average.args[0], bound)
    ours, theirs = (ONE * y if y.op is ops.integral else y for x in sides for y in [scope.context.unfold(x) or x])
    match average.op, ours, theirs:
        case (
            ops.expectation | ops.expectation_given,
            Term(ops.mul, (scale, Term(ops.integral, (_, region, _)) as mixture)),
            Term(ops.mul, (same, Term(ops.integral) as other)),
        ) if same is scale and other.args[1] is region and not any(map(scope.is_random, (scale, region))):
            sure.require_defined(ops.le(*sides)), sure.need(ops.le(0, scale))
            inner, x = sure.fix(region)
            inner.need(ops.le(0, mixture.at(x)))
            inner.need(ops.le(average.op(mixture.at(x), *average.args[1:]), other.at(x)), Effort.STRONG)
            return ops.le(scope.vouch(average), bound)
    raise Failure("tonelli: not two mixtures of one kind")


@rule("probability")
def at_most_one(scope: Scope, event: Term) -> Term:
    return ops.le(ops.probability(event), 1)


@rule("probability", "by the Cauchy–Schwarz inequality for means")
def root_mean_square(scope: Scope, y: Term) -> Term:
    scope.require_defined(square := ops.expectation(y**2))
    return ops.le(ops.expectation(y), scope.vouch(ops.sqrt(square)))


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


@rule("union bound", "since the event implies one of the others")
def covered(scope: Scope, event: Term, others: Sequence[Term]) -> Term:
    if event not in others:
        scope.sure.assuming(event).need(ops.any_of(*others), Effort.STRONG)
    return ops.le(ops.probability(event), plus(*map(ops.probability, others)))


def alternatives(event: Term) -> Term:
    """The same event, as a disjunction or an existence claim if it has such a form."""
    match event:
        case Term(ops.negation, (inside,)) if opposite(inside) is not event:
            return alternatives(opposite(inside))
        case Term(ops.le | ops.lt, (a, Term(ops.absolute, (b,)))):
            return ops.disjunction(event.op(a, b), event.op(a, -b))
        case Term(ops.le | ops.lt, (a, Term(ops.greater, (b, c)))):
            return ops.disjunction(event.op(a, b), event.op(a, c))
        case Term(ops.le | ops.lt, (a, Term(ops.max_norm) as b)) if b.op.meaning:
            return quantified(event.op(a, b.op.meaning(*b.args)))
    return quantified(event)


@rule("union bound", "by the union bound")
def either(scope: Scope, event: Term, bounds: Sequence[Theorem]) -> Term:
    """From a bound on the probability of each alternative. For an existence claim, one for an arbitrary member."""
    whole = alternatives(event)
    if whole.op is ops.exists and not scope.is_random(whole.args[1]) and is_finite(scope.normaliser, whole.args[1]):
        inner, x = scope.sure.fix(whole.args[1])
        parts = [whole.at(x)]
    else:
        inner, parts = scope, list(whole.args) if whole.op is ops.disjunction else [whole]
    known = [inner.use(bound) for bound in bounds]
    if [(k.op, k.args[0]) for k in known] != [(ops.le, ops.probability(part)) for part in parts]:
        raise Failure("either: not bounds on the alternatives")
    total = plus(*(k.args[1] for k in known))
    return ops.le(ops.probability(event), total if inner is scope else ops.total(x, whole.args[1], total))


@rule("probability", "by Ville's inequality")
def ville(scope: Scope, event: Term, first: Term, start: Term, effort: Effort) -> Term:
    """A non-negative supermartingale that is at most `start` at time `first` rarely reaches a level."""
    sure, whole = scope.sure, alternatives(event)
    if (
        whole.op is not ops.exists
        or whole.args[1].op is not ops.integer_range
        or whole.args[2].op not in (ops.le, ops.lt)
    ):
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
