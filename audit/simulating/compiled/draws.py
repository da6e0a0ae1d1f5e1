"""Random numbers, a vector at a time, and the logarithm that they need."""

import math

from audit.simulating.compiled.lanes import (
    Lanes,
    exponent,
    fill,
    if_greater,
    mantissa,
    random_bits,
    sqrt,
    store,
    subroutine,
)
from audit.simulating.compiled.programs import WIDTH
from audit.simulating.noises import Floats

# Taylor coefficients in x², highest first: enough for float64 on the ranges used below.
_ATANH = tuple(2 / (2 * k + 1) for k in reversed(range(10)))
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(10)))
_SQRT_TWO, _LOG_TWO = math.sqrt(2), math.log(2)


@subroutine
def _odd_polynomial(coefficients: tuple[float, ...], x: Lanes) -> Lanes:
    total = fill(0.0)
    for index in range(len(coefficients)):
        total = total * (x * x) + coefficients[index]
    return total * x


@subroutine
def log(x: Lanes) -> Lanes:
    """The natural logarithm of a positive, finite number."""
    fraction, power = mantissa(x), exponent(x)
    power = if_greater(fraction, _SQRT_TWO, power + 1.0, power)
    fraction = if_greater(fraction, _SQRT_TWO, fraction * 0.5, fraction)
    return _odd_polynomial(_ATANH, (fraction - 1.0) / (fraction + 1.0)) + power * _LOG_TWO


@subroutine
def uniform(key: int, row: int) -> Lanes:
    """On [0, 1)."""
    return mantissa(random_bits(key, row)) - 1.0


@subroutine
def fill_normal(out: Floats, key: int) -> None:
    """Fill a flat array, whose length is a multiple of 2 WIDTH, by the Box–Muller transform."""
    for pair in range(len(out) // (2 * WIDTH)):
        radius = sqrt(-2.0 * log(1.0 - uniform(key, 2 * pair)))
        # A quarter of the angle, doubled twice: its cosine is far from 0, so a square root gives it accurately.
        sine = _odd_polynomial(_SINE, (uniform(key, 2 * pair + 1) - 0.5) * (math.pi / 2))
        sine, cosine = 2.0 * sine * sqrt(1.0 - sine * sine), 1.0 - 2.0 * sine * sine
        store(out, 2 * pair, radius * (2.0 * sine * cosine))
        store(out, 2 * pair + 1, radius * (1.0 - 2.0 * sine * sine))
