"""The one translator from terms to SymPy, in which no dimension has a value.

A matrix becomes a polynomial in non-commuting symbols ("letters"), and a number a rational function of commuting ones
("atoms"). Each symbol stands for a term in normal form. SymPy only adds, multiplies, cancels and differentiates: it
never sees a root or a logarithm, so it cannot simplify one wrongly. The result equals the term wherever the term is
defined, which the caller has to show.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cache, reduce
from itertools import count
from typing import Any

import sympy

from audit.terms import INTEGER, ONE, REAL, Term, Type, fresh, number, ops, subterms, symbol

Expression = Any
Word = tuple[Term, ...]
HALF = number(Fraction(1, 2))
_TERMS: dict[Expression, Term] = {}


class Rejected(Exception):
    """A step of a derivation does not follow."""


@cache
def _symbol(term: Term) -> Expression:
    made = sympy.Symbol(term.digest.hex(), commutative=term.type.is_scalar)
    _TERMS[made] = term
    return made


def term_of(atom: Expression) -> Term:
    return _TERMS[atom]


def atoms(expression: Expression) -> list[Expression]:
    return sorted(expression.free_symbols, key=lambda atom: atom.name)


def words(matrix: Expression) -> dict[Word, Expression]:
    """The coefficient of each product of letters. The empty word is the identity."""
    found: dict[Word, Expression] = {}
    for summand in sympy.Add.make_args(sympy.expand(matrix)):
        scalars, letters = summand.args_cnc()
        word = tuple(term_of(base) for base, n in [x.as_base_exp() for x in letters] for _ in range(n))
        found[word] = found.get(word, 0) + sympy.Mul(*scalars)
    return {word: scale for word, total in found.items() if (scale := tidy(total)) != 0}


def _spelt(word: Iterable[Term]) -> Expression:
    return sympy.Mul(*map(_symbol, word))


def _rank(word: Word) -> tuple[int, list[tuple[int, bytes]]]:
    return len(word), [(letter.size, letter.digest) for letter in word]


def tidy(scalar: Expression) -> Expression:
    """One expanded polynomial, or a quotient of two without a common factor."""
    above, below = scalar.as_numer_denom()
    if below == 0 or scalar.has(sympy.zoo, sympy.nan):
        raise Rejected("a divisor is zero")
    return sympy.expand(scalar) if below.is_Rational else sympy.cancel(above / below)


def to_term(expression: Expression, type: Type = REAL) -> Term:
    """The way back from SymPy."""
    if type.kind == "matrix":
        parts = [
            (to_term(scale), reduce(operator.mul, word) if word else ops.identity(type.sizes[0]))
            for word, scale in sorted(words(expression).items(), key=lambda item: _rank(item[0]))
        ]
        return reduce(operator.add, [w if c is ONE else c * w for c, w in parts] or [ops.zeros(*type.sizes)])
    if expression.is_Rational:
        return number(Fraction(expression.p, expression.q))
    if expression.is_Symbol:
        return term_of(expression)
    if expression.is_Pow:
        return to_term(expression.base) ** int(expression.exp)
    return reduce(operator.add if expression.is_Add else operator.mul, map(to_term, expression.args))


def _is_square(letter: Term) -> bool:
    return letter.type.sizes[0] is letter.type.sizes[1]


class Algebra:
    """Normal forms under equations that are known to hold, each applied from left to right."""

    def __init__(self, replaced: dict[Term, Term] | None = None, rules: dict[Word, Term] | None = None) -> None:
        self._replaced, self._rules = dict(replaced or {}), dict(rules or {})
        self._done: dict[Term, Expression] = {}

    def given(self, left: Term, right: Term) -> Algebra:
        """The algebra that also uses this equation: solved for `left` if that is one atom, or for its longest word."""
        old = self(left)
        parts: dict[Word, Expression]
        parts = words(old) if not left.type.is_scalar else {(term_of(old),): 1} if old.is_Symbol else {}
        word = max(parts, key=_rank, default=())
        if not word or parts[word] not in (1, -1):
            return self
        value = to_term(_spelt(word) + (self(right) - old) * parts[word], left.type)
        if _mentions(value, word):
            return self
        if len(word) == 1:
            return Algebra(self._replaced | {word[0]: value}, self._rules)
        mirror = {flipped: value.T} if (flipped := self.mirrored(word)) else {}
        return Algebra(self._replaced, self._rules | mirror | {word: value})

    def __call__(self, term: Term) -> Expression:
        if term not in self._done:
            found = self(self._replaced[term]) if term in self._replaced else self._translate(term)
            self._done[term] = self._without_squared_roots(found) if term.type.is_scalar else self._reduced(found)
        return self._done[term]

    def normal(self, term: Term) -> Term:
        return to_term(self(term), term.type) if term.type.is_scalar or term.type.kind == "matrix" else term

    def _atom(self, term: Term) -> Expression:
        return self(self._replaced[term]) if term in self._replaced else _symbol(term)

    def _translate(self, term: Term) -> Expression:
        match term:
            case _ if term.is_number:
                return sympy.Rational(term.rational.numerator, term.rational.denominator)
            case Term(ops.add, (a, b)):
                return self(a) + self(b)
            case Term(ops.neg, (a,)):
                return -self(a)
            case Term(ops.mul, (a, b)):
                return self(a) * self(b)
            case Term(ops.matmul, (a, b)):
                return self._reduced(self(a) * self(b))
            case Term(ops.div, (a, b)):
                return self(a) / self(b)
            case Term(ops.identity | ops.zeros):
                return sympy.Integer(term.op is ops.identity)
            case Term(ops.power | ops.matrix_power, (a, exponent)):
                return self._power(a, self.normal(exponent))
            case Term(ops.absolute, (x,)):
                return self(ops.sqrt(x * x))
            case Term(ops.sqrt, (x,)) if (root := sympy.sqrt(self(x)) if self(x).is_Rational else None) is not None:
                return root if root.is_Rational else self._atom(ops.sqrt(self.normal(x)))
            case Term(ops.exp, (Term(ops.add, (x, y)),)):
                return self(ops.exp(x) * ops.exp(y))
            case Term(ops.exp, (x,)):
                return sympy.Mul(*map(self._exp, sympy.Add.make_args(sympy.expand(self(x)))))
            case Term(ops.log, (x,)):
                return self._log(x)
            case Term(ops.transpose, (a,)):
                return self._linearly(a, lambda word: sympy.Mul(*map(self._transposed, reversed(word))))
            case Term(ops.trace, (a,)):
                return self._linearly(a, lambda word: self._trace(word) if word else self(a.type.sizes[0]))
            case Term(ops.entry, (a, i, j)) if () not in words(self(a)):
                return self._linearly(a, lambda word: self._entry(reduce(operator.mul, word), i, j))
            case Term(ops.inverse, (a,)):
                return self._inverse(a)
            case Term(ops.det, (a,)):
                return self._det(a)
            case _ if term.op.binds:
                return self._binder(term)
            case _ if term.op.meaning:
                return self(term.op.meaning(*term.args))
        return self._atom(term.with_args(map(self.normal, term.args)))

    # Numbers

    def _without_squared_roots(self, scalar: Expression) -> Expression:
        scalar = tidy(scalar)
        squares = {
            p: self(term_of(p.base).args[0]) ** (p.exp // 2) * p.base ** (p.exp % 2)
            for p in scalar.atoms(sympy.Pow)
            if p.base.is_Symbol and term_of(p.base).op is ops.sqrt and abs(p.exp) > 1
        }
        return self._without_squared_roots(scalar.xreplace(squares)) if squares else scalar

    def _power(self, base: Term, exponent: Term) -> Expression:
        if exponent.is_number and exponent.rational < 0:
            return self(1 / base**-exponent if base.type.is_scalar else ops.inverse(base**-exponent))
        if exponent.is_number and exponent.type == INTEGER:
            return self(base) ** int(exponent.rational)
        if base.type.is_scalar and exponent is HALF:
            return self(ops.sqrt(base))
        return sympy.Integer(1) if self(base) == 1 else self._atom(self.normal(base) ** exponent)

    def _exp(self, summand: Expression) -> Expression:
        scale, rest = summand.as_coeff_Mul()
        inner = to_term(rest / scale.q)
        return (self(inner.args[0]) if inner.op is ops.log else self._atom(ops.exp(inner))) ** scale.p

    def _log(self, x: Term) -> Expression:
        powers = [(base, n) for base, n in self(x).as_powers_dict().items() if base != 1]
        if all(base.is_Symbol and term_of(base).op is ops.exp for base, _ in powers):
            return sympy.Add(*[n * self(term_of(base).args[0]) for base, n in powers])
        return self._atom(ops.log(self.normal(x)))

    # Sums, products and extrema

    def _binder(self, term: Term) -> Expression:
        variable, domain = term.args[0], term.args[1]
        index = next(i for n in count() if (i := symbol("i", variable.type, f"algebra {n}")) not in term.free)
        if domain.op is ops.integer_range:
            low, high = map(self.normal, domain.args)
            domain, length = ops.integer_range(low, high), self(high - low + 1)
            if length == 1:
                return self(term.at(low))
            if term.op in (ops.total, ops.product) and length == 0:
                return sympy.Integer(term.op is ops.product)
            if term.op is ops.total:
                return sympy.Add(*self._summed(index, domain, term.at(index), length))
        return self._atom(term.op(index, domain, self.normal(term.at(index))))

    def _summed(self, index: Term, domain: Term, body: Term, length: Expression) -> Iterator[Expression]:
        """Linearity. That `length` is not negative is one of the caller's side conditions."""
        for word, scale in words(self(body)).items():
            above, below = scale.as_numer_denom()
            for summand in sympy.Add.make_args(sympy.expand(above)):
                part = sympy.factor_terms(sympy.cancel(summand / below))
                fixed, varying = part.as_independent(
                    *[atom for atom in atoms(part) if index in term_of(atom).free], as_Add=False
                )
                inner = to_term(varying * _spelt(word), body.type)
                if index in inner.free:
                    yield fixed * self._atom(ops.total(index, domain, inner))
                else:
                    yield fixed * self(inner) * length

    # Matrices

    def _linearly(self, matrix: Term, value: Callable[[Word], Expression]) -> Expression:
        return sympy.Add(*[scale * value(word) for word, scale in words(self(matrix)).items()])

    def _reduced(self, matrix: Expression) -> Expression:
        return sympy.Add(*[scale * self._word(word) for word, scale in words(matrix).items()])

    def _word(self, word: Word) -> Expression:
        """Apply the equations, and take out the products that are numbers."""
        for start, stop, value in self._replacements(word):
            return self._reduced(_spelt(word[:start]) * value * _spelt(word[stop:]))
        return _spelt(word)

    def _replacements(self, word: Word) -> Iterator[tuple[int, int, Expression]]:
        spans = [(start, stop) for stop in range(len(word) + 1) for start in reversed(range(stop - 1))]
        for start, stop in spans:
            if (value := self._by_rule(word[start:stop])) is not None:
                yield start, stop, value
        for start, stop in spans:
            part = word[start:stop]
            if part[-1].type.is_vector:
                if part[0].type.sizes[0] is ONE:
                    yield start, stop, self._form(part)
                elif part[0].op is ops.total and (inside := _under_the_sum(part)) is not None:
                    yield start, stop, self(inside)

    def _by_rule(self, word: Word) -> Expression | None:
        if word in self._rules:
            return self(self._rules[word])
        if len(word) == 2 and word[0] is word[1] and _is_root(word[0]):
            return self(word[0].args[0])
        # M times its inverse is 1, which is solved for the longest word of M.
        for inverse, rest, times in ((word[-1], word[:-1], operator.mul), (word[0], word[1:], lambda m, x: x * m)):
            parts = words(self(inverse.args[0])) if inverse.op is ops.inverse else {}
            if parts and rest == max(parts, key=_rank) and parts[rest].is_Rational:
                others = self(inverse.args[0]) - parts[rest] * _spelt(rest)
                return (1 - times(others, _symbol(inverse))) / parts[rest]
        return None

    def _transposed(self, letter: Term) -> Expression:
        match letter:
            case Term(ops.transpose, (a,)):
                return self(a)
            case Term(ops.inverse, (a,)):
                return self(ops.inverse(a.T))
            case Term(ops.total, (variable, domain, body)):
                return self(ops.total(variable, domain, body.T))
        return _symbol(letter) if _is_root(letter) else self._atom(letter.T)

    def mirrored(self, word: Word) -> Word | None:
        """The word of the transpose, if that is one word."""
        flipped = sympy.Mul(*map(self._transposed, reversed(word)))
        found = next(iter(words(flipped)), ())
        return found if flipped == _spelt(found) else None

    def _form(self, word: Word) -> Expression:
        if (inside := _under_the_sum(word)) is not None:
            return self(inside)
        return self._atom(reduce(operator.mul, min(word, self.mirrored(word) or word, key=_rank)))

    def _trace(self, word: Word) -> Expression:
        if (inside := _under_the_sum(word)) is not None:
            return self(ops.total(*inside.args[:2], ops.trace(inside.args[2])))
        turns = [w[k:] + w[:k] for w in (word, self.mirrored(word) or word) for k in range(len(w))]
        for turn in turns:
            product = reduce(operator.mul, turn)
            if product.type.is_scalar or self._word(turn) != _spelt(turn):
                return self(product if product.type.is_scalar else ops.trace(product))
        return self._atom(ops.trace(reduce(operator.mul, min(turns, key=_rank))))

    def _entry(self, matrix: Term, row: Term, column: Term) -> Expression:
        entry = ops.entry(matrix, self.normal(row), self.normal(column))
        return sympy.Integer(1) if matrix.op is ops.ones else self._atom(entry)

    def _factors(self, matrix: Term) -> tuple[Expression, Word] | None:
        """The matrix as a number times a product of square letters."""
        parts = list(words(self(matrix)).items())
        return parts[0][::-1] if len(parts) == 1 and all(map(_is_square, parts[0][0])) else None

    def _inverse(self, matrix: Term) -> Expression:
        if (split := self._factors(matrix)) is None:
            return self._atom(ops.inverse(self.normal(matrix)))
        inverses = [self(a.args[0]) if a.op is ops.inverse else self._atom(ops.inverse(a)) for a in split[1]]
        return sympy.Mul(*reversed(inverses)) / split[0]

    def _det(self, matrix: Term) -> Expression:
        if (split := self._factors(matrix)) is None:
            return self._atom(ops.det(self.normal(matrix)))
        return self(to_term(split[0]) ** matrix.type.sizes[0]) * sympy.Mul(*map(self._det_of_letter, split[1]))

    def _det_of_letter(self, letter: Term) -> Expression:
        if letter.op in (ops.inverse, ops.transpose):
            return self(ops.det(letter.args[0])) ** (-1 if letter.op is ops.inverse else 1)
        return self._atom(ops.det(letter))


def _is_root(letter: Term) -> bool:
    return letter.op is ops.matrix_power and letter.args[1] is HALF


def _under_the_sum(word: Word) -> Term | None:
    """A product with one sum among its letters, as a sum of products."""
    sums = [letter for letter in word if letter.op is ops.total]
    if len(sums) != 1:
        return None
    index = fresh("i", sums[0].args[0].type, *word)
    return ops.total(index, sums[0].args[1], reduce(operator.mul, [a.at(index) if a in sums else a for a in word]))


def _mentions(term: Term, word: Word) -> bool:
    """Whether the letters of the word stand side by side somewhere in the term."""
    runs = (factors(part) for part in subterms(term))
    return any(run[k : k + len(word)] == word for run in runs for k in range(len(run)))


def factors(product: Term) -> Word:
    return tuple(x for part in product.args for x in factors(part)) if product.op is ops.matmul else (product,)
