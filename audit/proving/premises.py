"""Choosing the few settled claims that may matter to a claim. It runs on every re-check, so it imports no engine."""

from collections.abc import Sequence
from functools import lru_cache

from audit.claims import Claim, Judgement
from audit.terms import Term, is_bound, ops, subterms

_MOST = 14
_PLAIN = (ops.add, ops.neg, ops.mul, ops.div, ops.le, ops.lt, ops.eq, ops.transpose, ops.forall, ops.apply, ops.integer_range)


def _shape(term: Term, depth: int) -> object:
    """A term's outline, without its indices."""
    if term.op is ops.apply:
        return term.args[0]
    if not term.args:
        return term if term.is_symbol and not is_bound(term) and term.type.kind != "integer" else None
    operands = term.args[2:] if term.op.binds else term.args
    return (term.op, *(_shape(operand, depth - 1) for operand in operands)) if depth else term.op


@lru_cache(maxsize=4096)
def _features(judgement: Judgement) -> dict[object, float]:
    """What a claim is about: the outlines of its subterms and, at half the weight, of the definitions that it uses."""
    found: dict[object, float] = {}
    context = judgement.context
    bodies = [d.body for d in context.declarations if d.kind == "defined" and d.symbol in judgement.formula.free]
    for weight, terms in ((0.5, bodies), (1.0, [judgement.conclusion])):
        for part in (part for term in terms for part in subterms(term)):
            if part.op not in _PLAIN and not part.is_number:
                found.update(dict.fromkeys((_shape(part, 1), _shape(part, 3), *([part.op] if part.args else [])), weight))
    found.pop(None, None)
    return found


def select_premises(claim: Claim, settled: Sequence[Claim]) -> tuple[Claim, ...]:
    """Those that share the rarest features with the claim or with one already chosen, in their given order."""
    others = [other for other in settled if other.id != claim.id]
    features = {other.id: _features(other.judgement) for other in others}
    count: dict[object, int] = {}
    for feature in (feature for found in features.values() for feature in found):
        count[feature] = count.get(feature, 0) + 1
    wanted = dict(_features(claim.judgement))
    chosen = {other.id for other in others if claim.judgement.chance and other.judgement.chance}

    def score(other: Claim) -> float:
        own = features[other.id]
        return sum(wanted.get(f, 0) * weight / count[f] for f, weight in own.items()) / (4 + len(own)) ** 0.5

    for _ in range(_MOST):
        best = max((other for other in reversed(others) if other.id not in chosen), key=score, default=None)
        if best is None or not score(best):
            break
        chosen.add(best.id)
        for feature, weight in features[best.id].items():
            wanted[feature] = max(wanted.get(feature, 0), weight / 3)
    return tuple(other for other in others if other.id in chosen)
