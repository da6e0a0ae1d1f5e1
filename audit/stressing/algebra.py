"""Solving a relation for one unknown, and how a term scales with it."""

from fractions import Fraction

from audit.terms import ONE, ZERO, Term, fresh, ops, rewrite, substitute, subterms

_NORMS = (
    ops.absolute, ops.norm, ops.one_norm, ops.max_norm, ops.p_norm, ops.frobenius_norm, ops.spectral_norm,
    ops.nuclear_norm, ops.lambda_max, ops.lambda_min, ops.eigenvalue,
)  # fmt: skip
_LINEAR = (ops.neg, ops.transpose, ops.trace, ops.entry, ops.diagonal)
_CONTINUOUS = (
    *_LINEAR, ops.add, ops.mul, ops.matmul, ops.div, ops.power, ops.sqrt, ops.exp, ops.log, ops.greater, ops.lesser,
    ops.sin, ops.cos, ops.arctan, ops.erfc, ops.gamma, ops.det, ops.inverse,
)  # fmt: skip


def swapped(term: Term, old: Term, new: Term) -> Term:
    return rewrite(term, lambda part: new if part is old else part)


def isolate(side: Term, other: Term, unknown: Term, branch: Term = ONE) -> tuple[Term, Term] | None:
    """Solve `side = other`, where the unknown occurs once in `side`. Even roots get the sign `branch`.

    Returns the solution, and a term that is positive if `side` rises with the unknown there and negative if it falls.
    """
    slope = ONE
    while side is not unknown:
        holders = [operand for operand in side.args if unknown in operand.free]
        undone = _undo(side, holders[0], other) if len(holders) == 1 else None
        if undone is None:
            return None
        even = side.op is ops.power and side.args[1].is_number and side.args[1].rational % 2 == 0
        root = branch * undone[0] if even and branch is not ONE else undone[0]
        side, other, slope = holders[0], root, slope if undone[1] is ONE else slope * undone[1]
    return other, slope


def _undo(term: Term, inner: Term, value: Term) -> tuple[Term, Term] | None:
    """What one operand must be for the term to have a value, and the sign of the term's slope in it."""
    rest = next((operand for operand in term.args if operand is not inner), ONE)
    first = term.args[0] is inner
    match term.op:
        case ops.add:
            return value - rest, ONE
        case ops.neg:
            return -value, -ONE
        case ops.mul if rest.type.is_scalar:
            return value / rest, rest
        case ops.div if first:
            return value * rest, rest
        case ops.div if rest.type.is_scalar:
            return rest / value, -rest
        case ops.sqrt:
            return value**2, ONE
        case ops.exp:
            return ops.log(value), ONE
        case ops.log:
            return ops.exp(value), ONE
        case ops.power if first:
            return value ** (1 / rest), rest
        case ops.power:
            return ops.log(value) / ops.log(rest), ops.log(rest)
    return None


def has_branches(term: Term, unknown: Term) -> bool:
    """Whether a bound on the term may also be met far from the root that `isolate` finds, as x² ≥ 4 is."""
    inner = {ops.power: 0, ops.sqrt: 0, ops.div: 1}
    return any(part.op in inner and unknown in part.args[inner[part.op]].free for part in subterms(term))


def solve_affine(difference: Term, unknown: Term) -> tuple[Term, Term] | None:
    """As `isolate`, for `difference = 0` where a number occurs several times, always linearly."""
    if not (unknown.type.is_scalar and difference.type.is_scalar and is_affine(difference, unknown)):
        return None
    offset = substitute(difference, {unknown: ZERO})
    slope = substitute(difference, {unknown: ONE}) - offset
    return -offset / slope, slope


def is_affine(term: Term, unknown: Term) -> bool:
    holders = [operand for operand in term.args if unknown in operand.free]
    if term is unknown or not holders:
        return True
    linear = (
        term.op is ops.add
        or (term.op in (ops.mul, ops.matmul) and len(holders) == 1)
        or (term.op in (*_LINEAR, ops.div) and holders == [term.args[0]])
        or (term.op is ops.total and holders == [term.args[2]])
    )
    return linear and all(is_affine(operand, unknown) for operand in holders)


def is_continuous_in(term: Term, unknown: Term) -> bool:
    """Wherever it is defined."""
    if unknown not in term.free or term is unknown:
        return True
    if term.op in _CONTINUOUS or (term.op is ops.total and unknown not in term.args[1].free):
        infinite = term.op is ops.total and not ops.is_plainly_finite(term.args[1])
        return not infinite and all(is_continuous_in(operand, unknown) for operand in term.args)
    return term.op.meaning is not None and is_continuous_in(term.op.meaning(*term.args), unknown)


def slope_vector(term: Term, unknown: Term) -> Term:
    """The gradient of a number that is affine in a vector."""
    size = unknown.type.sizes[0]
    i = fresh("i", size.type, term)
    j = fresh("j", size.type, term)
    axis = ops.tabulate(j, ops.positions(size), ops.indicator(ops.eq(i, j)))
    rise = substitute(term, {unknown: axis}) - substitute(term, {unknown: ops.zero_like(unknown)})
    return ops.tabulate(i, ops.positions(size), rise)


def degree(term: Term, unknown: Term) -> Fraction | None:
    """The k for which multiplying the unknown by c > 0 multiplies the term by c^k, if there plainly is one."""
    if unknown not in term.free:
        return Fraction(0)
    if term is unknown:
        return Fraction(1)
    found = [degree(operand, unknown) for operand in term.args]
    degrees = [k for k in found if k is not None]
    if len(degrees) < len(found):
        return None
    match term.op:
        case ops.add | ops.greater | ops.lesser:
            return degrees[0] if degrees[0] == degrees[1] else None
        case ops.mul | ops.matmul:
            return degrees[0] + degrees[1]
        case ops.div:
            return degrees[0] - degrees[1]
        case ops.sqrt:
            return degrees[0] / 2
        case ops.inverse:
            return -degrees[0]
        case ops.weighted_norm:
            return degrees[0] + degrees[1] / 2
        case ops.power | ops.matrix_power if term.args[1].is_number:
            return degrees[0] * term.args[1].rational
        case ops.total | ops.maximum | ops.minimum if not degrees[1]:
            return degrees[2]
    return degrees[0] if term.op in _NORMS + _LINEAR and not any(degrees[1:]) else None
