"""Norms of differences of products, as in ‖Xv - Yw‖ ≤ ‖X‖ ‖v - w‖ + ‖X - Y‖ ‖w‖.

What is to be bounded is divided, word by word, into products of the matrices whose norms the goal or the facts mention.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from itertools import islice
from typing import NamedTuple

from audit.proving.kernel import Effort, Scope, Theorem
from audit.proving.normal.matrices import letters
from audit.proving.polynomials import UNIT, Polynomial, Word, monomial, quotient
from audit.proving.rules.arithmetic import mapped
from audit.proving.rules.matrices import SIZES, Product, submultiplicative
from audit.proving.tactics.common import at_work, closed_parts, counting, maybe
from audit.proving.tactics.knowledge import general
from audit.proving.tactics.replacing import by_bound
from audit.proving.tactics.worlds import seems_false
from audit.terms import Term, matrix_type, ops
from audit.terms.integration.arithmetic import plus, replaced

_MOST_FACTORS, _MOST_PRODUCTS, _MOST_KNOWN, _MOST_DIVISIONS, _MOST_TRIED = 4, 3, 8, 40, 3


class _Piece(NamedTuple):
    """A matrix, and one of the words that it has with a plain number for coefficient."""

    matrix: Term
    word: Word


def by_products(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    if goal.op not in (ops.le, ops.lt) or at_work(scope, by_products):
        return None
    with counting(scope, by_products):
        for bound in islice(_bounds(scope, goal), _MOST_TRIED):
            if found := maybe(by_bound, scope, goal, bound, effort):
                return found
    return None


def _bounds(scope: Scope, goal: Term) -> Iterator[Theorem]:
    """Bounds on parts of the smaller side that seem to leave the goal true."""
    low, high = goal.args
    stated = [entry.conclusion for entry in general(scope) if not entry.variables]
    norms = [x for term in (high, *stated) for x in closed_parts(term) if x.op in SIZES and x.op is not ops.absolute]
    for whole in [x for x in closed_parts(low) if x.op in SIZES][:2] or [low]:
        inside = whole.args[0] if whole.op in SIZES else whole
        power = next((k for k in (2, 3, 4) if whole**k in closed_parts(low)), 1)
        words = _words(scope, inside) or {}
        if not words or (_is_plain_sum(words) and power <= 2):  # which the lemmas serve
            continue
        pieces = [piece for x in _likely_factors(inside, words, norms) for piece in _pieces(scope, x)]
        for products in islice(_divided(scope, inside, pieces, _MOST_PRODUCTS), _MOST_DIVISIONS):
            measured = [_in_frobenius(x, norms) for x in products] if whole.op is ops.frobenius_norm else products
            if not seems_false(scope, replaced(goal, whole, plus(*(x.size for x in measured)))):
                bound = submultiplicative(scope, whole, measured)
                yield mapped(scope, bound, Fraction(power)) if power > 1 else bound


def _is_plain_sum(words: dict[Word, Polynomial]) -> bool:
    return all(len(word) < 2 and all(letter.op is not ops.inverse for letter in word) for word in words)


def _likely_factors(inside: Term, words: dict[Word, Polynomial], norms: list[Term]) -> list[Term]:
    known = [x for x in dict.fromkeys(norm.args[0] for norm in norms) if x is not inside and x.free & inside.free]
    inverses = [letter for word in words for letter in word if letter.op is ops.inverse]
    return list(dict.fromkeys((*known[:_MOST_KNOWN], *_cofactors(inside, words), *inverses)))


def _in_frobenius(product: Product, norms: list[Term]) -> Product:
    """With that norm for a vector, where it costs nothing, or for a matrix of which it is mentioned."""
    named = [x for norm in norms if norm.op is not ops.spectral_norm for x in (norm.args[0], norm.args[0].T)]
    return product._replace(in_frobenius=next((k for k, x in enumerate(product.factors) if x in named), 0))


def _words(scope: Scope, term: Term) -> dict[Word, Polynomial] | None:
    """The coefficient of each word. A number's words are its scalar products."""
    polynomial = scope.normal(term)
    if not term.type.is_scalar:
        return polynomial.by_word()
    found: dict[Word, Polynomial] = {}
    for key, coefficient in polynomial.in_order():
        forms = [atom for atom, exponent in key.powers.items() if atom.op is ops.matmul and exponent == 1]
        if len(forms) != 1:
            return None
        found.setdefault(letters(forms[0]), Polynomial())[quotient(key, monomial({forms[0]: 1}))] = coefficient
    return found


def _cofactors(whole: Term, words: dict[Word, Polynomial]) -> list[Term]:
    """M and x, if the vector is Mx."""
    last = {word[-1] for word in words if word}
    if not whole.type.is_vector or len(last) != 1:
        return []
    (x,) = last
    rest = Polynomial.sum((scale * Polynomial.word(word[:-1]), 1) for word, scale in words.items())
    return [rest.term(matrix_type(whole.type.sizes[0], x.type.sizes[0])), x]


def _pieces(scope: Scope, matrix: Term) -> Iterator[_Piece]:
    if scope.is_defined(matrix):
        for spelt in (matrix,) if scope.normal(matrix) == scope.normal(matrix.T) else (matrix, matrix.T):
            yield from (_Piece(spelt, word) for word in scope.normal(spelt).by_word() if word)


def _divided(scope: Scope, rest: Term, pieces: list[_Piece], room: int) -> Iterator[tuple[Product, ...]]:
    """Ways to write the term as a sum of multiples of at most so many products."""
    if not (words := _words(scope, rest)):
        yield from [] if words is None else [()]
        return
    lead = max(words, key=len)
    for factors in _spellings(lead, (), pieces, _MOST_FACTORS) if room and lead else ():
        scope.spend(10)
        product = reduce(ops.matmul, factors)
        own = (_words(scope, product) or {}).get(lead, Polynomial())
        if len(own) == 1 and product.type.sizes == rest.type.sizes:
            ((key, coefficient),) = own.items()
            scale = words[lead].times(key.inverse).scaled(1 / coefficient).term()
            if key is UNIT or scope.is_defined(scale):
                for others in _divided(scope, scope.simplified(rest - scale * product), pieces, room - 1):
                    yield Product(scale, factors), *others


def _spellings(word: Word, begun: Word, pieces: list[_Piece], room: int) -> Iterator[tuple[Term, ...]]:
    """Matrices whose words complete the word. One letter too many may be cancelled by the next."""
    if begun == word:
        yield ()
    for piece in pieces if room and begun != word else ():
        longer = _reduced(begun, piece.word)
        fits = piece.word[0].type.sizes[0] is (begun[-1].type.sizes[1] if begun else word[0].type.sizes[0])
        if fits and word[: len(longer[:-1])] == longer[:-1]:
            yield from ((piece.matrix, *others) for others in _spellings(word, longer, pieces, room - 1))


def _reduced(left: Word, right: Word) -> Word:
    cancels = left and any(
        a.op is ops.inverse and a.args[0] is b for a, b in ((left[-1], right[0]), (right[0], left[-1]))
    )
    return left[:-1] + right[1:] if cancels else left + right
