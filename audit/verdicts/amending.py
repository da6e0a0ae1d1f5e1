"""A document's claims as they would be after a proposed repair."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from audit.claims import Claim, Hypothesis, symbols_of
from audit.claims.results.searches import Proposal
from audit.terms import Term
from audit.verdicts.records import Record


def amended(proposal: Proposal, records: Mapping[str, Record]) -> list[Claim]:
    """A side that two links of a chain share is written only once, and so is a definition."""
    old, new = records[proposal.claim.id].claim, proposal.claim

    def changed(record: Record) -> Claim:
        claim = record.claim
        if edited := proposal.definition:
            written = old.judgement.context.declared[edited.symbol]
            return _within(
                claim, declarations=tuple(edited if d == written else d for d in claim.judgement.context.declarations)
            )
        if claim.id == old.id:
            return replace(old, judgement=new.judgement, mirrored=new.mirrored)
        if proposal.hypothesis:
            return _assuming(claim, proposal.hypothesis) if record.witness else claim
        return with_new_side(claim, old, new) if are_chained(old, claim) else claim

    return [changed(record) for record in records.values()]


def are_chained(one: Claim, other: Claim) -> bool:
    a, b = one.span, other.span
    return one.id != other.id and a.file == b.file and a.start < b.end and b.start < a.end


def with_new_side(neighbour: Claim, old: Claim, new: Claim) -> Claim:
    judgement, relation = neighbour.judgement, neighbour.judgement.conclusion
    before, after = old.judgement.conclusion.args, new.judgement.conclusion.args
    gone, come = [side for side in before if side not in after], [side for side in after if side not in before]
    if len(gone) != 1 or len(come) != 1 or judgement.variables != old.judgement.variables or relation.op.binds:
        return neighbour
    known = judgement.context.declared.keys() | {variable.symbol for variable in judgement.variables}
    if gone[0] not in relation.args or gone[0].type != come[0].type or not symbols_of(come[0]) <= known:
        return neighbour
    rewritten = relation.op(*(come[0] if side is gone[0] else side for side in relation.args))
    return replace(neighbour, judgement=replace(judgement, conclusion=rewritten))


def _assuming(claim: Claim, hypothesis: Term) -> Claim:
    context = claim.judgement.context
    if not symbols_of(hypothesis) <= context.declared.keys():
        return claim
    return _within(claim, hypotheses=(*context.hypotheses, Hypothesis(hypothesis)))


def _within(claim: Claim, **changes: Any) -> Claim:
    return replace(claim, judgement=replace(claim.judgement, context=replace(claim.judgement.context, **changes)))
