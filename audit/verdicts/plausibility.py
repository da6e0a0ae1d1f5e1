"""How well an edited claim fits what the author wrote around it."""

from collections.abc import Iterable
from functools import lru_cache

from audit.claims import Claim
from audit.terms import INTEGER, Term, ops, subterms
from audit.verdicts.amending import are_chained


def turns(link: Claim, neighbours: Iterable[Claim]) -> int:
    """At how many of its ends a chain would change from going up to going down, or back."""
    unequal = (other for other in neighbours if ops.eq not in (c.judgement.conclusion.op for c in (link, other)))
    return sum(link.mirrored != other.mirrored for other in unequal)


def strangeness(old: Claim, new: Claim, elsewhere: set[object]) -> float:
    """An author likely meant an expression that the other steps contain, and likely did not mistype one."""
    before, after = _expressions(old.judgement.conclusion), _expressions(new.judgement.conclusion)
    gained, lost = (min(len(parts & elsewhere), 3) ** 0.5 for parts in (after - before, before - after))
    return float(0.3 * lost - 0.5 * gained)


def written_elsewhere(claim: Claim, claims: Iterable[Claim]) -> set[object]:
    own = claim.judgement.conclusion.args
    terms = [declaration.body for declaration in claim.judgement.context.declarations]
    for other in claims:
        is_here = other.id == claim.id or are_chained(claim, other)
        terms += (side for side in other.judgement.conclusion.args if not (is_here and side in own))
    return {expression for term in terms for expression in _expressions(term)}


@lru_cache(maxsize=4096)
def _expressions(term: Term) -> frozenset[object]:
    return frozenset(_without_index_names(part) for part in subterms(term) if part.args and part.type.kind != "bool")


@lru_cache(maxsize=16384)
def _without_index_names(term: Term) -> object:
    if term.args:
        return (term.op, *map(_without_index_names, term.args))
    return None if term.is_symbol and term.type == INTEGER else term
