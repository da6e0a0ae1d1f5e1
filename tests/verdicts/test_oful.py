"""The project's first proof, edited as an author might."""

import asyncio
import random
from pathlib import Path

import pytest

from audit.verdicts import Workers

PROOFS = Path(__file__).parents[2] / "proofs"


def edited(project, old, new):
    text = (PROOFS / "oful.md").read_text(encoding="utf-8")
    assert text.count(old) == 1
    project.write("proofs/oful.md", text.replace(old, new), (PROOFS / "oful.audit").read_text(encoding="utf-8"))
    return text[: text.index(old)].count("\n") + 1


def test_an_edit_fails_the_run_on_its_own_line(project):
    line = edited(project, r"(1 + w_t^2) \det A_{t-1}", r"(1 + w_t) \det A_{t-1}")
    run = project.check("--json", "--no-repairs")
    assert run.status == 1
    assert [place for place, verdict in run.verdicts if verdict == "refuted"] == [line]


def test_without_its_hypothesis_the_theorem_is_refuted_and_the_repair_restores_it(project):
    line = edited(project, r"Suppose that $\lambda \ge L^2$. ", "")
    claims = {claim["id"]: claim for claim in project.check("--json").claims if claim["verdict"] == "refuted"}
    (theorem,) = (claim for claim in claims.values() if claim["line"] == line + 2)
    (cause,) = map(claims.get, theorem["causes"])
    (repair,) = cause["repairs"]
    assert cause["latex"].endswith(r"\le 1")
    assert "L^{2}" in repair["description"] and theorem["id"] in repair["also"]


def test_a_hypothesis_that_mends_several_steps_is_preferred_to_rewriting_one(project):
    run = project.check(str(PROOFS / "oful-unrepaired.md"), "--json")
    (repair,) = (repair for claim in run.claims for repair in claim["repairs"])
    assert repair["description"] == r"assume \lambda \ge L^{2}" and len(repair["also"]) == 2


def test_later_steps_are_proved_by_way_of_a_repair_and_never_rest_on_the_slip(project):
    edited(project, r"&\le 2 \beta_T \sqrt{T \sum", r"&\le 1 \beta_T \sqrt{T \sum")
    run = project.check("--json")
    verdicts = {claim["id"]: claim["verdict"] for claim in run.claims}
    (slip,) = (claim for claim in run.claims if claim["verdict"] not in ("proved", "cited"))
    (detour,) = (claim for claim in run.claims if "by way of a repair" in claim["message"])
    assert run.status == 1 and slip["repairs"][0]["description"] == r"write 2 \beta_{T} for 1 \beta_{T}"
    assert f"line {slip['line']}" in detour["message"]
    assert {verdicts[name] for claim in run.claims for name in claim["rests_on"]} == {"proved", "cited"}


@pytest.mark.parametrize(
    ("old", "new"),
    [(r"&\le 2 \beta_T \sqrt{T \sum", r"&\le 1 \beta_T \sqrt{T \sum"), (r"(1 + w_t^2) \det A_{t-1}", r"\det A_{t-1}")],
)
def test_the_order_in_which_engines_answer_changes_nothing(project, monkeypatch, old, new):
    edited(project, old, new)
    expected, rng, call = project.check("--json").claims, random.Random(0), Workers.call

    async def delayed(*arguments, **options):
        result = await call(*arguments, **options)
        for _ in range(rng.choice([0, 1, 40])):
            await asyncio.sleep(0)
        return result

    monkeypatch.setattr(Workers, "call", delayed)
    for _ in range(3):
        assert project.check("--json").claims == expected


def test_a_step_that_needs_an_unread_one_says_so(project):
    line = edited(project, r"R_T &\le 2 \beta_T", r"R_T &\le \undeclared \beta_T")
    (theorem,) = (claim for claim in project.check("--json").claims if claim["verdict"] == "tested")
    assert f"not derived while line {line} cannot be used" in theorem["message"]
