"""Speed of the simulator: the compiled loop beside NumPy and JAX, and the general path beside hand-written NumPy.

usage: python bench/simulation.py [PEERS.py [PYTHON]]

`PYTHON PEERS.py {numpy,jax} D K T RUNS` must play OFUL and print a JSON object with `rounds_per_second` and
`miss_rate`. PYTHON is an interpreter that has JAX; it defaults to this one. Without PEERS.py, ours alone is timed.
"""

import json
import os
import subprocess
import sys
import time
import tracemalloc
from collections import deque
from concurrent.futures import ThreadPoolExecutor

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np

from audit.reading import read_document
from audit.simulating.subjects import subjects

SIZES = [(2, 5, 1000), (2, 10, 1000), (2, 50, 500), (5, 20, 1000), (10, 30, 500), (20, 5, 500), (20, 50, 500)]
ROUNDS = r" for t \in \{1,\dots,T\}"
STATES = r" for t \in \{0,\dots,T\}"
OFUL = rf"""
let d, T \in \mathbb{{N}}
let \theta \in \mathbb{{R}}^d
assume \|\theta\| \le 1
let \mathcal{{A}} \subset \mathbb{{R}}^d
assume \|a\| \le 1 for a \in \mathcal{{A}}
random \eta_t \sim \mathcal{{N}}(0, 1){ROUNDS}
define A_t = I + \sum_{{s=1}}^t a_s a_s^\top{STATES}
define m_t = A_t^{{-1}} \sum_{{s=1}}^t a_s (a_s^\top \theta + \eta_s){STATES}
define \beta_t = 1 + \sqrt{{2 \log 20 + d \log(1 + t/d)}}{STATES}
define a_t = \arg\max_{{a \in \mathcal{{A}}}} (a^\top m_{{t-1}} + \beta_{{t-1}} \|a\|_{{A_{{t-1}}^{{-1}}}}){ROUNDS}
define R_t = \sum_{{s=1}}^t (\max_{{a \in \mathcal{{A}}}} a^\top \theta - a_s^\top \theta){STATES}
"""
# The regret never passes 2t. It is here because the peers add it up too.
OFUL_EVENT = r"\max\{\|m_t - \theta\|_{A_t} / \beta_t, R_t / (2t + 1)\} \le 1"


def measure(context, event, values, runs, size=10, threads=1):
    """The rate at which the event fails, and the seconds that it takes: of the processor, and on the clock."""
    text = f"With probability at least $1/2$, for all $t$ simultaneously, $${event}.$$"
    [subject] = subjects(read_document("bench.md", text=text, context_text=context), None, values, size, "gaussian")
    with ThreadPoolExecutor(threads) as executor:
        deque(subject.estimates(32, "plain", 0, executor))  # compiling is not timed, here or in the peers
        start = time.process_time(), time.perf_counter()
        [found] = deque(subject.estimates(runs, "plain", 1, executor), maxlen=1)
    return found.rate, time.process_time() - start[0], time.perf_counter() - start[1]


def compiled_loop(peers):
    cores = os.cpu_count()
    print(f"Millions of rounds a second\n(d, K, T)        NumPy    JAX  1 core  {cores} cores  ratios       miss rates")
    for d, k, horizon in SIZES:
        runs = 4096 * max(1, 600 // (20 + d * k))
        rate, one, _ = measure(OFUL, OFUL_EVENT, {"d": d, "T": horizon}, 2 * runs, k)
        _, _, every = measure(OFUL, OFUL_EVENT, {"d": d, "T": horizon}, 4 * runs, k, cores)
        ours = 2 * runs * horizon / one / 1e6, 4 * runs * horizon / every / 1e6
        theirs, rates = [float("nan")] * 2, [rate]
        for place, engine in enumerate(("numpy", "jax") if peers else ()):
            command = [*peers, engine, *map(str, (d, k, horizon, min(runs // 4, 4096)))]
            found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
            theirs[place] = found["rounds_per_second"] / 1e6
            rates.append(found["miss_rate"])
        ratios = " ".join(f"{speed / max(theirs):4.1f}×" for speed in ours)
        speeds = f"{theirs[0]:6.2f} {theirs[1]:6.2f} {ours[0]:7.1f} {ours[1]:8.1f}"
        print(f"{(d, k, horizon)!s:15} {speeds}  {ratios}  " + " ".join(f"{rate:.4f}" for rate in rates), flush=True)


def memory():
    for runs in 20_000, 200_000:
        tracemalloc.start()
        measure(OFUL, OFUL_EVENT, {"d": 5, "T": 200}, runs)
        print(f"Peak memory for {runs:,} runs: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
        tracemalloc.stop()


def autoregression(generator, runs, horizon):
    x, missed = np.zeros(runs), np.zeros(runs, bool)
    for _ in range(horizon):
        x = 0.9 * x + generator.standard_normal(runs)
        missed |= abs(x) > 8
    return missed


def descent(generator, runs, horizon):
    x, missed = np.ones((runs, 10)), np.zeros(runs, bool)
    for t in range(1, horizon + 1):
        x -= (x + generator.standard_normal((runs, 10))) / (t + 1)
        missed |= np.einsum("nd,nd->n", x, x) > 25 / (t + 1)
    return missed


def random_design(generator, runs, horizon):
    design, moment, missed = np.tile(np.eye(5), (runs, 1, 1)), np.zeros((runs, 5, 1)), np.zeros(runs, bool)
    for _ in range(horizon):
        x = generator.standard_normal((runs, 5, 1))
        design += x * x.swapaxes(1, 2)
        moment += x * generator.standard_normal((runs, 1, 1))
        missed |= (moment * np.linalg.solve(design, moment)).sum(axis=(1, 2)) > 20
    return missed


GENERAL = {  # for each: the context, the event, and the number of runs
    autoregression: (
        rf"""
        random e_t \sim \mathcal{{N}}(0, 1){ROUNDS}
        define x_0 = 0
        define x_t = 0.9 x_{{t-1}} + e_t{ROUNDS}""",
        r"|x_t| \le 8",
        100_000,
    ),
    descent: (
        rf"""
        random g_t \sim \mathcal{{N}}(0, I_{{10}}){ROUNDS}
        let u \in \{{1\}}^{{10}}
        define x_0 = u
        define x_t = x_{{t-1}} - (x_{{t-1}} + g_t) / (t + 1){ROUNDS}""",
        r"\|x_t\|^2 \le 25 / (t + 1)",
        20_000,
    ),
    random_design: (
        rf"""
        random x_t \sim \mathcal{{N}}(0, I_5){ROUNDS}
        random \eta_t \sim \mathcal{{N}}(0, 1){ROUNDS}""",
        r"\|\sum_{s=1}^t \eta_s x_s\|_{(I + \sum_{s=1}^t x_s x_s^\top)^{-1}}^2 \le 20",
        6_000,
    ),
}


def general_path(horizon=200, batch=2000):
    print("Processes that the loop does not cover: seconds of ours and of NumPy, their ratio, and both miss rates")
    for by_hand, (context, event, runs) in GENERAL.items():
        rate, ours, _ = measure(r"let T \in \mathbb{N}" + context, event, {"T": horizon}, runs)
        generator, start = np.random.default_rng(0), time.process_time()
        expected = np.mean([by_hand(generator, batch, horizon) for _ in range(runs // batch)])
        theirs = time.process_time() - start
        print(f"{by_hand.__name__:15} {ours:5.2f} {theirs:5.2f}  {ours / theirs:.2f}×  {rate:.4f} {expected:.4f}")


if __name__ == "__main__":
    script, python = [*sys.argv[1:], None, None][:2]
    compiled_loop(script and [python or sys.executable, script])
    memory()
    general_path()
