import json

import pytest

from audit.cli import main

TEXT = "Let $x \\ge 0$. Then\n\n$$(x + y)^2 \\le 2 x^2 + 2 y^2 + x.$$\n"


@pytest.fixture
def document(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pyproject.toml").write_text("[tool.proof-audit]\ncache = false\njobs = 1\n")
    (tmp_path / "note.audit").write_text("let x, y \\in \\mathbb{R}\nassume y \\le 5\n")
    (path := tmp_path / "note.md").write_text(TEXT)
    return path


def test_each_slip_is_refuted_or_explained(document, capsys):
    assert main(["mutate", "note.md", "--json", "--slips", "40"]) == 0
    slips = json.loads(capsys.readouterr().out)["slips"]
    results = {(slip["kind"], slip["old"].strip()): slip["result"] for slip in slips}
    assert results["direction", r"\le"] == results["constant", "2"] == "refuted"
    assert results["dropped hypothesis", r"x \ge 0"] == "refuted"
    assert results["dropped hypothesis", r"assume y \le 5"] == results["dropped term", "+ x"] == "still true"
    assert document.read_text() == TEXT


def test_a_missing_document_is_an_error(document, capsys):
    assert main(["mutate", "absent.md"]) == 2
    assert "absent.md" in capsys.readouterr().err
