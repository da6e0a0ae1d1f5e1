"""Finds the files beside a document that define commands which it uses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from audit.claims import InputError
from audit.reading import Document
from audit.reading.documents import read_file

_COMMAND = re.compile(r"\\[A-Za-z]+")
_DEFINED = re.compile(
    r"\\(?:newcommand|providecommand|def|DeclareMathOperator|DeclarePairedDelimiter)\*?\s*\{?(\\[A-Za-z]+)"
)


def macro_files(document: Document) -> Iterator[tuple[str, str]]:
    """The name of each, with one of those commands. What is still in a formula after expansion had no definition."""
    if any(r"\documentclass" in file.content for file in document.source.files.values()):  # it names its own files
        return
    formulas = (written.latex for reading in document.readings for written in reading.formulas.values())
    unexpanded = {command for latex in formulas for command in _COMMAND.findall(latex)}
    read = {Path(name).resolve() for name in document.source.files}
    for path in sorted(Path(document.path).parent.iterdir()):
        if path.suffix not in (".tex", ".sty") or path.is_symlink() or "#" in path.name or path.resolve() in read:
            continue
        try:
            defined = unexpanded.intersection(_DEFINED.findall(read_file(path).content))
        except InputError:
            continue
        if defined:
            unexpanded -= defined
            yield path.name, min(defined)
