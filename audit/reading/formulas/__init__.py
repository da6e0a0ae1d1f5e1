"""The formula grammar: from LaTeX, with its macros expanded, to statements and links over untyped syntax trees.

scanning → rules → typesetting → joining     characters become the tokens that TeX would print
brackets → remarks → layout                  a display is cut into pieces, without its words and reasons
tables → bars → roles → grammar              each piece becomes a tree
statements → links                           trees become claims, with their conditions
"""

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
