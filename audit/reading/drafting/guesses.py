"""From the words about a symbol and its use, to the context line that most likely declares it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from audit.reading.drafting.usage import Shape, Survey, Usage, indices_of
from audit.reading.formulas import Node, mentioned
from audit.reading.meaning.clauses import Entry, Key
from audit.reading.prose.frames import Frame

_INDEX = re.compile("[aijklmnstuv]|\\\\(?:ell|tau)|[KNT]")
_COUNT = re.compile("[dkmnKNT]")
_POSITIVE = re.compile(r"[L]|\\(?:eta|lambda|sigma|epsilon|varepsilon)")
_KNOWN_HEADS = (r"\lambda_{\min}", r"\lambda_{\max}", r"\sigma_{\min}", r"\sigma_{\max}")
_SIGNS = {"positive": r"(0,\infty)", "non-negative": r"[0,\infty)", "negative": r"(-\infty,0)"}
_CONES = {"definite": r"\mathbb{S}_{++}^@", "semidefinite": r"\mathbb{S}_+^@", "symmetric": r"\mathbb{S}^@"}


@dataclass(frozen=True)
class Guess:
    """`why` is the evidence, in a few words."""

    line: str
    why: str
    key: Key
    is_sized: bool = False  # it mentions the dimension

    @property
    def kind(self) -> tuple[bool, ...]:
        """Two guesses of one kind differ only in the range of a number."""
        return self.is_sized, *(sign in self.line for sign in (r"\to", r"\times", r"\mathbb{S}", r"\subset"))


class Guesser:
    """Guesses for one part of a document. `is_noisy` says that the text speaks of noise."""

    def __init__(self, survey: Survey, dimension: str, *, is_noisy: bool) -> None:
        self._survey, self._dimension, self._is_noisy = survey, dimension, is_noisy

    def guesses(self, name: str, traits: Collection[str], frame: Frame) -> Iterator[Guess]:
        """One for each way of indexing the name that the frame does not know. `traits` are what the prose says."""
        usage = self._survey.names.get(name, Usage())
        declared = frame.context.visible(name)
        heads = {self._head(name, node, frame): node for node in usage.spellings}
        is_whole = usage.shape in ("vector", "matrix") and not usage.indexed_shape
        for (head, letters), node in heads.items():
            key = Key(name, len(letters) - ("^{(" in head), "( )" * ("^{(" in head)) if letters else Key(head)
            if head in _KNOWN_HEADS:
                continue
            if first := _missing_start(declared.get(key), usage):
                head, letters = first, ()
            elif (
                (key in declared and not (usage.is_function and _is_plain_definition(declared[key])))
                or (head != name and is_whole and (name, ()) in heads)
                or (head == name and self.is_free_index(name))
                or (head != name and not letters and any(known.lower == len(indices_of(node)) for known in declared))
            ):
                continue
            region, why = self._region(name, usage, traits, bool(letters))
            tail = (
                " for " + ", ".join(self._range(letter, place, usage) for place, letter in enumerate(letters))
                if letters
                else ""
            )
            line = f"{head} {region.replace('@', self._dimension)}{tail}"
            is_random = region.startswith(r"\sim")
            yield Guess(
                f"random {line}{' given the past' * bool(letters)}" if is_random else f"let {line}",
                why,
                key,
                "@" in region,
            )

    def is_free_index(self, name: str) -> bool:
        usage = self._survey.names.get(name, Usage())
        is_label = usage.uses_in_scripts == len(usage.spellings) and not self._counts(name)  # as p is in Σ_p
        return "index" in usage.marks and (name in "aijkst" or is_label) and not usage.shape

    def _head(self, name: str, node: Node, frame: Frame) -> tuple[str, tuple[str, ...]]:
        """The left side of its declaration, and the index letters in it."""
        lower, upper = node.scripts()
        indices = indices_of(node)
        siblings = [
            other for other in self._survey.widest.names[name].spellings if len(indices_of(other)) == len(indices)
        ]
        scripts = [[letter for index in indices_of(other) for letter in mentioned(index)] for other in siblings]
        is_family = any(letters and all(map(self._counts, letters)) for letters in scripts)
        if not is_family:
            return name + (f"_{{{lower}}}" if lower else ""), ()
        letters: list[str] = []
        for place in range(len(indices)):
            used = Counter(letter for other in siblings for letter in mentioned(indices_of(other)[place]))
            likely = [*(letter for letter in used if letter in self._survey.summed), *used, *"tisj"]
            free = (c for c in likely if c not in letters and not frame.origin(c) and c.islower() and len(c) == 1)
            letters.append(next(free, "l"))
        below, above = (letters[:-1], letters[-1]) if upper and upper.inside("( )") else (letters, "")
        scripts_written = f"_{{{','.join(below)}}}" * bool(below) + f"^{{({above})}}" * bool(above)
        return name + scripts_written, tuple(letters)

    def _range(self, letter: str, place: int, usage: Usage) -> str:
        """Up to the horizon that the text sums to or names, if it does not go beyond."""
        indices = [found[place] for node in usage.spellings if len(found := indices_of(node)) > place]
        limits = [*indices, *filter(None, (self._survey.summed.get(index.text) for index in indices))]
        horizon = next(
            (node.text for node in limits if _COUNT.fullmatch(node.text) and node.text not in ("k", letter)), None
        )
        starts_at_zero = any(index.text == "0" or str(index).endswith("- 1") for index in indices)
        if horizon and not any(index.kind == "sum" and horizon in mentioned(index) for index in indices):
            return rf"{letter} \in \{{{int(not starts_at_zero)},\dots,{horizon}\}}"
        return rf"{letter} \in \mathbb{{N}}_0"

    def _counts(self, letter: str) -> bool:
        return letter in self._survey.summed or (bool(_INDEX.fullmatch(letter)) and letter not in "uv")

    def _region(self, name: str, usage: Usage, traits: Collection[str], is_family: bool) -> tuple[str, str]:
        """What follows the name in its line, with @ for the dimension, and why."""
        shape: Shape | None = "matrix" if "matrix" in traits else "vector" if "vector" in traits else usage.shape
        if usage.is_function:
            count = Counter(map(len, usage.calls)).most_common(1)[0][0]
            sources = (_space(usage.argument_shapes.get(place)) for place in range(count))
            target = _space(None if "gradient" in usage.marks else shape)
            return ": " + r" \times ".join(sources) + rf" \to {target}", "it takes arguments"
        if "set" in usage.marks or (name.startswith(r"\mathcal") and not shape):
            return rf"\subset {_space(usage.member_shape)}", "it has members"
        if shape == "matrix":
            cone = next((region for trait, region in _CONES.items() if trait in traits or trait in usage.marks), None)
            return rf"\in {cone or _space(shape)}", "it is used as a matrix"
        if shape == "vector":
            return rf"\in {_space(shape)}", "it is used as a vector"
        scale = r"\sigma" if r"\sigma" in self._survey.names else "1"
        if is_family and self._is_noisy and name in (r"\eta", r"\xi", r"\epsilon", r"\varepsilon"):
            return rf"\sim \mathrm{{subG}}({scale})", "the text speaks of noise"
        if "random" in traits or ("averaged" in usage.marks and re.fullmatch("[XYZ]|\\\\xi", name)):
            return rf"\sim \mathrm{{subG}}({scale})", "it is random; which law?"
        if not is_family and ("count" in usage.marks or ("index" in usage.marks and self._counts(name))):
            return r"\in \mathbb{N}", "it counts or indexes something"
        if {"integer", "natural"} & set(traits) or (_COUNT.fullmatch(name) and not is_family):
            return r"\in \mathbb{N}", "it looks like a whole number"
        if name == r"\delta" and not is_family:
            return r"\in (0,1)", "this letter is usually a failure probability"
        if sign := next((sign for sign in _SIGNS if sign in traits), None):
            return rf"\in {_SIGNS[sign]}", f"the text calls it {sign}"
        if "positive" in usage.marks or _POSITIVE.fullmatch(name):
            return r"\in (0,\infty)", "it is used as a positive number"
        return r"\in \mathbb{R}", "nothing says more"


def _missing_start(entry: Entry | None, usage: Usage) -> str | None:
    """The first term of a sequence that the text defines by a recursion alone."""
    if entry is None or entry.main.kind != "defined" or len(entry.clauses) > 1 or len(entry.main.head.indices) != 1:
        return None
    if entry.key.name not in mentioned(entry.main.body):
        return None
    starts = [index.text for node in usage.spellings for index in indices_of(node) if index.kind == "number"]
    first = min(starts, default="0")
    return f"{entry.key.name}^{{({first})}}" if entry.key.upper else f"{entry.key.name}_{{{first}}}"


def _is_plain_definition(entry: Entry) -> bool:
    return entry.main.kind == "defined" and not entry.main.head.arguments


def _space(shape: Shape | None) -> str:
    return {"vector": r"\mathbb{R}^@", "matrix": r"\mathbb{R}^{@ \times @}"}.get(shape or "", r"\mathbb{R}")
