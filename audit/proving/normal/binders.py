"""Sums, products and extrema: linearity, and taking out what does not depend on the variable."""

from __future__ import annotations

from functools import reduce

from flint import fmpq

from audit.proving.normal.core import Normaliser, normalises
from audit.proving.normal.matrices import IDENTITY, is_column, is_row, letters, mirrored, product_of, transposed
from audit.proving.normal.scalars import exponential
from audit.proving.polynomials import UNIT, Monomial, Polynomial, Powers, Word, monomial, power_product, quotient
from audit.terms import REAL, Term, Type, ops

_SHORT = 4  # terms in a sum that is written out


def is_finite(n: Normaliser, collection: Term) -> bool:
    context = n.scope.context
    if collection.op in (ops.set_builder, ops.difference, ops.intersection):
        return is_finite(n, collection.args[collection.op is ops.set_builder])
    if (declared := context.declaration_of(collection)) and declared.kind == "free":
        return declared.body.op is ops.finite_subsets
    if declared and declared.kind == "defined" and not context.is_recursive(declared.symbol):
        return is_finite(n, declared.body_at(*collection.args[1:]))
    return ops.is_plainly_finite(collection)


def _opened(n: Normaliser, binder: Term) -> tuple[Normaliser, Term, Term, Polynomial]:
    """The scope inside a binder, its variable, its set and its body."""
    domain = n.scope.vouch(n.canonical(binder.args[1]))
    inner, variable = n.scope.fix(domain)
    return inner.normaliser, variable, domain, inner.normaliser.given(binder.at(variable))


def _members(n: Normaliser, domain: Term) -> list[Term] | None:
    """The members of a range that has only a few."""
    if domain.op is not ops.integer_range or not ops.is_plainly_finite(domain):
        return None
    low, high = domain.args
    if (gap := n(high - low).value) is not None:
        return [low + k for k in range(int(gap) + 1)] if gap < _SHORT else None
    return [] if n.scope.holds(ops.lt(high, low)) else None


def _count(n: Normaliser, variable: Term, domain: Term) -> Polynomial:
    if domain.op is ops.integer_range and n.scope.holds(ops.le(domain.args[0] - 1, domain.args[1])):
        return n(domain.args[1] - domain.args[0] + 1)
    return n.atom(ops.total(variable, domain, 1))


def _constant_part(key: Monomial, variable: Term) -> Monomial:
    return monomial({atom: e for atom, e in key.powers.items() if variable not in atom.free})


def _factors_of(key: Monomial) -> list[Term]:
    """Apart, since in their product an indicator would guard the others."""
    return [monomial({atom: e}).term for atom, e in key.powers.items()]


@normalises(ops.total)
def _total(n: Normaliser, term: Term) -> Polynomial:
    if (members := _members(n, term.args[1])) is not None:
        return Polynomial.sum((n.given(term.at(member)), 1) for member in members)
    inner, variable, domain, body = _opened(n, term)
    if not is_finite(n, domain):
        return n.atom(ops.total(variable, domain, inner.term(body, term.type)))
    return Polynomial.sum((_summed(n, inner, variable, domain, key, term.type), c) for key, c in body.items())


def _summed(n: Normaliser, inner: Normaliser, variable: Term, domain: Term, key: Monomial, type: Type) -> Polynomial:
    """The sum of one monomial. A factor leaves the sum only if it is defined even when the sum is empty."""
    if key.word and not any(variable in letter.free for letter in key.word) and all(map(n.scope.is_defined, key.word)):
        return n.multiply(_summed(n, inner, variable, domain, key.scalar, REAL), Polynomial.word(key.word))
    constant = _constant_part(key, variable)
    powers, word = _reopened(inner, quotient(key, constant).powers, key.word, variable)
    varying = [place for place, letter in enumerate(word) if variable in letter.free]
    start, end = (varying[0], varying[-1] + 1) if varying else (0, 0)
    summand = monomial(powers, word[start:end])
    if not all(map(n.scope.is_defined, (*_factors_of(constant), *word[:start], *word[end:]))):
        return n.atom(ops.total(variable, domain, Polynomial({key: fmpq(1)}).term(type)))
    if summand is UNIT:
        core = _count(n, variable, domain)
    elif varying and is_row(word[start]):
        core = transposed(n, n.given(ops.total(variable, domain, summand.term.T)))
    else:
        core = n.atom(ops.total(variable, domain, summand.term))
    return product_of(n, power_product(constant.powers, word[:start]), core, Polynomial.word(word[end:]))


def _reopened(n: Normaliser, powers: Powers, word: Word, variable: Term) -> tuple[Powers, Word]:
    """Move each factor u'x with a constant u into the word, at an end, so that u can leave the sum."""
    left = dict(powers)
    for atom, exponent in powers.items():
        if atom.op is ops.matmul and exponent in (1, 2) and (opened := _with_constant_end(n, atom, variable)):
            for _ in range(int(exponent)):
                if not word:
                    word = opened
                elif is_column(word[-1]) and variable in word[-1].free and (turned := mirrored(n, opened)):
                    word = (*word, *turned)
                else:
                    break
                left[atom] -= 1
    return left, word


def _with_constant_end(n: Normaliser, atom: Term, variable: Term) -> Word | None:
    """The atom's word, spelt so that it starts with a constant row."""
    word = letters(atom)
    if variable not in word[0].free:
        return word
    return None if variable in word[-1].free else mirrored(n, word)


@normalises(ops.product)
def _product(n: Normaliser, term: Term) -> Polynomial:
    if (members := _members(n, term.args[1])) is not None:
        return reduce(n.multiply, (n.given(term.at(member)) for member in members), IDENTITY)
    inner, variable, domain, body = _opened(n, term)
    factor = inner.term(body)
    if is_finite(n, domain) and inner.scope.holds(ops.lt(0, factor)):
        return exponential(n, n.given(ops.total(variable, domain, ops.log(factor))))
    return n.atom(ops.product(variable, domain, factor))


@normalises(ops.minimum, ops.infimum)
def _least(n: Normaliser, term: Term) -> Polynomial:
    variable, domain, body = term.args
    return -n.given((ops.maximum if term.op is ops.minimum else ops.supremum)(variable, domain, -body))


@normalises(ops.maximum, ops.supremum)
def _greatest(n: Normaliser, term: Term) -> Polynomial:
    """The set has a member, so whatever is constant in the body is defined outside it too."""
    if members := list(term.args[1].args) if term.args[1].op is ops.finite_set else _members(n, term.args[1]):
        return n.given(reduce(ops.greater, map(term.at, members)))
    _, variable, domain, body = _opened(n, term)
    shift = body.where(key for key in body if variable not in key.free)
    if not (body := body - shift):
        return n.given(shift.term())
    key, coefficient = body.in_order()[0]
    scale = _constant_part(key, variable)
    if any(_constant_part(other, variable) is not scale for other in body) or not n.is_positive(scale):
        scale = UNIT
    body = body.times(scale.inverse).scaled(1 / abs(coefficient))
    extremum = n.atom(term.op(variable, domain, body.term()))
    return n.given(shift.term()) + extremum.times(scale).scaled(abs(coefficient))


@normalises(ops.apply)
def _application(n: Normaliser, term: Term) -> Polynomial:
    value = n.scope.context.unfold(term) if term.args[0].op is ops.mapsto else None
    return n.given(value) if value else n.atom(n.rebuilt(term))
