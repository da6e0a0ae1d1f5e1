"""Instances of the library's lemmas, chosen by their triggers and ranked by how near they stay to the goal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from audit import lemmas
from audit.proving.kernel import Effort, Scope, Theorem
from audit.proving.polynomials import Polynomial, is_bracket, monomial
from audit.proving.rules.arithmetic import is_scalar_relation
from audit.proving.rules.instances import Values, instantiated
from audit.proving.tactics import facts, matrices
from audit.proving.tactics.common import LINEAR, QUICK, argument_of, closed_parts, gap, maybe
from audit.proving.tactics.extrema import from_closed_forms
from audit.proving.tactics.knowledge import Pool, general, instance, lemma_entry
from audit.proving.tactics.linear import ABOVE, BELOW, Problem
from audit.proving.tactics.matching import matches
from audit.proving.tactics.nonlinear import by_polynomials
from audit.proving.tactics.spellings import respell
from audit.terms import INTEGER, ShapeError, Term, operators_in, ops

_MOST_MATCHES = 24  # of one lemma in one round
_MOST_PREMISES = 5
_MOST_DIRECT = 10  # instances a round that bring in no new atom
_DETOURS = (0, 5, 6, 6)  # in each round, the instances that may bring in new atoms
_REACH = 6  # how far from the goal a term may be and still trigger a lemma
_ELEMENTARY = (ops.exp, ops.log, ops.power)
_RIGID = {ops.log, ops.exp, ops.indicator, ops.choose}  # under a binder, these match only themselves
PROPERTIES = (ops.strongly_convex, ops.smooth, ops.lipschitz)
_Bound = tuple[Term, int]  # an atom, and the side that it is bounded from


@dataclass(eq=False)
class _Candidate:
    lemma: lemmas.Statement
    values: Values
    bounds: list[_Bound]  # none for a relation between matrices


def by_lemmas(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """A short chain of lemmas, with nothing else beside it but what is known and the signs.

    A scout follows each chosen instance to the atoms that it leaves to be bounded. It multiplies no instance out, so
    what it needs stays near the goal. After each round a new problem tries all that has been chosen.
    """
    plain = (facts.from_knowledge, facts.from_operators, facts.from_written_signs, from_closed_forms)
    scout, chosen = Problem(scope, effort, most_premises=_MOST_PREMISES), list[Theorem]()
    scout.deny(goal)
    if not scope.ledger.premises:  # a lone claim's few hypotheses are there to be used
        for hypothesis in scope.context.hypotheses[:_MOST_PREMISES]:
            scout.pool.add(hypothesis.formula, 2)
    for detours in _DETOURS:
        scout.grow(plain)
        for fact in scout.facts:
            scout.pool.add(fact.formula or goal, _REACH)
        if not (more := list(_instances(scout, 2, detours))):
            continue
        problem = Problem(scope, effort, most_premises=_MOST_PREMISES)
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
    """The best instances that stay among the known atoms, and the best few that do not.

    Each comes with the bounds that it leaves to be found, and its distance from the goal.
    """
    waiting = _candidates(problem, tier)
    needed = {(atom, side): distance for (atom, _, side), distance in reversed(problem.needs.items())}
    known = {*problem.atoms, *(atom for fact in problem.facts for atom in fact.inequality.polynomial.atoms)}
    direct = [c for c in waiting if all(atom in known for atom, _ in c.bounds)]
    for group, room in ((direct, _MOST_DIRECT), ([c for c in waiting if c not in direct], detours)):
        for candidate, distance in _in_turn(group, needed, known):
            if not room:
                break
            waiting.remove(candidate)
            effort = LINEAR if group is direct and not distance else QUICK  # for its hypotheses
            if theorem := instance(problem.scope, lemma_entry(candidate.lemma.name), candidate.values, effort):
                room -= 1
                _mark(problem, theorem)
                met = {atom for atom, side in candidate.bounds if (atom, side) in needed}
                yield theorem, [(atom, -side) for atom, side in candidate.bounds if atom not in met], distance


def _in_turn(group: list[_Candidate], needed: dict[_Bound, int], known: set[Term]) -> list[tuple[_Candidate, int]]:
    """Those that give a needed bound. The bounds take turns, nearest first, so that none crowds out the others."""

    def cost(candidate: _Candidate) -> int:
        return 2 * candidate.lemma.tier + sum((b[0] not in known) - (b in needed) for b in candidate.bounds)

    queues: dict[_Bound | None, list[_Candidate]] = {}
    for candidate in sorted(group, key=cost):
        if (met := [bound for bound in candidate.bounds if bound in needed]) or not candidate.bounds:
            served = max(met, key=lambda bound: (bound[0].size, -needed[bound]), default=None)
            queues.setdefault(served, []).append(candidate)
    turns = [(c, needed[bound] if bound else 1, k) for bound, queue in queues.items() for k, c in enumerate(queue)]
    return [(candidate, distance) for candidate, distance, _ in sorted(turns, key=lambda turn: turn[1] + turn[2])]


def _mark(problem: Problem, theorem: Theorem) -> None:
    """A logarithm or a power that only a lemma brought in triggers nothing, or the bounds on them would never end."""
    for part in closed_parts(theorem.formula):
        if part is theorem.formula or (part.op in _ELEMENTARY and part not in problem.pool.terms):
            problem.state["from a lemma", part] = None


def _candidates(problem: Problem, tier: int) -> list[_Candidate]:
    """The instances that have been triggered and not yet tried."""
    waiting: list[_Candidate] = problem.state.setdefault("lemmas", [])  # type: ignore[assignment]
    respell(problem, _REACH)
    near = [term for term, distance in problem.pool.terms.items() if distance <= _REACH and term.free]
    near += [theorem.formula for theorem in problem.matrix_facts]
    near += [entry.conclusion for entry in general(problem.scope) if entry.conclusion.op in PROPERTIES]
    pool = Pool()
    for term in near:
        if ("from a lemma", term) not in problem.state and not (term.op is ops.power and term.args[1].is_number):
            pool.terms[term] = 0
            for head in (term.op, ops.eigenvalue) if term.op in (ops.lambda_max, ops.lambda_min) else (term.op,):
                pool.by_head.setdefault(head, []).append(term)
    for lemma in lemmas.statements():
        for values in islice(triggered(problem, lemma, pool), _MOST_MATCHES) if lemma.tier <= tier else ():
            differences = _differences(problem.scope, lemma, values)
            if not differences or not problem.once(lemma.name, frozenset(p.frozen for p in differences)):
                continue
            if not is_scalar_relation(lemma.conclusion):
                waiting.append(_Candidate(lemma, values, []))
            elif bounds := dict.fromkeys(bound for part in differences for bound in _bounds(problem.scope, part)):
                waiting.append(_Candidate(lemma, values, list(bounds)))
    return waiting


def triggered(problem: Problem, lemma: lemmas.Statement, pool: Pool) -> Iterator[Values]:
    variables = lemma.variables

    def extend(patterns: Sequence[Term], values: Values) -> Iterator[Values]:
        if not patterns:
            yield values
            return
        for term in pool.like(patterns[0], variables)[:12]:
            if patterns[0].op.binds and not operators_in(patterns[0]) & _RIGID <= operators_in(term):
                continue
            if problem.once(lemma.name, patterns, term, *values.values()) or len(patterns) > 1:
                for found in matches(problem.scope, variables, patterns[0], term, values):
                    yield from extend(patterns[1:], found)

    for patterns in lemma.triggers:
        sizes = [len(pool.like(pattern, variables)[:12]) for pattern in patterns]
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
            if atom.args and atom.free and (atom.op is not ops.apply or atom.args[-1].type != INTEGER):
                yield atom, side
            for inside in argument_of(scope, atom) if is_bracket(atom) else ():
                yield from _bounds(scope, inside.scaled(side))
