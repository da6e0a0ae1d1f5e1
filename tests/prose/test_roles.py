import pytest

# The text, then each claim with all that it may assume.
SENTENCES = [
    ("Let $x>0$ and $y>0$. Then $xy>0$.", ["0<x,0<y⊢0<xy"]),
    ("Let $x>0$, so that $x^3>0$.", ["0<x⊢0<x^3"]),
    ("Suppose $x>1$; hence $x^2>x$.", ["1<x⊢x<x^2"]),
    ("Assume $x>0$ and deduce $x^3>0$.", ["0<x⊢0<x^3"]),
    ("Let $x>0$, we have $x^3>0$.", ["0<x⊢0<x^3"]),
    ("Given $x>0$, $x^3>0$.", ["0<x⊢0<x^3"]),
    ("Suppose that we have $x>1$. Thus $x^2>x$.", ["1<x⊢x<x^2"]),
    ("Let us show that $x^2>0$.", ["0<x^2"]),
    ("Consider a point with $x^2>1$. So $x^4>1$.", ["1<x^2⊢1<x^4"]),
    ("Let $x>1$ (note that $x^2>1$) and $y>1$. Then $xy>1$.", ["1<x⊢1<x^2", "1<x,1<y⊢1<xy"]),
    ("We have $x^3>0$. Assume $x>0$. Then $x^5>0$.", ["0<x^3", "0<x⊢0<x^5"]),
    ("Since $x^2>0$, we get $x^4>0$.", ["0<x^2", "0<x^4"]),
    ("For $x>0$, $y>0$, $xy>0$. Hence $x^3>0$.", ["0<x,0<y⊢0<xy", "0<x^3"]),
    ("For $x>0$, $y<x$ and $y^2>0$.", ["0<x⊢y<x", "0<y^2"]),
    ("Let $s=x^2$. For $x>0$, $s>0$, $x^3>0$.", ["0<x⊢0<s", "0<x⊢0<x^3"]),
    ("Suppose there is a number $x>1$ such that $xy>1$. Then $y^3>0$.", ["1<x,1<xy⊢0<y^3"]),
    ("If $X_t<1$ for all $t$, then $X_1+X_t<2$.", [r"\foralls\in\1,\dots,T\:X_s<1⊢X_1+X_t<2"]),
    ("When $x>0$, $x^3>0$; otherwise $x^5>0$.", ["0<x⊢0<x^3?", "x≤0⊢0<x^5?"]),
    ("We have $|x|=x$ if $x>0$, and $|x|=-x$ otherwise.", ["0<x⊢|x|=x?", "x≤0⊢|x|=-x?"]),
    ("So $x^3>1$ only if $x^5>1$.", ["1<x^3⊢1<x^5"]),
    ("Suppose for contradiction that $x<0$. Then $x^2>x$.", ["x<0⊢x<x^2"]),
    (
        "We use induction. Assume that $X_t<1$. Then $X_{t+1}<1$. So $X_T<1$, and $X_t<1$ for all $t$.",
        ["X_t<1⊢X_t+1<1", "X_T<1", "X_t<1"],
    ),
    ("**Proof.** Suppose $X_t<1$. Then $X_{t+1}<1$.", ["X_t<1⊢X_t+1<1"]),
    ("Suppose $X_t<1$ for some $t$. Then $X_1<1$ and $X_t<2$.", ["X_1<1", "X_t<1⊢X_t<2"]),
    ("Let $t$ be such that $X_t<1$. Then $X_{t+1}<1$.", ["X_t<1⊢X_t+1<1"]),
    ("Suppose $x>0$. So $x^3>0$. In general, $x^5>0$.", ["0<x⊢0<x^3", "0<x^5"]),
    ("For $x>0$ we have $x^3>0$, while for all $x$ we have $x^5>0$.", ["0<x⊢0<x^3", "0<x^5"]),
    ("If $x>0$ and $xy>1$, then $y^3>0$.", ["0<x,1<xy⊢0<y^3"]),
    ("We have $|x|=x$ if $x>0$, and $|x|=-x$ if $x<0$.", ["0<x⊢|x|=x", "x<0⊢|x|=-x"]),
    ("If $x>0$ then $|x|=x$, and if $x<0$ then $|x|=-x$.", ["0<x⊢|x|=x", "x<0⊢|x|=-x"]),
    ("Then $x^3>0$, where $x>0$.", ["0<x⊢0<x^3"]),
    ("Setting $x=1$, $y=2$ gives $xy=2$.", ["x=1,y=2⊢xy=2"]),
    ("We get $x^2=1$ if we take $x=1$.", ["x=1⊢x^2=1"]),
    ("For $x>0$ we have $x^3>0$ and $y^2>0$.", ["0<x⊢0<x^3", "0<y^2"]),
    ("If $x>1$ then $x^2>1$. In this case $x^3>1$. So $x^5>1$.", ["1<x⊢1<x^2", "1<x⊢1<x^3", "1<x^5"]),
    ("We have $x^3>0$. This holds for $x>0$.", ["0<x⊢0<x^3"]),
    ("Assume the following: ¶ - $x>0$,\n- $y>0$. ¶ Then $xy>0$.", ["0<x,0<y⊢0<xy"]),
    ("For $x>0$ both hold: ¶ 1. $x^3>0$.\n2. $x^5>0$. ¶ So $x^7>0$.", ["0<x⊢0<x^3", "0<x⊢0<x^5", "0<x^7"]),
    ("Suppose $x>0$. Then $|x|=x$. Now suppose $x<0$. Then $|x|=-x$.", ["0<x⊢|x|=x", "x<0⊢|x|=-x"]),
    ("Case 1: $x>0$. Then $|x|=x$. ¶ Case 2: $x<0$. Then $|x|=-x$.", ["0<x⊢|x|=x", "x<0⊢|x|=-x"]),
    ("$x^2<1$ if and only if $|x|<1$.", ["|x|<1⊢x^2<1", "x^2<1⊢|x|<1"]),
    (r"$$x>1 \implies x^2>1$$", ["1<x⊢1<x^2"]),
    (r"We have $0 \le x^2$, with equality only if $x=0$.", ["0≤x^2", "0=x^2⊢x=0"]),
    (r"We have $0 \le x^2$, with equality when $x=0$.", ["0≤x^2", "x=0⊢0=x^2"]),
    ("So $x^3>x$ whenever $x>1$ (which can be arranged), giving $x^5>x$.", ["1<x⊢x<x^3", "1<x", "x<x^5"]),
    ("So $x^3>x$ whenever $x>1$ (true by Lemma 1), giving $x^5>x$.", ["1<x⊢x<x^3", "1<x", "x<x^5"]),
    ("So $x^3>x$ whenever $x>1$ (which is not always true), giving $x^5>x$.", ["1<x⊢x<x^3?", "1<x⊢x<x^5?"]),
    (r"For every unit vector $u$, $\|u\|<2$.", [r"\|u\|=1⊢\|u\|<2"]),
    (r"Let $A$ be a positive definite matrix. Then $\det A>0$.", [r"0\precA⊢0<\det(A)"]),
    (r"On the event $\{X_1<1\}$, $X_1<2$.", ["X_1<1⊢X_1<2"]),
]

WORDED = [
    ("The number $x^2+1$ is positive.", ["0<x^2+1"]),
    ("Hence $x^2$ is at most $y^2$.", ["x^2≤y^2"]),
    ("Expanding $(x+y)^2$ gives $x^2+y^2$.", ["(x+y)^2=x^2+y^2"]),
    ("We get $n+1<3n$. This is $O(n)$.", ["n+1<3n", "3n=O(n)"]),
    ("The cost is $$n^2+n.$$ This is $O(n)$.", ["n^2+n=O(n)"]),
    ("So $$x^2$$ $$> 0$$", ["0<x^2"]),
    ("We have $x^2<2$ on $[0,1]$.", [r"x\in[0,1]⊢x^2<2"]),
    ("We have $x^2<2$ for $x$ in $[0,1]$.", [r"x\in[0,1]⊢x^2<2"]),
    ("Let $b_k = 2^k$. Note that $b_k$ is non-increasing.", ["0≤k-1⊢b_k≤b_k-1"]),
    ("Note that $x^3$ is strictly increasing in $x$.", ["x'<x⊢x'^3<x^3"]),
    ("The derivative of $x^2$ is positive. Differentiating $x^3$ gives $3x^2$. So $x^4>0$.", ["0<x^4?"]),
]

# A failure of any of these might be the reader's fault.
DOUBTFUL = [
    "Sei $x>0$. Dann gilt $x^3>0$.",
    "设 $x^3>0$，则 $x^5>0$。",
    "For sufficiently large $n$, $n^2<2^n$.",
    "There exists $C>0$ such that $x<C$.",
    "With high probability $X_1<5$.",
    "Work on the good event. Then $X_1<4$.",
    r"Let $A$ be an orthogonal matrix. Then $\|Au\|=\|u\|$.",
    r"Let $k \ge 1$. Then $2^k \ge k^2 - 1$.",
    "We must solve $x^2 = 2$.",
    "令 $$b_k = 1/k$$ 则 $$b_k > 0$$",
    "If the step is short, $x^2<1$.",
    "One example has $K = 2$. Another has $K = 5$.",
]


@pytest.mark.parametrize(("text", "expected"), SENTENCES + WORDED)
def test_the_words_give_each_relation_its_role(read, text, expected):
    assert read(text).statements == expected


@pytest.mark.parametrize("text", DOUBTFUL)
def test_words_that_are_not_understood_turn_failures_into_questions(read, text):
    claims = read(text).claims
    assert claims
    assert all(claim.doubt for claim in claims)


def test_a_relation_that_the_context_assumes_raises_no_question_about_others(read):
    assert read("Sei $x>0$. Then $x^3>0$.", "assume x > 0").statements[-1] == "0<x⊢0<x^3"


@pytest.mark.parametrize(
    ("text", "definitions", "claims"),
    [
        ("We have $S<2$, where $S = x^2$.", ["S = x^2"], ["S<2"]),
        ("We have $S = 2x$, where $S := x+x$.", ["S := x+x"], ["S=2x"]),
        ("The sum is $S = x+y < 2$. So $S = y+x$.", ["S = x+y"], ["x+y<2", "S=y+x"]),
        ("Let $S = x^2 < 1$. So $S<2$.", ["S = x^2"], ["x^2<1", "S<2"]),
        ("Let $b_0 = 1$ and $b_{k+1} = 2b_k$. Then $b_k = 2^k$.", ["b_0 = 1", "b_{k+1} = 2b_k"], ["b_k=2^k"]),
        (r"For $c>0$, define $S = \log c$. Then $S<c$.", [r"S = \log c"], ["0<c⊢S<c"]),
        ("Define the event count $S = x^2$ to solve it. So $S<2$.", ["S = x^2"], ["S<2"]),
        ("For $k<3$ let $b_k = 1$. For $k>2$ let $b_k = 2$. So $b_k<3$.", ["b_k = 1", "b_k = 2"], ["b_k<3"]),
        ("Then $x = 2y$.", [], ["x=2y"]),
    ],
)
def test_definitions(read, text, definitions, claims):
    document = read(text)
    assert (document.assumed("definition"), document.statements) == (definitions, claims)


def test_a_name_defined_again_has_each_meaning_in_turn(read):
    claims = read("Let $s=x^2$. Then $s>0$. Now let $s=-x^2$. Then $s<0$.").claims
    bodies = [repr(d.body) for claim in claims for d in claim.judgement.context.declarations if d.kind == "defined"]
    assert bodies == ["x^{2}", "-x^{2}"]


def test_a_function_and_its_properties_are_read_from_the_text(read):
    (claim,) = read(r"Let $f:\mathbb{R}^d\to\mathbb{R}$ be convex and $\delta$-smooth. Then $f(u)<f(v)$.").claims
    assert [hypothesis.formula.op.name for hypothesis in claim.judgement.context.hypotheses] == ["convex", "smooth"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("There is no $x$ with $x^2+1>0$.", "deny"),
        ("With probability $M$, $X_1<1$.", "not a number"),
        ("Suppose $x>1$ or $y>1$. Then $y^3>0$.", "assume less"),
        ("Suppose $X_t<1$ for even $t$. Then $X_1<1$.", "assume less"),
        ("We have $x^3>0$ except when $x<0$.", "deny"),
        ("It is not true that $x<y$.", "deny"),
        (r"For any symmetric matrix $M$ we have $\det M > 0$.", "at odds"),
        ("Let $n$ be a real number. Then $n^2>0$.", "at odds"),
        ("Let $x$ be a vector. Then $x^2>0$.", "at odds"),
        ("**Lemma.** Every group is nice. ¶ **Lemma.** $x^2>0$.", "no claim was found in this theorem"),
        ("Only $x^2$ and words.", "no claim was found in this document"),
        ("**Lemma.** $R<x^2$. ¶ **Proof.** We have $R = x^2/2$.", "theorem's own statement"),
        (r"Then $x < \frac{+}{=}$.", ""),
        (r"Suppose $x < \frac{+}{=}$. Then $x^2>0$.", ""),
    ],
)
def test_what_is_not_understood_is_unread(read, text, cause):
    assert any(cause in unread.cause and unread.fix for unread in read(text).unread)


@pytest.mark.parametrize(
    ("words", "fits"), [("$x$-sub-Gaussian", True), ("$2x$-sub-Gaussian", False), ("heavy-tailed", False)]
)
def test_words_about_noise_must_fit_its_law(read, words, fits):
    context = "let x \\in (0,1)\nrandom Z \\sim \\mathrm{subG}(x)\n"
    assert (not read(f"Suppose the noise is {words}. Then $Z^2+1>0$.", context=context).unread) == fits


@pytest.mark.parametrize(
    ("text", "marks"), [("Then $u + A = v$.", [True]), ("Let $s = u + A$. So $s = v$.", [True, False])]
)
def test_shapes_that_do_not_fit_are_marked_where_they_are_written(read, text, marks):
    assert [unread.ill_shaped for unread in read(text).unread] == marks
