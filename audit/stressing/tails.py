"""Hypotheses about every t in an infinite range, of which an instance lists only a beginning.

A witness must be continued for ever. Either its families stay constant from some index on, and the hypothesis sees the
index only through them; or the hypothesis is all that is asked of one family, but for its sign, and its
next member can always meet it.
"""

import math
from functools import cache
from itertools import permutations
from typing import Literal

from flint import arb

from audit.claims import Variable
from audit.stressing.atoms import Atom
from audit.stressing.plans import Plan, Recipe
from audit.terms import INTEGER, ZERO, Term, is_bound, ops, rewrite, subterms, symbol
from audit.terms.evaluation import Scope
from audit.terms.integration.enclosures import NONNEGATIVE, Interval, around, enclosure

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


def is_always_met(plan: Plan, atom: Atom, scope: Scope) -> bool:
    """Whether the atom is a limit that some value meets at every index, on a family of which little else is asked."""
    if atom not in plan.carriers:
        return False
    family, limit = plan.carriers[atom]
    recipe = plan.recipes[family]
    others = [other for other in plan.atoms if other != atom and endless(other)]
    if len(recipe.declaration.parameters) != 1 or any(family in plan.context.reach(o.formula.free) for o in others):
        return False
    bounds = limit.kind == "bound" and limit.terms[1].is_number and limit.terms[1] is not ZERO
    if recipe.requirement is ops.TRUE:
        return bounds or (limit.kind == "exact" and recipe.slot not in limit.terms[0].free)
    sign, *ceilings = ops.conjuncts(recipe.requirement)
    if not bounds or sign not in (ops.le(0, recipe.slot), ops.lt(0, recipe.slot)):
        return False
    if limit.terms[1].rational < 0:
        return not ceilings
    fixed = (c.op in (ops.le, ops.lt) and c.args[1].is_number and c.args[1].rational > 0 for c in ceilings)
    return all(fixed) and _leaves_room(limit.terms[0], recipe, scope, strict=limit.strict)


def _leaves_room(end: Term, recipe: Recipe, scope: Scope, *, strict: bool) -> bool:
    """Whether an upper end leaves a value at every later index, for a family whose members are never negative."""
    may_vanish = ops.le(0, recipe.slot) in ops.conjuncts(recipe.requirement)
    index, first = recipe.declaration.parameters[0].symbol, scope.integer(LAST) + 1
    box = {index: Interval(first, math.inf)}
    for part in subterms(end):
        if part.op is ops.apply and part.args[0] is recipe.declaration.symbol:
            box[part] = NONNEGATIVE
        elif part.is_symbol and part.type.is_scalar and part is not index and not is_bound(part):
            box[part] = around(arb(scope.array(part).item()))

    def is_positive(term: Term) -> bool:
        is_member = term.op is ops.apply and term in box
        if enclosure(term, box).low > 0 or term.op is ops.exp or (is_member and not may_vanish):
            return True
        if term.op is ops.add:
            return any(is_positive(a) and enclosure(b, box).low >= 0 for a, b in permutations(term.args))
        if term.op in (ops.sqrt, ops.power):
            return is_positive(term.args[0])
        return term.op in (ops.mul, ops.div) and all(map(is_positive, term.args))

    return is_positive(end) or (may_vanish and not strict and enclosure(end, box).low >= 0)
