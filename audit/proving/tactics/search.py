"""Which tactics are tried on which goal, cheapest first."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from audit.proving import analysis
from audit.proving.kernel import Effort, Failure, Scope, Theorem
from audit.proving.polynomials import UNIT
from audit.proving.rules import arithmetic, logic, signs, sums
from audit.proving.rules import matrices as matrix_rules
from audit.proving.tactics import extrema, facts, matrices, nonlinear, structure, summing
from audit.proving.tactics.common import FULL, LINEAR, QUICK, STRONG, Tactic, first, gap, maybe
from audit.proving.tactics.definitions import is_stepwise
from audit.proving.tactics.knowledge import Pool, by_library, general, instance, look_up, nearby
from audit.proving.tactics.library import by_lemmas, from_lemmas
from audit.proving.tactics.linear import Problem, Source
from audit.proving.tactics.views import View
from audit.terms import INTEGER, ShapeError, Term, ops

_COMPOUND = (ops.conjunction, ops.disjunction, ops.implies, ops.forall, ops.TRUE.op)


@dataclass(frozen=True)
class Strategy(View):
    def prove(self, scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
        try:
            return self._prove(scope, goal, effort)
        except ShapeError:  # a tactic guessed a term that does not exist
            return None

    def _prove(self, scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
        if goal in scope.assumed:
            return logic.assumed(scope, goal)
        if goal.op in _COMPOUND:
            return first((_stated, logic.introduce, *([_by_induction_on] if effort == FULL else [])), scope, goal, effort)
        scope.require_defined(goal, effort)
        if goal.op is ops.is_defined:
            return first(_definedness(scope, goal.args[0]), scope, goal, effort)
        tactics = _tactics(goal)
        if effort < STRONG or scope.notes.get("viewed") or goal.op not in logic.RELATIONS:
            return next(filter(None, (first(tactics[level], scope, goal, Effort(level)) for level in range(effort + 1))), None)
        if found := first(tactics[QUICK], scope, goal, QUICK):
            return found
        views = [scope.searched_by(view) for view in self.fitted(scope, goal)]
        for level in Effort:
            for viewed in views if level <= effort else ():
                if (level or viewed is not scope) and (found := _in_view(viewed, tactics[level], goal, level)):
                    return found
        return None


def _in_view(scope: Scope, tactics: tuple[Tactic, ...], goal: Term, effort: Effort) -> Theorem | None:
    """Subgoals in the same scope keep the view."""
    outer, scope.notes["viewed"] = scope.notes.get("viewed"), True
    try:
        return first(tactics, scope, goal, effort) if scope.is_defined(goal, STRONG) else None
    finally:
        scope.notes["viewed"] = outer


def _stated(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """The goal, word for word."""
    for entry in general(scope) if goal.op not in (ops.TRUE.op, ops.conjunction) else ():
        if entry.conclusion is goal and not entry.variables and (effort or not entry.costly):
            if found := instance(scope, entry, {}, QUICK):
                return found
    return None


def _by_induction_on(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    return None


def _definedness(scope: Scope, term: Term) -> list[Tactic]:
    def by_declaration(scope: Scope, goal: Term, effort: Effort) -> Theorem:
        return logic.defined_by_declaration(scope, term, effort)

    if term.op is ops.apply and scope.context.is_recursive(term.args[0]):
        return [structure.recursion_is_defined, _assumed_defined]
    if term.op is ops.apply or term.is_symbol:
        return [by_declaration]
    if term.op in sums.EXTREMA:
        return [extrema.existence]
    return [lambda scope, goal, effort: sums.converges(scope, term), *analysis.DEFINEDNESS]


def _assumed_defined(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    from audit.proving.tactics.knowledge import concluding

    return concluding(scope, general(scope), goal, QUICK)


def _with_terms(sources: tuple[Source, ...]) -> tuple[Source, ...]:
    def under_sums(problem: Problem) -> None:
        summing.from_terms(problem, everything)

    everything = (*sources, under_sums)
    return everything


def _from_analysis(problem: Problem) -> None:
    for atom in list(problem.atoms):
        if problem.once("analysis", atom):
            for source in analysis.FACTS:
                for theorem in maybe(lambda: list(source(problem.scope, atom))) or ():  # noqa: B023
                    facts.add_all(problem, theorem)


_QUICK_SOURCES = (facts.from_knowledge, facts.from_operators, facts.from_written_signs, facts.from_monotonicity, facts.from_logarithms)
_LINEAR_SOURCES = (
    *_QUICK_SOURCES, facts.from_images, facts.from_extrema, extrema.from_closed_forms, matrices.from_matrix_facts,
    summing.from_ranges,
)  # fmt: skip


def _linear(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    problem = scope.notes["problem", goal] = Problem(scope, effort)
    problem.deny(goal)
    return problem.certificate(goal) or problem.solve(goal, _with_terms(_LINEAR_SOURCES) if effort else _QUICK_SOURCES, 5 if effort else 4)


def _strong(tier: int) -> Tactic:
    """Go on with the linear problem, now with the lemmas up to a tier, and then ask nlsat."""

    def tactic(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
        problem = scope.notes.get(("problem", goal))
        if problem is None:
            return None
        problem.effort = effort
        sources = (*_LINEAR_SOURCES, _from_analysis)
        if tier >= 0:
            sources += (partial(from_lemmas, tier=tier), *([matrices.from_eigenvalues] if tier else []))
        return problem.solve(goal, _with_terms(sources), 3) or nonlinear.by_polynomials(problem, goal)

    return tactic


def _by_signs(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    if goal.args[1].type == INTEGER and goal.args[1].op is ops.add:
        return None
    return signs.by_signs(scope, goal)


def _constant(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    from flint import fmpq

    return arithmetic.combination(scope, goal, [(None, fmpq(1), UNIT)]) if gap(scope, goal).value is not None else None


def _strictly(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    differ = goal.op is ops.lt and any(entry.conclusion.op is ops.ne for entry in general(scope))
    return arithmetic.strictly(scope, goal) if differ else None


def _identity(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    return arithmetic.identity(scope, goal)


def _congruence(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    a, b = map(scope.simplified, goal.args)
    if a.op is not b.op or a.op in (ops.add, ops.mul, ops.div, ops.neg):
        return None
    return logic.restated(scope, goal, logic.congruence(scope, a, b, effort))


def _witness(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    points = Pool([goal, *scope.variables, *scope.context.declared]).points(goal.args[0]) if goal.op is ops.exists else []
    return next(filter(None, (maybe(logic.witnessed, scope, goal, x, effort) for x in points[:6])), None)


def _tactics(goal: Term) -> tuple[tuple[Tactic, ...], ...]:
    """What to try at each effort."""
    structural = (structure.by_induction, structure.by_cases)
    if goal is ops.FALSE:
        return (), (), (), ()
    if goal.op not in logic.RELATIONS:
        return (look_up, logic.introduce, structure.invariant, _witness), (look_up, logic.introduce), (logic.introduce, _witness), (logic.introduce,)
    if goal.op is ops.ne:
        quick = (look_up, arithmetic.distinct) if goal.args[0].type.is_scalar else (look_up,)
        return quick, (arithmetic.distinct,), (arithmetic.distinct, *analysis.TACTICS), ()
    if goal.op in matrix_rules.LOEWNER:
        return (
            (_stated, _by_signs, look_up, matrices.order_by_parts, structure.invariant, matrices.definite_by_determinant),
            (look_up, matrices.order_by_parts, matrix_rules.by_quadratic_forms),
            (by_library, matrices.by_eigenvalues, matrix_rules.by_quadratic_forms),
            structural,
        )
    if not goal.args[0].type.is_scalar:
        if goal.args[0] is goal.args[1].T and (goal.args[1].is_symbol or goal.args[1].op is ops.apply):
            return (matrices.symmetry, structure.invariant), (matrices.symmetry,), (), ()
        return (
            (_identity,),
            (look_up, matrices.cancel_inverses),
            (by_library, matrices.by_eigenvalues, matrix_rules.entrywise, *analysis.TACTICS),
            structural,
        )
    if goal.op is ops.eq:
        return (
            (_identity, _stated, arithmetic.antisymmetry),
            (look_up, _congruence, nonlinear.by_images, arithmetic.antisymmetry),
            (by_library, *analysis.TACTICS, _congruence, arithmetic.antisymmetry),
            (*structural, arithmetic.antisymmetry),
        )
    return (
        (_constant, _stated, _by_signs, _linear, nonlinear.by_factors, _strictly, structure.invariant),
        (_linear, nonlinear.by_images, extrema.every_member),
        (by_library, by_lemmas, *analysis.TACTICS, _strong(-1), _strong(0), _strong(1), nonlinear.by_factors, nonlinear.by_images, extrema.every_member, summing.termwise, _strong(2)),
        (*structural, summing.termwise),
    )
