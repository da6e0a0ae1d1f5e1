"""Sums that telescope, sums compared with integrals, and infinite sums."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice

from flint import fmpq

from audit import lemmas
from audit.proving.analysis.samples import cancelled, facts_of, leaves
from audit.proving.kernel import Effort, Failure, Scope, Theorem
from audit.proving.polynomials import UNIT, Polynomial, monomial, power_product, quotient
from audit.proving.rules.arithmetic import combination, unbarred
from audit.proving.rules.calculus import X, antiderivative, has_a_bound, integral_test
from audit.proving.rules.concentration import fixed_bound
from audit.proving.rules.series import bounded_series, telescoped
from audit.proving.rules.sums import extremal, termwise
from audit.proving.tactics.common import closed_parts, gap, maybe, rearranged
from audit.proving.tactics.knowledge import instance, lemma_entry
from audit.proving.tactics.matrices import by_lemma_at
from audit.proving.tactics.replacing import as_sum_of, concluded
from audit.proving.tactics.steps import slope
from audit.terms import ONE, ZERO, ShapeError, Term, ops, rewrite, substitute, subterms
from audit.terms.integration import inlined
from audit.terms.integration.arithmetic import NoClosedForm, mentions, minus, plus, replaced
from audit.terms.integration.derivatives import derivative

_HEADS = (0, 2, 12)  # how many terms are added up as they are, before the integral takes over
Change = Callable[[Term, Term], Term]  # of a term, with a variable


def _step(term: Term, k: Term) -> Term:
    return substitute(term, {k: k + 1}) - term


def _guesses(term: Term, y: Term, change: Change) -> Iterator[Term]:
    """The term's product with a linear factor and with logarithms of that, and the term itself."""
    for u in (*(u for u in subterms(term) if u.op is ops.add and y in u.free), y):
        yield term * u
        yield from (term * u * ops.log(u), term * u * ops.log(u) * ops.log(ops.log(u))) if change is derivative else ()
    yield term


def _undone(scope: Scope, f: Polynomial, y: Term, change: Change, depth: int = 2) -> Term:
    """Term by term, from a guess whose change is a multiple of the term, perhaps with a rest to be done by parts."""
    parts = []
    for key, c in f.items():
        term, inverse = Polynomial({key: c}).term(), power_product(key.inverse.powers).scaled(1 / c).term()
        for guess in (cancelled(scope.normal(g)).term() for g in _guesses(term, y, change) if scope.is_defined(g)):
            ratio = cancelled(scope.normal(change(guess, y) * inverse))
            scale = ratio.where(k for k in ratio if y not in k.free)
            is_simpler = scale == ratio or (depth and len(ratio) == len(scale) + 1)
            if scale and is_simpler and scope.is_defined(1 / scale.term(), Effort.LINEAR):
                rest = scope.normal((ratio - scale).term() * term)
                if (remainder := maybe(_undone, scope, rest, y, change, depth - 1)) is not None:
                    parts.append((guess - remainder) / scale.term())
                    break
        else:
            raise Failure("no primitive was found")
    return plus(*parts)


def _primitive(scope: Scope, whole: Term, change: Change) -> Term:
    """A function of X whose derivative, or whose step, is what is summed or integrated."""
    region = whole.args[1]
    if (
        region.op not in (ops.integer_range, *ops.INTERVALS)
        or not whole.type.is_scalar
        or ops.is_infinite(region.args[0])
    ):
        raise Failure("not a sum of numbers with a first term")
    points = ops.open_interval if change is derivative else ops.integer_range
    inner, y = scope.fix(
        points(*(region.args if whole.op is ops.integral else (region.args[0] + 3, ops.INFINITY))), "y"
    )
    try:
        body = inner.normal(inlined(scope.context, whole.at(y), y))
        if any(y in atom.free and mentions(atom, ops.apply, ops.entry) for atom in body.atoms):
            raise Failure("the terms have no formula")
        return replaced(inner.simplified(_undone(inner, body, y, change)), y, X)
    except (NoClosedForm, ShapeError):
        raise Failure("no primitive was found") from None


def by_primitive(scope: Scope, whole: Term) -> Theorem:
    """The value of a sum or an integral."""
    change, rule = (_step, telescoped) if whole.op is ops.total else (derivative, antiderivative)
    primitive = _primitive(scope, whole, change)
    constants = tuple(x for x in leaves(primitive) if x is not X)
    facts = facts_of(scope, constants) if ops.is_infinite(whole.args[1].args[1]) else []
    return rule(scope, whole, primitive, [fact.formula for fact in facts])


def rewritten(scope: Scope, atom: Term) -> Theorem | None:
    """An infinite sum is replaced by its value. A finite one keeps its form, which lemmas and inductions need."""
    return by_primitive(scope, atom) if _is_series(atom) else None


def _is_series(term: Term) -> bool:
    return term.op is ops.total and term.args[1].op is ops.integer_range and term.args[1].args[1] is ops.INFINITY


def bounds(scope: Scope, total: Term, *, above: bool) -> Iterator[Theorem]:
    """Theorems with the sum alone on one side."""
    if exact := maybe(by_primitive, scope, total):
        way = 1 if above else -1
        yield rearranged(scope, ops.le(*exact.formula.args[::way]), exact, way)
        return
    yield from _from_library(scope, total, above=above)
    yield from filter(None, (maybe(method, scope, total) for method in _FROM_ABOVE if above))
    if primitive := maybe(_primitive, scope, total, derivative):
        for head in _HEADS if above and total.args[1].args[0].is_number else _HEADS[:1]:
            for endless in (False, True) if above else (False,):
                if found := maybe(integral_test, scope, total, primitive, head, above=above, endless=endless):
                    yield found


def _from_library(scope: Scope, total: Term, *, above: bool) -> Iterator[Theorem]:
    """A lemma's bound on a sum of numbers, of which this one is a positive multiple."""
    match None if _is_series(total) else list(scope.normal(total).items()):
        case [(key, coefficient)] if atom := next((x for x in key.powers if x.op is ops.total), None):
            factor = quotient(key, monomial({atom: 1}))
            for name in _lemmas_on_sums().get((atom.args[2], above), ()) if coefficient > 0 else ():
                if found := by_lemma_at(scope, name, 1 - above, atom):
                    bound = Polynomial({factor: coefficient}).term() * found.formula.args[above]
                    claim = ops.le(total, bound) if above else ops.le(bound, total)
                    parts = [(None, fmpq(1), UNIT), (found, coefficient, factor)]
                    yield from filter(None, [maybe(combination, scope, claim, parts)])


@cache
def _lemmas_on_sums() -> dict[tuple[Term, bool], list[str]]:
    """By the sum's term, and by whether they bound it from above."""
    found: dict[tuple[Term, bool], list[str]] = {}
    for lemma in lemmas.statements():
        for side, above in zip(lemma.conclusion.args, (True, False), strict=True):
            if lemma.conclusion.op is ops.le and side.op is ops.total:
                found.setdefault((side.args[2], above), []).append(lemma.name)
    return found


def _by_largest_terms(scope: Scope, total: Term) -> Theorem:
    """Compare with the sum in which each unknown is as large as it may be, and each logarithm as it is at the end."""
    inner, k = scope.fix(total.args[1])
    largest = fixed_bound(inner, total.at(k), k, lambda part: k in part.free)
    if total.args[1].op is ops.integer_range and not _is_series(total):
        last = {k: total.args[1].args[1]}
        largest = rewrite(largest, lambda part: substitute(part, last) if part.op is ops.log else part)
    if largest is total.at(k):
        raise Failure("nothing in the terms has a bound")
    if not (bound := next(bounds(scope, ops.total(k, total.args[1], largest), above=True), None)):
        raise Failure("the largest terms have no bound")
    if _is_series(total):
        return unbarred(scope, bounded_series(scope, total, bound.formula.args[1], Effort.STRONG), False)
    compared = termwise(scope, ops.forall(k, total.args[1], ops.le(total.at(k), largest)), Effort.LINEAR)
    return concluded(scope, ops.le(total, bound.formula.args[1]), compared, bound)


def _by_parts(scope: Scope, total: Term) -> Theorem:
    """Σ w_t (a_t - a_{t+1}), for rising weights and a potential that has a bound."""
    inner, k = scope.fix(total.args[1])
    body, entry = total.at(k), lemma_entry("by_parts.bounded")
    parts = [x for x in closed_parts(body) if k in x.free and x.type.is_scalar and mentions(x, ops.apply)]
    steps = (pair for x in parts for pair in ((x, substitute(x, {k: k + 1})), (substitute(x, {k: k - 1}), x)))
    potential, later = next((pair for pair in steps if set(pair) <= set(parts)), (None, ZERO))
    if not potential or total.args[1].op is not ops.integer_range or not ops.is_plainly_finite(total.args[1]):
        raise Failure("no potential falls from step to step")
    weight = inner.simplified(replaced(replaced(body, later, ZERO), potential, ONE))
    largest = inner.simplified(fixed_bound(inner, potential, k, lambda part: k in part.free))
    low, high = total.args[1].args
    shifted = (ops.mapsto(k, ops.INTEGERS, substitute(x, {k: plus(k, minus(low, 1))})) for x in (potential, weight))
    values = dict(zip("awDn", (*shifted, largest, plus(high, minus(1, low))), strict=True))
    if not (found := instance(scope, entry, {x: values[x.name] for x in entry.variables}, Effort.LINEAR)):
        raise Failure("the weights may fall")
    return concluded(scope, ops.le(total, found.formula.args[1]), found)


def _by_inner_sum(scope: Scope, total: Term) -> Theorem:
    """A sum of sums that have a formula, such as one over the arms and their pulls."""
    inner, k = scope.fix(total.args[1])
    body = total.at(k)
    for part in [x for x in closed_parts(body) if x.op is ops.total and not mentions(x.args[2], ops.apply, ops.entry)]:
        for bound in islice(bounds(inner, part, above=True), 1):
            compared = ops.le(body, replaced(body, *bound.formula.args))
            inner.keep(concluded(inner, compared, bound))
            return termwise(scope, ops.forall(k, total.args[1], compared), Effort.QUICK)
    raise Failure("no inner sum has a bound")


_FROM_ABOVE = (_by_parts, _by_largest_terms, _by_inner_sum)


def by_the_mean(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """A minimum over a range meets a bound if the mean of its terms does."""
    if (
        goal.op is not ops.le
        or (least := goal.args[0]).op is not ops.minimum
        or not ops.is_plainly_finite(least.args[1])
    ):
        return None
    summed = termwise(scope, scope.keep(extremal(scope, least)).formula, Effort.QUICK)
    count = scope.normal(ops.total(least.args[0], least.args[1], 1))
    mean = scope.need(ops.le(summed.formula.args[1], count.term() * goal.args[1]), effort)
    if len(count) != 1:
        return concluded(scope, goal, summed, mean)
    ((key, scale),) = count.items()
    return combination(scope, goal, [(None, scale, key), (summed, fmpq(1), UNIT), (mean, fmpq(1), UNIT)])


def by_partial_sums(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """A bound on an infinite sum, or on its size."""
    if goal.op is not ops.le:
        return None
    low = scope.context.unfold(goal.args[0]) or goal.args[0]
    if low.op is ops.absolute and _is_series(low.args[0]):
        return concluded(scope, goal, bounded_series(scope, low.args[0], goal.args[1], effort))
    difference = gap(scope, goal)
    for series in filter(_is_series, difference.atoms):
        weight = (-slope(difference, series)).term()
        if scope.attempt(ops.lt(0, weight)):
            bound = scope.simplified((difference.term() + weight * series) / weight)
            found = unbarred(scope, bounded_series(scope, series, bound, effort), False)
            room = scope.keep(rearranged(scope, ops.le(0, bound - series), found))
            return as_sum_of(scope, goal, [weight * room.formula.args[1]])
    return None


def converges(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    if goal.op is not ops.is_defined or not _is_series(total := goal.args[0]):
        return None
    return next((has_a_bound(scope, bound) for bound in bounds(scope, total, above=True)), None)
