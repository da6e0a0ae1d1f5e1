"""When a mean exists though it has no closed form: by how fast the quantity can grow with its draws."""

from enum import IntEnum
from typing import NamedTuple

from audit.claims import Context
from audit.proving.gradients import properties_everywhere
from audit.proving.kernel import Failure, Scope, rule
from audit.proving.normal.binders import is_finite
from audit.proving.rules.means import averaged
from audit.terms import Term, number, ops, subterms
from audit.terms.integration.arithmetic import NoClosedForm, mentions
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
    """A conditional mean exists if the plain one does, too."""
    for mean in (average, ops.expectation(average.args[0]))[: 1 + (average.op is ops.expectation_given)]:
        means, inside = averaged(scope, mean)
        if _has_few_outcomes(scope, inside) or _Sizes(scope.sure, means.draws, {}).of(inside) < Size.UNKNOWN:
            return ops.is_defined(average)
    raise Failure(ops.is_defined(average))


def _is_finitely_valued(scope: Scope, law: Term) -> bool:
    return law.op in _FINITELY_VALUED or (law.op is ops.uniform_on and is_finite(scope.normaliser, law.args[0]))


def _has_few_outcomes(scope: Scope, y: Term) -> bool:
    """Whether finitely many draws, each with finitely many values, determine the quantity."""
    context = scope.context
    behind = [context.declared[x] for x in context.reach(y.free) if context.is_random(x)]
    draws = [found for found in behind if found.kind != "defined"]
    return (
        y.free <= {*scope.sure.variables, *context.declared}
        and not any(mentions(x, ops.argmax, ops.argmin, ops.expectation_given) for x in (y, *(d.body for d in behind)))
        and all(found.kind == "random" and _is_finitely_valued(scope, found.body) for found in draws)
        and all(ops.is_plainly_finite(p.domain) and not scope.is_random(p.domain) for d in draws for p in d.parameters)
    )


class _Sizes(NamedTuple):
    scope: Scope
    draws: Draws
    supposed: dict[Term, Size]  # an induction hypothesis: the size of each earlier member of these recursions

    def of(self, y: Term) -> Size:
        scope, draws, found = self.scope, self.draws, self.draws.of(y)
        if not found or _is_confined(draws, scope.context, y) or (y.type.is_scalar and enclosure(y, {}).is_bounded):
            return Size.BOUNDED
        laws = [_fixed_law(draws, draw) for draw in found]
        are_few = all(is_finite(scope.normaliser, part.args[1]) for part in subterms(y) if part.op.binds)
        if are_few and all(law and _is_finitely_valued(scope, law) for law in laws):
            return Size.BOUNDED
        if found == (y,) and laws[0]:
            return Size.GAUSSIAN if laws[0].op in _GAUSSIAN_TAILS else Size.MODERATE
        if y.op is ops.if_else:
            return max(map(self.of, y.args[1:]))
        if point := _projected(y, draws):
            return self.of(point)
        if y.op.binds:
            return self._of_binder(y)
        if y.op is ops.expectation_given and type(draws) is Draws:  # by Jensen's inequality
            return self.of(draws.exposed(y.args[0]))
        if y.op in (ops.apply, ops.gradient):
            return self._of_value(y) if y.op is ops.gradient or y not in found else self._of_member(y)
        if found == (y,) or any(x.type.kind not in ("real", "integer", "matrix") for x in y.args):
            return Size.UNKNOWN
        return self._of_operation(y, list(map(self.of, y.args)))

    def _of_binder(self, y: Term) -> Size:
        indices = y.args[1]
        is_fixed = not self.draws.of(indices) and is_finite(self.scope.normaliser, indices)
        if y.op not in (ops.total, ops.maximum, ops.minimum, ops.product) or not is_fixed:
            return Size.UNKNOWN
        inner, x = self.scope.fix(indices)
        each = self._replace(scope=inner).of(y.at(x))
        return _of_product(each, each) if y.op is ops.product else each

    def _of_member(self, use: Term) -> Size:
        """Of a recursion. A member that is defined comes from finitely many earlier ones."""
        family, is_chosen = self.scope.context.declaration_of(use), any(map(self.draws.of, use.args[1:]))
        if not family or family.kind != "defined" or type(self.draws) is not Draws or is_chosen:
            return Size.UNKNOWN
        if family.symbol in self.supposed:
            return self.supposed[family.symbol]
        inner, indices = self.scope.fix_all(family.parameters)
        body = self.draws.exposed(family.body_at(*indices))
        self.scope.spend(body.size)
        return next(x for x in Size if _Sizes(inner, self.draws, self.supposed | {family.symbol: x}).of(body) <= x)

    def _of_value(self, y: Term) -> Size:
        """Of a fixed function that is Lipschitz or smooth everywhere, or of its gradient."""
        function, point, *others = y.args
        stated = {} if others else properties_everywhere(self.scope, function)
        known = {op for op, formula in stated.items() if not self.scope.is_random(formula)}
        if y.op is ops.apply and ops.lipschitz not in known:
            return _of_product(size := self.of(point), size) if ops.smooth in known else Size.UNKNOWN
        if y.op is ops.gradient and ops.smooth not in known:
            return Size.BOUNDED if {ops.lipschitz, ops.convex} <= known else Size.UNKNOWN
        return self.of(point)

    def _of_operation(self, y: Term, parts: list[Size]) -> Size:
        holds, is_random = self.scope.holds, self.draws.of
        match y:
            case Term(ops.mul | ops.matmul):
                return _of_product(*parts)
            case Term(ops.div, (_, b)) if not is_random(b) or holds(ops.le(1, b)):
                return parts[0]
            case Term(ops.power, (_, b)) if not is_random(b) and holds(ops.le(0, b)):
                return _of_product(parts[0], parts[0])
            case Term(ops.power, (a, b)) if not is_random(a) and holds(ops.lt(0, a)):
                return self.of(ops.exp(b * ops.log(a)))
            case Term(ops.exp, (u,)) if parts[0] is Size.BOUNDED or holds(ops.le(u, 0)):
                return Size.BOUNDED
            case Term(ops.exp) if parts[0] is Size.GAUSSIAN:
                return Size.MODERATE
            case Term(ops.log, (u,)) if holds(ops.le(1, u)):
                return parts[0]
            case Term(ops.weighted_norm) if parts[1] is Size.BOUNDED:
                return parts[0]
        return max(parts) if y.op in _AT_MOST_LINEAR else Size.UNKNOWN


def _projected(y: Term, draws: Draws) -> Term | None:
    """The point, if the term is its projection on a fixed set. That is no further from it than any fixed member."""
    match y:
        case Term(ops.argmin, (x, region, Term(ops.power, (Term(ops.norm, (Term(ops.add, (own, point)),)), power)))):
            is_distance = own is x and x not in point.free and power is number(2)
            return point if is_distance and not draws.of(region) else None
    return None


def _fixed_law(draws: Draws, draw: Term) -> Term | None:
    try:
        return None if draws.of(law := draws.law(draw)) else law
    except NoClosedForm:
        return None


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
