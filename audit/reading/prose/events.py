"""The events that a document has established, and which of them a later claim may rely on."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from audit.claims import Chance, Claim, Context, Event, Judgement
from audit.reading.prose.passages import Scope
from audit.terms import ONE, Term, operators_in, ops


class _Established(NamedTuple):
    event: Event
    scope: Scope
    context: Context
    draws: set[Term]
    in_words: bool


class Events:
    def __init__(self) -> None:
        self._established: list[_Established] = []

    def establish(self, claim: Claim, scope: Scope) -> None:
        judgement = claim.judgement
        stated = _event_and_chance(judgement)
        if stated is None or claim.expected:
            return
        conclusion, chance = stated
        if chance.direction == "at most":
            event = Event(claim.id, ops.negation(conclusion), chance.bound, judgement.variables, judgement.conditions)
        else:
            event = Event(claim.id, conclusion, _complement(chance.bound), judgement.variables, judgement.conditions)
        draws = _draws(judgement.context, event.formula)
        self._established.append(_Established(event, scope, judgement.context, draws, judgement.chance is not None))

    def may_serve(self, judgement: Judgement) -> bool:
        return bool(self._established) and not judgement.chance and is_about_outcomes(judgement)

    def rely(self, judgement: Judgement, scope: Scope, in_force: Context, *, speaks_of_event: bool) -> Judgement:
        """The judgement on the events in force.

        Only where the text speaks of an event does a theorem's statement rely on those of others, or any claim on
        one whose probability is bounded in a formula. A lemma's event is known only where its hypotheses hold.
        """
        draws = _draws(judgement.context, judgement.formula)
        around, proves = set(scope.outwards()), scope.proves
        usable = [
            found
            for found in self._established
            if found.draws & draws
            and found.scope not in proves
            and (found.scope in around or found.scope.kind != "proof")
            if found.scope is scope or scope.kind != "theorem" or speaks_of_event
        ]
        declared = in_force.declared | judgement.context.declared
        events = []
        for found in [found for found in usable if found.in_words] or usable * speaks_of_event:
            if all(declared.get(symbol, own) == own for symbol, own in found.context.declared.items()):
                declared |= found.context.declared
                lapsed = [h.formula for h in found.context.hypotheses if h not in in_force.hypotheses]
                events.append(replace(found.event, conditions=(*lapsed, *found.event.conditions)))
        context = replace(in_force, declarations=tuple(declared.values()))
        return replace(judgement, context=context, events=tuple(events))


def is_about_outcomes(judgement: Judgement) -> bool:
    """Whether it is about random quantities themselves, and not their probabilities or means."""
    is_random = judgement.context.is_random(judgement.formula)
    return is_random and operators_in(judgement.conclusion).isdisjoint(ops.AVERAGES)


def _event_and_chance(judgement: Judgement) -> tuple[Term, Chance] | None:
    match judgement.conclusion:
        case _ if judgement.chance:
            return judgement.conclusion, judgement.chance
        case Term(ops.le | ops.lt, (Term(ops.probability, (event,)), bound)) if not judgement.context.is_random(bound):
            return event, Chance(bound, "at most")
        case Term(ops.le | ops.lt, (bound, Term(ops.probability, (event,)))) if not judgement.context.is_random(bound):
            return event, Chance(bound)
    return None


def _draws(context: Context, term: Term) -> set[Term]:
    reached = [context.declared[symbol] for symbol in context.reach(term.free) if symbol in context.declared]
    if any(declaration.adaptive and declaration.kind == "free" for declaration in reached):
        reached = list(context.declarations)
    return {declaration.symbol for declaration in reached if declaration.kind == "random"}


def _complement(chance: Term) -> Term:
    match chance:
        case Term(ops.add, (one, rest)) if one is ONE and (rest.is_number or rest.op is ops.neg):
            return -rest if rest.is_number else rest.args[0]
    return 1 - chance
