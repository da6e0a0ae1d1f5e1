"""Which sizes a search visits, and how it shares its steps between them."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from audit.stressing.plans import Sizes
from audit.stressing.search import Found, Search, Visit
from audit.terms import Term

_LARGEST_DIMENSION, _LARGEST_COUNT = 400, 300_000
_LARGEST_ORDER = 24  # of a matrix


def _sizes(search: Search, steps: dict[Term, int], members: int = 2) -> Sizes | None:
    plan = search.problem.plan
    has_sets = any(recipe.is_set for recipe in plan.recipes.values())
    return plan.sizes_at(steps, members if has_sets else 1)


def _small(search: Search) -> Iterator[Sizes | None]:
    """All integers alike, then at random."""
    integers = search.problem.plan.integers
    for step in (0, 1, 2):
        yield _sizes(search, dict.fromkeys(integers, step), 2 + step // 2)
    for turn in range(200):
        steps = {s: min(int(search.rng.geometric(0.35 if turn % 3 else 0.15)) - 1, turn + 3, 20) for s in integers}
        yield _sizes(search, steps, int(search.rng.choice([1, 2, 2, 3, 5])))


def _batch(search: Search, sizes: Sizes, most: int) -> int:
    """Fewer rows where each is large, and one where nothing but the shared integers can vary."""
    if search.visits and not any(visit.row.layout for visit in search.visits.values()):
        return 1
    dimensions = [n for s, n in sizes.integers.items() if s in search.problem.dimensions]
    others = [abs(n) for s, n in sizes.integers.items() if s not in search.problem.dimensions]
    entries = max(dimensions, default=1) ** (2 if search.problem.has_matrices else 1) * max([1, *others])
    return int(np.clip(40_000 // max(entries, 1), 8, most))


def survey(search: Search, steps: int, batch: int) -> Found | None:
    """Random batches at small sizes."""
    stop, seen = search.work + steps, set[tuple[int, ...]]()
    for turn, sizes in enumerate(_small(search)):
        if turn >= 3 and search.work >= stop:
            break
        if sizes and (sizes.key not in seen or (turn < 8 and _batch(search, sizes, 2) > 1)):
            seen.add(sizes.key)
            if found := search.sample(sizes, _batch(search, sizes, batch)):
                return found
    return None


def ladders(search: Search, steps: int) -> Found | None:
    """Let each integer grow with the others small, then all together, until a batch costs too much."""
    integers = search.problem.plan.integers
    dimensions = [s for s in integers if s in search.problem.dimensions]
    counts = [s for s in integers if s not in dimensions]
    groups = [[s] for s in integers] + [counts] * (len(counts) > 1) + [integers] * (len(integers) > len(counts) > 0)
    groups += [dimensions] * (len(dimensions) > 1)
    end = search.work + steps
    for position, group in enumerate(groups):
        stop = search.work + (end - search.work) // (len(groups) - position)
        if found := _ladder(search, group, stop):
            return found
    return None


def _top(search: Search, group: list[Term]) -> int:
    if search.problem.dimensions.isdisjoint(group):
        return _LARGEST_COUNT
    return _LARGEST_ORDER if search.problem.has_matrices else _LARGEST_DIMENSION


def _ladder(search: Search, group: list[Term], stop: int) -> Found | None:
    top = _top(search, group)
    step, last = 2, None
    while step < top - 1:
        step = min(int(step * (1.5 if top == _LARGEST_ORDER else 2 if step < 64 else 3)), top - 1)
        rest = int(search.rng.integers(2))
        sizes = _sizes(search, {s: step if s in group else rest for s in search.problem.plan.integers})
        if sizes is None or [sizes.integers[s] for s in group] == last:
            continue
        last, before = [sizes.integers[s] for s in group], search.work
        if found := search.sample(sizes, _batch(search, sizes, 192)):
            return found
        if 2 * (search.work - before) > stop - search.work or sizes.key not in search.visits:
            break
    return None


def neighbours(search: Search, steps: int) -> Found | None:
    """Walk on the integers from the sizes that came closest: a violation may lie between two rungs."""
    stop, plan = search.work + steps, search.problem.plan
    for _ in range(600 if plan.integers else 0):
        ranked = _ranked(search)
        if search.work >= stop or not ranked:
            break
        visit = ranked[int(len(ranked) * search.rng.random() ** 4)]
        moved = {}
        for symbol, n in visit.row.sizes.integers.items():
            stride = search.rng.standard_normal() * max(1.0, abs(n) * 10 ** search.rng.uniform(-2, -0.3))
            moved[symbol] = min(n + round(stride) * int(search.rng.random() < 0.7), max(n, _top(search, [symbol])))
        sizes = plan.sizes_near(moved, visit.row.sizes.members)
        affordable = visit.work < (stop - search.work) / 3
        if sizes and affordable and sizes.key not in search.visits:
            if found := search.sample(sizes, _batch(search, sizes, 128)):
                return found
    return None


def _ranked(search: Search) -> list[Visit]:
    return sorted(search.visits.values(), key=lambda visit: -round(visit.fitness, 9))


def climbs(search: Search, steps: int) -> Found | None:
    """Climb at each small size in turn, handing the best row on; then where the search has come closest."""
    end, integers = search.work + steps, search.problem.plan.integers
    small = [_sizes(search, dict.fromkeys(integers, step), 2 + (step > 1)) for step in (0, 1, 2, 3, 5)]
    queue = {sizes.key: sizes for sizes in small if sizes}
    cheap = [visit for visit in _ranked(search) if visit.work < steps / 60 and visit.row.sizes.key not in queue]
    loose = [visit for visit in cheap if visit.fitness < -1e-9]
    queue |= {visit.row.sizes.key: visit.row.sizes for visit in loose[:2] + cheap[:1]}
    seeds = []
    for position, (key, sizes) in enumerate(queue.items()):
        if key in search.visits:
            seeds.append(search.visits[key].row)
        share = (end - search.work) // (len(queue) - position + (position == 0 and len(queue) > 1))
        if share > 0 and (found := search.climb(sizes, share, seeds[-2:])):
            return found
        seeds = [search.visits[key].row] if key in search.visits else []
    return None
