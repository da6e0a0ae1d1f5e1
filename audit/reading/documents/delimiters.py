"""Where a formula ends, and what around it only delimits it."""

from __future__ import annotations

import re

from audit.reading.documents.text import Text
from audit.reading.documents.vocabulary import DISPLAYS
from audit.reading.patterns import regex

MAX_FORMULA = 50_000  # characters
MAX_BRACES = 60  # open at once
_MAX_TEXT = 300  # characters of a `\text` that holds formulas

DELIMITERS = {"$": "$", "$$": "$$", r"\(": r"\)", r"\[": r"\]"}

_BRACE = regex(r"\\(?:ensuremath|text(?:rm|it|bf)?|mbox)\s*\{|\\[\s\S]|[{}]")
_OUTER = regex(rf"\\begin\s*\{{((?:{'|'.join(sorted(DISPLAYS))})\*?)\}}")
_BOXED = regex(r"\s*\$([^$]+)\$\s*")  # what \resizebox leaves
_COLUMNS = regex(r"\s*(?:\[[^\]]*\])?\s*\{[^{}]*\}")
_ENDING = regex(r"\\[\s\S]|[${}]|\n\s*(?=\n)")
_PARAGRAPH_OF_WORDS = regex(r"\s*+(?:#+ |[*_]*[^\W\d_]{3,}[,:.*_]*\s+(?:[^\W\d_]{2}|\$)|[^\W\d_]{4,}[,:.]?\n\s*\$\$)")


def balanced(text: Text) -> tuple[Text, str | None]:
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


def unwrapped(text: Text, environment: str | None) -> tuple[Text, str | None]:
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
