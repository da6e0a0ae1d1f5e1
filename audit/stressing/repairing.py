"""Repairs for a refuted claim: the small changes that remove every counterexample that the search can find."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from audit.claims import Claim, Hypothesis, symbols_of
from audit.stressing.breeding import jumps
from audit.stressing.changes import Change, edits, hypotheses
from audit.stressing.engine import hunt
from audit.stressing.margins import margin
from audit.stressing.trials import Trial
from audit.terms import Term, ops
from audit.terms.evaluation import Array, Undefined, Unevaluable

_OFFERED, _SEARCHED = 3, 12
_ROWS = 256
_LARGE = 10  # a dimension or a horizon at which a constant no longer passes for it
_CLEARLY = 1e-7  # a margin that rounding does not explain, on a row with little noise
_SOFTER = {ops.big_o: ops.soft_o, ops.big_omega: ops.soft_omega, ops.big_theta: ops.soft_theta}


@dataclass(frozen=True)
class Repair:
    description: str
    claim: Claim
    hypothesis: Term | None = None  # if that is what it adds to the context


class _Batch(NamedTuple):
    """Instances that are already evaluated, against which a change costs a few operations to try."""

    trial: Trial
    failing: Array
    reliable: Array

    def margins(self, formula: Term) -> Array:
        instances = self.trial.instances
        instances.evaluator.steps_left = 10_000
        try:
            return np.broadcast_to(instances.value(margin(formula))[:, 0, 0], self.failing.shape)
        except (Unevaluable, Undefined):
            return np.full(self.failing.shape, np.nan)


def repairs(claim: Claim, *, seed: int) -> list[Repair]:
    """Best first. The first has survived a search; only an audit of the changed claim can give it a verdict."""
    judgement = claim.judgement
    if softer := _SOFTER.get(judgement.conclusion.op):
        changed = softer(*judgement.conclusion.args)
        return [Repair(f"write {changed}", replace(claim, judgement=replace(judgement, conclusion=changed)))]
    if judgement.conclusion.op in ops.ORDERS:
        return []
    candidates = iter(_ranked(claim, _evidence(claim, seed))[:_SEARCHED])
    found = list(islice((repair for repair in candidates if _survives(repair.claim, seed)), 1))
    for repair in candidates:
        if len(found) < _OFFERED and not _is_like(repair, found):
            found.append(repair)
    return found


def _is_like(repair: Repair, others: list[Repair]) -> bool:
    """Whether one of them adds a hypothesis on the same symbols."""
    return any(repair.hypothesis and r.hypothesis and r.hypothesis.free == repair.hypothesis.free for r in others)


def _survives(claim: Claim, seed: int) -> bool:
    searches, refuted = hunt(claim.judgement, seed, "brief")
    return not refuted and any(search.admissible for search in searches)


def _evidence(claim: Claim, seed: int) -> list[_Batch]:
    """Random batches, and some around a certified counterexample; those with most failures first."""
    if (refuted := hunt(claim.judgement, seed, "quick")[1] or hunt(claim.judgement, seed, "full")[1]) is None:
        return []
    search, found = refuted
    problem = search.problem
    small = (problem.plan.sizes_at(dict.fromkeys(problem.plan.integers, step), 2) for step in range(3))
    distinct = {sizes.key: sizes for sizes in (*small, found.row.sizes) if sizes}
    trials = [search.evaluate(sizes, search.random_genes(_ROWS)) for sizes in distinct.values()]
    for large in problem.plan.integers:
        if sizes := problem.plan.sizes_at({s: _LARGE * (s is large) for s in problem.plan.integers}, 2):
            trials.append(search.evaluate(sizes, search.random_genes(48)))
    around = found.row
    for _ in range(3):  # a walk among counterexamples, which spreads them over the whole region where the claim fails
        rows = around.rows[search.rng.integers(len(around.rows), size=search.batch_for(around, _ROWS))]
        for _ in range(2 if around.layout else 0):
            rows = jumps(rows, around, search.rng)
        trials.append(trial := search.evaluate(around.sizes, around.with_rows(rows).genes()))
        around = around.with_rows(rows[trial.broken]) if trial and trial.broken.any() else around
    trials.append(search.evaluate(found.row.sizes, found.row.genes()))
    batches = []
    for trial in filter(None, trials):
        moderate = np.ones(len(trial.gap), dtype=bool)
        for layers in trial.instances.leaves.values():
            moderate &= ((layers == 0) | ((np.abs(layers) > 1e-3) & (np.abs(layers) < 1e3))).all(axis=(0, 2, 3))
        reliable = moderate & trial.admissible & (trial.noise < 0.01 * _CLEARLY * trial.scale)
        failing = trial.undefined & moderate if found.certificate.undefined else trial.broken
        failing = failing | (trial is trials[-1])
        batches.append(_Batch(trial, failing, reliable | failing))
    return sorted(batches, key=lambda batch: -batch.failing.mean())


def _ranked(claim: Claim, batches: list[_Batch]) -> list[Repair]:
    if not batches:
        return []
    judgement = claim.judgement.trimmed()
    scored = [
        (change.cost + loss, _assuming(claim, change))
        for change in hypotheses(judgement)
        if (loss := _excluded(change.formula, batches)) is not None
    ]
    scored += _rewritings(claim, batches)
    return list({repair.description: repair for _, repair in sorted(scored, key=lambda pair: pair[0])}.values())


def _rewritings(claim: Claim, batches: list[_Batch]) -> Iterator[tuple[float, Repair]]:
    judgement = claim.judgement
    if judgement.chance and judgement.chance.direction == "at most":
        turned = replace(judgement, chance=replace(judgement.chance, direction="at least"))
        yield 0.0, Repair('write "at least" for "at most"', replace(claim, judgement=turned))
        return
    for change in edits(judgement.trimmed(), mirrored=claim.mirrored):
        if (slack := _slack(change.formula, batches)) is not None:
            changed = replace(claim, judgement=replace(judgement, conclusion=change.formula))
            yield change.cost + slack, Repair(change.description, changed)


def _excluded(hypothesis: Term, batches: list[_Batch]) -> float | None:
    """The share of the good instances that a hypothesis gives up, or None if it keeps a bad one or no good one."""
    kept = total = 0
    for batch in batches:
        margins = batch.margins(hypothesis)
        if (batch.failing & (margins < -_CLEARLY)).any():
            return None
        good = batch.reliable & ~batch.failing
        inside = margins <= 0 if hypothesis.op is not ops.le else margins < 0
        kept, total = kept + int(np.count_nonzero(good & inside)), total + int(np.count_nonzero(good))
    return 0.5 * (1 - kept / total) if kept > 0.02 * total else None


def _slack(conclusion: Term, batches: list[_Batch]) -> float | None:
    """How far from equality an edited claim stays, or None if it fails."""
    worst = -1.0
    for batch in batches:
        margins = batch.margins(conclusion)[batch.reliable]
        holds = margins < _CLEARLY
        # An edit may round worse than the claim did, above all where both sides of an equation vanish.
        if holds.sum() < (0.95 if conclusion.op is ops.eq else 0.99) * len(margins):
            return None
        worst = max(worst, margins[holds].max(initial=-1))
    return min(-2 * worst, 0.5)


def _assuming(claim: Claim, change: Change) -> Repair:
    judgement, context = claim.judgement, claim.judgement.context
    if not symbols_of(change.formula) <= context.declared.keys():
        narrowed = replace(judgement, conditions=(*judgement.conditions, change.formula))
        return Repair(change.description, replace(claim, judgement=narrowed))
    context = replace(context, hypotheses=(*context.hypotheses, Hypothesis(change.formula)))
    return Repair(change.description, replace(claim, judgement=replace(judgement, context=context)), change.formula)
