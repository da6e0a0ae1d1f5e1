"""The search for a counterexample to one claim, from start to finish."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

import numpy as np

from audit.claims import Claim, Judgement
from audit.claims.results.searches import Stress, Tightness, Witness
from audit.stressing import schedule
from audit.stressing.certificates import VERSION, Stored, certify, store
from audit.stressing.margins import INEQUALITIES
from audit.stressing.problems import Problem, problem_named, problems, thin_problems
from audit.stressing.schedule import Climbs
from audit.stressing.search import Found, Search
from audit.stressing.shrinking import shrink
from audit.stressing.trends import follow_trends
from audit.stressing.trials import INADMISSIBLE
from audit.stressing.witnesses import shown, witness
from audit.terms import ops

Effort = Literal["quick", "full"]
BUDGETS = {"quick": 5_000, "full": 360_000}  # steps, each about one operation on a small array
_OVERDRAFT = 25_000  # each problem runs a few batches however dear they are, but not once this is spent too
_TRENDS = 700_000  # spent only on a pattern that heads for a violation
_TIE = -1e-9


def stress(
    claim: Claim, *, seed: int, effort: Effort = "full", replay: Iterable[Stored] = (), shrunk: bool = True
) -> Stress:
    """Look for values that meet every hypothesis and break the claim. Stored witnesses are tried first."""
    if claim.judgement.conclusion.op in ops.ORDERS:
        from audit.stressing.growth import stress_growth

        return stress_growth(claim)
    if replayed := _replayed(claim, replay):
        return Stress(replayed, 1, 1, note="a stored witness")
    searches, outcome = hunt(claim.judgement, seed, effort)
    if outcome is None:
        empty = _unsatisfiable(claim.judgement, searches)
        return Stress(None, *_counts(searches), empty, _tightness(searches), _note(searches))
    found = shrink(*outcome) if shrunk else outcome[1]
    refutation = witness(found.certificate, found.stored, mirrored=claim.mirrored)
    return Stress(refutation, *_counts(searches), note=_note(searches))


def hunt(judgement: Judgement, seed: int, effort: Effort) -> tuple[list[Search], tuple[Search, Found] | None]:
    """Every search that was made, and the one that found a counterexample."""
    stated = problems(judgement)
    share = BUDGETS[effort] // len(stated)
    searches = [Search(problem, seed, share, 3 * share + 2 * _OVERDRAFT) for problem in stated]
    for search in searches:
        if sum(earlier.work for earlier in searches) > 2 * BUDGETS[effort] + _OVERDRAFT:
            break
        if found := _STAGES[effort](search):
            return searches, (search, found)
    for problem in thin_problems(judgement) if effort == "full" else ():
        if found := schedule.survey(search := Search(problem, seed), 0, 64):
            return [*searches, search], (search, found)
    sloping = [search.problem for search in searches if search.closest and not search.problem.certainty]
    if sloping and effort == "full":
        searches.append(search := Search(sloping[0], seed, _TRENDS))
        if found := follow_trends(search):
            return searches, (search, found)
        search.closest = None  # tightness is shown at sizes that a reader can take in
    return searches, None


def _quick(search: Search) -> Found | None:
    """Random batches, and more only while no instance has been admissible."""
    found = schedule.survey(search, search.steps, 256)
    if found or search.admissible or not search.visits:
        return found
    return schedule.ladders(search, 3 * search.steps, 64) or Climbs(search).small(6 * search.steps)


def _full(search: Search) -> Found | None:
    steps, climbs = search.steps, Climbs(search)
    found = schedule.survey(search, steps // 40, 96)
    if found or not search.visits:
        return found
    if not any(visit.row.layout for visit in search.visits.values()):  # nothing varies but integers
        return schedule.ladders(search, steps // 2, 1) or schedule.walk(search, steps // 3)
    if not search.problem.plan.integers:
        return climbs.small(steps // 2) or schedule.edges(search) or schedule.far_out(search)
    return (
        schedule.ladders(search, steps // 16, 32)
        or schedule.survey(search, steps // 16, 512)
        or (None if _is_flat(search) else climbs.small(steps // 3) or climbs.steady(steps // 7))
        or schedule.ladders(search, steps // 5, 256)
        or (None if _is_flat(search) else _closing_in(search, climbs))
        or schedule.edges(search)
        or schedule.far_out(search)
    )


def _is_flat(search: Search) -> bool:
    """Whether there is no slope to climb, as when the smaller side is always 0."""
    return search.closest is None and 2 * search.admissible > search.evaluations


def _closing_in(search: Search, climbs: Climbs) -> Found | None:
    """Climbs from the best rows, and more of them while no row is admissible or the best still gains on equality."""
    if search.closest and search.closest[0] >= _TIE:  # the best rows mostly lead back to that tie
        return climbs.small(search.steps // 3, again=True) or climbs.promising(search.steps // 10)
    steps = max(search.steps - search.work, search.steps // 6)
    for _ in range(3):
        before = search.closest[0] if search.closest else -1
        if found := climbs.promising(steps):
            return found
        if _is_flat(search) or (search.closest and not max(0.95 * before, -0.2) < search.closest[0] < _TIE):
            break
        steps = search.steps // 3
    return None


_STAGES = {"quick": _quick, "full": _full}


def _replayed(claim: Claim, replay: Iterable[Stored]) -> Witness | None:
    for stored in replay:
        values = stored.get("values") if isinstance(stored, dict) and stored.get("version") == VERSION else None
        if not isinstance(values, dict) or not all(isinstance(entry, dict) for entry in values.values()):
            continue
        problem = problem_named(claim.judgement, stored.get("problem"))
        if problem and (certificate := certify(problem, stored)).instance:
            return witness(certificate, stored, mirrored=claim.mirrored)
    return None


def _counts(searches: list[Search]) -> tuple[int, int]:
    return sum(search.evaluations for search in searches), sum(search.admissible for search in searches)


def _note(searches: list[Search]) -> str:
    if not any(search.admissible for search in searches):
        obstacle = next((search.obstacle for search in searches if search.obstacle), "")
        return obstacle or "no instance was found that meets every hypothesis and condition"
    largest = {s.name: max(x.largest.get(s, 0) for x in searches) for search in searches for s in search.largest}
    parts = [f"{name} up to {n}" for name, n in largest.items()]
    if any(visit.row.layout for search in searches for visit in search.visits.values()):
        parts.append("scales from 1e-8 to 1e8")
    parts.append(f"{sum(search.work for search in searches):,} steps")
    if any(search.uncertified > 3 for search in searches):
        parts.append("and it fails at values that could not be shown to meet every hypothesis")
    return ", ".join(parts)


def _tightness(searches: list[Search]) -> Tightness | None:
    ranked = [s for s in searches if s.closest and s.problem.conclusion.op in INEQUALITIES and not s.problem.certainty]
    search = max(ranked, key=lambda s: s.closest[0] if s.closest else -1, default=None)
    if search is None or search.closest is None:
        return None
    fitness, row = search.closest
    copies = row.with_rows(np.repeat(row.rows, 4, axis=0))
    trial = search.evaluate(row.sizes, copies.genes(digits=np.array([1, 2, 3, 16]).reshape(-1, 1, 1)))
    if trial is None:
        return None
    simplest = int(np.argmax((trial.fitness >= 1.05 * fitness - 1e-9) | (np.arange(4) == 3)))
    margin = max(-float(trial.gap[simplest] / trial.scale[simplest]), 0.0) if trial.scale[simplest] else 0.0
    stored = store(search.problem, trial.instances, simplest)
    return Tightness(2 * margin / (1 + margin) if margin > 1e-11 else 0.0, shown(search.problem, stored))


def _unsatisfiable(judgement: Judgement, searches: list[Search]) -> bool:
    """Whether the context by itself is all but certainly empty, and not merely hard to build in."""
    if any(search.admissible or search.obstacle for search in searches):
        return False
    problem = Problem(judgement.trimmed().context, ops.TRUE)
    if any(term.is_number and term.rational and not 1e-5 < abs(term.rational) < 1e5 for term in problem.terms):
        return False
    _quick(search := Search(problem, 0, BUDGETS["quick"]))
    search.steps = BUDGETS["full"] // 2
    if search.admissible or _full(search) or search.admissible:
        return False
    if search.obstacle or not search.visits:
        return not search.obstacle
    nearest = max(search.visits.values(), key=lambda visit: round(visit.fitness, 6))
    still_nearing = any(n > 15 for n in nearest.row.sizes.integers.values())
    unsolved = any(atom.relation.op is ops.eq and atom not in problem.plan.carriers for atom in problem.plan.atoms)
    miss = INADMISSIBLE - nearest.fitness  # a near miss may be a thin set; none at all is a strict bound's own border
    return not still_nearing and (miss > 0.05 or (miss < 1e-8 and not unsolved))
