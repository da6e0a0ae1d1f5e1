"""Runs in seeded blocks, so that a result does not depend on how many threads or workers share them."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from audit.simulating.noises import Floats
from audit.simulating.tallies import Tally

Seed = tuple[int, ...]
_AHEAD = 64  # blocks handed out before the first is collected

# Once it has freed an array this large, glibc keeps freed memory for reuse. Otherwise it returns each block's arrays to
# the system, and faulting them in again takes a third of a simulation.
np.empty(4_000_000)


@dataclass(frozen=True)
class Outcome:
    scores: Floats  # of each run: independent, not negative, and right on average; NaN where undefined
    margins: Floats  # how near each run came to the event, which it met where this is positive
    cost: float  # in steps; one is about a nanosecond, but is counted and never timed


class Sampler(Protocol):
    @property
    def method(self) -> str: ...

    @property
    def cost(self) -> float:
        """Steps for one run, at most."""

    @property
    def block(self) -> int:
        """Runs in a block."""

    def __call__(self, generator: np.random.Generator, runs: int) -> Outcome: ...

    def is_accurate(self) -> bool:
        """Whether a spot check at high precision agrees with its floats."""

    def is_vacuous(self) -> bool:
        """Whether the event is known to be out of reach."""


def _run_block(sampler: Sampler, seed: Seed, runs: int) -> Tally:
    from audit.simulating.compiled.machine import QuickNormals

    return Tally.of(sampler(QuickNormals(np.random.PCG64(seed)), runs).scores)


def tallies(sampler: Sampler, runs: int, seed: Seed, executor: Executor | None = None) -> Iterator[Tally]:
    """The tally so far, after each block in turn."""
    total = Tally()
    pending: deque[Future[Tally]] = deque()
    try:
        for number, start in enumerate(range(0, runs, sampler.block), 1):
            job = sampler, (*seed, number), min(sampler.block, runs - start)
            if executor is None:
                yield (total := total + _run_block(*job))
                continue
            pending.append(executor.submit(_run_block, *job))
            if len(pending) == _AHEAD:
                yield (total := total + pending.popleft().result())
        while pending:
            yield (total := total + pending.popleft().result())
    finally:
        for future in pending:
            future.cancel()
