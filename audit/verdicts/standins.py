"""A stand-in is a step as it would read once repaired. The auditor derives it, so later steps may use it as a lemma."""

from dataclasses import replace
from itertools import chain
from typing import TypeVar

from audit.claims import Span
from audit.claims.results.proofs import Proof, Step
from audit.verdicts.records import Record, StandIn

T = TypeVar("T")


def stand_in(repaired: Record, slip: Span) -> Record:
    """A citation vouches for what is written, so it does not carry over."""
    claim = replace(repaired.claim, id=f"{repaired.claim.id} repaired", cited=None)
    return replace(repaired, claim=claim, stand_in=StandIn(repaired.claim.id, slip))


def absorb_stand_ins(records: dict[str, Record]) -> None:
    """Write each stand-in's derivation into its users, and drop it. The rest then names only written steps."""
    for name, lemma in list(records.items()):
        if not lemma.stand_in:
            continue
        del records[name]
        for user in records.values():
            if not user.proof or name not in user.premises:
                continue
            if lemma.proof and lemma.stands:
                user.proof = _by_way_of(user.proof, name, lemma.proof)
                user.detours = _merged(user.detours, lemma.detours, lemma.slips)
            else:
                user.proof, user.derived, user.detours, user.lost = None, None, (), lemma.slips


def _by_way_of(proof: Proof, name: str, lemma: Proof) -> Proof:
    premises = _merged(proof.premises, lemma.premises, tuple(e for e in lemma.events if e not in proof.events))
    steps = (Step("as shown above", step.latex) if name in step.premises else step for step in proof.steps)
    return Proof(
        (*lemma.steps, *steps),
        tuple(premise for premise in premises if premise != name),
        proof.events,
        _merged(proof.lemmas, lemma.lemmas),
        _merged(proof.trusted, lemma.trusted),
    )


def _merged(*parts: tuple[T, ...]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(chain(*parts)))
