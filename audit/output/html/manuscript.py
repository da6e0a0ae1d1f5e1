"""The author's text as a tree of blocks, with each finding beside the formula that it is about."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal

from audit.claims import Assumed, Span
from audit.output.html.typeset import outermost
from audit.reading.documents import Begin, Break, Citation, End, Formula, Heading, Label, Piece, Prose, Reference, Text
from audit.verdicts import Finding

_SENTENCE_END = re.compile(r"(?<=[.!?]) (?=[A-Z])|(?<=。)")
_ROWS = re.compile(r"\\begin\{(aligned|split|gathered)\}((?:(?!\\begin\{\1\}).)*)\\end\{\1\}[\s.,]*", re.DOTALL)


@dataclass
class Part:
    """Words, a formula within a sentence, or one row of a display, whose `lead` stands left of the alignment."""

    kind: Literal["words", "formula", "mention", "row"]
    span: Span
    text: str
    lead: str = ""
    role: str = ""  # if it was taken as given
    findings: list[Finding] = field(default_factory=list)


@dataclass
class Block:
    """A theorem or the like holds other blocks; a paragraph, a heading or a display holds parts."""

    kind: str
    span: Span
    name: str = ""  # a theorem's name, or an item's bullet
    title: str = ""
    level: int = 0
    parts: list[Part] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)

    def all_parts(self) -> Iterator[Part]:
        yield from self.parts
        for block in self.blocks:
            yield from block.all_parts()


def manuscript(pieces: Sequence[Piece], findings: Iterable[Finding], assumed: Iterable[Assumed]) -> list[Block]:
    """The blocks in reading order. Findings that stand nowhere in the text get a block of their own at the end."""
    blocks = _blocks(pieces)
    places = _Places(part for block in blocks for part in block.all_parts())
    for given in assumed:
        if part := places.of(given.span):
            part.role = given.role
    elsewhere = []
    for finding in findings:
        if part := places.of(finding.span):
            part.findings.append(finding)
        else:
            row = Part("row", finding.span, finding.latex, findings=[finding])
            elsewhere.append(Block("display", finding.span, parts=[row]))
    if elsewhere:
        blocks.append(Block("remark", elsewhere[0].span, "Other links", blocks=elsewhere))
    return blocks


def excerpts(blocks: Iterable[Block]) -> dict[str, list[Part]]:
    """For each link that stands among words, the sentence around it."""
    found: dict[str, list[Part]] = {}
    for block in blocks:
        found |= excerpts(block.blocks)
        sentence: list[Part] = []
        for part in block.parts if block.kind == "paragraph" else ():
            for index, text in enumerate(_SENTENCE_END.split(part.text) if part.kind == "words" else [part.text]):
                sentence = [] if index else sentence
                sentence.append(replace(part, text=text))
                found |= {finding.id: sentence for finding in part.findings if finding.id not in found}
    return found


def unjudged(blocks: Iterable[Block]) -> Iterator[Part]:
    """The rows of the displays in which nothing was checked, and nothing taken as given."""
    for block in blocks:
        yield from unjudged(block.blocks)
        if block.kind == "display" and not any(part.findings or part.role for part in block.parts):
            yield from block.parts


class _Places:
    """Finds the part in which a link ends: for a chain over several rows, that is the row of its right side."""

    def __init__(self, parts: Iterable[Part]) -> None:
        self._parts: dict[str, list[Part]] = defaultdict(list)
        for part in sorted(parts, key=lambda part: part.span.start):
            self._parts[part.span.file].append(part)

    def of(self, span: Span) -> Part | None:
        parts = self._parts[span.file]
        last = bisect_right(parts, max(span.end - 1, span.start), key=lambda part: part.span.start)
        touched = [part for part in parts[max(last - 3, 0) : last] if part.span.end > span.start]
        return next((part for part in reversed(touched) if part.kind != "words"), touched[-1] if touched else None)


def _blocks(pieces: Sequence[Piece]) -> list[Block]:
    top: list[Block] = []
    levels = [top]
    current: Block | None = None
    targets = _targets(pieces)
    for piece in pieces:
        match piece:
            case Begin():
                levels[-1].append(Block(piece.kind, piece.span, piece.printed, piece.title))
                levels.append(levels[-1][-1].blocks)
                current = None
            case End():
                levels.pop()
                current = None
            case Heading():
                levels[-1].append(current := Block("heading", piece.span, level=piece.level))
            case Break(kind="item"):
                levels[-1].append(current := Block("paragraph", piece.span, re.sub("^[-*+]$", "•", piece.marker)))
            case Break():
                current = None
            case Formula(display=True):
                levels[-1].append(Block("display", piece.span, parts=list(_rows(piece.text))))
                current = None
            case Prose() | Formula() | Reference() | Citation():
                if current is None and isinstance(piece, Prose) and not piece.text.string.strip():
                    continue
                if current is None:
                    start = piece.text.strip().locate() if isinstance(piece, Prose) else piece.span
                    levels[-1].append(current := Block("paragraph", start))
                current.parts.append(_part(piece, targets, current.parts[-1].text if current.parts else ""))
    return top


def _targets(pieces: Sequence[Piece]) -> dict[str, Begin | Span]:
    """What each label stands for: a numbered block, or else a place."""
    found: dict[str, Begin | Span] = {}
    unlabelled: Begin | None = None
    for piece, following in pairwise(pieces):
        if isinstance(piece, Begin | End):
            unlabelled = piece if isinstance(piece, Begin) and piece.number else None
        elif isinstance(piece, Label) and unlabelled and not piece.of_formula:
            found[piece.name], unlabelled = unlabelled, None
        elif isinstance(piece, Label):
            found[piece.name] = max(piece.span, following.span, key=lambda span: span.line * piece.of_formula)
    return found


def _reference(piece: Reference, target: Begin | Span | None, before: str) -> Part:
    if isinstance(target, Begin):
        is_named = before.rstrip().lower().removesuffix("s").endswith(target.name.lower())
        return Part("words", piece.span, target.number if is_named else target.printed)
    place = f"line {target.line}" if target and target.file == piece.span.file else piece.name
    return Part("mention", piece.span, place)


def _part(piece: Prose | Formula | Reference | Citation, targets: dict[str, Begin | Span], before: str) -> Part:
    match piece:
        case Reference():
            return _reference(piece, targets.get(piece.name), before)
        case Citation():
            return Part("mention", piece.span, ", ".join(filter(None, (*piece.keys, piece.note))))
    return Part("words" if isinstance(piece, Prose) else "formula", piece.span, piece.text.string)


def _rows(text: Text) -> Iterator[Part]:
    """A display's rows, so that each can have its verdicts beside it."""
    if inner := _ROWS.fullmatch(text.string):
        text = text.slice(*inner.span(2))
    string, start = text.string, 0
    ends = [match.span() for match in outermost(string) if match[0].startswith("\\\\")]
    for end, following in [*ends, (len(string), 0)]:
        row, start = text.slice(start, end).strip(), following
        marks = [match.start() for match in outermost(row.string) if match[0] == "&"]
        cells = [row.string[left + 1 : right].strip() for left, right in pairwise([-1, *marks, len(row.string)])]
        if marks and any(cells):
            body = " ".join(cell or r"\quad" * bool(index) for index, cell in enumerate(cells[1:]))
            yield Part("row", row.locate(), "{}" + body, cells[0] and cells[0] + "{}")
        elif any(cells):
            yield Part("row", row.locate(), row.string)
