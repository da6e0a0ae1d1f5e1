"""A run of factors, read from left to right: what is applied to what, and what is multiplied."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from audit.reading.formulas import Node, stem
from audit.reading.meaning import binders, brackets, derivatives, ellipses, functions, known, scripts, shapes, uses
from audit.reading.meaning.clauses import Script, peel
from audit.reading.meaning.questions import Question, unknown_notation
from audit.terms import Term, ops
from audit.terms.ops.signatures import shape

if TYPE_CHECKING:
    from audit.reading.meaning.typer import Typer

MAX_FACTORS = 100


class Factors:
    def __init__(self, typer: Typer, nodes: Sequence[Node]) -> None:
        if len(nodes) > MAX_FACTORS:
            raise Question(f"a product has more than {MAX_FACTORS} factors", "Name parts of it with `define`.")
        self.typer, self.nodes, self.at = typer, nodes, 0

    @property
    def rest(self) -> Sequence[Node]:
        return self.nodes[self.at :]

    @property
    def is_adjacent(self) -> bool:
        """Whether another factor follows with no sign before it."""
        return self.at < len(self.nodes) and self.nodes[self.at].kind != "sign"

    def sign_is(self, *signs: str) -> bool:
        return bool(self.rest) and self.rest[0].kind == "sign" and self.rest[0].text in signs

    def written(self) -> str:
        return " ".join(map(str, self.nodes))

    def take(self) -> Node:
        if not self.is_adjacent:
            raise Question(f"something must follow `{self.nodes[self.at - 1]}`")
        self.at += 1
        return self.nodes[self.at - 1]

    def enclosed(self, *kinds: str) -> tuple[Node, list[Script]] | None:
        """Take the next factor if it is one of these brackets: its content, and its scripts."""
        base, attached = peel(self.rest[0]) if self.rest else (Node("blank"), [])
        if content := base.inside(*kinds):
            self.at += 1
            return content, attached
        return None

    def product(self, stop: int | None = None) -> Term:
        """The factors that start before `stop`, multiplied; all of them by default."""
        stop = len(self.nodes) if stop is None else stop
        if any(node.kind == "dots" for node in self.nodes[self.at : stop]):
            nodes, self.at = [node for node in self.nodes[self.at : stop] if node.kind != "sign"], stop
            return ellipses.written_out(self.typer, nodes, [r"\cdot"] * (len(nodes) - 1))
        result = self.run(stop)
        while self.at < stop:
            sign = self.rest[0].text if self.sign_is("/", r"\cdot", r"\times", "*", r"\bullet", r"\odot") else ""
            if not sign and not self.is_adjacent:
                raise unknown_notation(self.rest[0])
            self.at += bool(sign)
            result = self._divided(result, stop) if sign == "/" else _joined(result, sign, self.run(stop))
        return result

    def run(self, stop: int) -> Term:
        """Factors side by side. A number that stands between two matrices does not part them."""
        terms = [self.unit()]
        while self.at < stop and self.is_adjacent:
            terms.append(self.unit())
        return _multiplied(terms)

    def _divided(self, dividend: Term, stop: int) -> Term:
        """`a/2n` is more likely a/(2n), and `a/2 \\log n` more likely (a/2) log n."""
        first = self.typer.divisor(self.unit)
        if self.at >= stop or not self.is_adjacent:
            return shapes.over(dividend, first)
        start, rest = self.at, self.run(stop)
        following = [peel(node)[0] for node in self.nodes[start : self.at]]
        is_short = all(node.kind in ("name", "number", "accent") for node in following)
        is_coefficient = first.is_number and (following[0].kind == "operator" or following[0].text == r"\| \|")
        # Nobody writes (t^2/2) σ^2 as `t^2/2\sigma^2`, though `1/2n` is written for both.
        before = self.nodes[start - 1]
        space = self.nodes[start].start - before.end - (before.text.startswith("\\") and not before.children)
        is_tight = is_short and not dividend.is_number and space <= 0
        is_under = not first.type.is_scalar or (is_tight and rest.type.is_scalar)
        if not is_under and rest.type.is_scalar and not is_coefficient:
            is_under = self.typer.prefers_first(f"how much of `{self.written()}` is divided by") == is_short
        if is_under:
            return shapes.over(dividend, shapes.times(first, rest))
        return shapes.times(shapes.over(dividend, first), rest)

    def unit(self) -> Term:
        """One factor, with the arguments or the operand that it takes."""
        node = self.take()
        base, attached = peel(node)
        if base.kind == "operator":
            return binders.operator(self, node)
        if name := stem(base):
            return uses.declared(self, name, attached) or known.name(self, name, attached)
        if base.kind == "function":
            return functions.applied(self, base.text, attached)
        if base.kind == "number" and base.text == "1" and (found := known.indicator(self, attached)):
            return found
        if node.text == r"\frac" and (found := derivatives.quotient(self, node)):
            return found
        if base.kind == "bracket" and attached:
            return brackets.scripted(self.typer, base, attached)
        return scripts.attach(self.typer, self.typer.atom(base), attached)


def _multiplied(terms: list[Term]) -> Term:
    """From the left, except that `x^T y` inside a longer product is a number and may scale anything."""
    result = terms[0]
    at = 1
    while at < len(terms):
        factor, end = terms[at], at + 1
        if not shapes.fit(result, factor) and factor.type.kind == "matrix":
            while end < len(terms) and not factor.type.is_scalar and shapes.fit(factor, terms[end]):
                factor, end = shapes.times(factor, terms[end]), end + 1
            if not factor.type.is_scalar:
                factor, end = terms[at], at + 1
        result, at = shapes.times(result, factor), end
    return result


def _joined(a: Term, sign: str, b: Term) -> Term:
    if sign == r"\bullet" or (sign == r"\cdot" and a.type.is_vector and b.type.is_vector):
        return shapes.inner_product(a, b)
    if sign == r"\odot":
        shapes.strictly(ops.eq, a, b)
        return shapes.by_entries(*shape(a), lambda i, j: ops.entry(a, i, j) * ops.entry(b, i, j), a, b)
    if sign in (r"\times", "*") and a.type.is_vector and b.type.is_vector:
        raise unknown_notation(sign, "between two vectors has several meanings")
    if a.type.kind == b.type.kind == "set" and a is b:
        return ops.cube(a, 2)
    return shapes.times(a, b)
