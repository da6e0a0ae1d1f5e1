"""Whole passages: a true one must not be refuted, nor a false one proved, for how it is worded."""

import pytest

CONTEXT = r"""let x, y, \gamma \in \mathbb{R}
let \eta, G, L \in (0,\infty)
let m, T \in \mathbb{N}
let u, v \in \mathbb{R}^2
let z_t \in \mathbb{R} for t \in \mathbb{N}_0
random X \sim \mathcal{N}(0,1)
"""


def last(read, text, lines=""):
    return read(text, lines, CONTEXT).statements[-1]


@pytest.mark.parametrize(
    ("text", "statement"),
    [
        (r"Here $\gamma \in (0,1)$ is the discount. ¶ So $\gamma^2<1$.", r"\gamma\in(0,1)⊢\gamma^2<1"),
        (r"Throughout, $x \ge 1$. ¶ So $x^2 \ge x$.", "1≤x⊢x≤x^2"),
        (r"Without loss of generality, $x^2<y$. So $x^4<y^2$.", "x^2<y⊢x^4<y^2"),
        (r"We treat the case $x^2<y$. So $x^4<y^2$.", "x^2<y⊢x^4<y^2"),
        (r"We make the following assumptions. ¶ - $x^2<y$. ¶ So $x^4<y^2$.", "x^2<y⊢x^4<y^2"),
        (r"For all $x$ larger than one, $x^2>x$.", "1<x⊢x<x^2"),
        (r"If $x$ exceeds $G$, then $x^2>G^2$.", "G<x⊢G^2<x^2"),
        (r"So $x^2$ can be bounded by $x$.", "x^2≤x"),
        (r"**Lemma 1.** Let $x>1$. So $x^2>x$. ¶ **Lemma 2.** In the setting of Lemma 1, $x^3>x$.", "1<x⊢x<x^3"),
    ],
)
def test_what_words_assume_is_in_force(read, text, statement):
    assert last(read, text) == statement


@pytest.mark.parametrize(
    ("text", "statement"),
    [
        (r"Suppose $x^2<1$. So $x^4<1$. Otherwise, $x^6<x$.", "1≤x^2⊢x^6<x?"),
        (r"If $x^2<1$, we are done. If not, $x^6<x$.", "1≤x^2⊢x^6<x?"),
        (r"Suppose $x^2<1$. So $x^4<1$. If instead $y>1$, then $x^4<y$.", "1<y⊢x^4<y"),
        (r"Suppose first that $x^2<1$. So $x^4<1$. Now suppose $y>1$. So $x^4<y$.", "1<y⊢x^4<y"),
        (r"Case 1: $|x|<1$. So $x^2<1$. ¶ Case 2: $|x|>1$. So $x^2>1$. ¶ In both cases, $x^4>x$.", "x<x^4"),
        (r"Assume $x>1$. So $x^2>x$. Hence, for all $x$, $x^3>x$.", "x<x^3"),
        (r"Assume $x>1$. So $x^2>x$. Conversely, assume $x^2>x$. So $x^3>1$.", "x<x^2⊢1<x^3"),
        (r"Suppose $x>1$. So $x^2>x$. The other case is similar. Hence $x^3>x$.", "x<x^3"),
        (r"Suppose $x>1$. So $x^2>x$. In either case, $x^3>x$.", "x<x^3"),
        (r"Assume $x>1$. So $x^2>x$. We now remove this assumption. So $x^3>x$.", "x<x^3?"),
        (r"**Lemma.** ¶ (a) Suppose $x>1$. Then $x^2>x$. ¶ (b) Suppose $y>1$. Then $xy>y$.", "1<y⊢y<xy"),
        (r"For example, let $x=2$. So $x^2=4$. ¶ So $x^3>x$.", "x<x^3"),
        (r"Let $x>1$. Recall that $x^3>x$ for all $x \in \mathbb{R}$.", "x<x^3?"),
        (r"Let $t$ be a round with $z_t<1$. So $z_0<1$.", "z_0<1"),
        (r"In every round $t$, $z_t<1$, and squaring gives $z_t^2<1$.", "(z_t)^2<1"),
        (r"Assume $x>1$, as we show below. So $x^2>x$.", "x<x^2"),
        (r"Once again $x^2>x$, so $x^2+1>x$.", "x<x^2+1"),
        (r"We take advantage of $x^2>x$ to get $x^2+1>x$.", "x<x^2+1"),
        (r"This results in $x^2>x$, and so $x^2+1>x$.", "x<x^2+1"),
        (r"For any $m \ge 1$, $\eta \le m$, and hence $\eta<2m$.", r"1≤m⊢\eta<2m"),
        (r"Apply the inequality $1+y \le e^y$ with $y=x$ to get $x<e^x$.", r"y=x⊢x<\exp(x)"),
    ],
)
def test_what_has_ended_is_not_in_force(read, text, statement):
    assert last(read, text) == statement


@pytest.mark.parametrize(
    "text",
    [
        r"Define $s = x^2$. So $s+1>2$, where $s>1$ by construction.",
        r"Define $s = x^2$. Plugging in $s>1$ gives $s+1>2$.",
        r"Let $S_m = \sum_{t=1}^m t$. We can write $S_m = m^2$.",
        r"Let $h(s) = s^2$. Its derivative is $h'(x) = x$.",
        r"Write $u = u + v$.",
    ],
)
def test_a_claim_is_not_taken_as_given(read, text):
    found = read(text, context=CONTEXT)
    assert len(found.document.assumed) == text.startswith(("Define", "Let"))
    assert found.claims and not found.unread


@pytest.mark.parametrize(
    "text",
    [
        r"Suppose $z_t<1$ for most $t \in [T]$.",
        r"Suppose $z_t<1$ for all $t$ after the burn-in.",
        r"Suppose $X<1$ with high probability.",
        r"Suppose that one of the following holds: ¶ 1. $x<1$;",
        r"We no longer assume $x<1$.",
        r"Earlier works assume $x<1$.",
    ],
)
def test_what_is_assumed_only_in_part_or_by_others_is_unread(read, text):
    found = read(text, context=CONTEXT)
    assert found.unread and not found.assumed("hypothesis")


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (r"Let $u$ lie near the unit ball. So $u^\top v \le \|v\|$.", r"assume \|u\| \le 1"),
        (r"**Assumption 1.** The noise is bounded by $G$. ¶ **Lemma.** We have $z_t^2 \le G^2$.", r"assume z_t \le G"),
        (r"Let $m$ be the smallest integer with $2^m \ge T$. So $2^m \le 2T$.", r"assume 2^{m-1} < T"),
        (r"Denote by $y$ the square of $x$. So $y+1 \ge 1$.", r"assume y = x^2"),
        (r"For $x$ a bit above $0$, we have $x^2 \le x$.", r"assume x \le 1"),
        (r"Suppose that $u$ and $v$ pull together. So $\|u+v\| = \|u\|+\|v\|$.", r"assume u = 2v"),
        (r"For the best $\eta$, we have $\eta + 1/\eta = 2$.", r"assume \eta = 1"),
        (r"The adversary plays $$\|u\| \le G.$$", r'at "plays" assume'),
        (r"We use the step size $\eta = 1/L$.", r'at "We use" claim'),
        (r"One of the following holds: ¶ 1. $x^2<x$;", r'at "holds" claim'),
        (r"\begin{lemma}[Case $x>1$] We have $x^2>x$. \end{lemma}", r'at "We have" claim'),
        (r"**Lemma.** First, $x^2<x$. Then $1+1=2$.", r'at "First" claim'),
    ],
)
def test_a_failure_is_a_question_until_a_line_answers_the_words(read, text, answer):
    assert any(claim.doubt for claim in read(text, context=CONTEXT).claims)
    assert not any(claim.doubt for claim in read(text, answer, CONTEXT).claims)


@pytest.mark.parametrize(
    "opening", [r"With probability $1/2$ the following holds.", r"Define $A = \{X<1\}$. Assume that $A$ holds."]
)
def test_a_claim_after_words_about_an_event_may_be_meant_on_it(read, opening):
    assert last(read, f"{opening} We have $X^3<1$.") == "X^3<1?"


@pytest.mark.parametrize(
    ("words", "latex", "line"),
    [
        (r"Let $\|\cdot\|$ be any norm.", r"u^\top v \le \|u\| \|v\|", r"read \|#1\| as \|#1\|_1"),
        ("Logarithms are to base 2.", r"\log(1+\eta) \le \eta", r"read \log as \log_2"),
    ],
)
def test_a_sign_that_words_give_another_meaning_is_unread_until_a_line_says_which(read, words, latex, line):
    text = rf"{words} So ${latex}$ and $\ln \eta < \eta + \|u\|_2$."
    assert [link.latex for link in read(text, context=CONTEXT).unread] == [latex]
    corrected = read(text, line, CONTEXT)
    assert not corrected.unread
    assert corrected.claims[-1].judgement == read(text, context=CONTEXT).claims[-1].judgement


def test_an_average_is_not_taken_under_another_law_or_filtration(read):
    assert not read(r"So $\mathbb{E}_{X \sim \mathcal{N}(0,1)}[X] = 0$.", context=CONTEXT).unread
    assert read(r"So $\mathbb{E}_{X \sim \mathcal{N}(1,1)}[X] = 0$.", context=CONTEXT).unread
    assert read(r"So $\mathbb{E}[X_2 \mid \mathcal{G}_1] = \mathbb{E}[X_2 \mid \mathcal{H}_1]$.").unread


@pytest.mark.parametrize(
    "opening",
    [
        r"If $x \ge 1$, then $x^2 \ge x$. Hence",
        r"If $x < 1$, there is nothing to prove. So",
        r"**Theorem 1.** Let $x = \sqrt{\pi}$. Then $x^2 \ge x$. ¶ **Lemma 2.** We have",
        r"Choosing $x = 2$ balances the terms. ¶ We obtain",
        r"**Theorem 1.** Let $x \ge 1$. Then $x^2 \ge x$. ¶ **Corollary 2.** We have",
    ],
)
def test_a_premise_that_may_still_hold_gives_a_narrower_reading(read, opening):
    claim = read(rf"{opening} $x^3 \ge x$.", context=CONTEXT).claims[-1]
    assert not claim.judgement.conditions
    assert claim.narrower[-1][0].conditions


def test_such_a_premise_excuses_only_the_failures_that_it_mends(project):
    project.write("a.audit", r"let x \in \mathbb{R}")
    path = project.write("a.md", r"If $x \ge 1$, then $x^2 \ge x$. Hence $x^3 \ge x$ and $x^3 \ge 5x$.")
    *_, excused, false = project.run("check", "--json", "--no-repairs", path).claims
    assert (excused["verdict"], false["verdict"]) == ("unread", "refuted")
    assert "of line 1 hold here" in excused["message"]


@pytest.mark.parametrize(
    "opening", [r"In practice one takes $\eta = 0.1$. ¶ **Lemma.**", r"# Tuning ¶ We set $\eta = 0.1$. ¶ # Setup ¶"]
)
def test_a_number_given_in_passing_does_not_reach_the_theory(read, opening):
    assert "not declared" in read(rf"{opening} We have $\eta^2 \le \eta$.", context=r"let x \in [0,1]").unread[0].cause


def test_for_all_frees_a_letter_from_the_value_that_it_was_given(read):
    free, valued = read(r"Set $c = 1/2$. For all $c > 0$, $c^2 \le c$. Also $c^3 \le c$.", context="").claims
    assert [claim.judgement.context.declarations[-1].kind for claim in (free, valued)] == ["free", "defined"]


def test_a_first_membership_declares_a_name_but_not_in_a_proof(read):
    text = r"The learner sees $a_t \in \mathbb{R}$ with labels $b_t \in \{-1,1\}$. So $(a_t b_t)^2 = a_t^2$."
    assert len(read(text, context="").assumed("hypothesis")) == 2
    assert not read(f"**Proof.** {text}", context="").assumed("hypothesis")


def test_a_misfit_quotes_only_short_parts(read):
    (unread,) = read(r"So $u + (x u + y v - x^2 y^3 u + (x + y) v - x y u)^\top = v$.", context=CONTEXT).unread
    assert "`u` is a vector of size 2 and one part is a 1 × 2 matrix" in unread.cause


def test_a_font_of_the_authors_own_draws_an_indicator(read):
    font = r"\DeclareMathAlphabet{\mathmybb}{U}{bbold}{m}{n}"
    assert last(read, font + r"\begin{lemma} $\mathmybb{\bf 1}_{\{x>0\}} \le 1$ \end{lemma}").endswith("≤1")


def test_a_factor_set_apart_from_a_root_may_not_be_under_the_stroke(read):
    assert read(r"So $G/\sqrt{T} L \le G$.", context=CONTEXT).claims[0].rivals


@pytest.mark.parametrize(
    ("text", "is_general"),
    [
        (r"Suppose $y \le \eta$ for every $\eta > 0$. Then $y \le 0$.", True),
        (r"Suppose $y \le x^2$ for all $x$. Then $y \le 0$.", True),
        (r"Suppose $$y \le \eta \quad \forall \eta > 0.$$ Then $y \le 0$.", True),
        (r"If $y \le x^2$ for all $x$, then $y \le 0$.", True),
        (r"Suppose $y \le x^2$ for some $x$. Then $y \le 0$.", False),
        (r"For any $\eta \in (0,1)$, let $y \le \eta$. Then $y \le 0$.", False),
    ],
)
def test_a_hypothesis_is_about_all_values_of_a_declared_letter_only_if_it_says_so(read, text, is_general):
    assert ("forall" in last(read, text)) == is_general


@pytest.mark.parametrize(
    ("line", "text"),
    [
        (r"let w_0 \in \mathbb{R}", r"The iterates are $w_{t+1} = x w_t$. So $w_1 = x w_0$."),
        (r"let h_i \in \mathbb{R} for i \in [m]", r"The mean is $h(s) = s h_1$. So $h(1) = h_1$."),
        (r"let V_b \in \mathbb{R}", r"Put $V_t := z_t^2$. So $V_1 \ge 0$."),
        (r"let w \in \mathbb{R}^2", r"Let $w_1, \dots, w_T \in \mathbb{R}^2$. So $w_1^\top w = w^\top w_1$."),
        ("", r"Let $X \sim \mathcal{N}(0,1)$. So $\mathbb{E} X = 0$."),
        (r"random Y_t \sim \mathrm{Rad} for t \in [T]", r"If $Y_t \sim \mathcal{D}$, then $\mathbb{E} Y_1 = 0$."),
    ],
)
def test_a_context_line_leaves_the_texts_own_declarations_readable(read, line, text):
    assert len(read(text, line, CONTEXT).statements) == 1


@pytest.mark.parametrize("opening", [r"Let $\eta \le 1$. Then", r"For $\eta \le 1$, we have"])
def test_a_step_size_that_is_only_bounded_above_may_be_meant_positive(read, opening):
    ((_, question),) = read(rf"{opening} $\eta^2 \le \eta$.", context="").claims[0].narrower
    assert r"`\eta > 0`" in question


def test_a_decomposed_accent_does_not_cut_a_cue_out_of_a_name(read):
    assert last(read, "Assume, like So\u0308ren, that $x>1$. So $x^2>x$.").startswith("1<x⊢x<x^2")


def test_a_base_case_excuses_nothing(read):
    assert not read(r"The base case $T = 1$ is trivial. So $T^2 \le T$.", context=CONTEXT).claims[-1].narrower


@pytest.mark.parametrize("items", [": $X_1<1$; $X_2<1$.", ". ¶ 1. $X_1<1$. ¶ 2. $X_2<1$."])
def test_what_one_probability_lists_holds_together(read, items):
    claim = read(rf"With probability $1-\delta$, the following hold{items}").claims[-1]
    assert claim.judgement.chance and len(claim.judgement.conclusion.args) == 2
    assert "X_{1}" in repr(claim.judgement.conclusion) and "X_{2}" in repr(claim.judgement.conclusion)


@pytest.mark.parametrize(
    "opening",
    [
        r"Let $a \in [T]$ be a random index. So",
        r"Let $a \in [T]$ be the index of the largest $X_t$. So",
        r"Let $a \in [T]$. Given that $X_a > 0$,",
    ],
)
def test_a_mean_that_the_words_change_is_unread(read, opening):
    assert [link.latex for link in read(rf"{opening} $\mathbb{{E}}[X_a] = 0$.").unread] == [r"\mathbb{E}[X_a] = 0"]


def test_two_ranges_make_two_claims(read):
    assert read(r"So $x^2>x$ for $x>1$ and for $x<0$.").statements == ["1<x⊢x<x^2", "x<0⊢x<x^2"]


def test_a_name_that_a_definition_introduces_is_the_same_name_elsewhere(read):
    text = r"\begin{definition} Here $c \in [0,1]$ is a weight. Let $s = 2c$. \end{definition} So $s \ge c$."
    (claim,) = read(text, r"let c \in \mathbb{R}  # guess", context="").claims
    assert [declaration.symbol.name for declaration in claim.judgement.context.declarations] == ["c", "s"]


RULE = r"$$z_{t+1} = z_t - x u$$ ¶ Hence $\sum_{t=1}^T \|z_{t+1} - z_t\| \le T |x| \|u\|$."
ITERATES = "let z_t \\in \\mathbb{R}^d for t \\ge 1\nlet f: \\mathbb{R}^d \\to \\mathbb{R}\n"


@pytest.mark.parametrize("words", ["The method moves: ", "The method moves. ¶ ", "By the rule, "])
def test_an_equation_for_a_free_symbol_may_be_its_rule(read, words):
    assert ["a hypothesis?" in claim.doubt for claim in read(words + RULE, ITERATES).claims] == [True, True]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("Hence " + RULE, ""),
        ("By the rule, " + RULE, "assume z_{t+1} = z_t + x u"),
        (r"By expanding, $f(z_{t+1}) = f(z_t) + \|u\|$.", ""),
    ],
)
def test_other_equations_for_it_are_plain_claims(read, text, line):
    assert not any(claim.doubt for claim in read(text, ITERATES + line).claims)
