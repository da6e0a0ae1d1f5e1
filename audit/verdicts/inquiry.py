"""Runs the engines on the claims of one document, until nothing more can be settled."""

import asyncio
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from audit.claims import Claim, Unread
from audit.terms import ops
from audit.verdicts.deriving import Deriver, Patience
from audit.verdicts.records import Record, names_behind, on_events
from audit.verdicts.searching import Searcher
from audit.verdicts.standins import absorb_stand_ins
from audit.verdicts.workers import meanwhile

Link = TypeVar("Link", bound=Claim | Unread)


def logical_order(claims: Sequence[Link]) -> list[Link]:
    """Reading order, except that a theorem's statement follows its proof."""
    last = {claim.theorem: position for position, claim in enumerate(claims) if not claim.headline}
    place = {c.id: (max(i, last.get(c.theorem, i)) if c.headline else i, c.headline) for i, c in enumerate(claims)}
    return sorted(claims, key=lambda claim: place[claim.id])


class Inquiry:
    """A claim is first derived from whatever still stands before it, and counts as settled once all of that is.

    What is left is tried again from the settled claims, wherever they stand. Neither step can close a cycle.
    """

    def __init__(
        self, claims: Sequence[Claim], searcher: Searcher, patience: Patience, known: Container[str] = ()
    ) -> None:
        self.records = {c.id: Record(c, accepted=bool(c.expected) or c.id in known) for c in logical_order(claims)}
        self.searcher, self.patience = searcher, patience
        self._deriver = Deriver(self.records, searcher, patience)

    def again(self, claims: Sequence[Claim]) -> "Inquiry":
        """A brief inquiry into changed claims, which takes the rest as this one left them."""
        patience: Patience = "thorough" if self.patience == "thorough" else "brief"
        other = Inquiry(claims, replace(self.searcher, saved=None), patience, known=self.records)
        other.records |= {c.id: replace(old, closed=True) for c in claims if (old := self.records[c.id]).claim == c}
        return other

    def admit(self, stand_ins: Iterable[Record]) -> None:
        """Let later steps draw on these screened records. `settle` takes them out again."""
        after = {record.stand_in.step: record for record in stand_ins if record.stand_in}
        self.records = {r.claim.id: r for name, old in self.records.items() for r in (old, after.get(name)) if r}
        self._deriver = Deriver(self.records, self.searcher, self.patience)

    async def screen(self) -> None:
        """The quick searches, which find most slips."""
        records = [record for record in self.records.values() if not record.closed]
        await asyncio.gather(*map(self.searcher.quickly, records))
        await asyncio.gather(*map(self._look_for_absurdity, records), *map(self.searcher.narrower, records))

    async def settle(self) -> None:
        """Derive what the screening left standing, and search fully what has no derivation."""
        records, searcher = [record for record in self.records.values() if not record.closed], self.searcher
        standing = [record for record in records if record.stands]
        attempts = self._deriver.in_order()
        chances = [record for record in standing if record.claim.judgement.chance]
        simulations = (searcher.simulate(replace(record)) for record in chances)
        with meanwhile(*simulations, *(self._look_ahead(record, attempts.get(record)) for record in standing)):
            await asyncio.gather(*attempts.values())
            await asyncio.gather(*map(searcher.simulate, chances))
        await asyncio.gather(*(searcher.fully(r) for r in standing if r.stands and not (r.proof or r.stand_in)))
        while self.patience != "brief" and (await self._retry(stuck=True) or await self._retry(stuck=False)):
            pass
        await asyncio.gather(*map(self._screen_what_was_added, standing))
        absorb_stand_ins(self.records)
        self._deriver = Deriver(self.records, searcher, self.patience)
        records, standing = ([r for r in part if not r.stand_in] for part in (records, standing))
        unproved = [r for r in standing if r.stands and (self.patience == "thorough" or not r.proof)]
        await asyncio.gather(*map(searcher.fully, unproved), *map(searcher.rivals, records))
        await asyncio.gather(*(searcher.fully(r) for r in standing if r.stands and self._is_shaken(r)))
        await asyncio.gather(*map(searcher.narrower, records))
        for record in records:
            searcher.save_witness(record)

    async def trace_causes(self) -> None:
        """Try to derive each refuted claim, and each rate that is still open, from the refuted claims before it."""
        unproved = [r for r in self.records.values() if not r.proof and not r.search.unsatisfiable]
        traced = [r for r in unproved if (r.witness or r.is_rate) and not self.same_fault(r)]
        with meanwhile(*(self._deriver.from_refuted(replace(record)) for record in traced[1:])):
            for record in traced:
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

    def same_fault(self, record: Record) -> list[Record]:
        """The first earlier claim, if any, in which the same term is undefined, as when a definition is at fault."""
        fault = record.undefined
        first = next((other for other in self.records.values() if fault and other.undefined == fault), record)
        return [first] if first is not record else []

    def _is_shaken(self, record: Record) -> bool:
        """Whether it was derived from a claim that fell. One that holds on an event does so however rare that is."""
        return not all(self.records[name].stands for name in names_behind([record], self.records, events=False))

    async def _look_ahead(self, record: Record, attempt: asyncio.Task[None] | None) -> None:
        if attempt:
            await asyncio.shield(attempt)
        if not record.proof:
            await self.searcher.would_survive(record)

    async def _screen_what_was_added(self, record: Record) -> None:
        """A derivation on more events than the quick search had may owe everything to their clash with the rest."""
        if record.stands and record.derived not in (None, on_events(record.claim, record.events).judgement):
            await self.searcher.as_stated(record)
            await self._look_for_absurdity(record)

    async def _look_for_absurdity(self, record: Record) -> None:
        """Where no instance was found, a derivation might owe everything to hypotheses that contradict each other."""
        stated = record.claim.judgement
        if record.found_no_instance and (stated.conditions or stated.context.hypotheses or stated.events):
            absurd = replace(stated, conclusion=ops.le(1, 0), chance=None)
            is_absurd = await self._deriver.is_derivable(replace(record.claim, judgement=absurd))
            record.search = replace(record.search, unsatisfiable=is_absurd)

    async def _retry(self, *, stuck: bool) -> bool:
        """From settled claims alone: those without a derivation, or those derived directly from one that has none."""
        before = self.settled()
        settled = [record for name, record in self.records.items() if name in before and not record.stand_in]
        # A step that follows a slip will have its derivation back once the slip is mended.
        open_ = [r for name, r in self.records.items() if name not in before and not (r.slips or r.lost)]
        gaps = {r.claim.id for r in open_ if not (r.proof and r.stands)}
        retried = [r for r in open_ if r.wants_proof and (not r.proof if stuck else gaps & {*r.premises})]
        await asyncio.gather(*(self._deriver.again(record, settled) for record in retried))
        return self.settled() != before
