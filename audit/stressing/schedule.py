"""Which sizes a search visits, and how it shares its steps between them."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from audit.stressing.climbing import Climb
from audit.stressing.genes import Genes
from audit.stressing.plans import Sizes
from audit.stressing.search import Found, Search, Visit
from audit.terms import Term

_LARGEST_DIMENSION, _LARGEST_COUNT = 400, 300_000
_BATCH = 512  # an evaluation costs per call far more than per row
_SURVEYED = ((0, 0), (1, 1), (2, 2), (0, 3), (4, 0))
_CLIMBED = ((0, 0), (0, 1), (0, 3), (1, 1), (2, 2), (4, 4))  # steps above the least dimension and the least count
_STEADY = 15
_LARGEST_ORDER = 24  # of a matrix
_EDGES, _RUNS = (0, 0, 1, 1, 2, 0.5, 3, 1e-8, 1e8, 1 - 1e-6), 64


def _has_sets(search: Search) -> bool:
    return any(recipe.is_set for recipe in search.problem.plan.recipes.values())


def _sizes(search: Search, steps: dict[Term, int], members: int = 2) -> Sizes | None:
    return search.problem.plan.sizes_at(steps, members if _has_sets(search) else 1)


def _stepped(search: Search, dimension: int, count: int, members: int = 2) -> Sizes | None:
    """So many steps above the least dimension, and above the least of every other integer."""
    problem = search.problem
    return _sizes(search, {s: dimension if s in problem.dimensions else count for s in problem.plan.integers}, members)


def _small(search: Search) -> Iterator[Sizes | None]:
    """A few fixed sizes, then at random."""
    integers = search.problem.plan.integers
    for dimension, count in _SURVEYED:
        yield _stepped(search, dimension, count, 3 if dimension > 1 else 2)
    for turn in range(200 if integers or _has_sets(search) else 5):
        steps = {s: min(int(search.rng.geometric(0.35 if turn % 3 else 0.15)) - 1, turn + 3, 20) for s in integers}
        yield _sizes(search, steps, int(search.rng.choice([1, 2, 2, 2, 3, 3, 5, 12])))


def _batch(search: Search, sizes: Sizes, most: int) -> int:
    """Fewer rows where each is large, and one where nothing but the shared integers can vary."""
    if search.visits and not any(visit.row.layout for visit in search.visits.values()):
        return 1
    dimensions = [n for s, n in sizes.integers.items() if s in search.problem.dimensions]
    others = [abs(n) for s, n in sizes.integers.items() if s not in search.problem.dimensions]
    entries = max(dimensions, default=1) ** (2 if search.problem.has_matrices else 1) * max([1, *others])
    return int(np.clip(12_000 // max(entries, 1), 8, most))


def survey(search: Search, steps: int, batch: int) -> Found | None:
    """Random batches at small sizes."""
    stop, seen = search.work + steps, set[tuple[int, ...]]()
    for turn, sizes in enumerate(_small(search)):
        if search.work >= stop + (turn < 3) * 25_000:
            break
        if sizes and (sizes.key not in seen or (turn < 10 and _batch(search, sizes, 2) > 1)):
            seen.add(sizes.key)
            if found := search.sample(sizes, _batch(search, sizes, batch)):
                return found
    return None


def far_out(search: Search) -> Found | None:
    """Scales that no author has in mind, where a power at last overtakes a logarithm."""
    for visit in list(search.visits.values())[:2]:
        tried = search.try_rows(visit.row.sizes, Genes(search.rng, _batch(search, visit.row.sizes, _BATCH), far=True))
        if tried and tried.found:
            return tried.found
    return None


def edges(search: Search) -> Found | None:
    """Short runs of edge values, each repeated along a row, at the first and the last of the cheap sizes visited."""
    rows = [visit.row for visit in search.visits.values() if visit.row.layout and 40 * visit.work < search.steps]
    rows = [row for row in rows if _batch(search, row.sizes, _RUNS) >= _RUNS // 4]
    for row in rows[:3] + rows[3:][-1:]:
        runs = search.rng.choice(_EDGES, (_RUNS, 8)) * search.rng.choice([1, 1, -1], (_RUNS, 8))
        places = np.arange(row.rows.shape[1]) % search.rng.integers(1, 9, (_RUNS, 1))
        tried = search.try_rows(row.sizes, row.with_rows(np.take_along_axis(runs, places, axis=1)).genes())
        if tried and tried.found:
            return tried.found
    return None


def growing_together(search: Search) -> list[list[Term]]:
    """Each integer alone, then the counts, all, and the dimensions."""
    integers = search.problem.plan.integers
    dimensions = [s for s in integers if s in search.problem.dimensions]
    counts = [s for s in integers if s not in dimensions]
    groups = [[s] for s in integers] + [counts] * (len(counts) > 1) + [integers] * (len(integers) > len(counts) > 0)
    return groups + [dimensions] * (len(dimensions) > 1)


def sizes_with(search: Search, group: list[Term], step: int, rest: int) -> Sizes | None:
    """A group so many steps above its least values, and the other integers `rest` steps."""
    return _sizes(search, {s: step if s in group else rest for s in search.problem.plan.integers})


def ladders(search: Search, steps: int, batch: int) -> Found | None:
    """Let each group of integers grow with the others small, until a batch costs too much."""
    groups, end = growing_together(search), search.work + steps
    for position, group in enumerate(groups):
        stop = search.work + (end - search.work) // (len(groups) - position)
        if found := _ladder(search, group, stop, batch):
            return found
    return None


def _top(search: Search, group: list[Term]) -> int:
    if search.problem.dimensions.isdisjoint(group):
        return _LARGEST_COUNT
    return _LARGEST_ORDER if search.problem.has_matrices else _LARGEST_DIMENSION


def _ladder(search: Search, group: list[Term], stop: int, batch: int) -> Found | None:
    top = _top(search, group)
    step, last = 2, dict.fromkeys(group, -1)
    best = max(search.visits.values(), key=lambda visit: round(visit.fitness, 9), default=None)
    while step < top - 1:
        step = min(int(step * (1.5 if top == _LARGEST_ORDER else 2 if step < 64 else 3)), top - 1)
        sizes = sizes_with(search, group, step, int(search.rng.integers(2)))
        if sizes is None or all(abs(sizes.integers[s]) <= last[s] for s in group):  # as an index that its range holds
            continue
        last, before = {s: abs(sizes.integers[s]) for s in group}, search.work
        if found := search.sample(sizes, _batch(search, sizes, batch), best.row if best else None):
            return found
        if 2 * (search.work - before) > stop - search.work or sizes.key not in search.visits:
            break
        best = search.visits[sizes.key]
    return None


def _neighbour(search: Search, visit: Visit) -> Sizes | None:
    sizes, moved = visit.row.sizes, {}
    for symbol, n in sizes.integers.items():
        stride = search.rng.normal(0.3) * max(1.2, abs(n) * 10 ** search.rng.uniform(-2, -0.2))
        moved[symbol] = min(n + round(stride) * int(search.rng.random() < 0.6), max(n, _top(search, [symbol])))
    if search.rng.random() < 0.5:  # an index that stood at the end of its range stays there
        ends = {s: search.problem.plan.ends(s, sizes.integers)[1] for s in sizes.integers}
        moved |= {s: _LARGEST_COUNT for s, n in sizes.integers.items() if n == ends[s]}
    near = search.problem.plan.sizes_near(moved, max(sizes.members, 2) if _has_sets(search) else 1)
    return near._replace(steady=sizes.steady) if near else None


def _promising(search: Search, visits: list[Visit]) -> Visit | None:
    """One of the visits that came closest. Half the time, not one that ended at an equality case, which says little."""
    visits = sorted(visits, key=lambda visit: (-round(visit.fitness, 9), visit.work))
    if search.rng.random() < 0.5:
        visits = [visit for visit in visits if visit.fitness < -1e-9] or visits
    return visits[int(len(visits) * search.rng.random() ** 4)] if visits else None


def walk(search: Search, steps: int) -> Found | None:
    """Where only integers vary: move from the sizes that came closest to their neighbours."""
    stop = search.work + steps
    for _ in range(400):
        affordable = [visit for visit in search.visits.values() if 3 * visit.work < stop - search.work]
        if (visit := _promising(search, affordable)) is None:
            break
        if (sizes := _neighbour(search, visit)) is None or sizes.key in search.visits:
            search.work += 30
        elif found := search.sample(sizes, 1):
            return found
    return None


class Climbs:
    """One climb for each choice of sizes. They take turns, and one that has stopped improving gets few."""

    def __init__(self, search: Search) -> None:
        self.search, self._climbs = search, dict[tuple[int, ...], Climb]()

    def small(self, steps: int, *, again: bool = False) -> Found | None:
        """A turn at each small size, handing the best row on. A second turn goes only where generations are cheap."""
        search, end = self.search, self.search.work + steps
        small = (_stepped(search, dimension, count) for dimension, count in _CLIMBED[: 4 if again else None])
        queue, last = {sizes.key: sizes for sizes in small if sizes}, None
        for position, (key, sizes) in enumerate(queue.items()):
            share = (end - search.work) // (len(queue) - position)
            overtime = share if search.problem.plan.integers else 0
            if share > 0 and (found := self._turn(sizes, share - overtime // 2, last, overtime)):
                return found
            last = search.visits.get(key)
        return None

    def steady(self, steps: int) -> Found | None:
        """A longer run in which every round is alike: many rounds can then be nearly worst at once, in few genes."""
        families = any(recipe.declaration.parameters for recipe in self.search.problem.plan.recipes.values())
        sizes = _stepped(self.search, 0, _STEADY) if families else None
        return self._turn(sizes._replace(steady=True), steps // 2, None, steps // 2) if sizes else None

    def promising(self, steps: int) -> Found | None:
        """Turns at the sizes that came closest, or at their neighbours, to which the best row is taken along."""
        search, stop = self.search, self.search.work + steps
        while search.work < stop:
            affordable = [visit for visit in search.visits.values() if 6 * visit.work < stop - search.work]
            if (visit := _promising(search, affordable)) is None:
                break
            sizes = visit.row.sizes if search.rng.random() < 0.3 else _neighbour(search, visit)
            climb = self._climbs.get(sizes.key) if sizes else None
            if sizes is None or (climb and search.rng.random() > 0.3**climb.fruitless):
                search.work += 100
            elif found := self._turn(sizes, search.steps // 40, visit, search.steps // 10):
                return found
        return None

    def _turn(self, sizes: Sizes, steps: int, origin: Visit | None, overtime: int) -> Found | None:
        visits = [origin] if origin and origin.row.sizes != sizes else []
        if sizes.key not in self._climbs:
            self._climbs[sizes.key] = Climb(self.search, sizes, _batch(self.search, sizes, _BATCH))
            visits += [self.search.visits[sizes.key]] if sizes.key in self.search.visits else []
        return self._climbs[sizes.key].advance(steps, [visit.row for visit in visits], overtime=overtime)
