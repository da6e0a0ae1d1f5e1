"""Which premises the prover is offered, and in which order.

An attempt is cached under all that it was offered. So the attempts go from few premises to many: a claim that an early
one derives is left alone by edits to everything else, and its verdict is still the one that a fresh run gives.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from audit.claims import Claim, Event, Span
from audit.claims.results.proofs import Proof, Stuck
from audit.proving import STEPS, loose_ends, select_premises
from audit.terms import INTEGER, ops
from audit.verdicts import engines
from audit.verdicts.records import Record, events_of, names_behind, on_events, with_events
from audit.verdicts.searching import Searcher
from audit.verdicts.workers import EngineFault, meanwhile

Patience = Literal["brief", "usual", "thorough"]  # the usual is brief where an argument draws on a slip
_FIRST_STEPS, _BRIEF_STEPS, _STEPS_FROM_FEW = 8_000, 16_000, 40_000
_LATER_PREMISES = 3
_HOPEFUL_SECONDS = 0.2


class Offer(NamedTuple):
    goal: Claim
    premises: tuple[Claim, ...]
    steps: int


class Deriver:
    def __init__(self, records: dict[str, Record], searcher: Searcher, patience: Patience) -> None:
        self.records, self.searcher, self.patience = records, searcher, patience
        self._place = {name: place for place, name in enumerate(records)}
        self._attempts: dict[Record, asyncio.Task[None]] = {}

    def in_order(self) -> dict[Record, asyncio.Task[None]]:
        """Start to derive each claim that stands by itself, or else from those before it."""
        self._attempts = {r: asyncio.create_task(self._from_earlier(r)) for r in self.records.values() if r.wants_proof}
        return self._attempts

    async def again(self, record: Record, settled: Sequence[Record]) -> None:
        """From the settled claims that it most likely draws on, before it or after."""
        place, goal = self._place[record.claim.id], record.as_premise()  # others may rely on it with just these events
        nearest = tuple(other.as_premise() for other in self._select(record, settled))
        if record.is_rate:
            return await self._try(record, [Offer(goal, (premise,), STEPS) for premise in nearest])
        earlier = self._select(record, [other for other in settled if self._place[other.claim.id] < place])
        later = [other.as_premise() for other in reversed(settled) if self._place[other.claim.id] > place]
        few = (*self._few(record, earlier), *select_premises(record.claim, later, _LATER_PREMISES)[::-1])
        offers = [Offer(goal, few, _STEPS_FROM_FEW), Offer(goal, nearest, STEPS), Offer(goal, (), _STEPS_FROM_FEW)]
        if not record.proof:  # it has been offered the earlier ones
            offers = [offer for offer in offers if any(self._place[other.id] > place for other in offer.premises)]
        with meanwhile(*(self._attempt(offer, turn=None) for offer in offers[1:])):
            return await self._try(record, offers)

    async def from_refuted(self, record: Record) -> None:
        """From the claims before it, if a refuted one is among the nearest."""
        premises = self._select(record, [other for other in self._before(record) if not other.search.unsatisfiable])
        if any(premise.witness for premise in premises):
            await self._try(record, self._offers(record, premises, briefly=self.patience != "thorough"))

    async def is_derivable(self, claim: Claim) -> bool:
        return isinstance(await self._attempt(Offer(claim, (), STEPS), turn=self._place[claim.id]), Proof)

    async def _from_earlier(self, record: Record) -> None:
        async def look_ahead() -> None:
            offers, _ = await asyncio.shield(plan)
            await self._attempt(offers[0], turn=None)

        plan = asyncio.create_task(self._offers_from_earlier(record))
        if self._before(record):
            with meanwhile(look_ahead()):
                await self._try(record, [Offer(on_events(record.claim, record.events), (), _FIRST_STEPS)])
        if record.proof:
            plan.cancel()
            return
        offers, lost = await plan
        with meanwhile(self._if_slow(record, offers[1:])):
            await self._try(record, offers[:1])
            for offer in offers[1:]:
                if record.proof or (offer.steps > _BRIEF_STEPS and not await self.searcher.would_survive(record)):
                    break
                await self._try(record, [offer])
        record.lost = () if record.proof else lost

    async def _if_slow(self, record: Record, offers: Sequence[Offer]) -> None:
        """An attempt that does not succeed soon will probably fail, so idle workers start on what comes after it."""
        await asyncio.sleep(_HOPEFUL_SECONDS)
        await asyncio.gather(self.searcher.would_survive(record), *(self._attempt(o, turn=None) for o in offers))

    async def _offers_from_earlier(self, record: Record) -> tuple[list[Offer], tuple[Span, ...]]:
        """With the slips and unread links that it would draw on."""
        earlier = await self._as_repaired(record)
        premises = await self._finished(record, self._select(record, [other for other in earlier if other.stands]))
        lost = record.slips + (record.unread_before if self.patience == "usual" else ())
        if self.patience == "usual" and any(other.slips or other.unread_before for other in earlier):
            meant = await self._finished(record, self._select(record, [r for r in earlier if r.stands or r.is_slip]))
            few = [self.records[premise.id] for premise in self._few(record, meant)]
            drawn_on = (*few, *self._behind(record, few))
            lost = tuple(dict.fromkeys([*lost, *(span for r in drawn_on for span in r.slips or r.lost)]))
        return self._offers(record, premises, briefly=bool(lost) or self.patience == "brief"), lost

    async def _as_repaired(self, record: Record) -> list[Record]:
        """Those before it, where a stand-in that has a derivation takes the place of its step."""
        earlier = self._before(record)
        await self._finished(record, [other for other in earlier if other.stand_in])
        earlier = [other for other in earlier if other.proof or not other.stand_in]
        replaced = {other.stand_in.step for other in (*earlier, record) if other.stand_in}
        return [other for other in earlier if other.claim.id not in replaced]

    async def _finished(self, record: Record, premises: list[Record]) -> list[Record]:
        """Wait for the premises and all behind them, so that nothing is read from a record that is still changing."""
        while pending := [
            attempt
            for other in (*premises, *self._behind(record, premises))
            if (attempt := self._attempts.get(other)) and not attempt.done()
        ]:
            await asyncio.wait(pending)
        return premises

    def _behind(self, record: Record, premises: Sequence[Record]) -> list[Record]:
        """What the premises rest on, as far as it stands before the record."""
        earlier = {other.claim.id: other for other in self._before(record)}
        return [earlier[name] for name in sorted(names_behind(premises, earlier))]

    def _before(self, record: Record) -> list[Record]:
        return list(self.records.values())[: self._place[record.claim.id]]

    def _select(self, record: Record, candidates: Sequence[Record]) -> list[Record]:
        return [self.records[claim.id] for claim in select_premises(record.claim, [c.claim for c in candidates])]

    def _few(self, record: Record, records: Sequence[Record]) -> tuple[Claim, ...]:
        used = {other.claim.id for other in self._behind(record, records)}
        return loose_ends(record.claim, [other.as_premise() for other in records], used)

    def _offers(self, record: Record, records: Sequence[Record], *, briefly: bool) -> list[Offer]:
        claim, premises = record.claim, tuple(other.as_premise() for other in records)
        if premises and record.is_rate:  # a rate follows from one bound
            return [Offer(claim, (premise,), STEPS) for premise in premises]
        few = self._few(record, records)
        events = {*record.events, *(name for premise in few for name in events_of(premise))}
        offers = [Offer(on_events(claim, events), few, _STEPS_FROM_FEW)] if premises else []
        if briefly:
            return [*offers, Offer(claim, premises, _BRIEF_STEPS if offers else _STEPS_FROM_FEW)]
        offers.append(Offer(claim, premises, STEPS))
        if few and not record.witness:  # premises can also be in the way
            offers.append(Offer(claim, (), _STEPS_FROM_FEW))
        return offers

    async def _try(self, record: Record, offers: Sequence[Offer]) -> None:
        """The record keeps the first derivation, or the most telling reason why there is none."""
        for offer in offers:
            outcome = await self._attempt(offer, turn=self._place[record.claim.id])
            if isinstance(outcome, Proof):
                record.proof, record.derived = outcome, offer.goal.judgement
                return
            if not (record.stuck and (record.stuck.unsupported or offer.steps < STEPS)):
                record.stuck = outcome

    async def _attempt(self, offer: Offer, *, turn: int | None) -> Proof | Stuck:
        """Ids follow the spelling of a formula, so the prover gets numbers in their place."""
        granted = {event.claim for event in offer.goal.judgement.events if _can_be_joined(event)}
        claims = (replace(offer.goal, judgement=with_events(offer.goal.judgement, granted)), *offer.premises)
        names = list(dict.fromkeys(name for claim in claims for name in (claim.id, *events_of(claim))))
        goal, *premises = (claim.renamed(lambda name: f"{names.index(name):03}") for claim in claims)
        try:
            outcome = await self.searcher.workers.call(engines.derive, goal, tuple(premises), offer.steps, turn=turn)
        except EngineFault as fault:
            return Stuck(str(fault))
        return _named(outcome, names)


def _can_be_joined(event: Event) -> bool:
    """Infinitely many events, each of them likely, may never hold together unless their failures shrink."""
    return all(
        ops.is_plainly_finite(domain) or (symbol.type == INTEGER and symbol in event.failure.free)
        for symbol, domain in event.variables
    )


def _named(outcome: Proof | Stuck, names: Sequence[str]) -> Proof | Stuck:
    def of(numbers: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(names[int(number)] for number in numbers)

    if isinstance(outcome, Stuck):
        return replace(outcome, premises=of(outcome.premises))
    steps = tuple(replace(step, premises=of(step.premises)) for step in outcome.steps)
    return replace(outcome, steps=steps, premises=of(outcome.premises), events=of(outcome.events))
