"""The trusted calculus against the evaluator, on random terms."""

import random
from fractions import Fraction

import pytest

from audit.terms import REAL, number, ops, substitute, symbol
from audit.terms.evaluation import Balls, Evaluator, Undefined, Unevaluable
from audit.terms.integration.derivatives import derivative
from audit.terms.integration.enclosures import Interval, box_of, enclosure, lower_bound

x = symbol("x", REAL)
UNARY = [ops.exp, ops.log, ops.sqrt, ops.neg, ops.absolute, ops.erfc, ops.sin, ops.cos, ops.arctan, ops.tanh]
BINARY = [ops.add, ops.add, ops.mul, ops.mul, ops.div, ops.greater, ops.lesser, ops.power]


def random_term(rng, depth=3):
    if depth == 0:
        return rng.choice([x, x, number(Fraction(rng.randint(-6, 6), rng.choice([1, 2, 3])))])
    if rng.random() < 0.35:
        return rng.choice(UNARY)(random_term(rng, depth - 1))
    return rng.choice(BINARY)(random_term(rng, depth - 1), random_term(rng, rng.randrange(depth)))


def value(term, point):
    try:
        return Evaluator(Balls(), {}).value(substitute(term, {x: number(Fraction(point))})).item()
    except (Undefined, Unevaluable):
        return None


def is_true(formula):
    return value(formula, 0) == 1


@pytest.mark.parametrize("seed", range(4))
def test_no_value_lies_outside_its_enclosure(seed):
    rng, checked = random.Random(seed), 0
    for _ in range(250):
        term, (low, high) = random_term(rng), sorted(rng.choice([0.0, 1.0, rng.uniform(-3, 3)]) for _ in "ab")
        box = {x: Interval(low if rng.random() < 0.8 else -float("inf"), high if rng.random() < 0.8 else float("inf"))}
        least, most = max(enclosure(term, box).low, lower_bound(term, box)), enclosure(term, box).high
        for point in (low, high, rng.uniform(low, high)):
            there = substitute(term, {x: number(Fraction(point))})
            checked += value(term, point) is not None
            assert least == -float("inf") or not is_true(ops.lt(there, Fraction(least))), (term, box, point)
            assert most == float("inf") or not is_true(ops.lt(Fraction(most), there)), (term, box, point)
    assert checked > 300


def test_derivatives_agree_with_difference_quotients():
    rng, step, checked = random.Random(0), Fraction(1, 10**30), 0
    for _ in range(400):
        term, point = random_term(rng), Fraction(rng.randint(-20, 20), 7)
        slope = derivative(term, x)
        if value(term, point) is not None and value(slope, point) is not None:
            for side in (step, -step):
                error = (substitute(term, {x: x + side}) - term) / side - slope
                assert value(ops.lt(Fraction(1, 10**9) * (1 + slope**2), ops.absolute(error)), point) in (0, 0.5), term
            checked += 1
    assert checked > 150


def test_a_kink_has_no_derivative():
    assert value(derivative(ops.absolute(x), x), 0) is None


def test_bounds_pass_along_a_chain_of_inequalities():
    y = symbol("y", REAL)
    assert box_of([ops.lt(y, x), ops.le(ops.absolute(x), 2), ops.le(0, y)])[y] == (0, 2)
