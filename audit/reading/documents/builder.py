"""Collects the pieces that a scanner finds, and tidies prose and formulas in the same way for every format."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from audit.claims import InputError, Span
from audit.reading.documents.pieces import Break, Citation, Comment, Formula, Label, Piece, Prose, Reference
from audit.reading.documents.stream import NOTE, noted
from audit.reading.documents.text import Text, join
from audit.reading.documents.vocabulary import DISPLAYS

MAX_PIECES = 400_000
MAX_FORMULA = 50_000  # characters
MAX_BRACES = 60  # open at once
_MAX_TEXT = 300  # characters of a `\text` that holds formulas

_SPACES = re.compile(r"[\s\u200b\ufeff]{2,}|[^\S ]|[\u200b\ufeff]")
_ODD_SPACE = re.compile(r"[^\S \n]|[\u200b\ufeff]")
_ASIDE = re.compile(rf"(?P<note>{NOTE})|\\label\s*\{{(?P<label>[^{{}}{NOTE}]*)\}}")
_BRACE = re.compile(r"\\(?:ensuremath|text(?:rm|it|bf)?|mbox)\s*\{|\\[\s\S]|[{}]")
_OUTER = re.compile(rf"\\begin\s*\{{((?:{'|'.join(sorted(DISPLAYS))})\*?)\}}")
_BOXED = re.compile(r"\s*\$([^$]+)\$\s*")  # what \resizebox leaves
_COLUMNS = re.compile(r"\s*(?:\[[^\]]*\])?\s*\{[^{}]*\}")
_QED_SIGN = re.compile(r"(?:\\tag\*?\{\$?)?(?:\\(?:blacksquare|square|Box|qed|qedhere|qedsymbol)|[∎□■])(?:\$?\})?\Z")
_ONLY_SPACING = re.compile(r"(?:\s|\\(?:q?quad|hfill|[,;: ]))*+")
_ENDING = re.compile(r"\\[\s\S]|[${}]|\n\s*(?=\n)")
_PARAGRAPH_OF_WORDS = re.compile(
    r"\s*+(?:#+ |[*_]*[^\W\d_]{3,}[,:.*_]*\s+(?:[^\W\d_]{2}|\$)|[^\W\d_]{4,}[,:.]?\n\s*\$\$)"
)
_QED_WORD = re.compile(r"[∎□■◻]|\bQ\.?E\.?D\b\.?")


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
        text = join(self._words).substitute(_SPACES, " ")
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
            self.add(Comment(line.strip().substitute(_ODD_SPACE, " ")))

    def formula(self, text: Text, display: bool, environment: str | None = None, problem: str | None = None) -> None:
        """Add a formula whose macros are expanded, after the labels and context lines that it holds."""
        for aside in _ASIDE.finditer(text.string):
            if aside["note"]:
                self.comment(noted(text.slice(*aside.span())))
            else:
                self.add(Label(text.locate(*aside.span()), aside["label"].strip(), of_formula=True))
        text, unbalanced = _balanced(text.substitute(_ASIDE, " ").substitute(_ODD_SPACE, " "))
        text, environment = _unwrapped(text.strip(), environment)
        end = None if problem else _QED_SIGN.search(text.string, max(len(text.string) - 30, 0))
        closing = Closing(text.locate(*end.span())) if end else None
        text = text.slice(0, end.start()).strip() if end else text
        if len(text.string) > MAX_FORMULA:
            problem = problem or f"the formula is longer than {MAX_FORMULA:,} characters: split it"
        if problem or not _ONLY_SPACING.fullmatch(text.string):
            text = text if text.string else text.replaced("…")
            self.add(Formula(text, display or environment is not None, environment, problem or unbalanced))
        if closing:
            self.add(closing)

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


def _balanced(text: Text) -> tuple[Text, str | None]:
    """The text without `\\ensuremath`, and what is wrong with its braces."""
    opened: list[re.Match[str]] = []
    edits: list[tuple[int, int, str]] = []
    for match in _BRACE.finditer(text.string):
        if match[0] == "}":
            if not opened:
                return text, f"a }} on line {text.locate(*match.span()).line} closes nothing: remove it, or add {{"
            if (opening := opened.pop())[0].startswith(r"\ensuremath"):
                outer = next((other[0] for other in reversed(opened) if other[0] != "{"), r"\ensuremath")
                delimiter = " " if outer.startswith(r"\ensuremath") else "$"
                edits += [(*opening.span(), delimiter), (*match.span(), delimiter)]
        elif match[0].endswith("{") and match[0] != r"\{":
            opened.append(match)
            if len(opened) > MAX_BRACES:
                return text, f"braces are nested more than {MAX_BRACES} deep: name a part of the formula"
    if opened:
        return text, f"a {{ on line {text.locate(*opened[-1].span()).line} is never closed: add }}"
    return text.edited(sorted(edits)), None


def _unwrapped(text: Text, environment: str | None) -> tuple[Text, str | None]:
    """The text inside a display environment that spans the whole formula, and that environment."""
    outer = _OUTER.match(text.string)
    if outer and environment is None:
        end = re.search(rf"\\end\s*\{{{re.escape(outer[1])}\}}", text.string)
        if end and end.end() == len(text.string):
            text, environment = text.slice(outer.end(), end.start()), outer[1]
    if environment and environment.rstrip("*") in ("alignat", "IEEEeqnarray", "empheq"):
        columns = _COLUMNS.match(text.string)
        text = text.slice(columns.end() if columns else 0, len(text.string))
    boxed = _BOXED.fullmatch(text.string)
    return (text.slice(*boxed.span(1)) if boxed else text).strip(), environment


def formula_end(string: str, start: int, closing: str, opening: str) -> tuple[int, bool]:
    """Where the formula that begins at `start` ends, and whether `closing` is what ends it.

    A `$` inside braces, as in `\\text{if $x$}`, closes nothing. Only a display may hold a blank line, and one that
    is never closed is taken to end there.
    """
    depth = 0
    inner = blank = None
    for match in _ENDING.finditer(string, start, start + 2 * MAX_FORMULA):
        if string.startswith(closing, match.start()):
            if depth <= 0 or closing != "$":
                return match.start(), True
            inner = inner or match.start()
            if match.start() > inner + _MAX_TEXT:
                break
        elif match[0] in "{}":
            depth += 1 if match[0] == "{" else -1
            inner = inner if depth else None
        elif match[0].startswith("\n"):
            blank = blank or match.start()
            if closing in ("$", r"\)", r"\\)") or (closing == "$$" and _PARAGRAPH_OF_WORDS.match(string, match.end())):
                break
        elif string.startswith(opening, match.start()):
            return blank or match.start(), False
    return (inner, True) if inner else (blank or min(len(string), start + 2 * MAX_FORMULA), False)
