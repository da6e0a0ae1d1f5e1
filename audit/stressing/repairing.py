"""Repairs for a refuted claim: the small changes that remove every counterexample that the search has found."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from audit.claims import Claim, Declaration, Hypothesis, symbols_of
from audit.claims.results.searches import Proposal
from audit.stressing.breeding import jumps
from audit.stressing.changes import edits, hypotheses, is_turned, redefinitions
from audit.stressing.engine import hunt
from audit.stressing.margins import margin
from audit.stressing.trials import Trial
from audit.terms import Term, ops
from audit.terms.evaluation import Array, Undefined, Unevaluable

_PROPOSED = 16
_ROWS = 256
_LARGE = 10  # a dimension or a horizon at which a constant no longer passes for it
_CLEARLY = 1e-7  # a margin that rounding does not explain, on a row with little noise
_STRICT = (ops.lt, ops.loewner_lt, ops.is_definite)
_SOFTER = {ops.big_o: ops.soft_o, ops.big_omega: ops.soft_omega, ops.big_theta: ops.soft_theta}


class _Batch(NamedTuple):
    """Instances that are already evaluated, against which a change costs a few operations to try."""

    trial: Trial
    failing: Array
    reliable: Array
    is_undefined: bool  # that is how the claim fails

    def margins(self, formula: Term, edited: Declaration | None = None) -> Array:
        """An edited definition is run on the same free values and draws."""
        run = self.trial.instances.evaluator
        if edited:
            definition = run.definitions[edited.symbol]._replace(body=edited.body)
            most_work = 2 * (run.computed + run.entries // 400) + 100
            run = replace(run, definitions={**run.definitions, edited.symbol: definition}, most_work=most_work)
        run.steps_left = 10_000
        try:
            return np.broadcast_to(run.value(margin(formula))[:, 0, 0], self.failing.shape)
        except (Unevaluable, Undefined):
            return np.full(self.failing.shape, np.nan)


def repairs(claim: Claim, nearby: Sequence[Term] = (), *, seed: int) -> list[Proposal]:
    """Cheapest first. `nearby` holds the sums in the steps around it."""
    judgement = claim.judgement
    if softer := _SOFTER.get(judgement.conclusion.op):
        changed = softer(*judgement.conclusion.args)
        return [Proposal(f"write {changed}", _with(claim, conclusion=changed))]
    if judgement.conclusion.op in ops.ORDERS:
        return []
    batches = _evidence(claim, seed)
    found = [*_hypotheses(claim, batches), *_rewritings(claim, nearby, batches)] if batches else []
    return sorted(found, key=lambda proposal: proposal.cost)[:_PROPOSED]


def definition_repairs(claim: Claim, *, seed: int) -> list[Proposal]:
    """Edits to the definitions that the claim uses, cheapest first."""
    context, conclusion = claim.judgement.context, claim.judgement.conclusion
    used = context.reach(symbols_of(conclusion))
    defined = [d for d in context.declarations if d.kind == "defined" and d.symbol in used]
    batches = _evidence(claim, seed) if defined and conclusion.op not in ops.ORDERS else []
    batches.sort(key=lambda batch: len(batch.failing) > 1)  # most edits leave the one witness standing
    found = []
    for old in defined if batches else ():
        for description, body, cost in redefinitions(old, context):
            if (slack := _slack(conclusion, batches, new := replace(old, body=body))) is not None:
                found.append(Proposal(description, claim, cost + slack, definition=new))
    return sorted(found, key=lambda proposal: proposal.cost)[:_PROPOSED]


def _evidence(claim: Claim, seed: int) -> list[_Batch]:
    """Random batches, and some around a certified counterexample; those with most failures first."""
    if (refuted := hunt(claim.judgement, seed, "quick")[1] or hunt(claim.judgement, seed, "full")[1]) is None:
        return []
    search, found = refuted
    problem = search.problem
    small = (problem.plan.sizes_at(dict.fromkeys(problem.plan.integers, step), 2) for step in range(3))
    distinct = {sizes.key: sizes for sizes in (*small, found.row.sizes) if sizes}
    trials = [search.evaluate(sizes, search.random_genes(_ROWS)) for sizes in distinct.values()]
    integers = problem.plan.integers
    for large in dict.fromkeys([*((s,) for s in integers), tuple(integers)]):
        if large and (sizes := problem.plan.sizes_at({s: _LARGE if s in large else 1 for s in integers}, 2)):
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
        batches.append(_Batch(trial, failing, reliable | failing, bool(found.certificate.undefined)))
    return sorted(batches, key=lambda batch: -batch.failing.mean())


def _hypotheses(claim: Claim, batches: list[_Batch]) -> Iterator[Proposal]:
    judgement, context = claim.judgement, claim.judgement.context
    for description, formula, cost in hypotheses(judgement.trimmed()):
        if (loss := _excluded(formula, batches)) is None:
            continue
        if symbols_of(formula) <= context.declared.keys():
            wider = replace(context, hypotheses=(*context.hypotheses, Hypothesis(formula)))
            yield Proposal(description, _with(claim, context=wider), cost + loss, formula)
        else:
            yield Proposal(description, _with(claim, conditions=(*judgement.conditions, formula)), cost + loss)


def _rewritings(claim: Claim, nearby: Sequence[Term], batches: list[_Batch]) -> Iterator[Proposal]:
    chance, old = claim.judgement.chance, claim.judgement.conclusion
    if chance and chance.direction == "at most":
        yield Proposal('write "at least" for "at most"', _with(claim, chance=replace(chance, direction="at least")))
        return
    for description, new, cost in edits(claim.judgement.trimmed(), nearby, mirrored=claim.mirrored):
        if (slack := _slack(new, batches)) is not None:
            changed = replace(_with(claim, conclusion=new), mirrored=claim.mirrored != is_turned(old, new))
            yield Proposal(description, changed, cost + slack)


def _with(claim: Claim, **changes: Any) -> Claim:
    return replace(claim, judgement=replace(claim.judgement, **changes))


def _excluded(hypothesis: Term, batches: list[_Batch]) -> float | None:
    """The share of the good instances that a hypothesis gives up, or None if it keeps a bad one or no good one."""
    kept = total = 0
    for batch in batches:
        margins = batch.margins(hypothesis)
        inside = margins < 0 if hypothesis.op in _STRICT else margins <= 0
        if (batch.failing & (inside | np.isnan(margins))).any():
            return None
        good = batch.reliable & ~batch.failing
        kept, total = kept + int(np.count_nonzero(good & inside)), total + int(np.count_nonzero(good))
    return 1 - kept / total if kept > 0.02 * total else None


def _slack(conclusion: Term, batches: list[_Batch], edited: Declaration | None = None) -> float | None:
    """How far from equality an edited claim stays, or None if it fails.

    An edit may round worse than the claim did, or overflow. So a few bad rows only make it dearer.
    """
    worst, doubtful, held, total = -1.0, 0.0, 0, 0
    for batch in batches:
        margins = batch.margins(conclusion, edited)[batch.reliable]
        holds, fails = margins < _CLEARLY, margins >= _CLEARLY
        if (~holds if batch.is_undefined else fails).sum() > 0.2 * len(margins):
            return None
        held, total = held + holds.sum(), total + len(margins)
        worst = max(worst, margins[holds].max(initial=-1))
        doubtful = max(doubtful, fails.sum() / max(len(margins), 100))
    if held < 0.6 * total:
        return None
    is_usual = doubtful <= (0.05 if conclusion.op is ops.eq else 0.01)  # both sides of an equation may vanish
    return float(min(-2 * worst, 0.5)) + (0 if is_usual else 0.4)
