"""Dots: the pattern that leads from the term before them to the term after."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

from audit.reading.formulas import Node
from audit.reading.meaning import shapes
from audit.reading.meaning.indices import affine, offset, shifted, tidy
from audit.reading.meaning.questions import Question
from audit.terms import INTEGER, ONE, ZERO, Term, ops, rewrite

if TYPE_CHECKING:
    from audit.reading.meaning.typer import Typer


class Run(NamedTuple):
    """The terms `before`, then `pattern` for each value of the variable, then the terms `after`."""

    before: list[Term]
    variable: Term
    domain: Term
    pattern: Term
    after: list[Term]


def written_out(typer: Typer, nodes: Sequence[Node], signs: Sequence[str]) -> Term:
    """A sum or a product with dots in it."""
    at = next(i for i, node in enumerate(nodes) if node.kind == "dots")
    around = set(signs[max(at - 1, 0) : at + 1])
    if around not in ({"+"}, {"-"}, {r"\cdot"}) or not set(signs) <= {"+", "-", r"\cdot"}:
        raise _no_pattern(nodes)
    negated = [
        Node.over("signed", n, text="-") if s == "-" and n.kind != "dots" else n
        for s, n in zip(["+", *signs], nodes, strict=True)
    ]
    run = run_of(typer, negated)
    binder, join = (ops.product, shapes.times) if around == {r"\cdot"} else (ops.total, shapes.plus)
    return reduce(join, [*run.before, binder(run.variable, run.domain, run.pattern), *run.after])


def run_of(typer: Typer, nodes: Sequence[Node]) -> Run:
    dots = [i for i, node in enumerate(nodes) if node.kind == "dots"]
    if len(dots) != 1 or not dots[0]:
        raise _no_pattern(nodes)
    before, after = ([typer.term(node) for node in part] for part in (nodes[: dots[0]], nodes[dots[0] + 1 :]))
    variable = typer.new("i", INTEGER)
    endless = not after or after[0] is ops.INFINITY
    if endless and len(before) == 1 and before[0].type == INTEGER:
        return Run([], variable, ops.integer_range(before[0], ops.INFINITY), variable, [])
    if endless and len(before) < 2:
        raise _no_pattern(nodes)
    last = before.pop() if endless else after.pop(0)
    holes: list[tuple[Term, Term]] = []
    pattern = _generalised(before.pop(), last, variable, holes)
    if pattern is None or not holes or (endless and offset(*holes[0]) != -1):
        raise _no_pattern(nodes)
    low, high = holes[0]
    falling = not low.is_number and (high.is_number or (offset(low, high) or 0) > 0)
    step = -1 if falling else 1
    while before and _at(pattern, variable, low - step) is _plain(before[-1]):
        low = tidy(low - step)
        before.pop()
    while after and not endless and _at(pattern, variable, high + step) is _plain(after[0]):
        high = tidy(high + step)
        after.pop(0)
    if before and _resembles(before[-1], _at(pattern, variable, low), variable):
        raise _no_pattern(nodes)
    ends = (high, low) if falling else (low, ops.INFINITY if endless else high)
    return Run(before, variable, ops.integer_range(*ends), pattern, [] if endless else after)


def _generalised(first: Term, last: Term, variable: Term, holes: list[tuple[Term, Term]]) -> Term | None:
    """The term that is `first` at one value of the variable and `last` at another; `holes[0]` gets those values."""
    if first is last:
        return first
    if first.type == last.type == INTEGER and first.op is not ops.apply and _is_counter(last):
        holes.append((first, last))
        for sign in (1, -1):
            rest = tidy(first - sign * holes[0][0])
            if offset(rest, tidy(last - sign * holes[0][1])) == 0:
                return tidy(sign * variable + rest)
        return None
    if last.op is ops.power and first in (last.args[0], ONE):
        first = ops.power(last.args[0], 0 if first is ONE else 1)
    elif first.is_number and last.is_number and first.rational.numerator == last.rational.numerator:
        first, last = (ops.div(x.rational.numerator, x.rational.denominator) for x in (first, last))
    elif last.op is ops.div and first.is_number and last.args[0].is_number and first is not ZERO:
        first = ops.div(last.args[0], shapes.over(last.args[0], first))
    if first.op is not last.op or not first.args or len(first.args) != len(last.args) or first.op.binds:
        return None
    parts = [_generalised(a, b, variable, holes) for a, b in zip(first.args, last.args, strict=True)]
    return None if None in parts else first.op(*(part for part in parts if part))


def _is_counter(term: Term) -> bool:
    return all(atom is ONE or (abs(weight) == 1 and atom.op is not ops.power) for atom, weight in affine(term).items())


def _at(pattern: Term, variable: Term, value: Term) -> Term:
    return _plain(shifted(pattern, {variable: tidy(value)}))


def _plain(term: Term) -> Term:
    """The term as one writes an early member of a run: `q` for q^1, `1` for q^0 and for 1/1."""

    def rule(part: Term) -> Term:
        if part.op is ops.power and (part.args[1] in (ZERO, ONE) or part.args[0] is ONE):
            return part.args[0] if part.args[1] is ONE else ONE
        if part.op is ops.mul and part.args[0] is ONE:
            return part.args[1]
        if part.op is ops.div and part.args[1] is ONE:
            return part.args[0]
        return shapes.over(*part.args) if part.op is ops.div else part

    return rewrite(term, rule)


def _resembles(earlier: Term, first: Term, variable: Term) -> bool:
    """Whether an earlier term looks like a member of the run, so that its step is not 1."""
    return (earlier.is_number and first.is_number) or _generalised(earlier, first, variable, []) is not None


def _no_pattern(nodes: Sequence[Node]) -> Question:
    written = ", ".join(map(str, nodes))
    return Question(
        f"the dots in `{written}` follow no pattern that I can be sure of", r"Write it with `\sum` or `\prod`."
    )
