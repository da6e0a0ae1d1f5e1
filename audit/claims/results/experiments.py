"""What a simulation returns."""

from dataclasses import dataclass

from audit.claims.results.searches import Witness


@dataclass(frozen=True)
class Experiment:
    """The outcome of a hunt for the regime in which a claim about chance is weakest."""

    summary: str  # one line: the worst rate found, against what is allowed, and what would have been seen
    runs: int = 0
    witness: Witness | None = None
