"""Norms of vectors that can be written as sums, and forms in matrices whose norms are known."""

from collections.abc import Iterator

from audit.proving.kernel import Scope, Theorem
from audit.proving.normal.matrices import letters
from audit.proving.polynomials import Polynomial, monomial
from audit.proving.rules import logic
from audit.proving.rules.matrices import Product, submultiplicative
from audit.proving.rules.sums import least_bound
from audit.proving.tactics.common import LINEAR, QUICK, closed_parts, gap, maybe
from audit.proving.tactics.knowledge import general, lemma_at
from audit.proving.tactics.linear import ABOVE, Problem
from audit.proving.tactics.matrices import by_lemma_at
from audit.terms import ONE, Term, Type, matrix_type, ops

_TRIANGLES = {ops.norm: "triangle.plain", ops.weighted_norm: "triangle.weighted", ops.max_norm: "triangle.maximum"}


def from_norms(problem: Problem) -> None:
    scope, above = problem.scope, problem.needed(ABOVE)
    _from_known_norms(problem)
    equations = [theorem for theorem in problem.matrix_facts if theorem.formula.op is ops.eq]
    for norm in [term for term in problem.pool.terms if term.op in _TRIANGLES]:
        if not any(atom in above for key in maybe(scope.normal, norm) or () for atom in key.powers if atom.args):
            continue
        spellings = [norm]
        for equation in equations:
            if problem.once("equal norms", norm, equation) and (equal := maybe(_replaced, scope, norm, equation)):
                problem.add(equal)
                spellings = [equal.formula.args[1]]
        for spelt in spellings:
            vector = maybe(scope.normal, spelt.args[0])
            if vector and norm.op is ops.max_norm and problem.once("rows", spelt):
                for theorem in maybe(list, _through_rows(scope, vector, spelt.args[0].type)) or ():
                    problem.add(theorem)
            if vector and len(words := list(vector.by_word())) == 2 and problem.once("triangle", spelt):
                first, type = vector.where(key for key in vector if key.word == words[0]), spelt.args[0].type
                whole = spelt.with_args((first.term(type) + (vector - first).term(type), *spelt.args[1:]))
                problem.add(by_lemma_at(scope, _TRIANGLES[norm.op], 0, whole))


def _through_rows(scope: Scope, vector: Polynomial, type: Type) -> Iterator[Theorem]:
    """‖r + Px‖∞ ≤ ‖r‖∞ + ‖x‖∞, where the rows of P are no longer than 1, as those of a transition matrix are."""
    for matrix in dict.fromkeys(key.word[0] for key in vector if len(key.word) > 1):
        own = vector.where(key for key in vector if key.word[0] is matrix)
        rows, columns = matrix.type.sizes
        rest = Polynomial({monomial(key.powers, key.word[1:]): c for key, c in own.items()})
        x = rest.term(matrix_type(columns, ONE))
        bound = lemma_at(scope, "norms.rows", A=matrix, x=x, m=rows, d=columns)
        yield from (least_bound(scope, bound.formula.args[1].args[0], ONE, LINEAR), bound)
        yield lemma_at(scope, "triangle.maximum", x=(vector - own).term(type), y=matrix * x, d=rows)


def _from_known_norms(problem: Problem) -> None:
    """|x'My| ≤ ‖x‖ ‖M‖ ‖y‖, where something is stated of the norm of M and a word of M stands in a wanted form."""
    scope = problem.scope
    stated = [x for entry in general(scope) if not entry.variables for x in closed_parts(entry.conclusion)]
    forms = [letters(atom) for atom, distance in problem.atoms.items() if atom.op is ops.matmul and distance <= 2]
    for matrix in [x.args[0] for x in stated if x.op is ops.spectral_norm] if forms else ():
        for row, *middle, column in forms:
            words = (maybe(scope.normal, matrix) or Polynomial()).by_word()
            if middle and tuple(middle) in words and problem.once("form", row, matrix, column):
                product = Product(ONE, (row, matrix, column))
                problem.add(submultiplicative(scope, ops.absolute(row * matrix * column), [product]))


def _replaced(scope: Scope, norm: Term, equation: Theorem) -> Theorem | None:
    """The norm with its vector replaced, if the equation can be solved for that."""
    if equation.formula.args[0].type != norm.args[0].type:
        return None
    vector, difference = scope.normal(norm.args[0]), gap(scope, equation.formula)
    for way in (1, -1) if difference else ():
        if all(difference.get(key) == way * coefficient for key, coefficient in vector.items()):
            other = (vector - difference.scaled(way)).term(norm.args[0].type)
            scope.keep(logic.restated(scope, ops.eq(norm.args[0], other), equation))
            return logic.congruence(scope, norm, norm.with_args((other, *norm.args[1:])), QUICK)
    return None
