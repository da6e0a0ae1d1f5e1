"""The normal form against the evaluator, and perturbed claims against the search for counterexamples."""

import os
import random
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from audit.claims.results.proofs import Proof
from audit.proving import prover
from audit.proving.kernel import Failure, Scope
from audit.proving.ledger import Ledger
from audit.proving.tactics.search import Strategy
from audit.proving.tactics.worlds import sampled
from audit.stressing import stress
from audit.terms import INTEGER, ShapeError, fresh, number, ops, rewrite, subterms

PERTURBATIONS = int(os.environ.get("PERTURBATIONS", "2"))  # of each true claim
EVERYTHING = (
    r"$n; $v; let u \in \mathbb{R}; let w \in (0,\infty); let z \in [0,1]; let P \in \mathbb{S}_{++}^k;"
    r"let Q \in \mathbb{R}^{k \times k}; let g_j \in \mathbb{R}^k for j \in \{1,\dots,n\}"
    r" | n + u + w + z + x^\top P Q y + \|g_1\| \le 0"
)
SWAPS = {
    ops.le: ops.lt, ops.eq: ops.lt, ops.mul: ops.div, ops.div: ops.mul, ops.add: ops.mul, ops.sqrt: ops.absolute,
    ops.lesser: ops.greater, ops.maximum: ops.minimum, ops.inverse: ops.transpose, ops.total: ops.product,
}  # fmt: skip


class RandomTerms:
    def __init__(self, context, seed):
        self.names, self.rng = {symbol.name: symbol for symbol in context.declared}, random.Random(seed)
        self.indices = []

    def pick(self, depth, leaves, makers):
        return self.rng.choice(leaves) if depth <= 0 else self.rng.choice(makers)()

    def bound(self, binder, body):
        j = fresh("j", INTEGER, *self.indices)
        self.indices.append(j)
        try:
            return binder(j, ops.integer_range(1, self.names["n"] - self.rng.randint(0, 1)), body())
        finally:
            self.indices.pop()

    def scalar(self, depth):
        s, v, m = (lambda f=f: f(depth - 1) for f in (self.scalar, self.vector, self.matrix))
        leaves = [*(self.names[name] for name in "nuwz"), *self.indices, number(2), number(Fraction(-1, 2))]
        exponent = self.rng.choice([2, -1, Fraction(3, 2), self.names["n"], self.names["z"]])
        unary = self.rng.choice([ops.sqrt, ops.log, ops.exp, ops.absolute, ops.neg])
        binder = self.rng.choice([ops.total, ops.total, ops.product, ops.minimum])
        of_matrix = self.rng.choice([ops.trace, ops.det, ops.spectral_norm, ops.lambda_min])
        return self.pick(depth, leaves, [
            lambda: s() + s(), lambda: s() * s(), lambda: s() / s(), lambda: s() ** exponent, lambda: unary(s()),
            lambda: ops.greater(s(), s()), lambda: v().T * v(), lambda: ops.norm(v()), lambda: of_matrix(m()),
            lambda: self.bound(binder, s), lambda: ops.entry(v(), 1, 1),
        ])  # fmt: skip

    def vector(self, depth):
        s, v, m = (lambda f=f: f(depth - 1) for f in (self.scalar, self.vector, self.matrix))
        leaves = [self.names["x"], self.names["y"], *map(self.names["g"], self.indices)]
        return self.pick(
            depth, leaves, [lambda: v() - v(), lambda: s() * v(), lambda: m() * v(), lambda: self.bound(ops.total, v)]
        )

    def matrix(self, depth):
        s, v, m = (lambda f=f: f(depth - 1) for f in (self.scalar, self.vector, self.matrix))
        leaves = [self.names["P"], self.names["P"], self.names["Q"], ops.identity(self.names["k"])]
        return self.pick(depth, leaves, [
            lambda: m() + m(), lambda: m() * m(), lambda: s() * m(), lambda: m().T, lambda: m() ** -1,
            lambda: m() ** Fraction(1, 2), lambda: v() * v().T, lambda: self.bound(ops.total, m),
        ])  # fmt: skip


@pytest.mark.parametrize("seed", range(PERTURBATIONS * 2))
def test_the_normal_form_has_the_value_of_the_term(claim, seed):
    context = claim(EVERYTHING).judgement.context
    scope, terms, compared = Scope(context, Strategy(1), Ledger(10**7)), RandomTerms(context, seed), 0
    for _ in range(40):
        term = terms.scalar(3)
        with np.errstate(all="ignore"):
            try:
                normal = scope.simplified(term)
            except Failure:
                continue
            before, after = sampled(scope, term), sampled(scope, normal)
            compared += np.isfinite(before - after).any()
            assert np.count_nonzero(abs(before - after) > 1e-4 * (1 + abs(before))) < 2, (term, normal)
    assert compared >= 10


def perturbed(formula, rng):
    def slip(term):
        if term.is_number:
            return number(term.rational + rng.choice([1, -1, Fraction(1, 100)]))
        choices = [-term] if term.type.is_scalar or term.type.kind == "matrix" else []
        choices += [SWAPS[term.op](*term.args)] if term.op in SWAPS else []
        return rng.choice([*choices, *(x for x in term.args if x.type == term.type), term.with_args(term.args[::-1])])

    while True:
        target = rng.choice(list(subterms(formula)))
        try:
            result = rewrite(formula, lambda term, target=target: slip(term) if term is target else term)
        except ShapeError:
            continue
        if result is not formula:
            return result


def test_no_perturbed_claim_is_both_proved_and_refuted(claim, true_text, unsteered):
    original, rng = claim(true_text), random.Random(true_text)
    for _ in range(PERTURBATIONS):
        judgement = replace(original.judgement, conclusion=perturbed(original.judgement.conclusion, rng))
        slipped = replace(original, judgement=judgement)
        if isinstance(prover.prove(slipped, steps=3_000), Proof):
            assert stress(slipped, seed=0, effort="quick").witness is None, judgement.conclusion
