"""Derivatives: SymPy differentiates a normal form with respect to its atoms, and the chain rule does the rest."""

import sympy

from audit.lemmas.checkers.algebra import Rejected, atoms, term_of, to_term
from audit.lemmas.checkers.facts import Facts
from audit.terms import ONE, Term, latex, ops


def derivative(term: Term, x: Term, facts: Facts) -> Term:
    """Under facts that show it to exist. What can be differentiated here is continuous wherever it is defined."""
    value = facts.algebra(term)
    parts = [
        sympy.diff(value, atom) * facts.algebra(_of_atom(term_of(atom), x, facts))
        for atom in atoms(value)
        if x in term_of(atom).free
    ]
    return to_term(sympy.factor(sympy.Add(*parts)))


def _of_atom(atom: Term, x: Term, facts: Facts) -> Term:
    match atom:
        case _ if atom is x:
            return ONE
        case Term(ops.exp, (inner,)):
            return atom * derivative(inner, x, facts)
        case Term(ops.log, (inner,)):
            return derivative(inner, x, facts) / inner
        case Term(ops.sqrt, (inner,)) if facts.holds(ops.lt(0, inner)):
            return derivative(inner, x, facts) / (2 * atom)
        case Term(ops.power, (base, exponent)) if x not in exponent.free and facts.holds(ops.lt(0, base)):
            return exponent * atom / base * derivative(base, x, facts)
    raise Rejected(f"{latex(atom)} is not shown to be differentiable")
