"""What a subscript or a superscript does to a value: entries, powers, transposes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from audit.reading.formulas import Node, mentioned
from audit.reading.meaning import shapes, usage
from audit.reading.meaning.clauses import Script, split_indices
from audit.reading.meaning.questions import Question, unknown_notation
from audit.terms import BOOL, INTEGER, ONE, Term, fresh, ops

if TYPE_CHECKING:
    from audit.reading.meaning.typer import Typer

_TRANSPOSES = (r"\top", r"\mathrm{T}", r"\mathrm{t}", "'")


def attach(typer: Typer, term: Term, scripts: Sequence[Script]) -> Term:
    for i, (kind, script) in enumerate(scripts):
        if script.kind == "mark" and script.text in "+-" and term.type.is_scalar:
            term = ops.greater(term if script.text == "+" else -term, 0)
        elif kind == "sub":
            term = _subscripted(typer, term, script, scripts[i + 1 :])
        elif kind == "sup":
            term = _superscripted(typer, term, script)
        elif script.text == "!" and [later.text for _, later in scripts[i + 1 : i + 2]] == ["!"]:
            return attach(typer, _double_factorial(term, scripts[i + 2 :]), scripts[i + 2 :])
        elif script.text == "!":
            term = shapes.bounded(ops.factorial(term)) if term.type.kind == "integer" else ops.gamma(term + 1)
        elif script.text == r"\%":
            term = term / 100
        else:
            raise unknown_notation(f"{term}{script}")
    return term


def _double_factorial(n: Term, later: Sequence[Script]) -> Term:
    """As (n+1)! / (n+1)!!, which has a value just where n!! does: from -1 on."""
    if n.type != INTEGER or (later and later[0][1].text == "!"):
        raise Question("only a double factorial of an integer is understood", "Write it as a product.")
    j = fresh("j", INTEGER, n)
    following = ops.product(j, ops.integer_range(1, ops.ceiling((n + 1) / 2)), n + 3 - 2 * j)
    return shapes.bounded(ops.factorial(n + 1)) / following


def _subscripted(typer: Typer, term: Term, script: Node, later: Sequence[Script]) -> Term:
    if later and term.type.kind == "matrix" and not term.type.is_vector and later[0][1].kind in ("signed", "mark"):
        upper = later[0][1]
        if upper.start < script.start or not typer.prefers_first(f"whether `{upper}` acts on the entry or the matrix"):
            raise Question(f"it is unclear whether `{upper}` acts on the matrix or its entry", "Add parentheses.")
    return entry(typer, term, split_indices(script) if _is_full_matrix(term) else script.items)


def _is_full_matrix(term: Term) -> bool:
    return term.type.kind == "matrix" and ONE not in term.type.sizes


def entry(typer: Typer, term: Term, indices: Sequence[Node]) -> Term:
    if len(indices) == 1 and _is_full_matrix(term) and indices[0].kind == "number" and len(indices[0].text) == 2:
        indices = [Node("number", digit) for digit in indices[0].text]
    if term.type.kind != "matrix" or len(indices) != 1 + _is_full_matrix(term):
        written = f"{term}_{{{', '.join(map(str, indices))}}}"
        fix = rf"Declare it, as in `let {written} \in \mathbb{{R}} for …`, or say `read {written} as …`."
        raise Question(f"`{written}` is not declared, and is no entry of `{term}`", fix, symbol=written)
    if _is_full_matrix(term) and [index.text for index in indices].count(":") == 1:  # a dot may mean a total
        return _line_of(typer, term, *indices)
    places = [typer.index(index) for index in indices]
    if len(places) == 1:
        places = [places[0], ONE] if term.type.is_vector else [ONE, places[0]]
    return ops.entry(term, *places)


def _line_of(typer: Typer, matrix: Term, row: Node, column: Node) -> Term:
    """A column, or a row, which some authors stand upright."""
    rows, columns = matrix.type.sizes
    place = typer.index(column if row.kind == "blank" else row)
    if row.kind == "blank":
        return shapes.by_entries(rows, ONE, lambda i, _: ops.entry(matrix, i, place), matrix, place)
    upright = shapes.by_entries(columns, ONE, lambda j, _: ops.entry(matrix, place, j), matrix, place)
    return upright.T if typer.prefers_first(f"whether a row of `{matrix}` lies flat") else upright


def _superscripted(typer: Typer, term: Term, script: Node) -> Term:
    if term.type == BOOL and script.text in ("c", "C", r"\complement", r"\mathrm{c}", r"\mathrm{C}"):
        return ops.negation(term)
    if term.type.kind == "set":
        return _set_power(typer, term, script)
    inverted = script.kind == "signed" and script.text == "-"
    mark = script.children[0] if inverted else script
    if inverted and mark.text == "T" and term.type.kind == "matrix":
        mark = Node("mark", r"\top")
    if (mark.kind == "text" and mark.text == "T") or mark.text in _TRANSPOSES or _is_transposing(typer, term, mark):
        if mark.text == "'" and term.type.is_scalar:
            raise unknown_notation(f"({term})'")
        return shapes.strictly(ops.inverse, term).T if inverted else term.T
    return shapes.raised(term, typer.term(script))


def _is_transposing(typer: Typer, term: Term, mark: Node) -> bool:
    """A plain T transposes, unless T is a number and the base has powers."""
    if mark != Node("name", "T") or term.type.kind != "matrix":
        return False
    if term.type.sizes[0] is not term.type.sizes[1] or not typer.knows("T"):
        return True
    parts = list(usage.parts(typer.attempt.nodes))
    question = f"whether `({term})^T` is a transpose or a power"
    if any(part.text == r"\top" for part in parts):
        return not typer.prefers_first(question)
    counts_steps = any(part.kind == "sub" and part.children[1] == mark for part in parts)
    has_powers = any(part.kind == "sup" and part.children[1] == mark and _is_number(typer, part) for part in parts)
    return not (has_powers or (counts_steps and term.op is ops.add)) or typer.prefers_first(question)


def _is_number(typer: Typer, power: Node) -> bool:
    """Whether the base of a power has no vector or matrix in it."""
    entries = [entry for name in mentioned(power.children[0]) for entry in typer.scope.visible(name).values()]
    return power.base.kind != "operator" and not any(next(typer.symbol(e).type.dimensions(), None) for e in entries)


def _set_power(typer: Typer, entries: Term, script: Node) -> Term:
    sizes = [factor for factor in script.factors if factor.text != r"\times"]
    if len(sizes) == 2 and len(script.factors) == 3:
        space = ops.matrices(*map(typer.term, sizes))
        if entries is ops.REALS:
            return space
        x, i, j = typer.new("X", space.type.element), typer.new("i", ONE.type), typer.new("j", ONE.type)
        row = ops.forall(j, ops.positions(space.args[1]), ops.membership(ops.entry(x, i, j), entries))
        return ops.set_builder(x, space, ops.forall(i, ops.positions(space.args[0]), row))
    size = typer.term(script)
    return entries if size is ONE else ops.matrices(size, 1) if entries is ops.REALS else ops.cube(entries, size)
