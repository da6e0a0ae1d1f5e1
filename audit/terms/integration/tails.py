"""A rigorous bound on what an integral or a series still gathers beyond some point."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from flint import arb

from audit.terms import ops
from audit.terms.core import Term
from audit.terms.integration.antiderivatives import polynomial
from audit.terms.integration.arithmetic import HALF, NoClosedForm
from audit.terms.integration.enclosures import Interval, add, around, hull, logarithm, multiply

_NIL = Interval(0.0, 0.0)


class Growth(NamedTuple):
    """log |f(x)| lies in c + p·log x + a·x + b·x², for all x from some point ≥ 1 on."""

    c: Interval
    p: Interval = _NIL
    a: Interval = _NIL
    b: Interval = _NIL

    def scaled(self, factor: Interval) -> "Growth":
        return Growth(*(multiply(factor, part) for part in self))


def _growth(f: Term, x: Term, enclose: Callable[[Term], Interval]) -> Growth:
    def visit(node: Term) -> Growth:
        match node if x in node.free else None:
            case Term(_, ()):
                return Growth(_NIL, Interval(1.0, 1.0))
            case Term(ops.neg | ops.absolute, (u,)):
                return visit(u)
            case Term(ops.mul, operands):
                return Growth(*map(add, *map(visit, operands)))
            case Term(ops.div, (u, v)):
                return Growth(*map(add, visit(u), visit(v).scaled(Interval(-1.0, -1.0))))
            case Term(ops.sqrt, (u,)):
                return visit(u**HALF)
            case Term(ops.power, (u, v)):
                return visit(ops.exp(v * ops.log(ops.absolute(u)))) if x in v.free else visit(u).scaled(enclose(v))
            case Term(ops.exp, (u,)) if not enclose(u).is_bounded:
                try:
                    c, a, b = map(enclose, polynomial(u, x, 2))
                    return Growth(c, _NIL, a, b)
                except NoClosedForm:
                    pass
            case Term(ops.add | ops.greater | ops.lesser, operands) if not enclose(node).is_bounded:
                parts = [visit(operand) for operand in operands]
                upper = Growth(*map(hull, *parts))
                adds_up = node.op is not ops.lesser and all(enclose(operand).low >= 0 for operand in operands)
                lower = max(parts, key=lambda g: [part.low for part in reversed(g)]) if adds_up else None
                lows = [part.low for part in lower] if lower else [-math.inf] * 4
                highs = [add(upper.c, Interval(0.7, 0.7)).high, *(part.high for part in upper[1:])]  # log 2 < 0.7
                return Growth(*map(Interval, lows, highs))
            case Term(ops.log, (u,)) if enclose(u).low > 1:  # log u ≤ 8 u^(1/8), and log 8 < 2.1
                c, *rates = visit(u).scaled(around(Fraction(1, 8)))
                least = logarithm(enclose(node)).low
                return Growth(Interval(least, add(c, Interval(2.1, 2.1)).high), *(hull(_NIL, rate) for rate in rates))
        return Growth(logarithm(enclose(node)))

    return visit(f)


def tail_bound(f: Term, x: Term, start: int, enclose: Callable[[Term], Interval]) -> arb | None:
    """At least the integral of |f| from `start` ≥ 1 on, and its sum over the later integers. `enclose` holds there."""
    c, p, a, b = highs = [part.high for part in _growth(f, x, enclose)]
    if not all(high < math.inf for high in highs) or b > 0:
        return None
    c, p, a, b, r = (arb(max(value, -1e300)) for value in (c, p, a, b, start))
    first = (c + p * r.log() + a * r + b * r * r).exp()
    if (decay := -(2 * b * r + a + p.max(arb(0)) / r)) > 0:
        return first / decay
    return first * r / (-p - 1) if a <= 0 and p < -1 else None
