"""Writes the draft: a guess for each undeclared symbol, those that most steps wait for first, then what is left."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from audit.claims import NOWHERE, InputError, Span, Unread
from audit.reading import Document, read_document
from audit.reading.drafting.draws import drawn_symbols
from audit.reading.drafting.guesses import VAGUE, Guess, Guesser
from audit.reading.drafting.macros import macro_files
from audit.reading.drafting.parts import Part, parts_of
from audit.reading.drafting.spellings import Spellings, letter_of
from audit.reading.meaning import Question, Scope
from audit.reading.meaning.clauses import Key, arguments_in
from audit.reading.prose.lines import GUESS
from audit.reading.prose.roles import IS_IT_ASSUMED
from audit.reading.prose.steps import Reading, Step, bare_name

_ROUNDS = 5  # mending one definition may show that another is not understood
_RETRIED = 6  # guesses to try the draft without; each costs a reading
_SHOWN = 12  # open questions listed at the end of a draft
_VARIABLES = ("x", "y", "z")
_SAMPLES = (r"\xi", r"\zeta", r"\omega", "z", "Z", "i")
_DEMANDS = re.compile(r"\b(?:satisf|obey|assum|requir|such that|so that|bounded|condition)")
_HEADER = f"""\
# A draft. Each line that ends in "{GUESS}" is a question: correct it if it is wrong, then delete the remark.
# Until then a step that fails because of it is put as a question, and is not called refuted.
# The symbols that most steps wait for come first. Add what the text assumes in words with `assume`.
"""


class Draft(NamedTuple):
    text: str
    guesses: int
    steps: int
    read_before: int
    read_after: int


class _Question(NamedTuple):
    guess: Guess
    steps: list[Step]
    place: str = ""
    passages: tuple[_Question, ...] = ()  # the same, for each passage that waits for it

    @property
    def line(self) -> str:
        count = f"{len(self.steps)} step{'s' * (len(self.steps) > 1)} from line {self.steps[0].span.line}"
        return f"{self.place}{self.guess.line}  {GUESS}: {self.guess.why} ({count})"


def draft_context(path: Path, given: str = "", lines: tuple[int, int] | None = None) -> Draft:
    """The lines to add to the context `given`, for the whole document or for a range of its lines."""

    def is_wanted(span: Span) -> bool:
        return lines is None or lines[0] <= span.line <= lines[1]

    first = document = read_document(path, context_text=given)
    if macros := "".join(f"macros {name}  {GUESS}: it defines {command}\n" for name, command in macro_files(first)):
        given += macros
        document = read_document(path, context_text=given)
    amendments: list[_Question] = []
    for rounds_left in reversed(range(_ROUNDS)):
        parts, spellings = parts_of(document, is_wanted)
        questions = [*_declarations(document, parts, spellings), *amendments]
        after = _read_with(path, given, questions)
        known = {amendment.guess.key for amendment in amendments}
        stuck = {s: s.question for s in after.frame_of if s.question and s.skipped is None and is_wanted(s.span)}
        more = [swap for swap in _swapped(parts) if swap.guess.key not in known]  # these come first, as they mend much
        more = more or [
            a for a in (*_proposed(stuck, spellings), *_set_aside(stuck, after)) if a.guess.key not in known
        ]
        if not more or not rounds_left:
            break
        amendments += more
        document = _read_with(path, given, [a for a in amendments if not a.guess.line.startswith("assume")])
    after, overruled = _ready_to_confirm(path, given, questions, after)
    links = [link for link in after.links if is_wanted(link.span) and link.skipped is None]
    unread = [link for link in links if isinstance(link, Unread)]
    text = "".join([_HEADER, macros, *(f"{question.line}\n" for question in questions)])
    text += "".join([*_possible_hypotheses(after, is_wanted), *_left_over(unread), *_overruled(overruled, is_wanted)])
    read_before = sum(is_wanted(claim.span) and claim.skipped is None for claim in first.claims)
    return Draft(text, len(questions), len(links), read_before, len(links) - len(unread))


def _read_with(path: Path, given: str, questions: list[_Question]) -> Document:
    """The document under the draft, after dropping from `questions` any line that is itself not understood."""
    first = given.count("\n") + 1
    questions[:] = sorted(filter(_is_well_formed, questions), key=lambda question: -len(question.steps))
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


def _ready_to_confirm(
    path: Path, given: str, questions: list[_Question], drafted: Document
) -> tuple[Document, list[Span]]:
    """A guess yields to the text, but once confirmed it overrules it. Confine or drop those that would do harm.

    Gives the document under the rest, and the claims that to confirm them all would still make unread.
    """
    confirmed = _read_confirmed(path, given, questions) or drafted
    suspects = _suspects(questions, drafted, confirmed)[:_RETRIED]
    before = list(questions)
    for group in (suspects, *([suspect] for suspect in suspects)) if suspects else ():
        placed = [piece for q in questions if q in group for piece in _placed(q, drafted)]
        for trial in ([*(q for q in questions if q not in group), *kept] for kept in (placed, [])):
            result = _read_confirmed(path, given, trial) if trial != questions else None
            if result and len(result.claims) > len(confirmed.claims):
                questions[:], confirmed = trial, result
    if questions != before:
        drafted = _read_with(path, given, questions)
    return drafted, [link.span for link in _lost(drafted, confirmed)]


def _placed(question: _Question, document: Document) -> Iterator[_Question]:
    for passage in question.passages or (question,):
        if words := document.finder.unique_words(passage.steps[0].span):
            yield passage._replace(place=f'at "{words}" ')


def _read_confirmed(path: Path, given: str, questions: Sequence[_Question]) -> Document | None:
    try:
        return read_document(path, context_text=given + "".join(f"{q.place}{q.guess.line}\n" for q in questions))
    except InputError:
        return None


def _lost(drafted: Document, confirmed: Document) -> list[Unread]:
    read = {claim.span for claim in drafted.claims}
    return [link for link in confirmed.links if isinstance(link, Unread) and link.span in read]


def _suspects(questions: Sequence[_Question], drafted: Document, confirmed: Document) -> list[_Question]:
    """The guesses about a name that the text defines only while they are guesses, or that a lost claim complains of."""
    causes = [link.cause for link in _lost(drafted, confirmed)]
    kept = {step.span for step in confirmed.frame_of if step.role == "definition"}
    undefined = {step.defines for step in drafted.frame_of if step.role == "definition" and step.span not in kept}
    blame = {
        name: sum(f"`{name}" in cause.replace("`-", "`") for cause in causes) + bool(causes and name in undefined)
        for name in (question.guess.key.name for question in questions)
    }
    return sorted((q for q in questions if blame[q.guess.key.name]), key=lambda q: -blame[q.guess.key.name])


def _is_well_formed(question: _Question) -> bool:
    """Reading stops at the first line that is not, so that finding them there would take a reading for each."""
    try:
        if not question.guess.line.startswith("skip"):
            Scope().add_line(question.guess.line, NOWHERE)
    except Question:
        return False
    return True


def _declarations(document: Document, parts: Sequence[Part], spellings: Spellings) -> Iterator[_Question]:
    arrays = {s.key.name for part in parts for s in part.uses if part.shape(s) != "number" or s.arguments}
    written = Counter(size for part in parts for size in part.survey.shapes.sizes().values() if size.isalpha())
    dimension = next(name for name in (*dict(written.most_common()), *"dnmD") if name not in arrays - {"D"})
    drawn = drawn_symbols(parts)
    guessers = {part.scope: Guesser(part, spellings, drawn, dimension) for part in parts}
    reserved = {(outer, key) for scope, own in guessers.items() for key in own.reserved for outer in scope.outwards()}
    found: dict[Key, list[_Question]] = {}
    for scope, guesser in guessers.items():
        for guess, steps in guesser.guesses():
            if (scope, guess.key) not in reserved and not (guess.is_needed and document.root.origin(guess.key.name)):
                found.setdefault(guess.key, []).append(_Question(guess, steps))
    for key, same in found.items():
        yield from _merged(same, document, is_reserved=(document.root.scope, key) in reserved)


def _merged(same: Sequence[_Question], document: Document, *, is_reserved: bool) -> Iterator[_Question]:
    """The commonest guess for a symbol holds everywhere; another is placed where the symbol is of another kind."""
    weights = Counter[Guess]()
    for question in same:
        weights[question.guess] += len(question.steps) * (question.guess.why != VAGUE)
    common = max(weights, key=lambda guess: (guess.is_needed, weights[guess]))
    shared: list[_Question] = []
    for question in same:
        guess = question.guess
        differs = (is_reserved or guess.is_local or not _agrees(guess, common)) and not guess.is_needed
        if differs and (words := document.finder.unique_words(question.steps[0].span)):
            yield question._replace(place=f'at "{words}" ')
        else:
            shared.append(question)
    if shared and not is_reserved:
        steps = dict.fromkeys(step for question in shared for step in question.steps)
        yield _Question(common, sorted(steps, key=lambda step: step.position), passages=tuple(shared))


def _agrees(guess: Guess, common: Guess) -> bool:
    """A sequence of which one part says nothing is as the others have it, if that is a sequence of numbers."""
    if guess.key.name in _VARIABLES and not guess.key.lower:  # each passage gives these its own range
        return guess.line == common.line
    return guess.kind == common.kind or (guess.why == VAGUE and bool(guess.key.lower) and common.kind is True)


def _swapped(parts: Sequence[Part]) -> Iterator[_Question]:
    """A gradient is taken in the last argument, but in `\\nabla f(x, \\xi)` that one is the sample."""
    written = {name: (part, node) for part in parts for name, node in part.survey.differentiated.items()}
    for name, (part, node) in written.items():
        letters = [letter_of(argument.base.text) for argument in arguments_in(node)]
        if len(letters) == 2 and letters[1] in _SAMPLES and letters[0] not in _SAMPLES:
            line = f"read {name}(#1{',' if node.kind == 'list' else node.children[1].text} #2) as {name}(#2, #1)"
            steps = [step for step in part.frames if name in step.names] or list(part.frames)
            yield _Question(Guess(Key(line), line, "gradients are taken in the last argument"), steps)


def _proposed(stuck: dict[Step, Question], spellings: Spellings) -> Iterator[_Question]:
    """The reader's own proposals: for each piece of notation, and for the limit, the one that most steps wait for."""
    waiting: dict[str, list[Step]] = {}
    for step, question in stuck.items():
        if line := question.suggestion:
            horizon = spellings.horizon_of(question.symbol or "")  # of a sum whose range is not written
            waiting.setdefault(f"{line.rpartition('^')[0]}^{horizon}" if horizon else line, []).append(step)
    best: dict[str, _Question] = {}
    for line in sorted(waiting, key=lambda line: -len(waiting[line])):
        is_limit = line.startswith("assume")
        subject = "limit" if is_limit else line.partition(" as ")[0]
        why = "the limit for orders of growth" if is_limit else "the likeliest meaning"
        best.setdefault(subject, _Question(Guess(Key(subject), line, why), waiting[line]))
    return iter(best.values())


def _set_aside(stuck: dict[Step, Question], document: Document) -> Iterator[_Question]:
    """A definition that is not understood would keep all that uses it from being read."""
    blocked: dict[Span | None, list[Step]] = {}
    for step, question in stuck.items():
        if not question.suggestion and question.span != step.span:
            blocked.setdefault(question.span, []).append(step)
    for step in (step for step in document.frame_of if step.role != "claim" and len(blocked.get(step.span, ())) > 1):
        is_own_fault = stuck[blocked[step.span][0]].symbol in (None, step.defines)  # and not a missing declaration
        if is_own_fault and (words := document.finder.unique_words(step.span)):
            line, why = f"skip this {step.role} is not understood", "what uses it is then checked for any value"
            yield _Question(Guess(Key(words), line, why), blocked[step.span], f'at "{words}" ')


def _possible_hypotheses(document: Document, is_wanted: Callable[[Span], bool]) -> Iterator[str]:
    """Only offered, behind a `#`: to assume a claim would hide its failure."""
    heading = "\n# These are checked as claims. Where one is a hypothesis, remove the # before its line:\n"
    for reading in document.readings:
        for step in reading.steps:
            is_open = step.role == "claim" and step.link and step.skipped is None and step.opens_chain
            if (
                is_open
                and _may_be_assumed(step, reading)
                and is_wanted(step.span)
                and (words := document.finder.unique_words(step.span))
            ):
                yield f'{heading}# at "{words}" assume  # line {step.span.line}: {step.latex}\n'
                heading = ""


def _may_be_assumed(step: Step, reading: Reading) -> bool:
    """A plain bound or value with no word of inference before it, or a relation that something is said to satisfy."""
    is_plain = step.link is not None and any(map(bare_name, (step.link.left, step.link.right)))
    is_demanded = step.is_inline and not _concludes(step, reading) and _DEMANDS.search(reading.shape, 0, step.at)
    is_uncued = step.cue == "none" and is_plain and step.is_inline
    return bool(step.doubt == IS_IT_ASSUMED or is_demanded or is_uncued)


def _concludes(step: Step, reading: Reading) -> bool:
    return step.cue in ("then", "have") or (reading.sentence.scope.kind == "theorem" and step is reading.steps[-1])


def _overruled(spans: Sequence[Span], is_wanted: Callable[[Span], bool]) -> Iterator[str]:
    if lines := list(dict.fromkeys(str(span.line) for span in spans if is_wanted(span))):
        yield f"\n# A confirmed line overrules the text, which means otherwise on line {', '.join(lines)}.\n"
        yield '# To keep such a line to the passage that it is meant for, put at "words of that passage" before it.\n'


def _left_over(unread: Sequence[Unread]) -> Iterator[str]:
    causes: dict[str, list[Unread]] = {}
    for link in unread:
        causes.setdefault(" ".join(link.cause.split()), []).append(link)
    if causes:
        yield "\n# Still not understood with these guesses:\n"
    for cause, links in sorted(causes.items(), key=lambda item: -len(item[1]))[:_SHOWN]:
        where = ", ".join(dict.fromkeys(str(link.span.line) for link in links[:8]))
        yield f"# {len(links)} × (line {where}): {cause.rstrip('.')}. {' '.join(links[0].fix.split())}".rstrip() + "\n"
