"""The LALR grammar, and the trees that it builds."""

from functools import cache
from typing import TYPE_CHECKING, Any

from audit.reading.formulas.nodes import Node
from audit.reading.formulas.pairing import spelling
from audit.reading.formulas.tokens import FormulaError, Token
from audit.reading.formulas.typesetting import named

if TYPE_CHECKING:
    from lark import Lark

GRAMMAR = """
?given: list (SEP list)*
?list: logic (COMMA logic)*
?logic: clause (LOGIC clause)*
?clause: chain | QUANT clause -> quantifier
?chain: sum (REL sum)*
?sum: term ((SIGN | ADD) term)*
?term: product | SIGN product -> signed
?product: factor (factor | MUL factor | MUL negative)*
negative: SIGN factor -> signed
?factor: atom | atom suffix+ -> scripted
suffix: SCRIPT group | POSTFIX
?atom: LEAF
     | OPEN given CLOSE -> bracket
     | OPEN CLOSE -> bracket
     | group
     | FRACTION group group -> fraction
     | ACCENT atom -> accent
     | BEGIN row (ROW row)* END -> table
group: LBRACE given RBRACE -> bracket
row: given (AMP given)*
%declare SEP COMMA LOGIC QUANT REL SIGN ADD MUL SCRIPT POSTFIX LEAF OPEN CLOSE FRACTION ACCENT BEGIN END ROW AMP
%declare LBRACE RBRACE
"""
_LEAVES = {"NAME", "NUMBER", "TEXT", "FUNCTION", "OPERATOR", "MARK", "DOTS", "BLANK"}
_NAME_MARKS = {"*", "'", "+", "-", "++", r"\dagger", r"\circ", r"\bullet", r"\perp"}


def parse_tokens(tokens: list[Token]) -> Node:
    from lark import Token as Terminal
    from lark import UnexpectedToken

    parser = _parser().parse_interactive()
    for token in tokens:
        leaf = token.kind in _LEAVES
        node = Node(token.kind.lower() if leaf else "sign", token.text.strip(), (), token.start, token.end)
        try:
            parser.feed_token(Terminal("LEAF" if leaf else token.kind, node))
        except UnexpectedToken:
            raise token.error(f"`{spelling(token)}` cannot stand here") from None
    try:
        return _node(parser.feed_token(Terminal("$END", "")))
    except UnexpectedToken:
        raise tokens[-1].error(f"something must follow `{spelling(tokens[-1])}`") from None


@cache
def _parser() -> "Lark":
    from lark import Lark
    from lark.lexer import Lexer

    class Fed(Lexer):
        """Tokens are fed to the parser one by one, so there is nothing to scan."""

        def __init__(self, _: object) -> None: ...

        def lex(self, *_: object) -> Any: ...

    return Lark(GRAMMAR, start="given", parser="lalr", lexer=Fed, transformer=_Builder())


def _node(child: Any) -> Node:
    """Lark hands a rule its terminals wrapped in tokens, and its rules as we built them."""
    node: Node = getattr(child, "value", child)
    return node


class _Builder:
    """Lark looks up a function for each rule by name."""

    def __getattr__(self, rule: str) -> Any:
        if not rule.islower() or rule.startswith("_"):
            raise AttributeError(rule)
        build = _BUILDERS.get(rule, lambda *nodes: Node.over(str(rule), *nodes))
        return lambda children: build(*map(_node, children))


def _prefixed(kind: str, sign: Node, operand: Node) -> Node:
    return Node.over(kind, operand, text=sign.text, span=(sign.start, operand.end))


def _bare(node: Node) -> Node:
    return node.inside("{ }") or node


def _bracket(opener: Node, *rest: Node) -> Node:
    *content, closer = rest
    text = f"{opener.text} {closer.text}"
    if text in ("( ]", "[ )") and [len(node.items) for node in content] != [2]:
        raise FormulaError(f"this `{opener.text}` is closed by `{closer.text}`", opener.start, closer.end)
    if text == "| |" and content and content[0].inside("| |") and content[0].start == opener.end:
        text, content = r"\| \|", list(content[0].children)
    return Node.over("bracket", *content, text=text, span=(opener.start, closer.end))


def _sum(*parts: Node) -> Node:
    """A sign straight after an operator belongs to the operand: `\\max_x -f(x)`."""
    result = list(parts)
    for i in range(len(parts) - 3, -1, -2):
        negated = result[i].kind == "signed"
        term = result[i].children[0] if negated else result[i]
        if result[i + 1].text in "+-" and term.factors[-1].base.kind in ("operator", "function"):
            joined = Node.over("product", *term.factors, _prefixed("signed", result[i + 1], result[i + 2]))
            result[i : i + 3] = [_prefixed("signed", result[i], joined) if negated else joined]
    return Node.over("sum", *result) if len(result) > 1 else result[0]


def _chain(*parts: Node) -> Node:
    for side in parts[::2]:
        end = (side.children[-1] if side.kind in ("sum", "signed") else side).factors[-1]
        if end.base.kind == "operator" and (end.children or end.text not in (r"\min", r"\max")):
            raise FormulaError(f"something must follow `{end.base.text}`", end.start, end.end)
    return Node.over("chain", *parts)


def _scripted(base: Node, *suffixes: Node) -> Node:
    """Fold stars, primes and words into the name that they decorate, and put subscripts first."""
    span = base.start, max(suffix.end for suffix in suffixes)
    if base.kind == "text" and base.text.isalnum():
        base = Node("name", rf"\mathrm{{{base.text}}}", (), base.start, base.end)
    scripts = [(s.children[0].text, _bare(s.children[1]) if s.children[1:] else None) for s in suffixes]
    stop = next((i for i, (_, script) in enumerate(scripts) if script is None), len(scripts))
    scripts[:stop] = sorted(scripts[:stop], key=lambda pair: (not _is_label(base, *pair), pair[0] == "^"))
    for sign, script in scripts:
        if script is None:
            base = Node.over("postfix", base, text=sign, span=span)
        elif _is_label(base, sign, script):
            label = named(script.text, Token("", "", 0, 0)).text if script.kind == "text" else script.text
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


_BUILDERS: dict[str, Any] = {
    "list": lambda *parts: Node.over("list", *parts[::2]),
    "row": lambda *parts: Node.over("row", *parts[::2]),
    "quantifier": lambda sign, operand: _prefixed("quantifier", sign, operand),
    "signed": lambda sign, operand: _prefixed("signed", sign, operand),
    "accent": lambda sign, operand: Node.over("accent", _bare(operand), text=sign.text, span=(sign.start, operand.end)),
    "fraction": lambda sign, a, b: Node.over("fraction", _bare(a), _bare(b), text=sign.text, span=(sign.start, b.end)),
    "table": lambda *parts: Node.over("table", *parts[1::2], text=parts[0].text, span=(parts[0].start, parts[-1].end)),
    "bracket": _bracket,
    "sum": _sum,
    "chain": _chain,
    "scripted": _scripted,
}
