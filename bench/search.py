"""The search against plain Hypothesis, at the same number of evaluations, on false claims.

    python bench/search.py [FILE.toml…] [--hard] [--evaluations N] [--seed N]

A file lists `[[case]]` tables with `id`, `context`, `claim` and `holds`; `--hard` keeps those marked `hard`.
Both sides use the same evaluator and the same certificates. Hypothesis draws each symbol from its declared set and
rejects what breaks a hypothesis.
"""

from __future__ import annotations

import argparse
import os
import time
import tomllib
from dataclasses import replace
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import hypothesis
import numpy as np
from hypothesis import strategies as st

from audit.claims import Judgement
from audit.reading.meaning import read_claims
from audit.stressing.certificates import certify, store
from audit.stressing.engine import hunt
from audit.stressing.genes import Edge, Genes, Key
from audit.stressing.problems import Problem, problems
from audit.stressing.trials import run
from audit.terms.evaluation import Array, Unevaluable

FLOATS = st.floats(-1e8, 1e8)


class Drawn(Genes):
    """One row, whose every number Hypothesis chooses."""

    data: st.DataObject

    def take(self, key: Key, shape: tuple[int, int, int], *, edge: Edge = None) -> Array:
        if key not in self.blocks:
            numbers = st.floats(-1, 1) if edge == "one" else FLOATS
            self.blocks[key] = np.reshape([self.data.draw(numbers) for _ in range(np.prod(shape))], (1, *shape))
        return self.blocks[key]


class Refuted(BaseException):
    """Ends a run of Hypothesis without its shrinking or its report."""


def filtered(problem: Problem) -> Problem:
    """With the hypotheses checked and not built, except for the least values of sizes."""
    integers = set(problem.plan.integers)
    built = tuple(h for h in problem.context.hypotheses if h.formula.free <= integers)
    checked = tuple(h.formula for h in problem.context.hypotheses if h not in built)
    return replace(problem, context=replace(problem.context, hypotheses=built), events=problem.events + checked)


def plain_hypothesis(judgement: Judgement, evaluations: int, seed: int) -> int | None:
    """How many evaluations it took to refute the claim."""
    variants, spent = [filtered(problem) for problem in problems(judgement)], 0

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=evaluations, database=None, deadline=None, suppress_health_check=list(hypothesis.HealthCheck)
    )
    @hypothesis.given(st.data())
    def attempt(data: st.DataObject) -> None:
        nonlocal spent
        problem = data.draw(st.sampled_from(variants))
        steps = {s: data.draw(st.integers(0, 19 if s in problem.dimensions else 3000)) for s in problem.plan.integers}
        genes, sizes = Drawn(None, 1), problem.plan.sizes_at(steps, 2)
        genes.data, spent = data, spent + 1
        try:
            trial = run(problem, sizes, genes) if sizes else None
        except Unevaluable:
            return
        suspect = trial and (trial.broken | trial.doubtful | trial.undefined).any()
        if trial and suspect and certify(problem, store(problem, trial.instances, 0)).instance:
            raise Refuted

    try:
        attempt()
    except Refuted:
        return spent
    return None


def search(judgement: Judgement, _: int, seed: int) -> int | None:
    searches, found = hunt(judgement, seed, "full")
    return sum(one.evaluations for one in searches) if found else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, default=[Path(__file__).with_name("hard_claims.toml")])
    parser.add_argument("--hard", action="store_true")
    parser.add_argument("--evaluations", type=int, default=2_500, help="0 runs the search alone, on its own budget")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    cases = [case for file in options.files for case in tomllib.loads(file.read_text(encoding="utf-8"))["case"]]
    cases = [case for case in cases if not case["holds"] and (case.get("hard") or not options.hard)]
    for method in (search, plain_hypothesis) if options.evaluations else (search,):
        start, missed = time.process_time(), []
        for case in cases:
            claims = read_claims(case["context"], case["claim"])
            counts = (method(claim.judgement, options.evaluations, options.seed) for claim in claims)
            if not any(count and count <= (options.evaluations or count) for count in counts):
                missed.append(case["id"])
        seconds = time.process_time() - start
        print(f"{method.__name__}: {len(cases) - len(missed)} of {len(cases)} refuted in {seconds:.0f} s of CPU")
        print("  missed:", " ".join(missed) or "none", flush=True)


if __name__ == "__main__":
    main()
