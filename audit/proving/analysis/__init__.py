"""The search in calculus, sums against integrals, and probability. Like `tactics`, it is not trusted."""

from audit.proving.analysis.averaging import by_outcomes, by_the_past, from_outcomes
from audit.proving.analysis.tactics import DEFINEDNESS, FACTS, REWRITES, TACTICS, through_bounds

__all__ = [
    "DEFINEDNESS",
    "FACTS",
    "REWRITES",
    "TACTICS",
    "by_outcomes",
    "by_the_past",
    "from_outcomes",
    "through_bounds",
]
