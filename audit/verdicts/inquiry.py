"""Runs the engines on the claims of one document, until nothing more can be settled."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from audit.claims import Claim
from audit.claims.results.searches import Stress
from audit.terms import ops, subterms
from audit.verdicts import engines
from audit.verdicts.deriving import Deriver
from audit.verdicts.records import Record, names_behind
from audit.verdicts.witnesses import SavedWitnesses
from audit.verdicts.workers import FIRST, EngineFault, Workers, meanwhile


def logical_order(claims: Sequence[Claim]) -> list[Claim]:
    """Reading order, except that a theorem's statement follows its proof."""
    last = {claim.theorem: position for position, claim in enumerate(claims) if not claim.headline}
    place = {c.id: (max(i, last.get(c.theorem, i)) if c.headline else i, c.headline) for i, c in enumerate(claims)}
    return sorted(claims, key=lambda claim: place[claim.id])


class Inquiry:
    """A claim is first derived from whatever still stands before it, and counts as settled once all of that is.

    What is left is tried again from the settled claims, wherever they stand. Neither step can close a cycle.
    """

    def __init__(
        self, claims: Sequence[Claim], workers: Workers, seed: int, saved: SavedWitnesses | None = None
    ) -> None:
        self.records = {claim.id: Record(claim) for claim in logical_order(claims)}
        self.workers, self.seed, self.saved = workers, seed, saved
        self._deriver = Deriver(self.records, workers)

    def again(self, claims: Sequence[Claim]) -> "Inquiry":
        """An inquiry into changed claims, which takes the rest as this one left them."""
        other = Inquiry(claims, self.workers, self.seed)
        other.records |= {c.id: replace(old, closed=True) for c in claims if (old := self.records[c.id]).claim == c}
        return other

    async def screen(self) -> None:
        """The quick searches, which find most slips."""
        records = [record for record in self.records.values() if not record.closed]
        await asyncio.gather(*map(self._search_quickly, records))
        await asyncio.gather(*(self._look_for_absurdity(r) for r in records if r.found_no_instance))

    async def settle(self, *, thorough: bool = False) -> None:
        """Derive what the screening left standing, and search fully what has no derivation."""
        records = [record for record in self.records.values() if not record.closed]
        standing = [record for record in records if record.stands]
        likely = [record for record in standing if record.claim.judgement.chance]
        with meanwhile(self._fetch(likely, [record for record in standing if record.claim.cited is not None])):
            await self._deriver.in_order([record for record in self.records.values() if record.stands])
            await asyncio.gather(*map(self._simulate, likely))
        with meanwhile(self._fetch([], [record for record in standing if record.stands and not record.proof])):
            while await self._retry(stuck=True) or await self._retry(stuck=False):
                pass
        await asyncio.gather(
            *(self._search_fully(record) for record in standing if record.stands and (thorough or not record.proof)),
            *map(self._search_rivals, records),
        )
        # What follows from claims that survived needs no long search of its own.
        shaken = [r for r in standing if r.stands and r.proof and not all(other.stands for other in self.behind(r))]
        await asyncio.gather(*map(self._search_fully, shaken))
        await asyncio.gather(*map(self._search_narrower, records))
        for record in records:
            if self.saved and record.search.witness:
                self.saved.save(record.claim, record.search.witness)

    async def trace_causes(self) -> None:
        """Try to derive each refuted claim, and each rate that is still open, from the refuted claims before it."""
        records = [record for record in self.records.values() if not record.search.unsatisfiable]
        for place, record in enumerate(records):
            if not record.proof and (record.witness or record.claim.judgement.conclusion.op in ops.ORDERS):
                premises = self._deriver.select(record, records[:place])
                if any(premise.witness for premise in premises):
                    await self._deriver.derive(record, premises)

    def settled(self) -> set[str]:
        """The claims that stand, and are cited or derived from settled claims."""
        found: set[str] = set()
        waiting = [r for r in self.records.values() if r.stands and (r.proof or r.claim.cited is not None)]
        while ready := {r.claim.id for r in waiting if r.claim.id not in found and found.issuperset(r.needs)}:
            found |= ready
        return found

    def behind(self, record: Record) -> list[Record]:
        """All that a claim's derivation rests on, at any remove."""
        seen = names_behind([record], self.records)
        return [other for name, other in self.records.items() if name in seen and other is not record]

    async def _fetch(self, simulated: Sequence[Record], searched: Sequence[Record]) -> None:
        """For idle workers. To record a result whenever it came would make the derivations depend on timing."""
        await asyncio.gather(
            *(self._simulate(replace(record)) for record in simulated),
            *(self._searched(record.claim, "full") for record in searched),
        )

    async def _search_quickly(self, record: Record) -> None:
        saved = self.saved.recall(record.claim) if self.saved else None
        with meanwhile(self._deriver.look_ahead(record)):
            record.search = await self._searched(record.claim, "quick", saved)
        if record.witness and not record.claim.expected:
            self.workers.announce(f"line {record.claim.span.line} has a counterexample")

    async def _searched(self, claim: Claim, effort: Literal["quick", "full"], saved: str | None = None) -> Stress:
        turn = FIRST if effort == "quick" else None
        try:
            return await self.workers.call(engines.search, _nameless(claim), self.seed, effort, saved, turn=turn)
        except EngineFault as fault:
            return Stress(note=str(fault))

    async def _look_for_absurdity(self, record: Record) -> None:
        """Where no instance was found, a derivation might owe everything to hypotheses that contradict each other."""
        judgement = replace(record.claim.judgement, conclusion=ops.le(1, 0), chance=None)
        if judgement.conditions or judgement.context.hypotheses or judgement.events:
            await self._deriver.derive(absurdity := Record(replace(record.claim, judgement=judgement)), [])
            record.search = replace(record.search, unsatisfiable=absurdity.proof is not None)

    async def _search_fully(self, record: Record) -> None:
        record.search = await self._searched(record.claim, "full")
        if record.stands and any(part.op in ops.AVERAGES for part in subterms(record.claim.judgement.conclusion)):
            await self._simulate(record)

    async def _search_rivals(self, record: Record) -> None:
        for judgement in record.claim.rivals:
            rival = await self._searched(replace(record.claim, judgement=judgement), "full")
            record.rivals_refuted.append(rival.witness is not None)

    async def _search_narrower(self, record: Record) -> None:
        """A claim that fails as it was read, but not under a premise that may still hold, raises a question."""
        for judgement, question in record.claim.narrower if record.witness and not record.claim.doubt else ():
            search = await self._searched(replace(record.claim, judgement=judgement), "full")
            if search.admissible and not search.witness:
                record.claim = replace(record.claim, doubt=question, rivals=())
                return

    async def _simulate(self, record: Record) -> None:
        try:
            record.experiment = await self.workers.call(engines.experiment, _nameless(record.claim), self.seed)
        except EngineFault as fault:
            record.search = replace(record.search, admissible=0, note=str(fault))

    async def _retry(self, *, stuck: bool) -> bool:
        """From settled claims alone: those without a derivation, or those derived directly from one that has none."""
        before = self.settled()
        settled = [record for name, record in self.records.items() if name in before]
        gaps = {name for name, r in self.records.items() if name not in before and not (r.proof and r.stands)}
        retried = [r for r in self.records.values() if r.wants_proof and (not r.proof if stuck else gaps & {*r.needs})]
        await asyncio.gather(
            *(self._deriver.derive(record, self._deriver.select(record, settled)) for record in retried)
        )
        return self.settled() != before


def _nameless(claim: Claim) -> Claim:
    """Ids follow the spelling of a formula, and respelling one should cost no search."""
    return claim.renamed(lambda _: "")
