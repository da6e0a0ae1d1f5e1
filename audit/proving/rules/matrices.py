"""Symmetry, the Loewner order, equations between matrices, entries, and reduction to eigenvalues."""

from collections.abc import Sequence
from functools import reduce
from itertools import permutations
from typing import NamedTuple

from audit.proving.kernel import Effort, Failure, Scope, Theorem, rule
from audit.proving.normal.matrices import as_power, letters
from audit.proving.polynomials import Polynomial, Word, vanishes
from audit.proving.rules.signs import signed
from audit.terms import INTEGER, ONE, ZERO, Term, fresh, ops
from audit.terms.integration.arithmetic import plus, times

LOEWNER = (ops.loewner_le, ops.loewner_lt)
SIZES = (ops.absolute, ops.norm, ops.spectral_norm, ops.frobenius_norm)
_SCALAR_FUNCTIONS = {ops.matrix_exp: ops.exp, ops.matrix_log: ops.log}


def _difference(relation: Term) -> Term:
    low, high = relation.args
    return high if low.op is ops.zeros else high - low


@rule("matrices")
def symmetric(scope: Scope, theorem: Theorem, side: int) -> Term:
    """Of two matrices that are equal or in order, one is symmetric if the other is."""
    relation = scope.use(theorem)
    if relation.op not in (ops.eq, *LOEWNER):
        raise Failure("symmetric: not such a relation")
    scope.need(ops.is_symmetric(relation.args[1 - side]))
    return ops.is_symmetric(relation.args[side])


@rule("matrices")
def quadratic_form(scope: Scope, theorem: Theorem, x: Term) -> Term:
    relation = scope.use(theorem)
    if relation.op not in LOEWNER or not x.type.is_vector:
        raise Failure("quadratic_form: not an order between matrices")
    strict = relation.op is ops.loewner_lt and scope.holds(ops.ne(x, ops.zero_like(x)))
    return (ops.lt if strict else ops.le)(*(ZERO if side.op is ops.zeros else x.T * side * x for side in relation.args))


@rule("matrices", "comparing quadratic forms")
def by_quadratic_forms(scope: Scope, goal: Term, effort: Effort) -> Term:
    if goal.op not in LOEWNER:
        raise Failure("by_quadratic_forms: not an order between matrices")
    gap, strict = _difference(goal), goal.op is ops.loewner_lt
    scope.need(ops.is_symmetric(gap), min(effort, Effort.LINEAR))
    inner, x = scope.fix(ops.matrices(gap.type.sizes[0], 1))
    inner = inner.assuming(ops.ne(x, ops.zero_like(x))) if strict else inner
    inner.need(signed(x.T * gap * x, strict), effort)
    return goal


@rule("matrices")
def ordered_by_sum(scope: Scope, goal: Term, theorems: Sequence[Theorem]) -> Term:
    """The goal's difference is the sum of the theorems' differences. An equation serves as an order."""
    known = [scope.use(theorem) for theorem in theorems]
    if goal.op not in LOEWNER or any(
        k.op not in (ops.eq, *LOEWNER) or k.args[0].type != goal.args[0].type for k in known
    ):
        raise Failure("ordered_by_sum: not orders between matrices of one size")
    if goal.op is ops.loewner_lt and all(k.op is not ops.loewner_lt for k in known):
        raise Failure("ordered_by_sum: no order is strict")
    if not vanishes(
        Polynomial.sum([(scope.normal(_difference(goal)), -1), *((scope.normal(_difference(k)), 1) for k in known)])
    ):
        raise Failure("ordered_by_sum: the sum is not the goal")
    return goal


@rule("matrices")
def definite(scope: Scope, matrix: Term) -> Term:
    scope.need(ops.is_semidefinite(matrix)), scope.need(ops.ne(ops.det(matrix), 0))
    return ops.is_definite(matrix)


@rule("matrices", "since the difference has no length")
def coincide(scope: Scope, goal: Term, effort: Effort) -> Term:
    if goal.op is not ops.eq or not goal.args[0].type.is_vector:
        raise Failure("coincide: not an equation between vectors")
    scope.need(ops.le(ops.norm(_difference(goal)) ** 2, 0), effort)
    return goal


@rule("matrices", "by the Neumann series")
def near_identity(scope: Scope, matrix: Term, *, by_rows: bool) -> Term:
    """A matrix is invertible if it is less than 1 away from I, in the operator norm or in that of the largest row."""
    size = matrix.type.sizes[0]
    rest = scope.simplified(ops.identity(size) - matrix)
    inner, i = scope.fix(ops.positions(size))
    j = fresh("j", INTEGER, rest, i)
    row = ops.total(j, ops.positions(size), ops.absolute(ops.entry(rest, i, j)))
    (inner if by_rows else scope).need(ops.lt(row if by_rows else ops.spectral_norm(rest), 1), Effort.LINEAR)
    return ops.ne(ops.det(matrix), 0)


@rule("matrices", "multiplying by an invertible matrix")
def cancelled(scope: Scope, goal: Term, factor: Term, on_left: bool, effort: Effort) -> Term:
    if goal.op is not ops.eq:
        raise Failure("cancelled: not an equation")
    scope.need(ops.ne(ops.det(factor), 0))
    product = factor * _difference(goal) if on_left else _difference(goal) * factor
    scope.need(ops.eq(product, ops.zero_like(product)), effort)
    return goal


@rule("matrices")
def inverse_by_product(scope: Scope, matrix: Term, candidate: Term) -> Term:
    scope.need(ops.eq(matrix * candidate, ops.identity(matrix.type.sizes[0])))
    return scope.vouch(ops.eq(ops.inverse(matrix), candidate))


@rule("matrices")
def transformed(scope: Scope, theorem: Theorem, left: Term | None, right: Term | None) -> Term:
    """Both sides of an equation, multiplied on the left and on the right."""
    equation = scope.use(theorem)
    if equation.op is not ops.eq:
        raise Failure("transformed: not an equation")
    return ops.eq(*(reduce(Term.__mul__, filter(None, (left, side, right))) for side in equation.args))


class Product(NamedTuple):
    scale: Term
    factors: tuple[Term, ...]
    in_frobenius: int | None = None  # the place of a factor that is measured in the Frobenius norm

    @property
    def size(self) -> Term:
        """At least its operator norm; with a factor in the Frobenius norm, at least that norm."""
        sizes = (_size(x, in_frobenius=place == self.in_frobenius) for place, x in enumerate(self.factors))
        return times(ops.absolute(self.scale), *sizes)


def _size(matrix: Term, *, in_frobenius: bool) -> Term:
    matrix = matrix.args[0] if matrix.op is ops.transpose else matrix
    return (ops.norm if matrix.type.is_vector else ops.frobenius_norm if in_frobenius else ops.spectral_norm)(matrix)


@rule("matrices", "by the triangle inequality, and since the norm of a product is at most the product of the norms")
def submultiplicative(scope: Scope, whole: Term, products: Sequence[Product]) -> Term:
    """A bound on the size of a sum of products, or on a number that is one."""
    if whole.op is ops.frobenius_norm and any(x.in_frobenius not in range(len(x.factors)) for x in products):
        raise Failure("submultiplicative: one factor must keep the Frobenius norm")
    inside = whole.args[0] if whole.op in SIZES else whole
    scope.need(ops.eq(inside, plus(*(x.scale * reduce(ops.matmul, x.factors) for x in products))))
    return ops.le(whole, plus(*(x.size for x in products)))


@rule("matrices", "entry by entry")
def entrywise(scope: Scope, goal: Term, effort: Effort) -> Term:
    if goal.op is not ops.eq or goal.args[0].type.kind != "matrix":
        raise Failure("entrywise: not an equation between matrices")
    scope.require_defined(goal)
    indices = []
    for size in goal.args[0].type.sizes:
        scope, index = (scope, ONE) if size is ONE else scope.fix(ops.positions(size))
        indices.append(index)
    scope.need(ops.eq(*(ops.entry(side, *indices) for side in goal.args)), effort)
    return goal


@rule("matrices")
def in_entries(scope: Scope, term: Term) -> Term:
    """An inner product or a trace as a sum of entries; a small determinant by Leibniz's formula."""
    i = fresh("i", INTEGER, term)
    match term:
        case Term(ops.matmul, (row, column)) if term.type.is_scalar:
            summand = ops.entry(row, 1, i) * ops.entry(column, i, 1)
            return ops.eq(term, ops.total(i, ops.positions(column.type.sizes[0]), summand))
        case Term(ops.trace, (a,)):
            return ops.eq(term, ops.total(i, ops.positions(a.type.sizes[0]), ops.entry(a, i, i)))
        case Term(ops.det, (Term(ops.diagonal, (x,)),)):
            return ops.eq(term, ops.over_entries(ops.product, x, lambda y: y))
        case Term(ops.det, (a,)) if a.type.sizes[0].is_number and (size := int(a.type.sizes[0].rational)) <= 3:
            total = ZERO
            for order in permutations(range(1, size + 1)):
                swaps = sum(x > y for place, x in enumerate(order) for y in order[place:])
                total += reduce(ops.mul, (ops.entry(a, *pair) for pair in enumerate(order, 1)), (-1) ** swaps * ONE)
            return ops.eq(term, total)
    raise Failure("in_entries: no formula in entries")


def at_eigenvalue(scope: Scope, function: Term, matrix: Term, value: Term) -> Term:
    """f(value), where `function` is f(matrix)."""

    own = letters(matrix)

    def of_word(word: Word) -> list[Term]:
        if word[: len(own)] == own:
            return [value, *of_word(word[len(own) :])]
        return [of_letter(word[0]), *of_word(word[1:])] if word else []

    def of_letter(letter: Term) -> Term:
        base, exponent = as_power(letter)
        if base is letter and letter.op is ops.matrix_power and letter.args[1].type == INTEGER:
            return at_eigenvalue(scope, letter.args[0], matrix, value) ** letter.args[1]
        if base is letter and letter.op not in _SCALAR_FUNCTIONS:
            raise Failure("not a function of the one matrix")
        inside = at_eigenvalue(scope, letter.args[0], matrix, value)
        return _SCALAR_FUNCTIONS[letter.op](inside) if base is letter else inside**exponent

    parts = scope.normal(function).by_word().items()
    return reduce(ops.add, (reduce(ops.mul, of_word(word), scale.term()) for word, scale in parts), ZERO)


@rule("matrices", "by the spectral theorem")
def spectral(scope: Scope, term: Term, matrix: Term) -> Term:
    """A trace, determinant, norm, extreme eigenvalue or order of functions of one matrix, by its eigenvalues."""
    scope.need(ops.is_symmetric(matrix)), scope.require_defined(term)
    if term.args[0].type != matrix.type:
        raise Failure("spectral: another size")
    i, positions = fresh("i", INTEGER, term, matrix), ops.positions(matrix.type.sizes[0])
    values = [at_eigenvalue(scope, operand, matrix, ops.eigenvalue(matrix, i)) for operand in term.args]
    if term.op in (*LOEWNER, ops.eq):
        relation = {ops.loewner_le: ops.le, ops.loewner_lt: ops.lt, ops.eq: ops.eq}[term.op]
        return scope.vouch(ops.iff(term, ops.forall(i, positions, relation(*values))))
    binder = {
        ops.trace: ops.total, ops.nuclear_norm: ops.total, ops.det: ops.product,
        ops.lambda_max: ops.maximum, ops.spectral_norm: ops.maximum, ops.lambda_min: ops.minimum,
    }.get(term.op)  # fmt: skip
    if binder is None:
        raise Failure("spectral: not a function of the eigenvalues")
    body = ops.absolute(values[0]) if term.op in (ops.spectral_norm, ops.nuclear_norm) else values[0]
    return scope.vouch(ops.eq(term, binder(i, positions, body)))
