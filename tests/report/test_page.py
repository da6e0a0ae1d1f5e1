import re
from dataclasses import replace
from html import unescape
from html.parser import HTMLParser

import pytest

from audit.claims import InputError, Span
from audit.claims.results.experiments import Picture, Series
from audit.lemmas.checkers import Evidence, Form, NearMiss
from audit.output.html import answers, graph, plots, render_report
from audit.output.html.manuscript import manuscript
from audit.output.html.typeset import mathml, told
from audit.reading import read_document
from audit.verdicts import Audit, Finding


def render(*audits):
    return render_report(audits, command="proof-audit check", seed=0)


def words(page):
    return " ".join(unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.DOTALL)).split())


def elements(page):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(page)
    return found


def with_verdicts(audit, *verdicts):
    return replace(audit, findings=tuple(Finding(f.link, v) for f, v in zip(audit.findings, verdicts, strict=False)))


def test_the_answer_comes_first_and_a_cause_before_its_consequences(page):
    text = words(page)
    answer = ["Theorem 1 is false as stated", "Counterexample. 9 exceeds 7", "What to fix"]
    order = [*answer, "The left side is 9", "Repair:", "9 exceeds 6", "Euler", "We also have"]
    positions = [text.index(phrase) for phrase in order]
    assert positions == sorted(positions)


def test_a_consequence_of_a_consequence_is_listed_under_the_first_cause(audit):
    theorem, cause, doubled, *others = audit.findings
    chained = replace(audit, findings=(replace(theorem, causes=(doubled.id,)), cause, doubled, *others))
    assert [finding.id for finding in answers.fixes(chained)[0].consequences] == [doubled.id, theorem.id]
    assert answers.answers(chained)[0].faults == [cause]


def test_the_question_that_holds_up_the_most_links_comes_first(audit):
    questions = ["what is p", "what is q", "what is q", "what is r", "what is q"]
    unread = tuple(Finding(f.link, "unread", asked) for f, asked in zip(audit.findings, questions, strict=False))
    text = words(render(replace(audit, findings=unread)))
    assert text.index("What is q. (3 links)") < text.index("What is p.")


def test_a_link_over_two_rows_is_named_by_both(audit):
    assert list(answers.labels(audit).values())[2:5] == ["11", "11–12", "16a"]


def test_the_answer_gives_a_repair_only_if_it_mends_the_theorem(audit):
    theorem, cause, *others = audit.findings
    mending = replace(cause, repairs=(replace(cause.repairs[0], also=(theorem.id,)),))
    assert answers.answers(audit)[0].repair is None
    assert answers.answers(replace(audit, findings=(theorem, mending, *others)))[0].repair == mending.repairs[0]


def test_the_law_of_the_noise_and_a_display_that_was_not_checked_are_listed():
    context = r"random Z \sim \mathrm{Ber}(1/3)"
    document = read_document("a.md", text="We have $Z \\le 1$. Look at $$q + 7.$$", context_text=context)
    text = words(render(Audit("a.md", document, tuple(Finding(link, "tested") for link in document.links))))
    assert re.search("Randomness.*Ber.*Cited", text)
    assert re.search("these displays: line 1 \\S+ \\+ 7", text)


@pytest.mark.parametrize(
    "phrase",
    [
        "by adding",
        "within 25%",
        "a gap of 25% at the closest",
        "A bound on the exponential",
        "q is not declared",
        "Obvious",
        "seed 7",
        "check squares.md",
    ],
)
def test_the_evidence_is_shown(page, phrase):
    assert phrase in words(page)


@pytest.mark.parametrize(
    ("verdicts", "tone", "sentence"),
    [
        (["proved", "proved"], "proved", "Theorem 1 is proved."),
        (["tested", "proved"], "tested", "Theorem 1 survived every test, but is not proved."),
        (["proved", "refuted"], "refuted", "Theorem 1 is proved. One other step is false."),
        (["tested", "unread", "unread"], "unread", "but is not proved. 2 other steps need attention."),
    ],
)
def test_the_headline_is_no_better_than_the_worst_failure(audit, verdicts, tone, sentence):
    found = answers.headline(with_verdicts(audit, *verdicts))
    assert found[0] == tone and found[1].endswith(sentence)


def test_each_verdict_stands_beside_its_own_row(audit):
    blocks = manuscript(audit.document.source.pieces, audit.findings, audit.document.assumed)
    parts = [part for block in blocks for part in block.all_parts()]
    assert [(part.span.line, [f.verdict for f in part.findings]) for part in parts if part.kind == "row"] == [
        (5, ["refuted"]),
        (11, ["refuted"]),
        (12, ["proved"]),
    ]
    assert sum(len(part.findings) for part in parts) == len(audit.findings)
    assert [part.role for part in parts if part.text == "x > 0"] == ["hypothesis"]


def test_the_page_is_offline_and_every_link_and_button_leads_somewhere(audit):
    broken = Audit("b.md", error=InputError(Span("b.md", 3, 3), "a brace is open", "Add }"))
    page = render(audit, broken, audit)
    found = elements(page)
    ids = [attributes["id"] for _, attributes in found if "id" in attributes]
    targets = [a["popovertarget"] if tag == "button" else a["href"][1:] for tag, a in found if tag in ("a", "button")]
    assert len(ids) == len(set(ids)) and set(targets) <= set(ids)
    assert not re.search(r"<script|src=|url\((?!data:|#)", page)
    assert "3 documents, of which 0 pass" in words(page) and "b.md:3 : a brace is open" in words(page)


def test_text_from_the_document_stays_text():
    mark = '"><marquee onstart=x>'
    text = (
        rf"# {mark}"
        + "\n\n"
        + rf"**Lemma** ({mark}). {mark} $1 \le 2 \text{{{mark}}}$, $\oops {mark} = 1$, $\ref{{a}} = 1$."
    )
    document = read_document("a.md", text=text)
    audit = Audit(
        mark, document, tuple(Finding(link, "unread", f"{mark} `{mark}` ${mark}$") for link in document.links)
    )
    picture = Picture(mark, mark, mark, mark, False, (Series(mark, "measured", (1, 2), (1, 2)),), "")
    page = render_report([audit, audit], command=mark, seed=0, pictures={mark: [picture]})
    assert not [tag for tag, attributes in elements(page) if tag == "marquee" or "onstart" in attributes]
    assert mark in words(page)


@pytest.mark.parametrize(
    "latex", [r"\mathbbm{1} \bm x", r"a &= b \\ &= c \tag{1}", r"x \text{ if $x > 0$ }", r"\mbox{a}"]
)
def test_common_latex_is_typeset(latex):
    assert mathml(latex).startswith("<math")


@pytest.mark.parametrize("latex", [r"\unknown x", "{" * 2900 + "}" * 2900, r"\hat" * 900 + " x"], ids=range(3))
def test_other_latex_is_shown_as_its_source(latex):
    assert latex in mathml(latex)


def test_a_long_formula_can_break_after_a_relation_but_not_inside_a_fraction():
    long = "a_1 b_2 c_3 d_4 e_5 f_6"
    assert mathml(rf"{long} \le \frac{{{long} + {long}}}{{2}}").count("<wbr>") == 1


@pytest.mark.parametrize(
    ("message", "shape"),
    [
        (r"assume \lambda \ge L^{2}, as in my_notes.tex", "assume M, as in my_notes.tex"),
        (r"\text{Total loss} \le 3 does not follow from line 7.", "M does not follow from line 7."),
        (r"add `let x \in S` or $x$ <b>", r"add <code>let x \in S</code> or M &lt;b&gt;"),
    ],
)
def test_formulas_in_a_message_are_typeset(message, shape):
    assert re.sub("<math.*?</math>(<wbr><math.*?</math>)*", "M", told(message)) == shape


def test_a_cause_is_quoted_with_its_sentence(page):
    assert re.sub("<math.*?</math>|<[^>]*>", "", re.search("<blockquote>(.*?)</blockquote>", page)[1]) == "Clearly , so"


def test_a_checker_that_failed_is_not_shown_as_passed(audit):
    miss = NearMiss("2 becomes 3", (), "x < 3", "", "x = 4")
    form = Form("bound.one", ("let x",), "x < 2", (("by magic", "x"),), (), "40 instances", (miss,), passed=False)
    text = words(render_report([audit], command="", seed=0, evidence=[Evidence("bound", "A bound", "", (form,))]))
    assert "failed A bound" in text and "Derivation: did not reject it. Stress test: x = 4" in text


def test_the_graph_runs_downwards_and_leaves_out_shortcuts(audit):
    (drawing,) = graph.drawings(audit)
    heights = {finding.span.line: y for finding, _, y in drawing.nodes}
    assert heights[7] < heights[11] < heights[5] and heights[16] < heights[5]
    assert len(drawing.edges) == 3


def test_a_rate_of_zero_is_drawn_as_an_upper_bound():
    series = Series("seen", "measured", (1e-4, 1e-2), (0.0, 1e-2), (0.0, 1e-3), (1e-4, 1e-1))
    plot = plots.plot(Picture("", "", "", "", True, (series,), ""))
    assert [label for _, label in plot.y.ticks] == ["10⁻⁴", "10⁻³", "0.01", "0.1"]
    assert plot.curves[0].ceilings == [(plots.LEFT, plots.BOTTOM)]
    assert plot.curves[0].marks == [(plots.RIGHT, plot.y.ticks[2][0])]


@pytest.mark.parametrize("values", [(), (0.0,), (5.0, 5.0), (float("nan"), float("inf"), -3.0)])
@pytest.mark.parametrize("log", [False, True])
def test_degenerate_data_stays_inside_the_plot(values, log):
    plot = plots.plot(Picture("", "", "", "", log, (Series("", "measured", values, values),), ""))
    assert len(plot.y.ticks) >= 2
    assert all(plots.TOP <= y <= plots.BOTTOM for _, y in plot.curves[0].marks)


PAPER = r"""\documentclass{article}
\newtheorem{theorem}{Theorem}[section] \newtheorem{lemma}[theorem]{Lemma} \newtheorem*{fact}{Fact}
\title{On $x$\thanks{To all.}}
\begin{document}
\section*{Summary} \section{Squares}
\begin{lemma}\label{lem:a} Let $x > 1$. Then \begin{equation}\label{eq:a}
x^2 > x. \end{equation}
By Lemma~\ref{lem:a}, \cref{thm:b} and \eqref{eq:a}. \end{lemma}
\begin{fact} $1 < 2$. \end{fact}
\appendix \section{Cubes}
\begin{theorem}\label{thm:b} Let $y > 2$. Then $y^3 > y$. \end{theorem}
\end{document}"""


def words_of_paper(text):
    document = read_document("paper.tex", text=text)
    audit = Audit("paper.tex", document, tuple(Finding(link, "proved") for link in document.links))
    return " ".join(re.sub("<[^>]*>", " ", render_report([audit], command="", seed=0)).split())


def test_a_paper_has_its_title_and_numbers_as_printed():
    words = words_of_paper(PAPER)
    assert "paper.tex On x " in words
    assert "Lemma 1.1 is proved" in words and "The fact is proved" in words
    assert "By Lemma 1.1, Theorem A.1 and [line 7]" in words
    assert "Hypotheses of Theorem A.1 2 &lt; y" in words


def test_numbers_that_cannot_be_known_are_left_out():
    words = words_of_paper(PAPER.replace(r"\title", r"\setcounter{theorem}{4} \title"))
    assert "The lemma is proved" in words and "1.1" not in words.partition("What to fix")[0].rpartition("}")[2]
