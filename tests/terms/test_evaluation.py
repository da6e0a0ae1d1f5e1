from fractions import Fraction

import numpy as np
import pytest

from audit.claims import Context, Declaration, Variable
from audit.claims.instances import evaluator
from audit.terms import INTEGER, ONE, REAL, function_type, matrix_type, ops, set_type, symbol
from audit.terms.evaluation import Balls, Evaluator, Finite, Floats, Precise, Table, Undefined, Unevaluable

d, T, s, t = (symbol(name, INTEGER) for name in "dTst")
VECTOR, MATRIX = matrix_type(d, ONE), matrix_type(d, d)
x, r = symbol("x", REAL), symbol("r", REAL)
u, v, w = (symbol(name, VECTOR) for name in "uvw")
M = symbol("M", MATRIX)
SYSTEMS = [Floats(), Precise(50), Balls()]
each_system = pytest.mark.parametrize("numbers", SYSTEMS, ids=lambda numbers: type(numbers).__name__)


def floats(array):
    return np.array([float(entry) for entry in array.flat]).reshape(array.shape)


def greedy_process():
    """Each round plays the action that is longest in the norm of the inverse design matrix."""
    a = symbol("a", function_type([INTEGER], VECTOR))
    V = symbol("V", function_type([INTEGER], MATRIX))
    actions = symbol("A", set_type(VECTOR))
    ball = ops.set_builder(w, ops.matrices(d, 1), ops.le(ops.weighted_norm(w - u, V(t - 1)), 2))
    design = ops.identity(d) + ops.total(s, ops.integer_range(1, t), a(s) * a(s).T)
    choice = ops.argmax(v, actions, ops.maximum(w, ball, v.T * w))
    context = Context(
        (
            Declaration(V, "defined", design, (Variable(t, ops.integer_range(0, T)),)),
            Declaration(a, "defined", choice, (Variable(t, ops.integer_range(1, T)),)),
        )
    )
    return context, actions, ops.total(t, ops.integer_range(1, T), ops.weighted_norm(a(t), V(t - 1) ** -1) ** 2)


def greedy_by_hand(actions, centre, horizon):
    design, total = np.eye(len(centre)), 0.0
    for _ in range(horizon):
        widths = np.einsum("ki,ij,kj->k", actions, np.linalg.inv(design), actions)
        best = np.argmax(actions @ centre + 2 * np.sqrt(widths))
        total += widths[best]
        design += np.outer(actions[best], actions[best])
    return total


@each_system
def test_a_recursion_through_an_argmax_matches_a_plain_loop(numbers):
    rng = np.random.default_rng(0)
    actions, centre = rng.integers(-9, 9, (4, 3)) / 8, rng.integers(-9, 9, 3) / 64
    context, action_set, potential = greedy_process()
    values = {d: 3, T: 12, u: numbers.array(centre[None, :, None])}
    values[action_set] = Finite(numbers.array(actions[:, None, :, None]))
    found = evaluator(context, numbers, values).value(potential)
    assert floats(found).item() == pytest.approx(greedy_by_hand(actions, centre, 12))


def test_a_batch_runs_thousands_of_rounds_each_on_its_own_instance():
    rng = np.random.default_rng(1)
    actions, centres = rng.normal(size=(4, 3, 2)), rng.normal(size=(3, 2)) / 50
    context, action_set, potential = greedy_process()
    values = {d: 2, T: 1500, u: centres[..., None], action_set: Finite(actions[..., None])}
    found = evaluator(context, Floats(), values, batch=3).value(potential)
    assert found.ravel() == pytest.approx([greedy_by_hand(actions[:, i], centres[i], 1500) for i in range(3)])


@pytest.mark.parametrize(
    "term",
    [
        ops.lambda_min(M),
        ops.spectral_norm(M * M - M),
        ops.nuclear_norm(u * u.T - M),
        ops.trace(ops.matrix_exp(M)),
        ops.matrix_log(M) * u,
        ops.matrix_power(M, Fraction(-1, 2)),
        ops.matrix_power(u * u.T, Fraction(1, 2)),
        ops.det(M**-2),
        ops.p_norm(u, 3) + ops.max_norm(u) * ops.one_norm(u),
        ops.tabulate(s, ops.integer_range(1, d), ops.entry(M, s, s) * s),
        ops.total(s, ops.integer_range(1, d), ops.product(t, ops.integer_range(s, d), ops.entry(M, s, t))),
        ops.cardinality(ops.set_builder(s, ops.integer_range(1, d), ops.lt(0, ops.entry(u, s, 1)))),
        ops.argmin(s, ops.integer_range(1, d), ops.entry(u, s, 1)),
        ops.minimum(w, ops.simplex(d), u.T * w + 1),
        ops.choose(7, d) + ops.log(ops.factorial(d)) + ops.tanh(ops.PI) + ops.ceiling(ops.sqrt(d)) + ops.erfc(1),
        ops.rank(u * u.T),
    ],
    ids=str,
)
def test_the_three_systems_agree(term):
    given = {M: [[[3, 1, 0], [1, 2, -1], [0, -1, 4]]], u: [[[1], [-2], [0.5]]]}
    results = [
        floats(Evaluator(numbers, {d: 3} | {name: numbers.array(value) for name, value in given.items()}).value(term))
        for numbers in SYSTEMS
    ]
    assert results[1] == pytest.approx(results[0], abs=1e-7)
    assert results[2] == pytest.approx(results[1], abs=1e-12)


def test_a_ball_encloses_the_root_of_a_matrix():
    numbers = Balls(128)
    root = ops.matrix_power(M, Fraction(1, 2))
    values = {d: 2, M: numbers.array([[[5, 4], [4, 5]]])}
    found = Evaluator(numbers, values).value(root)
    assert all(
        ball.contains(exact) and ball.rad() < 1e-15 for ball, exact in zip(found.flat, [2, 1, 1, 2], strict=True)
    )


@pytest.mark.parametrize("shift", [1e-6, -1.0])
def test_a_large_batch_of_symmetric_matrices_is_inverted_whether_or_not_they_are_definite(shift):
    roots = np.random.default_rng(0).normal(size=(500, 4, 3))
    batch = roots @ roots.swapaxes(1, 2) + shift * np.eye(4)
    batch[0] = np.eye(4)[::-1] if shift < 0 else np.eye(4)
    assert Floats().inverse(batch) == pytest.approx(np.linalg.inv(batch), rel=1e-6)


def test_a_rational_eigenvalue_is_exact():
    run = Evaluator(Balls(), {d: 3, M: Balls().array([[[1, 1, 2], [1, 1, 2], [2, 2, 5]]])})
    assert run.value(ops.lt(0, ops.lambda_min(M))).item() == 0
    assert floats(run.value(ops.lambda_max(M))).item() == pytest.approx((7 + 41**0.5) / 2)


def test_rounding_never_decides_a_comparison():
    assert Evaluator(Balls(), {}).value(ops.lt(ops.sqrt(2) * ops.sqrt(2), 2)).item() == 0.5
    assert Evaluator(Balls(), {}).value(ops.lt(ops.sqrt(Fraction(9, 4)), Fraction(3, 2))).item() == 0


def test_what_is_undefined_is_nan_in_its_own_row_only():
    found = Evaluator(Floats(), {x: np.array([-1.0, 0.0, 1.0])[:, None, None]}, batch=3).value(ops.log(x) / x)
    assert np.isnan(found.ravel()).tolist() == [True, True, False]


def test_a_certificate_names_the_condition_that_fails():
    with pytest.raises(Undefined, match=r"needs 0 < x"):
        Evaluator(Balls(), {x: Balls().constant(0)}).value(1 + ops.log(x))


@each_system
def test_a_guard_protects_what_it_guards(numbers):
    run = Evaluator(numbers, {x: numbers.constant(0)})
    assert floats(run.value(ops.indicator(ops.lt(0, x)) * ops.log(x))).item() == 0
    assert run.value(ops.implies(ops.lt(0, x), ops.le(1 / x, 0))).item() == 1


def test_the_eigenvalue_of_an_asymmetric_matrix_is_not_called_undefined():
    with pytest.raises(Unevaluable):
        Evaluator(Balls(), {d: 2, M: Balls().array([[[1, 2], [0, 3]]])}).value(ops.lambda_max(M))


def test_an_index_may_differ_across_the_batch():
    y = symbol("y", function_type([INTEGER], REAL))
    values = {T: np.array([1.0, 3.0])[:, None, None], y: Table(1, np.array([1.0, 10.0, 100.0]).reshape(3, 1, 1, 1))}
    run = Evaluator(Floats(), values, batch=2)
    assert run.value(ops.total(s, ops.integer_range(1, T), y(s)) + y(T)).ravel().tolist() == [2, 211]
