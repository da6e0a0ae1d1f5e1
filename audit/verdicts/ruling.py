"""From what the engines said to a verdict, and the line that explains it."""

from collections.abc import Iterable
from dataclasses import replace

from audit.claims import Claim, Span, Unread
from audit.terms import latex
from audit.verdicts.findings import Finding, Verdict
from audit.verdicts.inquiry import Inquiry
from audit.verdicts.records import Record


def lines(spans: Iterable[Span], here: Span) -> str:
    """ "line 7", or "lines 7, 9 and other.tex:3"."""
    places = [
        str(line) if file == here.file else f"{file}:{line}" for file, line in sorted({(s.file, s.line) for s in spans})
    ]
    return f"lines {', '.join(places[:-1])} and {places[-1]}" if len(places) > 1 else f"line {''.join(places)}"


def _sentence(text: str) -> str:
    return text if text.endswith((".", "?")) else f"{text}."


def rule_unchecked(link: Claim | Unread) -> Finding:
    """The finding on a link that goes to no engine."""
    if link.skipped is not None or isinstance(link, Claim):
        return Finding(link, "skipped", link.skipped or "")
    if link.ill_shaped:
        return Finding(link, "refuted", f"a side is ill-shaped: {link.cause}")
    return Finding(link, "unread", f"{_sentence(link.cause)} {link.fix}".strip())


def rule_all(inquiry: Inquiry) -> dict[str, Finding]:
    settled = inquiry.settled()
    return {name: _rule(record, inquiry, settled) for name, record in inquiry.records.items()}


def _rule(record: Record, inquiry: Inquiry, settled: set[str]) -> Finding:
    behind = inquiry.behind(record)
    verdict, message = _on_refuted(record) if record.witness else _on_standing(record, inquiry, settled)
    causes = _causes(behind, inquiry)
    if verdict == "refuted" and causes and all(_on_refuted(cause)[0] == "unread" for cause in causes):
        place = lines((cause.claim.span for cause in causes), record.claim.span)
        verdict, message = "unread", f"it follows from {place}: settle that first. As read here it fails: {message}"
    finding = Finding(
        record.claim,
        verdict,
        message,
        witness=record.witness,
        search=record.search,
        experiment=record.experiment,
        proof=record.proof,
        missing=record.stuck.missing if record.stuck and not record.proof else "",
        sources=tuple(other.claim.id for other in behind if other.claim.cited is not None),
        causes=tuple(other.claim.id for other in causes or inquiry.same_fault(record)) if verdict == "refuted" else (),
    )
    if record.witness and record.proof and settled.issuperset(record.needs) and not finding.sources:
        message = f"the auditor both derived and refuted this; please report it. {record.witness.message}"
        return replace(finding, verdict="unread", message=message, contradicted=True)
    return finding


def _causes(behind: list[Record], inquiry: Inquiry) -> list[Record]:
    return [r for r in behind if r.witness and not any(earlier.witness for earlier in inquiry.behind(r))]


def _on_refuted(record: Record) -> tuple[Verdict, str]:
    assert record.witness
    claim, guesses = record.claim, record.guesses
    if claim.doubt and not (claim.rivals and all(record.rivals_refuted)):
        return "unread", f"{_sentence(claim.doubt)} As read here it fails: {record.witness.message}"
    if guesses:
        question = f"Are the guesses on {lines(guesses, claim.span)} right? Confirm or correct them."
        return "unread", f"{question} Under them it fails: {record.witness.message}"
    return "refuted", record.witness.message


def _on_standing(record: Record, inquiry: Inquiry, settled: set[str]) -> tuple[Verdict, str]:
    claim, search = record.claim, record.search

    def at(names: Iterable[str]) -> str:
        return lines((inquiry.records[name].claim.span for name in names if name in inquiry.records), claim.span)

    if search.unsatisfiable and not (claim.by_contradiction and claim.id in settled):
        spans = [hypothesis.span for hypothesis in claim.judgement.context.hypotheses] or [claim.span]
        cause = f"nothing satisfies the hypotheses ({lines(spans, claim.span)}), so anything would follow from them"
        return "unread", f"{cause}. Correct or remove one; in an argument by contradiction, `skip` this step."
    if any(record.rivals_refuted):
        return "unread", f"{_sentence(claim.doubt or '')} It fails under another reading."
    detour = [f"by way of a repair of {lines(record.detours, claim.span)}"] if record.detours else []
    if record.proof and claim.id in settled:
        cited = [other.claim.id for other in inquiry.behind(record) if other.claim.cited is not None]
        notes = [f"given {latex(condition)}" for condition in claim.judgement.conditions]
        notes += [f"on the event of {at(record.proof.events)}"] if record.proof.events else []
        notes += detour
        notes += [f"rests on the citation on {at(cited)}"] if cited else []
        notes += ["under a supposition that the text goes on to refute"] if claim.by_contradiction else []
        notes += [f"under the guesses on {lines(guesses, claim.span)}"] if (guesses := record.guesses) else []
        notes += (
            ["no instance was found to check it on"] if record.found_no_instance and not claim.by_contradiction else []
        )
        return "proved", "; ".join(notes)
    if not record.proof and record.stuck and record.stuck.unsupported:
        return "unsupported", record.stuck.missing
    evidence = [f"no counterexample in {search.admissible:,} instances"] if search.admissible else []
    evidence += [record.experiment.summary] if record.experiment and record.experiment.runs else []
    if claim.cited is not None:
        return "cited", "; ".join([claim.cited, *(evidence or [f"not tested: {search.note}"])])
    if not evidence:
        return "unread", f"neither derived nor tested: {_sentence(search.note)} Place `cite` or `skip` before it."
    unsettled = [name for name in record.needs if name not in settled and name in inquiry.records]
    notes = [f"follows from {at(unsettled)}"] if unsettled else []
    notes += [f"not derived while {lines(record.lost, claim.span)} cannot be used"] if record.lost else []
    return "tested", "; ".join([*notes, *detour, *evidence])
