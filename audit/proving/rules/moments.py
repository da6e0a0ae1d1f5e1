"""When a mean exists though it has no closed form: by how fast the quantity can grow with its draws."""

from enum import IntEnum

from audit.claims import Context
from audit.proving.kernel import Failure, Scope, rule
from audit.proving.normal.binders import is_finite
from audit.proving.rules.means import averaged
from audit.terms import Term, ops, subterms
from audit.terms.integration.arithmetic import NoClosedForm
from audit.terms.integration.draws import Draws
from audit.terms.integration.enclosures import enclosure


class Size(IntEnum):
    BOUNDED = 0
    GAUSSIAN = 1  # at most linear in draws with Gaussian tails
    MODERATE = 2  # it has every moment
    UNKNOWN = 3


_FINITELY_VALUED = (ops.bernoulli, ops.rademacher, ops.binomial, ops.categorical)
_GAUSSIAN_TAILS = (ops.normal, ops.multivariate_normal, ops.sub_gaussian)
_AT_MOST_LINEAR = (
    ops.add, ops.neg, ops.absolute, ops.greater, ops.lesser, ops.transpose, ops.trace, ops.entry, ops.norm, ops.floor,
    ops.ceiling, ops.sqrt, ops.frobenius_norm, ops.spectral_norm, ops.stack,
)  # fmt: skip


@rule("probability")
def integrable(scope: Scope, average: Term) -> Term:
    means, inside = averaged(scope, average)
    if _size(scope.sure, means.draws, inside) is Size.UNKNOWN:
        raise Failure(ops.is_defined(average))
    return ops.is_defined(average)


def _size(scope: Scope, draws: Draws, y: Term) -> Size:
    found = draws.of(y)
    if not found or _is_confined(draws, scope.context, y) or (y.type.is_scalar and enclosure(y, {}).is_bounded):
        return Size.BOUNDED
    laws = [_fixed_law(draws, draw) for draw in found]
    are_few = all(is_finite(scope.normaliser, part.args[1]) for part in subterms(y) if part.op.binds)
    if are_few and all(law and law.op in _FINITELY_VALUED for law in laws):
        return Size.BOUNDED
    if found == (y,) and laws[0]:
        return Size.GAUSSIAN if laws[0].op in _GAUSSIAN_TAILS else Size.MODERATE
    if y.op is ops.if_else:
        return max(_size(scope, draws, branch) for branch in y.args[1:])
    if y.op.binds:
        return _of_binder(scope, draws, y)
    if found == (y,) or any(x.type.kind not in ("real", "integer", "matrix") for x in y.args):
        return Size.UNKNOWN
    return _of_operation(scope, draws, y, [_size(scope, draws, operand) for operand in y.args])


def _fixed_law(draws: Draws, draw: Term) -> Term | None:
    try:
        return None if draws.of(law := draws.law(draw)) else law
    except NoClosedForm:
        return None


def _of_binder(scope: Scope, draws: Draws, y: Term) -> Size:
    indices = y.args[1]
    is_fixed = not draws.of(indices) and is_finite(scope.normaliser, indices)
    if y.op not in (ops.total, ops.maximum, ops.minimum, ops.product) or not is_fixed:
        return Size.UNKNOWN
    inner, x = scope.fix(indices)
    each = _size(inner, draws, y.at(x))
    return _of_product(each, each) if y.op is ops.product else each


def _is_confined(draws: Draws, context: Context, y: Term) -> bool:
    """Whether a choice or a draw is declared to lie between constants, whatever the past makes of it."""
    if not (values := declared_range(context, y)):
        return False
    return not any(map(ops.is_infinite, values.args)) and not draws.of(values)


def declared_range(context: Context, y: Term) -> Term | None:
    """An interval or a range that holds a choice or a draw, or each of its entries."""
    use = y.args[0] if y.op is ops.entry else y
    found = context.declaration_of(use)
    match found.body_at(*use.args[1:]) if found and found.kind != "defined" else None:
        case Term(ops.cube, (values, _)) | (Term(ops.integer_range) as values):
            return values if values.op in (*ops.INTERVALS, ops.integer_range) else None
        case Term(ops.simplex | ops.bernoulli):
            return ops.closed_interval(0, 1)
        case Term(ops.categorical, (p,)):
            return ops.positions(p.type.sizes[0])
        case Term(op, (low, high, *_)) if op in (*ops.INTERVALS, ops.uniform, ops.bounded):
            return ops.closed_interval(low, high)
    return None


def _of_product(*factors: Size) -> Size:
    return max(factors) if Size.BOUNDED in factors else max(Size.MODERATE, *factors)


def _of_operation(scope: Scope, draws: Draws, y: Term, parts: list[Size]) -> Size:
    match y:
        case Term(ops.mul | ops.matmul):
            return _of_product(*parts)
        case Term(ops.div, (_, b)) if not draws.of(b) or scope.holds(ops.le(1, b)):
            return parts[0]
        case Term(ops.power, (_, b)) if not draws.of(b) and scope.holds(ops.le(0, b)):
            return _of_product(parts[0], parts[0])
        case Term(ops.power, (a, b)) if not draws.of(a) and scope.holds(ops.lt(0, a)):
            return _size(scope, draws, ops.exp(b * ops.log(a)))
        case Term(ops.exp, (u,)) if parts[0] is Size.BOUNDED or scope.holds(ops.le(u, 0)):
            return Size.BOUNDED
        case Term(ops.exp) if parts[0] is Size.GAUSSIAN:
            return Size.MODERATE
        case Term(ops.log, (u,)) if scope.holds(ops.le(1, u)):
            return parts[0]
        case Term(ops.weighted_norm) if parts[1] is Size.BOUNDED:
            return parts[0]
    return max(parts) if y.op in _AT_MOST_LINEAR else Size.UNKNOWN
