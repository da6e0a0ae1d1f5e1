"""Arithmetic, powers, logarithms and case distinctions."""

from __future__ import annotations

from fractions import Fraction
from functools import reduce
from math import lcm

from flint import fmpq, fmpq_mpoly_ctx, fmpz

from audit.proving.ledger import Failure
from audit.proving.normal.core import Normaliser, normalises
from audit.proving.polynomials import (
    UNIT,
    Exponent,
    Polynomial,
    Powers,
    bracket,
    expands,
    fraction,
    joined,
    monomial,
    power_product,
    rational,
)
from audit.terms import ONE, Term, ops
from audit.terms.definedness import guards

_ONE = Polynomial.constant(1)
_FACTORS: dict[object, tuple[fmpq, Powers]] = {}
_HIGHEST = 12  # power of a sum that is multiplied out


@normalises(ops.add)
def _add(n: Normaliser, term: Term) -> Polynomial:
    return n(term.args[0]) + n(term.args[1])


@normalises(ops.neg)
def _negate(n: Normaliser, term: Term) -> Polynomial:
    return -n(term.args[0])


@normalises(ops.mul)
def _multiply(n: Normaliser, term: Term) -> Polynomial:
    if not all(map(n.scope.is_defined, term.args)):  # an indicator guards the other factor
        if n.scope.holds(condition := ops.all_of(*guards(term))):
            return n.multiply(*map(n.given, term.args))
        return n.given(ops.if_else(condition, term, ops.zero_like(term)))
    return n.multiply(*map(n, term.args))


@normalises(ops.div)
def _divide(n: Normaliser, term: Term) -> Polynomial:
    return n.multiply(n(term.args[0]), _raise_written(n, term.args[1], -1))


def _raise_written(n: Normaliser, base: Term, exponent: Exponent) -> Polynomial:
    """Raise a written product factor by factor where that is valid, so that nothing expands only to be factored."""
    if exponent.denominator == 1 and base.op is ops.mul and not guards(base):
        return n.multiply(*(_raise_written(n, factor, exponent) for factor in base.args))
    return raised(n, n(base), exponent)


def factors(polynomial: Polynomial) -> tuple[fmpq, Powers]:
    """A scalar polynomial as a number times powers of atoms, some of which are brackets."""
    if len(polynomial) <= 1:
        return next(((c, dict(key.powers)) for key, c in polynomial.items()), (fmpq(0), {}))
    if (known := _FACTORS.get(frozen := polynomial.frozen)) is None:
        known = _FACTORS[frozen] = _factors_of_sum(Polynomial(polynomial.in_order()))
    return known[0], dict(known[1])


def _factors_of_sum(polynomial: Polynomial) -> tuple[fmpq, Powers]:
    common = monomial({x: min(key.powers.get(x, 0) for key in polynomial) for x in polynomial.atoms})
    if common is not UNIT:
        scale, powers = factors(polynomial.times(common.inverse))
        return scale, joined(powers, common.powers)
    scale, powers = fmpq(1), {}
    for part, exponent in _irreducible(polynomial):
        content = _content(part)
        scale *= content**exponent
        powers = joined(powers, {} if part.value else {bracket(part.scaled(1 / content)): exponent})
    return scale, powers


def _content(polynomial: Polynomial) -> fmpq:
    """The number that leaves coprime whole coefficients, the first of them positive."""
    size = reduce(fmpq.gcd, map(abs, polynomial.values()))
    return size if polynomial.in_order()[0][1] > 0 else -size


def _irreducible(polynomial: Polynomial) -> list[tuple[Polynomial, int]]:
    atoms = polynomial.atoms
    steps = [lcm(*(key.powers.get(x, 0).denominator for key in polynomial)) for x in atoms]
    degrees = {
        key: tuple(int(key.powers.get(x, 0) * k) for x, k in zip(atoms, steps, strict=True)) for key in polynomial
    }
    if not 1 < max(map(sum, degrees.values())) <= _HIGHEST or len(polynomial) > 60:
        return [(polynomial, 1)]
    ring = fmpq_mpoly_ctx.get(("x", len(atoms)), "lex")
    scale, parts = ring.from_dict({degrees[key]: c for key, c in polynomial.items()}).factor()

    def product(row: tuple[fmpz, ...]) -> Polynomial:
        return power_product({x: Fraction(int(e), k) for x, e, k in zip(atoms, row, steps, strict=True)})

    found = [(Polynomial.sum((product(row), c) for row, c in part.terms()), int(e)) for part, e in parts]
    return [(Polynomial.constant(scale), 1), *found]


def _opposite(n: Normaliser, atom: Term) -> Term:
    return n.scope.vouch(bracket(-Polynomial.of(atom)))


def _oriented(n: Normaliser, polynomial: Polynomial) -> tuple[fmpq, Powers]:
    """The factors, with each bracket that is known to be at most 0 turned round."""
    scale, powers = factors(polynomial)
    turned: Powers = {}
    for atom, exponent in powers.items():
        n.scope.vouch(atom)
        if atom.op is ops.add and exponent.denominator == 1 and (sign := n.sign(atom)) and sign.direction < 0:
            atom, scale = _opposite(n, atom), -scale if exponent % 2 else scale
        turned = joined(turned, {atom: exponent})
    return scale, turned


def _primes(value: fmpq) -> Powers:
    powers: Powers = {}
    for whole, direction in ((value.p, 1), (value.q, -1)):
        for prime, count in whole.factor() if whole < 10**20 else [(whole, 1)]:
            powers[bracket(Polynomial.constant(fmpq(prime)))] = direction * int(count)
    return powers


def _nonnegative_factors(n: Normaliser, polynomial: Polynomial, *, positive: bool) -> Powers:
    """A polynomial that is known to be non-negative, or positive, as a product of powers of such atoms."""
    scale, powers = factors(polynomial)
    strict: Powers = {}
    weak: Powers = {}
    rest: Powers = {}
    for atom in sorted(powers, key=lambda atom: (atom.size, atom.digest)):
        exponent, last = powers[atom], len(strict) == len(powers) - 1
        sign = None if last and exponent == 1 else n.sign(n.scope.vouch(atom))  # the last takes the sign of the whole
        if exponent.denominator == 1 and sign and sign.direction < 0:
            atom, scale = _opposite(n, atom), -scale if exponent % 2 else scale
        elif not sign and exponent % 2 == 0:
            atom = _magnitude(n, atom)
        elif not sign and exponent.denominator == 1:
            rest[atom] = exponent
            continue
        group = strict if positive or exponent < 0 or (sign and sign.strict) else weak
        group[atom] = group.get(atom, 0) + exponent
    if rest or scale < 0:  # it has the sign of the whole, unless another factor is 0
        remainder = power_product(joined(rest, weak)).scaled(1 if scale > 0 else -1)
        if remainder.value is not None:
            raise Failure("the root or logarithm of a negative number")
        weak = {n.scope.vouch(bracket(remainder)): 1}
    found = joined(strict, weak)
    for atom in found:
        n.scope.learn(ops.le(0, atom))
        if positive:
            n.scope.learn(ops.lt(0, atom))
    return joined(found, _primes(abs(scale)))


def raised(n: Normaliser, base: Polynomial, exponent: Exponent) -> Polynomial:
    """A power that is known to be defined."""
    if abs(Fraction(exponent)) > (_HIGHEST if len(base) > 1 or any(x.op is ops.add for x in base.atoms) else 2000):
        return n.atom(ops.power(n.term(base), exponent))
    if exponent.denominator == 1 and exponent >= 0:
        return reduce(n.multiply, [base] * int(exponent), _ONE)
    if not factors(base)[0]:
        if exponent < 0:
            raise Failure("a division by zero")
        return Polynomial()
    if exponent.denominator != 1:
        powers = _nonnegative_factors(n, base, positive=exponent < 0)
        return power_product({atom: e * exponent for atom, e in powers.items()})
    scale, powers = _oriented(n, base)
    for atom in powers:
        n.scope.learn(ops.ne(atom, 0))
    return power_product({atom: e * exponent for atom, e in powers.items()}).scaled(scale ** int(exponent))


@normalises(ops.sqrt)
def _root(n: Normaliser, term: Term) -> Polynomial:
    written, argument = term.args[0], n(term.args[0])
    if len(argument) > 1 and written.op not in (ops.matmul, ops.trace) and n.scope.holds(ops.lt(0, written)):
        _nonnegative_factors(n, argument, positive=True)  # which learns their signs, easier to see as written
    return raised(n, argument, Fraction(1, 2))


@normalises(ops.power)
def _power(n: Normaliser, term: Term) -> Polynomial:
    base, exponent = term.args[0], n(term.args[1])
    if exponent.value is not None:
        return raised(n, n(base), fraction(exponent.value))
    holds = n.scope.holds
    if holds(ops.lt(0, base)):
        return exponential(n, n.multiply(exponent, logarithm(n, n(base))))
    if holds(ops.le(0, base)) and holds(ops.le(base, 0)) and holds(ops.lt(0, term.args[1])):
        return Polynomial()
    shift = exponent.get(UNIT, fmpq(0))
    if shift > 0 and shift.q == 1 and holds(ops.le(0, rest := n.term(exponent - Polynomial.constant(shift)))):
        return n.multiply(n(ops.power(base, rest)), raised(n, n(base), int(shift)))
    return n.atom(n.rebuilt(term))


def logarithm(n: Normaliser, argument: Polynomial) -> Polynomial:
    """Of a polynomial that is known to be positive."""
    if not factors(argument)[0]:
        raise Failure("the logarithm of zero")
    powers = _nonnegative_factors(n, argument, positive=True)
    return Polynomial.sum(
        (n.given(atom.args[0]) if atom.op is ops.exp else n.atom(ops.log(atom)), rational(exponent))
        for atom, exponent in powers.items()
    )


def exponential(n: Normaliser, argument: Polynomial) -> Polynomial:
    result = _ONE
    for key, coefficient in argument.items():
        inner = n.scope.vouch(key.term)
        if inner.op is ops.log:
            factor = raised(n, n(inner.args[0]), fraction(coefficient))
        else:
            factor = power_product({n.scope.vouch(ops.exp(inner)): fraction(coefficient)})
        result = n.multiply(result, factor)
    return result


@normalises(ops.log)
def _log(n: Normaliser, term: Term) -> Polynomial:
    return logarithm(n, n(term.args[0]))


@normalises(ops.exp)
def _exp(n: Normaliser, term: Term) -> Polynomial:
    return exponential(n, n(term.args[0]))


def _magnitude(n: Normaliser, atom: Term) -> Term:
    inside = Polynomial.of(atom)
    return expands(n.scope.vouch(ops.absolute(atom)), 2, inside * inside)


def absolute(n: Normaliser, argument: Polynomial) -> Polynomial:
    scale, powers = _oriented(n, argument)
    result = Polynomial.constant(abs(scale))
    for atom, exponent in powers.items():
        if exponent.denominator == 1 and exponent % 2:
            if not (sign := n.sign(atom)):
                atom = _magnitude(n, atom)
            elif sign.direction < 0:
                result = -result
        result = n.multiply(result, power_product({atom: exponent}))
    return result


@normalises(ops.absolute)
def _absolute(n: Normaliser, term: Term) -> Polynomial:
    return absolute(n, n(term.args[0]))


@normalises(ops.greater, ops.lesser)
def _extreme(n: Normaliser, term: Term) -> Polynomial:
    a, b = sorted(map(n.canonical, term.args), key=lambda x: (x.size, x.digest))
    for low, high in ((a, b), (b, a)):
        if n.scope.holds(ops.le(low, high)):
            return n(high if term.op is ops.greater else low)
    return n.atom(term.op(a, b))


@normalises(ops.if_else)
def _branch(n: Normaliser, term: Term) -> Polynomial:
    condition, then, otherwise = term.args
    if n.scope.holds(condition):
        return n.given(then)
    return n.given(otherwise) if n.scope.holds(ops.negation(condition)) else n.atom(term)


@normalises(ops.indicator)
def _indicator(n: Normaliser, term: Term) -> Polynomial:
    condition = n.canonical(term.args[0])
    if n.scope.holds(term.args[0]):
        return _ONE
    spellings = (term.args[0], ops.eq(*term.args[0].args[::-1])) if term.args[0].op is ops.eq else term.args
    if any(n.scope.holds(ops.negation(spelling)) for spelling in spellings):
        return Polynomial()
    atom = ops.indicator(condition)
    return n.atom(expands(atom, 2, Polynomial({monomial({atom: 1}): fmpq(1)})))


@normalises(ops.floor, ops.ceiling)
def _rounded(n: Normaliser, term: Term) -> Polynomial:
    argument = n(term.args[0])
    if argument.value is not None:
        return Polynomial.constant(fmpq(argument.value.floor() if term.op is ops.floor else argument.value.ceil()))
    whole = argument.where(key for key, c in argument.items() if c.q == 1 and key.term.type == ONE.type)
    return whole + n.atom(term.op(n.term(argument - whole))) if whole != argument else whole


@normalises(ops.factorial)
def _factorial(n: Normaliser, term: Term) -> Polynomial:
    argument = n(term.args[0])
    if argument.value is not None and 0 <= argument.value <= 200:
        return Polynomial.constant(fmpq(fmpz.fac_ui(int(argument.value))))
    if 0 < argument.get(UNIT, 0) <= 3 and n.scope.holds(ops.le(1, term.args[0])):
        return n.multiply(argument, n.given(ops.factorial(n.canonical(term.args[0] - 1))))
    return n.atom(n.rebuilt(term))


@normalises(
    ops.signum, ops.tan, ops.sinh, ops.cosh, ops.tanh, ops.cardinality,
    ops.norm, ops.weighted_norm, ops.one_norm, ops.max_norm, ops.p_norm, ops.frobenius_norm,
)  # fmt: skip
def _by_meaning(n: Normaliser, term: Term) -> Polynomial:
    assert term.op.meaning
    return n.given(term.op.meaning(*term.args))
