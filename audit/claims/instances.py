"""Evaluators that run a context's own definitions."""

from collections.abc import Mapping
from functools import lru_cache

from audit.claims.contexts import Context
from audit.terms import Operator, Term, ops
from audit.terms.evaluation import Definition, Evaluator, Form, Numbers, Value


@lru_cache(maxsize=256)
def definitions(context: Context) -> dict[Term, Definition]:
    found = {}
    for declaration in context.declarations:
        parameters = tuple(parameter.symbol for parameter in declaration.parameters)
        recursive, first = context.is_recursive(declaration.symbol), None
        if recursive and len(parameters) == 1 and (indices := declaration.parameters[0].domain).op is ops.integer_range:
            first = None if ops.is_infinite(indices.args[0]) else indices.args[0]
        body = declaration.body if declaration.kind == "defined" else None
        found[declaration.symbol] = Definition(parameters, body, declaration.in_range(*parameters), recursive, first)
    return found


def evaluator(
    context: Context,
    numbers: Numbers,
    values: Mapping[Term, Value],
    *,
    extensions: Mapping[Operator, Form] | None = None,
    batch: int = 1,
    last_tie: bool = False,
) -> Evaluator:
    """`values` gives the free and the random symbols; the defined ones are computed from them."""
    return Evaluator(numbers, values, definitions(context), extensions or {}, batch, last_tie)
