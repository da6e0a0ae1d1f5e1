import pytest

from audit.claims import InputError
from audit.reading import read_document


@pytest.mark.parametrize(
    ("text", "lines", "expected"),
    [
        (
            "**Lemma 1.** Let $x>1$. Then $x^2>x$. ¶ **Proof.** So $x^3>x$. ∎ ¶ **Lemma 2.** We have $x^5>x$.",
            "",
            ["1<x⊢x<x^2", "1<x⊢x<x^3", "x<x^5"],
        ),
        (
            "**Lemma.** If $x>1$ then $x^2>x$. ¶ **Proof.** So $x^3>x$. ∎ ¶ So $x^5>x$.",
            "",
            ["1<x⊢x<x^2", "1<x⊢x<x^3", "x<x^5"],
        ),
        ("**Lemma.** We have $x^2>x$. ¶ **Proof.** Assume $x>1$. So $x^3>x$. ∎", "", ["x<x^2", "1<x⊢x<x^3"]),
        ("# One ¶ <!-- audit: assume x > 0 --> ¶ So $x^3>0$. ¶ # Two ¶ So $x^5>0$.", "", ["0<x⊢0<x^3", "0<x^5"]),
        ("# One ¶ Assume $x>0$. So $x^3>0$. ¶ # Two ¶ So $x^5>0$.", "", ["0<x⊢0<x^3", "0<x^5?"]),
        (
            "**Lemma.** If $x>1$ then $x^2>x$. If $x<0$ then $x^3<0$. ¶ **Proof.** So $x^4>x$. ∎",
            "",
            ["1<x⊢x<x^2", "x<0⊢x^3<0", "x<x^4"],
        ),
        ("# Setting ¶ Assume $x>0$. ¶ # Result ¶ So $x^5>0$.", "", ["0<x⊢0<x^5"]),
        (r"\section{A}\begin{assumption} $x>0$. \end{assumption}\section{B} So $x^3>0$.", "", ["0<x⊢0<x^3"]),
        (
            r"\begin{lemma}\label{a} $x^3>0$ \end{lemma} \begin{lemma} $x^5>0$ \end{lemma}"
            r"\begin{proof}[Proof of Lemma~\ref{a}] $x^7>0$ \end{proof}",
            "at label a assume x > 0",
            ["0<x⊢0<x^3", "0<x^5", "0<x⊢0<x^7"],
        ),
        (
            "First $x^3>0$. Next $x^5>0$. Finally $x^7>0$.",
            'from "Next" to "Finally" assume x > 0',
            ["0<x^3", "0<x⊢0<x^5", "0<x^7"],
        ),
        ("# One ¶ So $s>0$. ¶ # Two ¶ So $x^3>0$.", 'at "One" read s as x^5\nat "Two" read x as y', ["0<x^5", "0<y^3"]),
        ("First $x^3>0$. Next $x^5>0$.", 'at "First" assume', ["0<x^3⊢0<x^5"]),
        ("Let $x^3>0$. So $x^5>0$.", 'at "Let" claim', ["0<x^3", "0<x^5"]),
        ("First $x^3>0$.", 'at "First" claim for x > 1', ["1<x⊢0<x^3"]),
        ("For $x>1$ the cube is large.", 'at "cube" claim x^3 > 1', ["1<x⊢1<x^3"]),
        ("**Lemma.** $R<2$. ¶ **Proof.** Here $R = x^2$. ∎", 'at "Here" define', ["R<2"]),
        ("**Lemma.** $R<2$. ¶ **Proof.** Let $s = x^2$. ∎", "define R = 2s", ["R<2"]),
    ],
)
def test_a_line_or_a_hypothesis_holds_where_it_stands(read, text, lines, expected):
    assert read(text, lines).statements == expected


@pytest.mark.parametrize(
    ("line", "field", "values"),
    [
        ('at "Two" cite Euler 1748', "cited", [None, "Euler 1748", "Euler 1748"]),
        ('at "Two" skip too hard # for now', "skipped", [None, "too hard", "too hard"]),
        ('from "First" to "Two" skip old', "skipped", ["old", None, None]),
        ('at "Two" expect refuted', "expected", [None, "refuted", None]),
        ('at "< y^2" expect unsupported', "expected", [None, None, "unsupported"]),
    ],
)
def test_marks_go_to_the_next_claim(read, line, field, values):
    claims = read("First $x^3>0$. Two, for $x>1$, $0 < x^5 < y^2$.", line).claims
    assert [getattr(claim, field) for claim in claims] == values


def test_a_comment_between_rows_marks_one_link(read):
    text = "\\begin{align}\nx &< x+1 \\\\\n% audit: skip hard\n&< x+2 \\\\\n&< x+3\n\\end{align}"
    found = [(claim.span.line, claim.span.end_line, claim.skipped) for claim in read(text).claims]
    assert found == [(2, 2, None), (2, 4, "hard"), (4, 5, None)]


def test_an_erratum_reports_the_slip_and_audits_the_correction(read):
    document = read("First $3x^2 < x^2+1$. Next $3x^2+1>0$.", 'at "First" erratum 3x^2 as x^2')
    assert document.statements == ["3x^2<x^2+1", "x^2<x^2+1", "0<3x^2+1"]
    assert [claim.expected for claim in document.claims] == ["refuted", None, None]
    assert document.warnings == ["erratum: read 3x^2 as x^2"]


def test_a_theorem_in_words_can_be_skipped(read):
    assert [u.skipped for u in read("**Lemma.** Groups are nice.", 'at "Groups" skip in words').unread] == ["in words"]


def test_a_guess_turns_a_failure_into_a_question(read):
    assert read("Then $w^2>0$ and $x^2>0$.", r"let w \in \mathbb{R}  # guess: who knows").statements == [
        "0<w^2?",
        "0<x^2",
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('at "Three" skip it', "are not in the document"),
        ('at "so" skip it', "occur 2 times"),
        ("at label nothing skip it", "no label"),
        ('from "Two" to "One" skip it', "comes before"),
        ("at One skip it", "not placed"),
        ("skip it", "which relation"),
        ('at "First" skip', "incomplete"),
        ('at "First" expect proved', "incomplete"),
        ("read x", "incomplete"),
        ("asume x > 0", "cannot begin"),
        (r"let w \in \frac{", "never closed"),
    ],
)
def test_a_bad_line_is_an_error_at_that_line(read, line, cause):
    with pytest.raises(InputError, match=cause) as error:
        read("One, so $x^3>0$. Two, so $x^5>0$.", "\n" + line, context="")
    assert (error.value.span.file, error.value.span.line) == ("doc.audit", 2)


def test_an_undeclared_symbol_in_a_line_is_unread_there(read):
    (unread,) = read("So $x^2+1>0$.", "assume x < q + y").unread
    assert (unread.span.file, unread.cause) == ("doc.audit", "`q` is not declared")


@pytest.mark.parametrize("line", ['at "End" skip it', r"read \foo as x", r"let w \in \mathbb{R}", "assume y > 0"])
def test_a_line_without_effect_is_a_warning_and_changes_nothing(read, line):
    context = "let x, y \\in \\mathbb{R}\n"
    document = read("So $x^3>0$. End.", line, context=context)
    assert document.statements == ["0<x^3"]
    assert [(span.line, "never takes effect" in text) for span, text in document.document.warnings] == [(2, True)]


def test_a_name_that_is_never_used_is_a_warning(read):
    assert ["`s` is defined here and never used" in text for text in read("Let $s = x$. So $x^2>0$.").warnings] == [
        True
    ]


def test_ids_are_unique_and_survive_edits_elsewhere(read):
    before = read("So $x^2>0$. So $x^4>0$. So $x^2>0$.").claims
    after = read("So $y^2>0$. ¶ So $x^4 > 0$. So $x^2>0$.").claims
    assert len({claim.id for claim in before}) == 3
    assert [claim.id for claim in after[1:]] == [before[1].id, before[0].id]


def test_claims_know_their_theorem(read):
    text = r"\begin{lemma}\label{a} $x^2>0$\end{lemma}\begin{proof} $x^4>0$\end{proof}"
    text += r"\begin{lemma} $x^6>0$\end{lemma} $x^8>0$"
    found = [(claim.theorem, claim.headline) for claim in read(text).claims]
    assert found == [("Lemma (a)", True), ("Lemma (a)", False), ("Lemma (line 1)", True), (None, False)]


def test_each_formula_is_shown_with_its_role_and_shapes(read):
    formulas = read(
        r"Let $x>0$ and $s = \|u\|$; take $v$. For $y>0$, $s > -xy$ and $1 < \frac{+}{=}$."
    ).document.formulas
    assert [f.role for f in formulas] == ["hypothesis", "definition", "mention", "condition", "claim", "unread"]
    assert [f.parsed for f in formulas] == [True] * 5 + [False]
    assert "vector" in dict(formulas[1].shapes)["u"]


def test_a_formula_can_be_typed_in_the_document(read):
    (judgement,) = read("**Lemma.** Let $s = x^2$. Then $s+1>0$.").document.judge("s < 5")
    assert repr(judgement.conclusion) == "s < 5"


def test_the_context_is_found_beside_the_document(project):
    path = project.write("a.md", "So $x^2+1>0$.", "let x \\in \\mathbb{R}\n")
    assert len(read_document(path).claims) == 1
    with pytest.raises(InputError, match=r"other\.audit"):
        read_document(path, "other.audit")


def test_no_break_spaces_in_a_context_line_are_spaces(read):
    assert read(r"So $x^2 \ge x$.", 'at "So" claim for x \\ge 1'.replace(" ", "\u00a0")).statements == ["1≤x⊢x≤x^2"]
