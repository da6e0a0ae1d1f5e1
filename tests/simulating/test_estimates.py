"""Estimates against exact probabilities, and what their intervals and bounds promise."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from audit.reading.meaning import read_claims
from audit.simulating import estimate, pictures, pictures_after, trace
from audit.simulating.noises import NOISES
from audit.simulating.questions import question_of
from audit.simulating.samplers import sampler_for
from audit.simulating.settings import regime_for
from audit.simulating.tallies import Tally, detectable
from audit.stressing import stress

WALK = {"n": 1, "N": 80, "W": 0}  # then w leaves the ellipsoid when the walk of the noise crosses a curve


def crossing(level, steps, chances, rounds=80):
    """The probability of that, for a walk whose steps lie on a lattice with this spacing."""
    spacing, alive, lost = steps[1] - steps[0], np.ones(1), 0.0
    for k in range(1, rounds + 1):
        alive = np.convolve(alive, chances)
        places = k * steps[0] + spacing * np.arange(len(alive))
        outside = places**2 > (1 + k) * (2 * math.log(1 / level) + math.log(1 + k))
        lost, alive = lost + alive[outside].sum(), alive * ~outside
    return lost


def exact(noise, level):
    law = NOISES[noise]
    if law.top_chance:
        return crossing(level, law.ends, [1 - law.top_chance, law.top_chance])
    steps = np.linspace(-9, 9, 181) if noise == "gaussian" else np.linspace(-1, 1, 41) * law.ends[1] * 40 / 41
    weights = stats.norm.pdf(steps) if noise == "gaussian" else np.ones(41)
    return crossing(level, steps, weights / weights.sum())


@pytest.mark.parametrize("level", [0.2, 1e-5, 1e-12])
@pytest.mark.parametrize("noise", ["gaussian", "rademacher", "uniform", "skewed"])
def test_estimates_meet_exact_values(bandit, noise, level):
    found = estimate(bandit(), values=WALK | {"alpha": level}, size=1, noise=noise)
    assert found.method == "importance" or level == 0.2
    assert found.allowed == level
    assert found.rate == pytest.approx(exact(noise, level), rel=0.06, abs=0)
    assert found.high - found.low < 0.1 * found.rate


@pytest.mark.parametrize("noise", ["gaussian", "rademacher"])
def test_importance_intervals_cover(bandit, noise):
    question, truth = question_of(bandit().judgement), exact(noise, 1e-9)
    regime = replace(regime_for(question.context, WALK | {"alpha": 1e-9}, 2, noise), tilt=1.0)
    scores = sampler_for(question.margin(), regime)(np.random.default_rng(0), 300 * 256).scores
    intervals = [Tally.of(batch).interval() for batch in scores.reshape(300, -1)]
    assert 0.92 <= np.mean([low <= truth <= high for low, high in intervals]) < 1


@pytest.mark.parametrize(
    ("law", "threshold", "truth"),
    [
        (r"\mathrm{Ber}(0.2)", 40, stats.binom.sf(39, 60, 0.2)),  # a tie counts, as written
        (r"\mathcal{N}(2, 9)", 260, stats.norm.sf(260, 120, math.sqrt(540))),
        (r"\mathrm{Unif}(1, 2)", 100, stats.irwinhall(60).sf(40)),
        (r"\mathrm{Exp}(2)", 35, stats.gamma(60).sf(70)),
        (r"\mathrm{Poi}(1/2)", 35, stats.poisson(30).sf(34)),
    ],
)
def test_tails_of_sums(law, threshold, truth):
    context = rf"random Y_i \sim {law} for i \in \{{1,\dots,60\}}"
    [claim] = read_claims(context, rf"\Pr(\sum_{{i=1}}^{{60}} Y_i \ge {threshold}) \le 1/2")
    assert estimate(claim, runs=8000 if truth > 0.01 else None).rate == pytest.approx(truth, rel=0.1, abs=0)


def larger_of_two():
    return read_claims(r"random Y, Z \sim \mathcal{N}(0, 1)", r"\Pr(\max\{Y, Z\} > 5) \le 10^{-6}")[0]


def test_splitting_intervals_cover():
    found = [estimate(larger_of_two(), runs=1, method="rare", seed=seed) for seed in range(20)]
    truth = -math.expm1(2 * stats.norm.logcdf(5))
    assert {each.method for each in found} == {"splitting"}
    assert sum(each.low <= truth <= each.high for each in found) >= 17
    assert np.mean([each.rate for each in found]) == pytest.approx(truth, rel=0.08)


def test_no_misses_give_an_exact_upper_bound():
    found = estimate(larger_of_two(), runs=1000, method="plain")
    assert (found.rate, found.low, found.high) == (0, 0, pytest.approx(1 - 0.025 ** (1 / 1000)))


@pytest.mark.parametrize(("rounds", "vacuous"), [(5, True), (200, False)])
def test_a_bound_that_no_actions_could_break_is_called_vacuous(bandit, rounds, vacuous):
    regret = bandit(r"\sum_{j=1}^k (\max_{x \in \mathcal{X}_j} x^\top w - x_j^\top w) \le 150")
    found = estimate(regret, values={"N": rounds}, runs=64, method="plain")
    assert found.rate == 0
    assert any("vacuous" in note for note in found.notes) == vacuous


def test_evidence_keeps_its_level_however_often_one_looks():
    """Exactly, for a coin at the ceiling: the chance that the evidence ever passes 1/budget within 300 tosses."""
    alive, stopped = np.ones(1), 0.0
    for runs in range(1, 301):
        alive = np.convolve(alive, [0.9, 0.1])
        for hits in np.flatnonzero(alive)[::-1]:
            if not Tally.counting(hits, runs).exceeds(0.1, 1e-3):
                break
            stopped, alive[hits] = stopped + alive[hits], 0
    assert 1e-5 < stopped <= 1e-3


def test_stated_power_is_true():
    rate = detectable(Tally.counting(0, 5000), 0.05, 1e-9)
    counts = np.random.default_rng(0).binomial(5000, rate, 2000)
    assert 0.98 < np.mean([Tally.counting(hits, 5000).exceeds(0.05, 1e-9) for hits in counts]) < 1


@pytest.mark.parametrize("name", NOISES)
def test_each_noise_is_centred_and_sub_gaussian(name):
    normal = stats.norm.ppf((np.arange(200_000) + 0.5) / 200_000)[None]
    for past in -1.0, 1.0:
        draws = NOISES[name].from_normal(normal, past)
        assert abs(draws.mean()) < 1e-4
        assert all(np.exp(u * draws).mean() <= math.exp(u**2 / 2) * 1.0001 for u in np.linspace(-3, 3, 25))


def test_a_trace_follows_the_definitions(bandit):
    found = trace(bandit(), values=WALK | {"N": 6}, size=1)
    columns = dict(zip(found.columns, zip(*found.rows, strict=True), strict=True))
    walk = np.cumsum([noise for (noise,) in columns[r"\xi_{t}"][1:]])
    assert [error for (error,) in columns[found.columns[-1]][1:]] == pytest.approx(abs(walk) / np.sqrt(np.arange(2, 8)))


def test_pictures_show_the_claim_below_the_diagonal_and_a_wrong_bound_above_it(bandit):
    rates, paths = pictures([bandit()], seed=0)
    worst, wrong = (next(s for s in rates.series if s.kind == kind) for kind in ("measured", "wrong"))
    assert min(worst.x) == 1e-12
    assert all(0 < low < allowed for allowed, low in zip(worst.x, worst.low, strict=True))
    assert all(low > allowed for allowed, low in zip(wrong.x, wrong.low, strict=True))
    assert [series.kind for series in paths.series] == ["measured", "bound", "wrong"]


def test_a_counterexample_of_the_search_is_drawn_where_it_fails(bandit):
    claim = bandit(r"w \in \mathcal{E}_k", (r"\sqrt{\gamma} W", r"\sqrt{\gamma} W / 2"))
    found = pictures_after(claim, stress(claim, seed=0).witness, 0)
    side, bound = next(picture for picture in found if picture.title.startswith("Where it fails")).series
    assert side.y[0] > bound.y[0]


def test_arms_do_not_all_get_the_same_mean():
    lines = [
        r"let K, T \in \mathbb{N}",
        r"let \mu_i \in \mathbb{R} for i \in \{1,\dots,K\}",
        r"random Z_t \sim \mathcal{N}(0, 1) for t \in \{1,\dots,T\}",
    ]
    [claim] = read_claims("\n".join(lines), r"\Pr(|\mu_1 - \mu_K| Z_T > 0) \le 1/2")
    assert estimate(claim, runs=2000).rate == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(("hits", "runs"), [(1, 2), (1, 10**8), (7, 40), (39, 40), (5000, 10**6)])
def test_the_plain_interval_is_clopper_and_pearsons(hits, runs):
    low, high = Tally.counting(hits, runs).interval()
    assert stats.binom.sf(hits - 1, runs, low) == pytest.approx(0.025, rel=1e-4)
    assert stats.binom.cdf(hits, runs, high) == pytest.approx(0.025, rel=1e-4)
