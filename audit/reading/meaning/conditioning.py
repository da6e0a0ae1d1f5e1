"""Conditional expectations, in terms of plain ones."""

from __future__ import annotations

from typing import TYPE_CHECKING

from audit.terms import Term, ops

if TYPE_CHECKING:
    from audit.reading.meaning.symbols import Symbols


def mean(body: Term) -> Term:
    return ops.probability(body.args[0]) if body.op is ops.indicator else ops.expectation(body)


def on_event(body: Term, event: Term) -> Term:
    joint = ops.indicator(ops.conjunction(event, body.args[0])) if body.op is ops.indicator else None
    return mean(joint or ops.indicator(event) * body) / ops.probability(event)


def on_variable(symbols: Symbols, body: Term, given: Term) -> Term | None:
    """Take out what is known and average what is independent; failing that, go through the values of a finite law."""
    sources = _draws(symbols, given)
    if not sources or any(
        symbols.declaration(symbols.entries[draw]).adaptive for draw in _draws(symbols, body) | sources
    ):
        return None

    def is_known(term: Term) -> bool:
        if term is given or not _draws(symbols, term):
            return True
        return bool(term.args) and term.op not in (ops.apply, *ops.AVERAGES) and all(map(is_known, term.args))

    def conditioned(term: Term) -> Term | None:
        if is_known(term):
            return term
        if _draws(symbols, term).isdisjoint(sources):
            return mean(term)
        is_linear = term.op in (ops.add, ops.neg, ops.transpose) or (term.op is ops.div and is_known(term.args[1]))
        if is_linear or (term.op in (ops.mul, ops.matmul) and any(map(is_known, term.args))):
            parts = [part for part in map(conditioned, term.args) if part]
            return term.op(*parts) if len(parts) == len(term.args) else None
        return None

    return conditioned(body) or _by_values(symbols, body, given)


def _draws(symbols: Symbols, term: Term) -> set[Term]:
    """The random symbols that it depends on, and the free ones that may depend on those."""
    reached = symbols.reached(term.free)
    return {symbols.symbol(e) for e in reached if e.main.kind == "random" or symbols.is_adaptive(e)}


def _by_values(symbols: Symbols, body: Term, given: Term) -> Term | None:
    entry = symbols.entries.get(given.args[0] if given.op is ops.apply else given)
    law = symbols.declaration(entry).body if entry and entry.main.kind == "random" else None
    if law is None or law.op not in (ops.bernoulli, ops.rademacher) or not body.type.is_scalar:
        return None
    low = 0 if law.op is ops.bernoulli else -1
    return ops.if_else(ops.eq(given, 1), on_event(body, ops.eq(given, 1)), on_event(body, ops.eq(given, low)))
