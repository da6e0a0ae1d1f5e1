"""From a claim and its premises to a proof that the kernel accepts, or to what is missing."""

import sys
from collections.abc import Sequence
from dataclasses import replace

from audit.claims import Claim, Context, Declaration, Judgement
from audit.claims.results.proofs import Proof, Stuck
from audit.proving import analysis
from audit.proving.derivations import describe
from audit.proving.kernel import Effort, Failure, OutOfSteps, Scope, Theorem
from audit.proving.ledger import Ledger
from audit.proving.rules.instances import statement
from audit.proving.tactics.events import by_events
from audit.proving.tactics.search import Strategy
from audit.terms import Term, latex, ops

STEPS = 80_000
_DEEPEST_CALLS = 20_000


def prove(claim: Claim, premises: Sequence[Claim] = (), *, steps: int = STEPS) -> Proof | Stuck:
    judgement = claim.judgement
    if judgement.conclusion.op in ops.ORDERS:
        return analysis.prove_growth(claim, premises)
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _DEEPEST_CALLS))
    premises = [p for p in premises if p.id != claim.id and p.judgement.conclusion.op not in ops.ORDERS]
    scope = Scope(_extended(judgement.context, premises), Strategy(), Ledger(steps, premises))
    try:
        outcome = _derive(scope, judgement)
    except OutOfSteps:
        return Stuck(f"No derivation was found within {steps:,} steps.")
    return describe(outcome) if isinstance(outcome, Theorem) else outcome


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
        scope.require_defined(goal, Effort.STRONG)
    except Failure as failure:
        return Stuck(f"It remains to show that both sides are defined: ${_shown(failure)}$.")
    found = (by_events(scope, goal) if judgement.chance else None) or scope.attempt(goal, Effort.FULL)
    if found is None or found.formula is not goal or not scope.admits(found):
        return Stuck("No derivation was found.")
    return found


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
        return ops.is_infinite(low) or ops.is_infinite(high) or (low.is_number and high.is_number and low.rational < high.rational)
    if collection.op in (ops.cube, ops.finite_subsets):
        return _has_a_member(collection.args[0])
    return collection.op in (ops.matrices, ops.symmetric_matrices, ops.semidefinite_matrices, ops.definite_matrices)
