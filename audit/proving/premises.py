"""Choosing the few settled claims that may matter to a claim. It runs on every re-check, so it imports no engine."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from heapq import nlargest
from itertools import chain, islice, pairwise
from math import fsum

from audit.claims import Claim, Judgement
from audit.terms import Term, is_bound, operators_in, ops, subterms

_DEEPEST = 12
_SHORTLIST, _MOST, _FEW = 20, 12, 4
_SHORT = 14  # nodes in a general fact that is cheap to offer
_PLAIN = (
    ops.add, ops.neg, ops.mul, ops.div, ops.le, ops.lt, ops.eq, ops.transpose, ops.forall, ops.apply, ops.integer_range,
)  # fmt: skip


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
    """What a claim is about: the outlines of its subterms and, more faintly, of the numbers that it names."""
    found: dict[object, float] = {}
    named = [
        d.body for d in judgement.context.declarations if d.kind == "defined" and d.symbol in judgement.formula.free
    ]
    for weight, terms in ((0.3, [body for body in named if body.type.is_scalar]), (1.0, [judgement.conclusion])):
        for part in (part for term in terms for part in subterms(term)):
            if part.size >= 5 and part.op not in (ops.integer_range, ops.apply):
                found[_shape(part, _DEEPEST)] = weight * min(part.size, 16) / 6
            if part.op not in _PLAIN and not part.is_number:
                found[_shape(part, 1)] = weight * (1.0 if part.args or part.type.kind == "function" else 0.3)
    found.pop(None, None)
    return found


def nearest_first(claim: Claim, others: Sequence[Claim]) -> Iterator[Claim]:
    """Those that share the rarest features with the claim or with one before them. Later ones win close calls."""
    features = [_features(other.judgement) for other in others]
    holders: dict[object, list[int]] = {}
    for place, found in enumerate(features):
        for feature in found:
            holders.setdefault(feature, []).append(place)
    wanted: dict[object, float] = {}
    shared = dict.fromkeys(range(len(others)), 0.0)
    scale = [(1 + (len(others) - place) ** -0.5) / (4 + len(found)) ** 0.5 for place, found in enumerate(features)]

    def want(feature: object, weight: float) -> None:
        before, wanted[feature] = wanted.get(feature, 0), weight
        for place in shared.keys() & holders.get(feature, ()) if weight != before else ():
            own = features[place][feature]
            shared[place] += (min(weight, own) - min(before, own)) / len(holders[feature]) ** 0.5

    for feature, weight in _features(claim.judgement).items():
        want(feature, weight)
    while shared and shared[best := max(shared, key=lambda place: shared[place] * scale[place])] > 0:
        del shared[best]
        yield others[best]
        for feature, weight in features[best].items():
            want(feature, max(0.7 * wanted.get(feature, 0), weight / 4))


def _shortlisted(claim: Claim, others: Sequence[Claim]) -> Sequence[Claim]:
    """In a long document, the latest and those that have most in common with the claim. Ranking all would be slow."""
    if len(others) <= 2 * _SHORTLIST:
        return others
    own = _features(claim.judgement)
    common = [_features(other.judgement).keys() & own for other in others[:-_SHORTLIST]]
    holders = Counter(chain.from_iterable(common))
    worth = {feature: own[feature] / count**0.5 for feature, count in holders.items()}
    best = nlargest(
        _SHORTLIST, reversed(range(len(common))), key=lambda place: fsum(map(worth.__getitem__, common[place]))
    )
    return [*(others[place] for place in sorted(best)), *others[-_SHORTLIST:]]


def select_premises(claim: Claim, settled: Sequence[Claim], most: int = _MOST) -> tuple[Claim, ...]:
    """The nearest few, in their given order; for a claim with a chance, also all whose events it may spend."""
    others = [other for other in settled if other.id != claim.id and other.judgement.conclusion.op not in ops.ORDERS]
    if claim.judgement.conclusion.op in ops.ORDERS:
        return tuple(other for other in others if _may_bound(other.judgement, claim.judgement.conclusion.args[0]))
    chosen = {other.id for other in islice(nearest_first(claim, _shortlisted(claim, others)), most)}
    for pairs in (pairwise(others), pairwise(reversed(others))):  # a chain is offered whole
        for link, neighbour in pairs:
            sides = {side for side in link.judgement.conclusion.args if side.args}
            if link.id in chosen and not sides.isdisjoint(neighbour.judgement.conclusion.args):
                chosen.add(neighbour.id)
    at_hand = (claim, *(other for other in others if other.id in chosen))
    operators = {op for other in at_hand for op in operators_in(other.judgement.conclusion)}
    short = [o for o in others if o.judgement.variables and o.judgement.conclusion.size <= _SHORT]
    chosen.update([other.id for other in short if operators_in(other.judgement.conclusion) <= operators][-most:])
    return tuple(other for other in others if other.id in chosen or (claim.judgement.chance and other.judgement.chance))


def _may_bound(premise: Judgement, quantity: Term) -> bool:
    """Whether a side of an inequality may be part of the quantity."""
    known = quantity.free | {variable.symbol for variable in premise.variables}
    sides = premise.conclusion.args if premise.conclusion.op in (ops.le, ops.lt) else ()
    return any(side.free and side.free <= known for side in sides)


def loose_ends(claim: Claim, offered: Sequence[Claim], used: Container[str]) -> tuple[Claim, ...]:
    """The few of those offered that a step most likely draws on: results on its subject that no step has used yet."""
    used = _with_superseded(offered, used)
    if claim.judgement.chance:  # it sums up a whole argument
        return tuple(other for other in offered if other.id not in used or other.judgement.chance)
    own = _subjects(claim.judgement, claim.judgement.conclusion)
    nearest = list(islice(nearest_first(claim, offered), _FEW - 1))
    on_subject = [o for o in nearest if set() < _subjects(o.judgement, o.judgement.conclusion) <= own]
    waiting = [o for o in offered if not o.judgement.chance and (o.id not in used or o in on_subject)]
    reached: set[str] = set()
    while linked := [other for other in waiting if other.id not in reached and _has_a_side_in(other.judgement, own)]:
        reached.update(other.id for other in linked)
        own = own.union(*(_subjects(other.judgement, other.judgement.conclusion) for other in linked))
    return select_premises(claim, [other for other in waiting if other.id in reached], _FEW)


def _with_superseded(offered: Sequence[Claim], used: Container[str]) -> set[str]:
    """A result has served, too, if the next one bounds the same thing from the same side and has been used."""
    found = {other.id for other in offered if other.id in used}
    for earlier, later in pairwise(offered):
        a, b = earlier.judgement.conclusion, later.judgement.conclusion
        if (
            later.id in used
            and a.op is b.op is ops.le
            and any(x is y and x.args for x, y in zip(a.args, b.args, strict=True))
        ):
            found.add(earlier.id)
    return found


def _has_a_side_in(judgement: Judgement, subjects: frozenset[Term]) -> bool:
    sides = [found for side in judgement.conclusion.args if (found := _subjects(judgement, side))]
    return not sides or any(side <= subjects for side in sides)


@lru_cache(maxsize=4096)
def _subjects(judgement: Judgement, term: Term) -> frozenset[Term]:
    """The families and defined symbols in a term, and in the definitions of its numbers."""
    found, stack = set[Term](), list(term.free)
    while stack:
        declared = judgement.context.declared.get(stack.pop())
        if (
            declared
            and declared.symbol not in found
            and (declared.kind != "free" or not declared.symbol.type.is_scalar)
        ):
            found.add(declared.symbol)
            stack += declared.body.free if declared.kind == "defined" and declared.body.type.is_scalar else ()
    return frozenset(found)
