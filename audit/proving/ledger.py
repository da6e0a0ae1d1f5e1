"""The accounts of one proof attempt: the steps left, and what the conclusion being drawn has relied on so far."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import Any, Literal, NamedTuple, TypeVar

from audit.claims import Claim

Result = TypeVar("Result")


class Failure(Exception):
    """A rule does not apply."""


class OutOfSteps(Exception):
    """The budget is spent."""


class Effort(IntEnum):
    """How hard to search for a proof of a goal."""

    QUICK = 0  # signs and index ranges
    LINEAR = 1  # linear arithmetic over premises, monotonicity and sums
    STRONG = 2  # lemmas, nlsat and calculus
    FULL = 3  # induction, cases, other ways to unfold definitions


class Ground(NamedTuple):
    """Something that a theorem rests on."""

    kind: Literal["trusted", "lemma", "premise", "event"]
    name: str


Grounds = frozenset[Ground]


class Ledger:
    def __init__(self, steps: int, premises: Iterable[Claim] = ()) -> None:
        self.steps, self._reserve, self.depth = steps, 0, 0
        self.premises = {premise.id: premise for premise in premises}
        self.grounds: set[Ground] = set()
        self.theorems: list[Any] = []  # for the reader's derivation only

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < self._reserve:
            raise OutOfSteps

    def cite(self, ground: Ground) -> None:
        self.grounds.add(ground)
        self.theorems.append(ground)

    def within(self, steps: int, work: Callable[..., Result], *arguments: Any) -> Result | None:
        """The result of `work`, or None if it takes more than so many steps."""
        outer = self._reserve
        self._reserve = max(outer, self.steps - steps)
        try:
            return work(*arguments)
        except OutOfSteps:
            if self.steps < outer:
                raise
            return None
        finally:
            self._reserve = outer

    def apart(self, work: Callable[..., Result], *arguments: Any) -> tuple[Result, Grounds, list[Any]]:
        """The result of `work` and what it relied on, none of which is charged to the caller."""
        outer = self.grounds, self.theorems
        self.grounds, self.theorems = set(), []
        try:
            return work(*arguments), frozenset(self.grounds), self.theorems
        finally:
            self.grounds, self.theorems = outer
