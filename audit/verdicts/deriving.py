"""Which premises the prover is offered, and in which order.

An attempt is cached under all that it was offered. So the attempts go from few premises to many: a claim that an early
one derives is left alone by edits to everything else, and its verdict is still the one that a fresh run gives.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from audit.claims import Claim, Event
from audit.claims.results.proofs import Proof, Stuck
from audit.proving import STEPS, loose_ends, select_premises
from audit.terms import INTEGER, ops
from audit.verdicts import engines
from audit.verdicts.records import Record, names_behind, on_events
from audit.verdicts.workers import EngineFault, Workers

_STEPS_ALONE, _STEPS_FROM_FEW = 6_000, 25_000


class Deriver:
    def __init__(self, records: dict[str, Record], workers: Workers) -> None:
        self.records, self.workers = records, workers
        self._place = {name: place for place, name in enumerate(records)}

    async def in_order(self, records: Sequence[Record]) -> None:
        """Each claim from those before it: first from none, then from a few, then from all that may bear on it."""
        attempts: dict[Record, asyncio.Task[None]] = {}

        async def attempt(record: Record, earlier: Sequence[Record]) -> None:
            if not record.wants_proof or (earlier and await self._briefly(record, [], _STEPS_ALONE)):
                return
            premises = self.select(record, earlier)
            await asyncio.gather(*(attempts[premise] for premise in premises))
            few = self._loose_ends(record, premises)
            if few == premises or not await self._briefly(record, few, _STEPS_FROM_FEW):
                await self.derive(record, premises)

        for place, record in enumerate(records):
            attempts[record] = asyncio.create_task(attempt(record, records[:place]))
        await asyncio.gather(*attempts.values())

    def select(self, record: Record, candidates: Sequence[Record]) -> list[Record]:
        chosen = select_premises(record.claim, [candidate.claim for candidate in candidates])
        return [self.records[claim.id] for claim in chosen]

    async def derive(self, record: Record, records: Sequence[Record]) -> None:
        """With the full budget. The record keeps the derivation, or the most telling reason why there is none."""
        premises = tuple(other.as_premise() for other in records)
        if any(earlier.issuperset(premises) for earlier in record.tried):
            return
        is_rate = record.claim.judgement.conclusion.op in ops.ORDERS  # it follows from one bound or from none
        for offered in [(premise,) for premise in premises] if is_rate and premises else [premises]:
            outcome = await self._attempt(record.claim, offered, STEPS)
            if isinstance(outcome, Proof):
                record.proof = outcome
                return
            record.stuck = record.stuck if record.stuck and record.stuck.unsupported else outcome
        record.tried.append(set(premises))

    def _loose_ends(self, record: Record, premises: list[Record]) -> list[Record]:
        if record.claim.judgement.conclusion.op in ops.ORDERS:
            return premises
        chosen = loose_ends(record.claim, [p.claim for p in premises], names_behind(premises, self.records))
        return [self.records[claim.id] for claim in chosen]

    async def _briefly(self, record: Record, premises: Sequence[Record], steps: int) -> bool:
        outcome = await self._attempt(record.claim, tuple(premise.as_premise() for premise in premises), steps)
        record.proof = outcome if isinstance(outcome, Proof) else None
        return record.proof is not None

    async def _attempt(self, claim: Claim, premises: tuple[Claim, ...], steps: int) -> Proof | Stuck:
        """Ids follow the spelling of a formula, so the prover gets numbers in their place."""
        place, claims = self._place[claim.id], (on_events(claim, _can_be_joined), *premises)
        names = list(dict.fromkeys(name for c in claims for name in (c.id, *(e.claim for e in c.judgement.events))))
        goal, *offered = (each.renamed(lambda name: f"{names.index(name):03}") for each in claims)
        try:
            outcome = await self.workers.call(engines.derive, goal, tuple(offered), steps, turn=place)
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
