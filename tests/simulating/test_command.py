"""`proof-audit simulate`, as a user runs it."""

import json
import os
import signal

import pytest

from audit.cli import main
from audit.simulating import subjects

SMALL = ["--set", "N=50", "--set", r"\alpha=1/5", "--set", "W=0"]


@pytest.fixture
def simulate(bandit_file, capsys):
    def run(*options, status=0):
        assert main(["simulate", bandit_file, *options]) == status
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in options else out + err

    return run


def test_the_result_depends_on_the_seed_and_not_on_the_threads(simulate):
    one, three, other = (
        simulate(*SMALL, "--runs", "20000", "--json", *x) for x in (["--jobs=1"], ["--jobs=3"], ["--seed=1"])
    )
    [estimate] = one["estimates"]
    assert one == three != other
    assert (estimate["method"], estimate["runs"], estimate["allowed"]) == ("plain", 20000, 0.2)
    assert 0 < estimate["low"] < estimate["rate"] < estimate["high"] < 0.2


def test_an_event_fails_if_it_does_at_some_index(simulate):
    [estimate] = simulate("--event", r"\xi_k \le 0", "--set", "N=3", "--noise", "rademacher", "--json")["estimates"]
    assert estimate["rate"] == pytest.approx(7 / 8, abs=0.01)


def test_vectors_and_sets_can_be_given(simulate):
    [trace] = simulate("--trace", "--set", "N=2", "--set", "w=0,0,1", "--set", r"\mathcal{X}=0,0,.5;0,1,0", "--json")[
        "traces"
    ]
    assert trace["rows"][1][trace["columns"].index("x_{t}")] == [0, 1, 0]


@pytest.mark.parametrize(("horizon", "allowed"), [([], 0.01), (["--set", "N=8"], 0.125)])
def test_a_value_may_be_a_formula_in_the_others(simulate, horizon, allowed):
    [estimate] = simulate("--set", "alpha=1/N", "--set", r"R=\sqrt{4\alpha N}", *horizon, "--runs=64", "--json")[
        "estimates"
    ]
    assert (estimate["allowed"], estimate["values"]["R"]) == (allowed, "2")


def test_an_event_never_seen_is_not_given_rate_zero(simulate):
    assert "a rate below 0.0037" in simulate("--set", "α=1e-12", "--runs", "1000", "--method", "plain")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "beta=1"], "there is no free symbol beta"),
        (["--set", "alpha=2"], "break the hypothesis"),
        (["--set", "W=1", "--set", "w=3,4"], "break the hypothesis"),
        (["--set", "N=2.5"], "whole number"),
        (["--set", "alpha=1/q"], "q"),
        (["--set", "alpha=1/0"], "no value"),
        (["--set", r"alpha=\alpha/2"], "cannot be set"),
        (["--set", r"alpha=\xi_1"], "cannot be set"),
        (["--set", "N=1e30"], "whole number"),
        (["--scheduler", "no port"], "Dask"),
        (["--set", "n=3", "--set", "w=1,0"], "needs"),
        (["--noise", "cauchy"], "Choose one of gaussian"),
        (["--event", r"B \le 1"], "nothing in --event is random"),
        (["--event", r"\xi_k \le {"], "error"),
        (["--hunt", "--runs", "5"], "chooses its own"),
    ],
)
def test_bad_input_is_explained(simulate, options, message):
    assert message in simulate(*options, status=2)


def after_the_first_block(monkeypatch, action):
    estimates = subjects.estimates

    def watched(*arguments, **options):
        stream = estimates(*arguments, **options)
        yield next(stream)
        action()
        yield from stream

    monkeypatch.setattr(subjects, "estimates", watched)


def test_ctrl_c_prints_the_estimate_so_far(simulate, monkeypatch):
    after_the_first_block(monkeypatch, lambda: signal.raise_signal(signal.SIGINT))
    [estimate] = simulate(*SMALL, "--runs", "1e9", "--json", status=130)["estimates"]
    assert 0 < estimate["runs"] < estimate["planned"] == 10**9
    assert estimate["low"] < estimate["rate"] < estimate["high"]


def test_a_cluster_gives_the_same_result_though_a_worker_is_killed(simulate, monkeypatch):
    distributed = pytest.importorskip("distributed")
    options = [*SMALL, "--runs", "400000", "--json"]
    expected = simulate(*options)
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster:
        after_the_first_block(monkeypatch, lambda: os.kill(cluster.workers[0].pid, signal.SIGKILL))
        assert simulate(*options, "--scheduler", cluster.scheduler_address) == expected
