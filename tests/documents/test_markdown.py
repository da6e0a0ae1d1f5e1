import pytest

from audit.reading.documents import Begin, Citation, Comment, End, Formula, Heading, Label, Prose, Reference, load


def read(text, name="note.md"):
    return load(name, contents={name: text}).pieces


def formulas(text, name="note.md"):
    return [("".join(p.text.string.split()), p.display) for p in read(text, name) if isinstance(p, Formula)]


def sketch(text, name="note.md"):
    """The structure in one line: blocks in brackets, headings as #, formulas as they are."""
    signs = {
        Begin: lambda piece: f"[{piece.kind}",
        End: lambda piece: "]",
        Heading: lambda piece: "#",
        Formula: lambda piece: piece.text.string,
    }
    return " ".join(signs[type(piece)](piece) for piece in read(text, name) if type(piece) in signs)


@pytest.mark.parametrize(
    "text",
    [
        "so\n$$\nx\n=\ny\n$$",
        "so\n\\[x=y\\]",
        "so \\\\[x=y\\\\]",
        "> $$\n> x =\n> y\n> $$",
        "- item\n\n    $$x=y$$",
        "```math\nx=y\n```",
        "```{math}\n:label: e\n\nx=y\n```",
        "$$x=y$$ (e)",
        "{{< katex display >}}x=y{{< /katex >}}",
        "{% math %}\nx=y\n{% endmath %}",
        "{{< math >}}\n$$x=y$$\n{{< /math >}}",
        "{{< katex >}}\n\nSo\n$$x=y$$",
        "<d-math block>x=y</d-math>",
        "\\begin{aligned}x=y\\end{aligned}",
        '<script type="math/tex; mode=display">x=y</script>',
        "$$\n\\begin{align}x=y\\end{align}\n$$ {#eq-e}",
        "\\begin{equation}x=y\\end{equation}",
        "$$\\newcommand{\\y}{y}$$\n\n$$x=\\y$$",
        "\\newcommand{\\y}{\ny}\n\n$$x=\\y$$",
        "---\nmath:\n  '\\y': 'y'\n---\n$$x=\\y$$",
    ],
)
def test_displays(text):
    assert formulas(text) == [("x=y", True)]


@pytest.mark.parametrize(
    "text", ["$x=y$", "a $ x=y $ b", r"\(x=y\)", "$`x=y`$", "{math}`x=y`", "let $$x=y$$ be", "it costs $10, so $x=y$"]
)
def test_inline_formulas(text):
    assert formulas(text) == [("x=y", False)]


def test_markdown_escapes_are_undone_but_a_relation_is_no_quote_mark():
    assert formulas("$a\\_i^\\* &lt; \\\\{b\\\\}$\n\n$$\na \\\\\\\n> b\n$$") == [
        (r"a_i^*<\{b\}", False),
        (r"a\\>b", True),
    ]


@pytest.mark.parametrize(
    "hidden",
    [
        "`$a`",
        "```sh\necho $a\n```\n",
        "````\n```\n$a\n````\n",
        "```{python}\na$b\n```\n",
        "words\n\n    echo $a\n\n",
        "<!-- $a$ -->",
        "<pre>$a</pre>",
        "{% highlight r %}a$b{% endhighlight %}",
        "---\ntitle: $a$\n---\n",
        "It costs $5, or $6.50 at 10% more, so",
        r"It costs \$a \[1\] and",
        "[link](http://a.b/$c)",
    ],
)
def test_what_is_no_formula(hidden):
    assert formulas(hidden + " $2x$") == [("2x", False)]


def test_plain_text_has_no_code():
    assert formulas("Then\n\n    \\(a\\) `and \\(b\\)`", "note.txt") == [("a", False), ("b", False)]


def test_words_lose_their_markup():
    (prose,) = read("By **the** _rule_ of [signs](a.md)&nbsp;and<br> snake_case")
    assert prose.text.string == "By the rule of signs and snake_case"


def test_labels_references_citations_and_context_lines():
    pieces = read("# A {#sec-a}\n\nSee @eq-b, {eq}`c`, \\eqref{d}, [@k, Lemma 3].\n<!-- audit: let x\n  let y -->")
    assert [piece.name for piece in pieces if isinstance(piece, Label | Reference)] == ["sec-a", "eq-b", "c", "d"]
    assert [(piece.keys, piece.note) for piece in pieces if isinstance(piece, Citation)] == [(("k",), "Lemma 3")]
    assert [(p.text.string, p.span.line) for p in pieces if isinstance(p, Comment)] == [("let x", 4), ("let y", 5)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**Theorem 1.** $a$\n*Proof.* $b$ ∎\n\n$c$", "[theorem a ] [proof b ] c"),
        ("**Lemma 2** (Gap) If $a$\n\n**Proof:** $b$ $\\square$ $c$", "[theorem a ] [proof b ] c"),
        ("## Theorem\n$a$\n## Proof\n### Part\n$b$\n## Next\n$c$", "[theorem a ] [proof # b ] # c"),
        ("Theorem 2 shows $a$.\n\nProof techniques vary.", "a"),
        (
            "Claim\n\n$a$\n\nStep 1: Go\n\n$b$\n\nStep 2. So $c=1$.\n\nRemarks\n\n$d$",
            "[theorem a ] [proof # b # c=1 ] [remark d ]",
        ),
        ("Proof. $a$\n\nRemark. $b$\n\nSo $c$. QED\n\n$d$", "[proof a [remark b c ] ] d"),
        ("Proof.\n\nStep 1\n\nLemma 3. $a$\n\nProof. $b$ ∎\n\nStep 2\n\n$c$", "[proof # [theorem a ] [proof b ] # c ]"),
        ("**Assumption 1.** $a$.\n\nMoreover $b$.\n\nNow $c$.", "[assumption a b ] c"),
        ("````{prf:lemma} Gap\n:label: g\n```{math}\na\n```\n````\n$b$", "[theorem a ] b"),
        ("::: {#thm-a}\n$a$\n:::\n::: {.proof}\n$b$\n:::\n::: {.callout-note}\n$c$\n:::", "[theorem a ] [proof b ] c"),
        ("> **Lemma.** $a$\n>\n> $b$\n\n$c$", "[theorem a b ] c"),
        ('<div class="lemma"><div>$a$</div> $b$</div> $c$', "[theorem a b ] c"),
        ("\\begin{lemma}$a$\\end{lemma} $b$", "[theorem a ] b"),
        ('!!! note "Theorem 1"\n\n    Then $a$', "[theorem a ]"),
        ("Title\n=====\n\n**定理 1** 设 $a$\n\n### 证明\n$b$", "# [theorem a ] [proof b ]"),
    ],
)
def test_structure(text, expected):
    assert sketch(text) == expected


def test_a_block_keeps_its_name_and_title_and_not_as_prose():
    begin, prose, _ = read("**Lemma 2.1 (A bound on $x$).** It holds.")
    assert (begin.name, begin.title, prose.text.string) == ("Lemma 2.1", "A bound on $x$", "It holds.")
    assert isinstance(prose, Prose)


def test_plain_text_has_a_title_unless_a_sentence_starts_there():
    assert sketch("On Sums\n\nWe have \\(a\\).\n\nReferences", "note.txt") == "# a #"
    assert sketch("We have\n\n\\[a\\]", "note.txt") == "a"


def test_an_unclosed_display_does_not_swallow_the_next():
    broken, whole = (p for p in read("So\n\n$$a \\le b\n\nThen we have\n\n$$c$$") if isinstance(p, Formula))
    assert "line 3 is never closed: add $$" in broken.problem
    assert (whole.text.string, whole.problem) == ("c", None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$$a = b +$$\n\n$$c$$", [r"a=b+\\c"]),
        ("$$a = b$$\n$$\\quad - c$$", [r"a=b\\\quad-c"]),
        ("so $a$=$b$ + $c$", ["a=b+c"]),
        ("so $a \\le b +$\n$c$", [r"a\leb+c"]),
        ("an $a$-$b$ path, $c =$ the rest $d$", ["a", "b", "c=", "d"]),
        ("$$a = b$$\n\n$$-c = d$$", ["a=b", "-c=d"]),
        ("$$a = b$$\n\nand\n\n$$+c$$", ["a=b", "+c"]),
        ("$$x \\in R_+$$\n\n$$c$$", [r"x\inR_+", "c"]),
    ],
)
def test_formulas_broken_at_a_sign_are_one(text, expected):
    assert [latex for latex, _ in formulas(text)] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\\[ \\|x\\| \\, y \\]", r"\|x\|\,y"),
        (r"\\[ \begin\{align\*\} x \end\{align\*\} \\]", "x"),
        (r"$$\begin{aligned} a \\|x| \end{aligned}$$", r"\begin{aligned}a\\|x|\end{aligned}"),
        ("$$x = y (\\#eq:one)$$", "x=y"),
        ("$$x <br> = y$$", "x=y"),
        ("```{=tex}\n\\begin{align}x\\end{align}\n```", "x"),
        ("````{r}\na$b\n```\n\n$$x$$", "x"),
        ("a & b \\\\[0.3cm]\n\n$$x$$", "x"),
    ],
)
def test_what_belongs_to_the_page_is_not_in_the_formula(text, expected):
    assert formulas(text) == [(expected, True)]


def test_a_callout_may_be_a_theorem():
    assert sketch("> [!lemma] Young\n> Then $a$.\n\n> [!NOTE] See $b$.\n\nSo $c$.") == "[theorem a ] b c"
