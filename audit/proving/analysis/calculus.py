"""The search for a proof of an inequality between elementary functions.

Factors are signed one by one. What is left is positive on a box, or rises from a point where it is not negative, which
leaves an inequality for its derivative. Floats choose each step; the kernel checks it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, partial, reduce
from typing import Literal

import numpy as np

from audit.proving.analysis.anchors import Route, routes, split_for
from audit.proving.analysis.guided import Guided, guided
from audit.proving.analysis.samples import KINKED, TRANSCENDENTAL, Fact, Picture, Samples, leaves, picture
from audit.proving.analysis.substitutions import substitution
from audit.proving.kernel import Effort, Failure, OutOfSteps, Scope, Theorem
from audit.proving.normal.scalars import factors
from audit.proving.polynomials import Polynomial, fraction
from audit.proving.rules import arithmetic, instances, logic
from audit.proving.rules.calculus import Start, at, by_derivative, by_intervals, on_the_way
from audit.proving.rules.signs import signed
from audit.proving.tactics.common import rearranged
from audit.terms import ONE, ShapeError, Term, number, ops, subterms
from audit.terms.integration.arithmetic import NoClosedForm, negative

_DERIVATIVES, _SPLITS, _MOST_VARIABLES, _MOST_BOXES = 6, 5, 6, 160


def is_transcendental(term: Term) -> bool:
    """Whether an elementary function that is not algebraic is applied to a variable."""
    if leaves(term) in ((), (term,)):
        return False
    varying_power = term.op is ops.power and not term.args[1].is_number
    return term.op in TRANSCENDENTAL or varying_power or any(map(is_transcendental, term.args))


class Problem:
    """To show that a term is positive, or not negative. Every step returns a theorem of `goal`, or fails."""

    def __init__(self, scope: Scope, term: Term, strict: bool, left: tuple[int, int] = (_DERIVATIVES, _SPLITS)) -> None:
        self.scope, self.written, self.strict = scope, term, strict
        self.goal, (self.derivatives, self.splits) = signed(term, strict), left

    @cached_property
    def gap(self) -> Polynomial:
        return self.scope.normal(self.written)

    @cached_property
    def term(self) -> Term:
        return self.scope.simplified(self.written)

    @cached_property
    def picture(self) -> Picture:
        if (found := picture(self.scope, leaves(self.term))) is None:
            raise Failure(self.goal)
        return found

    @property
    def facts(self) -> list[Fact]:
        return self.picture.facts

    @property
    def samples(self) -> Samples:
        return self.picture.samples

    def show(self, term: Term, strict: bool, scope: Scope | None = None, *, deeper: int = 0, split: int = 0) -> Theorem:
        left = (self.derivatives - deeper, self.splits - split)
        return Problem(scope or self.scope, term, strict, left).solve()

    def solve(self) -> Theorem:
        """The outcome is noted in the scope, so a search that ran out of steps resumes where it was."""
        notes, key = self.scope.notes, (Problem, self.goal)
        self.scope.require_defined(self.written, Effort.LINEAR)
        if key not in notes and min(self.derivatives, self.splits) >= 0:
            notes[key] = None
            try:
                notes[key] = self._search()
            except OutOfSteps:
                del notes[key]
                raise
        if not isinstance(found := notes.get(key), Theorem):
            raise Failure(self.goal)
        return found

    def _search(self) -> Theorem | None:
        self.scope.spend(10 + self.term.size)
        if len(leaves(self.term)) <= _MOST_VARIABLES and not np.any(self.samples.sign(self.term) < 0):
            for step in self._steps():
                with suppress(Failure, NoClosedForm, ShapeError):
                    return self.scope.keep(self._concluded(step()))
        return None

    def _concluded(self, theorem: Theorem) -> Theorem:
        return theorem if theorem.formula is self.goal else logic.restated(self.scope, self.goal, theorem)

    def _steps(self) -> Iterator[Callable[[], Theorem]]:
        scope, is_algebraic, plain = self.scope, not is_transcendental(self.term), signed(self.term, self.strict)
        if not self.samples.size:
            yield lambda: scope.need(plain, Effort.STRONG)
            return
        scale, powers = factors(self.gap)
        if len(self.gap) < 3 or any(factors(fact.gap)[1] == powers for fact in self.facts):
            yield lambda: scope.need(plain)
        if len(self.gap) == 2 and all(self.gap.sides()) and any(x.op is ops.exp and x.free for x in self.gap.atoms):
            small, large = self.gap.sides()
            yield partial(self._by_logarithms, small.term(), large.term())
        if len(powers) > 1 or any(e != 1 for e in powers.values()):
            yield lambda: self._by_factors([(number(fraction(scale)), 1), *powers.items()])
        else:
            yield self._by_intervals
            if is_algebraic:
                yield lambda: scope.need(plain)
            if (condition := next(self._kinks(), None)) is not None:
                yield lambda: self._by_cases(condition)
                return
            if not is_algebraic:
                yield from self._analytic_steps()
            if is_algebraic:
                yield lambda: scope.need(plain, Effort.STRONG)

    def _analytic_steps(self) -> Iterator[Callable[[], Theorem]]:
        if len(leaves(self.term)) > 1 and (change := substitution(self)):
            yield partial(self._by_substitution, *change)
        found = routes(self)
        yield from [partial(self._by_route, route) for route in found if route.valid.all()][:3]
        yield from (partial(self._by_cases, condition) for condition in split_for(self, found))

    def _kinks(self) -> Iterator[Term]:
        """Conditions that settle which formula a part of the term has."""
        for part in reversed([part for part in subterms(self.term) if part.free <= self.term.free]):
            if part.op in KINKED and is_transcendental(self.term):
                border = part.args[0] if part.op is ops.absolute else part.args[1] - part.args[0]
                turning = [x for x in factors(self.scope.normal(border))[1] if self._changes_sign(x)]
                yield ops.le(0, turning[0] if len(turning) == 1 else border)
            elif (
                part.op is ops.power and not part.args[1].is_number and not self.scope.attempt(ops.le(part.args[0], 0))
            ):
                yield ops.lt(0, part.args[0])

    def _changes_sign(self, term: Term) -> bool:
        return bool(np.any(self.samples.sign(term) < 0) and np.any(self.samples.sign(term) > 0))

    def _by_cases(self, condition: Term) -> Theorem:
        for case in (condition, logic.opposite(condition)):
            self.show(self.written, self.strict, self.scope.assuming(case), split=1)
        return logic.cases(self.scope, self.goal, condition, Effort.QUICK)

    def _by_factors(self, powers: list[tuple[Term, int | Fraction]]) -> Theorem:
        """The term is the product of these powers."""
        turned = []
        powers = [(factor, k) for factor, k in powers if factor is not ONE] or powers
        for factor, exponent in sorted(powers, key=lambda power: power[0].size):
            signs = self.samples.sign(factor)
            if exponent % 2 == 0 and not self.strict:
                turned.append(factor**exponent)
                continue
            if self._changes_sign(factor):
                return self._by_cases(ops.le(0, factor))
            is_negative = np.any(signs < 0) or (not np.any(signs > 0) and self.scope.attempt(ops.le(factor, 0)))
            factor = negative(factor) if is_negative else factor
            self.show(factor, self.strict or exponent < 0)
            turned.append(factor if exponent == 1 else factor**exponent)
        return self.scope.need(signed(reduce(ops.mul, turned), self.strict))

    def _by_logarithms(self, small: Term, large: Term, compared: Theorem | None = None) -> Theorem:
        self.show(small, True), self.show(large, True)
        compared = compared or self.show(ops.log(large) - ops.log(small), self.strict)
        self.scope.keep(logic.restated(self.scope, self.goal.op(ops.log(small), ops.log(large)), compared))
        return arithmetic.unmapped(self.scope, self.goal.op(small, large), "log", Effort.QUICK)

    def _by_intervals(self) -> Theorem:
        boxes = _MOST_BOXES if len(leaves(self.term)) < 3 else 1
        return by_intervals(self.scope, self.term, self.picture.limits, strict=self.strict, boxes=boxes)

    def _by_substitution(self, f: Term, value: Term, domain: Term) -> Theorem:
        """The term is f(value), times something simpler."""
        scope = self.scope
        inner, u = scope.fix(domain)
        self.show(at(f, u), self.strict, inner)
        general = logic.introduce(scope, ops.forall(u, domain, signed(at(f, u), self.strict)), Effort.QUICK)
        clause = instances.clauses(scope.context, general.formula)[0]
        instance = instances.specialise(scope, general, clause, {clause.variables[0]: value}, Effort.LINEAR)
        scope.notes[Problem, instance.formula] = scope.keep(instance)
        (a, ours), (b, theirs) = factors(self.gap), factors(scope.normal(at(f, value)))
        rest = [(x, k) for x in dict.fromkeys([*ours, *theirs]) if (k := ours.get(x, 0) - theirs.get(x, 0))]
        return self._by_factors([(at(f, value), 1), (number(fraction(a / b)), 1), *rest])

    def _by_route(self, route: Route) -> Theorem:
        scope, f, x, anchor = self.scope, route.f, route.x, route.anchor
        for side in route.sides or ():
            self.show(side, True)
        if ops.is_infinite(anchor):
            upwards = anchor is not ops.INFINITY
        elif not (upwards := bool(scope.attempt(ops.le(anchor, x), Effort.LINEAR))) and not scope.attempt(
            ops.le(x, anchor), Effort.LINEAR
        ):
            return self._by_cases(ops.le(anchor, x))
        starts_above = self.strict and not route.is_limit and not route.touches
        if not route.is_limit:
            self.show(at(f, anchor), starts_above)
        inner, _, slope = on_the_way(scope, f, anchor, x, upwards=upwards)
        self.show(slope, self.strict and not starts_above, inner, deeper=1)
        limit = tuple(fact.formula for fact in self.facts if x not in fact.leaves) if route.is_limit else None
        strictly: Literal["", "start", "slope"] = "start" if starts_above else "slope" if self.strict else ""
        rises = by_derivative(scope, f, x, Start(anchor, upwards, limit), strictly=strictly)
        scope.notes[Problem, rises.formula] = scope.keep(rises)
        if route.sides is None:
            return rises if route.factor is ONE else self._by_factors([(at(f, x), 1), (route.factor, 1)])
        return self._by_logarithms(*route.sides, rises)


def by_calculus(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    if goal.op not in (ops.le, ops.lt) or isinstance(scope.search, Guided):
        return None
    if not is_transcendental(scope.simplified(gap := goal.args[1] - goal.args[0])):
        return None
    (scope := guided(scope)).require_defined(goal, Effort.STRONG)
    return rearranged(scope, goal, Problem(scope, gap, goal.op is ops.lt).solve())
