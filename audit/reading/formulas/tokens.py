"""From characters to tokens, one for each sign, with synonyms merged and spacing dropped."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from audit.reading.formulas import symbols

MAX_CHARACTERS = 100_000
MAX_DEPTH = 64


class FormulaError(Exception):
    """A formula that is not mathematics as we know it; `start` and `end` span the token at fault."""

    def __init__(self, message: str, start: int = 0, end: int = 0) -> None:
        super().__init__(message)
        self.message, self.start, self.end = message, start, end


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int

    def become(self, kind: str, text: str | None = None) -> "Token":
        return Token(kind, self.text if text is None else text, self.start, self.end)

    def error(self, message: str) -> FormulaError:
        return FormulaError(message, self.start, self.end)


def too_deep(start: int, end: int) -> FormulaError:
    return FormulaError(f"the formula is nested more than {MAX_DEPTH} levels deep; name a part of it", start, end)


_LENGTH = r"\s*-?[\d.]+\s*(?:pt|em|ex|mu|mm|cm|in)"
_TOKEN = re.compile(
    rf"""(?P<skip>[\s\u200b\u2061-\u2063\ufeff]+|%[^\n]*|\\(?:m?kern|[hm]skip){_LENGTH}|\\rule\{{[^{{}}]*\}}\{{[^{{}}]*\}})
    |(?P<row>\\\\\*?(?:\[{_LENGTH}\s*\])?)
    |\\(?P<edge>begin|end)\s*\{{(?P<environment>[A-Za-z]+)\*?\}}
    |(?P<thousands>(?<=\d)(?:\\,|\{{,\}})(?=\d{{3}}(?!\d)))
    |(?P<command>\\[A-Za-z]+)(?P<star>\*)?
    |(?P<words>\bs\.t\.)
    |(?P<word>[A-Za-z]+(?:\\_[A-Za-z]+)+|(?=[A-Za-z]{{1,4}}?[aeiou])(?:[A-Z][a-z]{{3,}}|[a-z]{{5,}})
        |(?:log|exp|max|min|sup|inf|det|sin|cos|tan|Var|Cov)(?![A-Za-z]))
    |(?P<letters>[A-Za-z]+)
    |(?P<parameter>\#[1-9])
    |(?P<raised>[⁰¹²³⁴-⁹⁺⁻ⁿⁱᵀᵗᵈᵏ]+)|(?P<lowered>[₀-₉₊₋ₐ-ₜᵢⱼ]+)
    |(?P<sign>\\.|:=|=:|<=|>=|\.\.\.|.)(?P<accent>[{"".join(symbols.COMBINING)}])?""",
    re.VERBOSE | re.DOTALL,
)
_STARRED = {r"\operatorname", r"\tag", r"\hspace", r"\vspace", r"\norm", r"\abs", r"\ceil", r"\floor"}
_RAW = {r"\text": "TEXT", r"\intertext": "INTERTEXT", r"\tag": "TAG", r"\label": "TAG", r"\hspace": "GAP"}
_RAW |= dict.fromkeys((r"\ref", r"\eqref", r"\cref", r"\Cref", r"\autoref", r"\cite"), "REFERENCE")
_PIECE = re.compile(r"\\?.")
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_INNER_MATH = re.compile(r"(?<!\\)\$(.+?)(?<!\\)\$|\\\((.+?)\\\)", re.DOTALL)
_TEXT_MARKUP = re.compile(
    r"\\(?:text[a-z]{2,6}|emph|math[a-z]{2}|normalfont|rm|sc|it|bf|sf|tiny|small|xspace)\b\s*|[{}]"
)


def tokenise(latex: str) -> list[Token]:
    if len(latex) > MAX_CHARACTERS:
        raise FormulaError(f"the formula has {len(latex):,} characters and the limit is {MAX_CHARACTERS:,}; split it")
    return list(_scan(latex, 0, len(latex)))


def _scan(latex: str, at: int, stop: int) -> Iterator[Token]:
    while at < stop and (match := _TOKEN.match(latex, at, stop)):
        start, at = match.span()
        if match["skip"]:
            continue
        if match["thousands"]:
            yield Token("DIGIT", latex[at], start, at := at + 1)
        elif command := match["command"]:
            if command not in _STARRED:
                at = match.end("command")
            if kind := _RAW.get(symbols.SYNONYMS.get(command, command)):
                first, last, at = _raw_argument(latex, at, stop)
                yield from _raw(kind, latex, first, last, Token(kind, command, start, at))
            else:
                yield from _sign(command, start, at)
        else:
            yield from _plain(match)


def _plain(match: re.Match[str]) -> Iterator[Token]:
    start, end = match.span()
    text = match[0]
    if match["letters"]:
        yield from (Token("LETTER", letter, i, i + 1) for i, letter in enumerate(text, start))
    elif match["row"]:
        yield Token("ROW", r"\\", start, end)
    elif match["edge"]:
        yield Token(match["edge"].upper(), match["environment"], start, end)
    elif match["words"]:
        yield Token("TEXT", f" {text} ", start, end)
    elif match["word"]:
        yield from _spelled(rf"\mathrm{{{' '.join(_PIECE.findall(text))}}}", start, end)
    elif match["parameter"]:
        yield Token("PARAMETER", text, start, end)
    elif match["raised"] or match["lowered"]:
        plain = unicodedata.normalize("NFKC", text.replace("ᵀ", r"\top "))
        yield from _spelled(f"{'^' if match['raised'] else '_'}{{{plain}}}", start, end)
    elif match["accent"]:
        yield from _spelled(f"{symbols.COMBINING[match['accent']]}{{{match['sign']}}}", start, end)
    else:
        yield from _sign("\\ " if text[1:].isspace() or text == "\\" else text, start, end)


def _spelled(latex: str, start: int, end: int) -> Iterator[Token]:
    """The tokens of `latex`, all placed where the sign that stands for it is."""
    return (Token(token.kind, token.text, start, end) for token in _scan(latex, 0, len(latex)))


def _sign(text: str, start: int, end: int) -> Iterator[Token]:
    text = symbols.SYNONYMS.get(text, text)
    if text in symbols.SILENT:
        return
    if text in symbols.KINDS:
        yield Token(symbols.KINDS[text], text, start, end)
    elif text in symbols.SIDED_BARS:
        bar, side = symbols.SIDED_BARS[text]
        yield Token(f"{side}_BAR", bar, start, end)
    elif spelling := symbols.ABBREVIATIONS.get(text) or (not text.isascii() and symbols.latex_of_letter(text[-1])):
        yield from _spelled(spelling, start, end)
    elif text in "{}":
        yield Token(text, text, start, end)
    elif text in "0123456789":
        yield Token("DIGIT", text, start, end)
    elif text[1:].isalpha() or text == r"\#":
        yield Token("COMMAND", text, start, end)
    elif text.isalpha() or text == r"\&":
        yield Token("TEXT", " and " if text == r"\&" else text, start, end)
    else:
        yield Token("OTHER", text, start, end)


def _raw_argument(latex: str, at: int, stop: int) -> tuple[int, int, int]:
    """The span of the argument that starts at `at`, and the offset after it."""
    while at < stop and latex[at].isspace():
        at += 1
    if not latex.startswith("{", at, stop):
        return at, min(at + 1, stop), min(at + 1, stop)
    depth = 0
    for brace in _BRACE.finditer(latex, at, stop):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth > MAX_DEPTH:
            raise too_deep(*brace.span())
        if not depth:
            return at + 1, brace.start(), brace.end()
    raise FormulaError("this `{` is never closed; add `}`", at, at + 1)


def _raw(kind: str, latex: str, first: int, last: int, whole: Token) -> Iterator[Token]:
    """Tokens for a command whose argument is not mathematics, though a text may hold some between dollars."""
    content = latex[first:last]
    if kind == "REFERENCE":
        yield whole.become("TEXT", f" ({content}) ")
    elif kind == "INTERTEXT":
        yield from (whole.become("ROW", r"\\"), whole.become("TAG", ""))
    elif kind == "GAP":
        if re.match(r"\s*(?:[1-9][\d.]*\s*(?:em|cm|in)|[1-9]\d[\d.]*\s*(?:pt|mm)|0?\.[3-9]\d*\s*(?:cm|in))", content):
            yield whole.become("GAP", r"\quad")
    elif kind == "TAG":
        yield whole.become(kind, content)
    else:
        start = whole.start
        for inner in _INNER_MATH.finditer(latex, first, last):
            yield from _words(latex[first : inner.start()], start, inner.start())
            yield from _scan(latex, *inner.span(inner.lastindex or 0))
            start = first = inner.end()
        yield from _words(latex[first:last], start, whole.end)


def _words(text: str, start: int, end: int) -> Iterator[Token]:
    text = re.sub(r"~|\\[ ,;:]|\\q?quad|\s+", " ", _TEXT_MARKUP.sub("", text))
    if symbols.SYNONYMS.get(text.strip(), text.strip()) in symbols.KINDS or text.strip().isdecimal():
        yield from _spelled(text, start, end)
    elif text.strip():
        yield Token("TEXT", text, start, end)
