"""The symbols of some formulas, and what their use says of their values: whole, positive, between 0 and 1."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from audit.reading.drafting.shapes import Shapes
from audit.reading.drafting.spellings import Spellings, letter_of
from audit.reading.formulas import Node, stem
from audit.reading.meaning.clauses import Key

COEFFICIENT = re.compile(r"[LGDCKTNRSct]|\\(?:eta|alpha|beta|gamma|lambda|delta|sigma|(?:var)?epsilon|rho|tau|kappa)")


@dataclass(eq=False)
class Symbol:
    """All that was seen of one symbol. `quantity` stands for its value, its result, or a member of it."""

    key: Key
    stem: str  # its name without any script
    quantity: int
    indices: list[tuple[Node, ...]] = field(default_factory=list)  # at each use; of an argument, what was given
    arguments: list[Symbol] = field(default_factory=list)  # of a function
    marks: set[str] = field(default_factory=set)  # such as whole, index, positive, definite, set, event
    picks: list[tuple[Symbol, int]] = field(default_factory=list)  # the families in which it stands as an index


class Symbols(dict[Key, Symbol]):
    """`arities` says which of them are functions."""

    def __init__(self, shapes: Shapes, spellings: Spellings, arities: dict[Key, int]) -> None:
        self.met: list[Symbol] = []  # in order, with repeats
        self._shapes, self._spellings, self._arities = shapes, spellings, arities

    def find(self, node: Node) -> Symbol | None:
        return self.get(self._spellings.use(node).key) if stem(node) else None

    def is_function(self, node: Node) -> bool:
        return bool(stem(node)) and self._spellings.use(node).key in self._arities

    def meet(self, node: Node) -> Symbol:
        """The symbol of a name with its scripts."""
        key, indices, _ = self._spellings.use(node)
        if key not in self:
            self[key] = self._new(key, stem(node) or "")
            self[key].arguments = [self._new(Key(""), "") for _ in range(self._arities.get(key, 0))]
        self[key].indices.append(indices)
        self.met.append(self[key])
        return self[key]

    def _new(self, key: Key, name: str) -> Symbol:
        """A small letter is no matrix, so that one `x - y^T` is a slip and does not make matrices of both."""
        if re.fullmatch(r"[a-z]|\\[a-z]+", letter_of(key.name)):
            return Symbol(key, name, self._shapes.new("number", "vector"))
        return Symbol(key, name, self._shapes.new("number", "vector", "matrix"))

    def mark(self, nodes: Iterable[Node], mark: str) -> None:
        for node in filter(stem, nodes):
            self.meet(node).marks.add(mark)

    def mark_whole(self, nodes: Iterable[Node], place: tuple[Symbol, int] | None = None) -> None:
        """They count something, or stand at that place among the indices of a family."""
        for node in nodes:
            if stem(node):
                symbol = self.meet(node)
                symbol.marks.update(["whole", "index"] if place else ["whole"])
                symbol.picks += [place] if place else []
            elif node.kind in ("sum", "product", "signed", "list") or node.inside("( )"):
                self.mark_whole(node.children, place)

    def share_wholeness(self) -> None:
        """What a function takes in place of a whole number is one too."""
        for argument in (argument for function in self.values() for argument in function.arguments):
            given = [symbol for (node,) in argument.indices if (symbol := self.find(node))]
            if any("whole" in symbol.marks for symbol in given):
                for symbol in given:
                    symbol.marks.add("whole")

    def mark_positive(self, node: Node) -> None:
        """It is a divisor, or under a root or a logarithm."""
        for factor in node.factors:
            if factor.text == r"\frac" or factor.inside("( )"):
                self.mark_positive(factor.children[0])
            elif str(factor.scripts()[1]) != "2" or COEFFICIENT.fullmatch(factor.base.text):
                self.mark([factor], "positive")
            if self.is_function(factor):  # its argument follows
                break
        self.mark_fraction(node)

    def mark_fraction(self, node: Node) -> None:
        """In `1 - γ`, γ is likely to lie between 0 and 1."""
        if node.kind == "sum" and [part.text for part in node.children[:-1]] == ["1", "-"]:
            self.mark(node.children[2:], "fraction")
