"""Which of two terms dominates. A claim behaves differently in each such regime, so climbs are spread over them.

Its equality cases mostly lie where some term vanishes. A climb that is held where that term matters cannot settle on
them, and goes on to a violation beside them.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from audit.claims import Context
from audit.stressing.instances import Instances
from audit.stressing.margins import size_of
from audit.stressing.problems import Problem
from audit.terms import ONE, REAL, Term, ops
from audit.terms.evaluation import Array, Undefined, Unevaluable

_PENALTY = 0.3  # of fitness, for about a decade beyond the leeway
_MOST_RATIOS = 30


class Balance(NamedTuple):
    """Ratios of terms, each to be held near a target. Both that and the leeway are in decades."""

    targets: dict[Term, float]
    leeway: float

    def penalty(self, instances: Instances, rows: Array | slice) -> Array:
        """For each of these rows."""
        targets = np.array([*self.targets.values()]).reshape(-1, 1)
        ratios = 10.0**targets * np.ones(instances.genes.batch)
        with np.errstate(all="ignore"):
            for position, ratio in enumerate(self.targets):
                with suppress(Unevaluable, Undefined):
                    ratios[position] = instances.value(ratio)[:, 0, 0]
            miss = np.fmin(np.abs(np.log10(ratios[:, rows]) - targets), 20)
        return np.asarray(_PENALTY * np.log1p(np.maximum(miss - self.leeway, 0)).sum(axis=0))


def random_balance(problem: Problem, rng: np.random.Generator) -> Balance | None:
    """One ratio anywhere, or most of them near 1: there may be several ways to reach an equality case."""
    if not (ratios := _ratios(problem)):
        return None
    if rng.random() < 0.35:
        return Balance({ratios[rng.integers(len(ratios))]: rng.standard_normal()}, 0.3)
    return Balance(
        {ratio: rng.choice([0, 0, 0, 0, -2, 2]) for ratio in ratios if rng.random() < 0.7}, rng.uniform(0.3, 1.2)
    )


@lru_cache(maxsize=16)
def _ratios(problem: Problem) -> list[Term]:
    """Of the operands of each sum, maximum and minimum, and of each real symbol to 1."""
    context, plan = problem.context, problem.plan
    pairs = [(symbol, ONE) for symbol in plan.recipes if symbol.type == REAL]
    pairs += _operands(problem.conclusion, context, set())
    varying = plan.recipes.keys() - set(plan.integers)
    ratios = (size_of(a) / size_of(b) for a, b in dict.fromkeys(pairs))
    return [r for r in ratios if r.free <= context.declared.keys() and context.reach(r.free) & varying][:_MOST_RATIOS]


def _last(indices: Term) -> Term | None:
    return indices.args[1] if indices.op is ops.integer_range and ops.is_plainly_finite(indices) else None


def _operands(term: Term, context: Context, opened: set[Term]) -> Iterator[tuple[Term, Term]]:
    """Under a binder, those of its last term; in a definition, those of its first use; under an average, none."""
    found = context.declaration_of(term)
    if (key := found.symbol if found else term) in opened or term.op in ops.AVERAGES:
        return
    opened.add(key)
    if term.op in (ops.add, ops.greater, ops.lesser):
        yield term.args[0], term.args[1]
    if term.op.binds:
        parts = [term.at(last)] if (last := _last(term.args[1])) else []
    else:
        parts = [body] if found and (body := context.unfold(term)) else [*term.args]
    for part in parts:
        yield from _operands(part, context, opened)
