"""Trusted: where a gradient is defined.

To write the gradient of a function that has no formula is to suppose that it has one. A formula must earn it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from audit.claims import Context
from audit.proving.ledger import Effort, Failure
from audit.terms import Operator, Term, fresh, ops, substitute
from audit.terms.integration import inlined
from audit.terms.integration.arithmetic import NoClosedForm
from audit.terms.integration.derivatives import derivative

if TYPE_CHECKING:
    from audit.proving.kernel import Scope

_WITH_TANGENTS = {ops.convex, ops.concave, ops.strongly_convex, ops.smooth}


def require_gradient(scope: Scope, gradient: Term, effort: Effort) -> None:
    function, point = gradient.args
    if not _has_a_formula(scope.context, function) or _WITH_TANGENTS & properties_everywhere(scope, function).keys():
        return
    x = fresh("x", gradient.type, gradient)
    body = function.at(x) if function.op is ops.mapsto else function(x)
    inner, direction = scope.fix(ops.everything(x.type))
    try:
        slope = derivative(inlined(scope.context, body, x), x, direction)
    except NoClosedForm:
        raise Failure(ops.is_defined(gradient)) from None
    inner.require_defined(substitute(slope, {x: point}), effort)


def _has_a_formula(context: Context, function: Term) -> bool:
    if function.op is ops.apply:
        return _has_a_formula(context, function.args[0])
    if function.op is ops.mapsto:  # x ↦ f(x) and x ↦ f'(x) have one only if f has
        x = fresh("x", function.args[0].type, function)
        body = function.at(x)
        is_bare = body.op in (ops.apply, ops.gradient) and body.args[1:] == (x,) and x not in body.args[0].free
        return not is_bare or _has_a_formula(context, body.args[0])
    return not function.is_symbol or (function in context.declared and context.declared[function].kind == "defined")


def properties_everywhere(scope: Scope, function: Term) -> dict[Operator, Term]:
    """Those supposed on the whole space. A convex function may have no subgradient at the edge of its domain."""
    space = ops.everything(function.type.parts[0])
    supposed = (*(hypothesis.formula for hypothesis in scope.context.hypotheses), *scope.assumed)
    return {formula.op: formula for formula in supposed if formula.args[:2] == (function, space)}
