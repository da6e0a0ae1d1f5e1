"""From a counterexample to one that a person can check by hand: the smallest sizes, then round numbers."""

from audit.stressing.plans import Sizes
from audit.stressing.search import Found, Search
from audit.terms import Term

_STEPS = 60_000  # for each of the two stages
_CLIMB = 2_500


def shrink(search: Search, found: Found) -> Found:
    stop = search.work + _STEPS
    for symbol in [*search.problem.plan.integers, None] * 2:
        found = _least(search, found, symbol, stop)
    stop, failures = search.work + _STEPS, 0
    kind = "undefined" if found.certificate.undefined else "doubtful"
    while failures < 3 and search.work < stop:
        simpler = search.rounded(found.row, kind if failures or kind == "undefined" else "broken", found.intricacy)
        found, failures = (simpler, 0) if simpler else (found, failures + 1)
    return found


def _least(search: Search, found: Found, symbol: Term | None, stop: int) -> Found:
    """Bisect on one integer, or with no symbol on the number of members of a set."""

    def size(at: Sizes) -> int:
        return at.integers[symbol] if symbol else at.members

    sizes = found.row.sizes
    low = int(max(search.problem.plan.ends(symbol, sizes.integers)[0], min(size(sizes), 0))) if symbol else 1
    wanted = low
    while wanted < size(found.row.sizes) and (search.work < stop or not found.row.layout):
        sizes = found.row.sizes
        asked = sizes.integers | {symbol: wanted} if symbol else sizes.integers
        smaller = search.problem.plan.sizes_near(asked, sizes.members if symbol else wanted)
        if smaller and size(smaller) == wanted and (better := _again(search, found, smaller)):
            found = better
        else:
            low = wanted + 1
        wanted = (low + size(found.row.sizes)) // 2
    return found


def _again(search: Search, found: Found, sizes: Sizes) -> Found | None:
    if sizes.key in search.failed:
        return None
    search.wasted.clear()
    tried = search.try_rows(sizes, found.row.genes())
    better = tried and (
        tried[2]
        or (search.climb(sizes, search.batch_for(found.row, 256), _CLIMB, [found.row]) if found.row.layout else None)
    )
    search.failed.add(sizes.key)
    return better or None
