"""A goal that is one instance of a lemma, however its terms are arranged: in floats, their slacks are proportional."""

from itertools import islice

import numpy as np

from audit import lemmas
from audit.proving.kernel import Effort, Scope, Theorem
from audit.proving.rules.arithmetic import is_scalar_relation
from audit.proving.rules.instances import instantiated
from audit.proving.tactics import facts
from audit.proving.tactics.common import LINEAR, maybe
from audit.proving.tactics.knowledge import instance, lemma_entry
from audit.proving.tactics.library import triggered
from audit.proving.tactics.linear import Problem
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
    problem = Problem(scope, LINEAR, most_premises=0)
    problem.pool.add(goal, 0)
    facts.add_spellings(problem)
    wanted = _slacks(scope, goal)[0]
    for lemma in lemmas.statements():
        for values in (
            islice(triggered(problem, lemma, problem.pool), _MOST_MATCHES)
            if is_scalar_relation(lemma.conclusion)
            else ()
        ):
            try:
                slacks = _slacks(scope, instantiated(lemma.conclusion, values))
            except ShapeError:
                continue
            scope.spend(10)
            if any(_proportional(wanted, slack) for slack in slacks):
                direct = Problem(scope, LINEAR)
                direct.deny(goal)
                direct.add(instance(scope, lemma_entry(lemma.name), values, LINEAR))
                if found := maybe(direct.solve, goal, (facts.from_operators,), 2):
                    return found
    return None
