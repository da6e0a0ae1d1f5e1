"""Words that give a common sign another meaning: "logarithms are to base 2", "‖·‖ is an arbitrary norm"."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from audit.reading.formulas import Node
from audit.reading.patterns import regex
from audit.reading.prose.steps import Reading, Step

_BARE_NORM = regex(r"(?:\\\||\|\||Vert)\W*(?:\\cdot|\.)\W*(?:right\W*)?(?:\\\||\|\||r?Vert)[\s}]*")
_OTHER_NORM = regex(
    r"(?:\b(?:a|any|some|arbitrary|general|generic|frobenius|nuclear|sup|supremum|max|maximum|infinity)"
    r"|(?:\\ell|L)_\{?(?:1|p|\\infty)\}?)[ -]norm"
)
_MEASURES = regex(r"\b(?:(?:we|are|is) measured? (?:\w+ ){0,3}(?:in|by|with)|(?:equipp|endow)ed with) the \S+ norm")
_OTHER_PRODUCT = regex(r"\\cdot\W*(?:right\W*)?rangle\W* (?:be|is|denotes?) (?:an?|any|some)(?: \w+)? inner product")
_OTHER_BASE = regex(r"binary logarithm|logarithms are binary|\bbase[ -](?:2|two|10)\b")


class _Convention(NamedTuple):
    is_used_by: Callable[[Step], bool]
    words: str
    fix: str


def mind_conventions(readings: Sequence[Reading]) -> None:
    """Read with its usual meaning, a later step could be proved though false. A `read` line says what is meant."""
    for index, reading in enumerate(readings):
        for convention in _conventions(reading):
            theorem, line = reading.sentence.scope.theorem, reading.sentence.span.line
            cause = f'the words "{convention.words}" on line {line} give a sign in it another meaning than the usual'
            later = (other for other in readings[index:] if theorem in (None, other.sentence.scope.theorem))
            for step in (step for other in later for step in other.steps if not step.problem):
                step.problem = (cause, convention.fix) if convention.is_used_by(step) else None


def _conventions(reading: Reading) -> Iterator[_Convention]:
    shape, formulas = reading.shape, reading.formulas
    if not any(word in shape for word in ("norm", "base", "binary", "inner")):
        return
    text = "".join(formulas[at].latex if at in formulas else letter for at, letter in enumerate(shape))
    names_norm = any(_BARE_NORM.fullmatch(written.latex) for written in formulas.values()) or _MEASURES.search(shape)
    if names_norm and "euclid" not in text and (words := _OTHER_NORM.search(text)):
        fix = r"Say which norm to check, as in `read \|#1\| as \|#1\|_1`"
        yield _Convention(lambda step: _is_bare(step, r"\| \|"), words[0], fix)
    if "euclid" not in text and (words := _OTHER_PRODUCT.search(text)):
        fix = r"Say which, as in `read \langle #1, #2 \rangle as #1^\top M #2`"
        yield _Convention(lambda step: _is_bare(step, r"\langle \rangle"), words[0], fix)
    if "log" in text and not re.search(r"\\log_|\\lg|natural", text) and (words := _OTHER_BASE.search(text)):
        fix = r"Say which, as in `read \log as \log_2`"
        yield _Convention(lambda step: r"\log" in step.latex and _is_bare(step, r"\log"), words[0], fix)


def _is_bare(step: Step, sign: str) -> bool:
    """Whether the sign occurs without a subscript."""
    nodes: list[Node] = list(step.link.tree.walk()) if step.link else []
    return sum(node.text == sign for node in nodes) > sum(n.kind == "sub" and n.base.text == sign for n in nodes)
