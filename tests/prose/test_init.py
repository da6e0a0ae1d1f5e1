from pathlib import Path

from audit.claims import Unread
from audit.reading import read_document

PROOF = r"""
Define $x_{k+1} = x_k - \eta \nabla f(x_k)$. Then
$$\|x_{k+1} - z\|^2 = \|x_k - z\|^2 - 2\eta \nabla f(x_k)^\top (x_k - z) + \eta^2 \|\nabla f(x_k)\|^2.$$
Hence $\sum_{k=1}^n \|x_k - z\|_B^2 \ge 0$, and $\det B > 0$, so $\log(1/\delta) = O(n)$.
"""


def lines_of(text):
    return [line.split("  #")[0] for line in text.splitlines() if line and not line.startswith("#")]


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


def test_a_missing_document_leaves_no_file(project):
    assert project.run("init", "a.md").status == 2
    assert not Path("a.audit").exists()
