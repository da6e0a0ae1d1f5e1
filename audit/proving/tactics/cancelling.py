"""Cancelling the goal's unknowns against facts in turn. Unlike in the linear search, a multiplier may be a sum."""

import heapq
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache, partial
from itertools import count, islice
from typing import NamedTuple

from audit import lemmas
from audit.proving.kernel import Effort, Scope, Theorem
from audit.proving.polynomials import UNIT, Monomial, Polynomial, monomial, quotient
from audit.proving.rules.arithmetic import mapped, unmapped
from audit.proving.rules.instances import instantiated
from audit.proving.tactics import facts
from audit.proving.tactics.common import LINEAR, QUICK, at_work, closed_parts, counting, gap, maybe
from audit.proving.tactics.knowledge import general, instance, lemma_at, lemma_entry
from audit.proving.tactics.library import PROPERTIES, triggered
from audit.proving.tactics.linear import Fact, Problem
from audit.proving.tactics.matrices import by_lemma_at
from audit.proving.tactics.replacing import as_sum_of, concluded, weighted
from audit.proving.tactics.squares import by_squares
from audit.proving.tactics.summing import termwise
from audit.proving.tactics.worlds import seems_false, seems_negative
from audit.terms import INTEGER, Term, operators_in, ops
from audit.terms.integration.arithmetic import replaced

_LONGEST = 4  # facts in one derivation
_MOST_MATCHES = 12


class _Rest(NamedTuple):
    """What is left of the goal's gap, once these multiples of facts are taken off."""

    polynomial: Polynomial
    taken: tuple[tuple[Fact, Polynomial], ...] = ()

    @property
    def goal(self) -> Term:
        return ops.le(*(side.term() for side in self.polynomial.sides()))


@cache
def _unknown(key: Monomial) -> Monomial:
    """Without the parameters, such as a step size."""
    return monomial({atom: e for atom, e in key.powers.items() if not _is_parameter(atom)})


def _is_parameter(atom: Term) -> bool:
    kinds = ((x.type.parts[:-1] == (INTEGER,) and x.type.element.is_scalar) or x.type.is_scalar for x in atom.free)
    return all(kinds) and ops.total not in operators_in(atom)


def _coefficients(polynomial: Polynomial) -> dict[Monomial, Polynomial]:
    found: dict[Monomial, Polynomial] = {}
    for key, value in polynomial.items():
        if (unknown := _unknown(key)) is not UNIT:
            found.setdefault(unknown, Polynomial())[quotient(key, unknown)] = value
    return found


def _values(polynomial: Polynomial) -> list[Monomial]:
    """The values of functions, which no square can make up for."""
    return [unknown for unknown in _coefficients(polynomial) if unknown.term.op is ops.apply]


def _reduced(scope: Scope, rest: _Rest, known: Iterable[Fact], unknowns: Iterable[Monomial]) -> Iterator[_Rest]:
    """Each way to cancel one of the unknowns that, in floats, leaves something true."""
    own, wanted = _coefficients(rest.polynomial), set(unknowns)
    for fact in known:
        scope.spend(1)
        weights = {}
        for unknown, coefficient in _coefficients(fact.inequality.polynomial).items():
            if unknown in wanted and len(coefficient) == 1:
                ((key, value),) = coefficient.items()
                weight = own[unknown].times(key.inverse).scaled(1 / value)
                weights[weight.frozen] = weight
        for weight in [weight for weight in weights.values() if not seems_negative(scope, weight)]:
            left = rest.polynomial - scope.normaliser.multiply(weight, fact.inequality.polynomial)
            if not seems_negative(scope, left):
                yield _Rest(left, (*rest.taken, (fact, weight)))


def _joined(scope: Scope, goal: Term, rest: _Rest, theorem: Theorem) -> Theorem | None:
    parts = [weighted(scope, theorem, Polynomial.constant(1))]
    for fact, weight in rest.taken:
        if not fact.theorem:
            return None
        parts.append(weighted(scope, fact.theorem, weight))
    return as_sum_of(scope, goal, parts)


def by_tangents(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """What is known of a convex or smooth function at the goal's points, less which the goal is a sum of squares."""
    properties = [entry.conclusion for entry in general(scope) if entry.conclusion.op in PROPERTIES]
    difference = gap(scope, goal)
    named = {x for atom in difference.atoms for x in atom.free}
    if goal.op is not ops.le or all(known.args[0].free.isdisjoint(named) for known in properties):
        return None
    if goal.args[0].op is ops.norm and (found := by_tangents(scope, _squared(goal), effort)):
        scope.keep(found)
        return unmapped(scope, goal, Fraction(2), QUICK)
    if not all(map(_is_linear, _coefficients(difference))):
        return None
    known, order, seen = _at_the_points(scope, goal, properties), count(), set[object]()
    queue = [(0, next(order), _Rest(difference))]
    while queue:
        rest = heapq.heappop(queue)[-1]
        if any("theorem" in vars(fact) and not fact.theorem for fact, _ in rest.taken):
            continue
        values = _values(rest.polynomial)
        closed = not values and rest.taken and (scope.attempt(rest.goal) or maybe(by_squares, scope, rest.goal, effort))
        if closed and (found := maybe(_joined, scope, goal, rest, closed)):
            return found
        unknowns = values or _coefficients(rest.polynomial)
        for further in _reduced(scope, rest, known, unknowns) if len(rest.taken) < _LONGEST else ():
            if (key := further.polynomial.frozen) not in seen:
                seen.add(key)
                cost = len(_coefficients(further.polynomial)) + 2 * len(further.taken)
                heapq.heappush(queue, (cost, next(order), further))
    return None


def _squared(relation: Term) -> Term:
    return relation.op(*(side**2 for side in relation.args))


def _is_linear(unknown: Monomial) -> bool:
    return unknown.term.op in (ops.apply, ops.matmul)


def _at_the_points(scope: Scope, goal: Term, properties: list[Term]) -> list[Fact]:
    """The hypotheses, the premises and the lemmas on such functions, as far as they are linear in the unknowns."""
    problem = Problem(scope, LINEAR)
    problem.deny(goal)
    facts.from_knowledge(problem)
    stated = [fact for fact in problem.facts if fact.formula]
    for fact in stated:
        assert fact.formula
        problem.pool.add(fact.formula, 1)
        if fact.formula.op is ops.le and fact.formula.args[0].op is ops.norm and fact.theorem:
            problem.suggest(_squared(fact.formula), partial(maybe, mapped, scope, fact.theorem, Fraction(2)))
    for formula in properties:
        problem.pool.add(formula, 1)
    for lemma in _lemmas_on_functions():
        for values in islice(triggered(problem, lemma, problem.pool), _MOST_MATCHES):
            make = partial(instance, scope, lemma_entry(lemma.name), values, LINEAR)
            problem.suggest(instantiated(lemma.conclusion, values), make)
    usable = (fact for fact in problem.facts if fact.formula and not fact.inequality.equation)
    return [fact for fact in usable if all(map(_is_linear, _coefficients(fact.inequality.polynomial)))]


@cache
def _lemmas_on_functions() -> list[lemmas.Statement]:
    return [lemma for lemma in lemmas.statements() if any(p.op in PROPERTIES for t in lemma.triggers for p in t)]


def by_one_bound(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """Replace a sum by a bound that the linear search found for it, and start afresh on what is left."""
    problem: Problem | None = scope.notes.get((Problem, goal))
    if goal.op is not ops.le or not problem or at_work(scope, by_one_bound):
        return None
    whole = _Rest(gap(scope, goal))
    sums = [unknown for unknown in _coefficients(whole.polynomial) if ops.total in operators_in(unknown.term)]
    known = [fact for fact in problem.facts[1:] if not fact.inequality.equation]
    rests = list(_reduced(scope, whole, known, sums))
    with counting(scope, by_one_bound):
        for rest in sorted(rests, key=lambda rest: rest.goal.size)[:2]:
            if closed := scope.attempt(rest.goal, effort):
                return _joined(scope, goal, rest, closed)
    return None


def by_first_order(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """Replace a side that is a logarithm or an exponential by its tangent, and start afresh on what is left."""
    if goal.op is not ops.le or at_work(scope, by_first_order):
        return None
    for place, (op, name) in enumerate(((ops.log, "logarithm.tangent"), (ops.exp, "exponential.tangent"))):
        if (side := goal.args[place]).op is op and (tangent := by_lemma_at(scope, name, place, side)):
            if seems_false(scope, left := replaced(goal, side, tangent.formula.args[1 - place])):
                continue
            with counting(scope, by_first_order):
                rest = maybe(termwise, scope, left, effort) or scope.attempt(left, effort)
            if rest:
                return concluded(scope, goal, tangent, rest)
    return None


def by_exponential(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """Replace a power such as (1 - x)ⁿ by the exponential above it."""
    powers = [x for x in closed_parts(goal) if x.op is ops.power and x.args[0].op is ops.add and x.args[1].free]
    for power in powers[:1] if goal.op is ops.le else ():
        bound = lemma_at(scope, "bernoulli.exponential", x=scope.simplified(power.args[0] - 1), p=power.args[1])
        rest = scope.need(replaced(goal, power, bound.formula.args[1]), effort)
        return concluded(scope, goal, bound, rest)
    return None
