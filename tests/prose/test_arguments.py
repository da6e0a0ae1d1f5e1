"""Proofs as people write them: explanation leaves a slip refutable, and what is assumed in words is read or asked."""

import pytest

CONTEXT = r"""let d, T \in \mathbb{N}
let x, \lambda, S \in \mathbb{R}
let \delta \in (0,1)
let u, v \in \mathbb{R}^d
let A \in \mathbb{R}^{d \times d}
let z_t \in \mathbb{R} for t \in [T]
define R_t = \sum_{s=1}^t z_s^2
assume T \to \infty
"""


def last(read, text):
    return read(text, context=CONTEXT).statements[-1]


@pytest.mark.parametrize(
    "words",
    [
        "By cyclicity of the trace,",
        "Keeping only the weight of round $T$,",
        "For the second moment, only the last summand contributes:",
        "Solving for the cross term, we find",
        "Replacing the smaller root by the larger one, it lifts to",
        "To lighten notation we use the definition of $R_t$ to get",
        r"Optimising over the rate, that is, taking $\lambda = 1/T$, balances the terms:",
    ],
)
def test_explanation_leaves_a_step_of_an_argument_refutable(read, words):
    assert not last(read, rf"{words} $R_T \le \lambda z_T$.").endswith("?")


@pytest.mark.parametrize(
    "words",
    [
        "The losses are slithy, so",
        "Since no loss is uffish,",
        "In the frumious regime,",
        "By orthogonality,",
        "After rescaling,",
        "We would like to have",
        "By the margin condition,",
    ],
)
def test_a_condition_in_words_is_still_a_question_in_a_proof(read, words):
    assert last(read, rf"*Proof.* {words} $R_T \le T$.").endswith("?")


@pytest.mark.parametrize(
    ("words", "hypothesis"),
    [
        ("Consider a vector $u$ whose Euclidean norm is at most $S$", r"\|u\|≤S"),
        ("Fix $u$ with norm bounded by $S$", r"\|u\|≤S"),
        (r"We study a vector $u$ with $\|u\|$ at most $S$", r"\|u\|≤S"),
        (r"Fix $u$ whose $\ell_1$-norm is at most $S$", r"\|u\|_1≤S"),
        (r"**Theorem.** The parameter satisfies $\|u\| \le S$", r"\|u\|≤S"),
        (r"Consider $u$ with $\|u\| \le S$, light noise with variance $x$, and a horizon", r"\|u\|≤S"),
        ("Let $u$ lie in the ball of radius $S$", r"\|u\|≤S"),
        ("Suppose that the norm of $u$ does not exceed one", r"\|u\|≤1"),
        ("Assume that $u$ has unit length", r"\|u\|=1"),
        ("Let $S$ be between $0$ and $1$", "0≤S,S≤1"),
        ("Consider noise that is light-tailed, and $S > 0$", "0<S"),
        ("Take a positive step size $S$", "0<S"),
        (r"An adversary fixes a threshold $S \in [0,1]$ ahead of time", r"S\in[0,1]"),
    ],
)
def test_a_bound_in_words_is_a_hypothesis(read, words, hypothesis):
    assert last(read, rf"{words}. Then $u^\top v \le S$.").startswith(f"{hypothesis}⊢")


@pytest.mark.parametrize(
    "words",
    [
        "Fix $u$ whose entries are at most $S$",
        "Fix $u$ of norm at most $S$ times a constant",
        "Suppose that each entry of $u$ has absolute value at most $S$",
        "The vector $u$ has norm at most $S$",
    ],
)
def test_a_bound_that_is_not_read_is_a_question_about_its_symbol(read, words):
    assert last(read, rf"{words}. ¶ So $u^\top v \le \|v\|$.") == r"u^\topv≤\|v\|?"


@pytest.mark.parametrize(
    "words",
    [
        "The sums $R_t$ increase with $t$",
        "So $R_t$ never decreases",
        "The sequence $(R_t)$ is nondecreasing",
        r"The map $t \mapsto R_t$ is non-decreasing",
        "So $R_t$ is a non-decreasing function of $t$",
    ],
)
def test_growth_in_words_is_claimed(read, words):
    assert last(read, f"{words}.").endswith("⊢R_t-1≤R_t")


@pytest.mark.parametrize("words", [r"($0 \le x \le 1$)", "on the unit interval"])
def test_a_range_after_a_claim_is_its_condition(read, words):
    (claim,) = read(rf"We use $x^2 \le x$ {words}.", context=CONTEXT).claims
    assert claim.judgement.conditions or claim.judgement.variables
    assert not claim.doubt


@pytest.mark.parametrize(
    "words",
    [r"With $\delta = 1/T$, the bound is $O(T)$", r"It follows that this is $O(T)$ for the choice $\delta = 1/T$"],
)
def test_the_bound_is_the_last_claim_and_no_value_of_a_parameter(read, words):
    assert "⊢2T\\delta=O(T)" in last(read, rf"We have $T\delta \le 2T\delta$. {words}.")


def test_a_failure_probability_is_the_complement(read):
    texts = (rf"With {words}, $X_1 \le 1/\delta$." for words in (r"failure probability at most $\delta$",
                                                                r"probability at least $1 - \delta$"))  # fmt: skip
    assert len({read(text).claims[0].judgement for text in texts}) == 1


def test_a_failure_probability_from_below_bounds_the_event_from_above(read):
    (claim,) = read(r"With failure probability at least $\delta$, $X_1 \le 0$.").claims
    assert (repr(claim.judgement.chance.bound), claim.judgement.chance.direction) == (r"1 - \delta", "at most")


def test_a_probability_that_is_not_read_is_a_question(read):
    assert read(r"*Proof.* Then with probability exactly $1/2$, $X_1 \le 0$.").claims[0].doubt


def test_a_starting_value_is_no_claim(read):
    found = read(r"Starting from $w_0 = 0$, the method satisfies $w_0^2 \le 1$.", r"let w_0 \in \mathbb{R}")
    assert [claim.latex for claim in found.claims] == [r"w_0^2 \le 1"]


def test_a_starting_value_may_follow_its_recursion(read):
    found = read(r"It keeps $Q_t = Q_{t-1} + z_t$, initialised at $Q_0 = 0$. So $Q_1 = z_1$.", context=CONTEXT)
    assert found.statements == ["Q_1=z_1"]


def test_a_closed_form_does_not_replace_its_recursion(read):
    text = r"Let $Q_0 = 0$ and $Q_t = Q_{t-1} + z_t$. ¶ **Lemma.** It is a multiple: $$Q_t = t z_t.$$"
    assert last(read, text) == "Q_t=tz_t"


def test_a_remark_may_use_what_the_proof_of_its_theorem_defines(read):
    text = r"""\begin{lemma} $x^2 \ge 0$. \end{lemma} \begin{proof} Let $V = x^2$. So $V \ge 0$. \end{proof}
    \begin{remark} Also $V \le x$. \end{remark}"""
    assert last(read, text) == "V≤x"


def test_a_slip_is_refuted_if_it_fails_under_what_may_be_a_hypothesis_too(project):
    text = r"In every round, $z_t \le 1$. So $\sum_{t=1}^T z_t \le T$. So $\sum_{t=1}^T z_t \le T/2$."
    found = project.run("check", "--json", "--no-repairs", project.write("a.md", text, CONTEXT))
    assert [claim["verdict"] for claim in found.claims] == ["unread", "unread", "refuted"]


def test_a_proof_is_tried_under_the_condition_of_each_claim_of_its_theorem(project):
    text = r"""**Lemma.** We have $x^2 \ge 0$. If $x > 1$ then $x^2 > x$.

    **Proof.** So $x^3 > x$. So $x^3 > 2x$. ∎""".replace("    ", "")
    found = project.run("check", "--json", "--no-repairs", project.write("a.md", text, CONTEXT))
    assert [claim["verdict"] for claim in found.claims[2:]] == ["unread", "refuted"]


def test_a_relation_made_by_words_is_shown_as_it_was_read(read):
    (formula,) = read("Let $x$ be positive.").document.formulas
    assert (formula.role, formula.understood, formula.is_worded) == ("hypothesis", "x > 0", True)


@pytest.mark.parametrize(
    "words", ["Let $Q$ denote $x^2 + 1$", "Here $Q$ is the quantity $x^2 + 1$", "Let $Q$ be defined as $x^2 + 1$"]
)
def test_a_definition_may_be_made_in_words(read, words):
    assert read(f"{words}. So $Q > 0$.").assumed("definition") == ["Q := x^2 + 1"]


@pytest.mark.parametrize("words", ["Let $Q$ be the least $x + 1$", "Let $Q$ be $O(n)$", "So $Q$ is $x^2 + 1$"])
def test_other_words_define_nothing(read, words):
    assert not read(f"{words}.").assumed("definition")


def test_what_grows_as_its_index_does_is_one_claim(read):
    assert len(read("So $R_t$ does not decrease as $t$ grows.", context=CONTEXT).statements) == 1
    assert len(read(r"As $T$ grows, $R_T \ge 0$.", context=CONTEXT).statements) == 1


def test_at_all_times_is_inside_the_probability_on_the_side_of_the_event(read):
    inside = read(r"With probability $1 - \delta$, at all times $X_t \le 1/\delta$.").claims[0].judgement
    outside = read(r"At all times, with probability $1 - \delta$, $X_t \le 1/\delta$.").claims[0].judgement
    assert (len(inside.variables), len(outside.variables)) == (0, 1)


def test_a_condition_for_all_rounds_that_can_be_ensured_is_claimed(read):
    found = read(r"So $R_T \le T$ whenever $z_t^2 \le 1$ for all $t$ (which can be ensured).", context=CONTEXT)
    assert found.statements[-1] == "(z_t)^2≤1"
