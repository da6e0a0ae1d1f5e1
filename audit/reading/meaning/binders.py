"""Sums, products and extrema: their variables, their ranges and their operands."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import TYPE_CHECKING

from audit.claims import Variable
from audit.reading.formulas import Node, bound_by, introduced, mentioned
from audit.reading.meaning import ellipses, extents, integrals, scripts, sets, usage, variables
from audit.reading.meaning.questions import Question, unknown_notation
from audit.terms import BOOL, INTEGER, ONE, Operator, Term, ops
from audit.terms.ops.signatures import element

if TYPE_CHECKING:
    from audit.reading.meaning.products import Factors
    from audit.reading.meaning.typer import Typer

_BINDERS = {
    r"\sum": ops.total,
    r"\prod": ops.product,
    r"\max": ops.maximum,
    r"\min": ops.minimum,
    r"\sup": ops.supremum,
    r"\inf": ops.infimum,
    r"\argmax": ops.argmax,
    r"\argmin": ops.argmin,
    r"\bigcup": ops.exists,
    r"\bigcap": ops.forall,
}
_PAIRWISE = {ops.maximum: ops.greater, ops.supremum: ops.greater, ops.minimum: ops.lesser, ops.infimum: ops.lesser}


def operator(factors: Factors, node: Node) -> Term:
    typer, name = factors.typer, node.base.text
    below, above = node.scripts()
    if name == r"\int":
        return integrals.integral(factors, below, above)
    if name not in _BINDERS:
        raise unknown_notation(name)
    binder = _BINDERS[name]
    if below is None and binder in _PAIRWISE:
        return _extreme_of_list(factors, binder)
    if below is None:
        raise Question(f"`{name}` has no index", rf"Say which, as in `read {name} as {name}_{{i=1}}^n`.")
    stop = factors.at + _extent(factors, node)
    script = _with_limit(below.inside(r"\{ \}") or below, above)

    def operand(inner: Typer) -> Term:
        if typer.attempt.sketch and binder in (ops.argmax, ops.argmin):
            factors.at = stop
            return ONE
        factors.typer = inner
        try:
            return _operand(factors, stop)
        finally:
            factors.typer = typer

    ranges, body = ranged(typer, script, operand, operator=node, body=factors.nodes[factors.at : stop])
    if len(ranges) > 1 and binder in (ops.argmax, ops.argmin):
        raise unknown_notation(node, "picks several values at once")
    if binder in (ops.exists, ops.forall) and body.type != BOOL:
        raise unknown_notation(node, "is understood only of events")
    return nested(binder, ranges, body)


def _operand(factors: Factors, stop: int) -> Term:
    """Braces around an operand only group it."""
    if stop == factors.at + 1 and factors.rest and (content := factors.rest[0].inside(r"\{ \}")):
        factors.at = stop
        return factors.typer.term(Node.over("bracket", content, text="( )"))
    return factors.product(stop)


def _extent(factors: Factors, node: Node) -> int:
    """To the last use of the variable, and on to the next written product sign or operator."""
    rest = factors.rest
    used = extents.last_use(node, rest, factors.typer.is_family)
    count = max(used, 1)
    while count < len(rest):
        following = rest[count + (rest[count].text == "/" and rest[count].kind == "sign")]
        dotted = following.text == r"\cdot" and node.base.text in (r"\argmax", r"\argmin")
        if (following.kind == "sign" and not dotted) or following.base.kind == "operator":
            break
        count += 1 + (following is not rest[count] or dotted)
    if node.base.text == r"\prod" and 0 < used < count:
        closed = rest[used - 1].base.kind == "bracket" and rest[used].kind != "sign"
        if closed or not factors.typer.prefers_first(f"how much of `{factors.written()}` is under the product"):
            return used
    return min(count, len(rest))


def _with_limit(below: Node, above: Node | None) -> Node:
    """`t=1` under `T` is `1 \\le t \\le T`; any further condition stays beside it."""
    if above is None:
        return below
    start, *rest = variables.conditions_in(below) or [below]
    if start.kind != "chain" or len(start.children) != 3 or start.children[1].text not in ("=", r"\ge"):
        raise Question(f"`{below}` does not say where the index starts", "Write it as `i=1`.")
    names, _, low = start.children
    at_most = Node("sign", r"\le", (), below.start, below.end)
    chain = Node.over("chain", low, at_most, names, at_most, above)
    return Node.over("list", chain, *rest) if rest else chain


def ranged(
    typer: Typer,
    script: Node,
    operand: Callable[[Typer], Term],
    *,
    operator: Node | None = None,
    body: Sequence[Node] = (),
) -> tuple[list[Variable], Term]:
    """The variables that a script introduces, with their ranges, and the operand read under them."""
    conditions = variables.conditions_in(script)
    names = bound_by(script) + _second_of_pair(typer, script, body)
    if not names:
        raise Question(f"`{script}` introduces no variable", r"Write it as `i=1` or `i \in S`.")
    counting = operator is not None and operator.base.text in (r"\sum", r"\prod")
    inner, drafts, facts = variables.introduce(
        typer, names, conditions, (script, Node("product", "", tuple(body))), "count" if counting else ""
    )
    typer.attempt.operated.update(draft.symbol for draft in drafts)
    term = operand(inner)
    if typer.attempt.sketch:
        return [Variable(d.symbol, d.domain or ops.everything(d.symbol.type)) for d in drafts], term
    result, facts = variables.settle(inner, drafts, facts, [term])
    for draft, (variable, domain) in zip(drafts, result, strict=True):
        if operator and draft.domain is None and draft.symbol.type == INTEGER and not draft.is_limited:
            _check_unwritten(inner, operator, variable, domain, body)
    return variables.restricted(result, facts), term


def _second_of_pair(typer: Typer, script: Node, body: Sequence[Node]) -> list[str]:
    """Under `i < j` or `i \\ne j`, a j that means nothing outside the operand is a variable too."""
    if [part.kind for part in script.children] != ["name", "sign", "name"] or script.children[1].text == r"\in":
        return []
    other = script.children[2].text
    inside = [part for part in usage.parts(body) if part.text == other]
    whole = list(usage.parts(typer.attempt.nodes))
    rebinds = sum(other in introduced(part) for part in whole if part.kind == "sub")
    is_own = rebinds or sum(part.text == other for part in whole) == len(inside) + 1
    return [other] if inside and is_own and not typer.knows(other) and script.children[1].text != "=" else []


def _check_unwritten(typer: Typer, operator: Node, variable: Term, domain: Term, body: Sequence[Node]) -> None:
    """A range that is not written is the declared one, unless the sum may as well stop at another index."""
    inside = set(mentioned(Node("product", "", tuple(body))))
    others = {name for name, value in typer.bound.items() if value.type == INTEGER and value is not variable}
    free = {name for node in typer.attempt.nodes for name in mentioned(node) if not typer.scope.visible(name)}
    others |= free & typer.attempt.index_letters - set(typer.bound)
    over_entries = domain.op is ops.integer_range and domain.args[1] in typer.scope.sizes()
    endless = domain.op is ops.integer_range and not ops.is_plainly_finite(domain)
    if (endless and operator.base.text in (r"\sum", r"\prod")) or (others - inside and not over_entries):
        last = min(others - inside, default="T" if variable.name in "st" else "n")
        example = f"read {operator} as {operator.base}_{{{variable}=1}}^{{{last}}}"
        question = Question(f"`{operator}` does not say how far `{variable}` runs", "give it another range.")
        question.symbol = variable.name
        raise question.suggesting(example)


def nested(binder: Operator, ranges: Sequence[Variable], body: Term) -> Term:
    return reduce(lambda inner, variable: binder(*variable, inner), reversed(ranges), body)


def _extreme_member(typer: Typer, binder: Operator, collection: Term) -> Term:
    """The greatest or least member of a set, or entry of a vector."""
    if collection.type.is_vector:
        return ops.over_entries(binder, collection, lambda entry: entry)
    x = typer.new("x", element(collection))
    return binder(x, collection, x)


def _extreme_of_list(factors: Factors, binder: Operator) -> Term:
    """`\\max\\{a, b\\}`, `\\max(x_1, \\dots, x_n)`, `\\min\\{t : …\\}`, `\\sup\\{f(x) : x \\in S\\}`, or of a set."""
    typer = factors.typer
    content, later = factors.enclosed("( )", "[ ]", r"\{ \}") or (None, [])
    if content is None:
        return _extreme_member(typer, binder, sets.region(typer, factors.take()))
    if content.kind == "given":
        value, _, script = content.children[:3]
        selects = value.kind == "chain" or (value.kind == "name" and not typer.knows(value.text))
        value, script = (Node("name", bound_by(value)[0]), content) if selects and bound_by(value) else (value, script)
        ranges, result = ranged(typer, script, lambda inner: inner.term(value), body=[value])
        result = nested(binder, ranges, result)
    elif any(item.kind == "dots" for item in content.items):
        run = ellipses.run_of(typer, content.items)
        result = reduce(_PAIRWISE[binder], [*run.before, binder(run.variable, run.domain, run.pattern), *run.after])
    else:
        result = reduce(_PAIRWISE[binder], map(typer.term, content.items))
        result = _extreme_member(typer, binder, result) if len(content.items) == 1 else result
    return scripts.attach(typer, result, later)
