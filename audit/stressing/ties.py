"""Showing two irrational numbers equal, which balls cannot. A claim may fail at such a tie alone."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import sympy
from flint import fmpq

from audit.terms import Term, fresh, ops
from audit.terms.evaluation import Scope, Undefined, Unevaluable, members

# SymPy computes exactly, so these keep it from a huge power or expansion.
_MOST_TERMS = {ops.total: 40, ops.product: 5}
_MOST_BITS, _LARGEST_EXPONENT = 64, 30
_FUNCTIONS = {
    ops.add: sympy.Add, ops.mul: sympy.Mul, ops.neg: lambda a: -a, ops.div: lambda a, b: a / b, ops.power: sympy.Pow,
    ops.sqrt: sympy.sqrt, ops.exp: sympy.exp, ops.log: sympy.log, ops.sin: sympy.sin, ops.cos: sympy.cos,
    ops.arctan: sympy.atan, ops.erfc: sympy.erfc,
}  # fmt: skip


def are_equal(scope: Scope, left: Term, right: Term) -> bool:
    """True only if both numbers, with the instance's rational values written in, expand to the same expression."""
    with suppress(Unevaluable, Undefined):
        difference = (_expression(scope, left) - _expression(scope, right)).expand(multinomial=False)
        numerator, _ = difference.replace(sympy.log, _factored_log).as_numer_denom()
        return bool(numerator.expand(multinomial=False) == 0)
    return False


def _factored_log(x: Any) -> Any:
    if not x.is_Rational:
        return sympy.log(x)
    return sympy.Add(*(power * sympy.log(factor) for factor, power in sympy.factorrat(x, limit=1000).items()))


def _expression(scope: Scope, term: Term) -> Any:
    if not term.type.is_scalar:
        raise Unevaluable(f"{term:brief} is not a number")
    if isinstance(value := scope.array(term).item(), fmpq):
        if value.height_bits() > _MOST_BITS:
            raise Unevaluable("the number is too long")
        return sympy.Rational(int(value.p), int(value.q))
    if term.op in (ops.power, ops.exp) and not scope.decide(ops.le(ops.absolute(term.args[-1]), _LARGEST_EXPONENT)):
        raise Unevaluable("the exponent is too large")
    if term.op in _FUNCTIONS:
        return _FUNCTIONS[term.op](*(_expression(scope, operand) for operand in term.args))
    if term.op in _MOST_TERMS and (listed := members(scope, term.args[1])):
        if len(listed.elements) <= _MOST_TERMS[term.op]:
            x = fresh("x", term.args[0].type, term)
            parts = (_expression(scope.binding({x: element}), term.at(x)) for element in listed.elements)
            return (sympy.Add if term.op is ops.total else sympy.Mul)(*parts)
    elif (simpler := _simpler(scope, term)) is not term:
        return _expression(scope, simpler)
    raise Unevaluable(f"{term:brief} has no exact expression")


def _simpler(scope: Scope, term: Term) -> Term:
    """The branch that is taken, a definition written out, or an operator's meaning."""
    match term:
        case Term(ops.if_else, (condition, then, otherwise)):
            return then if scope.decide(condition) else otherwise
        case Term(ops.greater | ops.lesser, (a, b)):
            return a if scope.decide(ops.le(b, a)) == (term.op is ops.greater) else b
    if term.op.meaning:
        return term.op.meaning(*term.args)
    definition = scope.evaluator.definitions.get(term.args[0] if term.op is ops.apply else term)
    return term if definition is None or definition.recursive else scope.unfolded(term)
