"""A goal that is one instance of a lemma, however its terms are arranged: in floats, their slacks are proportional."""

from itertools import islice

import numpy as np

from audit import lemmas
from audit.proving.kernel import Effort, Scope, Theorem
from audit.proving.rules.arithmetic import is_scalar_relation
from audit.proving.rules.instances import Values, instantiated
from audit.proving.tactics import facts
from audit.proving.tactics.common import LINEAR, gap, maybe, reviewed
from audit.proving.tactics.definitions import Unfold
from audit.proving.tactics.knowledge import Pool, instance, lemma_entry
from audit.proving.tactics.library import triggered
from audit.proving.tactics.linear import Problem
from audit.proving.tactics.spellings import gathered
from audit.proving.tactics.worlds import sampled
from audit.terms import ShapeError, Term, ops
from audit.terms.evaluation import Array

_MOST_MATCHES = 12


def _slacks(scope: Scope, relation: Term) -> list[Array]:
    low, high = relation.args
    if low.op is ops.absolute:
        return [
            sampled(scope, high) - way * sampled(scope, side)
            for way, side in ((1, low), (1, low.args[0]), (-1, low.args[0]))
        ]
    return [sampled(scope, high) - sampled(scope, low)]


def _proportional(goal: Array, other: Array) -> bool:
    rows = abs(goal) + abs(other) > 1e-4
    ratios = goal[rows] / other[rows]
    return len(ratios) >= 8 and bool(np.all(abs(ratios / ratios[0] - 1) < 1e-4))


def by_one_lemma(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """Triggered by the goal as it is written, or by a function that appears once definitions are written out."""
    if found := _triggered_by(scope, goal, [goal, *gathered(scope, gap(scope, goal))]):
        return found
    full = reviewed(scope, unfold=Unfold.ALL)
    new = [x for x in gap(full, goal).atoms if x.op in (ops.log, ops.exp) and x not in gap(scope, goal).atoms]
    return _triggered_by(full, goal, new) if new else None


def _triggered_by(scope: Scope, goal: Term, terms: list[Term]) -> Theorem | None:
    problem = Problem(scope, LINEAR, most_premises=0)
    problem.pool = Pool(terms)
    facts.add_spellings(problem)
    wanted = _slacks(scope, goal)[0]
    for lemma in [lemma for lemma in lemmas.statements() if is_scalar_relation(lemma.conclusion)]:
        for values in islice(triggered(problem, lemma, problem.pool), _MOST_MATCHES):
            try:
                slacks = _slacks(scope, instantiated(lemma.conclusion, values))
            except ShapeError:
                continue
            scope.spend(10)
            if any(_proportional(wanted, slack) for slack in slacks) and (found := _by(scope, goal, lemma, values)):
                return found
    return None


def _by(scope: Scope, goal: Term, lemma: lemmas.Statement, values: Values) -> Theorem | None:
    entry, direct = lemma_entry(lemma.name), Problem(scope, LINEAR)
    direct.deny(goal)
    full = reviewed(scope, unfold=Unfold.ALL)  # its hypotheses may hold by the definitions
    direct.add(instance(scope, entry, values, LINEAR) or instance(full, entry, values, LINEAR))
    return maybe(direct.solve, goal, (facts.from_operators,), 2)
