import pytest

from audit.stressing import stress

VECTORS = r"let d \in @N; let u, v \in @R^d; let r \in @+"
MATRICES = r"let d \in @N; let A \in @S^d; let B \in @S_{++}^d; let u \in @R^d"
MAP = r"let d \in @N; let F : @R^d \to @R^d; let u, v \in @R^d; let q \in (0,1)"
EVERYWHERE = r"for x \in @R^d"

# A claim that ends in a blank, what makes it true, and a near miss.
PAIRS = {
    "a sphere": (MATRICES + r" |- \max_{\|x\| = 1} x^\top A x =", r"\lambda_{\max}(A)", r"\|A\|"),
    "a quotient": (
        MATRICES + r" |- \min_{x \in @R^d : x \ne 0} \frac{x^\top A x}{x^\top B x} =",
        r"\lambda_{\min}(B^{-1/2} A B^{-1/2})",
        r"\lambda_{\min}(A) / \lambda_{\max}(B)",
    ),
    "a dual norm": (VECTORS + r" |- \sup_{\|x\|_1 \le r} x^\top u =", r"r \|u\|_\infty", r"r \|u\|"),
    "a fold": (
        VECTORS + r" |- \min_{x \in @R^d : \|x - v\| \le r} |x^\top u| =",
        r"\max\{|u^\top v| - r \|u\|, 0\}",
        r"|u^\top v| - r \|u\|",
    ),
    "a minimiser": (MATRICES + r" |- \arg\min_{x \in @R^d} (x^\top B x - 2 u^\top x) =", "B^{-1} u", "2 B^{-1} u"),
    "an interval": (r"let t \in @R |- \inf_{s > 0} e^{s^2 - s t} =", r"e^{-\max\{t, 0\}^2/4}", "e^{-t^2/4}"),
    "one point of a simplex": (
        r"let K \in @N |- \max_{p \in \Delta_K} \sum_{i=1}^K \sqrt{p_i} \le",
        r"\sqrt{K}",
        r"1 + \log K / 2",
    ),
    "a better point": (
        r"let y \in @R |- \arg\min_{x \in @R} ((x - y)^2/2 + |x|) =",
        r"\max\{y - 1, 0\} + \min\{y + 1, 0\}",
        r"\max\{y - 1, 0\}",
    ),
    "a discriminant": (
        r"let a, b, c \in @R; assume a x^2 + b x + c \ge 0 for x \in @R |- b^2 \le",
        "4 a c",
        "3 a c",
    ),
    "a bound in every direction": (
        VECTORS + rf"; assume u^\top x \le r \|x\| {EVERYWHERE} |- r \ge",
        r"\|u\|",
        r"\|u\|_1",
    ),
    "a bounded function": (r"let f : @R \to [0,1]; let x, y \in @R |- f(x) - f(y) \le", "1", "0.9"),
    "a loss that is convex in its last argument": (
        VECTORS + r"; let z \in @R^d; let f : @R^d \times @R^d \to @R be convex |- \nabla f(z, u)^\top (u - v) \ge",
        "f(z, u) - f(z, v)",
        "f(z, u) - f(v, v)",
    ),
    "a bounded map": (MAP + rf"; assume \|F(x)\| \le q {EVERYWHERE} |- u^\top F(v) \le", r"q \|u\|", r"q^2 \|u\|"),
    "a contraction": (
        MAP + rf"; assume \|F(x) - F(y)\| \le q \|x - y\| {EVERYWHERE}, y \in @R^d |- \|F(F(u)) - F(F(v))\| \le",
        r"q^2 \|u - v\|",
        r"q^3 \|u - v\|",
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_the_near_miss_is_refuted_and_the_true_claim_is_not(claim, name):
    start, right, wrong = PAIRS[name]
    assert stress(claim(f"{start} {wrong}"), seed=0).witness
    survived = stress(claim(f"{start} {right}"), seed=0, effort="quick")
    assert survived.admissible
    assert survived.witness is None


@pytest.mark.parametrize(
    "text",
    [
        r"let T \in @N; let a_t \in [0,1] for t \in @N; assume T \to \infty |- \sum_{t=1}^T a_t/\sqrt{t} = O(\log T)",
        r"let n \in @N; assume n \to \infty; random X_i \sim \mathrm{Rad} for i \in [n] "
        r"|- \mathbb{E}[(\sum_{i=1}^n X_i)^2] = O(\sqrt{n})",
        r"let T \in @N; assume T \to \infty |- \sum_{t=1}^T \sum_{s=1}^t 1/s = O(T)",
        r"let k \in (1,\infty); assume k \to \infty |- 1/\log\frac{k + 1}{k - 1} = O(\sqrt{k})",
    ],
)
def test_a_rate_is_refuted_through_a_case_that_has_a_formula(claim, text):
    assert stress(claim(text), seed=0).witness.kind == "growth"
