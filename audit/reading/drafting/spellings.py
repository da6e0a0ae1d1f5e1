"""Tells the symbols of a document apart: which scripts are indices, and which are part of a name."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from audit.reading.formulas import Node, bound_by, introduced, mentioned, stem
from audit.reading.meaning.clauses import Key, arguments_in, spelled, split_indices

_USUAL_COUNTERS = frozenset([*"aijklmnstKNT", r"\ell", r"\tau"])
_FUNCTION_NAME = re.compile(r"[fghFJ]|\\(?:phi|varphi|psi|Phi|Psi)|\w\w+")
_DECORATION = re.compile(r"\\(?:hat|bar|tilde|math[a-z]+|underline)\{|\}|\^.*|_.*|'")


Ends = Counter[tuple[str, str]]  # first and last values, with how often the text gives them


class Use(NamedTuple):
    """A symbol at its indices. `power` is a superscript that is none of them."""

    key: Key
    indices: tuple[Node, ...]
    power: Node | None


def letter_of(name: str) -> str:
    """The name without accents, fonts and marks."""
    return _DECORATION.sub("", name)


class Spellings:
    def __init__(self, trees: Sequence[Node]) -> None:
        nodes = [node for tree in trees for node in tree.walk()]
        self._ends = _ranges_in(nodes)
        summed = (letter for node in nodes if node.base.text == r"\sum" for letter in introduced(node))
        self._counters = {*_USUAL_COUNTERS, *self._ends, *(letter for letter in summed if letter not in "xyz")}
        scripted = [(name, node.children[1], node.kind) for node in nodes if node.children and (name := stem(node))]
        lower = [(name, self._split(script)) for name, script, kind in scripted if kind == "sub"]
        self._counters.update(letter for _, items in lower for item in items if (letter := _shifted_letter(item)))
        self._families = {
            (name, len(items)) for name, items in lower if all(map(self._counts, items)) and any(map(mentioned, items))
        }
        bare = {child.text for node in nodes if node.kind != "sub" for child in node.children}
        alone = {items[0].text for name, items in lower if len(items) == 1 and (name, 1) in self._families}
        self._counters |= alone & bare & set("bchpqru")  # the b of V_b, beside V_t and `b < t`
        upper = {(name, str(script)) for name, script, kind in scripted if kind == "sup"}
        self._iterates = {
            name for name, step in upper if step in "kt" and (name, f"{step} + 1") in upper and name[0] in "xyzwuv"
        }
        self._indices: dict[tuple[Key, int], list[Node]] = {}
        self._own_ends: dict[tuple[Key, int], Ends] = {}  # from the formulas in which the family stands
        for tree in trees:
            self._note_indices(tree)

    def _note_indices(self, tree: Node) -> None:
        ends = _ranges_in(tree.walk())
        for use in (self.use(node) for node in tree.walk() if node.children and stem(node)):
            for place, index in enumerate(use.indices):
                self._indices.setdefault((use.key, place), []).append(index)
                self._own_ends.setdefault((use.key, place), Counter()).update(ends.get(_counter_in(index), ()))

    def indices(self, key: Key, place: int) -> list[Node]:
        """All that stands at one place among the indices of a family."""
        return self._indices.get((key, place), [])

    def range_of(self, key: Key, place: int) -> tuple[int, str] | None:
        """The first index, and the horizon that the text sums to or names, if it has one and does not go beyond."""
        indices = self.indices(key, place)
        ends = self._own_ends.get((key, place)) or self._usual_ends(indices)
        horizon = _horizon(ends)
        offsets = {str(index).partition(" ")[2] for index in indices if index.kind == "sum"}
        if horizon is None or any(offset.startswith("+") for offset in offsets):
            return None
        return int("- 1" not in offsets and self.first_index(key, place) != "0"), horizon

    def first_index(self, key: Key, place: int) -> str:
        """It is 0 if the family, or a sequence x_{t+1} that shares its counter, is seen to start there."""
        indices = self.indices(key, place)
        letters = set(map(_counter_in, indices))
        stepping = (own for own in self._indices.values() if not letters.isdisjoint(map(_shifted_letter, own)))
        seen = {index.text for own in (indices, *stepping) for index in own if index.kind == "number"}
        seen.update(first for first, _ in self._own_ends.get((key, place)) or self._usual_ends(indices))
        return "0" if "0" in seen or not seen else "1"

    def horizon_of(self, letter: str) -> str | None:
        return _horizon(self._ends.get(letter, Counter()))

    def _usual_ends(self, indices: Sequence[Node]) -> Ends:
        return sum((self._ends.get(_counter_in(index), Counter()) for index in indices), Counter())

    def _counts(self, index: Node) -> bool:
        if name := stem(index):
            is_chosen = index.kind == "sub" and name in "AIJ"  # as an arm A_t is
            return is_chosen or name in self._counters or letter_of(name) in _USUAL_COUNTERS
        is_arithmetic = index.kind in ("sum", "product", "signed", "bracket", "fraction", "list")
        parts = (part for part in index.children if part.kind not in ("sign", "function", "operator"))
        return index.kind == "number" or (is_arithmetic and all(map(self._counts, parts)))

    def _split(self, script: Node) -> tuple[Node, ...]:
        items = split_indices(script)
        return items if all(map(self._counts, items)) else script.items

    def arities(self, trees: Sequence[Node]) -> dict[Key, int]:
        """The symbols that these formulas mostly apply to arguments, with the usual number of those."""
        counts: dict[Key, Counter[int]] = {}
        for node in (node for tree in trees for node in tree.walk() if node.kind not in ("sub", "sup")):
            for before, factor, after in zip(
                [None, *node.children], node.children, [*node.children[1:], None], strict=False
            ):
                content = after.base.inside("( )") if after and node.kind == "product" else None
                if stem(factor) and not (after and after.text in ("is", ":")):
                    is_differentiated = before is not None and before.base.text == r"\nabla"
                    count = _argument_count(factor, content, is_sure=is_differentiated) if content else 0
                    counts.setdefault(self.use(factor).key, Counter())[count] += 1 + bool(count)
        return {key: count for key, found in counts.items() if (count := found.most_common(1)[0][0])}

    def use(self, node: Node) -> Use:
        """Of a name with its scripts."""
        name = stem(node) or ""
        lower, upper = node.scripts()
        indices = self._split(lower) if lower else ()
        is_family = (name, len(indices)) in self._families and all(map(self._counts, indices))
        counted = upper and (upper.inside("( )") or (upper if name in self._iterates else None))
        is_step = counted and self._counts(counted) and (upper is not counted or str(counted) not in "2T")
        if lower and not is_family:
            return Use(Key(spelled(name, [("sub", lower)])), (), upper)
        if upper and upper.text == "0" and not lower and name not in self._iterates:  # nobody writes the power 0
            return Use(Key(spelled(name, [("sup", upper)])), (), None)
        if counted and is_step:
            return Use(Key(name, len(indices), "bare" if counted is upper else "( )"), (*indices, counted), None)
        return Use(Key(name, len(indices)), indices, upper)


def _ranges_in(nodes: Iterable[Node]) -> dict[str, Ends]:
    """`\\sum_{t=1}^T`, `a \\in [K]` and `i \\in \\{1, \\dots, n\\}` say how far a counter runs."""
    found: dict[str, Ends] = {}
    for node in nodes:
        lower, upper = node.scripts()
        if lower and upper and node.base.text in (r"\sum", r"\prod") and lower.kind == "chain":
            letters, ends = bound_by(lower), (str(lower.children[-1]), str(upper))
        elif node.kind == "chain" and node.children[1].text == r"\in" and (both := whole_range(node.children[2])):
            letters, ends = bound_by(node), both
        else:
            continue
        for letter in letters:
            found.setdefault(letter, Counter())[ends] += 1
    return found


def _horizon(ends: Ends) -> str | None:
    lasts = (last.removesuffix(" - 1") for (_, last), _ in ends.most_common())
    return next((last for last in lasts if re.fullmatch("[A-Zdmnp]", last)), None)


def _counter_in(index: Node) -> str:
    """The t of `t + 1`, and the a of `a^*` and of `A_t`."""
    first = index.children[0] if index.kind == "sum" else index
    return letter_of(first.base.text).lower() if first.kind == "sub" else letter_of(first.text)


def _argument_count(name: Node, content: Node, *, is_sure: bool) -> int:
    """0 if the parentheses look like a factor, as in `c (x + y)`."""
    arguments = arguments_in(content)
    if any(argument.kind == "dots" for argument in arguments):
        return 1
    is_simple = stem(content) or content.kind == "number" or _shifted_letter(content)
    is_function = (
        is_sure or arguments[1:] or _FUNCTION_NAME.fullmatch(letter_of(name.base.text)) or name.base.kind == "text"
    )
    return len(arguments) if is_function or (is_simple and name.base.text not in _USUAL_COUNTERS) else 0


def _shifted_letter(index: Node) -> str | None:
    """The h of `h + 1`."""
    is_shift = index.kind == "sum" and len(index.children) == 3 and index.children[2].text == "1"
    return index.children[0].text if is_shift and index.children[0].kind == "name" else None


def whole_range(region: Node) -> tuple[str, str] | None:
    """The ends of `[n]` or of `\\{0, \\dots, n\\}`."""
    if (last := region.inside("[ ]")) and last.kind != "list":
        return "1", str(last)
    listed = region.inside(r"\{ \}")
    if listed and any(item.kind == "dots" for item in listed.items[:-1]) and listed.items[0].kind == "number":
        return listed.items[0].text, str(listed.items[-1])
    return None
