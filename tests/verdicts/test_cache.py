import asyncio
import gc
import os
import random
import subprocess
import sys
import time
from functools import wraps
from pathlib import Path

import pytest

from audit.verdicts import engines
from audit.verdicts.workers import Workers, meanwhile

STEPS = [r"x y \le x", r"x + y \le 2", r"x y + y \le 2", r"\log(1 + x) \le x"]
EDITS = [(r"\le", r"\ge"), ("2", "3"), ("2", "1"), ("x", "y"), ("+", "-")]


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PROOF_AUDIT_CACHE", str(folder := tmp_path_factory.mktemp("results")))
    return folder


def start():
    command = [sys.executable, "-m", "audit", "check", "a.md", "--json", "--no-repairs"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def test_cached_and_fresh_runs_agree_over_random_edits(project):
    rng, steps = random.Random(0), list(STEPS)
    for _ in range(6):
        place = rng.randrange(len(steps))
        steps[place] = steps[place].replace(*rng.choice(EDITS), 1)
        project.steps("a.md", *steps)
        cached, fresh = (project.check("a.md", "--json", *extra) for extra in ([], ["--no-cache"]))
        assert cached.claims == fresh.claims


def test_an_edit_derives_again_only_what_draws_on_it(project, monkeypatch):
    context = "let x, y \\in (0,1)\n"
    project.check(project.steps("a.md", *STEPS, context=context))
    derived, derive = [], engines.derive

    @wraps(derive)
    def counted(claim, *arguments):
        derived.append(claim.latex)
        return derive(claim, *arguments)

    monkeypatch.setattr(engines, "derive", counted)
    edited = [r"x y \le y", STEPS[1].replace(r"\le", r"\leq"), *STEPS[2:]]
    assert project.check(project.steps("a.md", *edited, context=context)).status == 0
    assert derived == edited[:1]


def test_an_edit_to_an_event_leaves_alone_the_steps_that_hold_without_it(project, monkeypatch):
    text = "With probability at least $1/4$, $X \\le BOUND$.\n\nHence $X^2 \\le 1$.\n\nHence $4 X^2 \\le 3$.\n"
    project.check(project.write("a.md", text.replace("BOUND", "1/2"), r"random X \sim \mathrm{Uniform}(0, 1)"))
    checked = set()

    def counted(engine):
        return wraps(engine)(lambda claim, *arguments: checked.add(claim.span.line) or engine(claim, *arguments))

    for name in ("search", "derive"):
        monkeypatch.setattr(engines, name, counted(getattr(engines, name)))
    assert project.check(project.write("a.md", text.replace("BOUND", "1/3")), "--require", "proved").status == 0
    assert checked == {1, 5}


def test_moving_claims_runs_no_engine(project, monkeypatch):
    before = project.check(project.steps("a.md", *STEPS), "--json")
    project.write("a.md", "A new first paragraph.\n\n" + Path("a.md").read_text())
    for name in ("search", "derive"):
        monkeypatch.setattr(getattr(engines, name), "__code__", (lambda *arguments: 1 / 0).__code__)
    assert project.check("a.md", "--json").verdicts == [(line + 2, verdict) for line, verdict in before.verdicts]


def test_a_killed_run_and_two_at_once_corrupt_nothing(project, cache):
    fresh = project.check(project.steps("a.md", *STEPS), "--json", "--no-repairs", "--no-cache")
    with start() as killed:
        while killed.poll() is None and not any(cache.glob("results-*/[!.]*")):
            time.sleep(0.01)
        killed.kill()
    with start() as first, start() as second:
        assert first.stdout.read() == second.stdout.read() == fresh.out


def test_a_damaged_entry_is_computed_again(project, cache):
    before = project.check(project.steps("a.md", *STEPS), "--json")
    for entry in cache.glob("results-*/*"):
        os.truncate(entry, entry.stat().st_size // 2)
    assert project.check("a.md", "--json") == before


def test_a_saved_witness_is_replayed_at_another_seed(project):
    (first,) = project.check(project.steps("a.md", r"x \le y"), "--json", "--no-repairs").claims
    (saved,) = Path(".proof-audit").rglob("*.json")
    stored = saved.read_text()
    (later,) = project.check("a.md", "--json", "--no-repairs", "--seed", "5").claims
    assert later["witness"]["shown"] == first["witness"]["shown"] and saved.read_text() == stored


def fail_late():
    time.sleep(0.1)
    raise ZeroDivisionError


def test_an_error_in_a_call_that_nobody_needs_any_more_is_not_printed(caplog):
    async def work(workers):
        with meanwhile(workers.call(fail_late)):
            await workers.call(abs, -1)
        await workers.call(time.sleep, 0.3)

    with Workers(2, cache=False) as workers:
        workers.run(work(workers))
        workers.run(asyncio.sleep(0))
    gc.collect()
    assert not caplog.records
