"""Orders of growth that a path refutes, each beside the true one."""

import pytest

from audit.stressing import stress

LONG = r"let T \in @N; assume T \to \infty"
RATES = {  # the context, the quantity, its rate, and one that is too good
    "a recursion with falling steps": (
        LONG + r"; define r_0 = 1; define r_t = (1 - \frac{1}{2t}) r_{t-1} + 1/t^2 for t \in @N",
        r"r_T",
        r"O(1/\sqrt{T})",
        r"O(1/T)",
    ),
    "a recursion that forgets its start": (
        LONG + r"; define r_0 = 1; define r_{t+1} = (1 - \frac{2}{t+2}) r_t + \frac{4}{(t+2)^2} for t \in \mathbb{N}_0",
        r"r_T",
        r"O(1/T)",
        r"O(1/T^2)",
    ),
    "a contraction with noise": (
        LONG + r"; define r_0 = 0; define r_t = r_{t-1}/2 + 1/\sqrt{t} for t \in @N",
        r"r_T",
        r"O(1/\sqrt{T})",
        r"O(1/T)",
    ),
    "a tuned step size": (
        LONG + r"; let K \in @N",
        r"\min_{\eta > 0} (\frac{\log (K+1)}{\eta} + \eta K T)",
        r"O(\sqrt{K T \log (K+1)})",
        r"O(\sqrt{T \log (K+1)})",
    ),
    "the worst gap": (
        LONG,
        r"\max_{\Delta \in (0,1]} \min\{\Delta T, \frac{\log T}{\Delta}\}",
        r"O(\sqrt{T \log T})",
        r"O(\sqrt{T})",
    ),
    "a clipped harmonic sum": (
        LONG + r"; let d \in @N",
        r"\sum_{t=1}^T \min\{1, d/t\}",
        r"O(d \log T)",
        r"O(d + \log T)",
    ),
    "a binomial coefficient": (
        LONG + r"; let d \in @N; assume d \le T",
        r"\log \binom{T}{d}",
        r"O(d \log T)",
        r"O(d + \log T)",
    ),
    "a limit at the top of a range": (
        r"let \gamma \in (0,1); assume \gamma \to 1",
        r"\sum_{t=0}^\infty t \gamma^t",
        r"O(\frac{1}{(1-\gamma)^2})",
        r"O(\frac{1}{1-\gamma})",
    ),
    "an effective dimension": (
        r"let x \in (0,1); assume x \to 0",
        r"\sum_{j=1}^\infty \frac{1}{1 + x j^2}",
        r"O(1/\sqrt{x})",
        r"O(\log(1/x))",
    ),
    "a slow discount": (LONG, r"\sum_{t=1}^T (1 - 1/\sqrt{T})^{T-t}", r"\Theta(\sqrt{T})", r"O(\log T)"),
    "a power of the logarithm that grows": (LONG, r"(\log T)^{\log \log T}", r"O(T)", r"\tilde{O}(1)"),
    "an irrational coefficient": (r"let x \in (0,1/2); assume x \to 0", r"x \log 4 + \log(1 - x)", r"O(x)", r"O(x^2)"),
}


@pytest.mark.parametrize("name", RATES)
def test_only_the_rate_that_is_too_good_is_refuted(claim, name):
    context, quantity, right, wrong = RATES[name]
    assert stress(claim(f"{context} |- {quantity} = {wrong}"), seed=0).witness.kind == "growth"
    assert stress(claim(f"{context} |- {quantity} = {right}"), seed=0).witness is None


@pytest.mark.parametrize(("relation", "is_refuted"), [(r"\ge", True), (">", False)])
def test_an_exponent_is_tried_on_the_boundary_of_its_hypothesis(claim, relation, is_refuted):
    context = rf"let T, d \in @N; assume T \to \infty; let s \in @+; assume 3 s {relation} d"
    assert bool(stress(claim(context + " |- T^{d/(3s)} = o(T)"), seed=0).witness) == is_refuted
