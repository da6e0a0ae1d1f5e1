"""The search for counterexamples, and for the repairs of what it refutes."""

from audit.stressing.engine import stress
from audit.stressing.repairing import definition_repairs, repairs
from audit.stressing.scripts import script

__all__ = ["definition_repairs", "repairs", "script", "stress"]
