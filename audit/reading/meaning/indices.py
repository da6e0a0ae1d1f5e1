"""Arithmetic on indices, and the range of a free one: all of 0, 1, 2, … at which its terms are declared."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache, reduce
from typing import NamedTuple

from audit.claims import Variable
from audit.terms import INTEGER, ONE, ZERO, Operator, Term, fresh, number, operators_in, ops, rewrite, substitute

Parameters = Callable[[Term], Sequence[Variable]]


@cache
def affine(term: Term) -> Mapping[Term, Fraction]:
    """The coefficient of each atom; that of `ONE` is the constant."""
    match term:
        case Term() if term.is_number:
            parts = [(ONE, term.rational)]
        case Term(ops.add, (a, b)):
            parts = [*affine(a).items(), *affine(b).items()]
        case Term(ops.neg, (a,)):
            parts = [(atom, -weight) for atom, weight in affine(a).items()]
        case Term(ops.mul, (a, b)) if a.is_number:
            parts = [(atom, a.rational * weight) for atom, weight in affine(b).items()]
        case _:
            parts = [(term, Fraction(1))]
    total: dict[Term, Fraction] = {}
    for atom, weight in parts:
        total[atom] = total.get(atom, Fraction(0)) + weight
    return {atom: weight for atom, weight in total.items() if weight}


@cache
def tidy(term: Term) -> Term:
    """An integer term with like parts collected: `(t - 1) + 1` is `t`."""
    if ops.INFINITY in affine(term):
        return ops.INFINITY if affine(term)[ops.INFINITY] > 0 else -ops.INFINITY
    parts = sorted(affine(term).items(), key=lambda part: (part[0] is ONE, part[1] < 0))
    terms = [number(w) if a is ONE else a if w == 1 else -a if w == -1 else number(w) * a for a, w in parts]
    return reduce(ops.add, terms) if terms else ZERO


@cache
def offset(a: Term, b: Term) -> int | None:
    """`a - b`, if that is a constant."""
    difference = tidy(a - b)
    return int(difference.rational) if difference.is_number and difference.type == INTEGER else None


def shifted(term: Term, values: dict[Term, Term]) -> Term:
    """Substitute indices, and collect the sums that this leaves."""
    result = substitute(term, values)
    if all(value.is_symbol for value in values.values()):
        return result
    return rewrite(result, lambda part: tidy(part) if part.op is ops.add and part.type == INTEGER else part)


class Use(NamedTuple):
    """An index and the set in which it must lie. A sum's last index may be below the set, as the sum is then empty."""

    position: Term
    domain: Term
    is_last: bool = False


def uses(term: Term, parameters: Parameters) -> Iterator[Use]:
    """Where `term` indexes a family, a vector or a matrix; a bound index is replaced by the ends of its range."""
    if operators_in(term).isdisjoint((ops.apply, ops.entry, ops.expectation_given)):
        return
    if term.op.binds:
        (variable, body), domain = _opened(term), term.args[1]
        yield from uses(domain, parameters)
        while domain.op is ops.set_builder:
            domain = domain.args[1]
        for use in uses(body, parameters):
            if variable not in use.position.free | use.domain.free:
                yield use
            elif domain.op is ops.integer_range and variable not in use.domain.free and not use.is_last:
                rising = affine(use.position).get(variable, 0) > 0
                for end, is_last in zip(domain.args, (False, rising), strict=True):
                    if not ops.is_infinite(end) and affine(use.position).get(variable):
                        yield Use(tidy(substitute(use.position, {variable: end})), use.domain, is_last)
        return
    if term.op is ops.entry:
        yield from (Use(i, ops.positions(n)) for i, n in zip(term.args[1:], term.args[0].type.sizes, strict=True))
    elif term.op is ops.expectation_given:
        yield Use(term.args[1], ops.NATURALS_0)
    elif term.op is ops.apply and (declared := parameters(term.args[0])):
        values = {parameter.symbol: index for parameter, index in zip(declared, term.args[1:], strict=True)}
        yield from (Use(values[p.symbol], substitute(p.domain, values)) for p in declared if p.symbol.type == INTEGER)
    for operand in term.args[:1] if term.op is ops.if_else else term.args:
        yield from uses(operand, parameters)


@cache
def _opened(binder: Term) -> tuple[Term, Term]:
    """A fresh variable, and the body at it."""
    variable = fresh("x", binder.args[0].type, binder)
    return variable, binder.at(variable)


def is_index(variable: Term, found: Sequence[Use]) -> bool:
    return any(
        variable in (atom.args if atom.op is ops.lesser else [atom]) for use in found for atom in affine(use.position)
    )


def range_of(variable: Term, found: Sequence[Use], later: Sequence[Term], within: Term) -> tuple[Term, list[Term]]:
    """The part of `within` at which all the uses are in range, and the conditions that no range expresses.

    Uses that mention a `later` variable are left to it.
    """
    lows, highs = [within.args[0]], [within.args[1]]
    sets: list[Term] = []
    conditions: list[Term] = []
    for index, domain, is_last in dict.fromkeys(found):
        weight = affine(index).get(variable)
        if variable not in index.free | domain.free or not (index.free | domain.free).isdisjoint(later):
            continue
        if weight in (1, -1) and domain.op is ops.integer_range and variable not in domain.free:
            rest = index - number(weight) * variable
            low, high = (tidy(number(weight) * (end - rest)) for end in domain.args)
            (lows if weight > 0 else highs).extend([] if is_last else [low])
            (highs if weight > 0 else lows).append(high)
        elif index is variable and variable not in domain.free:
            sets += [] if is_last else [domain]
        elif weight and not is_last:
            conditions.append(ops.membership(index, domain))
    domain = between(lows, highs)
    if sets:
        conditions += [
            ops.membership(variable, other) for other in [*sets, domain] if other not in (sets[0], ops.NATURALS_0)
        ]
    return sets[0] if sets else domain, list(dict.fromkeys(conditions))


def between(lows: list[Term], highs: list[Term]) -> Term:
    return ops.integer_range(_tightest(lows, ops.greater), _tightest(highs, ops.lesser))


def _tightest(ends: list[Term], pick: Operator) -> Term:
    kept: list[Term] = []
    while any(end.op is pick for end in ends):
        ends = [part for end in ends for part in (end.args if end.op is pick else [end])]
    for end in [end for end in ends if not ops.is_infinite(end)] or ends[:1]:
        gaps = [(i, gap) for i, other in enumerate(kept) if (gap := offset(end, other)) is not None]
        if not gaps:
            kept.append(end)
        elif (gaps[0][1] > 0) == (pick is ops.greater):
            kept[gaps[0][0]] = end
    return reduce(pick, kept)


def needs_positive(variable: Term, term: Term) -> bool:
    """Whether the term divides by the index or takes its logarithm, so that nobody means it at 0."""
    if variable not in term.free or term.op is ops.if_else:
        return False
    negative_power = term.op is ops.power and term.args[1].is_number and term.args[1].rational < 0
    singular = term.args[-1] if term.op in (ops.div, ops.log) else term.args[0] if negative_power else None
    return bool(singular and _vanishes(variable, singular)) or any(needs_positive(variable, a) for a in term.args)


def _vanishes(variable: Term, term: Term) -> bool:
    factors = term.args if term.op is ops.mul else term.args[:1] if term.op in (ops.sqrt, ops.power, ops.div) else ()
    return term is variable or any(_vanishes(variable, factor) for factor in factors)
