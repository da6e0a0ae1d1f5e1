"""Rows and cells inside a formula: real tables, and those that only lay it out."""

import re

from audit.reading.formulas import symbols
from audit.reading.formulas.brackets import Group
from audit.reading.formulas.tokens import ENDS_OPERAND, NEEDS_OPERAND, NOTHING, SEPARATORS, Token
from audit.reading.patterns import regex

_CASE_WORDS = regex(r"[,;]? ?(if|when|whenever|for)", re.IGNORECASE)


def table_cells(items: list[Token]) -> list[Token]:
    """Drop the punctuation and the "if" of each cell, and put a blank in an empty one."""
    result: list[Token] = []
    for token in [*items, Token("ROW", r"\\", items[-1].end, items[-1].end)] if items else []:
        if token.kind == "GAP" and result and result[-1].kind == "AMP":
            continue
        if token.kind == "TEXT" and _CASE_WORDS.fullmatch(token.text.strip()):
            if result and result[-1].kind == "AMP":
                continue
            token = token.become("AMP", "&")
        if token.kind in ("AMP", "ROW"):
            while result and result[-1].kind in ("COMMA", "STOP", "SEP", "GAP", "TAG"):
                result.pop()
            if _is_drawn(result[-2:]):
                result[-1] = result[-1].become("BLANK")
            empty = not result or result[-1].kind in ("AMP", "ROW")
            if empty and token.kind == "ROW" and (not result or result[-1].kind == "ROW"):
                continue
            result += [token.become("BLANK", "")] * empty
        elif token.kind == "REL" and result and result[-1].kind == "AMP":
            result.pop()
        result.append(token)
    return result[:-1]


def _is_drawn(cell_end: list[Token]) -> bool:
    """Whether the cell is one stroke or star, as in a sketch of a matrix."""
    *before, last = cell_end or [NOTHING]
    return last.kind in ("BAR", "SIGN", "MUL") and all(token.kind in ("AMP", "ROW") for token in before)


def spaced_entries(items: list[Token]) -> list[Token]:
    """The cells of a row vector that has only space between its entries: `(0 \\; 1)`, `[a \\quad b]`."""
    kinds = {item.kind for item in items}
    if kinds == {"NUMBER"}:
        return [token for item in items for token in (item.become("AMP", "&"), item)][1:]
    if "GAP" not in kinds or kinds & {"REL", "TEXT", "BAR", *SEPARATORS}:
        return []
    for before, item, after in zip([NOTHING, *items], items, [*items[1:], NOTHING], strict=False):
        if item.kind == "GAP" and (before.last.kind not in ENDS_OPERAND or after.kind in ("", *NEEDS_OPERAND)):
            return []
    is_operated_on = any(item.kind in ("OPERATOR", "FUNCTION") for item in items)
    return [] if is_operated_on else [item.become("AMP", "&") if item.kind == "GAP" else item for item in items]


def on_one_line(items: list[Token]) -> list[Token]:
    result: list[Token] = []
    for item in items:
        if item.kind == "BEGIN" and isinstance(item, Group) and _is_broken_line(item):
            result += on_one_line(item.inner)
        elif item.kind not in ("AMP", "ROW"):
            result.append(item)
    return result


def _is_broken_line(table: Group) -> bool:
    """Whether a table only breaks one formula at its signs. In an array, a row that starts with a sign is an entry."""
    is_layout = table.text in symbols.LAYOUTS
    joins = {"REL", "MUL", *(("SIGN", "ADD") if is_layout else ())}
    solid = [item for item in table.inner if item.kind not in ("AMP", "GAP")]
    rows = [(solid[i - 1], solid[i + 1]) for i in range(1, len(solid) - 1) if solid[i].kind == "ROW"]
    if not is_layout and (
        table.text not in ("array", "matrix") or not rows or any(i.kind == "AMP" for i in table.inner)
    ):
        return False
    return bool(solid) and all(
        end.kind in (*NEEDS_OPERAND, "COMMA") or start.kind in joins or start.text.strip() in ("and", "or")
        for end, start in rows
    )
