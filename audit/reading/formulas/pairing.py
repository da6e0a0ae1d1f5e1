"""Decide, before the grammar runs, what the signs with several jobs are doing: above all, which bars pair up."""

import re

from audit.reading.formulas.tokens import MAX_DEPTH, FormulaError, Token, too_deep

OPENERS = {"OPEN", "LBRACE", "BEGIN"}
CLOSERS = {"CLOSE", "RBRACE", "END"}
BARS = {"BAR", "OPEN_BAR", "CLOSE_BAR"}
ENDS_OPERAND = CLOSERS | {"NAME", "NUMBER", "TEXT", "DOTS", "MARK", "POSTFIX", "BLANK"}
NEEDS_OPERAND = {"REL", "SIGN", "ADD", "MUL", "LOGIC", "QUANT"}
_PARTNERS = {r"\{": r"\}", r"\langle": r"\rangle", r"\lfloor": r"\rfloor", r"\lceil": r"\rceil", "{": "}"}
_PARTNERS |= {r"\llbracket": r"\rrbracket", "(": ")", "[": "]"}
_SEPARATORS = {"COMMA", "SEP", "LOGIC", "QUANT", "AMP", "ROW"}
_PLAIN = {"NAME", "NUMBER", "FUNCTION", "OPERATOR", "FRACTION", "ACCENT"}  # the same wherever they stand
_BAR_STEPS = 20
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
_CASE_WORDS = re.compile(r"[,;]? ?(if|when|whenever|for)", re.IGNORECASE)


class Group(Token):
    """A bracket with its content, as one token that has the kind and text of the opening one."""

    __slots__ = ("closer", "inner", "opener")

    def __init__(self, opener: Token, inner: list[Token], closer: Token) -> None:
        super().__init__(opener.kind, opener.text, opener.start, closer.end)
        self.opener, self.inner, self.closer = opener, inner, closer

    @property
    def last(self) -> Token:
        return self.closer


def nested(tokens: list[Token]) -> list[Token]:
    """Match the brackets. Round and square ones may close each other, as intervals do."""
    items: list[Token] = []
    opener: Token | None = None
    outer: list[tuple[Token | None, list[Token]]] = []
    for i, token in enumerate(tokens):
        if token.text in ("[", "]"):
            token = _reversed_interval(token, tokens[i - 1] if i else None, tokens[i + 1 : i + 2], opener)
        elif token.text in ("<", ">"):
            token = _angle(tokens, i, opener)
        if token.kind in OPENERS:
            if len(outer) >= MAX_DEPTH:
                raise too_deep(token.start, token.end)
            outer.append((opener, items))
            opener, items = token, []
        elif token.kind not in CLOSERS and token.kind != "NULL":
            items.append(token)
        elif group := _closed(opener, items, token):
            opener, items = outer.pop()
            items.append(group)
    if opener:
        raise _unclosed(opener)
    return items


def _closed(opener: Token | None, inner: list[Token], closer: Token) -> Group | None:
    """The group that ends here. `\\right.` ends only a brace before a table, which is `cases`."""
    if closer.kind == "NULL":
        table = inner[0] if len(inner) == 1 else None
        if opener and opener.text == r"\{" and isinstance(table, Group) and table.kind == "BEGIN":
            return Group(opener.become("BEGIN", "cases"), table.inner, closer.become("END", "cases"))
        return None
    if opener is None:
        raise closer.error(f"this `{spelling(closer)}` closes nothing; remove it, or open it")
    if closer.text != _PARTNERS.get(opener.text, opener.text) and not {opener.text, closer.text} <= set("()[]"):
        raise _unclosed(opener)
    return Group(opener, inner, closer)


def _reversed_interval(token: Token, before: Token | None, after: list[Token], opener: Token | None) -> Token:
    """The French `]0,1[`."""
    if token.text == "]" and before and before.text in (r"\in", r"\subset"):
        return token.become("OPEN", "(")
    if token.text == "[" and opener and opener.text in "([" and all(t.kind in ("COMMA", "STOP", "GAP") for t in after):
        return token.become("CLOSE", ")")
    return token


def _angle(tokens: list[Token], at: int, opener: Token | None) -> Token:
    """An inner product typed as `<a, b>`: a `<` opens one where it has no left side, and a comma and a `>` follow."""
    token = tokens[at]
    if token.text == ">":
        return token.become("CLOSE", r"\rangle") if opener and opener.text == r"\langle" else token
    ahead = [other.text for other in tokens[at + 1 : at + 80] if other.kind in ("COMMA", "REL")]
    opens = (not at or tokens[at - 1].kind in NEEDS_OPERAND | {"OPEN"}) and ahead[:2] == [",", ">"]
    return token.become("OPEN", r"\langle") if opens else token


def _unclosed(opener: Token) -> FormulaError:
    closer = _PARTNERS.get(opener.text, rf"\end{{{opener.text}}}")
    return opener.error(f"this `{spelling(opener)}` is never closed; add `{closer}`")


def spelling(token: Token) -> str:
    return rf"\{token.kind.lower()}{{{token.text}}}" if token.kind in ("BEGIN", "END") else token.text


def has_relation(items: list[Token]) -> bool:
    return any(item.kind == "REL" for item in items)


def resolved(items: list[Token], *, script: bool = False, table: bool = False) -> list[Token]:
    """The tokens that the grammar takes."""
    if len(items) == 1 and items[0].kind in _PLAIN:
        return items
    items = _table_cells(items) if table else [item for item in items if item.kind not in ("AMP", "ROW")]
    if len(items) > 1 and all(item.text == "*" or item.kind == "MARK" for item in items):
        return [items[0].become("TEXT", "".join(item.text for item in items))]
    items = logical_wedges(_paired(_with_connectives(items)))
    result: list[Token] = []
    for i, item in enumerate(items):
        if item.kind in _PLAIN:
            result.append(item)
        elif not isinstance(item, Group):
            result += _in_place(
                item, result[-1] if result else None, items[i + 1] if items[i + 1 : i + 2] else None, script
            )
        elif result and result[-1].kind == "SCRIPT":
            result[-1:] = _scripts(result[-1], item)
        else:
            result += [item.opener, *resolved(item.inner, table=item.kind == "BEGIN"), item.closer]
    return result


def _in_place(token: Token, before: Token | None, after: Token | None, script: bool) -> list[Token]:
    at_start = before is None or before.kind in _SEPARATORS or before.kind == "OPEN"
    at_end = after is None or after.kind in _SEPARATORS or after.kind == "CLOSE"
    if token.text in (r"\cdot", r"\bullet", "*") and (at_start or (before and before.kind == "SIGN" and at_end)):
        return [token.become("BLANK")] if at_end or script or (after and after.kind == "SIGN") else [token]
    if token.kind == "SCRIPT" and (before is None or before.kind in NEEDS_OPERAND or before.kind in _SEPARATORS):
        return [token.become("BLANK", ""), token]
    if token.kind == "MARK" and (not script or (before and before.kind in ENDS_OPERAND)):
        return [token.become("SCRIPT", "^"), token.become("LBRACE", "{"), token, token.become("RBRACE", "}")]
    if token.kind == "QUANT" and before and before.kind in ENDS_OPERAND:
        return [token.become("COMMA", ","), token]
    if token.kind == "SIGN" and script and after is None and before:
        return [token.become("POSTFIX")]
    if token.kind in ("REL", "SEP") and script:
        blank = token.become("BLANK", "")
        return [*[blank] * at_start, token, *[blank] * (at_end and token.kind == "SEP")]
    return [] if token.kind == "COMMA" and after is None else [token]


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
        parts.append([content[0].become("MARK")])
        content = content[2:] if content[1:] and content[1].kind == "COMMA" else content[1:]
    ending: list[list[Token]] = []
    if content and sign.text == "^" and texts[-1] in (r"\top", "*") and texts[-2:-1] != ["-"]:
        content, ending = content[:-1], [[content[-1].last.become("MARK")]]
    pieces = [resolved(part, script=True) for part in (*parts, content, *ending) if part]
    return [token for piece in pieces for token in (sign, group.opener, *piece, group.closer)]


def _is_mark(item: Token) -> bool:
    return item.kind == "MARK" or item.text in ("*", r"\perp", r"\circ", r"\bullet")


def _table_cells(items: list[Token]) -> list[Token]:
    """Drop the punctuation and the "if" of each cell, and put a blank in an empty one."""
    result: list[Token] = []
    for token in [*items, Token("ROW", r"\\", items[-1].end, items[-1].end)] if items else []:
        if token.kind == "TEXT" and _CASE_WORDS.fullmatch(token.text.strip()):
            if result and result[-1].kind == "AMP":
                continue
            token = token.become("AMP", "&")
        if token.kind in ("AMP", "ROW"):
            while result and result[-1].kind in ("COMMA", "STOP", "SEP", "GAP", "TAG"):
                result.pop()
            empty = not result or result[-1].kind in ("AMP", "ROW")
            if empty and token.kind == "ROW" and (not result or result[-1].kind == "ROW"):
                continue
            result += [token.become("BLANK", "")] * empty
        elif token.kind == "REL" and result and result[-1].kind == "AMP":
            result.pop()
        result.append(token)
    return result[:-1]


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
        if token.kind in _SEPARATORS:
            quantifying = token.kind == "QUANT"
            if token.kind == "COMMA" and result and result[-1].kind == "COMMA":
                result.pop()
        repeated = token.kind == "MUL" or token.text in ("+", r"\perp")  # at the end of a row, and again at the next
        if token.kind not in ("GAP", "TAG", "NOTE") and not (
            repeated and result and result[-1].last.text == token.text
        ):
            result.append(token)
    return result


def logical_wedges(items: list[Token]) -> list[Token]:
    """`\\wedge` joins relations where each side has one, and is a minimum otherwise; so too `\\vee` and `\\cap`."""
    if not any(item.kind == "ADD" for item in items):
        return items
    result = list(items)
    since = 0
    for i, item in enumerate(items):
        if item.kind in _SEPARATORS:
            since = i + 1
        elif item.kind == "ADD" and item.text in (r"\wedge", r"\vee") and has_relation(items[since:i]):
            until = next((j for j in range(i, len(items)) if items[j].kind in _SEPARATORS), len(items))
            if has_relation(items[i:until]):
                result[i], since = item.become("LOGIC"), i + 1
    return result


def _paired(items: list[Token]) -> list[Token]:
    bars = [i for i, item in enumerate(items) if item.kind in BARS]
    if not bars:
        return items
    for lone in range(3):
        if kinds := _bar_roles(items, bars, lone):
            break
    else:
        token = items[bars[-1]]
        raise token.error(f"the bar `{token.text}` has no partner; write `\\lvert … \\rvert` or `\\mid`")
    result = list(items)
    for i, kind in zip(bars, kinds, strict=True):
        token = items[i]
        result[i] = token.become(kind, r"\mid" if kind == "SEP" and token.text == "|" else token.text)
    for i in reversed(bars[1:]):
        if result[i].text == result[i - 1].text == r"\mid":
            result[i - 1 : i + 1] = [result[i].become("SEP", r"\|")]
    return result


def _bar_roles(items: list[Token], bars: list[int], lone: int) -> tuple[str, ...] | None:
    """A role for each bar with at most `lone` unpaired, closing as early as possible; a bounded depth-first search."""
    pending: list[tuple[tuple[str, ...], tuple[str, ...]]] = [((), ())]
    for _ in range(_BAR_STEPS * len(bars) + 200):
        if not pending:
            break
        roles, opened = pending.pop()
        if len(roles) == len(bars):
            if opened or (bars[-1] == len(items) - 1 and roles[-1] != "CLOSE"):
                continue
            return roles
        i = bars[len(roles)]
        previous = bars[len(roles) - 1] if roles else -1
        if opened and any(item.kind in ("REL", "SEP") for item in items[previous + 1 : i]):
            continue
        for role in reversed(_possible_roles(items, i, roles[-1] if previous == i - 1 and roles else "", opened)):
            if role in ("OPEN", "CLOSE") or len(roles) - roles.count("OPEN") - roles.count("CLOSE") < lone:
                stack = {"OPEN": (*opened, items[i].text), "CLOSE": opened[:-1]}.get(role, opened)
                pending.append(((*roles, role), stack))
    return None


def _possible_roles(items: list[Token], i: int, role_before: str, opened: tuple[str, ...]) -> list[str]:
    bar = items[i]
    before = role_before or (items[i - 1].last.kind if i else "")
    placeholder = before == "MUL" and (i == 1 or items[i - 2].kind in BARS)
    after_operand = before in ENDS_OPERAND or placeholder
    after = items[i + 1] if i + 1 < len(items) else None
    roles = []
    if after_operand and opened[-1:] == (bar.text,) and bar.kind != "OPEN_BAR":
        roles.append("CLOSE")
    if after and after.kind not in ("SCRIPT", "REL", "COMMA") and bar.kind != "CLOSE_BAR" and len(opened) < MAX_DEPTH:
        roles.append("OPEN")
    if after and not opened and (after_operand or before == "SEP"):
        roles.append("POSTFIX" if after.kind == "SCRIPT" else "SEP")
    return roles
