"""LaTeX as MathML. Whatever cannot be typeset is shown as its source, escaped."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import groupby

from markupsafe import Markup, escape
from math_core import LatexError, LatexToMathML

_SHORT = 16  # characters that are not worth a line of their own
_MAX_LENGTH = 6_000
_MAX_OPEN = 800  # the converter recurses, and a stack overflow in it cannot be caught

# Commands of other packages, and those that would bring the author's colours or links into the page.
_SPELLINGS = {
    **dict.fromkeys(("mathbbm", "mathds", "Bbb"), r"\mathbb{#1}"),
    **dict.fromkeys(("mbox", "hbox", "emph", "intertext", "shortintertext"), r"\text{#1}"),
    **{f"text{style}": r"\text{#1}" for style in ("rm", "it", "bf", "sf", "tt", "sc", "up", "normal")},
    **dict.fromkeys(("ensuremath", "mathclap", "smash", "boxed"), "{#1}"),
    **dict.fromkeys(("nonumber", "notag", "hfill", "allowbreak"), "{}"),
    **dict.fromkeys(("bm", "pmb"), r"\boldsymbol{#1}"),
    **dict.fromkeys(("eqref", "ref", "cref"), r"\text{(#1)}"),
    **dict.fromkeys(("color", "label", "vspace"), r"\vphantom{\text{#1}}"),
    "textcolor": "{#2}",
    "substack": r"\begin{subarray}{c}#1\end{subarray}",
    "nicefrac": "{#1}/{#2}",
    "argmax": r"\operatorname*{arg\,max}",
    "argmin": r"\operatorname*{arg\,min}",
}
_CONVERTER = LatexToMathML(macros=_SPELLINGS, allow_unreliable_rendering=True, fancy_error=False)
_TAG = re.compile(r"\\tag\*?\s*\{([^{}]*)\}")
_TEXT_WITH_FORMULAS = re.compile(r"\\(?:text[a-z]*|mbox|intertext)\s*\{((?:[^{}$]*+\$[^$]*+\$)++[^{}$]*+)\}")
_OPENERS = re.compile(r"[{^_]|\\[A-Za-z]+")
_NOT_MATHML = re.compile(r"<(?!/?(?:m[a-z]+|none|wbr)[\s/>])")
_TOKEN = re.compile(r"\\\\\*?(?:\s*\[[^\]]*\])?|\\[A-Za-z]+|\\.|[][(){}&=<>≤≥+-]", re.DOTALL)
_BREAK_AFTER = re.compile(
    r"(?<![_^])(?:[=<>≤≥+-]|\\(?:[lg]eq?|preceq|succeq|cdot|implies|land|q?quad)(?![a-z]))(?!\s*[_^'])"
)
_CHUNK = re.compile(r"\s*(?:\\text\{[^{}]*\}|\S)+\s*|\s+")
_WORD = re.compile(r"\s*[(\"“]?(?:[A-Za-z][a-z]+(?:[-–'’_.][A-Za-z]+)*|[A-Z]{3,})[)\"”.,;:]*\s*")
_SIGN_OF_LATEX = re.compile(r"\\[A-Za-z|{]|[_^]|\w [<>] \w")
_SIZED_ANGLES = re.compile(
    r"\\left(\\langle(?:(?!\\(?:left|right|middle|.?frac|sum|prod|int|begin)).)*)\\right(?=\\rangle)"
)
_MARKED = re.compile(r"\$([^$]+)\$|`([^`]+)`")


@lru_cache(maxsize=4096)
def mathml(latex: str, display: bool = False) -> Markup:
    """One formula, in line with the text; `display` gives it the large operators of a display.

    Browsers do not break a line inside MathML, so a long formula becomes several, cut after its relations and signs.
    """
    source = _TEXT_WITH_FORMULAS.sub(
        _leave_text, _TAG.sub(r"\\qquad\\text{(\1)}", latex[:_MAX_LENGTH].replace("\n", " "))
    )
    source = _SIZED_ANGLES.sub(r"\1", source)  # browsers leave gaps around these where they need not stretch
    if len(latex) <= _MAX_LENGTH and len(_OPENERS.findall(latex)) <= _MAX_OPEN:
        for attempt in (_breakable(source), [source], [rf"\begin{{aligned}}{source}\end{{aligned}}"]):
            with suppress(LatexError):
                markup = "<wbr>".join(
                    _CONVERTER.convert_with_local_state(part, displaystyle=display) for part in attempt
                )
                if not _NOT_MATHML.search(markup):
                    return Markup(markup.replace('<math display="block">', '<math displaystyle="true">'))
    return Markup('<code class="source">{}</code>').format(latex)


def outermost(latex: str) -> Iterator[re.Match[str]]:
    """The commands and signs that stand outside all braces, environments and sized brackets."""
    depth = 0
    for match in _TOKEN.finditer(latex):
        depth += (match[0] in ("{", r"\begin", r"\left")) - (match[0] in ("}", r"\end", r"\right"))
        if depth == 0 and not latex.endswith(r"\right", 0, match.start()):
            yield match


def rich(text: str, words: Callable[[str], Markup] = escape) -> Markup:
    """Text with what stands between dollar signs typeset, and what stands between backticks as code."""
    styles = (words, mathml, Markup("<code>{}</code>").format)
    return Markup().join(styles[index % 3](part) for index, part in enumerate(_MARKED.split(text)) if part)


def told(message: str) -> Markup:
    """An engine's message, which was written for a terminal: its bare LaTeX is typeset too."""
    return rich(message, _with_bare_latex)


def sentence(message: str) -> str:
    """The message with a capital, unless it starts with a symbol, and with a full stop."""
    message = re.sub(r"\A[a-z](?=[a-z]+(?:[ ,:-]|\Z)| [a-z]{3})", lambda first: first[0].upper(), message)
    return message if not message or message[-1] in ".?!" else f"{message}."


def _with_bare_latex(text: str) -> Markup:
    """A formula is a run of things that are not words, with a command or a script in it."""
    parts = []
    for is_word, chunks in groupby(_CHUNK.findall(text), key=lambda chunk: bool(_WORD.fullmatch(chunk))):
        run = "".join(chunks)
        formula = run.lstrip().rstrip(" .,;:")
        before, _, after = run.partition(formula) if formula else (run, "", "")
        is_formula = not is_word and _SIGN_OF_LATEX.search(formula)
        parts += [escape(before), mathml(formula), escape(after)] if is_formula else [escape(run)]
    return Markup().join(parts)


def _breakable(latex: str) -> list[str]:
    parts, start, brackets, in_norm = [], 0, 0, False
    for match in outermost(latex):
        brackets += (match[0] in ("(", "[", r"\{")) - (match[0] in (")", "]", r"\}"))
        in_norm ^= match[0] in (r"\|", r"\lVert", r"\rVert")
        if brackets <= 0 and not in_norm and match.end() - start > _SHORT and _BREAK_AFTER.match(latex, match.start()):
            parts.append(latex[start : match.end()] + "{}")
            start = match.end()
    return [*parts, latex[start:]]


def _leave_text(match: re.Match[str]) -> str:
    return "".join(part if index % 2 else rf"\text{{{part}}}" for index, part in enumerate(match[1].split("$")))
