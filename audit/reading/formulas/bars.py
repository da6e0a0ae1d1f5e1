"""Decide which bars pair up, which separate, and which evaluate."""

from typing import NamedTuple

from audit.reading.formulas.tokens import BARS, ENDS_OPERAND, MAX_DEPTH, Token

_STEPS = 20  # of the search, for each bar
_MOST_SEPARATORS = 2


class _Choice(NamedTuple):
    """The role of the last of the first `number` bars, the bars then open, and how many more may stay unpaired."""

    number: int
    role: str
    opened: tuple[str, ...]
    spare: int


def paired(items: list[Token]) -> list[Token]:
    """The items with each bar as an OPEN, a CLOSE, a SEP or a POSTFIX."""
    if any(item.text == r"\mid" and _lacks_left_side(items, i) for i, item in enumerate(items)):
        items = [item.become("BAR", "|") if item.text == r"\mid" else item for item in items]
    bars = [i for i, item in enumerate(items) if item.kind in BARS]
    if not bars:
        return items
    result = list(items)
    for i, role in zip(bars, _roles(items, bars), strict=True):
        result[i] = items[i].become(role, r"\mid" if role == "SEP" and items[i].text == "|" else None)
    for i in reversed(bars[1:]):
        if result[i].text == result[i - 1].text == r"\mid":
            result[i - 1 : i + 1] = [result[i].become("SEP", r"\|")]
    return result


def _lacks_left_side(items: list[Token], at: int) -> bool:
    """So that this `\\mid` can only open an absolute value."""
    return not at or items[at - 1].kind in ("REL", "SIGN", "COMMA", "FUNCTION")


def _roles(items: list[Token], bars: list[int]) -> list[str]:
    """With as few unpaired as can be. `\\lvert` and `\\rvert` print alike, so authors mix them up."""
    for sided in (True, False):
        for lone in range(_MOST_SEPARATORS + 1):
            if roles := _search(items, bars, lone, sided):
                return roles
    token = items[bars[-1]]
    raise token.error(f"the bar `{token.text}` has no partner; write `\\lvert … \\rvert` or `\\mid`")


def _search(items: list[Token], bars: list[int], lone: int, sided: bool) -> list[str] | None:
    """A role for each bar with at most `lone` unpaired, closing as early as possible; a bounded depth-first search."""
    unpaired = ("SEP",) if lone == _MOST_SEPARATORS else ("SEP", "POSTFIX")  # at last, any number may evaluate
    roles: list[str] = []
    pending = [_Choice(0, "", (), lone)]
    for _ in range(_STEPS * len(bars) + 200):
        if not pending:
            break
        count, role, opened, spare = pending.pop()
        roles[max(count - 1, 0) :] = [role] if count else []
        if count == len(bars):
            if opened:
                continue
            return roles
        i, previous = bars[count], bars[count - 1] if count else -1
        if opened and any(item.kind in ("REL", "SEP") for item in items[previous + 1 : i]):
            continue
        before = role if previous == i - 1 else items[i - 1].last.kind
        for role in reversed(_possible_roles(items, i, before, opened, sided)):
            if spare or role not in unpaired:
                stack = (*opened, items[i].text) if role == "OPEN" else opened[:-1] if role == "CLOSE" else opened
                pending.append(_Choice(count + 1, role, stack, spare - (role in unpaired)))
    return None


def _possible_roles(items: list[Token], i: int, before: str, opened: tuple[str, ...], sided: bool) -> list[str]:
    kind = items[i].kind if sided else "BAR"
    after_placeholder = before == "MUL" and (i == 1 or items[i - 2].kind in (*BARS, "COMMA", "SEP"))
    after_operand = before in ENDS_OPERAND or after_placeholder
    after = items[i + 1].kind if i + 1 < len(items) else None
    roles = []
    if after_operand and opened[-1:] == (items[i].text,) and kind != "OPEN_BAR":
        roles.append("CLOSE")
    if after and after not in ("SCRIPT", "REL", "COMMA") and kind != "CLOSE_BAR" and len(opened) < MAX_DEPTH:
        roles.append("OPEN")
    if after and not opened and (after_operand or before == "SEP"):
        roles.append("POSTFIX" if after == "SCRIPT" else "SEP")
    return roles
