"""Statements about every point of a continuum, restated so that finitely many numbers can settle them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from audit.claims import Context, Hypothesis, Variable
from audit.stressing.algebra import degree
from audit.stressing.atoms import Atom, atoms
from audit.stressing.extrema import EXTREMA, PICKS, Quadratic, extremum
from audit.terms import INTEGER, Term, Type, fresh, ops
from audit.terms.evaluation.ellipsoids import MINIMISING, closed_form
from audit.terms.integration import inlined
from audit.terms.integration.arithmetic import NoClosedForm


def _infinite(context: Context, collection: Term) -> Term | None:
    """The set written out, unless it is finite."""
    region = context.unfold(collection) or collection
    whole = region.args[1] if region.op is ops.set_builder else region
    return None if ops.is_plainly_finite(whole) or context.declaration_of(whole) else region


def with_finite_hypotheses(context: Context) -> Context:
    """Each hypothesis about all points of a continuum gives way to one that implies it, where one is known."""
    hypotheses: list[Hypothesis] = []
    for hypothesis in context.hypotheses:
        parts = list(atoms(context, Atom(hypothesis.formula)))
        settled = [_settled(context, atom) for atom in parts]
        hypotheses += [hypothesis] if settled == parts else [Hypothesis(atom.formula) for atom in settled]
    return replace(context, hypotheses=tuple(hypotheses))


def _settled(context: Context, atom: Atom) -> Atom:
    """Without its last variable, if that runs over a continuum. A guard that mentions it is let go."""
    if not atom.variables or atom.relation.op not in (ops.le, ops.lt):
        return atom
    *others, (x, collection) = atom.variables
    if x.type == INTEGER or (region := _infinite(context, collection)) is None:
        return atom
    with suppress(NoClosedForm):
        relation = _everywhere(inlined(context, atom.relation, x), x, region)
        return Atom(relation, tuple(others), tuple(guard for guard in atom.guards if x not in guard.free))
    return atom


def _everywhere(relation: Term, x: Term, region: Term) -> Term:
    low, high = relation.args
    if region is ops.everything(x.type) and relation.op is ops.le:
        with suppress(NoClosedForm):
            return Quadratic.of(high - low, x).is_nonnegative
        scaled = high.op is ops.mul and [x in factor.free for factor in high.args] == [False, True]
        if scaled and x.type.is_vector and (degree(low, x) or 0) > 0:  # low ≤ c‖x‖
            low, high = low / high.args[1], high.args[0]
    if x not in low.free:
        low, high = -high, -low
    elif x in high.free:
        low, high = low - high, ops.zero_like(high)
    try:
        largest = extremum(low, x, region, 1)
    except NoClosedForm:
        if region.op not in ops.INTERVALS:
            raise
        return relation.op(ops.supremum(x, region, low), high)
    return ops.all_of(largest.condition, relation.op(largest.value, high))


def new_symbol(context: Context, type: Type, avoid: Term) -> Term:
    """With a letter that a witness can show it under."""
    letters, taken = "tskij" if type == INTEGER else "xyzuv", {symbol.name for symbol in context.declared}
    return fresh(next((letter for letter in letters if letter not in taken), letters[0]), type, avoid)


class AtPoint(NamedTuple):
    """A conclusion with one point in place of an extremum. Where `check` holds and this fails, so does the original."""

    point: Variable
    conclusion: Term
    check: Term
    remark: str


def at_points(context: Context, conclusion: Term) -> Iterator[AtPoint]:
    """A maximum is no less than the value at any one point, so a point may show it to be too large."""
    if conclusion.op not in (ops.le, ops.lt, ops.eq):
        return
    for position, side in enumerate(conclusion.args):
        other = conclusion.args[1 - position]
        for binder, rise, rest in _summands(context, side):
            region = _infinite(context, binder.args[1])
            x = new_symbol(context, binder.args[0].type, conclusion)
            if region is None or closed_form(binder.op(x, region, binder.at(x))):
                continue
            value, sign = binder.at(x), -1 if binder.op in MINIMISING else 1
            if binder.op in PICKS:
                if conclusion.op is ops.eq and rest is None and rise > 0 and x.type.accepts(other.type):
                    beaten = ops.le(*(value, binder.at(other))[::sign])
                    remark = f"a point that does better than {other:brief}; the sides are the objective's values"
                    yield AtPoint(Variable(x, region), beaten, ops.all_of(*map(ops.is_defined, beaten.args)), remark)
                continue
            bound = value if rise > 0 else -value
            bound = bound if rest is None else bound + rest
            too_large = sign * rise > 0  # the side is at least `bound`, and else at most
            if conclusion.op is ops.eq or too_large == (position == 0):
                check = ops.le(other, bound) if too_large else ops.le(bound, other)
                sides = (other, bound) if position else (bound, other)
                remark = f"the point whose value stands for the {'minimum' if sign < 0 else 'maximum'}"
                checks = check if conclusion.op is ops.eq else ops.is_defined(value)
                yield AtPoint(Variable(x, region), conclusion.op(*sides), checks, remark)


def _summands(context: Context, term: Term) -> Iterator[tuple[Term, int, Term | None]]:
    """Each way to write the term as ±extremum + rest."""
    match (context.unfold(term) if term.is_symbol else None) or term:
        case Term(op) as binder if op in EXTREMA:
            yield binder, 1, None
        case Term(ops.neg, (inner,)):
            yield from ((binder, -rise, rest and -rest) for binder, rise, rest in _summands(context, inner))
        case Term(ops.add, (a, b)):
            for one, other in ((a, b), (b, a)):
                for binder, rise, rest in _summands(context, one):
                    yield binder, rise, rest + other if rest else other
