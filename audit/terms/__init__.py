"""Typed mathematical terms, their operators, and their values."""

from audit.terms import ops
from audit.terms.core import (
    BOOL,
    INTEGER,
    ONE,
    OPERATORS,
    REAL,
    ZERO,
    Operand,
    Operator,
    ShapeError,
    Term,
    Type,
    fresh,
    function_type,
    is_bound,
    matrix_type,
    number,
    operators_in,
    ordered,
    rewrite,
    set_type,
    substitute,
    subterms,
    symbol,
)
from audit.terms.definedness import definedness
from audit.terms.printing import describe, latex

__all__ = [
    "BOOL", "INTEGER", "ONE", "OPERATORS", "REAL", "ZERO", "Operand", "Operator", "ShapeError", "Term", "Type",
    "definedness", "describe", "fresh", "function_type", "is_bound", "latex", "matrix_type", "number",
    "operators_in", "ops", "ordered", "rewrite", "set_type", "substitute", "subterms", "symbol",
]  # fmt: skip
