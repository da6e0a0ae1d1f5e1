"""What the compiled loop is given: its arrays and settings, and a little language for the radius and the event."""

from collections.abc import Collection, Sequence
from enum import IntEnum
from typing import NamedTuple

WIDTH = 32  # several registers' worth, so that the latency of one hides behind the work of the others

Register = int

# The rows of a vector v: vᵀθ̂, vᵀθ, then the coordinates of Rᵀv.
FITTED, MEAN, COORDINATES = range(3)
# The vectors of a regression: the action being played, Σ a η, A(θ̂ − θ), the pool, and a spare one after it.
PLAYED, NOISE_VECTOR, ERROR_VECTOR, POOL = range(4)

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
    sums_noise: int  # whether anything reads Σ a η
    tilt: int
    low: float  # the ends of a bounded law of unit scale
    high: float


class Operation(IntEnum):
    """Named after the operators that they compute. `total` and `product` run over rounds 1, 2, …, and `guarded`
    is its right operand where its left is positive, and else 0.
    """

    table, total, product, guarded, add, neg, mul, div, sqrt, absolute, exp, log, greater, lesser, subtract = range(15)


class Instruction(NamedTuple):
    operation: Operation
    left: Register  # for a table, its column
    right: Register = 0


# In assembled code, an operand may be the latest result or a column of the tables, which count down from here.
LATEST, FIRST_COLUMN = -1, -2


def assembled(code: Sequence[Instruction], outputs: Collection[Register | None]) -> list[tuple[int, int, int, int]]:
    """Operation, operands and result of each line. Only what a later line or the loop reads goes through memory."""
    numbered = dict(enumerate(code, RESULTS))
    columns = {result: FIRST_COLUMN - x.left for result, x in numbered.items() if x.operation == Operation.table}
    lines, latest = [], None
    for result, (operation, left, right) in numbered.items():
        if result not in columns or result in outputs:
            operands = (result, result) if result in columns else (left, right or left)
            left, right = (LATEST if x == latest else columns.get(x, x) for x in operands)
            lines.append((int(operation), left, right, latest := result))
    read = {*outputs, *(x for line in lines for x in line[1:3])}
    read |= {result for result, x in numbered.items() if x.operation in (Operation.total, Operation.product)}
    return [(*line[:3], line[3] if line[3] in read else LATEST) for line in lines]
