"""Conditioning, what counts as random, and orders of growth inside an expression."""

import pytest

from audit.reading.meaning import Question, read_claims

CONTEXT = r"""
let n \in \mathbb{N}
let c \in \mathbb{R}
random X \sim \mathcal{N}(0, 1)
random Y \sim \mathrm{Exp}(1)
random B \sim \mathrm{Ber}(1/3)
random W \sim \mathcal{N}(X, 1)
assume n \to \infty
"""


def formula(latex, context=CONTEXT):
    return read_claims(context, latex)[0].judgement.formula


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r"E[X^2 Y + c \mid X] = 0", "X^2 E[Y] + c = 0"),
        (r"P(Y > 1 \mid X) = 0", "P(Y > 1) = 0"),
        (r"E[e^{B X} \mid B] = 0",
         r"\begin{cases} E[e^{B X} \mid B = 1] & B = 1 \\ E[e^{B X} \mid B = 0] & \text{else} \end{cases} = 0"),
        (r"n + 1 = (1 + o(1)) n", "n + 1 - 1 n = o(n)"),
        (r"c = \sum_{i=1}^n O(1/i)", r"c = O(\sum_{i=1}^n 1/i)"),
        (r"c = \sqrt{O(n)}", r"c = O(\sqrt{n})"),
    ],
)  # fmt: skip
def test_both_are_one_claim(written, meant):
    assert formula(written) is formula(meant)


@pytest.mark.parametrize(
    "latex", [r"E[e^{X Y} \mid X] = 0", r"E[X \mid W] = 0", r"E[X \mid X + Y] = 0", "c = e^{O(n)}"]
)
def test_what_cannot_be_reduced_is_asked_about(latex):
    with pytest.raises(Question):
        formula(latex)


@pytest.mark.parametrize(
    ("context", "latex"),
    [
        (r"let X \in [0,1]", "E[X^2] = E[X]^2"),
        (r"assume w \in [0,1]", "P(w > 1/2) = P(w > 1/2)^2"),
        ("let X \\in \\mathbb{R}\nassume E[X] = 0", "X = 0"),
    ],
)
def test_what_is_averaged_is_not_taken_for_a_constant(context, latex):
    with pytest.raises(Question, match="nothing in it is declared random"):
        formula(latex, context)


def test_a_declared_constant_may_be_averaged():
    assert formula("E[c] = c").free


def test_a_positive_variable_is_real_though_its_letter_counts_elsewhere():
    assert formula(r"\inf_{n > 0} e^{-n} = 0") is formula(r"\inf_{y \in (0, \infty)} e^{-y} = 0")
