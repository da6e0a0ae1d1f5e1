import numpy as np
import pytest

from audit.stressing.genes import Genes
from audit.stressing.instances import Instances
from audit.stressing.margins import margin
from audit.stressing.plans import Plan

# Each context, with an inequality of it whose boundary should be reached.
CONTEXTS = {
    "ball": r"let d \in @N; let x, c \in @R^d; let A \in @S_{++}^d; let r \in @R; assume \|x - c\|_A \le r "
    r"|- \|x - c\|_A \le r",
    "chain": r"let a, b, c \in @+; assume a \le b^2; assume c \le \min\{a, 1/b\} |- c \le \min\{a, 1/b\}",
    "implicit": r"let x, a, b \in @+; assume x \le a \sqrt{x} + b |- x \le a \sqrt{x} + b",
    "Loewner": r"let d \in @N; let m, L \in @+; let H \in @S^d; assume m \le L; assume m I \preceq H \preceq L I "
    r"|- \lambda_{\max}(H) \le L",
    "simplex": r"let d \in @N; let p \in \Delta_d |- p_1 \le 1",
    "recursion": r"let T \in @N; let q \in (0,1); let r_t \in [0,\infty) for t \in \{0,\dots,T\}; "
    r"assume r_t \le q r_{t-1} + 1 @T |- r_T \le q r_{T-1} + 1",
    "finite sets": r"let d, T \in @N; let L \in @+; let S_t \subset @R^d @T; "
    r"assume \|a\| \le L for t \in [T], a \in S_t |- \max_{a \in S_1} \|a\| \le L",
}


def build(context, genes, **pinned):
    plan = Plan(context, fixed=[s for s in context.declared if s.name in pinned])
    sizes = plan.sizes_at(dict.fromkeys(plan.integers, 2), 3)
    return Instances(plan, sizes, genes, {s: pinned[s.name] for s in context.declared if s.name in pinned})


@pytest.mark.parametrize("name", CONTEXTS)
def test_instances_are_built_inside_the_hypotheses_and_reach_the_boundary(claim, name):
    judgement = claim(CONTEXTS[name]).judgement
    built = build(judgement.context, Genes(np.random.default_rng(0), 400))
    margins = built.value(margin(judgement.conclusion)).ravel()
    admissible = built.violation() == 0
    assert admissible.mean() > 0.7
    assert (np.abs(margins[admissible]) < 1e-9).any()
    assert (margins[admissible] < -0.01).any()


def test_a_pinned_radius_and_the_boundary(claim):
    judgement = claim(CONTEXTS["finite sets"]).judgement
    built = build(judgement.context, Genes(np.random.default_rng(0), 50, boundary=True), L=3.0)
    assert built.value(judgement.conclusion.args[0]) == pytest.approx(3)


def test_a_pinned_value_outside_its_set_is_a_violation(claim):
    context = claim(CONTEXTS["finite sets"]).judgement.context
    assert build(context, Genes(np.random.default_rng(0), 5), L=-1.0).violation().all()
