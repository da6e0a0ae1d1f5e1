"""Sums that telescope, sums compared with integrals, and infinite sums."""

from collections.abc import Callable, Iterator
from functools import cache

from flint import fmpq

from audit import lemmas
from audit.proving.analysis.samples import cancelled, facts_of, leaves
from audit.proving.kernel import Effort, Failure, Scope, Theorem
from audit.proving.polynomials import UNIT, Polynomial, monomial, power_product, quotient
from audit.proving.rules.arithmetic import combination, unbarred
from audit.proving.rules.calculus import X, has_a_bound, integral_test
from audit.proving.rules.concentration import fixed_bound
from audit.proving.rules.series import bounded_series, telescoped
from audit.proving.rules.sums import termwise
from audit.proving.tactics.common import maybe, rearranged
from audit.proving.tactics.matrices import by_lemma_at
from audit.proving.tactics.replacing import concluded
from audit.terms import ShapeError, Term, ops, substitute, subterms
from audit.terms.integration import inlined
from audit.terms.integration.arithmetic import NoClosedForm, mentions, plus, replaced
from audit.terms.integration.derivatives import derivative

_HEADS = (0, 2, 12)  # how many terms are added up as they are, before the integral takes over
Change = Callable[[Term, Term], Term]  # of a term, with a variable


def _step(term: Term, k: Term) -> Term:
    return substitute(term, {k: k + 1}) - term


def _guesses(term: Term, y: Term, change: Change) -> Iterator[Term]:
    """The term's product with a linear factor and with logarithms of that, and the term itself."""
    for u in (*(u for u in subterms(term) if u.op is ops.add and y in u.free), y):
        yield term * u
        yield from (term * u * ops.log(u), term * u * ops.log(u) * ops.log(ops.log(u))) if change is derivative else ()
    yield term


def _undone(scope: Scope, f: Polynomial, y: Term, change: Change, depth: int = 2) -> Term:
    """Term by term, from a guess whose change is a multiple of the term, perhaps with a rest to be done by parts."""
    parts = []
    for key, c in f.items():
        term, inverse = Polynomial({key: c}).term(), power_product(key.inverse.powers).scaled(1 / c).term()
        for guess in (cancelled(scope.normal(g)).term() for g in _guesses(term, y, change) if scope.is_defined(g)):
            ratio = cancelled(scope.normal(change(guess, y) * inverse))
            scale = ratio.where(k for k in ratio if y not in k.free)
            is_simpler = scale == ratio or (depth and len(ratio) == len(scale) + 1)
            if scale and is_simpler and scope.is_defined(1 / scale.term(), Effort.LINEAR):
                rest = scope.normal((ratio - scale).term() * term)
                if (remainder := maybe(_undone, scope, rest, y, change, depth - 1)) is not None:
                    parts.append((guess - remainder) / scale.term())
                    break
        else:
            raise Failure("no primitive was found")
    return plus(*parts)


def _primitive(scope: Scope, total: Term, change: Change) -> Term:
    """A function of X whose derivative, or whose step, is the sum's term."""
    if total.args[1].op is not ops.integer_range or not total.type.is_scalar or ops.is_infinite(total.args[1].args[0]):
        raise Failure("not a sum of numbers with a first term")
    points = ops.open_interval if change is derivative else ops.integer_range
    inner, y = scope.fix(points(total.args[1].args[0] + 3, ops.INFINITY), "y")
    try:
        body = inner.normal(inlined(scope.context, total.at(y), y))
        if any(y in atom.free and mentions(atom, ops.apply, ops.entry) for atom in body.atoms):
            raise Failure("the terms have no formula")
        return replaced(inner.simplified(_undone(inner, body, y, change)), y, X)
    except (NoClosedForm, ShapeError):
        raise Failure("no primitive was found") from None


def in_closed_form(scope: Scope, total: Term) -> Theorem:
    primitive = _primitive(scope, total, _step)
    constants = tuple(x for x in leaves(primitive) if x is not X)
    facts = facts_of(scope, constants) if ops.is_infinite(total.args[1].args[1]) else []
    return telescoped(scope, total, primitive, [fact.formula for fact in facts])


def rewritten(scope: Scope, atom: Term) -> Theorem | None:
    """An infinite sum is replaced by its value. A finite one keeps its form, which lemmas and inductions need."""
    return in_closed_form(scope, atom) if _is_series(atom) else None


def _is_series(term: Term) -> bool:
    return term.op is ops.total and term.args[1].op is ops.integer_range and term.args[1].args[1] is ops.INFINITY


def bounds(scope: Scope, total: Term, *, above: bool) -> Iterator[Theorem]:
    """Theorems with the sum alone on one side."""
    if exact := maybe(in_closed_form, scope, total):
        way = 1 if above else -1
        yield rearranged(scope, ops.le(*exact.formula.args[::way]), exact, way)
        return
    yield from _from_library(scope, total, above=above)
    if primitive := maybe(_primitive, scope, total, derivative):
        for head in _HEADS if above and total.args[1].args[0].is_number else _HEADS[:1]:
            for endless in (False, True) if above else (False,):
                if found := maybe(integral_test, scope, total, primitive, head, above=above, endless=endless):
                    yield found
    elif above and (found := maybe(_by_largest_terms, scope, total)):
        yield found


def _from_library(scope: Scope, total: Term, *, above: bool) -> Iterator[Theorem]:
    """A lemma's bound on a sum of numbers, of which this one is a positive multiple."""
    match None if _is_series(total) else list(scope.normal(total).items()):
        case [(key, coefficient)] if atom := next((x for x in key.powers if x.op is ops.total), None):
            factor = quotient(key, monomial({atom: 1}))
            for name in _lemmas_on_sums().get((atom.args[2], above), ()) if coefficient > 0 else ():
                if found := by_lemma_at(scope, name, 1 - above, atom):
                    bound = Polynomial({factor: coefficient}).term() * found.formula.args[above]
                    claim = ops.le(total, bound) if above else ops.le(bound, total)
                    parts = [(None, fmpq(1), UNIT), (found, coefficient, factor)]
                    yield from filter(None, [maybe(combination, scope, claim, parts)])


@cache
def _lemmas_on_sums() -> dict[tuple[Term, bool], list[str]]:
    """By the sum's term, and by whether they bound it from above."""
    found: dict[tuple[Term, bool], list[str]] = {}
    for lemma in lemmas.statements():
        for side, above in zip(lemma.conclusion.args, (True, False), strict=True):
            if lemma.conclusion.op is ops.le and side.op is ops.total:
                found.setdefault((side.args[2], above), []).append(lemma.name)
    return found


def _by_largest_terms(scope: Scope, total: Term) -> Theorem:
    """Compare with the sum in which each unknown is as large as it may be."""
    inner, k = scope.fix(total.args[1])
    largest = fixed_bound(inner, total.at(k), k, lambda part: k in part.free)
    if largest is total.at(k):
        raise Failure("nothing in the terms has a bound")
    if not (bound := next(bounds(scope, ops.total(k, total.args[1], largest), above=True), None)):
        raise Failure("the largest terms have no bound")
    if _is_series(total):
        return unbarred(scope, bounded_series(scope, total, bound.formula.args[1], Effort.STRONG), False)
    compared = termwise(scope, ops.forall(k, total.args[1], ops.le(total.at(k), largest)), Effort.LINEAR)
    return concluded(scope, ops.le(total, bound.formula.args[1]), compared, bound)


def by_partial_sums(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """A bound on an infinite sum, or on its size."""
    if goal.op is not ops.le:
        return None
    low = scope.context.unfold(goal.args[0]) or goal.args[0]
    if not _is_series(total := low.args[0] if low.op is ops.absolute else low):
        return None
    found = bounded_series(scope, total, goal.args[1], effort)
    return concluded(scope, goal, found if low.op is ops.absolute else unbarred(scope, found, False))


def converges(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    if goal.op is not ops.is_defined or not _is_series(total := goal.args[0]):
        return None
    return next((has_a_bound(scope, bound) for bound in bounds(scope, total, above=True)), None)
