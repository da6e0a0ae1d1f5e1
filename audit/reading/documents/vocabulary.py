"""The names by which documents announce their parts."""

from __future__ import annotations

import re

from audit.reading.documents.pieces import BlockKind
from audit.reading.patterns import regex


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


DISPLAYS = _words("equation align alignat flalign eqnarray gather multline displaymath IEEEeqnarray dmath empheq")
HIDDEN = _words(
    "verbatim Verbatim BVerbatim lstlisting minted alltt comment filecontents tikzpicture tikzcd pgfpicture picture "
    "thebibliography CCSXML"
)
SECTIONS = {"part": 1, "chapter": 1, "section": 2, "subsection": 3, "subsubsection": 4, "paragraph": 5}
REFERENCES = _words("ref eqref cref Cref autoref Autoref vref nameref pageref labelcref proves")
CITATIONS = _words("cite citep citet citealp citealt citeauthor Citet Citep parencite textcite autocite footcite")
RELATION = regex(r"[=<>≤≥∈]|\\(?:(?:[lg]eq?|in|to)(?![a-z])|[lg]eqs|sim|prec|succ|subset|approx)")

# A document may restyle these, but what they mean stays.
STRUCTURAL = frozenset(
    {*SECTIONS, *REFERENCES, *CITATIONS, "\\"} - {"part"}
    | _words("begin end item label par qed qedhere proof endproof input include footnote caption left right tag")
    | _words("frac sqrt text operatorname mathbb quad")
)

# As printed, in the languages that mathematics is most often written in; then as abbreviated in markup.
_NAMES: dict[BlockKind, tuple[str, str]] = {
    "theorem": (
        "theorem lemma proposition corollary claim fact théorème lemme corollaire satz korollar teorema lema "
        "теорема лемма 定理 引理 推论 命题 補題 정리",
        "thm theo lem lemm prop prp cor coro corol clm property observation conjecture cnj criterion",
    ),
    "proof": ("proof preuve démonstration beweis demostración dimostrazione доказательство 证明 証明 증명", "pf prf"),
    "definition": (
        "definition définition definición definizione определение 定义 定義 정의",
        "def defn dfn defi notation",
    ),
    "assumption": ("assumption hypothesis hypothèse annahme 假设", "ass asm assum assump hyp condition axiom"),
    "remark": ("remark remarque bemerkung замечание", "rem rmk note"),
    "example": ("example exercise exemple beispiel пример", "ex exm exa exr problem"),
    "algorithm": ("algorithm", "alg algo algorithm2e protocol"),
}
PRINTED = {word: kind for kind, (printed, _) in _NAMES.items() for word in printed.split()}
_KINDS = PRINTED | {word: kind for kind, (_, short) in _NAMES.items() for word in short.split()}


def block_kind(name: str) -> BlockKind | None:
    """The kind of block that an environment or a directive of this name holds: `lem`, `mytheorem*`, `proofof`."""
    name = name.lower().rstrip("*")
    if name in _KINDS or name.removesuffix("s") in PRINTED:
        return _KINDS.get(name) or PRINTED[name[:-1]]
    part = re.search("proof|theorem|lemma|proposition|corollary|definition|assumption", name)
    return PRINTED[part[0]] if part and "tree" not in name else None


def printed_name(name: str) -> str:
    """The full word for a block's name in markup: "Lemma" for `lem`."""
    name = name.lower().rstrip("*")
    kind = block_kind(name)
    full = next((word for word in PRINTED if PRINTED[word] == kind and (word in name or word.startswith(name))), None)
    return (full or {"prp": "proposition"}.get(name) or (kind if len(name) < 5 else None) or name).capitalize()
