"""Which searches and simulations a claim gets."""

from dataclasses import dataclass, replace
from typing import Literal

from audit.claims import Claim
from audit.claims.results.searches import Stress
from audit.terms import ops, subterms
from audit.verdicts import engines
from audit.verdicts.records import Record, events_of, on_events
from audit.verdicts.witnesses import SavedWitnesses
from audit.verdicts.workers import FIRST, EngineFault, Workers


@dataclass(frozen=True)
class Searcher:
    workers: Workers
    seed: int
    saved: SavedWitnesses | None = None

    async def quickly(self, record: Record) -> None:
        """On no event, then on the latest, then on all. What survives on few is left alone by edits to the others."""
        claim, granted = record.claim, events_of(record.claim)
        for events in dict.fromkeys(((), granted[-1:], granted)):
            record.events = events
            search = await self._search(on_events(claim, events), "quick", shrunk=events == granted)
            if not search.witness:
                break
        if saved := self.saved and self.saved.recall(claim):
            replayed = await self._search(claim, "quick", saved)
            search = replayed if replayed.witness else search
        record.search = search
        if record.witness and not record.accepted:
            self.workers.announce(f"counterexample on line {claim.span.line}")

    async def as_stated(self, record: Record) -> None:
        record.search = await self._search(record.claim, "quick")

    async def fully(self, record: Record) -> None:
        record.search = await self._search(record.claim, "quick" if record.is_rate else "full")
        if record.stands and any(part.op in ops.AVERAGES for part in subterms(record.claim.judgement.conclusion)):
            await self.simulate(record)

    async def would_survive(self, record: Record) -> bool:
        """The full search, unrecorded: others are choosing premises, and must not see a result whenever it comes."""
        await self.fully(copy := replace(record))
        return copy.stands

    async def simulate(self, record: Record) -> None:
        try:
            record.experiment = await self.workers.call(engines.experiment, _nameless(record.claim), self.seed)
        except EngineFault as fault:
            record.search = replace(record.search, admissible=0, note=str(fault))

    async def rivals(self, record: Record) -> None:
        for judgement in record.claim.rivals:
            rival = await self._search(replace(record.claim, judgement=judgement), "full")
            record.rivals_refuted.append(rival.witness is not None)

    async def narrower(self, record: Record) -> None:
        """A claim that fails as it was read, but not under a premise that may still hold, raises a question."""
        if not record.witness or record.claim.doubt:
            return
        readings, record.claim = record.claim.narrower, replace(record.claim, narrower=())
        for judgement, question in readings:
            await self.fully(narrow := Record(replace(record.claim, judgement=judgement)))
            if narrow.stands and record.experiment and not narrow.experiment:
                await self.simulate(narrow)
            if narrow.stands and (narrow.search.admissible or (narrow.experiment and narrow.experiment.runs)):
                record.claim = replace(record.claim, doubt=question, rivals=())
                return

    def save_witness(self, record: Record) -> None:
        if self.saved and record.search.witness:
            self.saved.save(record.claim, record.search.witness)

    async def _search(
        self, claim: Claim, effort: Literal["quick", "full"], saved: str | None = None, *, shrunk: bool = True
    ) -> Stress:
        arguments = _nameless(claim), self.seed, effort, saved, shrunk
        try:
            return await self.workers.call(engines.search, *arguments, turn=FIRST if effort == "quick" else None)
        except EngineFault as fault:
            return Stress(note=str(fault))


def _nameless(claim: Claim) -> Claim:
    """Ids follow the spelling of a formula, and respelling one should cost no search."""
    return replace(claim.renamed(lambda _: ""), rivals=(), narrower=())
