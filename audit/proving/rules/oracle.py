"""Polynomial arithmetic over the atoms, decided by Z3's nlsat within a count of its own steps."""

from collections.abc import Sequence
from math import lcm

from flint import fmpq

from audit.proving.kernel import Failure, Scope, Theorem, rule
from audit.proving.polynomials import Exponent, Polynomial, denominator, is_bracket, joined, monomial
from audit.proving.rules.arithmetic import inequality
from audit.proving.rules.logic import opposite
from audit.terms import Term, ops

_CONNECTIVES = {ops.conjunction: "and", ops.disjunction: "or", ops.implies: "=>"}
_HIGHEST_DEGREE = 24
_STEPS_PER_CALL, _UNITS_PER_STEP = 300, 40


class Query:
    """Formulas in SMT-LIB. Each atom is a variable, or a power of one if it occurs under a root."""

    def __init__(self, scope: Scope, formulas: Sequence[Term]) -> None:
        self.scope = scope
        self.roots: dict[Term, int] = {}
        self.polynomials: list[Polynomial] = []
        outlines = [self._outline(formula) for formula in formulas]
        for atom in (waiting := list(self.roots)):
            if is_bracket(atom):
                self._note(Polynomial.of(atom))
                waiting += [other for other in self.roots if other not in waiting]
        self.names = {atom: f"x{place}" for place, atom in enumerate(self.roots)}
        spelt = [self._spell(polynomial) for polynomial in self.polynomials]
        self.assertions = [outline.format(*spelt) for outline in outlines]
        for atom, name in self.names.items():
            if self.roots[atom] > 1:
                self.assertions.append(f"(>= {name} 0)")
            if is_bracket(atom):
                self.assertions.append(self._bracket(atom))

    def _outline(self, formula: Term) -> str:
        if formula.op in _CONNECTIVES:
            return f"({_CONNECTIVES[formula.op]} {' '.join(map(self._outline, formula.args))})"
        if formula.op in (ops.ne, ops.negation):
            return f"(not {self._outline(opposite(formula))})"
        polynomial, strict, equation = inequality(self.scope, formula)
        self.polynomials.append(self._note(self._cleared(polynomial)))
        return f"({'=' if equation else '>' if strict else '>='} {{{len(self.polynomials) - 1}}} 0)"

    def _cleared(self, polynomial: Polynomial) -> Polynomial:
        """A positive multiple without denominators."""
        while powers := denominator(polynomial).powers:
            positive = {x: e + 1 if self._may_be_negative(x, e) else e for x, e in powers.items()}
            polynomial = polynomial.times(monomial(positive))
            if len(polynomial) > 300:
                raise Failure("nlsat: the polynomial is too large")
        return polynomial

    def _may_be_negative(self, atom: Term, exponent: Exponent) -> bool:
        return exponent % 2 == 1 and not ((sign := self.scope.normaliser.sign(atom)) and sign.direction > 0)

    def _note(self, polynomial: Polynomial) -> Polynomial:
        for key in polynomial:
            for atom, exponent in key.powers.items():
                self.roots[atom] = lcm(self.roots.get(atom, 1), exponent.denominator)
        return polynomial

    def _bracket(self, atom: Term) -> str:
        """Its equation, times its denominators, with no other bracket multiplied out."""
        inside = Polynomial.of(atom)
        below = denominator(inside).powers
        own = Polynomial({monomial({**below, atom: 1}): fmpq(1)})
        cleared = Polynomial({monomial(joined(key.powers, below)): c for key, c in inside.items()})
        return f"(= {self._spell(own)} {self._spell(cleared)})"

    def _spell(self, polynomial: Polynomial) -> str:
        terms = []
        for key, c in polynomial.items():
            degrees = {self.names[atom]: int(exponent * self.roots[atom]) for atom, exponent in key.powers.items()}
            if sum(degrees.values()) > _HIGHEST_DEGREE:
                raise Failure("nlsat: the degree is too high")
            size, factors = f"(/ {abs(c.p)} {c.q})", " ".join(f"{x} " * e for x, e in degrees.items())
            terms.append(f"(* {size if c > 0 else f'(- {size})'} 1 {factors})")
        return f"(+ 0 0 {' '.join(terms)})"

    def is_contradictory(self, limit: int) -> bool:
        import z3

        solver = z3.Tactic("qfnra-nlsat", z3.Context()).solver()
        solver.set("rlimit", limit)
        declarations = "".join(f"(declare-const {name} Real)" for name in self.names.values())
        solver.from_string(declarations + "".join(f"(assert {assertion})" for assertion in self.assertions))
        verdict = solver.check()
        used = next((value for key, value in solver.statistics() if key == "rlimit count"), 0)
        self.scope.spend(_STEPS_PER_CALL + min(used, limit) // _UNITS_PER_STEP)
        return bool(verdict == z3.unsat)


@rule("nlsat", "by polynomial arithmetic (nlsat)")
def by_nlsat(scope: Scope, goal: Term, theorems: Sequence[Theorem], limit: int) -> Term:
    if not Query(scope, [opposite(goal), *map(scope.use, theorems)]).is_contradictory(limit):
        raise Failure("nlsat: no contradiction")
    return goal
