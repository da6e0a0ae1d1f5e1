"""Goals that are easier as orders between other matrices."""

from collections.abc import Iterator

from audit.proving.kernel import Effort, Failure, Scope, Theorem
from audit.proving.polynomials import UNIT, Polynomial, monomial, quotient
from audit.proving.rules import arithmetic, logic, signs
from audit.proving.rules.matrices import near_identity
from audit.proving.tactics.common import LINEAR, QUICK, at_work, closed_parts, counting, gap, maybe
from audit.proving.tactics.knowledge import general, lemma_at
from audit.proving.tactics.matrices import letters_of, only_matrix, undoing
from audit.proving.tactics.replacing import concluded
from audit.terms import Term, ops

_LEMMAS = {
    ops.spectral_norm: "operator_norm.bounded",
    ops.lambda_max: "eigenvalues.largest_below",
    ops.lambda_min: "eigenvalues.least_above",
}


def as_an_order(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """A bound on a norm, an extreme eigenvalue or a trace, from an order between matrices."""
    if goal.op is not ops.le or at_work(scope, as_an_order):
        return None
    difference = gap(scope, goal)
    extremes = sorted((atom for atom in difference.atoms if atom.op in _LEMMAS), key=lambda atom: -atom.size)
    if sum(atom.op is ops.spectral_norm for atom in extremes) > 1:  # the laws of norms compare these better
        return None
    with counting(scope, as_an_order):
        if extremes:
            return concluded(scope, goal, _extreme_bounded(scope, extremes[0], difference, effort))
        return _by_traces(scope, goal, difference, effort)


def _extreme_bounded(scope: Scope, atom: Term, difference: Polynomial, effort: Effort) -> Theorem:
    """The bound on the atom that makes the difference 0."""
    own = difference.where(key for key in difference if atom in key.powers)
    slope, is_least = own.times(monomial({atom: -1})), atom.op is ops.lambda_min
    if atom in slope.atoms:
        raise Failure("the goal is not linear in the atom")
    scope.need(ops.lt(0, (slope if is_least else -slope).term()))
    matrix, bound = atom.args[0], scope.simplified((own - difference).term() / slope.term())
    if atom.op is ops.spectral_norm:
        matrix = min((matrix, matrix.T), key=lambda m: only_matrix(scope, m.T * m) is None)
        scope.need(ops.le(0, bound), LINEAR)
    sides = (matrix.T * matrix, bound**2) if atom.op is ops.spectral_norm else (matrix, bound)
    way = -1 if is_least else 1
    scope.need(ops.loewner_le(*(sides[0], sides[1] * ops.identity(matrix.type.sizes[1]))[::way]), effort)
    rows, columns = matrix.type.sizes
    return lemma_at(scope, _LEMMAS[atom.op], A=matrix, c=bound, d=rows, m=rows, n=columns)


def _by_traces(scope: Scope, goal: Term, difference: Polynomial, effort: Effort) -> Theorem | None:
    """The difference is the trace of one matrix, in which what is no trace is shared out along the diagonal."""
    traces = [atom for atom in difference.atoms if atom.op is ops.trace]
    if len({x.args[0].type for x in traces}) != 1:
        return None
    type, matrix = traces[0].args[0].type, Polynomial()
    for key, coefficient in difference.items():
        own = next((x for x in traces if key.powers.get(x) == 1), None)
        inside = own.args[0] if own else ops.identity(type.sizes[0]) / type.sizes[0]
        matrix += scope.normal(inside).times(quotient(key, monomial({own: 1} if own else {}))).scaled(coefficient)
    order = scope.need(ops.loewner_le(*(side.term(type) for side in matrix.sides())), effort)
    scope.keep(logic.restated(scope, ops.is_semidefinite(matrix.term(type)), order))
    return logic.restated(scope, goal, scope.need(ops.le(0, ops.trace(matrix.term(type)))))


def by_definiteness(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """A determinant is not 0 if its matrix is positive definite."""
    if goal.args[0].op is not ops.det or not scope.attempt(ops.is_definite(goal.args[0].args[0]), effort):
        return None
    scope.keep(signs.by_signs(scope, ops.lt(0, goal.args[0])))
    return arithmetic.distinct(scope, goal, QUICK)


def by_neumann_series(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """A determinant is not 0 if its matrix is I less a small one."""
    if goal.args[0].op is not ops.det or scope.normal(matrix := goal.args[0].args[0]).get(UNIT) != 1:
        return None
    return next(filter(None, (maybe(near_identity, scope, matrix, by_rows=way) for way in (True, False))), None)


def by_congruence(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """A ⪯ B, from CAC ⪯ CBC for an invertible symmetric C."""
    if goal.op is not ops.loewner_le or at_work(scope, by_congruence):
        return None
    factors = [x for x in dict.fromkeys(_factors(scope, gap(scope, goal))) if x.type == goal.args[0].type]
    with counting(scope, by_congruence):
        return next(filter(None, (maybe(_between, scope, goal, factor, effort) for factor in factors[:2])), None)


def _between(scope: Scope, goal: Term, factor: Term, effort: Effort) -> Theorem | None:
    scope.require_defined(factor**-1), scope.need(ops.is_symmetric(factor))
    low, high = (
        side.term(factor.type) for side in scope.normal(factor * (goal.args[1] - goal.args[0]) * factor).sides()
    )
    scope.need(ops.loewner_le(low, high), effort)
    size = factor.type.sizes[0]
    return logic.restated(
        scope, goal, lemma_at(scope, "loewner.congruence", A=low, B=high, C=factor**-1, d=size, n=size)
    )


def _factors(scope: Scope, difference: Polynomial) -> Iterator[Term]:
    """What clears the inverses at both ends of a word, and the roots by which a known fact is whitened."""
    for word in difference.by_word():
        if word and word[0] is word[-1] and (factor := undoing(word[0])):
            yield factor
    present = letters_of(difference)
    for entry in general(scope):
        for part in closed_parts(entry.conclusion) if not entry.variables else ():
            if part.op is ops.matrix_power and part.args[0] in present:
                yield part
