"""The JSON that programs read."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from audit.claims import Span
from audit.reading import Document
from audit.verdicts import Audit, Finding
from audit.verdicts.history import Changes

SCHEMA = 1
Record = dict[str, Any]


def _place(span: Span) -> Record:
    return {"file": span.file, "line": span.line}


def _claim(finding: Finding) -> Record:
    witness, search = finding.witness, finding.search
    return {
        "id": finding.id,
        **_place(finding.span),
        "end_line": finding.span.end_line,
        "latex": finding.latex,
        "verdict": finding.verdict,
        "fails": finding.fails,
        "message": finding.message,
        "rests_on": list(dict.fromkeys(finding.rests_on + finding.sources)),
        "events": finding.proof.events if finding.proof else (),
        "lemmas": finding.proof.lemmas if finding.proof else (),
        "trusted": finding.proof.trusted if finding.proof else (),
        "derivation": [asdict(step) for step in finding.proof.steps] if finding.proof else None,
        "missing": finding.missing or None,
        "witness": witness and {**asdict(witness), "shown": dict(witness.shown)},
        "causes": finding.causes,
        "repairs": [asdict(repair) for repair in finding.repairs],
        "instances": search.admissible if search else 0,
        "tightness": search.tightness and {"gap": search.tightness.gap, "at": dict(search.tightness.shown)}
        if search
        else None,
        "experiment": finding.experiment and finding.experiment.summary,
    }


def _audit(audit: Audit) -> Record:
    assumed, warnings = (audit.document.assumed, audit.document.warnings) if audit.document else ((), ())
    return {
        "path": audit.path,
        "error": audit.error and str(audit.error),
        "claims": [_claim(finding) for finding in audit.findings],
        "assumed": [{**_place(a.span), "latex": a.latex, "role": a.role} for a in assumed],
        "warnings": [{**_place(span), "message": text} for span, text in warnings],
    }


def _changes(changes: Changes) -> Record:
    def brief(finding: Finding | None) -> Record | None:
        return {"line": finding.span.line, "latex": finding.latex, "verdict": finding.verdict} if finding else None

    return {
        "verdicts": [{"before": brief(before), "after": brief(after)} for before, after in changes.verdicts],
        "assumed": [{**_place(a.span), "latex": a.latex, "role": a.role} for a in changes.assumed],
    }


def check_record(audits: Sequence[Audit], changed: Sequence[Changes] = ()) -> Record:
    documents = list(map(_audit, audits))
    for document, changes in zip(documents, changed, strict=False):
        document["since"] = _changes(changes)
    return {"schema": SCHEMA, "documents": documents}


def read_record(documents: Sequence[Document | Audit]) -> Record:
    def one(document: Document | Audit) -> Record:
        if isinstance(document, Audit):
            return {"path": document.path, "error": str(document.error), "formulas": []}
        keys = ("display", "latex", "parsed", "role", "understood")
        formulas = [
            {**_place(f.span), **{key: getattr(f, key) for key in keys}, "shapes": dict(f.shapes)}
            for f in document.formulas
        ]
        return {"path": document.path, "error": None, "formulas": formulas}

    return {"schema": SCHEMA, "documents": list(map(one, documents))}
