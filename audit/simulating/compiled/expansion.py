"""Terms multiplied out with their definitions unfolded, so that two spellings of one quantity are the same term."""

from collections import Counter
from fractions import Fraction
from functools import reduce
from itertools import count
from operator import mul

from audit.claims import Context
from audit.terms import INTEGER, ONE, ZERO, Term, fresh, number, ops, ordered, symbol

Monomial = tuple[tuple[Term, ...], tuple[Term, ...]]  # scalar factors, in a fixed order; then matrices
Polynomial = dict[Monomial, Fraction]
_MOST_MONOMIALS = 400
_SIZED = ops.identity, ops.zeros, ops.ones, ops.matrices  # their operands are part of their type


class NotCovered(Exception):
    """The compiled loop does not implement this process."""


def _atom(term: Term) -> Polynomial:
    return {((term,), ()) if term.type.is_scalar else ((), (term,)): Fraction(1)}


def _sum(*polynomials: Polynomial) -> Polynomial:
    total: Counter[Monomial] = Counter()
    for polynomial in polynomials:
        total.update(polynomial)
    if len(total) > _MOST_MONOMIALS:
        raise NotCovered
    return {monomial: Fraction(coefficient) for monomial, coefficient in total.items() if coefficient}


def _variable_of(binder: Term) -> Term:
    """A fresh variable whose name, by which factors are ordered, does not depend on how the body is spelt."""
    variables = (symbol("x", binder.args[0].type, f"expansion {depth}") for depth in count())
    return next(variable for variable in variables if variable not in binder.free)


def _product(*factors: Term) -> Term:
    return reduce(mul, [factor for factor in factors if factor is not ONE] or [ONE])


def assemble(polynomial: Polynomial) -> Term:
    """The polynomial as a term."""
    products = [_product(number(factor), *scalars, *word) for (scalars, word), factor in polynomial.items()]
    return reduce(ops.add, ordered(products)) if products else ZERO


class Expander:
    """Expands terms of one context. The symbols in `folded` are left as they are."""

    def __init__(self, context: Context, folded: frozenset[Term]) -> None:
        self._context, self._folded = context, folded
        self._known: dict[Term, Polynomial] = {}
        self._opening: set[Term] = set()

    def same(self, left: Term, right: Term) -> bool:
        return self.expand(left) == self.expand(right)

    def canonical(self, term: Term) -> Term:
        if term.type.is_scalar or term.type.kind == "matrix":
            polynomial = self.expand(term)
            return assemble(polynomial) if polynomial else ops.zero_like(term)
        return self.canonical(opened) if (opened := self.unfold(term)) else self._with_canonical_parts(term)

    def unfold(self, use: Term) -> Term | None:
        """One level of a definition. A recursion x_t = x_{t-1} + f_t becomes x_0 + Σ f_s."""
        declaration, body = self._context.declaration_of(use), self._context.unfold(use)
        if declaration is None or body is None or declaration.symbol in self._folded:
            return None
        family = declaration.symbol
        if family not in body.free:
            return body
        index = fresh("s", INTEGER, use)
        match declaration.body_at(*[index] * len(use.args[1:])):
            case Term(ops.if_else, (test, start, step)) if test is ops.eq(index, 0) and index not in start.free:
                increment = Expander(self._context, self._folded | {family}).canonical(step - family(index - 1))
                if family not in increment.free | start.free:
                    return start + ops.total(index, ops.integer_range(1, use.args[1]), increment)
        raise NotCovered

    def expand(self, term: Term) -> Polynomial:
        if term not in self._known:
            self._known[term] = self._expand(term)
        return self._known[term]

    def _expand(self, term: Term) -> Polynomial:
        match term:
            case Term() if term.is_number:
                return _sum({((), ()): term.rational})
            case Term(ops.add, parts):
                return _sum(*map(self.expand, parts))
            case Term(ops.neg, (x,)):
                return self.expand(-1 * x)
            case Term(ops.mul | ops.matmul, (x, y)):
                right = self.expand(y).items()
                return _sum(*({self._join(m, n): c * d for n, d in right} for m, c in self.expand(x).items()))
            case Term(ops.div, (x, y)) if x is not ONE:
                return self.expand(1 / y * x)
            case Term(ops.transpose, (x,)):
                return _sum(*({(m[0], self._transposed(m[1])): c} for m, c in self.expand(x).items()))
            case Term(ops.total, (_, domain, _)):
                if self.canonical(domain) is ops.integer_range(1, 0):
                    return {}
                index = _variable_of(term)
                summands = self.expand(term.at(index)).items()
                return _sum(*({self._summed(m, index, self.canonical(domain)): c} for m, c in summands))
            case Term(ops.weighted_norm | ops.norm, parts) if term.op.meaning:
                return self.expand(term.op.meaning(*parts))
        if (opened := self.unfold(term)) is None:
            return _atom(self._with_canonical_parts(term))
        head = term.args[0] if term.args else term
        if head in self._opening and self._context.is_recursive(head):
            raise NotCovered
        self._opening.add(head)
        polynomial = self.expand(opened)
        self._opening.discard(head)
        return polynomial

    def _with_canonical_parts(self, term: Term) -> Term:
        if term.op in _SIZED:
            return term
        if not term.op.binds:
            return term.with_args([self.canonical(part) for part in term.args])
        variable = _variable_of(term)
        return term.op(variable, self.canonical(term.args[1]), self.canonical(term.at(variable)))

    def _transposed(self, word: tuple[Term, ...]) -> tuple[Term, ...]:
        def turned(matrix: Term) -> Term:
            if matrix.op is ops.transpose:
                return matrix.args[0]
            if matrix.op is ops.inverse:
                return ops.inverse(self.canonical(matrix.args[0].T))
            if matrix.op is ops.total:
                variable = _variable_of(matrix)
                return ops.total(variable, matrix.args[1], self.canonical(matrix.at(variable).T))
            return matrix if matrix.op is ops.identity or self._is_symmetric(matrix) else matrix.T

        return tuple(turned(matrix) for matrix in reversed(word))

    def _is_symmetric(self, matrix: Term) -> bool:
        declaration = self._context.declaration_of(matrix)
        cones = ops.symmetric_matrices, ops.semidefinite_matrices, ops.definite_matrices
        return declaration is not None and declaration.body.op in cones

    def _join(self, left: Monomial, right: Monomial) -> Monomial:
        """A product. A stretch of matrices from a row to a column is a number, and is the same read backwards."""
        scalars, word = [*left[0], *right[0]], list[Term]()
        for matrix in (*left[1], *right[1]):
            word.append(matrix)
            rows = [place for place, factor in enumerate(word) if factor.type.sizes[0] is ONE]
            if rows and matrix.type.is_vector:
                stretch, word = tuple(word[rows[-1] :]), word[: rows[-1]]
                stretch = tuple(factor for factor in stretch if factor.op is not ops.identity)
                scalars.append(ordered(reduce(mul, way) for way in (stretch, self._transposed(stretch)))[0])
        return tuple(ordered(scalars)), tuple([m for m in word if m.op is not ops.identity] or word[:1])

    def _summed(self, monomial: Monomial, index: Term, domain: Term) -> Monomial:
        inside = [factor for factor in monomial[0] if index in factor.free]
        outside = tuple(factor for factor in monomial[0] if index not in factor.free)
        [total] = _atom(ops.total(index, domain, _product(*inside, *monomial[1])))
        return self._join((outside, ()), total)
