"""The audit of whole documents: every link's verdict, and repairs for the causes of failure."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from audit.cache import fingerprint
from audit.claims import Claim, Hypothesis, InputError, Span, Unread, symbols_of
from audit.reading import Document
from audit.settings import Settings
from audit.terms import Term
from audit.verdicts import engines
from audit.verdicts.baselines import known_in, read_baseline
from audit.verdicts.findings import FAILING, Audit, Finding, Repair
from audit.verdicts.inquiry import Inquiry
from audit.verdicts.ruling import rule, rule_unchecked
from audit.verdicts.searching import Searcher
from audit.verdicts.witnesses import SavedWitnesses
from audit.verdicts.workers import EngineFault, Workers, meanwhile

_REPAIRS_TRIED = 3
_CAUSES_REPAIRED = 5  # a document with more has a misread context more often than that many slips


async def _audit(document: Document, settings: Settings, workers: Workers, known: Mapping[str, str]) -> Audit:
    wanted = [link for link in document.links if _is_wanted(link, settings.only)]
    if not wanted:
        names = ", ".join(dict.fromkeys(link.theorem for link in document.links if link.theorem)) or "none"
        cause = f"no theorem here is called {settings.only!r}"
        return Audit(document.path, document, error=InputError(Span(document.path, 1, 1), cause, f"It has: {names}."))
    ids = {link.id for link in wanted}
    claims = [c for c in document.claims if c.skipped is None and (c.id in ids or c.headline)]
    folder = settings.root / ".proof-audit" / "witnesses" / fingerprint([settings.relative(document.path)])[:12]
    saved = SavedWitnesses(folder, settings.seed) if settings.cache and settings.saves_witnesses else None
    searcher = Searcher(workers, settings.seed, saved)
    inquiry = Inquiry(claims, searcher, "thorough" if settings.thorough else "usual", known)
    await inquiry.screen()
    first = next((r.claim for r in inquiry.records.values() if r.witness and not r.claim.doubt), None)
    with meanwhile(_proposals(first if settings.repairs else None, searcher)):
        await inquiry.settle()
        await inquiry.trace_causes()
    findings = _findings(inquiry)
    if settings.repairs:
        await _add_repairs(findings, inquiry)
    ruled = (findings.get(link.id) or rule_unchecked(link) for link in wanted)
    marked = (replace(f, strict=settings.require == "proved", known=known.get(f.id) == f.verdict) for f in ruled)
    return Audit(document.path, document, tuple(marked))


def _is_wanted(link: Claim | Unread, theorem: str | None) -> bool:
    """A theorem answers to any run of words in its name, with or without its number."""
    words = (link.theorem or "").replace("(", "").replace(")", "").lower().split()
    names = (words, words[:1] + words[2:])
    return theorem is None or any(f" {theorem.lower()} " in f" {' '.join(name)} " for name in names)


def _findings(inquiry: Inquiry) -> dict[str, Finding]:
    settled = inquiry.settled()
    return {name: rule(record, inquiry, settled) for name, record in inquiry.records.items()}


async def _add_repairs(findings: dict[str, Finding], inquiry: Inquiry) -> None:
    """A later failure that the same added hypothesis mends has the same cause, whether or not that was derived."""

    def causes() -> Iterator[str]:
        found = (name for name in list(findings) if findings[name].verdict == "refuted" and not findings[name].causes)
        return islice(found, _CAUSES_REPAIRED)

    with meanwhile(*(_repairs(name, inquiry) for name in list(causes())[1:])):
        for name in causes():
            findings[name] = replace(findings[name], repairs=await _repairs(name, inquiry))
            later = list(findings)[list(findings).index(name) :]
            for other in (other for repair in findings[name].repairs for other in repair.also if other in later):
                findings[other] = replace(findings[other], causes=findings[other].causes or (name,))


async def _proposals(claim: Claim | None, searcher: Searcher) -> list[tuple[str, Claim, Term | None]]:
    with suppress(EngineFault):
        if claim:
            return (await searcher.workers.call(engines.propose_repairs, claim, searcher.seed))[:_REPAIRS_TRIED]
    return []


async def _repairs(name: str, inquiry: Inquiry) -> tuple[Repair, ...]:
    """The first proposed change under which the claim passes a fresh audit."""
    refuted = [other for other, record in inquiry.records.items() if record.witness and other != name]
    for description, changed, hypothesis in await _proposals(inquiry.records[name].claim, inquiry.searcher):
        claims = {other: record.claim for other, record in inquiry.records.items()}
        claims |= {other: _assuming(claims[other], hypothesis) for other in refuted if hypothesis}
        claims[name] = replace(claims[name], judgement=changed.judgement, mirrored=changed.mirrored)
        retrial = inquiry.again(list(claims.values()))
        await retrial.screen()
        await retrial.settle()
        findings = _findings(retrial)
        if findings[name].verdict not in FAILING:
            also = tuple(other for other in refuted if findings[other].verdict not in FAILING)
            return (Repair(description, findings[name].verdict, also),)
    return ()


def _assuming(claim: Claim, hypothesis: Term) -> Claim:
    context = claim.judgement.context
    if not symbols_of(hypothesis) <= context.declared.keys():
        return claim
    context = replace(context, hypotheses=(*context.hypotheses, Hypothesis(hypothesis)))
    return replace(claim, judgement=replace(claim.judgement, context=context))


async def audit_documents(
    documents: Sequence[Document | Audit], settings: Settings, workers: Workers, originals: Sequence[str] = ()
) -> list[Audit]:
    """An entry that is already an Audit could not be read. Copies go by their `originals` in the baseline."""

    async def one(document: Document | Audit, path: str) -> Audit:
        if isinstance(document, Audit):
            return document
        return await _audit(document, settings, workers, known_in(path, baseline, settings))

    baseline = read_baseline(settings.baseline) if settings.baseline else {}
    return await asyncio.gather(*map(one, documents, originals or [document.path for document in documents]))
