"""Tell the words, reasons and tags in a row of a display from its mathematics."""

import re
from collections.abc import Iterator

from audit.reading.formulas.brackets import Group
from audit.reading.formulas.tokens import BREAKS, NEEDS_OPERAND, Token, has_relation
from audit.reading.patterns import regex

_CUES = {
    "for": r"(?:holds? |valid )?for (?:all|every|each|any)|for|\\forall",
    "if": r"if|when|whenever|provided(?: that)?|as long as|assuming|given",
    "exists": r"for some|there (?:exists?|is)|\\n?exists",
    "and": r"and|\\wedge|as well as|while",
    "or": r"or|\\vee",
    "where": r"where|with",
    "such that": r"s\.? ?t\.?|such that|subject to",
    "implies": r"\\implies|implies|(?:and )?(?:so|hence|thus|therefore)(?: that)?|then|we have",
    "iff": r"\\iff|iff|if and only if|i\.e\.?|that is|(?:or )?equivalently",
    "impliedby": r"\\impliedby",
}
_CUE = regex("|".join(f"({pattern})" for pattern in _CUES.values()), re.IGNORECASE)
_REASON = regex(r"[(\[]|(?:by|since|because|using|from|due|as (?!long)|see|cf|via|def|eq)\b", re.IGNORECASE)
_SINCE = regex(r"[\s,(\[]*(?:since|because|as|\\because)\s*", re.IGNORECASE)
# Words after a relation that change what it says, unlike a reason.
QUALIFYING = regex(
    r"probab|\bw\.? ?(?:h\.? ?)?p\b|\b(?:for|if|when|unless|otherwise|else|on|under) |enough|sufficiently|large|small"
    r"|in (?:dist|law|exp)|eventually|often|up to|^ ?as $",
    re.IGNORECASE,
)
REASON_SIGNS = {r"\because", r"\triangleright", r"\rhd", r"\blacktriangleright"}
_POINTERS = {r"\gets", r"\to", "/", r"\#", r"\%", r"\dots"}  # between a gap and words, these start a reason too
_LEADING_REFERENCE = regex(r"[\s&]*\(\\ref\{[^{}]*\}\)")
_LOOKAHEAD = 100


def cue_of(words: str) -> str | None:
    found = _CUE.fullmatch(words.strip(" ,.;:") or words)
    return list(_CUES)[(found.lastindex or 0) - 1] if found else None


def with_words(row: list[Token]) -> list[Token]:
    """Tell the texts that are words of the sentence from those that are operands, as in `\\text{Total cost} = 1`."""
    result: list[Token] = []
    quantifying = False
    for i, token in enumerate(row):
        quantifying |= token.kind == "QUANT"
        if token.kind == "TEXT":
            if cue_of(token.text) or not _is_operand(token.text, result, row[i + 1 : i + 3]):
                token = token.become("WORDS")
                quantifying |= cue_of(token.text) in ("for", "exists")
        elif token.text == r"\to" and _is_set_apart(row, i) and _is_gap(row, i + 1):
            token = token.become("LOGIC", r"\implies") if has_relation(row[i + 1 : i + _LOOKAHEAD]) else token
        elif _is_word(token) and _is_set_apart(row, i) and all(map(_is_wordlike, row[i + 1 : i + _LOOKAHEAD])):
            token = token.become("WORDS", token.text.removeprefix(r"\mathrm{")[:-1])
        elif token.text == ";" or (token.text == ":" and (quantifying or i == len(row) - 1)):
            token = token.become("STOP")
        elif token.text == r"\neg":
            token = token.become("NOT")
        result.append(token)
    return result


def _is_operand(text: str, before: list[Token], following: list[Token]) -> bool:
    """A sign beside it needs an operand, or it is one word that no gap sets apart."""
    solid = [item.last.kind for item in before[-3:] if item.kind != "AMP"]
    after = next((item.kind for item in following if item.kind != "AMP"), "")
    if (solid and solid[-1] in NEEDS_OPERAND) or after in ("REL", "SCRIPT", "ADD", "MUL"):
        return True
    if after == "SIGN" and text.startswith("(") and not _ends_in_gap(before):
        return True
    apart = _ends_in_gap(before) and has_relation(before) and after != "OPEN"
    return text.replace("-", "").isalnum() and not apart


def _is_gap(row: list[Token], at: int) -> bool:
    return 0 <= at < len(row) and row[at].kind == "GAP"


def _is_set_apart(row: list[Token], at: int) -> bool:
    """Whether a gap, and before that a whole relation, precede the item."""
    before = row[max(at - _LOOKAHEAD, 0) : at]
    return _is_gap(row, at - 1) and has_relation(before) and _ends_operand(before)


def _is_word(item: Token) -> bool:
    return item.kind == "NAME" and item.text.startswith(r"\mathrm{") and len(item.text) > len(r"\mathrm{abc}")


def _is_wordlike(item: Token) -> bool:
    return item.kind in ("NAME", "MARK", "TEXT", "STOP", "COMMA", "TAG")


def _ends_in_gap(items: list[Token]) -> bool:
    return bool(items) and items[-1].kind in ("GAP", "AMP")


def without_remarks(latex: str, row: list[Token], remarks: list[Token], reasons: list[list[Token]]) -> list[Token]:
    """Move the row's tags, and the reason at its end, to `remarks`. A relation in it goes to `reasons`."""
    start, end = row[0].start, row[-1].end
    for i, item in enumerate(row):
        if item.kind == "TAG":
            remarks.append(Token("TAG", item.text, start, end))
        elif item.kind == "NOTE":
            remarks.append(row[i + 1].become("REASON", item.text))
    row = _without_labels([item for item in row if item.kind not in ("TAG", "NOTE")])
    kept: list[Token] = []
    seen = False
    for i, item in enumerate(row):
        if item.kind in ("OPEN", "WORDS") or item.text in REASON_SIGNS or item.text in _POINTERS:
            apart, rest = seen and _ends_in_gap(kept) and _ends_operand(kept), row[i + 1 : i + _LOOKAHEAD]
            if apart and isinstance(item, Group) and _is_range(item):
                return [*kept, item.become("WORDS", "for"), *with_words(item.inner), *row[i + 1 :]]
            if (seen or (item.kind == "OPEN" and not _is_left_side(latex, item))) and _starts_reason(item, rest, apart):
                goes_on = _is_complete(item, rest)
                words = latex[item.start : (item if goes_on else row[-1]).end]
                remarks.append(Token("REASON", _plain(words), start, item.end if goes_on else end))
                reasons += _stated(item.inner if isinstance(item, Group) else [item] if goes_on else row[i:])
                if not goes_on:
                    break
                start = item.end
                continue
        kept.append(item)
        seen |= item.kind not in BREAKS
    return kept


def _stated(reason: list[Token]) -> list[list[Token]]:
    """The relation after "since". After "by" or "using" one is mostly quoted, in letters of its own."""
    is_since = bool(reason) and bool(_SINCE.fullmatch(reason[0].text))
    rest = reason[1:]
    if rest and rest[-1].kind in ("TEXT", "WORDS") and not rest[-1].text.strip(" ).]"):
        rest.pop()
    return [list(_ungrouped(rest))] if is_since and has_relation(rest) else []


def _ungrouped(items: list[Token]) -> Iterator[Token]:
    for item in items:
        yield from [item.opener, *_ungrouped(item.inner), item.closer] if isinstance(item, Group) else [item]


def _is_left_side(latex: str, item: Token) -> bool:
    """Whether the display starts with a reference that stands for a formula, as in `(\\ref{x}) \\le 1`."""
    reference = _LEADING_REFERENCE.match(latex)
    return reference is not None and item.end == reference.end()


def _without_labels(row: list[Token]) -> list[Token]:
    """Drop a name like `(A1)` or `\\text{Regret}:` from before a relation, and `\\quad \\cdots (1)` after it."""
    if len(row) > 2 and row[1].kind == "GAP" and _is_label(row[0]):
        return row[2:]
    if len(row) > 2 and row[1].text == ":" and (row[0].kind in ("TEXT", "WORDS") or _is_label(row[0])):
        states = any(item.kind == "REL" and item.text not in (r"\to", r"\mapsto") for item in row)
        is_plain = not cue_of(row[0].text) and not QUALIFYING.search(row[0].text + " ")
        if states and is_plain:
            return row[2:]
    dots = len(row) - 1
    while dots > 0 and row[dots - 1].kind == "DOTS":
        dots -= 1
    is_led = 0 < dots < len(row) - 1 and (row[dots - 1].kind == "GAP" or dots < len(row) - 2)
    return row[:dots] if is_led and _is_label(row[-1]) and _ends_operand(row[:dots]) else row


def _is_complete(reason: Token, rest: list[Token]) -> bool:
    """Whether a reason is over after this item, so that what follows in the row is mathematics again."""
    following = next((item.kind for item in rest if item.kind not in BREAKS), None)
    closed = reason.text.strip()[:1] == "(" and reason.last.text.strip()[-1:] == ")"
    return following == "REL" or (closed and following is not None)


def _ends_operand(items: list[Token]) -> bool:
    return next((i.last.kind for i in reversed(items) if i.kind not in BREAKS), "") not in NEEDS_OPERAND


def _is_label(item: Token) -> bool:
    """A short mark in parentheses, such as (a), (ii), (2) or (*)."""
    if not isinstance(item, Group) or item.text != "(" or len(item.inner) > 3:
        return False
    return all(t.kind in ("NAME", "NUMBER", "TEXT", "MARK") or t.text == "*" for t in item.inner)


def _is_range(item: Group) -> bool:
    """Parentheses that hold a quantifier, or a letter and its range."""
    if item.text != "(" or len(item.inner) < 2:
        return False
    kinds = [part.kind for part in item.inner]
    return kinds[0] == "QUANT" or kinds[:2] == ["NAME", "REL"] or cue_of(item.inner[0].text) in ("for", "if")


def _starts_reason(item: Token, rest: list[Token], apart: bool) -> bool:
    """`apart` says that a gap and a complete operand precede the item."""
    if item.kind == "WORDS":
        remarks = apart and not has_relation(rest) and not QUALIFYING.search(item.text + " ")
        return (remarks or bool(_REASON.match(item.text.strip(" ,")))) and not cue_of(item.text) and not _is_limit(rest)
    if not isinstance(item, Group) or not item.inner:
        leads_words = apart and any(other.kind in ("TEXT", "WORDS") for other in rest[:2]) and not has_relation(rest)
        return item.text in REASON_SIGNS or (item.text in _POINTERS and leads_words)
    return _is_bracketed_reason(item, rest, apart)


def _is_bracketed_reason(item: Group, rest: list[Token], apart: bool) -> bool:
    if item.text == "(" and item.inner[0].kind == "REL":  # `(= 300)`
        return True
    if item.text not in ("(", "["):
        return apart and all(part.kind == "TEXT" for part in item.inner) and not has_relation(rest)
    words = [part for part in item.inner if part.kind == "TEXT"]
    if not apart or any(other.kind not in BREAKS for other in rest):
        return bool(words) and words[0] is item.inner[0] and bool(_REASON.match(words[0].text.strip()))
    if any(part.kind == "STOP" or _is_word(part) for part in item.inner) and all(map(_is_citing, item.inner)):
        return True
    return bool(words) or _is_label(item) or has_relation(item.inner) or item.inner[0].text == r"\because"


def _is_citing(item: Token) -> bool:
    return _is_wordlike(item) or item.kind == "NUMBER"


def _is_limit(items: list[Token]) -> bool:
    return len(items) > 1 and items[1].text == r"\to"


def _plain(latex: str) -> str:
    return " ".join(re.sub(r"\\(?:text[a-z]*|mbox)\{([^{}]*)\}", r"\1", latex).split())
