"""A document as the audit sees it: its claims, what it assumes, and how each formula was understood."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from audit.claims import Assumed, Claim, InputError, Judgement, Span, Unread
from audit.memory import without_collection
from audit.reading import meaning
from audit.reading.documents import File, Source, load, read_file
from audit.reading.formulas import FormulaError, mentioned, parse
from audit.reading.prose.frames import Frame, Frames
from audit.reading.prose.gathering import Notation, gather
from audit.reading.prose.judging import Judge
from audit.reading.prose.lines import Finder, Line, lines_of, placed_lines
from audit.reading.prose.passages import Passages, passages
from audit.reading.prose.settling import settle
from audit.reading.prose.steps import Reading, Step, Written
from audit.reading.prose.unused import unused
from audit.terms import describe


class FormulaReading(NamedTuple):
    """How one formula was understood: fully bracketed, with the shape of each symbol; or why it did not parse."""

    span: Span
    display: bool
    latex: str
    parsed: bool
    role: str
    understood: str
    shapes: tuple[tuple[str, str], ...]
    is_worded: bool  # its relation is made by the words around it


@dataclass(frozen=True)
class Document:
    path: str
    source: Source
    context_file: File | None
    links: tuple[Claim | Unread, ...]
    assumed: tuple[Assumed, ...]
    warnings: tuple[tuple[Span, str], ...]
    readings: Sequence[Reading] = field(repr=False, compare=False)
    frame_of: dict[Step, Frame] = field(repr=False, compare=False)
    root: Frame = field(repr=False, compare=False)
    notation: Notation = field(repr=False, compare=False)

    @property
    def claims(self) -> tuple[Claim, ...]:
        return tuple(link for link in self.links if isinstance(link, Claim))

    @cached_property
    def formulas(self) -> tuple[FormulaReading, ...]:
        return tuple(self._understood(w) for reading in self.readings for w in reading.formulas.values())

    @property
    def lacks_context(self) -> bool:
        """Whether it has no context file, and a step waits for a symbol to be declared."""
        steps = (step for reading in self.readings for step in reading.steps)
        return not self.context_file and any(step.question and step.question.symbol for step in steps)

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.source)

    def judge(self, latex: str) -> tuple[Judgement, ...]:
        """Each link of a formula, typed where the document's last claim about the most of its names stands."""
        text = File("<formula>", latex).whole()
        try:
            latex = self.source.expand(text).string
            names = {name for link in parse(latex).links for name in mentioned(link)}
            frames = [frame for step, frame in self.frame_of.items() if step.role == "claim"]
            frame = max([*reversed(frames), self.root], key=lambda f: sum(bool(f.origin(name)) for name in names))
            links = parse(latex, self.notation.at(frame.scope, frame.position)).links
            return tuple(frame.context.judge(link).judgement for link in links)
        except FormulaError as error:
            raise InputError(text.locate(), error.message) from None
        except meaning.Question as question:
            raise InputError(question.span or text.locate(), question.cause, question.fix) from None

    def _understood(self, written: Written) -> FormulaReading:
        roles = dict.fromkeys("unread" if step.problem else step.role for step in written.steps)
        frame = next((self.frame_of[step] for step in written.steps if step in self.frame_of), self.root)
        worded = [step.latex for step in written.steps if step.link and not step.statement]
        trees = [statement.tree for statement in written.tree.statements] if written.tree else []
        names = dict.fromkeys(name for tree in trees for name in mentioned(tree))
        read = [*(trees if written.has_relation or not worded else ()), *worded]
        return FormulaReading(
            written.piece.span,
            written.piece.display,
            written.latex,
            written.tree is not None,
            "+".join(roles) or "mention",
            written.error[1] if written.error else r" \quad ".join(map(str, read)),
            tuple((name, describe(d.symbol.type)) for name in names for d in frame.context.declarations(name)[-1:]),
            bool(worded) and not written.has_relation,
        )


@without_collection()
def read_document(
    path: str | Path,
    context_path: str | Path | None = None,
    *,
    text: str | None = None,
    context_text: str | None = None,
) -> Document:
    """Read a document with its context, by default NAME.audit. `text` and `context_text` stand in for the files."""
    context_file = _context_file(Path(path), context_path, context_text)
    beside = lines_of(context_file) if context_file else []
    folder = Path(context_file.name).parent if context_file else Path()
    macro_files = [folder / line.rest.string for line in beside if line.keyword == "macros"]
    source = load(path, macro_files, contents={} if text is None else {path: text})
    outline = passages(source.pieces, Span(str(path), 1, 1))
    lines = placed_lines(source, outline, beside)
    notation = Notation(lines)
    readings = gather(source, outline, lines, notation)
    frames = Frames(lines, notation.of_line)
    root = frames.current(outline.root, (0, 0))
    frame_of = settle(readings, frames)
    links = _links(readings, outline, lines, Judge(frames, frame_of))
    warnings = (*source.warnings, *unused(lines, readings, frames, links))
    return Document(
        str(path), source, context_file, links, tuple(_assumed(readings)), warnings, readings, frame_of, root, notation
    )


def _context_file(path: Path, named: str | Path | None, text: str | None) -> File | None:
    context_path = Path(named) if named else path.with_suffix(".audit") if path.name else path
    if text is not None:
        return read_file(context_path, {context_path: text})
    return read_file(context_path) if named or context_path.is_file() else None


def _links(
    readings: Sequence[Reading], outline: Passages, lines: Sequence[Line], judge: Judge
) -> tuple[Claim | Unread, ...]:
    for line in lines:
        if question := judge.problem_at(line.span):
            judge.ask(Step(None, line.body, line.span, (-1, 0), problem=(question.cause, question.fix)), outline.root)
    for reading in readings:
        judge.take(reading)
    stating = {scope for _, scope, _ in judge.found}
    waivers = {line.scope: line for line in lines if line.keyword == "skip" and not line.took_effect}
    for theorem in (theorem for theorem in outline.theorems if theorem not in stating):
        problem = "no claim was found in this theorem", "State it with `claim FORMULA`, or place `skip REASON` in it"
        step = Step(None, "", theorem.span, theorem.position, problem=problem)
        if waiver := waivers.get(theorem):
            step.skipped, waiver.took_effect = waiver.body, True
        judge.ask(step, theorem)
    if not judge.found:
        problem = "no claim was found in this document", "Write a relation between dollar signs, or add `claim FORMULA`"
        judge.ask(Step(None, "", outline.root.span, (0, 0), problem=problem), outline.root)
    return tuple(link for _, _, link in sorted(judge.found, key=lambda entry: entry[0][0]))


def _assumed(readings: Sequence[Reading]) -> Iterator[Assumed]:
    for reading in readings:
        yield from (Assumed(s.span, s.latex, s.role) for s in reading.steps if s.role != "claim" and not s.problem)
