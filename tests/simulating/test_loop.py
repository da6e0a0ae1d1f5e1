"""The compiled loop against the evaluator, and against exact arithmetic."""

from dataclasses import replace

import mpmath
import numpy as np
import pytest
from scipy import stats

from audit.simulating.compiled import programs
from audit.simulating.compiled.machine import QuickNormals
from audit.simulating.compiled.programs import WIDTH
from audit.simulating.general import GeneralSampler
from audit.simulating.questions import question_of
from audit.simulating.samplers import compiled_plan, sampler_for
from audit.simulating.settings import regime_for
from audit.stressing.genes import Key
from audit.terms.evaluation import Finite

INSIDE = r"w \in \mathcal{E}_k"
NOISE_SUM = r"\|\sum_{j=1}^k \xi_j x_j\|_{G_k^{-1}}"
CHOICE = r"\max_{v \in \mathcal{E}_{k-1}} x^\top v"
DESIGN = r"define G_k = \gamma I + \sum_{j=1}^k x_j x_j^\top for k \in \{0,\dots,N\}"
RECURSION = r"define G_0 = \gamma I" + "\n" + r"define G_k = G_{k-1} + x_k x_k^\top for k \in \{1,\dots,N\}"


def named(context, name):
    return next(d.symbol for d in context.declarations if d.symbol.name == name)


def played(sampler, draws):
    """The registers after these draws, as [round, run]; the first belongs to round 0, which only looks."""
    state = sampler.start(sampler.regime.instances().evaluator, 1)
    for start, tables in sampler.stretches():
        sampler.advance(state, draws[None, start : start + len(tables)].copy(), start, tables)
    return state.registers[0]


@pytest.mark.parametrize(
    ("event", "edits"),
    [
        (INSIDE, []),
        (r"w \in \mathcal{E}_{k-1}", []),
        (NOISE_SUM + r" \le 9 R \sqrt{1 + \log(\det G_k / \det G_0)}", []),
        (r"\|w - m_k\|_{G_k}^2 \le 40 + \log \det G_{k-1}", []),
        (r"\sum_{j=1}^k (\max_{x \in \mathcal{X}_j} x^\top w - w^\top x_j) \le 9 + k", []),
        (r"\sum_{j=1}^k \min\{1, \|x_j\|_{G_{j-1}^{-1}}^2\} + |\xi_k| \le \exp(3)", []),
        (INSIDE, [(CHOICE, r"(m_{k-1}^\top x + \|x\|_{G_{k-1}^{-1}} r_{k-1} / 3)")]),
        (r"\sum_{j=1}^k (\xi_j + 1) / \sqrt{k + 1} + \|w - m_k\|_{G_k} \le 9", []),
        (INSIDE, [(CHOICE, r"x^\top m_{k-1}")]),
        (INSIDE, [(r"n \log(1 + k B^2 / (n \gamma))", r"\log(\det G_k / \gamma^n)")]),
        (INSIDE, [(DESIGN, RECURSION)]),
        (INSIDE, [(r"x_j (x_j^\top w + \xi_j)", r"(\xi_j x_j + x_j x_j^\top w)")]),
        (INSIDE, [(r"G_k = \gamma I", r"G_k = (\gamma + 2) I")]),
    ],
)
def test_loop_and_evaluator_agree_run_by_run(bandit, event, edits):
    question = question_of(bandit(event, *edits).judgement)
    context, generator = question.context, np.random.default_rng(1)
    values = {"n": 3, "N": 40, "gamma": 0.7, "R": 0.5, "alpha": 1e-9, "W": 2, "w": [0.3, -0.5, 0.4]}
    regime = regime_for(context, values, 4, "gaussian")
    menus = generator.uniform(-0.5, 0.5, (3, 4, 1, 3, 1))
    changing = {named(context, r"\mathcal{X}"): lambda k: Finite(menus[(k - 1) % 3])}
    regime = replace(regime, pinned={**regime.pinned, **changing}, period=3)
    draws = generator.standard_normal((41, WIDTH))
    sampler = sampler_for(question.margin(), regime)
    assert not isinstance(sampler, GeneralSampler)

    normals = {Key(named(context, r"\xi")): draws[1:, :, None, None]}
    expected, _ = GeneralSampler(question.margin(), regime).margins(generator, WIDTH, normals)
    assert np.ptp(expected) > 0
    assert played(sampler, draws)[programs.WORST_MARGIN] == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize(
    "edit",
    [
        (r"x_j x_j^\top for", r"2 x_j x_j^\top for"),
        (r"\sum_{j=1}^k x_j (", r"\sum_{j=2}^k x_j ("),
        (r"w + \xi_j)", r"w - \xi_j)"),
        (r"w + \xi_j)", r"w + \xi_k)"),
        (r"m_k = G_k^{-1}", r"m_k = (G_k + I)^{-1}"),
        (r"\|m_k - v\|_{G_k}", r"\|m_k - v\|_{G_k^{-1}}"),
        (r"\arg\max", r"\arg\min"),
        (r"\max_{v \in", r"\min_{v \in"),
        (r"\max_{x \in \mathcal{X}_k}", r"\max_{x \in \mathcal{X}_1}"),
        (r"x^\top v for", r"x^\top (v + w) for"),
        (r"\mathrm{subG}(R)", r"\mathrm{subG}(R k)"),
        (r"\mathrm{subG}(R)", r"\mathcal{N}(1, R)"),
        (r"\|x\| \le B for", r"\|x\| \le B / k for"),
    ],
)
def test_another_process_never_runs_on_the_loop(bandit, edit):
    question = question_of(bandit(INSIDE, edit).judgement)
    assert compiled_plan(question.context, question.margin()) is None


def test_the_regret_against_a_fixed_set_stays_on_the_loop_when_each_run_draws_its_own(bandit):
    fixed = (r"\mathcal{X}_k \subset \mathbb{R}^n for k \in \{1,\dots,N\}", r"\mathcal{X} \subset \mathbb{R}^n")
    regret = r"\sum_{j=1}^k (\max_{x \in \mathcal{X}} x^\top w - w^\top x_j) \le 9"
    question = question_of(bandit(regret, fixed, (r"\mathcal{X}_k", r"\mathcal{X}")).judgement)
    sampler = sampler_for(question.margin(), regime_for(question.context, {}, 4, "gaussian"))
    assert not isinstance(sampler, GeneralSampler)


@pytest.mark.parametrize(("rounds", "penalty", "tolerance"), [(10**6, 1.0, 1e-9), (10**4, 1e-8, 1e-6)])
def test_updates_do_not_drift(bandit, rounds, penalty, tolerance):
    """The second case has condition number 1e12: its two actions are all but parallel."""
    free = r"define x_k = \arg\max_{x \in \mathcal{X}_k} " + CHOICE, r"let x_k \in \mathbb{R}^n"
    question = question_of(bandit(r"\|m_k - w\|_{G_k} \le 10^9", free).judgement)
    actions, truth = np.array([[0.6, 0.8], [0.6, 0.8 + (0.3 if penalty == 1 else 1e-7)]]), [0.5, -0.25]
    regime = regime_for(question.context, {"N": rounds, "gamma": penalty, "w": truth}, 1, "gaussian")
    in_turn = {named(question.context, "x"): lambda k: actions[(k - 1) % 2].reshape(1, 2, 1)}
    sampler = sampler_for(question.margin(), replace(regime, pinned={**regime.pinned, **in_turn}, period=2))
    noise = np.random.default_rng(2).integers(-1000, 1001, rounds + 1) / 1024  # so that its sums are exact
    registers = played(sampler, np.broadcast_to(noise[:, None], (rounds + 1, WIDTH)))

    with mpmath.workdps(60):
        first, second = map(mpmath.matrix, actions.tolist())
        design = penalty * mpmath.eye(2) + rounds // 2 * (first * first.T + second * second.T)
        error = first * noise[1::2].sum() + second * noise[2::2].sum() - penalty * mpmath.matrix(truth)
        exact = float((error.T * design**-1 * error)[0])
        assert penalty == 1 or mpmath.cond(design) > 1e12
    assert registers[programs.ERROR, 0] == pytest.approx(exact, rel=tolerance)


def test_normal_numbers_are_normal_and_independent():
    numbers = QuickNormals(np.random.PCG64(7)).standard_normal((1 << 20,))
    assert stats.kstest(numbers[::4], "norm").pvalue > 0.001
    assert stats.binomtest(int((abs(numbers) > 3.5).sum()), len(numbers), 2 * stats.norm.sf(3.5)).pvalue > 0.001
    for lag in 1, WIDTH, 2 * WIDTH:
        for power in 1, 2:
            assert abs(np.corrcoef(numbers[lag:] ** power, numbers[:-lag] ** power)[0, 1]) < 0.004
