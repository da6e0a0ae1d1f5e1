"""Sums compared with integrals."""

from collections.abc import Iterator

from audit.proving.analysis.samples import cancelled
from audit.proving.kernel import Effort, Failure, Scope, Theorem
from audit.proving.polynomials import Polynomial, power_product
from audit.proving.rules.calculus import X, at, has_a_bound, integral_test
from audit.proving.tactics.common import maybe
from audit.terms import ShapeError, Term, ops, subterms
from audit.terms.integration.arithmetic import NoClosedForm, plus, replaced
from audit.terms.integration.derivatives import derivative

_HEADS = (0, 2, 12)  # how many terms are added up as they are, before the integral takes over


def _guesses(term: Term, y: Term) -> Iterator[Term]:
    """The term's product with a linear factor and with logarithms of that, and the term itself."""
    for u in (*(u for u in subterms(term) if u.op is ops.add and y in u.free), y):
        yield from (term * u, term * u * ops.log(u), term * u * ops.log(u) * ops.log(ops.log(u)))
    yield term


def _antiderivative(scope: Scope, f: Polynomial, y: Term, depth: int = 2) -> Term:
    """Term by term, from a guess whose slope is a multiple of the term, perhaps with a rest to integrate by parts."""
    parts = []
    for key, c in f.items():
        term, inverse = Polynomial({key: c}).term(), power_product(key.inverse.powers).scaled(1 / c).term()
        for guess in (cancelled(scope.normal(g)).term() for g in _guesses(term, y) if scope.is_defined(g)):
            ratio = cancelled(scope.normal(at(derivative(replaced(guess, y, X), X), y) * inverse))
            scale = ratio.where(k for k in ratio if y not in k.free)
            if scale and scope.is_defined(1 / scale.term()) and (scale == ratio or (depth and len(ratio) == 2)):
                rest = scope.normal((ratio - scale).term() * term)
                if (remainder := maybe(_antiderivative, scope, rest, y, depth - 1)) is not None:
                    parts.append((guess - remainder) / scale.term())
                    break
        else:
            raise Failure("no antiderivative was found")
    return plus(*parts)


def bounds(scope: Scope, total: Term, *, above: bool) -> Iterator[Theorem]:
    """Theorems with the sum alone on one side."""
    if (
        total.args[1].op is not ops.integer_range
        or not total.type.is_scalar
        or ops.is_infinite(low := total.args[1].args[0])
    ):
        return
    inner, y = scope.fix(ops.open_interval(low + 3, ops.INFINITY), "y")
    try:
        body = inner.normal(total.at(y))
        primitive = replaced(inner.simplified(_antiderivative(inner, body, y)), y, X)
    except (Failure, NoClosedForm, ShapeError):
        return
    for head in _HEADS if above and low.is_number else _HEADS[:1]:
        for endless in (False, True) if above else (False,):
            if found := maybe(integral_test, scope, total, primitive, head, above=above, endless=endless):
                yield found


def converges(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    if goal.op is not ops.is_defined or (total := goal.args[0]).op is not ops.total:
        return None
    return next((has_a_bound(scope, bound) for bound in bounds(scope, total, above=True)), None)
