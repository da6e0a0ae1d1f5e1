"""Sums of monomials with rational coefficients. A monomial is a product of powers of scalar atoms and a matrix word.

An atom with a fractional exponent is non-negative, and one with a negative exponent is not zero.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cache, cached_property, reduce
from operator import attrgetter
from typing import TypeAlias

from flint import fmpq, fmpz

from audit.terms import ONE, REAL, ZERO, Term, Type, number, ops

Exponent = int | Fraction
Powers = dict[Term, Exponent]
Word = tuple[Term, ...]
Rational: TypeAlias = "fmpq | int"

# Atoms of which some power is a polynomial again: a bracket (1), an absolute value (2), a prime under a root (1).
_EXPANSIONS: dict[Term, tuple[int, Polynomial]] = {}


_SIZE_AND_DIGEST = attrgetter("size", "digest")


def fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def rational(value: Exponent) -> fmpq:
    return fmpq(value.numerator, value.denominator)


class Monomial:
    """Interned: build one with `monomial`."""

    def __init__(self, powers: Mapping[Term, Exponent], word: Word) -> None:
        in_order = sorted(powers, key=_SIZE_AND_DIGEST)
        self.powers = {atom: e.numerator if e.denominator == 1 else e for atom in in_order if (e := powers[atom])}
        self.word = word

    def __repr__(self) -> str:
        return repr(self.term)

    @cached_property
    def order(self) -> tuple[object, ...]:
        """Short words first, and for each word the constant last."""
        word = (len(self.word), sum(x.size for x in self.word), [x.digest for x in self.word])
        return *word, not self.powers, [(atom.size, atom.digest, -e) for atom, e in self.powers.items()]

    @cached_property
    def scalar(self) -> Monomial:
        return monomial(self.powers)

    @cached_property
    def inverse(self) -> Monomial:
        return monomial({atom: -exponent for atom, exponent in self.powers.items()})

    @cached_property
    def free(self) -> frozenset[Term]:
        return frozenset().union(*(atom.free for atom in (*self.powers, *self.word)))

    @cached_property
    def term(self) -> Term:
        above = [_raised(atom, exponent) for atom, exponent in self.powers.items() if exponent > 0]
        below = [_raised(atom, -exponent) for atom, exponent in self.powers.items() if exponent < 0]
        scale = reduce(ops.mul, above) if above else ONE
        scale = reduce(ops.div, below, scale)
        if not self.word:
            return scale
        product = reduce(ops.matmul, self.word)
        return ops.mul(scale, product) if self.powers else product


def _raised(atom: Term, exponent: Exponent) -> Term:
    return atom if exponent == 1 else ops.sqrt(atom) if 2 * exponent == 1 else ops.power(atom, exponent)


_MONOMIALS: dict[object, Monomial] = {}


def monomial(powers: Mapping[Term, Exponent], word: Word = ()) -> Monomial:
    key = frozenset([(atom.digest, e.as_integer_ratio()) for atom, e in powers.items() if e]), word  # quick to hash
    return _MONOMIALS.get(key) or _MONOMIALS.setdefault(key, Monomial(powers, word))


UNIT = monomial({})
_ZERO, _ONE = fmpq(0), fmpq(1)


class Polynomial(dict[Monomial, fmpq]):
    """No coefficient is zero. Never changed once built."""

    @staticmethod
    def constant(value: Rational) -> Polynomial:
        return Polynomial({UNIT: fmpq(value)} if value else {})

    @staticmethod
    def of(atom: Term) -> Polynomial:
        return power_product({atom: 1}) if atom.type.is_scalar else Polynomial.word((atom,))

    @staticmethod
    def word(letters: Word) -> Polynomial:
        return Polynomial({_of_word(letters): _ONE})

    @staticmethod
    def sum(parts: Iterable[tuple[Polynomial, Rational]]) -> Polynomial:
        """A linear combination."""
        total = Polynomial()
        for part, scale in parts:
            for key, coefficient in part.items() if scale else ():
                total._add(key, coefficient * scale)
        return total

    def _add(self, key: Monomial, coefficient: fmpq) -> None:
        if key not in self:
            self[key] = coefficient
        elif value := self[key] + coefficient:
            self[key] = value
        else:
            del self[key]

    def __add__(self, other: Polynomial) -> Polynomial:
        total = Polynomial(self)
        for key, coefficient in other.items():
            total._add(key, coefficient)
        return total

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self + -other

    def __neg__(self) -> Polynomial:
        return Polynomial({key: -coefficient for key, coefficient in self.items()})

    def __mul__(self, other: Polynomial) -> Polynomial:
        """Words are only joined; the normal form reduces them."""
        total = Polynomial()
        for m, a in self.items():
            for n, b in other.items():
                for key, c in _product(m, n).items():
                    total._add(key, a * b * c)
        return total

    def scaled(self, scale: Rational) -> Polynomial:
        return Polynomial({key: value * scale for key, value in self.items()} if scale else {})

    def times(self, factor: Monomial) -> Polynomial:
        return self if factor is UNIT else self * Polynomial({factor: _ONE})

    @property
    def value(self) -> fmpq | None:
        """The number that it is, if it is one."""
        return self.get(UNIT, _ZERO) if len(self) == (UNIT in self) else None

    @property
    def atoms(self) -> list[Term]:
        return list({atom: None for key in self for atom in key.powers})

    @property
    def frozen(self) -> frozenset[tuple[Monomial, fmpz, fmpz]]:
        """Hashable, and without the rationals, whose own hash is slow."""
        return frozenset([(key, c.p, c.q) for key, c in self.items()])

    def in_order(self) -> list[tuple[Monomial, fmpq]]:
        return sorted(self.items(), key=lambda item: item[0].order)

    def where(self, keys: Iterable[Monomial]) -> Polynomial:
        return Polynomial({key: self[key] for key in keys})

    def by_word(self) -> dict[Word, Polynomial]:
        """The scalar coefficient of each word, shortest word first."""
        found: dict[Word, Polynomial] = {}
        for key, coefficient in self.in_order():
            found.setdefault(key.word, Polynomial())[key.scalar] = coefficient
        return found

    def sides(self) -> tuple[Polynomial, Polynomial]:
        """The terms with a negative coefficient, negated, and the others: p ≥ 0 says left ≤ right."""
        return -self.where(m for m in self if self[m] < 0), self.where(m for m in self if self[m] > 0)

    def term(self, type: Type = REAL) -> Term:
        """The same polynomial gives the same term."""
        if not self:
            return ZERO if type.is_scalar else ops.zeros(*type.sizes)
        if len(self) == 1:
            return next(_summand(key, c.p, c.q, type) for key, c in self.items())
        positive_first = sorted(self.items(), key=lambda item: (item[1] < _ZERO, item[0].order))
        return reduce(ops.add, [_summand(key, c.p, c.q, type) for key, c in positive_first])


@cache
def _summand(key: Monomial, above: fmpz, below: fmpz, type: Type) -> Term:
    size, part = number(Fraction(abs(int(above)), int(below))), key.term
    if not type.is_scalar and not key.word:
        part = ops.mul(part, ops.identity(type.sizes[0])) if key.powers else ops.identity(type.sizes[0])
    part = size if part is ONE else part if size is ONE else ops.mul(size, part)
    return -part if above < 0 else part


def bracket(inside: Polynomial) -> Term:
    """An atom that stands for a scalar polynomial, so that it can be raised to a negative or fractional power."""
    term = inside.term()
    if len(inside) != 1 or next(iter(inside)).powers != {term: 1}:
        _EXPANSIONS.setdefault(term, (1, inside))
    return term


def expands(atom: Term, period: int, value: Polynomial) -> Term:
    """Record that atom ** period is `value`."""
    _EXPANSIONS.setdefault(atom, (period, value))
    return atom


def is_bracket(atom: Term) -> bool:
    return atom in _EXPANSIONS and _EXPANSIONS[atom][0] == 1


def power_product(powers: Mapping[Term, Exponent], word: Word = ()) -> Polynomial:
    """The product, with whole powers of brackets multiplied out."""
    for atom, exponent in powers.items():
        if atom in _EXPANSIONS:
            period, value = _EXPANSIONS[atom]
            if atom.is_number and (whole := exponent // 1):
                return power_product({**powers, atom: exponent - whole}, word).scaled(value[UNIT] ** whole)
            if exponent >= period:
                return power_product({**powers, atom: exponent - period}, word) * value
    return Polynomial({monomial(powers, word): _ONE})


@cache
def _of_word(word: Word) -> Monomial:
    return monomial({}, word)


@cache
def quotient(a: Monomial, b: Monomial) -> Monomial:
    return monomial(joined(a.powers, b.inverse.powers))


@cache
def _product(a: Monomial, b: Monomial) -> Polynomial:
    return power_product(joined(a.powers, b.powers), a.word + b.word)


def joined(a: Powers, b: Powers) -> Powers:
    """The exponents of a product."""
    powers = a | b
    for atom in a.keys() & b.keys():
        powers[atom] += a[atom]
        if not powers[atom]:
            del powers[atom]
    return powers


def denominator(polynomial: Polynomial) -> Monomial:
    """The least monomial that clears every negative exponent."""
    powers: dict[Term, Exponent] = {}
    for key in polynomial:
        for atom, exponent in key.powers.items():
            if exponent.numerator < 0:
                powers[atom] = max(powers.get(atom, 0), -exponent)
    return monomial(powers)


def vanishes(polynomial: Polynomial) -> bool:
    """Whether it is zero once denominators are cleared."""
    while (factor := denominator(polynomial)) is not UNIT and len(polynomial) < 400:
        polynomial = polynomial.times(factor)
    return not polynomial
