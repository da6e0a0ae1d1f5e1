"""Inequalities between numbers: one linear problem, fed by more and more sources of facts."""

from functools import partial

from flint import fmpq

from audit.claims import Context
from audit.proving import analysis
from audit.proving.kernel import Effort, Scope, Theorem
from audit.proving.polynomials import UNIT
from audit.proving.rules.arithmetic import combination
from audit.proving.rules.oracle import by_nlsat
from audit.proving.tactics import extrema, facts, images, matrices, norms, summing
from audit.proving.tactics.common import gap, maybe
from audit.proving.tactics.definitions import unfolded
from audit.proving.tactics.knowledge import known
from audit.proving.tactics.library import from_lemmas
from audit.proving.tactics.linear import ABOVE, BELOW, HORIZONS, Problem, Source
from audit.proving.tactics.nonlinear import by_polynomials
from audit.terms import Term, ops, subterms

_MOST_FACTS = 20
_QUICK = (
    facts.from_knowledge, facts.from_operators, facts.from_written_signs, images.from_monotonicity,
    images.from_logarithms,
)  # fmt: skip
_LINEAR = (
    *_QUICK, images.from_images, extrema.from_attainment, extrema.from_closed_forms, matrices.from_matrix_facts,
    matrices.from_known_orders, norms.from_norms, analysis.from_outcomes,
)  # fmt: skip


def _also_under_sums(*sources: Source) -> tuple[Source, ...]:
    def under_sums(problem: Problem) -> None:
        summing.from_terms(problem, everything)

    everything = (*sources, under_sums, summing.from_ranges)
    return everything


def _from_analysis(problem: Problem) -> None:
    for atom in [atom for atom in problem.atoms if problem.once("analysis", atom)]:
        for source in analysis.FACTS:
            for theorem in maybe(list, source(problem.scope, atom)) or ():
                facts.add_all(problem, theorem)


def _problem(scope: Scope, goal: Term, effort: Effort, name: object = Problem) -> Problem:
    """A harder attempt goes on from where the last one of that name stopped."""
    problem: Problem | None = scope.notes.get((name, goal)) if effort else None
    if problem is None or problem.interrupted:
        problem = Problem(scope, effort)
        problem.horizon = HORIZONS[0 if effort else -1]
        problem.deny(goal)
    if effort:
        problem.effort, scope.notes[name, goal] = effort, problem
        scope.shared.setdefault((name, goal), problem)  # to say what was missing
    return problem


def constant(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    return combination(scope, goal, [(None, fmpq(1), UNIT)]) if gap(scope, goal).value is not None else None


def _widening(problem: Problem, goal: Term, sources: tuple[Source, ...], farthest: int) -> Theorem | None:
    for horizon in HORIZONS:
        if problem.horizon <= horizon <= farthest:
            problem.widen(horizon)
            if found := problem.solve(goal, sources, 3):
                return found
    return None


def _sums_in(context: Context, term: Term) -> list[Term]:
    return [part for part in subterms(unfolded(context, term)) if part.op in (ops.total, ops.product)]


def _outside_sums(scope: Scope, goal: Term, effort: Effort, farthest: int) -> Theorem | None:
    """Most steps combine earlier ones as they stand, and looking under each sum would only be in the way."""
    premises = [premise.judgement for premise in scope.ledger.premises.values()]
    if not premises or not _sums_in(scope.context, goal):
        return None
    is_summed = any(part.type.is_scalar for p in premises for part in _sums_in(p.context, p.conclusion))
    if not is_summed and any(atom.op is ops.total for atom in gap(scope, goal).atoms):
        return None
    return _widening(_problem(scope, goal, effort, _outside_sums), goal, _LINEAR, farthest)


def directly(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """Premises as they stand, or summed. Nothing else is looked at, so this is cheap however many there are."""
    if not scope.ledger.premises or all(x.type.is_scalar for x in goal.free):
        return None
    problem = _problem(scope, goal, effort, directly)
    problem.widen(HORIZONS[2])
    return problem.solve(goal, _also_under_sums(facts.from_knowledge, analysis.from_outcomes), 3)


def nearby_outside_sums(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    return _outside_sums(scope, goal, effort, HORIZONS[0])


def linear_outside_sums(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    return _outside_sums(scope, goal, effort, HORIZONS[1])


def nearby(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """Most goals need only the facts that bear on their own terms, so every view has this turn before any goes on."""
    return linear(scope, goal, effort, HORIZONS[0])


def linear(scope: Scope, goal: Term, effort: Effort, farthest: int = HORIZONS[-1]) -> Theorem | None:
    problem = _problem(scope, goal, effort)
    sources = _also_under_sums(*_LINEAR) if effort else _QUICK
    return problem.certificate(goal) or _widening(problem, goal, sources, farthest)


def polynomial(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    problem = _problem(scope, goal, effort)
    if found := _widening(problem, goal, _QUICK, HORIZONS[1]) or by_polynomials(problem, goal):
        return found
    return problem.solve(goal, _also_under_sums(*_LINEAR, _from_analysis), 2) or by_polynomials(problem, goal)


def with_lemmas(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    problem = _problem(scope, goal, effort)
    for tier in (1, 2):
        problem.widen(max(problem.horizon, HORIZONS[tier]))
        sources = _also_under_sums(*_LINEAR, _from_analysis, partial(from_lemmas, tier=tier), matrices.from_eigenvalues)
        if found := problem.solve(goal, sources, 3) or by_polynomials(problem, goal):
            return found
    return None


def absurdity(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """A plainly false goal follows only from assumptions that contradict each other, so all of them are looked at."""
    if goal is not ops.FALSE and gap(scope, goal).value is None:
        return None
    problem, stated = Problem(scope, effort), known(scope)
    for theorem in stated:
        problem.add(theorem)
    for fact in list(problem.facts):
        for key in fact.inequality.polynomial:
            problem.want(key, ABOVE, 0)
            problem.want(key, BELOW, 0)
    if found := problem.solve(goal, _QUICK, 3):
        return found
    theorems = [t for fact in problem.facts[:_MOST_FACTS] if not fact.derived and (t := fact.theorem)]
    return by_nlsat(scope, goal, theorems, 60_000) if goal is not ops.FALSE and theorems else None
