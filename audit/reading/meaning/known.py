"""The names that need no declaration."""

from __future__ import annotations

from typing import TYPE_CHECKING

from audit.reading.formulas import Node, mentioned
from audit.reading.meaning import chance, derivatives, divergences, functions, orders, scripts, sets, shapes, usage
from audit.reading.meaning.clauses import ARGUMENT_BRACKETS, Script, spelled
from audit.reading.meaning.questions import Question, undeclared
from audit.terms import BOOL, INTEGER, ONE, Term, number, ops, symbol
from audit.terms.ops.signatures import element

if TYPE_CHECKING:
    from audit.reading.meaning.products import Factors
    from audit.reading.meaning.typer import Typer

_CONSTANTS = {"e": ops.E, r"\pi": ops.PI, r"\infty": ops.INFINITY}
_INDICATORS = {r"\mathbb{1}", r"\mathbf{1}", r"\mathbb{I}", r"\mathbf{I}", "I", r"\chi", r"\mathrm{I}", r"\mathcal{I}"}
_IDENTITIES = {"I", r"\mathbf{I}", r"\mathbb{I}", r"\mathrm{Id}", r"\mathrm{I}"}
_FILLED = {r"\mathbf{1}", r"\mathbf{0}", r"\mathbb{1}"}
_DIVERGENCES = {r"\mathrm{KL}", r"\mathrm{kl}", r"D_{\mathrm{KL}}", r"d_{\mathrm{KL}}", r"\mathcal{D}_{\mathrm{KL}}"}
_PROJECTIONS = {r"\Pi", r"\mathrm{Proj}", r"\mathrm{proj}"}


def name(factors: Factors, text: str, attached: list[Script]) -> Term:
    """A name that the author has not declared."""
    typer = factors.typer
    if text in _INDICATORS and (found := indicator(factors, attached)):
        return found
    if text == r"\#" and not attached and factors.is_adjacent:
        return ops.cardinality(sets.region(typer, factors.take()))
    if text in _IDENTITIES | _FILLED:
        return _constant_array(typer, text, attached)
    if text in _CONSTANTS and not (attached and attached[0][0] == "sub"):
        return scripts.attach(typer, _CONSTANTS[text], attached)
    if functions.is_applied(factors, text):
        return functions.applied(factors, text, attached)
    if text in (r"\nabla", r"\partial") or (text.endswith("'") and typer.scope.visible(text.rstrip("'"))):
        return derivatives.gradient(factors, text, attached)
    special = _special(factors, text, attached) or chance.operator(factors, text, attached)
    return special or sets.named(factors, text, attached) or _free_index(factors, text, attached)


def indicator(factors: Factors, attached: list[Script]) -> Term | None:
    """The indicator of the statement in the subscript or in the brackets that follow; None if there is no statement."""
    typer, at = factors.typer, factors.at
    below = bool(attached) and attached[0][0] == "sub"
    found = (attached[0][1], attached[1:]) if below else None if attached else factors.enclosed(*ARGUMENT_BRACKETS)
    if found and (chance.is_statement(found[0]) or typer.term(found[0]).type == BOOL):
        return scripts.attach(typer, ops.indicator(typer.formula(found[0])), found[1])
    if found and below and (region := typer.term(found[0])).type.kind == "set" and (point := factors.enclosed("( )")):
        return ops.indicator(ops.membership(typer.term(point[0]), region))
    factors.at = at
    return None


def _constant_array(typer: Typer, text: str, attached: list[Script]) -> Term:
    """I, or a vector of zeros or ones. A subscript is its size, unless it is a running index."""
    sizes, locals_ = typer.scope.sizes(), {*typer.bound.values(), *typer.attempt.free.values()}
    if attached and attached[0][0] == "sub":
        (_, script), *later = attached
        size = typer.term(script.factors[0] if r"\times" in str(script) else script)
        if size.type != INTEGER or (size.free - sizes) & (locals_ | set(typer.attempt.free.values())):
            raise undeclared(spelled(text, attached[:1]))
    elif sizes or any(term.type.sizes for term in locals_):
        size, later = typer.new_size(), attached
    else:
        raise undeclared(text)
    if size is ONE or "0" in text:
        return scripts.attach(typer, number(int("0" not in text)), later)
    return scripts.attach(typer, ops.identity(size) if text in _IDENTITIES else ops.ones(size, 1), later)


def _basis_vector(typer: Typer, position: Node) -> Term:
    size, i = typer.new_size(), typer.new("i", INTEGER)
    return ops.tabulate(i, ops.positions(size), ops.entry(ops.identity(size), i, typer.index(position)))


def _special(factors: Factors, text: str, attached: list[Script]) -> Term | None:
    """Divergences, projections, the normal distribution function, eigenvalues by number, and basis vectors."""
    typer, at = factors.typer, factors.at
    below = attached[0][1] if attached and attached[0][0] == "sub" else None
    numbers_entry = below and (below.kind == "number" or below.text in ("i", "j", "k"))
    if below and numbers_entry and text in ("e", r"\mathbf{e}") and typer.scope.sizes():
        return scripts.attach(typer, _basis_vector(typer, below), attached[1:])
    text = r"\mathrm{KL}" if text in ("D", "d", r"\mathcal{D}") and str(below) == "K L" else text
    content, later = factors.enclosed("( )", "[ ]") or (None, [])
    result = None
    if content and (text in _DIVERGENCES or (text == "D" and r"\|" in [sign.text for sign in content.children])):
        result = divergences.divergence(typer, content)
    elif content and text == r"\Phi" and not below and chance.has_normal_law(typer):
        result = ops.erfc(-typer.term(content) / ops.sqrt(2)) / 2
    elif content and below and text in _PROJECTIONS:
        region, point = typer.term(below), typer.term(content)
        x = typer.new("x", element(region))
        result = ops.argmin(x, region, (x - point) ** 2 if x.type.is_scalar else ops.norm(shapes.plus(x, -point)) ** 2)
    elif content and below and text == r"\lambda" and (matrix := typer.term(content)).type.kind == "matrix":
        rising = not typer.prefers_first("whether eigenvalues are numbered from the largest or the smallest")
        result = ops.eigenvalue(matrix, matrix.type.sizes[0] + 1 - typer.index(below) if rising else typer.index(below))
    if result is None:
        factors.at = at
    return result and scripts.attach(typer, result, attached[bool(below) :] + later)


def _free_index(factors: Factors, text: str, attached: list[Script]) -> Term:
    """An undeclared letter is taken for an index; whoever closes the formula checks that it is one."""
    typer = factors.typer
    below = attached[0][1] if attached and attached[0][0] == "sub" else None
    if below is None and text in orders.ORDERS and factors.enclosed("( )"):
        raise Question(f"the order of growth `{factors.written()}` stands outside a comparison", "`skip` the step.")
    if below is None and text in typer.attempt.index_letters:
        index = typer.attempt.free.setdefault(text, symbol(text, INTEGER, "index"))
        return scripts.attach(typer, index, attached)
    if below is None:
        is_word = text.startswith(r"\mathrm") and factors.enclosed("( )")
        raise undeclared(text, f"define {text}(x) = …") if is_word else usage.unknown(typer, text)
    letters = mentioned(below)
    written = spelled(text, [("sub", Node("name", letters[0]))] if len(letters) == 1 else attached[:1])
    ranges = "".join(rf" for {letter} \in \{{1,\dots,n\}}" for letter in letters)
    question = usage.unknown(typer, text, written, ranges)
    question.symbol = text
    raise question
