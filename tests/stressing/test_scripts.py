import runpy
from dataclasses import replace
from fractions import Fraction

import pytest

from audit.stressing import script, stress

GREEDY = (
    r"let d, T \in @N; let \theta \in @R^d; let S_t \subset @R^d @T; define C = \{w \in @R^d : \|w\| \le 2\}; "
    r"define a_t = \arg\max_{a \in S_t} \max_{w \in C} a^\top w @T |- \sum_{t=1}^T a_t^\top \theta \ge 0"
)


def run(claim, folder):
    witness = stress(claim, seed=0).witness
    path = folder / "witness.py"
    path.write_text(script(claim, witness), encoding="utf-8")
    return witness, runpy.run_path(str(path))


@pytest.mark.parametrize(
    "text",
    [
        GREEDY,
        r"let d \in @N; let A, B \in @S_+^d |- \|A^{1/2} - B^{1/2}\| \le \lambda_{\max}(A - B)",
        r"let T \in @N; let \lambda \in (0,1); define y_0 = 0; define y_t = \lambda y_{t-1} + 1 @T |- y_T \le 3",
        r"let t \in @+; random Z \sim \mathcal{N}(0,1) |- \mathbb{P}(Z \ge t) \le e^{-t^2}/3",
    ],
)
def test_the_script_computes_the_sides_of_the_witness(claim, tmp_path, text):
    witness, names = run(claim(text), tmp_path)
    assert float(names["left"]) == pytest.approx(float(Fraction(witness.left)), rel=1e-5)
    assert float(names["right"]) == pytest.approx(float(Fraction(witness.right)), rel=1e-5)


def test_the_script_shows_what_an_undefined_side_needs(claim, tmp_path, capsys):
    run(claim(r"let x \in [0,1] |- x/x = 1"), tmp_path)
    assert capsys.readouterr().out.endswith("what it needs is False\n")


def test_the_authors_text_stays_text(claim, tmp_path):
    hostile = replace(claim(r"let \text{import} \in @R |- \text{import} \le 1"), latex='"""\')\nplanted = 1\n#')
    assert "planted" not in run(hostile, tmp_path)[1]
