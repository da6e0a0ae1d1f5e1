"""Definitions by cases: pieces joined, and a recursion joined with its starting values."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise, permutations
from typing import TYPE_CHECKING, NamedTuple

from audit.claims import Variable
from audit.reading.formulas import Node
from audit.reading.meaning import indices, sets, shapes
from audit.reading.meaning.clauses import Entry, Head, Key, spelled
from audit.reading.meaning.questions import Question
from audit.terms import Term, number, ops, substitute, subterms, symbol

if TYPE_CHECKING:
    from audit.reading.meaning.symbols import Symbols


class Case(NamedTuple):
    """At these arguments, for these values of the variables in them, this body."""

    arguments: tuple[Term, ...]
    variables: list[Variable]
    body: Term


def starts(entry: Entry) -> dict[int, Entry]:
    """The symbols declared apart, as by `let x_0`, that are the first terms of a defined sequence."""
    if entry.main.kind != "defined" or len(entry.main.head.indices) != 1:
        return {}
    visible = entry.scope.visible(entry.key.name)
    found = {i: visible.get(Key(_term_name(entry, i))) for i in range(-1, 3)}
    return {i: start for i, start in found.items() if start}


def _term_name(entry: Entry, index: object) -> str:
    script = Node("number", f"({index})" if entry.key.upper == "( )" else str(index))
    return spelled(entry.key.name, [("sup" if entry.key.upper else "sub", script)])


def joined(symbols: Symbols, entry: Entry, own: Term) -> tuple[list[Variable], Term]:
    """The parameters of a symbol, and its one body."""
    ranges, body = _unshifted(entry, symbols.case(entry, entry.main))
    given = [symbols.case(entry, clause) for clause in entry.ruling if clause is not entry.main]
    pieces = [case for case in given if ranges and len(case.variables) == len(ranges)]
    if pieces and entry.main.kind == "defined":
        ranges, body = _pieced(entry, [(ranges, body), *(_unshifted(entry, piece) for piece in pieces)])
        given = [case for case in given if case not in pieces]
    given += [Case((number(i),), [], symbols.symbol(start)) for i, start in starts(entry).items()]
    at, steps = _own_steps(own, ranges, body)
    given = given or _free_start(symbols, entry, ranges, steps)
    if len(given) < max(map(abs, steps), default=0):
        low, high = ranges[at].domain.args
        start = _term_name(entry, indices.tidy(low - 1 + len(given) if min(steps) < 0 else high + 1))
        fix = rf"Type `define {start} = …`, or `let {start} \in …`."
        raise Question(f"the recursion for `{own.name}` lacks a starting value", fix, symbol=own.name)
    if given:
        ranges, body = _with_starts(entry, ranges, body, given, is_backward=min(steps, default=0) > 0)
    result = own.type
    while result.kind == "function" and body.type.kind != "function":
        result = result.element
    if entry.main.kind == "defined" and not result.accepts(body.type):
        raise Question(f"`{own.name}` does not have one shape in all that is said of it", "Correct one of its lines.")
    return ranges, body


def _pieced(entry: Entry, pieces: list[tuple[list[Variable], Term]]) -> tuple[list[Variable], Term]:
    """Definitions on ranges of one argument, each of which must begin where another ends."""
    (ranges, body), *waiting = pieces
    while waiting:
        joins = ((piece, found) for piece in waiting if (found := _adjoined(ranges, body, *piece)))
        piece, (ranges, body) = next(joins, (None, (ranges, body)))
        if piece is None:
            fix = "Remove one, rename it, or give each its own range with `for`."
            raise Question(f"`{entry.main.head.spelling}` is declared twice", fix, symbol=entry.key.name)
        waiting.remove(piece)
    return ranges, body


def _adjoined(
    ranges: list[Variable], body: Term, others: list[Variable], other: Term
) -> tuple[list[Variable], Term] | None:
    if [v.symbol.type for v in ranges] != [v.symbol.type for v in others]:
        return None
    names = {theirs.symbol: mine.symbol for mine, theirs in zip(ranges, others, strict=True)}
    domains = [substitute(variable.domain, names) for variable in others]
    differing = [i for i, variable in enumerate(ranges) if variable.domain is not domains[i]]
    if len(differing) != 1:
        return None
    at = differing[0]
    both = [(ranges[at].domain, body), (domains[at], substitute(other, names))]
    for (below, first), (above, second) in permutations(both):
        if whole := _span(below, above):
            is_first = list(ops.conjuncts(ops.membership(ranges[at].symbol, below)))[-1]
            joined_ranges = [*ranges[:at], Variable(ranges[at].symbol, whole), *ranges[at + 1 :]]
            return joined_ranges, ops.if_else(is_first, *shapes.alike(first, second))
    return None


def _span(below: Term, above: Term) -> Term | None:
    """The union of two ranges or intervals, if the second begins just where the first ends."""
    if below.op is above.op is ops.integer_range and indices.offset(above.args[0], below.args[1]) == 1:
        return ops.integer_range(below.args[0], above.args[1])
    ends = {interval: brackets for brackets, interval in sets.INTERVALS.items()}
    if below.op in ends and above.op in ends and below.args[1] is above.args[0]:
        meets = ends[below.op][-1] + ends[above.op][0] in ("](", ")[")
        return sets.INTERVALS[ends[below.op][:2] + ends[above.op][-1]](below.args[0], above.args[1]) if meets else None
    return None


def _own_steps(own: Term, ranges: list[Variable], body: Term) -> tuple[int, list[int]]:
    """The index along which a definition uses its own other terms, and how far away they are."""
    for at, (time, domain) in enumerate(ranges):
        if domain.op is ops.integer_range and body.op is not ops.if_else:
            steps = [
                indices.offset(use.args[1 + at], time)
                for use in subterms(body)
                if use.args[:1] == (own,) and use.op is ops.apply
            ]
            if any(steps):
                return at, [step for step in steps if step]
    return 0, []


def _free_start(symbols: Symbols, entry: Entry, ranges: list[Variable], steps: list[int]) -> list[Case]:
    """A recursion with no starting value starts anywhere in the set that a `let` gives for all its terms."""
    let = next((clause for clause in entry.clauses if clause.kind == "free"), None)
    if let is None or len(ranges) != 1 or set(steps) != {-1}:
        return []
    declared = symbols.case(entry, let).variables[0].domain
    written = let.conditions and declared.op is ops.integer_range
    first = declared.args[0] if written else indices.tidy(ranges[0].domain.args[0] - 1)
    head = Head(entry.key.name, (), None, (), _term_name(entry, first))
    return [Case((first,), [], symbols.symbol(Entry(head.key, entry.scope, [replace(let, head=head, conditions=())])))]


def _with_starts(
    entry: Entry, ranges: list[Variable], body: Term, given: list[Case], *, is_backward: bool
) -> tuple[list[Variable], Term]:
    """The given values must be consecutive and touch the general range, which then begins with them."""
    name = entry.key.name
    places = {
        i for case in given for i, index in enumerate(case.arguments) if index.free.isdisjoint(dict(case.variables))
    }
    if len(places) != 1 or entry.main.kind != "defined" or any(len(c.variables) != len(ranges) - 1 for c in given):
        raise Question(f"`{entry.main.head.spelling}` is declared twice", "Remove one, or rename it.", symbol=name)
    at, step = places.pop(), -1 if is_backward else 1
    time, domain = ranges[at]
    ends = list(domain.args[::step]) if domain.op is ops.integer_range else []
    given = sorted(given, key=lambda case: step * (indices.offset(case.arguments[at], given[0].arguments[at]) or 0))
    firsts = [case.arguments[at] for case in given]
    consecutive = all(indices.offset(b, a) == step for a, b in pairwise(firsts))
    gap = indices.offset(ends[0], firsts[-1]) if ends else None
    is_empty = is_backward and bool(ends) and indices.offset(ends[1], firsts[-1]) in (0, 1)
    if not consecutive or is_empty or not ends or (step * gap > 1 if gap is not None else bool(entry.main.conditions)):
        cause = f"`{name}` is given at {', '.join(map(str, firsts))} and on {domain}, which do not join up"
        raise Question(cause, "Correct the index of its starting value, or its `for`.", symbol=name)
    for case in reversed(given):
        values = {a: p.symbol for a, p in zip(case.arguments, ranges, strict=True) if a is not case.arguments[at]}
        body = ops.if_else(ops.eq(time, case.arguments[at]), *shapes.alike(substitute(case.body, values), body))
    return [*ranges[:at], Variable(time, ops.integer_range(*[firsts[0], ends[1]][::step])), *ranges[at + 1 :]], body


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
