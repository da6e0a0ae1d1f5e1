"""Sets, and membership of them."""

from collections.abc import Callable

from audit.terms.core import BOOL, INTEGER, ONE, REAL, Operator, Term, Type, fresh, matrix_type, set_type
from audit.terms.ops.logic import TRUE, all_of, any_of, eq, forall, le, lt, negation
from audit.terms.ops.scalars import INFINITY, is_infinite, is_whole
from audit.terms.ops.signatures import checked, common, element, require, takes
from audit.terms.printing import ATOM, RELATION, SUM


def _belongs(x: Term, collection: Term) -> None:
    inside = element(collection)
    require(
        inside.accepts(x.type) or x.type.accepts(inside),
        "a member must have the shape of the set's elements",
        x,
        collection,
    )


def membership(x: Term, collection: Term) -> Term:
    """ "x belongs to the set", spelt out one level where the set's operator says how."""
    _belongs(x, collection)
    return collection.op.contains(x, *collection.args) if collection.op.contains else member(x, collection)


member = Operator("member", checked(_belongs, BOOL), r"#1 \in #2", (RELATION, SUM, SUM))


def _between(below: Operator, above: Operator) -> Callable[..., Term]:
    return lambda x, low, high: all_of(
        TRUE if low is -INFINITY else below(low, x), TRUE if high is INFINITY else above(x, high)
    )


def _interval(name: str, latex: str, below: Operator, above: Operator) -> Operator:
    return Operator(name, takes(REAL, REAL, gives=set_type(REAL)), latex, contains=_between(below, above))


closed_interval = _interval("closed_interval", "[#1, #2]", le, le)
open_interval = _interval("open_interval", "(#1, #2)", lt, lt)
left_open_interval = _interval("left_open_interval", "(#1, #2]", lt, le)
right_open_interval = _interval("right_open_interval", "[#1, #2)", le, lt)
INTERVALS = (closed_interval, open_interval, left_open_interval, right_open_interval)
REALS = open_interval(-INFINITY, INFINITY)


def _range_type(low: Term, high: Term) -> Type:
    for end in (low, high):
        require(end.type == INTEGER or is_infinite(end), "the end of a range must be an integer", end)
    return set_type(INTEGER)


integer_range = Operator(
    "integer_range",
    _range_type,
    r"\{#1, \dots, #2\}",
    contains=lambda x, low, high: all_of(TRUE if x.type == INTEGER else is_whole(x), _between(le, le)(x, low, high)),
)
INTEGERS, NATURALS, NATURALS_0 = (integer_range(low, INFINITY) for low in (-INFINITY, 1, 0))

finite_set = Operator(
    "finite_set", lambda *xs: set_type(common(*xs)), r"\{#*\}", contains=lambda x, *xs: any_of(*(eq(x, y) for y in xs))
)


def _matrices_type(rows: Term, columns: Term = ONE) -> Type:
    return takes(INTEGER, INTEGER, gives=set_type(matrix_type(rows, columns)))(rows, columns)


matrices = Operator("matrices", _matrices_type, r"\mathbb{R}^{#1 \times #2}", contains=lambda x, rows, columns: TRUE)


def _selection_type(variable: Term, domain: Term, condition: Term) -> Type:
    return takes(BOOL, gives=domain.type)(condition)


set_builder: Operator = Operator(
    "set_builder",
    _selection_type,
    r"\{#1 \in #2 : #3\}",
    contains=lambda x, variable, domain, condition: all_of(
        membership(x, domain), set_builder(variable, domain, condition).at(x)
    ),
    binds=True,
)


def _two_sets(a: Term, b: Term) -> Type:
    element(a)
    return common(a, b)


_COMBINES = (SUM, ATOM, ATOM)
union = Operator(
    "union", _two_sets, r"#1 \cup #2", _COMBINES, contains=lambda x, a, b: any_of(membership(x, a), membership(x, b))
)
intersection = Operator(
    "intersection",
    _two_sets,
    r"#1 \cap #2",
    _COMBINES,
    contains=lambda x, a, b: all_of(membership(x, a), membership(x, b)),
)
difference = Operator(
    "difference",
    _two_sets,
    r"#1 \setminus #2",
    _COMBINES,
    contains=lambda x, a, b: all_of(membership(x, a), negation(membership(x, b))),
)


def _inclusion(a: Term, b: Term) -> Term:
    x = fresh("x", element(a), a, b)
    return forall(x, a, member(x, b))


subset = Operator("subset", checked(_two_sets, BOOL), r"#1 \subseteq #2", (RELATION, SUM, SUM), meaning=_inclusion)

# The finite, non-empty subsets of a set: what `let A \subset S` draws A from.
finite_subsets = Operator("finite_subsets", lambda s: set_type(set_type(element(s))), r"\text{finite subsets of } #1")


def everything(type: Type) -> Term:
    """The set of all integers, reals or matrices of a type."""
    return matrices(*type.sizes) if type.kind == "matrix" else {"integer": INTEGERS, "real": REALS}[type.kind]
