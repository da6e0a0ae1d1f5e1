"""The mean value theorem, and interval arithmetic on a box."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from audit.proving.kernel import Effort, Failure, Scope, Theorem, rule
from audit.proving.rules.signs import signed
from audit.terms import REAL, Term, ops, substitute, subterms, symbol
from audit.terms.integration.arithmetic import negative, plus
from audit.terms.integration.derivatives import derivative
from audit.terms.integration.enclosures import Interval, box_of, enclosure, lower_bound

X = symbol("x", REAL, "the variable of a function")  # in no scope, so nothing depends on it unseen
_LIMIT_STEPS = 1000


def at(f: Term, point: Term) -> Term:
    return substitute(f, {X: point})


def on_the_way(scope: Scope, f: Term, anchor: Term, point: Term, *, upwards: bool) -> tuple[Scope, Term, Term]:
    """A scope with a variable strictly between the two; that variable; and the slope there, away from the anchor."""
    inner, y = scope.fix(ops.open_interval(anchor, point) if upwards else ops.open_interval(point, anchor), "y")
    slope = at(derivative(f, X), y)
    return inner, y, slope if upwards else negative(slope)


def _require_continuous(f: Term) -> None:
    """Of a function that has a derivative as a term."""
    if any(part.op is ops.power and X in part.args[1].free and X in part.args[0].free for part in subterms(f)):
        raise Failure("calculus: a power may jump where its base and its exponent are both 0")


class Start(NamedTuple):
    """Where a function starts to rise."""

    anchor: Term
    upwards: bool  # the point of interest lies above the anchor
    limit: tuple[Term, ...] | None = None  # the function is only taken to the limit there, given these facts


@rule("calculus", "by the sign of the derivative")
def by_derivative(scope: Scope, f: Term, point: Term, start: Start, *, strictly: Literal["", "start", "slope"]) -> Term:
    """f is at least 0 at the anchor, and rises all the way to the point."""
    anchor, upwards, limit = start
    _require_continuous(f)
    if not ops.is_infinite(anchor):
        is_apart = strictly == "slope" or limit is not None
        scope.need((ops.lt if is_apart else ops.le)(*((anchor, point) if upwards else (point, anchor))), Effort.LINEAR)
    elif limit is None or anchor is not (-ops.INFINITY if upwards else ops.INFINITY):
        raise Failure("calculus: not a limit on that side")
    inner, y, slope = on_the_way(scope, f, anchor, point, upwards=upwards)
    inner.require_defined(at(f, y), Effort.LINEAR)
    inner.need(signed(slope, strictly == "slope"))
    if limit is None:
        scope.need(signed(at(f, anchor), strictly == "start"))
        return signed(at(f, point), bool(strictly))
    side = [] if ops.is_infinite(anchor) else [ops.lt(anchor, y) if upwards else ops.lt(y, anchor)]
    ends_well = ops.disjunction(ops.le(0, at(f, y)), ops.little_o(at(f, y), 1))
    if not in_the_limit(scope, ends_well, y, anchor, limit, *side):
        raise Failure("calculus: the limit may be negative")
    return signed(at(f, point), strictly == "slope")


def in_the_limit(scope: Scope, claim: Term, y: Term, end: Term, facts: Sequence[Term], *side: Term) -> bool:
    """Whether the claim holds as a new variable tends to an end, while all else stays as it is in the scope."""
    from audit.stressing.growth.magnitudes import Regime
    from audit.stressing.growth.statements import tends

    scope.spend(_LIMIT_STEPS)
    known = (*(scope.need(fact).formula for fact in facts), *side, tends(y, end))
    return Regime(known, constants=(claim.free | end.free) - {y}).entails(claim)


def _enclosed(scope: Scope, term: Term, facts: Sequence[Term], *, strict: bool, boxes: int) -> Term:
    box = box_of([scope.need(fact).formula for fact in facts])
    if not has_sign(scope, term, box, strict=strict, boxes=boxes):
        raise Failure("intervals: the term may be negative")
    return signed(term, strict)


by_enclosure = rule("ball arithmetic")(_enclosed)
by_intervals = rule("ball arithmetic", "by interval arithmetic")(_enclosed)


def has_sign(scope: Scope, term: Term, box: dict[Term, Interval], *, strict: bool, boxes: int) -> bool:
    """By halving each interval in turn, depth first, so that a zero is met early."""
    parts = [part for part in subterms(term) if part in box]
    waiting = [({part: box[part] for part in parts}, 0)]
    for _ in range(boxes):
        scope.spend(1 + term.size // 3)
        current, depth = waiting.pop()
        least = lower_bound(term, current) if boxes > 1 else enclosure(term, current).low
        if not (least > 0 if strict else least >= 0):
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
    f = total.at(X)
    inner.require_defined(at(primitive, y), Effort.LINEAR), inner.require_defined(total.at(y), Effort.LINEAR)
    inside, z = scope.fix(ops.open_interval(start, ops.INFINITY), "y")
    slope, gap = at(derivative(f, X), z), at(derivative(primitive, X) - f, z)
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


@rule("calculus", "by the fundamental theorem of calculus")
def antiderivative(scope: Scope, integral: Term, primitive: Term, facts: Sequence[Term]) -> Term:
    """Up to ∞, the integrand must not be negative, and the primitive must tend to 0 given the facts."""
    if integral.op is not ops.integral or integral.args[1].op not in ops.INTERVALS:
        raise Failure("antiderivative: not an integral over an interval")
    low, high = integral.args[1].args
    if ops.is_infinite(low) or high is -ops.INFINITY:
        raise Failure("antiderivative: the interval has no first point")
    _require_continuous(primitive)
    inner, y, slope = on_the_way(scope, primitive, low, high, upwards=True)
    step = ops.eq(integral.at(y), slope)
    inner.require_defined(at(primitive, y), Effort.LINEAR), inner.require_defined(step, Effort.LINEAR)
    inner.need(step, Effort.LINEAR)
    if ops.is_infinite(high):
        inner.need(ops.le(0, integral.at(y)), Effort.LINEAR)
        if not in_the_limit(scope, ops.little_o(at(primitive, y), 1), y, high, facts):
            raise Failure("antiderivative: the limit may not be 0")
    else:
        scope.need(ops.le(low, high))
    value = (0 if ops.is_infinite(high) else at(primitive, high)) - at(primitive, low)
    scope.require_defined(value, Effort.LINEAR)
    return ops.eq(scope.vouch(integral), value)


@rule("logic")
def has_a_bound(scope: Scope, bound: Theorem) -> Term:
    """The left side of a true inequality or equation is defined."""
    return ops.is_defined(scope.use(bound).args[0]) if bound.formula.op in (ops.le, ops.eq) else ops.TRUE
