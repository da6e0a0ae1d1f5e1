"""What the engines have said of each claim so far."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from audit.claims import Claim, Judgement, Span
from audit.claims.results.experiments import Experiment
from audit.claims.results.proofs import Proof, Stuck
from audit.claims.results.searches import Stress, Witness
from audit.terms import ops


class StandIn(NamedTuple):
    """Marks a claim that is not in the document: a step as it would read if a slip were repaired."""

    step: str
    slip: Span  # that step, or its neighbour in a chain


@dataclass(eq=False)
class Record:
    claim: Claim
    accepted: bool = False  # the author expects it to fail, or a baseline lists it
    search: Stress = field(default_factory=Stress)
    experiment: Experiment | None = None
    proof: Proof | None = None
    derived: Judgement | None = None  # what the proof is of: the claim, perhaps on fewer events and in less context
    stuck: Stuck | None = None
    events: tuple[str, ...] = ()  # the fewest on which the quick search left it standing
    unread_before: tuple[Span, ...] = ()  # links just before it that fail the run because they were not understood
    lost: tuple[Span, ...] = ()  # the slips and unread links that its argument draws on, if it has no derivation
    rivals_refuted: list[bool] = field(default_factory=list)
    closed: bool = False  # no engine runs on it again
    stand_in: StandIn | None = None
    detours: tuple[Span, ...] = ()  # the slips whose repaired form its derivation proves on the way

    @property
    def is_rate(self) -> bool:
        return self.claim.judgement.conclusion.op in ops.ORDERS

    @property
    def wants_proof(self) -> bool:
        return self.stands and not self.closed and self.claim.cited is None

    @property
    def witness(self) -> Witness | None:
        return self.search.witness or (self.experiment.witness if self.experiment else None)

    @property
    def undefined(self) -> str:
        """What its witness leaves undefined, if that is how it fails."""
        witness = None if self.claim.doubt else self.witness
        return witness.message if witness and witness.kind == "undefined" else ""

    @property
    def guesses(self) -> list[Span]:
        context = self.claim.judgement.context
        declared = [d.span for d in context.declarations if d.guessed]
        return declared + [h.span for h in context.hypotheses if h.guessed]

    @property
    def is_slip(self) -> bool:
        """Whether it is refuted beyond question, and so fails the run until it is mended."""
        return bool(self.witness) and not (self.accepted or self.claim.doubt or self.claim.narrower or self.guesses)

    @property
    def slips(self) -> tuple[Span, ...]:
        """The slip that it is, or that it stands in for."""
        return (self.stand_in.slip,) if self.stand_in else (self.claim.span,) if self.is_slip else ()

    @property
    def stands(self) -> bool:
        return not self.witness and (self.claim.by_contradiction or not self.search.unsatisfiable)

    @property
    def found_no_instance(self) -> bool:
        return self.stands and self.search.evaluations > 0 and not self.search.admissible

    @property
    def premises(self) -> tuple[str, ...]:
        return self.proof.premises if self.proof else ()

    @property
    def needs(self) -> tuple[str, ...]:
        return self.proof.premises + self.proof.events if self.proof else ()

    def as_premise(self) -> Claim:
        """The claim on just the events that its derivation needs, or else on those that it seems to need."""
        claim = replace(self.claim, refuted=self.witness is not None)
        if self.proof and self.derived:  # the context stays, since even a declaration can say something of others
            return replace(claim, judgement=with_events(self.derived, self.proof.events))
        if self.witness:  # it fails on all of them, and serves only to trace causes
            return on_events(claim, events_of(claim)[-1:])
        return on_events(claim, self.events) if claim.cited is None else claim


def events_of(claim: Claim) -> tuple[str, ...]:
    return tuple(event.claim for event in claim.judgement.events)


def with_events(judgement: Judgement, names: Container[str]) -> Judgement:
    return replace(judgement, events=tuple(event for event in judgement.events if event.claim in names))


def on_events(claim: Claim, names: Iterable[str]) -> Claim:
    """The claim without its other events, or the context that only they need: an edit to those leaves it the same."""
    return replace(claim, judgement=_on_events(claim.judgement, frozenset(names)))


@lru_cache(maxsize=4096)
def _on_events(judgement: Judgement, names: frozenset[str]) -> Judgement:
    narrowed = with_events(judgement, names)
    return judgement if narrowed == judgement else narrowed.trimmed()


def names_behind(starts: Iterable[Record], records: Mapping[str, Record], *, events: bool = True) -> set[str]:
    """All that their derivations rest on, at any remove."""

    def direct(record: Record) -> tuple[str, ...]:
        return record.needs if events else record.premises

    seen, stack = set[str](), [name for record in starts for name in direct(record)]
    while stack:
        if (name := stack.pop()) not in seen and name in records:
            seen.add(name)
            stack += direct(records[name])
    return seen
