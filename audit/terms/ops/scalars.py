"""Arithmetic, and functions of real numbers. Sums, signs, scalings and quotients take matrices too."""

import math
import operator
from collections.abc import Callable
from typing import Any

from audit.terms.core import BOOL, INTEGER, REAL, Operator, Term, Type
from audit.terms.ops.logic import TRUE, any_of, conjunction, eq, if_else, le, lt, ne
from audit.terms.ops.signatures import numeric, real_function, require, rounding, scalars, takes
from audit.terms.printing import ATOM, BINDER, POWER, PRODUCT, SUM


def _elementary(name: str) -> Callable[..., Any]:
    return lambda n, x: n.elementary(name, x)


def _scaled(a: Term, b: Term) -> Type:
    scale, other = (a, b) if a.type.is_scalar else (b, a)
    scalars(scale)
    return numeric(other) if not other.type.is_scalar else scalars(a, b)


def _quotient(a: Term, b: Term) -> Type:
    require(b.type.is_scalar, "a divisor must be a number", b)
    return REAL if a.type.is_scalar else numeric(a)


def _power_type(base: Term, exponent: Term) -> Type:
    if exponent.is_number and exponent.rational >= 0:
        return scalars(base, exponent)
    return takes(REAL, REAL, gives=REAL)(base, exponent)


def _power_domain(base: Term, exponent: Term) -> list[Term]:
    """0⁰ is 1. A negative base needs an exponent that is an integer by its type."""
    whole = exponent.type == INTEGER
    if exponent.is_number:
        if exponent.rational < 0:
            return [ne(base, 0) if whole else lt(0, base)]
        return [] if whole else [le(0, base)]
    if whole:
        return [any_of(ne(base, 0), le(0, exponent))]
    return [any_of(lt(0, base), conjunction(le(0, base), le(0, exponent)))]


def _is_odd_root(exponent: Term) -> bool:
    if exponent.op is div and exponent.args[1].is_number:
        return exponent.args[1].rational % 2 == 1
    return exponent.is_number and exponent.rational.denominator % 2 == 1


def _real_root_exists(base: Term, exponent: Term) -> Term:
    return conjunction(lt(base, 0), TRUE if _is_odd_root(exponent) else is_whole(exponent))


add = Operator(
    "add",
    numeric,
    "#1 + #2",
    (SUM, SUM, BINDER),
    value=lambda n, a, b: a + b,
    on_integers=operator.add,
    monotone=(1, 1),
)
neg = Operator("neg", numeric, "-#1", (SUM, BINDER), value=lambda n, a: -a, on_integers=operator.neg, monotone=(-1,))
# A factor that is an indicator guards the other: where it is 0, so is the product.
mul = Operator(
    "mul", _scaled, "#1 #2", (PRODUCT, PRODUCT, PRODUCT), value=lambda n, a, b: a * b, on_integers=operator.mul
)
div = Operator(
    "div", _quotient, r"\frac{#1}{#2}", (POWER,), value=lambda n, a, b: n.divide(a, b), domain=lambda a, b: [ne(b, 0)]
)
power = Operator(
    "power",
    _power_type,
    "#1^{#2}",
    (POWER, ATOM, 0),
    value=lambda n, a, b: n.power(a, b),
    domain=_power_domain,
    doubtful=_real_root_exists,
)
sqrt = Operator(
    "sqrt",
    real_function,
    r"\sqrt{#1}",
    value=_elementary("sqrt"),
    domain=lambda x: [le(0, x)],
    sign="nonnegative",
    monotone=(1,),
)
exp = Operator("exp", real_function, r"\exp(#1)", value=_elementary("exp"), sign="positive", monotone=(1,))
log = Operator("log", real_function, r"\log(#1)", value=_elementary("log"), domain=lambda x: [lt(0, x)], monotone=(1,))
greater = Operator(
    "greater", scalars, r"\max\{#1, #2\}", value=lambda n, a, b: n.greater(a, b), on_integers=max, monotone=(1, 1)
)
lesser = Operator(
    "lesser", scalars, r"\min\{#1, #2\}", value=lambda n, a, b: -n.greater(-a, -b), on_integers=min, monotone=(1, 1)
)
absolute = Operator(
    "absolute",
    scalars,
    "|#1|",
    value=lambda n, x: abs(x),
    on_integers=abs,
    meaning=lambda x: greater(x, -x),
    sign="nonnegative",
)
floor = Operator(
    "floor", rounding, r"\lfloor #1 \rfloor", value=_elementary("floor"), on_integers=math.floor, monotone=(1,)
)
ceiling = Operator("ceiling", rounding, r"\lceil #1 \rceil", meaning=lambda x: -floor(-x), monotone=(1,))
indicator = Operator(
    "indicator", takes(BOOL, gives=INTEGER), r"\mathbb{1}\{#1\}", meaning=lambda p: if_else(p, 1, 0), sign="nonnegative"
)
signum = Operator(
    "signum",
    rounding,
    r"\operatorname{sign}(#1)",
    meaning=lambda x: indicator(lt(0, x)) - indicator(lt(x, 0)),
    monotone=(1,),
)

gamma = Operator(
    "gamma",
    real_function,
    r"\Gamma(#1)",
    value=_elementary("gamma"),
    doubtful=lambda x: ne(floor(x), x),
    domain=lambda x: [lt(0, x)],
    sign="positive",
)
factorial = Operator(
    "factorial",
    takes(INTEGER, gives=INTEGER),
    "#1!",
    (POWER, ATOM),
    meaning=lambda k: gamma(k + 1),
    domain=lambda k: [le(0, k)],
    sign="positive",
    monotone=(1,),
)
choose = Operator(
    "choose",
    takes(INTEGER, INTEGER, gives=INTEGER),
    r"\binom{#1}{#2}",
    meaning=lambda m, k: if_else(conjunction(le(0, k), le(k, m)), factorial(m) / (factorial(k) * factorial(m - k)), 0),
    domain=lambda m, k: [le(0, m)],
    sign="nonnegative",
)

sin = Operator("sin", real_function, r"\sin(#1)", value=_elementary("sin"))
cos = Operator("cos", real_function, r"\cos(#1)", value=_elementary("cos"))
tan = Operator("tan", real_function, r"\tan(#1)", meaning=lambda x: sin(x) / cos(x), domain=lambda x: [ne(cos(x), 0)])
arctan = Operator("arctan", real_function, r"\arctan(#1)", value=_elementary("atan"), monotone=(1,))
sinh = Operator("sinh", real_function, r"\sinh(#1)", meaning=lambda x: (exp(x) - exp(-x)) / 2, monotone=(1,))
cosh = Operator("cosh", real_function, r"\cosh(#1)", meaning=lambda x: (exp(x) + exp(-x)) / 2, sign="positive")
tanh = Operator("tanh", real_function, r"\tanh(#1)", meaning=lambda x: 1 - 2 / (exp(2 * x) + 1), monotone=(1,))
erfc = Operator(
    "erfc", real_function, r"\operatorname{erfc}(#1)", value=_elementary("erfc"), sign="positive", monotone=(-1,)
)
# The chance that a Gamma variable of that shape and scale 1 exceeds x.
gamma_tail = Operator(
    "gamma_tail",
    takes(REAL, REAL, gives=REAL),
    r"\operatorname{Q}(#1, #2)",
    value=lambda n, shape, x: n.gamma_tail(shape, x),
    domain=lambda shape, x: [lt(0, shape), le(0, x)],
    sign="positive",
    monotone=(1, -1),
)

E = exp(1)
PI = Operator("pi", takes(gives=REAL), r"\pi", meaning=lambda: 4 * arctan(1), sign="positive")()
# Not a number: it stands only at the end of an interval, a range or an integral, or as a limit.
INFINITY = Operator("infinity", takes(gives=REAL), r"\infty")()


def is_infinite(end: Term) -> bool:
    return end is INFINITY or end is -INFINITY


def summands(term: Term) -> list[Term]:
    return [part for operand in term.args for part in summands(operand)] if term.op is add else [term]


def is_whole(x: Term) -> Term:
    """The formula "x is an integer"."""
    return eq(floor(x), x)
