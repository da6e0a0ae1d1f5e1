"""How verdicts combine, with the prover replaced by a table of what follows from what."""

import subprocess

import pytest

from audit.claims.results.proofs import Proof, Stuck
from audit.proving import STEPS
from audit.verdicts import engines

A, B, C, FALSE = r"x \le 1", r"x \le 2", r"x \le 3", r"x \le 1/2"


@pytest.fixture
def audit_with(project, monkeypatch):
    def run(follows, *formulas, options=()):
        def derive(claim, premises, steps):
            known = {premise.latex: premise.id for premise in premises}
            needed = follows.get(claim.latex)
            return (
                Stuck()
                if needed is None or not known.keys() >= set(needed)
                else Proof(premises=tuple(map(known.get, needed)))
            )

        monkeypatch.setattr(engines, "derive", derive)
        context = "let x \\in (0,1)\n" + "".join(options)
        return project.check(project.steps("a.md", *formulas, context=context), "--json", "--no-cache", "--no-repairs")

    return run


def verdicts(run):
    return [verdict for _, verdict in run.verdicts]


def test_what_follows_from_a_tested_claim_stays_tested(audit_with):
    run = audit_with({B: [A]}, A, B)
    assert verdicts(run) == ["tested", "tested"]
    assert run.claims[1]["message"].startswith("follows from line 1")


def test_two_claims_cannot_prove_each_other(audit_with):
    assert verdicts(audit_with({A: [B], B: [A]}, A, B)) == ["tested", "tested"]


def test_a_later_claim_can_settle_an_earlier_one_and_all_that_follows(audit_with):
    assert verdicts(audit_with({A: [C], B: [A], C: []}, A, B, C)) == ["proved"] * 3


def test_a_citation_shows_in_all_that_rests_on_it(audit_with):
    run = audit_with({B: [A], C: [B]}, A, B, C, options=[f'at "Then $$ {A}" cite A textbook\n'])
    assert verdicts(run) == ["cited", "proved", "proved"]
    assert run.claims[0]["id"] in run.claims[2]["rests_on"]


def test_nothing_is_proved_from_a_refuted_claim(audit_with):
    assert verdicts(audit_with({B: [FALSE]}, FALSE, B)) == ["refuted", "tested"]


def test_a_consequence_names_its_cause(audit_with):
    run = audit_with({r"x \le 2/3": [FALSE]}, FALSE, r"x \le 2/3")
    assert [claim["causes"] for claim in run.claims] == [[], [run.claims[0]["id"]]]


def test_a_claim_both_derived_and_refuted_is_the_auditors_fault(audit_with):
    run = audit_with({r"x \le 2/3": []}, FALSE, r"x \le 2/3")
    assert run.status == 3 and "proved" not in verdicts(run)


def test_require_proved_fails_a_tested_claim(project, audit_with):
    assert audit_with({}, A).status == 0
    assert project.check("a.md", "--no-cache", "--require", "proved").status == 1


def test_an_engines_error_weakens_the_verdict_and_stops_nothing(project, monkeypatch):
    def derive(claim, premises, steps):
        raise ZeroDivisionError

    monkeypatch.delenv("PROOF_AUDIT_DEBUG")
    monkeypatch.setattr(engines, "derive", derive)
    (claim,) = project.check(project.steps("a.md", A), "--json", "--no-cache").claims
    assert claim["verdict"] == "tested" and "internal error" in claim["missing"]


def test_infinitely_many_likely_events_are_not_granted_at_once(project):
    text = "For every $c \\in \\mathbb{R}$, with probability at least $1/2$, $|X - c| \\ge 1/100$.\n\n"
    text += "Hence $X^2 \\le -1$.\n"
    run = project.check(project.write("a.md", text, r"random X \sim \mathcal{N}(0, 1)"), "--json", "--no-repairs")
    assert run.claims[-1]["line"] == 3 and run.claims[-1]["fails"]


def test_only_a_supposition_that_is_called_absurd_may_be_unsatisfiable(project):
    def verdict_of_step(opening, ending):
        text = f"Suppose {opening} $x^2 < 0$. Then $x^2 + 1 < 1${ending}.\n"
        return project.check(project.write("a.md", text, "let x \\in \\mathbb{R}\n"), "--json").verdicts[0][1]

    assert verdict_of_step("to the contrary that", ", a contradiction") == "proved"
    assert verdict_of_step("that", "") == "unread"


@pytest.fixture
def slow_prover(monkeypatch):
    """It derives a claim only on the whole budget."""
    monkeypatch.setattr(engines, "derive", lambda claim, premises, steps: Proof() if steps == STEPS else Stuck())


@pytest.mark.usefixtures("slow_prover")
def test_a_step_after_a_slip_waits_for_it_to_be_mended_unless_the_audit_is_thorough(project):
    project.steps("a.md", r"x y \le 1/2", r"x y \le 2")
    assert project.check("a.md", "--json", "--no-cache").claims[1]["message"].startswith("not derived while line 1")
    assert verdicts(project.check("a.md", "--json", "--no-cache", "--thorough")) == ["refuted", "proved"]


@pytest.mark.usefixtures("slow_prover")
def test_a_refutation_that_the_author_accepts_costs_later_steps_nothing(project):
    project.steps("a.md", r"x y \le 1/2", r"x y \le 2")
    listed = project.check("a.md", "--json", "--no-cache", "--write-baseline", "known.json")
    project.write("a.audit", 'let x, y \\in (0,1)\nat "Then $$ x y \\le 1/2" expect refuted\n')
    expected = project.check("a.md", "--json", "--no-cache")
    assert verdicts(listed) == verdicts(expected) == ["refuted", "proved"]


def test_a_second_derivation_may_not_need_an_event_that_later_steps_did_without(project, monkeypatch):
    def derive(claim, premises, steps):
        known = {premise.latex: premise.id for premise in premises}
        needed = {r"X \le 2": r"X \le 1", r"X \le 3": r"X \le 2"}.get(claim.latex)
        if needed in known:
            return Proof(premises=(known[needed],))
        events = tuple(event.claim for event in claim.judgement.events)
        return Proof(events=events) if claim.latex == r"X \le 2" and events else Stuck()

    monkeypatch.setattr(engines, "derive", derive)
    text = "<!-- audit: cite A textbook -->\nWith probability at least $1/4$, $X \\le 1/2$.\n\n"
    text += "".join(f"Hence $X \\le {bound}$.\n\n" for bound in (1, 2, 3))
    run = project.check(project.write("a.md", text, r"random X \sim \mathrm{Uniform}(0, 1)"), "--json", "--no-cache")
    assert verdicts(run) == ["cited", "tested", "tested", "tested"]


@pytest.mark.usefixtures("slow_prover")
def test_a_baseline_holds_for_the_earlier_commit_too(project):
    project.check(project.steps("a.md", r"x y \le 1/2", r"x y \le 2"), "--no-cache", "--write-baseline", "known.json")
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *arguments], check=True)
    assert (
        "no verdict changed" in project.check("a.md", "--no-cache", "--baseline", "known.json", "--since", "HEAD").out
    )


def test_a_claim_that_allows_too_little_failure_is_not_blamed_on_a_slip_before_it(project):
    text = (
        "With probability at least $1-\\delta$, $X \\le c$.\n\nHence $X + 1 \\le c - 1$.\n\n"
        "Hence with probability at least $1-\\delta^3$, $X + 1 \\le c + 1$.\n"
    )
    context = "let \\delta \\in (0,1)\nrandom X \\sim \\mathcal{N}(0,1)\ndefine c = \\sqrt{2 \\log(1/\\delta)}"
    _, slip, claim = project.check(project.write("a.md", text, context), "--json").claims
    assert slip["verdict"] == claim["verdict"] == "refuted" and not claim["causes"]


def test_a_consequence_of_a_step_in_question_is_in_question(project):
    text = "Define $y = 2x$.\n\nFor $x$ small enough, $y \\le 1$.\n\n## Later\n\nHence $y^2 \\le 1$. Also $4y \\le 1$."
    run = project.check(project.write("a.md", text, r"let x \in (0,1)"), "--json", "--no-repairs")
    assert verdicts(run) == ["unread", "unread", "refuted"] and "follows from line 3" in run.claims[1]["message"]
