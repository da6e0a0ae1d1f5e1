"""From a claim and its premises to a proof that the kernel accepts, or to what is missing."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from audit.claims import Claim, Context, Declaration, Judgement
from audit.claims.results.proofs import Proof, Step, Stuck
from audit.memory import without_collection
from audit.proving import STEPS, analysis
from audit.proving.derivations import describe, what_is_missing
from audit.proving.kernel import Effort, Failure, OutOfSteps, Scope, Theorem
from audit.proving.ledger import Ledger
from audit.proving.outcomes import chosen_after_the_draws, is_about_an_outcome
from audit.proving.premises import nearest_first
from audit.proving.rules.instances import statement
from audit.proving.sizes import with_positive_sizes
from audit.proving.tactics.common import maybe, reviewed
from audit.proving.tactics.events import by_events
from audit.proving.tactics.search import Strategy
from audit.proving.tactics.worlds import keep_to
from audit.terms import Term, latex, ops

_TO_EXPLAIN, _DIRECT_STEPS = 100, 20_000
_CONSTANTS = (2, 20)  # an induction needs a tight one, and other bounds a generous one
_DEEPEST_CALLS = 20_000


def prove(claim: Claim, premises: Sequence[Claim] = (), *, steps: int = STEPS) -> Proof | Stuck:
    claim, premises = with_positive_sizes(claim), list(map(with_positive_sizes, premises))
    judgement = claim.judgement
    if (chosen := chosen_after_the_draws(judgement)) is not None:
        cause = f"A hypothesis lets ${latex(chosen)}$ depend on the draws, so no average may hold it fixed."
        return Stuck(f"{cause} Use `define`.")
    if judgement.conclusion.op in ops.ORDERS:
        from audit.proving.rules.growth import prove_growth

        rate = prove_growth(claim, premises)
        return rate if premises or isinstance(rate, Proof) else _by_a_constant(claim, steps) or rate
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _DEEPEST_CALLS))
    premises = [p for p in premises if p.id != claim.id and p.judgement.conclusion.op not in ops.ORDERS]
    context = _extended(judgement.context, premises)
    supposed = [h for h in context.hypotheses if is_about_an_outcome(context, h.formula)]
    context = replace(context, hypotheses=tuple(h for h in context.hypotheses if h not in supposed))
    scope = Scope(context, Strategy(), Ledger(steps, premises))
    scope.shared["ranks"] = _ranks(claim, premises)
    try:
        with np.errstate(all="ignore"), without_collection():  # the floats that steer the search may be undefined
            keep_to(scope, [statement(premise.judgement) for premise in premises if premise.refuted])
            outcome = _derive(reduce(Scope.granting, (h.formula for h in supposed), scope), judgement)
    except OutOfSteps:
        return Stuck(f"No derivation was found within {steps:,} steps.")
    return describe(outcome) if isinstance(outcome, Theorem) else outcome


def _by_a_constant(claim: Claim, steps: int) -> Proof | None:
    """A rate follows from the inequalities that it stands for, with a number for the hidden constant."""
    from audit.proving.rules.growth import spelt_out

    for constant in _CONSTANTS:
        explicit = spelt_out(claim.judgement, constant)
        outcome = explicit and prove(replace(claim, judgement=explicit), steps=steps // len(_CONSTANTS))
        if isinstance(outcome, Proof):
            rate = Step("and so", latex(claim.judgement.conclusion))
            return replace(outcome, steps=(*outcome.steps, rate), trusted=(*outcome.trusted, "growth"))
    return None


def _ranks(claim: Claim, premises: Sequence[Claim]) -> dict[str, int]:
    context = claim.judgement.context
    events = {e.claim: Claim(e.claim, Judgement(context, e.formula)) for e in claim.judgement.events}
    others = [*events.values(), *(premise for premise in premises if premise.id not in events)]
    return {other.id: len(others) for other in others} | {
        o.id: rank for rank, o in enumerate(nearest_first(claim, others))
    }


def _derive(scope: Scope, judgement: Judgement) -> Theorem | Stuck:
    for event in judgement.events if judgement.chance is None else ():
        scope = scope.granting(event.formula, event.claim)
    goal = statement(replace(judgement, events=()))
    try:
        while goal.op in (ops.forall, ops.implies):
            scope.require_defined(goal.args[goal.op is ops.forall], Effort.STRONG)
            if goal.op is ops.implies:
                scope, goal = scope.assuming(goal.args[0]), goal.args[1]
            else:
                scope, variable = scope.fix(goal.args[1])
                goal = goal.at(variable)
        if scope.ledger.premises:  # they seldom bear on definedness, and only distract from it
            bare = reviewed(scope, sees_premises=False)
            scope.ledger.within(scope.ledger.steps // 2, bare.is_defined, goal, Effort.STRONG)
        scope.require_defined(goal, Effort.STRONG)
    except Failure as failure:
        return Stuck(f"It remains to show that both sides are defined: ${_shown(failure)}$.")
    found = scope.ledger.within(scope.ledger.steps - _TO_EXPLAIN, _search, scope, goal, judgement)
    if found is None or found.formula is not goal or not scope.admits(found):
        return what_is_missing(scope, goal, judgement)
    return found


def _search(scope: Scope, goal: Term, judgement: Judgement) -> Theorem | None:
    if judgement.chance:
        found = None
        if not any(premise.judgement.chance for premise in scope.ledger.premises.values()):
            found = scope.ledger.within(_DIRECT_STEPS, maybe, analysis.through_bounds, scope, goal, Effort.STRONG)
        if found := found or by_events(scope, goal):
            return found
    return scope.attempt(goal, Effort.FULL)


def _shown(failure: Failure) -> str:
    return latex(failure.args[0]) if isinstance(failure.args[0], Term) else str(failure)


def _extended(context: Context, premises: Sequence[Claim]) -> Context:
    """With those further symbols of the premises that can be added without assuming anything."""
    declared = dict(context.declared)
    for premise in premises:
        for declaration in premise.judgement.context.declarations:
            if declaration.symbol not in declared and _is_harmless(declaration):
                declared[declaration.symbol] = declaration
    while stray := [x for x, d in declared.items() if x not in context.declared and not d.mentions <= declared.keys()]:
        for symbol in stray:
            del declared[symbol]
    return replace(context, declarations=tuple(declared.values()))


def _is_harmless(declaration: Declaration) -> bool:
    """Whether some value fits the declaration, whatever the other symbols are."""
    return declaration.kind == "defined" or (declaration.kind == "free" and _has_a_member(declaration.body))


def _has_a_member(collection: Term) -> bool:
    if collection.op in (*ops.INTERVALS, ops.integer_range):
        low, high = collection.args
        return (
            ops.is_infinite(low)
            or ops.is_infinite(high)
            or (low.is_number and high.is_number and low.rational < high.rational)
        )
    if collection.op in (ops.cube, ops.finite_subsets):
        return _has_a_member(collection.args[0])
    return collection.op in (ops.matrices, ops.symmetric_matrices, ops.semidefinite_matrices, ops.definite_matrices)
