"""Finite sums and products, and extrema."""

from audit.proving.kernel import Effort, Failure, Scope, rule
from audit.proving.normal.binders import is_finite
from audit.proving.rules.logic import averages_in, require_fixed, superset
from audit.proving.rules.signs import nonempty, signed
from audit.terms import INTEGER, ONE, Term, fresh, ops, substitute

UPPER = (ops.maximum, ops.supremum, ops.argmax)
EXTREMA = (*UPPER, ops.minimum, ops.infimum, ops.argmin)


def _require_finite(scope: Scope, binder: Term, *operators: object) -> None:
    if binder.op not in operators or not is_finite(scope.normaliser, binder.args[1]):
        raise Failure("not such an operator over a finite set")


def _require_index(scope: Scope, binder: Term, index: Term) -> None:
    if not binder.args[0].type.accepts(index.type):
        raise Failure("not a value for this variable")
    require_fixed(scope, binder.args[2], {binder.args[0]: index})


@rule("sums", "summing term by term")
def termwise(scope: Scope, claim: Term, effort: Effort) -> Term:
    """From a relation for all members of a finite set, the relation between the sums."""
    _require_finite(scope, claim, ops.forall)
    x, domain, relation = claim.args
    if relation.op not in (ops.le, ops.lt, ops.eq, ops.loewner_le):
        raise Failure("termwise: not a relation that can be summed")
    scope.need(claim, effort)
    kept = ops.le if relation.op is ops.lt and not scope.holds(nonempty(scope, domain)) else relation.op
    return scope.vouch(kept(*(ops.total(x, domain, side) for side in relation.args)))


@rule("sums")
def split(scope: Scope, whole: Term, middle: Term) -> Term:
    """A sum or product over a range, cut after `middle`."""
    _require_finite(scope, whole, ops.total, ops.product)
    x, domain, body = whole.args
    if domain.op is not ops.integer_range:
        raise Failure("split: not a range")
    low, high = domain.args
    _require_index(scope, whole, middle)
    scope.need(ops.le(low - 1, middle)), scope.need(ops.le(middle, high)), scope.require_defined(whole)
    parts = (whole.op(x, ops.integer_range(*ends), body) for ends in ((low, middle), (middle + 1, high)))
    return scope.vouch(ops.eq(whole, (ops.add if whole.op is ops.total else ops.mul)(*parts)))


@rule("sums")
def reindexed(scope: Scope, whole: Term, offset: Term, *, backwards: bool = False) -> Term:
    """The same sum or product, with i + offset, or offset - i, for its index i."""
    _require_finite(scope, whole, ops.total, ops.product)
    if whole.args[1].op is not ops.integer_range:
        raise Failure("reindexed: not a range")
    _require_index(scope, whole, offset)
    scope.require_defined(whole), scope.require_defined(offset)
    (low, high), i = whole.args[1].args, fresh("i", INTEGER, whole, offset)
    ends, index = (
        ((offset - high, offset - low), offset - i) if backwards else ((low - offset, high - offset), i + offset)
    )
    return scope.vouch(ops.eq(whole, whole.op(i, ops.integer_range(*ends), whole.at(index))))


@rule("sums", "exchanging two sums")
def exchanged(scope: Scope, whole: Term) -> Term:
    """Two nested sums in the other order. The inner range may end at the outer index."""
    _require_finite(scope, whole, ops.total)
    i = fresh("i", whole.args[0].type, whole)
    inner = whole.at(i)
    _require_finite(scope, inner, ops.total)
    j = fresh("j", inner.args[0].type, inner, i)
    first, second = whole.args[1], inner.args[1]
    if i in second.free:
        if first.op is not ops.integer_range or second is not ops.integer_range(first.args[0], i):
            raise Failure("exchanged: the inner set depends on the outer index")
        first, second = ops.integer_range(j, first.args[1]), first
    return ops.eq(whole, ops.total(j, second, ops.total(i, first, inner.at(j))))


@rule("sums")
def one_term(scope: Scope, whole: Term, index: Term) -> Term:
    """A sum is one of its terms if the others are 0, and at least that term if they are non-negative."""
    _require_finite(scope, whole, ops.total)
    _require_index(scope, whole, index)
    scope.need(ops.member(index, whole.args[1]))
    inner, x = scope.fix(whole.args[1])
    summand = whole.at(x)
    is_switched = any(part.op is ops.indicator for part in inner.normal(summand).atoms)
    if is_switched and inner.assuming(ops.ne(x, index)).holds(ops.eq(summand, ops.zero_like(summand))):
        return ops.eq(whole, whole.at(index))
    inner.need(signed(summand, False))
    return (ops.le if whole.type.is_scalar else ops.loewner_le)(whole.at(index), whole)


@rule("sums")
def selected(scope: Scope, whole: Term) -> Term:
    """A sum over the members that meet a condition, as a sum over all with an indicator."""
    _require_finite(scope, whole, ops.total)
    x, domain = fresh("x", whole.args[0].type, whole), whole.args[1]
    is_built = domain.op is ops.set_builder
    if not (larger := domain.args[1] if is_built else superset(scope.context, domain)):
        raise Failure("selected: no condition")
    chosen = ops.total(x, larger, ops.indicator(domain.at(x) if is_built else ops.member(x, domain)) * whole.at(x))
    _require_finite(scope, chosen, ops.total)
    return ops.eq(whole, chosen)


def equated(indicator: Term, x: Term) -> Term | None:
    """The integer c, free of x, if the term is 1{c = x}."""
    match indicator:
        case Term(ops.indicator, (Term(ops.eq, (a, b)),)) if x in (a, b):
            other = b if a is x else a
            return other if x not in other.free and other.type == x.type == INTEGER else None
    return None


@rule("sums", "grouping the terms by the value that they visit")
def by_visits(scope: Scope, whole: Term) -> Term:
    """A sum over values i, and over s up to the number of times t with c(t) = i, as a sum over the times."""
    _require_finite(scope, whole, ops.total)
    scope.require_defined(whole)
    i = fresh("i", whole.args[0].type, whole)
    inner = whole.at(i)
    if inner.op is not ops.total or inner.args[1].op is not ops.integer_range or inner.args[1].args[0] is not ONE:
        raise Failure("by_visits: the inner sum does not start at 1")
    count = scope.context.unfold(inner.args[1].args[1]) or inner.args[1].args[1]
    _require_finite(scope, count, ops.total)
    times = count.args[1]
    if times.op is not ops.integer_range or i in times.free or averages_in(inner) or averages_in(count):
        raise Failure("by_visits: not a count over one range")
    during, t = scope.fix(times)
    if (value := equated(count.at(t), i)) is None:
        raise Failure("by_visits: not a count of visits")
    during.need(ops.member(value, whole.args[1]))
    s = fresh("s", INTEGER, count, t)
    before = ops.total(s, ops.integer_range(times.args[0], t - 1), substitute(count.at(s), {i: value}))
    return ops.eq(whole, ops.total(t, times, substitute(inner, {i: value}).at(1 + before)))


def _within(extremum: Term, value: Term, bound: Term) -> Term:
    return ops.le(value, bound) if extremum.op in UPPER else ops.le(bound, value)


@rule("sums", "by the definition of the extremum")
def extremal(scope: Scope, term: Term) -> Term:
    """What defines an extremum, a point where it is attained, or a symbol defined as such a point."""
    extremum = scope.context.unfold(term) or term
    if extremum.op not in EXTREMA:
        raise Failure("extremal: not an extremum")
    scope.require_defined(term)
    x, domain = fresh("x", extremum.args[0].type, extremum, term), extremum.args[1]
    if extremum.op not in (ops.argmax, ops.argmin):
        return scope.vouch(ops.forall(x, domain, _within(extremum, extremum.at(x), term)))
    _require_index(scope, extremum, term)
    best = ops.forall(x, domain, _within(extremum, extremum.at(x), extremum.at(term)))
    return scope.vouch(ops.all_of(ops.member(term, domain), best))


@rule("sums")
def attained(scope: Scope, extremum: Term) -> Term:
    if extremum.op not in (ops.maximum, ops.minimum):
        raise Failure("attained: not a maximum or a minimum")
    scope.require_defined(extremum)
    point = (ops.argmax if extremum.op is ops.maximum else ops.argmin)(*extremum.args)
    _require_index(scope, extremum, point)
    return scope.vouch(ops.eq(extremum, extremum.at(scope.vouch(point))))


@rule("sums", "every member meets the bound")
def least_bound(scope: Scope, extremum: Term, bound: Term, effort: Effort) -> Term:
    if extremum.op not in EXTREMA or extremum.op in (ops.argmax, ops.argmin):
        raise Failure("least_bound: not an extremum")
    scope.require_defined(bound)
    inner, x = scope.fix(extremum.args[1])
    inner.need(_within(extremum, extremum.at(x), bound), effort)
    return _within(extremum, extremum, bound)


@rule("sums")
def extremum_exists(scope: Scope, extremum: Term, best: Term | None, effort: Effort) -> Term:
    """Over a finite set with a member, or where a given member is as good as any other."""
    if best is None:
        _require_finite(scope, extremum, *EXTREMA)
        scope.need(nonempty(scope, extremum.args[1]), effort)
    elif extremum.op in EXTREMA:
        _require_index(scope, extremum, best)
        scope.need(ops.member(best, extremum.args[1]), effort)
        inner, x = scope.fix(extremum.args[1])
        inner.need(_within(extremum, extremum.at(x), extremum.at(best)), effort)
    else:
        raise Failure("extremum_exists: not an extremum")
    return ops.is_defined(extremum)


@rule("sums")
def converges(scope: Scope, whole: Term) -> Term:
    _require_finite(scope, whole, ops.total, ops.product)
    return ops.is_defined(whole)


@rule("sums")
def same_extremum(scope: Scope, term: Term, maximum: Term, shift: Term, effort: Effort) -> Term:
    """An extremum exists if a maximum does whose set is the same and whose objective is ±(its own - shift)."""
    if term.op not in EXTREMA or maximum.op is not ops.maximum or term.args[0].type != maximum.args[0].type:
        raise Failure("same_extremum: not two extrema")
    scope.require_defined(maximum), scope.require_defined(shift)
    direction = 1 if term.op in UPPER else -1
    for own, other in ((maximum, term), (term, maximum)):
        inner, x = scope.fix(own.args[1])
        inner.need(ops.member(x, other.args[1]), effort)
    inner.need(ops.eq(term.at(x), direction * maximum.at(x) + shift))
    if term.op in (ops.argmax, ops.argmin):
        return ops.is_defined(term)
    return scope.vouch(ops.all_of(ops.is_defined(term), ops.eq(term, direction * maximum + shift)))
