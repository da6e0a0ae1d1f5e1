"""The check that definitions which use each other are well founded."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice, product

from audit.claims import Declaration
from audit.reading.meaning import indices
from audit.reading.meaning.questions import Question
from audit.terms import INTEGER, Term, fresh, ops, substitute

Clocks = dict[Term, int]  # which argument of each symbol counts the steps; -1 for none
Branch = tuple[Term, Term | None]  # a symbol, at a starting index or (None) in general
_MOST_CLOCKS = 64


def check_well_founded(declarations: Sequence[Declaration]) -> None:
    """For some choice of the indices that count, every circle must lead towards the end at which they stop."""
    circle = _in_circles(declarations)
    if not circle:
        return
    choices = [[i for i, p in enumerate(d.parameters) if p.symbol.type == INTEGER] or [-1] for d in circle.values()]
    culprits = []
    for times, direction in product(islice(product(*choices), _MOST_CLOCKS), (1, -1)):
        culprits.append(_culprit(circle, dict(zip(circle, times, strict=True)), direction))
        if culprits[-1] is None:
            return
    culprit = next(circle[symbol] for symbol in culprits if symbol)
    fix = "A recursion must start somewhere and use only earlier indices: correct the index, or rename one side."
    question = Question(f"`{culprit.symbol.name}` is defined in terms of itself", fix, symbol=culprit.symbol.name)
    question.span = culprit.span
    raise question


def _in_circles(declarations: Sequence[Declaration]) -> dict[Term, Declaration]:
    """Those left after peeling off, again and again, all that use no other or that no other uses."""
    left = {declaration.symbol: declaration for declaration in declarations}
    while True:
        used = {symbol for declaration in left.values() for symbol in declaration.mentions}
        kept = {symbol: d for symbol, d in left.items() if symbol in used and not d.mentions.isdisjoint(left)}
        if len(kept) == len(left):
            return left
        left = kept


def _culprit(circle: dict[Term, Declaration], clocks: Clocks, direction: int) -> Term | None:
    """A symbol that a circle leads back to without getting earlier: Floyd and Warshall on the greatest advance."""
    advance = _advances(circle, clocks, direction)
    branches = list(dict.fromkeys(source for source, _ in advance))
    for via, a, b in product(branches, repeat=3):
        if (a, via) in advance and (via, b) in advance:
            advance[a, b] = max(advance.get((a, b), -math.inf), advance[a, via] + advance[via, b])
    for branch in branches:
        if (branch, branch) in advance:
            symbol = branch[0]
            if advance[branch, branch] >= 0 or not _stops(circle[symbol].parameters[clocks[symbol]].domain, direction):
                return symbol
    return None


def _stops(domain: Term, direction: int) -> bool:
    if domain.op is ops.set_builder:
        return _stops(domain.args[1], direction)
    return domain.op is not ops.integer_range or not ops.is_infinite(domain.args[direction < 0])


def _advances(circle: dict[Term, Declaration], clocks: Clocks, direction: int) -> dict[tuple[Branch, Branch], float]:
    """By how much, at most, the index advances from one branch to another that it uses."""
    branches = {symbol: dict(_branches(declaration, clocks[symbol])) for symbol, declaration in circle.items()}
    advance: dict[tuple[Branch, Branch], float] = {}
    for symbol, declaration in circle.items():
        for start, body in branches[symbol].items():
            time = declaration.parameters[clocks[symbol]].symbol if clocks[symbol] >= 0 and start is None else None
            for used, index, is_exact in _references(body, clocks, direction):
                step = indices.offset(index, time) if index and time else None
                for target in [index] if is_exact and index in branches[used] else branches[used]:
                    edge = (symbol, start), (used, target)
                    advance[edge] = max(advance.get(edge, -math.inf), math.inf if step is None else direction * step)
        for used, *_ in (found for p in declaration.parameters for found in _references(p.domain, clocks, direction)):
            advance.update(dict.fromkeys((((symbol, None), (used, target)) for target in branches[used]), math.inf))
    return advance


def _branches(declaration: Declaration, at: int) -> Iterator[tuple[Term | None, Term]]:
    """Each starting index with its value, then None with the general value."""
    body, time = declaration.body, declaration.parameters[at].symbol if at >= 0 else None
    while body.op is ops.if_else and body.args[0].op is ops.eq and body.args[0].args[0] is time:
        yield body.args[0].args[1], body.args[1]
        body = body.args[2]
    yield None, body


def _references(term: Term, clocks: Clocks, direction: int) -> Iterator[tuple[Term, Term | None, bool]]:
    """Each use of a symbol of `clocks`: how far its index goes in the direction, and whether it has no other value."""
    if term.free.isdisjoint(clocks):
        return
    if term.op.binds:
        variable, domain = fresh("x", term.args[0].type, term), term.args[1]
        yield from _references(domain, clocks, direction)
        while domain.op is ops.set_builder:
            domain = domain.args[1]
        for used, index, is_exact in _references(term.at(variable), clocks, direction):
            is_exact &= index is not None and variable not in index.free
            if index and domain.op is ops.integer_range and (weight := indices.affine(index).get(variable)):
                index = indices.tidy(substitute(index, {variable: domain.args[direction * weight > 0]}))
            yield used, index, is_exact
    elif term.is_symbol:
        yield term, None, False
    else:
        at = clocks.get(term.args[0], -1) if term.op is ops.apply else -1
        if at >= 0:
            yield term.args[0], term.args[1 + at], True
        for operand in term.args[at >= 0 :]:
            yield from _references(operand, clocks, direction)
