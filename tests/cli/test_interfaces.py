"""The Python interface and the pytest plugin."""

import asyncio

import pytest

import audit

CONTEXT = r"let x \in (0,1)"


def test_one_claim_gets_a_verdict_for_each_link():
    result = audit.check_claim(r"x^2 \le x \le x^3", CONTEXT)
    assert [finding.verdict for finding in result] == ["proved", "refuted"]
    assert result.verdict == "refuted" and not result


def test_a_bad_context_raises():
    with pytest.raises(audit.InputError):
        audit.check_claim("x = x", "let x be nice")


def test_a_bad_argument_is_named():
    with pytest.raises(ValueError, match="require must be"):
        audit.check(require="everything")


def test_it_runs_inside_an_event_loop_and_displays_as_a_notebook_would(project):
    async def cell():
        return audit.check(project.steps("a.md", r"x^2 \le x"))

    result = asyncio.run(cell())
    assert result.passed and "a.md:1: proved" in repr(result)
    assert result._repr_html_().startswith("<iframe")


def test_pytest_collects_a_test_for_each_link(pytester):
    pytester.mkdir("proofs").joinpath("a.md").write_text("Then $$x^2 \\le x$$\n\nThen $$x \\le x^3$$\n")
    pytester.path.joinpath("proofs", "a.audit").write_text(CONTEXT)
    pytester.makefile(".md", notes="Not a proof: $$1 \\le 0$$")
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["proofs/a.md:3: refuted*", "*witness: x = *"])


def test_pytest_fails_a_document_that_cannot_be_read(pytester):
    pytester.mkdir("proofs").joinpath("a.md").write_text("")
    pytester.runpytest_subprocess().assert_outcomes(failed=1)
