"""Authors break one formula at a sign into several, to break a line or to please a renderer. Those are joined again."""

from __future__ import annotations

from collections.abc import Sequence

from audit.reading.documents.pieces import Break, Formula, Prose
from audit.reading.documents.text import Text, join
from audit.reading.documents.vocabulary import RELATION
from audit.reading.patterns import regex

_MAX_JOINED = 5_000  # characters
_ENDS_IN_SIGN = regex(r"(?<![_^])(?:[-+=<]|\\(?:[lg]eq?(?:slant)?|times|cdot))\Z")
_STARTS_WITH_SIGN = regex(r"(?:[\s&]|\\q?quad|\\[ ,;:])*+([-+]|\\times\b|\\cdot\b)")
_BARE_SIGN = regex(" ?[=+<>≤≥] ?")


def rejoined(before: Sequence[object], formula: Formula) -> tuple[int, Formula]:
    """How many of the last pieces `before` belong to the formula, and the formula with them."""
    at = next((i for i in reversed(range(len(before))) if isinstance(before[i], Formula)), 0)
    first, *between = before[at:] or [None]
    if isinstance(first, Formula) and _are_alike(first, formula) and (joint := _joint(first, between, formula)):
        return len(between) + 1, first._replace(text=join([first.text, joint, formula.text]))
    return 0, formula


def _are_alike(first: Formula, second: Formula) -> bool:
    if first.problem or second.problem or len(first.text.string) + len(second.text.string) > _MAX_JOINED:
        return False
    return first.display == second.display and first.text.file is second.text.file


def _joint(first: Formula, between: list[object], second: Formula) -> Text | None:
    """What stands between the two in the whole formula, if they are one."""
    match between:
        case [Prose(sign)] if not first.display and sign.file is first.text.file and _BARE_SIGN.fullmatch(sign.string):
            return sign.replaced(f" {sign.string} ")
    if all(_is_space(piece, first.display) for piece in between) and _goes_on(first.text.string, second.text.string):
        return second.text.slice(0, 0).replaced(r" \\ " if first.display else " ")
    return None


def _is_space(piece: object, display: bool) -> bool:
    if isinstance(piece, Break):
        return display and piece.kind == "paragraph"
    return isinstance(piece, Prose) and piece.text.string.isspace()


def _goes_on(one: str, other: str) -> bool:
    if _ENDS_IN_SIGN.search(one[-20:]):
        return True
    sign = None if one.endswith((".", ",")) else _STARTS_WITH_SIGN.match(other)
    return sign is not None and not (sign[1] == "-" and RELATION.search(other))
