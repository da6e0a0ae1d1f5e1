"""Goals about matrices, and the scalar facts that follow from relations between matrices."""

from collections.abc import Iterator
from functools import reduce
from itertools import combinations

from audit.proving.kernel import Effort, Scope, Theorem
from audit.proving.normal.matrices import as_power, is_row, is_square, letters
from audit.proving.polynomials import Polynomial, Word, monomial, quotient
from audit.proving.rules import logic, matrices, signs
from audit.proving.rules.matrices import LOEWNER
from audit.proving.rules.signs import signed
from audit.proving.tactics.common import LINEAR, QUICK, closed_parts, deep_atoms, gap, maybe, noted
from audit.proving.tactics.definitions import is_plain, is_stepwise
from audit.proving.tactics.knowledge import Pool, entries_of, general, instance, instances_at, lemma_entry, nearby
from audit.proving.tactics.linear import Problem
from audit.proving.tactics.matching import Matcher, turned
from audit.proving.tactics.replacing import given
from audit.proving.tactics.summing import termwise
from audit.terms import Term, Type, operators_in, ops
from audit.terms.integration.arithmetic import replaced

_SPECTRAL = (ops.trace, ops.det, ops.lambda_max, ops.lambda_min, ops.spectral_norm, ops.nuclear_norm)
_FUNCTIONS = (ops.inverse, ops.matrix_power, ops.matrix_exp, ops.matrix_log)


def grouped(matrix: Polynomial, type: Type) -> Term:
    """The matrix as a sum of words, each with its whole coefficient, so that the sign rules see each."""
    parts = []
    for word, scale in matrix.by_word().items():
        product = Polynomial.word(word).term(type)
        parts.append(product if scale.value == 1 else ops.mul(scale.term(), product))
    return reduce(ops.add, parts) if parts else ops.zeros(*type.sizes)


def letters_of(matrix: Polynomial) -> list[Term]:
    return list(dict.fromkeys(letter for key in matrix for letter in key.word))


@noted
def _relations(scope: Scope, letter: Term, effort: Effort) -> list[Theorem]:
    """The known orders and equations that mention a matrix, and its definition."""
    found = []
    if is_plain(scope.context, letter) or is_stepwise(scope.context, letter):
        equation = maybe(logic.definition, scope, letter)
        if equation and all(x.op is not ops.if_else for x in letters_of(scope.normal(equation.formula.args[1]))):
            found.append(equation)
    for entry in nearby(scope, letter):
        conclusion = entry.conclusion
        if conclusion.op not in (*LOEWNER, ops.eq) or conclusion.args[0].type.kind != "matrix":
            continue
        may_bear = entry.variables or any(not x.type.is_scalar for x in letter.free & entry.symbols)
        if may_bear and (effort or not entry.costly):
            found += instances_at(scope, entry, Pool([letter]), effort)
    return [theorem for theorem in found if theorem and letter in closed_parts(theorem.formula)]


def relations(scope: Scope, letter: Term, effort: Effort) -> list[Theorem]:
    return _relations(scope, letter, min(effort, LINEAR)) or []


def symmetry(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """Of a matrix that has no structure of its own."""
    matrix = goal.args[1]
    for theorem in relations(scope, matrix, effort):
        if theorem.formula is goal:
            return theorem
        for side in (0, 1):
            if theorem.formula.args[side] is matrix and (found := maybe(matrices.symmetric, scope, theorem, side)):
                return found
    return None


def order_by_parts(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """The difference is a sum of known differences and of matrices that are semidefinite on their face."""
    difference, type = gap(scope, goal), goal.args[0].type
    known = [
        t
        for letter in letters_of(difference)
        for t in relations(scope, letter, effort)
        if t.formula.args[0].type == type
    ]
    known = list(dict.fromkeys(known))[:8]
    signed_ways = [
        *known,
        *(scope.keep(logic.restated(scope, ops.eq(*t.formula.args[::-1]), t)) for t in known if t.formula.op is ops.eq),
    ]
    for count in range(3):
        for chosen in combinations(signed_ways, count):
            gaps = [gap(scope, theorem.formula) for theorem in chosen]
            if not all(any(key in difference and c * difference[key] > 0 for key, c in part.items()) for part in gaps):
                continue
            strict = goal.op is ops.loewner_lt and all(theorem.formula.op is not ops.loewner_lt for theorem in chosen)
            rest = signed(grouped(Polynomial.sum([(difference, 1), *((part, -1) for part in gaps)]), type), strict)
            if rest is not goal and (
                found := maybe(signs.by_signs, scope, rest)
                or (count and _is_letter(rest.args[1]) and scope.attempt(rest))
            ):
                return matrices.ordered_by_sum(scope, goal, [*chosen, found])
    return None


def _is_letter(term: Term) -> bool:
    return term.is_symbol or term.op is ops.apply


def definite_by_determinant(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    claimed = signs.sign_claimed(goal)
    return matrices.definite(scope, claimed[0]) if claimed and claimed[1] else None


def cancel_inverses(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """Multiply an equation by the matrices whose inverses begin or end its words."""
    difference = gap(scope, goal)
    whole = difference.term(goal.args[0].type)
    for end in (0, -1) if goal.size < 400 else ():
        for factor in filter(None, (undoing(word[end]) for word in difference.by_word() if word)):
            is_simpler = _inverses(scope.normal(whole * factor if end else factor * whole)) < _inverses(difference)
            if is_simpler and (found := maybe(matrices.cancelled, scope, goal, factor, end == 0, effort)):
                return found
    return None


def undoing(letter: Term) -> Term | None:
    """The inverse of a negative power."""
    base, exponent = as_power(letter)
    return None if exponent > 0 else base if exponent == -1 else ops.matrix_power(base, -exponent)


def _inverses(matrix: Polynomial) -> int:
    return sum(letter.size for letter in letters_of(matrix) if as_power(letter)[1] < 0)


def only_matrix(scope: Scope, *terms: Term) -> Term | None:
    """The one matrix that the terms are functions of."""

    def bases(matrix: Polynomial) -> Iterator[Term]:
        for letter in letters_of(matrix):
            yield from bases(scope.normal(letter.args[0])) if letter.op in _FUNCTIONS else [letter]

    found = list(dict.fromkeys(base for term in terms for base in bases(scope.normal(term))))
    if len(found) == 2 and turned(found[0]) is found[1]:  # X'X or XX'
        return found[0] * found[1] if not any(x.type.is_vector for x in found) else None
    return found[0] if len(found) == 1 and is_square(found[0]) else None


def by_eigenvalues(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    if not (matrix := only_matrix(scope, *goal.args)):
        return None
    entry = next(e for e in entries_of(scope, matrices.spectral(scope, goal, matrix)) if e.conclusion is goal)
    each = entry.clause.conditions[0]
    inner, i = scope.fix(each.args[1])
    known = [theorem for theorem in _eigenvalue_bounds(inner, ops.eigenvalue(matrix, i)) or () if theorem]
    inner.keep(given(inner, each.at(i), known, effort))
    return instance(scope, entry, {}, QUICK)


def by_order(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """A goal that is linear in forms x'f(A)x, for one vector x and one matrix A, as an order between matrices."""
    forms = {key: [atom for atom in key.powers if atom.op is ops.matmul] for key in gap(scope, goal)}
    if goal.op is not ops.le or any(len(found) != 1 or key.powers[found[0]] != 1 for key, found in forms.items()):
        return None
    words = {key: letters(found[0]) for key, found in forms.items()}
    ends = {end for word in words.values() for end in (turned(word[0]), word[-1])}
    if len(ends) != 1:
        return None
    (x,), parts = ends, []
    for key, coefficient in gap(scope, goal).items():
        scale = Polynomial({quotient(key, monomial({forms[key][0]: 1})): coefficient}).term()
        parts.append(scale * reduce(ops.matmul, words[key][1:-1], ops.identity(x.type.sizes[0])))
    order = by_eigenvalues(scope, signed(reduce(ops.add, parts), False), effort)
    return order and logic.restated(scope, goal, matrices.quadratic_form(scope, order, x))


def by_spectrum(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """Write a goal about functions of one symmetric matrix in its eigenvalues, and start afresh."""
    difference = gap(scope, goal)
    atoms = [x for x in dict.fromkeys(deep_atoms(scope, difference)) if x.op in _SPECTRAL]
    matrix = only_matrix(scope, *(x.args[0] for x in atoms)) if atoms else None
    if not matrix or all(x.args[0] is matrix for x in atoms) or ops.eigenvalue in operators_in(goal):
        return None
    equations = [matrices.spectral(scope, atom, matrix) for atom in atoms]
    rest = goal.op(*(side.term() for side in difference.sides()))
    for equation in equations:
        rest = replaced(rest, *equation.formula.args)
    scope.require_defined(rest, LINEAR)
    found = maybe(termwise, scope, rest, effort) or scope.need(rest, effort)
    return given(scope, goal, [found, *equations], LINEAR)


def from_eigenvalues(problem: Problem) -> None:
    """Traces, determinants and norms of functions of one symmetric matrix, and what orders say of its eigenvalues."""
    scope = problem.scope
    for atom, distance in list(problem.atoms.items()):
        if (
            atom.op in _SPECTRAL
            and distance <= 3
            and problem.once("spectral", atom)
            and (matrix := only_matrix(scope, atom.args[0]))
        ):
            problem.add(maybe(matrices.spectral, scope, atom, matrix))
    from_known_orders(problem)


def from_known_orders(problem: Problem) -> None:
    scope = problem.scope
    for atom in list(problem.atoms):
        if atom.op is ops.eigenvalue and problem.once("eigenvalue", atom):
            for theorem in _eigenvalue_bounds(scope, atom) or ():
                problem.add(theorem)


@noted
def _eigenvalue_bounds(scope: Scope, eigenvalue: Term) -> list[Theorem | None]:
    matrix, found = eigenvalue.args[0], []
    for known in relations(scope, matrix, LINEAR):
        if only_matrix(scope, *known.formula.args) is matrix and (
            both := maybe(matrices.spectral, scope, known.formula, matrix)
        ):
            scope.keep(known)
            for entry in entries_of(scope, both):
                if len(entry.variables) == 1:
                    found.append(instance(scope, entry, {entry.variables[0]: eigenvalue.args[1]}, QUICK))
    norm = ops.spectral_norm(matrix)
    if any(norm in closed_parts(entry.conclusion) for entry in general(scope)):
        found.append(by_lemma_at(scope, "operator_norm.eigenvalue", 0, ops.absolute(eigenvalue)))
    return found


def by_lemma_at(scope: Scope, name: str, pattern_of: int | None, term: Term) -> Theorem | None:
    """A named lemma, at the values for which one side of its conclusion, or all of it, is the term."""
    entry = lemma_entry(name)
    pattern = entry.conclusion if pattern_of is None else entry.conclusion.args[pattern_of]
    values = next(Matcher(scope, entry.variables).matches(pattern, term, {}), None)
    return (values and instance(scope, entry, values, QUICK)) or None


@noted
def orders_on(scope: Scope, letter: Term) -> list[Theorem]:
    """Bounds on a matrix in the Loewner order: known ones, parts of a sum, and their inverses."""
    found = [theorem for theorem in relations(scope, letter, LINEAR) if theorem.formula.op in LOEWNER]
    whole = scope.normal(scope.context.unfold(letter) or letter) if letter.op is not ops.inverse else Polynomial()
    if len(words := whole.by_word()) > 1:
        for word in list(words)[:2]:
            part = whole.where(key for key in whole if key.word == word).term(letter.type)
            found += filter(None, [scope.attempt(ops.loewner_le(part, letter))])
    if letter.op is ops.inverse:
        for theorem in orders_on(scope, letter.args[0]) or ():
            low, high = theorem.formula.args
            if letter.args[0] in (low, high) and low.op is not ops.zeros:
                scope.keep(theorem)
                found += filter(None, [by_lemma_at(scope, "loewner.inverse", None, ops.loewner_le(high**-1, low**-1))])
    return found


def from_matrix_facts(problem: Problem) -> None:
    """Orders become inequalities between quadratic forms, and equations are multiplied into scalar products."""
    scope = problem.scope
    products = [atom for atom, distance in problem.atoms.items() if atom.op is ops.matmul and distance <= 5]
    inside = [letter for atom in products for letter in letters(atom)[1:-1]]
    inside += [x for atom in problem.atoms if atom.op in _SPECTRAL for x in letters_of(scope.normal(atom.args[0]))]
    for letter in dict.fromkeys(inside):
        if is_square(letter) and problem.once("orders", letter):
            for theorem in orders_on(scope, letter) or ():
                problem.add(theorem)
    forms = [
        term
        for term in problem.pool.terms
        if term.op in (ops.norm, ops.weighted_norm) and problem.pool.terms[term] <= 5
    ]
    vectors = list(dict.fromkeys(term.args[0] for term in forms))[:8]
    for theorem in problem.matrix_facts:
        low, high = theorem.formula.args
        if theorem.formula.op in LOEWNER:
            for x in vectors if low.op is not ops.zeros or not _is_letter(high) else ():
                if x.type.sizes[0] is low.type.sizes[0] and problem.once(theorem, x):
                    problem.add(maybe(matrices.quadratic_form, scope, theorem, x))
            continue
        for atom in products:
            if problem.once(theorem, atom):
                for left, right in _completions(scope, theorem.formula, letters(atom)):
                    problem.add(maybe(matrices.transformed, scope, theorem, left, right))
    for a, b in combinations([term for term in forms if term.op is ops.weighted_norm][:5], 2):
        for low, high in ((a, b), (b, a)) if a.args[0] is b.args[0] and problem.once("weights", a, b) else ():
            problem.add(scope.attempt(ops.loewner_le(low.args[1], high.args[1])))


def _completions(scope: Scope, equation: Term, word: Word) -> Iterator[tuple[Term | None, Term | None]]:
    """What stands to the left and to the right of a word of the equation, in a scalar product or in its transpose."""
    for spelling in dict.fromkeys((word, tuple(map(turned, reversed(word))))):
        for part in (maybe(gap, scope, equation) or Polynomial()).by_word():
            for start in range(len(spelling)) if part else ():
                if spelling[start : start + len(part)] == part:
                    sides = spelling[:start], spelling[start + len(part) :]
                    yield tuple(reduce(ops.matmul, side) if side else None for side in sides)  # type: ignore[misc]


def rank_one_rewrite(scope: Scope, atom: Term) -> Theorem | None:
    """det(M + uv') by the determinant lemma, and its inverse by the Sherman–Morrison formula."""
    matrix, type = scope.normal(atom.args[0]), atom.args[0].type
    outer = {}
    for word, scale in matrix.by_word().items():
        if cut := next((place for place, letter in enumerate(word) if is_row(letter)), 0):
            outer[word[:cut], word[cut:]] = scale
    if not outer:
        return None
    (column, row), pivot = list(outer.items())[-1]
    u = Polynomial.sum((scale * Polynomial.word(c), 1) for (c, r), scale in outer.items() if r == row)
    v = Polynomial.sum((scale * Polynomial.word(r), 1) for (c, r), scale in outer.items() if c == column)
    left = u.term(column[-1].type._replace(sizes=(type.sizes[0], column[-1].type.sizes[1])))
    right = reduce(ops.matmul, row) if len(v) == len(pivot) else v.term(left.T.type) / pivot.term()
    rest = (matrix - scope.normal(left * right)).term(type)
    if rest.op is ops.zeros or not scope.attempt(ops.ne(ops.det(rest), 0)):
        return None
    if atom.op is ops.det:
        return by_lemma_at(scope, "determinant_lemma.rank_one", 0, ops.det(rest + left * turned(right).T))
    inverse = rest**-1
    candidate = inverse - inverse * left * right * inverse / (1 + right * inverse * left)
    scope.attempt(ops.ne(ops.det(atom.args[0]), 0))
    return matrices.inverse_by_product(scope, atom.args[0], candidate)
