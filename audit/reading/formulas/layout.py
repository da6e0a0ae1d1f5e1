"""Cut a display into pieces of mathematics, and set apart the words, reasons and tags around them."""

import re
from itertools import groupby, takewhile
from typing import NamedTuple

from audit.reading.formulas import symbols
from audit.reading.formulas.pairing import NEEDS_OPERAND, Group, has_relation, logical_wedges, nested
from audit.reading.formulas.tokens import Token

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
_CUE = re.compile("|".join(f"({pattern})" for pattern in _CUES.values()), re.IGNORECASE)
_REASON = re.compile(r"[(\[]|(?:by|since|because|using|from|due|as (?!long)|see|cf|via|def|eq)\b", re.IGNORECASE)
# Words after a relation that change what it says, unlike a reason.
QUALIFYING = re.compile(
    r"probab|\bw\.? ?(?:h\.? ?)?p\b|\b(?:for|if|when|unless|otherwise|else|on|under) |enough|sufficiently|large|small"
    r"|in (?:dist|law|exp)|eventually|often|up to|^ ?as $",
    re.IGNORECASE,
)
_LOOKAHEAD = 100
_BREAKS = {"ROW", "AMP", "GAP", "COMMA", "STOP", "WORDS", "LOGIC", "QUANT"}
_REASON_SIGNS = {r"\because", r"\triangleright", r"\rhd", r"\blacktriangleright"}
# A formula with none of these kinds and none of these texts is one piece, as most are.
_SIGNS_OF_LAYOUT = _BREAKS | {"TEXT", "TAG", "NOTE", "BEGIN", "ADD", "SEP"}


class Piece(NamedTuple):
    """Mathematics between two breaks. `joint` is the strongest break before it: row, gap, colon, comma or none."""

    items: list[Token]
    cue: str
    joint: str


class Layout(NamedTuple):
    """Each remark (a reason or a tag) is kept with the span of the row, or the sign, that it is about."""

    pieces: list[Piece]
    remarks: list[Token]


def lay_out(latex: str, tokens: list[Token]) -> Layout:
    layout = Layout([], [])
    items: list[Token] = []
    grouped = nested(tokens)
    if (
        grouped
        and _SIGNS_OF_LAYOUT.isdisjoint([token.kind for token in tokens])
        and _REASON_SIGNS.isdisjoint([token.text for token in grouped])
    ):
        return Layout([Piece(grouped, "", "row")], [])
    for is_break, run in groupby(_flattened(grouped), lambda item: item.kind == "ROW"):
        row = list(run)
        items += row if is_break else _without_remarks(latex, _with_words(row), layout.remarks)
    runs = [list(run) for _, run in groupby(logical_wedges(items), lambda item: item.kind in _BREAKS)]
    if runs and runs[0][0].kind not in _BREAKS:
        runs.insert(0, [])
    for i in range(0, len(runs) - 1, 2):
        _place(runs[i], runs[i + 1], _row_has_relation(runs, i + 1), layout)
    if len(runs) % 2:
        _trail(runs[-1], layout)
    return layout


def _flattened(items: list[Token]) -> list[Token]:
    """Environments that only arrange rows are dropped; so is a system that is the whole formula."""
    result: list[Token] = []
    alone = sum(item.kind not in ("TAG", "STOP", "COMMA") for item in items) == 1
    for item in items:
        is_table = item.kind == "BEGIN" and isinstance(item, Group) and (not alone or item.inner)
        if is_table and isinstance(item, Group) and (item.text in symbols.LAYOUTS or (alone and _is_system(item))):
            result += _flattened(item.inner)
        else:
            result.append(item)
    return result


def _is_system(table: Group) -> bool:
    """An array of equations, or `cases` whose first cell is one."""
    if table.text not in ("array", "cases"):
        return False
    cell = takewhile(lambda item: item.kind != "AMP" or table.text == "array", table.inner)
    return has_relation(list(cell))


def _cue(words: str) -> str | None:
    found = _CUE.fullmatch(words.strip(" ,.;:") or words)
    return list(_CUES)[(found.lastindex or 0) - 1] if found else None


def _with_words(row: list[Token]) -> list[Token]:
    """Tell the texts that are words of the sentence from those that are operands, as in `\\text{Total cost} = 1`."""
    result: list[Token] = []
    quantifying = False
    for i, token in enumerate(row):
        quantifying |= token.kind == "QUANT"
        if token.kind == "TEXT":
            solid = [other.last.kind for other in result[-3:] if other.kind != "AMP"]
            after = next((other.kind for other in row[i + 1 : i + 3] if other.kind != "AMP"), "")
            operand = (solid and solid[-1] in NEEDS_OPERAND) or after in ("REL", "SCRIPT", "ADD", "MUL")
            operand = operand or (after == "SIGN" and token.text.startswith("(") and not _ends_in_gap(result))
            apart = _ends_in_gap(result) and has_relation(result) and after != "OPEN"
            if _cue(token.text) or not (operand or (token.text.replace("-", "").isalnum() and not apart)):
                token = token.become("WORDS")
                quantifying |= _cue(token.text) in ("for", "exists")
        elif token.text == ";" or (token.text == ":" and (quantifying or i == len(row) - 1)):
            token = token.become("STOP")
        elif token.text == r"\neg":
            token = token.become("NOT")
        result.append(token)
    return result


def _ends_in_gap(items: list[Token]) -> bool:
    return bool(items) and items[-1].kind in ("GAP", "AMP")


def _without_remarks(latex: str, row: list[Token], remarks: list[Token]) -> list[Token]:
    """Move the row's tags, and the reason at its end, to `remarks`."""
    start, end = row[0].start, row[-1].end
    for i, item in enumerate(row):
        if item.kind == "TAG":
            remarks.append(Token("TAG", item.text, start, end))
        elif item.kind == "NOTE":
            remarks.append(row[i + 1].become("REASON", item.text))
    row = [item for item in row if item.kind not in ("TAG", "NOTE")]
    if len(row) > 2 and row[1].kind == "GAP" and _is_label(row[0]):
        row = row[2:]
    kept: list[Token] = []
    seen = False
    for i, item in enumerate(row):
        if (
            not (isinstance(item, Group) and item.text in "([")
            and item.kind != "WORDS"
            and item.text not in _REASON_SIGNS
        ):
            kept.append(item)
            seen |= item.kind not in _BREAKS
            continue
        apart, rest = seen and _ends_in_gap(kept) and _ends_operand(kept), row[i + 1 : i + _LOOKAHEAD]
        if apart and isinstance(item, Group) and _is_range(item):
            return [*kept, item.become("WORDS", "for"), *_with_words(item.inner), *row[i + 1 :]]
        if (seen or isinstance(item, Group)) and _starts_reason(item, rest, apart):
            goes_on = _is_complete(item, rest)
            words = latex[item.start : (item if goes_on else row[-1]).end]
            remarks.append(Token("REASON", _plain(words), start, item.end if goes_on else end))
            if not goes_on:
                break
            start = item.end
        else:
            kept.append(item)
            seen |= item.kind not in _BREAKS
    return kept


def _is_complete(reason: Token, rest: list[Token]) -> bool:
    """Whether a reason is over after this item, so that what follows in the row is mathematics again."""
    following = next((item.kind for item in rest if item.kind not in _BREAKS), None)
    closed = reason.text.strip()[:1] == "(" and reason.last.text.strip()[-1:] == ")"
    return following == "REL" or (closed and following is not None)


def _ends_operand(items: list[Token]) -> bool:
    return next((i.last.kind for i in reversed(items) if i.kind not in _BREAKS), "") not in NEEDS_OPERAND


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
    return kinds[0] == "QUANT" or kinds[:2] == ["NAME", "REL"] or _cue(item.inner[0].text) in ("for", "if")


def _starts_reason(item: Token, rest: list[Token], apart: bool) -> bool:
    if item.kind == "WORDS":
        remarks = apart and not has_relation(rest) and not QUALIFYING.search(item.text + " ")
        return (remarks or bool(_REASON.match(item.text.strip(" ,")))) and not _cue(item.text) and not _is_limit(rest)
    if not isinstance(item, Group) or not item.inner:
        return item.text in _REASON_SIGNS
    words = [part for part in item.inner if part.kind == "TEXT"]
    if not apart or any(other.kind not in _BREAKS for other in rest):
        return bool(words) and words[0] is item.inner[0] and bool(_REASON.match(words[0].text.strip()))
    return bool(words) or _is_label(item) or has_relation(item.inner) or item.inner[0].text == r"\because"


def _is_limit(items: list[Token]) -> bool:
    return len(items) > 1 and items[1].text == r"\to"


def _plain(latex: str) -> str:
    return " ".join(re.sub(r"\\(?:text[a-z]*|mbox)\{([^{}]*)\}", r"\1", latex).split())


def _row_has_relation(runs: list[list[Token]], at: int) -> bool:
    for run in runs[at : at + 8]:
        if has_relation(run):
            return True
        if any(item.kind in _BREAKS - {"AMP", "GAP"} for item in run):
            break
    return False


def _place(breaks: list[Token], chunk: list[Token], relation_ahead: bool, layout: Layout) -> None:
    """Add `chunk` to the piece that it continues, or start a new one."""
    chunk = [item.become("QUANT") if item.kind == "NOT" else item for item in chunk]
    pieces = layout.pieces
    kinds = {token.kind for token in breaks}
    if pieces and "ROW" in kinds and chunk[0].kind == "REL" and not kinds & {"LOGIC"}:
        _trail(breaks, layout)
        main = next((p for p in reversed(pieces) if p.joint == "row" and p.cue not in ("for", "if")), pieces[-1])
        later = [p for p in pieces[pieces.index(main) :] if has_relation(p.items) and p.cue in ("", "implies", "iff")]
        (later[-1] if later else main).items.extend(chunk)
    elif pieces and _continues(pieces[-1], breaks, chunk, relation_ahead):
        pieces[-1].items.extend(chunk)
    else:
        row = max((i for i, token in enumerate(breaks) if token.kind == "ROW"), default=-1)
        ended = [token for token in breaks[: max(row, 0)] if token.kind == "WORDS" and not _cue(token.text)]
        _trail(ended, layout)
        words = [t.text for t in breaks if t.kind in ("WORDS", "LOGIC", "QUANT") and t not in ended]
        pieces.append(Piece(chunk, _combined_cue(words), _joint(breaks) if pieces else "row"))


def _combined_cue(words: list[str]) -> str:
    """The cue of several words: "and \\forall" is "for". Words that are no cue are kept as they are."""
    cues = [_cue(word) for word in words]
    if None in cues:
        joined = " ".join(" ".join(words).split())
        return _cue(joined) or _cue(joined.strip(", ").removeprefix("and ")) or joined.strip(" ,.;:")
    return cues[-1] or "" if cues else ""


def _joint(breaks: list[Token]) -> str:
    kinds = {token.kind for token in breaks}
    if "ROW" in kinds:
        return "row"
    if any(token.text == ":" for token in breaks):
        return "colon"
    return "gap" if kinds & {"GAP", "AMP", "STOP"} else "comma" if "COMMA" in kinds else ""


def _continues(piece: Piece, breaks: list[Token], chunk: list[Token], relation_ahead: bool) -> bool:
    kinds = {token.kind for token in breaks}
    start, complete = chunk[0].kind, has_relation(piece.items)
    if kinds & {"WORDS", "LOGIC", "QUANT"}:
        return False
    if "ROW" not in kinds and kinds & {"COMMA", "STOP"}:
        return False
    if piece.items[-1].last.kind in NEEDS_OPERAND or start in ("REL", "ADD", "MUL", "SCRIPT"):
        return True
    if start == "SIGN":
        indented = "ROW" in kinds and (breaks[-1].kind != "ROW" or has_relation(chunk))
        return not (complete and relation_ahead) or (indented and not kinds & {"COMMA", "STOP"})
    if kinds & {"COMMA", "STOP"} or piece.cue in ("for", "exists"):
        return False
    return not complete or not relation_ahead


def _trail(breaks: list[Token], layout: Layout) -> None:
    """Words that no mathematics follows are about the piece before them."""
    for token in breaks:
        if token.kind in ("LOGIC", "QUANT") and token is breaks[-1] and token.text not in (r"\implies", r"\iff"):
            raise token.error(f"something must follow `{token.text}`")
        if token.kind == "WORDS" and layout.pieces and _cue(token.text) not in ("and", "implies", "where"):
            main = next(piece for piece in reversed(layout.pieces) if piece.cue != "for" or piece is layout.pieces[0])
            start = main.items[0].start
            layout.remarks.append(Token("WORDS", token.text.strip(" ,"), start, token.end))
