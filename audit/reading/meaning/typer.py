"""From a syntax tree to a typed term, given the names in scope."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from typing import TYPE_CHECKING

from audit.reading.formulas import Node, mentioned
from audit.reading.meaning import brackets, ellipses, extents, relations, shapes, usage
from audit.reading.meaning.clauses import Entry, Key
from audit.reading.meaning.products import Factors
from audit.reading.meaning.questions import Circular, Question, unknown_notation
from audit.terms import BOOL, INTEGER, REAL, Term, Type, number, ops, symbol

if TYPE_CHECKING:
    from audit.reading.meaning.scopes import Scope

MAX_TERMS = 250
MAX_SIZE = 100_000  # a variance writes its operand twice
MAX_STEPS = 10_000  # a part may be read twice to see what it is, which nesting would compound


@lru_cache(maxsize=1024)
def _number(digits: str) -> Term:
    if len(digits) > 1000:
        raise Question("a number has more than 1,000 digits", "Give it a name with `let`.")
    return number(Fraction(digits))


def _is_made_of_integers(term: Term) -> bool:
    """`2^n` is a real number by its type, since n may be negative, but can be an index."""
    return term.type == INTEGER or (
        term.op in (ops.add, ops.neg, ops.mul, ops.power) and all(map(_is_made_of_integers, term.args))
    )


@dataclass(eq=False, repr=False)
class Attempt:
    """One reading of one formula.

    A `sketch` is after the shape alone, and so looks at as little as it can: that is how a recursion gets its shape.
    """

    nodes: tuple[Node, ...]  # the formula, and its conditions
    choices: tuple[int, ...] = ()  # which reading to take at each ambiguity; the first by default
    sketch: bool = False
    skipped: bool = False  # the sketch left out a circular term
    assumed: dict[Entry, Term] = field(default_factory=dict)  # symbols on trial, in a sketch
    guessed: bool = False  # a variable was taken for a number, though it might be a vector
    narrows: bool = False  # even a written range is cut to where the terms are declared
    ambiguities: list[str] = field(default_factory=list)
    free: dict[str, Term] = field(default_factory=dict)  # undeclared letters taken for indices
    indexing: set[str] = field(default_factory=set)  # the letters met in an index
    operated: set[Term] = field(default_factory=set)  # the variables of sums, extrema and the like
    provisos: list[Term] = field(default_factory=list)  # under which a divergence is finite
    serial: int = 0
    steps: int = 0

    @cached_property
    def index_letters(self) -> set[str]:
        return usage.index_letters(self.nodes)


class Typer:
    def __init__(self, scope: Scope, attempt: Attempt, bound: dict[str, Term] | None = None) -> None:
        self.scope, self.attempt, self.bound = scope, attempt, bound or {}

    def binding(self, values: dict[str, Term]) -> Typer:
        return Typer(self.scope, self.attempt, self.bound | values)

    def new(self, name: str, type: Type) -> Term:
        self.attempt.serial += 1
        return symbol(name, type, f"local {self.attempt.serial}")

    def new_size(self) -> Term:
        self.attempt.serial += 1
        return shapes.unsized(self.attempt.serial)

    def symbol(self, entry: Entry) -> Term:
        return self.attempt.assumed.get(entry) or self.scope.symbols.symbol(entry)

    def knows(self, name: str) -> bool:
        """Whether the name, without scripts, stands for something of the author's."""
        return name in self.bound or self.scope.find(Key(name)) is not None

    def is_drafted(self, name: str) -> bool:
        entry = self.scope.find(Key(name))
        return entry is not None and entry.main.is_draft and entry.main.kind == "free"

    def is_family(self, name: str) -> bool:
        return any(key != Key(name) for key in self.scope.visible(name))

    def prefers_first(self, ambiguity: str) -> bool:
        """Two readings remain: each is taken in its own attempt."""
        met = self.attempt.ambiguities
        met.append(ambiguity)
        return len(met) > len(self.attempt.choices) or not self.attempt.choices[len(met) - 1]

    def finished(self, term: Term) -> Term:
        return shapes.sized(term, self.scope.sizes)

    def formula(self, node: Node) -> Term:
        """A relation, or an event."""
        if self.attempt.sketch:
            return self.new("statement", BOOL)
        result = relations.formula(self, node) if node.kind in relations.KINDS else self.term(node)
        if result.type != BOOL:
            raise Question(f"`{node}` stands where a relation or an event is needed")
        return result

    def index(self, node: Node) -> Term:
        self.attempt.indexing.update(mentioned(node))
        result = self.new("index", INTEGER) if self.attempt.sketch else self.term(node)
        if result.type == REAL and _is_made_of_integers(result):
            return ops.floor(result)
        if result.type != INTEGER and not ops.is_infinite(result):
            name = next((str(part) for part in result.free if part.type == REAL and result.size < 4), "n")
            raise Question(
                f"`{node}` is an index but is not declared an integer", rf"Type `let {name} \in \mathbb{{N}}`."
            )
        return result

    def term(self, node: Node) -> Term:
        self.attempt.steps += 1
        if self.attempt.steps <= MAX_STEPS and (term := self._whole(node)).size <= MAX_SIZE:
            return term
        raise Question("the formula is too involved to read", "Name parts of it with `define`.")

    def _whole(self, node: Node) -> Term:
        if node.kind in ("number", "sum", "signed", "bracket", "accent"):
            return self.atom(node)
        factors = Factors(self, node.factors)
        return factors.product() if node.kind in ("product", "dots") else factors.unit()

    def atom(self, node: Node) -> Term:
        """A node that is no product, and takes nothing that follows it."""
        match node.kind:
            case "number":
                return _number(node.text)
            case "sum":
                return self._sum(extents.regrouped(node, self.is_family))
            case "signed":
                return self._signed(node.text, self.term(node.children[0]))
            case "fraction":
                return self._fraction(node)
            case "accent":
                return self._accent(node)
            case "bracket":
                return brackets.enclosed(self, node)
            case "table":
                return brackets.table(self, node)
            case "blank" if not node.text:
                raise Question("a side of the relation is missing", "Write it out, or join the row to the one before.")
            case "chain" | "logic" | "quantifier":
                return self.formula(node)
        raise unknown_notation(node, "has no meaning here")

    def _signed(self, sign: str, term: Term) -> Term:
        if sign not in "+-":
            raise Question(f"`{sign}` makes two claims of one", "State each sign apart.")
        return -term if sign == "-" else term

    def _sum(self, node: Node) -> Term:
        if node.kind != "sum":
            return self.term(node)
        signs, operands = ["+", *(sign.text for sign in node.children[1::2])], list(node.children[::2])
        if len(operands) > MAX_TERMS:
            raise Question(f"a sum has more than {MAX_TERMS} terms", "Name parts of it with `define`.")
        if any(operand.kind == "dots" for operand in operands):
            return ellipses.written_out(self, operands, signs[1:])
        if not set(signs) <= {"+", "-", r"\pm", r"\mp"}:
            return self._lattice(node)
        terms, circular = [], None
        for sign, operand in zip(signs, operands, strict=True):
            try:
                terms.append(self._signed(sign, self.term(operand)))
            except Circular as error:
                if not self.attempt.sketch:
                    raise
                self.attempt.skipped, circular = True, error
        total = reduce(shapes.plus, terms) if terms else None
        if circular and (total is None or any(map(shapes.is_unsized, total.type.sizes))):
            raise circular
        assert total is not None
        return total

    def _lattice(self, node: Node) -> Term:
        """Unions, minima written with a wedge, remainders. They have no agreed precedence, so they may not mix."""
        signs = {sign.text for sign in node.children[1::2]}
        if len(signs) > 1:
            raise Question(f"it is unclear how `{node}` is bracketed", "Add parentheses.")
        sign = signs.pop()
        return reduce(lambda a, b: brackets.combined(sign, a, b), map(self.term, node.children[::2]))

    def _fraction(self, node: Node) -> Term:
        if node.text == r"\binom":
            top, count = self.term(node.children[0]), self.index(node.children[1])
            i = self.new("i", INTEGER)
            return (
                ops.choose(top, count)
                if top.type == INTEGER
                else ops.product(i, ops.positions(count), (top - i + 1) / i)
            )
        if node.text == r"\frac":
            return shapes.over(self.term(node.children[0]), self.divisor(lambda: self.term(node.children[1])))
        degree, base = map(self.term, node.children)
        return shapes.raised(base, shapes.over(number(1), degree))

    def divisor(self, read: Callable[[], Term]) -> Term:
        """It is a number, so a sketch can do without one that leads in a circle."""
        try:
            return read()
        except Circular:
            if not self.attempt.sketch:
                raise
            return self.new("divisor", REAL)

    def _accent(self, node: Node) -> Term:
        inner = self.term(node.children[0])
        if node.text == r"\sqrt":
            return inner ** Fraction(1, 2) if inner.type.kind == "matrix" else ops.sqrt(inner)
        if node.text == r"\bar" and inner.type == BOOL:
            return ops.negation(inner)
        raise unknown_notation(node)
