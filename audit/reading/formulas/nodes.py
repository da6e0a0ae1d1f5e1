"""Untyped syntax trees.

Products stay flat, since only the declared names can tell `f(x)` from `c(x+y)`. The kinds, with their children:

    number, name, text, function, operator, mark, sign, dots, blank     none; `text` is the spelling
    sub, sup                    base, script; a base has its subscript before its superscript
    signed, postfix, accent, quantifier     one; `text` is the sign (a square root is an accent)
    fraction                    two; `text` is `\\frac`, `\\binom` or `\\root`
    bracket                     none or one; `text` is both delimiters with a space between
    product                     factors, and a `sign` wherever one is written
    sum, chain, logic, given    operands with a `sign` between each two
    list, row, table            items, cells, rows
"""

from collections.abc import Iterator
from typing import Final

from audit.reading.formulas.tokens import MAX_DEPTH, too_deep


class Node:
    """Two nodes are equal when they are written alike, wherever they stand.

    Not a frozen dataclass, which takes four times as long to make.
    """

    __slots__ = ("_latex", "children", "depth", "end", "free", "kind", "start", "text")

    def __init__(
        self, kind: str, text: str = "", children: tuple["Node", ...] = (), start: int = 0, end: int = 0, depth: int = 0
    ) -> None:
        self.kind: Final = kind
        self.text: Final = text
        self.children: Final = children
        self.start: Final = start
        self.end: Final = end
        self.depth: Final = depth
        self.free: tuple[tuple[str, bool], ...] | None = None  # where `names.mentioned` keeps what it found
        self._latex: str | None = None

    @classmethod
    def over(cls, kind: str, *children: "Node", text: str = "", span: tuple[int, int] | None = None) -> "Node":
        start, end = span or (min([child.start for child in children]), max([child.end for child in children]))
        depth = 1
        for child in children:
            if child.depth >= depth:
                depth = child.depth + 1
        if depth > MAX_DEPTH:
            raise too_deep(start, end)
        return cls(kind, text, children, start, end, depth)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Node):
            return NotImplemented
        return self.text == other.text and self.kind == other.kind and self.children == other.children

    def __hash__(self) -> int:
        return hash((self.kind, self.text, self.children))

    def __repr__(self) -> str:
        return f"Node({self.kind!r}, {self.text!r}, {self.children!r})"

    @property
    def items(self) -> tuple["Node", ...]:
        """The items of a list; anything else is its own only item."""
        return self.children if self.kind == "list" else (self,)

    @property
    def factors(self) -> tuple["Node", ...]:
        return self.children if self.kind == "product" else (self,)

    @property
    def base(self) -> "Node":
        """The node under all its scripts."""
        return self.children[0].base if self.kind in ("sub", "sup") else self

    def scripts(self) -> tuple["Node | None", "Node | None"]:
        """The outermost subscript and superscript."""
        upper = self.children[1] if self.kind == "sup" else None
        rest = self.children[0] if upper else self
        return rest.children[1] if rest.kind == "sub" else None, upper

    def inside(self, *brackets: str) -> "Node | None":
        """The content, if this is one of `brackets`, each named by both its delimiters."""
        return self.children[0] if self.kind == "bracket" and self.text in brackets and self.children else None

    def walk(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += node.children[::-1]

    def __str__(self) -> str:
        if self._latex is None:
            self._latex = self._written()
        return self._latex

    def _written(self) -> str:
        parts = [str(child) for child in self.children]
        match self.kind:
            case "text":
                return rf"\text{{{self.text}}}"
            case "sub" | "sup":
                sign = "_" if self.kind == "sub" else "^"
                double = sign in self.children[0].text or self.children[0].kind == self.kind
                return f"{{{parts[0]}}}{sign}{{{parts[1]}}}" if double else f"{parts[0]}{sign}{{{parts[1]}}}"
            case "bracket":
                return _spaced(self.text.split()[0], *parts, self.text.split()[1])
            case "fraction" if self.text == r"\root":
                return rf"\sqrt[{parts[0]}]{{{parts[1]}}}"
            case "fraction" | "accent":
                return self.text + "".join(f"{{{part}}}" for part in parts)
            case "signed" | "quantifier":
                return _spaced(self.text, *parts)
            case "postfix":
                return parts[0] + self.text
            case "table":
                return rf"\begin{{{self.text}}} " + r" \\ ".join(parts) + rf" \end{{{self.text}}}"
            case _ if parts:
                return {"list": ", ", "row": " & "}.get(self.kind, " ").join(parts).strip()
        return self.text


def _spaced(*parts: str) -> str:
    return "".join(part + " " if part[-1:].isalpha() and part.startswith("\\") else part for part in parts).rstrip()
