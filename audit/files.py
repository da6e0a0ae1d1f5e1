"""Which files are documents, and how to write our own so that nothing is lost."""

import os
from collections.abc import Callable
from pathlib import Path

from audit.claims.positions import InputError, Span

SUFFIXES = (".tex", ".md", ".markdown", ".qmd", ".txt")
_NOT_PROOFS = ("readme", "license", "licence", "changelog", "contributing", "requirements")


def is_document(path: Path) -> bool:
    """Whether a file that is met in a folder is audited."""
    return path.suffix.lower() in SUFFIXES and (
        path.stem.lower() not in _NOT_PROOFS or path.with_suffix(".audit").exists()
    )


def documents_in(folder: Path) -> list[Path]:
    found = (
        path for path in folder.rglob("*") if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    return sorted(path for path in found if is_document(path) and not path.is_dir())


def write_atomically(path: Path, data: bytes) -> None:
    """A reader, another run or a kill sees the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    partial.write_bytes(data)
    partial.replace(path)


def write_generated(path: Path, text: Callable[[], str], marker: str) -> None:
    """Write one of our own files. An existing file is replaced only if it is empty or begins with our `marker`."""
    where = Span(str(path), 1, 1)
    try:
        if path.exists() and (old := path.read_bytes()) and marker.encode() not in old[:1000]:
            raise InputError(where, "this file exists and proof-audit did not write it", "Name another file.")
        write_atomically(path, text().encode())
    except OSError as error:
        raise InputError(where, f"cannot be written: {error.strerror}", "Name another file.") from error
