"""The names and functions that need no declaration."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from audit.reading.formulas import Node, mentioned
from audit.reading.meaning import chance, relations, scripts, sets, shapes, usage, uses
from audit.reading.meaning.clauses import Script, arguments_in, peel, spelled
from audit.reading.meaning.questions import Question, undeclared, unknown_notation
from audit.terms import BOOL, INTEGER, ONE, REAL, Term, fresh, number, ops, symbol
from audit.terms.ops.signatures import element, shape, square

if TYPE_CHECKING:
    from audit.reading.meaning.products import Factors
    from audit.reading.meaning.typer import Typer

ARGUMENT_BRACKETS = ("( )", "[ ]", r"\{ \}", "{ }")
_CONSTANTS = {"e": ops.E, r"\pi": ops.PI, r"\infty": ops.INFINITY}
_INDICATORS = {r"\mathbb{1}", r"\mathbf{1}", r"\mathbb{I}", r"\mathbf{I}", "I", r"\chi", r"\mathrm{I}", r"\mathcal{I}"}
_DIVERGENCES = {r"\mathrm{KL}", r"\mathrm{kl}", r"D_{\mathrm{KL}}", r"d_{\mathrm{KL}}", r"\mathcal{D}_{\mathrm{KL}}"}
_PROJECTIONS = {r"\Pi", r"\mathrm{Proj}", r"\mathrm{proj}"}


def _logarithm(x: Term) -> Term:
    return ops.matrix_log(x) if x.type.kind == "matrix" else ops.log(x)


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
    r"\cot": lambda x: ops.cos(x) / ops.sin(x),
    r"\coth": lambda x: ops.cosh(x) / ops.sinh(x),
    r"\erf": lambda x: 1 - ops.erfc(x),
    r"\mathrm{erfc}": ops.erfc,
}


def name(factors: Factors, text: str, attached: list[Script]) -> Term:
    """A name that the author has not declared."""
    typer = factors.typer
    if text in _INDICATORS and (found := indicator(factors, attached)):
        return found
    if text in (
        "I",
        r"\mathbf{I}",
        r"\mathbb{I}",
        r"\mathrm{Id}",
        r"\mathrm{I}",
        r"\mathbf{1}",
        r"\mathbf{0}",
        r"\mathbb{1}",
    ):
        return _constant_array(typer, text, attached)
    if text in _CONSTANTS and not (attached and attached[0][0] == "sub"):
        return scripts.attach(typer, _CONSTANTS[text], attached)
    if text in _FUNCTIONS and factors.is_adjacent and (text in _OF_MATRICES or factors.rest[0].base.inside("( )")):
        return function(factors, text, attached)
    if text == r"\nabla" or (text.endswith("'") and typer.scope.visible(text[:-1])):
        return _gradient(factors, text, attached)
    special = _special(factors, text, attached) or chance.operator(factors, text, attached)
    return special or sets.named(factors, text, attached) or _free_index(factors, text, attached)


def function(factors: Factors, text: str, attached: list[Script]) -> Term:
    if text in (r"\Var", r"\Cov"):
        return chance.moment(factors, attached)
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
        # Nobody means log(n/n) by `\log n/n`, nor log(T/n) by a logarithm over a count.
        alike = following.text == first.text if "function" in (first.kind, following.kind) else divisor.type == REAL
        if operand is ONE or (alike and divisor is not operand and not typer.prefers_first(question)):
            return shapes.over(operand, divisor)
        factors.at = at
    return operand


def _is_plain(typer: Typer, node: Node) -> bool:
    """A number or a letter that stands for one."""
    base, attached = peel(node)
    found = uses.resolve(typer, base.text, attached) if base.kind == "name" else None
    return base.kind == "number" or base.text == r"\pi" or bool(found and found[0].type.is_scalar)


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
    below = bool(attached) and attached[0][0] == "sub"
    size = (
        typer.term(attached[0][1].factors[0] if r"\times" in str(attached[0][1]) else attached[0][1]) if below else None
    )
    if size is not None and (
        size.type != INTEGER
        or (size.free - typer.scope.sizes()) & {*typer.bound.values(), *typer.attempt.free.values()}
    ):
        raise undeclared(spelled(text, attached[:1]))
    if size is None and not typer.scope.sizes() and not any(term.type.sizes for term in typer.bound.values()):
        raise undeclared(text)
    size = size or typer.new_size()
    if size is ONE or "0" in text:
        return scripts.attach(typer, number(int("0" not in text)), attached[below:])
    return scripts.attach(typer, ops.ones(size, 1) if "1" in text else ops.identity(size), attached[below:])


def derivative(factors: Factors, node: Node) -> Term | None:
    """`\\frac{d}{dx}` with its operand, at the declared x; None if the fraction is no derivative."""
    (d, *top), (*lower, x) = (side.factors for side in node.children)
    if (
        d.base.text not in ("d", r"\partial")
        or [part.base.text for part in lower] != [d.base.text]
        or x.base.kind != "name"
    ):
        return None
    if d.children or x.children or (top and not top[-1].inside("( )")):
        raise unknown_notation(node, "is a derivative that I cannot place")
    typer, point = factors.typer, factors.typer.term(x)
    variable = typer.new(x.text, point.type if not point.type.is_scalar else REAL)
    operand, factors.at = (top, factors.at) if top else (list(factors.rest), len(factors.nodes))
    if not operand:
        raise Question(f"something must follow `{node}`")
    body = typer.binding({x.text: variable}).term(Node.over("product", *operand))
    if point in {
        symbol for entry in typer.scope.symbols.reached(body.free) for symbol in typer.scope.symbols.mentions(entry)
    }:
        raise Question(
            f"`{x}` is hidden in a definition, so `{node}` is unclear", f"Define that name as a function of `{x}`."
        )
    return ops.gradient(
        ops.mapsto(variable, ops.everything(variable.type), body + 0 * variable if body.type == INTEGER else body),
        point,
    )


def _gradient(factors: Factors, text: str, attached: list[Script]) -> Term:
    typer = factors.typer
    if text == r"\nabla":
        if any(kind == "sup" for kind, _ in attached):
            raise unknown_notation(spelled(text, attached))
        base, attached = peel(factors.take())
    found = uses.resolve(typer, base.text if text == r"\nabla" else text[:-1], attached)
    if not found or found[0].type.kind != "function" or len(found[0].type.parts) != 2 or found[1]:
        missing = base.text if text == r"\nabla" else text
        line = rf"let {missing} : \mathbb{{R}}^d \to \mathbb{{R}}" if text == r"\nabla" else ""
        raise undeclared(missing, line) if not found or not line else unknown_notation(rf"\nabla {missing}")
    point = factors.enclosed("( )")
    if not point:
        raise Question(f"the derivative of `{found[0]}` has no argument in parentheses", "Write its argument.")
    value = ops.gradient(found[0], uses.argument(typer, point[0], found[0].type.parts[0]))
    return scripts.attach(typer, value, found[2] + point[1])


def _special(factors: Factors, text: str, attached: list[Script]) -> Term | None:
    """Divergences, projections, the normal distribution function, eigenvalues by number, and basis vectors."""
    typer, at = factors.typer, factors.at
    below = attached[0][1] if attached and attached[0][0] == "sub" else None
    if below and text in ("e", r"\mathbf{e}") and typer.scope.sizes():
        size, i, position = typer.new_size(), typer.new("i", INTEGER), typer.index(below)
        return scripts.attach(
            typer, ops.tabulate(i, ops.positions(size), ops.entry(ops.identity(size), i, position)), attached[1:]
        )
    text = r"\mathrm{KL}" if text in ("D", "d", r"\mathcal{D}") and str(below) == "K L" else text
    content, later = factors.enclosed("( )", "[ ]") or (None, [])
    result = None
    if content and (text in _DIVERGENCES or (text == "D" and r"\|" in [sign.text for sign in content.children])):
        result = _divergence(typer, *map(typer.term, _two(content)))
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


def _two(content: Node) -> tuple[Node, ...]:
    if len(found := arguments_in(content)) != 2:
        raise Question(f"a divergence needs two arguments, not `{content}`")
    return found


def _divergence(typer: Typer, p: Term, q: Term) -> Term:
    """Between two vectors of probabilities, or two Bernoulli means, with 0 log 0 = 0. Claims are about finite ones."""

    def part(a: Term, b: Term) -> Term:
        return ops.indicator(ops.lt(0, a)) * (a * ops.log(a / b))

    def finite(a: Term, b: Term) -> Term:
        return ops.implies(ops.lt(0, a), ops.lt(0, b))

    if p.type.is_scalar and q.type.is_scalar:
        typer.attempt.provisos += [finite(p, q), finite(1 - p, 1 - q)]
        return part(p, q) + part(1 - p, 1 - q)
    if not p.type.is_vector or p.type != q.type:
        raise Question(f"`{p}` and `{q}` must be two vectors of probabilities, or two numbers, to have a divergence")
    i = typer.new("i", INTEGER)
    positions, entries = ops.positions(p.type.sizes[0]), (shapes.entry(p, i), shapes.entry(q, i))
    typer.attempt.provisos.append(ops.forall(i, positions, finite(*entries)))
    return ops.total(i, positions, part(*entries))


def _free_index(factors: Factors, text: str, attached: list[Script]) -> Term:
    """An undeclared letter is taken for an index; whoever closes the formula checks that it is one."""
    typer = factors.typer
    below = attached[0][1] if attached and attached[0][0] == "sub" else None
    if below is None and text in relations.ORDERS and factors.enclosed("( )"):
        raise Question(f"the order of growth `{factors.written()}` stands inside an expression", "Move it outside.")
    if below is None and text in usage.index_letters(typer.attempt.nodes):
        index = typer.attempt.free.setdefault(text, symbol(text, INTEGER, "index"))
        return scripts.attach(typer, index, attached)
    if below is None:
        called = factors.is_adjacent and factors.rest[0].base.inside("( )") and len(text) > 1 and "{" in text
        raise undeclared(text, f"define {text}(x) = …" if called else "")
    letters = mentioned(below)
    written = spelled(text, [("sub", Node("name", letters[0]))] if len(letters) == 1 else attached[:1])
    ranges = "".join(rf" for {letter} \in \{{1,\dots,n\}}" for letter in letters)
    question = undeclared(written, rf"let {written} \in \mathbb{{R}}{ranges}")
    question.symbol = text
    raise question
