"""Signs and simple bounds, read off the outermost operator. For a matrix, the sign is its definiteness."""

from collections.abc import Iterator
from functools import reduce
from math import lcm

from audit.proving.kernel import Failure, Scope, rule
from audit.proving.normal.binders import is_finite
from audit.proving.normal.matrices import is_square, letters
from audit.proving.polynomials import vanishes
from audit.proving.rules.logic import superset
from audit.terms import INTEGER, ONE, ZERO, Term, fresh, ops
from audit.terms.integration.arithmetic import times


def signed(term: Term, strict: bool) -> Term:
    """The formula "the term is positive", or non-negative, or definite, or semidefinite."""
    if term.type.is_scalar:
        return (ops.lt if strict else ops.le)(0, term)
    return ops.is_definite(term) if strict else ops.is_semidefinite(term)


def sign_claimed(goal: Term) -> tuple[Term, bool] | None:
    """The term and the strictness, if the goal is `signed(term, strict)`."""
    if goal.op in (ops.le, ops.lt, ops.loewner_le, ops.loewner_lt) and goal.args[0] is ops.zero_like(goal.args[1]):
        return goal.args[1], goal.op in (ops.lt, ops.loewner_lt)
    return None


def nonempty(scope: Scope, collection: Term) -> Term:
    """A formula that implies that the set has a member."""
    if collection.op is ops.integer_range:
        return ops.le(*collection.args) if ops.is_plainly_finite(collection) else ops.TRUE
    if collection.op is ops.finite_set or superset(scope.context, collection):
        return ops.TRUE
    x = fresh("x", collection.type.element, collection)
    return ops.exists(x, collection, ops.TRUE)


@rule("order")
def by_signs(scope: Scope, goal: Term) -> Term:
    if claimed := sign_claimed(goal):
        for conditions in _sufficient(scope, *claimed):
            if all(map(scope.attempt, sorted(conditions, key=lambda c: c.size))) and all(map(scope.holds, conditions)):
                return goal
    raise Failure(goal)


def _sufficient(scope: Scope, term: Term, strict: bool) -> Iterator[list[Term]]:
    """Sets of conditions, each of which gives the term the sign."""

    def like(part: Term) -> Term:
        return signed(part, strict)

    def weak(part: Term) -> Term:
        return signed(part, False)

    if term.op.sign == "positive" or (term.op.sign and not strict):
        yield []
    if (body := scope.context.unfold(term)) and body.op not in (ops.if_else, ops.argmax, ops.argmin):
        yield [like(body)]
    match term:
        case Term(ops.add, (a, b)) if ops.neg not in (a.op, b.op):
            yield [like(a), weak(b)]
            yield [weak(a), like(b)]
            if strict and a.op is b.op is ops.mul and a.args[0].type.is_scalar and b.args[0].type.is_scalar:
                (s, x), (t, y) = a.args, b.args  # a mixture, in which either weight may be 0
                yield [weak(s), weak(t), like(s + t), like(x), like(y)]
        case Term(ops.mul | ops.div | ops.lesser, (a, b)):
            yield [like(a), like(b)]
            if a is b and not strict and term.op is ops.mul:
                yield []
        case Term(ops.greater, (a, b)):
            yield from ([like(a)], [like(b)])
        case Term(ops.power, (base, exponent)):
            if exponent.is_number and exponent.rational % 2 == 0:
                yield [ops.ne(base, 0)] if strict else []
            yield [like(base)]
        case Term(
            ops.sqrt | ops.inverse | ops.matrix_power | ops.transpose | ops.ceiling | ops.tanh | ops.sinh, (a, *_)
        ):
            yield [like(a)]
        case Term(ops.det | ops.trace | ops.lambda_min | ops.lambda_max | ops.eigenvalue, (a, *_)):
            yield [like(a)]
        case Term(ops.spectral_norm, (a,)) if is_square(a):
            yield [like(a)]
        case Term(ops.entry, (a, i, j)) if i is j and is_square(a):
            yield [like(a)]
        case Term(ops.log, (a,)):
            yield [ops.lt(1, a) if strict else ops.le(1, a)]
        case Term(ops.floor, (a,)):
            yield [ops.le(1 if strict else 0, a)]
        case Term(ops.absolute | ops.norm | ops.one_norm | ops.max_norm | ops.frobenius_norm, (a,)):
            yield [ops.ne(a, ops.zero_like(a))]
        case Term(ops.weighted_norm, (x, a)):
            yield [like(a), ops.ne(x, ops.zero_like(x))]
        case Term(ops.if_else, (condition, a, b)):
            yield [ops.implies(condition, like(a)), ops.implies(ops.negation(condition), like(b))]
        case Term(ops.total | ops.product | ops.maximum | ops.minimum | ops.supremum | ops.infimum, (x, domain, body)):
            if not strict or term.op in (ops.maximum, ops.minimum, ops.supremum):
                yield [ops.forall(x, domain, like(body))]
            elif is_finite(scope.normaliser, domain):
                yield [ops.forall(x, domain, like(body)), nonempty(scope, domain) if term.op is ops.total else ops.TRUE]
        case Term(ops.identity, _):
            yield []
        case Term(ops.zeros, _) if not strict:
            yield []
        case Term(ops.matrix_exp, (a,)):
            yield [ops.is_symmetric(a)]
        case Term(ops.diagonal, (x,)):
            yield [ops.over_entries(ops.forall, x, like)]
        case Term(ops.matmul, _):
            yield from _congruent(scope, letters(term), strict)


def _congruent(scope: Scope, word: tuple[Term, ...], strict: bool) -> Iterator[list[Term]]:
    """W'CW has the sign of C, strictly if W has no kernel."""
    half = len(word) // 2
    left, right = reduce(ops.matmul, word[:half]), reduce(ops.matmul, word[-half:])
    if left.type != right.T.type or not vanishes(scope.normal(left) - scope.normal(right.T)):
        return
    if not strict:
        yield [signed(centre, strict) for centre in word[half:-half]]
    elif not right.type.is_scalar and all(map(is_square, word[-half:-1])):
        last = word[-1]
        injective = [ops.ne(ops.det(letter), 0) for letter in word[-half:] if is_square(letter)]
        if is_square(last) or last.type.sizes[1] is ONE:
            nonzero = [] if is_square(last) else [ops.ne(last, ops.zero_like(last))]
            yield [*(signed(centre, strict) for centre in word[half:-half]), *injective, *nonzero]


def _as_fraction(scope: Scope, term: Term) -> tuple[Term, int]:
    """With whole coefficients on top, since a strict inequality between integers says more."""
    polynomial = scope.normal(term)
    below = lcm(*(int(c.q) for c in polynomial.values()))
    above = polynomial.scaled(below).term()
    return (above, below) if above.type == INTEGER else (term, 1)


@rule("order")
def bounds(scope: Scope, term: Term) -> Term:
    """What an operator's meaning says of its value, beyond its sign."""
    match term:
        case Term(ops.greater | ops.lesser, (a, b)):
            order = [ops.le(x, term) if term.op is ops.greater else ops.le(term, x) for x in (a, b)]
            return ops.all_of(*order, ops.any_of(ops.eq(term, a), ops.eq(term, b)))
        case Term(ops.absolute, (a,)):
            return ops.all_of(ops.le(a, term), ops.le(-a, term), ops.any_of(ops.eq(term, a), ops.eq(term, -a)))
        case Term(ops.floor, (a,)):
            above, below = _as_fraction(scope, a)
            return ops.all_of(ops.le(term, a), ops.lt(above, times(below, term + 1)))
        case Term(ops.ceiling, (a,)):
            above, below = _as_fraction(scope, a)
            return ops.all_of(ops.le(a, term), ops.lt(times(below, term - 1), above))
        case Term(ops.indicator, (condition,)):
            either = ops.any_of(
                ops.all_of(condition, ops.eq(term, 1)), ops.all_of(ops.negation(condition), ops.eq(term, 0))
            )
            return ops.all_of(ops.le(term, 1), either)
        case Term(ops.sin | ops.cos, (a,)):
            return ops.all_of(ops.le(-1, term), ops.le(term, 1), ops.eq(ops.sin(a) ** 2 + ops.cos(a) ** 2, 1))
        case Term(ops.factorial, _):
            return ops.le(1, term)
        case Term(ops.rank, (a,)):
            return ops.all_of(*(ops.le(term, size) for factor in letters(a) for size in factor.type.sizes))
        case Term(ops.power, (base, _)) if scope.holds(ops.le(ZERO, base)) and scope.holds(ops.le(base, 1)):
            return ops.implies(ops.le(0, term.args[1]), ops.le(term, 1))
    return ops.TRUE
