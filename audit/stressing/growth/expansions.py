"""Taylor's and Stirling's formulas, for a difference whose leading terms cancel."""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING

from audit.stressing.growth.products import Product, Sum, product_term, sum_term
from audit.terms import REAL, ZERO, ShapeError, Term, fresh, ops, rewrite, subterms
from audit.terms.integration.arithmetic import HALF, plus, times

if TYPE_CHECKING:
    from audit.stressing.growth.magnitudes import Regime

_LONGEST = 24


def expanded(term: Term, regime: Regime) -> tuple[Term, list[Term]]:
    """An equal term, multiplied out, and the facts that the new symbols in its remainders are bounded."""
    facts: list[Term] = []

    def bounded(node: Term) -> Term:
        facts.append(ops.big_o(remainder := fresh("B", REAL, node), 1))
        return remainder

    def series(node: Term, y: Term, first: Fraction | int, second: Fraction) -> Term:
        return first * y + second * y**2 + bounded(node) * ops.absolute(y) ** 3

    def parts(x: Term) -> list[Term]:
        found = regime.products.of(x, expand=True)
        return [sum_term({product: c}) for product, c in found.items()] if len(found) <= _LONGEST else []

    def dominant(x: Term) -> tuple[Term, Term] | None:
        """A and y → 0, where x is A(1 + y)."""
        for part in found if len(found := parts(x)) > 1 else ():
            rest = sum((other for other in found if other is not part), ZERO)
            if regime.given(*facts).shows(ops.conjunction(ops.ne(part, 0), ops.little_o(rest, part))):
                return part, rest / part
        return None

    def power(node: Term, base: Term, q: Fraction) -> Term:
        found = dominant(base) if q < 0 or q.denominator > 1 else None
        return found[0] ** q * (1 + series(node, found[1], q, q * (q - 1) / 2)) if found else base**q

    def rule(node: Term) -> Term:
        match node if node.free <= term.free and not node.free <= regime.constants else None:
            case Term(ops.div, (a, b)):
                return a * power(node, b, Fraction(-1))
            case Term(ops.sqrt, (a,)):
                return power(node, a, HALF.rational)
            case Term(ops.power, (a, b)) if b.is_number:
                return power(node, a, b.rational)
            case Term(ops.power, (a, b)) if regime.given(*facts).shows(ops.lt(0, a)):
                return rule(ops.exp(b * rule(ops.log(a))))
            case Term(ops.log, (Term(ops.factorial, (k,)),)) if regime.given(*facts).shows(ops.le(1, k)):
                return (k + HALF) * ops.log(k) - k + bounded(node)
            case Term(ops.log, (a,)) if found := dominant(a):
                return ops.log(found[0]) + series(node, found[1], 1, -HALF.rational)
            case Term(ops.exp, (a,)) if small := [
                x for x in parts(a) if regime.given(*facts).shows(ops.little_o(x, 1))
            ]:
                return ops.exp(a - sum(small, ZERO)) * (1 + series(node, sum(small, ZERO), 1, HALF.rational))
            case Term(ops.floor | ops.ceiling, (a,)):
                return a + bounded(node)
            case Term(ops.total, (t, Term(ops.integer_range, (low, n)), body)) if low.is_number and low.rational > 0:
                for product, c in terms.items() if len(terms := regime.products.of(body)) == 1 else ():
                    if (
                        [x for x, _ in product] == [t]
                        and not ops.is_infinite(n)
                        and regime.given(*facts).shows(ops.le(low, n))
                    ):
                        p = product[0][1]  # the sum of tᵖ is its integral, up to the first term and the last
                        integral = ops.log(n) if p == -1 else n ** (p + 1) / (p + 1)
                        return c * integral + bounded(node) * n ** max(p, Fraction(0))
        return node

    def apart(node: Term) -> Term:
        """The logarithm of a quotient as a difference, whose parts have short series."""
        match node:
            case Term(ops.log, (Term(ops.div, (a, b)),)) if regime.shows(ops.all_of(ops.lt(0, a), ops.lt(0, b))):
                return ops.log(a) - ops.log(b)
            case Term(ops.log, (Term(ops.choose, (m, k)),)) if regime.shows(ops.all_of(ops.le(0, k), ops.le(k, m))):
                return ops.log(ops.factorial(m)) - ops.log(ops.factorial(k)) - ops.log(ops.factorial(m - k))
        return node

    split = rewrite(term, lambda node: apart(node) if node.free <= term.free else node)
    if not any(
        part.op in (ops.neg, ops.floor, ops.ceiling) or (part.is_number and part.rational < 0)
        for part in subterms(split)
    ):
        return term, []
    try:
        found = regime.products.of(rewrite(split, rule), expand=True)
    except ShapeError:  # a rounded number was an index
        return term, []
    return (_collected(found), facts) if len(found) <= 3 * _LONGEST else (term, [])


def _collected(terms: Sum) -> Term:
    """With one coefficient for like terms, so that the sign of such a one as 2 log 2 − 1 can be worked out."""
    groups: dict[Product, Sum] = {}
    for product, c in terms.items():
        varying, fixed = (tuple(f for f in product if bool(f[0].free) == wanted) for wanted in (True, False))
        groups.setdefault(varying, {})[fixed] = c
    return plus(*(times(sum_term(coefficient), product_term(varying)) for varying, coefficient in groups.items()))
