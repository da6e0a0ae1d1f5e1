"""Warnings about context lines that never take effect, and names that are defined and never used."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from audit.claims import Claim, Span, Unread
from audit.reading.formulas import mentioned
from audit.reading.prose.frames import Frames
from audit.reading.prose.lines import Line
from audit.reading.prose.steps import Reading


def unused(
    lines: Sequence[Line], readings: Sequence[Reading], frames: Frames, links: Sequence[Claim | Unread]
) -> Iterator[tuple[Span, str]]:
    contexts = [link.judgement.context for link in links if isinstance(link, Claim)]
    assumed = {hypothesis.span for context in contexts for hypothesis in context.hypotheses}
    needed = {declaration.symbol.name for context in contexts for declaration in context.declarations}
    all_read = len(contexts) == len(links)
    for line in lines:
        if line.keyword == "erratum" and line.took_effect and line.place:
            yield line.place, f"erratum: read {line.rest.string}"
        elif line.is_statement:
            names = frames.declared_by.get(line, ())
            is_limit = any(context.limits for context in contexts) and not names and r"\to" in line.body
            if all_read and not (is_limit or line.span in assumed or any(name in needed for name in names)):
                yield line.span, "this context line never takes effect: no claim depends on it"
        elif not (line.took_effect or (line.keyword == "read" and line.rule and line.rule.used)):
            why = "its tokens do not occur" if line.rule else "no relation that it could be about follows it"
            why = "no words were passed over where it is placed" if line.keyword == "ignore" else why
            yield line.span, f"this context line never takes effect: {why}"
    yield from _unused_definitions(readings, frames, needed)


def _unused_definitions(readings: Sequence[Reading], frames: Frames, needed: set[str]) -> Iterator[tuple[Span, str]]:
    idle = {
        name: definitions
        for name, origins in frames.lendable.items()
        if name not in needed and (definitions := [origin for origin in origins if origin.kind == "define"])
    }
    trees = [w.tree for reading in readings for w in reading.formulas.values() if w.tree] if idle else []
    mentions = Counter(name for tree in trees for name in {n for s in tree.statements for n in mentioned(s.tree)})
    for name, definitions in idle.items():
        if mentions[name] <= sum(len(origin.clauses) for origin in definitions):
            yield definitions[0].span, f"`{name}` is defined here and never used; is its left side mistyped?"
