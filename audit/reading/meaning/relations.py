"""Relations, connectives and quantifiers; properties stated in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from audit.reading.formulas import Node
from audit.reading.meaning import binders, chance, derivatives, indices, orders, sets, shapes
from audit.reading.meaning.clauses import arguments_in, is_choice
from audit.reading.meaning.questions import Question, unknown_notation
from audit.terms import BOOL, INTEGER, ONE, ZERO, Operator, Term, fresh, ops

if TYPE_CHECKING:
    from audit.reading.meaning.typer import Typer

KINDS = {"chain", "logic", "quantifier", "list", "given"}
MIRRORED = {r"\ge": r"\le", ">": "<", r"\succeq": r"\preceq", r"\succ": r"\prec", r"\supset": r"\subset"}
MIRRORED |= {r"\ni": r"\in", r"\gtrsim": r"\lesssim"}
_CONNECTIVES = {r"\iff": ops.iff, r"\implies": ops.implies, r"\vee": ops.disjunction, r"\wedge": ops.conjunction}
OF_FUNCTIONS = {
    "convex": ops.convex,
    "concave": ops.concave,
    "strongly convex": ops.strongly_convex,
    "lipschitz": ops.lipschitz,
    "smooth": ops.smooth,
    "non-decreasing": ops.non_decreasing,
}
# What each says of a sequence's term before and its term now.
OF_SEQUENCES = {
    "non-decreasing": lambda before, now, time: _ordered(before, now, ops.le),
    "non-increasing": lambda before, now, time: _ordered(now, before, ops.le),
    "strictly increasing": lambda before, now, time: _ordered(before, now, ops.lt),
    "strictly decreasing": lambda before, now, time: _ordered(now, before, ops.lt),
    "martingale": lambda before, now, time: ops.eq(ops.expectation_given(now, time), before),
    "supermartingale": lambda before, now, time: ops.le(ops.expectation_given(now, time), before),
    "submartingale": lambda before, now, time: ops.le(before, ops.expectation_given(now, time)),
}


def formula(typer: Typer, node: Node) -> Term:
    items = [item for group in node.children[::2] for item in group.items] if node.kind == "given" else node.items
    at = next((i for i, item in enumerate(items) if item.kind == "quantifier" and item.text != r"\neg"), None)
    if at is not None:
        return _quantified(typer, node, list(items), at)
    if node.kind == "list":
        return ops.all_of(*map(typer.formula, items))
    if node.kind == "quantifier":
        return ops.negation(typer.formula(node.children[0]))
    if node.kind == "logic":
        return _connected(typer, node.children)
    if node.kind != "chain":
        raise unknown_notation(node)
    links = zip(node.children[::2], node.children[1::2], node.children[2::2], strict=False)
    return ops.all_of(*(relation(typer, a, sign.text, b) for x, sign, y in links for a in x.items for b in y.items))


def _connected(typer: Typer, parts: tuple[Node, ...]) -> Term:
    for sign, connective in _CONNECTIVES.items():
        if at := next((i for i in range(1, len(parts), 2) if parts[i].text == sign), 0):
            return connective(_connected(typer, parts[:at]), _connected(typer, parts[at + 1 :]))
    if len(parts) > 1:
        raise unknown_notation(parts[1])
    return typer.formula(parts[0])


def _quantified(typer: Typer, node: Node, items: list[Node], at: int) -> Term:
    """A quantifier in front governs all after its colon, or after its comma; one behind governs all before it."""
    if at:
        ranges, body = items[at:], items[:at]
    else:
        count = len(node.children[0].items) if node.kind == "given" else 1
        count = next((i for i, item in enumerate(items[:count]) if i and item.kind == "quantifier"), count)
        ranges, body = items[:count], items[count:]
    if not body or any(item.kind == "quantifier" and item.text != ranges[0].text for item in ranges):
        raise unknown_notation(node, "has a quantifier whose reach is unclear")
    script = Node.over("list", *(item.children[0] if item.kind == "quantifier" else item for item in ranges))
    variables, term = binders.ranged(typer, script, lambda inner: inner.formula(Node.over("list", *body)), body=body)
    quantified = binders.nested(ops.forall if ranges[0].text == r"\forall" else ops.exists, variables, term)
    return ops.negation(quantified) if ranges[0].text == r"\nexists" else quantified


def relation(typer: Typer, left: Node, sign: str, right: Node) -> Term:
    if sign == "holds":
        return typer.formula(left)
    if sign == "is":
        return _property(typer, left, right)
    if (growth := orders.relation(typer, left, sign, right)) is not None:
        return growth
    if sign in MIRRORED:
        left, sign, right = right, MIRRORED[sign], left
    if sign in (r"\in", r"\notin"):
        inside = _membership(typer, left, right)
        return inside if sign == r"\in" else ops.negation(inside)
    if sign == r"\sim":
        return chance.restated_law(typer, left, right)
    if sign.startswith(r"\not"):
        return ops.negation(relation(typer, left, sign.removeprefix(r"\not"), right))
    if sign == r"\to" and any(a.link.relation == sign for scope in typer.scope.chain for a in scope.assumptions):
        return _tends(typer.term(left), typer.term(right))
    if sign not in ("=", ":=", r"\equiv", r"\ne", r"\le", "<", r"\preceq", r"\prec", r"\subset"):
        fix = rf"State it with `=` or `\le`, say `read {sign} as …`, or `skip` it."
        raise Question(f"`{sign}` does not make a claim that can be checked", fix)
    if sign == r"\subset":
        a, b = (sets.region(typer, side) if side.inside("( )", "[ ]") else typer.term(side) for side in (left, right))
        return ops.implies(a, b) if a.type == BOOL else ops.subset(a, b)
    a, b = shapes.alike(typer.term(left), typer.term(right))
    if ops.is_infinite(a) or ops.is_infinite(b):
        return _against_infinity(a, sign, b)
    if sign in (r"\le", "<", r"\preceq", r"\prec"):
        return _ordered(a, b, ops.lt if sign in ("<", r"\prec") else ops.le, plain=sign in (r"\le", "<"))
    if a.type.kind in ("bool", "set") and sign != r"\ne":
        return ops.iff(a, b) if a.type == BOOL else ops.conjunction(ops.subset(a, b), ops.subset(b, a))
    return shapes.strictly(ops.ne if sign == r"\ne" else ops.eq, a, b)


def _tends(value: Term, limit: Term) -> Term:
    """In the limit that the context names."""
    if ops.is_infinite(limit):
        return ops.little_omega(ops.greater(value if limit is ops.INFINITY else -value, 0), 1)
    return ops.little_o(value if limit is ZERO else value - limit, 1)


def _against_infinity(a: Term, sign: str, b: Term) -> Term:
    """A number is below infinity as soon as it is defined."""
    if sign not in ("<", r"\le") or a is ops.INFINITY or b is -ops.INFINITY:
        raise Question("a claim that something is infinite cannot be checked", "`skip` it.")
    finite = b if a is -ops.INFINITY else a
    return ops.le(finite, finite) if finite.args else ops.TRUE


def _ordered(a: Term, b: Term, compare: Operator, *, plain: bool = False) -> Term:
    """Numbers by size, vectors entry by entry, and square matrices in the Loewner order."""
    if a.type.is_scalar and b.type.is_scalar:
        return compare(a, b)
    squares = [x.type.sizes[0] for x in (a, b) if x.type.kind == "matrix" and x.type.sizes[0] is x.type.sizes[1]]
    if squares and not plain:
        a, b = (x * ops.identity(squares[0]) if x.type.is_scalar else x for x in (a, b))
        return shapes.strictly(ops.loewner_le if compare is ops.le else ops.loewner_lt, a, b)
    if not (a.is_number or b.is_number):
        shapes.strictly(ops.eq, a, b)
    if squares or not all(x.type.is_vector or x.is_number for x in (a, b)):
        fix = r"Write `\preceq` for the Loewner order, or compare the entries."
        raise Question("the sides are matrices, and it is unclear in which order they are compared", fix)
    i = fresh("i", INTEGER, a, b)
    size = (b if a.is_number else a).type.sizes[0]
    sides = (x if x.is_number else ZERO if x.op is ops.zeros else ops.entry(x, i, 1) for x in (a, b))
    return ops.forall(i, ops.positions(size), compare(*sides))


def _membership(typer: Typer, left: Node, right: Node) -> Term:
    member = typer.term(left)
    if not is_choice(right):
        region = sets.region(typer, right)
        return ops.member(shapes.alike(member, typer.new("x", region.type.element))[0], region)
    best = typer.term(right)
    if best.op not in (ops.argmax, ops.argmin):
        raise Question(f"it is unclear how much of `{right}` is optimised", "Put brackets around the objective.")
    x, region, objective = best.args
    extreme = (ops.maximum if best.op is ops.argmax else ops.minimum)(x, region, objective)
    return ops.conjunction(ops.member(member, region), ops.eq(best.at(member), extreme))


def _is_bare(subject: Node) -> bool:
    """`f`, `f(x)` and `f(\\cdot)` name the function; `f(x_t)` is a sequence."""
    rest = subject.factors[1:]
    content = rest[0].inside("( )") if len(rest) == 1 else None
    return not rest or bool(content and all(not argument.children for argument in arguments_in(content)))


def _property(typer: Typer, subject: Node, words: Node) -> Term:
    """ "f is L-smooth on K", "M_t is a supermartingale": `words` holds the constant and the set, or blanks."""
    subject = subject.base.inside("( )", r"\{ \}") or subject
    constant, region = words.children
    if found := derivatives.function_named(typer, subject.factors[0]) if _is_bare(subject) else None:
        if words.text not in OF_FUNCTIONS:
            raise Question(f"`{words.text}` is not understood of a function", "State it as an inequality.")
        where = None if region.kind == "blank" else sets.region(typer, region)
        constants = [] if constant.kind == "blank" else [typer.term(constant)]
        return derivatives.having(typer, found, OF_FUNCTIONS[words.text], where, constants)
    if words.text not in OF_SEQUENCES:
        raise derivatives.not_a_function(typer, subject)
    now = typer.term(subject)
    times = [index for index in (*typer.attempt.free.values(), *typer.bound.values()) if index in now.free]
    if len(times) != 1 or times[0].type != INTEGER:
        raise Question(f"`{subject}` must have one running index to be {words.text}", "State it as an inequality.")
    typer.attempt.narrows = True
    earlier = times[0] - ONE
    return OF_SEQUENCES[words.text](indices.shifted(now, {times[0]: earlier}), now, earlier)
