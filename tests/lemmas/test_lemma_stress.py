"""The stress test sees violations far below double precision, and never takes rounding for one."""

import pytest

from audit.lemmas import Statement
from audit.lemmas.checkers import evidence
from audit.lemmas.checkers.stress import equality_cases, stress
from audit.lemmas.library import Entry

MATRIX = "let d \\in \\mathbb{N}\nlet A \\in \\mathbb{S}_{++}^d\nlet x \\in \\mathbb{R}^d"


def stated(context, claim, **more):
    return Statement.read("own.form", Entry("a lemma", "", context, claim, **more))


@pytest.mark.parametrize("relation", ["=", r"\le", r"\ge"])
def test_rounding_at_a_large_condition_number_is_allowed_for(relation):
    trial = stress(stated(MATRIX, rf"\|A^{{-1}} x\|_A {relation} \|A^{{-1/2}} x\|"), 20)
    assert trial.witness is None
    assert trial.condition == 10**30
    assert trial.instances > 2 * trial.inconclusive


def test_a_violation_in_the_sixtieth_digit_is_found():
    assert stress(stated(MATRIX, r"(1 + 10^{-60}) \|A^{-1} x\|_A \le \|x\|_{A^{-1}}"), 20).witness


def test_a_side_that_is_undefined_on_a_boundary_is_a_violation():
    assert "undefined at x = 0" in stress(stated(r"let x \in [0,1]", r"\log x \le 0"), 50).witness


def test_a_wrong_equality_case_is_noticed():
    right, wrong = equality_cases(stated(r"let x \in \mathbb{R}", r"2 x \le 1 + x^2", equality=("x = 1", "x = -1")))
    assert stress(right, 5).witness is None
    assert stress(wrong, 5).witness


def test_the_evidence_of_a_checker_shows_each_check():
    form = evidence("det_trace").forms[0]
    assert form.passed
    assert form.rests_on == ("spectral_theorem.determinant", "spectral_theorem.trace")
    assert "150 digits" in form.stress
    assert any("spectral theorem" in words for words, _ in form.derivation)
    assert all("M = " in miss.witness and miss.derivation for miss in form.near_misses)
