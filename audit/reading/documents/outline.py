"""Finds the blocks that an author announces in words alone: "Claim", "**Lemma 2** (Title).", "Proof.", "Step 1: …"."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from audit.claims import Span
from audit.reading.documents.builder import Closing
from audit.reading.documents.pieces import (
    Begin,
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
from audit.reading.documents.vocabulary import PRINTED, RELATION, SECTIONS
from audit.reading.patterns import regex

STEP_LEVEL = 6

_OTHER = "\ufffc"  # stands for a formula, a reference or a citation among words
_NUMBER = r"(?:[A-Z]\.?)?\d+(?:[.-]\d+)*[a-z']?|[A-Z]\b(?=[.:]| \(|$)|[IVX]+\b"
_TITLE = r"\((?P<title>(?:[^()]|\([^()]*\))*)\)|（(?P<wide>[^（）]*)）"
_OPENING = regex(
    rf"(?:\d[\d.]* )?(?P<name>(?:Main |Key )?(?P<word>(?i:{'|'.join(PRINTED)}))(?P<plural>s)?(?![a-zé])"
    rf"(?: ?(?P<number>{_NUMBER}))?)(?: (?P<of>[Ss]ketch|[Oo]utline|[Ii]dea|of (?:[^.:]|[.:](?=\S)){{1,80}}))?"
    rf"(?: ?(?:{_TITLE}))?(?P<stop> ?[.:：。—–]+)? ?"
)
_STEP = regex(r"(?:Step|Case) (?P<number>\d+|[IVX]+|[A-Za-z])\b ?(?:[.:—–)-]+ ?|(?=\()|$)")
_GOES_ON = regex(r"Then|Here|Moreover|Further|Also|In addition|Assume|Suppose|Let|Define|[^A-Z]")
_SECTION = regex(
    r"(?:\d[\d.]* )?(?:References|Bibliography|Abstract|Introduction|Set-?up|Setting|Notation|Preliminaries|Background"
    r"|Discussion|Conclusions?|Notes|Appendix(?: \w)?|Acknowledge?ments)"
)


class _Announced(NamedTuple):
    """A block that has no marked end. `level` is that of the heading which announced it."""

    begin: Begin
    level: int | None = None


class _Step(NamedTuple):
    heading: Heading
    is_first: bool


_Item = Piece | Closing | _Announced | _Step


def title_of(pieces: Iterable[Piece | Closing]) -> str:
    """The pieces as one line, with formulas between dollar signs."""
    return " ".join("".join(map(_spelled, pieces)).split())


def outline(pieces: Sequence[Piece | Closing], *, plain: bool) -> tuple[Piece, ...]:
    """The pieces with a Begin and an End for each announced block. In plain text, headings are found too."""
    items: list[_Item] = []
    paragraphs = list(_paragraphs(pieces))
    for index, paragraph in enumerate(paragraphs):
        found = _announcement(paragraph)
        if found is None and plain and _is_title(paragraph, paragraphs[index + 1 : index + 3], first=not items):
            found = [Heading(paragraph[0].span, 2 if items else 1, title_of(paragraph)), *paragraph]
        if items or not isinstance(paragraph[0], Break) or paragraph[0].kind == "item":
            items += paragraph if found is None else found
    return tuple(_Nesting(items).pieces)


def _spelled(piece: Piece | Closing) -> str:
    match piece:
        case Prose():
            return piece.text.string
        case Formula():
            return f"${piece.text.string}$"
        case Reference():
            return piece.name
        case Citation():
            return f"[{', '.join(filter(None, (*piece.keys, piece.note)))}]"
    return ""


def _paragraphs(pieces: Iterable[Piece | Closing]) -> Iterator[list[Piece | Closing]]:
    """Runs of text, each with its heading if it is a title; every other piece is a run by itself."""
    run: list[Piece | Closing] = []
    for piece in pieces:
        inline = isinstance(piece, Prose | Formula | Reference | Citation) or (
            run and isinstance(piece, Label | Comment)
        )
        if run and not inline:
            yield run
            run = []
        if inline or isinstance(piece, Heading):
            run.append(piece)
        else:
            yield [piece]
    if run:
        yield run


def _words(pieces: Sequence[Piece | Closing]) -> str:
    return "".join(
        piece.text.string if isinstance(piece, Prose) else "" if isinstance(piece, Label | Comment) else _OTHER
        for piece in pieces
    )


def _split(pieces: Sequence[Piece | Closing], at: int) -> tuple[list[Piece | Closing], list[Piece | Closing]]:
    """The pieces before and after index `at` of their `_words`."""
    for index, piece in enumerate(pieces):
        size = len(_words([piece]))
        if at < size:
            if not isinstance(piece, Prose) or at == 0:
                return list(pieces[:index]), list(pieces[index:])
            before, after = Prose(piece.text.slice(0, at)), Prose(piece.text.slice(at, size))
            return [*pieces[:index], before], [after, *pieces[index + 1 :]]
        at -= size
    return list(pieces), []


def _has_relation(pieces: Sequence[Piece | Closing]) -> bool:
    return any(isinstance(p, Formula) and (p.display or p.problem or RELATION.search(p.text.string)) for p in pieces)


def _is_title(paragraph: list[Piece | Closing], following: list[list[Piece | Closing]], *, first: bool) -> bool:
    if not isinstance(paragraph[0], Prose) or _has_relation(paragraph):
        return False
    words = _words(paragraph)
    leads_on = any(isinstance(run[0], Formula) for run in following)
    return bool(_SECTION.fullmatch(words)) or (first and len(words) < 100 and words[-1] not in ".:,;" and not leads_on)


def _announcement(paragraph: list[Piece | Closing]) -> list[_Item] | None:
    """What takes the paragraph's place, if it starts by announcing a block or a step."""
    heading = paragraph[0] if isinstance(paragraph[0], Heading) else None
    text = paragraph[1:] if heading else paragraph
    if not text or not isinstance(text[0], Prose):
        return None
    words, span = _words(text).rstrip(), text[0].span
    if step := _STEP.match(words):
        is_line = heading is not None or (len(words) < 100 and not _has_relation(text) and words[-1] not in ".:,")
        title, rest = _split(text, len(words) if is_line else step.end())
        marker = _Step(Heading(span, STEP_LEVEL, title_of(title).rstrip(".: ")), step["number"] in "01IAa")
        return [marker, *title, *([Break(span), *rest] if rest else [])]
    match = _OPENING.match(words[:400])
    if match is None or not _is_announced(match, words[match.end() :], heading is not None):
        return None
    kind = PRINTED.get(match["word"].lower())
    if kind is None:
        return None
    lead, rest = _split(text, match.end())
    group = next((name for name in ("of", "title", "wide") if match[name]), None)
    title = _split(_split(text, match.end(group))[0], match.start(group))[1] if group else []
    if heading and not _has_relation(rest):
        lead, title, rest = text, title or rest, []
    labels = tuple(piece.name for piece in lead if isinstance(piece, Reference))
    begin = _Announced(Begin(span, kind, match["name"], title_of(title), labels), heading.level if heading else None)
    kept = [piece for piece in lead if isinstance(piece, Label | Comment | Citation)]
    if heading and heading.level < SECTIONS["paragraph"] and (match["of"] or "").startswith("of"):  # a section too
        return [
            heading,
            *(piece for piece in text if not isinstance(piece, Label | Comment)),
            Break(span),
            begin,
            *kept,
        ]
    return [begin, *kept, *rest]


def _is_announced(match: re.Match[str], rest: str, is_heading: bool) -> bool:
    """Whether the words name a block, unlike "Theorem 2 shows" or "Proof techniques"."""
    if (match["word"][0].islower() and (rest or not is_heading)) or (
        match["plural"] and match["word"] in ("Proof", "Theorem", "Lemma")
    ):
        return False
    if match["stop"] or not rest.strip(_OTHER + " "):
        return True
    starts_sentence = rest[0].isalpha() and not rest[0].islower()
    is_marked = match["number"] or match["title"] or (not is_heading and match["word"] in ("Proof", "Claim", "Theorem"))
    return starts_sentence and bool(is_marked)


class _Nesting:
    """Gives each announced block its end: the next block, a heading, ∎, or the end of what encloses it."""

    def __init__(self, items: list[_Item]) -> None:
        self.pieces: list[Piece] = []
        self._open: list[_Announced | Begin | None] = []  # None: a marked proof that repeats the announced one
        self._last_closed = ""
        for item, continues in zip(items, _proof_continues(items), strict=True):
            self._add(item, continues)
        if self.pieces and isinstance(self.pieces[-1], Break):
            self.pieces.pop()
        if self.pieces:
            self._close_announced(self.pieces[-1].span)

    def _add(self, item: _Item, continues: bool) -> None:
        match item:
            case _Announced():
                self._announce(item, continues)
            case _Step():
                self._step(item)
            case Heading():
                top = self._top()
                if not (top and top.begin.kind == "proof" and item.level >= SECTIONS["paragraph"]):
                    self._close_announced(item.span, level=item.level)
                self._last_closed = ""
                self.pieces.append(item)
            case Begin():
                self._begin(item)
            case End():
                self._close_announced(item.span)
                if self._open:
                    self._close(item.span)
            case Closing():
                self._closing(item)
            case Prose() if self._is_complete(item):
                self._close(item.span)
                self.pieces.append(item)
            case Break() if not self.pieces or isinstance(self.pieces[-1], Break):
                self.pieces[-1:] = (
                    [item] if item.kind == "item" or (self.pieces and item.kind == "cell") else self.pieces[-1:]
                )
            case _:
                self.pieces.append(item)

    def _top(self) -> _Announced | None:
        return self._open[-1] if self._open and isinstance(self._open[-1], _Announced) else None

    def _closing(self, sign: Closing) -> None:
        announced = [block for block in self._open[-2:] if isinstance(block, _Announced)] if self._top() else []
        proofs = [block for block in announced if block.begin.kind == "proof"]
        if sign.ends_proof and proofs:
            while any(block is proofs[-1] for block in self._open):
                self._close(sign.span)
        elif announced and announced[-1].level is None and announced[-1].begin.kind != "proof":
            self._close(sign.span)
        else:
            self._add(Break(sign.span), continues=False)

    def _is_complete(self, following: Prose) -> bool:
        """Whether an assumption or the like ends before these words, lest it swallow the claims that follow it."""
        top = self._top()
        if not top or top.level is not None or top.begin.kind not in ("assumption", "definition", "algorithm"):
            return False
        before, last = self.pieces[-2:] if len(self.pieces) > 1 else (None, None)
        after_sentence = isinstance(before, Prose | Formula) and before.text.string.endswith(".")
        after_break = isinstance(last, Break) and last.kind == "paragraph"
        return after_sentence and after_break and not _GOES_ON.match(following.text.string)

    def _announce(self, item: _Announced, continues: bool) -> None:
        while top := self._top():
            is_outer_proof = top.begin.kind == "proof" and len(self._open) == 1
            is_section = top.level is not None and top.begin.title.startswith("of") and (item.level or 9) > top.level
            if is_outer_proof and (continues or is_section):
                break
            self._close(item.begin.span)
        self._open.append(item)
        self.pieces.append(item.begin)

    def _step(self, step: _Step) -> None:
        """Steps belong to a proof; after a theorem, they start one."""
        span = step.heading.span
        while (top := self._top()) and top.begin.kind == "theorem":
            self._close(span)
        if not step.is_first and len(self._open) > 1 and self._top() and isinstance(self._open[-2], _Announced):
            self._close(span)
        if not self._open and self._last_closed == "theorem":
            self._announce(_Announced(Begin(span, "proof", "Proof")), continues=False)
        self.pieces.append(step.heading)

    def _begin(self, begin: Begin) -> None:
        while (top := self._top()) and not (top.begin.kind == "proof" and top.level is not None):
            self._close(begin.span)
        if top and begin.kind == "proof" and self._last_closed != "theorem" and not begin.refers_to:
            self._open.append(None)
        else:
            self._open.append(begin)
            self.pieces.append(begin)

    def _close_announced(self, span: Span, level: int = 0) -> None:
        while (top := self._top()) and (top.level is None or top.level >= level):
            self._close(span)

    def _close(self, span: Span) -> None:
        block = self._open.pop()
        if block is not None:
            kind = block.begin.kind if isinstance(block, _Announced) else block.kind
            if isinstance(block, _Announced):  # it ends where its text does
                span = next((p.span for p in reversed(self.pieces) if not isinstance(p, Break)), span)
                span = replace(span, line=span.end_line, start=span.end)
            self._last_closed = kind if kind in ("theorem", "proof") else self._last_closed
            self.pieces.append(End(span, kind))


def _proof_continues(items: list[_Item]) -> list[bool]:
    """For each item, whether a later step or a ∎ of no later proof shows that a proof runs on past it."""
    answers, steps, sign = [], False, False
    for item in reversed(items):
        answers.append(steps or sign)
        if isinstance(item, _Step | Heading):
            steps = isinstance(item, _Step) and not item.is_first
        if isinstance(item, Closing):
            sign |= item.ends_proof
        elif isinstance(item, Heading | End) or (isinstance(item, _Announced) and item.begin.kind == "proof"):
            sign = False
    return answers[::-1]
