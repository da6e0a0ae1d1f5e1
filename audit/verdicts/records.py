"""What the engines have said of each claim so far."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from audit.claims import Claim, Event
from audit.claims.results.experiments import Experiment
from audit.claims.results.proofs import Proof, Stuck
from audit.claims.results.searches import Stress, Witness


@dataclass(eq=False)
class Record:
    claim: Claim
    search: Stress = field(default_factory=Stress)
    experiment: Experiment | None = None
    proof: Proof | None = None
    stuck: Stuck | None = None
    tried: list[set[Claim]] = field(default_factory=list)  # the premises of each full attempt that failed
    rivals_refuted: list[bool] = field(default_factory=list)
    closed: bool = False  # no engine runs on it again

    @property
    def wants_proof(self) -> bool:
        return self.stands and not self.closed and self.claim.cited is None

    @property
    def witness(self) -> Witness | None:
        return self.search.witness or (self.experiment.witness if self.experiment else None)

    @property
    def stands(self) -> bool:
        return not self.witness and (self.claim.by_contradiction or not self.search.unsatisfiable)

    @property
    def found_no_instance(self) -> bool:
        return self.stands and self.search.evaluations > 0 and not self.search.admissible

    @property
    def needs(self) -> tuple[str, ...]:
        return self.proof.premises + self.proof.events if self.proof else ()

    def as_premise(self) -> Claim:
        """The claim on just the events that its derivation needs."""
        claim, proof = replace(self.claim, refuted=self.witness is not None), self.proof
        return on_events(claim, lambda event: event.claim in proof.events) if proof else claim


def on_events(claim: Claim, is_kept: Callable[[Event], bool]) -> Claim:
    return replace(claim, judgement=replace(claim.judgement, events=tuple(filter(is_kept, claim.judgement.events))))


def names_behind(starts: Iterable[Record], records: Mapping[str, Record]) -> set[str]:
    """All that their derivations rest on, at any remove."""
    seen, stack = set[str](), [name for record in starts for name in record.needs]
    while stack:
        if (name := stack.pop()) not in seen and name in records:
            seen.add(name)
            stack += records[name].needs
    return seen
