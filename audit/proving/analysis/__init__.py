"""Analysis for the prover: calculus, sums against integrals, probability, and orders of growth."""

from audit.proving.analysis.growth import prove_growth
from audit.proving.analysis.tactics import DEFINEDNESS, FACTS, REWRITES, TACTICS, through_bounds

__all__ = ["DEFINEDNESS", "FACTS", "REWRITES", "TACTICS", "prove_growth", "through_bounds"]
