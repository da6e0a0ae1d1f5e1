"""Collects the pieces that a scanner finds, and tidies prose and formulas in the same way for every format."""

from __future__ import annotations

from typing import Literal, NamedTuple

from audit.claims import InputError, Span
from audit.reading.documents.delimiters import MAX_FORMULA, balanced, unwrapped
from audit.reading.documents.fragments import rejoined
from audit.reading.documents.pieces import Break, Citation, Comment, Formula, Label, Piece, Prose, Reference
from audit.reading.documents.stream import NOTE, noted
from audit.reading.documents.text import Text, join
from audit.reading.patterns import regex

MAX_PIECES = 400_000

_LONE_SPACE = regex(r"[^\S ]|[\u200b\ufeff]")
_SPACES = regex("  +")
_ODD_SPACE = regex(r"[^\S \n]|[\u200b\ufeff]")
_ASIDE = regex(rf"(?P<note>{NOTE})|\\label\s*\{{(?P<label>[^{{}}{NOTE}]*)\}}|\(\\?#(?P<bookdown>eq:[\w/-]+)\)")
_QED_SIGN = regex(r"(?:\\tag\*?\{\$?)?(?:\\(?:blacksquare|square|Box|qed|qedhere|qedsymbol)|[∎□■])(?:\$?\})?\Z")
_ONLY_SPACING = regex(r"(?:\s|\\(?:q?quad|hfill|[,;: ]))*+")
_QED_WORD = regex(r"[∎□■◻]|\bQ\.?E\.?D\b\.?")


class Closing(NamedTuple):
    """A sign, such as ∎, that ends a block which no markup ends."""

    span: Span
    ends_proof: bool = True  # otherwise it is the end of a box, which a proof may outlast


class Builder:
    """The pieces so far. Prose is held back until something else comes, so that neighbours merge."""

    def __init__(self) -> None:
        self.pieces: list[Piece | Closing] = []
        self._words: list[Text] = []

    def words(self, text: Text) -> None:
        """Add to the prose."""
        if self._words and self._words[0].file is not text.file:
            self.flush()
        if text.string:
            self._words.append(text)

    def add(self, piece: Piece | Closing) -> None:
        """Add anything but prose or a break."""
        self.flush(ends=not isinstance(piece, Formula | Reference | Citation | Label | Comment))
        self._append(piece)

    def pause(self, span: Span, kind: Literal["paragraph", "item", "cell"] = "paragraph", marker: str = "") -> None:
        """Add a break; of several in a row, the most telling one stays."""
        self.flush(ends=True)
        if self.pieces and isinstance(self.pieces[-1], Break):
            if kind == "paragraph":
                return
            self.pieces.pop()
        self._append(Break(span, kind, marker))

    def _append(self, piece: Piece | Closing) -> None:
        if len(self.pieces) >= MAX_PIECES:
            cause = f"the document has more than {MAX_PIECES:,} formulas and runs of words"
            raise InputError(piece.span, cause, "Audit one part at a time")
        self.pieces.append(piece)

    def flush(self, *, ends: bool = False) -> None:
        """Turn the words held back into a piece."""
        if not self._words:
            return
        text = join(self._words).blanked(_LONE_SPACE).substitute(_SPACES, " ")
        self._words = []
        follows = bool(self.pieces) and isinstance(self.pieces[-1], Formula | Reference | Citation | Prose | Comment)
        start = 0 if follows else len(text.string) - len(text.string.lstrip())
        for sign in _QED_WORD.finditer(text.string):
            self._prose(text, start, len(text.string[: sign.start()].rstrip()))
            self._append(Closing(text.locate(*sign.span())))
            start = sign.end()
        self._prose(text, start, len(text.string.rstrip()) if ends else len(text.string))

    def _prose(self, text: Text, start: int, end: int) -> None:
        if start < end:
            self.pieces.append(Prose(text.slice(start, end)))

    def comment(self, line: Text) -> None:
        """Add one context line."""
        if line.string.strip():
            self.add(Comment(line.strip().blanked(_ODD_SPACE)))

    def formula(self, text: Text, display: bool, environment: str | None = None, problem: str | None = None) -> None:
        """Add a formula whose macros are expanded, after the labels and context lines that it holds."""
        for aside in _ASIDE.finditer(text.string):
            if aside["note"]:
                self.comment(noted(text.slice(*aside.span())))
            else:
                self.add(Label(text.locate(*aside.span()), aside[aside.lastindex or 0].strip(), of_formula=True))
        text, unbalanced = balanced(text.substitute(_ASIDE, " ").blanked(_ODD_SPACE))
        text, environment = unwrapped(text.strip(), environment)
        end = None if problem else _QED_SIGN.search(text.string, max(len(text.string) - 30, 0))
        closing = Closing(text.locate(*end.span())) if end else None
        text = text.slice(0, end.start()).strip() if end else text
        if len(text.string) > MAX_FORMULA:
            problem = problem or f"the formula is longer than {MAX_FORMULA:,} characters: split it"
        if problem or not _ONLY_SPACING.fullmatch(text.string):
            text = text if text.string else text.replaced("…")
            self._add_formula(Formula(text, display or environment is not None, environment, problem or unbalanced))
        if closing:
            self.add(closing)

    def _add_formula(self, formula: Formula) -> None:
        self.flush()
        count, whole = rejoined(self.pieces[-3:], formula)
        del self.pieces[len(self.pieces) - count :]
        self._append(whole)

    def unclosed(self, text: Text, opening: Text, closing: str, display: bool) -> None:
        """Add a formula that never ends. After a lone $, it is unclear which parts of the paragraph are formulas."""
        problem = f"the {opening.string} on line {opening.locate().line} is never closed: add {closing}"
        if closing == "$":
            problem += r", or write \$ for a dollar sign"
            for index in reversed(range(len(self.pieces))):
                piece = self.pieces[index]
                if isinstance(piece, Break) or (isinstance(piece, Formula) and (piece.display or piece.problem)):
                    break
                if isinstance(piece, Formula):
                    self.pieces[index] = piece._replace(problem=problem)
        self.formula(text, display, problem=problem)
