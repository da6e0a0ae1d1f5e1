"""Hypotheses about every t in an infinite range, of which an instance lists only a beginning.

A witness must be continued for ever. Either its families stay constant from some index on, and the hypothesis sees the
index only through them; or the hypothesis is all that is asked of one family, whose next member can always meet it.
"""

from functools import cache
from typing import Literal

from audit.claims import Variable
from audit.stressing.atoms import Atom
from audit.stressing.plans import Plan
from audit.terms import INTEGER, Term, ops, rewrite, symbol

Tail = Literal["repeat", "zero"]
LAST = symbol("last", INTEGER, "tail")
LOOKS_AHEAD = 4  # the furthest that a steady hypothesis may look from t


def endless(atom: Atom) -> list[Term]:
    """The atom's variables that run through the integers without end."""
    return [
        variable
        for variable, domain in atom.variables
        if domain.op is ops.integer_range and domain.args[1] is ops.INFINITY and not ops.is_infinite(domain.args[0])
    ]


@cache
def cut(atom: Atom) -> Term:
    """The atom as a formula, with each endless range stopped at LAST."""
    stopped = endless(atom)
    variables = [Variable(v, ops.integer_range(d.args[0], LAST) if v in stopped else d) for v, d in atom.variables]
    return atom._replace(variables=tuple(variables)).formula


def is_steady(plan: Plan, atom: Atom) -> bool:
    """Whether the atom mentions its endless variables only as x_t, x_{t+1}, … of families that a witness lists."""
    variables = set(endless(atom))

    def hide(term: Term) -> Term:
        recipe = plan.recipes.get(term.args[0]) if term.op is ops.apply and len(term.args) == 2 else None
        if recipe is None or recipe.declaration.kind != "free" or any(x.is_equation for x in recipe.limits):
            return term
        index, parameter = term.args[1], recipe.declaration.parameters[0].symbol
        if index.op is ops.add and index.args[1].is_number and abs(index.args[1].rational) <= LOOKS_AHEAD:
            index = index.args[0]
        return term.args[0](0) if index in variables and parameter not in recipe.requirement.free else term

    parts = [atom.relation, *atom.guards, *(domain for _, domain in atom.variables)]
    return all(variables.isdisjoint(rewrite(part, hide).free) for part in parts)


def is_always_met(plan: Plan, atom: Atom) -> bool:
    """Whether the atom is a limit that some value meets at every index, on a family of which nothing else is asked."""
    if atom not in plan.carriers:
        return False
    family, limit = plan.carriers[atom]
    recipe = plan.recipes[family]
    others = [other for other in plan.atoms if other != atom and endless(other)]
    if recipe.requirement is not ops.TRUE or any(family in plan.context.reach(o.formula.free) for o in others):
        return False
    solved = limit.kind == "exact" and recipe.slot not in limit.terms[0].free
    return bool(recipe.declaration.parameters) and (solved or (limit.kind == "bound" and limit.terms[1].is_number))
