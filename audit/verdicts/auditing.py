"""The audit of whole documents: every link's verdict, and repairs for the causes of failure."""

import asyncio
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

from audit.cache import fingerprint
from audit.claims import Claim, InputError, Span, Unread
from audit.reading import Document
from audit.settings import Settings
from audit.verdicts.baselines import known_in, read_baseline
from audit.verdicts.findings import Audit
from audit.verdicts.inquiry import Inquiry, logical_order
from audit.verdicts.repairing import add_repairs, offer_repaired_steps
from audit.verdicts.ruling import rule_all, rule_unchecked
from audit.verdicts.searching import Searcher
from audit.verdicts.witnesses import SavedWitnesses
from audit.verdicts.workers import Workers

_NEARBY = 6  # links before a step that it is taken to draw on, if they cannot be read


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
    for place, link in enumerate(ordered := logical_order(wanted)):
        if record := inquiry.records.get(link.id):
            record.unread_before = _unread_among(ordered[max(0, place - _NEARBY) : place], link.theorem, known)
    await inquiry.screen()
    if settings.repairs:
        await offer_repaired_steps(inquiry)
    await inquiry.settle()
    await inquiry.trace_causes()
    findings = rule_all(inquiry)
    if settings.repairs:
        await add_repairs(findings, inquiry)
    ruled = (findings.get(link.id) or rule_unchecked(link) for link in wanted)
    marked = (replace(f, strict=settings.require == "proved", known=known.get(f.id) == f.verdict) for f in ruled)
    return Audit(document.path, document, tuple(marked))


def _unread_among(links: Sequence[Claim | Unread], theorem: str | None, known: Container[str]) -> tuple[Span, ...]:
    unread = (link for link in links if isinstance(link, Unread) and link.theorem == theorem)
    return tuple(link.span for link in unread if link.skipped is None and not link.expected and link.id not in known)


def _is_wanted(link: Claim | Unread, theorem: str | None) -> bool:
    """A theorem answers to any run of words in its name, with or without its number."""
    words = (link.theorem or "").replace("(", "").replace(")", "").lower().split()
    names = (words, words[:1] + words[2:])
    return theorem is None or any(f" {theorem.lower()} " in f" {' '.join(name)} " for name in names)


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
