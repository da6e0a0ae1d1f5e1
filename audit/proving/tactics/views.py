"""A view says which equations the normal form applies: how far definitions unfold, and where sums are cut."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

from audit.proving import analysis
from audit.proving.kernel import Scope, Theorem
from audit.proving.polynomials import UNIT, Polynomial
from audit.proving.rules import logic, matrices, sums
from audit.proving.tactics.common import QUICK, chain, closed_parts, gap, maybe, noted, reviewed
from audit.proving.tactics.definitions import Unfold, is_plain, is_stepwise, symbol_of, unfolded
from audit.proving.tactics.functions import at_a_minimum
from audit.proving.tactics.knowledge import Entry, Pool, general, instances_at
from audit.proving.tactics.matrices import rank_one_rewrite
from audit.proving.tactics.summing import exchanged
from audit.terms import INTEGER, ZERO, Term, is_bound, operators_in, ops, subterms

_BY_ENTRIES = (ops.entry, ops.one_norm, ops.max_norm, ops.p_norm, ops.ones, ops.tabulate, ops.diagonal, ops.stack)
_MOST_STEPS = 3  # of a recursion or a sum that are written out


def _level_of(use: Term) -> Unfold:
    """From which level on a plain definition unfolds. A matrix at time 0 is simple, and always does."""
    return Unfold.SCALARS if use.type.is_scalar else Unfold.NOTHING if use.args[1:] == (ZERO,) else Unfold.ALL


@dataclass(frozen=True)
class View:
    unfold: Unfold = Unfold.NOTHING
    opened: frozenset[Term] = frozenset()  # scalars that unfold all the same, since no known fact names them
    floors: tuple[tuple[Term, int], ...] = ()  # an index such as t, and the offset down to which t + k is stepped back
    sees_premises: bool = True
    start: int = 1  # where sums begin
    entries: bool = False  # scalar products and traces are written as sums

    def rewrite(self, scope: Scope, atom: Term) -> Theorem | None:
        own = (self._definition, self._range, _sifted, self._matrix, self._equation, at_a_minimum)
        for source in (*own, *analysis.REWRITES):
            if found := maybe(source, scope, atom):
                return found
        return None

    def _steps_back(self, scope: Scope, index: Term) -> bool:
        polynomial = scope.normal(index)
        offset = polynomial.get(UNIT, 0)
        if polynomial.value is not None:
            return bool(offset <= _MOST_STEPS)
        base = (polynomial - Polynomial.constant(offset)).term()
        return bool(0 < offset - dict(self.floors).get(base, 0) <= _MOST_STEPS)

    def _definition(self, scope: Scope, atom: Term) -> Theorem | None:
        if is_stepwise(scope.context, atom):
            first = next((x for x in atom.args[1:] if x.type == INTEGER), None)
            if (
                not first
                or self.unfold < (Unfold.SCALARS if first.is_number else Unfold.ALL)
                or not self._steps_back(scope, first)
            ):
                return None
            body = scope.context.unfold(atom)
            if (
                body
                and body.op is ops.if_else
                and not any(map(scope.attempt, (body.args[0], ops.negation(body.args[0]))))
            ):
                return None
        elif not is_plain(scope.context, atom) or (
            self.unfold < _level_of(atom) and symbol_of(atom) not in self.opened
        ):
            return None
        return logic.definition(scope, atom)

    def _range(self, scope: Scope, atom: Term) -> Theorem | None:
        if (
            atom.op not in (ops.total, ops.product)
            or atom.args[1].op is not ops.integer_range
            or not ops.is_plainly_finite(atom.args[1])
        ):
            return None
        low, high = atom.args[1].args
        if low.is_number and low.rational != self.start:
            return sums.reindexed(scope, atom, low - self.start)
        if _counts_down(scope, atom):
            return sums.reindexed(scope, atom, low + high, backwards=True)
        if not high.is_number and self._steps_back(scope, high):
            return sums.split(scope, atom, high - 1)
        return None

    def _matrix(self, scope: Scope, atom: Term) -> Theorem | None:
        if self.entries and atom.op in (ops.matmul, ops.trace, ops.det) and atom.type.is_scalar:
            return matrices.in_entries(scope, atom)
        if self.unfold and atom.op in (ops.det, ops.inverse) and atom.args[0].op is ops.add:
            return rank_one_rewrite(scope, atom)
        return None

    def _equation(self, scope: Scope, atom: Term) -> Theorem | None:
        """A known equation between matrices, solved for its leading word."""
        if atom.type.kind != "matrix" or not self.unfold:
            return None
        for entry in _equations(scope) or ():
            if (self.unfold == Unfold.ALL or not entry.costly) and not atom.free.isdisjoint(entry.conclusion.free):
                plain = reviewed(scope, unfold=Unfold.NOTHING)
                for theorem in instances_at(plain, entry, Pool([atom]), QUICK):
                    if found := self._solved_for(plain, atom, theorem, bool(entry.variables)):
                        return found
        return None

    def _solved_for(self, scope: Scope, atom: Term, equation: Theorem, is_family: bool) -> Theorem | None:
        difference, written = gap(scope, equation.formula), scope.normal(equation.formula.args[0])
        words = [word for word, scale in difference.by_word().items() if word and scale.value in (1, -1)]
        alone = [
            w
            for w in words
            if all(w[0] not in closed_parts(x) for key in difference if key.word != w for x in (*key.word, *key.powers))
        ]
        lead = next((w for w in alone if w in written.by_word()), None) or next(iter(alone[::-1] or words[::-1]), None)
        if not lead or Polynomial.word(lead).term(atom.type) is not atom or (lead not in alone and len(lead) == 1):
            return None
        recursive = (
            is_family
            and sum(
                symbol_of(x) is symbol_of(atom) for x in closed_parts(difference.term(atom.type)) if x.op is ops.apply
            )
            > 1
        )
        if recursive and (self.unfold < Unfold.ALL or not self._steps_back(scope, atom.args[1])):
            return None
        own = Polynomial.word(lead)
        return logic.restated(
            scope, ops.eq(atom, (own - difference.scaled(1 / difference[next(iter(own))])).term(atom.type)), equation
        )

    def fitted(self, scope: Scope, goal: Term) -> list[Self]:
        """The views to try a goal in, in order."""
        context = scope.context
        parts = list(subterms(unfolded(context, goal)))
        ranges = [part for part in parts if part.op is ops.integer_range]
        starts = [int(part.args[0].rational) for part in ranges if part.args[0].is_number]
        floors: dict[Term, int] = {}
        assumed = [x for link in chain(scope) if not (link.variable or link.event) for x in subterms(link.assumption)]
        ranges += [
            part for part in assumed if part.op is ops.integer_range and not part.free.isdisjoint(scope.variables)
        ]
        ends = [part.args[1] for part in ranges] + [x for part in parts if part.op is ops.apply for x in part.args[1:]]
        for index in ends:
            if index.type == INTEGER and index.args and scope.is_defined(index):
                offset = (polynomial := scope.normal(index)).get(UNIT, 0)
                if offset < 0 and polynomial.value is None:
                    base = (polynomial - Polynomial.constant(offset)).term()
                    floors[base] = min(floors.get(base, 0), int(offset))
        view = replace(
            self, opened=frozenset(), floors=tuple(floors.items()), start=min(starts, default=1), entries=False
        )
        defined = [
            context.declared[x]
            for x in context.reach(goal.free)
            if x in context.declared and context.declared[x].kind == "defined"
        ]
        deep = any(not d.body.type.is_scalar or context.is_recursive(d.symbol) for d in defined) or _equations(scope)
        views = [replace(view, unfold=level) for level in (Unfold.SCALARS, Unfold.ALL)[: 1 + bool(deep)]]
        named = {x for entry in general(scope) for x in entry.conclusion.free} if scope.ledger.premises else set()
        scalars = {d.symbol for d in defined if d.body.type.is_scalar}
        if scalars & named:
            views.insert(0, replace(view, unfold=Unfold.NOTHING, opened=frozenset(scalars - named)))
        entries = any(part.op in _BY_ENTRIES for part in parts) or any(
            d.body.op in (ops.cube, ops.simplex) for x in goal.free if (d := context.declared.get(x))
        )
        parts += [part for hypothesis in context.hypotheses for part in subterms(hypothesis.formula)]
        if entries and any(
            part.op in (ops.matmul, ops.trace, ops.det, ops.norm, ops.weighted_norm, ops.frobenius_norm)
            for part in parts
        ):
            views.append(replace(view, unfold=Unfold.ALL if deep else Unfold.SCALARS, entries=True))
        return views


def _counts_down(scope: Scope, whole: Term) -> bool:
    """Whether the terms are a formula in the distance from the last index, as `1/(T - t + 1)` is."""
    low, high = whole.args[1].args
    if high.free.isdisjoint(whole.args[2].free) or not operators_in(whole).isdisjoint((ops.apply, ops.entry)):
        return False
    inner, i = scope.fix(whole.args[1])
    return high.free.isdisjoint(inner.simplified(whole.at(low + high - i)).free)


def _sifted(scope: Scope, atom: Term) -> Theorem | None:
    """An indicator 1{c = i} picks one term of a sum over i, also from inside another sum."""
    if atom.op is not ops.total or ops.indicator not in operators_in(atom):
        return None
    x = scope.fix(atom.args[1])[1]
    for part in subterms(atom.at(x)):
        if (value := sums.equated(part, x)) is not None:
            if not any(map(is_bound, value.free)):
                return sums.one_term(scope, atom, value)
            swap = exchanged(scope, atom)
            return swap and logic.restated(scope, ops.eq(atom, swap.formula.args[1]), swap)
    return None


@noted
def _equations(scope: Scope) -> list[Entry]:
    """The known equations between matrices, other than symmetries."""
    stated = (entry for entry in general(scope) if len(entry.variables) == len(entry.clause.variables))
    equations = (entry for entry in stated if entry.conclusion.op is ops.eq and entry.conclusion.args[0].type.sizes)
    return [entry for entry in equations if entry.conclusion.args[0] is not entry.conclusion.args[1].T]
