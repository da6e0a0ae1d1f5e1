"""Changes of variable that leave a function of one variable."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from audit.proving.analysis.anchors import defining
from audit.proving.analysis.samples import TRANSCENDENTAL, leaves, linear_in
from audit.proving.kernel import Effort, Failure
from audit.proving.normal.scalars import factors
from audit.proving.polynomials import UNIT, Polynomial
from audit.proving.rules.calculus import X
from audit.terms import ONE, ZERO, ShapeError, Term, ops, ordered, subterms
from audit.terms.integration.arithmetic import NoClosedForm, replaced, times

if TYPE_CHECKING:
    from audit.proving.analysis.calculus import Problem

_INTERVALS = {
    (False, False): ops.closed_interval, (True, True): ops.open_interval,
    (True, False): ops.left_open_interval, (False, True): ops.right_open_interval,
}  # fmt: skip


def _candidates(problem: Problem) -> Iterator[Polynomial]:
    """What the exponentials and logarithms are taken of, as written or as a quotient, less any constant."""
    scope = problem.scope
    inside = [part.args[0] for part in subterms(problem.written) if part.op in TRANSCENDENTAL and part.free]
    logs = {x.args[0]: parts[0] for x in problem.gap.atoms if x.op is ops.log and (parts := linear_in(problem.gap, x))}
    quotients = [  # the normal form has split the logarithm of each into several with the same coefficient
        times(*(b if d == c else 1 / b for b, d in logs.items() if d in (c, -c)))
        for c in (logs[a] for a in reversed(ordered(logs)))
    ]
    exponents = [atom.args[0] for atom in problem.gap.atoms if atom.op is ops.exp]
    for term in dict.fromkeys([*inside, *quotients, *exponents]):
        if term.free <= problem.term.free | problem.written.free and scope.is_defined(term):
            value = scope.normal(term)
            if value := value.where(key for key in value if key is not UNIT):
                yield value if problem.samples.sign(value.term()).sum() >= 0 else -value


def _range(problem: Problem, value: Term) -> Term:
    """The narrowest interval with familiar ends in which the value provably lies."""
    scope, samples = problem.scope, problem.samples
    stated = [
        part for fact in problem.facts for part in subterms(fact.formula) if part.type.is_scalar and not part.free
    ]
    marks = sorted(
        dict.fromkeys([ZERO, ONE, -ONE, *stated, *(1 / x for x in stated if x.is_number and x.rational)]),
        key=lambda x: samples(x)[0],
    )
    here, ends = samples(value), []
    for direction, infinite in ((1, -ops.INFINITY), (-1, ops.INFINITY)):
        outside = [x for x in marks[::-direction] if np.all(direction * (here - samples(x)) >= -1e-12)][:2]
        relations = ((x, op, op(*(x, value)[::direction])) for x in outside for op in (ops.lt, ops.le))
        ends.append(
            next(((x, op is ops.lt) for x, op, r in relations if scope.attempt(r, Effort.LINEAR)), (infinite, True))
        )
    (low, low_is_open), (high, high_is_open) = ends
    return _INTERVALS[low_is_open, high_is_open](low, high)


def _in_terms_of(problem: Problem, value: Polynomial) -> tuple[Term, Term, Term] | None:
    for x in leaves(value.term()):
        exponent = next((key.powers[x] for key in value if x in key.powers), 0)
        if exponent and (parts := linear_in(value, x, exponent)):
            slope, rest = (part.term() for part in parts)
            if x in leaves(slope + rest):
                continue
            domain = _range(problem, value.term())
            inner, u = problem.scope.fix(domain)
            solved = (u - rest) / slope
            rewritten = replaced(problem.term, x, solved if exponent == 1 else solved ** (1 / Fraction(exponent)))
            if problem.scope.attempt(ops.le(0, slope)) and not problem.scope.attempt(ops.lt(0, slope)):
                inner = inner.assuming(ops.lt(0, slope))
            powers = factors(defining(inner, rewritten).normal(rewritten))[1]
            hard = [
                atom for atom in powers if atom.op is ops.add and any(p.op in TRANSCENDENTAL for p in subterms(atom))
            ]
            if len(hard) != 1 or leaves(hard[0]) != (u,):
                return None
            f = replaced(hard[0], u, X)
            is_negative = problem.samples.sign(replaced(hard[0], u, value.term())).sum() < 0
            return -f if is_negative else f, value.term(), domain
    return None


def substitution(problem: Problem) -> tuple[Term, Term, Term] | None:
    """A function, an argument that takes the place of several variables, and a range for that."""
    for value in {value.term(): value for value in _candidates(problem) if len(leaves(value.term())) > 1}.values():
        with suppress(Failure, NoClosedForm, ShapeError):
            if found := _in_terms_of(problem, value):
                return found
    return None
