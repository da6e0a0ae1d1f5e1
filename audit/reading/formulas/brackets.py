"""Match brackets, so that each with its content is one token."""

from audit.reading.formulas import symbols
from audit.reading.formulas.tokens import MAX_DEPTH, NEEDS_OPERAND, NOTHING, FormulaError, Token, too_deep

_OPENERS = {"OPEN", "LBRACE", "BEGIN"}
_CLOSERS = {"CLOSE", "RBRACE", "END"}
_PARTNERS = {r"\{": r"\}", r"\langle": r"\rangle", r"\lfloor": r"\rfloor", r"\lceil": r"\rceil", "{": "}"}
_PARTNERS |= {r"\llbracket": r"\rrbracket", "(": ")", "[": "]"}
_TWO_FACED = {"[", "]", "<", ">", ")"}
_AFTER_OPERAND = {"", "COMMA", "STOP", "GAP", "REL", "ADD", "CLOSE", "RBRACE", "ROW", "SCRIPT"}
_PUNCTUATION = {"COMMA", "STOP", "GAP", "TAG"}
_BARE_TABLES = {"array", "matrix", *symbols.LAYOUTS}
_LONGEST_PAIR = 80  # tokens between `<` and `>`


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
    """Round and square brackets may close each other, as intervals do."""
    items: list[Token] = []
    opener = NOTHING
    outer: list[tuple[Token, list[Token]]] = []
    for i, token in enumerate(tokens):
        if token.text in _TWO_FACED:
            token = _facing(tokens, i, opener, items)
        if token.kind in _OPENERS:
            if len(outer) >= MAX_DEPTH:
                raise too_deep(token.start, token.end)
            outer.append((opener, items))
            opener, items = token, []
        elif token.text == r"\}" and opener.text != r"\{" and items and _is_bare_table(items[-1]):
            items[-1] = _cases(items[-1])
        elif token.kind in _CLOSERS:
            group = _closed(opener, items, token)
            opener, items = outer.pop()
            if opener.text == r"\{" and not items and _is_bare_table(group) and _is_left_open(tokens, i + 1):
                group = _cases(group, opener)
                opener, items = outer.pop()
            items.append(group)
        elif token.kind != "NULL":
            items.append(token)
    if outer:
        raise _unclosed(opener)
    return items


def _closed(opener: Token, inner: list[Token], closer: Token) -> Group:
    if opener is NOTHING:
        raise closer.error(f"this `{closer.spelling}` closes nothing; remove it, or open it")
    if closer.text != _PARTNERS.get(opener.text, opener.text) and not {opener.text, closer.text} <= set("()[]"):
        raise _unclosed(opener)
    return Group(opener, inner, closer)


def _unclosed(opener: Token) -> FormulaError:
    closer = _PARTNERS.get(opener.text, rf"\end{{{opener.text}}}")
    return opener.error(f"this `{opener.spelling}` is never closed; add `{closer}`")


def _is_bare_table(item: Token) -> bool:
    return item.kind == "BEGIN" and item.text in _BARE_TABLES


def _is_left_open(tokens: list[Token], at: int) -> bool:
    """Whether the brace before the table that ends at `at` has no partner."""
    for i in range(at, len(tokens)):
        if tokens[i].kind not in _PUNCTUATION:
            return tokens[i].text != r"\}" and tokens[i].kind not in ("SEP", "BAR")
    return True


def _cases(table: Token, brace: Token | None = None) -> Group:
    """A table with a brace on one side."""
    assert isinstance(table, Group)
    return Group((brace or table.opener).become("BEGIN", "cases"), table.inner, table.closer.become("END", "cases"))


def _facing(tokens: list[Token], at: int, opener: Token, inner: list[Token]) -> Token:
    """What the token at `at` does, where it may not be what it looks like."""
    token = tokens[at]
    wants_operand = not at or tokens[at - 1].kind in NEEDS_OPERAND or tokens[at - 1].kind in ("OPEN", "LBRACE")
    match token.text:
        case "]" if wants_operand and opener.text not in ("[", "("):  # the French `]0,1[`
            return token.become("OPEN", "(")
        case "]" if at and tokens[at - 1].text in (r"\in", r"\subset"):
            return token.become("OPEN", "(")
        case "[" if opener.text in ("(", "[") and _kind_at(tokens, at + 1) in _AFTER_OPERAND - {"CLOSE", "SCRIPT"}:
            return token.become("CLOSE", ")")
        case "<" if _opens_pair(tokens, at, wants_operand):
            return token.become("OPEN", r"\langle")
        case ">" if opener.text == r"\langle":
            return token.become("CLOSE", r"\rangle")
        case ")" if opener.text not in ("(", "[") and _in_remark(inner):
            return token.become("TEXT")
    return token


def _kind_at(tokens: list[Token], at: int) -> str:
    return tokens[at].kind if at < len(tokens) else ""


def _opens_pair(tokens: list[Token], at: int, wants_operand: bool) -> bool:
    """An inner product typed as `<a, b>`. Unlike in `x < a, b > y`, one of the two signs lacks its outer operand."""
    window = range(at + 1, min(at + _LONGEST_PAIR, len(tokens)))
    ahead = [i for i in window if tokens[i].kind in ("COMMA", "REL")][:2]
    if [tokens[i].text for i in ahead] != [",", ">"]:
        return False
    after = tokens[ahead[1] + 1] if ahead[1] + 1 < len(tokens) else NOTHING
    is_sum = after.text == "+" and _kind_at(tokens, ahead[1] + 2) and tokens[ahead[1] + 2].text != r"\infty"
    return wants_operand or after.kind in _AFTER_OPERAND - {"GAP"} or bool(is_sum)


def _in_remark(items: list[Token]) -> bool:
    """Whether a text has opened a parenthesis, as in `\\text{(by Lemma } 2)`."""
    words = "".join(item.text for item in items[-_LONGEST_PAIR:] if item.kind == "TEXT")
    return words.count("(") > words.count(")")
