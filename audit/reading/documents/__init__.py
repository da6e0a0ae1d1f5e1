"""From a file to a flat sequence of pieces, each with the position that its author would edit."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from audit.claims import InputError, Span
from audit.files import SUFFIXES
from audit.reading.documents.builder import Builder
from audit.reading.documents.commands import COMMANDS
from audit.reading.documents.expansion import Expander
from audit.reading.documents.files import NO_CONTENTS, Contents, Project, read_file, start_of
from audit.reading.documents.latex import LatexScanner
from audit.reading.documents.numbering import Numbering
from audit.reading.documents.outline import outline
from audit.reading.documents.pieces import (
    Begin,
    BlockKind,
    Break,
    Citation,
    Comment,
    End,
    Formula,
    Heading,
    Label,
    Piece,
    Prose,
    Reference,
)
from audit.reading.documents.text import File, Text, join

__all__ = [
    "Begin",
    "BlockKind",
    "Break",
    "Citation",
    "Comment",
    "End",
    "File",
    "Formula",
    "Heading",
    "Label",
    "Piece",
    "Prose",
    "Reference",
    "Source",
    "Text",
    "join",
    "load",
    "read_file",
]


class Source(NamedTuple):
    """A document with everything that it includes."""

    path: str
    pieces: tuple[Piece, ...]
    files: Mapping[str, File]  # every file that was read, by the name that spans use
    warnings: tuple[tuple[Span, str], ...]
    expand: Callable[[Text], Text]  # with the macros that stand at the end
    title: str = ""  # that of `\title`


def load(path: str | Path, macro_files: Iterable[str | Path] = (), *, contents: Contents = NO_CONTENTS) -> Source:
    """Read a document. `contents` gives text to use in place of some files, which then need not exist."""
    suffix = Path(path).suffix.lower()

    if suffix not in SUFFIXES:
        raise InputError(start_of(path), "this kind of file is not read", f"Give one of {', '.join(SUFFIXES)}")
    project = Project(path, contents)
    if not project.main.content.strip():
        raise InputError(start_of(path), "the file is empty", "Write the proof in it, or name another file")
    expander, builder, title = Expander(project, COMMANDS), Builder(), ""
    for macro_file in macro_files:
        expander.take_macros(Path(macro_file), start_of(path))
    if suffix == ".tex":
        title = _scan_latex(builder, expander)
    else:
        from audit.reading.documents.markdown import MarkdownScanner  # its patterns are slow to compile

        MarkdownScanner(builder, expander, project.main.whole(), plain=suffix == ".txt").scan()
    pieces = outline(builder.pieces, plain=suffix == ".txt")
    return Source(str(path), pieces, project.files, tuple(project.warnings), expander.expand, title)


def _scan_latex(builder: Builder, expander: Expander) -> str:
    """Gives the document's title."""
    texts, known = expander.document(), expander.known
    source = "".join(file.content for file in expander.project.files.values())
    scanner = LatexScanner(builder, known.theorems, Numbering(known.counters, source))
    for text in texts:
        scanner.scan(text)
    scanner.finish()
    try:
        return scanner.words_of(expander.expand(known.title)) if known.title else ""
    except InputError:  # a title claims nothing, so a fault in it must not stop the audit
        return ""
