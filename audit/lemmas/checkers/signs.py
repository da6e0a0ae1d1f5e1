"""Signs that can be read off a normal form: term by term, after taking away known facts, or factor by factor."""

from collections.abc import Callable, Iterable
from functools import cached_property

import sympy

from audit.lemmas.checkers.algebra import Algebra, Expression, Word, factors, term_of, to_term, words
from audit.terms import Term, ops

UNKNOWN, NONNEGATIVE, POSITIVE = range(3)
_DECLARED = {None: UNKNOWN, "nonnegative": NONNEGATIVE, "positive": POSITIVE}
_STRENGTH = {
    ops.le: NONNEGATIVE, ops.eq: NONNEGATIVE, ops.lt: POSITIVE, ops.loewner_le: NONNEGATIVE, ops.loewner_lt: POSITIVE,
}  # fmt: skip
Monomials = dict[Expression, Expression]


def _of_sum(signs: Iterable[int]) -> int:
    found = NONNEGATIVE
    for sign in signs:
        if sign == UNKNOWN:
            return UNKNOWN
        found = max(found, sign)
    return found


def _monomials(scalar: Expression) -> Monomials:
    pairs = (summand.as_coeff_Mul() for summand in sympy.Add.make_args(sympy.expand(scalar)))
    return {monomial: scale for scale, monomial in pairs if scale != 0}


class Signs:
    """For a matrix, non-negative means positive semidefinite, and positive means positive definite."""

    def __init__(self, algebra: Algebra, facts: tuple[Term, ...], holds: Callable[[Term], bool]) -> None:
        self.algebra, self._facts, self._holds = algebra, facts, holds
        self._atoms: dict[Expression, int] = {}

    def show(self, goal: Term) -> bool:
        """Whether a relation between numbers is evident."""
        if goal.op not in (ops.le, ops.lt, ops.eq, ops.ne) or not goal.args[0].type.is_scalar:
            return False
        gap = self._gap(goal)
        if goal.op is ops.ne:
            return POSITIVE in (self.of(-gap), self.of(gap))
        return self.of(gap) >= _STRENGTH[goal.op] and (goal.op is not ops.eq or self.of(-gap) > UNKNOWN)

    def _gap(self, relation: Term) -> Expression:
        """Not over a common denominator, so that a side shared with another fact cancels."""
        return self.algebra(relation.args[1]) - self.algebra(relation.args[0])

    def of(self, scalar: Expression) -> int:
        found = self._of_polynomial(_monomials(scalar))
        if found or scalar.is_Atom:
            return found
        scale, parts = sympy.factor(self.algebra(to_term(scalar))).as_coeff_mul()
        found, negative = POSITIVE if scale else NONNEGATIVE, bool(scale < 0)
        for base, n in (part.as_base_exp() for part in parts):
            up, down = self._of_polynomial(_monomials(base)), self._of_polynomial(_monomials(-base))
            found = min(found, _of_power(max(up, down), n))
            negative ^= bool(n % 2) and down > up
        return UNKNOWN if negative else found

    def _of_polynomial(self, monomials: Monomials, depth: int = 3) -> int:
        """Take away up to `depth` facts, each times a positive constant, to leave only non-negative terms."""
        signs = {m: self._of_monomial(m) if scale > 0 else UNKNOWN for m, scale in monomials.items()}
        found = _of_sum(signs.values())
        if found == POSITIVE or not depth or not monomials:
            return found
        obstacle = min(signs, key=lambda m: (signs[m], m.is_Rational))
        for fact, strength in self._inequalities:
            if obstacle in fact and (scale := monomials[obstacle] / fact[obstacle]) > 0:
                rest = {m: monomials.get(m, 0) - scale * fact.get(m, 0) for m in monomials | fact}
                left = self._of_polynomial({m: c for m, c in rest.items() if c != 0}, depth - 1)
                found = max(found, _of_sum([strength, left]))
        return found

    @cached_property
    def _inequalities(self) -> list[tuple[Monomials, int]]:
        """Each fact between numbers as a polynomial that is non-negative, or positive."""
        return [
            (_monomials(direction * self._gap(fact)), _STRENGTH[fact.op])
            for fact in self._facts
            if fact.op in _STRENGTH and fact.args[0].type.is_scalar
            for direction in ((1, -1) if fact.op is ops.eq else (1,))
        ]

    def _of_monomial(self, monomial: Expression) -> int:
        powers = [] if monomial == 1 else monomial.as_powers_dict().items()
        return min((_of_power(self.of_atom(base), n) for base, n in powers), default=POSITIVE)

    def of_atom(self, atom: Expression) -> int:
        if atom not in self._atoms:
            self._atoms[atom] = UNKNOWN  # while it is being found, so that it cannot rest on itself
            self._atoms[atom] = self._intrinsic(term_of(atom)) if atom.is_Symbol else UNKNOWN
            self._atoms[atom] = max(self._atoms[atom], self._of_polynomial(_monomials(atom)))
        return self._atoms[atom]

    def _intrinsic(self, term: Term) -> int:
        match term:
            case Term(ops.sqrt, (x,)):
                return max(NONNEGATIVE, self.of(self.algebra(x)))
            case Term(ops.power, (base, _)):
                return self.of(self.algebra(base))
            case Term(ops.det | ops.eigenvalue, (a, *_)):
                return self.of_matrix(self.algebra(a))
            case Term(ops.trace, (a,)):
                word = factors(a)
                return max(self._of_word(word[k:] + word[:k]) for k in range(len(word)))
            case Term(ops.matmul):
                return self._of_word(factors(term))
            case Term(ops.total | ops.product, (index, domain, body)) if domain.op is ops.integer_range:
                if not self._holds(ops.forall(index, domain, ops.le(0, body))):
                    return UNKNOWN
                strictly = self.show(ops.le(*domain.args)) and self._holds(ops.forall(index, domain, ops.lt(0, body)))
                return POSITIVE if strictly else NONNEGATIVE
        return _DECLARED[term.op.sign]

    def of_matrix(self, matrix: Expression) -> int:
        found = self._of_words(matrix)
        for known, strength in self._matrix_inequalities:
            if found < POSITIVE and known.free_symbols & matrix.free_symbols:
                found = max(found, _of_sum([strength, self._of_words(matrix - known)]))
        return found

    @cached_property
    def _matrix_inequalities(self) -> list[tuple[Expression, int]]:
        orders = [fact for fact in self._facts if fact.op in (ops.loewner_le, ops.loewner_lt)]
        return [(self.algebra(fact.args[1] - fact.args[0]), _STRENGTH[fact.op]) for fact in orders]

    def _of_words(self, matrix: Expression) -> int:
        return _of_sum(min(self.of(scale), self._of_word(word)) for word, scale in words(matrix).items())

    def _of_word(self, word: Word) -> int:
        """BᵀAB is semidefinite if A is, and definite if A is and B is definite or a vector other than 0."""
        if len(word) < 2:
            return self._of_letter(word[0]) if word else POSITIVE
        if self.algebra.mirrored(word[-1:]) != word[:1]:
            return UNKNOWN
        outer = word[-1]
        if outer.type.is_vector:
            injective = ops.lt(0, outer.T * outer) in self._facts
        else:
            injective = self._of_letter(outer) == POSITIVE
        return min(self._of_word(word[1:-1]), POSITIVE if injective else NONNEGATIVE)

    def _of_letter(self, letter: Term) -> int:
        spelt = self.algebra(letter)
        found = max((strength for known, strength in self._matrix_inequalities if known == spelt), default=UNKNOWN)
        match letter:
            case Term(ops.inverse, (a,)) if self.of_matrix(self.algebra(a)) == POSITIVE:
                return POSITIVE
            case Term(ops.total, (index, domain, body)) if body.type.sizes[0] is body.type.sizes[1]:
                return max(found, int(self._holds(ops.forall(index, domain, ops.is_semidefinite(body)))))
        return found


def _of_power(sign: int, exponent: Expression) -> int:
    """A divisor counts only if it is known not to be 0."""
    if exponent < 0:
        return sign if sign == POSITIVE else UNKNOWN
    return sign if exponent % 2 else max(sign, NONNEGATIVE)
