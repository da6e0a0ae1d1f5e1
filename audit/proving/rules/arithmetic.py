"""Identities, linear certificates, and monotone functions."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from flint import fmpq

from audit.claims.instances import evaluator
from audit.proving.kernel import Effort, Failure, Scope, Theorem, rule
from audit.proving.normal.scalars import factors
from audit.proving.polynomials import Monomial, Polynomial, vanishes
from audit.proving.rules.logic import opposite
from audit.terms import INTEGER, Term, ops
from audit.terms.integration.arithmetic import mentions


class Inequality(NamedTuple):
    """polynomial ≥ 0, > 0 or = 0."""

    polynomial: Polynomial
    strict: bool = False
    equation: bool = False


def is_scalar_relation(formula: Term) -> bool:
    return formula.op in (ops.le, ops.lt, ops.eq) and formula.args[0].type.is_scalar


def inequality(scope: Scope, formula: Term) -> Inequality:
    if formula is ops.TRUE:
        return Inequality(Polynomial.constant(1), strict=True)
    if not is_scalar_relation(formula):
        raise Failure("not a relation between numbers")
    low, high = formula.args
    gap = scope.normal(high) - scope.normal(low)
    if formula.op is ops.lt and low.type == high.type == INTEGER:
        return Inequality(gap - Polynomial.constant(1))
    return Inequality(gap, formula.op is ops.lt, formula.op is ops.eq)


@rule("normal form", "both sides have the same normal form")
def identity(scope: Scope, goal: Term) -> Term:
    if goal.op is not ops.eq or not vanishes(scope.normal(goal.args[0]) - scope.normal(goal.args[1])):
        raise Failure("identity: the normal forms differ")
    return goal


@rule("order", "it follows that")
def combination(scope: Scope, goal: Term, parts: Sequence[tuple[Theorem | None, fmpq, Monomial]]) -> Term:
    """Non-negative multiples of theorems and of the denied goal (None) add up to 0 > 0 or to 0 ≥ a positive number."""
    if goal.op not in (ops.le, ops.lt, ops.FALSE.op):
        raise Failure("combination: not an inequality")
    total, strict = Polynomial(), False
    for theorem, weight, factor in parts:
        part = inequality(scope, scope.use(theorem) if theorem else opposite(goal))
        if part.equation:
            scope.require_defined(factor.term)
        elif (sign := scope.normaliser.sign_of(factor)) and weight * sign.direction > 0:
            strict |= part.strict and sign.strict
        else:
            raise Failure("combination: a multiplier may be negative")
        total += part.polynomial.times(factor).scaled(weight)
    if total.value is None or total.value > 0 or (total.value == 0 and not strict):
        raise Failure("combination: the sum is no contradiction")
    return goal


@rule("order")
def antisymmetry(scope: Scope, goal: Term, effort: Effort) -> Term:
    if goal.op is not ops.eq:
        raise Failure("antisymmetry: not an equation")
    scope.need(ops.le(*goal.args), effort), scope.need(ops.le(*goal.args[::-1]), effort)
    return goal


@rule("order")
def distinct(scope: Scope, goal: Term, effort: Effort) -> Term:
    """a ≠ b, by their order, factor by factor, or by a norm."""
    if goal.op is not ops.ne:
        raise Failure("distinct: not a claim that two things differ")
    a, b = goal.args
    if not a.type.is_scalar:
        norm = ops.norm if a.type.is_vector else ops.frobenius_norm
        scope.need(ops.lt(0, norm(a if b.op is ops.zeros else a - b)), effort)
    elif not (scope.holds(ops.lt(b, a), effort) or scope.holds(ops.lt(a, b), effort)):
        scale, powers = factors(scope.normal(a) - scope.normal(b))
        if not scale or not all(scope.holds(ops.ne(atom, 0)) for atom in powers):
            raise Failure(goal)
    return goal


@rule("order")
def strictly(scope: Scope, goal: Term) -> Term:
    if goal.op is not ops.lt:
        raise Failure("strictly: not a strict inequality")
    scope.need(ops.le(*goal.args)), scope.need(ops.ne(*goal.args[::-1]))
    return goal


@rule("order")
def unbarred(scope: Scope, theorem: Theorem, negated: bool) -> Term:
    """From |a| ≤ b, a ≤ b or -a ≤ b."""
    match scope.use(theorem):
        case Term(ops.le | ops.lt, (Term(ops.absolute, (a,)), b)):
            return theorem.formula.op(-a if negated else a, b)
    raise Failure("unbarred: not a bound on an absolute value")


Increasing = Fraction | str  # a power, "log" or "exp"


def _image(scope: Scope, relation: Term, function: Increasing) -> Term:
    """The relation between the images of its sides under a strictly monotone function, which is equivalent to it."""
    if not is_scalar_relation(relation):
        raise Failure("not a relation between numbers")
    if isinstance(function, str):
        return relation.op(*map({"log": ops.log, "exp": ops.exp}[function], relation.args))
    if not function:
        raise Failure("a constant function is not increasing")
    return relation.op(*(side**function for side in relation.args[:: 1 if function > 0 else -1]))


def _in_domain(scope: Scope, side: Term, function: Increasing) -> bool:
    if function == "exp":
        return True
    return scope.holds(ops.lt(0, side) if isinstance(function, str) or function < 0 else ops.le(0, side))


@rule("order", "applying a monotone function to both sides")
def mapped(scope: Scope, theorem: Theorem, function: Increasing) -> Term:
    """From a ≤ b, f(a) ≤ f(b); for a negative power, the reverse. Where a is in the domain, so is b."""
    relation = scope.use(theorem)
    image = _image(scope, relation, function)
    if not any(_in_domain(scope, side, function) for side in relation.args[: 1 + (relation.op is ops.eq)]):
        raise Failure("mapped: a side may be negative")
    return scope.vouch(image)


@rule("order", "comparing the logarithms or the powers of both sides")
def unmapped(scope: Scope, goal: Term, function: Increasing, effort: Effort) -> Term:
    """From f(a) ≤ f(b), a ≤ b. A negative a is below a non-negative b whatever its square is."""
    image = _image(scope, goal, function)
    sides = goal.args[1:] if function == 2 and goal.op is not ops.eq else goal.args
    if not all(_in_domain(scope, side, function) for side in sides):
        raise Failure("unmapped: a side may be negative")
    scope.need(image, effort)
    return goal


@rule("order", "by monotonicity")
def monotone(scope: Scope, low: Term, high: Term, effort: Effort) -> Term:
    """One operator, on operands that are in order."""
    if low.op is not high.op or not (low.op.monotone or low.op is ops.power) or not low.type.is_scalar:
        raise Failure("monotone: not one monotone operator")
    directions = _of_power(scope, low, high) if low.op is ops.power else low.op.monotone
    for a, b, direction in zip(low.args, high.args, directions, strict=True):
        if a is not b:
            scope.need(ops.le(a, b) if direction > 0 else ops.le(b, a) if direction else ops.eq(a, b), effort)
    return ops.le(low, high)


def _of_power(scope: Scope, low: Term, high: Term) -> tuple[int, int]:
    """How the power moves with its base and with its exponent, of which only one may differ."""
    base, exponent = low.args
    scope.need(ops.le(0, base)), scope.need(ops.le(0, high.args[0]))
    if exponent is high.args[1]:
        return 1 if scope.holds(ops.le(0, exponent)) else -1 if scope.holds(ops.le(exponent, 0)) else 0, 0
    if scope.holds(ops.le(1, base)):
        return 0, 1
    scope.need(ops.le(base, 1)), scope.need(ops.le(0, high.args[1]))
    return 0, -1


@rule("ball arithmetic")
def enclosure(scope: Scope, constant: Term, digits: int) -> Term:
    """Decimal bounds on a term without symbols."""
    from audit.terms.evaluation import Balls, Floats, Undecided, Undefined, Unevaluable

    if constant.free or mentions(constant, ops.argmax, ops.argmin):
        raise Failure("enclosure: the term may have several values")
    try:
        near = float(evaluator(scope.context, Floats(), {}).value(constant).item())
        middle = Fraction(round(Fraction(near) * 10**digits), 10**digits)
        bounds = ops.all_of(
            ops.lt(middle - Fraction(1, 10**digits), constant), ops.lt(constant, middle + Fraction(1, 10**digits))
        )
        if evaluator(scope.context, Balls(128), {}).value(bounds).item() == 1:
            return bounds
    except (Undecided, Undefined, Unevaluable, ValueError, OverflowError):
        pass
    raise Failure("enclosure: the constant could not be evaluated")
