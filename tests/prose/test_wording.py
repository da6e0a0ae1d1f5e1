"""Correct texts whose words the reader does not follow must not be refuted, and plain ones must stay refutable."""

import pytest


@pytest.mark.parametrize(
    "text",
    [
        r"Let $x, y \in \mathbb{R}$ have the same sign. Then $|x+y| = |x|+|y|$.",
        r"Let $x \in \mathbb{R}$. By our choice of $x$, $x^2 \le 1$.",
        r"Let $x \in \mathbb{R}$. Rescaling lets us take $|x| \le 1$. Then $x^2 \le 1$.",
        r"Let $x \in \mathbb{R}$. If $x \ge 1$, then $x^2 \ge x$. Hence $x^3 \ge x$.",
        r"Let $x \in \mathbb{R}$. Recall that $x^2 \le 1$. Hence $x^4 \le 1$.",
        r"Let $x \in \mathbb{R}$. Then $x^2 = 2$ has two roots.",
        r"Let $x \in \mathbb{R}$. Do we have $x^2 \ge x$?",
        r"Throughout, logarithms count bits. Let $n \in \mathbb{N}$. Then $\log(2n) = 1 + \log n$.",
        r"Let $x \in (0,1)$. Then $\pi x = 3.14 x$.",
        r"So $x^2 + 1,8 = 0$.",
        r"So $e = 5$.",
        r"So $0 < \pi < 1$.",
        r"Let $x \in \mathbb{R}$. On trouve donc $x^2 \le 1$.",
        r"Let $x \in [0,1]$. Suppose not. Then $x^2 > x$, which is absurd.",
    ],
)
def test_a_failure_is_a_question_where_words_may_have_assumed_something(read, text):
    claim = read(text, context="").claims[-1]
    assert claim.doubt or claim.narrower


@pytest.mark.parametrize(
    ("text", "context"),
    [
        (r"Let $x \in \mathbb{R}$. By the triangle inequality, we have $x^2 \ge x$.", ""),
        (r"Let $x \in \mathbb{R}$. This result is much admired. Expanding the square gives $x^2 \ge x$.", ""),
        (r"Let $x \in (0,1)$. The concavity of the logarithm, a classical fact, yields $\log(1+x) \ge x$.", ""),
        (r"By a celebrated trick, $x^2 \ge x$.", r"let x \in \mathbb{R}"),
        (r"Let $x \in \mathbb{R}$. By a celebrated trick, <!-- audit: claim --> $x^2 \ge x$.", ""),
    ],
)
def test_plain_words_or_a_context_line_leave_no_doubt(read, text, context):
    assert read(text, context=context).claims[-1].doubt is None


def test_a_difference_after_a_sum_may_have_been_meant_under_it(read):
    lines = "define f(z) = z^2"
    assert read(r"So $\sum_{t=1}^T f(X_t) - f(x) \le 0$.", lines).claims[0].doubt
    assert not read(r"So $\sum_{t=1}^T f(X_t) - x \le 0$.", lines).claims[0].doubt
    assert not read(r"So $\sum_{t=1}^T X_t - \sum_{t=1}^T x \le 0$.").claims[0].doubt


def test_shapes_refute_only_among_plain_words(read):
    opening = r"Let $u, v \in \mathbb{R}^3$"
    assert read(opening + ". Then $u v = v u$.", context="").unread[0].ill_shaped
    assert not read(opening + ", with products taken entrywise. Then $u v = v u$.", context="").unread[0].ill_shaped


def test_a_coding_is_not_refuted_for_its_shape(read):
    assert not read(r"So $1 \equiv (0,0,1)$.").unread[0].ill_shaped


def test_a_supposition_ends_with_its_contradiction(read):
    found = read("Suppose to the contrary that $x^2<0$. Then $x^4<0$, a contradiction. So $x^2+1>0$.")
    assert [statement.rstrip("?") for statement in found.statements] == ["x^2<0⊢x^4<0", "0<x^2+1"]
    assert [claim.by_contradiction for claim in found.claims] == [True, False]


def test_an_approximation_is_skipped_except_in_a_theorem(read):
    assert read(r"So $x \approx y$.").unread[0].skipped
    assert not read(r"**Theorem.** We have $x \approx y$.").unread[0].skipped


def test_an_assignment_defines_a_sequence_but_not_a_name_that_it_updates(read):
    found = read(r"Start with $z_0 \gets x$ and repeat $z_{t+1} \gets z_t/2$ and $y \gets y+1$. So $z_1 = x/2$.")
    assert len(found.assumed("definition")) == 2
    assert [link.latex for link in found.unread if link.skipped] == [r"y \gets y+1"]
    assert [claim.latex for claim in found.claims] == ["z_1 = x/2"]


@pytest.mark.parametrize("start", ["Let $z_0 = 1$ and $z_{t+1} = 2z_t$.", "Let $z_t = 2z_{t-1}$ with $z_0 = 1$."])
def test_a_further_term_of_a_recursion_is_a_claim(read, start):
    assert read(start + " So $z_1 = 3$.").statements == ["z_1=3"]


@pytest.mark.parametrize(
    ("text", "statement"),
    [
        (r"Suppose $x > \|u\|$ for a unit vector $u$. So $x^2>1$.", r"\|u\|<x,\|u\|=1⊢1<x^2"),
        (r"Let $(b_k)_{k \ge 1} \subset [0,1]$. So $b_k^2 \le b_k$.", "(b_k)^2≤b_k"),
        (r"Let $r^2 := x^2 + y^2$ for some $r \in \mathbb{R}$. So $r^2 \ge x^2$.", "r^2=x^2+y^2⊢x^2≤r^2"),
        (r"If $W \sim \mathcal{N}(0, 1)$, then $E[W^2] = 1$.", r"\mathbbE[W^2]=1?"),
        (r"So $X_t^2 + 1 > 0$. Also $1/t^2 \le 1$.", r"\frac1t^2≤1?"),
    ],
)
def test_what_papers_write(read, text, statement):
    assert read(text).statements[-1] == statement


def test_hundreds_of_hypotheses_stay_out_of_the_claims_that_do_not_need_them(read):
    text = " ".join(
        rf"Suppose $c_{{{i}}} \in [0,{i}]$ and $c_{{{i}}}^2 < {i}$. So $c_{{{i}}}^3 < 9$." for i in range(1, 200)
    )
    contexts = [claim.judgement.context for claim in read(text).claims]
    assert [(len(context.declarations), len(context.hypotheses)) for context in contexts] == [(1, 1)] * 199


@pytest.mark.parametrize(
    ("latex", "verdicts"),
    [
        (r"\lim_{k \to \infty} 1/k = 0", {"proved", "tested"}),
        (r"7 \equiv 1 + 1 \pmod 5", {"proved", "tested"}),
        (r"7 \equiv 3 \pmod 5", {"refuted"}),
        (r"\lim_{k \to \infty} (k + 1)/k = 0", {"refuted"}),
    ],
)
def test_limits_and_congruences_are_checked(project, latex, verdicts):
    (claim,) = project.run("check", "--json", "--no-repairs", project.write("a.md", f"So ${latex}$.")).claims
    assert claim["verdict"] in verdicts


@pytest.mark.parametrize(("words", "verdict"), [("So", "refuted"), ("For large enough $n$,", "unread")])
def test_a_doubt_stands_though_every_bracketing_fails(project, words, verdict):
    path = project.write("a.md", f"{words} $1/2n > n$.", r"let n \in \mathbb{N}")
    assert [claim["verdict"] for claim in project.run("check", "--json", "--no-repairs", path).claims] == [verdict]
