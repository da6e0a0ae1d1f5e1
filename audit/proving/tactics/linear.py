"""Linear arithmetic over monomials. Facts are multiplied by monomials of known sign, where that cancels something."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from audit.proving.kernel import Effort, Scope, Theorem
from audit.proving.normal.core import Sign
from audit.proving.polynomials import UNIT, Exponent, Monomial, Polynomial, denominator, monomial, quotient
from audit.proving.rules import logic
from audit.proving.rules.arithmetic import Inequality, combination, inequality, is_scalar_relation, strictly, unbarred
from audit.proving.tactics.common import ARITHMETIC, QUICK, argument_of, maybe
from audit.proving.tactics.knowledge import Pool
from audit.proving.tactics.simplex import cancelling
from audit.proving.tactics.worlds import as_float, is_tight, seems_false, slack, values_of
from audit.terms import INTEGER, Term, ops
from audit.terms.evaluation import Array

_LENIENCY = 4  # a row may be used with a smaller weight than the one that cancels a whole term
_EXPONENT_UNIT = 720_720
_EXPANDING = (*ARITHMETIC, ops.absolute, ops.indicator)
EVERY_PREMISE = 1000
HORIZONS = (2, 4, 6, 9)
ABOVE, BELOW = -1, 1  # a bound from that side is the row with this sign on the monomial


@dataclass(eq=False)
class Fact:
    """An inequality. Its theorem is made only if a certificate uses it; the denied goal has none."""

    inequality: Inequality
    make: Callable[[], Theorem | None]
    formula: Term | None = None
    derived: bool = False  # it follows from other facts by polynomial arithmetic or by a monotone function
    doubtful: bool = False  # it has yet to be proved, which is tried only once a row wants it
    distance: int | None = None  # of the nearest row that uses it
    slack: Array | None = None

    @cached_property
    def theorem(self) -> Theorem | None:
        return self.make()


class Row(NamedTuple):
    fact: Fact
    factor: Monomial
    direction: int
    polynomial: Polynomial
    strict: bool
    distance: int


@dataclass
class Want:
    """A monomial that some row needs to have cancelled, by a row with this sign on it."""

    key: Monomial
    sign: int
    distance: int
    allowance: Array | None  # in floats, how much may be given away in bounding it: the goal has no more to spare
    tried: set[int] = field(default_factory=set)


Source = Callable[["Problem"], None]


class Problem:
    """The rows that may combine into a contradiction, grown backwards from the denied goal."""

    def __init__(
        self, scope: Scope, effort: Effort, outer: Problem | None = None, *, most_premises: int = EVERY_PREMISE
    ) -> None:
        self.horizon: int = outer.horizon if outer else HORIZONS[-1]  # what lies this far from the goal is not pursued
        self._deferred: list[tuple[Term, Exponent, int, int]] = []
        self._queue: list[tuple[int, int, Want, Fact, Monomial]] = []
        self._count = count()
        self._is_tight: bool = bool(outer and outer._is_tight)  # the goal has nothing to spare
        self.most_premises: int = outer.most_premises if outer else most_premises
        self.scope, self.effort, self.outer = scope, effort, outer
        self.pool = Pool()
        self.facts: list[Fact] = []
        self.alternatives: list[Theorem] = []  # disjunctions and the like, which only nlsat can use
        self.matrix_facts: list[Theorem] = []
        self.rows: list[Row] = []
        self.wants: dict[tuple[Monomial, int], Want] = {}
        self.atoms: dict[Term, int] = {}  # each with its distance from the goal
        self.needs: dict[tuple[Term, Exponent, int], int] = {}  # powers of atoms, and the side to bound them from
        self.needs_of: dict[Term, list[tuple[Exponent, int]]] = {}  # the same, by atom
        self._wanted_codes = {0}
        self.state: dict[object, object] = {}
        self._by_atom: dict[Term, list[int]] = {}
        self._seen: set[object] = set()
        self._multipliers: dict[tuple[Monomial, int], Array | None] = scope.shared.setdefault(Problem, {})
        self._solved, self.interrupted = 0, False
        self._positive = Fact(
            inequality(scope, ops.TRUE), lambda: logic.introduce(scope, ops.TRUE, QUICK), derived=True
        )

    def once(self, *key: object) -> bool:
        """Whether this is the first time that the key is asked about."""
        return key not in self._seen and not self._seen.add(key)  # type: ignore[func-returns-value]

    def deny(self, goal: Term) -> None:
        self.pool.add(goal, 0)
        self._is_tight = is_tight(self.scope, goal)
        fact = Fact(inequality(self.scope, logic.opposite(goal)), lambda: None)
        self.include(fact)
        for factor in dict.fromkeys((UNIT, denominator(fact.inequality.polynomial))):
            if sign := self.scope.normaliser.sign_of(factor):
                spare = slack(self.scope, fact.inequality.polynomial.times(factor), at_most=True)
                if goal.op is ops.le and goal.args[0].type == goal.args[1].type == INTEGER:
                    spare = spare + abs(values_of(self.scope, factor))
                self._add_row(fact, factor, sign.direction, 0, sign.strict, _LENIENCY * spare)

    def add(self, theorem: Theorem | None, *, derived: bool = False) -> None:
        if theorem is None or not self.once(theorem.formula):
            return
        formula = theorem.formula
        is_long_inequality = formula.op in (ops.le, ops.lt) and formula.size > 12
        if self._is_tight and is_long_inequality and not is_tight(self.scope, formula):
            return
        if formula.op in (ops.disjunction, ops.ne, ops.negation):
            self.alternatives.append(theorem)
            if formula.op is ops.ne and formula.args[0].type.is_scalar:
                for sides in (formula.args, formula.args[::-1]):
                    self.add(maybe(strictly, self.scope, ops.lt(*sides)))
        elif formula.op in (ops.loewner_le, ops.loewner_lt) or (
            formula.op is ops.eq and not is_scalar_relation(formula)
        ):
            self.matrix_facts.append(theorem)
        elif is_scalar_relation(formula) and (found := maybe(inequality, self.scope, formula)):
            self.include(Fact(found, lambda: theorem, formula, derived))
            if formula.op is not ops.eq and formula.args[0].op is ops.absolute:
                for negated in (False, True):
                    self.add(unbarred(self.scope, theorem, negated), derived=derived)

    def suggest(self, formula: Term, make: Callable[[], Theorem | None], *, derived: bool = False) -> None:
        """An inequality that `make` may be able to prove."""
        if (
            (formula,) not in self._seen
            and self.once(formula, self.effort)
            and not seems_false(self.scope, formula)
            and (found := maybe(inequality, self.scope, formula))
            and found.polynomial.value is None
        ):
            self.include(Fact(found, make, formula, derived, doubtful=True))

    def widen(self, horizon: int) -> None:
        self.horizon, deferred, self._deferred = horizon, self._deferred, []
        for need in deferred:
            self._need(*need)

    def include(self, fact: Fact) -> None:
        if fact.inequality.polynomial.value is not None:  # useful only if it is absurd
            for direction in (1, -1) if fact.inequality.equation else (1,):
                self._add_row(fact, UNIT, direction, 0, True)
        elif self.once(
            fact.inequality.polynomial.frozen,
            *fact.inequality[1:],
            fact.doubtful and (fact.formula, self.effort),
        ):
            for atom in fact.inequality.polynomial.atoms:
                self._by_atom.setdefault(atom, []).append(len(self.facts))
            self.facts.append(fact)

    def want(self, key: Monomial, sign: int, distance: int, allowance: Array | None = None) -> None:
        if (known := self.wants.get((key, sign))) and known.allowance is not None:
            known.allowance = None if allowance is None else np.maximum(known.allowance, allowance)
        if known or key is UNIT:
            return
        self.wants[key, sign] = Want(key, sign, distance, allowance)
        self._wanted_codes.add(_outline(key).code)
        for atom, exponent in key.powers.items():
            self._need(atom, exponent, sign if exponent > 0 else -sign, distance)

    def _need(self, atom: Term, exponent: Exponent, side: int, distance: int) -> None:
        if (atom, exponent, side) in self.needs:
            return
        if distance >= self.horizon:
            self._deferred.append((atom, exponent, side, distance))
            return
        self.needs[atom, exponent, side] = distance
        self.needs_of.setdefault(atom, []).append((exponent, side))
        self.atoms.setdefault(atom, distance)
        self.pool.add(atom, distance)
        for argument in maybe(argument_of, self.scope, atom) or ():
            for key, coefficient in argument.items():
                for inner, power in key.powers.items():
                    direction = side * (1 if coefficient * power.numerator > 0 else -1)
                    for way in (1, -1) if atom.op in (ops.absolute, ops.power) else (direction,):
                        self._need(inner, power, way, distance + 2)

    def needed(self, side: int) -> list[Term]:
        return list(dict.fromkeys(atom for atom, _, way in self.needs if way == side))

    def _add_row(
        self, fact: Fact, factor: Monomial, direction: int, distance: int, strict: bool, spare: Array | None = None
    ) -> None:
        polynomial = fact.inequality.polynomial.times(factor).scaled(direction)
        self.scope.spend(2 + len(polynomial) // 2)
        self.rows.append(Row(fact, factor, direction, polynomial, strict and fact.inequality.strict, distance))
        if fact.distance is None:
            fact.distance = distance
            if fact.formula is not None:
                self.pool.add(fact.formula, distance)
        for key, coefficient in polynomial.items():
            self.want(
                key,
                ABOVE if coefficient > 0 else BELOW,
                distance,
                None if spare is None else spare / abs(as_float(coefficient)),
            )

    def close(self) -> None:
        """Add the multiples of facts that cancel what is wanted, nearest to the goal first."""
        most_rows, farthest = (40, 6) if self.effort == QUICK else (150 * min(self.effort, 2), self.horizon + 2)
        queue, visited = self._queue, 0
        while len(self.rows) < most_rows:
            for want in list(self.wants.values())[visited:] if visited < len(self.wants) else ():
                near = want.distance < min(self.horizon, farthest)
                for cost, fact, key in self._candidates(want) if near else ():
                    heapq.heappush(queue, (want.distance + cost, next(self._count), want, fact, key))
            visited = len(self.wants)
            if not queue or queue[0][0] > farthest:
                break
            distance, _, want, fact, key = heapq.heappop(queue)
            factor, coefficient = quotient(want.key, key), fact.inequality.polynomial[key]
            spare = None if want.allowance is None else want.allowance * abs(as_float(coefficient))
            self._try(fact, factor, want.sign if coefficient.p > 0 else -want.sign, distance, spare)

    def _candidates(self, want: Want) -> Iterable[tuple[int, Fact, Monomial]]:
        """Each fact with a term whose multiple may cancel what is wanted, and the cost of that."""
        powers = want.key.powers
        if not want.tried and (self.effort or len(powers) > 1 or 1 not in powers.values()):
            want.tried.add(-1)
            yield 0, self._positive, UNIT
        for place in sorted({p for atom in powers for p in self._by_atom.get(atom, ())} - want.tried):
            want.tried.add(place)
            fact = self.facts[place]
            self.scope.spend(1)
            for key in fact.inequality.polynomial:
                if cost := self._cost(want.key, fact.inequality.polynomial, key):
                    yield cost, fact, key

    def _cost(self, wanted: Monomial, polynomial: Polynomial, key: Monomial) -> int | None:
        """How far it leads from the goal to cancel `wanted` by the multiple of this term of a fact."""
        if key is wanted:
            return 1
        own, other = _outline(key), _outline(wanted)
        if key is not UNIT and _divides(key, wanted):
            return 1 if own.compound is not UNIT else 2 if other.compound is UNIT else 3
        if self.effort and own.compound is other.compound is not UNIT:
            return 2
        if len(polynomial) > 6:
            return None
        if self._is_all_wanted(polynomial, wanted, key):
            return 2
        if len(polynomial) != 2:
            return None
        if any(_divides(quotient(key, other), wanted) for other in polynomial if other is not key):
            return 3
        return 4 if self.effort and any(e * wanted.powers.get(x, 0) > 0 for x, e in key.powers.items()) else None

    def _is_all_wanted(self, polynomial: Polynomial, wanted: Monomial, key: Monomial) -> bool:
        """Whether the multiple brings in no new term. The codes mostly say no before any product is made."""
        above, below = _outline(wanted), _outline(key)
        for term in () if below.expanding else map(_outline, polynomial):
            is_one_term = above.expanding.isdisjoint(term.expanding)
            if is_one_term and term.code + above.code - below.code not in self._wanted_codes:
                return False
        multiple = polynomial.times(quotient(wanted, key))
        return all((m, 1) in self.wants or (m, -1) in self.wants or m is UNIT for m in multiple)

    def _try(self, fact: Fact, factor: Monomial, direction: int, distance: int, spare: Array | None) -> None:
        if (fact, factor, direction) in self._seen:
            return
        if fact.inequality.equation:
            sign = Sign(direction, False) if self.scope.is_defined(factor.term) else None
        else:
            sign = self.scope.normaliser.sign_of(factor) if self._affordable(fact, factor, direction, spare) else None
        if sign and sign.direction == direction and (not fact.doubtful or fact.theorem):
            self._seen.add((fact, factor, direction))
            self._add_row(fact, factor, direction, distance, sign.strict, spare)

    def _affordable(self, fact: Fact, factor: Monomial, direction: int, spare: Array | None) -> bool:
        """Whether, in floats, the multiplier has the sign and the row gives away no more than the goal can spare."""
        self.scope.spend(1)
        if (key := (factor, direction)) not in self._multipliers:
            values = values_of(self.scope, factor) * direction
            self._multipliers[key] = None if np.count_nonzero(values < -1e-6) >= 2 else values - 1e-6
        if (multiplier := self._multipliers[key]) is None or spare is None:
            return multiplier is not None
        if fact.slack is None:
            fact.slack = np.maximum(slack(self.scope, fact.inequality.polynomial), 0)
        return int(np.count_nonzero(multiplier * fact.slack > spare)) < 2

    def grow(self, sources: Sequence[Source]) -> bool:
        """One round. Returns whether it added anything."""
        before = len(self.rows), len(self.facts), len(self.pool.terms)
        self.interrupted = True  # until the round is over
        for source in sources:
            source(self)
        self.close()
        self.interrupted = False
        return before != (len(self.rows), len(self.facts), len(self.pool.terms))

    def certificate(self, goal: Term) -> Theorem | None:
        if self._solved == len(self.rows):
            return None
        self.scope.spend(len(self.rows) // 2)
        rows = [Row(self._positive, UNIT, 1, self._positive.inequality.polynomial, True, 0), *self.rows]
        weights = cancelling([(row.polynomial, row.strict) for row in rows], self.scope.spend)  # type: ignore[misc]
        if weights is None:
            self._solved = len(self.rows)
            return None
        parts = [
            (rows[i].fact.theorem, weight * rows[i].direction, rows[i].factor) for i, weight in weights.items() if i
        ]
        return combination(self.scope, goal, parts)

    def solve(self, goal: Term, sources: Sequence[Source], rounds: int) -> Theorem | None:
        for _ in range(rounds):
            grew = self.grow(sources)
            if (found := self.certificate(goal)) or not grew:
                return found
        return None


def _divides(part: Monomial, whole: Monomial) -> bool:
    own, other = _outline(part).exponents, _outline(whole).exponents
    return own.keys() <= other.keys() and all(0 < e <= other[x] or other[x] <= e < 0 for x, e in own.items())


class _Outline(NamedTuple):
    """What tells quickly how a monomial divides and multiplies."""

    exponents: dict[Term, int]  # in a small unit
    code: int  # that of a product is the sum of those of its factors
    compound: Monomial  # without its symbols and numbers
    expanding: frozenset[Term]  # the atoms of which a higher power may be multiplied out


@cache
def _outline(key: Monomial) -> _Outline:
    exponents = {atom: e.numerator * _EXPONENT_UNIT // e.denominator for atom, e in key.powers.items()}
    return _Outline(
        exponents,
        sum([hash(atom) * e for atom, e in exponents.items() if not atom.is_number]),
        monomial({atom: e for atom, e in key.powers.items() if atom.args}),
        frozenset([atom for atom in key.powers if atom.op in _EXPANDING]),
    )
