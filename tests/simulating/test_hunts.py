"""The hunt refutes false claims about chance, and never a true one."""

import pytest

from audit.reading.meaning import read_claims
from audit.simulating import estimate, hunt
from audit.simulating.general import GeneralSampler
from audit.simulating.questions import question_of
from audit.simulating.rates import hunt_rate
from audit.simulating.runs import replays_for
from audit.simulating.settings import regime_for

EACH = r" for i \in \{1,\dots,m\}"
SIZES = "let m \\in \\mathbb{N}\nlet \\alpha \\in (0,1)\n"
SUB_GAUSSIAN = SIZES + r"random Y_i \sim \mathrm{subG}(1)" + EACH
GAUSSIAN = SIZES + r"random Y_i \sim \mathcal{N}(0, 1)" + EACH
COINS = SIZES + r"random X_i \sim \mathrm{Ber}(1/2)" + EACH
ENDLESS = SIZES + r"random Y_i \sim \mathcal{N}(0, 1) for i \in \mathbb{N}"
WEIGHTS = r"let c_i \in [0,1]" + EACH
WEIGHTED = SUB_GAUSSIAN + " given the past\n" + WEIGHTS
RARE = GAUSSIAN + "\nassume \\alpha \\le 10^{-9}"
SHIFTED = "let c \\in \\mathbb{R}\nlet s \\in (0,\\infty)\nrandom Z \\sim \\mathcal{N}(0, 1)"
SUM = r"\sum_{i=1}^m Y_i"
AHEAD = r"\Pr(\sum_{i=1}^m c_i Y_i > 0) \le 0.6"


def hunted(context, latex):
    [claim] = read_claims(context, latex)
    return hunt(claim, seed=0)


def test_a_true_radius_survives_where_it_is_nearly_tight(bandit):
    found = hunt(bandit(), seed=0)
    assert found.witness is None
    assert 0.8 < found.rate / found.allowed < 1
    assert "would have been seen" in found.summary


@pytest.mark.parametrize(
    "edit",
    [(r"2 \log(1/", r"\log(1/"), (r"n \log(1 +", r"\log(1 +"), ("k B^2", "k B")],
)
def test_a_slip_in_the_radius_is_refuted(bandit, edit):
    assert hunt(bandit(r"w \in \mathcal{E}_k", edit), seed=0).witness.kind == "probability"


def test_an_overstated_level_is_refuted_the_same_way_each_time(bandit):
    claim = bandit(chance=r"1 - \alpha/2")
    first = hunt(claim, seed=3)
    hunt_rate.cache_clear()
    assert first.witness
    assert hunt(claim, seed=3) == first


@pytest.mark.parametrize(
    ("context", "latex"),
    [
        (SUB_GAUSSIAN, rf"\Pr(|{SUM}| \ge \sqrt{{2 m \log(1/\alpha)}}) \le \alpha"),  # needs a law on two points
        (SUB_GAUSSIAN, r"\Pr(Y_1 > 0) \le 1/2"),  # a skewed one
        (r"random Y \sim \mathrm{Unif}(\{-1, 1\})", r"\Pr(Y \ge 1) \le 0.4"),
        (GAUSSIAN + " given the past\n" + WEIGHTS, AHEAD),  # weights that stop once ahead
        (RARE, r"\Pr(Y_1^2 \ge 1.6 \log(1/\alpha)) \le \alpha"),
        (
            RARE,
            r"\Pr(\max_{1 \le i \le m} Y_i \ge \sqrt{1.7 \log(m/\alpha)}) \le \alpha",
        ),
        (SUB_GAUSSIAN, r"\Pr(|Y_1 - \mathbb{E}[Y_1]| \ge \sqrt{\log(1/\alpha)}) \le \alpha"),
        (ENDLESS, r"\Pr(\sup_{t \ge 1} \exp(\sum_{i=1}^t Y_i - t/3) \ge 1/\alpha) \le \alpha"),
        (  # the lost union bound shows only after a hundred rounds
            SUB_GAUSSIAN + "\nassume \\alpha \\le 0.01",
            r"\Pr(\max_{1 \le t \le m} \sum_{i=1}^t Y_i / \sqrt{t} \ge \sqrt{2 \log(2/\alpha)}) \le \alpha",
        ),
        (GAUSSIAN, r"\mathbb{E}[\max_{1 \le i \le m} Y_i] \ge \sqrt{\log m}"),
        (GAUSSIAN, rf"\frac{{1}}{{m}} \mathbb{{E}}[({SUM})^2] = \mathbb{{E}}[|Y_1|]"),
        (WEIGHTED, r"\mathbb{E}[\exp(c_m Y_m - c_m^2/4) \mid \mathcal{F}_{m-1}] \le 1"),
    ],
)
def test_false_claims_are_refuted(context, latex):
    assert hunted(context, latex).witness


@pytest.mark.parametrize(
    ("context", "latex"),
    [
        (GAUSSIAN + " given the past\n" + WEIGHTS + " fixed in advance", AHEAD),
        (SHIFTED, r"\Pr(s Z > 0) \le 1/2"),  # an equality
        (SHIFTED, r"\Pr(c + s Z^2 > c) \ge 1"),  # floats lose a small s
        (GAUSSIAN + "\n" + SHIFTED, r"\Pr(|\sum_{i=1}^m (c + s Y_i) - m c| < s / 100) \le 0.01"),
        (SHIFTED, r"\Pr(|(c + s Z) - c| < s / 100) \le 0.01"),
        (SHIFTED, r"\mathbb{E}[\exp(c Z)] \ge \exp(c^2/2)"),  # the mean lies where no run goes
        ("let p \\in (0,1)\nrandom U \\sim \\mathrm{Unif}(0,1)", r"\mathbb{E}[\mathbb{1}\{U \le p\}/p + U] = 3/2"),
        (WEIGHTED, r"\mathbb{E}[\exp(c_m Y_m - c_m^2/2) \mid \mathcal{F}_{m-1}] \le 1"),
    ],
)
def test_true_claims_survive(context, latex):
    assert hunted(context, latex).witness is None


def test_no_finite_run_shows_that_something_never_happens():
    assert hunted(ENDLESS, r"\Pr(\sup_{t \ge 1} \sum_{i=1}^t Y_i \ge 3) \ge 0.99") is None


@pytest.mark.parametrize("noise", ["gaussian", "rademacher"])
def test_a_mean_inside_an_event_is_that_of_the_law_that_is_drawn(noise):
    [claim] = read_claims(WEIGHTED, r"\Pr(\mathbb{E}[|Y_2| \mid \mathcal{F}_1] + Y_1^2 / 10^6 < 0.9) \le 1/2")
    assert estimate(claim, values={"m": 2}, noise=noise, runs=50).rate == (noise == "gaussian")


def test_a_case_that_a_draw_of_zero_selects_is_taken():
    signs = r"define Y_i = \begin{cases} 1 & X_i > 0 \\ -1 & \text{otherwise} \end{cases}" + EACH
    [claim] = read_claims(COINS + "\n" + signs, rf"\Pr({SUM} > 0) \le 1/2")
    assert estimate(claim, values={"m": 5}, runs=4000).rate == pytest.approx(0.5, abs=0.04)


def test_a_tie_that_floats_get_wrong_in_a_few_runs_is_noticed():
    """In floats, 49 × (1/98) is below 1/2."""
    [claim] = read_claims(COINS, r"\Pr(\lfloor \frac{2}{m} \sum_{i=1}^m X_i \rfloor < 1) \le 0.47")
    question = question_of(claim.judgement)
    for size, is_accurate in (98, False), (4, True):
        regime = regime_for(question.context, {"m": size}, 1, "gaussian")
        sampler = GeneralSampler(question.margin(cautious=True), regime)
        assert sampler.is_accurate(replays_for(regime, question.formula)) == is_accurate


def test_a_claim_that_is_not_about_chance_is_left_alone():
    assert hunted(SHIFTED, r"0 \le Z^2") is None
