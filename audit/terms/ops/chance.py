"""Probabilities, expectations and laws. They range over every random symbol inside them."""

from collections.abc import Callable, Iterable

from audit.terms.core import BOOL, INTEGER, REAL, Operator, Term, Type
from audit.terms.ops.linear import is_semidefinite, simplex
from audit.terms.ops.logic import is_defined, le, lt
from audit.terms.ops.sets import membership
from audit.terms.ops.signatures import checked, common, element, length, numeric, takes

probability = Operator("probability", takes(BOOL, gives=REAL), r"\mathbb{P}(#1)", sign="nonnegative")


def _mean_type(x: Term) -> Type:
    return REAL if x.type.is_scalar else numeric(x)


expectation: Operator = Operator(
    "expectation", _mean_type, r"\mathbb{E}[#1]", domain=lambda x: [is_defined(expectation(x))]
)
# Given every draw with index up to the second operand, and all that is chosen before the next draw.
expectation_given: Operator = Operator(
    "expectation_given",
    lambda x, time: takes(INTEGER, gives=_mean_type(x))(time),
    r"\mathbb{E}[#1 \mid \mathcal{F}_{#2}]",
    domain=lambda x, time: [is_defined(expectation_given(x, time))],
)
AVERAGES = (probability, expectation, expectation_given)


def law_type(values: Type) -> Type:
    return Type("law", parts=(values,))


def _law(
    name: str, latex: str, parameters: list[Type], values: Type, domain: Callable[..., Iterable[Term]]
) -> Operator:
    return Operator(name, takes(*parameters, gives=law_type(values)), latex, domain=domain)


normal = _law("normal", r"\mathcal{N}(#1, #2)", [REAL, REAL], REAL, lambda mean, variance: [le(0, variance)])
uniform = _law("uniform", r"\mathrm{Unif}(#1, #2)", [REAL, REAL], REAL, lambda low, high: [lt(low, high)])
exponential = _law("exponential", r"\mathrm{Exp}(#1)", [REAL], REAL, lambda rate: [lt(0, rate)])
rademacher = _law("rademacher", r"\mathrm{Rad}", [], INTEGER, list)
bernoulli = _law("bernoulli", r"\mathrm{Ber}(#1)", [REAL], INTEGER, lambda p: [le(0, p), le(p, 1)])
binomial = _law(
    "binomial", r"\mathrm{Bin}(#1, #2)", [INTEGER, REAL], INTEGER, lambda n, p: [le(0, n), le(0, p), le(p, 1)]
)
poisson = _law("poisson", r"\mathrm{Poi}(#1)", [REAL], INTEGER, lambda rate: [le(0, rate)])
multivariate_normal = Operator(
    "multivariate_normal",
    lambda mean, covariance: checked(common, law_type(mean.type))(mean, covariance * mean),
    r"\mathcal{N}(#1, #2)",
    domain=lambda mean, covariance: [is_semidefinite(covariance)],
)
# Position i with probability p_i.
categorical = Operator(
    "categorical",
    checked(length, law_type(INTEGER)),
    r"\mathrm{Cat}(#1)",
    domain=lambda p: [membership(p, simplex(length(p)))],
)
uniform_on = Operator("uniform_on", lambda collection: law_type(element(collection)), r"\mathrm{Unif}(#1)")

# These two name a class of laws, and a claim must hold for each member. A constant is one.
sub_gaussian = _law("sub_gaussian", r"\mathrm{subG}(#1)", [REAL], REAL, lambda scale: [le(0, scale)])
bounded = _law(
    "bounded",
    r"\text{any law on } [#1, #2] \text{ with mean } #3",
    [REAL, REAL, REAL],
    REAL,
    lambda low, high, mean: [le(low, mean), le(mean, high)],
)
