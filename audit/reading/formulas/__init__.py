"""The formula grammar: from LaTeX, with its macros expanded, to statements and links over untyped syntax trees."""

from audit.reading.formulas.links import Link
from audit.reading.formulas.names import bound_by, defined_name, introduced, mentioned, stem
from audit.reading.formulas.nodes import Node
from audit.reading.formulas.rules import Rule
from audit.reading.formulas.statements import Formula, Statement, parse
from audit.reading.formulas.tokens import FormulaError

__all__ = [
    "Formula",
    "FormulaError",
    "Link",
    "Node",
    "Rule",
    "Statement",
    "bound_by",
    "defined_name",
    "introduced",
    "mentioned",
    "parse",
    "stem",
]
