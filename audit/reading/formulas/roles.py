"""Decide, before the grammar runs, what the signs with several jobs are doing."""

import re

from audit.reading.formulas.bars import paired
from audit.reading.formulas.brackets import Group
from audit.reading.formulas.tables import on_one_line, spaced_entries, table_cells
from audit.reading.formulas.tokens import ENDS_OPERAND, NEEDS_OPERAND, NOTHING, SEPARATORS, Token, has_relation

_PLAIN = {"NAME", "NUMBER", "FUNCTION", "OPERATOR", "FRACTION", "ACCENT"}  # the same wherever they stand
_PLACEHOLDERS = {r"\cdot", r"\bullet", "*"}
_ITERATED = {rf"\{name}": rf"\big{name}" for name in ("cup", "cap", "oplus", "otimes", "wedge", "vee", "sqcup")}
_ITERATED[r"\times"] = r"\prod"
_CONNECTIVES = [
    (re.compile(pattern, re.IGNORECASE), kind, text)
    for pattern, kind, text in [
        ("and", "LOGIC", r"\wedge"),
        ("or", "LOGIC", r"\vee"),
        ("for (all|every|each|any)|for", "QUANT", r"\forall"),
        ("for some|there (exists?|is)|exists", "QUANT", r"\exists"),
        (r"s\.? ?t\.?|such that|with|where|subject to", "SEP", ":"),
        ("given", "SEP", r"\mid"),
    ]
]


def resolved(items: list[Token], within: str = "") -> list[Token]:
    """The tokens that the grammar takes. `within` is the kind of what encloses them: SCRIPT, or an opening bracket."""
    if len(items) == 1 and items[0].kind in _PLAIN:
        return items
    if within == "OPEN" and (entries := spaced_entries(items)):
        items = [Group(items[0].become("BEGIN", "matrix"), entries, items[-1].last.become("END", "matrix"))]
    items = table_cells(items) if within == "BEGIN" else on_one_line(items)
    if len(items) > 1 and all(item.text == "*" or item.kind == "MARK" for item in items):
        return [items[0].become("TEXT", "".join(item.text for item in items))]
    if within and len(items) > 1 and items[-1].kind == "STOP":
        items = items[:-1]
    items = logical_wedges(paired(_with_connectives(items)))
    result: list[Token] = []
    for item, after in zip(items, [*items[1:], NOTHING], strict=False):
        if item.kind in _PLAIN:
            result.append(item)
        elif not isinstance(item, Group):
            result += _in_place(item, result[-1] if result else NOTHING, after, within)
        elif result and result[-1].kind == "SCRIPT":
            result[-1:] = _scripts(result[-1], item)
        else:
            result += [item.opener, *resolved(item.inner, item.kind), item.closer]
    return result


def _in_place(token: Token, before: Token, after: Token, within: str) -> list[Token]:
    """What a sign stands for between its neighbours. A BLANK takes the place of an operand that is not written."""
    at_start = before is NOTHING or before.kind in SEPARATORS or before.kind == "OPEN"
    at_end = after is NOTHING or after.kind in SEPARATORS or after.kind == "CLOSE"
    wants_operand = at_start or before.kind in NEEDS_OPERAND
    in_script = within == "SCRIPT"
    match token.kind:
        case "MUL" if token.text in _PLACEHOLDERS and _holds_place(before, after, at_start, at_end, within):
            return [token.become("BLANK")]
        case "ADD" | "MUL" if wants_operand and after.text == "_" and token.text in _ITERATED:
            return [token.become("OPERATOR", _ITERATED[token.text])]
        case "SIGN" if at_start and at_end and within in ("SCRIPT", "OPEN"):
            return [token.become("BLANK")]
        case "SIGN" if in_script and after is NOTHING:
            return [token.become("POSTFIX")]
        case "SIGN" if within == "OPEN" and at_end and before.kind in ("NAME", "NUMBER"):  # the limit `f(t-)`
            return [token.become("BLANK")]
        case "STOP" if in_script:
            return [token.become("BLANK")]
        case "SCRIPT" if wants_operand:
            return [token.become("BLANK", ""), token]
        case "MARK" if not in_script or before.kind in ENDS_OPERAND:
            return [token.become("SCRIPT", "^"), token.become("LBRACE", "{"), token, token.become("RBRACE", "}")]
        case "QUANT" if before.kind in ENDS_OPERAND:
            return [token.become("COMMA", ","), token]
        case "COMMA" if after is NOTHING:
            return [] if before is not NOTHING else [token.become("BLANK")]
        case "SEP" if token.text == ":" and at_start and at_end and within:  # the slice `A[i, :]`
            return [token.become("BLANK")]
        case "REL" | "SEP" | "ADD" | "MUL" | "COMMA" if in_script or (token.kind == "REL" and within != "LBRACE"):
            blank = token.become("BLANK", "")
            is_open = at_end and in_script and (at_start or token.kind == "SEP") and token.kind != "COMMA"
            return [*[blank] * at_start, token, *[blank] * is_open]
    return [token]


def _holds_place(before: Token, after: Token, at_start: bool, at_end: bool, within: str) -> bool:
    """Whether a dot is an argument left open, as in `f(\\cdot)`, `f(x + \\cdot)` or `A_{i\\cdot}`, and no product."""
    if at_start or before.kind == "SIGN":
        return at_end or within == "SCRIPT" or after.kind == "SIGN" or (within == "OPEN" and not at_start)
    return at_end and within in ("SCRIPT", "OPEN")


def _scripts(sign: Token, group: Group) -> list[Token]:
    """Split the marks off a script: `^{*2}` is `^{*}^{2}`, and `^{(k)\\top}` is `^{(k)}^{\\top}`."""
    content = group.inner
    if len(content) == 1 and content[0].kind in _PLAIN:
        return [sign, group.opener, content[0], group.closer]
    texts = [item.text for item in content]
    if texts and set(texts) <= {"+", "-"}:
        content = [content[-1].last.become("MARK", "".join(texts))]
    parts: list[list[Token]] = []
    while content and _is_mark(content[0]) and (sign.text == "^" or len(content) == 1):
        if content[1:] and content[1].text == "/":
            break
        parts.append([content[0].become("MARK")])
        content = content[2:] if content[1:] and content[1].kind == "COMMA" else content[1:]
    ending: list[list[Token]] = []
    if content and sign.text == "^" and texts[-1] in (r"\top", "*") and texts[-2:-1] != ["-"]:
        content, ending = content[:-1], [[content[-1].last.become("MARK")]]
    pieces = [resolved(part, "SCRIPT") for part in (*parts, content, *ending) if part]
    return [token for piece in pieces for token in (sign, group.opener, *piece, group.closer)]


def _is_mark(item: Token) -> bool:
    return item.kind == "MARK" or item.text in ("*", r"\perp", r"\circ", r"\bullet")


def _with_connectives(items: list[Token]) -> list[Token]:
    """Words inside brackets that join relations; a gap ends the range of a quantifier and is otherwise nothing."""
    result: list[Token] = []
    quantifying = False
    for token in items:
        if token.kind in _PLAIN:
            result.append(token)
            continue
        if token.kind == "TEXT" and len(items) > 1:
            words = token.text.strip(" ,")
            token = next((token.become(k, t) for p, k, t in _CONNECTIVES if p.fullmatch(words)), token)
            if token.kind in ("LOGIC", "SEP") and result and result[-1].kind == "COMMA":
                result.pop()
        if token.kind == "GAP" and quantifying and result[-1].last.kind in ENDS_OPERAND:
            token = token.become("COMMA", ",")
        if token.kind in SEPARATORS:
            quantifying = token.kind == "QUANT"
            if token.kind == "COMMA" and result and result[-1].kind == "COMMA":
                result.pop()
        if token.kind not in ("GAP", "TAG", "NOTE"):
            result.append(token)
    return result


def logical_wedges(items: list[Token]) -> list[Token]:
    """`\\wedge` joins relations where each side has one, and is a minimum otherwise; so too `\\vee` and `\\cap`."""
    if not any(item.kind == "ADD" for item in items):
        return items
    result = list(items)
    since = 0
    for i, item in enumerate(items):
        if item.kind in SEPARATORS:
            since = i + 1
        elif item.kind == "ADD" and item.text in (r"\wedge", r"\vee") and has_relation(items[since:i]):
            until = next((j for j in range(i, len(items)) if items[j].kind in SEPARATORS), len(items))
            if has_relation(items[i:until]):
                result[i], since = item.become("LOGIC"), i + 1
    return result
