"""A hypothesis broken into the simplest relations that together say the same."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from audit.claims import Context, Variable, for_all
from audit.terms import ZERO, Term, fresh, ops
from audit.terms.evaluation.ellipsoids import as_ellipsoid, distance_from


class Atom(NamedTuple):
    """One relation of a hypothesis, for all values of the variables that meet the guards."""

    relation: Term
    variables: tuple[Variable, ...] = ()
    guards: tuple[Term, ...] = ()

    @property
    def formula(self) -> Term:
        guarded = ops.implies(ops.all_of(*self.guards), self.relation) if self.guards else self.relation
        return for_all(self.variables, guarded)


def atoms(context: Context, whole: Atom) -> Iterator[Atom]:
    parts: list[Atom]
    formula = whole.relation
    match formula:
        case Term(ops.conjunction, both):
            parts = [whole._replace(relation=part) for part in both]
        case Term(ops.implies, (guard, inner)):
            parts = [Atom(inner, whole.variables, (*whole.guards, guard))]
        case Term(ops.forall, (bound, domain, _)):
            variable = fresh("x", bound.type, formula)
            parts = [Atom(formula.at(variable), (*whole.variables, Variable(variable, domain)), whole.guards)]
        case _:
            simpler = _simpler(context, formula)
            if simpler is None:
                yield from [] if formula is ops.TRUE else [_over_balls(context, whole)]
                return
            parts = [whole._replace(relation=simpler)]
    for part in parts:
        yield from atoms(context, part)


def _over_balls(context: Context, atom: Atom) -> Atom:
    """That ‖x - p‖ ≤ b for all x in a ball, said of the ball's centre and radius."""
    for variable in reversed(atom.variables):
        ball = as_ellipsoid(context.unfold(variable.domain) or variable.domain)
        if ball is None or ball.weight is not None or atom.relation.op is not ops.le or atom.guards:
            continue
        distance, bound = atom.relation.args
        if (point := distance_from(distance, variable.symbol)) and variable.symbol not in bound.free:
            relation = ops.le(ZERO if point is ball.centre else ops.norm(point - ball.centre), bound - ball.radius)
            atom = Atom(relation, tuple(other for other in atom.variables if other is not variable))
    return atom


def belongs(x: Term, collection: Term) -> Term:
    """Membership, left folded for a finite set, from which a builder picks."""
    if collection.op is ops.cube:
        return ops.over_entries(ops.forall, x, lambda entry: belongs(entry, collection.args[0]))
    if collection.op is ops.finite_subsets:
        return ops.subset(x, collection.args[0])
    return ops.member(x, collection) if collection.op is ops.finite_set else ops.membership(x, collection)


def _simpler(context: Context, formula: Term) -> Term | None:
    relate = formula.op
    match formula:
        case Term(ops.member, (x, collection)):
            unfolded = belongs(x, context.unfold(collection) or collection)
            return None if unfolded is formula else unfolded
        case Term(ops.subset, sets):
            return relate.meaning(*sets) if relate.meaning else None
        case Term(ops.le | ops.lt, (Term(ops.greater, both), high)):
            return ops.all_of(*(relate(low, high) for low in both))
        case Term(ops.le | ops.lt, (low, Term(ops.lesser, both))):
            return ops.all_of(*(relate(low, high) for high in both))
        case Term(ops.le | ops.lt, (Term(ops.absolute, (x,)), high)):
            return ops.all_of(relate(x, high), relate(-high, x))
        case Term(ops.le | ops.lt, (Term(ops.max_norm, (x,)), high)):
            return ops.over_entries(ops.forall, x, lambda entry: relate(ops.absolute(entry), high))
        case Term(ops.le | ops.lt, (Term(ops.maximum, (bound, domain, _)) as extremum, high)):
            variable = fresh("x", bound.type, formula)
            return ops.forall(variable, domain, relate(extremum.at(variable), high))
        case Term(ops.le | ops.lt, (low, Term(ops.minimum, (bound, domain, _)) as extremum)):
            variable = fresh("x", bound.type, formula)
            return ops.forall(variable, domain, relate(low, extremum.at(variable)))
    return None
