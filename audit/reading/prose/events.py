"""The events that a document has established, and which of them a later claim may rely on."""

from __future__ import annotations

from dataclasses import dataclass, replace

from audit.claims import Claim, Context, Event, Judgement
from audit.reading.prose.passages import Scope
from audit.terms import ONE, Term, ops, subterms

_AVERAGES = (ops.probability, ops.expectation, ops.expectation_given)


@dataclass
class _Established:
    event: Event
    scope: Scope
    context: Context
    draws: set[Term]


class Events:
    def __init__(self) -> None:
        self._established: list[_Established] = []

    def establish(self, claim: Claim, scope: Scope) -> None:
        judgement = claim.judgement
        if judgement.chance is None or claim.expected:
            return
        conclusion, failure = judgement.conclusion, _complement(judgement.chance.bound)
        if judgement.chance.direction == "at most":
            conclusion, failure = ops.negation(conclusion), judgement.chance.bound
        event = Event(claim.id, conclusion, failure, judgement.variables, judgement.conditions)
        self._established.append(
            _Established(event, scope, judgement.context, _draws(judgement.context, event.formula))
        )

    def rely(self, judgement: Judgement, scope: Scope, *, cites_event: bool) -> Judgement:
        """The judgement on the events in force. A theorem's statement relies on others' only if it says so."""
        if judgement.chance or not self._established or any(t.op in _AVERAGES for t in subterms(judgement.conclusion)):
            return judgement
        draws = _draws(judgement.context, judgement.formula)
        around, proves = set(scope.outwards()), scope.proves
        usable = [
            found
            for found in self._established
            if found.draws & draws and found.scope not in proves
            if found.scope is scope
            or ((scope.kind != "theorem" or cites_event) and (found.scope in around or found.scope.kind != "proof"))
        ]
        declared = dict(judgement.context.declared)
        events = []
        for found in usable:
            if all(declared.get(symbol, own) == own for symbol, own in found.context.declared.items()):
                declared |= found.context.declared
                events.append(found.event)
        context = replace(judgement.context, declarations=tuple(declared.values()))
        return replace(judgement, context=context, events=tuple(events))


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
