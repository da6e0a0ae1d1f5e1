"""What brackets and tables stand for: norms, inner products, tuples, matrices, cases."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import TYPE_CHECKING

from audit.reading.formulas import Node
from audit.reading.meaning import chance, ellipses, scripts, sets, shapes
from audit.reading.meaning.clauses import Script, arguments_in
from audit.reading.meaning.indices import tidy
from audit.reading.meaning.questions import Circular, Question, unknown_notation
from audit.terms import BOOL, INTEGER, ONE, ZERO, Term, fresh, matrix_type, number, ops

if TYPE_CHECKING:
    from audit.reading.meaning.typer import Typer

_NORM, _ANGLES = r"\| \|", r"\langle \rangle"
_MATRIX_NORMS: dict[str, Callable[[Term], Term]] = {
    **dict.fromkeys(("2", "op", "sp", r"2 \to 2"), ops.spectral_norm),
    **dict.fromkeys(("F", "Fro", "fro", "HS"), ops.frobenius_norm),
    **dict.fromkeys(("*", "nuc", r"\tr"), ops.nuclear_norm),
}


def enclosed(typer: Typer, node: Node) -> Term:
    if not node.children:
        raise unknown_notation(node, "is empty")
    content = node.children[0]
    match node.text:
        case r"\{ \}" if content.kind == "given" and content.children[0].items[0].kind != "quantifier":
            return sets.selected(typer, content)
        case "( )" | "[ ]" | "{ }" | r"\{ \}" if chance.is_statement(content) or content.kind == "given":
            return typer.formula(content)
        case r"\llbracket \rrbracket" if chance.is_statement(content):
            return ops.indicator(typer.formula(content))
        case r"\{ \}":
            return sets.listed(typer, content.items) if content.kind == "list" else _braced(typer, content)
        case "( )" if content.kind == "list":
            return _tuple(typer, content.items)
        case "( ]" | "[ )" | "[ ]" | r"\llbracket \rrbracket" if content.kind == "list":
            return sets.region(typer, node)
        case "( )" | "[ ]" | "{ }":
            return typer.term(content)
        case "| |":
            return _modulus(typer.term(content))
        case r"\| \|":
            return _norm(typer, typer.term(content), None)
        case r"\lfloor \rfloor" | r"\lceil \rceil":
            return (ops.floor if "floor" in node.text else ops.ceiling)(typer.term(content))
        case r"\langle \rangle" if len(arguments_in(content)) == 2:
            return shapes.inner_product(*map(typer.term, arguments_in(content)))
    raise unknown_notation(node)


def _braced(typer: Typer, content: Node) -> Term:
    """Braces around one number or name are a set; around anything longer they only group."""
    term = typer.term(content)
    return ops.finite_set(term) if content.base.kind in ("name", "number") and term.type != BOOL else term


def scripted(typer: Typer, bracket: Node, attached: list[Script]) -> Term:
    kind, script = attached[0]
    content = bracket.children[0] if bracket.children else bracket
    if kind == "sub" and bracket.text in (_NORM, "| |") and script.text != "+":
        return scripts.attach(typer, _norm(typer, typer.term(content), script), attached[1:])
    if kind == "sub" and bracket.text == _ANGLES and len(content.items) == 2:
        a, b = map(typer.term, content.items)
        weighted = b if _label(script) in ("F", "2") and not typer.knows("F") else shapes.times(typer.term(script), b)
        return scripts.attach(typer, shapes.inner_product(a, weighted), attached[1:])
    if bracket.text in ("( )", "[ ]") and content.kind == "list" and script.text in (r"\top", "T"):
        return scripts.attach(typer, _tuple(typer, content.items), attached[1:])
    return scripts.attach(typer, typer.term(bracket), attached)


def _label(script: Node) -> str:
    if script.kind == "sub" and script.base.text == r"\ell":
        return _label(script.children[1])
    return (script.text if script.kind == "text" else str(script)).removeprefix(r"\mathrm{").removesuffix("}")


def _modulus(x: Term) -> Term:
    if x.type.kind == "matrix":
        meant = rf"\|{x}\|" if x.type.is_vector else rf"\det({x})"
        question = Question(f"`|{x}|` has several meanings for a vector or a matrix", "say what else it means.")
        raise question.suggesting(f"read |{x}| as {meant}")
    return ops.cardinality(x) if x.type.kind == "set" else ops.absolute(x)


def _norm(typer: Typer, x: Term, script: Node | None) -> Term:
    label = _label(script) if script else "2"
    if x.type.kind == "matrix" and x.type.sizes[0].is_number and x.T.type.is_vector:
        x = x.T
    if x.type.kind == "matrix" and not x.type.is_vector:
        if label in ("1", r"\infty", r"\max", "max"):
            return _norm_by_entries(typer, x, label)
        if label not in _MATRIX_NORMS:
            raise unknown_notation(rf"\|{x}\|_{{{script}}}", "is not a matrix norm that I know")
        return _MATRIX_NORMS[label](x)
    if script is None or label == "2" or (label in ("F", "op") and not typer.knows(label)):
        return ops.absolute(x) if x.type.is_scalar else ops.norm(x)
    if script.kind == "mark":
        question = Question(rf"`\|#1\|_{{{script}}}` depends on a norm that is not named", "name another norm there.")
        raise question.suggesting(rf"read \|#1\|_{{{script}}} as \|#1\|_2")
    order = typer.term(script.children[1] if script.kind == "sub" and script.base.text == r"\ell" else script)
    if order.type.kind == "matrix":
        weight = shapes.alike(order, x * x.T)[0]
        return shapes.strictly(ops.weighted_norm, x, weight)
    if order is ZERO and x.type.is_vector:
        return ops.over_entries(ops.total, x, lambda entry: ops.indicator(ops.ne(entry, 0)))
    if x.type.is_scalar:
        raise unknown_notation(rf"\|{x}\|_{{{script}}}", "is the norm of a number")
    return ops.max_norm(x) if order is ops.INFINITY else ops.one_norm(x) if order is number(1) else ops.p_norm(x, order)


def _norm_by_entries(typer: Typer, a: Term, label: str) -> Term:
    """The 1-norm and the ∞-norm of a matrix are its operator norms for some authors, and entrywise for others."""
    i, j = typer.new("i", INTEGER), typer.new("j", INTEGER)
    ranges = [(i, ops.positions(a.type.sizes[0])), (j, ops.positions(a.type.sizes[1]))]
    outer, inner = ranges[::-1] if label == "1" else ranges
    size = ops.absolute(ops.entry(a, i, j))
    if "max" not in label and typer.prefers_first(f"whether the {label}-norm of `{a}` is an operator norm"):
        return ops.maximum(*outer, ops.total(*inner, size))
    binder = ops.total if label == "1" else ops.maximum
    return binder(*outer, binder(*inner, size))


def _tuple(typer: Typer, items: tuple[Node, ...]) -> Term:
    """A vector by its entries. Since it is written as a row, `(a, b)^\\top` is the same vector."""
    if not any(item.kind == "dots" for item in items):
        return ops.stack(*map(typer.term, items))
    run = ellipses.run_of(typer, items)
    if run.before or run.after:
        raise Question(f"the entries `{Node.over('list', *items)}` follow no one pattern")
    return ops.tabulate(run.variable, run.domain, run.pattern)


def table(typer: Typer, node: Node) -> Term:
    if node.text.endswith("cases"):
        return _cases(typer, node)
    rows = [[typer.term(cell) for cell in row.children] for row in node.children]
    if len({len(row) for row in rows}) > 1:
        raise Question(f"the rows of `{node}` differ in length")
    if all(cell.type.is_scalar for row in rows for cell in row):
        matrix = ops.stack(*(row[0] if len(row) == 1 else ops.stack(*row).T for row in rows))
    else:
        matrix = _in_blocks(rows)
    return ops.det(matrix) if node.text == "vmatrix" else matrix


def _in_blocks(rows: list[list[Term]]) -> Term:
    """A block 0 or I takes the size of its row and its column."""
    heights = [_block_size(row, 0) for row in rows]
    widths = [_block_size(column, 1) for column in zip(*rows, strict=True)]

    def value(i: Term, j: Term) -> Term:
        def cell(r: int, c: int, i: Term, j: Term) -> Term:
            block, wanted = shapes.alike(rows[r][c], fresh("B", matrix_type(heights[r], widths[c])))
            shapes.strictly(ops.eq, block, wanted)
            return block if block.type.is_scalar else ZERO if block.op is ops.zeros else ops.entry(block, i, j)

        return _located(i, heights, lambda r, i: _located(j, widths, lambda c, j: cell(r, c, i, j)))

    total = [tidy(reduce(ops.add, sizes)) for sizes in (heights, widths)]
    return shapes.by_entries(total[0], total[1], value, *(block for row in rows for block in row))


def _block_size(blocks: Sequence[Term], axis: int) -> Term:
    sizes = [block.type.sizes[axis] if block.type.sizes else ONE for block in blocks if block is not ZERO]
    if not (size := next((size for size in sizes if not shapes.is_unsized(size)), None)):
        raise Question("nothing gives the size of a block of the matrix", "Write it, as in `I_d`.")
    return size


def _located(position: Term, sizes: list[Term], value: Callable[[int, Term], Term], block: int = 0) -> Term:
    """`value` of the block in which the position lies, and of the position within it."""
    here = value(block, ONE if sizes[block] is ONE else position)
    if block == len(sizes) - 1:
        return here
    return ops.if_else(
        ops.le(position, sizes[block]), here, _located(tidy(position - sizes[block]), sizes, value, block + 1)
    )


def _cases(typer: Typer, node: Node) -> Term:
    """Where no case applies the value is undefined."""
    rows: list[tuple[Term, Term]] = []
    for row in node.children:
        if len(row.children) != 2:
            raise Question(f"the case `{row}` is not a value and a condition", "Write it as `value & condition`.")
        written, when = row.children
        otherwise = when.kind == "text" and when.text.lower().startswith(("else", "other", "o.w", "o/w"))
        try:
            rows.append((ops.TRUE if otherwise else typer.formula(when), typer.term(written)))
        except Circular:
            if not typer.attempt.sketch or (row is node.children[-1] and not rows):
                raise
            typer.attempt.skipped = True
    condition, result = rows[-1]
    if condition is not ops.TRUE and not typer.attempt.sketch:
        result = ops.if_else(condition, result, result / 0)
    for condition, value in reversed(rows[:-1]):
        result = ops.if_else(condition, *shapes.alike(value, result))
    return result


def combined(sign: str, a: Term, b: Term) -> Term:
    """An operation that is written between its operands like a sum."""
    if a.type == b.type == BOOL and sign in (r"\cap", r"\wedge", r"\cup", r"\vee", r"\setminus"):
        join = ops.disjunction if sign in (r"\cup", r"\vee") else ops.conjunction
        return join(a, ops.negation(b) if sign == r"\setminus" else b)
    if sign in (r"\wedge", r"\vee"):
        return (ops.lesser if sign == r"\wedge" else ops.greater)(a, b)
    return a - b * ops.floor(a / b) if sign == r"\bmod" else sets.combined(sign, a, b)
