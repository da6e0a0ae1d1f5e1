"""The walk over a term, atoms, and signs. Each operator's own laws are registered with `normalises`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from audit.proving.ledger import Failure, Grounds
from audit.proving.polynomials import Monomial, Polynomial, rational, vanishes
from audit.terms import REAL, Operator, Term, Type, ops
from audit.terms.definedness import guarded_operands

if TYPE_CHECKING:
    from audit.proving.kernel import Scope

Law = Callable[["Normaliser", Term], Polynomial]
_LAWS: dict[Operator, Law] = {}
_LARGEST = 600  # monomials in one product


def normalises(*operators: Operator) -> Callable[[Law], Law]:
    def register(law: Law) -> Law:
        _LAWS.update(dict.fromkeys(operators, law))
        return law

    return register


class Sign(NamedTuple):
    direction: int  # 1 or -1
    strict: bool


class Normaliser:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._normal: dict[Term, tuple[Polynomial, Grounds]] = {}
        self._rewriting: set[Term] = set()

    def of(self, term: Term) -> Polynomial:
        """The normal form of a term that is defined in this scope."""
        if term not in self._normal:
            self._normal[term] = self.scope.ledger.apart(self._compute, term)[:2]
        polynomial, grounds = self._normal[term]
        self.scope.ledger.grounds |= grounds
        return polynomial

    def _compute(self, term: Term) -> Polynomial:
        if term.is_number:
            return Polynomial.constant(rational(term.rational))
        self.scope.spend(2)
        self.scope.require_defined(term)
        if term.op in _LAWS:
            return _LAWS[term.op](self, term)
        return self.atom(self.rebuilt(term))

    def __call__(self, term: Term) -> Polynomial:
        return self.scope.normal(term)

    def given(self, term: Term) -> Polynomial:
        """The normal form of a term that is defined because the one being normalised is."""
        return self(self.scope.vouch(term))

    def term(self, polynomial: Polynomial, type: Type = REAL) -> Term:
        term = self.scope.vouch(polynomial.term(type))
        if len(polynomial) > 1:
            self._normal.setdefault(term, (polynomial, frozenset(self.scope.ledger.grounds)))
        return term

    def canonical(self, term: Term) -> Term:
        """The normal form as a term of the same type; of a set or a formula, that of its operands."""
        if ops.is_infinite(term):
            return term
        if term.type.is_scalar or term.type.kind == "matrix":
            result = self.term(self(term), term.type)
            return result if term.type.accepts(result.type) else term
        return self.rebuilt(term)

    def rebuilt(self, term: Term) -> Term:
        """The same operator on canonical operands. What is bound or guarded is left as written."""
        if term.op.binds or term.op is ops.is_defined:
            return term
        if any(guard is not ops.TRUE for _, guard in guarded_operands(term)):
            return term
        inside = self.scope.sure.normaliser if term.op in ops.AVERAGES else self
        return term.with_args(map(inside.canonical, term.args))

    def atom(self, term: Term) -> Polynomial:
        """A term that no law simplifies, unless the search has an equation for it."""
        self.scope.vouch(term)
        if term not in self._rewriting:
            self._rewriting.add(term)
            try:
                if (equal := self.equal_to(term)) is not None:
                    return self(equal)
            finally:
                self._rewriting.remove(term)
        return Polynomial.of(term)

    def equal_to(self, atom: Term) -> Term | None:
        scope = self.scope
        equation = scope.ledger.apart(scope.search.rewrite, scope, atom)[0]
        if equation is None or equation.formula.op is not ops.eq:
            return None
        left, right = scope.use(equation).args
        return right if left is atom or self._congruent(left, atom) else None

    def _congruent(self, a: Term, b: Term) -> bool:
        if a.op is not b.op or a.op not in (ops.det, ops.inverse) or a.args[0].type != b.args[0].type:
            return False
        return vanishes(self(a.args[0]) - self(b.args[0]))

    def multiply(self, a: Polynomial, b: Polynomial) -> Polynomial:
        """The product, when one factor is a scalar."""
        if len(a) * len(b) > _LARGEST:
            raise Failure("the expansion is too large")
        self.scope.spend(len(a) * len(b) // 2)
        return a * b

    def sign(self, term: Term) -> Sign | None:
        holds = self.scope.holds
        if holds(ops.le(0, term)) or holds(ops.lt(0, term)):
            return Sign(1, holds(ops.lt(0, term)))
        if holds(ops.le(term, 0)):
            return Sign(-1, holds(ops.lt(term, 0)))
        return None

    def sign_of(self, key: Monomial) -> Sign | None:
        """The sign of any scalar monomial. It has one only if it is defined."""
        direction, strict = 1, True
        for atom, exponent in key.powers.items():
            whole = exponent.denominator == 1
            even = whole and exponent % 2 == 0
            sign = self.sign(atom)
            if sign is None and even and self.scope.is_defined(atom):
                sign = Sign(1, False)
            if sign is None or (sign.direction < 0 and not whole):
                return None
            nonzero = sign.strict or ((exponent < 0 or even) and self.scope.holds(ops.ne(atom, 0)))
            if exponent < 0 and not nonzero:
                return None
            direction, strict = direction * (1 if even else sign.direction), strict and nonzero
        return Sign(direction, strict)

    def is_positive(self, key: Monomial) -> bool:
        return self.sign_of(key) == Sign(1, True)


@normalises(*ops.AVERAGES)
def _average(n: Normaliser, term: Term) -> Polynomial:
    """What is assumed of this outcome says nothing of the others, over which the average runs."""
    sure = n.scope.sure
    if not sure.is_defined(term):
        return Polynomial.of(term)
    if sure is not n.scope:
        return sure.normal(term)
    simpler = n.rebuilt(term)
    is_constant = sure.is_random(term.args[0]) and not sure.is_random(simpler.args[0])  # as a recursion's start is
    return n.given(simpler.args[0]) if is_constant and term.op is not ops.probability else n.atom(simpler)
