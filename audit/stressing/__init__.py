"""The search for counterexamples, and for the repairs of what it refutes."""

from audit.stressing.engine import stress

__all__ = ["stress"]
