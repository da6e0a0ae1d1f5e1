import json
from dataclasses import replace

import numpy as np
import pytest

from audit.claims import Chance, Event
from audit.stressing import stress
from audit.stressing.genes import Genes
from audit.stressing.problems import problems
from audit.stressing.schedule import Climbs
from audit.stressing.search import Search
from audit.stressing.trials import run

FALSE = {
    "a relative gap of 1e-14": r"let x \in @+ |- x \log x \ge -0.36787944117144",
    "hidden by cancellation": r"let x \in [0,1] |- \cos x \ge 1 - \frac{x^2}{2} + \frac{x^4}{24} - \frac{x^6}{720.001}",
    "signs that alternate": r"let T \in @N; let g_t \in [-1,1] @T |- \sum_{t=2}^T |g_t - g_{t-1}| \le 1.9 T + 10",
    "a tiny scale": r"let x \in @+ |- \sqrt{x} \le 1000 x + 10^{-4}",
    "a large scale": r"let x \in [1,\infty) |- \log x \le 17",
    "dimension 19": r"let d \in @N; let A \in @S_+^d |- \operatorname{tr}(A)^2 \le 18 \operatorname{tr}(A^2)",
    "dimension 626": r"let d \in @N; let x \in @R^d |- \|x\|_1 \le 25 \|x\|",
    "a matrix of order 50": r"let d \in @N; let A \in @R^{d \times d} |- \|A\|_F \le 7 \|A\|",
    "a peaked law": r"let s \in @+; random X \sim \mathrm{subG}(s) |- \mathbb{E}[X^4] \le 3 s^4",
    "one integer": r"let n \in @N |- (n - 777)^2 \ge 1/2",
    "the other branch": r"let x \in @R; assume x^2 \ge 4 |- x \ge 2",
    "the other root": r"let x \in @R; assume x^2 = 3 |- x > 0",
    "a negative divisor": r"let x \in @R; assume 1/x \le 2 |- x \ge 1/2",
    "a tie": r"let d \in @N; let x, y \in @R^d; assume \|x\| \ge 1; assume \|y\| \ge 1 |- x^\top y < \|x\| \|y\|",
    "one round point": r"let x \in @R |- (x - 7)^2 > 0",
    "a Loewner bound": r"let d \in @N; let A, B \in @S_+^d; assume A \preceq B |- A^{1.05} \preceq B^{1.05}",
    "an equation": r"let x, y, z \in @+; assume x y z = 1 |- x + y + z \ge 3.000001",
    "two equations": r"let d \in @N; let x \in @R^d; assume \sum_{i=1}^d x_i = 0; assume \|x\| = 1 |- x_1 \le 0.8",
    "an orthogonal matrix": r"let d \in @N; let Q \in @R^{d \times d}; assume Q^\top Q = I |- \det Q = 1",
    "an endless recursion": r"let r_t \in [0,\infty) for t \in @N; let T \in @N; "
    r"assume r_{t+1} \le r_t/2 + 1 for t \in @N |- r_T \le r_1 + 1.9",
    "a length set by a real": r"let c \in (0,1); define T = \lceil 1/c \rceil |- \sum_{t=1}^T 1/t \le 1 + \log(1/c)",
    "a smooth function": r"let L, h \in @+; let d \in @N; let f : @R^d \to @R; let x \in @R^d; assume f is L-smooth; "
    r"assume f is convex; assume h \le 2.01/L |- f(x - h \nabla f(x)) \le f(x)",
    "a convex set": r"let d \in @N; let K \subset @R^d be convex; let x, y \in K |- 2x - y \in K",
    "beside a family of equality cases": r"let T \in @N; let r, s, B \in @+; let c \in (0,1); "
    r"let g_t \in [-1,1] @T; define b_t = s \sqrt{\log(1/c) + \log(1 + t/r)} + B for t \in \{0,\dots,T\}; "
    r"let u_t \in @R @T; assume u_t \le b_{t-1} g_t @T; assume u_t \le 2 B @T |- \sum_{t=1}^T u_t \le b_0 T",
    "beyond 1e15": r"let n \in @N; assume n \ge 10 |- n^{0.1} \le \log n",
    "an irrational tie": r"let a, b \in [2,\infty) |- \log a + \log b < 2 \log((a + b)/2)",
    "an irrational point": r"let x \in @+ |- \log x < x/e",
    "a whole logarithm": r"let n \in @N; assume n \ge 3 |- 2^{\lceil \log_2 n \rceil} > n",
    "no free symbol": r"define c = 1/\log 2 |- c \le 1.44",
    "a defined size": r"define d = 4 + 3; let A \in @S_{++}^d |- \operatorname{tr} A \le 6 \|A\|",
    "an implicit equation": r"let x \in @R; assume x e^x = 1 |- x \le 0.567143",
    "unit columns": r"let n, d \in @N; let X \in @R^{n \times d}; assume \sum_{i=1}^n X_{ij}^2 = 1 for j \in [d]; "
    r"assume n \ge 3 |- \|X\| \le 1.5",
    "a unit diagonal": r"let d \in @N; let A \in @S_+^d; assume A_{ii} = 1 for i \in [d] |- \|A\| \le 3",
    "a positive sequence that tends to 0": r"let T \in @N; let h_t \in @+ for t \in @N; "
    r"assume h_t \le 1/t for t \in @N |- \sum_{t=1}^T h_t \le 2",
    "an exact tail": r"let t \in @+; random Z \sim \mathcal{N}(0,1) |- \mathbb{P}(Z \ge t) \le 0.499 e^{-t^2/2}",
}
TRUE = {
    "lost to rounding": r"let x \in @+ |- \log(1 + x) \ge x - x^2/2",
    "overflowing": r"let x \in @R |- \log(1 + e^x) \ge x",
    "an identity": r"let d \in @N; let A \in @S_{++}^d; let x \in @R^d |- \|A x\|_{A^{-1}} = \|x\|_A",
    "on a sphere": r"let d \in @N; let u, v \in @R^d; assume \|u\| = 1; assume \|v\| = 1 |- u^\top v \le 1",
    "a mean in its range": r"let m \in @R; random Z \in [0,1] with mean m |- \mathbb{E}[Z] \le 1",
    "almost surely": r"random Z \sim \mathcal{N}(0,1) |- Z/Z = 1",
    "only in the limit": r"let r_t \in [0,\infty) for t \in @N; let c \in @R; "
    r"assume r_{t+1} \le r_t - c for t \in @N |- c \le 0",
    "a strict bound that is nearly met": r"let x \in @+ |- \log(1 + x) < x",
    "a pole that changes sign": r"let x \in (1,2); let c \in @+; assume \tan x + x = c |- x < \pi/2",
    "a bound that runs out": r"let r_t \in [0,\infty) for t \in @N; let c \in @R; "
    r"assume r_{t+1} \le r_t - c/t for t \in @N |- c \le 0",
    "the descent lemma": r"let L \in @+; let d \in @N; let f : @R^d \to @R; let x \in @R^d; assume f is L-smooth "
    r"|- f(x - \nabla f(x)/L) \le f(x) - \frac{1}{2L} \|\nabla f(x)\|^2",
}


@pytest.mark.parametrize("name", FALSE)
def test_a_false_claim_is_refuted_and_its_witness_replays(claim, name):
    false = claim(FALSE[name])
    witness = stress(false, seed=0).witness
    replayed = stress(false, seed=1, effort="quick", replay=[json.loads(json.dumps(witness.stored))])
    assert replayed.witness == witness
    assert replayed.evaluations == 1


@pytest.mark.parametrize("name", TRUE)
def test_a_true_claim_survives(claim, name):
    found = stress(claim(TRUE[name]), seed=0, effort="full" if name in list(TRUE)[:1] else "quick")
    assert found.witness is None
    assert found.admissible > 200


def test_a_member_that_is_drawn_twice_counts_once(claim):
    (problem,) = problems(claim(r"let d \in @N; let S \subset [d] |- |S| \le d").judgement)
    sizes = problem.plan.sizes_at(dict.fromkeys(problem.plan.integers, 1), 5)
    assert not run(problem, sizes, Genes(np.random.default_rng(0), 64)).broken.any()


def test_many_rounds_are_nearly_worst_at_once(claim):
    false = claim(
        r"let T \in @N; let q_t \in [0,1] @T; assume T \ge 12 |- \prod_{t=1}^T 27 q_t^2 (1 - q_t) / 4 \le 0.9999"
    )
    (problem,) = problems(false.judgement)
    assert Climbs(Search(problem, 0)).steady(10_000).row.sizes.steady


def test_a_witness_has_the_least_sizes_and_round_numbers(claim):
    witness = stress(claim(r"let d \in @N; let x \in @R^d |- \|x\|_1 \le 1.7 \|x\|"), seed=0).witness
    assert witness.shown == (("d", "3"), ("x", "(1, 1, 1)"))
    assert witness.left == "3"


def test_the_least_horizon_is_found(claim):
    witness = stress(claim(r"let T \in @N |- 8 \ge \sum_{t=1}^T 1/t"), seed=0).witness
    assert witness.shown == (("T", "1674"),)
    assert (witness.left, witness.certificate) == ("8", "exact arithmetic")


def test_a_pole_makes_a_side_undefined(claim):
    witness = stress(claim(r"let x \in (0,10) |- \frac{x^2 - 9}{x - 3} = x + 3"), seed=0).witness
    assert (witness.kind, witness.shown) == ("undefined", (("x", "3"),))


@pytest.mark.parametrize("step", [r"b_T \ge 0", r"\sum_{k=1}^T b_k \le b_1 T", r"c \ge 0"])
def test_an_undefined_term_is_placed_in_its_definition(claim, step):
    context = r"let T \in @N; define b_t = \log(t - 1) @T; define c = 2 b_1"
    message = stress(claim(f"{context} |- {step}"), seed=0).witness.message
    assert message == r"in the definition of b_{t}, \log(t - 1) is undefined: it needs 0 < t - 1"


def test_an_undefined_term_is_traced_into_a_set(claim):
    context = r"let d, T \in @N; define C_t = \{x \in @R^d : \|x\| \le \log(t - 1)\} @T; let u \in @R^d"
    message = stress(claim(rf"{context} |- \max_{{x \in C_T}} u^\top x \ge 0"), seed=0).witness.message
    assert message == r"in the definition of C_{t}, \log(t - 1) is undefined: it needs 0 < t - 1"


def test_a_message_names_a_function_and_a_summation_index(claim):
    context = r"let d, T \in @N; let f : @R^d \to @R; assume f is convex; let x_t \in @R^d @T"
    message = stress(claim(rf"{context} |- \sum_{{t=1}}^T \sqrt{{f(x_t)}} \ge 0"), seed=0).witness.message
    assert message == r"\sqrt{f(x_{s})} is undefined: it needs 0 \le f(x_{s})"


def test_a_long_formula_is_cut_short_in_a_message(claim):
    long = " + ".join(rf"\exp({k} x^2 + 1)" for k in range(2, 20))
    message = stress(claim(rf"let x \in @R |- \log(x - ({long})) \le 0"), seed=0).witness.message
    assert message.startswith(r"\log(x - (\dots + ")
    assert len(message) < 200


def test_tightness_is_the_gap_at_the_closest_point(claim):
    tightness = stress(claim(r"let x \in [0,1] |- x (1 - x) \le 1/2"), seed=0).tightness
    assert tightness.gap == pytest.approx(0.5)
    assert tightness.shown == (("x", "0.5"),)


def test_the_same_seed_gives_the_same_result(claim):
    true = claim(TRUE["on a sphere"])
    assert stress(true, seed=3, effort="quick") == stress(true, seed=3, effort="quick")


@pytest.mark.parametrize(
    ("hypotheses", "empty"),
    [
        (r"assume x > 2; assume x^2 < 1", True),
        (r"assume 2 x y > x^2 + y^2", True),
        (r"assume x^3 + y^3 + \sin(x y) = 0.123", False),
    ],
)
def test_only_an_empty_context_is_called_unsatisfiable(claim, hypotheses, empty):
    found = stress(claim(rf"let x, y \in @R; {hypotheses} |- x \le x + y^2"), seed=0, effort="quick")
    assert found.unsatisfiable is empty


@pytest.mark.parametrize(
    "values",
    [{"x": {"": [[["5"]]]}}, {"x": {"": [[["1e999999"]]]}}, {"x": {"": [[["5", "5"]]]}}, {"x": {"": 7}}, {"x": 5}, {}],
)
def test_a_stored_witness_is_not_trusted(claim, values):
    stored = {"version": 1, "problem": "", "values": values}
    assert stress(claim(r"let x \in [0,1] |- x \le 2"), seed=0, effort="quick", replay=[stored]).witness is None


def test_a_claim_about_draws_is_searched_only_on_its_events(claim):
    context = r"random X \sim \mathrm{subG}(1)"
    bare, event = claim(context + r" |- X \le 3"), claim(context + r" |- X \le 2").judgement.conclusion
    guarded = replace(bare, judgement=replace(bare.judgement, events=(Event("e", event, event.args[1]),)))
    assert stress(bare, seed=0, effort="quick").witness
    assert not stress(guarded, seed=0, effort="quick").witness


@pytest.mark.parametrize(
    ("formula", "direction", "refuted"),
    [(r"X_t \le c", "at least", False), (r"X_t \ge c", "at least", True), (r"X_t \le c", "at most", True)],
)
def test_a_chance_is_refuted_when_no_noise_settles_the_event(claim, formula, direction, refuted):
    context = r"let T \in @N; let c \in (0,1); random X_t \sim \mathrm{subG}(1) @T given the past"
    plain = claim(f"{context} |- {formula}")
    bound = next(symbol for symbol in plain.judgement.conclusion.free if symbol.name == "c")
    likely = replace(plain, judgement=replace(plain.judgement, chance=Chance(bound, direction)))
    witness = stress(likely, seed=0, effort="quick").witness
    assert (witness and witness.kind) == ("probability" if refuted else None)


def test_a_function_that_cannot_be_built_is_named(claim):
    found = stress(claim(r"let m_t : @N \to @R for t \in [3] |- m_t(1)^2 + 1 > 0"), seed=0, effort="quick")
    assert (found.admissible, found.note) == (0, "there is no way to choose the function m")
