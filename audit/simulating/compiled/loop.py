"""The compiled loop: ridge regression on actions chosen from a finite pool, for WIDTH runs side by side.

With A = A₀ + Σ a aᵀ and A⁻¹ = R Rᵀ, the loop keeps Rᵀv for each vector v of interest and never forms A or R.
Norms in A⁻¹ are then sums of squares, a round is one rank-one update of each vector, and rounding errors grow
only with the square root of the condition number.
"""

import math

import numpy as np
from numpy.typing import NDArray

from audit.simulating.compiled.draws import log, uniform
from audit.simulating.compiled.lanes import (
    Lanes,
    absolute,
    exp,
    fill,
    gather,
    greater,
    if_greater,
    lesser,
    load,
    sqrt,
    store,
    subroutine,
)
from audit.simulating.compiled.programs import (
    ACTION,
    BEST_MEAN,
    COORDINATES,
    ERROR,
    ERROR_VECTOR,
    FIRST_COLUMN,
    FITTED,
    GAUSSIAN,
    LATEST,
    LOG_WEIGHT,
    MEAN,
    NOISE,
    NOISE_SUM,
    NOISE_VECTOR,
    PICK,
    PLAYED_MEAN,
    POOL,
    TWO_POINTS,
    UNTILTED,
    WORST_MARGIN,
    Operation,
    Settings,
)
from audit.simulating.noises import Floats

_FEW = 10  # actions
_LARGEST_LEAN = 0.98  # every value must stay possible, or the weights are not those of the true law


@subroutine
def _operand(place: int, latest: Lanes, tables: Floats, step: int, registers: Floats) -> Lanes:
    if place == LATEST:
        return latest
    return load(registers, place) if place > LATEST else fill(tables[step, FIRST_COLUMN - place])


@subroutine
def _execute(code: NDArray[np.int64], tables: Floats, step: int, now: int, registers: Floats) -> None:
    """An undefined value is NaN, and spreads."""
    value = fill(0.0)
    for line in range(len(code)):
        operation, result = code[line, 0], code[line, 3]
        left = _operand(code[line, 1], value, tables, step, registers)
        right = _operand(code[line, 2], value, tables, step, registers)
        if operation == Operation.add:
            value = left + right
        elif operation == Operation.subtract:
            value = left - right
        elif operation == Operation.mul:
            value = left * right
        elif operation == Operation.table:
            value = left
        elif operation == Operation.neg:
            value = 0.0 - left
        elif operation == Operation.absolute:
            value = absolute(left)
        elif operation == Operation.div:
            value = left / right
        elif operation == Operation.sqrt:
            value = sqrt(left)
        elif operation == Operation.total:
            value = load(registers, result) + left if now else fill(0.0)
        elif operation == Operation.product:
            value = load(registers, result) * left if now else fill(1.0)
        elif operation == Operation.guarded:
            value = if_greater(left, 0.0, right, 0.0 * left)
        elif operation == Operation.log:
            value = if_greater(left, 0.0, log(left) + 0.0 * left, math.nan)
        elif operation == Operation.exp:
            value = exp(left)
        else:
            value = greater(left, right) if operation == Operation.greater else lesser(left, right)
        if result != LATEST:
            store(registers, result, value)


@subroutine
def _picked(vectors: Floats, row: int, pick: Lanes) -> Lanes:
    """That row of each run's own vector. To read a few vectors whole is quicker than to gather from them."""
    rows = vectors.shape[1]
    entry = load(vectors, POOL * rows + row)
    for vector in range(POOL + 1, len(vectors) - 1):
        entry = if_greater(float(vector), pick, entry, load(vectors, vector * rows + row))
    return if_greater(float(POOL), pick, 0.0, entry)


@subroutine
def _play(vectors: Floats, pick: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Copy each run's chosen action a to PLAYED, and return aᵀA⁻¹a, aᵀ(θ̂ − θ) and aᵀA⁻¹ Σ a η."""
    rows = vectors.shape[1]
    if len(vectors) - 1 <= POOL + _FEW:
        for row in range(MEAN, rows):
            store(vectors, row, _picked(vectors, row, pick))
    else:
        for row in range(MEAN, rows):
            store(vectors, row, gather(vectors, row, pick * float(rows)))
    width, misjudged, echo = fill(0.0), fill(0.0), fill(0.0)
    for row in range(COORDINATES, rows):
        entry = load(vectors, row)
        width += entry * entry
        misjudged += entry * load(vectors, ERROR_VECTOR * rows + row)
        echo += entry * load(vectors, NOISE_VECTOR * rows + row)
    return width, misjudged, echo


@subroutine
def _subtract(vectors: Floats, vector: int, step: Lanes) -> tuple[Lanes, Lanes]:
    """Take a multiple of the played action from a vector. Returns its squared norm, and aᵀA⁻¹v for the vector after
    it: reading that one while writing this one nearly halves the time that a large pool takes.
    """
    rows, norm, following = vectors.shape[1], fill(0.0), fill(0.0)
    for row in range(COORDINATES, rows):
        played, own = load(vectors, row), vector * rows + row
        entry = store(vectors, own, load(vectors, own) - step * played)
        norm += entry * entry
        following += load(vectors, own + rows) * played
    return norm, following


@subroutine
def _learn(
    vectors: Floats, width: Lanes, misjudged: Lanes, echo: Lanes, noise: Lanes, registers: Floats, sums_noise: int
) -> tuple[Lanes, Lanes, Lanes]:
    """Add this round to the error, and perhaps to the noise sum. Returns the factor of the rank-one update, aᵀA⁻¹v for
    the first of the pool, and the step that the estimate takes along A⁻¹a.
    """
    root = sqrt(1.0 + width)
    shared = 1.0 / ((1.0 + width) * (1.0 + root))  # one division for two quotients
    shrink = shared * root
    if sums_noise:
        store(registers, NOISE_SUM, _subtract(vectors, NOISE_VECTOR, (echo + noise * width) * shrink - noise)[0])
    norm, along = _subtract(vectors, ERROR_VECTOR, (misjudged + noise * width) * shrink - noise)
    store(registers, ERROR, norm)
    return shrink, along, (noise - misjudged) * shared * (1.0 + root)


@subroutine
def _lean(mean: Lanes, growth: Lanes, normal: Lanes, coin: Lanes, settings: Settings) -> tuple[Lanes, Lanes]:
    """A draw from the law, tilted towards `mean`, and the logarithm of its true density over the tilted one."""
    if settings.tilt == GAUSSIAN:
        noise = mean + normal * sqrt(growth)
        return noise, 0.5 * (normal * normal - noise * noise + log(growth))
    low, high = settings.low, settings.high
    mean = greater(lesser(mean, _LARGEST_LEAN * high), _LARGEST_LEAN * low)
    if settings.tilt == TWO_POINTS:
        top = coin * (high - low) + low
        return if_greater(mean, top, high, low), log(if_greater(mean, top, low / (low - mean), high / (high - mean)))
    lean = absolute(mean) / high + 1e-4
    slope = lean * (3.0 - lean * lean) / (1.0 - lean * lean)  # nearly the exponential tilt that has this mean
    reach = 1.0 - exp(-2.0 * slope)
    height = log(1.0 - coin * reach)
    return if_greater(mean, 0.0, high, low) * (1.0 + height / slope), log(reach / (2.0 * slope)) - height


@subroutine
def _tilted(
    guide: Floats, width: Lanes, echo: Lanes, registers: Floats, normal: Lanes, coin: Lanes, settings: Settings
) -> Lanes:
    """Draw noise that leans the way that a regression of the noise on the actions predicts.

    For Gaussian noise a run's weight is then the inverse of the mixture martingale with that regression's prior.
    If the guide has no vectors, the prior is the document's, whose `width` and `echo` are known already.
    """
    if len(guide) > POOL:
        width, predicted, _ = _play(guide, load(registers, PICK))
    else:
        predicted = echo * (1.0 / settings.noise_scale)
    noise, log_ratio = _lean(predicted, 1.0 + width, normal, coin, settings)
    log_ratio = if_greater(load(registers, WORST_MARGIN), 0.0, 0.0, log_ratio)  # the weight stops at the event
    store(registers, LOG_WEIGHT, load(registers, LOG_WEIGHT) + log_ratio)
    if len(guide) > POOL:
        shrink, along, _ = _learn(guide, width, predicted, echo, noise, registers, 0)
        for vector in range(POOL, len(guide) - 1):
            along = _subtract(guide, vector, along * shrink)[1]
    return noise


@subroutine
def _choose(
    vectors: Floats, shrink: Lanes, along: Lanes, surprise: Lanes, registers: Floats, menu: int, settings: Settings
) -> Lanes:
    """Bring the pool up to date, and return the next round's action; a tie goes to the first."""
    rows, offered, radius = vectors.shape[1], POOL + menu, load(registers, max(settings.radius, 0))
    best, pick = fill(-math.inf), fill(float(offered))
    for vector in range(POOL, len(vectors) - 1):
        fitted = store(vectors, vector * rows + FITTED, load(vectors, vector * rows + FITTED) + along * surprise)
        norm, along = _subtract(vectors, vector, along * shrink)
        if vector == offered:
            offered += settings.menus
            if settings.radius < 0:
                score = absolute(fitted - load(vectors, vector * rows + MEAN))
            else:
                score = fitted + radius * sqrt(norm)
            pick = if_greater(score, best, float(vector), pick)
            best = if_greater(score, best, score, best)
    return pick


@subroutine
def advance(
    vectors: Floats,  # [group, vector, row, lane]
    guides: Floats,  # the same for the regression that tilts the noise
    registers: Floats,  # [group, register, lane]
    best_means: Floats,  # [group, menu, lane]
    draws: Floats,  # [group, round, lane], of unit scale; tilted ones are written back
    key: int,
    code: NDArray[np.int64],
    tables: Floats,  # [round, column]
    start: int,
    settings: Settings,
) -> None:
    """Play the rounds from `start` on, one for each draw. Round 0 plays the zero vector, and so only looks."""
    rounds, menus = draws.shape[1], settings.menus
    for group in range(len(vectors)):
        state, own = vectors[group], registers[group]
        for step in range(rounds):
            now, position = start + step, group * rounds + step
            width, misjudged, echo = _play(state, load(own, PICK))
            noise = load(draws, position)
            if settings.tilt != UNTILTED:
                coin = fill(0.0) if settings.tilt == GAUSSIAN else uniform(key, position)
                noise = store(draws, position, _tilted(guides[group], width, echo, own, noise, coin, settings))
            noise = store(own, NOISE, noise * settings.noise_scale)

            shrink, along, surprise = _learn(state, width, misjudged, echo, noise, own, settings.sums_noise)
            store(own, ACTION, width)
            store(own, PLAYED_MEAN, load(state, MEAN))
            store(own, BEST_MEAN, load(best_means, group * menus + (now - 1) % menus))
            _execute(code, tables, step, now, own)
            if now >= settings.first:
                worst = load(own, WORST_MARGIN)
                store(own, WORST_MARGIN, if_greater(worst, 0.0, worst, greater(worst, load(own, settings.margin))))

            store(own, PICK, _choose(state, shrink, along, surprise, own, now % menus, settings))
