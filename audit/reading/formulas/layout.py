"""Cut a display into pieces of mathematics, and set apart the words, reasons and tags around them."""

import re
from dataclasses import dataclass, field
from itertools import groupby, takewhile

from audit.reading.formulas import symbols
from audit.reading.formulas.pairing import NEEDS_OPERAND, Nest, first, has_relation, last, logical_wedges, nested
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


@dataclass
class Piece:
    """Mathematics between two breaks. `joint` is the strongest break before it: row, gap, colon, comma or none."""

    items: Nest
    cue: str
    joint: str


@dataclass
class Layout:
    """Each remark (a reason or a tag) is kept with the span of the row, or the sign, that it is about."""

    pieces: list[Piece] = field(default_factory=list)
    remarks: list[Token] = field(default_factory=list)


def lay_out(latex: str, tokens: list[Token]) -> Layout:
    layout = Layout()
    items: Nest = []
    for is_break, run in groupby(_flattened(nested(tokens)), lambda item: first(item).kind == "ROW"):
        row = list(run)
        items += row if is_break else _without_remarks(latex, _with_words(row), layout.remarks)
    runs = [list(run) for _, run in groupby(logical_wedges(items), lambda item: first(item).kind in _BREAKS)]
    if runs and first(runs[0]).kind not in _BREAKS:
        runs.insert(0, [])
    for i in range(0, len(runs) - 1, 2):
        _place([first(item) for item in runs[i]], runs[i + 1], _row_has_relation(runs, i + 1), layout)
    if len(runs) % 2:
        _trail([first(item) for item in runs[-1]], layout)
    return layout


def _flattened(items: Nest) -> Nest:
    """Environments that only arrange rows are dropped; so is a system that is the whole formula."""
    result: Nest = []
    alone = sum(first(item).kind not in ("TAG", "STOP", "COMMA") for item in items) == 1
    for item in items:
        opener = first(item)
        arranges = opener.text in symbols.LAYOUTS or (alone and _is_system(item))
        if isinstance(item, list) and opener.kind == "BEGIN" and arranges and (not alone or item[1:-1]):
            result += _flattened(item[1:-1])
        else:
            result.append(item)
    return result


def _is_system(table: Token | Nest) -> bool:
    """An array of equations, or `cases` whose first cell is one."""
    if isinstance(table, Token) or first(table).text not in ("array", "cases"):
        return False
    cell = takewhile(lambda item: first(item).kind != "AMP" or first(table).text == "array", table[1:])
    return has_relation(list(cell))


def _cue(words: str) -> str | None:
    found = _CUE.fullmatch(words.strip(" ,.;:") or words)
    return list(_CUES)[(found.lastindex or 0) - 1] if found else None


def _with_words(row: Nest) -> Nest:
    """Tell the texts that are words of the sentence from those that are operands, as in `\\text{Total cost} = 1`."""
    result: Nest = []
    quantifying = False
    for i, item in enumerate(row):
        token = first(item)
        quantifying |= token.kind == "QUANT"
        if token.kind == "TEXT":
            solid = [last(other).kind for other in result[-3:] if first(other).kind != "AMP"]
            after = next((first(other).kind for other in row[i + 1 : i + 3] if first(other).kind != "AMP"), "")
            operand = (solid and solid[-1] in NEEDS_OPERAND) or after in ("REL", "SCRIPT", "ADD", "MUL")
            operand = operand or (after == "SIGN" and token.text.startswith("(") and not _ends_in_gap(result))
            apart = _ends_in_gap(result) and has_relation(result) and after != "OPEN"
            if _cue(token.text) or not (operand or (token.text.replace("-", "").isalnum() and not apart)):
                item = token.become("WORDS")
                quantifying |= _cue(token.text) in ("for", "exists")
        elif token.text == ";" or (token.text == ":" and (quantifying or i == len(row) - 1)):
            item = token.become("STOP")
        elif token.text == r"\neg":
            item = token.become("NOT")
        result.append(item)
    return result


def _ends_in_gap(items: Nest) -> bool:
    return bool(items) and first(items[-1]).kind in ("GAP", "AMP")


def _without_remarks(latex: str, row: Nest, remarks: list[Token]) -> Nest:
    """Move the row's tags, and the reason at its end, to `remarks`."""
    start, end = first(row).start, last(row).end
    for i, item in enumerate(row):
        if first(item).kind == "TAG":
            remarks.append(Token("TAG", first(item).text, start, end))
        elif first(item).kind == "NOTE":
            remarks.append(first(row[i + 1]).become("REASON", first(item).text))
    row = [item for item in row if first(item).kind not in ("TAG", "NOTE")]
    if len(row) > 2 and first(row[1]).kind == "GAP" and _is_label(row[0]):
        row = row[2:]
    kept: Nest = []
    seen = False
    for i, item in enumerate(row):
        apart, rest = seen and _ends_in_gap(kept) and _ends_operand(kept), row[i + 1 : i + _LOOKAHEAD]
        if apart and isinstance(item, list) and _is_range(item):
            return [*kept, first(item).become("WORDS", "for"), *_with_words(item[1:-1]), *row[i + 1 :]]
        if (seen or isinstance(item, list)) and _starts_reason(item, rest, apart):
            goes_on = _is_complete(item, rest)
            words = latex[first(item).start : last(item if goes_on else row).end]
            remarks.append(Token("REASON", _plain(words), start, last(item).end if goes_on else end))
            if not goes_on:
                break
            start = last(item).end
        else:
            kept.append(item)
            seen |= first(item).kind not in _BREAKS
    return kept


def _is_complete(reason: Token | Nest, rest: Nest) -> bool:
    """Whether a reason is over after this item, so that what follows in the row is mathematics again."""
    following = next((first(item).kind for item in rest if first(item).kind not in _BREAKS), None)
    closed = first(reason).text.strip()[:1] == "(" and last(reason).text.strip()[-1:] == ")"
    return following == "REL" or (closed and following is not None)


def _ends_operand(items: Nest) -> bool:
    return next((last(i).kind for i in reversed(items) if first(i).kind not in _BREAKS), "") not in NEEDS_OPERAND


def _is_label(item: Token | Nest) -> bool:
    """A short mark in parentheses, such as (a), (ii), (2) or (*)."""
    if isinstance(item, Token) or first(item).text != "(" or len(item) > 5:
        return False
    return all(
        isinstance(t, Token) and (t.kind in ("NAME", "NUMBER", "TEXT", "MARK") or t.text == "*") for t in item[1:-1]
    )


def _is_range(item: Token | Nest) -> bool:
    """Parentheses that hold a quantifier, or a letter and its range."""
    if isinstance(item, Token) or first(item).text != "(" or len(item) < 4:
        return False
    kinds = [first(part).kind for part in item[1:-1]]
    return kinds[0] == "QUANT" or kinds[:2] == ["NAME", "REL"] or _cue(first(item[1]).text) in ("for", "if")


def _starts_reason(item: Token | Nest, rest: Nest, apart: bool) -> bool:
    token = first(item)
    if token.kind == "WORDS":
        remarks = apart and not has_relation(rest) and not QUALIFYING.search(token.text + " ")
        return (remarks or bool(_REASON.match(token.text.strip(" ,")))) and not _cue(token.text) and not _is_limit(rest)
    if isinstance(item, Token) or token.text not in "([":
        return token.text in (r"\because", r"\triangleright", r"\rhd", r"\blacktriangleright")
    words = [first(part) for part in item if first(part).kind == "TEXT"]
    if not apart or any(first(other).kind not in _BREAKS for other in rest):
        return bool(words) and words[0] is item[1] and bool(_REASON.match(words[0].text.strip()))
    return bool(words) or _is_label(item) or has_relation(item[1:-1]) or first(item[1]).text == r"\because"


def _is_limit(items: Nest) -> bool:
    return len(items) > 1 and first(items[1]).text == r"\to"


def _plain(latex: str) -> str:
    return " ".join(re.sub(r"\\(?:text[a-z]*|mbox)\{([^{}]*)\}", r"\1", latex).split())


def _row_has_relation(runs: list[Nest], at: int) -> bool:
    for run in runs[at : at + 8]:
        if has_relation(run):
            return True
        if any(first(item).kind in _BREAKS - {"AMP", "GAP"} for item in run):
            break
    return False


def _place(breaks: list[Token], chunk: Nest, relation_ahead: bool, layout: Layout) -> None:
    """Add `chunk` to the piece that it continues, or start a new one."""
    chunk = [first(item).become("QUANT") if first(item).kind == "NOT" else item for item in chunk]
    pieces = layout.pieces
    kinds = {token.kind for token in breaks}
    if pieces and "ROW" in kinds and first(chunk).kind == "REL" and not kinds & {"LOGIC"}:
        _trail(breaks, layout)
        main = next((p for p in reversed(pieces) if p.joint == "row" and p.cue not in ("for", "if")), pieces[-1])
        later = [p for p in pieces[pieces.index(main) :] if has_relation(p.items) and p.cue in ("", "implies", "iff")]
        (later[-1] if later else main).items.extend(chunk)
    elif pieces and _continues(pieces[-1], breaks, chunk, relation_ahead):
        pieces[-1].items += chunk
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


def _continues(piece: Piece, breaks: list[Token], chunk: Nest, relation_ahead: bool) -> bool:
    kinds = {token.kind for token in breaks}
    start, complete = first(chunk).kind, has_relation(piece.items)
    if kinds & {"WORDS", "LOGIC", "QUANT"}:
        return False
    if "ROW" not in kinds and kinds & {"COMMA", "STOP"}:
        return False
    if last(piece.items).kind in NEEDS_OPERAND or start in ("REL", "ADD", "MUL", "SCRIPT"):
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
            start = first(main.items).start
            layout.remarks.append(Token("WORDS", token.text.strip(" ,"), start, token.end))
