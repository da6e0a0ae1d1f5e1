"""From the links of a chain a ≤ b = c ≤ d, its ends a ≤ d, which is what later steps use."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from flint import fmpq

from audit.claims import Claim
from audit.proving.kernel import Effort, Scope, Theorem
from audit.proving.polynomials import UNIT
from audit.proving.rules.arithmetic import combination, is_scalar_relation
from audit.proving.rules.instances import Clause, Values, by_premise, clauses_of, instantiated
from audit.terms import Term, ops, substitute


class Link(NamedTuple):
    name: str
    clause: Clause
    direction: int  # -1 for an equation that is read from right to left


class Chain(NamedTuple):
    links: tuple[Link, ...]
    variables: tuple[Term, ...]  # those of the first link; the others' correspond to them in order
    low: Term
    high: Term

    @property
    def clause(self) -> Clause:
        return Clause(self.variables, self.links[0].clause.conditions, ops.le(self.low, self.high))

    def extended(self, name: str, clause: Clause) -> "Chain | None":
        if [x.type for x in clause.variables] != [x.type for x in self.variables]:
            return None
        sides = substitute(clause.conclusion, dict(zip(clause.variables, self.variables, strict=True))).args
        for direction in (1, -1) if clause.conclusion.op is ops.eq else (1,):
            (low, high), links = sides[::direction], (*self.links, Link(name, clause, direction))
            if low is self.high or high is self.low:
                return Chain(links, self.variables, *((self.low, high) if low is self.high else (low, self.high)))
        return None

    def make(self, scope: Scope, clause: Clause, values: Values, effort: Effort) -> Theorem:
        chosen = [values[x] for x in self.variables]
        parts: list[tuple[Theorem | None, int]] = [(None, 1)]
        for name, own, direction in self.links:
            parts.append(
                (by_premise(scope, name, own, dict(zip(own.variables, chosen, strict=True)), effort), direction)
            )
        return combination(scope, instantiated(clause.conclusion, values), [(t, fmpq(w), UNIT) for t, w in parts])


def chains(premises: Iterable[Claim]) -> Iterator[Chain]:
    """Among premises that follow each other, the longest chains."""
    current: Chain | None = None
    for premise in premises:
        clause = next(iter(clauses_of(premise.judgement)), None)
        if clause is None or not is_scalar_relation(clause.conclusion) or not clause.conclusion.free:
            continue
        longer = current.extended(premise.id, clause) if current else None
        if current and not longer and len(current.links) > 1:
            yield current
        current = longer or Chain((Link(premise.id, clause, 1),), clause.variables, *clause.conclusion.args)
    if current and len(current.links) > 1:
        yield current
