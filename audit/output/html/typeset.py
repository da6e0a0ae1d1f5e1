"""LaTeX as MathML. Whatever cannot be typeset is shown as its source, escaped."""

from __future__ import annotations

import re
from functools import lru_cache

from markupsafe import Markup, escape
from math_core import LatexError, LatexToMathML

_MAX_LENGTH = 6_000
_MAX_OPEN = 800  # the converter recurses, and a stack overflow in it cannot be caught

# Commands of other packages, and those that would bring the author's colours or links into the page.
_SPELLINGS = {
    **dict.fromkeys(("mathbbm", "mathds", "Bbb"), r"\mathbb{#1}"),
    **dict.fromkeys(("mbox", "hbox", "emph", "textsc", "textnormal", "intertext", "shortintertext"), r"\text{#1}"),
    **dict.fromkeys(("ensuremath", "mathclap", "smash", "boxed"), "{#1}"),
    **dict.fromkeys(("nonumber", "notag", "hfill", "allowbreak"), "{}"),
    **dict.fromkeys(("bm", "pmb"), r"\boldsymbol{#1}"),
    **dict.fromkeys(("eqref", "ref", "cref"), r"\text{(#1)}"),
    **dict.fromkeys(("color", "label", "vspace"), r"\vphantom{\text{#1}}"),
    "textcolor": "{#2}",
    "nicefrac": "{#1}/{#2}",
    "argmax": r"\operatorname*{arg\,max}",
    "argmin": r"\operatorname*{arg\,min}",
}
_CONVERTER = LatexToMathML(macros=_SPELLINGS, allow_unreliable_rendering=True, fancy_error=False)
_TAG = re.compile(r"\\tag\*?\s*\{([^{}]*)\}")
_TEXT_WITH_FORMULAS = re.compile(r"\\(?:text[a-z]*|mbox|intertext)\s*\{((?:[^{}$]*+\$[^$]*+\$)++[^{}$]*+)\}")
_OPENERS = re.compile(r"[{^_]|\\[A-Za-z]+")
_NOT_MATHML = re.compile(r"<(?!/?(?:m[a-z]+|none)[\s/>])")
_MARKED = re.compile(r"\$([^$]+)\$|`([^`]+)`")


@lru_cache(maxsize=4096)
def mathml(latex: str, display: bool = False) -> Markup:
    """One formula, in line with the text; `display` gives it the large operators of a display."""
    source = _TEXT_WITH_FORMULAS.sub(_leave_text, _TAG.sub(r"\\qquad\\text{(\1)}", latex))
    for attempt in (source, rf"\begin{{aligned}}{source}\end{{aligned}}") if _is_safe(source) else ():
        try:
            markup = _CONVERTER.convert_with_local_state(attempt, displaystyle=False)
        except LatexError:
            continue
        if not _NOT_MATHML.search(markup):
            return Markup(markup.replace("<math>", '<math displaystyle="true">') if display else markup)
    return Markup('<code class="source">{}</code>').format(latex)


def rich(message: str) -> Markup:
    """A message, with what stands between dollar signs typeset and what stands between backticks as code."""
    parts = _MARKED.split(message)
    styles = (escape, mathml, Markup("<code>{}</code>").format)
    return Markup().join(styles[index % 3](part) for index, part in enumerate(parts) if part)


def _is_safe(latex: str) -> bool:
    return len(latex) <= _MAX_LENGTH and len(_OPENERS.findall(latex)) <= _MAX_OPEN


def _leave_text(match: re.Match[str]) -> str:
    return "".join(part if index % 2 else rf"\text{{{part}}}" for index, part in enumerate(match[1].split("$")))
