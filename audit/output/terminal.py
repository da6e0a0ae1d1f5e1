"""Plain text: `file:line: verdict`, the evidence under it, and a one-line summary."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence

from audit.claims import Span
from audit.reading import Document
from audit.verdicts import FAILING, VERDICTS, Audit, Finding
from audit.verdicts.history import Changes
from audit.verdicts.ruling import lines

_COLOURS = {"proved": 32, "cited": 36, "tested": 33, "refuted": 31, "unsupported": 31, "unread": 35, "error": 31}
_INDENT = "\n    "
_SHOWN = 100  # characters of a formula that passes


def plain(text: str) -> str:
    """One line, with nothing in it that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", "\ufffd", " ".join(text.split()))


def row(span: Span, label: str, text: str, colour: bool = False) -> str:
    shown = f"\x1b[1;{_COLOURS[label]}m{label}\x1b[0m" if colour and label in _COLOURS else label
    return f"{plain(str(span))}: {shown}: {plain(text)}"


def values(shown: Iterable[tuple[str, str]]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in shown)


def details(finding: Finding, audit: Audit, *, verbose: bool = False) -> list[str]:
    """What a reader needs beside the verdict, one fact a line."""

    def at(names: Iterable[str]) -> str:
        return lines((audit.by_id[name].span for name in names if name in audit.by_id), finding.span)

    found = [finding.message]
    if finding.link.expected and finding.fails:
        found.insert(0, f"this was expected to be {finding.link.expected}")
    elif finding.fails and finding.verdict == "tested":
        found.insert(0, "a proof is required")
    if (witness := finding.witness) and witness.shown:
        found.append(f"witness: {values(witness.shown)}")
    if witness and witness.certificate:
        found.append(f"certified: {witness.certificate}")
    if finding.causes:
        found.append(f"cause: {at(finding.causes)}")
    for repair in finding.repairs:
        also = f", and no longer refuted: {at(repair.also)}" if repair.also else ""
        found.append(f"repair: {repair.description} (then {repair.verdict}{also})")
    if finding.missing and finding.verdict == "tested" and (verbose or finding.fails):
        found.append(f"missing: {finding.missing}")
    if verbose and finding.proof:
        found += [
            " ".join([step.reason, f"({at(step.premises)})" * bool(step.premises), step.latex])
            for step in finding.proof.steps
        ]
    if verbose and finding.experiment and finding.experiment.summary not in finding.message:
        found.append(finding.experiment.summary)
    if verbose and finding.search and (tightness := finding.search.tightness):
        where = f" at {values(tightness.shown)}" if tightness.shown else ""
        found.append(f"closest to equality: a relative gap of {tightness.gap:.2g}{where}")
    return [plain(line) for line in found if line]


def describe(finding: Finding, audit: Audit, *, verbose: bool = False, colour: bool = False) -> str:
    """A link's line, and the evidence under it."""
    evidence = details(finding, audit, verbose=verbose)
    return _INDENT.join([_heading(finding, verbose=verbose, colour=colour), *evidence])


def _heading(finding: Finding, *, verbose: bool, colour: bool) -> str:
    problem = finding.fails or finding.verdict in FAILING
    text = plain(finding.latex)
    text = text if problem or verbose or len(text) <= _SHOWN else text[: _SHOWN - 1] + "…"
    excuse = "" if finding.fails or not problem else " [expected]" if finding.link.expected else " [in the baseline]"
    span = finding.span
    # In an aligned chain a link starts on the row above its sign, so the slip is often on its last line.
    extent = f" [lines {span.line_range}]" * (problem and span.end_line > span.line)
    return row(span, finding.verdict, text + extent + excuse, colour)


def _problems(audit: Audit, *, quiet: bool, verbose: bool, colour: bool) -> Iterator[str]:
    """Links with the same evidence go together, and it is given once: one typing error can stop dozens."""
    groups: dict[tuple[str, ...], list[str]] = {}
    for finding in (finding for finding in audit.problems if finding.fails or not quiet):
        evidence = tuple(details(finding, audit, verbose=verbose))
        groups.setdefault(evidence, []).append(_heading(finding, verbose=verbose, colour=colour))
    for evidence, (*others, last) in groups.items():
        yield from others
        yield _INDENT.join([last, *(f"these {len(others) + 1}: " * bool(others) + line for line in evidence)])
    if audit.document and audit.document.lacks_context and not audit.passed:
        yield plain(f"To draft the missing context lines, run: {shlex.join(['proof-audit', 'init', audit.path])}")


def summary(audits: Sequence[Audit]) -> str:
    findings = [finding for audit in audits for finding in audit.findings]
    parts = [f"{count} {verdict}" for verdict in VERDICTS if (count := sum(f.verdict == verdict for f in findings))]
    if excused := sum(f.verdict in FAILING and not f.fails for f in findings):
        parts[-1] += f" ({excused} expected or in the baseline)"
    if errors := sum(audit.error is not None for audit in audits):
        parts.append(f"{errors} {'document' if errors == 1 else 'documents'} not read")
    return f"{'passed' if all(audit.passed for audit in audits) else 'FAILED'}: {', '.join(parts)}"


def report(
    audits: Sequence[Audit], *, quiet: bool = False, verbose: bool = False, colour: bool = False
) -> Iterator[str]:
    """What passes, in reading order; then the problems, causes first, so that they stay on the screen."""
    for audit in audits:
        if audit.document and not quiet:
            problems = {finding.id for finding in audit.problems}
            rows = [(a.span, row(a.span, a.role, a.latex)) for a in audit.document.assumed]
            rows += [
                (f.span, describe(f, audit, verbose=verbose, colour=colour))
                for f in audit.findings
                if f.id not in problems
            ]
            yield from (text for _, text in sorted(rows, key=lambda pair: (pair[0].file, pair[0].line, pair[0].start)))
    for audit in audits:
        yield from (row(span, "warning", text) for span, text in (audit.document.warnings if audit.document else ()))
        yield from _problems(audit, quiet=quiet, verbose=verbose, colour=colour)
        if audit.error:
            yield row(audit.error.span, "error", audit.error.message, colour)
    yield summary(audits)


def report_changes(commit: str, changed: Sequence[Changes]) -> Iterator[str]:
    rows = [row(a.span, f"new {a.role}", a.latex) for changes in changed for a in changes.assumed]
    for before, after in (pair for changes in changed for pair in changes.verdicts):
        if after:
            rows.append(row(after.span, f"{before.verdict if before else 'new'} → {after.verdict}", after.latex))
        elif before:
            rows.append(f"no longer claimed (was {before.verdict} on line {before.span.line}): {plain(before.latex)}")
    yield f"since {plain(commit)}:" + " no verdict changed, and nothing more is assumed" * (not rows)
    yield from rows


def report_reading(documents: Sequence[Document | Audit]) -> Iterator[str]:
    for document in documents:
        if isinstance(document, Audit):
            assert document.error
            yield row(document.error.span, "error", document.error.message)
            continue
        for formula in document.formulas:
            yield row(formula.span, formula.role, formula.understood if formula.is_worded else formula.latex)
            yield f"    {'read as' if formula.parsed else 'not parsed'}: {plain(formula.understood)}"
            if formula.shapes:
                yield "    " + plain("; ".join(f"{name}: {shape}" for name, shape in formula.shapes))
        yield from (row(span, "warning", text) for span, text in document.warnings)
