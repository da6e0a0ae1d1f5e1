"""Trusted: the mean value theorem, and interval arithmetic on a box."""

from collections.abc import Sequence
from fractions import Fraction
from math import isfinite

from audit.proving.kernel import Effort, Failure, Scope, Theorem, rule
from audit.proving.rules.signs import signed
from audit.stressing.growth.magnitudes import Regime
from audit.stressing.growth.statements import tends
from audit.terms import REAL, Term, ops, substitute, subterms, symbol
from audit.terms.integration.arithmetic import NoClosedForm, negative, plus
from audit.terms.integration.derivatives import derivative
from audit.terms.integration.enclosures import Interval, lower_bound

X = symbol("x", REAL, "the variable of a function")  # in no scope, so nothing depends on it unseen
_MOST_BOXES = 160


def at(f: Term, point: Term) -> Term:
    return substitute(f, {X: point})


def on_the_way(scope: Scope, f: Term, anchor: Term, point: Term, *, upwards: bool) -> tuple[Scope, Term, Term]:
    """A scope with a variable strictly between the two; that variable; and the slope there, away from the anchor."""
    inner, y = scope.fix(ops.open_interval(anchor, point) if upwards else ops.open_interval(point, anchor), "y")
    try:
        slope = at(derivative(f, X), y)
    except NoClosedForm:
        raise Failure("calculus: the function has no derivative") from None
    return inner, y, slope if upwards else negative(slope)


@rule("calculus", "by the sign of the derivative")
def by_derivative(
    scope: Scope, f: Term, anchor: Term, point: Term, *, upwards: bool, limit: Sequence[Term] | None = None
) -> Term:
    """f is at least 0 at the anchor, or in the limit there given some facts, and rises all the way to the point."""
    if any(part.op is ops.power and X in part.args[1].free and X in part.args[0].free for part in subterms(f)):
        raise Failure("calculus: a power may jump where its base and its exponent are both 0")
    ends = (anchor, point) if upwards else (point, anchor)
    if ops.is_infinite(anchor):
        is_apart = anchor is (-ops.INFINITY if upwards else ops.INFINITY)
    else:
        is_apart = scope.need(ops.le(*ends), Effort.LINEAR) and scope.holds(ops.lt(*ends))
    inner, y, slope = on_the_way(scope, f, anchor, point, upwards=upwards)
    inner.require_defined(at(f, y), Effort.LINEAR)
    strict = inner.holds(ops.lt(0, slope)) and is_apart
    inner.need(ops.le(0, slope))
    if limit is None and not ops.is_infinite(anchor):
        scope.need(ops.le(0, at(f, anchor)))
        return signed(at(f, point), strict or scope.holds(ops.lt(0, at(f, anchor))))
    facts = [scope.need(fact).formula for fact in limit or ()]
    side = [] if ops.is_infinite(anchor) else [ops.lt(anchor, y) if upwards else ops.lt(y, anchor)]
    regime = Regime((*facts, *side, tends(y, anchor)), constants=(f.free | anchor.free) - {X})
    if not is_apart or not regime.entails(ops.disjunction(ops.le(0, at(f, y)), ops.little_o(at(f, y), 1))):
        raise Failure("calculus: the limit may be negative")
    return signed(at(f, point), strict)


@rule("ball arithmetic", "by interval arithmetic")
def by_intervals(scope: Scope, term: Term, box: dict[Term, Interval]) -> Term:
    """The term is positive while each of some parts of it stays in an interval."""
    for part, (low, high) in box.items():
        for end, bound in ((low, lambda x: ops.le(x, part)), (high, lambda x: ops.le(part, x))):  # noqa: B023
            if isfinite(end):
                scope.need(bound(Fraction(end)), Effort.LINEAR)
    if not is_positive_on(scope, term, box):
        raise Failure("intervals: the term may reach 0")
    return ops.lt(0, term)


def is_positive_on(scope: Scope, term: Term, box: dict[Term, Interval]) -> bool:
    """By halving each interval in turn, depth first, so that a zero is met early."""
    waiting, parts = [(box, 0)], list(box)
    for _ in range(_MOST_BOXES):
        scope.spend(term.size)
        current, depth = waiting.pop()
        if not lower_bound(term, current) > 0:
            if depth >= 12 * len(parts) or len(parts) > 2:
                return False
            (low, high) = whole = current[part := parts[depth % len(parts)]]
            halves = (Interval(low, whole.middle), Interval(whole.middle, high))
            waiting += [({**current, part: half}, depth + 1) for half in halves]
        if not waiting:
            return True
    return False


@rule("calculus", "comparing the sum with an integral")
def integral_test(scope: Scope, total: Term, primitive: Term, head: int, *, above: bool, endless: bool) -> Term:
    """A bound on a sum whose terms are monotone after the first few, from an antiderivative.

    An `endless` bound is for falling terms and an antiderivative that stays below 0. It holds for any upper end.
    """
    if total.op is not ops.total or total.args[1].op is not ops.integer_range or head < 0:
        raise Failure("integral_test: not a sum over a range")
    (low, high), effort = total.args[1].args, Effort.STRONG
    if ops.is_infinite(low) or (ops.is_infinite(high) and not endless):
        raise Failure("integral_test: the range has no end")
    start = low + head
    inner, y = scope.fix(ops.right_open_interval(start, ops.INFINITY), "y")
    try:
        f = total.at(X)
        slope, gap = at(derivative(f, X), y), at(derivative(primitive, X) - f, y)
    except NoClosedForm:
        raise Failure("calculus: the function has no derivative") from None
    inner.require_defined(at(primitive, y), Effort.LINEAR), inner.require_defined(total.at(y), Effort.LINEAR)
    inside, z = scope.fix(ops.open_interval(start, ops.INFINITY), "y")
    slope, gap = (substitute(term, {y: z}) for term in (slope, gap))
    inside.need(ops.eq(gap, 0), Effort.LINEAR)
    falls = not inside.holds(ops.le(0, slope)) and inside.holds(ops.le(slope, 0), effort)
    if not falls:
        inside.need(ops.le(0, slope), effort)
    first = [total.at(low + k) for k in range(head + 1)]
    if not (endless or head):
        scope.need(ops.le(low, high))
        bound = at(primitive, high) - at(primitive, low) + (first[0] if falls == above else total.at(high))
        return ops.le(total, bound) if above else ops.le(bound, total)
    if not (above and falls):
        raise Failure("integral_test: only a bound from above on falling terms may skip some")
    for term in first:
        scope.need(ops.le(0, term), effort)
    inner.need(ops.le(0, total.at(y)), effort)
    if endless:
        inner.need(ops.le(at(primitive, y), 0), effort)
        scope.vouch(total)
    end = 0 if endless else at(primitive, ops.greater(start, high))
    return ops.le(total, plus(*first) + end - at(primitive, start))


@rule("logic")
def has_a_bound(scope: Scope, bound: Theorem) -> Term:
    """The left side of a true inequality is defined."""
    return ops.is_defined(scope.use(bound).args[0]) if bound.formula.op is ops.le else ops.TRUE
