"""Exact means of processes, and the hypotheses that they are taken under."""

import pytest

from audit.simulating import hunt
from audit.stressing import stress

EXP3 = (
    r"let K, T \in @N; let \eta \in @+; let k \in [K]; let c_{t,i} \in [0,1] for t \in [T], i \in [K]; "
    r"random A_t \sim p_t @T given the past; define z_{t,i} = c_{t,i} \mathbb{1}\{A_t = i\} / p_{t,i}; "
    r"define w_{t,i} = \exp(-\eta \sum_{s=1}^{t-1} z_{s,i}); define p_{t,i} = w_{t,i} / \sum_{j=1}^K w_{t,j}; "
    r"define R = \sum_{t=1}^T (c_{t,A_t} - c_{t,k})"
)
DESCENT = (
    r"let d, T \in @N; let \eta \in (0,1); let f : @R^d \to @R; assume f is 1-strongly convex; assume f is 1-smooth; "
    r"let u \in @R^d; assume \nabla f(u) = 0; random e_t \sim \mathcal{N}(0, I_d) @T; define x_0 = u; "
    r"define x_t = x_{t-1} - \eta (\nabla f(x_{t-1}) + e_t) @T"
)
URN = (
    r"random B_t \sim \mathrm{Ber}((1 + S_{t-1}) / (t + 1)) for t \in [4] given the past; "
    r"define S_t = \sum_{s=1}^t B_s for t \in \{0,\dots,4\}"
)
BOUNDED = r"let G, s \in @+; let m \in @R; random e \sim LAW; assume |m + e| \le G"


def recursion(law, step="x_{t-1}/2 + e_t"):
    return rf"random e_t \sim {law} for t \in [12]; define x_0 = 0; define x_t = {step} for t \in [12]"


@pytest.mark.parametrize(
    ("context", "mean", "value"),
    [
        (URN, r"\mathbb{P}(S_4 = 1)", "1/5"),
        (URN, r"\sum_{t=1}^4 \mathbb{E}[S_t^2]", "35/3"),
        (URN, r"\mathbb{E}[S_4 \mid \mathcal{F}_2]", "3 (S_2 + 1) / 2 - 1"),
        (URN, r"\mathbb{E}[\mathbb{E}[S_4 \mid \mathcal{F}_2]^2]", "11/2"),
        (recursion(r"\mathcal{N}(0, 3)"), r"\mathbb{E}[x_{12}^2]", "4 (1 - 4^{-12})"),
        (recursion(r"\mathrm{Exp}(1)", "x_{t-1} + e_t"), r"\mathbb{E}[x_{12} x_{11}]", "143"),
        (recursion(r"\mathrm{Ber}(1/4)", "x_{t-1} + t e_t"), r"\mathbb{E}[(x_{12} - 39/2)^2]", "975/8"),
    ],
)
def test_a_mean_has_its_textbook_value(claim, context, mean, value):
    close, off = (stress(claim(f"{context} |- {mean} = {value}{x}"), seed=0, effort="quick") for x in ("", "+10^{-9}"))
    assert close.admissible and not close.witness and off.witness


@pytest.mark.parametrize(
    ("step", "true"),
    [
        ("x_{t-1} e_t + 1", r"\mathbb{E}[x_{12}^2] = 12"),
        ("e_t^2", r"\mathbb{E}[x_{12}^2] = 3"),
        ("x_{t-1} + |e_t|", r"\mathbb{E}[x_{12}] = 12 \sqrt{2/\pi}"),
    ],
)
def test_a_recursion_of_higher_degree_is_not_taken_for_a_quadratic(claim, step, true):
    process = recursion(r"\mathcal{N}(0, 1)", step)
    assert not stress(claim(f"{process} |- {true}"), seed=0, effort="quick").witness


@pytest.mark.parametrize(
    ("context", "true", "false"),
    [
        (EXP3, r"\mathbb{E}[R] \le \log(K) / \eta + \eta K T / 2", r"\mathbb{E}[R] \le \log(K) / \eta"),
        (EXP3, r"\mathbb{E}[z_{t,k} \mid \mathcal{F}_{t-1}] = c_{t,k}", r"\mathbb{E}[z_{t,k}^2] \le K"),
        (DESCENT, r"\mathbb{E}\|x_T - u\|^2 \le \eta d", r"\mathbb{E}\|x_T - u\|^2 \le \eta^2 d"),
        *(
            (BOUNDED.replace("LAW", law), r"\mathbb{E}[(m + e)^2] \le G^2", r"\mathbb{E}[(m + e)^2] \le G")
            for law in (r"\mathrm{subG}(s)", r"\mathrm{Unif}(-s, s)")
        ),
    ],
)
def test_a_claim_about_a_mean_is_refuted_only_if_false(claim, context, true, false):
    survivor = stress(claim(f"{context} |- {true}"), seed=0, effort="quick")
    assert survivor.admissible and not survivor.witness
    assert stress(claim(f"{context} |- {false}"), seed=0, shrunk=False).witness


@pytest.mark.parametrize(
    "text",
    [
        r"let p \in @R; random X \sim \mathrm{Ber}(p) |- X p \le 1",
        r"let K \in @N; let p \in [0,1]^K; random A \sim p |- \sum_{i=1}^K p_i - p_A \le 1",
        r"random X \sim \mathrm{Ber}(1/2); let Y \in [0, X] |- \mathbb{E}[Y] \le 1/2",
        r"random X \sim \mathrm{Ber}(1/2); let Y \in @R; assume Y = X |- \mathbb{E}[Y] = 1/2",
    ],
)
def test_a_witness_needs_laws_that_exist_and_values_that_suit_every_outcome(claim, text):
    assert not stress(claim(text), seed=0, effort="quick").witness


@pytest.mark.parametrize("law", [r"\mathrm{Rad}", r"\mathrm{Unif}(-1, 1)", r"\mathrm{subG}(1)", r"\mathcal{N}(0, 1)"])
def test_a_bound_on_a_noisy_gradient_bounds_the_gradient(claim, law):
    context = (
        rf"let T \in @N; let G, u \in @+; random e_t \sim {law} @T; define x_1 = u; define g_t = 2 x_t + e_t @T; "
        r"define x_{t+1} = x_t - g_t / 4 @T; assume |g_t| \le G @T"
    )
    true, false = (stress(claim(f"{context} |- {c} |x_T| \\le G"), seed=0, effort="quick") for c in (2, 4))
    assert true.admissible and not true.witness and false.witness


def test_runs_refute_a_sum_of_means_over_adaptive_draws(claim):
    found = hunt(claim(EXP3 + r" |- \sum_{t=1}^T \mathbb{E}[c_{t,A_t} - c_{t,k}] \le 1/20"), seed=0)
    assert found.witness


def test_every_member_that_is_tried_is_sub_gaussian(claim):
    context = r"let u \in [-9, 9]; random X \sim \mathrm{subG}(1)"
    found = stress(claim(context + r" |- \mathbb{E}[e^{u X}] \le e^{u^2/2}"), seed=0)
    assert found.admissible and not found.witness
