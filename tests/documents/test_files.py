"""Files as people save them, and as strangers send them."""

import random

import pytest

from audit.claims import InputError
from audit.reading.documents import Begin, End, Formula, Prose, files, load

CLEAN = "**Lemma 1.** Let $x > 0$. Then\n\n$$\nx + θ ≤ 1\n$$\n\n<!-- audit: let x -->\n- and so on\n"


def summary(path):
    return [(type(p), p.span.line, p.text.string if hasattr(p, "text") else "") for p in load(path).pieces]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", CLEAN.replace("\n", "\r\n")),
        ("a.md", CLEAN.replace("\n", "\r")),
        ("a.md", "\ufeff" + CLEAN),
        ("a.md", CLEAN.replace(" ", "\t")),
        ("a.md", CLEAN.replace(" ", "\u00a0")),
        ("a.md", CLEAN.replace("\n", "  \n")),
        ("A.MD", CLEAN),
    ],
)
def test_how_a_file_was_saved_makes_no_difference(tmp_path, name, text):
    (tmp_path / "clean.md").write_text(CLEAN, encoding="utf-8")
    (tmp_path / name).write_bytes(text.encode())
    assert summary(tmp_path / name) == summary(tmp_path / "clean.md")


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.md", "one\ndéjà".encode("latin-1"), "a.md:2: the file is not UTF-8"),
        ("a.md", "one".encode("utf-16"), "not UTF-8"),
        ("a.md", "one".encode("utf-16-le"), "not UTF-8"),
        ("a.md", b" \n", "empty"),
        ("a.md", None, "no such file"),
        ("a.pdf", b"%PDF\xff", "Give one of .tex"),
        ("a.md", b"a" * (files.MAX_BYTES + 1), "larger than"),
        ("a.tex", b"%" * (files.MAX_MARKS + 1), "signs of markup"),
    ],
    ids=range(8),
)
def test_unreadable_files(tmp_path, name, data, message):
    if data is not None:
        (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        load(tmp_path / name)


@pytest.mark.parametrize(
    "line", [r"\input{../other}", r"\input{link}", r"\input{ABSOLUTE}", "% audit: macros ../other.tex"]
)
def test_includes_stay_inside_the_project(tmp_path, line):
    (tmp_path / "other.tex").write_text("$x$")
    (tmp_path / "paper").mkdir()
    (tmp_path / "paper/link.tex").symlink_to(tmp_path / "other.tex")
    (tmp_path / "paper/a.tex").write_text(line.replace("ABSOLUTE", str(tmp_path / "other.tex")))
    with pytest.raises(InputError, match="outside the project's folder"):
        load(tmp_path / "paper/a.tex")
    (tmp_path / ".git").mkdir()
    assert len(load(tmp_path / "paper/a.tex").files) == 2


def test_include_cycles_and_bombs(tmp_path):
    with pytest.raises(InputError, match=r"a\.tex → b\.tex → a\.tex"):
        load("a.tex", contents={"a.tex": r"\input{b}", "b.tex": r"\input{a}"})
    for level in range(5):
        (tmp_path / f"{level}.tex").write_text(rf"\input{{{level + 1}}}" * 10)
    (tmp_path / "5.tex").write_text("x")
    with pytest.raises(InputError, match="more than 2,000 includes"):
        load(tmp_path / "0.tex")


@pytest.mark.parametrize(
    "text",
    [
        r"\def\a{\a}\a",
        r"\def\a#1{\a{#1#1}}\a{x}",
        r"\def\a{\edef\b{\a}}\a",
        r"\def\a{\csname\a\endcsname}\a",
        r"\expandafter" * 1000,
        r"\begin{proof}" * 100,
        r"\footnote{" * 100 + "}" * 100,
    ],
    ids=range(7),
)
def test_runaways_are_refused(text):
    with pytest.raises(InputError, match=r"a\.tex:1: .*(does not end within|nested more than)"):
        load("a.tex", contents={"a.tex": text})


def test_a_formula_nested_too_deeply_is_marked():
    (formula,) = load("a.md", contents={"a.md": "$" + "{" * 5000 + "x" + "}" * 5000 + "$"}).pieces
    assert "nested more than" in formula.problem


FRAGMENTS = r"""$ $ $$ \( \) \[ \] { { } } [ ] x x=1 \a \a \b #1 ## % & \\ \ ~ * ** _ ` ``` :::
> - | : --- <!-- --> ∎ é 1 ( ) .
\def \def\a \newcommand \newcommand{\b}[1] \let \edef \newenvironment \NewDocumentCommand \DeclarePairedDelimiter \newif
\ifx \iffalse \else \fi \csname \endcsname \expandafter \foreach in \frac \ensuremath \input \usepackage \gls \" \verb
\begin \end \begin{proof} \end{proof} \begin{align} \end{align} \begin{alignat} \begin{document} \section \item \label
\cite \footnote \newtheorem \newglossaryentry \documentclass \qed audit: %audit: macros Proof. Claim Theorem Step
{math} {prf:lemma} {#thm-a} :label: [@k] !!! # ## <pre> {{<include >}}""".split()  # noqa: SIM905


def fuzz(seed):
    """Any text gives an InputError, or nested blocks and pieces that lie in the file."""
    draw = random.Random(seed)
    name = draw.choice(["a.tex", "a.tex", "a.md", "a.txt"])
    words = draw.sample(FRAGMENTS, draw.randint(2, 25))
    text = "".join(draw.choice(words) + draw.choice(["", "", " ", "\n", "\n\n"]) for _ in range(draw.randint(1, 40)))
    try:
        pieces = load(name, contents={name: text}).pieces
    except InputError as error:
        assert error.fix
        return False
    blocks = []
    for piece in pieces:
        assert 0 <= piece.span.start <= piece.span.end <= len(text)
        if isinstance(piece, Begin):
            blocks.append(piece.kind)
        elif isinstance(piece, End):
            assert blocks.pop() == piece.kind
        elif isinstance(piece, Prose | Formula):
            assert piece.text.string and "\0" not in piece.text.string
    assert not blocks
    return True


def test_fuzzed_text_never_breaks_the_reader():
    assert sum(map(fuzz, range(1500))) > 750
