"""What is known of the size of sums, extrema, factorials and roundings, as formulas."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import islice, product
from typing import TYPE_CHECKING, NamedTuple

from audit.stressing.growth.products import by_power, product_term
from audit.terms import INTEGER, ONE, ZERO, Term, definedness, fresh, ops, substitute, subterms
from audit.terms.integration.arithmetic import exponential, plus, raised, times
from audit.terms.integration.enclosures import Interval, enclosure

if TYPE_CHECKING:
    from audit.stressing.growth.magnitudes import Regime

_CANDIDATES = 6
_FAR = 1e6
_LATE = Fraction(9, 10)


def diverges(x: Term) -> Term:
    return ops.little_o(1, x)


def facts_about(atom: Term, regime: Regime) -> Iterator[Term]:
    """True wherever the atom is defined."""
    if atom.op.sign:
        yield (ops.lt if atom.op.sign == "positive" else ops.le)(0, atom)
    match atom:
        case Term(ops.floor, (x,)):
            yield from (ops.le(atom, x), ops.lt(x - 1, atom))
        case Term(ops.power, (base, exponent)):
            yield ops.implies(ops.lt(0, base), ops.eq(atom, ops.exp(exponent * ops.log(base))))
        case Term(ops.factorial, (k,)):
            yield ops.le(1, atom)
            if regime.shows(ops.le(1, k)):  # Stirling
                yield ops.big_theta(atom, ops.sqrt(k) * ops.exp(k * ops.log(k) - k))
        case Term(ops.sin | ops.arctan, (x,)):
            yield ops.implies(ops.little_o(x, 1), ops.big_theta(atom, x))
        case Term(ops.erfc, (x,)):
            yield ops.implies(ops.le(0, x), ops.big_theta(atom, ops.exp(-(x**2)) / (1 + x)))
            yield ops.implies(ops.le(x, 0), ops.le(1, atom))
        case Term(ops.maximum | ops.minimum, (variable, Term(ops.integer_range, ends), _)):
            best = fresh("t", variable.type, atom)
            finite = [atom.at(end) for end in ends if not ops.is_infinite(end)]
            bounds = (ops.le(end, atom) if atom.op is ops.maximum else ops.le(atom, end) for end in finite)
            if regime.shows(ops.membership(ends[0], atom.args[1])):
                yield from (ops.membership(best, atom.args[1]), ops.eq(atom, atom.at(best)), *bounds)
        case Term(ops.total, (_, Term(ops.integer_range, (low, _)), _)) if not ops.is_infinite(low):
            yield from _about_sum(atom, regime)
        case Term(ops.product, (variable, Term(ops.integer_range) as indices, body)):
            t = fresh("t", variable.type, atom)
            if regime.given(*ops.conjuncts(ops.membership(t, indices))).shows(ops.lt(0, atom.at(t))):
                yield ops.eq(atom, ops.exp(ops.total(variable, indices, ops.log(body))))
                yield from _about_product(atom, regime)
        case Term(op, operands) if op.meaning and all(x.type.kind != "matrix" for x in operands):
            yield ops.eq(atom, op.meaning(*operands))


class Rate(NamedTuple):
    """scale · tᵃ · (log t)ᵇ · exp(rt), with t moved up by 1 so that each factor is positive from t = 0."""

    scale: Term = ONE
    a: Fraction = Fraction(0)
    b: Fraction = Fraction(0)
    r: Term = ZERO

    def at(self, t: Term) -> Term:
        return times(self.scale, raised(t + 1, self.a), raised(ops.log(t + 2), self.b), exponential(times(self.r, t)))

    def times(self, other: Rate, k: Fraction) -> Rate:
        """This one times a power of the other."""
        scale = times(self.scale, raised(other.scale, k))
        return Rate(scale, self.a + k * other.a, self.b + k * other.b, plus(self.r, times(k, other.r)))


def guesses(term: Term, t: Term, last: Term, regime: Regime) -> list[Rate]:
    """Guesses at a rate that bounds the term as t runs up to `last`: one for each part that may dominate."""

    def magnitude(x: Term) -> Term:
        return x if enclosure(x, regime.products.box).low >= 0 else ops.absolute(x)

    def of_atom(atom: Term) -> list[Rate]:
        if t not in atom.free or atom is t:
            return [Rate(a=Fraction(1)) if atom is t else Rate(magnitude(atom) if atom.free else ONE)]
        if atom.op is ops.exp:
            r = regime.products.of(atom.args[0] / t)
            if len(r) == 1 and t not in (rate := product_term(next(iter(r)))).free:
                return [Rate(r=rate)]
        if atom.op is ops.log:
            return [Rate(b=Fraction(1)), Rate(ops.absolute(substitute(atom, {t: last}))), *of_sum(atom.args[0] - 1)]
        if atom.op is ops.power and atom.args[1].is_number:
            return [Rate().times(rate, atom.args[1].rational) for rate in of_sum(atom.args[0])]
        if atom.op in (ops.add, ops.greater, ops.lesser, ops.floor, ops.ceiling, ops.absolute):
            return [rate for operand in atom.args for rate in of_sum(operand)]
        if atom.op is ops.product and (c := _drift(atom)) is not None:
            return [Rate(a=c)]
        if atom.op is ops.total:  # about the integral of its terms
            inner = of_sum(atom.at(t))
            return [
                x._replace(b=x.b + 1, a=Fraction(0)) if x.a == -1 else x._replace(a=max(x.a + 1, Fraction(0)))
                for x in inner
            ]
        return [Rate(), Rate(a=Fraction(-2)), Rate(ops.absolute(substitute(atom, {t: last})))]

    def of_sum(part: Term) -> Iterator[Rate]:
        for powers in regime.products.of(part):
            for choice in islice(product(*(of_atom(atom) for atom, _ in powers)), 4 * _CANDIDATES):
                rate = Rate()
                for factor, (_, k) in zip(choice, powers, strict=True):
                    rate = rate.times(factor, k)
                yield rate

    return list(dict.fromkeys(of_sum(term)))[:_CANDIDATES]


def _drift(factors: Term) -> Fraction | None:
    """A guess at the c for which the factor at t is about 1 + c/t, if it depends on t alone."""
    t, _, body = factors.args
    low, high = enclosure(t * (body - 1), {t: Interval(_FAR, _FAR)})
    return Fraction(low).limit_denominator(100) if body.free == {t} and -100 < low <= high < 100 else None


def _about_product(factors: Term, regime: Regime) -> Iterator[Term]:
    """Positive factors 1 + c/t + O(1/t²) multiply to about tᶜ."""
    t, (low, high) = fresh("t", INTEGER, factors), factors.args[1].args
    if low.is_number and low.rational >= 0 and not ops.is_infinite(high) and (c := _drift(factors)) is not None:
        far = replace(regime, facts=(ops.le(1, t), diverges(t)), logarithms=())
        if far.entails(ops.big_o(factors.at(t) - 1 - c / t, t**-2)):
            yield ops.implies(ops.le(0, high), ops.big_theta(factors, raised(high + 1, c)))


def _about_sum(total: Term, regime: Regime) -> Iterator[Term]:
    t, indices = fresh("t", total.args[0].type, total), total.args[1]
    (low, high), body = indices.args, total.at(t)
    inside = regime.given(*ops.conjuncts(ops.membership(t, indices)))
    terms = regime.products.of(body)
    is_nonnegative = inside.shows(ops.le(0, body))
    if is_nonnegative:
        yield ops.le(0, total)
        for k in (low, low + 1, *([] if ops.is_infinite(high) else [high])):
            if regime.shows(ops.membership(k, indices)):
                yield ops.le(total.at(k), total)
    if len(terms) > 1 and not ops.is_infinite(high):
        yield ops.eq(total, plus(*(times(c, ops.total(t, indices, product_term(p))) for p, c in terms.items())))
    if not regime.shows(ops.le(0, low)):
        return
    for rate in guesses(body, t, low if ops.is_infinite(high) else high, inside):
        if not regime.shows(ops.all_of(*definedness(rate.scale), *definedness(rate.r))):
            continue
        is_above = inside.shows(ops.big_o(body, rate.at(t)))
        is_below = is_nonnegative and inside.given(diverges(t)).shows(ops.big_omega(body, rate.at(t)))
        for applies, size, is_sharp in _summed(rate, low, high):
            if is_above:
                yield ops.implies(applies, ops.conjunction(ops.is_defined(total), ops.big_o(total, size)))
            if is_below:
                yield ops.implies(ops.all_of(applies, is_sharp), ops.big_omega(total, size))
        if is_above and is_below:
            return
        if is_nonnegative and rate == Rate(rate.scale, Fraction(-1)) and not ops.is_infinite(high):
            late = inside.given(diverges(t), ops.big_omega(t, high**_LATE))  # a fixed share of a harmonic sum
            if late.shows(ops.big_omega(body, rate.at(t))):
                is_reached = ops.conjunction(diverges(high), ops.big_o(low, 1))
                yield ops.implies(is_reached, ops.big_omega(total, rate.scale * ops.log(high)))
    for knee in _knees(body, t) if is_nonnegative else ():  # the terms from there to twice as far
        is_inside = ops.all_of(*definedness(knee), diverges(knee), ops.lt(0, knee), ops.little_o(low, knee))
        is_inside = is_inside if ops.is_infinite(high) else ops.conjunction(is_inside, ops.le(2 * knee, high))
        near = inside.given(is_inside, ops.big_theta(t, knee))
        if regime.shows(is_inside) and near.shows(ops.big_omega(body, total.at(knee))):
            yield ops.big_omega(total, knee * total.at(knee))
    is_long = is_nonnegative and not ops.is_infinite(high) and regime.shows(_is_long(low, high))
    if is_long and inside.given(ops.big_omega(t, high)).shows(ops.big_omega(body, total.at(high))):
        yield ops.big_omega(total, high * total.at(high))  # by the second half of its terms


def _knees(body: Term, t: Term) -> Iterator[Term]:
    """The indices at which one power of t overtakes another in a sum or a minimum, if they are not constants."""
    for part in subterms(body):
        if part.op in (ops.add, ops.lesser, ops.greater) and t in part.free and {t} < part.free <= body.free:
            match list(by_power(ops.add(*part.args), t).items()):
                case [(p, first), (q, second)]:
                    yield ops.ceiling(raised(first / second, 1 / (q - p)))


def _is_long(low: Term, high: Term) -> Term:
    return ops.conjunction(diverges(high), ops.le(2 * low, high))


def _summed(rate: Rate, low: Term, high: Term) -> Iterator[tuple[Term, Term, Term]]:
    """When the rate's sum is O(size); that size; and when the terms with a diverging index alone reach it."""
    scale, a, b, r = rate
    finite = not ops.is_infinite(high)
    is_long = _is_long(low, high) if finite else ops.TRUE
    if r is not ZERO:
        if finite:
            yield ops.conjunction(ops.lt(0, r), ops.big_omega(r, 1)), rate.at(high), ops.FALSE
            if a > -1:  # the last 1/r terms
                is_slow = ops.all_of(ops.lt(0, r), ops.big_o(r, 1), ops.big_omega(high * r, 1), ops.le(0, high))
                yield is_slow, rate.at(high) / r, is_long
            for applies, size, _ in _summed(rate._replace(r=ZERO), low, high):
                yield ops.conjunction(ops.le(r, 0), applies), size, ops.FALSE
        yield ops.conjunction(ops.lt(r, 0), ops.big_omega(r, 1)), rate.at(low), ops.FALSE
        if a > -1 and b == 0:
            reaches = ops.all_of(
                ops.little_o(r, 1), ops.big_o(low, 1), ops.big_omega(high * r, 1) if finite else ops.TRUE, is_long
            )
            yield ops.lt(r, 0), times(scale, raised(1 - 1 / r, a + 1)), reaches
    elif a < -1:
        yield ops.TRUE, rate._replace(a=a + 1).at(low), ops.all_of(is_long, diverges(low))
    elif a == -1 and b < -1:
        yield ops.TRUE, Rate(scale, b=b + 1).at(low), ops.FALSE
    elif finite and a > -1:
        yield ops.le(0, high), rate._replace(a=a + 1).at(high), is_long
    elif finite:
        size = times(scale, ops.log(ops.log(high + 3))) if b == -1 else Rate(scale, b=b + 1).at(high)
        yield ops.le(0, high), size, ops.conjunction(diverges(high), ops.big_o(low, 1))
        yield ops.big_o(high, low), Rate(scale, b=b).at(low), is_long
