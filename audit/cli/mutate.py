"""`proof-audit mutate`: plant one slip at a time, and see which ones the audit notices."""

from __future__ import annotations

import argparse
import json
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from audit.verdicts import Audit


@dataclass(frozen=True)
class Outcome:
    file: str
    line: int
    kind: str
    old: str
    new: str
    result: str  # "refuted", "flagged" (some other failure), "still true" or "survived"
    why: str

    def __str__(self) -> str:
        old = " ".join(self.old.split())
        edit = f"`{old}` to `{self.new}`" if self.new and "dropped" not in self.kind else f"without `{old}`"
        return f"{self.file}:{self.line}: {self.result}: {self.kind}, {edit}: {self.why}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="FILE", help="the document, which is left as it is")
    parser.add_argument("--context", type=Path, metavar="FILE", help="the context file (default: NAME.audit)")
    parser.add_argument("--slips", type=_whole(1), default=20, metavar="N", help="how many to plant (default: 20)")
    parser.add_argument("--seed", type=_whole(0), metavar="N", help="chooses the slips, and seeds the search")
    parser.add_argument("--jobs", type=_whole(0), metavar="N", help="worker processes (default: one per core)")
    parser.add_argument("--json", action="store_true", help="print one JSON object and nothing else")


def _whole(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"must be a whole number, {least} or more")
        return int(text)

    return whole_number


def run(options: argparse.Namespace) -> int:
    from audit.claims import InputError, Span
    from audit.settings import load_settings
    from audit.stressing.slips import slips
    from audit.verdicts import Workers, audit_documents, read_one

    settings = load_settings().but(seed=options.seed, jobs=options.jobs, repairs=False, saves_witnesses=False)
    outcomes = []
    with Workers(settings.jobs, cache=settings.cache) as workers:

        def audited(**edited: str) -> Audit:
            return workers.run(audit_documents([read_one(options.path, options.context, **edited)], settings, workers))[
                0
            ]

        before = audited()
        if before.error or before.document is None:
            raise before.error or InputError(Span(str(options.path), 1, 1), "this cannot be read")
        source, context = before.document.source, before.document.context_file
        for slip in slips(before.document, most=options.slips, seed=settings.seed):
            if context and slip.span.file == context.name:
                after = audited(context_text=slip.planted(context))
            else:
                after = audited(text=slip.planted(source.files[source.path]))
            outcomes.append(
                Outcome(slip.span.file, slip.span.line, slip.kind, slip.old, slip.new, *_judge(before, after))
            )
            if not options.json:
                print(outcomes[-1], flush=True)
    if not outcomes:
        raise InputError(
            Span(str(options.path), 1, 1),
            "no formula here was understood well enough to edit",
            "Run `proof-audit check` on it first.",
        )
    counts = Counter(outcome.result for outcome in outcomes)
    if options.json:
        print(json.dumps({"schema": 1, "slips": list(map(asdict, outcomes)), "counts": counts}))
    else:
        results = ("refuted", "flagged", "still true", "survived")
        print(f"{len(outcomes)} slips planted: " + ", ".join(f"{counts[result]} {result}" for result in results))
    return 0


def _judge(before: Audit, after: Audit) -> tuple[str, str]:
    """A slip that goes unnoticed is known to be harmless only if all that it touches is still derived."""
    from audit.verdicts import FAILING

    if after.error:
        return "flagged", after.error.cause
    failed = Counter((f.span.file, f.span.line, f.verdict) for f in after.findings if f.verdict in FAILING)
    failed -= Counter((f.span.file, f.span.line, f.verdict) for f in before.findings)
    for verdict in FAILING:
        if lines := sorted({line for _, line, found in failed if found == verdict}):
            return "refuted" if verdict == "refuted" else "flagged", f"{verdict} on {_lines(lines)}"
    unchanged = {finding.link for finding in before.findings}
    touched = [finding for finding in after.findings if finding.link not in unchanged]
    if len(after.findings) < len(before.findings):
        return "survived", "a blind spot: a claim is no longer read as one"
    if not touched:
        return "still true", "no claim depends on it"
    if open_lines := sorted({f.span.line for f in touched if f.verdict not in ("proved", "skipped")}):
        return (
            "survived",
            f"a weaker statement or a blind spot: neither proved nor newly refuted on {_lines(open_lines)}",
        )
    return "still true", "every claim that it touches is proved"


def _lines(lines: list[int]) -> str:
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}"
