"""The search in calculus, sums against integrals, and probability. Like `tactics`, it is not trusted."""

from audit.proving.analysis.tactics import DEFINEDNESS, FACTS, REWRITES, TACTICS, through_bounds

__all__ = ["DEFINEDNESS", "FACTS", "REWRITES", "TACTICS", "through_bounds"]
