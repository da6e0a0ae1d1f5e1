"""Points at which a scope's assumptions hold, in floats. They only steer the search."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np

from audit.proving.kernel import Failure, Scope
from audit.proving.normal.scalars import factors
from audit.proving.polynomials import Monomial, Polynomial, monomial, power_product, quotient
from audit.terms import INTEGER, Term, ops, ordered, subterms
from audit.terms.evaluation import Array, Evaluator, Floats, Undefined, Unevaluable
from audit.terms.integration.enclosures import Interval, box_of

TRANSCENDENTAL = (ops.exp, ops.log, ops.erfc, ops.sin, ops.cos, ops.arctan)
KINKED = (ops.absolute, ops.greater, ops.lesser)
_ELEMENTARY = (ops.add, ops.neg, ops.mul, ops.div, ops.power, ops.sqrt, *TRANSCENDENTAL, *KINKED)
_DRAWN, _KEPT = 1200, 200


@cache
def leaves(term: Term) -> tuple[Term, ...]:
    """The parts that calculus takes as variables: symbols, and whatever is not built by elementary functions."""
    if not term.free:
        return ()
    if term.op not in _ELEMENTARY:
        return (term,)
    return tuple(dict.fromkeys(leaf for operand in term.args for leaf in leaves(operand)))


@cache
def _exponents(term: Term) -> list[Term]:
    return [part.args[0] for part in subterms(term) if part.op is ops.exp]


def linear_in(polynomial: Polynomial, atom: Term, exponent: object = 1) -> tuple[Polynomial, Polynomial] | None:
    """a and b, where the polynomial is a·atomᵉ + b and neither has the atom as a factor."""
    if any(key.powers.get(atom, 0) not in (0, exponent) for key in polynomial):
        return None
    slope = {monomial({**key.powers, atom: 0}): c for key, c in polynomial.items() if atom in key.powers}
    return (Polynomial(slope), polynomial.where(k for k in polynomial if atom not in k.powers)) if slope else None


def cancelled(polynomial: Polynomial) -> Polynomial:
    """With common factors cancelled in the coefficient of each product of logarithms and exponentials."""
    groups: dict[Monomial, Polynomial] = {}
    for key, c in polynomial.items():
        functions = monomial({atom: k for atom, k in key.powers.items() if atom.op in TRANSCENDENTAL})
        groups.setdefault(functions, Polynomial())[quotient(key, functions)] = c
    parts = ((functions, *factors(coefficient)) for functions, coefficient in groups.items())
    return Polynomial.sum((power_product(powers).times(functions), scale) for functions, scale, powers in parts)


class Fact(NamedTuple):
    formula: Term
    gap: Polynomial  # at least 0
    leaves: tuple[Term, ...]


def _stated(scope: Scope) -> Iterator[Term]:
    context = scope.context
    chain = [scope]
    while chain[-1].parent:
        chain.append(chain[-1].parent)
    free = (d for d in context.declarations if d.kind == "free" and d.symbol.type.is_scalar)
    yield from (ops.member(d.symbol, d.body) for d in free)
    yield from (hypothesis.formula for hypothesis in context.hypotheses)
    yield from (link.assumption for link in reversed(chain))


def _relations(formula: Term) -> Iterator[Term]:
    for part in ops.conjuncts(formula):
        if part.op is ops.member and part.args[1].op.contains and part.args[0].type.is_scalar:
            yield from _relations(ops.membership(*part.args))
        elif part.op is ops.eq and part.args[0].type.is_scalar:
            yield from (ops.le(*part.args), ops.le(*part.args[::-1]))
        elif part.op in (ops.le, ops.lt):
            yield part
            if part.args[0].op is ops.absolute:
                yield from (part.op(side, part.args[1]) for side in (part.args[0].args[0], -part.args[0].args[0]))


def facts_of(scope: Scope, variables: tuple[Term, ...]) -> list[Fact]:
    """The inequalities that the scope states of the variables, and of those that they are compared with."""
    found = []
    signs = [ops.le(*pair) for x in variables if not x.is_symbol for pair in ((0, x), (1, x), (x, 1), (-1, x))]
    for formula in (*(r for stated in _stated(scope) for r in _relations(stated)), *filter(scope.attempt, signs)):
        with suppress(Failure):
            gap = scope.normal(formula.args[1]) - scope.normal(formula.args[0])
            found.append(Fact(formula, gap, leaves(gap.term())))
    reached = set(variables)
    for fact in [*reversed(found), *found]:
        if reached & set(fact.leaves) and len(reached | set(fact.leaves)) <= len(variables) + 6:
            reached |= set(fact.leaves)
    return [fact for fact in found if fact.leaves and reached >= set(fact.leaves)]


def bounds_on(x: Term, facts: list[Fact]) -> Iterator[tuple[Term, bool]]:
    """Terms without x that bound it, each with whether it does so from below."""
    for fact in facts:
        if (parts := linear_in(fact.gap, x)) and (slope := parts[0].value):
            bound = parts[1].scaled(-1 / slope).term()
            if x not in leaves(bound):
                yield bound, slope > 0


class Samples:
    """Values for some variables, spread over scales and kept a little away from the ends of their ranges."""

    def __init__(self, values: dict[Term, Array]) -> None:
        self.values = values
        self.size = max((len(x) for x in values.values()), default=1)
        self._evaluator = Evaluator(Floats(), {})
        self._evaluator.root.known.update({x: column[:, None, None] for x, column in values.items()})

    def __call__(self, term: Term) -> Array:
        try:
            return np.broadcast_to(self._evaluator.value(term)[:, 0, 0], self.size)
        except (Unevaluable, Undefined):
            return np.full(self.size, np.nan)

    def rounding(self, term: Term) -> Array:
        """Roughly how far the value may be out."""
        if term.op in (ops.add, ops.neg):
            return np.asarray(sum(map(self.rounding, term.args)))
        if term.op is ops.mul:
            a, b = term.args
            return np.asarray(self.rounding(a) * abs(self(b)) + self.rounding(b) * abs(self(a)))
        return np.asarray(1e-10 * abs(self(term)) + 1e-14 * (term.op is ops.log))

    def sign(self, term: Term) -> Array:
        """1, -1, 0 where rounding hides it or floats overflow, and NaN where the term is undefined."""
        value = self(term)
        with np.errstate(all="ignore"):
            sign = np.where(abs(value) > self.rounding(term) + 1e-290, np.sign(value), 0 * value)
        for exponent in _exponents(term):
            sign = np.where(abs(self(exponent)) > 200, 0, sign)
        return sign

    def where(self, keep: Array) -> Samples:
        return Samples({x: column[keep][:_KEPT] for x, column in self.values.items()})

    @staticmethod
    def drawn(variables: tuple[Term, ...], facts: list[Fact]) -> Samples:
        rng, values = np.random.default_rng(0), dict[Term, Array]()
        first_seen = [x for fact in facts for x in ordered(fact.leaves)]
        for x in dict.fromkeys([*first_seen, *variables]):
            known, low, high = Samples(values), np.full(_DRAWN, -np.inf), np.full(_DRAWN, np.inf)
            for bound, is_lower in bounds_on(x, facts):
                if values.keys() >= set(leaves(bound)):
                    low, high = (np.fmax(low, known(bound)), high) if is_lower else (low, np.fmin(high, known(bound)))
            values = {**values, x: _between(rng, low, high, whole=x.type == INTEGER)}
        everywhere = Samples(values)
        return everywhere.where(np.all([np.ones(_DRAWN), *(everywhere.sign(f.gap.term()) >= 0 for f in facts)], axis=0))


def _between(rng: np.random.Generator, low: Array, high: Array, *, whole: bool) -> Array:
    distance = np.exp(rng.normal(0, 2.2, _DRAWN).clip(-6, 6))
    coin = rng.choice([-1, 1], _DRAWN)
    with np.errstate(all="ignore"):
        inside = np.where(high - low > 400, low + distance, low + (high - low) * distance / (1 + distance))
        x = np.select(
            [np.isfinite(high - low), np.isfinite(low), np.isfinite(high)],
            [inside, low + distance, high - distance],
            coin * distance,
        )
    return np.asarray(np.round(x) if whole else x)


class Picture(NamedTuple):
    """What a scope states of some variables, and samples of them."""

    facts: list[Fact]
    samples: Samples
    limits: list[Term]  # the facts that bound one variable, with that alone on its side
    box: dict[Term, Interval]


def picture(scope: Scope, variables: tuple[Term, ...]) -> Picture | None:
    """None while one is being drawn, which itself asks for signs. One of more variables serves as well."""
    drawn = scope.notes.setdefault(Picture, [])
    if found := next((known for known in drawn if known.samples.values.keys() >= set(variables)), None):
        return found  # type: ignore[no-any-return]
    if scope.notes.get(picture):
        return None
    scope.notes[picture] = True
    try:
        facts = facts_of(scope, variables)
    finally:
        scope.notes[picture] = False
    scope.spend(30 + 8 * len(facts))
    limits = [limit for fact in facts for limit in _limits(fact)]
    drawn.append(Picture(facts, Samples.drawn(variables, facts), limits, box_of(limits)))
    return drawn[-1]  # type: ignore[no-any-return]


def _limits(fact: Fact) -> list[Term]:
    if any(side in fact.leaves for side in fact.formula.args):
        return [fact.formula]
    return [ops.le(b, x) if is_lower else ops.le(x, b) for x in fact.leaves[:1] for b, is_lower in bounds_on(x, [fact])]
