"""Exact probabilities, means and integrals: against sampling, and against known values in balls."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from audit.claims.instances import evaluator
from audit.reading.meaning import read_claims
from audit.stressing import stress
from audit.terms import ops
from audit.terms.evaluation import Balls, Evaluator, Floats, Precise, Table, Undefined, Unevaluable
from audit.terms.integration import extensions
from audit.terms.integration.arithmetic import Cases
from audit.terms.integration.draws import Draws
from audit.terms.integration.unrolling import unrolled

RUNS = 100_000
LAWS = {
    r"\mathcal{N}(1/2, 4)": lambda rng, shape: rng.normal(0.5, 2, shape),
    r"\mathcal{N}(0, 1/4)": lambda rng, shape: rng.normal(0, 0.5, shape),
    r"\mathrm{Unif}(-1, 2)": lambda rng, shape: rng.uniform(-1, 2, shape),
    r"\mathrm{Exp}(3)": lambda rng, shape: rng.exponential(1 / 3, shape),
    r"\mathrm{Ber}(1/3)": lambda rng, shape: 1.0 * (rng.random(shape) < 1 / 3),
    r"\mathrm{Rad}": lambda rng, shape: rng.choice([-1.0, 1.0], shape),
}
OF_A_FAMILY = [
    r"|X_1 - 1/4|^3",
    r"\max\{X_1, 0\} e^{-X_1/3}",
    r"\mathbb{1}\{X_1^2 - X_1 < 1/2\}",
    r"\mathbb{1}\{e^{X_1} > 2\} X_2",
    r"\log(1 + X_1^2)",
    r"\mathbb{1}\{|\sum_{i=1}^n X_i - 1| \ge 1/2\}",
    r"(\sum_{i=1}^n i X_i - 1)^3",
    r"\sum_{i=1}^n (X_i - \frac1n \sum_{j=1}^n X_j)^2",
    r"\exp(\sum_{i=1}^n X_i / (4i))",
    r"\max_{1 \le i \le n} X_i",
    r"\min_{1 \le i \le n} X_i",
    r"\mathbb{1}\{\min_{1 \le i \le n} X_i < 1/5\}",
    r"X_1 \sum_{i=2}^n X_i X_{i-1}",
]
OF_A_VECTOR = [r"\|z\|", r"\|z\|_1", r"\|z\|_\infty", r"(z^\top A z + u^\top z)^2", r"(z^\top A z) (u^\top z)^2"]
OF_A_VECTOR += [r"\exp(u^\top z - z^\top A z)", r"|u^\top A z - 1|", r"\mathbb{1}\{\|z\|^2 > 3\}", r"(u^\top z)^6"]


def sides(context, claim):
    judgement = read_claims(context, claim)[0].judgement
    return judgement.context, {x.name: x for x in judgement.context.declared}, judgement.conclusion.args[0]


def assert_agrees_with_sampling(context, mean, fixed, draws):
    samples = evaluator(context, Floats(), fixed | draws, batch=RUNS).value(mean.args[0]).ravel()
    for numbers in (Floats(), Balls(128)):
        values = {x: v if isinstance(v, int) else numbers.array(v) for x, v in fixed.items()}
        exact = float(evaluator(context, numbers, values, extensions=extensions(context)).value(mean).item())
        assert abs(exact - samples.mean()) <= 5 * samples.std() / RUNS**0.5 + 1e-4


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("quantity", OF_A_FAMILY)
def test_means_of_independent_draws(law, quantity):
    lines = rf"let n \in \mathbb{{N}}{chr(10)}random X_i \sim {law} for i \in \{{1,\dots,n\}}"
    context, names, mean = sides(lines, rf"\mathbb{{E}}[{quantity}] \le 0")
    draws = Table(1, LAWS[law](np.random.default_rng(0), (3, RUNS, 1, 1)))
    assert_agrees_with_sampling(context, mean, {names["n"]: 3}, {names["X"]: draws})


@pytest.mark.parametrize("quantity", [r"X^2", r"(X - 1)^3 e^{-X/2}", r"3 / (1 + X)"])
@pytest.mark.parametrize(
    ("law", "peer"), [("{Poi}(5/2)", stats.poisson(2.5)), ("{Bin}(2, 1/3)", stats.binom(2, 1 / 3))]
)
def test_means_of_a_count(law, peer, quantity):
    context, names, mean = sides(rf"random X \sim \mathrm{law}", rf"\mathbb{{E}}[{quantity}] \le 0")
    draws = 1.0 * peer.rvs((RUNS, 1, 1), random_state=0)
    assert_agrees_with_sampling(context, mean, {}, {names["X"]: draws})


@pytest.mark.parametrize(
    ("law", "event", "expected"),
    [
        (r"\mathrm{Exp}(2)", r"\sum_{i=1}^n X_i \ge n/2", stats.gamma(400).sf(400)),
        (r"\mathcal{N}(0, 1)", r"|\sum_{i=1}^n X_i^2 - n| < 20", np.diff(stats.chi2(400).cdf([380, 420])).item()),
    ],
)
def test_tails_of_many_draws(law, event, expected):
    lines = rf"let n \in \mathbb{{N}}{chr(10)}random X_i \sim {law} for i \in \{{1,\dots,n\}}"
    context, names, chance = sides(lines, rf"\Pr({event}) \le 0")
    for numbers in Floats(), Precise(30), Balls():
        found = evaluator(context, numbers, {names["n"]: 400}, extensions=extensions(context)).value(chance)
        assert float(found.item()) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("quantity", OF_A_VECTOR)
def test_means_of_a_gaussian_vector(quantity):
    lines = [r"let d \in \mathbb{N}", r"let u \in \mathbb{R}^d", r"let A \in \mathbb{R}^{d \times d}"]
    context, names, mean = sides(
        "\n".join([*lines, r"random z \sim \mathcal{N}(0, I_d)"]), rf"\mathbb{{E}}[{quantity}] \le 0"
    )
    given = {"d": 2, "u": np.array([[[0.5], [-0.25]]]), "A": np.array([[[1.0, 0.5], [-0.25, 0.75]]])}
    fixed = {names[name]: value for name, value in given.items() if name in names}
    assert_agrees_with_sampling(context, mean, fixed, {names["z"]: np.random.default_rng(0).normal(size=(RUNS, 2, 1))})


@pytest.mark.parametrize(
    ("quantity", "value", "width"),
    [
        (r"\int_0^\infty \frac{1}{1 + x^2} dx", np.pi / 2, 1e-3),
        (r"\int_0^1 \sqrt{1 + x} \log(1 + x) dx", 4 / 9 * (1 - 8**0.5) + 2 / 3 * 8**0.5 * np.log(2), 1e-12),
        (r"\int_{-\infty}^\infty |x - 1| e^{-|x|} dx", 2 + 2 / np.e, 1e-12),
        (r"\sum_{k=1}^\infty 1/k^2", np.pi**2 / 6, 1e-3),
        (r"\sum_{k=0}^\infty k e^{-k}", np.e / (np.e - 1) ** 2, 1e-12),
        (r"\sum_{k=1}^\infty k (0.95)^k", 380, 1e-9),
        (r"\max_{x \in [0, 3]} x e^{-x}", 1 / np.e, 1e-3),
    ],
)
def test_integrals_series_and_extrema_are_enclosed(quantity, value, width):
    context, _, term = sides("", rf"{quantity} \le 0")
    ball = evaluator(context, Balls(128), {}, extensions=extensions(context)).value(term).item()
    assert abs(float(ball) - value) <= float(ball.rad()) + 1e-14 < width
    rough = evaluator(context, Floats(), {}, extensions=extensions(context)).value(term).item()
    assert rough == pytest.approx(value, rel=1e-3)


def test_a_divergent_mean_is_undefined_and_a_divergent_series_has_no_enclosure():
    context, names, mean = sides("let s \\in \\mathbb{R}\nrandom X \\sim \\mathrm{Exp}(2)", r"\mathbb{E}[e^{sX}] \le 0")
    balls = Balls()
    at = lambda s: evaluator(context, balls, {names["s"]: balls.constant(s)}, extensions=extensions(context))  # noqa: E731
    assert at(Fraction(1)).value(ops.eq(mean, 2)).item() == 1
    with pytest.raises(Undefined):
        at(Fraction(2)).value(mean)
    with pytest.raises(Unevaluable):
        at(Fraction(0)).value(sides("", r"\sum_{k=1}^\infty 1/k \le 0")[2])


@pytest.mark.parametrize(("factor", "is_false"), [("1/2", False), ("1/3", True)])
def test_a_mean_given_the_past_is_searched(factor, is_false):
    lines = [
        r"let T \in \{1,\dots,3\}",
        r"let t \in \{1,\dots,T\}",
        r"random \eta_s \sim \mathrm{subG}(1) for s \in \{1,\dots,T\} given the past",
    ]
    lines.append(rf"define M_s = \exp(\sum_{{i=1}}^s \eta_i - ({factor}) s) for s \in \{{0,\dots,T\}}")
    (claim,) = read_claims("\n".join(lines), r"\mathbb{E}[M_t \mid \mathcal{F}_{t-1}] \le M_{t-1}")
    found = stress(claim, seed=0)
    assert (found.witness is not None) == is_false and found.evaluations


def test_the_gradient_of_a_defined_function():
    lines = "let d \\in \\mathbb{N}\nlet x, b \\in \\mathbb{R}^d\n"
    lines += "define f(y) = \\log(1 + \\|y - b\\|^2) for y \\in \\mathbb{R}^d"
    right, wrong = (read_claims(lines, rf"\nabla f(x) = \frac{{{k}}}{{1 + \|x - b\|^2}} (x - b)")[0] for k in "21")
    assert stress(wrong, seed=0).witness
    assert not (found := stress(right, seed=0)).witness and found.admissible


def test_a_recursion_that_doubles_its_terms_is_not_multiplied_out():
    context = [r"let \eta \in (0,1)", r"random \xi_t \sim \mathcal{N}(0,1) for t \in \{0,\dots,9\}"]
    context += ["define x_0 = 1", r"define x_{t+1} = x_t - \eta (x_t + \xi_t)"]
    declared, _, mean = sides("\n".join(context), r"\mathbb{E}[x_9^2] \le 1")
    draws = Draws(declared, in_advance=True)
    assert len(draws.summands(unrolled(mean.args[0].args[0], draws, Cases(integer=whole_number)))) < 100


def whole_number(index):
    return None if index.free else Evaluator(Floats(), {}).root.integer(index)
