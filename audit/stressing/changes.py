"""The small changes that an author might make to a claim: one more hypothesis, or one edit to a formula."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain, combinations, permutations, product
from typing import NamedTuple

from audit.claims import Context, Declaration, Judgement, symbols_of
from audit.stressing.margins import INEQUALITIES
from audit.terms import INTEGER, ONE, ZERO, ShapeError, Term, definedness, fresh, number, ops, subterms
from audit.terms.printing import readable_variable

_MOST_SYMBOLS = 8
_Edit = tuple[Term, Term, Term, float]  # a place, what to put there, the whole term with that done, and the cost


class Change(NamedTuple):
    """A formula to assume, or one to claim instead. Cheaper changes are likelier to be what was meant."""

    description: str
    formula: Term
    cost: float


def _at_least(large: Term, small: Term | int, cost: float, *, strictly: bool = False) -> Change:
    small = small if isinstance(small, Term) else number(small)
    sign = ">" if strictly else r"\ge"
    return Change(f"assume {large} {sign} {small}", (ops.lt if strictly else ops.le)(small, large), cost)


def _assume(formula: Term, cost: float) -> Change:
    return Change(f"assume {formula}", formula, cost)


def hypotheses(judgement: Judgement) -> Iterator[Change]:
    context = judgement.context
    reached = context.reach(symbols_of(judgement.formula))
    free = [d.symbol for d in context.declarations if d.kind == "free" and not d.parameters]
    symbols = [v.symbol for v in judgement.variables] + sorted(free, key=lambda symbol: symbol not in reached)
    numbers = [s for s in symbols if s.type.is_scalar][:_MOST_SYMBOLS]
    squares = [s for s in symbols if s.type.kind == "matrix" and s.type.sizes[0] is s.type.sizes[1]]
    yield from (_assume(c, 0.3) for c in definedness(judgement.conclusion) if c.op is not ops.is_defined)
    for known in (part for h in context.hypotheses for part in ops.conjuncts(h.formula)):
        if known.op is ops.le:
            yield _assume(ops.lt(*known.args), 0.5)
    for x in numbers:
        yield from (_at_least(x, least, 0.2 + least / 10) for least in (0, 1, 2, 3))
        yield _at_least(x, 0, 0.25, strictly=True)
        if x.type != INTEGER:
            bounds: dict[int | Fraction, float] = {1: 0.2, 0: 0.4, Fraction(1, 2): 0.5, 2: 0.55}
            yield from (_assume(ops.le(x, most), cost) for most, cost in bounds.items())
            yield _assume(ops.lt(x, 1), 0.3)
    indices = {v.symbol: v.domain for v in judgement.variables if v.symbol.type == INTEGER}
    yield from _orderings(indices, [x for x in numbers if x.type == INTEGER])
    numbers = [x for x in numbers if x not in indices]
    for x, y in permutations(numbers, 2):
        odd = 0.3 * (INTEGER in (x.type, y.type))  # a count is seldom compared with anything but a constant
        yield from (_at_least(x, y, 0.3 + odd), _at_least(x, y**2, 0.35 + odd), _at_least(x, 2 * y, 0.5 + odd))
        yield _at_least(x, y, 0.4 + odd, strictly=True)
        if x.type != INTEGER:
            yield _assume(ops.le(x, 1 / y), 0.4)
    for x in numbers:
        for y, z in combinations([other for other in numbers if other is not x], 2):
            yield _at_least(x, y * z, 0.7)
    yield from (_assume(ops.le(ops.norm(v), 1), 0.5) for v in symbols if v.type.is_vector)
    for a in squares:
        yield Change(f"assume that {a} is symmetric", ops.is_symmetric(a), 0.1)
        yield Change(rf"assume {a} \succeq 0", ops.is_semidefinite(a), 0.1)
        yield Change(rf"assume {a} \succ 0", ops.is_definite(a), 0.2)
        yield Change(rf"assume {a} \succeq I", ops.loewner_le(ops.identity(a.type.sizes[0]), a), 0.6)


def _orderings(indices: Mapping[Term, Term], integers: list[Term]) -> Iterator[Change]:
    """An index may follow another or a first phase, or lack an end. Other bounds only drop the rounds that fail."""
    for x, y in permutations(integers, 2):
        if y in indices:
            is_plausible = x in indices or not ops.is_plainly_finite(indices[y])
        else:
            is_plausible = x in indices and y not in indices[x].free
        if is_plausible:
            yield from (_at_least(x, y, 0.6), _at_least(x, y, 0.7, strictly=True))


def edits(judgement: Judgement, nearby: Sequence[Term], *, mirrored: bool) -> Iterator[Change]:
    """Edits to the relation itself, then to each place inside it."""
    context, conclusion = judgement.context, judgement.conclusion
    seen = {conclusion}
    places = chain(_places(conclusion, context), _with_a_term_restored(judgement, nearby))
    for old, new, whole, cost in places:
        is_trivial = whole.free < conclusion.free or (len(whole.args) == 2 and whole.args[0] is whole.args[1])
        if whole not in seen and not is_trivial:
            seen.add(whole)
            words = _as_written(new, mirrored != is_turned(old, new)) if old.type.kind == "bool" else f"{new} for {old}"
            # Later steps use an inequality as it stands, so an edit to one ranks below a hypothesis.
            yield Change(f"write {words}", whole, cost + 0.3 * (conclusion.op is not ops.eq))


def redefinitions(declaration: Declaration, context: Context) -> Iterator[Change]:
    """Edits to the body of a definition, other than to the conditions in it."""
    seen = {body := declaration.body}
    for old, new, whole, cost in _places(body, context):
        if whole not in seen and whole.type == body.type and whole.free == body.free and old.type.kind != "bool":
            seen.add(whole)
            yield Change(f"write {new} for {old}", whole, cost)


def is_turned(old: Term, new: Term) -> bool:
    """Whether the sides of a relation have changed places, which the author does by turning its sign."""
    return new.op in INEQUALITIES and new.args == old.args[::-1]


def _as_written(relation: Term, mirrored: bool) -> str:
    signs = {ops.le: r"\ge", ops.lt: ">", ops.loewner_le: r"\succeq", ops.loewner_lt: r"\succ"}
    if mirrored and relation.op in signs:
        return f"{relation.args[1]} {signs[relation.op]} {relation.args[0]}"
    return str(relation)


def _places(term: Term, context: Context) -> Iterator[_Edit]:
    sizes = [d.symbol for d in context.declarations if d.symbol.type == INTEGER and d.kind == "free"][:3]
    return _everywhere(term, context, sizes, [s for s in subterms(term) if s.is_symbol and s in context.declared])


def _everywhere(term: Term, context: Context, sizes: list[Term], named: list[Term]) -> Iterator[_Edit]:
    for new, cost in _variants(term, sizes, named):
        yield term, new, new, cost
    args = term.args
    if term.op.binds:
        variable = fresh(_letter(term, context), args[0].type, term)
        args = (variable, args[1], term.at(variable))
    for position in range(term.op.binds, len(args)):
        if term.op is ops.integer_range and args[position].is_number:  # such an end moves by one, with the range
            continue
        for old, new, operand, cost in _everywhere(args[position], context, sizes, named):
            try:
                whole = term.op(*args[:position], operand, *args[position + 1 :])
            except ShapeError:
                continue
            if operand is ONE and (term.op is ops.mul or (term.op in (ops.power, ops.div) and position)):
                whole = whole.args[1 - position]
            yield (term, whole, whole, cost) if old.size < 3 and term.type.kind != "set" else (old, new, whole, cost)


def _with_a_term_restored(judgement: Judgement, nearby: Sequence[Term]) -> Iterator[_Edit]:
    """A term that was lost in copying most often still stands on the other side, or in a step nearby."""
    relation = judgement.conclusion
    if relation.op is not ops.eq and relation.op not in INEQUALITIES:
        return
    known = judgement.context.declared.keys() | {variable.symbol for variable in judgement.variables}
    costs = {term: 0.9 for total in nearby for term in ops.summands(total)[1:]}
    costs |= {term: 0.3 for side in relation.args for term in ops.summands(side)[1:]}
    for (place, side), (term, cost) in product(enumerate(relation.args), costs.items()):
        if term.free <= known and not term.is_number and side is not ZERO and term not in ops.summands(side):
            with suppress(ShapeError):
                longer = side + term
                yield side, longer, relation.op(*relation.args[:place], longer, *relation.args[place + 1 :]), cost


def _letter(binder: Term, context: Context) -> str:
    """Terms keep no name for a bound variable. The author's is most often the one with which its family is declared."""
    uses = (part.args for part in subterms(binder) if part.op is ops.apply and part.args[0] in context.declared)
    declared = (
        parameter.symbol.name
        for family, *indices in uses
        for parameter, index in zip(context.declared[family].parameters, indices, strict=False)
        if binder.args[0] in index.free
    )
    taken = {symbol.name for symbol in binder.free}
    return next((name for name in declared if name not in taken), readable_variable(binder).name)


def _variants(term: Term, sizes: list[Term], named: list[Term]) -> Iterator[tuple[Term, float]]:
    if term.op in INEQUALITIES or term.op is ops.eq:
        yield from _relations(term, sizes)
    if term.is_number:
        yield from ((number(y), 0.2 + 0.02 * i) for i, y in enumerate(_constants(term.rational)) if y)
    match term:
        case Term(ops.add, (a, Term(ops.neg, (b,)))):
            yield a + b, 0.3
        case Term(ops.add, (a, b)):
            yield a - b, 0.3
        case Term(ops.apply, (family, *indices)):
            for (place, index), step in product(enumerate(indices), (1, -1)):
                if index.type == INTEGER:
                    yield family(*indices[:place], _shifted(index, step), *indices[place + 1 :]), 0.3
        case Term(ops.integer_range, (low, high)) if ops.is_plainly_finite(term):
            yield from ((ops.integer_range(low, _shifted(high, step)), 0.4) for step in (1, -1))
            yield from ((ops.integer_range(_shifted(low, step), high), 0.4) for step in (1, -1))
        case Term(ops.power | ops.sqrt | ops.inverse | ops.transpose, (inner, *_)):
            yield inner, 0.4
        case Term(ops.maximum | ops.minimum, args):
            yield (ops.minimum if term.op is ops.maximum else ops.maximum)(*args), 0.4
    if (
        term.type.is_scalar
        and term.op is not ops.sqrt
        and (term.op.sign or term.is_symbol or term.op in (ops.lambda_min, ops.lambda_max))
    ):
        yield from ((term**2, 0.45), (ops.sqrt(term), 0.45))
    if term.type.kind == "matrix" and (term.is_symbol or term.op is ops.apply):
        yield term.T, 0.45
        if term.type.sizes[0] is term.type.sizes[1]:
            yield term**-1, 0.45
    if term in named and (term.type.is_scalar or term.type.kind == "matrix"):
        yield from ((other, 0.6) for other in named if other is not term and other.type == term.type)
        yield from ((other * term, 0.7) for other in named if other.type.is_scalar)


def _constants(x: Fraction) -> list[Fraction]:
    """A decimal is rounded up or down to fewer places; a simple constant moves by one or by a factor."""
    if x.denominator <= 4:
        return [x + 1, x - 1, 2 * x, x / 2, 4 * x, x / 4]
    scales = [10**places for places in range(min(len(str(x.denominator)), 6), -1, -1)]
    nearby = [Fraction(math.ceil(x * scale) - step, scale) for scale in scales for step in (0, 1)]
    return [x.limit_denominator(12), *nearby]


def _shifted(index: Term, step: int) -> Term:
    base, offset = index.args if index.op is ops.add and index.args[1].is_number else (index, number(0))
    total = number(offset.rational + step)
    return number(base.rational + total.rational) if base.is_number else base + total if total.rational else base


def _relations(relation: Term, sizes: list[Term]) -> Iterator[tuple[Term, float]]:
    a, b = relation.args
    if relation.op is ops.eq:
        if a.type.is_scalar:
            yield from ((ops.le(a, b), 0.9), (ops.le(b, a), 0.9))
        yield from ((ops.eq(a, factor * b), 0.5) for factor in (*map(number, (2, Fraction(1, 2), -1)), *sizes))
        return
    weak = ops.le if a.type.is_scalar else ops.loewner_le
    yield from ((weak(a, b), -0.3), (relation.op(b, a), 0.15))
    factors = {number(2): 0.05, number(3): 0.25, number(4): 0.3, number(8): 0.6}
    factors |= {ops.sqrt(size): 0.6 for size in sizes} | dict.fromkeys(sizes, 0.65)
    has_constant = b.op in (ops.mul, ops.div) and any(
        part.is_number for part in (*b.args, *b.args[0].args)
    )  # to edit instead
    yield from ((relation.op(a, x * b), cost) for x, cost in factors.items() if not (x.is_number and has_constant))
    if a.type.is_scalar:
        yield relation.op(a, b + 1), 0.6
