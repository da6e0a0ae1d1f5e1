"""What a search for a counterexample returns."""

from dataclasses import dataclass, field
from typing import Any, Literal

from audit.claims.contexts import Declaration
from audit.claims.judgements import Claim
from audit.terms import Term


@dataclass(frozen=True)
class Witness:
    """Values that meet every hypothesis and break a claim."""

    kind: Literal["relation", "undefined", "probability", "growth"]
    message: str  # one line: what fails, with both sides
    shown: tuple[tuple[str, str], ...] = ()  # each symbol's LaTeX and its value, for a reader
    left: str = ""  # the sides as the author wrote them, evaluated
    right: str = ""
    certificate: str = ""  # how it was made certain: "exact arithmetic", "ball arithmetic at 384 bits", …
    stored: dict[str, Any] = field(default_factory=dict)  # JSON from which it can be replayed


@dataclass(frozen=True)
class Tightness:
    """How close to equality an inequality came, and where."""

    gap: float  # relative to the larger side; 0 is equality
    shown: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Stress:
    """The outcome of one search. With no admissible instance it shows nothing, and `note` says why."""

    witness: Witness | None = None
    evaluations: int = 0
    admissible: int = 0  # the evaluations that met every hypothesis and gave both sides a value
    unsatisfiable: bool = False  # instances could be built and evaluated, and none met the hypotheses
    tightness: Tightness | None = None
    note: str = ""  # the sizes and scales searched, or what stood in the way


@dataclass(frozen=True)
class Proposal:
    """A small change to a refuted claim that removes every known counterexample. It has not been audited."""

    description: str
    claim: Claim
    cost: float = 0.0  # the lower, the likelier it is what the author meant
    hypothesis: Term | None = None  # if that is what it adds to the context
    definition: Declaration | None = None  # as it would read, if that is what it edits
