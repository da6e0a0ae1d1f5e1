"""Writes the draft: a guess for each undeclared symbol, those that most steps wait for first, then what is left."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from audit.claims import InputError, Span, Unread
from audit.reading import Document, read_document
from audit.reading.drafting.guesses import Guess, Guesser
from audit.reading.drafting.usage import Survey, Usage, indices_of
from audit.reading.formulas import Node, stem
from audit.reading.meaning.clauses import Key
from audit.reading.prose.lines import GUESS
from audit.reading.prose.passages import Scope
from audit.reading.prose.steps import Step
from audit.reading.prose.worded import is_order

_KNOWN = re.compile(
    r"[eIEPOo]|\\(?:pi|Omega|Theta|top|mathbb.*|mathbf\{[1EPI]\}|mathcal\{[ONF]\}|tilde\{(?:O|\\Omega|\\Theta|\\mathcal\{O\})\}"
    r"|mathrm\{(?:KL|kl|Var|Cov|Unif|Ber|Exp|Rad|subG|T|F|op|d|e)\})"
)
_SHOWN = 12  # open questions listed at the end of a draft
_HEADER = f"""\
# A draft. Each line that ends in "{GUESS}" is a question: correct it if it is wrong, then delete the remark.
# Until then a step that fails because of it is put as a question, and is not called refuted.
# The symbols that most steps wait for come first. Add what the text assumes in words with `assume`.
"""


@dataclass(frozen=True)
class Draft:
    text: str
    guesses: int
    steps: int
    read_before: int
    read_after: int


@dataclass
class _Part:
    """A theorem with its proof, or a section's own text: where a letter is expected to keep one meaning."""

    trees: list[Node] = field(default_factory=list)
    steps: dict[str, list[Step]] = field(default_factory=dict)  # by each name that they need declared
    traits: dict[str, set[str]] = field(default_factory=dict)
    is_noisy: bool = False


@dataclass
class _Question:
    name: str
    guess: Guess
    steps: list[Step]
    place: str = ""

    @property
    def line(self) -> str:
        count = f"{len(self.steps)} step{'s' * (len(self.steps) > 1)} from line {self.steps[0].span.line}"
        return f"{self.place}{self.guess.line}  {GUESS}: {self.guess.why} ({count})"


def draft_context(path: Path, given: str = "", lines: tuple[int, int] | None = None) -> Draft:
    """The lines to add to the context `given`, for the whole document or for a range of its lines."""
    before = read_document(path, context_text=given)
    questions = sorted(_questions(before, lines), key=lambda question: -len(question.steps))
    after = _read_with(path, given, questions)
    unread = [link for link in after.links if isinstance(link, Unread) and _is_within(link.span, lines)]
    text = "".join([_HEADER, *(f"{question.line}\n" for question in questions), *_left_over(unread)])
    steps = sum(_is_within(link.span, lines) for link in after.links)
    read_before = sum(_is_within(claim.span, lines) for claim in before.claims)
    return Draft(text, len(questions), steps, read_before, steps - len(unread))


def _is_within(span: Span, lines: tuple[int, int] | None) -> bool:
    return lines is None or lines[0] <= span.line <= lines[1]


def _read_with(path: Path, given: str, questions: list[_Question]) -> Document:
    """The document under the draft, after dropping from `questions` any line that is itself not understood."""
    first = given.count("\n") + 1
    while True:
        try:
            document = read_document(path, context_text=given + "".join(f"{q.line}\n" for q in questions))
            faults = [link.span for link in document.links if isinstance(link, Unread)]
        except InputError as error:
            document, faults = None, [error.span]
            if not error.span.file.endswith(".audit") or error.span.line < first:
                raise
        bad = {span.line - first for span in faults if span.file.endswith(".audit") and span.line >= first}
        if document and not bad:
            return document
        questions[:] = [question for index, question in enumerate(questions) if index not in bad]


def _parts(document: Document, lines: tuple[int, int] | None) -> dict[Scope, _Part]:
    parts: dict[Scope, _Part] = {}
    for reading in document.readings:
        scope = reading.sentence.scope
        written = [w for w in reading.formulas.values() if w.tree and _is_within(w.piece.span, lines)]
        part = parts.setdefault(scope.theorem or scope.holder, _Part())
        part.trees += [statement.tree for w in written if w.tree for statement in w.tree.statements]
        part.is_noisy |= bool(written) and "noise" in reading.shape
        for description in reading.descriptions:
            part.traits.setdefault(description.name, set()).update(description.traits)
        for step in reading.steps:
            if step not in document.frame_of or not _is_within(step.span, lines):
                continue
            ranged = {
                condition.bounded
                for condition in step.conditions
                if condition.link and condition.link.relation == r"\in"
            }
            for name in dict.fromkeys(
                [*step.names, *(name for condition in step.conditions for name in condition.names)]
            ):
                if name not in ranged and name not in step.parameters:
                    part.steps.setdefault(name, []).append(step)
    return parts


def _questions(document: Document, lines: tuple[int, int] | None) -> Iterator[_Question]:
    parts = _parts(document, lines)
    whole = Survey([tree for part in parts.values() for tree in part.trees])
    dimension = next((name for name in "dnm" if not whole.names.get(name, Usage()).shape), "D")
    found: dict[Key, list[_Question]] = {}
    indices = set[Key]()
    for part in parts.values():
        survey = Survey(part.trees, whole)
        guesser = Guesser(survey, dimension, is_noisy=part.is_noisy)
        indices |= {Key(name) for name in part.steps if guesser.is_free_index(name)}
        for name, steps in part.steps.items():
            if not _KNOWN.fullmatch(name) or (len(name) == 1 and "set" in survey.names.get(name, Usage()).marks):
                for guess in guesser.guesses(name, part.traits.get(name, ()), document.frame_of[steps[-1]]):
                    found.setdefault(guess.key, []).append(_Question(name, guess, _using(guess.key, name, steps)))
    questions = [q for key, same in found.items() for q in _merged(same, document, is_index=key in indices)]
    yield from questions
    sized = [step for question in questions if question.guess.is_sized for step in question.steps]
    if sized and Key(dimension) not in found and not document.root.origin(dimension):
        yield _Question(
            dimension,
            Guess(rf"let {dimension} \in \mathbb{{N}}", "the dimension", Key(dimension)),
            list(dict.fromkeys(sized)),
        )
    rates = [s for s in document.frame_of if s.link and is_order(s.link.right) and _is_within(s.span, lines)]
    growing = Counter(name for step in rates for name in step.names if name in "TnNtk")
    if growing and not document.root.context.context().limits:
        name = growing.most_common(1)[0][0]
        yield _Question(name, Guess(rf"assume {name} \to \infty", "the limit for orders of growth", Key(name)), rates)


def _using(key: Key, name: str, steps: list[Step]) -> list[Step]:
    """The steps in which the name has as many indices as the key."""
    count = key.lower + bool(key.upper)
    uses = ((step, node) for step in steps if step.link for node in step.link.tree.walk() if stem(node) == name)
    return list(dict.fromkeys(step for step, node in uses if count and len(indices_of(node)) == count)) or steps


def _merged(same: Sequence[_Question], document: Document, *, is_index: bool) -> Iterator[_Question]:
    """The commonest guess for a symbol holds everywhere; another is placed where the symbol has another shape."""
    weights = Counter[str]()
    for question in same:
        weights[question.guess.line] += len(question.steps)
    common = next(question for question in same if question.guess.line == weights.most_common(1)[0][0])
    steps = []
    for question in same:
        differs = is_index or question.guess.kind != common.guess.kind
        if differs and (words := _unique_words(question.steps[0].span, document)):
            yield _Question(question.name, question.guess, question.steps, f'at "{words}" ')
        else:
            steps += question.steps
    if steps and not is_index:
        yield _Question(common.name, common.guess, steps)


def _unique_words(span: Span, document: Document) -> str | None:
    content = document.source.files[span.file].content
    flat = " ".join(content.split())
    words = content[span.start : span.start + 200].split('"')[0].split()
    return next((text for n in range(2, len(words) + 1) if flat.count(text := " ".join(words[:n])) == 1), None)


def _left_over(unread: Sequence[Unread]) -> Iterator[str]:
    causes: dict[str, list[Unread]] = {}
    for link in unread:
        causes.setdefault(" ".join(link.cause.split()), []).append(link)
    if causes:
        yield "\n# Still not understood with these guesses:\n"
    for cause, links in sorted(causes.items(), key=lambda item: -len(item[1]))[:_SHOWN]:
        where = ", ".join(dict.fromkeys(str(link.span.line) for link in links[:8]))
        yield f"# {len(links)} × (line {where}): {cause.rstrip('.')}. {' '.join(links[0].fix.split())}".rstrip() + "\n"
