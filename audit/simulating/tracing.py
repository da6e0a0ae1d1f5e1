"""Follows runs round by round."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from audit.claims import Context, Declaration
from audit.simulating.noises import Floats
from audit.simulating.questions import Question
from audit.simulating.regimes import Regime
from audit.simulating.runs import Run
from audit.terms import INTEGER, Term, ops, rewrite, substitute, symbol

NOW = symbol("t", INTEGER, "the round of a trace")


class Race(NamedTuple):
    """The two sides of an event's inequality, as terms in NOW: the claim is that `low` stays below `high`."""

    low: Term
    high: Term
    rounds: Term  # in which that is claimed, or else up to the one in which it is
    throughout: bool


@dataclass(frozen=True)
class Trace:
    columns: tuple[str, ...]  # as LaTeX; the first is the round
    rows: tuple[tuple[tuple[float, ...], ...], ...]  # each cell has a number, a vector's entries, or nothing


def rounds_of(context: Context) -> Term | None:
    """The range of the last index of the first family of draws."""
    ranges = (p.domain for d in context.declarations if d.kind == "random" for p in d.parameters[-1:])
    return next((x for x in ranges if x.op is ops.integer_range and ops.is_plainly_finite(x)), None)


def race_of(question: Question) -> Race | None:
    context, formula, rounds = question.context, question.formula, rounds_of(question.context)
    if throughout := formula.op is (ops.exists if question.holds else ops.forall) and formula.args[0].type == INTEGER:
        rounds, formula = formula.args[1], formula.at(NOW)
    elif rounds and rounds.args[1].is_symbol:
        spelt = rewrite(formula, lambda x: (x.is_symbol and x.type.is_scalar and context.unfold(x)) or x)
        formula = substitute(spelt, {rounds.args[1]: NOW})
    if formula.op is ops.implies and not context.is_random(formula.args[0]):
        formula = formula.args[1]
    if formula.op is ops.member:
        formula = ops.membership(formula.args[0], context.unfold(formula.args[1]) or formula.args[1])
    if rounds is None or rounds.op is not ops.integer_range:
        return None
    if formula.op not in (ops.le, ops.lt) or NOW not in formula.free:
        return None
    low, high = formula.args[:: -1 if question.holds else 1]
    return Race(low, high, rounds, throughout)


def indices(run: Run, rounds: Term) -> range:
    low, high = map(run.evaluator.root.integer, rounds.args)
    return range(low, high + 1)


def along(run: Run, term: Term, rounds: range) -> Floats:
    """[round, run, entry], NaN where the term is undefined."""
    values = np.stack(np.broadcast_arrays(*(run.value(term, {NOW: now}) for now in rounds)))
    return values.reshape(*values.shape[:2], -1)


def trace_of(question: Question, regime: Regime, seed: int) -> Trace:
    """Each sequence of numbers or vectors in one run, and then the sides of the event."""
    run, race = Run(regime, np.random.default_rng(seed), 1), race_of(question)
    span, declarations = race.rounds if race else rounds_of(question.context), question.context.declarations
    ends = [(ops.INFINITY,), span.args[1:]] if span else []
    terms = [d.symbol for d in declarations if d.kind == "random" and not d.parameters]
    terms += [d.symbol(NOW) for d in declarations if _is_indexed_up_to(d, ends)]
    rounds, columns = indices(run, span) if span else range(1, 2), {}
    for term in (*terms, *(race or ())[:2]):
        if term.type.is_scalar or term.type.is_vector:
            cells = along(run, term, rounds)[:, 0]
            columns[str(term)] = [tuple(x.tolist()) if np.isfinite(x).all() else () for x in cells]
    return Trace((NOW.name, *columns), tuple(zip([(float(now),) for now in rounds], *columns.values(), strict=True)))


def _is_indexed_up_to(family: Declaration, ends: list[tuple[Term, ...]]) -> bool:
    domains = [parameter.domain for parameter in family.parameters]
    return len(domains) == 1 and domains[0].op is ops.integer_range and domains[0].args[1:] in ends
