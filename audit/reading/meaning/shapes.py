"""Arithmetic that minds shapes: the size of a bare I or 0, and products that cannot be formed."""

import math
from collections.abc import Callable, Iterable

from audit.reading.meaning.questions import Question, misfit
from audit.terms import INTEGER, ONE, ZERO, ShapeError, Term, fresh, number, ops, ordered, substitute, subterms, symbol

_UNSIZED = "?"
MAX_DIGITS = 100_000


def unsized(serial: int) -> Term:
    """The size of an I, a 0 or a 1 until an operand gives it one."""
    return symbol(_UNSIZED, INTEGER, serial)


def is_unsized(size: Term) -> bool:
    return size.is_symbol and size.name == _UNSIZED


def _matched(a: Term, b: Term, pairs: Iterable[tuple[Term, Term]]) -> tuple[Term, Term]:
    for one, other in pairs:
        if is_unsized(one) or is_unsized(other):
            values = {one: other} if is_unsized(one) else {other: one}
            return substitute(a, values), substitute(b, values)
    return a, b


def alike(a: Term, b: Term) -> tuple[Term, Term]:
    """The two terms, with a bare I or 0 in the shape of the other."""
    if ZERO in (a, b) and "matrix" in (a.type.kind, b.type.kind):
        return (ops.zero_like(b), b) if a is ZERO else (a, ops.zero_like(a))
    return _matched(a, b, zip(a.type.dimensions(), b.type.dimensions(), strict=False))


def strictly(build: Callable[..., Term], *operands: Term) -> Term:
    """Build a term that no convention gives a meaning if the shapes do not fit."""
    try:
        return build(*operands)
    except ShapeError as error:
        sizes = [size for operand in operands for size in operand.type.sizes]
        # A bare I among nothing but numbers may be a number that the author has not declared.
        parts = (part for operand in operands for part in subterms(operand))
        is_sure = any(part.type.sizes and not is_unsized(part.type.sizes[0]) for part in parts)
        plain = is_sure and all(size.is_symbol or size.is_number for size in sizes)
        numeric = all(operand.type.is_scalar or operand.type.kind == "matrix" for operand in operands)
        raise misfit(error, ill_shaped=bool(sizes) and plain and numeric) from None


def plus(a: Term, b: Term) -> Term:
    return strictly(ops.add, *alike(a, b))


def fit(a: Term, b: Term) -> bool:
    """Whether the product can be formed."""
    inner = (a.type.sizes[1], b.type.sizes[0]) if a.type.kind == b.type.kind == "matrix" else (ONE, ONE)
    return inner[0] is inner[1] or any(map(is_unsized, inner))


def entry(vector: Term, index: Term) -> Term:
    return vector.at(index) if vector.op is ops.tabulate else ops.entry(vector, index, 1)


def by_entries(rows: Term, columns: Term, value: Callable[[Term, Term], Term], *mentioned: Term) -> Term:
    """The matrix whose entry in row i and column j is `value(i, j)`, a term in the `mentioned` ones."""
    i, j = fresh("i", INTEGER, *mentioned), fresh("j", INTEGER, *mentioned)
    row = value(i, ONE) if columns is ONE else ops.tabulate(j, ops.positions(columns), value(i, j)).T
    return substitute(row, {i: ONE}) if rows is ONE else ops.tabulate(i, ops.positions(rows), row)


def times(a: Term, b: Term) -> Term:
    if a.type.kind == b.type.kind == "matrix":
        a, b = _matched(a, b, [(a.type.sizes[1], b.type.sizes[0])])
    return strictly(Term.__mul__, a, b)


def over(a: Term, b: Term) -> Term:
    return number(a.rational / b.rational) if a.is_number and b.is_number and b is not ZERO else a / b


def inner_product(a: Term, b: Term) -> Term:
    a, b = alike(a, b)
    strictly(ops.eq, a, b)
    if a.type.is_vector and ops.tabulate in (a.op, b.op):
        i = fresh("i", INTEGER, a, b)
        return ops.total(i, ops.positions(a.type.sizes[0]), entry(a, i) * entry(b, i))
    product = a.T * b
    return product if product.type.is_scalar else ops.trace(product)


def raised(base: Term, exponent: Term) -> Term:
    if base is ops.E:
        return exponential(exponent)
    if base.type.kind == "matrix" and not base.type.is_vector:
        return strictly(Term.__pow__, base, exponent)
    return bounded(base**exponent)


def exponential(x: Term) -> Term:
    return ops.matrix_exp(x) if x.type.kind == "matrix" else bounded(ops.exp(x))


def bounded(term: Term) -> Term:
    """Refuse a constant such as 10^{10^{10}}, which no engine could write down."""
    if not term.free and abs(_digits(term)) > MAX_DIGITS:
        raise Question(f"the constant `{term}` has more than {MAX_DIGITS:,} digits", "Give it a name with `let`.")
    return term


def _digits(term: Term) -> float:
    """Roughly the decimal logarithm of a constant's size."""
    if term.is_number:
        return math.log10(abs(term.rational.numerator) or 1) - math.log10(term.rational.denominator)
    sizes = [_digits(operand) for operand in term.args]
    if term.op in (ops.power, ops.exp, ops.factorial):
        return (math.log10(math.e) if term.op is ops.exp else sizes[0]) * 10 ** min(sizes[-1], 100)
    return sum(sizes) if term.op is ops.mul else max(sizes, default=0) if term.op in (ops.add, ops.neg) else 0


def sized(term: Term, declared: Callable[[], Iterable[Term]]) -> Term:
    """Give each I that no operand sized the size of the other matrices, or else of the `declared` ones."""
    open_sizes = [size for size in term.free if is_unsized(size)]
    if not open_sizes:
        return term
    shapes = [part.type.sizes for part in subterms(term) if part.type.sizes and not is_unsized(part.type.sizes[0])]
    squares = {rows for rows, columns in shapes if rows is columns}
    known = set(declared())
    sizes = (squares or {size for shape in shapes for size in shape} or known & term.free or known) - {ONE}
    if len(sizes) != 1:
        example = ordered(sizes)[0] if sizes else "d"
        raise Question("nothing gives the size of `I` (or of the vector 1)").suggesting(f"read I as I_{example}")
    return substitute(term, dict.fromkeys(open_sizes, sizes.pop()))
