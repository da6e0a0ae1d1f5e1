"""Gradients and derivatives, and what is said in words of a function."""

from __future__ import annotations

from typing import TYPE_CHECKING

from audit.claims import Variable, for_all
from audit.reading.formulas import Node, stem
from audit.reading.meaning import scripts, uses
from audit.reading.meaning.clauses import Key, Script, arguments_in, peel, spelled
from audit.reading.meaning.questions import Question, undeclared, unknown_notation
from audit.terms import INTEGER, REAL, Operator, Term, ops

if TYPE_CHECKING:
    from audit.reading.meaning.products import Factors
    from audit.reading.meaning.typer import Typer


def function_named(typer: Typer, node: Node) -> uses.Resolved | None:
    """The function of points that a node such as `f_t` names."""
    base, attached = peel(node)
    found = uses.resolve(typer, stem(base) or "", attached) if stem(base) else None
    if found and found.term.type.kind == "function" and found.term.type.parts[0] != INTEGER and not found.indices:
        return found
    return None


def not_a_function(typer: Typer, name: Node) -> Question:
    if (entry := typer.scope.find(Key(stem(name) or ""))) and entry.main.kind == "defined":
        question = Question(f"`{name}` is used as a function, but defined as a value", "`skip` that definition.")
        question.span = entry.main.span
        return question
    question = undeclared(str(name), rf"let {name} : \mathbb{{R}}^d \to \mathbb{{R}}")
    return Question(f"`{name}` is not declared as a function", question.fix, symbol=question.symbol)


def gradient(factors: Factors, sign: str, attached: list[Script]) -> Term:
    """`\\nabla f(x)`, `\\partial f(x)` or `f'(x)`. It is in the last argument, which a subscript may name."""
    typer = factors.typer
    if sign.endswith("'"):
        name, variable = Node("name", sign.rstrip("'")), None
        for kind, script in attached:
            name = Node.over(kind, name, script)
    elif any(kind != "sub" for kind, _ in attached):
        raise unknown_notation(spelled(sign, attached))
    else:
        name, variable = factors.take(), attached[0][1] if attached else None
    bracket, outside = peel(name)
    if (call := bracket.inside("( )")) and len(call.factors) == 2:  # \nabla (f(x))
        return scripts.attach(typer, gradient(type(factors)(typer, call.factors), sign, attached), outside)
    found = function_named(typer, name)
    if found is None:
        raise undeclared(sign) if sign.endswith("'") else not_a_function(typer, name)
    content, later = factors.enclosed("( )") or (None, [])
    if content is None:
        raise Question(f"the derivative of `{name}` has no argument in parentheses", "Write its argument.")
    *leading, last = arguments_in(content)
    function, left = uses.applied(typer, found.term, leading)
    in_another = variable and any(stem(argument) == stem(variable) for argument in leading)
    if left or in_another or len(function.type.parts) != 2 or function.type.element != REAL:
        raise unknown_notation(factors.written(), "is not the derivative of a real function in its last argument")
    for _ in range(sign.count("'") - 1):
        x = typer.new("x", REAL)
        region = typer.scope.symbols.domain_of(found.entry) if found.entry else None
        function = ops.mapsto(x, region or ops.REALS, ops.gradient(function, x))
    value = ops.gradient(function, uses.argument(typer, last, function.type.parts[0]))
    return scripts.attach(typer, value, found.scripts + later)


def quotient(factors: Factors, node: Node) -> Term | None:
    """`\\frac{d}{dx}` with its operand, at the declared x; None if the fraction is no derivative."""
    (d, *top), (*lower, x) = (side.factors for side in node.children)
    if d.base.text not in ("d", r"\partial") or [part.base.text for part in lower][:1] != [d.base.text]:
        return None
    if x.base.kind != "name" or (lower[1:] and d.base.text == "d"):
        return None
    if d.children or x.children or lower[1:] or not (top[-1].inside("( )") if top else factors.is_adjacent):
        raise unknown_notation(node, "is a derivative that I cannot place")
    typer, symbols = factors.typer, factors.typer.scope.symbols
    point = typer.term(x)
    variable = typer.new(x.text, REAL if point.type.is_scalar else point.type)
    if not top:
        top, factors.at = list(factors.rest), len(factors.nodes)
    body = typer.binding({x.text: variable}).term(Node.over("product", *top))
    if any(point in symbols.mentions(entry) for entry in symbols.reached(body.free)):
        raise Question(f"`{x}` is hidden in a definition, so `{node}` is unclear", f"Define a function of `{x}`.")
    return ops.gradient(ops.mapsto(variable, ops.everything(variable.type), body), point)


def domain(factors: Factors) -> Term:
    name = factors.take()
    found = function_named(factors.typer, name.inside("( )") or name)
    region = factors.typer.scope.symbols.domain_of(found.entry) if found and found.entry else None
    if region is None:
        raise not_a_function(factors.typer, name.inside("( )") or name)
    return region


def having(typer: Typer, found: uses.Resolved, property: Operator, region: Term | None, constants: list[Term]) -> Term:
    """The function has the property in its last argument, whatever the others are."""
    function, others = found.term, []
    space = typer.scope.symbols.domain_of(found.entry, 0) if found.entry else None
    while function.type.element.kind == "function" and space and found.entry:
        others.append(Variable(typer.new("z", space.type.element), space))
        function, space = function(others[-1].symbol), typer.scope.symbols.domain_of(found.entry, len(others))
    return for_all(others, property(function, region or space or ops.everything(function.type.parts[0]), *constants))
