"""Means and integrals: their closed forms, and the laws that hold whatever the distribution."""

from audit.proving.kernel import Effort, Failure, Scope, rule
from audit.proving.rules.logic import opposite
from audit.proving.rules.past import draws_for
from audit.terms import ONE, Term, fresh, latex, ops, rewrite, subterms
from audit.terms.integration.arithmetic import Cases
from audit.terms.integration.draws import Draws
from audit.terms.integration.expectations import Expectations
from audit.terms.integration.extensions import closed_integral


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
    if inside.free and not scope.is_random(inside):  # as a constant it would have no variance, which nobody means
        raise Failure(f"nothing in {latex(average)} is declared `random`")
    scope.sure.require_defined(inside)
    draws = draws_for(scope.sure, average.args[1] if average.op is ops.expectation_given else None)
    plain = Expectations(Draws(scope.context), cases_in(scope.sure))
    return Expectations(draws, plain.cases), plain.closed(rewrite(draws.exposed(inside), _with_minima))


def _with_minima(term: Term) -> Term:
    """The normal form has only maxima, but the laws are known for the least of some draws."""
    match term:
        case Term(ops.maximum, (x, indices, Term(ops.neg, (body,)))):
            return -ops.minimum(x, indices, body)
    return term


def closed_form(scope: Scope, term: Term) -> Term:
    if term.op is not ops.integral:
        means, inside = averaged(scope, term)
        return means.mean(inside)
    inner, x = scope.under(term)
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
def has_value(scope: Scope, term: Term) -> Term:
    """A signed quantity may have a closed form through cancellation alone, so it is its size that must have one."""
    if term.op is ops.integral:
        inner, x = scope.under(term)
        y, size = term.at(x), ops.integral(x, term.args[1], ops.absolute(term.at(x)))
    else:
        inner, y, size = scope.sure, term.args[0], term.op(ops.absolute(term.args[0]), *term.args[1:])
    _value(scope, term if inner.holds(ops.le(0, y)) else size)
    return ops.is_defined(term)


@rule("probability", "taking means")
def monotone_mean(scope: Scope, low: Term, high: Term, time: Term | None = None) -> Term:
    scope.sure.need(ops.le(low, high))
    draws = draws_for(scope, time)
    return ops.le(*(draws.unresolved(side) if scope.is_random(side) else side for side in (low, high)))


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


@rule("probability", "by the Cauchy–Schwarz inequality for means")
def root_mean_square(scope: Scope, y: Term) -> Term:
    scope.require_defined(square := ops.expectation(y**2))
    return ops.le(ops.expectation(y), scope.vouch(ops.sqrt(square)))


@rule("probability", "by what each term has above one level")
def above_level(scope: Scope, maximum: Term, level: Term) -> Term:
    if maximum.op is not ops.maximum or not ops.is_plainly_finite(indices := maximum.args[1]):
        raise Failure("above_level: not a maximum of finitely many terms")
    if scope.is_random(level) or scope.is_random(indices):
        raise Failure("above_level: the level and the terms must be fixed")
    i = fresh("i", maximum.args[0].type, maximum, level)
    excesses = ops.total(i, indices, ops.expectation(ops.greater(maximum.at(i) - level, 0)))
    return ops.le(ops.expectation(maximum), level + excesses)
