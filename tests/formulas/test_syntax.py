import random
import re

import pytest

from audit.reading.formulas import FormulaError, Rule, defined_name, mentioned, parse


def tree(latex, *rules):
    (statement,) = parse(latex, rules).statements
    return statement.tree


@pytest.mark.parametrize(
    "spellings",
    [
        (r"\hat\theta_t^*", r"\widehat{\theta}^{\star}_{t}", r"{\hat{\theta_t}}^\ast", "θ̂ₜ^*"),
        (r"\mathrm{tr} A", r"\text{tr}\,A", r"\operatorname{Tr} A", r"{\rm trace}~A"),
        (r"\arg\max_a x", r"\operatorname*{arg\,max}_{a} x", r"\underset{a}{\text{argmax}}\; x"),
        (r"\|x\|^2", r"\left\lVert x\right\rVert^{2}", "||x||^2", "‖x‖²", r"\norm{x}^2"),
        (r"\frac12 x", r"\tfrac{1}{2} x", r"{1 \over 2} x", "½x"),
        (r"x \in \mathbb{R}^d", r"x ∈ ℝᵈ", r"x \in {\Bbb R}^{d}"),
        (r"\hat{\mathbf{x}}", r"\boldsymbol{\hat x}", r"\hat{\bm x}"),
        (r"\langle a, b \rangle", r"\left< a,b \right>", "<a, b>", "⟨a, b⟩"),
        (r"a := b", r"a \triangleq b", r"a \stackrel{\text{def}}{=} b", r"a \mathrel{\mathop:}= b"),
        (r"a + b", r"\underbrace{a}_{\le 1} + {\color{red} b}", r"\displaystyle a\,+\;b."),
        (r"{\theta^*}^\top x", r"\theta^{*\top} x", r"\theta^{\star\intercal}x"),
        (r"20000.5", r"20\,000.5", r"20{,}000.5"),
        (r"\mathrm{Regret}_T", r"\text{Regret}_T", r"Regret_T", r"\mathsf{Regret}_{T}"),
        (r"x \in (0,1)", r"x \in ]0,1["),
        (
            r"y = \begin{cases} 1 & x > 0 \\ 0 & \text{else} \end{cases}",
            r"y = \left\{\begin{array}{ll} 1, & \mbox{if $x>0$}; \\ 0 & \text{else}, \\ \end{array}\right.",
        ),
    ],
)
def test_spellings_of_one_thing_give_one_tree(spellings):
    assert {tree(spelling) for spelling in spellings} == {tree(spellings[0])}


def test_decorations_make_different_names():
    names = [mentioned(tree(x)) for x in ("x", r"\hat x", "x^*", "x'", r"\mathbf x", r"x_{\max}", r"\mathcal X")]
    assert len(set(names)) == len(names)


@pytest.mark.parametrize(
    ("bars", "sided"),
    [
        ("|a|b|c|", r"\lvert a\rvert b\lvert c\rvert"),
        ("||a| - |b||", r"\lvert \lvert a\rvert - \lvert b\rvert \rvert"),
        ("|x + 2|y||", r"\lvert x + 2\lvert y\rvert \rvert"),
        (r"|a|\cdot|b|", r"\lvert a\rvert \cdot \lvert b\rvert"),
        ("P(|X| > 1 | Y)", r"P(\lvert X\rvert > 1 \mid Y)"),
        (r"\{x | |x| < 1\}", r"\{x \mid \lvert x\rvert < 1\}"),
        ("D(p || q)", r"D(p \parallel q)"),
    ],
)
def test_bars_pair_up(bars, sided):
    assert tree(bars) == tree(sided)


def test_a_prime_in_an_index_belongs_to_the_index():
    assert mentioned(tree(r"\sum_{h'=h}^H r_{h'}")) == ("h", "H", "r")


def test_bound_variables_are_not_mentioned():
    latex = r"\sum_{s=1}^t a_s + b_s \le \max_{x \in K} f(x) + \int_0^1 g(u)\,du + |\{i : y_i > 0\}|"
    assert mentioned(tree(latex)) == ("t", "a", "b", "K", "f", "g", "y")


@pytest.mark.parametrize(
    ("latex", "name"),
    [
        (r"\hat\theta_t = x", r"\hat{\theta}"),
        (r"\text{Regret}(T) := x", r"\mathrm{Regret}"),
        (r"x^{(k+1)} = y", "x"),
        (r"y =: a^\star", "a^*"),
        (r"a_t \in \arg\max_a x", "a"),
        (r"a \in S", None),
        (r"x^2 = y", None),
        (r"f(x + 1) = y", None),
        (r"\det A = y", None),
    ],
)
def test_the_name_that_a_link_would_define(latex, name):
    assert defined_name(parse(latex).links[0]) == name


@pytest.mark.parametrize(
    ("latex", "culprit"),
    [
        (r"x \le \frac{a}{=} + 1", "{=}"),
        (r"x \le y \cdot", r"\cdot"),
        (r"a + (b \le c", "("),
        (r"a + b) \le c", ")"),
        (r"\sqrt{a + b", "{"),
        (r"a^{2}} = b", "}"),
        (r"\|x \le 1", r"\|"),
        (r"x \le \sum_{i=1}^n", r"\sum_{i=1}^n"),
        (r"a @ b", "@"),
        (r"\begin{cases} a & b", r"\begin{cases}"),
        (r"x = \frac{a}", r"\frac"),
    ],
)
def test_an_error_points_at_its_token(latex, culprit):
    with pytest.raises(FormulaError) as raised:
        parse(latex)
    assert latex[raised.value.start : raised.value.end] == culprit


@pytest.mark.parametrize(
    "latex",
    [
        "(" * 5000 + "x" + ")" * 5000,
        "{" * 5000 + "x" + "}" * 5000,
        r"\sqrt" * 5000 + " x",
        r"\text{" * 5000 + "}" * 5000,
        r"\bf " * 5000 + "x",
        "x" + "^2" * 5000,
        "x^(" * 5000,
        r"\neg " * 5000 + "x",
        "x+" * 60_000 + "x",
    ],
    ids=range(9),
)
def test_extreme_input_is_refused_with_the_limit(latex):
    with pytest.raises(FormulaError, match=r"64 levels|limit is 100,000"):
        parse(latex)


def test_a_long_formula_within_the_limits_is_read():
    assert len(parse(r" \le ".join(f"|x_{{{i}}}|" for i in range(2000))).links) == 1999


@pytest.mark.parametrize(
    ("rule", "written", "meant"),
    [
        ((r"\sum_s", r"\sum_{s=1}^t"), r"\sum_{s} a_s + \sum_{s=2}^3 b", r"\sum_{s=1}^t a_s + \sum_{s=2}^3 b"),
        (("c", "a + b"), r"2c + \hat c + c^2", r"2(a+b) + \hat c + (a+b)^2"),
        (("c", "3"), "2c", "2(3)"),
        (("q(#1)", "#1^2"), r"q\left(x + q(y)\right)", "(x + y^2)^2"),
        ((r"\text{gap}", r"\Delta"), r"\mathrm{gap}_a", r"\Delta_a"),
        (("x", "x_t"), r"x + \exp(x)", r"x_t + \exp(x_t)"),
    ],
)
def test_read_as_works_on_tokens(rule, written, meant):
    rule = Rule.of(*rule, grouped=True)
    assert tree(written, rule) == tree(meant)
    assert rule.used


def test_a_rule_names_only_its_own_arguments():
    with pytest.raises(FormulaError, match="#2"):
        Rule.of("f(#1)", "#2")


SAMPLES = [
    r"\mathbb{E}\Big[ \sum_{t=1}^T \|x_t\|_{V^{-1}}^2 \,\Big|\, \mathcal{F}_0 \Big] \le \sqrt[3]{2 d \log(1 + T/d)}",
    r"\Pr\{\exists t \in [T] : |S_t| > x \text{ and } y_t^{*\top} z \ge 0\} = \binom{n}{k} p^k (1-p)^{n-k}",
    r"f(x) = \begin{cases} \lfloor x \rfloor! & x > 0 \\ \int_0^1 g'(u) du & \text{else} \end{cases}",
]


@pytest.mark.parametrize("latex", SAMPLES)
def test_a_printed_tree_parses_to_itself(latex):
    assert tree(str(tree(latex))) == tree(latex)


def test_damaged_formulas_parse_or_are_refused_in_place():
    chance = random.Random(0)
    samples = [re.findall(r"\\[A-Za-z]+|\\.|\S", latex) for latex in SAMPLES]
    pool = [token for sample in samples for token in sample]
    refused = 0
    for _ in range(800):
        tokens = list(chance.choice(samples))
        at = chance.randrange(len(tokens))
        tokens[at : at + chance.randrange(3)] = chance.sample(pool, chance.randrange(3))
        latex = " ".join(tokens)
        try:
            assert all(0 <= link.start <= link.end <= len(latex) for link in parse(latex).links)
        except FormulaError as error:
            refused += 1
            assert 0 <= error.start <= error.end <= len(latex)
    assert 150 < refused < 750
