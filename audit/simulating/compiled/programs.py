"""The little language in which a document's radius and event reach the compiled loop."""

from enum import IntEnum
from typing import NamedTuple

Register = int

# A run's registers. The loop's own:
PICK, WORST_MARGIN, LOG_WEIGHT = range(3)
# The round's statistics: η, ‖θ̂ − θ‖² in A, ‖Σ a η‖² in A⁻¹, ‖a‖² in the A⁻¹ of the round before, aᵀθ,
# and the largest aᵀθ on offer.
NOISE, ERROR, NOISE_SUM, ACTION, PLAYED_MEAN, BEST_MEAN, RESULTS = range(3, 10)
# Instruction k of a program writes register RESULTS + k.


class Operation(IntEnum):
    """Named after the operators that they compute. `total` and `product` run over rounds 1, 2, …, and `guarded`
    is its right operand where its left is positive, and else 0.
    """

    table, total, product, guarded, add, neg, mul, div, sqrt, absolute, exp, log, greater, lesser = range(14)


class Instruction(NamedTuple):
    operation: Operation
    left: Register  # for a table, its column
    right: Register = 0
