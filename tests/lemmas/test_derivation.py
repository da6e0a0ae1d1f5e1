"""The hints are rules of inference: none may let a false statement through."""

import random
from fractions import Fraction

import pytest

from audit.lemmas import CHECKERS, Statement, named
from audit.lemmas.checkers.algebra import Algebra, Rejected
from audit.lemmas.checkers.derivation import derive
from audit.lemmas.checkers.stress import stress
from audit.lemmas.library import Entry, entries
from audit.terms import ops

REAL = r"let x, y \in \mathbb{R}"
SIZE = r"let d \in \mathbb{N}" + "\n"
SYMMETRIC = SIZE + r"let A, B \in \mathbb{S}^d" + "\n" + r"let u \in \mathbb{R}^d"
FAMILY = r"let n \in \mathbb{N}" + "\n" + r"let a_i \in \mathbb{R} for i \in \{1,\dots,n\}"


def stated(context, claim, proof=""):
    return Statement.read("own.form", Entry("a lemma", "", context, claim, proof))


TRAPS = {
    "x/x cancels": (REAL, r"\frac{x}{x} = 1", ""),
    "a root is squared": (REAL, r"\sqrt{x}^2 = x", ""),
    "the root of a square": (REAL, r"\sqrt{x^2} = x", "square"),
    "a negative side is squared": (REAL, r"x \le 2 x", "square"),
    "a factor of unknown sign": (REAL, r"0 \le x", "multiply by x"),
    "log of a product": (r"let x \in (-\infty,0)", r"\log(x^2) = 2 \log x", ""),
    "the derivative across a pole": (REAL + "\n" + r"assume x < 0", r"\frac{1}{x} \ge 1", "differentiate in x from 1"),
    "the derivative across a kink": (REAL, r"\sqrt{x^2} = x", "differentiate in x from 1"),
    "a hypothesis on x is not one on the way": (
        REAL + "\n" + r"assume x \ge 1", r"0 \le x^2 - 2 x", "differentiate in x from 0",
    ),
    "a wrong start": (r"let x \in [0,\infty)", r"1 \le x", "differentiate in x from 0"),
    "a case leaks": (REAL, r"0 \le x", "if x > 0"),
    "a subproof leaks": (REAL, r"0 \le x", "have x^2 \\ge 0\n    if x < 0"),
    "a lemma without its hypothesis": (REAL, r"e^x \le e^y", "use exponential.increasing"),
    "a lemma at an undefined value": (REAL, r"0 \le 1", "use exponential.tangent with x = 1/y"),
    "induction without a base": (FAMILY, r"n \le n - 1", "induct on n as k"),
    "induction keeps what is known of n": (FAMILY + "\n" + r"assume a_n = 0", "a_1 = a_n", "induct on n as k"),
    "one index stands for all": (FAMILY + "\nassume a_1 = 0", "a_n = 0", "for j \\in [n]\n    have a_j = 0"),
    "an index out of range": (FAMILY, r"a_{n+1}^2 \ge 0", ""),
    "a divisor leaves an empty sum": (r"let n \in \mathbb{N}_0", r"\sum_{i=1}^n \frac{1}{n} = 1", ""),
    "a sum runs backwards": (r"let n \in \mathbb{Z}", r"\sum_{i=1}^n 1 = n", ""),
    "symmetric matrices commute": (SYMMETRIC, r"A B = B A", ""),
    "their product is symmetric": (SIZE + r"let A, B \in \mathbb{S}_{++}^d", r"A B \succeq 0", ""),
    "an inverse cancels": (SYMMETRIC, r"A^{-1} A = I_d", ""),
    "a singular multiplier": (SYMMETRIC + "\n" + r"assume A u = 0", "u = 0", "multiply by A"),
    "the root of A²": (SYMMETRIC, r"(A^2)^{1/2} = A", r"pick R \in \mathbb{R}^{d \times d} for (A^2)^{1/2}"),
    "det is linear": (SYMMETRIC, r"\det(2 A) = 2 \det A", ""),
    "a form is positive at 0": (SYMMETRIC + "\n" + r"assume A \succ 0", r"u^\top A u > 0", "at u"),
    "an order needs symmetry": (
        SIZE + r"let C \in \mathbb{R}^{d \times d}", r"0 \preceq C - C^\top", r"fix v \in \mathbb{R}^d",
    ),
    "full blocks": (SYMMETRIC, r"\det A = \det A", "blocks [A, B; B, A] = [A, B; B, A]"),
    "a maximum at a point outside": (REAL, r"\max_{z \in [0,1]} z = 2", "attain at 2"),
}  # fmt: skip


@pytest.mark.parametrize("trap", TRAPS)
def test_an_invalid_step_is_rejected(trap):
    with pytest.raises(Rejected):
        derive(stated(*TRAPS[trap]))


def test_a_derivation_can_be_read():
    steps = derive(stated(REAL, r"1 + 2 x \le e^{2 x}", "use exponential.tangent with x = 2 x")).steps
    assert steps[0] == ("1 + x ≤ exp x", r"1 + 2 x \le \exp(2 x)")


def test_a_line_that_is_no_hint_is_an_error_and_not_a_rejection():
    with pytest.raises(ValueError, match="no kind of hint reads: obviously"):
        derive(stated(REAL, "x = x", "obviously"))


def test_sympy_alone_derives_the_six():
    assert not any(derive(named(name)).asked for name in entries() if name.split(".")[0] in CHECKERS)


def perturbed(statement):
    relation, (left, right) = statement.conclusion.op, statement.conclusion.args
    yield statement.concluding(relation(Fraction(9, 8) * left, right))
    yield statement.concluding(relation(left, Fraction(7, 8) * right))
    if relation is ops.le:
        yield statement.concluding(ops.lt(left, right))


@pytest.mark.parametrize("name", [name for name, entry in entries().items() if entry.proof is not None][::5])
def test_no_perturbed_statement_is_both_derived_and_refuted(name):
    for mutant in perturbed(named(name)):
        try:
            derive(mutant)
        except Rejected:
            continue
        assert stress(mutant, 40).witness is None


def random_matrix(rng, leaves, depth):
    a, b = (random_matrix(rng, leaves, depth - 1) if depth else rng.choice(leaves[:2]) for _ in "ab")
    definite, _, u, v = leaves
    return rng.choice(
        [a + b, a * b, a.T, a - 2 * b, ops.trace(a) * b, u * v.T * a, (u.T * a * v) * b, definite**-1 * a,
         (definite + u * u.T) ** -1 * a, ops.det(2 * definite * a) * b, ops.norm(a * u) ** 3 * b,
         a * (definite + u * u.T)]
    )  # fmt: skip


@pytest.mark.parametrize("seed", range(25))
def test_the_normal_form_has_the_value_of_the_term(seed):
    lines = [r"let A \in \mathbb{S}_{++}^d", r"let B \in \mathbb{R}^{d \times d}", r"let u, v \in \mathbb{R}^d"]
    statement = stated(SIZE + "\n".join(lines), "A u = B v")
    leaves = [statement.notation.term(name) for name in "ABuv"]
    term = random_matrix(random.Random(seed), leaves, 1)
    normal = Algebra().given(leaves[0].T, leaves[0]).normal(term)
    trial = stress(statement.concluding(ops.eq(term, normal)), 5)
    assert trial.instances
    assert trial.witness is None
