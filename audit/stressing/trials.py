"""One batch of instances, judged in floats: which rows are admissible, and which look like counterexamples."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from audit.claims.instances import evaluator
from audit.stressing.genes import Genes
from audit.stressing.instances import TOLERANCE, Instances
from audit.stressing.margins import gap_and_scale
from audit.stressing.plans import Sizes
from audit.stressing.problems import Problem
from audit.terms.evaluation import Array, Evaluator, Floats, Undefined, Unevaluable

_SHAKE = 2.0**-43  # about a thousand roundings
_STEPS = 40_000  # of Python loops in one batch
_STARTS = 4093  # places at which a run of shaking factors may start
INADMISSIBLE = -2.0


@cache
def _factors() -> Array:
    """Random numbers next to 1. Drawing fresh ones for every operation would take longer than the operation."""
    noise = np.random.default_rng(0).random(4 * _STARTS) - 0.5
    return np.asarray(1 + _SHAKE * (noise + np.copysign(0.5, noise)))


class _Shaken(Floats):
    """Floats with exaggerated rounding. How far a result moves under them shows how little of it to believe."""

    def __init__(self, seed: int) -> None:
        super().__init__(TOLERANCE)
        self._start = 1009 * seed

    def _shake(self, x: Array) -> Array:
        self._start = (self._start + 2531) % _STARTS
        factors = _factors()[self._start : self._start + x.size]
        return np.asarray(x * (np.reshape if len(factors) == x.size else np.resize)(factors, x.shape))

    def elementary(self, name: str, x: Array) -> Array:
        return super().elementary(name, x) if name == "floor" else self._shake(super().elementary(name, self._shake(x)))

    def power(self, base: Array, exponent: Array) -> Array:
        return super().power(self._shake(base), exponent)

    def divide(self, a: Array, b: Array) -> Array:
        return super().divide(self._shake(a), b)

    def matmul(self, a: Array, b: Array) -> Array:
        return super().matmul(self._shake(a), b)

    def det(self, a: Array) -> Array:
        return super().det(self._shake(a))

    def inverse(self, a: Array) -> Array:
        return super().inverse(self._shake(a))

    def eigenvalues(self, a: Array) -> Array:
        found = super().eigenvalues(a)
        return np.asarray(found + (self._shake(np.ones_like(found)) - 1) * np.abs(found).max(axis=-2, keepdims=True))

    def spectral(self, a: Array, function: Callable[[Array], Array]) -> Array:
        return super().spectral(self._shake(a), function)


def work_of(evaluator: Evaluator) -> int:
    """Steps, each about as costly as one operation on a small array."""
    return evaluator.computed + evaluator.entries // (4 if evaluator.numbers.strict else 400)


@dataclass
class Trial:
    """Per row: `gap` is by how much the conclusion fails, give or take `noise`, where its sides have size `scale`."""

    instances: Instances
    violation: Array
    gap: Array
    scale: Array
    noise: Array
    work: int

    def __del__(self) -> None:
        self.instances.release()

    def values(self, rows: Array) -> Array:
        """The numbers that a witness would record, side by side, for each of these rows."""
        flat = [layers.swapaxes(0, 1)[rows].reshape(len(rows), -1) for layers in self.instances.leaves.values()]
        return np.concatenate([np.zeros((len(rows), 1)), *flat], axis=1)

    @property
    def row_work(self) -> int:
        """About what one row would cost in ball arithmetic, where nothing is vectorised."""
        source = self.instances.evaluator
        return source.computed + source.entries // source.batch

    @property
    def copying_work(self) -> int:
        """What writing one row out and reading it back costs, which the claim's own size does not show."""
        return sum(len(layers) * (10 + 2 * layers[0, 0].size) for layers in self.instances.leaves.values())

    @cached_property
    def admissible(self) -> Array:
        return np.asarray((self.violation == 0) & np.isfinite(self.gap) & np.isfinite(self.scale))

    @cached_property
    def broken(self) -> Array:
        return np.asarray(self.admissible & (self.gap > self.noise))

    @property
    def doubtful(self) -> Array:
        """Floats cannot tell on which side of the border these rows are."""
        return np.asarray(self.admissible & (np.abs(self.gap) <= self.noise))

    @property
    def undefined(self) -> Array:
        """Or merely overflowed. Where only integers vary, a side that vanishes is a sign of that too."""
        vanished = (self.gap == -self.scale) & (not self.instances.leaves)
        return np.asarray((self.violation == 0) & (~self.admissible | vanished))

    @cached_property
    def fitness(self) -> Array:
        """The margin that rounding cannot explain; below every margin, how near a row is to being admissible."""
        with np.errstate(all="ignore"):
            sure = (self.gap - self.noise) / (self.scale + self.noise)
        return np.where(self.admissible, np.fmax(sure, -1), INADMISSIBLE - self.violation)


class Abandoned(Unevaluable):
    """A batch that could not be evaluated, and the steps that finding so took."""

    def __init__(self, cause: Exception, work: int) -> None:
        super().__init__(str(cause))
        self.work = work


def run(problem: Problem, sizes: Sizes, genes: Genes, most_work: int = 100_000) -> Trial:
    """Raises Abandoned where the sizes are too large, or a term has no way of being computed."""
    instances = Instances(problem.plan, sizes, genes, extensions=problem.extensions)
    instances.evaluator.steps_left, instances.blind = _STEPS, problem.certainty is not None
    instances.evaluator.most_work = most_work

    def measure(source: Evaluator, term: Any) -> Array:
        return np.broadcast_to(source.value(term)[:, 0, 0], (genes.batch,))

    gap_term, scale_term = gap_and_scale(problem.conclusion)
    with np.errstate(all="ignore"):
        try:
            instances.complete()
            gap, scale = measure(instances.evaluator, gap_term), measure(instances.evaluator, scale_term)
            violation = instances.violation()
        except (Unevaluable, Undefined, RecursionError) as error:
            raise Abandoned(error, 1000 + work_of(instances.evaluator)) from error
        noise, work = _SHAKE * scale, 0
        for seed in range(2):  # each opinion is asked only about what still seems broken
            if ((violation == 0) & (gap > noise)).any():
                shaken = evaluator(problem.context, _Shaken(seed), instances, extensions=problem.extensions)
                shaken.batch = genes.batch
                try:
                    moved = np.abs(measure(shaken, gap_term) - gap)
                    noise = np.fmax(noise, np.where(np.isfinite(moved), moved, 2 * scale))
                except Unevaluable:  # an index or a size came from a shaken number
                    break
                work += 2 * work_of(shaken)
                shaken.release()
    building = 60 * len(instances.made) + _STEPS - instances.evaluator.steps_left
    order = max((n for symbol, n in sizes.integers.items() if symbol in problem.dimensions), default=2)
    factorising = (
        genes.batch * problem.factorisations * (order + 2) ** 2 * (1 + order // 48) // 60
        + instances.evaluator.entries // 400
    )
    return Trial(
        instances, violation, gap, scale, noise, work + work_of(instances.evaluator) + building + factorising + 40
    )
