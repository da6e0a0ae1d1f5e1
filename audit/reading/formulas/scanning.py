"""From characters to tokens, one for each sign, with synonyms merged and spacing dropped."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from audit.reading.formulas import symbols
from audit.reading.formulas.tokens import MAX_CHARACTERS, MAX_DEPTH, FormulaError, Token, too_deep
from audit.reading.patterns import regex

Spelling = list[tuple[str, str]]  # the kind and text of each of some tokens

_LENGTH = r"\s*-?[\d.]+\s*(?:pt|em|ex|mu|mm|cm|in)"
_POINTS = {"pt": 1, "em": 10, "ex": 4.3, "mu": 0.55, "mm": 2.8, "cm": 28, "in": 72}
_LEAST_GAP = 8  # points
_SPACE = r"~|\\[ ,;:]|\\q?quad"
# `(2)` or `(t \ge 1)` at the end of a row
_ASIDE = r"\((?:[\d.*]{1,5}|(?:\\forall|[a-z]\s*(?:[=<>]|\\(?:in|[lg]eq?)\b))[^()]{1,80})\)[\s.,]*(?:\Z|\\\\)"
_PLACEMENT = rf"(?<=ed\}}|at\}}|ay\}}|x\*\}}) ?\[[tbclr]\](?:\[{_LENGTH}\])?"  # of aligned, array, bmatrix*

# The first form that matches is taken.
_FORMS = {
    "common": r"[-+()}_]|\{(?!,)",
    "skip": r"[\u200b\u2061-\u2063\ufeff]|%[^\n]*|\\(?:rule|fontsize)(?:\{[^{}]*\}){2}"
    rf"|\\(?:[a-z]{{3,}}(?:skip|sep)|jot)\s*=?{_LENGTH}|\\(?:[a-z]+break|MoveEqLeft)\[[\d.]+\]",
    "length": rf"\\(?:m?kern|[hm]skip){_LENGTH}",
    "gap": rf"(?:(?:~|\\[ ,;:])\s*){{3,}}|(?:~|\\[ ;])(?=\s*{_ASIDE})",
    "row": rf"\\\\\*?(?:\[(?:{_LENGTH}|[-\d.]*\\(?:jot|[a-z]+(?:skip|amount)))\s*\])?",
    "edge": rf"\\(?P<side>begin|end)\s*\{{(?P<environment>[A-Za-z]+)\*?\}}(?:{_PLACEMENT})?",
    "thousands": r"(?<=\d)(?:\\,|\{,\})\d(?=\d\d(?!\d))",
    "decimal": r"(?<=\d)\{,\}(?=\d)",
    "command": r"\\[A-Za-z]+",
    # how double strokes were drawn before there were fonts for them
    "overlaid": r"I(?:\\! ?)+[RNPE]|1(?:\\! ?)+[1lI]|\|\\!\|",
    # words of the sentence, typed as if they were products
    "words": r"\b(?:s\. ?t\.|(?:w\.p|w\.h\.p|a\.s|a\.e|i\.e|o\.w|w\.r\.t)\b\.?"
    rf"|(?:for|such|subject)(?:{_SPACE}|\s)+(?:all|any|every|each|some|that|to)\b"
    rf"|(?:for|if|when|and|or|where|with|then|else|since|(?<=quad )by)(?=\s*(?:{_SPACE}|\$)))",
    # names and functions, typed likewise
    "word": r"[A-Za-z]+(?:\\_[A-Za-z]+)+|(?=[A-Za-z]{1,4}?[aeiou])(?:[A-Z][a-z]{3,}|[a-z]{5,})"
    r"|(?:log|exp|max|min|sup|inf|det|sin|cos|tan|Var|Cov|arg)(?![A-Za-z])"
    r"|(?:ln|Pr|Tr|diag|sign|sgn|rank)(?=\s*(?:[(\[]|\\(?:left|frac|[bB]ig)))",
    "letters": r"[A-Za-z]+",
    "parameter": r"#[1-9]",
    "raised": r"[⁰¹²³⁴-⁹⁺⁻ⁿⁱᵀᵗᵈᵏ]+",
    "lowered": r"[₀-₉₊₋ₐ-ₜᵢⱼ]+",
    "unbraced": r"\^(?:-\d+|[1-9]0\d*)",  # `x^-1` and `x^10` can mean only one thing
    "accented": f".[{''.join(symbols.COMBINING)}]",
    "sign": r"\\.|:=|=:|<=|>=|(?<=\s)!=|\.\.\.|.",
}
_TOKEN = regex(rf"\s*+(?:{'|'.join(f'(?P<{form}>{pattern})' for form, pattern in _FORMS.items())})", re.DOTALL)
_STARRED = {r"\operatorname", r"\tag", r"\hspace", r"\vspace", r"\norm", r"\abs", r"\ceil", r"\floor"}
_RAW = {r"\text": "TEXT", r"\intertext": "INTERTEXT", r"\tag": "TAG", r"\label": "TAG", r"\hspace": "GAP"}
_RAW |= dict.fromkeys((r"\ref", r"\eqref", r"\cref", r"\Cref", r"\autoref", r"\cite"), "REFERENCE")
_PIECE = regex(r"\\?.")
_BRACE = regex(r"\\.|[{}]", re.DOTALL)
_INNER_MATH = regex(r"(?<!\\)\$(.+?)(?<!\\)\$|\\\((.+?)\\\)", re.DOTALL)
_TEXT_MARKUP = regex(
    r"\\(?:text[a-z]{2,6}|emph|math[a-z]{2}|normalfont|rm|sc|it|bf|sf|xspace|(?:un)?boldmath"
    r"|tiny|small|(?:script|footnote|normal)size|[lL]arge|[hH]uge)\b\s*|[{}]"
)


def tokenise(latex: str) -> list[Token]:
    if len(latex) > MAX_CHARACTERS:
        raise FormulaError(f"the formula has {len(latex):,} characters and the limit is {MAX_CHARACTERS:,}; split it")
    return _scan(latex, 0, len(latex))


def _scan(latex: str, at: int, stop: int) -> list[Token]:
    tokens: list[Token] = []
    while match := _TOKEN.match(latex, at, stop):
        form = match.lastgroup or ""
        text, (start, at) = match[form], match.span(form)
        if text in _STARRED and latex.startswith("*", at, stop):
            at += 1
        if form == "letters":
            for i, letter in enumerate(text, start):
                tokens.append(Token("NAME", letter, i, i + 1))
        elif form == "edge":
            name = match["environment"]
            tokens.append(Token(match["side"].upper(), "cases" if name.endswith("cases") else name, start, at))
        elif form == "command" and (raw := _RAW.get(symbols.SYNONYMS.get(text, text))):
            first, last, at = _raw_argument(latex, at, stop)
            tokens += _raw(raw, latex, first, last, Token(raw, text, start, at))
        else:
            for kind, spelling in _meaning(form, text):
                tokens.append(Token(kind, spelling, start, at))
    return tokens


@lru_cache(maxsize=4096)
def _meaning(form: str, text: str) -> Spelling:
    """The tokens that `text` stands for, where `form` is its key in `_FORMS`."""
    match form:
        case "skip":
            return []
        case "length" | "gap":
            return [("GAP", r"\quad")] if form == "gap" or _is_wide(text) else []
        case "decimal":
            return [("STOP", ".")]
        case "overlaid":
            return _spelled({"I": rf"\mathbb{{{text[-1]}}}", "1": r"\mathbb{1}", "|": r"\|"}[text[0]])
        case "unbraced":
            return _spelled(f"^{{{text[1:]}}}")
        case "row":
            return [("ROW", r"\\")]
        case "thousands":
            return [("DIGIT", text[-1])]
        case "words":
            return [("TEXT", _spaced(f" {text} "))]
        case "parameter":
            return [("PARAMETER", text)]
        case "word":
            return _spelled(rf"\mathrm{{{' '.join(_PIECE.findall(text))}}}")
        case "raised" | "lowered":
            plain = unicodedata.normalize("NFKC", text.replace("ᵀ", r"\top "))
            return _spelled(f"{'^' if form == 'raised' else '_'}{{{plain}}}")
        case "accented":
            return _spelled(f"{symbols.COMBINING[text[1]]}{{{text[0]}}}")
    return _sign("\\ " if text[1:].isspace() or text == "\\" else symbols.SYNONYMS.get(text, text))


def _is_wide(space: str) -> bool:
    length = re.search(r"(-?\d*\.?\d+)\s*([a-z]{2})", space[:40])
    return length is not None and float(length[1]) * _POINTS.get(length[2], 0) >= _LEAST_GAP


def _spelled(latex: str) -> Spelling:
    return [(token.kind, token.text) for token in _scan(latex, 0, len(latex))]


def _sign(text: str) -> Spelling:
    if text in symbols.SILENT:
        return []
    if text in symbols.KINDS:
        return [(symbols.KINDS[text], text)]
    if text in symbols.SIDED_BARS:
        bar, side = symbols.SIDED_BARS[text]
        return [(f"{side}_BAR", bar)]
    if latex := symbols.ABBREVIATIONS.get(text) or (not text.isascii() and symbols.latex_of_letter(text[-1])):
        return _spelled(latex)
    if text in "{}":
        return [(text, text)]
    if text in "0123456789":
        return [("DIGIT", text)]
    if text[1:].isalnum() or text in (r"\#", r"\$"):
        return [("COMMAND", text)]
    if text.isalpha() or text == r"\&":
        return [("TEXT", " and " if text == r"\&" else text)]
    return [("OTHER", text)]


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
    elif whole.text == r"\textbf" and len(content) == 1:
        yield from (whole.become("COMMAND", r"\mathbf"), *(whole.become(*sign) for sign in _spelled(f"{{{content}}}")))
    elif kind == "INTERTEXT":
        yield from (whole.become("ROW", r"\\"), whole.become("TAG", ""))
    elif kind == "GAP":
        if _is_wide(content):
            yield whole.become("GAP", r"\quad")
    elif kind == "TAG":
        yield whole.become(kind, content)
    else:
        start = whole.start
        for inner in _INNER_MATH.finditer(latex, first, last):
            yield from _words(latex[first : inner.start()], start, inner.start())
            tokens = _scan(latex, *inner.span(inner.lastindex or 0))
            if content.lstrip().startswith(r"\boldmath"):
                tokens = [whole.become("COMMAND", r"\mathbf"), whole.become("{", "{"), *tokens, whole.become("}", "}")]
            yield from tokens
            start = first = inner.end()
        yield from _words(latex[first:last], start, whole.end)


def _spaced(words: str) -> str:
    return re.sub(rf"(?:{_SPACE}|\s)+", " ", words)


def _words(text: str, start: int, end: int) -> Iterator[Token]:
    text = _spaced(_TEXT_MARKUP.sub("", text))
    if symbols.SYNONYMS.get(text.strip(), text.strip()) in symbols.KINDS or text.strip().isdecimal():
        yield from (Token(*spelling, start, end) for spelling in _spelled(text))
    elif text.strip():
        yield Token("TEXT", text, start, end)
