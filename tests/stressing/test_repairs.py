from dataclasses import replace

import pytest

from audit.claims import Variable
from audit.stressing import repairs, stress
from audit.stressing.changes import hypotheses
from audit.terms import INTEGER, ops, symbol

POTENTIAL = (
    r"let d, T \in @N; let \rho, B \in @+; let x_t \in @R^d @T; assume \|x_t\| \le B @T; "
    r"define V_t = \rho I + \sum_{s=1}^t x_s x_s^\top for t \in \{0,\dots,T\} "
    r"|- \sum_{t=1}^T \|x_t\|_{V_{t-1}^{-1}}^2 \le 2 d \log(1 + T B^2/(\rho d))"
)


@pytest.mark.parametrize(
    ("text", "best"),
    [
        (POTENTIAL, r"assume \rho \ge B^{2}"),
        (r"let d \in @N; let M \in @S^d |- \|M\| \le \operatorname{tr}(M)", r"assume M \succeq 0"),
        (r"let a, b, c, e \in @R |- (a + b + c + e)^2 \le 3 (a^2 + b^2 + c^2 + e^2)", "write 4 "),
        (r"let x \in @R |- e^x \le 1 + x", r"write \exp(x) \ge 1 + x"),
        (
            r"let T \in @N; let x_t \in @R for t \in \{0,\dots,T\} |- \sum_{t=1}^T (x_t - x_{t-1}) = x_T - x_1",
            "write x_{0}",
        ),
        (r"let x, y \in @R |- 2 x y < x^2 + y^2", r"write 2 x y \le"),
    ],
)
def test_the_best_repair_is_the_one_an_author_would_make(claim, text, best):
    offered = repairs(claim(text), seed=0)
    assert offered[0].description.startswith(best)
    assert stress(offered[0].claim, seed=1, effort="quick").witness is None


def test_nothing_is_offered_for_a_true_claim(claim):
    assert repairs(claim(r"let x \in [0,1] |- x^2 \le x"), seed=0) == []


def test_an_index_may_start_later_but_is_not_cut_down_to_the_rounds_that_pass(claim):
    judgement = claim(r"let K, T \in @N; let c \in @R |- K T \le c").judgement
    rounds = ops.integer_range(1, next(x for x in judgement.context.declared if x.name == "T"))
    indexed = replace(judgement, variables=(Variable(symbol("t", INTEGER), rounds),))
    bounds = {change.description for change in hypotheses(indexed) if "t" in change.description}
    assert bounds == {*(rf"assume t \ge {x}" for x in "0123K"), "assume t > 0", "assume t > K"}
