"""Most side conditions, such as `t - 1 ≤ T` or `0 < λ d`, follow from the ends of ranges. This finds those directly."""

from functools import cache

from flint import fmpq

from audit.proving.kernel import Scope, Theorem
from audit.proving.polynomials import UNIT, Monomial, Polynomial
from audit.proving.rules import logic
from audit.proving.rules.arithmetic import Inequality, combination, inequality
from audit.proving.tactics.common import ARITHMETIC, QUICK, noted
from audit.proving.tactics.knowledge import about, entries_of, instance
from audit.terms import Term, ops

_LONGEST = 5  # bounds in one chain
Parts = list[tuple[Theorem | None, fmpq, Monomial]]


@cache
def is_in_symbols(term: Term) -> bool:
    """Whether a number, or a relation, has nothing but arithmetic on symbols."""
    if term.op in (*ARITHMETIC, ops.le, ops.lt) or (term.op is ops.power and term.args[1].is_number):
        return all(map(is_in_symbols, term.args))
    return not term.args and term.type.is_scalar


@noted
def _ends(scope: Scope, symbol: Term) -> list[tuple[Theorem, Inequality]]:
    """The stated inequalities with the symbol alone on one side, latest first."""
    if scope.parent:
        outer = [] if symbol is scope.variable else _ends(scope.parent, symbol) or []
        stated = [] if scope.event else [scope.assumption]
    else:
        outer, stated = [], [hypothesis.formula for hypothesis in scope.context.hypotheses]
    entries = [] if scope.parent else list(about(scope, symbol))
    for formula in stated:
        if any(symbol in part.args for part in ops.conjuncts(formula)) or symbol is scope.variable:
            entries += entries_of(scope, logic.assumed(scope, formula))
    plain = [e for e in entries if e.conclusion.op in (ops.le, ops.lt) and not (e.variables or e.clause.conditions)]
    found = [
        instance(scope, e, {}, QUICK) for e in plain if symbol in e.conclusion.args and is_in_symbols(e.conclusion)
    ]
    return [(theorem, inequality(scope, theorem.formula)) for theorem in found if theorem] + outer


def by_ranges(scope: Scope, goal: Term) -> Theorem | None:
    denied = inequality(scope, logic.opposite(goal))
    parts = _refuting(scope, denied.polynomial, denied.strict, _LONGEST)
    return None if parts is None else combination(scope, goal, [(None, fmpq(1), UNIT), *parts])


def _refuting(scope: Scope, polynomial: Polynomial, strict: bool, room: int) -> Parts | None:
    """What makes `polynomial ≥ 0` absurd. The innermost variable goes first, since its ends mention the others."""
    if (value := polynomial.value) is not None:
        return [] if value < 0 or (value == 0 and strict) else None
    scope.spend(1)
    keys = [key for key in polynomial if key is not UNIT]
    order = [*scope.context.declared, *scope.variables]
    key = max(keys, key=lambda key: order.index(key.term) if key.term.is_symbol else len(order))
    for theorem, factor, bound in _bounds(scope, key, polynomial[key] < 0) if room else ():
        if (weight := -polynomial[key] / bound.polynomial[key]) > 0:
            rest = _refuting(scope, polynomial + bound.polynomial.scaled(weight), strict or bound.strict, room - 1)
            if rest is not None:
                return [(theorem, weight, factor), *rest]
    return None


def _bounds(scope: Scope, key: Monomial, below: bool) -> list[tuple[Theorem, Monomial, Inequality]]:
    if key.term.is_symbol:
        return [(theorem, UNIT, bound) for theorem, bound in _ends(scope, key.term) or () if key in bound.polynomial]
    sign = scope.normaliser.sign_of(key) if below and is_in_symbols(key.term) else None
    if not sign or sign.direction < 0:
        return []
    return [(scope.need(ops.TRUE), key, Inequality(Polynomial({key: fmpq(1)}), sign.strict))]
