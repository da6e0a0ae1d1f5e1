"""Goals that are easier as orders between other matrices."""

from collections.abc import Iterator

from audit.proving.kernel import Effort, Scope, Theorem
from audit.proving.normal.matrices import as_power
from audit.proving.polynomials import Polynomial, monomial
from audit.proving.rules import logic
from audit.proving.tactics.common import LINEAR, QUICK, at_work, closed_parts, counting, gap, maybe
from audit.proving.tactics.knowledge import general, instance, lemma_entry
from audit.proving.tactics.matrices import by_lemma_at, letters_of, only_matrix
from audit.proving.tactics.replacing import concluded
from audit.terms import Term, ops


def by_gram_matrix(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """‖M‖ ≤ c, from M'M ⪯ c²I."""
    difference = gap(scope, goal)
    norms = [atom for atom in difference.atoms if atom.op is ops.spectral_norm]
    if goal.op is not ops.le or len(norms) != 1 or at_work(scope, by_gram_matrix):
        return None
    own = difference.where(key for key in difference if norms[0] in key.powers)
    slope = own.times(monomial({norms[0]: -1}))
    matrix, bound = norms[0].args[0], (own - difference).term() / slope.term()
    if norms[0] in slope.atoms or not scope.attempt(ops.lt(slope.term(), 0)):
        return None
    with counting(scope, by_gram_matrix):
        bound = scope.simplified(bound)
        matrix = min((matrix, matrix.T), key=lambda m: only_matrix(scope, m.T * m) is None)
        scope.need(ops.le(0, bound), LINEAR)
        scope.need(ops.loewner_le(matrix.T * matrix, bound**2 * ops.identity(matrix.type.sizes[1])), effort)
    found = by_lemma_at(scope, "operator_norm.bounded", None, ops.le(ops.spectral_norm(matrix), bound))
    return found and concluded(scope, goal, found)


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
    entry, size = lemma_entry("loewner.congruence"), factor.type.sizes[0]
    values = {"A": low, "B": high, "C": factor**-1, "d": size, "n": size}
    found = instance(scope, entry, {x: values[x.name] for x in entry.variables}, QUICK)
    return found and logic.restated(scope, goal, found)


def _factors(scope: Scope, difference: Polynomial) -> Iterator[Term]:
    """What clears the inverses at both ends of a word, and the roots by which a known fact is whitened."""
    for word in difference.by_word():
        if word and word[0] is word[-1] and (power := as_power(word[0]))[1] < 0:
            yield power[0] if power[1] == -1 else ops.matrix_power(power[0], -power[1])
    present = letters_of(difference)
    for entry in general(scope):
        for part in closed_parts(entry.conclusion) if not entry.variables else ():
            if part.op is ops.matrix_power and part.args[0] in present:
                yield part
