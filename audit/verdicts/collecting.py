"""From the paths that a user names to documents. One bad document does not stop the others."""

import os
from collections.abc import Iterable
from pathlib import Path

from audit.claims import InputError, Span
from audit.files import SUFFIXES, documents_in
from audit.reading import Document, read_document
from audit.verdicts.findings import Audit


def read_one(
    path: Path, context: Path | None = None, *, text: str | None = None, context_text: str | None = None
) -> Document | Audit:
    """The document, or an Audit that holds the reason why there is none."""
    try:
        return read_document(path, context, text=text, context_text=context_text)
    except InputError as error:
        return Audit(str(path), error=error)
    except Exception as error:
        if os.environ.get("PROOF_AUDIT_DEBUG"):
            raise
        cause = f"an internal error stopped the reader: {error!r}"
        return Audit(str(path), error=InputError(Span(str(path), 1, 1), cause, "Please report it."))


def _meant_by(file: Path) -> list[Path]:
    nearby = documents_in(file.parent) if file.suffix == ".audit" else []
    return [document for document in nearby if document.with_suffix(".audit") == file] or [file]


def read_all(paths: Iterable[Path], context: Path | None = None) -> list[Document | Audit]:
    """A folder means every document in it, except those that another one includes. NAME.audit means its document."""
    found: dict[Path, Document | Audit] = {}
    named = set()
    for path in paths:
        files = documents_in(path) if path.is_dir() else _meant_by(path)
        if not files:
            cause, fix = "this folder holds no document", f"Add a {', '.join(SUFFIXES)} file."
            found[path] = Audit(str(path), error=InputError(Span(str(path), 1, 1), cause, fix))
        if not path.is_dir():
            named |= {file.resolve() for file in files}
        found |= {file.resolve(): read_one(file, context) for file in files if file.resolve() not in found}
    included = {
        Path(name).resolve()
        for document in found.values()
        if isinstance(document, Document)
        for name in document.source.files
        if name != document.source.path
    }
    return [document for path, document in found.items() if path in named or path not in included]
