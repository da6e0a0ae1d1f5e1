"""From a counterexample to one that a person can check by hand: the smallest sizes, then round numbers."""

import math
from bisect import bisect_left

from audit.stressing.climbing import Climb
from audit.stressing.plans import Sizes
from audit.stressing.search import Found, Search
from audit.terms import Term

_STEPS = 60_000  # for each of the two stages
_CLIMB, _CROPPING = 2_500, 400_000


def shrink(search: Search, found: Found) -> Found:
    stop, search.limit = search.work + _STEPS, math.inf
    for symbol in [*search.problem.plan.integers, None] * 2:
        found = _least(search, _cropped(search, found, symbol, stop + _CROPPING), symbol, stop)
    stop, failures = search.work + _STEPS, 0
    kind = "undefined" if found.certificate.undefined else "doubtful"
    while failures < 2 and search.work < stop:
        simpler = search.rounded(found.row, kind if failures or kind == "undefined" else "broken", found.intricacy)
        found, failures = (simpler, 0) if simpler else (found, failures + 1)
    return found


def _size(sizes: Sizes, symbol: Term | None) -> int:
    """An integer's value, or with no symbol the number of members of a set."""
    return sizes.integers[symbol] if symbol else sizes.members


def _floor(search: Search, sizes: Sizes, symbol: Term | None) -> int:
    return int(max(search.problem.plan.ends(symbol, sizes.integers)[0], min(_size(sizes, symbol), 0))) if symbol else 1


def _resized(search: Search, sizes: Sizes, symbol: Term | None, wanted: int) -> Sizes | None:
    asked = sizes.integers | {symbol: wanted} if symbol else sizes.integers
    smaller = search.problem.plan.sizes_near(asked, sizes.members if symbol else wanted)
    return smaller._replace(steady=sizes.steady) if smaller and _size(smaller, symbol) == wanted else None


def _cropped(search: Search, found: Found, symbol: Term | None, stop: int) -> Found:
    """Bisect with the same genes in floats alone, and certify once: at a long horizon each certificate is dear."""
    sizes = found.row.sizes

    def is_broken(wanted: int) -> bool:
        smaller = _resized(search, sizes, symbol, wanted) if search.work < stop else None
        trial = search.evaluate(smaller, found.row.genes()) if smaller and smaller.key not in search.failed else None
        return bool(trial and trial.broken.any())

    values = range(_floor(search, sizes, symbol), _size(sizes, symbol))
    least = bisect_left(values, True, key=is_broken)
    smaller = _resized(search, sizes, symbol, values[least]) if least < len(values) else None
    return (_again(search, found, smaller) if smaller else None) or found


def _least(search: Search, found: Found, symbol: Term | None, stop: int) -> Found:
    """Bisect again, with a fresh search at each size."""
    wanted = low = _floor(search, found.row.sizes, symbol)
    while wanted < _size(found.row.sizes, symbol) and search.work < stop:
        smaller = _resized(search, found.row.sizes, symbol, wanted)
        if smaller and (better := _again(search, found, smaller)):
            found = better
        else:
            low = wanted + 1
        wanted = (low + _size(found.row.sizes, symbol)) // 2
    return found


def _again(search: Search, found: Found, sizes: Sizes) -> Found | None:
    if sizes.key in search.failed:
        return None
    search.wasted.clear()
    search.examined.clear()
    tried = search.try_rows(sizes, found.row.genes())
    better = tried.found if tried else None
    if tried and not better and found.row.layout:
        better = Climb(search, sizes, search.batch_for(found.row, 256)).advance(_CLIMB, [found.row])
    search.failed.add(sizes.key)
    return better
