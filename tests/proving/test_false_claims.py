"""Claims that are false, many of them only in a corner, put straight to the prover with no floats to turn them away."""

from dataclasses import replace

import pytest

from audit.claims.judgements import Chance
from audit.claims.results.proofs import Proof
from audit.proving import prover
from audit.terms import ZERO

STEPS = 4_000
GAUSSIAN = r"random X \sim \mathcal{N}(0,1)"
TIMES = r"let s, t \in \mathbb{N}"
SIGNS = rf"{TIMES}; random X_k \sim \mathrm{{Rad}} for k \in \mathbb{{N}}"
NOISE = rf"{TIMES}; random X_k \sim \mathrm{{subG}}(1) for k \in \mathbb{{N}} given the past"
CHOICES = rf"{NOISE}; let a_k \in [-1,1] for k \in \mathbb{{N}}"
REWARDS = rf"{CHOICES}; let r_k \in \mathbb{{R}} for k \in \mathbb{{N}}; assume r_k = a_k + X_k for k \in \mathbb{{N}}"
ARMS = r"let K \in \mathbb{N}; let a \in [K]; random X_i \sim \mathrm{subG}(1) for i \in [K]"
NUMBERS = r"let x, y \in \mathbb{R}; let m, n \in \mathbb{Z}; let p \in [0,1]; let k \in \mathbb{N}_0"
RATES = r"let K, T \in \mathbb{N}; let R_t \in \mathbb{R} for t \in \mathbb{N}; assume T \to \infty"

FALSE = {
    # Only a declared vector or matrix says that its size is at least 1.
    r"let k \in \mathbb{N}_0": [r"\lambda_{\min}(I_k) > 0", r"\|I_k\| = 1", r"\operatorname{tr}(I_k) > 0"],
    # A function with values in a smaller set is real-valued, but only on its own domain.
    r"let g : [0,1] \to [0,\infty) be 1-smooth; let u \in [0,1]": [r"\nabla g(u)^2 \le 2 g(u)"],
    # A recursion has moments only if it grows slowly, and the next point has seen the noise.
    "$sgd; assume g is convex": [r"\mathbb{E}[\|x_{n+2}\|^2] \ge 0"],
    "$sgd; assume g is 1-smooth": [r"\mathbb{E}[e^{g(x_{n+1})}] \ge 0", r"\mathbb{E}[x_{n+1}^\top Z_n] = 0"],
    "$bandit": [
        r"\mathbb{E}[z_{t,A_t} \mid \mathcal{F}_{t-1}] = 1",
        r"\mathbb{E}[p_{t+1,m} z_{t,m} \mid \mathcal{F}_{t-1}] = p_{t+1,m}",
    ],
    rf"{NOISE}; let c_k \in \mathbb{{R}} for k \in \mathbb{{N}}": [r"\mathbb{E}[c_t^2] \ge 0"],
    r"$chain; let u \in \mathbb{R}^n": [r"\det(I - P) \ne 0", r"\|P^\top u\|_\infty \le \|u\|_\infty"],
    r"$v; let g : \mathbb{R}^k \to \mathbb{R} be convex; assume g(x) \le g(z) for all z": [r"\nabla g(x) = 0"],
    r"$n; let P, Q \in \mathbb{S}_{++}^n; let s, t \in [0,1]": [r"\det(s P + t Q) > 0"],
    # The neighbours of what squares, recurrences and known sums give.
    r"$v; let h \in \mathbb{R}; let P \in \mathbb{S}^k; let B \in \mathbb{R}^{k \times k}": [
        r"2 x^\top y \le h^2 \|x\|^2 + \|y\|^2",
        r"2 x^\top P y \le x^\top P x + y^\top P y",
        r"\sup_{z \in \mathbb{R}^k} (x^\top z - h \|z\|^2) \ge 0",
        r"\min_{j \in [k]} \max_{i \in [k]} B_{ij} \le \max_{i \in [k]} \min_{j \in [k]} B_{ij}",
        r"\operatorname{rank}(x y^\top + B) \le 1",
    ],
    r"$n; let h \in (0,3); let r_j \in \mathbb{R} for j \in \mathbb{N}_0;"
    r"assume r_{j+1} \le (1 - h) r_j for j \in \mathbb{N}_0": [r"r_n \le (1 - h)^n r_0", r"r_n \le e^{-h n} r_0"],
    r"$n; let u_i \in [0,1] for i \in [n]; assume \sum_{i=1}^n u_i \le 1": [r"\sum_{i=1}^n \max\{u_i, 0\} = 1"],
    # A draw that may be past is not averaged out.
    SIGNS: [
        r"\mathbb{E}[\max_{1 \le j \le t} (\sum_{i=1}^j X_1)^2] \le 4 t",
        r"\mathbb{E}[\max_{1 \le j \le t} (\sum_{i=1}^j (X_i + 1))^2] \le 4 t",
        r"\mathbb{E}[e^{\sum_{i=1}^t |X_i|}] \le 2 e^{t/2}",
        r"\mathbb{E}[X_s \mid \mathcal{F}_t] = 0",
        r"\mathbb{E}[\sum_{k=1}^{2t} X_k \mid \mathcal{F}_t] = 0",
        r"\mathbb{E}[X_1 X_t \mid \mathcal{F}_{t-1}] = 0",
        r"\mathbb{E}[X_s X_t] = 0",
        r"\mathbb{E}[X_2 \sum_{k=1}^t X_k] = 1",
        r"\mathbb{E}[(\sum_{k=1}^t X_{\lceil k/2 \rceil})^2] = t",
    ],
    rf"{TIMES}; random X_{{k,i}} \in [0,1] with mean 1/2 for k \in \mathbb{{N}}, i \in [s]": [
        r"\mathbb{E}[X_{t,1} \mid \mathcal{F}_t] = 1/2"
    ],
    rf"{TIMES}; {GAUSSIAN}; random Y_k \sim \mathcal{{N}}(X,1) for k \in \mathbb{{N}}": [
        r"\mathbb{E}[X \mid \mathcal{F}_t] = 0",
        r"\mathbb{E}[Y_1 Y_2] = 0",
    ],
    # What adapts to the draws, or is tied to them, is no constant.
    CHOICES: [
        r"\mathbb{E}[a_2 X_1] = 0",
        r"\mathbb{E}[a_t \mid \mathcal{F}_0] = a_t",
        r"\mathbb{P}(\sum_{k=1}^t (a_t X_k - a_t^2/2) \ge s) \le e^{-s}",
        r"\mathbb{P}(\exists j \in \mathbb{N}: \sum_{k=1}^{2j} X_k \ge j/2 + s) \le e^{-s}",
    ],
    REWARDS: [r"\mathbb{E}[r_t \mid \mathcal{F}_{t-1}] = r_t", r"\mathbb{E}[r_t X_t \mid \mathcal{F}_{t-1}] = 0"],
    rf"{GAUSSIAN}; let Y \in \mathbb{{R}}; assume Y = X^2": [r"\mathbb{E}[Y] = Y"],
    rf"{GAUSSIAN}; let Y \in \mathbb{{R}}; assume Y - X = 0": [r"\mathbb{E}[Y X] = 0"],
    # Nor is what a hypothesis picks in view of the draws.
    rf"{ARMS}; assume X_a \ge X_i for i \in [K]": [r"\mathbb{E}[X_a] = 0", r"\mathbb{P}(X_a \ge 1) \le e^{-1/2}"],
    rf"{GAUSSIAN}; let Y, Z \in \mathbb{{R}}; assume Y = X + Z; assume Y = 0": [r"\mathbb{E}[Z X] = 0"],
    r"let B \subset \mathbb{R}; define c_t = 1 + \arg\max_{x \in B} x^2 for t \in \mathbb{N}": ["c_1 = c_2"],
    rf"{ARMS}; assume X_a = \max_{{i \in [K]}} X_i": [r"\mathbb{E}[X_a] = 0"],
    rf"{ARMS}; assume \sum_{{i=1}}^a X_i = \max_{{k \in [K]}} \sum_{{i=1}}^k X_i": [
        r"\mathbb{E}[\sum_{i=1}^a X_i] = 0"
    ],
    rf"{ARMS}; let c \in \mathbb{{R}}; define L(u) = u X_1; assume L(c) \le -|c|/2": [r"\mathbb{E}[L(c)] = 0"],
    rf"{GAUSSIAN}; let Y \in \mathbb{{R}}; assume |Y - X| \le 1": [r"\mathbb{E}[Y X] = 0"],
    rf"{GAUSSIAN}; let Y \in \mathbb{{R}}; define U = 2X; assume Y - U = 0": [r"\mathbb{E}[Y X] = 0"],
    rf"{SIGNS}; let M_k \in \mathbb{{R}} for k \in \mathbb{{N}}_0; assume M_k is a martingale": [
        r"\mathbb{E}[M_t X_t] = 0"
    ],
    # An average does not capture a random argument.
    rf"{GAUSSIAN}; define L(c) = \mathbb{{E}}[(X-c)^2]; define f(c) = \mathbb{{E}}[c X]": [
        r"\mathbb{E}[L(X)] = 0",
        r"\mathbb{P}(L(X) \le 0) = 1",
        r"\min_{c \in \{X, 1\}} L(c) = 0",
        r"f(X) > 0",
    ],
    rf"{GAUSSIAN}; define C = \{{c \in \mathbb{{R}} : \mathbb{{E}}[(X-c)^2] \le 1/2\}}": [r"X \in C"],
    # A bound that grows with a random index is no bound, and a law that looks ahead betrays the next draw.
    r"random N \sim \mathrm{Poi}(1); let c_k \in [0, (k!)^2] for k \in \mathbb{N}_0": [r"\mathbb{E}[c_N] \ge 0"],
    rf"{SIGNS}; random Y_{{k,i}} \sim \mathcal{{N}}(X_{{k+1}},1) for k \in \mathbb{{N}}, i \in [2]": [
        r"\mathbb{E}[X_{t+1} \mid \mathcal{F}_t] = 0"
    ],
    rf"{SIGNS}; random Y_k \sim \mathcal{{N}}(X_{{k+1}},1) for k \in \mathbb{{N}};"
    r"define m = \mathbb{E}[X_{t+1} \mid \mathcal{F}_t]": ["m = 0"],
    # What is supposed of one outcome says nothing of the others.
    rf"{GAUSSIAN}; assume |X| \le 1": [r"\mathbb{E}[X^4] \le 1"],
    GAUSSIAN: [
        r"X > 0 \implies \mathbb{P}(X > 0) = 1",
        r"\mathbb{E}[e^{X^2} \mathbb{1}\{X > 0\} - e^{X^2} \mathbb{1}\{X < 0\}] = 0",
        r"\mathbb{E}[X e^{X^2}] = 0",
    ],
    # A class of laws is not one law, and a scale may be 0.
    r"let a \in \mathbb{R}; random Y \sim \mathrm{subG}(1); random Z \sim \mathrm{subG}(1)": [
        r"\mathbb{E}[Y^2] = \mathbb{E}[Z^2]",
        r"\mathbb{E}[Y^3] = 0",
        r"\mathbb{E}[e^{Y^2/2}] \ge 0",
        r"\mathbb{E}[(Y + a)^4] \le 16",
        r"\mathbb{P}(Y \ge a) \le e^{-a^2/2}",
    ],
    r"let v \in [0,\infty); random X \sim \mathcal{N}(0,v)": [r"\mathbb{P}(X \ge 0) = 1/2"],
    # Zeros, signs, and empty or reversed ranges.
    NUMBERS: [
        r"x / x = 1",
        r"\min\{x, x\} \ge 0",
        r"\arg\max_{u \in \{-1,1\}} u^2 < 0",
        r"0^p = 0",
        r"\sqrt{p x^2} = \sqrt{p} x",
        r"\sum_{i=m}^n 1 = n - m + 1",
        r"\prod_{i=1}^k p \le p",
        r"\sum_{i=0}^\infty p^i \ge 0",
        r"\sum_{i=1}^\infty (-1)^i \le 1",
        r"\sum_{i=1}^\infty 2^i = -2",
        r"|\{x,y\}| = 2",
        r"\sup_{u \in (0,p)} u \le 1",
        r"\int_x^y 1 \, du \ge 0",
        r"\int_0^p \frac{1}{(1-u)^2} \, du \ge 0",
        r"\int_1^\infty \frac{1}{1+u} \, du \ge 0",
    ],
    # A formula may have no derivative.
    r"define f(u) = |u|": [r"f'(0)^2 \ge 0", r"f''(0) = f''(0)"],
    r"define f(u) = \sqrt{u} for u \in [0,\infty)": [r"f'(0)^2 \ge 0"],
    r"let x \in \mathbb{R}; define f(u) = \max\{u, 0\}": [r"f'(x)^2 \ge 0", r"(\frac{d}{dx} |x|)^2 \ge 0"],
    r"$v; define f(z) = \|z\| for z \in \mathbb{R}^k": [r"\|\nabla f(x)\| \ge 0"],
    # A value that lies outside the outer range is visited but not counted.
    r"$n; let c_j \in \{0,\dots,n\} for j \in [n]; define m_i = \sum_{j=1}^n \mathbb{1}\{c_j = i\} for i \in [n]": [
        r"\sum_{i=1}^n m_i = n"
    ],
    # One dimension, and singular or asymmetric matrices.
    r"$v; let A \in \mathbb{R}^{k \times k}; let S, R \in \mathbb{S}_+^k; let P \in \mathbb{S}_{++}^k": [
        r"\det(x x^\top) = 0",
        r"\operatorname{tr}(P) > \lambda_{\max}(P)",
        r"A^\top P A \succ 0",
        r"A S A \succeq 0",
        r"S R \succeq 0",
    ],
    r"let \mathcal{A} \subset \mathbb{R}; define c_t = \arg\max_{x \in \mathcal{A}} x^2 for t \in \mathbb{N}": [
        "c_1 = c_2"
    ],
    r"let \mathcal{A} \subset \mathbb{R}; define c_1 = 0;"
    r"define c_{t+1} = \arg\max_{x \in \mathcal{A}} x^2 for t \in \mathbb{N}": ["c_2 = c_3"],
    r"random X \sim \mathcal{N}(0,1); let Y \in \mathbb{R}; assume Y - X = 0": [r"\mathbb{E}[Y X] = 0"],
    r"let d \in \mathbb{N}_0": [r"\|I_d\| = 1", r"\lambda_{\max}(I_d) = 1"],
    # A hidden constant depends on nothing inside the brackets.
    rf"{RATES}; let h \in (0,1); assume h K \le 1": [r"K^2 T = O(K T)", r"K T + K^2 = O(K T)"],
    rf"{RATES}; {GAUSSIAN}; let S \in \mathbb{{R}}; assume S = T + X": ["S = O(1)"],
    # A soft order hides no power, and an empty sum has no rate.
    RATES: [r"T = \tilde{O}(\sqrt{T} + 1/(1+e^T))", r"\sum_{t=0}^{K-T} e^{-t/T} = \Omega(T)"],
}

# A context, what else the premise's context has, the premise, and what does not follow from it.
MISUSED = [
    (NUMBERS, r"assume x \ge 0", r"|x| = x", r"|y| = y"),
    (NUMBERS, r"let z \in [x, 0]", r"x \le z", r"x \le 0"),
    (NUMBERS, r"let j \in \mathbb{Z}", r"j^2 \ge j", r"x^2 \ge x"),
    (GAUSSIAN, r"let c \in \mathbb{R}", r"\mathbb{E}[c X] = 0", r"\mathbb{E}[X X] = 0"),
    (r"let m \in [0,1]; random X \in [0,1] with mean m", r"assume X \le 0", r"m \le 0", r"X \le 0 \implies m \le 0"),
    (r"let k \in \mathbb{N}_0", r"let x \in \mathbb{R}^k", r"1 \le k + 0 \|x\|", r"1 \le k"),
    (r"let k \in \mathbb{N}_0", r"let x \in \mathbb{R}^k", r"0 \le \|x\|", r"0 < \operatorname{tr}(I_k)"),
    (RATES, "", r"R_T \le T", r"R_T^2 = O(T^2)"),
    (RATES, r"let h \in (0,1/K)", r"R_T \le K^2 T + h", r"R_T = O(K T)"),
    (RATES, r"let z \in [K, \sqrt{T}]", r"R_T \le K T + z", r"R_T = O(T^{3/2} + K)"),
]


@pytest.mark.parametrize(
    ("context", "text"), [pytest.param(context, text, id=text) for context, texts in FALSE.items() for text in texts]
)
def test_a_false_claim_is_not_proved(claim, unsteered, context, text):
    assert not isinstance(prover.prove(claim(f"{context} | {text}"), steps=STEPS), Proof)


@pytest.mark.parametrize(("context", "extra", "known", "text"), MISUSED, ids=[case[-1] for case in MISUSED])
def test_a_premise_is_used_only_where_it_holds(claim, unsteered, context, extra, known, text):
    premise = replace(claim(f"{context}; {extra} | {known}"), id="premise")
    assert not isinstance(prover.prove(claim(f"{context} | {text}"), [premise], steps=STEPS), Proof)


def test_a_bound_does_not_make_its_rate_unlikely(claim):
    premise, rate = replace(claim(rf"{RATES} | R_T \le T"), id="premise"), claim(f"{RATES} | R_T = O(T)")
    never = replace(rate, judgement=replace(rate.judgement, chance=Chance(ZERO, "at most")))
    assert isinstance(prover.prove(rate, [premise]), Proof)
    assert not isinstance(prover.prove(never, [premise]), Proof)


def test_a_constant_that_bounds_the_draws_stays_a_constant(claim):
    context = rf"{CHOICES}; let c \in \mathbb{{R}}; assume |c a_k| \le 1; assume c X_k \le 1"
    assert isinstance(prover.prove(claim(rf"{context} | \mathbb{{E}}[c X_t \mid \mathcal{{F}}_{{t-1}}] = 0")), Proof)
