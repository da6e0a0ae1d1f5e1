"""What `simulate` prints: estimates and traces, for a terminal or as JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

from audit.claims import Claim, Span
from audit.claims.results.experiments import Experiment
from audit.output.records import SCHEMA
from audit.output.terminal import plain, values
from audit.simulating.estimating import Estimate
from audit.simulating.subjects import Subject
from audit.simulating.tracing import Trace

_METHODS = {"plain": "plain sampling", "importance": "importance sampling", "splitting": "splitting"}
_WIDEST_HEADING = 18


def spelt(estimate: Estimate) -> str:
    """No event in any run shows only that the rate is small."""
    if not estimate.rate:
        return f"a rate below {estimate.high:.2g} (95%; never seen)"
    return f"a rate of {estimate.rate:.4g} (95%: {estimate.low:.4g} to {estimate.high:.4g})"


def _heading(span: Span, latex: str, shown: Sequence[tuple[str, str]]) -> list[str]:
    return [plain(f"{span}: {latex}"), *([f"    with {plain(values(shown))}"] if shown else [])]


def _identity(span: Span, latex: str, shown: Sequence[tuple[str, str]]) -> dict[str, Any]:
    return {"file": span.file, "line": span.line, "latex": latex, "values": dict(shown)}


def report_hunts(found: Sequence[tuple[Claim, Experiment]]) -> str:
    lines = []
    for claim, result in found:
        lines += _heading(claim.span, claim.latex, result.shown)
        lines.append(f"    {'refuted' if result.witness else 'survives'}: {plain(result.summary)}")
    return "\n".join(lines)


def hunt_record(found: Sequence[tuple[Claim, Experiment]]) -> dict[str, Any]:
    hunts = [
        _identity(claim.span, claim.latex, result.shown)
        | {"refuted": bool(result.witness)}
        | {name: getattr(result, name) for name in ("summary", "runs", "rate", "allowed")}
        for claim, result in found
    ]
    return {"schema": SCHEMA, "hunts": hunts}


def report_estimates(found: Mapping[Subject, Estimate]) -> str:
    lines = []
    for subject, estimate in found.items():
        allowed = "" if estimate.allowed is None else f"; {estimate.allowed:.4g} is allowed"
        if estimate.allowed is not None and estimate.low > estimate.allowed:
            allowed = f", ABOVE the {estimate.allowed:.4g} that is allowed"
        stopped = f", stopped before {estimate.planned:,}" if estimate.runs < estimate.planned else ""
        lines += _heading(*subject.heading)
        lines.append(f"    {'holds' if subject.question.holds else 'fails'} at {spelt(estimate)}{allowed}")
        lines.append(f"    {estimate.runs:,} runs of {_METHODS[estimate.method]}{stopped}")
        lines += [f"    {note}" for note in estimate.notes]
    return "\n".join(lines) or "Stopped before the first runs were done."


def estimate_record(found: Mapping[Subject, Estimate]) -> dict[str, Any]:
    return {
        "schema": SCHEMA,
        "estimates": [_identity(*subject.heading) | vars(estimate) for subject, estimate in found.items()],
    }


def trace_record(traces: Sequence[tuple[Subject, Trace]]) -> dict[str, Any]:
    return {"schema": SCHEMA, "traces": [_identity(*subject.heading) | vars(trace) for subject, trace in traces]}


def report_traces(traces: Sequence[tuple[Subject, Trace]]) -> str:
    return "\n\n".join("\n".join([*_heading(*subject.heading), *_table(trace)]) for subject, trace in traces)


def _table(trace: Trace) -> list[str]:
    """A long heading moves to a key above the table."""
    long = {name: f"[{n}]" for n, name in enumerate((x for x in trace.columns if len(x) > _WIDEST_HEADING), 1)}
    cells = [[long.get(name, name) for name in trace.columns]]
    cells += [
        [f"{row[0][0]:.0f}", *(",".join(f"{x:.4g}" for x in cell) or "-" for cell in row[1:])] for row in trace.rows
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    rows = ["  ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)) for row in cells]
    return [*(f"    {mark} is {name}" for name, mark in long.items()), *rows]
