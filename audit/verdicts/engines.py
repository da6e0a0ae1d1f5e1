"""The pure calls that an audit makes. Each loads its engine only when it runs, so a cached audit loads none."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Literal

from audit.claims import Claim
from audit.claims.results.experiments import Experiment
from audit.claims.results.proofs import Proof, Stuck
from audit.claims.results.searches import Proposal, Stress
from audit.memory import without_collection
from audit.terms import Term

if TYPE_CHECKING:
    from audit.lemmas.checkers import Evidence


def load() -> None:
    """Load what nearly every call needs."""
    with without_collection():
        import numpy.random  # noqa: F401

        import audit.lemmas
        import audit.proving.prover
        import audit.stressing.engine

        audit.lemmas.statements()


def search(claim: Claim, seed: int, effort: Literal["quick", "full"], saved: str | None, shrunk: bool) -> Stress:
    from audit.stressing import stress

    return stress(claim, seed=seed, effort=effort, replay=(json.loads(saved),) if saved else (), shrunk=shrunk)


def derive(claim: Claim, premises: tuple[Claim, ...], steps: int) -> Proof | Stuck:
    from audit.proving import prove

    return prove(claim, premises, steps=steps)


def experiment(claim: Claim, seed: int) -> Experiment | None:
    from audit.simulating import hunt

    return hunt(claim, seed=seed)


def propose_repairs(claim: Claim, nearby: tuple[Term, ...], seed: int) -> list[Proposal]:
    from audit.stressing import repairs

    return repairs(claim, nearby, seed=seed)


def propose_definitions(claim: Claim, seed: int) -> list[Proposal]:
    from audit.stressing import definition_repairs

    return definition_repairs(claim, seed=seed)


def lemma_evidence(name: str) -> Evidence:
    from audit.lemmas.checkers import evidence

    return evidence(name)
