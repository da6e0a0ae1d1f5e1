"""Matrices as sums of words. A row followed by a column closes into a scalar atom, as do traces and determinants."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

from audit.proving.ledger import Failure
from audit.proving.normal.core import Normaliser, normalises
from audit.proving.normal.scalars import absolute, raised
from audit.proving.polynomials import UNIT, Exponent, Polynomial, Word, fraction
from audit.terms import INTEGER, ONE, Term, Type, fresh, ops

IDENTITY = Polynomial.constant(1)


def is_column(letter: Term) -> bool:
    return letter.type.sizes[1] is ONE


def is_row(letter: Term) -> bool:
    return letter.type.sizes[0] is ONE


def is_square(letter: Term) -> bool:
    return letter.type.sizes[0] is letter.type.sizes[1]


def letters(product: Term) -> Word:
    """The word of a scalar atom such as x'Ay."""
    return (*letters(product.args[0]), *letters(product.args[1])) if product.op is ops.matmul else (product,)


def as_power(letter: Term) -> tuple[Term, Exponent]:
    if letter.op is ops.inverse:
        return letter.args[0], -1
    if letter.op is ops.matrix_power and letter.args[1].is_number:
        return letter.args[0], letter.args[1].rational
    return letter, 1


def _linear(n: Normaliser, polynomial: Polynomial, image: Callable[[Word], Polynomial]) -> Polynomial:
    """Extend a function of words linearly."""
    return Polynomial.sum((n.multiply(scale, image(word)), 1) for word, scale in polynomial.by_word().items())


def product(n: Normaliser, a: Polynomial, b: Polynomial) -> Polynomial:
    return _linear(n, a, lambda left: _linear(n, b, lambda right: _joined(n, left, right)))


def product_of(n: Normaliser, *parts: Polynomial) -> Polynomial:
    return reduce(lambda a, b: product(n, a, b), parts, IDENTITY)


def _joined(n: Normaliser, left: Word, right: Word) -> Polynomial:
    """The product of two reduced words."""
    n.scope.spend(2)
    word, cut = left + right, len(left)
    if not left or not right:
        return Polynomial.word(word)
    if found := _reduction(n, word, cut):
        start, end, middle = found
        return product_of(n, Polynomial.word(word[:start]), middle, Polynomial.word(word[end:]))
    row = max((i for i in range(cut) if is_row(word[i])), default=None)
    after = next((i + 1 for i in range(cut, len(word)) if is_column(word[i])), None)
    if row is None or after is None or is_column(left[-1]):
        return Polynomial.word(word)
    return n.multiply(_closed(n, word[row:after]), _joined(n, word[:row], word[after:]))


def _reduction(n: Normaliser, word: Word, cut: int) -> tuple[int, int, Polynomial] | None:
    """A stretch across the cut that simplifies, and what it becomes."""
    (a, p), (b, q) = as_power(word[cut - 1]), as_power(word[cut])
    if a is b and (p, q) != (1, 1) and (p * q < 0 or p.denominator != 1 or q.denominator != 1):
        return cut - 1, cut + 1, _power_of_base(n, a, p + q)
    for place in range(len(word)):
        if found := _against_inverse(n, word, place, cut):
            return found
    for start, end in ((cut - 1, cut + 1), (cut - 2, cut + 1), (cut - 1, cut + 2)):
        if start >= 0 and end <= len(word) and not any(map(is_column, word[start : end - 1])):
            stretch = reduce(ops.matmul, word[start:end])
            if not stretch.type.is_scalar and (equal := n.equal_to(stretch)) is not None:
                return start, end, n(equal)
    return None


def _against_inverse(n: Normaliser, word: Word, place: int, cut: int) -> tuple[int, int, Polynomial] | None:
    """Beside a negative power of a sum or a product, its leading word is the whole less its other words."""
    base, exponent = as_power(word[place])
    if exponent > 0 or base.op not in (ops.add, ops.matmul):
        return None
    lead, scale = list(n(base).by_word().items())[-1]
    if scale.value is None:
        return None
    rest, own = n(base) - Polynomial.word(lead).scaled(scale.value), Polynomial.word((word[place],))
    sides = (
        (place - len(lead), (*lead, word[place]), (rest, own)),
        (place, (word[place], *lead), (own, rest)),
    )
    for start, stretch, pair in sides:
        end = start + len(stretch)
        if 0 <= start < cut < end and word[start:end] == stretch:
            return start, end, (_power_of_base(n, base, exponent + 1) - product(n, *pair)).scaled(1 / scale.value)
    return None


def _power_of_base(n: Normaliser, base: Term, exponent: Exponent) -> Polynomial:
    if exponent.denominator == 1:
        factor = n(base) if exponent >= 0 else n.atom(ops.inverse(base))
        return product_of(n, *[factor] * abs(int(exponent)))
    return n.atom(ops.matrix_power(base, exponent))


def _closed(n: Normaliser, word: Word) -> Polynomial:
    """A word from a row to a column. It equals its transpose, and the smaller spelling is the atom."""
    flipped = mirrored(n, word)
    if flipped is not None:
        word = min(word, flipped, key=lambda spelling: [letter.digest for letter in spelling])
    return n.atom(reduce(ops.matmul, word))


def mirrored(n: Normaliser, word: Word) -> Word | None:
    """The transposed word, if each letter's transpose is one letter."""
    flipped = [n.given(ops.transpose(letter)) for letter in reversed(word)]
    turned = tuple(letter for part in flipped for key in part for letter in key.word)
    return turned if flipped == [Polynomial.word((letter,)) for letter in turned] else None


@normalises(ops.matmul)
def _product(n: Normaliser, term: Term) -> Polynomial:
    return product(n, n(term.args[0]), n(term.args[1]))


@normalises(ops.identity, ops.zeros)
def _constant(n: Normaliser, term: Term) -> Polynomial:
    return IDENTITY if term.op is ops.identity else Polynomial()


def transposed(n: Normaliser, polynomial: Polynomial) -> Polynomial:
    return _linear(n, polynomial, lambda word: product_of(n, *(_flipped(n, letter) for letter in reversed(word))))


def _flipped(n: Normaliser, letter: Term) -> Polynomial:
    match letter:
        case Term(ops.transpose, (inside,)):
            return Polynomial.of(inside)
        case Term(ops.diagonal | ops.matrix_log, _):
            return Polynomial.of(letter)
        case Term(ops.inverse | ops.matrix_power | ops.matrix_exp, (inside, *rest)):
            return n.given(letter.op(ops.transpose(inside), *rest))
        case Term(ops.total, (variable, domain, body)) if is_square(letter):
            return n.given(ops.total(variable, domain, ops.transpose(body)))
    if is_square(letter) and n.scope.holds(ops.is_symmetric(letter)):
        return Polynomial.of(letter)
    return Polynomial.of(n.scope.vouch(ops.transpose(letter)))


@normalises(ops.transpose)
def _transpose(n: Normaliser, term: Term) -> Polynomial:
    return transposed(n, n(term.args[0]))


def _monic(n: Normaliser, matrix: Polynomial) -> tuple[Polynomial, Polynomial]:
    """A positive scale, and the matrix divided by it so that its longest word has the coefficient 1 or -1."""
    scale = list(matrix.by_word().values())[-1] if matrix else IDENTITY
    (key, coefficient), *others = scale.in_order()
    scale = Polynomial({key if not others and n.is_positive(key) else UNIT: abs(coefficient)})
    return scale, n.multiply(matrix, raised(n, scale, -1))


def _single(matrix: Polynomial) -> tuple[Polynomial, Word] | None:
    """The scale and word of a matrix that is one product of square letters."""
    (word, scale), *others = matrix.by_word().items() or [((), Polynomial())]
    return (scale, word) if not others and all(map(is_square, word)) else None


def _matrix_raised(n: Normaliser, matrix: Polynomial, exponent: Exponent, type: Type) -> Polynomial:
    if exponent.denominator == 1 and exponent >= 0:
        if exponent > 8:
            return n.atom(ops.matrix_power(n.term(matrix, type), exponent))
        return product_of(n, *[matrix] * int(exponent))
    single = _single(matrix)
    if exponent.denominator == 1 and single:  # a product of square matrices is invertible only if each is
        parts = [_power_of_base(n, base, -e) for base, e in map(as_power, reversed(single[1]))]
        return _matrix_raised(n, n.multiply(raised(n, single[0], -1), product_of(n, *parts)), -exponent, type)
    if single and not single[1]:
        return raised(n, single[0], exponent)
    scale, matrix = _monic(n, matrix)
    base, inner = as_power(whole := n.term(matrix, type))
    if inner == -1 or inner.denominator != 1:  # the base is semidefinite too
        return n.multiply(raised(n, scale, exponent), _power_of_base(n, base, inner * exponent))
    return n.multiply(raised(n, scale, exponent), _power_of_base(n, whole, exponent))


@normalises(ops.inverse, ops.matrix_power)
def _power(n: Normaliser, term: Term) -> Polynomial:
    exponent = n(term.args[1]) if term.op is ops.matrix_power else -IDENTITY
    if exponent.value is None:
        return n.atom(n.rebuilt(term))
    if abs(exponent.value) > 100:
        raise Failure("the power is too large")
    return _matrix_raised(n, n(term.args[0]), fraction(exponent.value), term.type)


@normalises(ops.trace)
def _trace(n: Normaliser, term: Term) -> Polynomial:
    return _traced(n, n(term.args[0]), term.args[0].type.sizes[0])


def _traced(n: Normaliser, matrix: Polynomial, size: Term) -> Polynomial:
    return _linear(n, matrix, lambda word: _trace_of_word(n, word) if word else n(size))


def _trace_of_word(n: Normaliser, word: Word) -> Polynomial:
    for place, letter in enumerate(word):
        if is_row(letter):
            return _joined(n, word[place:], word[:place])
    for place, letter in enumerate(word):
        if letter.op is ops.total and is_square(letter):
            i = fresh("i", letter.args[0].type, *word)
            inside = reduce(ops.matmul, (*word[:place], letter.at(i), *word[place + 1 :]))
            return n.given(ops.total(i, letter.args[1], ops.trace(inside)))
    spellings = []
    for spelling in (word, mirrored(n, word) or word):
        for place in range(len(word)):
            turned = _joined(n, spelling[place:], spelling[:place])
            if turned != Polynomial.word(spelling[place:] + spelling[:place]):
                return _traced(n, turned, spelling[place].type.sizes[0])
            spellings.append(spelling[place:] + spelling[:place])
    return n.atom(ops.trace(reduce(ops.matmul, min(spellings, key=lambda s: [letter.digest for letter in s]))))


@normalises(ops.det)
def _det(n: Normaliser, term: Term) -> Polynomial:
    return _determinant(n, n(term.args[0]), term.args[0].type)


def _determinant(n: Normaliser, matrix: Polynomial, type: Type) -> Polynomial:
    def of_power(letter: Term) -> Polynomial:
        base, exponent = as_power(letter)
        if base is not letter:
            return raised(n, n.given(ops.det(base)), exponent)
        return n.atom(ops.det(letter.args[0] if letter.op is ops.transpose else letter))

    def times(scale: Polynomial, *rest: Polynomial) -> Polynomial:
        return reduce(n.multiply, rest, n(ops.power(n.term(scale), type.sizes[0])))

    if single := _single(matrix):
        return times(single[0], *map(of_power, single[1]))
    for word in matrix.by_word():
        for end in (0, -1) if word else ():
            base, exponent = as_power(word[end])
            others = [w[end] for w in matrix.by_word() if w and as_power(w[end])[1] < 0]
            if exponent < 0 and base.op is not ops.add and all(as_power(x)[0] is base for x in others):
                pair = (_power_of_base(n, base, -exponent), matrix)
                cleared = product(n, *(pair if end == 0 else pair[::-1]))
                return n.multiply(of_power(word[end]), _determinant(n, cleared, type))
    scale, matrix = _monic(n, matrix)
    return times(scale, n.atom(ops.det(n.term(matrix, type))))


def _scale_out(n: Normaliser, matrix: Polynomial) -> tuple[Polynomial, Polynomial]:
    """A scale of any sign, and the matrix divided by it, whose longest word has a positive first coefficient."""
    if len(words := matrix.by_word()) == 1:
        return next((scale, Polynomial.word(word)) for word, scale in words.items())
    scale, matrix = _monic(n, matrix)
    first = list(matrix.by_word().values())[-1].in_order()[0][1] if matrix else 1
    return (scale, matrix) if first > 0 else (-scale, -matrix)


@normalises(ops.spectral_norm, ops.nuclear_norm)
def _operator_norm(n: Normaliser, term: Term) -> Polynomial:
    """A matrix and its transpose have one norm, and the shorter is the atom."""
    spellings = []
    for spelt in (term.args[0], term.args[0].T):
        scale, matrix = _scale_out(n, n.given(spelt))
        spellings.append((n.term(matrix, spelt.type), scale))
    inside, scale = min(spellings, key=lambda spelling: (spelling[0].size, spelling[0].digest))
    if inside.op is ops.zeros:
        return Polynomial()
    if inside.op is ops.identity:
        return n.multiply(absolute(n, scale), IDENTITY if term.op is ops.spectral_norm else n(inside.type.sizes[0]))
    return n.multiply(absolute(n, scale), n.atom(term.op(inside)))


@normalises(ops.lambda_max, ops.lambda_min)
def _extreme_eigenvalue(n: Normaliser, term: Term) -> Polynomial:
    matrix, type = n(term.args[0]), term.args[0].type
    shift = matrix.by_word().get((), Polynomial())
    scale, rest = _scale_out(n, matrix - shift)
    if not rest:
        return shift
    if not (sign := n.sign(n.term(scale))) or not (sign.strict or n.scope.holds(ops.is_symmetric(rest.term(type)))):
        return shift + n.atom(term.op(n.term(matrix - shift, type)))
    other = ops.lambda_min if term.op is ops.lambda_max else ops.lambda_max
    return shift + n.multiply(scale, n.atom((term.op if sign.direction > 0 else other)(n.term(rest, type))))


@normalises(ops.eigenvalue)
def _eigenvalue(n: Normaliser, term: Term) -> Polynomial:
    matrix, position = term.args[0], n.canonical(term.args[1])
    if position in (ONE, matrix.type.sizes[0]):
        return n.given((ops.lambda_max if position is ONE else ops.lambda_min)(matrix))
    return n.atom(n.rebuilt(term))


@normalises(ops.entry)
def _entry(n: Normaliser, term: Term) -> Polynomial:
    i, j = map(n.canonical, term.args[1:])
    return _linear(n, n(term.args[0]), lambda word: _entry_of_word(n, word, i, j))


def _entry_of_word(n: Normaliser, word: Word, i: Term, j: Term) -> Polynomial:
    if not word:
        return n.given(ops.indicator(ops.eq(*sorted((i, j), key=lambda x: x.digest))))
    letter = word[0]
    if len(word) > 1:
        rest = reduce(ops.matmul, word[1:])
        k = ONE if is_column(letter) else i if letter.op is ops.diagonal else fresh("k", INTEGER, i, j, *word)
        summand = ops.entry(letter, i, k) * ops.entry(rest, k, j)
        return n.given(summand if k in (ONE, i) else ops.total(k, ops.positions(letter.type.sizes[1]), summand))
    match letter:
        case Term(ops.transpose, (inside,)):
            return n.given(ops.entry(inside, j, i))
        case Term(ops.ones, _):
            return IDENTITY
        case Term(ops.diagonal, (vector,)):
            return n.multiply(n.given(ops.entry(vector, i, 1)), _entry_of_word(n, (), i, j))
        case Term(ops.total, (variable, domain, _)) if ops.is_plainly_finite(domain):
            k = fresh("k", variable.type, i, j, letter)
            return n.given(ops.total(k, domain, ops.entry(letter.at(k), i, j)))
    if letter.op is ops.tabulate or (letter.op is ops.stack and i.is_number):
        row = letter.at(i) if letter.op is ops.tabulate else letter.args[int(i.rational) - 1]
        return n.given(row if row.type.is_scalar else ops.entry(row, 1, j))
    if j.digest < i.digest and is_square(letter) and n.scope.holds(ops.is_symmetric(letter)):
        i, j = j, i
    return n.atom(ops.entry(letter, i, j))
