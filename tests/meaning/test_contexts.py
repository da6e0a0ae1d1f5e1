"""Context lines, scopes, and the ranges of variables."""

import random

import pytest

from audit.claims import Span
from audit.claims.instances import evaluator
from audit.reading.meaning import Question, Scope, read_claims, read_context
from audit.terms import INTEGER, REAL, ops
from audit.terms.evaluation import Floats

HERE = Span("paper.tex", 7, 7)
PROCESS = r"""
let d, T \in \mathbb{N}
let \mathcal{U}_t \subset \mathbb{R}^d for t \in [T]
let c_t \in \mathbb{R} for t \in [T] fixed in advance
let \mu_i \in \mathbb{R} for i \in [d]
random \xi_t \sim \mathrm{subG}(1) for t \in [T] given the past
define G_t = I + \sum_{s=1}^t u_s u_s^\top
define m_t = G_t^{-1} \sum_{s=1}^t \xi_s u_s
define u_t = \arg\max_{u \in \mathcal{U}_t} u^\top m_{t-1} + \|u\|_{G_{t-1}^{-1}}
define h_t = 1/\sqrt{t}
assume \|u\| \le 1 for u \in \mathcal{U}_t
"""


def declared(text):
    return {declaration.symbol.name: declaration for declaration in read_context(text).context().declarations}


def ranges(latex, context=PROCESS):
    return [(str(v.symbol), str(v.domain)) for v in read_claims(context, latex)[0].judgement.variables]


def link(scope, latex):
    return scope.relations(latex)[0]


def test_definitions_in_a_circle_get_their_shapes_and_ranges():
    found = declared(PROCESS)
    assert [str(found[name].parameters[0].domain) for name in "Gmu"] == [r"\{0, \dots, T\}"] * 2 + [r"\{1, \dots, T\}"]
    assert found["u"].symbol.type.element.is_vector and not found["G"].symbol.type.element.is_vector


@pytest.mark.parametrize("seed", range(8))
def test_the_order_of_lines_does_not_matter(seed):
    lines = PROCESS.splitlines()
    random.Random(seed).shuffle(lines)
    assert declared("\n".join(lines)) == declared(PROCESS)


def test_what_may_depend_on_the_past():
    assert {name for name, declaration in declared(PROCESS).items() if declaration.adaptive} == {r"\xi", r"\mathcal{U}"}


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"\det G_t \ge 1", r"\{0, \dots, T\}"),
        (r"\det G_{t-1} \le \det G_t", r"\{1, \dots, T\}"),
        (r"\|u_{t+1}\| \le 1", r"\{0, \dots, T - 1\}"),
        (r"c_{T-t} \le 1", r"\{0, \dots, T - 1\}"),
        (r"\sum_{s=1}^t c_s \le t", r"\{0, \dots, T\}"),
        (r"\frac1t \sum_{s=1}^t c_s \le 1", r"\{1, \dots, T\}"),
        (r"h_{t+1} \le h_t", r"\{1, \dots, \infty\}"),
        (r"c_t \le 1 for t \ge d", r"\{d, \dots, T\}"),
        (r"c_{t+1} \le 1 for t \in [T]", r"\{1, \dots, T\}"),
        (r"h_t is non-increasing", r"\{2, \dots, \infty\}"),
    ],
)
def test_the_range_of_an_index(latex, expected):
    assert ranges(latex) == [("t", expected)]


@pytest.mark.parametrize(
    ("line", "operator"), [("x < 0 or x > 1", ops.disjunction), (r"x > 0 \implies x > 1", ops.implies)]
)
def test_a_compound_hypothesis_stays_one(line, operator):
    (hypothesis,) = read_context("let x \\in \\mathbb{R}\nassume " + line).context().hypotheses
    assert hypothesis.formula.op is operator


def test_conditions_introduce_variables():
    assert ranges(r"x \le y for 0 < x \le 1, y \in [x, 2]") == [("x", "(0, 1]"), ("y", "[x, 2]")]


def test_an_index_that_only_a_condition_has_is_quantified_there():
    (claim,) = read_claims(PROCESS, r"\sum_{s=1}^T c_s \le T \text{ if } c_t \le 1")
    assert not claim.judgement.variables
    assert [condition.op for condition in claim.judgement.conditions] == [ops.forall]


def test_a_letter_that_may_count_is_read_both_ways():
    (claim,) = read_claims("", r"2^n \ge 1 + n for n \ge 0")
    assert [j.variables[0].symbol.type for j in (claim.judgement, *claim.rivals)] == [REAL, INTEGER]


def test_a_probability_may_depend_on_a_variable():
    scope = read_context(PROCESS)
    each_round, chance = link(scope, r"\xi_t \le 3 for t \in [T]"), (scope.parse("1/t").statements[0].tree, "at most")
    judgement = scope.judge(each_round, chance=chance).judgement
    assert judgement.chance.bound.free == {judgement.variables[0].symbol}


@pytest.mark.parametrize(
    ("lines", "latex", "expected"),
    [
        ("define F_0 = 0; define F_1 = 1; define F_{k+2} = F_{k+1} + F_k", "F_{10}", 55),
        ("define y^{(k)} = y^{(k-1)}/2; define y^{(1)} = 8", "y^{(5)}", 0.5),
        ("define f(0) = 1; define f(n+1) = (n+1) f(n)", "f(5)", 120),
        (r"define V_6 = 0; define V_h = h + V_{h+1} for h \in [5]", "V_2", 14),
        (r"define w_{1,i} = i; define w_{t+1,i} = 2 w_{t,i} for t \in [4], i \in [3]", r"\sum_i w_{3,i}", 24),
        ("define a_0 = 1; define a_{t+1} = a_t + b_t; define b_t = a_t + D; define D = a_0", "a_2", 7),
        (r"define u_t = t for t < 3; define u_t = 2 u_{t-1} for t \ge 3", "u_5", 16),
        (
            r"define r(x) = x^2 for x \ge 1; define r(y) = -y for y < 0; define r(x) = 7 for 0 \le x < 1",
            "r(-2) r(0) r(3)",
            126,
        ),
        ("define c_1 = 2; define c_2 = 3; define c = 5", "c_1 c_2 c", 30),
        (r"define n_0 = 0; define n_{t+1} = n_t + 2; define s_k = k^2", "s_{n_2}", 16),
        (r"let z \in \mathbb{N}; define B(z, y) = z - y; read D(#1) as B(#1, 1)", "D(2 + 2)", 3),
    ],
)
def test_definitions_run(lines, latex, expected):
    scope = read_context(lines.replace("; ", "\n"))
    term = scope.term(scope.parse(latex).statements[0].tree)
    assert evaluator(scope.context(), Floats(), {}).value(term).item() == expected


@pytest.mark.parametrize(
    ("lines", "line", "words"),
    [
        ("define a = b + 1; define b = 2a", None, "in terms of itself"),
        ("define x_0 = 1; define x_{t+1} = x_t + y_{t+1}; define y_t = x_t", None, "in terms of itself"),
        ("define x_0 = 1; define x_{t+1} = x_t + x_1", 2, "in terms of itself"),
        (r"define x_0 = 1; define x_t = \sum_{s=0}^t x_s", 2, "in terms of itself"),
        ("define x_{t+1} = x_t + 1", 1, "lacks a starting value"),
        ("define x_0 = 1; define x_{t+2} = x_t + x_{t+1}", 2, "lacks a starting value"),
        (r"define x_0 = 1; define x_t = x_{t-1} for t \in \{3,\dots,5\}", 2, "do not join up"),
        (r"define u_t = 1 for t \le 3; define u_t = 2 for t \ge 3", 1, "declared twice"),
        (r"let x \in \mathbb{R}; define y = 0 for x > 0", 2, "only if"),
        ("define c = 1; define c = 2", 1, "declared twice"),
        (r"let d \in \mathbb{R}; let x \in \mathbb{R}^d", 2, "integer"),
        (r"let x \in S", 1, "`S` is not declared"),
        (r"let x \in \mathbb{R}; assume x \le y", 2, "`y` is not declared"),
        (r"random X \sim \mathrm{Zipf}(2)", 1, "not a law"),
        (r"random X \sim \mathcal{N}(0)", 1, "takes 2 parameters"),
        (r"let f : \mathbb{R} \to \mathbb{R}; assume f is smooth", 2, "L-smooth"),
        (r"assume g is convex", 1, "not declared as a function"),
        (r"let \tau \in \mathbb{N} be a stopping time", 1, "needs a last round"),
        ("let x", 1, "Write it like"),
        (r"define y \le 2", 1, "Write it like"),
        ("read x", 1, "Write it like"),
        ("suppose x > 0", 1, "cannot start with"),
        (r"let x \in (0,1", 1, "never closed"),
    ],
)
def test_a_faulty_line_is_a_question_at_that_line(lines, line, words):
    with pytest.raises(Question) as raised:
        read_context(lines.replace("; ", "\n"))
    assert words in str(raised.value)
    assert raised.value.span.line == line or line is None


def test_a_recursion_may_start_anywhere_in_its_declared_set():
    found = declared("let x_t \\in [0,1] for t \\in \\{1,\\dots,9\\}\ndefine x_{t+1} = x_t^2")
    assert (found["x_{1}"].kind, str(found["x_{1}"].body), found["x"].kind) == ("free", "[0, 1]", "defined")


def test_a_stopping_time_looks_only_at_the_past():
    found = declared("let T \\in \\mathbb{N}\nlet \\tau \\in \\{0,\\dots,T\\} be a stopping time")
    (choice,) = (declaration for declaration in found.values() if declaration.adaptive)
    assert choice.symbol in found[r"\tau"].mentions and found[r"\tau"].symbol.type == INTEGER


def test_an_inner_scope_shadows_and_does_not_leak():
    outer = read_context(r"let x \in \mathbb{R}")
    inner, sibling = Scope(outer), Scope(outer)
    inner.add_line(r"let x \in \mathbb{N}", HERE)
    sibling.assume(link(outer, "x > 5"), HERE)
    judged = [scope.judge(link(outer, "x > 0")).judgement for scope in (outer, inner, sibling)]
    assert [len(judgement.context.hypotheses) for judgement in judged] == [0, 0, 1]
    assert [judgement.conclusion.args[1].type for judgement in judged] == [REAL, INTEGER, REAL]


def test_a_name_can_be_borrowed_from_another_scope():
    root = Scope(lender=lambda name: proof if name == "b" else None)
    proof = Scope(root)
    root.add_line("define a = b + 1", HERE)
    proof.define(link(root, "b = 2"), HERE)
    assert [d.symbol.name for d in root.judge(link(root, "a = 3")).judgement.context.declarations] == ["b", "a"]
    assert not root.knows("b")


def test_a_hypothesis_declares_its_subject_only_if_nothing_else_does():
    scope = read_context(r"let k \in \mathbb{N}")
    for latex in (r"k \in [2, 9]", r"\rho > 0", r"y \in [0,1]"):
        scope.assume(link(scope, latex), HERE)
    found = {d.symbol.name: (d.symbol.type, d.guessed) for d in scope.context().declarations}
    assert found == {"k": (INTEGER, False), r"\rho": (REAL, True), "y": (REAL, False)}
    assert len(scope.context().hypotheses) == 2


def test_a_hypothesis_that_is_not_understood_casts_doubt_on_its_symbols_alone():
    scope = read_context(r"let x, y \in \mathbb{R}")
    scope.assume(link(scope, r"x^2 \le \kappa"), HERE)
    assert [problem.span for problem in scope.problems()] == [HERE]
    assert "paper.tex:7" in scope.judge(link(scope, "x < 1")).doubt
    assert scope.judge(link(scope, "y < 1")).doubt is None


@pytest.mark.parametrize(
    ("latex", "expected"),
    [("c_2 = 1", True), ("c_1 = 1", False), ("x_{t+1} = x_t", True), ("y_3 = 1", False), ("c^2 = 1", False)],
)
def test_whether_an_equation_would_define(latex, expected):
    scope = read_context("define c_1 = 2\ndefine x_0 = 1\ndefine y_t = t")
    assert scope.would_define(link(scope, latex)) is expected


EXP3 = r"""
let K, T \in \mathbb{N}
let \ell_{t,i} \in [0,1] for t \in [T], i \in [K] fixed in advance
random A_t \sim p_t for t \in [T] given the past
define z_{t,i} = \ell_{t,i} \mathbb{1}\{A_t = i\} / p_{t,i}
define w_{t,i} = \exp(-\sum_{s=1}^{t-1} z_{s,i})
define p_{t,i} = \frac{w_{t,i}}{\sum_{j=1}^K w_{t,j}}
let p_t \in \Delta_K for t \in [T]
"""


@pytest.mark.parametrize("seed", range(8))
def test_a_law_may_be_computed_entry_by_entry_from_its_own_earlier_draws(seed):
    lines = EXP3.strip().splitlines()[: -1 if seed % 2 else None]
    random.Random(seed).shuffle(lines)
    context = read_claims("\n".join(lines), r"A_t \le K")[0].judgement.context
    kinds = {d.symbol.name: (d.kind, len(d.parameters)) for d in context.declarations}
    assert kinds["A"] == ("random", 1) and kinds["p"] == kinds["z"] == ("defined", 2)


@pytest.mark.parametrize(
    ("line", "claim", "is_free"),
    [
        (r"define x_i = 1/d for i \in [d]", r"\|x\| \le 1", False),
        (r"define x_t = 1/t for t \ge 1", r"\|x\| \le 1", True),
        (r"random x_i \sim \mathrm{Rad} for i \in [d]", r"\|x\| \le d", False),
        (r"define M_{i,j} = i - j for i, j \in [d]", r"\operatorname{tr}(M) = 0", False),
        (r"define x_t = 1/t for t \in [T]", r"\|x\| \le 1", True),
        (r"define x_t = t \|x\|", r"\|x\| \le 1", True),
        (r"define x_t = t \mathbf{1}_d", r"\|x\| \le 1", True),
    ],
)
def test_a_declared_vector_is_made_of_its_defined_entries(line, claim, is_free):
    context = "let d, T \\in \\mathbb{N}\nlet x \\in \\mathbb{R}^d\nlet M \\in \\mathbb{R}^{d \\times d}\n" + line
    declarations = read_claims(context, claim)[0].judgement.context.declarations
    assert any(d.kind == "free" and d.symbol.type.kind == "matrix" for d in declarations) == is_free


@pytest.mark.parametrize("claim", [r"\sum_{y \in J} y^2 \ge 0", r"|g(x)| \ge 0", r"\|v\| \ge 0", r"\det M \le x"])
def test_the_suggested_line_lets_the_claim_be_read(claim):
    context = "let d \\in \\mathbb{N}\nlet x \\in \\mathbb{R}\n"
    with pytest.raises(Question) as asked:
        read_claims(context, claim)
    assert read_claims(context + asked.value.fix.split("`")[1], claim)


def test_a_process_may_sum_up_to_its_index_without_a_start():
    plain, short = (read_context(PROCESS.replace("_{s=1}^t", ends)).context() for ends in ("_{s=1}^t", r"_{s \le t}"))
    assert short == plain and any(d.symbol.name == "G" for d in short.declarations)


@pytest.mark.parametrize(
    ("line", "is_in_doubt"),
    [
        (r"define p_i = w_i / Z", True),
        (r"define p_i = 1/n", True),
        (r"define p_i = 1/n for i \in [n]", False),
        (r"define p_i = w_i / \sum_{j=1}^n w_j", False),
    ],
)
def test_a_failure_is_a_question_where_the_let_may_say_more_than_the_entries(line, is_in_doubt):
    context = "let n \\in \\mathbb{N}\nlet p \\in \\Delta_n\nlet Z > 0\nlet w_i \\in (0,1) for i \\in [n]\n" + line
    assert bool(read_claims(context, r"\|p\|^2 \le 1/n")[0].doubt) == is_in_doubt
