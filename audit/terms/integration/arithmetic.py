"""Building terms without clutter. Each result equals the plain term wherever that one is defined."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, reduce

from audit.terms import ops
from audit.terms.core import (
    ONE,
    ZERO,
    Operand,
    Operator,
    Term,
    fresh,
    is_bound,
    number,
    operators_in,
    rewrite,
    subterms,
)

HALF = number(Fraction(1, 2))
# Stands for an integral that diverges: it has no value, and nothing else is written this way.
DIVERGENT = ops.log(ops.div(ZERO, ONE))


class NoClosedForm(Exception):
    """The term is not of a kind that has a formula here."""


def _term(x: Operand) -> Term:
    return x if isinstance(x, Term) else number(x)


def _is_zero(x: Term) -> bool:
    return x is ZERO or x.op is ops.zeros


def _add(a: Term, b: Term) -> Term:
    if a.is_number and b.is_number:
        return number(a.rational + b.rational)
    if a is negative(b) and DIVERGENT not in subterms(a) and not mentions(a, *ops.AVERAGES, ops.integral):
        return ops.zero_like(a)
    return b if _is_zero(a) else a if _is_zero(b) else a + b


def _multiply(a: Term, b: Term) -> Term:
    if a.is_number and b.is_number:
        return number(a.rational * b.rational)
    if _is_zero(a) or _is_zero(b):
        return ops.zero_like(a * b)
    if a is ONE or (a.op is ops.identity and not b.type.is_scalar):
        return b
    if b is ONE or (b.op is ops.identity and not a.type.is_scalar):
        return a
    return negative(b) if a is -ONE else negative(a) if b is -ONE else a * b


def plus(*terms: Operand) -> Term:
    return reduce(_add, map(_term, terms), ZERO)


def times(*factors: Operand) -> Term:
    return reduce(_multiply, map(_term, factors), ONE)


def negative(x: Term) -> Term:
    return x.args[0] if x.op is ops.neg else x if _is_zero(x) else -x


def minus(a: Operand, b: Operand) -> Term:
    return plus(a, negative(_term(b)))


def over(a: Operand, b: Operand) -> Term:
    a, b = _term(a), _term(b)
    return times(1 / b.rational, a) if b.is_number and b.rational else a if _is_zero(a) else a / b


def raised(base: Term, exponent: Operand) -> Term:
    exponent = _term(exponent)
    if exponent is ZERO or base is ONE:
        return ONE
    if base.is_number and is_natural(exponent) and exponent.rational < 100:
        return number(base.rational ** int(exponent.rational))
    return base if exponent is ONE else ops.power(base, exponent)


def exponential(x: Term) -> Term:
    return ONE if x is ZERO else ops.exp(x)


def transposed(x: Term) -> Term:
    return x.args[0] if x.op is ops.transpose else x if x.op is ops.identity else x.T


def is_natural(x: Term) -> bool:
    return x.is_number and x.rational >= 0 and x.rational.denominator == 1


_TIDY: dict[object, Callable[..., Term]] = {
    ops.add: plus, ops.neg: negative, ops.mul: times, ops.matmul: times, ops.div: over, ops.power: raised,
    ops.exp: exponential,
}  # fmt: skip


def tidy(term: Term) -> Term:
    """With arithmetic on numbers carried out, and sums with 0 and products with 0 or 1 shortened."""
    return rewrite(term, lambda node: _TIDY[node.op](*node.args) if node.op in _TIDY else node)


def mentions(term: Term, *operators: Operator) -> bool:
    return not operators_in(term).isdisjoint(operators)


def replaced(term: Term, old: Term, new: Term) -> Term:
    """With `new` for each occurrence of a subterm, except under P and E, which bind the draws in them."""
    if any(map(is_bound, old.free)):
        raise NoClosedForm

    @cache
    def visit(node: Term) -> Term:
        if node is old or node.op in ops.AVERAGES or not old.free <= node.free:
            return new if node is old else node
        if not node.op.binds:
            return node.with_args(map(visit, node.args))
        variable = fresh("x", node.args[0].type, node, new)
        return node.op(variable, visit(node.args[1]), visit(node.at(variable)))

    return visit(term)


def _unknown(_: Term) -> None:
    return None


@dataclass(frozen=True)
class Cases:
    """Builds terms by cases, and leaves out the cases that the caller can rule out."""

    truth: Callable[[Term], bool | None] = _unknown  # of a formula, where the caller knows it
    integer: Callable[[Term], int | None] = _unknown  # the value of a size or an index, where the caller knows it

    def decide(self, condition: Term) -> bool | None:
        if condition.op in (ops.le, ops.lt, ops.eq) and all(side.is_number for side in condition.args):
            assert condition.op.on_integers
            return bool(condition.op.on_integers(*(side.rational for side in condition.args)))
        return condition is ops.TRUE or self.truth(condition)

    def given(self, assumption: Term) -> "Cases":
        return Cases(lambda condition: self.truth(ops.implies(assumption, condition)), self.integer)

    def choose(self, condition: Term, then: Operand, otherwise: Operand) -> Term:
        then, otherwise = _term(then), _term(otherwise)
        if then is otherwise or (holds := self.decide(condition)):
            return then
        return ops.if_else(condition, then, otherwise) if holds is None else otherwise

    def in_order(self, a: Term, b: Term) -> tuple[Term, Term]:
        """The lesser and the greater."""
        if a is -ops.INFINITY or b is ops.INFINITY:
            return a, b
        if b is -ops.INFINITY or a is ops.INFINITY:
            return b, a
        if self.decide(ops.le(a, b)):
            return a, b
        return (b, a) if self.decide(ops.le(b, a)) else (ops.lesser(a, b), ops.greater(a, b))

    def root(self, x: Term) -> Term:
        if x.op is ops.power and x.args[1] is number(2):
            return x.args[0] if self.decide(ops.le(0, x.args[0])) else ops.absolute(x.args[0])
        return x if x in (ZERO, ONE) else ops.sqrt(x)

    def count(self, indices: Term) -> Term:
        """How many members a finite set has."""
        if indices.op is not ops.integer_range:
            return ops.cardinality(indices)
        return self.in_order(ZERO, plus(indices.args[1], minus(1, indices.args[0])))[1]

    def concrete(self, term: Term) -> Term:
        """The integer as a number, if its value is known."""
        return term if term.is_number or (found := self.integer(term)) is None else number(found)

    def total(self, index: Term, indices: Term, body: Term) -> Term:
        return ops.total(index, indices, body) if index in body.free else times(self.count(indices), body)

    def product(self, index: Term, indices: Term, body: Term) -> Term:
        return ops.product(index, indices, body) if index in body.free else raised(body, self.count(indices))
