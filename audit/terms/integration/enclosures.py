"""Interval arithmetic on terms, with outward rounding and infinite ends."""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from flint import arb, ctx

from audit.terms import ops
from audit.terms.core import REAL, Operator, ShapeError, Term, fresh, substitute
from audit.terms.integration.arithmetic import NoClosedForm, replaced
from audit.terms.integration.derivatives import derivative


class Interval(NamedTuple):
    low: float
    high: float

    @property
    def is_bounded(self) -> bool:
        return math.isfinite(self.high - self.low)

    @property
    def middle(self) -> float:
        """A point at which to halve it. Of a half-line, one that moves far out after a few halvings."""
        if self.is_bounded:
            return self.low / 2 + self.high / 2
        if self.low < 0 < self.high:
            return 0.0
        return min(2 * self.low + 1, 1e308) if self.low >= 0 else -(-self).middle

    def __neg__(self) -> "Interval":
        return Interval(-self.high, -self.low)


EVERYTHING, NONNEGATIVE = Interval(-math.inf, math.inf), Interval(0.0, math.inf)
_MONOTONE = {  # Arb's name for the function, and its limits at -∞ (or where its domain starts) and at ∞
    ops.exp: ("exp", 0.0, math.inf),
    ops.log: ("log", -math.inf, math.inf),
    ops.sqrt: ("sqrt", 0.0, math.inf),
    ops.arctan: ("atan", -1.5708, 1.5708),
    ops.erfc: ("erfc", 2.0, 0.0),
}


def _widened(x: float) -> Interval:
    return Interval(math.nextafter(x, -math.inf), math.nextafter(x, math.inf))


def around(x: Fraction | arb) -> Interval:
    """Floats on either side of a rational number or a ball."""
    if isinstance(x, arb) and not x.is_finite():
        return EVERYTHING
    ends = (x.lower(), x.upper()) if isinstance(x, arb) else (x, x)
    low, high = (float(end) if abs(end) < 2**1023 else math.inf if end > 0 else -math.inf for end in ends)
    return Interval(
        low if low < 2**1023 and low <= ends[0] else min(_widened(low).low, 2.0**1023),
        high if high > -(2**1023) and high >= ends[1] else max(_widened(high).high, -(2.0**1023)),
    )


def hull(*parts: Interval) -> Interval:
    return Interval(min([part.low for part in parts]), max([part.high for part in parts]))


def _sum(a: float, b: float) -> Interval:
    total = a + b
    return Interval(total, total) if total - a == b and total - b == a else _widened(total)


def add(a: Interval, b: Interval) -> Interval:
    return Interval(_sum(a.low, b.low).low, _sum(a.high, b.high).high)


def _rounded(value: float, a: float, b: float) -> Interval:
    """Around the rounded product or quotient of two numbers that are not 0, keeping its sign."""
    if abs(b) == 1:
        return Interval(value, value)
    low, high = _widened(value)
    return Interval(max(low, 0.0), high) if (a > 0) == (b > 0) else Interval(low, min(high, 0.0))


def multiply(a: Interval, b: Interval) -> Interval:
    return hull(*[_rounded(x * y, x, y) if x and y else Interval(0.0, 0.0) for x in a for y in b])


def _reciprocal(a: Interval) -> Interval:
    if a.low < 0:
        return -_reciprocal(-a) if a.high <= 0 else EVERYTHING
    return Interval(
        _rounded(1 / a.high, 1, a.high).low if a.high else 0.0,
        _rounded(1 / a.low, 1, a.low).high if a.low else math.inf,
    )


def _absolute(a: Interval) -> Interval:
    return Interval(max(a.low, -a.high, 0.0), max(-a.low, a.high))


def _through(op: Operator, a: Interval) -> Interval:
    name, first, last = _MONOTONE[op]
    start = 0.0 if op in (ops.log, ops.sqrt) else -math.inf

    def image(x: float) -> Interval:
        if x <= start or x == math.inf:
            return Interval(first, first) if x <= start else Interval(last, last)
        with ctx.workprec(64):
            return around(getattr(arb(x), name)())

    low, high = hull(image(a.low), image(a.high))
    return Interval(max(low, min(first, last)), high)


def logarithm(a: Interval) -> Interval:
    """Of the absolute value."""
    return _through(ops.log, _absolute(a))


def power(a: Interval, exponent: Fraction) -> Interval:
    if exponent < 0:
        return _reciprocal(power(a, -exponent))
    if exponent.denominator > 1 or exponent > 64:
        size = _through(ops.exp, multiply(around(exponent), logarithm(a)))
        return size if exponent.numerator % 2 == 0 or exponent.denominator > 1 or a.low >= 0 else hull(size, -size)

    def image(x: float) -> Interval:
        value = Interval(1.0, 1.0)
        for _ in range(exponent.numerator):
            value = multiply(Interval(x, x), value)
        return value

    return hull(*map(image, a if exponent.numerator % 2 else _absolute(a)))


def _on_ball(name: str, otherwise: Interval) -> Callable[[Interval], Interval]:
    def image(a: Interval) -> Interval:
        with ctx.workprec(64):
            low, high = around(getattr(arb(a.low).union(arb(a.high)), name)()) if a.is_bounded else otherwise
        return Interval(max(low, otherwise.low), min(high, otherwise.high))

    return image


_RULES: dict[Operator, Callable[..., Interval]] = {
    ops.add: add,
    ops.neg: Interval.__neg__,
    ops.mul: multiply,
    ops.div: lambda a, b: multiply(a, _reciprocal(b)),
    ops.absolute: _absolute,
    ops.greater: lambda a, b: Interval(*map(max, a, b)),
    ops.lesser: lambda a, b: Interval(*map(min, a, b)),
    ops.floor: lambda a: Interval(*(float(math.floor(x)) if math.isfinite(x) else x for x in a)),
    ops.sin: _on_ball("sin", Interval(-1.0, 1.0)),
    ops.cos: _on_ball("cos", Interval(-1.0, 1.0)),
    ops.gamma: _on_ball("gamma", NONNEGATIVE),
}


def enclosure(term: Term, box: Mapping[Term, Interval]) -> Interval:
    """Holds the number's value wherever it is defined, while each term in the box stays in its interval."""
    known = dict(box)

    def visit(node: Term) -> Interval:
        if node not in known:
            low, high = found = compute(node)
            known[node] = found if low <= high and low < math.inf and high > -math.inf else EVERYTHING
        return known[node]

    def compute(node: Term) -> Interval:
        op, args = node.op, node.args
        if node.is_number:
            return around(node.rational)
        if op in _RULES:
            return _RULES[op](*map(visit, args))
        if op in _MONOTONE:
            return _through(op, visit(args[0]))
        if op is ops.power:
            if args[1].is_number:
                return power(visit(args[0]), args[1].rational)
            base, exponent = map(visit, args)
            size = _through(ops.exp, multiply(exponent, logarithm(base)))
            return size if base.low >= 0 else hull(size, -size)
        if op in (ops.indicator, ops.probability):
            return Interval(0.0, 1.0)
        if op is ops.if_else:
            return hull(*map(visit, args[1:]))
        if op.meaning and all(operand.type.is_scalar for operand in args):
            return visit(op.meaning(*args))
        return NONNEGATIVE if op.sign else EVERYTHING

    return visit(term)


def box_of(facts: Sequence[Term]) -> dict[Term, Interval]:
    """The bounds that the inequalities among the facts put on their sides, and through those on the terms inside."""
    box: dict[Term, Interval] = {}

    def narrow(term: Term, allowed: Interval) -> None:
        if not term.free:
            return
        known = enclosure(term, box)
        box[term] = allowed = Interval(max(known.low, allowed.low), min(known.high, allowed.high))
        if term.op is ops.absolute:
            narrow(term.args[0], hull(allowed, -allowed))

    relations = [part for fact in facts for part in ops.conjuncts(fact) if part.op in (ops.le, ops.lt)]
    for relation in relations * 2:
        small, large = relation.args
        narrow(small, Interval(-math.inf, enclosure(large, box).high))
        narrow(large, Interval(enclosure(small, box).low, math.inf))
    return {term: bounds for term, bounds in box.items() if term.op not in _RULES and term.op not in _MONOTONE}


def lower_bound(term: Term, box: Mapping[Term, Interval]) -> float:
    """As `enclosure` gives it, or for one variable from the slope. A bounded slope rules out poles and kinks."""
    plain = enclosure(term, box).low
    if plain > 0 or len(box) != 1:
        return plain
    ((x, whole),) = box.items()
    formula = _slope(term, x) if whole.is_bounded else None
    if formula is None or not (slope := enclosure(formula, box)).is_bounded:
        return plain
    start = whole.low if slope.low >= 0 else whole.high if slope.high <= 0 else whole.middle
    change = multiply(slope, add(whole, Interval(-start, -start)))
    return max(plain, add(enclosure(term, {x: Interval(start, start)}), change).low)


@lru_cache(maxsize=256)
def _slope(term: Term, x: Term) -> Term | None:
    variable = fresh("x", REAL, term)
    try:
        function = replaced(term, x, variable)
        return substitute(derivative(function, variable), {variable: x}) if function.free == {variable} else None
    except (NoClosedForm, ShapeError):
        return None
