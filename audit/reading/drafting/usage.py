"""What the use of a symbol suggests: a thing under a norm is a vector, the end of a sum is a whole number."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from audit.reading.formulas import Node, bound_by, mentioned, stem

Shape = Literal["scalar", "vector", "matrix"]

_ROUNDS = 3  # how far a shape spreads from one formula to the next
_TRANSPOSES = (r"\top", "T", r"\mathrm{T}", r"\intercal")
_OF_MATRICES = (r"\det", r"\tr", r"\logdet", r"\rank")
_OF_POSITIVES = (r"\log", r"\ln")
_FUNCTION_NAMES = re.compile(r"[fghFJH]|\\(?:phi|varphi|psi|ell)|\\mathrm\{\w\w+\}")
_COEFFICIENTS = re.compile(r"[LGDCKTNRSct]|\\(?:eta|alpha|beta|gamma|lambda|delta|sigma|epsilon|varepsilon|rho|tau)")
_CAPITAL = re.compile(r"(?:\\[a-z]+\{)*(?:[A-Z]|\\[A-Z])")


@dataclass
class Usage:
    """All that was seen of one name."""

    spellings: list[Node] = field(default_factory=list)  # with its indices
    calls: list[tuple[Node, ...]] = field(default_factory=list)
    plain_uses: int = 0
    uses_in_scripts: int = 0
    shape: Shape | None = None
    argument_shapes: dict[int, Shape] = field(default_factory=dict)
    indexed_shape: bool = False  # it has that shape with an index too, so the index picks no entry
    member_shape: Shape | None = None
    marks: set[str] = field(default_factory=set)  # index, count, positive, definite, set, random, gradient

    @property
    def is_function(self) -> bool:
        return "function" in self.marks


class Survey:
    """The usage of every name in some formulas, and the letters over which they sum."""

    def __init__(self, trees: Sequence[Node], wider: Survey | None = None) -> None:
        """Where these formulas leave a shape open, it is taken from the `wider` survey."""
        self.names: dict[str, Usage] = {}
        self.widest: Survey = wider or self
        self.summed: dict[str, Node] = {}  # the upper limit
        for tree in trees:
            self._note(tree)
        for name, usage in self.names.items():
            is_called = any(len(call) > 1 for call in usage.calls) or _FUNCTION_NAMES.fullmatch(name)
            is_always = all(call[0].base.kind in ("name", "number") for call in usage.calls) and not usage.plain_uses
            is_elsewhere = wider is not None and wider.names[name].is_function
            if usage.calls and (is_called or is_always or is_elsewhere):
                usage.marks.add("function")
        for _ in range(_ROUNDS):
            for tree in trees:
                self._shape(tree, None)
        for name, usage in self.names.items():
            if wider and (other := wider.names.get(name)):
                usage.shape = usage.shape or (
                    other.shape if not (usage.marks or _COEFFICIENTS.fullmatch(name)) else None
                )
                usage.argument_shapes = other.argument_shapes | usage.argument_shapes

    def _of(self, name: str) -> Usage:
        return self.names.setdefault(name, Usage())

    def _mark(self, node: Node, mark: str) -> None:
        for name in mentioned(node):
            self._of(name).marks.add(mark)

    def _note(self, node: Node) -> None:
        factors = node.factors
        for before, factor, after in zip([None, *factors], factors, [*factors[1:], None], strict=False):
            self._note_factor(before, factor, after)
        if node.kind == "chain":
            for sign, right in zip(node.children[1::2], node.children[2::2], strict=False):
                if sign.text in (r"\in", r"\notin", r"\subset") and (name := stem(right)):
                    self._of(name).marks.add("set")

    def _note_factor(self, before: Node | None, factor: Node, after: Node | None) -> None:
        lower, upper = factor.scripts()
        if name := stem(factor):
            usage = self._of(name)
            usage.spellings.append(factor)
            content = after.base.inside("( )") if after else None
            if content and (upper is None or upper.inside("( )")):
                usage.calls.append(content.items)
            else:
                usage.plain_uses += 1
            if before and before.base.text == r"\nabla":
                usage.marks.add("gradient")
            for index in indices_of(factor):
                self._mark(index, "index")
                for letter in mentioned(index):
                    self._of(letter).uses_in_scripts += 1
            if name.startswith(r"\mathbb") and upper:
                self._mark(upper, "count")
        elif factor.base.kind == "operator" and upper and lower and factor.base.text != r"\int":
            self._mark(upper, "count")
            self.summed |= dict.fromkeys(bound_by(lower), upper)
        elif factor.text == r"\sqrt" or (factor.kind == "fraction" and factor.text == r"\frac"):
            self._mark_positive(factor.children[-1])
        if before and (before.text == "/" or before.base.text in _OF_POSITIVES):
            self._mark_positive(factor.inside("( )") or factor)
        if before and re.fullmatch(r"\\mathbb\{[EP]\}|\\Pr", before.base.text):
            self._mark(factor, "averaged")
        for child in _parts(factor):
            self._note(child)

    def _mark_positive(self, node: Node) -> None:
        for factor in node.factors:
            if name := stem(factor):
                self._of(name).marks.add("positive")
            elif factor.kind == "fraction":
                self._mark_positive(factor.children[0])

    def _shape(self, node: Node, wanted: Shape | None, *, is_evident: bool = False) -> Shape | None:
        """The node's shape as far as is known; `wanted` is what its surroundings need, and spreads inwards."""
        if node.kind in ("sum", "chain", "signed", "list"):
            return self._alike(node, wanted)
        if node.kind == "product":
            return self._product(node.children, wanted)
        base, (lower, upper) = node.base, node.scripts()
        if base.kind == "operator" and lower:
            self._shape(lower, None)
        if upper is not None and str(upper) in _TRANSPOSES and (str(upper) != "T" or base.kind != "number"):
            wanted = "matrix" if _CAPITAL.match(base.text) else "vector"
        if content := base.inside(r"\| \|"):
            is_weighted = lower is not None and _CAPITAL.match(str(lower)) and str(lower) != "F"
            self._shape(content, "matrix" if lower and str(lower) == "F" else "vector")
            if lower and is_weighted:
                self._shape(lower, "matrix", is_evident=True)
                self._mark(lower.base, "definite")
            return "scalar"
        if content := base.inside(r"\langle \rangle"):
            self._alike(content, "vector")
            return "scalar"
        if content := base.inside("( )", "[ ]", "{ }"):
            return self._shape(content, wanted, is_evident=is_evident)
        if name := stem(node):
            usage = self._of(name)
            is_number = (usage.marks & {"count", "index"} and name in "ijkmnstKNT") or _COEFFICIENTS.fullmatch(name)
            wanted = None if is_number and not (is_evident or _is_transposed(node)) else wanted
            usage.shape = usage.shape or wanted
            usage.indexed_shape |= bool(wanted and indices_of(node))
            if indices_of(node) and not usage.indexed_shape:
                return None
            if usage.shape == "matrix" and upper and upper.kind == "signed":
                usage.marks.add("definite")
            return usage.shape
        shapes = [
            self._shape(child, wanted if i == 0 and base.kind == "fraction" else None)
            for i, child in enumerate(base.children)
        ]
        return shapes[0] if base.kind == "fraction" else None

    def _alike(self, node: Node, wanted: Shape | None) -> Shape | None:
        signs = {child.text for child in node.children if child.kind == "sign"}
        operands = [child for child in node.children if child.kind != "sign"]
        if signs & {r"\preceq", r"\succeq", r"\prec", r"\succ"}:
            wanted = "matrix"
        shapes = [self._shape(operand, wanted) for operand in operands]
        shape = wanted or next((shape for shape in shapes if shape in ("vector", "matrix")), None)
        if signs == {r"\in"} and (collection := stem(operands[-1])) and shapes[0]:
            self._of(collection).member_shape = shapes[0]
        if shape and not wanted and node.kind != "list" and signs <= {"+", "-", "=", ":="}:
            for operand in operands:
                self._shape(operand, shape)
        return shape

    def _product(self, factors: Sequence[Node], wanted: Shape | None) -> Shape | None:
        groups = list(self._grouped(factors))
        shapes = [self._applied(group, None) for group in groups]
        rows = [i for i, group in enumerate(groups) if _is_transposed(group[-1]) and shapes[i] == "vector"]
        if rows and rows[0] < len(groups) - 1:
            if "vector" not in shapes[rows[0] + 1 :]:
                self._applied(groups[-1], "vector")
            for group in groups[rows[0] + 1 : -1]:
                self._applied(group, "matrix" if _CAPITAL.match(group[0].base.text) else None)
            return "vector" if "vector" in shapes[: rows[0]] else "scalar"
        if rows and "vector" in shapes[: rows[0]]:
            return "matrix"
        found: Shape | None = "vector" if "vector" in shapes else "matrix" if "matrix" in shapes else None
        if wanted in ("vector", "matrix") and found != wanted:
            open_ = [
                g
                for g, shape in zip(groups, shapes, strict=True)
                if shape is None and g[0].base.kind in ("name", "bracket")
            ]
            likely = [g for g in open_ if not all(_COEFFICIENTS.fullmatch(name) for name in mentioned(g[0].base))]
            return self._applied(likely[-1], wanted) if likely else found
        return found

    def _grouped(self, factors: Iterable[Node]) -> Iterator[list[Node]]:
        """Each function together with its argument."""
        group: list[Node] = []
        for factor in factors:
            last = group[-1].base if group else None
            is_called = (
                last and last.text in self.names and self.names[last.text].is_function and factor.base.inside("( )")
            )
            if group and not (is_called or (last and (last.kind == "function" or last.text == r"\nabla"))):
                yield group
                group = []
            group.append(factor)
        yield group

    def _applied(self, group: list[Node], wanted: Shape | None) -> Shape | None:
        head, argument = group[0].base, group[-1]
        if len(group) == 1:
            return self._shape(argument, wanted)
        if head.kind == "function":
            rest = Node("product", "", tuple(group[1:])) if len(group) > 2 else argument
            self._shape(rest, "matrix" if head.text in _OF_MATRICES else None, is_evident=True)
            return "scalar"
        usage, content = self._of(stem(group[-2]) or ""), argument.base.inside("( )")
        is_gradient = head.text == r"\nabla"
        for place, item in enumerate(content.items if content else ()):
            if shape := self._shape(item, "vector" if is_gradient else usage.argument_shapes.get(place)):
                usage.argument_shapes.setdefault(place, shape)
        if is_gradient:
            return "vector"
        usage.shape = usage.shape or wanted
        return usage.shape or "scalar"


def indices_of(factor: Node) -> list[Node]:
    """What stands in a name's subscript, or in parentheses above it."""
    lower, upper = factor.scripts()
    above = upper.inside("( )") if upper else None
    return [*(lower.items if lower else ()), *([above] if above else [])]


def _parts(factor: Node) -> Iterator[Node]:
    while factor.kind in ("sub", "sup"):
        if str(factor.children[1]) not in _TRANSPOSES or factor.children[0].base.kind == "operator":
            yield factor.children[1]
        factor = factor.children[0]
    yield from factor.children


def _is_transposed(node: Node) -> bool:
    return str(node.scripts()[1]) in _TRANSPOSES
