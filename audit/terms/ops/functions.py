"""Families and functions, and what may be known of a function that has no formula."""

from collections.abc import Callable

from audit.terms.core import BOOL, REAL, Operator, Term, Type, fresh, function_type, set_type
from audit.terms.ops.linear import norm
from audit.terms.ops.logic import all_of, forall, implies, is_defined, le
from audit.terms.ops.scalars import absolute
from audit.terms.ops.signatures import checked, element, require, takes
from audit.terms.printing import POWER, RELATION


def _applied(function: Term, *arguments: Term) -> Type:
    require(function.type.kind == "function", "only a function or a family takes arguments", function)
    return takes(*function.type.parts[:-1], gives=function.type.element)(*arguments)


# `f(x)` builds this. Where it is defined depends on the function's declaration.
apply: Operator = Operator("apply", _applied, "", (POWER,), domain=lambda *operands: [is_defined(apply(*operands))])
mapsto = Operator("mapsto", lambda x, domain, body: function_type([x.type], body.type), r"(#1 \mapsto #3)", binds=True)
functions = Operator(
    "functions", lambda source, target: set_type(function_type([element(source)], element(target))), r"(#1 \to #2)"
)


def _real_valued(function: Term, point: Type) -> Type:
    require(function.type == function_type([point], REAL), "a real function on such points is needed", function)
    return point


# Of a convex function that is not differentiable: one subgradient at each point.
gradient = Operator(
    "gradient",
    lambda function, x: _real_valued(function, REAL if x.type.is_scalar else x.type),
    r"\nabla #1(#2)",
    (POWER,),
    domain=lambda function, x: [is_defined(function(x))],
)


def _distance(x: Term, y: Term) -> Term:
    return absolute(x - y) if x.type.is_scalar else norm(x - y)


def _above_tangent(f: Term, x: Term, y: Term) -> Term:
    return f(y) - f(x) - gradient(f, x).T * (y - x)


def _property(name: str, words: str, holds: Callable[..., Term]) -> Operator:
    """A statement about a function, the convex set on which it holds, and any constants."""

    def meaning(f: Term, region: Term, *constants: Term) -> Term:
        x, y = (fresh(letter, element(region), f, region, *constants) for letter in "xy")
        return forall(x, region, forall(y, region, holds(f, x, y, *constants)))

    typing = checked(lambda f, region, *constants: _real_valued(f, element(region)), BOOL)
    return Operator(name, typing, rf"#1 \text{{ is }} {words} \text{{ on }} #2", (RELATION,), meaning=meaning)


convex = _property("convex", r"\text{convex}", lambda f, x, y: le(0, _above_tangent(f, x, y)))
concave = _property("concave", r"\text{concave}", lambda f, x, y: le(_above_tangent(f, x, y), 0))
strongly_convex = _property(
    "strongly_convex",
    r"#3\text{-strongly convex}",
    lambda f, x, y, mu: le(mu / 2 * _distance(x, y) ** 2, _above_tangent(f, x, y)),
)
lipschitz = _property(
    "lipschitz", r"#3\text{-Lipschitz}", lambda f, x, y, bound: le(absolute(f(x) - f(y)), bound * _distance(x, y))
)
# The second part follows from the first by integrating along the segment.
smooth = _property(
    "smooth",
    r"#3\text{-smooth}",
    lambda f, x, y, bound: all_of(
        le(_distance(gradient(f, x), gradient(f, y)), bound * _distance(x, y)),
        le(absolute(_above_tangent(f, x, y)), bound / 2 * _distance(x, y) ** 2),
    ),
)
non_decreasing = _property(
    "non_decreasing", r"\text{non-decreasing}", lambda f, x, y: implies(le(x, y), le(f(x), f(y)))
)
