import json
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from audit.verdicts import engines
from audit.verdicts.workers import POLL_SECONDS

TRUE, FALSE = r"x^2 \le x", r"x \le x^2"


def git(*arguments):
    subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *arguments], check=True)


def test_a_true_proof_passes_and_proofs_is_the_default(project):
    project.steps("proofs/a.md", TRUE)
    run = project.check()
    assert (run.status, run.out.splitlines()) == (0, [f"proofs/a.md:1: proved: {TRUE}", "passed: 1 proved"])


def test_a_false_step_fails_with_its_line_and_a_witness(project):
    run = project.check(project.steps("a.md", TRUE, FALSE))
    assert run.status == 1
    assert "a.md:2: refuted" in run.out and "witness: x = " in run.out
    assert run.out.splitlines()[-1] == "FAILED: 1 proved, 1 refuted"


def test_json_is_all_that_is_printed(project):
    run = project.check(
        project.write("a.md", f"Assume $x \\le y$. Then\n$$ {FALSE} $$\n", "let x, y \\in (0,1)"), "--json"
    )
    (document,) = json.loads(run.out)["documents"]
    assert [(a["line"], a["role"]) for a in document["assumed"]] == [(1, "hypothesis")]
    assert run.verdicts == [(2, "refuted")] and run.claims[0]["witness"]["shown"]


def test_one_bad_document_does_not_stop_the_others(project):
    project.write("proofs/a.md", "")
    project.steps("proofs/b.md", TRUE)
    run = project.check("--json")
    assert run.status == 2 and run.verdicts == [(1, "proved")]
    assert json.loads(run.out)["documents"][0]["error"].startswith("proofs/a.md:1")


def test_a_folder_leaves_out_its_readme_and_what_is_included(project):
    project.write("proofs/README.md", "Our proofs.")
    project.write("proofs/part.tex", f"Then $${TRUE}$$")
    project.write("proofs/main.tex", r"\input{part}", r"let x \in (0,1)")
    run = project.check("--json")
    assert [(claim["file"], claim["verdict"]) for claim in run.claims] == [("proofs/part.tex", "proved")]


@pytest.mark.parametrize(
    ("text", "context", "said"),
    [
        ("Then\n$$ \\frac{x{2} \\le 1 $$\n", r"let x \in (0,1)", "a.md:2"),
        ("Then\n$$ z \\le 1 $$\n", r"let x \in (0,1)", "let z"),
        ("Then\n$$ x + v \\le 1 $$\n", "let x \\in (0,1)\nlet v \\in \\mathbb{R}^3", "vector"),
        ("Then\n$$ x \\le 2 $$\n", "let x \\in (0,1)\nassume x > 3", "nothing satisfies"),
        ("No mathematics here.\n", "", "a.md:1"),
    ],
)
def test_bad_input_is_never_green(project, text, context, said):
    run = project.check(project.write("a.md", text, context))
    assert run.status in (1, 2) and said in run.out


@pytest.mark.parametrize("path", ["missing.md", "proofs"])
def test_a_missing_path_is_an_error(project, path):
    run = project.check(path)
    assert run.status == 2 and f"{path}:1: error" in run.out


def test_an_expected_refutation_passes_until_it_goes_away(project):
    text = "Then\n<!-- audit: expect refuted -->\n$$ {} $$\n"
    assert project.check(project.write("a.md", text.format(FALSE), r"let x \in (0,1)")).status == 0
    run = project.check(project.write("a.md", text.format(TRUE)))
    assert run.status == 1 and "expected to be refuted" in run.out


def test_a_baseline_excuses_only_what_it_lists(project):
    assert project.check(project.steps("a.md", FALSE), "--write-baseline", "known.json").status == 0
    assert project.check(project.steps("a.md", TRUE, FALSE), "--baseline", "known.json").status == 0
    run = project.check(project.steps("a.md", FALSE, r"y \le y^3"), "--baseline", "known.json", "--json")
    assert [claim["fails"] for claim in run.claims] == [False, True]


def test_a_baseline_of_format_1_opens(project):
    (claim,) = project.check(project.steps("a.md", FALSE), "--json").claims
    stored = Path(__file__).with_name("baseline-1.json")
    assert claim["id"] in stored.read_text()
    assert project.check("a.md", "--baseline", stored).status == 0


@pytest.mark.parametrize("option", ["--html", "--write-baseline"])
def test_an_authors_file_is_never_overwritten(project, option):
    before = project.steps("a.md", TRUE).read_text()
    run = project.check("a.md", option, "a.md")
    assert run.status == 2 and Path("a.md").read_text() == before


def test_settings_come_from_pyproject(project):
    project.steps("notes/a.md", FALSE)
    project.write("pyproject.toml", '[tool.proof-audit]\npaths = ["notes"]\nrepairs = false\n')
    run = project.check()
    assert "notes/a.md:1: refuted" in run.out and "repair:" not in run.out


def test_a_wrong_setting_is_named_with_its_line(project):
    project.write("pyproject.toml", '[tool.proof-audit]\nseed = "one"\n')
    run = project.check()
    assert run.status == 2 and "pyproject.toml:2: error: `seed` must be a whole number" in run.err


def test_only_finds_a_theorem_without_its_number(project):
    text = r"\newtheorem{lemma}{Lemma}\begin{document}\begin{lemma}[Descent] $x^2 \le x$. \end{lemma}\end{document}"
    path = project.write("a.tex", text, r"let x \in (0,1)")
    assert project.check(path, "--only", "Lemma Descent", "--json").verdicts == [(1, "proved")]


def test_only_audits_one_theorem(project):
    text = f"**Lemma 1.** We have $${FALSE}$$\n\n**Lemma 2.** We have $${TRUE}$$\n"
    assert project.check(project.write("a.md", text, r"let x \in (0,1)"), "--only", "Lemma 2", "--json").verdicts == [
        (3, "proved")
    ]
    assert "It has: Lemma 1, Lemma 2" in project.check("a.md", "--only", "Lemma 3").out


def test_since_lists_changed_verdicts_and_new_hypotheses(project):
    project.steps("a.md", TRUE, r"y \le 1")
    git("init", "-q"), git("add", "."), git("commit", "-qm", "Start")
    project.steps("a.md", FALSE, r"y \le 1", context="let x, y \\in (0,1)\nassume y \\le 1/2\n")
    since = project.check("a.md", "--since", "HEAD").out.partition("since HEAD:")[2]
    assert "a.md:1: proved → refuted" in since and "a.audit:2: new hypothesis" in since and "a.md:2" not in since
    assert project.check("a.md", "--since", "nonsense").status == 2


def test_annotations_point_at_the_line_and_keep_text_as_text(project, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    run = project.check(project.steps("a,b.md", TRUE, FALSE + r"\text{ <b>|</b> }"), "--github")
    (annotation,) = [line for line in run.out.splitlines() if line.startswith("::error")]
    assert annotation.startswith("::error file=a%2Cb.md,line=2,")
    assert "FAILED" in (summary := Path("summary.md").read_text()) and "<b>" not in summary


def test_a_witness_script_runs_on_its_own(project):
    project.check(project.steps("a.md", FALSE), "--scripts", "out")
    (script,) = Path("out").iterdir()
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout


def test_read_shows_the_bracketing_and_the_shapes(project):
    project.steps("a.md", r"u^\top u + 1 \ge x", context="let x \\in (0,1)\nlet u \\in \\mathbb{R}^3")
    assert "vector of size 3" in project.run("read", "a.md").out
    (formula,) = json.loads(project.run("read", "a.md", "--json").out)["documents"][0]["formulas"]
    assert (formula["line"], formula["display"], formula["parsed"], formula["role"]) == (1, False, True, "claim")


def test_watch_checks_again_after_a_save(project):
    path = project.steps("a.md", TRUE)
    command = [sys.executable, "-m", "audit", "check", "a.md", "--watch", "--quiet", "--no-repairs"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watcher:
        try:
            assert watcher.stdout.readline() == "passed: 1 proved\n"
            time.sleep(0.05)
            project.steps("b.md", FALSE).replace(path)
            assert watcher.stdout.readline().startswith("a.md:1: refuted")
        finally:
            watcher.kill()


def test_watch_gives_up_a_check_that_a_save_has_outdated(project, monkeypatch):
    path, search = project.steps("a.md", FALSE), engines.search

    def saving_meanwhile(*arguments):
        monkeypatch.setattr(engines, "search", search)
        time.sleep(2 * POLL_SECONDS)
        project.steps("b.md", TRUE).replace(path)
        return search(*arguments)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(engines, "search", saving_meanwhile)
    monkeypatch.setattr("audit.cli.checking.time", SimpleNamespace(sleep=interrupt))
    assert project.check("a.md", "--watch", "--quiet", "--no-cache").out == "passed: 1 proved\n"


def test_contradictory_conditions_prove_nothing(project):
    run = project.check(project.write("a.md", r"If $x > 2$, then $x^2 > 4$.", r"let x \in (0,1)"), "--json")
    assert run.verdicts == [(1, "unread")] and "nothing satisfies" in run.claims[0]["message"]


def test_steps_that_fail_for_one_reason_share_its_message(project):
    run = project.check(project.steps("a.md", r"z \le x", FALSE, r"z \le 2x"), "-q")
    first, second, reason, _ = run.out.splitlines()[-4:]
    assert (first, second) == (r"a.md:1: unread: z \le x", r"a.md:3: unread: z \le 2x")
    assert reason.startswith("    these 2: `z` is not declared")


def test_a_failing_link_over_several_lines_names_them_all(project):
    chain = "\n".join([r"\begin{align}", r"x^3 &\le x", r"\\ &\le x^2", r"\end{align}"])
    first, second, *_ = project.check(project.write("a.tex", chain, r"let x \in (0,1)")).out.splitlines()
    assert (first, second) == (r"a.tex:2: proved: x^3 \le x", r"a.tex:2: refuted: x \le x^2 [lines 2–3]")


def test_a_document_without_context_is_pointed_to_init(project):
    Path("my proof.md").write_text(r"Then $z^2 \ge 0$.")
    assert "proof-audit init 'my proof.md'" in project.check("my proof.md").out
    assert "init" not in project.check(project.steps("a.md", r"z \le x")).out
