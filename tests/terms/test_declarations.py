"""Whatever an operator declares to the prover is tested against its value."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from audit.terms import INTEGER, ONE, OPERATORS, REAL, ShapeError, matrix_type, number, ops, symbol
from audit.terms.evaluation import Evaluator, Floats

BATCH = 400
THREE = number(3)
TYPES = [REAL, INTEGER, matrix_type(THREE, ONE), matrix_type(THREE, THREE)]


def draw(type, rng):
    if type == INTEGER:
        return rng.integers(-4, 8, (BATCH, 1, 1)).astype(float)
    shape = (BATCH, *([int(size.rational) for size in type.sizes] or (1, 1)))
    values = np.round(rng.normal(size=shape) * 2, 1)
    if shape[1:] == (3, 3):  # a third each: general, symmetric, positive semidefinite
        values[::3] += values[::3].swapaxes(1, 2)
        values[1::3] = values[1::3] @ values[1::3].swapaxes(1, 2)
    return values


def applications(operator):
    """The operator on symbols of every combination of types that it takes, with values for them."""
    rng = np.random.default_rng(0)
    for types in product(TYPES, repeat=operator.latex.count("#")):
        operands = [symbol(f"x{k}", type) for k, type in enumerate(types)]
        try:
            term = operator(*operands)
        except (ShapeError, TypeError, IndexError):
            continue
        if term.type.is_scalar or (term.type.kind == "matrix" and not any(s.free for s in term.type.sizes)):
            yield term, {operand: draw(operand.type, rng) for operand in operands}


def value(term, values):
    return np.broadcast_to(found := Evaluator(Floats(), values, batch=BATCH).value(term), (BATCH, *found.shape[1:]))


def inside(term, values):
    return value(ops.all_of(*term.op.domain(*term.args)) if term.op.domain else ops.TRUE, values).ravel() == 1


def declaring(field):
    computed = (op for op in OPERATORS.values() if (op.value or op.meaning) and getattr(op, field))
    return pytest.mark.parametrize("operator", [op for op in computed if list(applications(op))], ids=str)


@declaring("sign")
def test_the_sign_holds_on_the_domain(operator):
    for term, values in applications(operator):
        found = value(term, values)[inside(term, values)]
        assert len(found) and np.all(found > 0 if operator.sign == "positive" else found >= 0)


@declaring("monotone")
def test_monotonicity_holds_on_the_domain(operator):
    for term, values in applications(operator):
        for operand, direction in zip(term.args, operator.monotone, strict=True):
            if direction and operand.type.is_scalar:
                step = np.abs(draw(operand.type, np.random.default_rng(1)))
                later = values | {operand: values[operand] + step}
                both = inside(term, values) & inside(term, later)
                assert both.any() and np.all(direction * (value(term, later) - value(term, values))[both] >= 0)


@declaring("domain")
def test_there_is_a_value_on_the_domain(operator):
    for term, values in applications(operator):
        if operator is ops.matrix_power:  # one exponent for the whole batch
            values |= {term.args[1]: 2 if term.args[1].type == INTEGER else Floats().constant(Fraction(1, 2))}
        assert np.isfinite(value(term, values)[inside(term, values)]).all()


@pytest.mark.parametrize("operator", [op for op in OPERATORS.values() if op.value and op.meaning], ids=str)
def test_the_meaning_is_the_value(operator):
    cases = list(applications(operator))
    assert cases
    for term, values in cases:
        assert value(operator.meaning(*term.args), values) == pytest.approx(value(term, values))
