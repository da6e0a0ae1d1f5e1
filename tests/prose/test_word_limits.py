"""Words must never be taken to say more than they do."""

import pytest

SEQUENCE = r"let a_t \in \mathbb{R} for t \in \{1,\dots,T\}" + "\n"
EVENT = r"With probability at least $1-\delta$, $X_1 \le \sqrt{2\log(1/\delta)}$. "


def given(document):
    return [repr(hypothesis.formula) for hypothesis in document.claims[-1].judgement.context.hypotheses]


@pytest.mark.parametrize(
    "opening",
    [
        "Take a vector $u$ of length $n$.",
        "Let $v$ be a perturbation of $u$ with norm at most 1.",
        r"Let $u$ have norm at most 1 (in $\ell_\infty$).",
        "Let $u$ have norm at most 1,000.",
        "Let $v$ and $u$ have norm at most 1 and 2, respectively.",
        "Suppose the gradient at the point $u$ has norm at most 1.",
        "Suppose $v$ minus $u$ has norm at most 1.",
    ],
)
def test_words_that_bound_something_else_leave_a_vector_free(read, opening):
    assert not [fact for fact in given(read(rf"{opening} Then $\|u\|^2 \le 1$.")) if "u" in fact]


@pytest.mark.parametrize(
    ("opening", "statement"),
    [
        ("Let $u$ be a vector of norm at most 2.", r"\|u\|≤2⊢\|u\|^2≤4"),
        ("Suppose that the vector $u$ has norm at most 2.", r"\|u\|≤2⊢\|u\|^2≤4"),
    ],
)
def test_a_norm_in_words_is_assumed(read, opening, statement):
    assert read(rf"{opening} Then $\|u\|^2 \le 4$.").statements[0].rstrip("?").endswith(statement)


def test_a_decimal_in_words_is_whole(read):
    in_words, in_symbols = (
        read(rf"Let {x}. Then $\|u\| \le 1$.") for x in ("$u$ have norm at most 1.5", r"$\|u\| \le 1.5$")
    )
    assert given(in_words) == given(in_symbols) != []


def test_between_two_symbols_does_not_order_them(read):
    document = read(r"Let $z$ be between $x$ and $y$. Then $z \le y$.", r"let z \in \mathbb{R}")
    assert [r"\min" in fact or r"\max" in fact for fact in given(document) if "z" in fact] == [True, True]


def test_between_may_leave_out_its_ends(read):
    assert "allow the ends" in read(r"Let $x$ be between 0 and 1. Then $\log x \le 0$.").claims[0].doubt


@pytest.mark.parametrize(
    "supposed",
    [
        "$x$ is at least 1/2",
        "$x$ is at most 10,000",
        r"$x$ is at least 5\%",
        "$x$ never exceeds $y$ by more than 1",
        "$y$ and $x$ are at most 1 and 2, respectively",
    ],
)
def test_a_comparison_that_goes_on_is_not_cut_short(read, supposed):
    document = read(rf"Suppose {supposed}. Then $x^2 \le 1$.")
    assert document.unread and not [fact for fact in given(document) if "x" in fact]


@pytest.mark.parametrize("rest", [" if this is positive", ", rounded up", " after normalisation"])
def test_a_value_that_words_go_on_to_change_defines_nothing(read, rest):
    assert not read(rf"Let $s$ be $x-y${rest}. Then $s + y = x$.").assumed("definition")
    assert read("Let $s$ be $x-y$. Then $s + y = x$.").assumed("definition")


@pytest.mark.parametrize(
    "opening",
    [
        "For $t$ large enough, assume",
        "For all odd $t$, let",
        "For infinitely many $t$, suppose",
        "Assume that for large $t$ we have",
        "Assume that in the exploration rounds",
        "Assume that, up to constants,",
        "Eventually, assume",
    ],
)
def test_limiting_words_before_a_hypothesis_withhold_it(read, opening):
    document = read(rf"{opening} $a_t \le 1$. Then $\sum_{{t=1}}^T a_t \le T$.", SEQUENCE)
    assert document.unread and not [fact for fact in given(document) if "a_" in fact]


@pytest.mark.parametrize("opening", ["For simplicity, assume", "In every round, assume", "For the lower bound, assume"])
def test_other_words_before_it_do_not(read, opening):
    assert not read(rf"{opening} $a_t \le 1$. Then $\sum_{{t=1}}^T a_t \le T$.", SEQUENCE).unread


@pytest.mark.parametrize("first", ["Let $x = 1$.", r"Suppose $x \le 1$.", r"Let $x \in [0,1]$."])
def test_a_name_that_is_freed_again_lends_nothing(read, first):
    (link,) = read(rf"{first} Then $x \le 2$. ¶ Now let $x$ be arbitrary. Then $x \le 3/2$.").unread
    assert "arbitrary" in link.cause


def test_the_same_range_may_be_arbitrary_twice(read):
    assert not read(r"Let $x > 0$ be arbitrary. Then $2x > 0$. ¶ Let $x > 0$ be arbitrary. Then $3x > 0$.").unread


@pytest.mark.parametrize(
    ("opening", "relies"),
    [
        ("On the bad event,", False),
        ("On the complementary event,", False),
        ("We always have", False),
        ("Since logarithms are always positive here,", True),
    ],
)
def test_which_event_a_claim_is_on(read, opening, relies):
    claim = read(rf"{EVENT}{opening} $X_1 - 1 \le \sqrt{{2\log(1/\delta)}}$.").claims[-1]
    assert bool(claim.judgement.events) == relies


def test_a_probability_in_each_round_may_not_be_joint(read):
    assert "at once" in read(r"With probability at least $1-\delta$ in each round, $X_t \le 3$.").claims[0].doubt


def test_a_label_under_a_brace_is_no_claim(read):
    assert len(read(r"We have $$\underbrace{x^2}_{= (1)} + y^2 \ge 0.$$").claims) == 1


@pytest.mark.parametrize(
    "formula",
    [
        r"\sum_{t=2}^T \underbrace{a_t}_{\ge 0} \ge 0",
        r"|x| = \begin{cases} \underbrace{x}_{\ge 0} & x \ge 0 \\ -x & x < 0\end{cases}",
        r"X_1 + 1 = \underbrace{X_1}_{= 0 \text{ in expectation}} + 1",
    ],
)
def test_a_bound_under_a_brace_may_hold_only_where_it_stands(read, formula):
    assert sum(bool(claim.doubt) for claim in read(f"We have $${formula}$$", SEQUENCE).claims) == 1


def test_a_space_may_be_given_another_norm(read):
    assert read(r"We measure vectors in the $\ell_\infty$ norm. Then $\|u\|^2 = u^\top u$.").unread
