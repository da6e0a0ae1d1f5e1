"""Bounds on the moments of a random quantity, from how it is built.

Runs alone can never bound a mean, since something rare and huge may lie unseen. A moment bounds what can.
"""

from fractions import Fraction
from functools import lru_cache

from audit.claims import Context, Declaration
from audit.simulating.questions import has_draws
from audit.simulating.runs import Run
from audit.terms import ONE, Term, fresh, number, ops

_NO_LARGER = (
    *(ops.neg, ops.absolute, ops.transpose, ops.entry, ops.diagonal, ops.eigenvalue, ops.lambda_min, ops.lambda_max),
    *(ops.norm, ops.max_norm, ops.frobenius_norm, ops.spectral_norm),
)
_WITHIN_ONE = ops.indicator, ops.signum, ops.sin, ops.cos, ops.tanh
_BOUNDED_LAWS = ops.uniform, ops.bounded, ops.rademacher, ops.bernoulli, ops.binomial, ops.categorical, ops.uniform_on


class _Unknown(Exception):
    pass


@lru_cache(maxsize=256)
def moment_bound(context: Context, term: Term, order: int | None) -> Term | None:
    """A term with no draws that is at least E[|term|^order]^(1/order); with no order, at least every |term|."""
    try:
        return _bound(context, term, order)
    except _Unknown:
        return None


def _size(term: Term) -> Term:
    return ops.absolute(term) if term.type.is_scalar else ops.frobenius_norm(term)


def _bound(context: Context, term: Term, order: int | None) -> Term:
    """By Minkowski's and Hölder's inequalities. A matrix is measured in the Frobenius norm."""

    def of(part: Term, times: int = 1) -> Term:
        return _bound(context, part, order and order * times)

    if not context.is_random(term):
        return _size(term)
    if declaration := context.declaration_of(term):
        if any(context.is_random(index) for index in term.args[1:]):
            return _at_any_index(context, term, order)
        if declaration.kind == "free" or (declaration.kind == "defined" and _is_circular(context, declaration)):
            raise _Unknown
        body = declaration.body_at(*term.args[1:])
        return of(body) if declaration.kind == "defined" else _of_law(context, body, order)
    match term:
        case Term(op, _) if op in _WITHIN_ONE:
            return ONE
        case Term(op, (part, *_)) if op in _NO_LARGER:
            return of(part)
        case Term(ops.add | ops.greater | ops.lesser, (x, y)) | Term(ops.if_else, (_, x, y)):
            return of(x) + of(y)
        case Term(ops.mul | ops.matmul, (x, y)):
            times = 2 if has_draws(context, x) and has_draws(context, y) else 1
            return of(x, times) * of(y, times)
        case Term(ops.div, (x, y)) if not context.is_random(y):
            return of(x) / _size(y)
        case Term(ops.sqrt, (x,)):
            return ops.sqrt(of(x))
        case Term(ops.power, (x, exponent)) if exponent.is_number and exponent.rational > 0:
            return of(x, -(-exponent.rational // 1)) ** exponent
        case Term(ops.exp | ops.cosh | ops.sinh, (x,)):
            return ops.exp(_bound(context, x, None))
        case Term(ops.trace, (x,)):
            return ops.sqrt(x.type.sizes[0]) * of(x)
        case Term(op, (variable, domain, _)) if op.binds and not context.is_random(domain):
            index = fresh("i", variable.type, term)
            if op is ops.total:
                return ops.total(index, domain, of(term.at(index)))
            if op in (ops.maximum, ops.minimum, ops.supremum, ops.infimum):
                spread = ops.cardinality(domain) ** number(Fraction(1, order)) if order else ONE
                return spread * ops.maximum(index, domain, of(term.at(index)))
        case Term(op, parts) if op.meaning:
            return of(op.meaning(*parts))
    raise _Unknown


def _is_circular(context: Context, declaration: Declaration) -> bool:
    """Whether it leads back to itself through definitions alone. A law in between is bounded without a look inside."""
    seen, waiting = set[Term](), [declaration]
    while waiting:
        new = waiting.pop().body.free - seen
        seen |= new
        waiting += [found for x in new if (found := context.declared.get(x)) and found.kind == "defined"]
    return declaration.symbol in seen


def _at_any_index(context: Context, use: Term, order: int | None) -> Term:
    """A member whose index is drawn is no larger than the largest member."""
    family, *indices = use.args
    place = next(i for i, index in enumerate(indices) if context.is_random(index))
    domain = context.declared[family].parameters[place].domain
    if not ops.is_plainly_finite(domain) or not domain.free <= context.declared.keys():
        raise _Unknown
    indices[place] = fresh("i", indices[place].type, use)
    return _bound(context, ops.maximum(indices[place], domain, _size(family(*indices))), order)


def _of_law(context: Context, law: Term, order: int | None) -> Term:
    has_fixed_range = law.op in (ops.bernoulli, ops.categorical) or not context.is_random(law)
    if not has_fixed_range or (order is None and law.op not in _BOUNDED_LAWS):
        raise _Unknown
    p = order or 0
    match law:
        case Term(ops.normal, (mean, variance)):
            return _size(mean) + ops.sqrt(p * variance)
        case Term(ops.multivariate_normal, (mean, covariance)):
            return _size(mean) + ops.sqrt(p * ops.trace(covariance))
        case Term(ops.sub_gaussian, (scale,)):
            return ops.sqrt(p + 2) * scale
        case Term(ops.exponential, (rate,)):
            return p / rate
        case Term(ops.poisson, (rate,)):
            return rate + p
        case Term(ops.uniform | ops.bounded, (low, high, *_)):
            return ops.greater(_size(low), _size(high))
        case Term(ops.rademacher | ops.bernoulli, _):
            return ONE
        case Term(ops.binomial, (count, _)):
            return count
        case Term(ops.categorical, (chances,)):
            return chances.type.sizes[0]
        case Term(ops.uniform_on, (Term(ops.integer_range, (low, high)),)):
            return ops.greater(_size(low), _size(high))
    raise _Unknown


def is_nonnegative(run: Run, term: Term) -> bool:
    """Whether its form shows that the term is never negative, whatever is drawn."""
    context, declaration = run.regime.context, run.regime.context.declaration_of(term)
    if term.op.sign or (declaration and declaration.body.op in (ops.exponential, ops.poisson, ops.bernoulli)):
        return True
    if term.type.is_scalar and term.free <= context.declared.keys() and not context.is_random(term):
        return bool(run.value(term).item() >= 0)
    head = term.args[0] if term.op is ops.apply else term
    if (opened := context.unfold(term)) and not any(map(context.is_recursive, head.free)):
        return is_nonnegative(run, opened)
    match term:
        case Term(ops.add | ops.mul | ops.div | ops.lesser, parts):
            return all(is_nonnegative(run, part) for part in parts)
        case Term(ops.greater, parts):
            return any(is_nonnegative(run, part) for part in parts)
        case Term(ops.power, (base, exponent)):
            return (exponent.is_number and exponent.rational % 2 == 0) or is_nonnegative(run, base)
        case Term(ops.total | ops.product | ops.integral | ops.maximum | ops.minimum | ops.supremum, (_, _, body)):
            return is_nonnegative(run, body)
    return False
