"""Deciding statements about orders of growth, by linear arithmetic on magnitudes: see axioms.smt2."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from importlib.resources import files
from itertools import combinations
from typing import NamedTuple

from audit.stressing.growth.expansions import expanded
from audit.stressing.growth.products import Products, product_term, sum_term
from audit.stressing.growth.special import facts_about
from audit.terms import INTEGER, ONE, ZERO, Term, fresh, ops
from audit.terms.integration.arithmetic import mentions
from audit.terms.integration.enclosures import Interval, box_of, enclosure

_SOLVER_STEPS = 600_000
_ASKS_AGAIN = (ops.total, ops.product, ops.maximum, ops.minimum, ops.factorial, ops.choose, ops.floor, ops.ceiling)
_CONNECTIVES = {ops.conjunction: "and", ops.disjunction: "or", ops.negation: "not", ops.implies: "=>"}
_COMPARISONS = {ops.le: "<=", ops.lt: "<", ops.eq: "=", ops.ne: "distinct"}
# Each order as bounds: whether the left side is the smaller one, the comparison, and what it may hide.
_BOUNDS = {
    ops.big_o: [(True, "<=", "0.0")],
    ops.big_omega: [(False, "<=", "0.0")],
    ops.little_o: [(True, "<", "0.0")],
    ops.little_omega: [(False, "<", "0.0")],
    ops.soft_o: [(True, "<=", "hidden")],
    ops.soft_omega: [(False, "<=", "hidden")],
}
_BOUNDS[ops.big_theta] = _BOUNDS[ops.big_o] + _BOUNDS[ops.big_omega]
_BOUNDS[ops.soft_theta] = _BOUNDS[ops.soft_o] + _BOUNDS[ops.soft_omega]


@dataclass(frozen=True)
class Regime:
    """Every sequence of instances that meets the facts from some point on, and keeps the constants fixed."""

    facts: tuple[Term, ...]  # orders of growth among them say what tends where
    constants: frozenset[Term] = frozenset()
    logarithms: tuple[Term, ...] = ()  # a soft order hides powers of the logarithms of these

    def given(self, *facts: Term) -> Regime:
        return replace(self, facts=(*self.facts, *facts))

    @cached_property
    def products(self) -> Products:
        positive = {fact: Interval(1, 1) for fact in self.facts if fact.op is ops.lt}
        return Products({**box_of(self.facts), **positive})

    def shows(self, formula: Term) -> bool:
        """True only if the formula holds along each such sequence, from some point on. It must be defined there."""
        return _entails(self, formula)

    def entails(self, formula: Term) -> bool:
        """The same, and if need be with the left side of each order of growth expanded in a series."""
        if self.shows(formula):
            return True
        remainders: list[Term] = []

        def expand(node: Term) -> Term:
            if node.op is ops.le and node.args[0] is ZERO:
                right, facts = expanded(node.args[1], self)
                remainders.extend(facts)
                return ops.le(0, right)
            if node.op not in _BOUNDS:
                return node.with_args(map(expand, node.args)) if node.op in _CONNECTIVES else node
            left, facts = expanded(node.args[0], self)
            remainders.extend(facts)
            return node.op(left, node.args[1])

        return (other := expand(formula)) is not formula and self.given(*remainders).shows(other)


@lru_cache(maxsize=4096)
def _entails(regime: Regime, formula: Term) -> bool:
    import z3

    script = _Script(regime)
    goal = script.formula(formula, proving=True)
    solver = z3.Tactic("smt", z3.Context()).solver()
    solver.set("rlimit", _SOLVER_STEPS)
    solver.from_string(f"{script.text()} (assert (not {goal}))")
    return bool(solver.check() == z3.unsat)


def _real(value: Fraction | float) -> str:
    top, bottom = value.as_integer_ratio()
    return f"(/ {top}.0 {bottom}.0)" if top >= 0 else f"(- {_real(-value)})"


class _Pair(NamedTuple):
    value: str
    magnitude: str

    def __str__(self) -> str:
        return f"{self.value} {self.magnitude}"


class _Script:
    """The regime and a formula in SMT-LIB."""

    def __init__(self, regime: Regime) -> None:
        self.regime = regime
        # Facts about some atoms are found by further questions, which must not lead back to them.
        self._simpler = replace(regime, facts=tuple(f for f in regime.facts if not mentions(f, *_ASKS_AGAIN)))
        self.lines: list[str] = []
        self.pairs: dict[Term, _Pair] = {}
        self.logs: list[tuple[_Pair, _Pair]] = []  # each logarithm, with its argument
        self.unknown = {ops.TRUE: "true", ops.FALSE: "false"}
        self.is_soft = False

    def text(self) -> str:
        for fact in self.regime.facts:
            self.state(self.formula(fact, proving=False))
        if self.is_soft:
            self._bound_hidden_logarithms()
        for (log, x), (other, y) in combinations(self.logs, 2):
            self.state(f"(logarithms {log} {x} {other} {y})")
        return files(__package__).joinpath("axioms.smt2").read_text(encoding="utf-8") + "\n".join(self.lines)

    def _bound_hidden_logarithms(self) -> None:
        logs = [self.pair(ops.log(2 + x**k)) for x in self.regime.logarithms for k in (2, -2)]
        self.state(f"(and true {' '.join(f'(=> (> {log.value} 0.0) (>= logs {log.magnitude}))' for log in logs)})")
        self.state(f"(or (= logs 0.0) {' '.join(f'(= logs {log.magnitude})' for log in logs)})")

    def state(self, formula: str) -> None:
        self.lines.append(f"(assert {formula})")

    def declare(self, sort: str) -> str:
        self.lines.append(f"(declare-const x{len(self.lines)} {sort})")
        return f"x{len(self.lines) - 1}"

    def formula(self, term: Term, *, proving: bool | None = None) -> str:
        """What is not understood becomes a truth value of which nothing is known."""
        op, args = term.op, term.args
        if op in _CONNECTIVES:
            inner = [proving if op is ops.conjunction or (op is ops.implies and i) else None for i in range(len(args))]
            return (
                f"({_CONNECTIVES[op]} {' '.join(self.formula(a, proving=p) for a, p in zip(args, inner, strict=True))})"
            )
        if op in _COMPARISONS and args[0].type.is_scalar:
            return f"({_COMPARISONS[op]} {self.pair(args[0] - args[1]).value} 0.0)"
        if op in _BOUNDS:
            return f"(and {' '.join(self._bound(args[0], args[1], *bound) for bound in _BOUNDS[op])})"
        if op is ops.forall and proving and args[0].type.is_scalar:
            x = fresh("x", args[0].type, term)
            return self.formula(ops.implies(ops.membership(x, args[1]), term.at(x)), proving=True)
        if op is ops.member and args[1].op.contains:
            return self.formula(ops.membership(*args))
        if term not in self.unknown:
            self.unknown[term] = self.declare("Bool")
            if op is ops.is_defined and args[0].op is ops.total and args[0].type.is_scalar:
                self.pair(args[0])  # whose facts may say that it converges
        return self.unknown[term]

    def _bound(self, left: Term, right: Term, is_upper: bool, comparison: str, slack: str) -> str:
        self.is_soft |= slack == "hidden"
        small, large = map(self.pair, (left, right) if is_upper else (right, left))
        smaller = f"({comparison} {small.magnitude} (+ {large.magnitude} {slack}))"
        return f"(or (= {small.value} 0.0) (and (distinct {large.value} 0.0) {smaller}))"

    def pair(self, term: Term) -> _Pair:
        if term not in self.pairs:
            terms = self.regime.products.of(term)
            if (canonical := sum_term(terms)) not in self.pairs:
                self.pairs[canonical] = found = self._new(canonical)
                self.state(self._combination(found, list(terms.items())))
            self.pairs[term] = self.pairs[canonical]
        return self.pairs[term]

    def _new(self, term: Term) -> _Pair:
        found = _Pair(self.declare("Real"), self.declare("Real"))
        self.state(f"(quantity {found})")
        if term.type == INTEGER:
            self.state(f"(integer {found})")
        if term.free <= self.regime.constants:
            self.state(f"(or (= {found.value} 0.0) (= {found.magnitude} 0.0))")
        if not term.is_number and not term.is_symbol:
            low, high = enclosure(term, self.regime.products.box)
            for comparison, end in ((">=", low), ("<=", high)):
                self.state(f"({comparison} {found.value} {_real(end)})" if 1e-9 < abs(end) < 1e9 else "true")
        return found

    def _combination(self, this: _Pair, terms: list[tuple[tuple[tuple[Term, Fraction], ...], Fraction]]) -> str:
        """The axiom that ties a sum of products to its parts."""
        if len(terms) > 1:
            terms.sort(key=lambda term: (not term[0], product_term(term[0]).digest))
            if (scale := terms[0][1]) != 1:  # so that 1 - x and x - 1 are seen to be alike
                return self._multiple(this, scale, sum_term({product: c / scale for product, c in terms}))
            parts = (self.pair(sum_term(dict(part))) for part in (terms[:-1], terms[-1:]))
            return f"(sum {this} {' '.join(map(str, parts))})"
        product, coefficient = terms[0] if terms else ((), Fraction(0))
        if not product:
            return f"(= {this.value} {_real(coefficient)})"
        if coefficient != 1:
            return self._multiple(this, coefficient, product_term(product))
        if len(product) > 1:
            above, below = (product_term((x, abs(k)) for x, k in product if k * side > 0) for side in (1, -1))
            if ONE not in (above, below):  # a quotient is above 1 as its top is above its bottom
                gap = self.pair(above - below).value
                self.state(f"(=> (> {self.pair(below).value} 0.0) (alike (- {this.value} 1.0) {gap}))")
            return f"(product {this} {self.pair(product_term(product[:-1]))} {self.pair(product_term(product[-1:]))})"
        atom, exponent = product[0]
        return self._atom(this, atom) if exponent == 1 else self._power(this, atom, exponent)

    def _multiple(self, this: _Pair, scale: Fraction, term: Term) -> str:
        part = self.pair(term)
        return f"(and (= {this.value} (* {_real(scale)} {part.value})) (= {this.magnitude} {part.magnitude}))"

    def _power(self, this: _Pair, base: Term, exponent: Fraction) -> str:
        inner, odd = self.pair(base), (-1) ** exponent.numerator if exponent.denominator == 1 else 0
        magnitude = f"(* {_real(exponent)} {inner.magnitude})"
        return f"(power {this} {inner.value} {magnitude} {_real(exponent)} {_real(Fraction(odd))})"

    def _atom(self, this: _Pair, atom: Term) -> str:
        match atom:
            case Term(ops.power, (base, exponent)) if exponent.is_number:
                return self._power(this, base, exponent.rational)
            case Term(ops.log, (Term(ops.choose, (m, k)),)) if self._is_small_share(k, m):
                least = k * ops.log(m / k)  # three factorials would exhaust the solver
                return self.formula(ops.conjunction(ops.le(least, atom), ops.le(atom, least + k)))
            case Term(ops.log | ops.exp, (inner,)):
                x, log = (inner, this) if atom.op is ops.log else (atom, self.pair(inner))
                self.logs.append((log, self.pair(x)))
                defined = f"(> {this.value} 0.0)" if atom.op is ops.exp else "true"
                if atom.op is ops.exp and mentions(inner, ops.floor, ops.ceiling):
                    unrounded, facts = expanded(atom, self._simpler)
                    self.state(self.formula(ops.all_of(ops.eq(atom, unrounded), *facts)))
                return f"(and {defined} (logarithm {log} {self.pair(x)} {self.pair(x - 1)}))"
            case Term(ops.if_else, (condition, then, otherwise)):
                branches = (self._same(this, self.pair(branch)) for branch in (then, otherwise))
                return f"(ite {self.formula(condition)} {' '.join(branches)})"
            case Term(ops.greater | ops.lesser, (a, b)):
                return self._atom(this, ops.if_else(ops.le(a, b) if atom.op is ops.lesser else ops.le(b, a), a, b))
        return self.formula(ops.all_of(*self._instances(atom), *facts_about(atom, self._simpler)))

    def _is_small_share(self, k: Term, m: Term) -> bool:
        return self._simpler.shows(ops.all_of(ops.le(1, k), ops.le(k, m), ops.little_o(k, m)))

    def _instances(self, atom: Term) -> Iterator[Term]:
        """What the facts say of a family, at this index."""
        for fact in self.regime.facts if atom.op is ops.apply and len(atom.args) == 2 else ():
            family, index = atom.args
            if fact.op is ops.forall and family in fact.free and fact.args[0].type == index.type and index.size < 6:
                yield ops.implies(ops.membership(index, fact.args[1]), fact.at(index))

    def _same(self, a: _Pair, b: _Pair) -> str:
        return f"(and (= {a.value} {b.value}) (= {a.magnitude} {b.magnitude}))"
