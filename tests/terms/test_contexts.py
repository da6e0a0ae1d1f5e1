from audit.claims import Context, Declaration, Hypothesis, Variable
from audit.terms import REAL, function_type, ops, symbol

X, Y, c = (symbol(name, REAL) for name in "XYc")
DRAW = Declaration(X, "random", ops.normal(0, 1))


def test_a_random_argument_is_not_put_under_an_expectation():
    risk = symbol("L", function_type([REAL], REAL))
    context = Context((DRAW, Declaration(risk, "defined", ops.expectation((X - c) ** 2), (Variable(c, ops.REALS),))))
    assert context.unfold(risk(1)) is ops.expectation((X + ops.neg(1)) ** 2)
    assert context.unfold(risk(X)) is None


def test_an_equation_makes_a_symbol_random_and_a_bound_does_not():
    def given(formula):
        return Context((DRAW, Declaration(Y, "free", ops.REALS)), (Hypothesis(formula),))

    assert given(ops.eq(Y, X**2)).is_random(Y)
    assert not given(ops.le(X, Y)).is_random(Y)
    assert not given(ops.eq(Y, ops.expectation(X))).is_random(Y)


def test_the_past_keeps_the_draws_that_a_claim_does_not_name():
    context = Context((DRAW, Declaration(Y, "random", ops.normal(X, 1))))
    assert Y not in context.about(ops.expectation(X)).declared
    assert Y in context.about(ops.expectation_given(X, 0)).declared
