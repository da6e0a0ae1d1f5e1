"""Z3's decision procedure for real polynomials, which closes the last step between atoms when no sign is evident."""

import operator
from collections.abc import Iterable
from functools import reduce
from typing import Any

import z3

from audit.lemmas.checkers.algebra import Expression, term_of
from audit.lemmas.checkers.signs import POSITIVE, Signs
from audit.terms import Term, ops

_STEPS = 2_000_000
_RELATIONS = {ops.le: operator.le, ops.lt: operator.lt, ops.eq: operator.eq, ops.ne: operator.ne}
_CONNECTIVES = {ops.conjunction: z3.And, ops.disjunction: z3.Or, ops.negation: z3.Not, ops.implies: z3.Implies}


def follows(goal: Term, facts: Iterable[Term], signs: Signs) -> bool:
    problem = _Problem(signs)
    plain_first = sorted([ops.negation(goal), *facts], key=_may_guard)
    stated = [problem.stated(formula) for formula in plain_first]
    solver = z3.Tactic("qfnra-nlsat", problem.context).solver()
    solver.set("rlimit", _STEPS)
    solver.add(*stated, *problem.laws)
    return bool(solver.check() == z3.unsat)


def _may_guard(formula: Term) -> bool:
    return _may_guard(formula.args[0]) if formula.op is ops.negation else formula.op in _CONNECTIVES


class _Problem:
    """Formulas over one real unknown for each atom, and the laws that tie the unknowns together."""

    def __init__(self, signs: Signs) -> None:
        self.context, self._signs = z3.Context(), signs
        self._defined = False  # whether every atom of the formula at hand is known to be defined
        self.laws: list[Any] = []
        self._unknowns: dict[Expression, Any] = {}

    def stated(self, formula: Term) -> Any:
        self._defined = not _may_guard(formula)
        return self.formula(formula)

    def formula(self, formula: Term) -> Any:
        if formula.op in _CONNECTIVES:
            return _CONNECTIVES[formula.op](*map(self.formula, formula.args))
        if formula.op in _RELATIONS and formula.args[0].type.is_scalar:
            return _RELATIONS[formula.op](self._term(formula.args[0] - formula.args[1]), 0)
        return z3.Bool(formula.digest.hex(), self.context)

    def _term(self, term: Term) -> Any:
        return self._number(self._signs.algebra(term))

    def _number(self, scalar: Expression) -> Any:
        if scalar.is_Rational:
            return z3.Q(scalar.p, scalar.q, self.context)
        if scalar.is_Pow:
            power = reduce(operator.mul, [self._number(scalar.base)] * abs(int(scalar.exp)))
            return power if scalar.exp > 0 else 1 / power
        if not scalar.is_Symbol:
            return reduce(operator.add if scalar.is_Add else operator.mul, map(self._number, scalar.args))
        if scalar not in self._unknowns:
            self._unknowns[scalar] = z3.Real(scalar.name, self.context)
            self._describe(scalar, self._unknowns[scalar])
        return self._unknowns[scalar]

    def _describe(self, atom: Expression, unknown: Any) -> None:
        if sign := self._signs.of_atom(atom):
            self.laws.append(unknown > 0 if sign == POSITIVE else unknown >= 0)
        match term_of(atom):
            case Term(ops.sqrt, (x,)):
                law = unknown * unknown == self._term(x)
                self.laws.append(law if self._defined else z3.Implies(self._term(x) >= 0, law))
            case Term(ops.greater | ops.lesser as choice, (a, b)):
                first = self.formula(ops.le(b, a) if choice is ops.greater else ops.le(a, b))
                self.laws.append(unknown == z3.If(first, self._term(a), self._term(b)))
