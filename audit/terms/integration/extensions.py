"""What the evaluator asks for when it meets P, E, an integral, a series, a gradient or an extremum over an interval."""

from contextlib import suppress
from functools import lru_cache

import numpy as np

from audit.terms import definedness, ops
from audit.terms.core import INTEGER, Operator, Term, fresh, is_bound, ordered, rewrite, substitute
from audit.terms.evaluation import Evaluator, Floats, Form, Scope, Undefined, Unevaluable, Value
from audit.terms.integration.antiderivatives import integrated
from audit.terms.integration.arithmetic import DIVERGENT, Cases, NoClosedForm, mentions
from audit.terms.integration.derivatives import derivative
from audit.terms.integration.draws import Declarations, Draws, head
from audit.terms.integration.expectations import Expectations
from audit.terms.integration.gaussians import basis_vector, gaussian_integral
from audit.terms.integration.laws import MEMBERS
from audit.terms.integration.outcomes import Outcomes
from audit.terms.integration.quadratics import Nudges, is_quadratic
from audit.terms.integration.reruns import Reruns
from audit.terms.integration.unrolling import LaterDraws, unrolled


def members(context: Declarations) -> tuple[str, ...]:
    """For each value of `member`, which law it takes from each class of laws in the context."""
    classes = [found for found in context.declared.values() if found.kind == "random" and found.body.op in MEMBERS]
    choices = zip(*([f"{d.symbol.name} is {law}" for law in MEMBERS[d.body.op]] for d in classes), strict=True)
    return tuple(map(", ".join, choices)) or ("",)


def inlined(context: Declarations, term: Term, x: Term | None = None) -> Term:
    """With the definitions that are not recursive written out: all of them, or those applied to something in x."""

    def rule(node: Term) -> Term:
        wanted = (node.op is ops.apply or node.is_symbol) and (x is None or x in node.free)
        written = context.unfold(node) if wanted and not context.is_recursive(head(node)) else None
        return node if written is None else inlined(context, written, x)

    return rewrite(term, rule)


@lru_cache(maxsize=4096)
def exact_form(
    context: Declarations, member: int | None, term: Term, sizes: tuple[tuple[Term, int], ...] | None
) -> Term | None:
    """For all sizes, or for these."""
    known = Evaluator(Floats(), dict(sizes or ()))

    def integer(index: Term) -> int | None:
        with suppress(Unevaluable, Undefined, RecursionError):
            return known.root.integer(index) if sizes is not None and index.free <= known.values.keys() else None
        return None

    draws, cases = Draws(context, in_advance=True), Cases(integer=integer)
    form = term
    with suppress(NoClosedForm, RecursionError):
        if term.op is not ops.expectation_given:
            form = Expectations(draws, cases, member).closed(term)
            if sizes is not None and mentions(form, *ops.AVERAGES):
                form = Expectations(draws, cases, member).closed(unrolled(term, draws, cases))
        elif (time := integer(term.args[1])) is not None:
            later = LaterDraws(context, in_advance=True, time=time)
            form = Expectations(later, cases, member).mean(unrolled(term.args[0], draws, cases))
    return None if mentions(form, *ops.AVERAGES) else form


@lru_cache(maxsize=1024)
def _exact_integral(context: Declarations, integral: Term) -> Term | None:
    with suppress(NoClosedForm):
        return closed_integral(context, integral, Cases())
    return None


def closed_integral(context: Declarations, integral: Term, cases: Cases) -> Term:
    x, region = fresh("x", integral.args[0].type, integral), integral.args[1]
    f = inlined(context, integral.at(x), x)
    if region.op in ops.INTERVALS:
        return integrated(f, x, region.args[0], cases.in_order(*region.args)[1], cases)
    if region.op is ops.matrices and x.type.is_vector:
        return gaussian_integral(f, x, cases)
    raise NoClosedForm


def _value_of(scope: Scope, closed: Term, term: Term) -> Value:
    """A closed form that has no value shows nothing about the term, unless it says that the term diverges."""
    try:
        return scope.array(closed)
    except Undefined as error:
        if error.term is DIVERGENT and _diverges(scope, closed):
            raise Undefined(term, ops.is_defined(term)) from error
        raise Unevaluable(f"there is no way to compute {term:brief} here") from error


def _diverges(scope: Scope, closed: Term) -> bool:
    """Whether that is certain: two divergent parts may cancel, and a factor 0 may remove one."""

    def holds(formula: Term) -> bool:
        return bool(scope.decide(ops.is_defined(formula)) and scope.decide(formula))

    match closed:
        case Term(ops.if_else, (condition, then, otherwise)) if scope.decide(ops.is_defined(condition)):
            return _diverges(scope, then if scope.decide(condition) else otherwise)
        case Term(ops.neg, (part,)):
            return _diverges(scope, part)
        case Term(ops.add, (a, b)):
            return any(holds(ops.is_defined(rest)) and _diverges(scope, part) for part, rest in ((a, b), (b, a)))
        case Term(ops.mul, (a, b)):
            pairs = (a, b), (b, a)
            return any(holds(ops.ne(rest, ops.zero_like(rest))) and _diverges(scope, part) for part, rest in pairs)
        case Term(ops.div | ops.power, (part, rest)):
            return holds(ops.ne(rest, 0)) and _diverges(scope, part)
    return closed is DIVERGENT


class _Extensions:
    def __init__(self, context: Declarations, member: int | None) -> None:
        self.context, self.member, self.draws = context, member, Draws(context, in_advance=True)

    def average(self, scope: Scope, term: Term) -> Value:
        names = {x: fresh("x", x.type, term, x) for x in term.free if is_bound(x)}
        if names:
            return scope.binding({new: scope.value(old) for old, new in names.items()}).array(substitute(term, names))
        scope.require(
            term, [c for c in definedness(term.args[0]) if not self.draws.of(c) and not mentions(c, ops.is_defined)]
        )
        closed = exact_form(self.context, self.member, term, None)
        if closed is None and term.op is ops.expectation and is_quadratic(self.context, term.args[0]):
            return self._by_reruns(Nudges, scope, term)
        if closed is None or mentions(closed, ops.integral):
            closed = exact_form(self.context, self.member, term, self._sizes(scope, term)) or closed
        return self._by_reruns(Outcomes, scope, term) if closed is None else _value_of(scope, closed, term)

    def _by_reruns(self, kind: type[Reruns], scope: Scope, term: Term) -> Value:
        time, kept = scope.integer(term.args[1]) if term.op is ops.expectation_given else None, scope.evaluator.inner
        if (kind, time) not in kept:
            kept[kind, time] = kind(self.context, self.member, scope.evaluator, time)
        inside = ops.indicator(term.args[0]) if term.op is ops.probability else term.args[0]
        try:
            return np.asarray(kept[kind, time].mean(inside, scope.bound(term.free)))
        except Unevaluable as error:
            raise type(error)(f"{term:brief} has no exact form: {error}") from error

    def _sizes(self, scope: Scope, term: Term) -> tuple[tuple[Term, int], ...]:
        found = []
        for symbol in ordered(self.context.reach(term.free)):
            if symbol.type == INTEGER and not self.draws.of(symbol):
                with suppress(Unevaluable):
                    found.append((symbol, scope.integer(symbol)))
        return tuple(found)

    def _opened(self, scope: Scope, binder: Term) -> tuple[Term, Term, Term, Term]:
        """The body, its variable, and the ends of the interval or the range."""
        x, region = fresh("x", binder.args[0].type, binder), scope.unfolded(binder.args[1])
        if region.op not in (*ops.INTERVALS, ops.integer_range) or not binder.type.is_scalar:
            raise Unevaluable(f"there is no way to compute {binder:brief}")
        return inlined(self.context, binder.at(x), x), x, region.args[0], region.args[1]

    def integral(self, scope: Scope, term: Term) -> Value:
        if (closed := _exact_integral(self.context, term)) is not None:
            return _value_of(scope, closed, term)
        from audit.terms.integration import continua  # it loads Arb

        return continua.integral(scope, *self._opened(scope, term))

    def series(self, scope: Scope, term: Term) -> Value:
        from audit.terms.integration import continua

        f, x, low, _ = self._opened(scope, term)
        if x.type != INTEGER or ops.is_infinite(low):
            raise Unevaluable(f"there is no way to compute {term:brief}")
        return continua.series(scope, f, x, low)

    def extremum(self, scope: Scope, term: Term) -> Value:
        from audit.terms.integration import continua

        f, x, low, high = self._opened(scope, term)
        if x.type == INTEGER:
            raise Unevaluable(f"there is no way to compute {term:brief}")
        sign = 1 if term.op in (ops.maximum, ops.supremum) else -1
        return sign * continua.supremum(scope, sign * f, x, low, high)

    def gradient(self, scope: Scope, term: Term) -> Value:
        function, point = term.args
        x, i = fresh("x", term.type, term), fresh("i", INTEGER, term)
        try:
            body = inlined(self.context, function(x), x)
            if x.type.is_scalar:
                slope = derivative(body, x)
            elif x.type.is_vector:
                slope = ops.tabulate(
                    i, ops.positions(x.type.sizes[0]), derivative(body, x, basis_vector(x.type.sizes[0], i))
                )
            else:
                raise NoClosedForm
        except NoClosedForm as error:
            raise Unevaluable(f"there is no way to compute {term:brief}") from error
        scope.array(function(point))
        return _value_of(scope, substitute(slope, {x: point}), term)


@lru_cache(maxsize=256)
def extensions(context: Declarations, member: int | None = 0) -> dict[Operator, Form]:
    """For the evaluator. `member` picks one law from each class of laws, as `members` describes.

    With None, only what is the same for every member has a value.
    """
    forms = _Extensions(context, member)
    return {
        **dict.fromkeys(ops.AVERAGES, forms.average),
        **dict.fromkeys((ops.maximum, ops.minimum, ops.supremum, ops.infimum), forms.extremum),
        ops.integral: forms.integral,
        ops.total: forms.series,
        ops.gradient: forms.gradient,
    }
