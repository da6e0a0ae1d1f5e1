"""True claims on which a certificate could go wrong, each beside a false one that must still be refuted."""

import numpy as np
import pytest
from flint import arb

from audit.reading.meaning import read_claims
from audit.stressing import stress
from audit.terms import ops
from audit.terms.evaluation import Balls, Evaluator, Unevaluable

CONTEXT = r"""
let d, k \in \mathbb{N}
let x \in \mathbb{R}
let a \in (0,\infty)
let u \in \mathbb{R}^d
let A \in \mathbb{S}^d
let B \in \mathbb{S}_{++}^d
random X \sim \mathrm{Exp}(1)
random U \sim \mathrm{Unif}(0,1)
"""
REACH = r"\max_{y \in \{z \in \mathbb{R}^d : %s\}} u^\top y \le 3 %s"


@pytest.mark.parametrize(
    ("true", "false"),
    [
        (r"\|A^{2^k}\| \le 2 \|A\|^{2^k}", r"\|A^{1/2}\| \le 2 \|A\|^{1/2}"),
        (r"\sqrt[3]{x^3} \le |x|", r"\sqrt[4]{x^3} \le 1 + |x|"),
        (REACH % (r"\sqrt{\|z\|} \le 1/2", r"\|u\| / 10"), REACH % (r"\|z\|^2 \le 16", r"\|u\|")),
        (
            REACH % (r"(z^\top B z)^2 \le 16", r"\|u\|_{B^{-1}}"),
            REACH % (r"z^\top B z \le 16", r"\|u\|_{B^{-1}}"),
        ),
        (r"\mathbb{E}[e^X - e^X \mathbb{1}\{X > 1\}] \le 1", r"\mathbb{E}[U - 2 e^X] \le 1"),
        (r"\mathbb{E}[e^X \mathbb{1}\{U > 1 + a\}] \le 1", r"\mathbb{E}[e^X \mathbb{1}\{U > 1/2\}] \ge 0"),
        (r"\int_1^\infty (y^a - y^{2a/2}) dy \le 1", r"\int_1^\infty (y^a - 1/y^2) dy \ge 0"),
    ],
)
def test_only_the_false_claim_has_a_witness(true, false):
    def witness(latex):
        [claim] = read_claims(CONTEXT, latex)
        return stress(claim, seed=0, effort="quick").witness

    assert witness(true) is None
    assert witness(false)


def test_what_an_undecided_guard_protects_is_not_called_undefined():
    never = ops.lt(ops.sqrt(2) * ops.sqrt(2), 2)
    with pytest.raises(Unevaluable):
        Evaluator(Balls(), {}).value(ops.implies(never, ops.le(ops.log(0), 1)))


def test_the_eigenvalues_of_a_large_matrix_are_enclosed():
    order, balls = 30, Balls(192)
    with balls.active():
        found = balls.eigenvalues(balls.array([np.eye(order, k=1) + np.eye(order, k=-1)]))
        exact = [2 * (arb.pi() * k / (order + 1)).cos() for k in range(1, order + 1)]
        assert all(ball.contains(x) and ball.rad() < 1e-10 for ball, x in zip(found.flat, exact, strict=True))
