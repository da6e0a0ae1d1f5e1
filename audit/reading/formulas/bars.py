"""Decide which bars pair up, which separate, and which evaluate."""

from audit.reading.formulas.tokens import BARS, ENDS_OPERAND, MAX_DEPTH, Token

_STEPS = 20  # of the search, for each bar
_MOST_SEPARATORS = 2

Roles = tuple[str, ...]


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


def _roles(items: list[Token], bars: list[int]) -> Roles:
    """With as few unpaired as can be. `\\lvert` and `\\rvert` print alike, so authors mix them up."""
    for sided in (True, False):
        for lone in range(_MOST_SEPARATORS + 1):
            if roles := _search(items, bars, lone, sided):
                return roles
    token = items[bars[-1]]
    raise token.error(f"the bar `{token.text}` has no partner; write `\\lvert … \\rvert` or `\\mid`")


def _search(items: list[Token], bars: list[int], lone: int, sided: bool) -> Roles | None:
    """A role for each bar with at most `lone` unpaired, closing as early as possible; a bounded depth-first search."""
    unpaired = ("SEP",) if lone == _MOST_SEPARATORS else ("SEP", "POSTFIX")  # at last, any number may evaluate
    pending: list[tuple[Roles, tuple[str, ...]]] = [((), ())]
    for _ in range(_STEPS * len(bars) + 200):
        if not pending:
            break
        roles, opened = pending.pop()
        if len(roles) == len(bars):
            if opened:
                continue
            return roles
        i = bars[len(roles)]
        previous = bars[len(roles) - 1] if roles else -1
        if opened and any(item.kind in ("REL", "SEP") for item in items[previous + 1 : i]):
            continue
        before = roles[-1] if roles and previous == i - 1 else items[i - 1].last.kind if i else ""
        for role in reversed(_possible_roles(items, i, before, opened, sided)):
            if role not in unpaired or sum(map(roles.count, unpaired)) < lone:
                stack = {"OPEN": (*opened, items[i].text), "CLOSE": opened[:-1]}.get(role, opened)
                pending.append(((*roles, role), stack))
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
