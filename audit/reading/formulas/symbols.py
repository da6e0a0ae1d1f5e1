"""The vocabulary: which spellings mean the same, and what part each sign plays in the grammar."""

import unicodedata


def _words(text: str) -> set[str]:
    return set(text.split())


def _synonyms(table: str) -> dict[str, str]:
    """Each group, ended by `;;` or a line break, is a canonical spelling and then its synonyms."""
    groups = [group.split() for line in table.splitlines() for group in line.split(";;")]
    return {word: group[0] for group in groups for word in group[1:]}


SYNONYMS = _synonyms(r"""
    \le \leq \leqslant \leqq ≤ ⩽ ≦ <= ;; \ge \geq \geqslant \geqq ≥ ⩾ ≧ >= ;; < \lt \lneq ;; > \gt \gneq
    \ne \neq ≠ != ;; := \coloneqq \coloneq \triangleq \defeq \eqdef \doteq \colonequals ≔ ≜ ≝ ;; =: \eqqcolon ≕
    \in ∈ ;; \notin ∉ ;; \ni ∋ ;; \subset \subseteq ⊂ ⊆ ;; \supset \supseteq ⊃ ⊇ ;; \equiv ≡ ;; \sim \thicksim ∼
    \preceq \preccurlyeq ⪯ ≼ ;; \succeq \succcurlyeq ⪰ ≽ ;; \prec ≺ ;; \succ ≻ ;; \approx \simeq \cong \thickapprox ≈
    \lesssim \lessapprox ≲ ;; \gtrsim \gtrapprox ≳ ;; \asymp ≍ ;; \ll ≪ ;; \gg ≫ ;; \propto ∝ ;; \perp \bot ⊥
    \to \rightarrow \longrightarrow → ;; \gets \leftarrow \longleftarrow ← ;; \mapsto \longmapsto ↦
    \implies \Rightarrow \Longrightarrow \therefore ⇒ ⟹ ;; \impliedby \Leftarrow \Longleftarrow ⇐
    \iff \Leftrightarrow \Longleftrightarrow \leftrightarrow \longleftrightarrow ⇔ ⟺
    \wedge \land ∧ ;; \vee \lor ∨ ;; \neg \lnot ¬ ;; \forall ∀ ;; \exists \exist ∃
    - − – ;; \pm ± ;; \cdot \cdotp \centerdot · ⋅ ;; \times × ;; / \div \slash ÷ ∕ ;; * \ast \star ∗ ⋆ ;; \circ ∘
    \cup ∪ ;; \cap ∩ ;; \setminus \backslash \smallsetminus ∖ ;; \otimes ⊗ ;; \odot ⊙ ;; \oplus ⊕ ;; \bmod \mod
    \dots \ldots \cdots \dotsc \dotsb \dotsm \dotso \dotsi \hdots \vdots \ddots ... … ⋯
    : \colon \vcentcolon ： ;; , ， ;; . 。
    | \vert ∣ ;; \| \Vert \parallel ‖ ∥ ;; ' \prime ′ ’ ;; \top \intercal \transpose ⊤ ᵀ ⊺
    \dagger \dag †
    ( \lparen \lgroup （ ;; ) \rparen \rgroup ） ;; [ \lbrack ;; ] \rbrack ;; \{ \lbrace ;; \} \rbrace
    \langle ⟨ 〈 ;; \rangle ⟩ 〉 ;; \lfloor ⌊ ;; \rfloor ⌋ ;; \lceil ⌈ ;; \rceil ⌉ ;; \llbracket ⟦ ;; \rrbracket ⟧
    \sum ∑ ;; \prod ∏ ;; \int \intop ∫ ;; \sqrt √ ;; \infty \infin ∞ ;; \nabla ∇ ;; \partial ∂ ;; \ell ℓ
    \emptyset \varnothing \empty ∅ ;; \frac \tfrac \dfrac \cfrac \nicefrac \sfrac ;; \binom \tbinom \dbinom
    \hat \widehat ;; \tilde \widetilde ;; \bar \overline \widebar ;; \check \widecheck ;; \vec \overrightarrow
    \underline \ubar \underbar ;; \mathbf \boldsymbol \bm \pmb \bold \mathbfit \symbf \boldmath ;; \mathcal \EuScript
    \mathbb \mathbbm \mathds \Bbb \mathbbold \mathbbmss ;; \log \ln ;; \\ \cr \newline ;; \quad \qquad \hfill
    \mathrm \operatorname \operatornamewithlimits \mathsf \mathtt \mathit \mathup \mathnormal \mathsc
    \text \textrm \textnormal \textup \textsf \texttt \textit \textsc \textsl \emph \mbox \hbox \textbf
    \hat \Hat ;; \tilde \Tilde ;; \bar \Bar ;; \vec \Vec ;; \dot \Dot ;; \limsup \varlimsup ;; \liminf \varliminf
    \perp \indep \independent \Perp \upmodels ⫫ ;; \lesssim \precsim \alt ;; \gtrsim \succsim \agt ;; \mid \given
    < \lneqq \lvertneqq ;; > \gneqq \gvertneqq ;; \mathrm \symup ;; \eqno \leqno ;; \multicolumn \IEEEeqnarraymulticol
    \overset \stackrel \accentset ;; \intertext \shortintertext
    \epsilon ϵ ;; \varepsilon ε ;; \phi ϕ ;; \varphi φ ;; \mu µ
""")

# Macros of common packages, and abbreviations that documents use without a definition we can see.
ABBREVIATIONS = {
    **{rf"\{letter}": rf"\mathbb{{{letter}}}" for letter in "RNZQEP"},
    r"\Pr": r"\mathbb{P}",
    r"\nleq": r"\not\le",
    r"\ngeq": r"\not\ge",
    r"\nless": r"\not<",
    r"\ngtr": r"\not>",
    r"\nsim": r"\not\sim",
    r"\nrightarrow": r"\not\to",
    r"\dd": "d",
    r"\dif": "d",
    "½": r"\frac12",
    "¼": r"\frac14",
}
FENCES = {
    r"\norm": (r"\|", r"\|"),
    r"\abs": ("|", "|"),
    r"\ceil": (r"\lceil", r"\rceil"),
    r"\floor": (r"\lfloor", r"\rfloor"),
    **dict.fromkeys((r"\pod", r"\del", r"\pqty"), ("(", ")")),
    **dict.fromkeys((r"\sbr", r"\bqty"), ("[", "]")),
    **dict.fromkeys((r"\cbr", r"\Bqty", r"\set", r"\Set"), (r"\{", r"\}")),
}
SIDED_BARS = {
    r"\lvert": ("|", "OPEN"),
    r"\rvert": ("|", "CLOSE"),
    r"\lVert": (r"\|", "OPEN"),
    r"\rVert": (r"\|", "CLOSE"),
}

FUNCTIONS = _words("""
    log lg exp det sin cos tan cot sec csc sinh cosh tanh coth arcsin arccos arctan dim ker deg gcd
    tr diag rank sign Var Cov logdet erf span dom vol
""")
OPERATORS = _words("""
    sum prod int iint iiint oint max min sup inf argmax argmin lim limsup liminf esssup
    bigcup bigcap bigoplus bigotimes bigwedge bigvee bigsqcup
""")
WORD_SYNONYMS = _synonyms("""
    tr Tr trace Trace ;; log ln Log ;; Var var ;; Cov cov ;; sign sgn ;; det Det ;; diag Diag ;; rank Rank
    argmax Argmax argsup ;; argmin Argmin arginf ;; min minimize minimise ;; max maximize maximise
""")

KINDS = {
    text: kind
    for kind, texts in {
        "REL": r"""= := =: \le < \ge > \ne \in \notin \ni \subset \supset \subsetneq \supsetneq \preceq \succeq \prec
            \succ \sim \to \gets \mapsto \approx \lesssim \gtrsim \asymp \ll \gg \propto \equiv \perp \uparrow
            \downarrow \nearrow \searrow \rightsquigarrow \gtrless \lessgtr \sqsubseteq \nsubseteq \sqsubset \nmid
            \vdash \models \eqsim \leadsto \hookrightarrow \twoheadrightarrow \rightrightarrows \rightharpoonup""",
        "LOGIC": r"\implies \impliedby \iff",
        "QUANT": r"\forall \exists \nexists \neg",
        "SIGN": r"+ - \pm \mp",
        "ADD": r"\cup \cap \setminus \oplus \sqcup \sqcap \uplus \ominus \wedge \vee \bmod",
        "MUL": r"\cdot \times / * \circ \otimes \odot \oslash \circledast \bullet",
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

# Any other command that is not defined is a function of the groups that follow it.
LETTERS = {
    f"\\{spelling}"
    for name in _words("""
        alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi
        psi omega ell infty nabla partial hbar imath jmath aleph emptyset sharp triangle #
    """)
    for spelling in (name, name.capitalize(), f"var{name}", f"var{name.capitalize()}")
}
# Words of the sentence, as they are spelled once an upright font has dropped their spaces.
SENTENCE_WORDS = {
    words.replace("_", "").rstrip("."): words.replace("_", " ")
    for words in _words("""
        and or if iff for for_all for_any for_every for_each for_some where when whenever with then since such_that
        subject_to otherwise else s.t. a.s. a.e. w.p. w.h.p. i.e.
    """)
}

ACCENTS = _words(r"\hat \tilde \bar \check \dot \ddot \vec \underline \breve \acute \grave \mathring")
FONTS = _words(r"\mathbf \mathcal \mathbb \mathrm \mathscr \mathfrak \mathpzc \mathsfit \mathbfcal")
FONT_SWITCHES = {r"\rm": r"\mathrm", r"\sf": r"\mathrm", r"\tt": r"\mathrm", r"\it": r"\mathrm", r"\sc": r"\mathrm"}
FONT_SWITCHES |= {r"\bf": r"\mathbf", r"\cal": r"\mathcal"}
SIZES = {rf"\{size}{side}" for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r", "m")}
SIZES |= {r"\left", r"\right", r"\middle", r"\mleft", r"\mright"}
SILENT = {"\\ "} | _words(r"""
    \, \; \: \! \> \/ \- ~ \space \thinspace \medspace \thickspace \enspace \enskip \negthinspace \negmedspace
    \negthickspace \nobreakspace \displaystyle \textstyle \scriptstyle \scriptscriptstyle \limits \nolimits \nonumber
    \notag \allowbreak \nobreak \displaybreak \relax \xspace \protect \qedhere \qed \blacksquare \square \Box \strut
    \mathstrut \small \footnotesize \scriptsize \tiny \normalsize \large \Large \normalfont \upshape \hline \centering
    \noindent \MoveEqLeft \allowdisplaybreaks \checkmark \begingroup \endgroup \hfil \leavevmode \unskip $
    \numberthis \IEEEyesnumber \IEEEnonumber \IEEEyessubnumber \displaylimits \LARGE \huge \Huge \qty \smallskip
    \medskip \hdashline \nolinebreak \linebreak \pagebreak \hiderel \nonscript \selectfont \footnotemark \qedsymbol
    \IEEEeqnarraynumspace \IEEEQEDhere \adjustlimits \bgroup \egroup
""")
# Commands whose first argument prints nothing, and commands that print their argument as it is.
HIDDEN = _words(r"""
    \phantom \hphantom \vphantom \color \textcolor \colorbox \vspace \raisebox \scalebox \href \mspace \noalign
    \footnote \index \glsadd \hyperlink \hypertarget \class \cssId \style \cancelto \leftroot \uproot \cline \hdotsfor
    \raisetag \tikzmark
""")
TRANSPARENT = _words(r"""
    \mathop \mathrel \mathbin \mathord \mathopen \mathclose \mathinner \mathpunct \boxed \smash \ensuremath \mathclap
    \mathllap \mathrlap \lefteqn \shoveleft \shoveright \cancel \bcancel \xcancel \fbox \bbox \Aboxed \vcenter \cramped
    \splitfrac \splitdfrac \eqalign \eqalignno \displaylines \medmath \mathlarger \mathsmaller \smashoperator \num
""")
LAYOUTS = _words("""
    equation align aligned alignat alignedat flalign eqnarray IEEEeqnarray gather gathered multline multlined split
    displaymath math subequations dmath small footnotesize scriptsize adjustbox
""")

_FONT_WORDS = {"DOUBLE-STRUCK": r"\mathbb", "SCRIPT": r"\mathcal", "FRAKTUR": r"\mathfrak", "BOLD": r"\mathbf"}
COMBINING = {"\u0302": r"\hat", "\u0303": r"\tilde", "\u0304": r"\bar", "\u0305": r"\bar", "\u0307": r"\dot"}


def latex_of_letter(character: str) -> str | None:
    """The LaTeX for a Unicode letter of mathematics (θ, ℝ, 𝒜, Õ), or None for any other character."""
    decomposed = unicodedata.normalize("NFD", character)
    base, marks = decomposed[0], decomposed[1:]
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
