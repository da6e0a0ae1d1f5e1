"""Sets the compiled loop up for a block of runs, and feeds it noise until the horizon."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from audit.simulating.blocks import Outcome
from audit.simulating.compiled import programs
from audit.simulating.compiled.machine import QuickNormals, aligned, call
from audit.simulating.compiled.programs import (
    COORDINATES,
    FITTED,
    GAUSSIAN,
    MEAN,
    POOL,
    TWO_POINTS,
    UNIFORM,
    UNTILTED,
    WIDTH,
)
from audit.simulating.compiled.recognition import ROUND, Plan, centre_and_scale
from audit.simulating.noises import Floats, Noise
from audit.simulating.regimes import Regime
from audit.simulating.runs import Run
from audit.terms import Term, number, substitute
from audit.terms.evaluation import Evaluator, Unevaluable, members

_DRAWS = 1 << 17  # held at once
_SEGMENT = 1 << 15  # rounds tabulated at once
_POOLED = 1 << 18  # coordinates of actions in a block; more are slow to set up
_DEVIATIONS = 5
_FAINT = 1e-100  # noise that cannot be divided by
_BLOCK_STEPS = 40_000_000


def _into_lanes(runs: Floats, groups: int) -> Floats:
    """From [run, …], where one run may stand for all, to [group, …, lane]."""
    result = aligned(groups, *runs.shape[1:], WIDTH)
    result[:] = _as_lanes(runs)
    return result


def _as_lanes(runs: Floats) -> Floats:
    return np.moveaxis(runs.reshape(-1, min(len(runs), WIDTH), *runs.shape[1:]), 1, -1)


@dataclass
class State:
    """The runs that are still going, each array as [group, …, lane]."""

    vectors: Floats
    guides: Floats
    registers: Floats
    best_means: Floats
    past: Floats  # the sum of the normal numbers so far, for a law that adapts
    numbers: Floats  # each run's place in its block; those beyond the block only fill up the lanes

    def keeping(self, alive: NDArray[np.bool]) -> "State":
        """The runs that are alive, and as few others as fill the lanes."""
        groups = -(-int(alive.sum()) // WIDTH)
        group, lane = np.divmod(np.argsort(~alive.ravel(), kind="stable")[: groups * WIDTH], WIDTH)
        return State(*(_into_lanes(array[group, ..., lane], groups) for array in vars(self).values()))


@dataclass(frozen=True)
class CompiledSampler:
    plan: Plan
    regime: Regime
    law: Noise

    @property
    def tilt(self) -> float | None:
        return self.regime.tilt

    @property
    def method(self) -> str:
        return "plain" if self.tilt is None else "importance"

    @property
    def _constants(self) -> Evaluator:
        return self.regime.instances().evaluator

    @cached_property
    def last(self) -> int:
        return self._constants.root.integer(self.plan.last)

    @property
    def _menus(self) -> int:
        return 1 if self.regime.adversary or not self.plan.roles.action else self.regime.period or 1

    @cached_property
    def _pool_shape(self) -> tuple[int, int]:
        """How many actions there are, and their dimension."""
        action = self.plan.roles.action
        dimension = self._constants.root.integer(action.symbol.type.element.sizes[0]) if action else 1
        return (self.regime.period or 1) * (self.regime.sizes.members if self.plan.offered else 1), dimension

    @cached_property
    def _round_cost(self) -> float:
        pool, dimension = self._pool_shape
        regression = 2 + dimension / 4 + (pool + 2) * (0.3 + dimension / 12)
        drawing = 1 if self.law.name == "gaussian" else 5 if self.law.top_chance else 12
        return len(self.plan.code) / 6 + drawing + regression * (1 if self.tilt is None else 2)

    @property
    def _setting_up(self) -> int:
        """What starting a run costs, in rounds."""
        return 100 if self.regime.geometry is None else 10

    @property
    def cost(self) -> float:
        return (self.last + self._setting_up) * self._round_cost

    @property
    def block(self) -> int:
        wanted = min(_BLOCK_STEPS / self.cost, _POOLED / math.prod(self._pool_shape))
        return WIDTH * min(max(round(wanted / WIDTH), 1 if self.tilt is None else 8), 128)

    def _tables(self, start: int) -> Floats:
        rounds = np.arange(start, min(start + _SEGMENT, self.last + 1), dtype=float).reshape(-1, 1, 1, 1)
        values = self._constants
        columns = [values.value(term, {ROUND: rounds}) for term in self.plan.tables]
        return np.stack([np.broadcast_to(column, rounds.shape).ravel() for column in columns], axis=1)

    @cached_property
    def _first_tables(self) -> Floats:
        return self._tables(0)

    @cached_property
    def _program(self) -> NDArray[np.int64]:
        return np.array(programs.assembled(self.plan.code, (self.plan.margin, self.plan.radius))).reshape(-1, 4)

    def stretches(self, runs: Callable[[], int] = lambda: WIDTH) -> Iterator[tuple[int, Floats]]:
        """Where each stretch of rounds starts, and its tables. It is short enough for its draws to stay in cache."""
        for start in range(0, self.last + 1, _SEGMENT):
            tables, done = self._tables(start) if start else self._first_tables, 0
            while len(stretch := tables[done:][: max(_DRAWS // runs(), 128)]):
                yield start + done, stretch
                done += len(stretch)

    @cached_property
    def _settings(self) -> programs.Settings:
        plan, law = self.plan, self.law
        tilt = GAUSSIAN if law.name == "gaussian" else TWO_POINTS if law.top_chance else UNIFORM
        if not (scale := self._constants.value(centre_and_scale(plan.roles.noise.body)[1]).item()) >= 0:
            raise Unevaluable(f"{plan.roles.noise.body} is not a law at these values")
        return programs.Settings(
            scale,
            self._menus,
            plan.margin,
            -1 if plan.radius is None or self.regime.adversary else plan.radius,
            self._constants.root.integer(plan.first),
            int(self.tilt is not None or programs.NOISE_SUM in plan.statistics),
            UNTILTED if self.tilt is None else tilt,
            *law.ends,
        )

    def _pool(self, values: Evaluator) -> Floats:
        """[run, action, coordinate], with the actions of one round `period` places apart."""
        action, offered = self.plan.roles.action, self.plan.offered
        if action is None:
            return np.ones((1, 1, 1))

        def menu(now: Term) -> Floats:
            listed = members(values.root, substitute(offered, {ROUND: now})) if offered else None
            return np.asarray(listed.elements) if listed else values.value(action.symbol(now))[None]

        rounds = np.arange(self.regime.period or 1) % max(self.last, 1) + 1
        pool = np.stack(np.broadcast_arrays(*(menu(number(int(now)))[..., 0].swapaxes(0, 1) for now in rounds)), axis=2)
        return pool.reshape(len(pool), -1, pool.shape[-1])

    def start(self, values: Evaluator, groups: int) -> State:
        roles, pool = self.plan.roles, self._pool(values)
        prior = values.value(roles.prior)[0] if roles.prior else np.ones((1, 1))
        theta = values.value(roles.parameter)[..., 0] if roles.parameter else np.zeros((1, len(prior)))
        try:
            root = np.linalg.cholesky(prior)
        except np.linalg.LinAlgError:
            raise Unevaluable(f"{roles.prior} is not positive definite") from None
        actions, theta = np.ascontiguousarray(_as_lanes(pool)), _as_lanes(theta)
        vectors = aligned(groups, POOL + pool.shape[1] + 1, COORDINATES + len(prior), WIDTH)
        vectors[:, :POOL] = vectors[:, -1] = vectors[:, :, :COORDINATES] = 0
        pooled = vectors[:, POOL:-1, COORDINATES:]
        np.matmul(np.linalg.inv(root), np.broadcast_to(actions, pooled.shape), out=pooled)
        guides = self._guides(vectors)
        vectors[:, POOL:-1, MEAN] = np.einsum("gkdl,gdl->gkl", actions, theta)
        vectors[:, programs.ERROR_VECTOR, COORDINATES:] = -root.T @ theta
        registers = _into_lanes(np.zeros((1, programs.RESULTS + len(self.plan.code))), groups)
        registers[:, programs.WORST_MARGIN] = -1
        best_means = vectors[:, POOL:-1, MEAN].reshape(groups, -1, self._menus, WIDTH).max(axis=1)
        numbers = np.arange(groups * WIDTH, dtype=float).reshape(groups, WIDTH)
        return State(vectors, guides, registers, best_means, np.zeros((groups, 1, WIDTH)), numbers)

    def _guides(self, vectors: Floats) -> Floats:
        """The vectors of the regression that tilts the noise, unless the document's own will do."""
        scale = self.tilt or 1
        if self.tilt and self.plan.first is self.plan.last:  # such an event needs a lean of a few deviations by then
            scale *= self.last * (vectors[0, :, :, 0] ** 2).sum(axis=1).max() / _DEVIATIONS**2 or 1
        if self.tilt is None or (scale == 1 and self._settings.noise_scale > _FAINT):
            return np.zeros((len(vectors), 1, 1, WIDTH))
        return np.divide(vectors, math.sqrt(scale), out=aligned(*vectors.shape))

    def advance(self, state: State, draws: Floats, start: int, tables: Floats, key: int = 0) -> None:
        arrays = state.vectors, state.guides, state.registers, state.best_means
        call("loop.advance", *arrays, draws, key, self._program, tables, start, self._settings)

    def _draws(self, state: State, generator: np.random.Generator, rounds: int) -> Floats:
        shape = len(state.vectors), rounds, WIDTH
        if self.tilt is None and self.law.is_bounded:
            return self.law.from_uniform(generator.random(shape))
        normal = generator.standard_normal(shape)
        if self.tilt is not None:
            return normal
        draws = self.law.from_normal(normal, state.past, axis=1)
        if self.law.adapts:
            state.past += normal.sum(axis=1, keepdims=True)
        return draws

    def __call__(self, generator: np.random.Generator, runs: int) -> Outcome:
        groups, generator = -(-runs // WIDTH), QuickNormals(generator.bit_generator)
        state = self.start((instances := self.regime.instances(generator, groups * WIDTH)).evaluator, groups)
        if self.regime.varies:
            instances.release()
        margins, log_weights = np.empty((2, groups * WIDTH))
        played = self._setting_up * state.numbers.size
        for now, tables in self.stretches(lambda: state.numbers.size):  # noqa: B023  (the runs that are left)
            self.advance(state, self._draws(state, generator, len(tables)), now, tables, int(generator.integers(2**63)))
            played += len(tables) * state.numbers.size
            places, worst = state.numbers.astype(int), state.registers[:, programs.WORST_MARGIN]
            margins[places], log_weights[places] = worst, state.registers[:, programs.LOG_WEIGHT]
            if not (alive := worst <= 0).any():
                break
            if alive.sum() + WIDTH <= 0.75 * alive.size:  # a run is over once the event has happened
                state = state.keeping(alive)
        scores = np.where(margins > 0, np.exp(log_weights.clip(-745, 700)), 0 * margins)
        return Outcome(scores[:runs], margins[:runs], played * self._round_cost)

    def is_accurate(self) -> bool:
        """Its tables; the evaluator can check the rest, on a short run."""
        run, ends = Run(self.regime, np.random.default_rng(0), 1), (max(self._settings.first, 1), self.last)
        return all(run.is_accurate(table, {ROUND: now}) for table in self.plan.tables for now in ends)

    def is_vacuous(self) -> bool:
        """Whether the event depends only on the actions' means, and not even the worst actions bring it about."""
        if self.plan.statistics != {programs.PLAYED_MEAN, programs.BEST_MEAN}:
            return False
        sampler = replace(self, regime=replace(self.regime, tilt=None))
        for sign in -1, 1:  # an optimist that never learns, and has all its estimates the wrong way round, or right
            state = sampler.start(self.regime.instances(runs=4 * WIDTH).evaluator, 4)
            state.vectors[:, :, FITTED] = sign * state.vectors[:, :, MEAN]
            state.vectors[:, :, COORDINATES:] = 0
            for now, tables in self.stretches():
                sampler.advance(state, np.zeros((4, len(tables), WIDTH)), now, tables)
            if not (state.registers[:, programs.WORST_MARGIN] <= 0).all():
                return False
        return True
