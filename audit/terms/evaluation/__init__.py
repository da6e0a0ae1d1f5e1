"""One evaluator over three number systems: Floats to search, Precise to stress-test, Balls to certify."""

from audit.terms.evaluation import binders, families, guarded  # noqa: F401  (they register their forms)
from audit.terms.evaluation.balls import Balls
from audit.terms.evaluation.binders import members
from audit.terms.evaluation.evaluator import Definition, Evaluator, Form, Scope
from audit.terms.evaluation.floats import Floats
from audit.terms.evaluation.numbers import Numbers
from audit.terms.evaluation.precise import Precise
from audit.terms.evaluation.values import Array, Finite, Table, Undecided, Undefined, Unevaluable, Value

__all__ = [
    "Array", "Balls", "Definition", "Evaluator", "Finite", "Floats", "Form", "Numbers", "Precise", "Scope", "Table",
    "Undecided", "Undefined", "Unevaluable", "Value", "members",
]  # fmt: skip
