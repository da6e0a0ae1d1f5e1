"""The slips that an author's hand makes, as edits to the text of a document or of its context file."""

from __future__ import annotations

import random
import re
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import NamedTuple

from audit.claims import Span
from audit.reading import Document
from audit.reading.documents import File

_OPPOSITE = {"le": "ge", "leq": "geq", "leqslant": "geqslant", "preceq": "succeq", "min": "max"}
_OPPOSITE |= {new: old for old, new in _OPPOSITE.items()}
_CONSTANT = r"(?<![\w.^_])(?<![_^]\{)(?<!frac)\d{1,6}(?![\d.])"
_RULES: list[tuple[str, str, Callable[[re.Match[str]], str]]] = [
    ("constant", _CONSTANT, lambda m: "2" if m[0] == "1" else str(abs(int(m[0]) - 1))),
    ("power", r"\^(?:2|\{2\}|\{-1\})", lambda m: ""),
    ("index", r"_\{([a-zA-Z]) ?[-+] ?1\}", lambda m: f"_{{{m[1]}}}"),
    ("index", r"(?<!\\sum)(?<!\\prod)_([i-kmnstT]|\{[i-kmnstT]\})", lambda m: f"_{{{m[1].strip('{}')}-1}}"),
    ("sign", r"(?<=[\s)}])[-+](?=\s)", lambda m: "+" if m[0] == "-" else "-"),
    ("direction", rf"\\({'|'.join(_OPPOSITE)})(?![a-zA-Z])", lambda m: "\\" + _OPPOSITE[m[1]]),
]  # fmt: skip
_OPENS, _CLOSES = r"\\left\b\s*(?:\\?.)|\\?[{(\[]", r"\\right\b|\\[bB]igg?r\b|\\?[})\]]"
_TOKEN = re.compile(
    rf"(?P<open>{_OPENS})|(?P<close>{_CLOSES})|(?P<end>[-+=<>,&$]|\\\\|\\(?:[lg]eq?|prec|succ)(?:eq|slant)?\b)"
)
_ASSUMPTION = re.compile(r"^assume\b(?!.*\\to\b).*", re.MULTILINE)


class Slip(NamedTuple):
    """Replace the text at `span` by `new`."""

    kind: str
    span: Span
    old: str
    new: str

    def planted(self, file: File) -> str:
        """The file's text with the slip in it, on the same lines as before."""
        kept = self.new + "\n" * (self.old.count("\n") - self.new.count("\n"))
        return file.content[: self.span.start] + kept + file.content[self.span.end :]


def _slip(kind: str, file: File, start: int, end: int, new: str) -> Slip:
    return Slip(kind, file.span(start, end), file.content[start:end], new)


def _in_formula(file: File, span: Span) -> Iterator[Slip]:
    for kind, pattern, replacement in _RULES:
        for found in re.compile(pattern).finditer(file.content, span.start, span.end):
            yield _slip(kind, file, *found.span(), replacement(found))
    for plus in re.compile(r"(?<=\s)\+\s").finditer(file.content, span.start, span.end):
        end = _end_of_term(file.content, plus.end(), span.end)
        if (term := file.content[plus.end() : end]).strip() and term.count("|") % 2 == 0:
            yield _slip("dropped term", file, plus.start(), end, "")


def _end_of_term(text: str, start: int, stop: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(text, start, stop):
        depth += {"open": 1, "close": -1}.get(token.lastgroup or "", 0)
        if depth < 0 or (depth == 0 and token.lastgroup == "end"):
            return token.start()
    return stop


def _all(document: Document) -> Iterator[Slip]:
    file = document.source.files[document.source.path]
    written = [claim.span for claim in document.claims if claim.skipped is None]
    for span in written + [assumed.span for assumed in document.assumed]:
        if span.file == file.name:
            yield from _in_formula(file, span)
    for span in (assumed.span for assumed in document.assumed if assumed.role == "hypothesis"):
        if span.file == file.name:
            yield _slip("dropped hypothesis", file, span.start, span.end, r"\cdots")
    if context := document.context_file:
        for found in _ASSUMPTION.finditer(context.content):
            yield _slip("dropped hypothesis", context, *found.span(), "")


def slips(document: Document, *, most: int, seed: int) -> list[Slip]:
    """At most so many, with the kinds taking turns, in reading order."""
    kinds: dict[str, list[Slip]] = {}
    for slip in dict.fromkeys(_all(document)):
        kinds.setdefault(slip.kind, []).append(slip)
    for found in kinds.values():
        random.Random(seed).shuffle(found)
    chosen = [slip for turn in zip_longest(*kinds.values()) for slip in turn if slip][:most]
    return sorted(chosen, key=lambda slip: (slip.span.file != document.source.path, slip.span.start, slip.kind))
