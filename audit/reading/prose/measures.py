"""Words that bound a symbol or a measure of it: "u of norm at most S", "x lies between 0 and 1", "A has trace one"."""

from __future__ import annotations

import re

from audit.reading.formulas import FormulaError, parse
from audit.reading.patterns import regex
from audit.reading.prose.cues import preposition_before
from audit.reading.prose.descriptions import symbols_at
from audit.reading.prose.steps import Description, Reading
from audit.reading.prose.worded import COMPARISONS, NUMBERS, key_of

_NUMBER = r"□|zero|one|\d+(?:\.\d+)?"
_BETWEEN = r"#1 \le @ \le #2"
# @ is the symbol, #0 is the p of an ℓ_p norm, and #1 and #2 are the values.
_MEASURES = {
    r"\|@\|": r"(?:euclidean |operator |spectral )?norms?|euclidean lengths?",  # a mere length may count entries
    r"\|@\|_#0": r"□[- ]norms?",
    r"\|@\|^2": r"squared (?:euclidean )?(?:norm|length)s?",
    r"\|@\|_F": r"frobenius norms?",
    r"\|@\|_\infty": r"(?:sup|max|maximum|infinity)[- ]norms?",
    r"|@|": r"absolute values?|modulus",
    r"\operatorname{tr}(@)": r"traces?",
    r"\det(@)": r"determinants?",
}
_REGIONS = {
    r"\|@\| \le #1": r"in (?:the|a centred|a centered) (?:closed )?(?:euclidean )?ball of radius (□)",
    r"\|@\| \le 1": r"in the (?:closed |euclidean )*unit (?:euclidean )?ball",
    r"\|@\| = 1": r"(?:on the unit sphere|(?:of|with|ha(?:s|ve)) unit (?:euclidean )?(?:norm|length))",
    r"@ \in [0,1]": r"in the (?:closed )?unit interval",
    _BETWEEN: rf"between ({_NUMBER}) and ({_NUMBER})",
}
_MEASURE = f"(?P<measure>{'|'.join(_MEASURES.values())})"
_VALUE = f"(?P<value>{_NUMBER})"
_BOUND = rf"(?:(?P<how>{'|'.join(COMPARISONS.values())}) )?{_VALUE}"
_SUBJECT = r"(?P<symbols>[□■](?:(?:,| and|, and) □){0,12})"
_VERB = r"(?P<verb>(?:is|are|be|lies?|stays?|remains?) )"
_HAS = r"be of|has|have|(?:be|is|are) (?:an? |any )?(?:vectors?|points?|matri(?:x|ces)) (?:of|with)"
# Anything else may go on to qualify the phrase, as "for the sup norm" or "times as large" would.
_ENDS = (
    r"(?= *(?:[.,](?!\d)|[;:)■]|$|(?:and|then|so|we|for (?:all|every|each|any)|satisf\w+|has|have|is|are)\b))"
    r"(?!.*\bresp)"
)
_MEASURED = (
    regex(rf"{_SUBJECT},? (?:whose|of|with|having|(?P<verb>{_HAS})) (?:an? )?{_MEASURE} (?:is |are )?{_BOUND}{_ENDS}"),
    regex(rf"the {_MEASURE} of {_SUBJECT} (?:{_VERB}|(?=does not|cannot|never)){_BOUND}{_ENDS}"),
    regex(rf"{_SUBJECT} {_VERB}?{_BOUND} in {_MEASURE}{_ENDS}"),
    regex(rf"{_SUBJECT} {_VERB}?(?P<how>bounded) in {_MEASURE} by {_VALUE}{_ENDS}"),
)  # fmt: skip
_PLACED = regex(rf"{_SUBJECT} {_VERB}?(?P<region>{'|'.join(_REGIONS.values())}){_ENDS}")
_LP = regex(r"\s*(?:\\ell\s*[_^])?\{?(1|2|\\infty)\}?\s*")
_QUANTIFIED = regex(r"\b(?:for|all|any|each|every|some) $")
_BY = regex(r"\bby\b")
_TELLTALE = regex("norm|length|absolute|modulus|trace|determinant|ball|unit|between")


def read_measures(reading: Reading) -> None:
    """Each such phrase describes its symbols, and adds the relation that it stands for as a step."""
    if not _TELLTALE.search(reading.shape):
        return
    for match in (match for pattern in _MEASURED for match in pattern.finditer(reading.shape)):
        relation = {None: "=", "bounded": r"\le"}.get(match["how"]) or key_of(COMPARISONS, match["how"])
        measure = key_of(_MEASURES, match["measure"])
        if (named := reading.formulas.get(match.start("measure"))) and (order := _LP.fullmatch(named.latex)):
            measure = measure.replace("#0", order[1])
        if "#0" not in measure:
            _describe(reading, match, f"{measure} {relation} #1", [match.span("value")])
    for match in _PLACED.finditer(reading.shape):
        values = [match.span(group) for group in range(_PLACED.groupindex["region"] + 1, _PLACED.groups + 1)]
        _describe(reading, match, key_of(_REGIONS, match["region"]), [span for span in values if span[0] >= 0])


def _describe(reading: Reading, match: re.Match[str], relation: str, values: list[tuple[int, int]]) -> None:
    is_predicate = bool(match["verb"]) or match.start() < match.start("symbols") or " ha" in match[0]
    preposition = preposition_before(reading.shape, match.start())
    if preposition and (is_predicate or preposition not in ("for", "over", "with")):  # "each row of P has norm one"
        return
    ends = [_latex(reading, *span) for span in values]
    is_between = relation == _BETWEEN
    if is_between and not _ascend(ends):
        if not (is_predicate or _QUANTIFIED.search(reading.shape, 0, match.start())):  # "the gap D between a and b"
            return
        relation = r"\min\{#1, #2\} \le @ \le \max\{#1, #2\}"
    for number, latex in enumerate(ends, 1):
        relation = relation.replace(f"#{number}", latex)
    first, last = match.span("symbols")
    try:
        found = [
            (Description(name, latex, frozenset(), match[0], at, False, has_formula, is_predicate), links)
            for at in range(first, last)
            for name, latex, has_formula in symbols_at(reading, at)
            if (links := parse(relation.replace("@", latex)).links) and "dots" not in latex
        ]
    except FormulaError:
        return
    for description, links in found:
        reading.insert(links, description.at, description)
        description.span = last, match.end()
        description.doubt = 'does "between" allow the ends? Say it with `assume`' if is_between else None
        reading.descriptions.append(description)
    if found:
        reading.blank(match.start(), first)
        for start, end in (*values, *(by.span() for by in _BY.finditer(reading.shape, last, match.end()))):
            reading.blank(start, end)  # no cue may take these for its own


def _latex(reading: Reading, start: int, end: int) -> str:
    word = reading.shape[start:end]
    return reading.formulas[start].latex if word == "□" else NUMBERS.get(word, word)


def _ascend(ends: list[str]) -> bool:
    try:
        return float(ends[0]) <= float(ends[1])
    except ValueError:
        return False
