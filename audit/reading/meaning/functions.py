"""The standard functions, and how much of what follows one is its argument."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from audit.reading.formulas import Node
from audit.reading.meaning import chance, derivatives, scripts, shapes, uses
from audit.reading.meaning.clauses import ARGUMENT_BRACKETS, Script, peel, spelled
from audit.reading.meaning.questions import unknown_notation
from audit.terms import INTEGER, ONE, REAL, Term, fresh, ops
from audit.terms.ops.signatures import shape, square

if TYPE_CHECKING:
    from audit.reading.meaning.products import Factors
    from audit.reading.meaning.typer import Typer


def _logarithm(x: Term) -> Term:
    return ops.matrix_log(x) if x.type.kind == "matrix" else ops.log(x)


def _arcsine(x: Term) -> Term:
    return 2 * ops.arctan(x / (1 + ops.sqrt(1 - x**2)))


def _of_square(operator: Callable[[Term], Term]) -> Callable[[Term], Term]:
    return lambda x: x if x.type.is_scalar else shapes.strictly(operator, x)


def _diagonal(a: Term) -> Term:
    if a.type.is_vector:
        return ops.diagonal(a)
    i = fresh("i", INTEGER, a)
    return ops.tabulate(i, ops.positions(square(a).sizes[0]), ops.entry(a, i, i))


def _least_singular_value(a: Term) -> Term:
    rows, columns = shape(a)
    tall, wide = (ops.sqrt(ops.lambda_min(gram)) for gram in (a.T * a, a * a.T))
    return tall if rows is columns else ops.if_else(ops.le(columns, rows), tall, wide)


_OF_MATRICES: dict[str, Callable[[Term], Term]] = {
    r"\det": _of_square(ops.det),
    r"\tr": _of_square(ops.trace),
    r"\logdet": lambda x: ops.log(_of_square(ops.det)(x)),
    r"\rank": ops.rank,
    r"\lambda_{\max}": _of_square(ops.lambda_max),
    r"\lambda_{\min}": _of_square(ops.lambda_min),
    r"\sigma_{\max}": ops.spectral_norm,
    r"\sigma_{\min}": _least_singular_value,
}
_FUNCTIONS: dict[str, Callable[[Term], Term]] = {
    **_OF_MATRICES,
    **{rf"\{op.name}": op for op in (ops.sin, ops.cos, ops.tan, ops.arctan, ops.sinh, ops.cosh, ops.tanh)},
    r"\log": _logarithm,
    r"\exp": shapes.exponential,
    r"\sign": ops.signum,
    r"\diag": _diagonal,
    r"\Gamma": ops.gamma,
    r"\arcsin": _arcsine,
    r"\arccos": lambda x: ops.PI / 2 - _arcsine(x),
    r"\cot": lambda x: ops.cos(x) / ops.sin(x),
    r"\coth": lambda x: ops.cosh(x) / ops.sinh(x),
    r"\erf": lambda x: 1 - ops.erfc(x),
    r"\mathrm{erfc}": ops.erfc,
}


def is_applied(factors: Factors, name: str) -> bool:
    """Whether a name such as `\\lambda_{\\min}` or `\\Gamma` stands here as a function."""
    return (
        name in _FUNCTIONS
        and factors.is_adjacent
        and (name in _OF_MATRICES or bool(factors.rest[0].base.inside("( )")))
    )


def applied(factors: Factors, text: str, attached: list[Script]) -> Term:
    if text in (r"\Var", r"\Cov"):
        return chance.moment(factors, attached)
    if text == r"\dom":
        return derivatives.domain(factors)
    if text not in _FUNCTIONS:
        raise unknown_notation(text)
    typer, apply = factors.typer, _FUNCTIONS[text]
    base = typer.term(attached[0][1]) if text == r"\log" and attached and attached[0][0] == "sub" else None
    attached = attached[base is not None :]
    if any((script.kind == "signed" and text not in _OF_MATRICES) or kind != "sup" for kind, script in attached):
        raise unknown_notation(spelled(text, attached))
    if found := factors.enclosed(*ARGUMENT_BRACKETS):
        content, later = found
        operand = typer.term(Node.over("bracket", content, text="( )"))
        transposed = later and operand.type.kind == "matrix" and later[0][1].text in (r"\top", "T")
        ambiguous = later and text == r"\log" and later[0][0] == "sup"
        if transposed or (ambiguous and not typer.prefers_first(f"what is raised to a power in `{factors.written()}`")):
            operand, later = _matrix_run(factors, scripts.attach(typer, operand, later)), []
    else:
        operand, later = _bare_operand(factors, text), []
    value = apply(operand) if base is None else apply(operand) / ops.log(base)
    return scripts.attach(typer, value, attached + later)


def _matrix_run(factors: Factors, operand: Term) -> Term:
    """The longest run of matrices whose product is square: `\\det A B` takes both, and `\\det A b` not the vector."""
    best = factors.at, operand
    while factors.is_adjacent and operand.type.kind == "matrix":
        following = factors.unit()
        if following.type.kind != "matrix" or not shapes.fit(operand, following):
            break
        operand = shapes.times(operand, following)
        best = (factors.at, operand) if len(set(operand.type.sizes)) < 2 else best
    factors.at, operand = best
    return operand


def _bare_operand(factors: Factors, text: str) -> Term:
    """The operand of a function written without brackets."""
    typer, start = factors.typer, factors.at
    operand = factors.unit()
    if text in _OF_MATRICES:
        while operand.type.is_scalar and factors.is_adjacent:
            operand = shapes.times(operand, factors.unit())
        return _matrix_run(factors, operand)
    first = peel(factors.nodes[start])[0]
    question = f"how much of `{factors.written()}` is under `{text}`"
    end = next((i for i, node in enumerate(factors.rest) if not _is_plain(typer, node)), len(factors.rest))
    if end and first.kind in ("name", "number") and (operand is ONE or typer.prefers_first(question)):
        operand = shapes.times(operand, factors.run(factors.at + end))
    if factors.sign_is("/") and first.kind in ("name", "number", "function"):
        at, following = factors.at, peel(factors.rest[1])[0]
        factors.at += 1
        divisor = factors.unit()
        # `\log K/\eta` is a quotient, but `\log p/q` and `\log K/\delta` are often meant the other way.
        may_be_inside = divisor.type == REAL and (operand.type == REAL or following.text == r"\delta")
        alike = following.text == first.text if "function" in (first.kind, following.kind) else may_be_inside
        if operand is ONE or (alike and divisor is not operand and not typer.prefers_first(question)):
            return shapes.over(operand, divisor)
        factors.at = at
    return operand


def _is_plain(typer: Typer, node: Node) -> bool:
    """A number or a letter that stands for one."""
    base, attached = peel(node)
    found = uses.resolve(typer, base.text, attached) if base.kind == "name" else None
    return base.kind == "number" or base.text == r"\pi" or bool(found and found.term.type.is_scalar)
