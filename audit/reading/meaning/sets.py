"""Sets: those known by name, intervals, ranges, lists, and those given by a condition."""

from __future__ import annotations

from typing import TYPE_CHECKING

from audit.reading.formulas import Node
from audit.reading.meaning import binders, ellipses, indices, scripts, shapes
from audit.reading.meaning.clauses import Script, arguments_in, spelled
from audit.reading.meaning.questions import Question, unknown_notation
from audit.terms import ONE, ZERO, Term, matrix_type, ops

if TYPE_CHECKING:
    from audit.reading.meaning.products import Factors
    from audit.reading.meaning.typer import Typer

_POSITIVE, _NONNEGATIVE = ops.open_interval(0, ops.INFINITY), ops.right_open_interval(0, ops.INFINITY)
_NUMBERS = {
    rf"\{font}{{{letter}}}{suffix}": numbers
    for font in ("mathbb", "mathbf")
    for letter, suffixes, numbers in [
        ("R", [""], ops.REALS),
        ("R", ["_+", "^+", r"_{\ge 0}", r"^{\ge 0}"], _NONNEGATIVE),
        ("R", ["_{++}", "^{++}", "_{> 0}", "^{> 0}", "_+^*", "^*_+", "^+_*", "_*^+"], _POSITIVE),
        ("Z", [""], ops.INTEGERS),
        ("Z", ["_{> 0}", r"_{\ge 1}", "_{++}", "^+"], ops.NATURALS),
        ("Z", [r"_{\ge 0}", "_+"], ops.NATURALS_0),
        ("N", ["", "^*", "_*", "_+", "^+", "_{> 0}", r"_{\ge 1}", "_{1}"], ops.NATURALS),
        ("N", ["_{0}", r"_{\ge 0}"], ops.NATURALS_0),
    ]
    for suffix in suffixes
}
_CONES = {
    font + suffix: cone
    for font in (r"\mathbb{S}", r"\mathbf{S}", r"\mathcal{S}")
    for suffix, cone in [
        ("", ops.symmetric_matrices),
        ("_+", ops.semidefinite_matrices),
        ("_{++}", ops.definite_matrices),
    ]
}
INTERVALS = dict(zip(("[ ]", "( )", "( ]", "[ )"), ops.INTERVALS, strict=True))


def named(factors: Factors, name: str, attached: list[Script]) -> Term | None:
    typer = factors.typer
    for count in (1, 0):
        if numbers := _NUMBERS.get(spelled(name, attached[:count])):
            return scripts.attach(typer, numbers, attached[count:])
    if name in _CONES and [kind for kind, _ in attached] == ["sup"] and attached[0][1].kind != "sum":
        return _CONES[name](typer.term(attached[0][1].factors[0]))
    if name in _CONES and [kind for kind, _ in attached] == ["sup"] and str(attached[0][1]).endswith(" - 1"):
        x = typer.new("x", matrix_type(indices.tidy(typer.term(attached[0][1]) + 1), ONE))
        return ops.set_builder(x, ops.everything(x.type), ops.eq(ops.norm(x), 1))
    if name == r"\mathrm{simplex}" and (found := factors.enclosed("( )")):
        return ops.simplex(typer.term(found[0]))
    return None


def region(typer: Typer, node: Node) -> Term:
    """A node that stands where a set must: here `(a, b)` is an interval, `[n]` a range and `\\Delta_n` the simplex."""
    if node.kind == "bracket" and node.children:
        ends = arguments_in(node.children[0]) if ";" in str(node) else node.children[0].items
        if node.text in INTERVALS and len(ends) == 2:
            return INTERVALS[node.text](*map(typer.term, ends))
        if node.text in ("[ ]", r"\llbracket \rrbracket"):
            ends = ends[0].children[::2] if ends[0].kind == "given" else ends
            return ops.positions(typer.term(ends[0])) if len(ends) == 1 else listed(typer, _through(ends))
        if node.text in ("( )", "{ }"):
            return region(typer, node.children[0])
    if node.kind == "subsets":
        return ops.finite_subsets(region(typer, node.children[0]))
    if node.kind == "functions":
        return ops.functions(*(region(typer, side) for side in node.children))
    if node.kind == "sup" and node.children[0].kind == "bracket":
        return scripts.attach(typer, region(typer, node.children[0]), [("sup", node.children[1])])
    if node.kind == "sum" and all(sign.text not in "+-" for sign in node.children[1::2]):
        left = Node.over("sum", *node.children[:-2]) if node.children[3:] else node.children[0]
        return combined(node.children[-2].text, region(typer, left), region(typer, node.children[-1]))
    result = _simplex(typer, node) or typer.term(node)
    if result.type.kind != "set":
        raise Question(f"`{node}` stands where a set is needed, and is not declared as one")
    return result


def _through(ends: tuple[Node, ...]) -> tuple[Node, ...]:
    return (ends[0], Node("dots"), ends[1]) if len(ends) == 2 else ends


def _simplex(typer: Typer, node: Node) -> Term | None:
    """`\\Delta_n`, `\\Delta^n`, `\\Delta(n)` and `\\Delta^{n-1}` all have n entries."""
    head, *rest = node.factors
    if head.base.text not in (r"\Delta", r"\triangle") or len(rest) + len(head.children) // 2 != 1:
        return None
    types = [
        typer.symbol(entry).type for entry in typer.scope.visible(head.base.text).values() if entry.main.kind == "free"
    ]
    if any("set" in (type.kind, *(part.kind for part in type.parts)) for type in types):
        return None
    size = head.children[1] if head.children else rest[0].inside("( )") or rest[0]
    if size.kind == "sum" and [part.text for part in size.children[1:]] == ["-", "1"]:
        size = size.children[0]
    return ops.simplex(typer.term(size.inside("[ ]") or size))


def combined(sign: str, a: Term, b: Term) -> Term:
    if (sign, a, b) == (r"\cup", ops.NATURALS, ops.finite_set(ZERO)):
        return ops.NATURALS_0
    operators = {r"\cup": ops.union, r"\cap": ops.intersection, r"\setminus": ops.difference}
    if sign not in operators:
        raise unknown_notation(sign)
    return operators[sign](a, b)


def listed(typer: Typer, items: tuple[Node, ...]) -> Term:
    """`\\{a, b, c\\}`, `\\{1, \\dots, n\\}` or `\\{0, 1, \\dots\\}`."""
    items = tuple(
        part for item in items for part in (item.factors if Node("dots", r"\dots") in item.factors else [item])
    )
    if not any(item.kind == "dots" for item in items):
        members = [typer.term(item) for item in items]
        return ops.finite_set(*(shapes.alike(member, max(members, key=lambda m: m.size))[0] for member in members))
    run = ellipses.run_of(typer, items)
    if run.before or run.after or run.pattern is not run.variable:
        raise Question(f"only consecutive integers can be listed with dots in a set, not `{Node.over('list', *items)}`")
    return run.domain


def selected(typer: Typer, content: Node) -> Term:
    """`\\{x \\in S : condition\\}`."""
    if len(content.children) < 3 or content.children[0].kind not in ("chain", "name"):
        raise unknown_notation(rf"\{{{content}\}}", r"is not of the form `\{x \in S : condition\}`")
    variables, _ = binders.ranged(typer, content, lambda inner: ZERO)
    if len(variables) != 1:
        raise unknown_notation(rf"\{{{content}\}}", "has more than one variable")
    return variables[0].domain


def value(typer: Typer, node: Node) -> Term:
    """The right side of a definition, where `[a, b]` and `\\mathbb{R}^d` are values too."""
    content = node.base.inside("[ ]", "[ )", "( ]")
    is_set = content and (
        (content.kind == "list" and len(content.children) == 2 and not node.scripts()[1])
        or (node.inside("[ ]") and content.kind == "name")
    )
    return region(typer, node) if is_set else typer.term(node)
