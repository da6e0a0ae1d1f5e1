import pytest

from audit.claims import InputError
from audit.reading.documents import Begin, Citation, Comment, Formula, Label, Prose, Reference, load, read_file


def read(text):
    return load("paper.tex", contents={"paper.tex": text})


def only(kind, source):
    return [piece for piece in source.pieces if isinstance(piece, kind)]


def formulas(text):
    return ["".join(formula.text.string.split()) for formula in only(Formula, read(text))]


@pytest.mark.parametrize(
    ("preamble", "use", "meaning"),
    [
        (r"\newcommand{\nm}[1]{\|#1\|}", r"\nm{\nm x}", r"\|\|x\|\|"),
        (r"\newcommand*\p[2][2]{#2^{#1}}", r"\p{x}+\p[3]y", "x^{2}+y^{3}"),
        (r"\def\pair#1#2{(#1,#2)}", r"\pair a{bc}", "(a,bc)"),
        (r"\def\upto#1..#2;{[#1,#2]}", r"\upto 1..n;", "[1,n]"),
        (r"\def\{{\symbol{`\{}}", r"\{x\}", r"\{x\}"),
        (r"\def\a{1}\let\b\a\def\a{2}", r"\a<\b", "2<1"),
        (r"\let\old\log\renewcommand{\log}[1]{\old(#1)}", r"\log x", r"\log(x)"),
        (r"\def\n{\@ifstar\n@a\n@b}\def\n@a#1{[#1]}\def\n@b#1{|#1|}", r"\n*x+\n{y}", "[x]+|y|"),
        (r"\renewcommand\small{\@setfontsize\small\@ixpt\@xpt}\small", "x", "x"),
        (r"\newcommand{\a}{1}\providecommand{\a}{2}", r"\a", "1"),
        (r"\DeclareMathOperator*{\amax}{arg\,max}", r"\amax_x", r"\operatorname*{arg\,max}_x"),
        (r"\DeclareMathOperator{\E}{\mathbb{E}}", r"\E X", r"\mathbb{E}X"),
        (r"\DeclarePairedDelimiter\abs{|}{|}", r"\abs*{x}\abs[\big]{y}", r"\left|x\right|\left|y\right|"),
        (r"\DeclarePairedDelimiterX{\ip}[2]{(}{)}{#1,#2}", r"\ip{x}{y}", r"\left(x,y\right)"),
        (r"\NewDocumentCommand\n{m o}{|#1|\IfValueT{#2}{_{#2}}}", r"\n{x}+\n{y}[p]", "|x|+|y|_{p}"),
        (r"\newcommand\f[1]{f\ifthenelse{\equal{#1}{}}{}{(#1)}}", r"\f{}=\f{x}", "f=f(x)"),
        (r"\newcommand\f[1]{f\ifx\relax#1\relax\else_{#1}\fi}", r"\f{}=\f{x}", "f=f_{x}"),
        (r"\newcommand\R{\ensuremath{\mathbb{R}}\xspace}", r"\R^d", r"\mathbb{R}^d"),
        (r"\newcommand\e{\ensuremath{e}}", r"\text{if \e}", r"\text{if$e$}"),
        (r"\def\({\left(}\def\){\right)}", r"\(x\)", r"\left(x\right)"),
        (r"\newcommand\n{n+1}", r"\frac\n2+\sqrt\n", r"\frac{n+1}{2}+\sqrt{n+1}"),
        (r"\newcommand\new[1]{\textcolor{red}{#1}}", r"\new{x}", "x"),
        (r"\newcommand\eqdef{\ooalign{=\cr.}}", r"x\eqdef1", r"x\eqdef1"),
        (r"\newglossaryentry{g}{name={\ensuremath{\gamma}},nonumberlist,sort=g}", r"\gls{g}", r"\gamma"),
        (r"\def\x{a}\edef\x{\x b}", r"\x", "ab"),
        (
            r"\def\each#1{\ifx\each#1\else\one{#1}\expandafter\each\fi}"
            r"\def\one#1{\expandafter\def\csname c#1\endcsname{\mathcal{#1}}}\each ABC\each",
            r"\cA\cC",
            r"\mathcal{A}\mathcal{C}",
        ),
        (
            r"\foreach \x in {A,...,Z}{\expandafter\xdef\csname b\x\endcsname{\noexpand\mathbf{\x}}}",
            r"\bA\bQ",
            r"\mathbf{A}\mathbf{Q}",
        ),
    ],
)
def test_macros_expand_as_tex_expands_them(preamble, use, meaning):
    assert formulas(f"{preamble}\n${use}$") == [meaning]


def test_a_letter_does_not_join_the_command_before_it():
    assert only(Formula, read(r"\def\s#1{\alpha#1}$\s{x}$"))[0].text.string == r"\alpha x"


def test_a_redefinition_ends_with_its_group():
    text = r"\def\c{1}\begin{proof}\renewcommand\c{2}$\c$\end{proof}$\c$ {\def\c{3}$\c$}$\c$ {\gdef\c{4}}$\c$"
    assert formulas(text) == ["2", "1", "3", "1", "4"]


def test_arguments_keep_their_lines_and_bodies_point_at_the_call():
    (formula,) = only(Formula, read("\\def\\al#1{\\begin{align*}#1\\end{align*}}\\def\\b{\\beta}\n\\al{a\n&\\le\n\\b}"))
    at = formula.text.string.index
    assert (formula.environment, formula.span.line, formula.span.end_line) == ("align*", 2, 4)
    assert formula.text.locate(at(r"\le"), at(r"\le") + 3).line == 3
    assert formula.text.written(at(r"\beta"), at(r"\beta") + 5) == r"\b"


@pytest.mark.parametrize(
    "text",
    [
        r"\[x<y\]",
        "$$x<y$$",
        r"\begin {equation}x<y\label{e}\end{equation}",
        r"\begin{alignat*}{2}x<y\end{alignat*}",
        r"\def\be{\begin{eqnarray}}\def\ee{\end{eqnarray}}\be x<y \ee",
        r"\newenvironment{eq}{\equation}{\endequation}\begin{eq}x<y\end{eq}",
        r"\def\[#1\]{\begin{align}#1\end{align}}\[x<y\]",
        r"\[\resizebox{\linewidth}{!}{$x<y$}\]",
        r"\NewEnviron{eq}{\[\BODY\]}\begin{eq}x<y\end{eq}",
        "\\[x % z\n<y \\qedhere\\]",
    ],
)
def test_displays(text):
    assert formulas(text) == ["x<y"]
    assert only(Formula, read(text))[0].display


def test_dollars_next_to_each_other_and_inside_text():
    assert formulas(r"$a$$b$ costs \$3, $c \text{ if $d$}$") == ["a", "b", r"c\text{if$d$}"]


@pytest.mark.parametrize(
    "hidden",
    [
        "% $a$\n",
        r"\verb|$%|",
        r"\url{http://a.b/%24$}",
        r"\begin{lstlisting}echo $a {\end{lstlisting}",
        r"\lstnewenvironment{code}{}{}\begin{code}$\end{code}",
        r"\iffalse $a$ \ifnum1=1 $b \iff c$\fi \fi",
        r"\newif\iflong\longtrue\iflong\else $a$\fi",
        r"\documentclass{article}\title{$a$}$b$\begin{document}",
    ],
)
def test_what_is_not_typeset_is_not_read(hidden):
    assert formulas(hidden + " $x$") == ["x"]


def test_both_branches_of_an_unknown_conditional_are_read():
    assert formulas(r"\ifarxiv $a$ \else $b$ \fi") == ["a", "b"]


def test_blocks_labels_references_and_citations():
    source = read(
        r"\newtheorem{key}[theorem]{Lemma}\begin{key}[Gap, \cite[Thm.~2]{k}]\label{l}A\end{key}"
        r"\begin{proof}[Proof of \cref{l}]By \eqref{e}.\end{proof}"
    )
    assert [(b.kind, b.name, b.refers_to) for b in only(Begin, source)] == [
        ("theorem", "Lemma", ()),
        ("proof", "Proof", ("l",)),
    ]
    assert [(c.keys, c.note) for c in only(Citation, source)] == [(("k",), "Thm. 2")]
    assert [piece.name for piece in only(Label | Reference, source)] == ["l", "e"]


def test_a_section_can_name_what_its_proof_proves():
    source = read(r"\section{Proof of Theorem~\ref{t}}\begin{proof}$x$\end{proof}\section{More}")
    assert [(begin.kind, begin.refers_to) for begin in only(Begin, source)] == [("proof", ("t",))]


def test_prose_loses_its_markup_and_footnotes_wait():
    source = read("By \\emph{H\\\"older}'s\\footnote{Or not.}~rule,\\vspace{2pt}\n  done.")
    assert [piece.text.string for piece in only(Prose, source)] == ["By Hölder's rule, done.", "Or not."]


def test_context_lines_survive_the_preamble_and_formulas():
    source = read(
        "\\documentclass{article}\\def\\R{\\mathbb{R}}\n% audit: let x \\in \\R\n\\begin{document}\n"
        "\\[ x % audit: skip hard\n > 0\\]\n\\end{document} $y$"
    )
    first, second, formula = only(Comment | Formula, source)
    assert (source.expand(first.text).string, first.span.line) == (r"let x \in \mathbb{R}", 2)
    assert (second.text.string, formula.text.string.split()) == ("skip hard", ["x", ">", "0"])


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("a\n\\[ \\frac{a}{b\n\\le c \\]", 2, "{ on line 2 is never closed: add }"),
        ("\\def\\n#1{|#1|}\n$\\n{a \\le c$", 2, "add }"),
        ("a\n$a} \\le c$", 2, "closes nothing"),
        ("a\n\\[ a \\le c\n\nmore", 2, r"add \]"),
        ("a\n\\begin{align} a \\le c\n\nmore", 2, r"add \end{align}"),
        ("a\nso $a \\le c and $b$ too\n\nmore", 2, "add $"),
        ("a\n\\input{absent}", 2, "absent was not found"),
    ],
)
def test_a_broken_formula_is_reported_and_the_next_is_still_read(text, line, words):
    *broken, last = only(Formula, read(text + "\n\n\\[z\\]"))
    assert broken and all(words in formula.problem for formula in broken)
    assert (broken[0].span.line, last.text.string, last.problem) == (line, "z", None)


@pytest.mark.parametrize(
    "text", [r"\begin{proof} a", r"\newcommand{\a}{b", r"\begin{verbatim}", r"\iffalse", r"\section{a"]
)
def test_broken_structure_is_an_error_with_its_line(text):
    with pytest.raises(InputError, match=r"paper\.tex:2: .*never closed\. Add"):
        read("one\n" + text)


def test_a_style_file_that_is_beyond_us_still_gives_its_macros():
    contents = {"paper.tex": r"\usepackage{venue}$\one$", "venue.sty": r"\def\x{\x}\x \def\one{1}"}
    source = load("paper.tex", contents=contents)
    assert [formula.text.string for formula in only(Formula, source)] == ["1"]
    assert [span.file for span, _ in source.warnings] == ["venue.sty"]


def test_includes_and_local_styles(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "mine.sty").write_text(r"\newcommand\one{1}")
    (tmp_path / "extra.tex").write_text(r"\newcommand\two{2} $ignored$")
    (tmp_path / "parts/a.tex").write_text("\n\n$\\one<\\two$ \\input parts/b \\endinput $no$")
    (tmp_path / "parts/b.tex").write_text(r"\documentclass{subfiles}\begin{document}$b$\end{document}")
    main = tmp_path / "main.tex"
    main.write_text("\\usepackage{amsmath,mine}\n% audit: macros extra.tex\n$a$\\include{parts/a}$c$")
    found = [(f.text.string, read_file(f.span.file).name[-5:], f.span.line) for f in only(Formula, load(main))]
    assert found == [("a", "n.tex", 3), ("1<2", "a.tex", 3), ("b", "b.tex", 1), ("c", "n.tex", 3)]
    assert only(Formula, load(main, contents={tmp_path / "parts/a.tex": "$z$"}))[1].text.string == "z"


@pytest.mark.parametrize(
    "text",
    [
        r"\def\notes{0}\ifnum\notes=1 $no$\else $yes$\fi",
        r"\ifnum 2>1 $yes$\else $no$\fi",
        r"\def\blind{1}\if1\blind $yes$\else $no$\fi",
        "\\if0\nsome $no$\n\\fi $yes$",
        r"\def\f#1{\if\relax\detokenize{#1}\relax yes\else no\fi}$\f{}$",
        r"\newtoggle{long}\toggletrue{long}\iftoggle{long}{$yes$}{$no$}",
        r"\newboolean{long}\setboolean{long}{false}\ifthenelse{\boolean{long}}{$no$}{$yes$}",
        r"\def\v{a}\ifthenelse{\equal{\v}{a}}{$yes$}{$no$}",
        r"$\only<2->{yes}\pause$",
        r"\cmd{\title} and \string\section $yes$",
    ],
)
def test_only_the_text_that_is_printed_is_read(text):
    assert formulas(text) == ["yes"]


def test_a_test_that_cannot_be_decided_keeps_both_branches():
    assert formulas(r"\ifnum\value{page}=1 $a$\else $b$\fi") == ["a", "b"]


def test_a_subfile_takes_the_preamble_of_its_main_file():
    part = r"\documentclass[main]{subfiles}\begin{document}$\x$\end{document}"
    main = "\\def\\x{y}\n\\begin{document}\\subfile{part}\\end{document}"
    for name in ("part.tex", "main.tex"):
        (formula,) = only(Formula, load(name, contents={"part.tex": part, "main.tex": main}))
        assert formula.text.string == "y"


def test_a_package_outside_the_project_is_left_out_with_a_warning(tmp_path):
    (tmp_path / "style.sty").write_text(r"\def\x{y}")
    (tmp_path / "paper").mkdir()
    (tmp_path / "paper/a.tex").write_text(r"\usepackage{../style}$\x$")
    source = load(tmp_path / "paper/a.tex")
    assert only(Formula, source)[0].text.string == r"\x"
    assert "outside the project's folder" in source.warnings[0][1]


def test_displays_under_other_names():
    small = r"\newenvironment{t}{\csname align*\endcsname}{\endalign}\begin{t}a=b\end{t}"
    cases = r"\begin{numcases}{f=}1&x\end{numcases}"
    assert formulas(small + cases) == ["a=b", r"f=\begin{cases}1&x\end{cases}"]
