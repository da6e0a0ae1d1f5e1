"""Maxima and minima: that they exist, their closed form over an ellipsoid, and bounds that every member meets."""

from fractions import Fraction

from flint import fmpq

from audit.proving.kernel import Effort, Scope, Theorem
from audit.proving.polynomials import UNIT, monomial, quotient
from audit.proving.rules import sums
from audit.proving.rules.arithmetic import combination
from audit.proving.tactics.common import LINEAR, QUICK, gap, maybe, noted
from audit.proving.tactics.knowledge import Pool, entries_of, instance
from audit.proving.tactics.linear import ABOVE, Problem
from audit.proving.tactics.matrices import by_lemma_at
from audit.proving.tactics.squares import in_vector
from audit.terms import Term, fresh, ops
from audit.terms.evaluation.ellipsoids import as_ellipsoid, slope


@noted
def closed_form(scope: Scope, extremum: Term) -> list[Theorem]:
    """That an affine function has its extremum over an ellipsoid, and the value."""
    domain = scope.context.unfold(extremum.args[1]) or extremum.args[1]
    x = fresh("x", extremum.args[0].type, extremum, domain)
    if not x.type.is_vector or not (shape := as_ellipsoid(domain)) or not (direction := slope(extremum.at(x), x)):
        return []
    direction = direction if extremum.op in sums.UPPER else -direction
    weight = shape.weight or ops.identity(x.type.sizes[0])
    ball = ops.set_builder(x, domain.args[1], ops.le(ops.weighted_norm(x - shape.centre, weight), shape.radius))
    maximum = ops.maximum(x, ball, direction.T * x)
    if not (value := by_lemma_at(scope, "ellipsoid_maximum.attained", 0, maximum)):
        return []
    same = sums.same_extremum(scope, extremum, value.formula.args[0], extremum.at(ops.zero_like(x)), LINEAR)
    return [value, *filter(None, (instance(scope, entry, {}, QUICK) for entry in entries_of(scope, same)))]


def existence(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    extremum = goal.args[0]
    if found := maybe(sums.extremum_exists, scope, extremum, None, effort):
        return found
    if found := next((theorem for theorem in closed_form(scope, extremum) or () if theorem.formula is goal), None):
        return found
    candidates = _candidates(scope, extremum) if effort else []
    return next(filter(None, (maybe(sums.extremum_exists, scope, extremum, x, effort) for x in candidates)), None)


def _candidates(scope: Scope, extremum: Term) -> list[Term]:
    """Where an extremum may be attained: an end of an interval, a named point, or a stationary point."""
    domain = extremum.args[1]
    found = [end for end in domain.args if not ops.is_infinite(end)] if domain.op in ops.INTERVALS else []
    inner, x = scope.fix(domain)
    if x.type.is_scalar and (body := maybe(inner.normal, extremum.at(x))):
        powers = {key.powers.get(x, 0) for key in body}
        part = {
            e: body.where(k for k in body if k.powers.get(x, 0) == e).times(monomial({x: -e})).term() for e in powers
        }
        if len(powers - {0}) == 2:
            p, q = sorted(powers - {0})
            found.insert(0, (-p * part[p] / (q * part[q])) ** Fraction(1, q - p))
    convex = -extremum.at(x) if extremum.op in sums.UPPER else extremum.at(x)
    if x.type.is_vector and (quadratic := maybe(lambda: in_vector(inner, inner.normal(convex), x))):
        found.append(quadratic.vertex)
    found += Pool([extremum, *scope.context.declared]).points(x) if not x.type.is_scalar else []
    return [point for point in found if x not in point.free and x.type.accepts(point.type)][:4]


def from_closed_forms(problem: Problem) -> None:
    for atom in [*problem.atoms, *(problem.outer.atoms if problem.outer else ())]:
        if atom.op in sums.EXTREMA and problem.once("closed form", atom):
            for theorem in closed_form(problem.scope, atom) or ():
                problem.add(theorem)
            fixed = [x for x, domain in problem.scope.variables.items() if domain is atom.args[1]]
            for x in _candidates(problem.scope, atom) if atom.args[1].op in (*ops.INTERVALS, ops.matrices) else fixed:
                entries = entries_of(problem.scope, maybe(sums.extremal, problem.scope, atom))
                for entry in [entry for entry in entries if entry.variables][:1]:
                    problem.add(instance(problem.scope, entry, {entry.variables[0]: x}, QUICK))


def every_member(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """Solve the goal for a maximum, and show that each member meets the bound."""
    difference = gap(scope, goal)
    for key, coefficient in difference.items() if goal.op is ops.le else ():
        for atom in [x for x, e in key.powers.items() if x.op in (ops.maximum, ops.supremum) and e == 1]:
            factor = quotient(key, monomial({atom: 1}))
            if coefficient > 0 or not scope.normaliser.is_positive(factor):
                continue
            bound = (difference - difference.where([key])).times(factor.inverse).scaled(-1 / coefficient)
            if atom not in bound.atoms and (found := maybe(sums.least_bound, scope, atom, bound.term(), effort)):
                return combination(scope, goal, [(None, fmpq(1), UNIT), (found, -coefficient, factor)])
    return None


def from_attainment(problem: Problem) -> None:
    """A maximum is the value at some member."""
    for atom in problem.needed(ABOVE):
        if atom.op is ops.maximum and not atom.args[0].type.is_vector and problem.once("attained", atom):
            problem.add(maybe(sums.attained, problem.scope, atom))
