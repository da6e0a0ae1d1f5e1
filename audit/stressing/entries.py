"""Hypotheses on some entries of a vector or a matrix, or on its rows, restated for the whole."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from audit.claims import Variable
from audit.stressing.atoms import Atom
from audit.terms import INTEGER, ONE, Term, fresh, matrix_type, ops, rewrite, substitute, subterms

_CONES = (ops.semidefinite_matrices, ops.definite_matrices)


def _table(places: tuple[Variable, ...], entry: Term) -> Term:
    """The vector or the matrix with this entry at each place."""
    return ops.tabulate(*places[0], _table(places[1:], entry).T if places[1:] else entry)


@dataclass(frozen=True)
class Entries:
    """The entries that an atom speaks of: those whose row and column, the `places`, meet the condition."""

    places: tuple[Variable, ...]
    condition: Term
    rest: Atom  # with the variables and the guards that do not concern the place

    @staticmethod
    def of(atom: Atom, entry: Term) -> Entries | None:
        whole, *indices = entry.args
        domains, places, conditions = dict(atom.variables), [], []
        if whole.type.sizes[0] is ONE:
            return None
        for index, size in zip(indices, whole.type.sizes[: 1 if whole.type.is_vector else 2], strict=False):
            if index in domains:
                places.append(Variable(index, ops.positions(size)))
                if (domain := domains.pop(index)) is not ops.positions(size):
                    conditions.append(ops.membership(index, domain))
            elif index.free.isdisjoint(domains):
                places.append(Variable(fresh("i", INTEGER, entry, *conditions), ops.positions(size)))
                conditions.append(ops.eq(places[-1].symbol, index))
            else:
                return None
        symbols = {place.symbol for place in places}
        guards = tuple(guard for guard in atom.guards if guard.free.isdisjoint(symbols))
        condition = ops.all_of(*conditions, *(guard for guard in atom.guards if guard not in guards))
        if not condition.free.isdisjoint(domains) or any(part.free & symbols for part in (whole, *domains.values())):
            return None
        return Entries(
            tuple(places), condition, Atom(atom.relation, tuple(map(Variable._make, domains.items())), guards)
        )

    def are_alike(self, terms: tuple[Term, ...]) -> bool:
        """Whether these are all the entries, and the terms the same for each."""
        return self.condition is ops.TRUE and all(p.symbol not in term.free for p in self.places for term in terms)

    def filled(self, inside: Term, outside: Term) -> Term:
        return _table(self.places, ops.if_else(self.condition, inside, outside))

    def imposed(self, wanted: Term, value: Term, declared: Term) -> Term:
        """The value with `wanted` at these entries, and as far as may be still in its declared set."""
        row, column = (*(place.symbol for place in self.places), ONE)[:2]
        kept = ops.entry(value, row, column)
        if declared.op in _CONES and self.condition is ops.eq(column, row):
            scales = ops.diagonal(_table(self.places[:1], ops.sqrt(wanted / ops.entry(value, row, row))))
            return scales * value * scales
        if declared.op in (*_CONES, ops.symmetric_matrices):
            kept = substitute(
                ops.if_else(self.condition, wanted, ops.entry(value, column, row)), {row: column, column: row}
            )
        return self.filled(wanted, kept)


@dataclass(frozen=True)
class Slices:
    """A relation on each row of a matrix, or each column, in terms of one vector."""

    relation: Term
    vector: Term
    place: Variable
    axis: int  # 0 for rows
    rest: Atom

    @staticmethod
    def of(atom: Atom, matrix: Term) -> Iterator[Slices]:
        if matrix.type.kind != "matrix" or ONE in matrix.type.sizes or atom.guards or not atom.variables:
            return
        *others, place = atom.variables
        for axis in (0, 1):
            vector = fresh("x", matrix_type(matrix.type.sizes[1 - axis], ONE), atom.relation)

            def sliced(part: Term, axis: int = axis, vector: Term = vector) -> Term:
                is_inside = part.op is ops.entry and part.args[0] is matrix and part.args[1 + axis] is place.symbol
                return ops.entry(vector, part.args[2 - axis], 1) if is_inside else part

            relation = rewrite(atom.relation, sliced)
            whole = place.domain is ops.positions(matrix.type.sizes[axis]) and place.symbol not in matrix.free
            if whole and matrix not in subterms(relation):
                yield Slices(relation, vector, place, axis, Atom(relation, tuple(others)))

    def assembled(self, new: Term, value: Term) -> Term:
        """The matrix whose every slice is `new`, which is written in the same slice of the value."""
        along = Variable(fresh("k", INTEGER, new), ops.positions(self.vector.type.sizes[0]))
        indices = (self.place.symbol, along.symbol)[:: -1 if self.axis else 1]
        old = ops.tabulate(*along, ops.entry(value, *indices))
        rows = ops.tabulate(*self.place, substitute(new, {self.vector: old}).T)
        return rows.T if self.axis else rows
