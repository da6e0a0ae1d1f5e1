"""No vector or matrix is empty. To declare one is to assume that its sizes are at least 1, as the search does."""

from dataclasses import replace
from functools import lru_cache

from audit.claims import Claim, Context, Hypothesis
from audit.terms import ONE, Term, ops, ordered


@lru_cache(maxsize=256)
def declared_sizes(context: Context) -> frozenset[Term]:
    symbols = (d.symbol for d in context.declarations if d.kind != "defined")
    return frozenset([ONE, *(size for x in symbols for size in x.type.dimensions() if size.free)])


def with_positive_sizes(claim: Claim) -> Claim:
    """With that assumption as a hypothesis, so that whoever uses the claim as a premise must meet it too."""
    context = claim.judgement.context
    open_ = [size for size in ordered(declared_sizes(context) - {ONE}) if not _is_counted_from_one(context, size)]
    if not open_:
        return claim
    hypotheses = (*context.hypotheses, *(Hypothesis(ops.le(1, size)) for size in open_))
    return replace(claim, judgement=replace(claim.judgement, context=replace(context, hypotheses=hypotheses)))


def _is_counted_from_one(context: Context, size: Term) -> bool:
    found = context.declared.get(size)
    return bool(found and found.kind == "free" and found.body.op is ops.integer_range and found.body.args[0] is ONE)
