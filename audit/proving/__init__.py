"""Proves claims for every dimension, horizon and value. Only `kernel` can say "proved"; `tactics` is untrusted."""

from collections.abc import Sequence

from audit.claims import Claim
from audit.claims.results.proofs import Proof, Stuck
from audit.proving.premises import select_premises
from audit.proving.trusted import TRUSTED

__all__ = ["TRUSTED", "prove", "select_premises"]


def prove(claim: Claim, premises: Sequence[Claim] = ()) -> Proof | Stuck:
    """A derivation of the claim from its context and the premises. The same input always gives the same answer."""
    from audit.proving import prover

    return prover.prove(claim, premises)
