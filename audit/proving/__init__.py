"""Proves claims for every dimension, horizon and value. Only `kernel` can say "proved"; `tactics` is untrusted."""

from collections.abc import Sequence

from audit.claims import Claim
from audit.claims.results.proofs import Proof, Stuck
from audit.proving.premises import loose_ends, select_premises
from audit.proving.trusted import TRUSTED

__all__ = ["STEPS", "TRUSTED", "loose_ends", "prove", "select_premises"]

STEPS = 80_000


def prove(claim: Claim, premises: Sequence[Claim] = (), *, steps: int = STEPS) -> Proof | Stuck:
    """A derivation of the claim from its context and the premises. The same input always gives the same answer."""
    from audit.proving import prover

    return prover.prove(claim, premises, steps=steps)
