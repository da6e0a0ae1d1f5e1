"""No vector or matrix is empty. To declare one is to assume that its sizes are at least 1, as the search does."""

from dataclasses import replace
from functools import lru_cache

from audit.claims import Claim, Context, Hypothesis
from audit.terms import ONE, Term, ops, ordered


def _declared_sizes(context: Context) -> set[Term]:
    symbols = (d.symbol for d in context.declarations if d.kind != "defined")
    return {size for x in symbols for size in x.type.dimensions() if size.free}


@lru_cache(maxsize=256)
def positive_sizes(context: Context) -> frozenset[Term]:
    """Those that the context itself says are at least 1. A symbol borrowed from a premise says nothing of its sizes."""
    stated = {hypothesis.formula for hypothesis in context.hypotheses}
    sizes = _declared_sizes(context)
    return frozenset(
        [ONE, *(size for size in sizes if _is_counted_from_one(context, size) or ops.le(1, size) in stated)]
    )


def with_positive_sizes(claim: Claim) -> Claim:
    """With that assumption as a hypothesis, so that whoever uses the claim as a premise must meet it too."""
    context = claim.judgement.context
    open_ = ordered(_declared_sizes(context) - positive_sizes(context))
    if not open_:
        return claim
    hypotheses = (*context.hypotheses, *(Hypothesis(ops.le(1, size)) for size in open_))
    return replace(claim, judgement=replace(claim.judgement, context=replace(context, hypotheses=hypotheses)))


def _is_counted_from_one(context: Context, size: Term) -> bool:
    found = context.declared.get(size)
    return bool(found and found.kind == "free" and found.body.op is ops.integer_range and found.body.args[0] is ONE)
