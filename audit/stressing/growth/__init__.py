"""Orders of growth: what follows along every path to the limit, and the paths along which a claim fails."""

from audit.stressing.growth.paths import stress_growth

__all__ = ["stress_growth"]
