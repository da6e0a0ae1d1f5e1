"""Instances of the library's lemmas, chosen by their triggers and ranked by how near they stay to the goal."""

from collections.abc import Iterator, Sequence
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from audit import lemmas
from audit.proving.kernel import Effort, Scope, Theorem
from audit.proving.polynomials import Polynomial, is_bracket, monomial
from audit.proving.rules.arithmetic import is_scalar_relation
from audit.proving.rules.instances import Values, instantiated
from audit.proving.tactics import facts, matrices
from audit.proving.tactics.common import QUICK, argument_of, closed_parts, gap, maybe
from audit.proving.tactics.extrema import from_closed_forms
from audit.proving.tactics.knowledge import Pool, instance, lemma_entry
from audit.proving.tactics.linear import ABOVE, BELOW, Problem
from audit.proving.tactics.matching import Matcher
from audit.proving.tactics.nonlinear import by_polynomials
from audit.proving.tactics.spellings import respell
from audit.terms import ShapeError, Term, ops

_MOST_MATCHES = 24  # of one lemma in one round
_MOST_DIRECT = 10  # instances a round that bring in no new atom
_DETOURS = (0, 5, 6, 6)  # in each round, the instances that may bring in new atoms
_REACH = 6  # how far from the goal a term may be and still trigger a lemma
_ELEMENTARY = (ops.exp, ops.log, ops.power)
_Bound = tuple[Term, int]  # an atom, and the side that it is bounded from


class _Candidate(NamedTuple):
    lemma: lemmas.Statement
    values: Values
    bounds: list[_Bound]  # none for a relation between matrices


def by_lemmas_alone(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """Many steps of a proof need none of the others, which are costly to look through."""
    return by_lemmas(scope, goal, effort, with_premises=False) if scope.ledger.premises else None


def by_lemmas(scope: Scope, goal: Term, effort: Effort, *, with_premises: bool = True) -> Theorem | None:
    """A short chain of lemmas, with nothing else beside it but what is known and the signs.

    A scout follows each chosen instance to the atoms that it leaves to be bounded. It multiplies no instance out, so
    what it needs stays near the goal. After each round a new problem tries all that has been chosen.
    """
    plain = (facts.from_knowledge, facts.from_operators, facts.from_written_signs, from_closed_forms)
    scout, chosen = Problem(scope, effort, with_premises=with_premises), list[Theorem]()
    scout.deny(goal)
    for detours in _DETOURS:
        scout.grow(plain)
        for fact in scout.facts:
            scout.pool.add(fact.formula or goal, _REACH)
        if not (more := list(_instances(scout, 2, detours))):
            continue
        problem = Problem(scope, effort, with_premises=with_premises)
        problem.deny(goal)
        for theorem, left, distance in more:
            chosen.append(theorem)
            scout.pool.add(theorem.formula, distance + 1)
            for atom, side in left:
                scout.want(monomial({atom: 1}), side, distance + 1)
        for theorem in chosen:
            problem.add(theorem)
        if found := problem.solve(goal, (*plain, matrices.from_matrix_facts), 3) or by_polynomials(problem, goal):
            return found
    return None


def from_lemmas(problem: Problem, tier: int) -> None:
    for theorem, _, _ in _instances(problem, tier, _DETOURS[1]):
        problem.add(theorem)


def _instances(problem: Problem, tier: int, detours: int) -> Iterator[tuple[Theorem, list[_Bound], int]]:
    """The best instances that stay among the known atoms, and the best few that do not. The needed bounds take turns.

    Each comes with the bounds that it leaves to be found, and its distance from the goal.
    """
    waiting = _candidates(problem, tier)
    needed = {(atom, side): distance for (atom, _, side), distance in reversed(problem.needs.items())}
    known = {*problem.atoms, *(atom for fact in problem.facts for atom in fact.inequality.polynomial.atoms)}
    queues: dict[tuple[bool, _Bound | None], list[tuple[int, object]]] = {}
    for key, (lemma, _, bounds) in waiting.items():
        met = [bound for bound in bounds if bound in needed]
        if met or not bounds:
            novel = len({atom for atom, _ in bounds if atom not in known})
            served = max(met, key=lambda bound: (bound[0].size, -needed[bound]), default=None)
            queues.setdefault((novel > 0, served), []).append((2 * lemma.tier + novel - len(met), key))
    for detour, room in ((False, _MOST_DIRECT), (True, detours)):
        turns = [(needed[b] if b else 1, sorted(q, key=itemgetter(0))) for (far, b), q in queues.items() if far == detour]
        ranked = [(far + place, far, key) for far, queue in turns for place, (_, key) in enumerate(queue)]
        for _, distance, key in sorted(ranked, key=itemgetter(0)):
            if room > 0:
                lemma, values, bounds = waiting.pop(key)
                if theorem := instance(problem.scope, lemma_entry(lemma.name), values, QUICK):
                    room -= 1
                    _mark(problem, theorem)
                    met_atoms = {atom for atom, side in bounds if (atom, side) in needed}
                    yield theorem, [(atom, -side) for atom, side in bounds if atom not in met_atoms], distance


def _mark(problem: Problem, theorem: Theorem) -> None:
    """A logarithm or a power that only a lemma brought in triggers nothing, or the bounds on them would never end."""
    for part in closed_parts(theorem.formula):
        if part is theorem.formula or (part.op in _ELEMENTARY and part not in problem.pool.terms):
            problem.state["from a lemma", part] = None


def _candidates(problem: Problem, tier: int) -> dict[object, _Candidate]:
    """The instances that have been triggered and not yet tried."""
    waiting: dict[object, _Candidate] = problem.state.setdefault("lemmas", {})  # type: ignore[assignment]
    respell(problem, _REACH)
    near = [term for term, distance in problem.pool.terms.items() if distance <= _REACH and term.free]
    near += [theorem.formula for theorem in problem.matrix_facts]
    pool = Pool()
    for term in near:
        if ("from a lemma", term) not in problem.state and not (term.op is ops.power and term.args[1].is_number):
            for head in (term.op, ops.eigenvalue) if term.op in (ops.lambda_max, ops.lambda_min) else (term.op,):
                pool.by_head.setdefault(head, []).append(term)
    for lemma in lemmas.statements():
        for values in islice(_triggered(problem, lemma, pool), _MOST_MATCHES) if lemma.tier <= tier else ():
            differences = _differences(problem.scope, lemma, values)
            key = (lemma.name, frozenset(frozenset(difference.items()) for difference in differences))
            if differences and problem.once(*key):
                bounds = [bound for difference in differences for bound in _bounds(problem.scope, difference)]
                if bounds or not is_scalar_relation(lemma.conclusion):
                    scalar = is_scalar_relation(lemma.conclusion)
                    waiting[key] = _Candidate(lemma, values, list(dict.fromkeys(bounds)) if scalar else [])
    return waiting


def _triggered(problem: Problem, lemma: lemmas.Statement, pool: Pool) -> Iterator[Values]:
    matcher = Matcher(problem.scope, lemma.variables)

    def extend(patterns: Sequence[Term], values: Values) -> Iterator[Values]:
        if not patterns:
            yield values
            return
        for term in pool.like(patterns[0], lemma.variables)[:12]:
            if problem.once(lemma.name, patterns, term, *values.values()) or len(patterns) > 1:
                for found in matcher.matches(patterns[0], term, values):
                    yield from extend(patterns[1:], found)

    for patterns in lemma.triggers:
        sizes = [len(pool.like(pattern, lemma.variables)[:12]) for pattern in patterns]
        if all(sizes) and problem.once(lemma.name, patterns, *sizes):
            yield from extend(patterns, {})


def _differences(scope: Scope, lemma: lemmas.Statement, values: Values) -> list[Polynomial]:
    """What an instance says is not negative; nothing if that is plain without it."""
    try:
        relation = instantiated(lemma.conclusion, values)
    except ShapeError:
        return []
    low, high = relation.args
    readings = [relation]
    if relation.op is ops.eq:
        readings.append(ops.eq(high, low))
    elif low.op is ops.absolute:
        readings = [ops.le(low.args[0], high), ops.le(-low.args[0], high), relation]
    differences = [maybe(gap, scope, reading) or Polynomial() for reading in readings]
    return differences if all(differences) else []


def _bounds(scope: Scope, nonnegative: Polynomial) -> Iterator[_Bound]:
    """The compound atoms that an inequality says something of, looking inside roots and quotients."""
    for key, coefficient in nonnegative.items():
        for atom, exponent in key.powers.items():
            side = BELOW if (coefficient > 0) == (exponent > 0) else ABOVE
            if atom.args and atom.op is not ops.apply and atom.free:
                yield atom, side
            if is_bracket(atom):
                yield from (bound for inside in argument_of(scope, atom) for bound in _bounds(scope, inside.scaled(side)))
