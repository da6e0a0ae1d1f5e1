"""Which definitions may be unfolded freely, and which only one step of a recursion at a time."""

from enum import IntEnum
from functools import lru_cache

from audit.claims import Context
from audit.terms import Term, ops, rewrite


class Unfold(IntEnum):
    """Which definitions the normal form writes out."""

    NOTHING = 0
    SCALARS = 1
    ALL = 2


@lru_cache(maxsize=512)
def _kinds(context: Context) -> tuple[frozenset[Term], frozenset[Term]]:
    """The symbols that unfold freely, and enough of the others to cut every cycle. A chosen point never unfolds."""
    defined = [d for d in context.declarations if d.kind == "defined" and d.body.op not in (ops.argmax, ops.argmin)]
    edges = {d.symbol: d.mentions for d in defined}
    stepwise = set()
    for declaration in sorted(defined, key=lambda d: d.body.op is not ops.if_else):
        seen, stack = set[Term](), list(edges[declaration.symbol])
        while stack:
            if (symbol := stack.pop()) in edges and symbol not in seen:
                seen.add(symbol)
                stack += edges[symbol]
        if declaration.symbol in seen:
            stepwise.add(declaration.symbol)
            del edges[declaration.symbol]
    return frozenset(edges), frozenset(stepwise)


def symbol_of(use: Term) -> Term:
    return symbol_of(use.args[0]) if use.op is ops.apply else use


def is_plain(context: Context, use: Term) -> bool:
    return symbol_of(use) in _kinds(context)[0]


def is_stepwise(context: Context, use: Term) -> bool:
    return use.op is ops.apply and use.args[0] in _kinds(context)[1]


def unfolded(context: Context, term: Term) -> Term:
    """The term as it would be written without its plain definitions."""
    return term if term.free.isdisjoint(_kinds(context)[0]) else _unfolded(context, term)


@lru_cache(maxsize=8192)
def _unfolded(context: Context, term: Term) -> Term:
    def step(use: Term) -> Term:
        body = context.unfold(use) if is_plain(context, use) else None
        return use if body is None or not use.type.accepts(body.type) else unfolded(context, body)

    return rewrite(term, step)
