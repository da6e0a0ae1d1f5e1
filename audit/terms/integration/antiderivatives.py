"""Integrals in closed form, of functions that are piecewise sums of c·xᵏ·exp(ax + bx²)."""

from collections.abc import Iterator
from functools import reduce
from itertools import pairwise, product
from typing import NamedTuple

from audit.terms import ops
from audit.terms.core import ONE, ZERO, Term, is_bound, number, rewrite, substitute, subterms
from audit.terms.integration.arithmetic import (
    DIVERGENT,
    HALF,
    Cases,
    NoClosedForm,
    exponential,
    is_natural,
    mentions,
    minus,
    negative,
    over,
    plus,
    raised,
    replaced,
    times,
)

_HIGHEST_POWER = 60
_MOST_BREAKS = 8


class Shape(NamedTuple):
    """xᵏ·exp(ax + bx²)."""

    k: Term = ZERO
    a: Term = ZERO
    b: Term = ZERO


Expansion = dict[Shape, Term]  # the coefficients, which may be matrices


def _collected(pairs: Iterator[tuple[Shape, Term]]) -> Expansion:
    found: Expansion = {}
    for shape, coefficient in pairs:
        found[shape] = plus(found[shape], coefficient) if shape in found else coefficient
    return found


def _multiplied(left: Expansion, right: Expansion) -> Expansion:
    if len(left) * len(right) > 1000:
        raise NoClosedForm
    return _collected((Shape(*map(plus, s, t)), times(c, d)) for (s, c), (t, d) in product(left.items(), right.items()))


def expansion(term: Term, x: Term, *, positive: bool = False) -> Expansion:
    """The term as a sum of shapes. Powers of x other than natural ones need x to be `positive`."""

    def power(base: Term, exponent: Term) -> Expansion:
        if x in exponent.free:
            return expand(ops.exp(exponent * ops.log(base)))
        if is_natural(exponent) and exponent.rational <= _HIGHEST_POWER:
            if base.op.meaning and (written := base.op.meaning(*base.args)).op is ops.sqrt:
                return power(written.args[0], times(HALF, exponent))
            return reduce(_multiplied, [expand(base)] * int(exponent.rational), {Shape(): ONE})
        terms = [pair for pair in expand(base).items() if pair[1] is not ZERO]
        (shape, coefficient), *others = terms or [(Shape(), ZERO)]
        if others or not (positive or shape.k is ZERO):
            raise NoClosedForm
        return {Shape(*(times(exponent, part) for part in shape)): raised(coefficient, exponent)}

    def expand(node: Term) -> Expansion:
        if x not in node.free:
            return {Shape(): node}
        match node:
            case Term(_, ()):
                return {Shape(ONE): ONE}
            case Term(ops.add, operands):
                return _collected(pair for operand in operands for pair in expand(operand).items())
            case Term(ops.neg, (a,)):
                return {shape: negative(c) for shape, c in expand(a).items()}
            case Term(ops.transpose | ops.trace | ops.entry, (a, *places)) if all(x not in p.free for p in places):
                return {shape: node.op(c, *places) for shape, c in expand(a).items()}
            case Term(ops.mul | ops.matmul, (a, b)):
                return _multiplied(expand(a), expand(b))
            case Term(ops.div, (a, b)):
                return _multiplied(expand(a), power(b, -ONE) if x in b.free else {Shape(): over(1, b)})
            case Term(ops.power, (a, b)):
                return power(a, b)
            case Term(ops.sqrt, (a,)):
                return power(a, HALF)
            case Term(ops.exp, (a,)):
                constant, *rates = polynomial(a, x, 2)
                return {Shape(ZERO, *rates): exponential(constant)}
        if node.op.meaning:
            return expand(node.op.meaning(*node.args))
        raise NoClosedForm

    return expand(term)


def polynomial(term: Term, x: Term, degree: int) -> list[Term]:
    """The coefficients of a polynomial of at most that degree, from the constant up."""
    found = expansion(term, x)
    coefficients = [found.pop(Shape(number(k)), ZERO) for k in range(degree + 1)]
    if found:
        raise NoClosedForm
    return coefficients


def _border(node: Term) -> Term | None:
    """What changes sign where the node has a kink or a jump."""
    if node.op in (ops.le, ops.lt, ops.eq, ops.ne, ops.greater, ops.lesser):
        return minus(*node.args)
    return node.args[0] if node.op is ops.absolute else None


def _branches(term: Term, x: Term) -> list[Term]:
    """Terms without kinks, of which one equals the term at each point."""
    for node in subterms(term):
        if x in node.free and node.op in (ops.absolute, ops.greater, ops.lesser, ops.indicator, ops.if_else):
            picks = (ZERO, ONE) if node.op is ops.indicator else node.args[-2:]
            picks += (-picks[0],) if node.op is ops.absolute else ()
            return [branch for pick in picks for branch in _branches(replaced(term, node, pick), x)]
    return [term]


def _roots(term: Term, level: Term, x: Term, cases: Cases) -> list[Term]:
    """Points among which are all those where the term crosses the level. One that does not exist is given as 0."""

    def quotient(a: Term, b: Term) -> Term:
        return ZERO if b is ZERO else cases.choose(ops.eq(b, 0), 0, over(a, b))

    def where_positive(value: Term) -> Term:
        return cases.choose(ops.lt(0, level), value, 0)

    if x not in term.free:
        return []
    try:
        c, b, a = polynomial(minus(term, level), x, 2)
    except NoClosedForm:
        pass
    else:
        if a is ZERO:
            return [quotient(negative(c), b)]
        spread = cases.root(cases.in_order(ZERO, minus(raised(b, 2), times(4, a, c)))[1])
        first, second = (quotient(minus(side, b), times(2, a)) for side in (spread, negative(spread)))
        return [cases.choose(ops.eq(a, 0), quotient(negative(c), b), first), second]
    varying = [operand for operand in term.args if x in operand.free]
    inner, fixed = varying[0], next((operand for operand in term.args if x not in operand.free), None)
    match term.op, fixed:
        case ops.add, Term() as fixed:
            levels = [minus(level, fixed)]
        case ops.neg, _:
            levels = [negative(level)]
        case ops.mul, Term() as fixed:
            levels = [quotient(level, fixed)]
        case ops.div, Term() as fixed:
            levels = [times(level, fixed)] if inner is term.args[0] else [quotient(fixed, level), ZERO]
        case ops.exp, _:
            levels = [where_positive(ops.log(level))]
        case ops.log, _:
            levels = [ops.exp(level), ZERO]
        case ops.sqrt, _:
            levels = [raised(level, 2), ZERO]
        case ops.power, Term() as fixed if inner is term.args[0]:
            size = cases.choose(ops.eq(times(level, fixed), 0), 0, ops.absolute(level) ** over(1, fixed))
            levels = [size, negative(size), ZERO]
        case _:
            raise NoClosedForm
    return [root for each in levels for root in _roots(inner, each, x, cases)]


def _cells(f: Term, x: Term, low: Term, high: Term, cases: Cases) -> Iterator[tuple[Term, Term]]:
    """Intervals that make up [low, high], inside each of which f has no kink or jump. Some may be single points."""
    borders = [border for node in subterms(f) if x in node.free and (border := _border(node))]
    if any(is_bound(s) and s not in f.free for border in borders for s in border.free):
        raise NoClosedForm
    roots: dict[Term, None] = {}
    for branch in (branch for border in borders for branch in _branches(border, x)):
        roots |= dict.fromkeys(_roots(branch, ZERO, x, cases))
        if len(roots) > _MOST_BREAKS:
            raise NoClosedForm
    points: list[Term] = []
    for root in roots:
        carried = cases.in_order(cases.in_order(low, root)[1], high)[0]
        for i, point in enumerate(points):
            points[i], carried = cases.in_order(point, carried)
        points.append(carried)
    return (cell for cell in pairwise([low, *points, high]) if cell[0] is not cell[1])


def _inside(low: Term, high: Term) -> Term:
    if ops.is_infinite(low):
        return ZERO if ops.is_infinite(high) else minus(high, 1)
    return plus(low, 1) if ops.is_infinite(high) else times(HALF, plus(low, high))


def _smoothed(f: Term, x: Term, point: Term, cases: Cases) -> Term:
    """The formula that f has on the cell around the point."""

    def weight(condition: Term) -> Term:
        there = substitute(condition, {x: point})
        return ops.indicator(there) if (holds := cases.decide(there)) is None else number(int(holds))

    def blend(condition: Term, then: Term, otherwise: Term) -> Term:
        return plus(times(weight(condition), then), times(minus(1, weight(condition)), otherwise))

    def rule(node: Term) -> Term:
        match node if x in node.free else None:
            case Term(ops.indicator, (condition,)):
                return weight(condition)
            case Term(ops.absolute, (u,)):
                return times(blend(ops.le(0, u), ONE, -ONE), u)
            case Term(ops.greater, (a, b)):
                return blend(ops.le(a, b), b, a)
            case Term(ops.lesser, (a, b)):
                return blend(ops.le(a, b), a, b)
            case Term(ops.if_else, operands):
                return blend(*operands)
        return node

    return rewrite(f, rule)


_KINKED = (ops.le, ops.lt, ops.eq, ops.ne, ops.negation, ops.conjunction, ops.disjunction, ops.absolute, ops.indicator)


def _plain(f: Term, x: Term) -> Term:
    """With every condition on x written as comparisons of numbers."""

    def rule(node: Term) -> Term:
        if x not in node.free or (node.op in _KINKED and node.args[0].type.kind != "matrix"):
            return node
        if node.op is ops.member and node.args[1].op.contains:
            return _plain(ops.membership(*node.args), x)
        if node.op.meaning and (node.type.kind == "bool" or node.op is ops.signum):
            return _plain(node.op.meaning(*node.args), x)
        if node.type.kind == "bool":
            raise NoClosedForm
        return node

    return rewrite(f, rule)


def smooth_pieces(f: Term, x: Term, low: Term, high: Term, cases: Cases) -> Iterator[tuple[Term, Term, Term]]:
    """The formula that f has on each cell, with the ends of that cell."""
    f = _plain(f, x)
    for start, end in _cells(f, x, low, high, cases):
        known = cases.given(ops.lt(start, end)) if _is_bounded(start, end) else cases
        yield _smoothed(f, x, _inside(start, end), known), start, end


def _is_bounded(low: Term, high: Term) -> bool:
    return not ops.is_infinite(low) and not ops.is_infinite(high)


def integrated(f: Term, x: Term, low: Term, high: Term, cases: Cases) -> Term:
    """The integral from low to high ≥ low, wherever the result is defined. A part that diverges is DIVERGENT."""
    parts = []
    for piece, start, end in smooth_pieces(f, x, low, high, cases):
        if ops.is_infinite(start) and not ops.is_infinite(end):  # a far left tail would cancel, but not its image
            piece, start, end = substitute(piece, {x: -x}), negative(end), ops.INFINITY
        value = _of_smooth(piece, x, start, end, cases)
        may_be_undefined = _is_bounded(start, end) and mentions(value, ops.indicator, ops.log, ops.if_else)
        parts.append(cases.choose(ops.le(end, start), ops.zero_like(value), value) if may_be_undefined else value)
    return plus(*parts)


def _of_smooth(f: Term, x: Term, low: Term, high: Term, cases: Cases) -> Term:
    shapes = expansion(f, x, positive=not ops.is_infinite(low) and bool(cases.decide(ops.le(0, low))))
    if len({shape[1:] for shape in shapes}) > 1 and not all(is_natural(s.k) for s in shapes):
        raise NoClosedForm  # poles at 0 may cancel
    parts = [ops.zero_like(f)]
    for shape, c in shapes.items():
        area, zero = _area(shape, low, high, cases) if c is not ZERO else ZERO, ops.zero_like(c)
        parts.append(cases.choose(ops.eq(c, zero), zero, area * c) if DIVERGENT in subterms(area) else times(area, c))
    return plus(*parts)


def _area(shape: Shape, low: Term, high: Term, cases: Cases) -> Term:
    k, a, b = shape
    if a is b is ZERO:
        return _under_power(k, low, high, cases)
    if is_natural(k) and k.rational <= _HIGHEST_POWER:
        value = (_under_exponential if b is ZERO else _under_bell)(shape, low, high, cases)
    elif low is ZERO and high is ops.INFINITY and ZERO in (a, b):
        rate, share = (negative(a), ONE) if b is ZERO else (negative(b), HALF)
        order = times(share, plus(k, 1))
        value = times(share, over(ops.gamma(order), raised(rate, order)))
    else:
        raise NoClosedForm
    if not ops.is_infinite(high):
        return value
    if b is not ZERO and a is not ZERO and not ops.is_infinite(low):
        return cases.choose(ops.lt(0, b), DIVERGENT, value)
    if b is ZERO and ops.is_infinite(low):
        return DIVERGENT
    return cases.choose(ops.lt(a if b is ZERO else b, 0), value, DIVERGENT)


def _under_power(k: Term, low: Term, high: Term, cases: Cases) -> Term:
    order = plus(k, 1)
    if ops.is_infinite(low):
        return DIVERGENT
    if ops.is_infinite(high):
        return cases.choose(ops.lt(order, 0), negative(over(raised(low, order), order)), DIVERGENT)
    if order is ZERO:
        return DIVERGENT if low is ZERO and high is ONE else ops.log(over(high, low))
    value = over(minus(raised(high, order), ZERO if low is ZERO else raised(low, order)), order)
    return cases.choose(ops.lt(0, order), value, DIVERGENT) if low is ZERO else value


def _change(shape: Shape, low: Term, high: Term) -> Term:
    """Of the shape itself between the ends, where it vanishes at an infinite one."""
    k, a, b = shape
    start, end = (
        ZERO if ops.is_infinite(x) else times(raised(x, k), exponential(plus(times(a, x), times(b, raised(x, 2)))))
        for x in (low, high)
    )
    return minus(end, start)


def _under_exponential(shape: Shape, low: Term, high: Term, cases: Cases) -> Term:
    value = ZERO
    for k in range(int(shape.k.rational) + 1):  # by parts
        value = over(minus(_change(shape._replace(k=number(k)), low, high), times(k, value)), shape.a)
    if ops.is_infinite(high):
        return value
    return cases.choose(ops.eq(shape.a, 0), _under_power(shape.k, low, high, cases), value)


def _under_bell(shape: Shape, low: Term, high: Term, cases: Cases) -> Term:
    variance = over(-HALF, shape.b)
    centre, width = times(shape.a, variance), cases.root(times(2, variance))

    def tail(x: Term) -> Term:
        return number(2 * (x is not ops.INFINITY)) if ops.is_infinite(x) else ops.erfc(over(minus(x, centre), width))

    height = exponential(times(HALF, shape.a, centre))
    before, value = ZERO, times(HALF, ops.sqrt(ops.PI), width, height, minus(tail(low), tail(high)))
    for k in range(int(shape.k.rational)):  # by parts
        change = _change(shape._replace(k=number(k)), low, high)
        before, value = value, plus(times(centre, value), times(variance, minus(times(k, before), change)))
    return value
