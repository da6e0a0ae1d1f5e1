"""Sums, products, extrema and integrals. Each is called as `total(variable, set, body)`."""

from audit.terms.core import INTEGER, REAL, Operator, Term, Type, fresh
from audit.terms.ops.logic import is_defined, le
from audit.terms.ops.scalars import is_infinite
from audit.terms.ops.sets import finite_set, integer_range, set_builder
from audit.terms.ops.signatures import checked, element, numeric, scalars, takes
from audit.terms.printing import BINDER

_BINDS = (BINDER, 0, 0, BINDER, 0)


def is_plainly_finite(collection: Term) -> bool:
    if collection.op is set_builder:
        return is_plainly_finite(collection.args[1])
    return collection.op is finite_set or (
        collection.op is integer_range and not any(map(is_infinite, collection.args))
    )


def _accumulation(name: str, latex: str) -> Operator:
    def typing(variable: Term, domain: Term, body: Term) -> Type:
        return numeric(body) if name == "total" else scalars(body)

    def converges(variable: Term, domain: Term, body: Term) -> list[Term]:
        return [] if is_plainly_finite(domain) else [is_defined(binder(variable, domain, body))]

    binder = Operator(name, typing, latex + r"_{#1 \in #2} #3", _BINDS, domain=converges, binds=True)
    return binder


total = _accumulation("total", r"\sum")
product = _accumulation("product", r"\prod")


def _extremum(name: str, latex: str, *, picks: bool = False) -> Operator:
    def typing(variable: Term, domain: Term, body: Term) -> Type:
        objective = scalars(body)
        return variable.type if picks else objective

    def exists(variable: Term, domain: Term, body: Term) -> list[Term]:
        if domain.op is integer_range and is_plainly_finite(domain):
            return [le(*domain.args)]
        return [] if domain.op is finite_set else [is_defined(binder(variable, domain, body))]

    binder = Operator(name, typing, latex + r"_{#1 \in #2} #3", _BINDS, domain=exists, binds=True)
    return binder


maximum = _extremum("maximum", r"\max")
minimum = _extremum("minimum", r"\min")
supremum = _extremum("supremum", r"\sup")
infimum = _extremum("infimum", r"\inf")
# Some member at which the extremum is attained; nothing says which.
argmax = _extremum("argmax", r"\arg\max", picks=True)
argmin = _extremum("argmin", r"\arg\min", picks=True)

# Over a set, so it has no orientation: from a to b with b < a it is 0.
integral: Operator = Operator(
    "integral",
    lambda variable, domain, body: takes(REAL, gives=REAL)(body),
    r"\int_{#2} #3 \, d#1",
    _BINDS,
    domain=lambda *operands: [is_defined(integral(*operands))],
    binds=True,
)


def _count(collection: Term) -> Term:
    return total(fresh("x", element(collection), collection), collection, 1)


cardinality = Operator(
    "cardinality",
    checked(element, INTEGER),
    "|#1|",
    meaning=_count,
    domain=lambda collection: [] if is_plainly_finite(collection) else [is_defined(_count(collection))],
    sign="nonnegative",
)
