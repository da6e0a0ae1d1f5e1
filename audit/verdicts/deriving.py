"""Which premises the prover is offered, and in which order.

An attempt is cached under all that it was offered. So the attempts go from few premises to many: a claim that an early
one derives is left alone by edits to everything else, and its verdict is still the one that a fresh run gives.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from audit.claims import Claim, Event
from audit.claims.results.proofs import Proof, Stuck
from audit.proving import STEPS, loose_ends, select_premises
from audit.terms import INTEGER, ops
from audit.verdicts import engines
from audit.verdicts.records import Record, names_behind, on_events
from audit.verdicts.workers import EngineFault, Workers, meanwhile


class Offer(NamedTuple):
    premises: tuple[Claim, ...]
    steps: int


_ALONE = Offer((), 8_000)
_STEPS_FROM_FEW = 40_000


class Deriver:
    def __init__(self, records: dict[str, Record], workers: Workers) -> None:
        self.records, self.workers = records, workers
        self._place = {name: place for place, name in enumerate(records)}

    async def in_order(self, records: Sequence[Record]) -> None:
        """Each claim by itself, or else from those before it."""
        attempts: dict[Record, asyncio.Task[None]] = {}

        async def premises_of(place: int) -> list[Record]:
            premises = self.select(records[place], records[:place])
            await asyncio.shield(asyncio.gather(*(attempts[premise] for premise in premises)))
            return premises

        async def look_ahead(place: int) -> None:
            await self._attempt(records[place], self._offers(records[place], await premises_of(place))[0], turn=None)

        async def attempt(place: int, record: Record) -> None:
            if place and record.wants_proof:
                with meanwhile(look_ahead(place)):
                    await self._try(record, _ALONE)
            if record.wants_proof and not record.proof:
                await self.derive(record, await premises_of(place))

        attempts.update({record: asyncio.create_task(attempt(place, record)) for place, record in enumerate(records)})
        await asyncio.gather(*attempts.values())

    async def look_ahead(self, record: Record) -> None:
        """Make a claim's first attempt, if a worker is idle."""
        if record.wants_proof and self._place[record.claim.id]:
            await self._attempt(record, _ALONE, turn=None)

    def select(self, record: Record, candidates: Sequence[Record]) -> list[Record]:
        return [self.records[claim.id] for claim in select_premises(record.claim, [c.claim for c in candidates])]

    async def derive(self, record: Record, premises: Sequence[Record]) -> None:
        """The record keeps the derivation, or the most telling reason why there is none."""
        offered = {premise.as_premise() for premise in premises}
        if not any(offered <= earlier for earlier in record.tried):
            for offer in self._offers(record, premises):
                if await self._try(record, offer):
                    return
            record.tried.append(offered)

    def _offers(self, record: Record, records: Sequence[Record]) -> list[Offer]:
        premises = tuple(other.as_premise() for other in records)
        if premises and record.claim.judgement.conclusion.op in ops.ORDERS:  # a rate follows from one bound
            return [Offer((premise,), STEPS) for premise in premises]
        few = loose_ends(record.claim, premises, names_behind(records, self.records))
        offers = [Offer(few, _STEPS_FROM_FEW)] if few != premises else []
        offers.append(Offer(premises, STEPS))
        if few and not record.witness:  # premises can also be in the way
            offers.append(Offer((), _STEPS_FROM_FEW))
        return offers

    async def _try(self, record: Record, offer: Offer) -> bool:
        outcome = await self._attempt(record, offer, turn=self._place[record.claim.id])
        if isinstance(outcome, Proof):
            record.proof = outcome
        elif not (record.stuck and (record.stuck.unsupported or offer.steps < STEPS)):
            record.stuck = outcome
        return isinstance(outcome, Proof)

    async def _attempt(self, record: Record, offer: Offer, *, turn: int | None) -> Proof | Stuck:
        """Ids follow the spelling of a formula, so the prover gets numbers in their place."""
        claims = (on_events(record.claim, _can_be_joined), *offer.premises)
        names = list(dict.fromkeys(name for c in claims for name in (c.id, *(e.claim for e in c.judgement.events))))
        goal, *premises = (claim.renamed(lambda name: f"{names.index(name):03}") for claim in claims)
        try:
            outcome = await self.workers.call(engines.derive, goal, tuple(premises), offer.steps, turn=turn)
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
