"""The step of an induction on an inequality, reduced to a goal that no longer needs the induction hypothesis."""

from collections.abc import Iterator

from flint import fmpq

from audit.proving.kernel import Effort, Failure, Scope, Theorem
from audit.proving.polynomials import UNIT, Polynomial, monomial
from audit.proving.rules import logic
from audit.proving.rules.arithmetic import combination, is_scalar_relation
from audit.proving.tactics.common import LINEAR, QUICK, closed_parts, gap, maybe, view_of
from audit.proving.tactics.knowledge import Entry, Pool, general, instance, instances_at
from audit.proving.tactics.matrices import by_lemma_at
from audit.proving.tactics.nonlinear import by_factors
from audit.proving.tactics.replacing import as_sum_of, given, weighted
from audit.terms import INTEGER, Term, operators_in, ops, ordered, subterms


def families_compared(entry: Entry) -> list[Term]:
    """The families of which the entry relates two members, at any index."""
    outer = closed_parts(entry.conclusion) if entry.variables else ()
    parts = {*outer, *(x for mean in outer if mean.op is ops.expectation for x in closed_parts(mean.args[0]))}
    heads = [part.args[0] for part in ordered(parts) if part.op is ops.apply]
    return [family for family in dict.fromkeys(heads) if heads.count(family) > 1]


def by_increment(step: Scope, case: Term, effort: Effort) -> Theorem:
    """The next term does not narrow the gap between the sides."""
    if case.op is not ops.le or step.assumption.op is not ops.le:
        raise Failure(case)
    increment = gap(step, case) - gap(step, step.assumption)
    rises = (step.parent or step).need(ops.le(*(side.term() for side in increment.sides())), effort)
    parts = (None, logic.assumed(step, step.assumption), rises)
    return step.keep(combination(step, case, [(theorem, fmpq(1), UNIT) for theorem in parts]))


def by_recurrence(step: Scope, case: Term, effort: Effort) -> Theorem:
    """The hypothesis and a known recurrence, each times the other's coefficient of the member that they share."""
    if case.op is not ops.le or step.assumption.op is not ops.le:
        raise Failure(case)
    scope = step.searched_by(view_of(step).fitted(step, case)[0])
    hypothesis = logic.assumed(scope, step.assumption)
    passing = [x for x in gap(scope, hypothesis.formula).atoms if x not in gap(scope, case).atoms]
    for recurrence in _recurrences(scope, passing):
        for member in [x for x in gap(scope, recurrence.formula).atoms if x in passing][-1:]:
            if found := maybe(_eliminated, scope, case, member, (hypothesis, recurrence), effort):
                return step.keep(found)
    raise Failure(case)


def _recurrences(step: Scope, passing: list[Term]) -> Iterator[Theorem]:
    """Relations between two members of a family, at this step and the next."""
    n = step.parent and step.parent.variable
    families = {x for atom in passing for x in atom.free}
    in_the_mean = any(atom.op is ops.expectation for atom in passing)
    for entry in [e for e in general(step) if (ops.expectation in operators_in(e.conclusion)) == in_the_mean]:
        if is_scalar_relation(entry.conclusion) and not families.isdisjoint(families_compared(entry)):
            members = Pool(x for atom in passing for x in subterms(atom) if x.op is ops.apply and x.free <= atom.free)
            found = instances_at(step, entry, members, QUICK)
            if n and not found and [x.type for x in entry.variables] == [INTEGER]:  # a mean hides its triggers
                yield from filter(None, (instance(step, entry, {entry.variables[0]: n + k}, QUICK) for k in (1, 0, 2)))
            yield from found


def slope(polynomial: Polynomial, atom: Term) -> Polynomial:
    """The coefficient of an atom's first power."""
    return polynomial.where(key for key in polynomial if key.powers.get(atom) == 1).times(monomial({atom: -1}))


def _eliminated(scope: Scope, case: Term, member: Term, known: tuple[Theorem, Theorem], effort: Effort) -> Theorem:
    if any(theorem.formula.op not in (ops.le, ops.eq) for theorem in known):
        raise Failure(case)
    gaps = [gap(scope, theorem.formula) for theorem in known]
    first, second = (slope(part, member) for part in gaps)
    weights = (second.scaled(-1 / first.value), Polynomial.constant(1)) if first.value else (-second, first)
    rest = gap(scope, case) - weights[0] * gaps[0] - weights[1] * gaps[1]
    families = {x for x in member.free if x.type.kind == "function"}
    if any(families & x.free for x in set(rest.atoms) - set(gap(scope, case).atoms)):
        raise Failure("another member is left")
    parts = [weighted(scope, theorem, weight) for theorem, weight in zip(known, weights, strict=True)]
    left = ops.le(0, rest.term())
    by_tangent = maybe(_by_tangent, scope, left, (known[0].formula, case))
    scope.keep(by_tangent or maybe(by_factors, scope, left, effort) or scope.need(left, effort))
    return as_sum_of(scope, case, [*parts, rest.term()])


def _by_tangent(scope: Scope, goal: Term, bounds: tuple[Term, Term]) -> Theorem | None:
    """Where the bound grows by a factor eᶻ, the recurrence most likely grows by 1 + z."""
    if ops.exp not in operators_in(bounds[0]):
        return None
    old, new = (next(x for x in subterms(bound) if x.op is ops.exp) for bound in bounds)
    tangent = by_lemma_at(scope, "exponential.tangent", 1, ops.exp(scope.simplified(new.args[0] - old.args[0])))
    return tangent and given(scope, goal, [tangent], LINEAR)
