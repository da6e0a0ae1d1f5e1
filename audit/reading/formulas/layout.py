"""Cut a display into pieces of mathematics, and set apart the words, reasons and tags around them."""

from itertools import groupby, takewhile
from typing import NamedTuple

from audit.reading.formulas import symbols
from audit.reading.formulas.brackets import Group, nested
from audit.reading.formulas.remarks import REASON_SIGNS, cue_of, with_words, without_remarks
from audit.reading.formulas.roles import logical_wedges
from audit.reading.formulas.tokens import BREAKS, NEEDS_OPERAND, Token, has_relation

_NEED_LAYOUT = BREAKS | {"TEXT", "TAG", "NOTE", "BEGIN", "ADD", "SEP", "DOTS"}


class Piece(NamedTuple):
    """Mathematics between two breaks. `joint` is the strongest break before it: row, gap, colon, comma or none."""

    items: list[Token]
    cue: str
    joint: str


class Layout(NamedTuple):
    """Each remark (a reason or a tag) is kept with the span of the row, or the sign, that it is about."""

    pieces: list[Piece]
    remarks: list[Token]
    reasons: list[list[Token]]  # the relations that follow "since"


def lay_out(latex: str, tokens: list[Token]) -> Layout:
    grouped = nested(tokens)
    if _is_one_piece(grouped):
        return Layout([Piece(grouped, "", "row")], [], [])
    layout = Layout([], [], [])
    items: list[Token] = []
    for is_break, run in groupby(_flattened(grouped), lambda item: item.kind == "ROW"):
        row = list(run)
        items += row if is_break else without_remarks(latex, with_words(row), layout.remarks, layout.reasons)
    runs = [
        list(run) for _, run in groupby(logical_wedges(_without_dotted_rows(items)), lambda item: item.kind in BREAKS)
    ]
    if runs and runs[0][0].kind not in BREAKS:
        runs.insert(0, [])
    for i in range(0, len(runs) - 1, 2):
        _place(latex, runs[i], runs[i + 1], _row_has_relation(runs, i + 1), layout)
    if len(runs) % 2:
        _trail(runs[-1], layout)
    return layout


def _is_one_piece(items: list[Token]) -> bool:
    """A quick test that most formulas pass."""
    for item in items:
        if item.kind in _NEED_LAYOUT or item.text in REASON_SIGNS:
            return False
        if item.kind == "OPEN" and isinstance(item, Group) and item.inner and item.inner[0].kind in ("TEXT", "REL"):
            return False
    return bool(items)


def _flattened(items: list[Token]) -> list[Token]:
    """Environments that only arrange rows are dropped; so is a system that is the whole formula."""
    result: list[Token] = []
    alone = sum(item.kind not in ("TAG", "STOP", "COMMA") for item in items) == 1
    for item in items:
        if isinstance(item, Group) and item.kind == "BEGIN" and _only_arranges(item, alone):
            result += _flattened(item.inner)
        else:
            result.append(item)
    return result


def _only_arranges(table: Group, alone: bool) -> bool:
    if table.text in symbols.LAYOUTS or (alone and table.text in ("array", "matrix") and has_relation(table.inner)):
        return bool(table.inner) or not alone
    cell = list(takewhile(lambda item: item.kind != "AMP", table.inner))
    return alone and table.text == "cases" and has_relation(table.inner[: len(cell) + 2])


def _without_dotted_rows(items: list[Token]) -> list[Token]:
    """A row of dots stands for steps left out: more links inside a chain, and otherwise more statements."""
    solid = [i for i, item in enumerate(items) if item.kind not in ("AMP", "GAP")]
    changes: dict[int, list[Token]] = {}
    relation = None
    for place, i in enumerate(solid):
        relation = items[i] if items[i].kind == "REL" else relation
        if items[i].kind == "DOTS" and place > 1 and relation:
            ended, row, _, *following = (items[j].kind for j in solid[place - 2 : place + 3])
            if row == "ROW" and ended not in NEEDS_OPERAND and following[:1] in ([], ["ROW"]):
                if following[1:] == ["REL"]:
                    changes[i] = [items[i].become("REL", relation.text), items[i]]
                elif not NEEDS_OPERAND.intersection(following):
                    changes[i] = []
    return [token for i, item in enumerate(items) for token in changes.get(i, [item])] if changes else items


def _row_has_relation(runs: list[list[Token]], at: int) -> bool:
    for run in runs[at : at + 8]:
        if has_relation(run):
            return True
        if any(item.kind in BREAKS - {"AMP", "GAP"} for item in run):
            break
    return False


def _place(latex: str, breaks: list[Token], chunk: list[Token], relation_ahead: bool, layout: Layout) -> None:
    """Add `chunk` to the piece that it continues, or start a new one."""
    chunk = [item.become("QUANT") if item.kind == "NOT" else item for item in chunk]
    pieces = layout.pieces
    kinds = {token.kind for token in breaks}
    if pieces and "ROW" in kinds and chunk[0].kind == "REL" and not kinds & {"LOGIC"}:
        _trail(breaks, layout)
        _continued(latex, pieces).items.extend(chunk)
    elif pieces and _continues(pieces[-1], breaks, chunk, relation_ahead):
        pieces[-1].items.extend(chunk)
    else:
        row = max((i for i, token in enumerate(breaks) if token.kind == "ROW"), default=-1)
        ended = [token for token in breaks[: max(row, 0)] if token.kind == "WORDS" and not cue_of(token.text)]
        _trail(ended, layout)
        words = [t.text for t in breaks if t.kind in ("WORDS", "LOGIC", "QUANT") and t not in ended]
        pieces.append(Piece(chunk, _combined_cue(words), _joint(breaks) if pieces else "row"))


def _continued(latex: str, pieces: list[Piece]) -> Piece:
    """The piece that a row goes on with, if it starts with a relation. A condition in a later column is passed over."""
    starts = (
        i for i in reversed(range(len(pieces))) if pieces[i].joint == "row" and pieces[i].cue not in ("for", "if")
    )
    row = pieces[next(starts, -1) :]
    chains = [piece for piece in row if piece.cue in ("", "implies", "iff") and has_relation(piece.items)] or row[:1]
    aligned = (p for p in reversed(chains) if p.cue or latex.find("&", p.items[0].start, p.items[-1].end) >= 0)
    return next(aligned, chains[-1])


def _combined_cue(words: list[str]) -> str:
    """The cue of several words: "and \\forall" is "for". Words that are no cue are kept as they are."""
    cues = [cue_of(word) for word in words]
    if None in cues:
        joined = " ".join(" ".join(words).split())
        return cue_of(joined) or cue_of(joined.strip(", ").removeprefix("and ")) or joined.strip(" ,.;:")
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
    if _ends_in_operator(piece.items):
        return True
    if start == "SIGN":
        indented = "ROW" in kinds and (breaks[-1].kind != "ROW" or has_relation(chunk))
        return not (complete and relation_ahead) or (indented and not kinds & {"COMMA", "STOP"})
    if kinds & {"COMMA", "STOP"} or piece.cue in ("for", "exists"):
        return False
    return not complete or not relation_ahead


def _ends_in_operator(items: list[Token]) -> bool:
    at = len(items) - 1
    while at > 1 and items[at - 1].kind == "SCRIPT":
        at -= 2
    return items[at].kind == "OPERATOR"


def _trail(breaks: list[Token], layout: Layout) -> None:
    """Words that no mathematics follows are about the piece before them."""
    for token in breaks:
        if token.kind in ("LOGIC", "QUANT") and token is breaks[-1] and token.text not in (r"\implies", r"\iff"):
            raise token.error(f"something must follow `{token.text}`")
        if token.kind == "WORDS" and layout.pieces and cue_of(token.text) not in ("and", "implies", "where"):
            main = next(piece for piece in reversed(layout.pieces) if piece.cue != "for" or piece is layout.pieces[0])
            start = main.items[0].start
            layout.remarks.append(Token("WORDS", token.text.strip(" ,"), start, token.end))
