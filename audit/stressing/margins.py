"""How nearly a formula fails, as a number that a search can climb."""

from fractions import Fraction
from functools import cache

from audit.terms import ONE, ZERO, Term, fresh, number, ops

INEQUALITIES = (ops.le, ops.lt, ops.loewner_le, ops.loewner_lt)
_SAFE = number(-1)
_VISIBLY_ASYMMETRIC = Fraction(1, 10**6)


@cache
def margin(formula: Term) -> Term:
    """A real term in [-1, 1]: positive where the formula is false, negative where it is true, 0 on the border."""
    match formula:
        case Term(ops.negation, (inner,)):
            return -margin(inner)
        case Term(ops.conjunction, (first, second)):
            return ops.if_else(first, ops.greater(margin(first), margin(second)), margin(first))
        case Term(ops.disjunction, (first, second)):
            return ops.if_else(first, margin(first), ops.lesser(margin(first), margin(second)))
        case Term(ops.implies, (first, second)):
            return ops.if_else(first, margin(second), _SAFE)
        case Term(ops.forall, (_, Term(ops.integer_range, (low, high)), _)):
            return ops.if_else(ops.le(low, high), _worst(formula), _SAFE)
        case Term(ops.forall, (_, domain, _)) if domain.op in (ops.apply, ops.finite_set) or domain.is_symbol:
            return _worst(formula)
        case Term(ops.member, (x, collection)) if collection.op.contains:
            return margin(ops.membership(x, collection))
    if formula.op is ops.eq or formula.op in INEQUALITIES:
        gap, scale = gap_and_scale(formula)
        return ops.if_else(ops.eq(scale, 0), 0, gap / scale)
    if formula.op.meaning:
        return margin(formula.op.meaning(*formula.args))
    return ops.if_else(formula, _SAFE, ONE)


def _worst(universal: Term) -> Term:
    variable = fresh("x", universal.args[0].type, universal)
    return ops.maximum(variable, universal.args[1], margin(universal.at(variable)))


@cache
def gap_and_scale(formula: Term) -> tuple[Term, Term]:
    """The margin as a quotient: by how much the formula fails, and the size of its sides."""
    if formula.op is not ops.eq and formula.op not in INEQUALITIES:
        return margin(formula), ONE
    left, right = formula.args
    scale = (
        _magnitude(left) + _magnitude(right) if _is_zero(left) or _is_zero(right) else size_of(left) + size_of(right)
    )
    difference = left - right
    if formula.op is ops.eq:
        return size_of(difference), scale
    if difference.type.is_scalar:
        return difference, scale
    skew = size_of(difference - difference.T)
    largest = ops.lambda_max((difference + difference.T) / 2)
    return ops.if_else(ops.le(skew, _VISIBLY_ASYMMETRIC * scale), largest, skew / 2), scale


def _is_zero(term: Term) -> bool:
    return term is ZERO or term.op is ops.zeros


def size_of(term: Term) -> Term:
    return ops.absolute(term) if term.type.is_scalar else ops.frobenius_norm(term)


def _magnitude(term: Term) -> Term:
    """The size that a term would have if nothing in it cancelled: the only scale there is beside a side that is 0."""
    match term:
        case Term(ops.add, (a, b)):
            return _magnitude(a) + _magnitude(b)
        case Term(ops.mul | ops.matmul, (a, b)):
            return _magnitude(a) * _magnitude(b)
        case Term(ops.power, (a, exponent)) if exponent.is_number and exponent.rational > 0:
            return _magnitude(a) ** exponent
        case Term(ops.div, (a, b)):
            return _magnitude(a) / size_of(b)
        case Term(ops.absolute | ops.neg | ops.transpose | ops.lambda_min | ops.lambda_max | ops.eigenvalue, (a, *_)):
            return _magnitude(a)
        case Term(ops.trace, (a,)):
            return ops.greater(_magnitude(a), size_of(term))
        case Term(ops.det, (a,)):
            return _magnitude(a) ** a.type.sizes[0]
        case Term(ops.total, (variable, domain, _)):
            index = fresh("x", variable.type, term)
            return ops.total(index, domain, _magnitude(term.at(index)))
    return size_of(term)
