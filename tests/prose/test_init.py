from pathlib import Path

import pytest

from audit.claims import Unread
from audit.reading import read_document

PROOF = r"""
Define $x_{k+1} = x_k - \eta \nabla f(x_k)$. Then
$$\|x_{k+1} - z\|^2 = \|x_k - z\|^2 - 2\eta \nabla f(x_k)^\top (x_k - z) + \eta^2 \|\nabla f(x_k)\|^2.$$
Hence $\sum_{k=1}^n \|x_k - z\|_B^2 \ge 0$, and $\det B > 0$, so $\log(1/\delta) = O(n)$.
"""


def lines_of(text):
    return [line.split("  # ")[0] for line in text.splitlines() if line and not line.startswith("#")]


def test_the_draft_guesses_shapes_from_use_and_unlocks_every_step(project):
    path = project.write("a.md", PROOF)
    assert project.run("init", path).status == 0
    draft = Path("a.audit").read_text()
    assert set(lines_of(draft)) == {
        r"let d \in \mathbb{N}",
        r"let x_{1} \in \mathbb{R}^d",
        r"let z \in \mathbb{R}^d",
        r"let f : \mathbb{R}^d \to \mathbb{R}",
        r"let \eta \in (0,\infty)",
        r"let B \in \mathbb{S}_{++}^d",
        r"let n \in \mathbb{N}",
        r"let \delta \in (0,1)",
        r"assume n \to \infty",
    }
    links = read_document(path).links
    assert not any(isinstance(link, Unread) for link in links)
    assert all("guess" in link.doubt for link in links)


def test_the_symbol_that_most_steps_wait_for_comes_first(project):
    path = project.write("a.md", "So $p^2>0$. So $q^2>0$. So $q^4>0$.")
    assert lines_of(project.run("init", "--print", path).out) == [r"let q \in \mathbb{R}", r"let p \in \mathbb{R}"]
    assert not Path("a.audit").exists()


def test_a_family_runs_up_to_the_horizon_of_its_sum(project):
    path = project.write("a.md", r"So $\sum_{t=1}^T g_t^2 + 1 > 0$.")
    assert r"let g_{t} \in \mathbb{R} for t \in \{1,\dots,T\}" in lines_of(project.run("init", "--print", path).out)


def test_a_letter_with_two_shapes_gets_a_placed_line(project):
    path = project.write("a.md", "# One\n\nSo $\\|w\\|>0$ and $\\|w\\|<1$.\n\n# Two\n\nSo $\\log w < 1$.")
    project.run("init", path)
    assert len(read_document(path).claims) == 3


def test_an_existing_context_is_kept_and_only_what_it_lacks_is_printed(project):
    path = project.write("a.md", "So $p^2+q^2>0$.\nSo $r^2>0$.", "let p \\in (0,1)")
    run = project.run("init", "--lines", "1-1", path)
    assert (run.status, lines_of(run.out)) == (0, [r"let q \in \mathbb{R}"])
    assert Path("a.audit").read_text() == "let p \\in (0,1)"


def test_macro_files_are_used_and_recorded(project):
    project.write("defs.tex", r"\newcommand{\norm}[1]{\|#1\|}")
    path = project.write("chapter/a.tex", r"So $\norm{w}+1>0$.")
    project.run("init", "--macros", "defs.tex", path)
    assert len(read_document(path).claims) == 1


def test_a_file_nearby_that_defines_its_commands_is_found(project):
    project.write("defs.tex", r"\newcommand{\norm}[1]{\|#1\|}")
    project.write("other.tex", r"\newcommand{\unused}{1}")
    path = project.write("a.tex", r"So $\norm{w}+1>0$.")
    assert lines_of(project.run("init", "--print", path).out)[:2] == ["macros defs.tex", r"let w \in \mathbb{R}^d"]


def test_a_missing_document_leaves_no_file(project):
    assert project.run("init", "a.md").status == 2
    assert not Path("a.audit").exists()


def drafted(project, text):
    """The draft's lines, once it is seen to get every step read."""
    path = project.write("a.md", text)
    project.run("init", path)
    assert [link.cause for link in read_document(path).links if isinstance(link, Unread) and not link.skipped] == []
    return lines_of(Path("a.audit").read_text())


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (r"Let $X \in \mathbb{R}^{n \times p}$. So $\|y - X b\| + 1 > 0$.", r"let y \in \mathbb{R}^n"),
        (r"Let $X \in \mathbb{R}^{n \times p}$. So $\|y - X b\| + 1 > 0$.", r"let b \in \mathbb{R}^p"),
        (r"So $\|u - \alpha M v\|^2 + 1 > 0$.", r"let M \in \mathbb{R}^{d \times d}"),
        (r"So $\sum_{h=0}^H \gamma^h \le 1/(1 - \gamma)$.", r"let \gamma \in (0,1)"),
        (r"So $\sum_{a=1}^K c_a^2 \ge c_{A_t}^2$.", r"let A_{t} \in \{1,\dots,K\} for t \in \mathbb{N}_0"),
        (r"Let $x^{k+1} = x^k - g$. So $\|x^{k+1} - x^k\| = \|g\|$.", r"let x^{0} \in \mathbb{R}^d"),
        (r"By convexity, $f(x^*) - 1 \le f(x)$.", r"assume f(x^*) \le f(x) for all x"),
        (r"Let $Y \in [0,2]$ be a random variable with mean $\nu$. So $E[Y^2] \le 2\nu$.",
         r"random Y \in [0, 2] with mean \nu"),
        (r"Let $i < j$. So $c_i^2 + c_j^2 + 1 > 0$.", r"let i \in \mathbb{N}"),
        (r"So $\log \mathcal{N}(\mathcal{H}, r) + 1 > 0$.", r"let \mathcal{H} \in \mathbb{R}"),
        (r"So $\nabla F(w; \xi)^\top w + 1 > 0$.", "read F(#1; #2) as F(#2, #1)"),
        (r"So $E_t[X_t^2] + 1 > 0$.", r"read E_{t} as E_{\mathcal{F}_{t-1}}"),
        (r"So $\mathrm{KL}(P \| Q) + 1 > 0$.", r"let Q \in \Delta_d"),
    ],
)  # fmt: skip
def test_what_is_drafted(project, text, line):
    assert line in drafted(project, text)


def test_one_ill_shaped_formula_does_not_spoil_the_other_guesses(project):
    path = project.write("a.md", r"So $\|x - y\| \le \|x\| + \|y\|$ and $\|x - y^\top\| + 1 > 0$.")
    project.run("init", path)
    assert [isinstance(link, Unread) for link in read_document(path).links] == [False, True]


def test_entries_of_a_vector_get_no_line_of_their_own(project):
    assert drafted(project, r"So $\|w\| \ge w_i$.") == [r"let w \in \mathbb{R}^d", r"let d \in \mathbb{N}"]


def test_a_guess_yields_to_the_text_and_changes_no_role(project):
    text = "# One\n\nSo $\\|r\\| + 1 > 0$.\n\n# Two\n\nHere $r = 3$. So $r^2 > 8$."
    assert r'at "\|r\| +" let r \in \mathbb{R}^d' in drafted(project, text)  # so that it may be confirmed
    document = read_document("a.md")
    assert [item.role for item in document.assumed] == ["definition"]
    assert not any(declaration.guessed for declaration in document.claims[1].judgement.context.declarations)


def test_a_definition_that_blocks_other_steps_is_set_aside(project):
    lines = drafted(project, r"Let $c = \ker(z)$. So $c^2 + 1 > 0$ and $c^4 + 1 > 0$.")
    assert r"let c \in \mathbb{R}" in lines and any(" skip " in line for line in lines)


def test_a_likely_hypothesis_is_offered_but_stays_a_claim(project):
    drafted(project, r"The weight satisfies $w^2 \le 1$. So $w^4 \le 1$.")
    assert len(read_document("a.md").claims) == 2
    Path("a.audit").write_text(Path("a.audit").read_text().replace("# at ", "at "))
    assert [item.latex for item in read_document("a.md").assumed] == [r"w^2 \le 1"]


def test_an_arm_is_declared_once_though_it_is_an_index_in_one_passage_only(project):
    text = r"""Define $z_{t,i} = \mathbb{1}\{A_t = i\}$.
    \begin{lemma} $\mathbb{E}[\sum_{t=1}^T \ell_{t,A_t} z_{t,1}] \le \sum_{i=1}^K \ell_{T,i}$. \end{lemma}"""
    lines = lines_of(project.run("init", "--print", project.write("a.tex", text)).out)
    assert [line for line in lines if "A_{t}" in line] == [
        r"random A_{t} \sim \mathrm{Unif}(\{1,\dots,K\}) for t \in \{1,\dots,T\}"
    ]


def test_a_p_before_a_difference_is_no_probability(project):
    path = project.write("a.md", r"So $\|P(u - w)\| \le \|P u\| + \|P w\|$.")
    assert r"let P \in \mathbb{R}^{d \times d}" in lines_of(project.run("init", "--print", path).out)
