"""Instances of the library's lemmas, chosen by their triggers."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice, permutations

from audit import lemmas
from audit.proving.kernel import Scope
from audit.proving.normal.matrices import letters
from audit.proving.polynomials import Polynomial, rational
from audit.proving.rules.instances import Values
from audit.proving.rules.logic import RELATIONS
from audit.proving.tactics.common import LINEAR, QUICK, maybe
from audit.proving.tactics.knowledge import Pool, instance, lemma_entry
from audit.proving.tactics.linear import Problem
from audit.proving.tactics.matching import Matcher, head, same
from audit.terms import ShapeError, Term, ops

_MOST_INSTANCES = 10
_REACH = 4  # how far from the goal a term may be and still trigger a lemma
_NORMS = (ops.norm, ops.weighted_norm, ops.one_norm, ops.max_norm, ops.p_norm, ops.frobenius_norm, ops.spectral_norm, ops.nuclear_norm)


def triggered(scope: Scope, lemma: lemmas.Statement, pool: Pool) -> Iterator[Values]:
    matcher = Matcher(scope, lemma_entry(lemma.name).variables)

    def extend(patterns: Sequence[Term], values: Values) -> Iterator[Values]:
        if not patterns:
            yield values
            return
        for term in pool.like(patterns[0], lemma.variables)[:12]:
            for found in matcher.matches(patterns[0], term, values):
                yield from extend(patterns[1:], found)

    for patterns in lemma.triggers:
        if all(pool.like(pattern, lemma.variables) for pattern in patterns):
            yield from extend(patterns, {})


def from_lemmas(problem: Problem, tier: int) -> None:
    """Instances of the lemmas up to a tier, at the terms that are near the goal."""
    scope = problem.scope
    _add_spellings(problem)
    near = [term for term, distance in problem.pool.terms.items() if distance <= _REACH and term.free]
    if not problem.once("lemmas", tier, len(near)):
        return
    pool = Pool([*near, *(theorem.formula for theorem in problem.matrix_facts if ("lemma", theorem) not in problem.state)])
    for lemma in lemmas.statements():
        if lemma.tier <= tier:
            found = (instance(scope, lemma_entry(lemma.name), values, QUICK) for values in islice(triggered(scope, lemma, pool), 40))
            for theorem in islice(dict.fromkeys(filter(None, found)), _MOST_INSTANCES):
                problem.add(theorem)
                problem.state["lemma", theorem] = None


def _add_spellings(problem: Problem) -> None:
    """Ways to write the goal's terms that triggers know: the norm of a sum, a product of exponentials as one."""
    scope, pool = problem.scope, problem.pool
    norms = [t for t, distance in pool.terms.items() if t.op in _NORMS and distance <= _REACH and ("spelt", t) not in problem.state]
    for whole in norms:
        vector, type = maybe(scope.normal, whole.args[0]) or Polynomial(), whole.args[0].type
        words = list(vector.by_word())
        parts = [vector.where(key for key in vector if key.word == word) for word in words[: 1 if len(words) == 2 else 3]]
        for other in norms:
            part = other.op is whole.op and other.args[0].type == type and maybe(scope.normal, other.args[0])
            if part and (shared := next((key for key in part if key in vector), None)):
                parts.insert(0, part.scaled(vector[shared] / part[shared]))
        for part in [p for p in parts if 0 < len(vector - p) <= len(vector)][:4]:
            spelt = whole.with_args((part.term(type) + (vector - part).term(type), *whole.args[1:]))
            if spelt not in pool.terms:
                for piece in (spelt, *(whole.with_args((x, *whole.args[1:])) for x in spelt.args[0].args)):
                    if piece not in pool.terms and len(scope.normal(piece.args[0])) <= 2:
                        problem.state["spelt", piece] = None
                problem.state["spelt", spelt] = None
                pool.add(spelt, pool.terms[whole])
    for key in [want.key for want in problem.wants.values() if want.distance == 0]:
        if exponents := [(scope.normal(x.args[0]), rational(e)) for x, e in key.powers.items() if x.op is ops.exp]:
            pool.add(ops.exp(Polynomial.sum(exponents).term()), 0)
