"""Reading files: UTF-8 only, of bounded size, and from inside the project's folder."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import MappingProxyType
from unicodedata import normalize

from audit.claims import InputError, Span
from audit.reading.documents.text import File
from audit.reading.patterns import regex

MAX_BYTES = 10_000_000  # of one document with all that it includes
MAX_MARKS = 1_000_000  # line ends and signs of markup, which take the time; about 1,500 dense pages
MAX_INCLUDES = 2_000
MAX_INCLUDE_DEPTH = 30

_MARK = regex(r"\s{2,}|[^\S ]|[\\{}$%&~*_|`<[\u200b\ufeff]|--|''")
_SAVE_AS = "Save it with the encoding UTF-8"

Contents = Mapping[str, str] | Mapping[Path, str] | Mapping[str | Path, str]
NO_CONTENTS: Mapping[str, str] = MappingProxyType({})


def read_file(path: str | Path, contents: Contents = NO_CONTENTS) -> File:
    """The file at `path`, or the text that `contents` holds in its place."""
    text = _stand_in(Path(path), contents)
    if text is None:
        text = _decode(path)
    text = re.sub("[\u00a0\u202f]", " ", normalize("NFC", text).removeprefix("\ufeff"))  # no-break spaces
    file = File(str(path), re.sub("\r\n?", "\n", text))
    if "\0" in file.content:
        at = file.content.index("\0")
        raise InputError(file.span(at, at + 1), "the file is not UTF-8 text: it holds a NUL byte", _SAVE_AS)
    return file


def start_of(path: str | Path, line: int = 1) -> Span:
    """A position for a fault of the file as a whole."""
    return Span(file=str(path), line=line, end_line=line, start=0, end=0)


def _stand_in(path: Path, contents: Contents) -> str | None:
    return next((text for name, text in contents.items() if os.path.realpath(name) == os.path.realpath(path)), None)


def _decode(path: str | Path) -> str:
    try:
        if not Path(path).is_file():
            raise InputError(start_of(path), "there is no such file", "Check its name")
        with Path(path).open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(
            start_of(path), f"the file cannot be read: {error.strerror}", "Check its permissions"
        ) from None
    if len(data) > MAX_BYTES:
        raise InputError(start_of(path), f"the file is larger than {MAX_BYTES:,} bytes", "Audit one part at a time")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(start_of(path, line), "the file is not UTF-8 text", _SAVE_AS) from None


def project_folder(document: Path) -> Path:
    """The document's repository, else the working directory if that holds it, else its own folder.

    The home directory and those above it hold more than a project, so they count only as the document's own folder.
    """
    folder = Path(os.path.realpath(document.parent))
    home = Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111 (Path.home raises where there is none)
    candidates = [above for above in (folder, *folder.parents) if not home.is_relative_to(above)]
    repository = next((above for above in candidates if (above / ".git").exists()), None)
    return repository or (Path.cwd() if Path.cwd() in candidates else folder)


class Project:
    """The files of one document, and the warnings met while reading them."""

    def __init__(self, document: str | Path, contents: Contents) -> None:
        self.main = read_file(document, contents)
        self.files = {self.main.name: self.main}
        self.warnings: list[tuple[Span, str]] = []
        self._contents = contents
        self._root = project_folder(Path(document))
        self._open = [self.main]
        self._includes = 0
        self._size = self._marks = 0
        self._admit(self.main, start_of(document))

    def find(self, names: Iterable[str], at: Span) -> Path | None:
        """The first of `names` that exists beside a file being read, or further up in the project."""
        folders = [Path(file.name).parent for file in self._open]
        above = folders[0]
        while self._holds(above := Path(os.path.normpath(above / ".."))) and len(folders) < 2 * MAX_INCLUDE_DEPTH:
            folders.append(above)
        for name in names:
            if not name.isprintable():
                continue
            paths = [Path(os.path.normpath(folder / name)) for folder in folders]
            inside = [path for path in paths if self._holds(path)]
            if not inside:
                raise self._outside(name, at)
            for path in inside:
                if os.path.isfile(path) or _stand_in(path, self._contents) is not None:  # noqa: PTH113 (never raises)
                    return path
        return None

    def enter(self, path: Path, at: Span) -> File:
        """Start on an included file; `leave` ends it."""
        if not self._holds(path):
            raise self._outside(str(path), at)
        if any(os.path.realpath(file.name) == os.path.realpath(path) for file in self._open):
            cycle = " → ".join(Path(name).name for name in (*(file.name for file in self._open), str(path)))
            raise InputError(at, f"the files include each other: {cycle}", "Remove this include")
        file = self.files.get(str(path)) or read_file(path, self._contents)
        self._includes += 1
        self._admit(file, at)
        self.files[file.name] = file
        self._open.append(file)
        return file

    def _admit(self, file: File, at: Span) -> None:
        self._size += len(file.content)
        self._marks += _MARK.subn("", file.content, count=MAX_MARKS + 1)[1]
        for value, limit, unit in (
            (len(self._open), MAX_INCLUDE_DEPTH, "levels of includes"),
            (self._includes, MAX_INCLUDES, "includes"),
            (self._size, MAX_BYTES, "characters with its includes"),
            (self._marks, MAX_MARKS, "lines and signs of markup"),
        ):
            if value > limit:
                raise InputError(at, f"the document has more than {limit:,} {unit}", "Audit one part at a time")

    def leave(self) -> None:
        """Return to the including file."""
        self._open.pop()

    def has_read(self, path: Path) -> bool:
        """Whether the file was read before, under any name."""
        return any(os.path.realpath(name) == os.path.realpath(path) for name in self.files)

    def _holds(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self._root)

    def _outside(self, name: str, at: Span) -> InputError:
        fix = "Copy the file into the project, or run the command from a folder that holds both"
        return InputError(at, f"{name} lies outside the project's folder, {self._root}", fix)
