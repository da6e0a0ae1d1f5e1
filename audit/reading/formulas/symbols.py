"""The vocabulary: which spellings mean the same, and what part each sign plays in the grammar."""

import unicodedata


def _synonyms(table: str) -> dict[str, str]:
    """Each group, ended by `;;` or a line break, is a canonical spelling and then its synonyms."""
    groups = [group.split() for line in table.splitlines() for group in line.split(";;")]
    return {word: group[0] for group in groups for word in group[1:]}


SYNONYMS = _synonyms(r"""
    \le \leq \leqslant \leqq ≤ ⩽ ≦ <= ;; \ge \geq \geqslant \geqq ≥ ⩾ ≧ >= ;; < \lt \lneq ;; > \gt \gneq
    \ne \neq ≠ ;; := \coloneqq \coloneq \triangleq \defeq \eqdef \doteq \colonequals ≔ ≜ ≝ ;; =: \eqqcolon ≕
    \in ∈ ;; \notin ∉ ;; \ni ∋ ;; \subset \subseteq ⊂ ⊆ ;; \supset \supseteq ⊃ ⊇ ;; \equiv ≡ ;; \sim ∼
    \preceq \preccurlyeq ⪯ ≼ ;; \succeq \succcurlyeq ⪰ ≽ ;; \prec ≺ ;; \succ ≻ ;; \approx \simeq \cong \thickapprox ≈
    \lesssim \lessapprox ≲ ;; \gtrsim \gtrapprox ≳ ;; \asymp ≍ ;; \ll ≪ ;; \gg ≫ ;; \propto ∝ ;; \perp \bot ⊥
    \to \rightarrow \longrightarrow → ;; \gets \leftarrow \longleftarrow ← ;; \mapsto \longmapsto ↦
    \implies \Rightarrow \Longrightarrow \therefore ⇒ ⟹ ;; \impliedby \Leftarrow \Longleftarrow ⇐
    \iff \Leftrightarrow \Longleftrightarrow \leftrightarrow \longleftrightarrow ⇔ ⟺
    \wedge \land ∧ ;; \vee \lor ∨ ;; \neg \lnot ¬ ;; \forall ∀ ;; \exists \exist ∃
    - − – ;; \pm ± ;; \cdot \cdotp \centerdot · ⋅ ;; \times × ;; / \div \slash ÷ ∕ ;; * \ast \star ∗ ⋆ ;; \circ ∘
    \cup ∪ ;; \cap ∩ ;; \setminus \backslash \smallsetminus ∖ ;; \otimes ⊗ ;; \odot ⊙ ;; \oplus ⊕ ;; \bmod \mod
    \dots \ldots \cdots \dotsc \dotsb \dotsm \dotso \hdots \vdots \ddots ... … ⋯ ;; : \colon ： ;; , ， ;; . 。
    | \vert ∣ ;; \| \Vert \parallel ‖ ∥ ;; ' \prime ′ ’ ;; \top \intercal \transpose ⊤ ᵀ ⊺ ;; \dagger \dag †
    ( \lparen \lgroup （ ;; ) \rparen \rgroup ） ;; [ \lbrack ;; ] \rbrack ;; \{ \lbrace ;; \} \rbrace ;; _ \sb ;; ^ \sp
    \langle ⟨ 〈 ;; \rangle ⟩ 〉 ;; \lfloor ⌊ ;; \rfloor ⌋ ;; \lceil ⌈ ;; \rceil ⌉ ;; \llbracket ⟦ ;; \rrbracket ⟧
    \sum ∑ ;; \prod ∏ ;; \int \intop ∫ ;; \sqrt √ ;; \infty \infin ∞ ;; \nabla ∇ ;; \partial ∂ ;; \ell ℓ
    \emptyset \varnothing \empty ∅ ;; \frac \tfrac \dfrac \cfrac \nicefrac \sfrac ;; \binom \tbinom \dbinom
    \hat \widehat ;; \tilde \widetilde ;; \bar \overline \widebar ;; \check \widecheck ;; \vec \overrightarrow
    \underline \ubar \underbar ;; \mathbf \boldsymbol \bm \pmb \bold \mathbfit \symbf \boldmath ;; \mathcal \EuScript
    \mathbb \mathbbm \mathds \Bbb \mathbbold \mathbbmss ;; \log \ln ;; \\ \cr \newline ;; \quad \qquad \hfill
    \mathrm \operatorname \operatornamewithlimits \mathsf \mathtt \mathit \mathup \mathnormal \mathsc
    \text \textrm \textnormal \textup \textsf \texttt \textit \textsc \textsl \emph \mbox \hbox \textbf
    \overset \stackrel ;; \intertext \shortintertext ;; \epsilon ϵ ;; \varepsilon ε ;; \phi ϕ ;; \varphi φ ;; \mu µ
""")

# Macros of common packages, and abbreviations that documents use without a definition we can see.
ABBREVIATIONS = {
    **{rf"\{letter}": rf"\mathbb{{{letter}}}" for letter in "RNZQEP"},
    r"\Pr": r"\mathbb{P}",
    r"\nleq": r"\not\le",
    r"\ngeq": r"\not\ge",
    r"\dd": "d",
    "½": r"\frac12",
    "¼": r"\frac14",
}
FENCES = {
    r"\norm": (r"\|", r"\|"),
    r"\abs": ("|", "|"),
    r"\ceil": (r"\lceil", r"\rceil"),
    r"\floor": (r"\lfloor", r"\rfloor"),
    r"\pod": ("(", ")"),
}
SIDED_BARS = {
    r"\lvert": ("|", "OPEN"),
    r"\rvert": ("|", "CLOSE"),
    r"\lVert": (r"\|", "OPEN"),
    r"\rVert": (r"\|", "CLOSE"),
}

FUNCTIONS = {
    *["log", "lg", "exp", "det", "sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh", "coth", "arcsin", "arccos", "arctan", "dim", "ker", "deg", "gcd"],
    *["tr", "diag", "rank", "sign", "Var", "Cov", "logdet", "erf", "span", "dom", "vol"],
}
OPERATORS = {
    *["sum", "prod", "int", "iint", "iiint", "oint", "max", "min", "sup", "inf", "argmax", "argmin", "lim", "limsup", "liminf", "esssup"],
    *["bigcup", "bigcap", "bigoplus", "bigotimes", "bigwedge", "bigvee", "bigsqcup"],
}
WORD_SYNONYMS = _synonyms("""
    tr Tr trace Trace ;; log ln Log ;; Var var ;; Cov cov ;; sign sgn ;; det Det ;; diag Diag ;; rank Rank
    argmax Argmax argsup ;; argmin Argmin arginf ;; min minimize minimise ;; max maximize maximise
""")

KINDS = {
    text: kind
    for kind, texts in {
        "REL": r"""= := =: \le < \ge > \ne \in \notin \ni \subset \supset \subsetneq \supsetneq \preceq \succeq \prec
            \succ \sim \to \gets \mapsto \approx \lesssim \gtrsim \asymp \ll \gg \propto \equiv \perp \uparrow
            \downarrow \nearrow \searrow \rightsquigarrow \gtrless \lessgtr \sqsubseteq \nsubseteq""",
        "LOGIC": r"\implies \impliedby \iff",
        "QUANT": r"\forall \exists \nexists \neg",
        "SIGN": r"+ - \pm \mp",
        "ADD": r"\cup \cap \setminus \oplus \sqcup \uplus \wedge \vee \bmod",
        "MUL": r"\cdot \times / * \circ \otimes \odot \bullet",
        "OPEN": r"( [ \{ \langle \lfloor \lceil \llbracket",
        "CLOSE": r") ] \} \rangle \rfloor \rceil \rrbracket",
        "BAR": r"| \|",
        "SEP": r": ; \mid",
        "COMMA": ",",
        "STOP": ". ?",
        "POSTFIX": r"! \%",
        "MARK": r"' \top \dagger",
        "DOTS": r"\dots",
        "ROW": r"\\",
        "AMP": "&",
        "GAP": r"\quad",
        "SCRIPT": "_ ^",
    }.items()
    for text in texts.split()
}

ACCENTS = set([r"\hat", r"\tilde", r"\bar", r"\check", r"\dot", r"\ddot", r"\vec", r"\underline", r"\breve", r"\acute", r"\grave", r"\mathring"])
FONTS = set([r"\mathbf", r"\mathcal", r"\mathbb", r"\mathrm", r"\mathscr", r"\mathfrak"])
FONT_SWITCHES = {r"\rm": r"\mathrm", r"\sf": r"\mathrm", r"\tt": r"\mathrm", r"\it": r"\mathrm", r"\sc": r"\mathrm"}
FONT_SWITCHES |= {r"\bf": r"\mathbf", r"\cal": r"\mathcal"}
SIZES = {rf"\{size}{side}" for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r", "m")}
SIZES |= {r"\left", r"\right", r"\middle", r"\mleft", r"\mright"}
SILENT = {
    *[r"\,", r"\;", r"\:", r"\!", r"\>", r"\/", r"\-", r"~", r"\space", r"\thinspace", r"\medspace", r"\thickspace", r"\enspace", r"\enskip", r"\negthinspace", r"\negmedspace", r"\negthickspace", r"\nobreakspace", r"\displaystyle", r"\textstyle", r"\scriptstyle", r"\scriptscriptstyle", r"\limits", r"\nolimits", r"\nonumber", r"\notag", r"\allowbreak", r"\nobreak", r"\displaybreak", r"\relax", r"\xspace", r"\protect", r"\qedhere", r"\qed", r"\blacksquare", r"\square", r"\Box", r"\strut", r"\mathstrut", r"\small", r"\footnotesize", r"\scriptsize", r"\tiny", r"\normalsize", r"\large", r"\Large", r"\normalfont", r"\upshape", r"\hline", r"\centering", r"\noindent", r"\MoveEqLeft", r"\allowdisplaybreaks", r"\checkmark", r"\begingroup", r"\endgroup", r"\hfil", r"\leavevmode", r"\unskip", r"$"],
    "\\ ",
}
# Commands whose first argument prints nothing, and commands that print their argument as it is.
HIDDEN = set([r"\phantom", r"\hphantom", r"\vphantom", r"\color", r"\textcolor", r"\colorbox", r"\vspace", r"\raisebox", r"\scalebox", r"\href"])
HIDDEN |= set([r"\mspace", r"\noalign", r"\footnote", r"\index", r"\glsadd", r"\hyperlink", r"\hypertarget", r"\class", r"\cssId", r"\style"])
TRANSPARENT = set(
    [r"\mathop", r"\mathrel", r"\mathbin", r"\mathord", r"\mathopen", r"\mathclose", r"\mathinner", r"\mathpunct", r"\boxed", r"\smash"]
)
TRANSPARENT |= set([r"\ensuremath", r"\mathclap", r"\mathllap", r"\mathrlap", r"\lefteqn", r"\shoveleft", r"\shoveright", r"\cancel", r"\fbox"])
LAYOUTS = set(
    ["equation", "align", "aligned", "alignat", "alignedat", "flalign", "eqnarray", "IEEEeqnarray", "gather", "gathered", "multline", "multlined", "split", "displaymath", "math", "subequations", "dmath"]
)

_FONT_WORDS = {"DOUBLE-STRUCK": r"\mathbb", "SCRIPT": r"\mathcal", "FRAKTUR": r"\mathfrak", "BOLD": r"\mathbf"}
COMBINING = {"\u0302": r"\hat", "\u0303": r"\tilde", "\u0304": r"\bar", "\u0305": r"\bar", "\u0307": r"\dot"}


def latex_of_letter(character: str) -> str | None:
    """The LaTeX for a Unicode letter of mathematics (θ, ℝ, 𝒜, Õ), or None for any other character."""
    base, *marks = unicodedata.normalize("NFD", character)
    if marks:
        return f"{COMBINING[marks[0]]}{{{base}}}" if marks[0] in COMBINING else None
    plain = unicodedata.normalize("NFKC", character)
    if len(plain) != 1:
        return None
    words = unicodedata.name(plain, "").replace("LAMDA", "LAMBDA").split()
    if words[:1] == ["GREEK"] and len(words) == 4:
        plain = "\\" + (words[3].lower() if words[1] == "SMALL" else words[3].capitalize())
    elif not plain.isascii():
        return None
    font = next((font for word, font in _FONT_WORDS.items() if word in unicodedata.name(character, "")), None)
    return f"{font}{{{plain}}}" if font else plain
