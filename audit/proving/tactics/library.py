"""Instances of the library's lemmas, chosen by their triggers and ranked by how near they stay to the goal."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from audit import lemmas
from audit.proving.kernel import Effort, Scope, Theorem
from audit.proving.polynomials import Polynomial, is_bracket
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
_MOST_DETOURS = 8  # instances a round that bring in new atoms
_REACH = 6  # how far from the goal a term may be and still trigger a lemma
_ELEMENTARY = (ops.exp, ops.log, ops.power)


class _Candidate(NamedTuple):
    lemma: lemmas.Statement
    values: Values
    bounds: frozenset[tuple[Term, int]] | None  # each atom with the side it is bounded from; None between matrices


def by_lemmas(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """A short chain of lemmas, with nothing else beside it but what is known and the signs."""
    problem = Problem(scope, effort)
    problem.deny(goal)
    plain = (facts.from_knowledge, facts.from_operators, facts.from_written_signs, from_closed_forms)
    problem.grow(plain)
    for detours in (0, _MOST_DETOURS // 2, _MOST_DETOURS, _MOST_DETOURS):
        if _add_instances(problem, 1 if detours == _MOST_DETOURS else 2, detours):
            sources = (*plain, matrices.from_matrix_facts)
            if found := problem.solve(goal, sources, 2) or by_polynomials(problem, goal):
                return found
    return None


def from_lemmas(problem: Problem, tier: int) -> None:
    _add_instances(problem, tier, _MOST_DETOURS // 2)


def _add_instances(problem: Problem, tier: int, detours: int) -> bool:
    """Every useful instance that stays among the problem's atoms, and the best few that do not. Whether any held."""
    waiting = _candidates(problem, tier)
    needed = {(atom, side): distance for (atom, _, side), distance in reversed(problem.needs.items())}
    ranked = []
    for key, (lemma, _, bounds) in waiting.items():
        distances = [needed[bound] for bound in bounds if bound in needed] if bounds is not None else [_REACH]
        if distances:
            novel = len({atom for atom, _ in bounds or () if atom not in problem.atoms})
            ranked.append(((novel > 0, lemma.tier, min(distances) + novel, -len(distances)), key))
    added = False
    for (detour, *_), key in sorted(ranked, key=lambda item: item[0]):
        if detours > 0 or not detour:
            lemma, values, _ = waiting.pop(key)
            if theorem := instance(problem.scope, lemma_entry(lemma.name), values, QUICK):
                _add(problem, theorem)
                added, detours = True, detours - detour
    return added


def _add(problem: Problem, theorem: Theorem) -> None:
    """A logarithm or a power that only a lemma brought in triggers nothing, or the bounds on them would never end."""
    for part in closed_parts(theorem.formula):
        if part is theorem.formula or (part.op in _ELEMENTARY and part not in problem.pool.terms):
            problem.state["from a lemma", part] = None
    problem.add(theorem)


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
            key = (lemma.name, *(values.get(variable) for variable in lemma.variables))
            if problem.once(*key) and (found := _candidate(problem.scope, lemma, values)):
                waiting[key] = found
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


def _candidate(scope: Scope, lemma: lemmas.Statement, values: Values) -> _Candidate | None:
    try:
        relation = instantiated(lemma.conclusion, values)
    except ShapeError:
        return None
    if not is_scalar_relation(relation):
        return _Candidate(lemma, values, None)
    low, high = relation.args
    readings = [relation]
    if relation.op is ops.eq:
        readings.append(ops.le(high, low))
    elif low.op is ops.absolute:
        readings += [ops.le(low.args[0], high), ops.le(-low.args[0], high)]
    differences = (maybe(gap, scope, reading) or Polynomial() for reading in readings)
    return _Candidate(lemma, values, frozenset(bound for each in differences for bound in _bounds(scope, each)))


def _bounds(scope: Scope, nonnegative: Polynomial) -> Iterator[tuple[Term, int]]:
    """The compound atoms that an inequality says something of, looking inside roots and quotients."""
    for key, coefficient in nonnegative.items():
        for atom, exponent in key.powers.items():
            side = BELOW if (coefficient > 0) == (exponent > 0) else ABOVE
            if atom.args and atom.op is not ops.apply and atom.free:
                yield atom, side
            if is_bracket(atom):
                yield from (bound for inside in argument_of(scope, atom) for bound in _bounds(scope, inside.scaled(side)))
