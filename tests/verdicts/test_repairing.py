from audit.claims import Claim, Context, Judgement, Span
from audit.claims.results.proofs import Proof, Step
from audit.claims.results.searches import Stress
from audit.terms import ops
from audit.verdicts.records import Record
from audit.verdicts.standins import absorb_stand_ins, stand_in

SLIP = Span("a.md", 3, 3)


def repairs_of(project, *formulas, context=r"let x, y \in (0,1)"):
    run = project.check(project.steps("a.md", *formulas, context=context), "--json")
    return [repair["description"] for claim in run.claims for repair in claim["repairs"]]


def test_a_repair_leaves_the_other_links_of_its_chain_true(project):
    assert repairs_of(project, r"x + x = 3 x = x + x") == ["write 2 x for 3 x"]
    assert repairs_of(project, r"2 (x + y) = 2 x + 2 y = 2 y + 3 x") == ["write 2 x for 3 x"]


def test_a_repair_is_preferred_if_other_steps_have_its_expression(project):
    context = r"let x, y \in \mathbb{R}"
    slip = r"2 x y = (x + y)^2 - (x^2 - y^2)"
    assert repairs_of(project, r"0 \le x^2 + y^2", slip, context=context) == ["write x^{2} + y^{2} for x^{2} - y^{2}"]


def test_a_false_step_after_a_repaired_one_is_still_refuted(project):
    run = project.check(project.steps("a.md", r"(x + y)^2 \le x^2 + y^2", r"(x + y)^2 + 1 \le x^2 + y^2 + 1"), "--json")
    assert run.verdicts == [(1, "refuted"), (2, "refuted")]


def records_with_a_stand_in():
    def record(name, **details):
        return Record(Claim(name, Judgement(Context(), ops.le(0, 1))), **details)

    lemma = stand_in(record("slip", proof=Proof((Step("first"),), ("a",), ("e",), ("am-gm",))), SLIP)
    user = record("user", proof=Proof((Step("by an earlier step", "x", (lemma.claim.id,)),), (lemma.claim.id, "b")))
    return {r.claim.id: r for r in (lemma, user)}, lemma, user


def test_a_derivation_inherits_all_that_its_stand_in_rests_on():
    records, _, user = records_with_a_stand_in()
    absorb_stand_ins(records)
    assert list(records) == ["user"] and set(user.needs) == {"a", "b", "e"}
    assert user.proof.lemmas == ("am-gm",) and [step.premises for step in user.proof.steps] == [(), ()]


def test_a_derivation_is_dropped_with_a_stand_in_whose_hypotheses_clash():
    records, lemma, user = records_with_a_stand_in()
    lemma.search = Stress(unsatisfiable=True)
    absorb_stand_ins(records)
    assert user.proof is None and user.lost == (SLIP,)


def test_steps_in_which_the_same_term_is_undefined_have_one_cause(project):
    context = "let x \\in \\mathbb{R}\ndefine c = \\log x"
    first, second = project.check(project.steps("a.md", r"c \le c + 1", r"0 \le c^2", context=context), "--json").claims
    assert second["causes"] == [first["id"]] and first["repairs"] and not second["repairs"]


def test_two_failing_links_get_one_repair_of_the_side_that_they_share(project):
    context = "let n \\in \\mathbb{N}\nlet a_k \\in (0,1) for k \\in \\{0,\\dots,n\\}"
    chain = r"\sum_{k=1}^n a_k^2 \le \sum_{k=1}^n a_{k-1} = \sum_{k=0}^n a_k - a_0"
    assert repairs_of(project, chain, context=context) == ["write a_{k} for a_{k - 1}"]


def test_a_term_lost_in_copying_is_restored(project):
    context = r"let x, y, c \in \mathbb{R}"
    assert repairs_of(project, r"2 x y + c \le x^2 + y^2", context=context)[0].startswith("write x^{2} + y^{2} + c for")
    steps = r"0 \le x^2 + 2 x y + y^2", r"(x + y)^2 = x^2 + y^2"
    assert repairs_of(project, *steps, context=context) == ["write x^{2} + y^{2} + 2 x y for x^{2} + y^{2}"]


def test_a_slip_in_a_definition_is_repaired_there(project):
    text = "Define $z = (x - y)^2$.\n\nThen $z = x^2 + 2 x y + y^2$.\n\nSo $4 x y \\le z$.\n"
    first, second = project.check(project.write("a.md", text, r"let x, y \in \mathbb{R}"), "--json").claims
    (repair,) = first["repairs"]
    assert repair["description"] == "in the definition of z on line 1, write x + y for x - y"
    assert (repair["verdict"], repair["also"]) == ("proved", [second["id"]])
    assert (second["repairs"], second["causes"]) == ([], [first["id"]])


def test_a_definition_that_other_steps_need_is_left_alone(project):
    text = "Define $z = (x - y)^2$.\n\nThen $z = x^2 + 2 x y + y^2$.\n\nSo $4 x y \\le z$. Also $z + 4xy = (x+y)^2$.\n"
    run = project.check(project.write("a.md", text, r"let x, y \in \mathbb{R}"))
    assert "2 refuted" in run.out and "in the definition" not in run.out
