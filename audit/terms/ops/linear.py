"""Vectors and matrices: their algebra, entries, norms, spectra and cones. Indices count from 1."""

from collections.abc import Callable

from audit.terms.core import INTEGER, ONE, REAL, Operator, Term, Type, fresh, matrix_type, number, set_type
from audit.terms.ops.binders import maximum, total
from audit.terms.ops.logic import all_of, any_of, eq, forall, le, loewner_le, loewner_lt, ne
from audit.terms.ops.scalars import absolute, is_whole, sqrt
from audit.terms.ops.sets import integer_range, matrices, membership
from audit.terms.ops.signatures import checked, element, length, require, scalars, shape, square, takes
from audit.terms.printing import ATOM, POWER, PRODUCT

_RAISED = (POWER, ATOM, 0)
_of_square = checked(square, REAL)
_of_matrix = checked(shape, REAL)
_of_vector = checked(length, REAL)


def _sized(rows: Term, columns: Term) -> Type:
    return element(matrices(rows, columns))


def _filled(entry: int) -> Callable[..., object]:
    return lambda n, rows, columns: n.array([[[entry] * n.integer(columns)] * n.integer(rows)])


identity = Operator("identity", lambda d: _sized(d, d), "I", value=lambda n, d: n.identity(n.integer(d)))
zeros = Operator("zeros", _sized, "0", value=_filled(0))
ones = Operator("ones", _sized, r"\mathbf{1}", value=_filled(1))


def zero_like(term: Term) -> Term:
    return number(0) if term.type.is_scalar else zeros(*shape(term))


def _product_type(a: Term, b: Term) -> Type:
    require(shape(a)[1] is shape(b)[0], "a product needs as many columns on the left as rows on the right", a, b)
    return matrix_type(shape(a)[0], shape(b)[1])


matmul = Operator("matmul", _product_type, "#1 #2", (PRODUCT, PRODUCT, PRODUCT), value=lambda n, a, b: n.matmul(a, b))
transpose = Operator(
    "transpose", lambda a: matrix_type(*shape(a)[::-1]), r"#1^\top", _RAISED, value=lambda n, a: a.swapaxes(-1, -2)
)
trace = Operator(
    "trace", _of_square, r"\operatorname{tr}(#1)", value=lambda n, a: a.trace(axis1=-2, axis2=-1)[..., None, None]
)
det = Operator("det", _of_square, r"\det(#1)", value=lambda n, a: n.det(a))
inverse = Operator(
    "inverse", square, "#1^{-1}", _RAISED, value=lambda n, a: n.inverse(a), domain=lambda a: [ne(det(a), 0)]
)
rank = Operator(
    "rank", checked(shape, INTEGER), r"\operatorname{rank}(#1)", value=lambda n, a: n.rank(a), sign="nonnegative"
)


def is_symmetric(a: Term) -> Term:
    return eq(a.T, a)


def is_semidefinite(a: Term) -> Term:
    return loewner_le(zero_like(a), a)


def is_definite(a: Term) -> Term:
    return loewner_lt(zero_like(a), a)


def _asymmetric(a: Term, *others: Term) -> Term:
    return ne(a.T, a)


def _power_domain(a: Term, exponent: Term) -> list[Term]:
    whole = exponent.type == INTEGER
    negative, otherwise = (ne(det(a), 0), []) if whole else (is_definite(a), [is_semidefinite(a)])
    if exponent.is_number:
        return [negative] if exponent.rational < 0 else otherwise
    return [*otherwise, any_of(le(0, exponent), negative)]


def _power_may_exist(a: Term, exponent: Term) -> Term:
    """An exponent such as 2ᵏ is whole, though not by its type."""
    return _asymmetric(a) if exponent.type == INTEGER else any_of(_asymmetric(a), is_whole(exponent))


matrix_power = Operator(
    "matrix_power",
    lambda a, exponent: takes(REAL, gives=square(a))(exponent),
    "#1^{#2}",
    _RAISED,
    value=lambda n, a, exponent: n.matrix_power(a, exponent),
    domain=_power_domain,
    doubtful=_power_may_exist,
)
matrix_exp = Operator("matrix_exp", square, r"\exp(#1)", value=lambda n, a: n.matrix_exp(a))
matrix_log = Operator(
    "matrix_log",
    square,
    r"\log(#1)",
    value=lambda n, a: n.spectral(a, lambda x: n.elementary("log", x)),
    domain=lambda a: [is_definite(a)],
    doubtful=_asymmetric,
)


def positions(size: Term) -> Term:
    return integer_range(1, size)


entry = Operator(
    "entry",
    lambda a, i, j: takes(INTEGER, INTEGER, gives=_of_matrix(a))(i, j),
    "#1_{#2, #3}",
    (POWER, ATOM, 0),
    value=lambda n, a, i, j: n.pick(n.pick(a, i, axis=-2), j, axis=-1),
    domain=lambda a, *indices: [
        membership(index, positions(size))
        for index, size in zip(indices, shape(a), strict=True)
        if not (index is ONE and size is ONE)
    ],
)


def _tabulated(variable: Term, domain: Term, row: Term) -> Type:
    require(domain.op is integer_range and domain.args[0] is ONE, "entries are numbered from 1", domain)
    require(row.type.is_scalar or shape(row)[0] is ONE, "a number or a row is needed", row)
    return matrix_type(domain.args[1], ONE if row.type.is_scalar else shape(row)[1])


# The vector with these entries, or the matrix with these rows.
tabulate = Operator("tabulate", _tabulated, r"(#3)_{#1 \in #2}", binds=True)


def _stacked(*rows: Term) -> Type:
    widths = {ONE if row.type.is_scalar else length(row.T) for row in rows}
    require(len(widths) == 1, "rows must have one length", *rows)
    return matrix_type(number(len(rows)), widths.pop())


# The same, listed: stack(a, b) is a vector, and stack(stack(a, b).T, stack(c, d).T) a matrix.
stack = Operator("stack", _stacked, "(#*)", value=lambda n, *rows: n.rows(rows))
diagonal = Operator(
    "diagonal",
    lambda x: matrix_type(length(x), length(x)),
    r"\operatorname{diag}(#1)",
    value=lambda n, x: x * n.identity(x.shape[-2]),
)


def over_entries(binder: Operator, x: Term, body: Callable[[Term], Term]) -> Term:
    """A binder over the positions of a vector, whose body is a function of the entry there."""
    i = fresh("i", INTEGER, x, body(entry(x, 1, 1)))
    return binder(i, positions(length(x)), body(entry(x, i, 1)))


# Largest first.
eigenvalue = Operator(
    "eigenvalue",
    lambda a, i: takes(INTEGER, gives=_of_square(a))(i),
    r"\lambda_{#2}(#1)",
    value=lambda n, a, i: n.pick(n.eigenvalues(a), i, axis=-2),
    domain=lambda a, i: [is_symmetric(a), membership(i, positions(shape(a)[0]))],
    doubtful=_asymmetric,
)


def _extreme_eigenvalue(name: str, position: Callable[[Term], Term]) -> Operator:
    return Operator(
        f"lambda_{name}",
        _of_square,
        rf"\lambda_{{\{name}}}(#1)",
        meaning=lambda a: eigenvalue(a, position(a)),
        domain=lambda a: [is_symmetric(a)],
        doubtful=_asymmetric,
    )


lambda_max = _extreme_eigenvalue("max", lambda a: ONE)
lambda_min = _extreme_eigenvalue("min", lambda a: shape(a)[0])

norm = Operator("norm", _of_vector, r"\|#1\|", meaning=lambda x: sqrt(x.T * x), sign="nonnegative")
weighted_norm = Operator(
    "weighted_norm",
    lambda x, a: scalars(x.T * a * x) if x.type.is_vector else _of_vector(x),
    r"\|#1\|_{#2}",
    meaning=lambda x, a: sqrt(x.T * a * x),
    domain=lambda x, a: [le(0, x.T * a * x)],
    sign="nonnegative",
)
one_norm = Operator(
    "one_norm", _of_vector, r"\|#1\|_1", meaning=lambda x: over_entries(total, x, absolute), sign="nonnegative"
)
max_norm = Operator(
    "max_norm", _of_vector, r"\|#1\|_\infty", meaning=lambda x: over_entries(maximum, x, absolute), sign="nonnegative"
)
p_norm = Operator(
    "p_norm",
    lambda x, p: takes(REAL, gives=_of_vector(x))(p),
    r"\|#1\|_{#2}",
    meaning=lambda x, p: over_entries(total, x, lambda y: absolute(y) ** p) ** (1 / p),
    domain=lambda x, p: [le(0, p), ne(p, 0)],
    sign="nonnegative",
)
frobenius_norm = Operator(
    "frobenius_norm",
    _of_matrix,
    r"\|#1\|_F",
    meaning=lambda a: norm(a) if a.type.is_vector else sqrt(trace(a.T * a)),
    sign="nonnegative",
)
spectral_norm = Operator(
    "spectral_norm",
    _of_matrix,
    r"\|#1\|",
    value=lambda n, a: n.singular_values(a)[..., :1, :],
    meaning=lambda a: norm(a) if a.type.is_vector else sqrt(lambda_max(a.T * a)),
    sign="nonnegative",
)
nuclear_norm = Operator(
    "nuclear_norm",
    _of_matrix,
    r"\|#1\|_*",
    value=lambda n, a: n.singular_values(a).sum(axis=-2, keepdims=True),
    sign="nonnegative",
)


def _cone(name: str, latex: str, holds: Callable[[Term], Term]) -> Operator:
    return Operator(name, lambda d: set_type(_sized(d, d)), latex, contains=lambda x, d: holds(x))


symmetric_matrices = _cone("symmetric_matrices", r"\mathbb{S}^{#1}", is_symmetric)
semidefinite_matrices = _cone("semidefinite_matrices", r"\mathbb{S}_+^{#1}", is_semidefinite)
definite_matrices = _cone("definite_matrices", r"\mathbb{S}_{++}^{#1}", is_definite)

# The vectors of a size whose entries all lie in a set of numbers.
cube = Operator(
    "cube",
    lambda entries, d: takes(set_type(REAL), gives=set_type(_sized(d, ONE)))(entries),
    "#1^{#2}",
    contains=lambda x, entries, d: over_entries(forall, x, lambda y: membership(y, entries)),
)
simplex = Operator(
    "simplex",
    lambda d: set_type(_sized(d, ONE)),
    r"\Delta_{#1}",
    contains=lambda x, d: all_of(
        over_entries(forall, x, lambda y: le(0, y)), eq(over_entries(total, x, lambda y: y), 1)
    ),
)
