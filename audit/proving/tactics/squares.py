"""Completing the square, in a polynomial that is quadratic in some vectors."""

from typing import NamedTuple

from flint import fmpq

from audit.proving.kernel import Effort, Failure, Scope, Theorem
from audit.proving.normal.matrices import letters, mirrored
from audit.proving.polynomials import Polynomial, monomial, quotient, vanishes
from audit.proving.rules import signs
from audit.proving.tactics.common import LINEAR, gap, maybe
from audit.proving.tactics.matching import turned
from audit.proving.tactics.matrices import grouped
from audit.proving.tactics.replacing import as_sum_of
from audit.proving.tactics.worlds import seems_false
from audit.terms import Term, matrix_type, ops

_MOST_SQUARES = 5


class Quadratic(NamedTuple):
    """x'Qx + 2 x'g, and terms without x."""

    x: Term
    weight: Term  # Q
    slope: Polynomial  # g

    @property
    def vertex(self) -> Term:
        return -(self.weight**-1 * self.slope.term(self.x.type))


def in_vector(scope: Scope, polynomial: Polynomial, x: Term) -> Quadratic:
    """The polynomial as a quadratic in a vector that stands only at the ends of scalar products."""
    weight, slope = Polynomial(), Polynomial()
    for form, scale in _by_form(polynomial).items():
        word = letters(form) if form else ()
        if word and word[-1] is x and turned(word[0]) is not x:
            word = mirrored(scope.normaliser, word) or ()
        if word and turned(word[0]) is x:
            if word[-1] is x:
                weight += scale * Polynomial.word(word[1:-1])
            else:
                slope += scale.scaled(fmpq(1, 2)) * Polynomial.word(word[1:])
    if not weight:
        raise Failure("not a quadratic in this vector")
    return Quadratic(x, grouped(weight, matrix_type(x.type.sizes[0], x.type.sizes[0])), slope)


def _by_form(polynomial: Polynomial) -> dict[Term | None, Polynomial]:
    """The coefficient of each scalar product that is a factor of some terms; under None, the other terms."""
    found: dict[Term | None, Polynomial] = {}
    for key, coefficient in polynomial.in_order():
        forms = [atom for atom in key.powers if atom.op is ops.matmul]
        form = forms[0] if len(forms) == 1 and key.powers[forms[0]] == 1 else None
        found.setdefault(form, Polynomial())[quotient(key, monomial({form: 1})) if form else key] = coefficient
    return {form: scale for form, scale in found.items() if not vanishes(scale)}


def by_squares(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """Take off one square for each vector in turn, as long as what is left does not seem negative."""
    rest, squares = gap(scope, goal), list[Term]()
    if goal.op is not ops.le or not any(form and _is_mixed(form) for form in _by_form(rest)):
        return None
    while len(squares) < _MOST_SQUARES and (found := _next_square(scope, rest)):
        squares.append(found)
        parts = _by_form(rest - scope.normal(found)).items()
        rest = Polynomial.sum((scale * Polynomial.of(form) if form else scale, 1) for form, scale in parts)
    if not squares:
        return None
    scope.need(ops.le(0, rest.term()), LINEAR)
    return as_sum_of(scope, goal, [rest.term(), *squares])


def _is_mixed(form: Term) -> bool:
    word = letters(form)
    return turned(word[0]) is not word[-1]


def _next_square(scope: Scope, polynomial: Polynomial) -> Term | None:
    vectors = (letters(form)[-1] for form in _by_form(polynomial) if form and not _is_mixed(form))
    return next(filter(None, (maybe(_square, scope, polynomial, x) for x in dict.fromkeys(vectors))), None)


def _square(scope: Scope, polynomial: Polynomial, x: Term) -> Term | None:
    quadratic = in_vector(scope, polynomial, x)
    centred = x - quadratic.vertex if quadratic.slope else x
    square = centred.T * quadratic.weight * centred
    if seems_false(scope, ops.le(square, polynomial.term())):
        return None
    scope.need(signs.signed(quadratic.weight, bool(quadratic.slope)), LINEAR)
    scope.keep(signs.by_signs(scope, ops.le(0, square)))
    return square
