"""The search for a proof of an inequality between elementary functions.

Factors are signed one by one. What is left is positive on a box, or rises from a point where it is not negative, which
leaves an inequality for its derivative. Floats choose each step; the kernel checks it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, reduce

import numpy as np

from audit.proving.analysis.anchors import Route, routes, split_for
from audit.proving.analysis.samples import KINKED, TRANSCENDENTAL, Fact, Samples, facts_of, leaves
from audit.proving.analysis.substitutions import substitutions
from audit.proving.analysis.theorems import at, by_derivative, by_intervals, is_positive_on, on_the_way
from audit.proving.kernel import Effort, Failure, Scope, Theorem
from audit.proving.normal.scalars import factors
from audit.proving.polynomials import UNIT, Polynomial, fraction
from audit.proving.rules import arithmetic, instances, logic
from audit.proving.rules.signs import signed
from audit.terms import ShapeError, Term, number, ops, subterms
from audit.terms.integration.arithmetic import NoClosedForm, negative
from audit.terms.integration.enclosures import EVERYTHING, Interval, box_of

_DERIVATIVES, _SPLITS, _MOST_VARIABLES = 6, 5, 6


def is_transcendental(term: Term) -> bool:
    """Whether an elementary function that is not algebraic is applied to a variable."""
    if leaves(term) in ((), (term,)):
        return False
    varying_power = term.op is ops.power and not term.args[1].is_number
    return term.op in TRANSCENDENTAL or varying_power or any(map(is_transcendental, term.args))


class Problem:
    """To show that a term is positive, or not negative. Every step returns a theorem of `goal`, or fails."""

    def __init__(
        self, scope: Scope, term: Term, strict: bool, floor: int, left: tuple[int, int] = (_DERIVATIVES, _SPLITS)
    ) -> None:
        self.scope, self.written, self.strict, self.floor = scope, term, strict, floor
        self.goal, (self.derivatives, self.splits) = signed(term, strict), left

    @cached_property
    def gap(self) -> Polynomial:
        return self.scope.normal(self.written)

    @cached_property
    def term(self) -> Term:
        return self.scope.simplified(self.written)

    @cached_property
    def facts(self) -> list[Fact]:
        return facts_of(self.scope, leaves(self.term))

    @cached_property
    def samples(self) -> Samples:
        key = (Samples, leaves(self.term))
        if key not in self.scope.notes:
            self.scope.spend(100 + 20 * len(self.facts))
            self.scope.notes[key] = Samples.drawn(leaves(self.term), self.facts)
        return self.scope.notes[key]  # type: ignore[no-any-return]

    def show(self, term: Term, strict: bool, scope: Scope | None = None, *, deeper: int = 0, split: int = 0) -> Theorem:
        left = (self.derivatives - deeper, self.splits - split)
        return Problem(scope or self.scope, term, strict, self.floor, left).solve()

    def is_refuted(self) -> bool:
        """Whether it seems false. Of other variables than symbols, more may be known than the samples respect."""
        return all(x.is_symbol for x in leaves(self.term)) and bool(np.any(self.samples.sign(self.term) < 0))

    def solve(self) -> Theorem:
        scope, tried = self.scope, (Problem, self.goal)
        scope.require_defined(self.written, Effort.LINEAR)
        if found := scope.attempt(self.goal):
            return found
        if min(self.derivatives, self.splits) < 0 or tried in scope.notes or len(leaves(self.term)) > _MOST_VARIABLES:
            raise Failure(self.goal)
        scope.notes[tried] = True
        scope.spend(30 + 2 * self.term.size)
        if not np.any(self.samples.sign(self.term) < 0):
            for step in self._steps():
                if scope.ledger.steps < self.floor:
                    break
                with suppress(Failure, NoClosedForm, ShapeError):
                    return scope.keep(self._concluded(step()))
        raise Failure(self.goal)

    def _concluded(self, theorem: Theorem) -> Theorem:
        if theorem.formula is self.goal:
            return theorem
        one = Polynomial.constant(1)[UNIT]
        if theorem.formula.op is self.goal.op:
            return logic.restated(self.scope, self.goal, theorem)
        weaker = ops.le(*theorem.formula.args)
        weakened = arithmetic.combination(self.scope, weaker, [(None, one, UNIT), (theorem, one, UNIT)])
        return logic.restated(self.scope, self.goal, weakened)

    def _steps(self) -> Iterator[Callable[[], Theorem]]:
        scope, is_algebraic = self.scope, not is_transcendental(self.term)
        if not self.samples.size:
            yield lambda: scope.need(self.goal, Effort.STRONG)
            return
        scale, powers = factors(self.gap)
        if len(powers) > 1 or any(e != 1 for e in powers.values()):
            yield lambda: self._by_factors([(number(fraction(scale)), 1), *powers.items()])
        else:
            yield self._by_intervals
            if is_algebraic:
                yield lambda: scope.need(self.goal, Effort.LINEAR)
            if (condition := next(self._kinks(), None)) is not None:
                yield lambda: self._by_cases(condition)
                return
            if not is_algebraic:
                yield from self._analytic_steps()
        if is_algebraic:
            yield lambda: scope.need(self.goal, Effort.STRONG)

    def _analytic_steps(self) -> Iterator[Callable[[], Theorem]]:
        for function, value, domain in substitutions(self, first=True):
            yield lambda f=function, u=value, d=domain: self._by_substitution(f, u, d)  # type: ignore[misc]
        found = routes(self)
        for route in [route for route in found if route.valid.all()][:3]:
            yield lambda route=route: self._by_route(route)  # type: ignore[misc]
        for function, value, domain in substitutions(self, first=False):
            yield lambda f=function, u=value, d=domain: self._by_substitution(f, u, d)  # type: ignore[misc]
        for condition in split_for(self, found) if self.splits else ():
            yield lambda condition=condition: self._by_cases(condition)  # type: ignore[misc]

    def _kinks(self) -> Iterator[Term]:
        for part in reversed(list(subterms(self.term))):
            if part.op in KINKED and part.free <= self.term.free and is_transcendental(self.term):
                yield ops.le(0, *part.args) if part.op is ops.absolute else ops.le(*part.args)
            elif part.op is ops.power and not part.args[1].is_number and part.free <= self.term.free:
                if not self.scope.attempt(ops.le(part.args[0], 0)):
                    yield ops.lt(0, part.args[0])

    def _by_cases(self, condition: Term) -> Theorem:
        for case in (condition, logic.opposite(condition)):
            self.show(self.written, self.strict, self.scope.assuming(case), split=1)
        return logic.cases(self.scope, self.goal, condition, Effort.QUICK)

    def _by_factors(self, powers: list[tuple[Term, int | Fraction]]) -> Theorem:
        """The term is the product of these powers."""
        turned = []
        for factor, exponent in sorted(powers, key=lambda power: power[0].size):
            signs = self.samples.sign(factor)
            if exponent % 2 == 0 and not self.strict:
                turned.append(factor**exponent)
                continue
            if np.any(signs < 0) and np.any(signs > 0):
                return self._by_cases(ops.le(0, factor))
            is_negative = np.any(signs < 0) or (not np.any(signs > 0) and self.scope.attempt(ops.le(factor, 0)))
            factor = negative(factor) if is_negative else factor
            self.show(factor, self.strict or exponent < 0)
            turned.append(factor if exponent == 1 else factor**exponent)
        return self.scope.need(signed(reduce(ops.mul, turned), self.strict))

    def _by_intervals(self) -> Theorem:
        known = box_of([fact.formula for fact in self.facts])
        box = {x: _rounded(known.get(x, EVERYTHING)) for x in leaves(self.term)}
        if not np.all(self.samples.sign(self.term) > 0) or not is_positive_on(self.scope, self.term, box):
            raise Failure(self.goal)
        return by_intervals(self.scope, self.term, box)

    def _by_substitution(self, f: Term, value: Term, domain: Term) -> Theorem:
        """The term is f(value), times something simpler."""
        scope = self.scope
        inner, u = scope.fix(domain)
        self.show(at(f, u), self.strict, inner, split=2)
        general = logic.introduce(scope, ops.forall(u, domain, signed(at(f, u), self.strict)), Effort.QUICK)
        clause = instances.clauses(scope.context, general.formula)[0]
        scope.keep(instances.specialise(scope, general, clause, {clause.variables[0]: value}, Effort.LINEAR))
        (a, ours), (b, theirs) = factors(self.gap), factors(scope.normal(at(f, value)))
        rest = [(x, k) for x in dict.fromkeys([*ours, *theirs]) if (k := ours.get(x, 0) - theirs.get(x, 0))]
        return self._by_factors([(at(f, value), 1), (number(fraction(a / b)), 1), *rest])

    def _by_route(self, route: Route) -> Theorem:
        scope, (f, x, anchor) = self.scope, (route.f, route.x, route.anchor)
        if route.sides is not None and not all(scope.attempt(ops.lt(0, side)) for side in route.sides):
            for side in route.sides:
                self.show(side, True)
        if ops.is_infinite(anchor):
            upwards = anchor is not ops.INFINITY
        elif not (upwards := bool(scope.attempt(ops.le(anchor, x), Effort.LINEAR))) and not scope.attempt(
            ops.le(x, anchor), Effort.LINEAR
        ):
            return self._by_cases(ops.le(anchor, x))
        starts_above = self.strict and not route.is_limit and bool(np.all(self.samples.sign(at(f, anchor)) > 0))
        if not route.is_limit:
            self._show_both(at(f, anchor), starts_above, scope)
        inner, _, slope = on_the_way(scope, f, anchor, x, upwards=upwards)
        self._show_both(slope, self.strict and not starts_above, inner, deeper=1)
        facts = [fact.formula for fact in self.facts if x not in fact.leaves and scope.attempt(fact.formula)]
        scope.keep(
            rises := by_derivative(scope, f, anchor, x, upwards=upwards, limit=facts if route.is_limit else None)
        )
        scope.keep(Problem(scope, at(f, x), self.strict, self.floor)._concluded(rises))
        if route.sides is None:
            return self._by_factors([(at(f, x), 1), (route.factor, 1)])
        relation = self.goal.op(*route.sides)
        scope.keep(
            logic.restated(scope, self.goal.op(*map(ops.log, route.sides)), scope.need(signed(at(f, x), self.strict)))
        )
        return arithmetic.unmapped(scope, relation, "log", Effort.QUICK)

    def _show_both(self, term: Term, strict: bool, scope: Scope, deeper: int = 0) -> None:
        """The weak inequality too, where the strict one is shown."""
        theorem = self.show(term, strict, scope, deeper=deeper)
        scope.keep(Problem(scope, term, False, self.floor)._concluded(theorem))


def _rounded(bounds: Interval) -> Interval:
    """Outwards, to ends that are easy to prove."""
    return Interval(float(np.floor(bounds.low * 1024) / 1024), float(np.ceil(bounds.high * 1024) / 1024))
