"""The links of a chain of relations."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from audit.reading.formulas.nodes import Node
from audit.reading.patterns import regex

_DECORATION = regex(r"\\(?:label|tag\*?)\{[^{}]*\}|\\(?:nonumber|notag|q?quad)\b|%(?<!\\%)[^\n]*")
_ALIGNMENT = regex(r"\\\\\*?(?:\[[^\]]*\d\s*[a-z]{2}\])?|&(?<!\\&)")


@dataclass(frozen=True)
class Link:
    """One relation of a chain. `at` is the offset of its sign.

    `conditions` are those written in its own formula. A `qualifier` is words there that limit it in some other way.
    """

    left: Node
    relation: str
    right: Node
    latex: str
    start: int = 0
    end: int = 0
    at: int = 0
    reason: str = ""
    tag: str = ""
    conditions: tuple["Link", ...] = ()
    quantified: tuple[str, ...] = ()
    qualifier: str = ""

    @classmethod
    def of(cls, left: Node, relation: str, right: Node, latex: str = "") -> "Link":
        return cls(left, relation, right, latex or f"{left} {relation} {right}", left.start, right.end, right.start)

    @property
    def tree(self) -> Node:
        return Node("chain", "", (self.left, Node("sign", self.relation), self.right), self.start, self.end)

    def __str__(self) -> str:
        return str(self.tree)


def links_of(latex: str, tree: Node) -> tuple[Link, ...]:
    parts = list(tree.children) if tree.kind == "chain" else []
    links: list[Link] = []
    while len(parts) > 2:
        if parts[2].kind == "dots" and parts[4:] and parts[1] == parts[3]:
            links.append(_across_dots(latex, parts[0], parts[1], parts[4], tree))
            parts = parts[4:]
        else:
            links += _between(latex, parts[0], parts[1], parts[2], tree)
            parts = parts[2:]
    return tuple(links)


def _spanning(latex: str, left: Node, sign: Node, right: Node) -> Link:
    return Link(left, sign.text, right, quoted(latex, left.start, right.end), left.start, right.end, sign.start)


def _between(latex: str, lefts: Node, sign: Node, rights: Node, whole: Node) -> Iterator[Link]:
    """One link for each item of a side that is a list; `x_1, \\dots, x_n` is one item."""
    members = [item for item in lefts.items if item.kind != "dots"]
    if len(members) < len(lefts.items) and _is_run(members):
        index = _new_index(whole)
        values = [item.children[1] if item.children else item for item in lefts.items]
        general = Node.over("sub", members[0].base, index)
        yield replace(_spanning(latex, lefts, sign, rights), left=general, conditions=(_among(index, values),))
        return
    for left in lefts.items:
        for right in rights.items:
            if latex[sign.start : sign.end] == "=" and sign.text != "=":  # `t = 1, \dots, T`
                link = _spanning(latex, left, sign, right)
            else:
                written = " ".join([quoted(latex, node.start, node.end) for node in (left, sign, right)]).strip()
                link = Link(left, sign.text, right, written, left.start, right.end, sign.start)
            yield replace(link, left=right, relation=":=", right=left) if sign.text == "=:" else link


def _across_dots(latex: str, left: Node, sign: Node, right: Node, whole: Node) -> Link:
    """`x_1 \\le \\dots \\le x_n` orders each term and the next; between other sides the dots are steps left out."""
    link = _spanning(latex, left, sign, right)
    if not _is_run([left, right]):
        return link
    index, one = _new_index(whole), Node("number", "1")
    terms = [Node.over("sub", left.base, i) for i in (index, Node.over("sum", index, Node("sign", "+"), one))]
    low, high = left.children[1], right.children[1]
    if high.kind == "number" and low.kind != "number":
        low, high, terms = high, low, terms[::-1]
    values = [low, Node("dots", r"\dots"), Node.over("sum", high, Node("sign", "-"), one)]
    return replace(link, left=terms[0], right=terms[1], conditions=(_among(index, values),))


def _is_run(members: list[Node]) -> bool:
    return bool(members) and all(member.kind == "sub" and member.base == members[0].base for member in members)


def _new_index(whole: Node) -> Node:
    return Node("name", next((i for i in "ijklst" if i not in letters(whole)), r"\iota"), (), whole.start, whole.end)


def _among(index: Node, values: list[Node]) -> Link:
    return Link.of(index, r"\in", Node.over("bracket", Node.over("list", *values), text=r"\{ \}"))


def letters(node: Node) -> set[str]:
    return {part.text for part in node.walk() if part.kind == "name"}


def quoted(latex: str, start: int, end: int) -> str:
    """A span of a formula on one line, without what only lays it out."""
    text = _DECORATION.sub(" ", latex[start:end])
    return " ".join((text if r"\begin" in text or r"\substack" in text else _ALIGNMENT.sub(" ", text)).split())
