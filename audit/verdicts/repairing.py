"""Which of the changes proposed for a refuted claim fits the rest of the document, and passes the audit."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product

from audit.claims import Claim
from audit.claims.results.searches import Proposal
from audit.terms import ops, subterms
from audit.verdicts import engines
from audit.verdicts.amending import amended, are_chained, with_new_side
from audit.verdicts.findings import FAILING, Finding, Repair
from audit.verdicts.inquiry import Inquiry
from audit.verdicts.plausibility import strangeness, turns, written_elsewhere
from audit.verdicts.records import Record
from audit.verdicts.ruling import lines, rule_all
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
    await _blame_a_definition(findings, list(causes()), inquiry)


async def _blame_a_definition(findings: dict[str, Finding], causes: Sequence[str], inquiry: Inquiry) -> None:
    """Where no one change to a step mends all that is refuted, an edit to a definition may mend more."""
    mended = {name: sum(1 + len(repair.also) for repair in findings[name].repairs) for name in causes}
    most = max(mended.values(), default=0)
    name = min((name for name in causes if inquiry.records[name].search.witness), key=mended.__getitem__, default=None)
    refuted = {other for other, finding in findings.items() if finding.verdict == "refuted"}
    if name is None or most >= len(refuted):
        return
    if (repair := await _redefinition(name, inquiry)) and 1 + len(repair.also) > mended[name]:
        findings[name] = replace(findings[name], repairs=(repair,))
        findings |= {other: replace(findings[other], causes=(name,), repairs=()) for other in refuted & {*repair.also}}


def _refuted(inquiry: Inquiry) -> list[Record]:
    """Where links of a chain fail together, an equation goes first: few changes but the right one make it hold."""
    refuted = [record for record in inquiry.records.values() if record.witness]

    def is_telling(claim: Claim) -> bool:
        return claim.judgement.conclusion.op is ops.eq and any(are_chained(claim, r.claim) for r in refuted)

    return sorted(refuted, key=lambda record: not is_telling(record.claim))


async def _repairs(name: str, inquiry: Inquiry) -> tuple[Repair, ...]:
    """The first proposed change under which the claim passes a fresh audit, and no other step starts to fail."""
    proposals = iter(await _proposals(name, inquiry))
    for _ in range(_AUDITED):
        if not (found := await _first_screened(proposals, inquiry)):
            break
        if repair := await _audited(*found, inquiry):
            return (repair,)
    return ()


async def _redefinition(name: str, inquiry: Inquiry) -> Repair | None:
    """An edit to a definition has the whole document audited again, so only the likeliest is."""
    claim, searcher = inquiry.records[name].claim, inquiry.searcher
    with suppress(EngineFault):
        for proposal in (await searcher.workers.call(engines.propose_definitions, claim, searcher.seed))[:_SCREENED]:
            if proposal.definition and await _mends_every_slip(proposal, inquiry):
                written = claim.judgement.context.declared[proposal.definition.symbol]
                place = f"in the definition of {written.symbol} on {lines([written.span], claim.span)}"
                placed = replace(proposal, description=f"{place}, {proposal.description}")
                found = await _first_screened(iter([placed]), inquiry)
                return await _audited(*found, inquiry) if found else None
    return None


async def _mends_every_slip(proposal: Proposal, inquiry: Inquiry) -> bool:
    """Of those that it changes."""
    for claim in amended(proposal, inquiry.records):
        if (record := inquiry.records[claim.id]).is_slip and record.claim != claim:
            await (retrial := inquiry.again([claim])).screen()
            if not retrial.records[claim.id].stands:
                return False
    return True


async def _audited(proposal: Proposal, retrial: Inquiry, inquiry: Inquiry) -> Repair | None:
    name = proposal.claim.id
    await retrial.settle()
    findings = rule_all(retrial)
    if not _mends(retrial, name, inquiry) or findings[name].verdict in FAILING:
        return None
    refuted = (other for other, record in inquiry.records.items() if record.witness and other != name)
    also = tuple(other for other in refuted if findings[other].verdict not in FAILING)
    return Repair(proposal.description, findings[name].verdict, also)


async def _first_screened(proposals: Iterator[Proposal], inquiry: Inquiry) -> tuple[Proposal, Inquiry] | None:
    """The next proposal that survives the quick searches, with the inquiry that has made them."""
    for proposal in proposals:
        retrial = inquiry.again(amended(proposal, inquiry.records))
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
        elsewhere, chain = written_elsewhere(claim, claims), [c for c in claims if are_chained(claim, c)]
        fitting = [p for p in found if turns(p.claim, chain) <= turns(claim, chain)]
        costs = {p: p.cost + strangeness(claim, p.claim, elsewhere) for p in fitting}
        for proposal in [p for p in fitting if p.hypothesis][:_HYPOTHESES_WEIGHED]:
            costs[proposal] -= 0.3 * min(await _others_mended(proposal, inquiry), 3)
        for proposal, link in product(fitting, chain):  # two links that fail point to the side that they share
            if inquiry.records[link.id].witness and with_new_side(link, claim, proposal.claim) is not link:
                costs[proposal] -= 0.5
        return sorted(fitting, key=costs.__getitem__)[:_SCREENED]
    return []


async def _others_mended(proposal: Proposal, inquiry: Inquiry) -> int:
    """One forgotten hypothesis is likelier than a slip in each of several formulas."""
    claim = proposal.claim
    others = [r.claim.id for r in _refuted(inquiry) if r.claim.id != claim.id and not are_chained(claim, r.claim)]
    found = await _first_screened(iter([proposal]), inquiry) if others else None
    return sum(found[1].records[name].stands for name in others) if found else 0


def _is_rewritten(old: Claim, new: Claim) -> bool:
    return old.judgement.conclusion is not new.judgement.conclusion
