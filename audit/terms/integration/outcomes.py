"""A mean over a few discrete draws, outcome by outcome. Their laws may depend on earlier draws."""

from functools import cache
from itertools import takewhile
from math import prod
from typing import Any, NamedTuple

import numpy as np

from audit.terms import ops
from audit.terms.core import INTEGER, ONE, Term, fresh
from audit.terms.evaluation import Array, Scope, Unevaluable
from audit.terms.integration import laws
from audit.terms.integration.arithmetic import Cases, NoClosedForm
from audit.terms.integration.reruns import Draw, Reruns, Run


class _Atoms(NamedTuple):
    """A law that gives `value` with chance `mass`, as `place` runs from `low` to `high`, if it `exists`."""

    exists: Term
    place: Term
    low: Term
    high: Term
    value: Term
    mass: Term


@cache
def _atoms(law: Term, member: int | None) -> _Atoms | None:
    try:
        is_member = law.op in laws.MEMBERS and member is not None
        found = laws.member_of(law, member or 0, Cases()) if is_member else laws.named(law, Cases())
    except NoClosedForm:
        return None
    if found.pieces or not ops.is_plainly_finite(found.support):
        return None
    place, (low, high) = fresh("k", INTEGER, law), found.support.args
    return _Atoms(laws.exists(law), place, low, high, found.value(place), found.mass(place))


class Outcomes(Reruns):
    """A run's number has one digit for each draw."""

    def count(self) -> int:
        return prod(self.sizes.values())

    def _placed(self, run: Run, draw: Draw) -> tuple[Scope, _Atoms]:
        if (atoms := _atoms(self.context.declared[draw[0]].body, self.member)) is None:
            raise Unevaluable(f"{draw[0]} has too many values to list")
        scope = run.scope_at(draw)
        low = scope.integer(atoms.low)
        self.learn(draw, scope.integer(atoms.high) + 1 - low)
        unit = prod(self.sizes[earlier] for earlier in takewhile(draw.__ne__, self.sizes))
        places = low + run.numbers // unit % self.sizes[draw]
        return scope.binding({atoms.place: places.item() if places.size == 1 else 1.0 * places}), atoms

    def value(self, run: Run, draw: Draw) -> Any:
        scope, atoms = self._placed(run, draw)
        return scope.value(atoms.value)

    def weight(self, run: Run) -> Array:
        chance = run.evaluator.root.array(ONE)
        for draw in list(self.sizes):
            scope, atoms = self._placed(run, draw)
            if (exists := scope.decide(atoms.exists)) is False:
                raise Unevaluable(f"{self.context.declared[draw[0]].body:brief} is not a law in some outcome")
            chance = chance * scope.lenient(atoms.mass)
            chance = chance if exists else np.where(scope.array(atoms.exists) == 1, chance, np.nan)
        return chance
