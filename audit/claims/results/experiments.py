"""What a simulation returns."""

from dataclasses import dataclass, field
from typing import Literal

from audit.claims.results.searches import Witness


@dataclass(frozen=True)
class Experiment:
    """The outcome of a hunt for the regime in which a claim about chance is weakest."""

    summary: str  # one line: the worst rate found, against what is allowed, and what would have been seen
    runs: int = 0
    witness: Witness | None = None
    rate: float | None = None  # of the event in that regime, if it was ever seen
    allowed: float | None = None
    shown: tuple[tuple[str, str], ...] = ()  # the regime: each symbol's LaTeX and its value
    regime: bytes = field(default=b"", compare=False, repr=False)  # pickled, so that a cached result loads no engine


@dataclass(frozen=True)
class Series:
    label: str
    kind: Literal["measured", "bound", "wrong"]
    x: tuple[float, ...]
    y: tuple[float, ...]
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()


@dataclass(frozen=True)
class Picture:
    """The data of one plot. Its words are plain text."""

    title: str
    caption: str
    x_label: str
    y_label: str
    log_axes: bool
    series: tuple[Series, ...]
    claim_id: str
