"""Annotations and a job summary for GitHub Actions. A document's text can neither end a command nor add markup."""

import re
from collections.abc import Iterator, Sequence
from hashlib import blake2b

from audit.claims import Span
from audit.output.terminal import details, plain, summary
from audit.verdicts import Audit

_IN_DATA = {ord("%"): "%25", ord("\r"): "%0D", ord("\n"): "%0A"}
_IN_PROPERTY = _IN_DATA | {ord(":"): "%3A", ord(","): "%2C"}


def _command(level: str, span: Span, title: str, message: str) -> str:
    place = f"file={span.file.translate(_IN_PROPERTY)},line={span.line},endLine={span.end_line}"
    return f"::{level} {place},title={title}::{message.translate(_IN_DATA)}"


def annotated(rows: Sequence[str], audits: Sequence[Audit]) -> list[str]:
    """The terminal's rows, during which the runner obeys no command, and then an annotation for each failure."""
    token = blake2b("".join(rows).encode(errors="replace"), digest_size=16).hexdigest()
    return [f"::stop-commands::{token}", *rows, f"::{token}::", *_annotations(audits)]


def _annotations(audits: Sequence[Audit]) -> Iterator[str]:
    for audit in audits:
        if audit.error:
            yield _command("error", audit.error.span, "not read", audit.error.message)
        for finding in audit.problems:
            if finding.fails:
                yield _command(
                    "error", finding.span, finding.verdict, "\n".join([plain(finding.latex), *details(finding, audit)])
                )
        for span, text in audit.document.warnings if audit.document else ():
            yield _command("warning", span, "warning", text)


def _cell(text: str) -> str:
    return re.sub(r"[!-/:-@\[-`{-~]", lambda match: f"&#{ord(match[0])};", plain(text))


def job_summary(audits: Sequence[Audit]) -> str:
    rows = [(audit.error.span, "not read", "", audit.error.message) for audit in audits if audit.error]
    rows += [
        (f.span, f.verdict, f.latex, "; ".join(details(f, audit)))
        for audit in audits
        for f in audit.problems
        if f.fails
    ]
    table = [
        f"| {_cell(str(span))} | **{verdict}** | <code>{_cell(latex)}</code> | {_cell(why)} |"
        for span, verdict, latex, why in rows
    ]
    head = ["| where | verdict | step | why |", "|---|---|---|---|"] if table else []
    return "\n".join([f"## proof-audit {summary(audits)}", "", *head, *table, ""])
