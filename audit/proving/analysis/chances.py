"""The search for bounds on probabilities and means."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

from flint import fmpq

from audit.proving.analysis.calculus import by_calculus
from audit.proving.analysis.sums import by_primitive
from audit.proving.kernel import Effort, Failure, Scope, Theorem
from audit.proving.polynomials import UNIT, Polynomial, quotient
from audit.proving.rules import chance, concentration, independent, logic, means, moments, tails
from audit.proving.rules.arithmetic import combination
from audit.proving.rules.calculus import X, at, has_a_bound
from audit.proving.rules.chance import alternatives
from audit.proving.rules.logic import averages_in
from audit.proving.rules.means import cases_in, closed_form
from audit.proving.rules.tails import excess
from audit.proving.tactics.common import closed_parts, maybe, rearranged
from audit.proving.tactics.knowledge import general, instance
from audit.proving.tactics.matching import Matcher
from audit.proving.tactics.replacing import concluded
from audit.terms import ONE, Term, number, ops, ordered, rewrite
from audit.terms.integration.arithmetic import is_natural, mentions, replaced
from audit.terms.integration.derivatives import derivative
from audit.terms.integration.draws import Draws
from audit.terms.integration.expectations import Expectations

Method = Callable[[Scope, Term], Theorem]
_UNWIELDY = (ops.integral, ops.choose, ops.if_else, ops.gamma_tail)


def exactly(scope: Scope, term: Term) -> Theorem:
    """The closed form, if it is one that the rest of the prover can work with."""
    value = maybe(closed_form, scope, term)
    if not value or any(mentions(value, op) and (op is ops.integral or not mentions(term, op)) for op in _UNWIELDY):
        raise Failure("the closed form is of no help")
    return means.computed(scope, term)


def _exact(scope: Scope, event: Term) -> Theorem:
    equation = exactly(scope, ops.probability(event))
    return rearranged(scope, ops.le(*equation.formula.args), equation)


def _mean_of(scope: Scope, y: Term) -> Term:
    return scope.simplified(closed_form(scope, ops.expectation(y)))


def _chebyshev(scope: Scope, event: Term, order: int = 2) -> Theorem:
    """Both sides at once, if the event is about the size of something centred."""
    small, large = event.args if event.op in (ops.le, ops.lt) else (event, event)
    if large.op in (ops.absolute, ops.norm) and not scope.is_random(small):
        return tails.markov(scope, event, small, order)
    return tails.markov(scope, event, -_mean_of(scope, excess(event)), order)


def _markov(scope: Scope, event: Term) -> Theorem:
    return tails.markov(scope, event, event.args[0] if event.op in (ops.le, ops.lt) else ONE, 1)


def _chernoff(scope: Scope, event: Term, *, exact: bool = False) -> Theorem:
    """At the rate that is best for a count of rare events, for a sum of squares or of waiting times, or for coins."""
    draws = Draws(scope.context)
    y = core = draws.exposed(excess(event))
    while len(random := [x for x in core.args if draws.of(x)]) == 1 and (core.op is ops.add or draws.linear_in(core)):
        if not random[0].type.is_scalar:
            break
        core = random[0]
    least = replaced(y, core, number(0))
    slope, mean = replaced(y, core, ONE) - least, _mean_of(scope, core)
    level = scope.simplified(-least / slope)
    if exact:
        if core.op is not ops.total or any(draws.law(x).op is not ops.bernoulli for x in draws.of(y)):
            raise Failure("not a count of successes")
        trials = cases_in(scope).count(core.args[1])
        odds = level * (trials - mean) / (mean * (trials - level))
        return tails.chernoff(scope, event, scope.simplified(ops.log(odds) / slope))
    if not all(draws.law(draw).op in (ops.bernoulli, ops.binomial, ops.poisson) for draw in draws.of(y)):
        best = (1 - mean / level) * mean / _mean_of(scope, (core - mean) ** 2)
        return tails.chernoff(scope, event, scope.simplified(best / slope))
    found = tails.chernoff(scope, event, scope.simplified(ops.log(level / mean) / slope))
    probability, generating = found.formula.args
    rare = ops.exp(level - mean - level * ops.log(level / mean))  # as for a Poisson count, which has fewer parameters
    if not (relaxed := maybe(by_calculus, scope, ops.le(generating, rare), Effort.STRONG)):
        return found
    return combination(scope, ops.le(probability, rare), [(x, fmpq(1), UNIT) for x in (None, found, relaxed)])


def _by_variance(scope: Scope, event: Term) -> Theorem:
    """Chernoff's bound at the rate that is best for a Gaussian, which serves a tail that is lighter still."""
    mean = _mean_of(scope, y := excess(event))
    return tails.chernoff(scope, event, scope.simplified(-mean / _mean_of(scope, (y - mean) ** 2)))


def _bernstein(scope: Scope, event: Term, *, centred: bool) -> Theorem:
    """The terms are taken to be extreme where their draws are."""
    steps = independent.walk(scope, excess(event))
    law = steps.means.draws.law(steps.draw)
    if law.op not in (ops.bernoulli, ops.bounded, ops.uniform):
        raise Failure("not a sum of bounded draws")
    support = (number(0), ONE) if law.op is ops.bernoulli else law.args[:2]
    ends = [steps.inner.simplified(replaced(steps.term, steps.draw, end)) for end in support]
    return independent.bernstein(scope, event, *ends[:: 1 if scope.attempt(ops.le(*ends)) else -1], centred=centred)


def _squared(scope: Scope, event: Term) -> Theorem:
    """The length of a vector, by Chernoff's bound on its square."""
    if event.op not in (ops.le, ops.lt) or event.args[1].op is not ops.norm:
        raise Failure("not a bound on a length")
    squared = event.op(*(side**2 for side in event.args))
    bounds = chance.covered(scope, event, [squared]), _chernoff(scope, squared)
    return concluded(scope, ops.le(ops.probability(event), bounds[1].formula.args[1]), *bounds)


def _crossing(scope: Scope, event: Term, *, by_level: bool) -> Theorem:
    """At the rate at which the drift makes up for the variance, or at which the level is one logarithm away."""
    inner, draws, step, start = tails.drift(scope, event)
    if type(draws) is Draws and (by_level or alternatives(event).op is not ops.exists):
        raise Failure("independent terms have better bounds")
    if by_level:
        logarithms = [c for key, c in scope.normal(start).items() if key.term.op is ops.log and key.free]
        ours, theirs = Polynomial.constant(1), Polynomial.constant(min(map(abs, logarithms), default=0))
    else:
        mean, variance = concentration.proxy(inner, Expectations(draws, cases_in(inner)), draws.exposed(step))
        ours, theirs = inner.normal(-2 * mean), inner.normal(variance)
    if not ours or not theirs:
        raise Failure("there is no such rate")
    (above, a), (below, b) = ours.in_order()[0], theirs.in_order()[0]
    return tails.crossing(scope, event, Polynomial({quotient(above, below): a / b}).term())


def _stated(scope: Scope, event: Term) -> Theorem:
    """What a premise or a hypothesis says of the event's chance, or of its opposite's."""
    for entry in general(scope):
        for side, wanted in enumerate((event, logic.opposite(event)) if entry.conclusion.op is ops.le else ()):
            pattern, matcher = entry.conclusion.args[side], Matcher(scope, entry.variables)
            for values in matcher.matches(pattern, ops.probability(wanted), {}) if averages_in(pattern) else ():
                if (found := instance(scope, entry, values, Effort.QUICK)) and not side:
                    return found
                if found:
                    claim = ops.le(ops.probability(event), 1 - found.formula.args[0])
                    return concluded(scope, claim, found, chance.complement(scope, event))
    raise Failure("nothing is known of this chance")


def _ville(scope: Scope, event: Term) -> Theorem:
    whole = alternatives(event)
    if whole.op is not ops.exists or whole.args[1].op is not ops.integer_range:
        raise Failure("not an event that occurs at some time")
    low = whole.args[1].args[0]
    first = scope.simplified(low - 1) if scope.sure.is_defined(whole.at(low - 1)) else low
    initial = maybe(scope.sure.simplified, whole.at(first).args[-1])
    return tails.ville(scope, event, first, initial if initial and not scope.is_random(initial) else ONE, Effort.STRONG)


def _by_alternatives(method: Method, scope: Scope, event: Term) -> Theorem:
    """The method's bound on the event, or on each way in which it can occur."""
    if found := maybe(method, scope, event):
        return found
    whole = alternatives(event)
    if whole.op is ops.exists:
        inner, x = scope.sure.fix(whole.args[1])
        return chance.either(scope, event, [_by_alternatives(method, inner, whole.at(x))])
    parts = whole.args if whole.op is ops.disjunction else [whole] * (whole is not event)
    return chance.either(scope, event, [_by_alternatives(method, scope, part) for part in parts])


_METHODS: tuple[Method, ...] = (
    _stated,
    concentration.tail,
    concentration.running_tail,
    partial(_crossing, by_level=False),
    partial(_crossing, by_level=True),
    partial(_bernstein, centred=True),
    partial(_bernstein, centred=False),
    _squared,
    _chebyshev,
    _markov,
    _exact,
    _chernoff,
    partial(_chernoff, exact=True),
    partial(_chebyshev, order=4),
    concentration.kolmogorov,
    _by_variance,
    _ville,
)


def _jensen(scope: Scope, average: Term, *, above: bool) -> Theorem:
    """A function of a random quantity stays on one side of its tangent at that quantity's mean."""
    y, draws = average.args[0], Draws(scope.context)
    inside, *others = [x for x in y.args if draws.of(x)] or [y]
    if others or y.op not in (ops.exp, ops.log, ops.sqrt, ops.power, ops.div):
        raise Failure("not a function of a random number")
    is_convex = y.op is ops.exp or (y.op is ops.power and y.args[1].is_number and y.args[1].rational % 2 == 0)
    if is_convex if above else y.op in (ops.log, ops.sqrt):
        raise Failure("the tangent is on the other side")
    f, mean = replaced(y, inside, X), ops.expectation(inside)
    tangent = at(f, mean) + at(derivative(f, X), mean) * (inside - mean)
    return _between_means(scope, average, tangent, at(f, mean), above=above)


def _chord(scope: Scope, average: Term, *, above: bool) -> Theorem:
    """A function of one bounded draw stays on one side of its chord, whose mean is known."""
    draws = Draws(scope.context)
    y = draws.exposed(average.args[0])
    if len(found := draws.of(y)) != 1 or (law := draws.law(found[0])).op is not ops.bounded:
        raise Failure("not a function of one bounded draw")
    low, high, _ = law.args
    first, last = (replaced(y, found[0], end) for end in (low, high))
    chord = first + (last - first) * (found[0] - low) / (high - low)
    return _between_means(scope, average, chord, closed_form(scope, ops.expectation(chord)), above=above)


def _between_means(scope: Scope, average: Term, other: Term, mean: Term, *, above: bool) -> Theorem:
    """From a quantity that bounds what is averaged, and has that mean."""
    way = 1 if above else -1
    pointwise = ops.le(*(average.args[0], other)[::way])
    scope.sure.require_defined(pointwise, Effort.LINEAR)
    found = maybe(by_calculus, scope.sure, pointwise, Effort.STRONG)
    scope.sure.keep(found or scope.sure.need(pointwise, Effort.STRONG))
    return rearranged(scope, ops.le(*(average, mean)[::way]), means.monotone_mean(scope, *pointwise.args))


def _by_moment(scope: Scope, event: Term, y: Term) -> Theorem:
    """Markov's inequality for the exponential or the power whose mean the author names."""
    if y.op is not ops.exp:
        order = int(y.args[1].rational) if y.op is ops.power and is_natural(y.args[1]) else 1
        return _chebyshev(scope, event, order) if order > 1 else _markov(scope, event)
    draws = Draws(scope.context)
    ours, theirs = (scope.sure.normal(draws.exposed(x)) for x in (y.args[0], excess(event)))
    for (above, a), (below, b) in product(ours.items(), theirs.items()):
        if draws.of(above.term) and not draws.of((rate := quotient(above, below)).term):
            return tails.chernoff(scope, event, Polynomial({rate: a / b}).term())
    raise Failure("the exponent is not a multiple of the event's excess")


def _above_typical(scope: Scope, average: Term) -> Theorem:
    """A maximum of draws with exponential tails passes their mean times the logarithm of their number by little."""
    if (maximum := Draws(scope.context).exposed(average.args[0])).op is not ops.maximum:
        raise Failure("not a maximum")
    inner, i = scope.sure.fix(maximum.args[1])
    if i in (mean := _mean_of(inner, maximum.at(i))).free:
        raise Failure("the terms differ")
    return means.above_level(scope, maximum, mean * ops.log(cases_in(scope).count(maximum.args[1])))


def compared(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """Averages on both sides: by inclusion of the events, by the union bound, or by comparing what is averaged."""
    if goal.op is not ops.le or goal.args[0].op not in ops.AVERAGES:
        return None
    small, large = goal.args
    if small.op is not ops.probability:
        pointwise = rewrite(large, lambda x: x.args[0] if x.op is small.op and x.args[1:] == small.args[1:] else x)
        if scope.sure.attempt(ops.le(small.args[0], pointwise), Effort.QUICK if pointwise is large else Effort.STRONG):
            return rearranged(scope, goal, means.monotone_mean(scope, small.args[0], pointwise, *small.args[1:]))
    elif moment := next((x for x in closed_parts(large) if x.op is ops.expectation), None):
        return concluded(scope, goal, _by_moment(scope, small.args[0], moment.args[0]))
    elif all(part.op is ops.probability for part in ops.summands(large)):
        return rearranged(scope, goal, chance.covered(scope, small.args[0], [p.args[0] for p in ops.summands(large)]))
    elif large.op is ops.total and (whole := alternatives(small.args[0])).op is ops.exists:
        inner, x = scope.sure.fix(whole.args[1])
        if large.args[1] is whole.args[1] and (
            each := inner.attempt(ops.le(ops.probability(whole.at(x)), large.at(x)), effort)
        ):
            return rearranged(scope, goal, chance.either(scope, small.args[0], [each]))
    return None


def unless_trivial(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """A tail bound may be claimed also where a scale is 0, or the level is below the mean. There it is at least 1."""
    if goal.op is not ops.le or goal.args[0].op is not ops.probability:
        return None
    event = goal.args[0].args[0]
    scales = [x for x in ordered(goal.args[1].free) if x.type.is_scalar and scope.attempt(ops.le(0, x))]
    margin = maybe(lambda: _mean_of(scope, -excess(event)))
    is_open = margin and not averages_in(margin) and not scope.attempt(ops.le(0, margin), Effort.LINEAR)
    for x in [*scales, *([margin] if margin and is_open else [])]:
        if scope.attempt(ops.lt(0, x)):
            continue
        other = scope.assuming(ops.le(x, 0))
        if trivial := other.attempt(ops.le(1, goal.args[1]), Effort.LINEAR):
            other.keep(concluded(other, goal, chance.at_most_one(other, event), trivial))
            return logic.cases(scope, goal, ops.lt(0, x), effort)
    return None


def _mixture(scope: Scope, average: Term) -> Theorem:
    """The same mixture a step earlier, for a supermartingale."""
    if average.op is not ops.expectation_given or (now := average.args[0]).op is not ops.apply or len(now.args) != 2:
        raise Failure("not the mean of a process given its past")
    return means.tonelli(scope, average, now.args[0](average.args[1]))


def bounds(scope: Scope, average: Term, *, above: bool) -> Iterator[Theorem]:
    """Theorems with the average alone on one side."""
    if average.op is ops.probability:
        is_one_tail = any(side.is_symbol and scope.is_random(side) for side in average.args[0].args)
        if not above and is_one_tail and (exact := maybe(exactly, scope, average)):
            yield rearranged(scope, ops.le(*exact.formula.args[::-1]), exact, -1)
        event = average.args[0] if above else logic.opposite(average.args[0])
        for method in _METHODS:
            if found := maybe(_by_alternatives, method, scope, event):
                one = fmpq(1)
                parts = [(None, one, UNIT), (found, one, UNIT), (chance.complement(scope, average.args[0]), -one, UNIT)]
                yield found if above else combination(scope, ops.le(1 - found.formula.args[1], average), parts)
        return
    if above:
        methods = (concentration.doob, concentration.sub_gaussian_mean, _mixture, _above_typical)
        yield from filter(None, (maybe(method, scope, average) for method in methods))
    if average.op is not ops.expectation:
        return
    if above and average.args[0].op in (ops.absolute, ops.norm, ops.weighted_norm, ops.sqrt):
        yield from filter(None, [maybe(means.root_mean_square, scope, average.args[0])])
    elif not above and (maximum := average.args[0]).op is ops.maximum and maximum.args[1].op is ops.integer_range:
        yield from filter(None, [maybe(means.monotone_mean, scope, maximum.at(maximum.args[1].args[0]), maximum)])
    elif not above and average.args[0].op is ops.absolute:
        yield from filter(None, [maybe(independent.khintchine, scope, average.args[0].args[0])])
    elif mentions(scope.simplified(average), ops.expectation, ops.gamma):
        yield from filter(None, (maybe(method, scope, average, above=above) for method in (_jensen, _chord)))


def rewritten(scope: Scope, atom: Term) -> Theorem | None:
    """Means and integrals are computed as far as they can be. A probability keeps its form, which bounds need."""
    if atom.op is ops.integral:
        return maybe(exactly, scope, atom) or by_primitive(scope, atom)
    return exactly(scope, atom) if atom.op in (ops.expectation, ops.expectation_given) else None


def facts(scope: Scope, atom: Term) -> Iterator[Theorem]:
    if atom.op is ops.probability:
        yield chance.at_most_one(scope, atom.args[0])
        yield from filter(None, [maybe(exactly, scope, atom), maybe(chance.complement, scope, atom.args[0])])
    elif atom.op in ops.AVERAGES and atom.type.is_scalar:
        time = atom.args[1] if atom.op is ops.expectation_given else None
        yield from filter(None, [maybe(concentration.sub_gaussian_mean, scope, atom)])
        if scope.sure.attempt(ops.le(0, atom.args[0])):
            yield means.monotone_mean(scope, number(0), atom.args[0], time)


def exists(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    if goal.op is not ops.is_defined or (term := goal.args[0]).op not in (*ops.AVERAGES, ops.integral):
        return None
    if term.op is not ops.integral and (found := maybe(moments.integrable, scope, term)):
        return found
    if found := maybe(means.has_value, scope, term):
        return found
    if term.op is ops.integral:
        return has_a_bound(scope, by_primitive(scope, term))
    return has_a_bound(scope, maybe(concentration.sub_gaussian_mean, scope, term) or _mixture(scope, term))
