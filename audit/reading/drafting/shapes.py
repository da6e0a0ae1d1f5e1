"""Works out which quantities are numbers, vectors or matrices, and their sizes, from how they are combined."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

Shape = Literal["number", "vector", "row", "matrix"]
Table = tuple[tuple[Shape, ...], ...]  # the shapes that some quantities may have together
Axis = tuple[int, int]  # the rows (0) or the columns (1) of a quantity

SHAPES: tuple[Shape, ...] = ("number", "vector", "row", "matrix")
SAME: Table = tuple((shape, shape) for shape in SHAPES)
TRANSPOSE: Table = (("number", "number"), ("vector", "row"), ("row", "vector"), ("matrix", "matrix"))
SQUARE: Table = (("number",), ("matrix",))
PRODUCT: Table = (
    *(("number", shape, shape) for shape in SHAPES),
    *((shape, "number", shape) for shape in SHAPES[1:]),
    ("row", "vector", "number"),
    ("vector", "row", "matrix"),
    ("matrix", "vector", "vector"),
    ("row", "matrix", "row"),
    ("matrix", "matrix", "matrix"),
)
DOT_PRODUCT: Table = (*PRODUCT, ("vector", "vector", "number"))


class _Rule(NamedTuple):
    table: Table
    quantities: tuple[int, ...]


class _Conflict(Exception):
    """No shape is left for some quantity."""


class Shapes:
    """Each quantity keeps the shapes that all the rules about it allow. Quantities are numbered."""

    def __init__(self) -> None:
        self._possible: list[frozenset[Shape]] = []
        self._rules: list[_Rule] = []
        self._rules_about: list[list[_Rule]] = []
        self._narrowed: list[tuple[int, frozenset[Shape]]] = []  # what to restore after a conflict
        self._named_sizes: list[tuple[Axis, str]] = []

    def new(self, *shapes: Shape) -> int:
        self._possible.append(frozenset(shapes or SHAPES))
        self._rules_about.append([])
        return len(self._possible) - 1

    def sized(self, *sizes: str) -> int:
        """A vector of one size, or a matrix of two."""
        quantity = self.new("vector" if len(sizes) == 1 else "matrix")
        self._named_sizes += [((quantity, axis), size) for axis, size in enumerate(sizes)]
        return quantity

    def of(self, quantity: int) -> Shape | None:
        possible = self._possible[quantity]
        return next(iter(possible)) if len(possible) == 1 else None

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """The rules added inside count only if they agree with those before: a formula may have a slip in it."""
        count = len(self._rules)
        self._narrowed.clear()
        yield
        try:
            self._propagate(self._rules[count:])
        except _Conflict:
            for quantity, possible in reversed(self._narrowed):
                self._possible[quantity] = possible
            while len(self._rules) > count:
                for quantity in self._rules.pop().quantities:
                    self._rules_about[quantity].pop()

    def relate(self, table: Table, *quantities: int) -> None:
        self._rules.append(_Rule(table, quantities))
        for quantity in quantities:
            self._rules_about[quantity].append(self._rules[-1])

    def restrict(self, quantity: int, *shapes: Shape) -> None:
        self.relate(tuple((shape,) for shape in shapes), quantity)

    def prefer(self, quantity: int, *shapes: Shape) -> None:
        """Give an undecided quantity the first of the shapes that fits."""
        for shape in shapes:
            if shape in self._possible[quantity] and not self.of(quantity):
                with self.all_or_nothing():
                    self.restrict(quantity, shape)

    def _propagate(self, waiting: list[_Rule]) -> None:
        while waiting:
            table, quantities = waiting.pop()
            possible = [self._possible[quantity] for quantity in quantities]
            rows = [row for row in table if all(map(frozenset.__contains__, possible, row))]
            if not rows:
                raise _Conflict
            for quantity, shapes in zip(quantities, zip(*rows, strict=True), strict=True):
                if (left := self._possible[quantity].intersection(shapes)) != self._possible[quantity]:
                    self._narrowed.append((quantity, self._possible[quantity]))
                    self._possible[quantity] = left
                    waiting += self._rules_about[quantity]

    def sizes(self) -> dict[Axis, str]:
        """Once the shapes are decided: each size that follows from those that are written."""
        neighbours: dict[Axis, list[Axis]] = {}
        for one, other in (pair for rule in self._rules for pair in self._equal_axes(rule)):
            neighbours.setdefault(one, []).append(other)
            neighbours.setdefault(other, []).append(one)
        found = dict(self._named_sizes)
        reached = list(found)
        for axis in reached:
            for other in neighbours.get(axis, ()):
                if other not in found:
                    found[other] = found[axis]
                    reached.append(other)
        return found

    def _equal_axes(self, rule: _Rule) -> Iterable[tuple[Axis, Axis]]:
        arrays = [quantity for quantity in rule.quantities if self.of(quantity) != "number"]
        match arrays:
            case [a] if rule.table is SQUARE:
                return [((a, 0), (a, 1))]
            case [a, b] if rule.table is TRANSPOSE:
                return [((a, 0), (b, 1)), ((a, 1), (b, 0))]
            case [a, b] if b == rule.quantities[-1]:
                return [((a, 0), (b, 0)), ((a, 1), (b, 1))]
            case [a, b]:  # their product is a number
                return [((a, int(self.of(a) == "row")), (b, 0))]
            case [a, b, product]:
                inner = [((a, 1), (b, 0))] if self.of(a) != "vector" else []
                return [((a, 0), (product, 0)), ((b, 1), (product, 1)), *inner]
        return []
