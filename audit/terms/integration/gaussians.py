"""Linear and quadratic forms in a standard Gaussian vector z."""

from itertools import permutations
from typing import NamedTuple

from audit.terms import ops
from audit.terms.core import INTEGER, ONE, Term, fresh, number, substitute
from audit.terms.integration.arithmetic import HALF, Cases, NoClosedForm, negative, over, plus, tidy, times, transposed


class Quadratic(NamedTuple):
    """zᵀAz + bᵀz + c."""

    a: Term
    b: Term
    c: Term


def basis_vector(size: Term, position: Term) -> Term:
    i = fresh("i", INTEGER, size, position)
    return ops.tabulate(i, ops.positions(size), ops.indicator(ops.eq(i, position)))


def _column(term: Term) -> Term:
    if term.type.is_scalar or term.type.is_vector:
        return term
    if term.type.sizes[0] is not ONE:
        raise NoClosedForm
    return transposed(term)


def at_zero(term: Term, z: Term) -> Term:
    return tidy(substitute(term, {z: ops.zero_like(z)}))


def jacobian(term: Term, z: Term) -> Term:
    """M, if the term is a number, a column or a row whose entries are Mz + c."""
    column, size = _column(term), z.type.sizes[0]
    if z not in term.free:
        return ops.zeros(ONE if term.type.is_scalar else column.type.sizes[0], size)
    match term, [z in operand.free for operand in term.args]:
        case Term(_, ()), _:
            return ops.identity(size)
        case Term(ops.add, (a, b)), _:
            return plus(jacobian(a, z), jacobian(b, z))
        case Term(ops.neg, (a,)), _:
            return negative(jacobian(a, z))
        case Term(ops.transpose, (a,)), _:
            return jacobian(a, z)
        case Term(ops.div, (a, b)), [True, False]:
            return over(jacobian(a, z), b)
        case (Term(ops.mul, (fixed, a)), [False, True]) | (Term(ops.mul, (a, fixed)), [True, False]):
            return times(_column(fixed), jacobian(a, z))
        case Term(ops.matmul, (fixed, a)), [False, True] if a.type.is_vector:
            return times(fixed, jacobian(a, z))
        case Term(ops.matmul, (a, fixed)), [True, False] if a.type.sizes[0] is ONE:
            return times(transposed(fixed), jacobian(a, z))
        case Term(ops.entry, (a, i, _)), [True, False, False] if a.type.is_vector:
            return times(basis_vector(a.type.sizes[0], i).T, jacobian(a, z))
    raise NoClosedForm


def quadratic(term: Term, z: Term) -> Quadratic:
    """The coefficients of a number that has degree at most 2 in z. A need not be symmetric."""
    size, constant = z.type.sizes[0], at_zero(term, z)
    try:
        return Quadratic(ops.zeros(size, size), transposed(jacobian(term, z)), constant)
    except NoClosedForm:
        pass
    match term, [z in operand.free for operand in term.args]:
        case Term(ops.add, (a, b)), _:
            return Quadratic(*map(plus, quadratic(a, z), quadratic(b, z)))
        case Term(ops.neg, (a,)), _:
            return Quadratic(*map(negative, quadratic(a, z)))
        case Term(ops.div, (a, b)), [True, False]:
            return Quadratic(*(over(part, b) for part in quadratic(a, z)))
        case (Term(ops.mul, (fixed, a)), [False, True]) | (Term(ops.mul, (a, fixed)), [True, False]):
            return Quadratic(*(times(fixed, part) for part in quadratic(a, z)))
        case Term(ops.mul | ops.matmul, (a, b)), _:
            left, right = transposed(jacobian(a, z)), jacobian(b, z)
            slope = plus(times(left, at_zero(b, z)), times(transposed(right), at_zero(_column(a), z)))
            return Quadratic(times(left, right), slope, constant)
        case Term(ops.power, (a, exponent)), _ if exponent is number(2):
            return quadratic(squared(a), z)
    raise NoClosedForm


def squared(x: Term) -> Term:
    """x², as a product; for a norm, without its root."""
    written = x.op.meaning(*x.args) if x.op.meaning else x
    return written.args[0] if written.op is ops.sqrt else squared(x.args[0]) if x.op is ops.absolute else x * x


def _symmetrised(a: Term) -> Term:
    """A + Aᵀ."""
    return a if a.op is ops.zeros else times(2, a) if transposed(a) is a else a + a.T


def cumulant(forms: list[Quadratic]) -> Term:
    """The joint cumulant: every way to chain the forms into a ring, or into a path with a linear part at each end."""
    if len(forms) == 1:
        return plus(_trace(forms[0].a), forms[0].c)
    rings = (_trace(times(*(_symmetrised(f.a) for f in (forms[0], *rest)))) for rest in permutations(forms[1:]))
    paths = (
        times(transposed(first.b), *(_symmetrised(f.a) for f in inner), last.b)
        for first, *inner, last in permutations(forms)
    )
    return times(HALF, plus(*rings, *paths))


def _exponent(f: Term, x: Term) -> tuple[Term, Term]:
    """c and u, where f is c·exp(u) and c is free of x."""
    match f if x in f.free else None:
        case None:
            return f, number(0)
        case Term(ops.exp, (u,)):
            return ONE, u
        case Term(ops.mul, operands):
            (c, u), (d, v) = (_exponent(operand, x) for operand in operands)
            return times(c, d), plus(u, v)
        case Term(ops.div, (a, b)) if x not in b.free:
            return _exponent((1 / b) * a, x)
    raise NoClosedForm


def gaussian_integral(f: Term, x: Term, cases: Cases) -> Term:
    """Of the exponential of a quadratic, over the whole space. It has no value unless that is strictly concave."""
    scale, exponent = _exponent(f, x)
    a, b, c = quadratic(exponent, x)
    precision = negative(_symmetrised(a))
    volume = (2 * ops.PI) ** times(HALF, x.type.sizes[0]) / ops.sqrt(ops.det(precision))
    value = times(scale, volume, ops.exp(plus(c, times(HALF, transposed(b), precision**-1, b))))
    return cases.choose(ops.is_definite(precision), value, ops.sqrt(-1))


def _trace(a: Term) -> Term:
    return number(0) if a.op is ops.zeros else a.type.sizes[0] if a.op is ops.identity else ops.trace(a)
