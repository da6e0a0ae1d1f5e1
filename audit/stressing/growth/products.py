"""Terms as sums of products of powers, so that equal factors cancel. Sums stay whole unless asked to expand."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction

from flint import fmpz

from audit.terms import ONE, ZERO, Term, number, ops, ordered
from audit.terms.integration.arithmetic import plus, raised, times
from audit.terms.integration.enclosures import Interval, enclosure

Product = tuple[tuple[Term, Fraction], ...]
Sum = dict[Product, Fraction]


def _product(*parts: Product) -> Product:
    powers: dict[Term, Fraction] = {}
    for atom, exponent in (power for part in parts for power in part):
        powers[atom] = powers.get(atom, Fraction(0)) + exponent
    return tuple((atom, powers[atom]) for atom in ordered(powers) if powers[atom])


def _sum(terms: Iterable[tuple[Product, Fraction]]) -> Sum:
    found: Sum = {}
    for product, coefficient in terms:
        found[product] = found.get(product, Fraction(0)) + coefficient
    return {product: coefficient for product, coefficient in found.items() if coefficient}


def _atom(term: Term) -> Sum:
    return {((term, Fraction(1)),): Fraction(1)}


def product_term(product: Iterable[tuple[Term, Fraction]]) -> Term:
    return times(*(raised(atom, exponent) for atom, exponent in product))


def sum_term(terms: Sum) -> Term:
    return plus(*ordered(times(coefficient, product_term(product)) for product, coefficient in terms.items()))


@dataclass(frozen=True)
class Products:
    """Each result equals the term wherever that is defined and its symbols are in the box."""

    box: Mapping[Term, Interval]

    def of(self, term: Term, *, expand: bool = False) -> Sum:
        match term:
            case Term() if term.is_number:
                return _sum([((), term.rational)])
            case Term(ops.add, operands):
                return _sum(item for operand in operands for item in self.of(operand, expand=expand).items())
            case Term(ops.neg, (a,)):
                return self.of(-ONE * a, expand=expand)
            case Term(ops.mul, operands):
                parts = [self.of(operand, expand=expand) for operand in operands]
                if not expand and all(list(part) != [()] for part in parts):
                    parts = [self._whole(part) for part in parts]
                return _sum((_product(p, q), a * b) for p, a in parts[0].items() for q, b in parts[1].items())
            case Term(ops.div, (a, b)):
                return self.of(a * b**-1, expand=expand)
            case Term(ops.sqrt, (a,)):
                return self._power(a, Fraction(1, 2))
            case Term(ops.power, (a, b)):
                if expand and b in (number(2), number(3)):
                    return self.of(a * raised(a, b.rational - 1), expand=True)
                if list(exponent := self.of(b)) in ([], [()]):
                    return self._power(a, exponent.get((), Fraction(0)))
                return self._exponential(b * ops.log(a)) if self._is_positive(a) else _atom(term)
            case Term(ops.exp, (a,)):
                return self._exponential(a)
            case Term(ops.log, (a,)):
                return self._logarithm(a) if expand else _atom(ops.log(sum_term(self.of(a))))
        return _atom(term)

    def _is_positive(self, term: Term) -> bool:
        return enclosure(term, self.box).low > 0 or term.op.sign == "positive" or ops.lt(0, term) in self.box

    def _whole(self, terms: Sum) -> Sum:
        return _atom(sum_term(terms)) if len(terms) > 1 else terms

    def _power(self, base: Term, exponent: Fraction) -> Sum:
        if not (terms := self._whole(self.of(base))) or not exponent:
            return {} if exponent else {(): Fraction(1)}
        ((product, coefficient),) = terms.items()
        powers = tuple((atom, power * exponent) for atom, power in product)
        if exponent.denominator == 1 and abs(exponent) < 100:
            return {powers: coefficient ** int(exponent)}
        if coefficient > 0 and all(enclosure(atom, self.box).low >= 0 for atom, _ in product):
            return {_product(powers, ((number(coefficient), exponent),) * (coefficient != 1)): Fraction(1)}
        return _atom(ops.power(sum_term(terms), exponent))

    def _exponential(self, exponent: Term) -> Sum:
        factors = []
        for product, coefficient in self.of(exponent, expand=True).items():
            inner = product_term(product)
            factors.append(((inner.args[0] if inner.op is ops.log else ops.exp(inner), coefficient),))
        return {_product(*factors): Fraction(1)}

    def _logarithm(self, argument: Term) -> Sum:
        terms = self._whole(self.of(argument))
        product, coefficient = next(iter(terms.items()), ((), Fraction(0)))
        if not 0 < coefficient.numerator * coefficient.denominator < 10**20 or (
            not all(enclosure(atom, self.box).low >= 0 for atom, _ in product)
        ):
            return _atom(ops.log(argument))
        ends = ((coefficient.numerator, 1), (coefficient.denominator, -1))
        primes = [(number(int(p)), Fraction(sign * k)) for whole, sign in ends for p, k in fmpz(whole).factor()]
        logs = [(a.args[0] if a.op is ops.exp else ops.log(a), k) for a, k in (*product, *primes)]
        return _sum((p, k * c) for log, k in logs for p, c in self.of(log).items())


def by_power(term: Term, x: Term) -> dict[Fraction, Term]:
    """The coefficient of each power of x; empty unless the term is a sum of such powers."""
    found: dict[Fraction, Term] = {}
    for product, c in Products({x: Interval(0, math.inf)}).of(term, expand=True).items():
        power, rest = dict(product).get(x, Fraction(0)), product_term(f for f in product if f[0] is not x)
        if x in rest.free:
            return {}
        found[power] = plus(found.get(power, ZERO), times(c, rest))
    return found
