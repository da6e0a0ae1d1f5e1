"""Closed forms for the extremum of an affine function over an ellipsoid or the simplex."""

from functools import cache
from typing import NamedTuple

from audit.terms import ops
from audit.terms.core import ONE, Term, fresh, number

MINIMISING = (ops.minimum, ops.infimum, ops.argmin)


class ClosedForm(NamedTuple):
    value: Term
    non_empty: Term  # where this fails, the extremum is undefined
    applies: Term  # where this fails, the formula says nothing


class Ellipsoid(NamedTuple):
    """The points x with ‖x - centre‖ ≤ radius, in the norm that `weight` gives, or the Euclidean one."""

    centre: Term
    weight: Term | None
    radius: Term
    non_empty: Term


def slope(term: Term, x: Term, weight: Term = ONE) -> Term | None:
    """The gradient in x of ⟨weight, term⟩, if the term is affine in x as written."""
    if term is x:
        return weight
    if x not in term.free:
        return ops.zero_like(x)
    varies = [x in operand.free for operand in term.args]
    match term, varies:
        case Term(ops.add, operands), _:
            slopes = [slope(operand, x, weight) for operand in operands if x in operand.free]
            return None if None in slopes else slopes[0] if len(slopes) == 1 else ops.add(*slopes)  # type: ignore[arg-type]
        case Term(ops.neg, (a,)), _:
            return slope(a, x, -weight)
        case Term(ops.transpose, (a,)), _:
            return slope(a, x, weight.T)
        case Term(ops.div, (a, b)), [True, False]:
            return slope(a, x, weight / b)
        case (Term(ops.mul, (a, b)), [True, False]) | (Term(ops.mul, (b, a)), [False, True]) if b.type.is_scalar:
            return slope(a, x, b * weight)
        case Term(ops.matmul, (a, b)), [False, True]:
            return slope(b, x, a.T if weight is ONE else a.T * weight)
        case Term(ops.matmul, (a, b)), [True, False]:
            return slope(a, x, b.T if weight is ONE else weight * b.T)
    return None


def as_ellipsoid(collection: Term) -> Ellipsoid | None:
    if collection.op is not ops.set_builder or collection.args[1].op is not ops.matrices:
        return None
    x = fresh("x", collection.type.element, collection)
    condition = collection.at(x)
    if condition.op is not ops.le or x in condition.args[1].free:
        return None
    size, bound = condition.args
    if found := _as_norm(size):
        radius = bound
    elif found := _as_norm(size.args[0] if _is_square(size) else ops.sqrt(size)):
        radius = ops.sqrt(bound)
    else:
        return None
    offset, weight = found
    centre = _centre(offset, x)
    if centre is None or x in centre.free or (weight is not None and x in weight.free):
        return None
    return Ellipsoid(centre, weight, radius, ops.le(0, bound))


def _is_square(term: Term) -> bool:
    return term.op is ops.power and term.args[1] is number(2)


def _as_norm(term: Term) -> tuple[Term, Term | None] | None:
    """The vector, and the matrix that weights it unless the norm is Euclidean."""
    match term:
        case Term(ops.norm, (vector,)):
            return vector, None
        case Term(ops.weighted_norm, (vector, weight)):
            return vector, weight
        case Term(ops.sqrt, (Term(ops.matmul, (Term(ops.matmul, (row, weight)), vector)),)) if row is vector.T:
            return vector, weight
    return None


def _centre(offset: Term, x: Term) -> Term | None:
    match offset:
        case Term(ops.add, (a, Term(ops.neg, (b,)))) if x in (a, b):
            return b if a is x else a
    return ops.zero_like(x) if offset is x else None


def distance_from(term: Term, x: Term) -> Term | None:
    """The point p, if the term is ‖x - p‖."""
    point = _centre(term.args[0], x) if term.op is ops.norm else None
    return None if point is None or x in point.free else point


def _projection(extremum: Term, x: Term) -> ClosedForm | None:
    """The point of a Euclidean ball that is nearest to a given one."""
    objective, ball = extremum.at(x), as_ellipsoid(extremum.args[1])
    point = distance_from(objective.args[0] if _is_square(objective) else objective, x)
    if point is None or ball is None or ball.weight is not None or extremum.op not in MINIMISING:
        return None
    far = ops.norm(point - ball.centre)
    nearest = ops.if_else(ops.lt(ball.radius, far), ball.centre + ball.radius / far * (point - ball.centre), point)
    return ClosedForm(nearest if extremum.op is ops.argmin else extremum.at(nearest), ball.non_empty, ops.TRUE)


@cache
def closed_form(extremum: Term) -> ClosedForm | None:
    """For a maximum, minimum, supremum, infimum, argmax or argmin whose set is written out."""
    variable, collection, _ = extremum.args
    x = fresh("x", variable.type, extremum)
    if not x.type.is_vector:
        return None
    if (direction := slope(extremum.at(x), x)) is None:
        return _projection(extremum, x)
    lowest, picks = extremum.op in MINIMISING, extremum.op in (ops.argmax, ops.argmin)
    if collection.op is ops.simplex and not picks:
        corner = ops.over_entries(ops.minimum if lowest else ops.maximum, direction, lambda y: y)
        return ClosedForm(extremum.at(ops.zero_like(x)) + corner, ops.TRUE, ops.TRUE)
    if (found := as_ellipsoid(collection)) is None:
        return None
    centre, weight, radius, non_empty = found
    reach = ops.norm(direction) if weight is None else ops.weighted_norm(direction, weight**-1)
    radius = -radius if lowest else radius
    if picks:
        step = radius / reach * (direction if weight is None else weight**-1 * direction)
        value = ops.if_else(ops.lt(0, reach), centre + step, centre)
    else:
        value = extremum.at(centre) + radius * reach
    return ClosedForm(value, non_empty, ops.TRUE if weight is None else ops.is_definite(weight))
