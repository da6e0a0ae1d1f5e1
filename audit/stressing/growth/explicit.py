"""A case of a claim in which each side is a formula in numbers, so that it can be followed along a path."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from audit.claims import Context, Declaration, Judgement
from audit.stressing.growth.products import Products, by_power
from audit.terms import INTEGER, REAL, ZERO, Term, fresh, ops, rewrite, substitute, symbol
from audit.terms.integration import inlined
from audit.terms.integration.arithmetic import (
    Cases,
    NoClosedForm,
    mentions,
    minus,
    over,
    plus,
    raised,
    replaced,
    tidy,
    times,
)
from audit.terms.integration.extensions import closed_integral, exact_form

_LEAST, _MOST = (ops.minimum, ops.infimum), (ops.maximum, ops.supremum)
_NEVER, _ONCE = Fraction(0), Fraction(1)  # powers


def special_case(judgement: Judgement) -> Judgement:
    """Free sequences of numbers are constant. Linear recursions, trade-offs, means and integrals are in closed form."""
    context = judgement.context
    if any(d.kind == "random" for d in context.declarations) and not mentions(judgement.conclusion, *ops.AVERAGES):
        return judgement
    context = replace(context, declarations=tuple(map(_solved, context.declarations)))
    used = inlined(context, judgement.conclusion).free
    declarations = [new for d in context.declarations for new in (_constant(d) if d.symbol in used else [d])]
    context = replace(context, declarations=tuple(declarations))
    conclusion = judgement.conclusion
    if mentions(conclusion, ops.integral, *ops.AVERAGES, *_LEAST, *_MOST):
        conclusion = rewrite(conclusion, lambda term: _closed(context, term))
    return replace(judgement, context=context, conclusion=conclusion)


def _constant(family: Declaration) -> list[Declaration]:
    indices = {parameter.symbol for parameter in family.parameters}
    is_sequence = indices and all(i.type == INTEGER for i in indices) and family.symbol.type.element.is_scalar
    if family.kind != "free" or not is_sequence or indices & family.body.free:
        return [family]
    value = symbol(rf"\text{{each }} {family.symbol.name}", family.symbol.type.element, family.symbol.digest.hex())
    return [Declaration(value, "free", family.body), replace(family, kind="defined", body=value)]


def _solved(sequence: Declaration) -> Declaration:
    """xₜ = aₜ xₜ₋₁ + bₜ, as a sum."""
    match sequence.body, sequence.parameters:
        case Term(ops.if_else, (Term(ops.eq, (t, first)), start, step)), [(index, Term(ops.integer_range, (low, _)))]:
            if t is index and first is low and low.is_number and step.type.is_scalar and t not in start.free:
                before = fresh("x", REAL, step)
                parts = by_power(tidy(replaced(step, sequence.symbol(t - 1), before)), before)
                if parts and parts.keys() - {0} == {1} and all(sequence.symbol not in p.free for p in parts.values()):
                    return replace(sequence, body=_unrolled(t, low, start, parts[_ONCE], parts.get(_NEVER, ZERO)))
    return sequence


def _unrolled(t: Term, first: Term, start: Term, a: Term, b: Term) -> Term:
    def at(part: Term, index: Term) -> Term:
        return tidy(substitute(part, {t: index}))

    second, s = plus(first, 1), fresh("s", INTEGER, a, b)
    if t in a.free and not Products({}).of(at(a, second)):
        return ops.if_else(ops.eq(t, first), start, _unrolled(t, second, at(b, second), a, b))

    def gain(last: Term) -> Term:
        return ops.product(t, ops.integer_range(second, last), a) if t in a.free else raised(a, minus(last, first))

    return times(gain(t), plus(start, ops.total(s, ops.integer_range(second, t), over(at(b, s), gain(s)))))


def _balanced(extremum: Term) -> Term:
    """Where a rising power meets a falling one: the least of their sum or maximum, or the most of their minimum."""
    x, region = fresh("x", REAL, extremum), extremum.args[1]
    if region.op not in ops.INTERVALS:
        return extremum
    body = extremum.at(x)
    is_kink = body.op is (ops.greater if extremum.op in _LEAST else ops.lesser)
    sides = [by_power(side, x) for side in (body.args if is_kink else [body] * (extremum.op in _LEAST))]
    powers = sorted(((p, c) for side in sides for p, c in side.items() if p or is_kink), key=lambda pair: pair[0])
    if len(powers) != 2 or not all(sides) or not powers[0][0] < 0 < powers[1][0]:
        return extremum
    (p, falling), (q, rising) = powers
    best = raised(times(1 if is_kink else -p / q, over(falling, rising)), 1 / (q - p))
    applies = ops.all_of(ops.lt(0, falling), ops.lt(0, rising), ops.le(0, region.args[0]), ops.member(best, region))
    return ops.if_else(applies, extremum.at(best), extremum)


def _closed(context: Context, term: Term) -> Term:
    if term.op in (*_LEAST, *_MOST):
        return _balanced(term)
    if term.op in ops.AVERAGES:
        return exact_form(context, 0, term, None) or term
    with suppress(NoClosedForm):
        return closed_integral(context, term, Cases()) if term.op is ops.integral else term
    return term
