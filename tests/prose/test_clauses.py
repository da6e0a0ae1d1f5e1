"""A step is refutable only if the words around it are routine, or the context already says what they might."""

import pytest

CONTEXT = r"""let x, y \in \mathbb{R}
let \eta, G \in (0,\infty)
let T \in \mathbb{N}
let u, v \in \mathbb{R}^2
let z_t \in \mathbb{R} for t \in \{1,\dots,T\}
let \ell_t \in [0,1] for t \in \{1,\dots,T\}
"""


def doubt(read, text, lines=""):
    return read(text, lines, CONTEXT).claims[-1].doubt


@pytest.mark.parametrize(
    "text",
    [
        r"Rearranging the terms and dividing both sides by $\eta$, we arrive at $x^2 \le x$.",
        r"By Zorblat's inequality and the self-bounding lemma, $x^2 \le x$, as claimed.",
        r"We now turn to the stability term. It is easy to check that $x^2 \le x$.",
        r"Let $\eta$ be the learning rate and $T$ the horizon. Then $\eta^2 T \le \eta + T$.",
        r"By the concavity of the logarithm, $\log(1 + \eta) \ge \eta$.",
        r"Because the losses are bounded, $\ell_t^2 \le \ell_t/2$.",
        r"The vector $u$ is sparse. Then $x^2 \le x$.",
        r"Shuffling things around, we end up with $x^2 \le x$.",
        r"Transposition plays well with products: $u^\top v \le \|u\|$.",
        r"The denominator is large. With a little extra work one finds $x^2 \le x$.",
        r"Here $z_t$ stands for the error committed in round $t$. Hence $z_1^2 \le z_1$.",
        r"**Theorem.** Running the method for $T$ rounds incurs $z_T^2 \le z_T$. ¶ *Proof.* So $z_1^2 \le z_1$.",
        r"The losses are wild. ¶ The proof is short. ¶ We have $x^2 \le x$.",
    ],
)
def test_routine_words_and_words_about_something_else_leave_a_step_refutable(read, text):
    assert doubt(read, text) is None


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (r"In the frumious regime, $\ell_t^2 \le \ell_t/2$.", "In the frumious regime"),
        (r"Wishfully, $\ell_t^2 \le \ell_t/2$.", "Wishfully"),
        (r"We galumph towards $\ell_t^2 \le \ell_t/2$.", "We galumph"),
        (r"A rough argument gives $\ell_t^2 \le \ell_t/2$.", "A rough argument"),
        (r"We impose the following. $$\ell_t^2 \le \ell_t/2.$$", "We impose the following"),
        (r"Let $u$ be mimsy. ¶ The proof is short. ¶ Then $\|u\|^2 \le \|u\|$.", "Let `u` be mimsy"),
        (r"Let $y$ be the square of $x$. Then $y + 1 \ge 1$.", "Let `y` be the square of `x`"),
        (r"The losses are slithy. Hence $\ell_t^2 \le \ell_t/2$.", "The losses are slithy"),
        (r"The step size is modest, so $\eta^2 \ell_t \le \eta$.", "The step size is modest"),
        (r"We have $x^2 \le x$. This holds only in the tulgey case.", "This holds only"),
        (r"On rounds where we gyre, $\ell_t^2 \le \ell_t/2$.", "where"),
        (r"A common misconception is that $x^2 \le x$.", "A common misconception"),
        (r"The map is a contraction: $\|u\| \le \|u - v\|$.", "The map is a contraction"),
        (r"Discarding higher-order terms, $e^x = 1 + x$.", "Discarding higher-order terms"),
        (r"We have $x \le x^2$ (here $x$ is an integer).", "here `x` is an integer"),
    ],
)
def test_any_other_words_are_quoted_in_a_question_until_they_are_ignored(read, text, words):
    assert words in doubt(read, text)
    assert doubt(read, text, f'at "{words.split(" `")[0]}" ignore') is None
    assert doubt(read, text, "ignore") is None


def test_narrative_is_passed_over_only_where_context_lines_declare_the_symbols(read):
    text = r"Let $x \in \mathbb{R}$. Shuffling things around, $x^2 \le x$."
    assert doubt(read, text) is None
    assert read(text, context="").claims[-1].doubt


def test_to_assume_something_of_a_symbol_answers_words_about_it_and_no_others(read):
    text = r"Let $u$ be mimsy. Then $u^\top v \le \|v\|$."
    assert doubt(read, text, r"assume \|u\| \le 1") is None
    assert doubt(read, text, r"assume \|v\| \le 1")


def test_an_ignore_that_meets_no_unread_words_is_a_warning(read):
    assert "no words were passed over" in read(r"So $x^2 \le x$.", 'at "So" ignore', CONTEXT).warnings[0]


@pytest.mark.parametrize(
    "text",
    [
        r"Suppose $z_t \le 1$ during the frumious phase.",
        r"Suppose $z_t \le 1$ in every round in which we explore.",
        r"Suppose $x \le y$, roughly.",
        r"Suppose $z_t \le 1$ apart from a few rounds.",
        r"It is uffish to suppose that $x \le y$.",
        r"Let $u$ be a unit vector for the $\ell_1$ norm.",
    ],
)
def test_a_hypothesis_that_words_may_weaken_is_unread_until_they_are_ignored(read, text):
    text += r" Then $z_1 + x \le y + \|u\|$."
    assert not read(text, context=CONTEXT).claims[-1].judgement.context.hypotheses
    assert read(text, "ignore", CONTEXT).claims[-1].judgement.context.hypotheses


@pytest.mark.parametrize(
    "opening",
    [r"Suppose $z_t \le 1$ in every round.", r"Let $x \ge 1$ govern the tails.", r"Let $x \le y$, as before."],
)
def test_other_words_leave_a_hypothesis_in_force(read, opening):
    assert read(rf"{opening} Then $z_1 + x \le y$.", context=CONTEXT).claims[-1].judgement.context.hypotheses


@pytest.mark.parametrize(
    "ending",
    [", with strict inequality.", ". In fact, equality holds.", ", and vice versa.", ". The same holds for $y$."],
)
def test_words_that_claim_more_than_the_formula_do_not_pass(read, ending):
    (unread,) = read(rf"We have $x^2 \ge 0${ending}").unread
    assert "claim more" in unread.cause
    assert not read(r"We have $x^2 \ge 0$. The inequality is strict unless $x = 0$.").unread


def test_even_without_a_hypothesis_a_claim_must_hold_without_it(project):
    text = r"Let $x \ge 1$. Even without this, $x^3 \ge x$. Even without this, $x^2 + 1 \ge x$."
    found = project.run("check", "--json", "--no-repairs", project.write("a.md", text, r"let x \in \mathbb{R}"))
    assert [claim["verdict"] for claim in found.claims] == ["unread", "proved"]


def test_what_holds_always_relies_on_no_event(read):
    opening = r"With probability $1 - \delta$, $X_1 \le 1/\delta$."
    assert read(rf"{opening} Hence $X_1 \le 2/\delta$.").claims[-1].judgement.events
    assert not read(rf"{opening} Hence always $X_1 \le 2/\delta$.").claims[-1].judgement.events


@pytest.mark.parametrize(
    ("display", "asides"),
    [
        (r"\underbrace{x^2}_{\ge x} + 1 \ge x", ["x≤x^2"]),
        (r"\overbrace{x^2}^{\text{bias}} + \underbrace{y}_{\to 0} \ge y", []),
        (r"x^2 + 1 \ge x \quad \text{(since $x^2 \ge x$)}", ["x≤x^2"]),
        (r"x^2 + 1 \ge x \quad (\text{by } a^2 \ge 0)", []),
        (r"\underbrace{x^2}_{\ge x} \ge 1 \quad \text{if } x > 1", ["1<x⊢x≤x^2"]),
    ],
)
def test_what_a_display_says_in_passing_is_claimed_too(read, display, asides):
    assert read(f"So $${display}.$$").statements[1:] == asides


def test_a_brace_may_name_a_part_and_is_skipped_with_its_display(read):
    assert read(r"So $$\underbrace{x^2}_{=: S} \ge 0.$$ So $S + 1 > 0$.").statements[-1] == "0<S+1"
    skipped = read(r"So $$\underbrace{x}_{\ge 0} \ge 1.$$", 'at "So" skip later').claims
    assert [claim.skipped for claim in skipped] == ["later", "later"]


def test_steps_wait_for_a_definition_that_does_not_parse(read):
    _, waiting = read(r"Define $b_t = \frac{t}{+}$. ¶ So $b_T^2 + 1 > 0$.").unread
    assert "on line 1 is not understood" in waiting.cause
