"""What the compiled loop is given: its arrays and settings, and a little language for the radius and the event."""

from enum import IntEnum
from typing import NamedTuple

WIDTH = 32  # several registers' worth, so that the latency of one hides behind the work of the others

Register = int

# The rows of a vector v: vᵀθ̂, vᵀθ, then the coordinates of Rᵀv.
FITTED, MEAN, COORDINATES = range(3)
# The vectors of a regression: the action being played, A(θ̂ − θ), Σ a η, the pool, and a spare one after it.
PLAYED, ERROR_VECTOR, NOISE_VECTOR, POOL = range(4)

UNTILTED, GAUSSIAN, TWO_POINTS, UNIFORM = range(4)

# A run's registers. The loop's own:
PICK, WORST_MARGIN, LOG_WEIGHT = range(3)
# The round's statistics: η, ‖θ̂ − θ‖² in A, ‖Σ a η‖² in A⁻¹, ‖a‖² in the A⁻¹ of the round before, aᵀθ,
# and the largest aᵀθ on offer.
NOISE, ERROR, NOISE_SUM, ACTION, PLAYED_MEAN, BEST_MEAN, RESULTS = range(3, 10)
# Instruction k of a program writes register RESULTS + k.


class Settings(NamedTuple):
    """What stays the same in every run and round."""

    noise_scale: float
    menus: int  # action k of the pool is offered in the rounds t with t − 1 ≡ k modulo this
    margin: int  # the register that is positive when the event happens
    radius: int  # the optimist's; if negative, an adversary plays the action whose mean is most misjudged
    first: int  # the event is watched from this round on
    tilt: int
    low: float  # the ends of a bounded law of unit scale
    high: float


class Operation(IntEnum):
    """Named after the operators that they compute. `total` and `product` run over rounds 1, 2, …, and `guarded`
    is its right operand where its left is positive, and else 0.
    """

    table, total, product, guarded, add, neg, mul, div, sqrt, absolute, exp, log, greater, lesser = range(14)


class Instruction(NamedTuple):
    operation: Operation
    left: Register  # for a table, its column
    right: Register = 0
