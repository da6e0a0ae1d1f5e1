"""Integrals over an interval or a set."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from audit.reading.formulas import Node
from audit.reading.meaning import indices, sets
from audit.reading.meaning.questions import Question
from audit.terms import ONE, Term, ops

if TYPE_CHECKING:
    from audit.reading.meaning.products import Factors
    from audit.reading.meaning.typer import Typer


def integral(factors: Factors, below: Node | None, above: Node | None) -> Term:
    typer = factors.typer
    name, nodes = _integrand(factors)
    if below is None:
        raise Question("an integral has no limits", r"Give them, as in `read \int as \int_{-\infty}^\infty`.")
    ends = (typer.term(below), typer.term(above)) if above else None
    region = _interval(*ends) if ends else sets.region(typer, below)
    x = typer.new(name, region.type.element)
    body = typer.binding({name: x}).term(Node.over("product", *nodes)) if nodes else ONE
    if ends is None or _is_plainly_ordered(typer, *ends):
        return ops.integral(x, region, body)
    return ops.if_else(ops.le(*ends), ops.integral(x, region, body), -ops.integral(x, _interval(*ends[::-1]), body))


def _integrand(factors: Factors) -> tuple[str, list[Node]]:
    """Take the factors up to this integral's `dx`, which may also stand over a fraction."""
    nodes, inner = list(factors.rest), 0
    for i, node in enumerate(nodes):
        inner += node.base.text == r"\int"
        top = list(node.children[0].factors) if node.text == r"\frac" else []
        if _is_differential(nodes[i : i + 2]) and (inner := inner - 1) < 0:
            factors.at += i + 2
            return nodes[i + 1].text, [n for n in nodes[:i] if n is not nodes[i - 1] or n.kind != "sign"]
        if _is_differential(top[-2:]) and not any(_is_differential(nodes[j : j + 2]) for j in range(i, len(nodes))):
            factors.at += i + 1
            numerator = Node.over("product", *top[:-2]) if top[2:] else Node("number", "1")
            return top[-1].text, [*nodes[:i], Node.over("fraction", numerator, node.children[1], text=r"\frac")]
    raise Question(f"the integral in `{factors.written()}` has no `dx`", "Write it, with brackets around a sum.")


def _is_differential(nodes: Sequence[Node]) -> bool:
    return len(nodes) == 2 and nodes[0] == Node("name", "d") and nodes[1].kind == "name" and nodes[1].text != "d"


def _interval(low: Term, high: Term) -> Term:
    brackets = f"{'(' if ops.is_infinite(low) else '['} {')' if ops.is_infinite(high) else ']'}"
    return sets.INTERVALS[brackets](low, high)


def _is_plainly_ordered(typer: Typer, low: Term, high: Term) -> bool:
    """Whether the declared lower ends of the symbols show that `low` is at most `high`."""
    if low is -ops.INFINITY or high is ops.INFINITY:
        return True
    total = Fraction(0)
    for atom, weight in indices.affine(high - low).items():
        least = ONE if atom in (ONE, ops.PI, ops.E) else typer.scope.symbols.least(atom)
        if least is None or (weight < 0 and atom is not ONE):
            return False
        total += weight * least.rational
    return total >= 0
