"""The axioms of growth against ball arithmetic at huge values, on random terms."""

import random
from fractions import Fraction

import pytest
from flint import arb

from audit.stressing.growth.magnitudes import Regime
from audit.stressing.growth.statements import tends
from audit.terms import REAL, definedness, number, ops, symbol
from audit.terms.evaluation import Balls, Evaluator, Undefined, Unevaluable

t = symbol("t", REAL)
ALONG = Regime((tends(t, ops.INFINITY),), logarithms=(t,))
POWERS = [Fraction(k, 2) for k in (-2, -1, 1, 4)]


def random_term(rng, depth=3):
    if depth == 0:
        return rng.choice([t, t, 1 / t, ops.log(t), number(1), number(2), t + 1])
    a, b = random_term(rng, depth - 1), random_term(rng, rng.randrange(depth))
    small = 1 / (1 + ops.absolute(a))
    return rng.choice(
        [a + b, a - b, a - b, a * b, a / b, a ** rng.choice(POWERS), ops.log(a), ops.exp(small), ops.lesser(a, b)]
    )


def log_ratio(a, b, exponent):
    """At t = exp(exponent); None where that is not finite."""
    balls = Balls(30_000)
    with balls.active():
        point = balls.array([[[arb(exponent).exp()]]])
    try:
        found = Evaluator(balls, {t: point}).value(ops.log(ops.absolute(a / b))).item()
    except (Undefined, Unevaluable):
        return None
    return float(found) if arb(found).rad() < 0.01 else None


@pytest.mark.parametrize("seed", range(2))
def test_what_is_entailed_shows_in_the_numbers(seed):
    rng, decided = random.Random(seed), 0
    for _ in range(30):
        a, b = random_term(rng), random_term(rng, 1)
        near, far = (log_ratio(a, b, exponent) for exponent in (60, 1500))
        if near is None or far is None or not ALONG.entails(ops.all_of(*definedness(a / b))):
            continue
        # Slower than any root of log log t, nothing here grows: from e^60 to e^1500 that is a change of over 0.03.
        if ALONG.entails(ops.big_o(a, b)):
            assert far - near < 0.1, (a, b)
            decided += 1
        if ALONG.entails(ops.little_o(b, a)):
            assert far - near > 0.03, (a, b)
            decided += 1
    assert decided > 10


def test_the_axioms_are_consistent():
    rng = random.Random(0)
    for _ in range(25):
        term = random_term(rng)
        assert not ALONG.shows(ops.conjunction(ops.little_o(term, 1), ops.big_omega(term, 1))), term
