"""Claims that hold with some probability: the conclusion must follow from events whose failures add up to no more."""

from collections.abc import Iterator
from functools import partial, reduce
from itertools import combinations

from audit.claims import Judgement
from audit.proving.kernel import Scope, Theorem
from audit.proving.rules import chance, logic
from audit.proving.rules.logic import averages_in
from audit.proving.tactics.common import FULL, LINEAR, STRONG, maybe
from audit.proving.tactics.knowledge import general, instance
from audit.proving.tactics.replacing import concluded, given
from audit.terms import ONE, Term, ops

_MOST_EVENTS = 3


def _event_of(judgement: Judgement) -> Term:
    """What a claim with a chance says is likely, for all values of its variables at once."""
    assert judgement.chance
    likely = judgement.conclusion if judgement.chance.direction == "at least" else logic.opposite(judgement.conclusion)
    return Judgement(judgement.context, likely, judgement.variables, judgement.conditions).formula


def _accounts(scope: Scope, event: Term) -> Iterator[Theorem]:
    """What relates the chance of an event to those that the premises bound."""
    if found := maybe(chance.complement, scope, event):
        yield found
    if event.op is ops.forall and (found := maybe(chance.union_over, scope, event)):
        yield found


def by_events(scope: Scope, goal: Term) -> Theorem | None:
    """For `bound ≤ P(conclusion)` or `P(conclusion) ≤ bound`."""
    at_least = goal.args[1].op is ops.probability
    stated = goal.args[at_least].args[0]
    conclusion = stated if at_least else logic.opposite(stated)
    premises = [claim.judgement for claim in scope.ledger.premises.values()]
    events = list(dict.fromkeys(_event_of(judgement) for judgement in premises if judgement.chance))
    guards = list(dict.fromkeys(event.formula for judgement in premises for event in judgement.events))
    stated_chances = [entry for entry in general(scope) if averages_in(entry.conclusion) and not entry.variables]
    known = [theorem for entry in stated_chances if (theorem := instance(scope, entry, {}, LINEAR))]
    events.reverse()  # the latest event is usually the one that the others led up to
    for count in (*range(1, _MOST_EVENTS + 1), 0):
        for chosen in combinations(events, count):
            attempt = partial(_from_events, scope, goal, conclusion, chosen, guards, known)
            found: Theorem | None = scope.ledger.within(scope.ledger.steps * 3 // 4, maybe, attempt)
            if found:
                return found
    return None


def _from_events(
    scope: Scope, goal: Term, conclusion: Term, events: tuple[Term, ...], guards: list[Term], known: list[Theorem]
) -> Theorem | None:
    bound = reduce(lambda rest, event: rest - (1 - ops.probability(event)), events, ONE)
    facts = [theorem for event in (conclusion, *events) for theorem in _accounts(scope, event)]
    facts += [t for t in known if any(ops.probability(event) in t.formula.args for event in events)]
    is_at_least = goal.args[1].op is ops.probability
    enough = ops.le(goal.args[0] if is_at_least else 1 - goal.args[1], bound)
    affordable = maybe(given, scope, enough, facts, LINEAR) or (events and maybe(given, scope, enough, facts, STRONG))
    if not affordable:
        return None
    inner = scope.sure
    for event in events:
        inner = inner.assuming(event)
    for guard in guards if events else ():  # the events that premises hold on may follow from those chosen
        inner.attempt(guard, LINEAR)
    if not inner.attempt(conclusion, FULL):
        return None
    joined = affordable, chance.union_bound(scope, conclusion, events, FULL)
    return concluded(scope, goal, *joined) if is_at_least else given(scope, goal, [*joined, *facts], LINEAR)
