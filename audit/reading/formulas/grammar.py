"""The grammar, read by precedence climbing, and the trees that it builds.

given    list (SEP list)*                   term     SIGN? product
list     logic (COMMA logic)*               product  factor (factor | MUL SIGN? factor)*
logic    clause (LOGIC clause)*             factor   atom (SCRIPT group | POSTFIX)*
clause   QUANT clause | chain               atom     a leaf | OPEN given? CLOSE | group | FRACTION group group
chain    sum (REL sum)*                              | ACCENT atom | BEGIN row (ROW row)* END | ¬ factor
sum      term ((SIGN | ADD) term)*          group    LBRACE given RBRACE
                                            row      given (AMP given)*
"""

from collections.abc import Callable

from audit.reading.formulas.nodes import Node
from audit.reading.formulas.tokens import MAX_DEPTH, NOTHING, FormulaError, Token, too_deep
from audit.reading.formulas.typesetting import named

_GIVEN, _LIST, _LOGIC, _CHAIN, _SUM = range(5)
_LEVELS = {"SEP": _GIVEN, "COMMA": _LIST, "LOGIC": _LOGIC, "REL": _CHAIN, "SIGN": _SUM, "ADD": _SUM}
_LEAVES = {kind: kind.lower() for kind in ("NAME", "NUMBER", "TEXT", "FUNCTION", "OPERATOR", "MARK", "DOTS", "BLANK")}
_IN_PRODUCT = {*_LEAVES, "OPEN", "LBRACE", "FRACTION", "ACCENT", "BEGIN", "MUL"}
_NAME_MARKS = {"*", "'", "+", "-", "++", r"\dagger", r"\circ", r"\bullet", r"\perp"}

Script = tuple[str, Node | None]  # `_` or `^` with what it holds, or a postfix sign with nothing


def parse_tokens(tokens: list[Token]) -> Node:
    parser = _Parser(tokens)
    tree = parser.joined(_GIVEN)
    if parser.next is not NOTHING:
        raise parser.unexpected()
    return tree


class _Parser:
    def __init__(self, tokens: list[Token]) -> None:
        self.last = tokens[-1] if tokens else NOTHING
        self.rest = iter(tokens)
        self.next = next(self.rest, NOTHING)
        self.depth = 0

    def take(self, kind: str | None = None) -> Token:
        token = self.next
        if kind and token.kind != kind:
            raise self.unexpected()
        self.next = next(self.rest, NOTHING)
        return token

    def leaf(self, kind: str) -> Node:
        token = self.take()
        return Node(kind, token.text.strip(), (), token.start, token.end)

    def unexpected(self) -> FormulaError:
        if self.next is NOTHING:
            return self.last.error(f"something must follow `{self.last.spelling}`")
        return self.next.error(f"`{self.next.spelling}` cannot stand here")

    def nested(self, read: Callable[[], Node]) -> Node:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise too_deep(self.next.start, self.next.end)
        node = read()
        self.depth -= 1
        return node

    def joined(self, loosest: int) -> Node:
        """Operands joined by the signs of level `loosest` and tighter."""
        node = self.nested(self.quantified) if self.next.kind == "QUANT" and loosest <= _CHAIN else self.term()
        while (level := _LEVELS.get(self.next.kind, -1)) >= loosest:
            parts = [node]
            while _LEVELS.get(self.next.kind) == level:
                parts += self.leaf("sign"), self.joined(level + 1)
            node = _joined(level, parts)
        return node

    def quantified(self) -> Node:
        return _prefixed("quantifier", self.take(), self.joined(_CHAIN))

    def term(self) -> Node:
        sign = self.take() if self.next.kind == "SIGN" else None
        factors = [self.factor()]
        while self.next.kind in _IN_PRODUCT:
            if self.next.kind == "MUL":
                factors.append(self.leaf("sign"))
            elif self.next.kind == "NUMBER" and factors[-1].kind == "number":
                factors.append(self.second_number())
                continue
            negative = self.next.kind == "SIGN"
            factors.append(_prefixed("signed", self.take(), self.factor()) if negative else self.factor())
        product = Node.over("product", *factors) if len(factors) > 1 else factors[0]
        return _prefixed("signed", sign, product) if sign else product

    def second_number(self) -> Node:
        """`2\\,3^n` is a product, but `2\\,3` may be a list, or one number."""
        number, factor = self.next, self.factor()
        if not factor.children:
            raise number.error(f"`{number.text}` follows another number; put a sign or a comma between them")
        return factor

    def factor(self) -> Node:
        base = self.atom()
        scripts: list[Script] = []
        while self.next.kind in ("SCRIPT", "POSTFIX"):
            sign = self.take()
            group = self.nested(self.group) if sign.kind == "SCRIPT" else None
            scripts.append((sign.text, group and _bare(group)))
            end = (group or sign).end
        return _scripted(base, scripts, end) if scripts else base

    def atom(self) -> Node:
        leaf = _LEAVES.get(self.next.kind)
        return self.leaf(leaf) if leaf else self.nested(self.compound)

    def compound(self) -> Node:
        kind = self.next.kind
        match kind:
            case "OPEN":
                opener = self.take()
                content = [] if self.next.kind == "CLOSE" else [self.joined(_GIVEN)]
                return _bracket(opener, content, self.take("CLOSE"))
            case "FRACTION":
                sign, top, bottom = self.take(), self.group(), self.group()
                return Node.over("fraction", _bare(top), _bare(bottom), text=sign.text, span=(sign.start, bottom.end))
            case "ACCENT":
                sign, operand = self.take(), self.atom()
                return Node.over("accent", _bare(operand), text=sign.text, span=(sign.start, operand.end))
            case "QUANT" if self.next.text == r"\neg":
                return _prefixed("quantifier", self.take(), self.factor())
            case "BEGIN":
                begin, rows = self.take(), self.separated(self.row, "ROW")
                return Node.over("table", *rows, text=begin.text, span=(begin.start, self.take("END").end))
        return self.group()

    def group(self) -> Node:
        return _bracket(self.take("LBRACE"), [self.joined(_GIVEN)], self.take("RBRACE"))

    def row(self) -> Node:
        return Node.over("row", *self.separated(lambda: self.joined(_GIVEN), "AMP"))

    def separated(self, read: Callable[[], Node], separator: str) -> list[Node]:
        nodes = [read()]
        while self.next.kind == separator:
            self.take()
            nodes.append(read())
        return nodes


def _joined(level: int, parts: list[Node]) -> Node:
    if level == _SUM:
        return _sum(parts)
    if level == _CHAIN:
        return _chain(parts)
    if level == _LIST:
        return Node.over("list", *parts[::2])
    return Node.over("logic" if level == _LOGIC else "given", *parts)


def _prefixed(kind: str, sign: Token | Node, operand: Node) -> Node:
    return Node.over(kind, operand, text=sign.text, span=(sign.start, operand.end))


def _bare(node: Node) -> Node:
    return node.inside("{ }") or node


def _bracket(opener: Token, content: list[Node], closer: Token) -> Node:
    text = f"{opener.text} {closer.text}"
    if text in ("( ]", "[ )") and [len(node.items) for node in content] != [2]:
        raise FormulaError(f"this `{opener.text}` is closed by `{closer.text}`", opener.start, closer.end)
    if text == "| |" and content and content[0].inside("| |") and content[0].start == opener.end:
        text, content = r"\| \|", list(content[0].children)
    return Node.over("bracket", *content, text=text, span=(opener.start, closer.end))


def _sum(parts: list[Node]) -> Node:
    """A sign straight after an operator belongs to the operand: `\\max_x -f(x)`."""
    result = list(parts)
    for i in range(len(parts) - 3, -1, -2):
        negated = result[i].kind == "signed"
        term = result[i].children[0] if negated else result[i]
        if result[i + 1].text in "+-" and term.factors[-1].base.kind in ("operator", "function"):
            joined = Node.over("product", *term.factors, _prefixed("signed", result[i + 1], result[i + 2]))
            result[i : i + 3] = [_prefixed("signed", result[i], joined) if negated else joined]
    return Node.over("sum", *result) if len(result) > 1 else result[0]


def _chain(parts: list[Node]) -> Node:
    for side in parts[::2]:
        end = (side.children[-1] if side.kind in ("sum", "signed") else side).factors[-1]
        if end.base.kind == "operator" and (end.children or end.text not in (r"\min", r"\max")):
            raise FormulaError(f"something must follow `{end.base.text}`", end.start, end.end)
    return Node.over("chain", *parts)


def _scripted(base: Node, scripts: list[Script], end: int) -> Node:
    """Fold stars, primes and words into the name that they decorate, and put subscripts first."""
    span = base.start, end
    if base.kind == "text" and base.text.isalnum():
        base = Node("name", rf"\mathrm{{{base.text}}}", (), base.start, base.end)
    if len(scripts) > 1:
        stop = next((i for i, (_, script) in enumerate(scripts) if script is None), len(scripts))
        scripts[:stop] = sorted(scripts[:stop], key=lambda pair: (not _is_label(base, *pair), pair[0] == "^"))
    for sign, script in scripts:
        if script is None:
            base = Node.over("postfix", base, text=sign, span=span)
        elif _is_label(base, sign, script):
            label = named(script.text, NOTHING).text if script.kind == "text" else script.text
            label = label if label == "'" else sign + (label if len(label) == 1 else f"{{{label}}}")
            base = Node("name", base.text + label, (), *span)
        else:
            base = Node.over("sub" if sign == "_" else "sup", base, script, span=span)
    return base


def _is_label(base: Node, sign: str, script: Node | None) -> bool:
    if base.kind != "name" or script is None or script.children or (base.text, sign) == ("e", "^"):
        return False
    if script.kind == "text" and len(script.text) == 1:
        return False
    word = script.text.startswith(r"\mathrm{") and len(script.text) > len(r"\mathrm{T}")
    return script.text in _NAME_MARKS or word or script.kind in ("text", "operator", "function")
