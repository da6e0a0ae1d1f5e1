"""Short runs of edge values from Hypothesis, which favours zeros, repeats and extremes. Each is tiled over a row."""

from functools import lru_cache

import numpy as np

from audit.terms.evaluation import Array

_EXAMPLES = 48
_SIZES = (0, 1, 2, 0.5, 3, 1e-8, 1e8, 1 - 1e-6)


@lru_cache(maxsize=8)
def _runs(seed: int) -> tuple[list[float], ...]:
    import hypothesis
    from hypothesis import strategies as st

    def value(negative: bool, *bits: bool) -> float:
        return (-1 if negative else 1) * _SIZES[sum(bit << place for place, bit in enumerate(bits))]

    found = []

    # Only coins are drawn: for numbers Hypothesis mixes in constants from whichever modules happen to be loaded.
    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=_EXAMPLES,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(st.lists(st.builds(value, *[st.booleans()] * 4), min_size=1, max_size=8))
    def collect(run: list[float]) -> None:
        found.append(run)

    collect()
    return tuple(found)


def edge_rows(seed: int, width: int) -> Array:
    return np.array([np.resize(run, width) for run in _runs(seed)], dtype=float)
