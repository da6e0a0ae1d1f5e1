"""Which of the changes proposed for a refuted claim fits the rest of the document, and passes the audit."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice, product

from audit.claims import Claim, Hypothesis, symbols_of
from audit.claims.results.searches import Proposal
from audit.terms import INTEGER, Term, ops, subterms
from audit.verdicts import engines
from audit.verdicts.findings import FAILING, Finding, Repair
from audit.verdicts.inquiry import Inquiry
from audit.verdicts.records import Record
from audit.verdicts.ruling import rule_all
from audit.verdicts.standins import stand_in
from audit.verdicts.workers import EngineFault, meanwhile

_HYPOTHESES_WEIGHED, _SCREENED, _AUDITED = 2, 8, 3  # of the proposals for one claim
_NEARBY = 3  # steps on either side, from which a lost term may be taken
_CAUSES_REPAIRED = 5  # a document with more has a misread context more often than that many slips


async def offer_repaired_steps(inquiry: Inquiry) -> None:
    """Where a slip is mended by rewriting it, give the inquiry the rewritten steps, for the later ones to draw on."""
    slips = [r.claim.id for r in _refuted(inquiry) if r.is_slip and not inquiry.same_fault(r)][:_CAUSES_REPAIRED]
    stand_ins: list[Record] = []
    mended: set[str] = set()
    with meanwhile(*(_proposals(name, inquiry) for name in slips[1:])):
        for name in slips:
            if name in mended or not (found := await _first_screened(iter(await _proposals(name, inquiry)), inquiry)):
                continue
            proposal, retrial = found
            changed = [record for record in retrial.records.values() if record.stands and not record.closed]
            mended.update(record.claim.id for record in changed)
            written = inquiry.records[name]
            if _is_rewritten(written.claim, proposal.claim) and not (written.claim.judgement.chance or written.is_rate):
                stand_ins += (stand_in(record, written.claim.span) for record in changed)
    inquiry.admit(stand_ins)


async def add_repairs(findings: dict[str, Finding], inquiry: Inquiry) -> None:
    """A later failure that the same change mends has the same cause, whether or not that was derived."""
    refuted = [record.claim.id for record in _refuted(inquiry)]

    def causes() -> Iterator[str]:
        found = (name for name in refuted if findings[name].verdict == "refuted" and not findings[name].causes)
        return islice(found, _CAUSES_REPAIRED)

    with meanwhile(*(_repairs(name, inquiry) for name in list(causes())[1:])):
        for name in causes():
            findings[name] = replace(findings[name], repairs=await _repairs(name, inquiry))
            later = refuted[refuted.index(name) :]
            for other in (other for repair in findings[name].repairs for other in repair.also if other in later):
                findings[other] = replace(findings[other], causes=findings[other].causes or (name,))


def _refuted(inquiry: Inquiry) -> list[Record]:
    """Where links of a chain fail together, an equation goes first: few changes but the right one make it hold."""
    refuted = [record for record in inquiry.records.values() if record.witness]

    def is_telling(claim: Claim) -> bool:
        return claim.judgement.conclusion.op is ops.eq and any(_are_chained(claim, r.claim) for r in refuted)

    return sorted(refuted, key=lambda record: not is_telling(record.claim))


async def _repairs(name: str, inquiry: Inquiry) -> tuple[Repair, ...]:
    """The first proposed change under which the claim passes a fresh audit, and no other step starts to fail."""
    proposals = iter(await _proposals(name, inquiry))
    for _ in range(_AUDITED):
        if not (found := await _first_screened(proposals, inquiry)):
            break
        proposal, retrial = found
        await retrial.settle()
        findings = rule_all(retrial)
        if _mends(retrial, name, inquiry) and findings[name].verdict not in FAILING:
            refuted = (other for other, record in inquiry.records.items() if record.witness and other != name)
            also = tuple(other for other in refuted if findings[other].verdict not in FAILING)
            return (Repair(proposal.description, findings[name].verdict, also),)
    return ()


async def _first_screened(proposals: Iterator[Proposal], inquiry: Inquiry) -> tuple[Proposal, Inquiry] | None:
    """The next proposal that survives the quick searches, with the inquiry that has made them."""
    for proposal in proposals:
        retrial = inquiry.again(_applied(proposal, inquiry))
        await retrial.screen()
        if _mends(retrial, proposal.claim.id, inquiry):
            return proposal, retrial
    return None


def _mends(retrial: Inquiry, name: str, inquiry: Inquiry) -> bool:
    repaired = retrial.records[name]
    is_emptied = repaired.found_no_instance and not repaired.claim.by_contradiction
    broken = (other for other, record in retrial.records.items() if inquiry.records[other].stands and not record.stands)
    return repaired.stands and not is_emptied and not any(broken)


async def _proposals(name: str, inquiry: Inquiry) -> list[Proposal]:
    """The likeliest first."""
    claim, searcher = inquiry.records[name].claim, inquiry.searcher
    if not inquiry.records[name].search.witness:  # changes are tried on counterexamples, and a simulation leaves none
        return []
    with suppress(EngineFault):
        claims, place = [record.claim for record in inquiry.records.values()], list(inquiry.records).index(name)
        nearby = (other.judgement.conclusion for other in claims[max(place - _NEARBY, 0) : place + _NEARBY + 1])
        sums = tuple(dict.fromkeys(part for relation in nearby for part in subterms(relation) if part.op is ops.add))
        found = await searcher.workers.call(engines.propose_repairs, claim, sums, searcher.seed)
        elsewhere, chain = _written_elsewhere(claim, claims), [c for c in claims if _are_chained(claim, c)]
        fitting = [p for p in found if _turns(p.claim, chain) <= _turns(claim, chain)]
        costs = {p: p.cost + _strangeness(claim, p.claim, elsewhere) for p in fitting}
        for proposal in [p for p in fitting if p.hypothesis][:_HYPOTHESES_WEIGHED]:
            costs[proposal] -= 0.3 * min(await _others_mended(proposal, inquiry), 3)
        for proposal, link in product(fitting, chain):  # two links that fail point to the side that they share
            if inquiry.records[link.id].witness and _with_new_side(link, claim, proposal.claim) is not link:
                costs[proposal] -= 0.5
        return sorted(fitting, key=costs.__getitem__)[:_SCREENED]
    return []


async def _others_mended(proposal: Proposal, inquiry: Inquiry) -> int:
    """One forgotten hypothesis is likelier than a slip in each of several formulas."""
    claim = proposal.claim
    others = [r.claim.id for r in _refuted(inquiry) if r.claim.id != claim.id and not _are_chained(claim, r.claim)]
    found = await _first_screened(iter([proposal]), inquiry) if others else None
    return sum(found[1].records[name].stands for name in others) if found else 0


def _turns(link: Claim, neighbours: Iterable[Claim]) -> int:
    """At how many of its ends a chain would change from going up to going down, or back."""
    unequal = (other for other in neighbours if ops.eq not in (c.judgement.conclusion.op for c in (link, other)))
    return sum(link.mirrored != other.mirrored for other in unequal)


def _strangeness(old: Claim, new: Claim, elsewhere: set[object]) -> float:
    """An author likely meant an expression that the other steps contain, and likely did not mistype one."""
    before, after = _expressions(old.judgement.conclusion), _expressions(new.judgement.conclusion)
    gained, lost = (min(len(parts & elsewhere), 3) ** 0.5 for parts in (after - before, before - after))
    return float(0.3 * lost - 0.5 * gained)


def _written_elsewhere(claim: Claim, claims: Iterable[Claim]) -> set[object]:
    own = claim.judgement.conclusion.args
    terms = [declaration.body for declaration in claim.judgement.context.declarations]
    for other in claims:
        is_here = other.id == claim.id or _are_chained(claim, other)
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


def _applied(proposal: Proposal, inquiry: Inquiry) -> list[Claim]:
    """The document's claims after the change. A side that two links of a chain share is written only once."""
    old, new = inquiry.records[proposal.claim.id].claim, proposal.claim

    def changed(record: Record) -> Claim:
        if record.claim.id == old.id:
            return replace(old, judgement=new.judgement, mirrored=new.mirrored)
        if proposal.hypothesis:
            return _assuming(record.claim, proposal.hypothesis) if record.witness else record.claim
        return _with_new_side(record.claim, old, new) if _are_chained(old, record.claim) else record.claim

    return [changed(record) for record in inquiry.records.values()]


def _is_rewritten(old: Claim, new: Claim) -> bool:
    return old.judgement.conclusion is not new.judgement.conclusion


def _are_chained(one: Claim, other: Claim) -> bool:
    a, b = one.span, other.span
    return one.id != other.id and a.file == b.file and a.start < b.end and b.start < a.end


def _with_new_side(neighbour: Claim, old: Claim, new: Claim) -> Claim:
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
    context = replace(context, hypotheses=(*context.hypotheses, Hypothesis(hypothesis)))
    return replace(claim, judgement=replace(claim.judgement, context=context))
