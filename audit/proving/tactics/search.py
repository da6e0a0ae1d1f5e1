"""Which tactics are tried on which goal, cheapest first."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from audit.proving import analysis
from audit.proving.kernel import Effort, Scope, Theorem
from audit.proving.rules import arithmetic, logic, signs, sums
from audit.proving.rules import matrices as matrix_rules
from audit.proving.rules.logic import averages_in
from audit.proving.tactics import (
    cancelling,
    extrema,
    inequalities,
    matrices,
    nonlinear,
    orders,
    perturbations,
    recurrences,
    squares,
    structure,
    summing,
)
from audit.proving.tactics.common import (
    FULL,
    LINEAR,
    QUICK,
    STRONG,
    Tactic,
    at_work,
    closed_parts,
    counting,
    first,
    gap,
    maybe,
)
from audit.proving.tactics.fingerprints import by_one_lemma
from audit.proving.tactics.knowledge import Pool, by_library, concluding, general, instance, look_up
from audit.proving.tactics.library import by_lemmas
from audit.proving.tactics.ranges import by_ranges, is_in_symbols
from audit.proving.tactics.views import View
from audit.proving.tactics.worlds import seems_false
from audit.terms import INTEGER, ShapeError, Term, operators_in, ops, subterms

Plan = list[tuple[Effort, Tactic]]
Try = tuple[Scope, Effort, Tactic]
_COMPOUND = (ops.conjunction, ops.disjunction, ops.implies, ops.forall, ops.TRUE.op)
_IN_ONE_VIEW = (
    by_one_lemma,
    nonlinear.by_common_factor,
    inequalities.directly,
    inequalities.nearby_outside_sums,
    inequalities.linear_outside_sums,
    structure.by_increments,
    structure.by_induction,
    structure.by_potential,
    recurrences.by_unrolling,
)
_LONG = (
    analysis.by_outcomes,
    analysis.by_the_past,
    cancelling.by_exponential,
    cancelling.by_first_order,
    cancelling.by_tangents,
    matrices.by_spectrum,
    summing.by_exchange,
    summing.termwise,
    nonlinear.by_common_factor,
    structure.by_increments,
    perturbations.by_products,
    orders.as_an_order,
)
_AMONG_PREMISES = (inequalities.directly, inequalities.nearby, inequalities.linear_outside_sums, inequalities.linear)
_AFTER_PREMISES = ((QUICK, inequalities.linear), (STRONG, by_one_lemma))
_UNKNOWN = (ops.apply, ops.entry)
_MEMBERS = 2  # of one family, whose signs may wait for each other
_SMALL = 16  # nodes in a goal that is tried as it stands, before any view
_ALLOWANCE, _SECOND_TRY = 7_000, 4  # steps for one tactic in one view, and how many times more it gets later


@dataclass(frozen=True)
class Strategy(View):
    def prove(self, scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
        try:
            if not effort and (claimed := signs.sign_claimed(goal)) and claimed[0].op is ops.apply:
                return self._sign_of_member(scope, goal, claimed[0].args[0])
            return self._prove(scope, goal, effort)
        except ShapeError:  # a tactic guessed a term that does not exist
            return None

    def _sign_of_member(self, scope: Scope, goal: Term, family: Term) -> Theorem | None:
        """With `r_{t+1} ≤ r_t` for all t, the sign of each member asks for that of the next, without end."""
        if at_work(scope, family) >= _MEMBERS and not scope.context.is_recursive(family):
            return first((_stated, look_up), scope, goal, QUICK)
        with counting(scope, family):
            return self._prove(scope, goal, QUICK)

    def _prove(self, scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
        if goal in scope.assumed:
            return logic.assumed(scope, goal)
        if is_in_symbols(goal) and scope.is_defined(goal) and (found := maybe(by_ranges, scope, goal)):
            return found
        if goal.op in logic.RELATIONS and goal.free and seems_false(scope, goal):
            return None
        if goal.op in _COMPOUND:
            return first((_stated, logic.introduce), scope, goal, effort)
        scope.require_defined(goal, effort)
        if goal.op is ops.is_defined:
            return first(_definedness(scope, goal.args[0]), scope, goal, effort)
        plan = _affordable(goal, effort)
        if effort < STRONG or scope.notes.get("viewed") or goal.op not in logic.RELATIONS:
            return next(filter(None, (maybe(tactic, scope, goal, level) for level, tactic in plan)), None)
        if goal.size < _SMALL and (found := first((t for level, t in plan if level == QUICK), scope, goal, QUICK)):
            return found
        return self._in_views(scope, goal, plan)

    def _in_views(self, scope: Scope, goal: Term, plan: Plan) -> Theorem | None:
        """Each tactic in each view, first on a small budget; those that ran out are tried again on larger ones."""
        views = [scope.searched_by(view) for view in self.fitted(scope, goal)]
        waiting = [
            (viewed, level, tactic)
            for level, tactic in plan
            for viewed in views
            if tactic not in _IN_ONE_VIEW or viewed is views[0]
        ]
        fullest = views[0] if scope.ledger.premises else None  # where the premises most likely suffice
        waiting = _premises_first(waiting, fullest) if fullest else waiting
        for again in (False, True):
            unfinished = []
            for viewed, level, tactic in waiting:
                if not again and _can_wait(goal, viewed, views, level):
                    unfinished += [(viewed, level, tactic)] * bool(scope.ledger.premises or scope.context.hypotheses)
                    continue
                steps = _allowance(tactic, level, viewed is fullest) * (_SECOND_TRY if again else 1)
                with counting(viewed, "viewed"):  # subgoals in the same scope keep the view
                    found = scope.ledger.within(steps, _tried, viewed, tactic, goal, level)
                if isinstance(found, Theorem):
                    return found
                unfinished += [] if found is False else [(viewed, level, tactic)]
            waiting = unfinished
        return None


def _premises_first(tries: list[Try], fullest: Scope) -> list[Try]:
    """Where premises are offered, the linear search among them goes before other views and some dear tactics."""
    linear = (fullest, LINEAR, inequalities.linear_outside_sums)
    end = tries.index(linear) + 1 if linear in tries else 0
    return sorted(tries[:end], key=lambda one: one[0] is not fullest or one[1:] in _AFTER_PREMISES) + tries[end:]


def _allowance(tactic: Tactic, level: Effort, is_promising: bool) -> int:
    """In a document most steps follow linearly from others. Calculus is long, but declines other goals at once."""
    if level == QUICK and tactic in (nonlinear.by_factors, inequalities.linear):
        return _ALLOWANCE // 4
    likely = is_promising and tactic in _AMONG_PREMISES
    return _ALLOWANCE * (3 if level == FULL or tactic in (*_LONG, *analysis.TACTICS) else 2 if likely else 1)


def _can_wait(goal: Term, viewed: Scope, views: list[Scope], level: Effort) -> bool:
    """A view that shows the goal as an earlier one does can differ only in what it makes of the facts."""
    return level > (QUICK if viewed.ledger.premises else LINEAR) and _shown_before(goal, viewed, views)


def _shown_before(goal: Term, viewed: Scope, views: list[Scope]) -> bool:
    return any(maybe(gap, viewed, goal) == maybe(gap, other, goal) for other in views[: views.index(viewed)])


def _tried(scope: Scope, tactic: Tactic, goal: Term, effort: Effort) -> Theorem | bool:
    try:
        return maybe(tactic, scope, goal, effort) or False
    except ShapeError:
        return False


@cache
def _affordable(goal: Term, effort: Effort) -> Plan:
    return [(level, tactic) for level, tactic in dict.fromkeys(_plan(goal, effort)) if level <= effort]


def _plan(goal: Term, effort: Effort) -> Plan:
    """The tactics for a goal, each with the effort that it takes."""

    def at(effort: Effort, *tactics: Tactic) -> Plan:
        return [(effort, tactic) for tactic in tactics]

    structural = at(FULL, structure.by_potential, structure.by_induction, structure.by_cases)
    if goal is ops.FALSE:
        return at(LINEAR, inequalities.absurdity)
    if goal.op not in logic.RELATIONS:
        return [
            *at(QUICK, look_up, logic.introduce, structure.invariant, _witness),
            *at(LINEAR, look_up),
            *at(max(effort, LINEAR), logic.introduce, _witness),
        ]
    scalar = goal.args[0].type.is_scalar
    if goal.op is ops.ne:
        return [
            *at(QUICK, look_up, *([arithmetic.distinct] if scalar else [])),
            *at(LINEAR, orders.by_neumann_series, arithmetic.distinct),
            *at(STRONG, orders.by_definiteness, arithmetic.distinct, *analysis.TACTICS),
        ]
    if goal.op in matrix_rules.LOEWNER:
        signs_first = (structure.invariant, _by_signs) if goal.args[0].op is ops.zeros else ()
        return [
            *at(QUICK, _stated, *signs_first, look_up, matrices.order_by_parts, structure.invariant),
            *([] if goal.args[1].op in (ops.add, ops.apply) else at(QUICK, matrices.definite_by_determinant)),
            *at(LINEAR, look_up, matrices.order_by_parts, matrix_rules.by_quadratic_forms),
            *at(STRONG, by_library, matrices.by_eigenvalues, matrix_rules.by_quadratic_forms, orders.by_congruence),
            *structural,
        ]
    if not scalar and goal.args[0] is goal.args[1].T and (goal.args[1].is_symbol or goal.args[1].op is ops.apply):
        return [*at(QUICK, structure.invariant, matrices.symmetry), *at(LINEAR, matrices.symmetry)]
    if not scalar:
        return [
            *at(QUICK, _identity),
            *at(LINEAR, look_up, matrices.cancel_inverses),
            *at(STRONG, by_library, matrices.by_eigenvalues, matrix_rules.entrywise, *analysis.TACTICS),
            *structural,
        ]
    if goal.op is ops.eq:
        return [
            *at(QUICK, _identity, _stated, *([arithmetic.antisymmetry] if goal.size < _SMALL else [])),
            *at(LINEAR, look_up, _congruence),
            *(at(FULL, summing.by_regrouping, summing.termwise) if _splits_a_sum(goal) else []),
            *at(STRONG, summing.by_regrouping),
            *(at(FULL, structure.by_induction) if _is_closed_form(goal) else []),
            *at(LINEAR, arithmetic.antisymmetry, nonlinear.by_images),
            *at(STRONG, by_library, *analysis.TACTICS),
            *structural,
            *at(STRONG, _congruence, arithmetic.antisymmetry),
            *at(FULL, arithmetic.antisymmetry),
        ]
    counts = any(part.op in (ops.total, ops.product, ops.if_else, ops.indicator) for part in subterms(goal))
    structural = structural[-1:] if ops.probability in operators_in(goal) else structural
    structural = structural if counts or ops.apply in operators_in(goal) else structural[::-1]  # cases first
    powers = any(x.op is ops.product or (x.op is ops.power and x.args[1].free) for x in goal.args)
    switches = any(part.op is ops.indicator for part in closed_parts(goal))
    nearby = [
        (LINEAR, inequalities.directly),
        *(at(STRONG, summing.termwise) if _are_like_sums(goal) else []),
        (LINEAR, inequalities.nearby_outside_sums),
        (STRONG, structure.by_increments),
        (STRONG, cancelling.by_tangents),
        (LINEAR, inequalities.nearby),
        (STRONG, structure.by_potential),
    ]
    taking_means = [(FULL, recurrences.by_unrolling), (LINEAR, inequalities.directly), (STRONG, analysis.by_the_past)]
    calculus = at(STRONG, *analysis.TACTICS)
    return [
        *at(QUICK, inequalities.constant, _stated, _by_signs, nonlinear.by_factors, inequalities.linear),
        *at(QUICK, structure.invariant),
        *(taking_means if averages_in(goal) else []),
        *([*calculus, (FULL, analysis.through_bounds)] if averages_in(goal) else []),  # which goes on where it stopped
        *at(STRONG, inequalities.absurdity, by_one_lemma, nonlinear.by_common_factor),
        *(at(FULL, structure.by_cases) if switches else []),
        *(at(FULL, nonlinear.by_images) if any(side.op is ops.product for side in goal.args) else []),
        *at(LINEAR, _monotone, *([nonlinear.by_images] if powers else [])),
        *(nearby if effort >= STRONG else []),
        *at(STRONG, analysis.by_outcomes),
        *at(LINEAR, inequalities.linear_outside_sums),
        *at(STRONG, squares.by_squares, cancelling.by_first_order, cancelling.by_exponential),
        *at(FULL, recurrences.by_unrolling),
        *(at(FULL, summing.by_regrouping, summing.termwise) if _splits_a_sum(goal) else []),
        *(at(STRONG, analysis.through_bounds) if _has_a_series(goal) else []),
        *(at(STRONG, summing.termwise, summing.by_exchange) if all(map(_is_a_sum, goal.args)) else []),
        *at(LINEAR, inequalities.linear),
        *at(STRONG, by_library, structure.by_both_signs, matrices.by_order, inequalities.polynomial),
        *at(STRONG, matrices.by_spectrum),
        *at(STRONG, perturbations.by_products),
        *([] if averages_in(goal) else calculus),
        *at(LINEAR, extrema.every_member),
        *at(STRONG, summing.termwise, by_lemmas, orders.as_an_order, cancelling.by_one_bound),
        *([] if powers else at(LINEAR, nonlinear.by_images)),
        *at(STRONG, _monotone, extrema.every_member),
        *(structural if counts else []),
        *at(STRONG, inequalities.with_lemmas),
        *([] if counts else structural),
        *at(STRONG, nonlinear.by_factors, nonlinear.by_images),
        *at(FULL, summing.termwise),
    ]


def _has_a_series(goal: Term) -> bool:
    """Whether a sum has terms that are a formula in its index."""
    return any(part.op is ops.total and operators_in(part).isdisjoint(_UNKNOWN) for part in closed_parts(goal))


def _is_a_sum(side: Term) -> bool:
    if side.op is ops.log:
        return side.args[0].op is ops.product or (side.args[0].op is ops.exp and _is_a_sum(side.args[0].args[0]))
    return side.op is ops.total or (side.op in (ops.add, ops.mul, ops.neg) and any(map(_is_a_sum, side.args)))


def _are_like_sums(goal: Term) -> bool:
    return all(side.op is ops.total for side in goal.args) and goal.args[0].args[1] is goal.args[1].args[1]


def _splits_a_sum(goal: Term) -> bool:
    """Whether the terms of a sum fall into cases."""
    present = operators_in(goal)
    switches = (ops.set_builder, ops.indicator, *((ops.greater, ops.lesser) if goal.op is ops.eq else ()))
    return ops.total in present and not present.isdisjoint(switches)


def _is_closed_form(equation: Term) -> bool:
    """Whether it says what a product or a sum comes to."""
    summed = [any(part.op is ops.total and part.type.is_scalar for part in closed_parts(x)) for x in equation.args]
    return ops.product in (side.op for side in equation.args) or summed[0] != summed[1]


def _definedness(scope: Scope, term: Term) -> list[Tactic]:
    if term.op is ops.apply and scope.context.is_recursive(term.args[0]):
        return [structure.recursion_is_defined, lambda scope, goal, _: concluding(scope, general(scope), goal, QUICK)]
    if term.op is ops.apply or term.is_symbol:
        return [lambda scope, _, effort: logic.defined_by_declaration(scope, term, effort)]
    if term.op in sums.EXTREMA:
        return [extrema.existence]
    return [lambda scope, *_: sums.converges(scope, term), *analysis.DEFINEDNESS]


def _stated(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """The goal, word for word."""
    for entry in general(scope) if goal.op not in (ops.TRUE.op, ops.conjunction) else ():
        if (
            entry.conclusion is goal
            and not entry.variables
            and (effort or not entry.costly)
            and (found := instance(scope, entry, {}, QUICK))
        ):
            return found
    return None


def _by_signs(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    is_index = goal.args[1].type == INTEGER and goal.args[1].op is ops.add
    return None if is_index or not signs.sign_claimed(goal) else signs.by_signs(scope, goal)


def _identity(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    return arithmetic.identity(scope, goal)


def _congruence(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    a, b = map(scope.simplified, goal.args)
    if a.op is not b.op or a.op in (ops.add, ops.mul, ops.div, ops.neg):
        return None
    return logic.restated(scope, goal, logic.congruence(scope, a, b, effort))


def _monotone(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    low, high = goal.args
    applies = goal.op is ops.le and low.op is high.op and low.op in (ops.log, ops.exp, ops.sqrt, ops.power)
    return arithmetic.monotone(scope, low, high, effort) if applies else None


def _witness(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    if goal.op is not ops.exists:
        return None
    points = Pool([goal, *scope.variables, *scope.context.declared]).points(goal.args[0])
    return next(filter(None, (maybe(logic.witnessed, scope, goal, x, effort) for x in points[:6])), None)
