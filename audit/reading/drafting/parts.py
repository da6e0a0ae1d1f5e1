"""Cuts a document into the parts in which a letter keeps one meaning, and decides each symbol's shape in each."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from audit.claims import Span
from audit.reading import Document
from audit.reading.drafting.shapes import Shape
from audit.reading.drafting.spellings import Spellings, letter_of
from audit.reading.drafting.survey import Survey
from audit.reading.drafting.symbols import COEFFICIENT, Symbol
from audit.reading.formulas import Node, mentioned
from audit.reading.meaning import Question
from audit.reading.meaning.clauses import Entry, Key
from audit.reading.prose.frames import Frame
from audit.reading.prose.passages import Scope
from audit.reading.prose.steps import Description, Reading, Step

_MATRIX_LETTER = re.compile(r"[ABHMPQUVWX]|\\(?:Sigma|Lambda|Phi|Gamma)")
_MATRIX_TRAITS = {"matrix", "definite", "semidefinite", "symmetric"}


@dataclass(eq=False)
class Part:
    """A theorem with its proof, or a section's own text."""

    scope: Scope
    readings: list[Reading]
    frames: dict[Step, Frame]
    survey: Survey
    around: list[Reading]  # the text of the sections in which it lies
    uses: dict[Symbol, list[Step]] = field(default_factory=dict)  # where each occurs free

    def descriptions(self, symbol: Symbol) -> list[tuple[Description, Reading]]:
        """Its own, or else those of the text around it."""
        own, outer = (
            [(said, reading) for reading in readings for said in reading.descriptions if said.name == symbol.key.name]
            for readings in (self.readings, self.around)
        )
        return own or outer

    def traits(self, symbol: Symbol) -> set[str]:
        """What the words say of it."""
        return {trait for description, _ in self.descriptions(symbol) for trait in description.traits}

    def entry(self, symbol: Symbol, step: Step) -> Entry | None:
        """What declares it where the step stands. For `x_0` that may be the family, and for `p_t` its entries."""
        name = symbol.stem
        visible = self.frames[step].context.visible(name)
        keys = [symbol.key]
        keys += [key for key, entry in visible.items() if entry.main.head.spelling == symbol.key.name != name]
        keys += [Key(name, 1)] if re.fullmatch(r"_\{\d+\}", symbol.key.name.removeprefix(name)) else []
        keys += [Key(name, 2)] if symbol.key.lower == 1 and self.shape(symbol) == "vector" else []
        return next((visible[key] for key in keys if key in visible), None)

    def is_misled(self, symbol: Symbol, step: Step) -> bool:
        """Whether the name takes from another part a meaning that does not fit its use here."""
        entry, frame = self.entry(symbol, step), self.frames[step]
        if entry is None or frame.context.is_within(entry.scope):
            return False
        takes_them = len(entry.main.head.arguments) == len(symbol.arguments) or entry.main.body.kind == "functions"
        is_other_shape = _declared_shape(symbol, frame) not in (None, self.shape(symbol))
        is_counter = (
            "index" in symbol.marks
            and not symbol.key.lower
            and entry.main.kind == "defined"
            and symbol.key.name.isalpha()
        )
        return is_other_shape or is_counter or (bool(symbol.arguments) and not takes_them)

    def speaks_of(self, words: str) -> bool:
        return any(re.search(words, reading.sentence.words, re.I) for reading in self.readings)

    def mentions(self, latex: str) -> bool:
        """Whether this formula, written without spaces, stands by itself among the words."""
        return any("".join(w.latex.split()) == latex for reading in self.readings for w in reading.formulas.values())

    def shape(self, symbol: Symbol) -> Shape | None:
        return self.survey.shapes.of(symbol.quantity)


def parts_of(document: Document, is_wanted: Callable[[Span], bool]) -> tuple[list[Part], Spellings]:
    grouped: dict[Scope, list[Reading]] = {}
    for reading in document.readings:
        scope = reading.sentence.scope
        grouped.setdefault(scope.theorem or scope.holder, []).append(reading)
    steps = [[s for r in readings for s in r.steps if s.link and is_wanted(s.span)] for readings in grouped.values()]
    trees = [[tree for step in own for tree in _trees(step)] for own in steps]
    spellings = Spellings([tree for own in trees for tree in own])
    parts = []
    for (scope, readings), own_steps, own_trees in zip(grouped.items(), steps, trees, strict=True):
        frames = {step: document.frame_of[step] for step in own_steps if step in document.frame_of}
        around = [r for outer in list(scope.outwards())[1:] for r in grouped.get(outer, ()) if r.descriptions]
        parts.append(Part(scope, readings, frames, Survey(spellings, spellings.arities(own_trees)), around))
        _survey(parts[-1])
    _share_indices(parts)
    _decide(parts)
    return parts, spellings


def _trees(step: Step) -> Iterator[Node]:
    for link in filter(None, (other.link for other in (step, *step.conditions))):
        yield from (part.tree for part in (link, *link.conditions))
    if step.odds:
        yield step.odds.bound


def _survey(part: Part) -> None:
    """Where formulas disagree, what is assumed or defined counts most, and then what is short."""
    for step in sorted(part.frames, key=lambda step: (step.role == "claim", len(step.latex))):
        ranged = {c.bounded for c in step.conditions if c.link and c.link.relation == r"\in"} | {*step.parameters}
        free = {name for tree in _trees(step) for name in mentioned(tree)}
        for symbol in dict.fromkeys(symbol for tree in _trees(step) for symbol in part.survey.add(tree)):
            if symbol.stem in free and not (symbol.key.name in ranged and not symbol.key.lower):
                part.uses.setdefault(symbol, []).append(step)
    part.survey.symbols.share_wholeness()
    for steps in part.uses.values():
        steps.sort(key=lambda step: step.position)


def _share_indices(parts: list[Part]) -> None:
    """A sequence that picks an entry in one part, as the arm A_t does, picks one in all."""
    symbols = [symbol for part in parts for symbol in part.survey.symbols.values() if symbol.key.lower]
    picks = {symbol.key: symbol.picks for symbol in symbols if symbol.picks}
    for part in parts:
        for symbol in (s for s in part.survey.symbols.values() if s.key in picks and not s.picks):
            if part.shape(symbol) in (None, "number"):
                symbol.marks.add("whole")
                symbol.picks = picks[symbol.key]


def _decide(parts: list[Part]) -> None:
    """From the surest evidence to the least: a part's own, then that of the other parts, then the letter itself."""
    for part in parts:
        _by_own_evidence(part)
    for kinship in (lambda key: key, lambda key: key, lambda key: letter_of(key.name)):
        votes: dict[object, Counter[Shape]] = {}
        for part, symbol, place, quantity in _quantities(parts):
            if shape := part.survey.shapes.of(quantity):
                votes.setdefault((kinship(symbol.key), place), Counter())[shape] += len(symbol.indices)
        for part, symbol, place, quantity in _quantities(parts):
            if (found := votes.get((kinship(symbol.key), place))) and not _may_be_entry(symbol, part):
                part.survey.shapes.prefer(quantity, found.most_common(1)[0][0])
    for part in parts:
        _by_letters(part)


def _quantities(parts: list[Part]) -> Iterator[tuple[Part, Symbol, int, int]]:
    """The value of each symbol at place 0, and its arguments after that."""
    for part in parts:
        for symbol in part.survey.symbols.values():
            yield from ((part, symbol, place, own.quantity) for place, own in enumerate([symbol, *symbol.arguments]))


def _may_be_entry(symbol: Symbol, part: Part) -> bool:
    is_placed = any(indices and indices[-1].text in ("i", "j") for indices in symbol.indices)
    return is_placed and any(
        key.name == symbol.key.name and key.lower < symbol.key.lower for key in part.survey.symbols
    )


def _by_own_evidence(part: Part) -> None:
    shapes = part.survey.shapes
    for symbol, steps in part.uses.items():
        traits = part.traits(symbol)
        said: Shape | None = (
            "matrix" if traits & _MATRIX_TRAITS else "vector" if traits & {"vector", "distribution"} else None
        )
        if shape := _declared_shape(symbol, part.frames[steps[0]]) or (None if _may_be_entry(symbol, part) else said):
            shapes.prefer(symbol.quantity, shape)
    for symbol in part.survey.symbols.values():
        if _MATRIX_LETTER.fullmatch(letter_of(symbol.key.name)) and symbol.quantity in part.survey.transposed:
            shapes.prefer(symbol.quantity, "matrix")
    for quantity in part.survey.vectors:
        shapes.prefer(quantity, "vector", "matrix")


def _declared_shape(symbol: Symbol, frame: Frame) -> Shape | None:
    entry = frame.context.visible(symbol.stem).get(symbol.key)
    if entry is None or entry.main.weak:
        return None
    try:
        type = frame.context.symbols.symbol(entry).type
    except Question:
        return None
    while type.parts:
        type = type.element
    return "number" if type.kind != "matrix" else "vector" if type.is_vector else "matrix"


def _by_letters(part: Part) -> None:
    shapes, symbols = part.survey.shapes, part.survey.symbols.values()
    for symbol in symbols:
        if symbol.key.name.startswith(r"\mathbf") and not symbol.arguments:
            shapes.prefer(symbol.quantity, "vector" if letter_of(symbol.key.name).islower() else "matrix")
    for symbol, following in part.survey.multiplying:
        if shapes.of(following) in ("vector", "matrix") and _MATRIX_LETTER.fullmatch(letter_of(symbol.key.name)):
            shapes.prefer(symbol.quantity, "matrix")
    for symbol in sorted(symbols, key=lambda symbol: not COEFFICIENT.fullmatch(letter_of(symbol.key.name))):
        is_capital = _MATRIX_LETTER.fullmatch(letter_of(symbol.key.name))
        for own in (symbol, *symbol.arguments):
            shapes.prefer(own.quantity, "number", "matrix" if is_capital and own is symbol else "vector", "vector")
