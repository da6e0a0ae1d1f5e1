"""Definitions by cases: a recursion joined with its starting values, and the check that it is well founded."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from typing import TYPE_CHECKING, NamedTuple

from audit.claims import Declaration, Variable
from audit.reading.formulas import Node
from audit.reading.meaning import indices, shapes
from audit.reading.meaning.clauses import Entry, Head, Key, spelled
from audit.reading.meaning.questions import Question
from audit.terms import INTEGER, Term, fresh, number, ops, substitute, symbol

if TYPE_CHECKING:
    from audit.reading.meaning.symbols import Symbols


class Case(NamedTuple):
    """At these arguments, for these values of the variables in them, this body."""

    arguments: tuple[Term, ...]
    variables: list[Variable]
    body: Term
    has_written_range: bool


def starts(entry: Entry) -> dict[int, Entry]:
    """The symbols declared apart, as by `let x_0`, that are the first terms of a defined sequence."""
    if entry.main.kind != "defined" or len(entry.main.head.indices) != 1:
        return {}
    head, visible = entry.main.head, entry.scope.visible(entry.key.name)
    found = {}
    for i in (0, 1, 2):
        index = Node("number", str(i))
        script = Node.over("bracket", index, text="( )") if entry.key.upper == "( )" else index
        if start := visible.get(Key(spelled(head.stem, [("sup" if head.upper else "sub", script)]))):
            found[i] = start
    return found


def joined(symbols: Symbols, entry: Entry, own: Term) -> tuple[list[Variable], Term]:
    """The parameters of a symbol, and its one body."""
    main = symbols.case(entry, entry.main)
    ranges, body = _unshifted(entry, main)
    others = [symbols.case(entry, clause) for clause in entry.ruling if clause is not entry.main]
    others += [Case((number(i),), [], symbols.symbol(start), True) for i, start in starts(entry).items()]
    others = others or _free_start(symbols, entry, own, ranges, body)
    _check_started(own, ranges, body, others)
    if not others:
        return _checked(entry, own, ranges, body)
    places = {i for case in others for i, argument in enumerate(case.arguments) if argument.is_number}
    if (
        len(places) != 1
        or any(len(case.variables) != len(ranges) - 1 for case in others)
        or entry.main.kind != "defined"
    ):
        raise Question(f"`{entry.main.head.spelling}` is declared twice", "Remove one, or rename it.", symbol=own.name)
    at = places.pop()
    time, domain = ranges[at]
    firsts = sorted(int(case.arguments[at].rational) for case in others)
    low = indices.offset(domain.args[0], number(firsts[-1])) if domain.op is ops.integer_range else None
    if low is None or low > 1 or firsts != list(range(firsts[0], firsts[-1] + 1)):
        cause = f"`{own.name}` is given at {', '.join(map(str, firsts))} and on {domain}, which do not join up"
        raise Question(cause, "Correct the index of its starting value, or its `for`.", symbol=own.name)
    ranges[at] = Variable(time, ops.integer_range(firsts[0], domain.args[1]))
    for case in sorted(others, key=lambda case: -case.arguments[at].rational):
        values = {a: p.symbol for a, p in zip(case.arguments, ranges, strict=True) if not a.is_number}
        body = ops.if_else(ops.eq(time, case.arguments[at]), *shapes.alike(substitute(case.body, values), body))
    return _checked(entry, own, ranges, body)


def _reach_back(own: Term, ranges: list[Variable], body: Term) -> tuple[int, int] | None:
    """The index along which a definition uses its own earlier terms, and by how many steps at most."""
    for at, (time, domain) in enumerate(ranges):
        if domain.op is ops.integer_range and body.op is not ops.if_else:
            steps = [indices.offset(time, index) for _, index in _references(body, {own: at}) if index]
            if depth := max([0, *(step for step in steps if step)]):
                return at, depth
    return None


def _free_start(symbols: Symbols, entry: Entry, own: Term, ranges: list[Variable], body: Term) -> list[Case]:
    """A recursion with no starting value starts anywhere in the set that a `let` gives for all its terms."""
    lets = [clause for clause in entry.clauses if clause.kind == "free"]
    if not lets or len(ranges) != 1 or _reach_back(own, ranges, body) != (0, 1):
        return []
    first = indices.tidy(ranges[0].domain.args[0] - 1)
    name = spelled(own.name, [("sub", Node("number", str(first)))])
    start = Entry(Key(name), entry.scope, [replace(lets[0], head=Head(own.name, (), None, (), name), conditions=())])
    return [Case((first,), [], symbols.symbol(start), True)]


def _check_started(own: Term, ranges: list[Variable], body: Term, given: list[Case]) -> None:
    if (reach := _reach_back(own, ranges, body)) and len(given) < reach[1]:
        first = indices.tidy(ranges[reach[0]].domain.args[0] - 1 + len(given))
        start = f"{own.name}_{{{first}}}"
        fix = rf"Type `define {start} = …`, or `let {start} \in …`."
        raise Question(f"the recursion for `{own.name}` lacks a starting value", fix, symbol=own.name)


def _unshifted(entry: Entry, case: Case) -> tuple[list[Variable], Term]:
    """`x_{t+1} = f(t)` as `x_t = f(t - 1)`."""
    values: dict[Term, Term] = {}
    shifts: dict[Term, int] = {}
    for argument in case.arguments:
        variable = next((v for v, _ in case.variables if v in argument.free), None)
        shift = indices.offset(argument, variable) if variable and variable.type.is_scalar else 0
        if variable is None or shift is None:
            cause = f"`{entry.main.head.spelling}` must have a letter, or a letter plus a number, for each index"
            raise Question(cause, "Define it for a general index.")
        shifts[variable] = shift
        values[variable] = symbol(variable.name, variable.type, "parameter")
    earlier = {v: indices.tidy(values[v] - shift) if shift else values[v] for v, shift in shifts.items()}
    domains = dict(case.variables)
    ranges = [Variable(values[v], _moved(indices.shifted(domains[v], earlier), shift)) for v, shift in shifts.items()]
    return ranges, indices.shifted(case.body, earlier)


def _moved(domain: Term, shift: int) -> Term:
    if shift and domain.op is not ops.integer_range:
        raise Question(f"a shifted index must run over consecutive integers, not {domain}")
    return ops.integer_range(*(indices.tidy(end + shift) for end in domain.args)) if shift else domain


def _checked(entry: Entry, own: Term, ranges: list[Variable], body: Term) -> tuple[list[Variable], Term]:
    result = own.type
    for _ in range(2):
        result = result.element if result.kind == "function" and body.type.kind != "function" else result
    if entry.main.kind == "defined" and not result.accepts(body.type):
        raise Question(f"`{own.name}` does not have one shape in all that is said of it", "Correct one of its lines.")
    return ranges, body


def check_well_founded(declarations: Sequence[Declaration]) -> None:
    """Every circle of definitions must lead to a smaller index, for some choice of the index that counts."""
    by_symbol = {declaration.symbol: declaration for declaration in declarations}
    circle = _in_circles(by_symbol)
    choices = [[i for i, p in enumerate(d.parameters) if p.symbol.type == INTEGER] or [-1] for d in circle]
    culprits = [_culprit(circle, dict(zip(circle, times, strict=True))) for times in islice(product(*choices), 64)]
    if circle and all(culprits) and (culprit := culprits[0]):
        name = culprit.symbol.name
        fix = "A recursion must start somewhere and use only smaller indices: correct the index, or rename one side."
        question = Question(f"`{name}` is defined in terms of itself", fix, symbol=name)
        question.span = culprit.span
        raise question


def _in_circles(by_symbol: dict[Term, Declaration]) -> list[Declaration]:
    """Those left when all that rest only on others are peeled off."""
    left = dict(by_symbol)
    while leaves := [s for s, declaration in left.items() if declaration.mentions.isdisjoint(left)]:
        for leaf in leaves:
            del left[leaf]
    return list(left.values())


def _culprit(circle: Sequence[Declaration], times: dict[Declaration, int]) -> Declaration | None:
    """One that a circle leads back to without lowering the index: Floyd and Warshall on the greatest rise."""
    clocks = {d.symbol: (d, times[d]) for d in circle}
    rise: dict[tuple[object, object], float] = {}
    for declaration, at in clocks.values():
        for first, body in _branches(declaration, at):
            time = declaration.parameters[at].symbol if at >= 0 and first is None else None
            for used, index in _references(body, {symbol: at for symbol, (_, at) in clocks.items()}):
                other, position = clocks[used]
                firsts = [start for start, _ in _branches(other, position)]
                for target in [index] if index in firsts and index else firsts:
                    step = indices.offset(index, time) if index and time else None
                    edge = (declaration, first), (other, target)
                    rise[edge] = max(rise.get(edge, -math.inf), math.inf if step is None else step)
    nodes = list(dict.fromkeys(source for source, _ in rise))
    for via, a, b in product(nodes, repeat=3):
        if (a, via) in rise and (via, b) in rise:
            rise[a, b] = max(rise.get((a, b), -math.inf), rise[a, via] + rise[via, b])
    unbounded = {d for d, at in clocks.values() if at >= 0 and -ops.INFINITY in d.parameters[at].domain.args}
    return next(
        (d for d in circle for (a, b), r in rise.items() if a == b and a[0] is d and (r >= 0 or d in unbounded)), None
    )  # type: ignore[index]


def _branches(declaration: Declaration, at: int) -> Iterator[tuple[Term | None, Term]]:
    """Each starting index with its value, then None with the general value."""
    body = declaration.body
    while (
        at >= 0
        and body.op is ops.if_else
        and body.args[0].op is ops.eq
        and body.args[0].args[0] is declaration.parameters[at].symbol
    ):
        yield body.args[0].args[1], body.args[1]
        body = body.args[2]
    yield None, body


def _references(term: Term, clocks: dict[Term, int]) -> Iterator[tuple[Term, Term | None]]:
    """Each use of a symbol of the circle, with the greatest value of its index."""
    if term.free.isdisjoint(clocks):
        return
    if term.op.binds:
        variable, domain = fresh("x", term.args[0].type, term), term.args[1]
        yield from _references(domain, clocks)
        while domain.op is ops.set_builder:
            domain = domain.args[1]
        for used, index in _references(term.at(variable), clocks):
            weight = indices.affine(index).get(variable) if index and domain.op is ops.integer_range else None
            yield (
                used,
                indices.tidy(substitute(index, {variable: domain.args[weight > 0]})) if index and weight else index,
            )
    elif term.is_symbol:
        yield term, None
    else:
        indexed = term.op is ops.apply and term.args[0] in clocks and clocks[term.args[0]] >= 0
        if indexed:
            yield term.args[0], term.args[1 + clocks[term.args[0]]]
        for operand in term.args[indexed:]:
            yield from _references(operand, clocks)
