import os
import pickle
import subprocess
import sys
from fractions import Fraction

import pytest

from audit.terms import INTEGER, ONE, REAL, ShapeError, definedness, latex, matrix_type, number, ops, substitute, symbol

d, n, i, j = (symbol(name, INTEGER) for name in "dnij")
x = symbol("x", REAL)
u = symbol("u", matrix_type(d, ONE))


def double_sum(outer, inner):
    return ops.total(outer, ops.positions(n), ops.total(inner, ops.positions(outer), inner * outer))


def test_renaming_bound_variables_gives_the_same_term():
    assert double_sum(i, j) is double_sum(j, i)
    assert double_sum(i, j).free == {n}


def test_substitution_does_not_capture():
    outer_variable = ops.total(i, ops.positions(n), i).args[0]
    term = substitute(ops.total(j, ops.positions(n), j * d), {d: outer_variable})
    assert outer_variable in term.free
    assert substitute(term, {outer_variable: d}) is ops.total(j, ops.positions(n), j * d)


def test_a_term_is_the_same_in_another_process():
    script = "import pickle, sys; term = pickle.load(sys.stdin.buffer); print(term.digest.hex(), hash(term))"
    term = double_sum(i, j) + ops.norm(u)
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    done = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps(term), capture_output=True, env=environment
    )
    assert done.stdout.decode().split() == [term.digest.hex(), str(hash(term))]


def test_a_shape_error_names_both_operands():
    with pytest.raises(ShapeError, match="u is a vector of size d and x is a real number"):
        u + x


def test_what_cancels_must_still_be_defined():
    assert definedness(x / x) == (ops.ne(x, 0),)


def test_an_indicator_guards_its_factor():
    assert definedness(ops.indicator(ops.lt(1, x)) * ops.log(x)) == (ops.implies(ops.lt(1, x), ops.lt(0, x)),)


@pytest.mark.parametrize(
    ("term", "written"),
    [
        (x - (x - 1), "x - (x - 1)"),
        ((x + 1) ** 2 * 3, r"(x + 1)^{2} \cdot 3"),
        (number(Fraction(-1, 20)) * x, "(-0.05) x"),
        (ops.total(i, ops.positions(n), i + 1), r"\sum_{s=1}^{n} (s + 1)"),
        (ops.total(i, ops.positions(n), i) * x, r"(\sum_{s=1}^{n} s) x"),
    ],
)
def test_printing_brackets_what_it_must(term, written):
    assert latex(term) == written


def test_a_bound_variable_is_not_printed_as_a_symbol_outside_its_binder():
    s, i = symbol("s", REAL), symbol("i", INTEGER)
    assert str(s * ops.total(i, ops.integer_range(1, 3), i)) == r"s (\sum_{t=1}^{3} t)"
