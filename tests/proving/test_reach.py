from dataclasses import replace

import numpy as np

from audit.claims.results.proofs import Proof, Stuck
from audit.proving import TRUSTED, prove, select_premises
from audit.proving.kernel import Scope
from audit.proving.rules.logic import RELATIONS
from audit.proving.tactics.worlds import seems_false

FAMILY = r"$n; let c_j, g_j \in \mathbb{R} for j \in \{1,\dots,n\}"


def test_a_true_claim_is_proved_and_every_theorem_on_the_way_holds_in_floats(claim, true_text, monkeypatch):
    used, use = [], Scope.use
    monkeypatch.setattr(Scope, "use", lambda scope, theorem: used.append((scope, theorem)) or use(scope, theorem))
    proof = prove(claim(true_text))
    assert isinstance(proof, Proof)
    assert 0 < len(proof.steps) <= 14
    for scope, theorem in [(s, t) for s, t in used if t.formula.op in RELATIONS and s.admits(t)]:
        scope.ledger.steps = 10**9
        with np.errstate(all="ignore"):
            assert not seems_false(scope, theorem.formula)


def test_a_derivation_names_its_lemma_and_what_it_trusts(claim):
    proof = prove(claim(r"$v | x^\top y \le \|x\| \|y\|"))
    assert any("Cauchy" in step.reason for step in proof.steps)
    assert "library" in proof.trusted
    assert set(proof.trusted) <= set(TRUSTED)


def test_a_premise_is_summed_and_named(claim):
    pointwise = replace(claim(rf"{FAMILY} | c_j \le g_j"), id="pointwise", refuted=True)
    summed = claim(rf"{FAMILY} | \sum_{{j=1}}^n c_j \le \sum_{{j=1}}^n g_j")
    assert isinstance(prove(summed), Stuck)
    proof = prove(summed, select_premises(summed, [pointwise]))
    assert proof.premises == ("pointwise",)
    assert any(step.premises == ("pointwise",) for step in proof.steps)


def test_an_unproved_side_condition_is_reported(claim):
    assert r"u \ne 0" in prove(claim(r"let u \in \mathbb{R} | u / u = 1")).missing


def test_the_same_claim_gets_the_same_derivation_whatever_ran_before(claim):
    text = r"$v; let P \in \mathbb{S}_{++}^k; assume P \succeq 3 I | x^\top P^{-1} x \le \frac{\|x\|^2}{3}"
    before = prove(claim(text))
    prove(claim(r"$v; let P \in \mathbb{S}_{++}^k | x^\top P^{-1} x \ge 0"))
    assert prove(claim(text)) == before


def test_a_result_from_far_back_in_a_long_document_is_still_offered(claim):
    lemma = replace(claim(r"let u \in (0,1) | \log(1 + u^2) \le u^2"), id="lemma")
    others = [replace(claim(rf"let w \in (0,1) | \sqrt{{w}} \le {n}"), id=str(n)) for n in range(1, 60)]
    assert lemma in select_premises(claim(r"let u \in (0,1) | \log(1 + u^2) \le 1"), [lemma, *others])
