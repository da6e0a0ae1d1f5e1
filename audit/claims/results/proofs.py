"""What the prover returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Step:
    """One line of a derivation, for a reader."""

    reason: str
    latex: str = ""
    premises: tuple[str, ...] = ()  # ids of the claims that it uses


@dataclass(frozen=True)
class Proof:
    """A derivation that the kernel accepted, and all that it rests on."""

    steps: tuple[Step, ...] = ()
    premises: tuple[str, ...] = ()  # ids of claims
    events: tuple[str, ...] = ()  # ids of the claims whose events it holds on
    lemmas: tuple[str, ...] = ()  # names in the library
    trusted: tuple[str, ...] = ()  # the axioms and oracles that it called on


@dataclass(frozen=True)
class Stuck:
    """No derivation was found."""

    missing: str = ""
    unsupported: bool = False  # a rate for a quantity known only through a bound that does not give it
    premises: tuple[str, ...] = ()  # the claims that give that bound
