"""Runs the engines on the claims of one document, until nothing more can be settled."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from audit.claims import Claim
from audit.claims.results.searches import Stress
from audit.terms import ops, subterms
from audit.verdicts import engines
from audit.verdicts.deriving import Deriver, Patience
from audit.verdicts.records import Record, events_of, names_behind, on_events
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
        self,
        claims: Sequence[Claim],
        workers: Workers,
        seed: int,
        patience: Patience = "usual",
        saved: SavedWitnesses | None = None,
    ) -> None:
        self.records = {claim.id: Record(claim) for claim in logical_order(claims)}
        self.workers, self.seed, self.patience, self.saved = workers, seed, patience, saved
        self._deriver = Deriver(self.records, workers, patience)

    def again(self, claims: Sequence[Claim]) -> "Inquiry":
        """A brief inquiry into changed claims, which takes the rest as this one left them."""
        other = Inquiry(claims, self.workers, self.seed, "thorough" if self.patience == "thorough" else "brief")
        other.records |= {c.id: replace(old, closed=True) for c in claims if (old := self.records[c.id]).claim == c}
        return other

    async def screen(self) -> None:
        """The quick searches, which find most slips."""
        records = [record for record in self.records.values() if not record.closed]
        await asyncio.gather(*map(self._search_quickly, records))
        await asyncio.gather(*(self._look_for_absurdity(r) for r in records if r.found_no_instance))

    async def settle(self) -> None:
        """Derive what the screening left standing, and search fully what has no derivation."""
        records = [record for record in self.records.values() if not record.closed]
        standing = [record for record in records if record.stands]
        attempts = self._deriver.in_order()
        with meanwhile(*(self._fetch(record, attempts.get(record)) for record in standing)):
            await asyncio.gather(*attempts.values())
            await asyncio.gather(*(self._simulate(record) for record in standing if record.claim.judgement.chance))
            while self.patience != "brief" and (await self._retry(stuck=True) or await self._retry(stuck=False)):
                pass
        searched = [r for r in standing if r.stands and (self.patience == "thorough" or not r.proof)]
        await asyncio.gather(*map(self._search_fully, searched), *map(self._search_rivals, records))
        await asyncio.gather(*(self._search_fully(r) for r in standing if r.stands and self._is_shaken(r)))
        await asyncio.gather(*map(self._search_narrower, records))
        for record in records:
            if self.saved and record.search.witness:
                self.saved.save(record.claim, record.search.witness)

    async def trace_causes(self) -> None:
        """Try to derive each refuted claim, and each rate that is still open, from the refuted claims before it."""
        for record in self.records.values():
            is_open = record.witness or record.claim.judgement.conclusion.op in ops.ORDERS
            if is_open and not record.proof and not record.search.unsatisfiable:
                await self._deriver.from_refuted(record)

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

    def _is_shaken(self, record: Record) -> bool:
        """Whether it was derived from a claim that fell. One that holds on an event does so however rare that is."""
        return not all(self.records[name].stands for name in names_behind([record], self.records, events=False))

    async def _fetch(self, record: Record, attempt: asyncio.Task[None] | None) -> None:
        """For idle workers. To record a result whenever it came would make the derivations depend on timing."""
        copy = replace(record)
        if record.claim.judgement.chance:
            await self._simulate(copy)
        if attempt:
            await asyncio.shield(attempt)
        if copy.stands and not record.proof:
            await self._searched(record.claim, "full")

    async def _search_quickly(self, record: Record) -> None:
        """On no event, then on the latest, then on all. What survives on few is left alone by edits to the others."""
        claim, granted = record.claim, events_of(record.claim)
        for events in dict.fromkeys(((), granted[-1:], granted)):
            record.events = events
            with meanwhile(self._deriver.look_ahead(replace(record))):
                search = await self._searched(on_events(claim, events), "quick")
            if not search.witness:
                break
        if saved := self.saved and self.saved.recall(claim):
            replayed = await self._searched(claim, "quick", saved)
            search = replayed if replayed.witness else search
        record.search = search
        if record.witness and not claim.expected:
            self.workers.announce(f"line {claim.span.line} has a counterexample")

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
            is_absurd = await self._deriver.is_derivable(replace(record.claim, judgement=judgement))
            record.search = replace(record.search, unsatisfiable=is_absurd)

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
            await self._search_fully(narrow := Record(replace(record.claim, judgement=judgement)))
            if narrow.stands and record.experiment and not narrow.experiment:
                await self._simulate(narrow)
            if narrow.stands and (narrow.search.admissible or (narrow.experiment and narrow.experiment.runs)):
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
        # A step that follows a slip will have its derivation back once the slip is mended.
        open_ = [r for name, r in self.records.items() if name not in before and r.stands and not r.lost]
        gaps = {r.claim.id for r in open_ if not r.proof}
        retried = [r for r in open_ if r.wants_proof and (not r.proof if stuck else gaps & {*r.premises})]
        await asyncio.gather(*(self._deriver.again(record, settled) for record in retried))
        return self.settled() != before


def _nameless(claim: Claim) -> Claim:
    """Ids follow the spelling of a formula, and respelling one should cost no search."""
    return claim.renamed(lambda _: "")
