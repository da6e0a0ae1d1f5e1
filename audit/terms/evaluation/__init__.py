"""One evaluator over three number systems: Floats to search, Precise to stress-test, Balls to certify."""

from typing import TYPE_CHECKING, Any

from audit.terms.evaluation import binders, families, guarded  # noqa: F401  (they register their forms)
from audit.terms.evaluation.binders import members
from audit.terms.evaluation.evaluator import Definition, Evaluator, Form, Scope
from audit.terms.evaluation.floats import Floats
from audit.terms.evaluation.numbers import Numbers
from audit.terms.evaluation.precise import Precise
from audit.terms.evaluation.values import Array, Finite, Table, Undecided, Undefined, Unevaluable, Value

if TYPE_CHECKING:
    from audit.terms.evaluation.balls import Balls

__all__ = [
    "Array", "Balls", "Definition", "Evaluator", "Finite", "Floats", "Form", "Numbers", "Precise", "Scope", "Table",
    "Undecided", "Undefined", "Unevaluable", "Value", "members",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    # Arb is slow to load, and a search that finds nothing never needs it.
    if name != "Balls":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from audit.terms.evaluation.balls import Balls

    return Balls
