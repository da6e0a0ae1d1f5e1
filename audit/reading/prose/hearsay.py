"""Which of the words that were not read may tell something of a claim's symbols, so that its failure is a question.

Words can only narrow what a free symbol ranges over. They are answered once the context says more of it than its
shape and sign. How far they reach depends on whether they assume something, and on whether they name a symbol.
Once context lines have declared the symbols, mere narrative is passed over. In the middle of an argument so is all
that is not firmly a condition: a proof draws on hypotheses that were stated before it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from audit.claims import Declaration, Judgement, Span
from audit.reading.formulas import mentioned
from audit.reading.meaning.clauses import INDEX_LETTERS
from audit.reading.meaning.noticeboard import Noticeboard
from audit.reading.prose.frames import Frame, Frames
from audit.reading.prose.steps import Clause, Reading, Step, bare_name
from audit.terms import INTEGER, Term, ops, subterms

_NEAR = 20  # clauses
_WHOLE_SPACES = (ops.matrices, ops.functions, ops.symmetric_matrices)


@dataclass(eq=False)
class _Told:
    clause: Clause
    reading: Reading
    subjects: tuple[str, ...]
    is_assumed: bool

    def is_narrative(self, *, is_beside: bool, is_argued: bool = False) -> bool:
        """Whether it has neither the form nor the words of a hypothesis, for a claim beside it or further on."""
        clause, infers = self.clause, any(step.role == "claim" for step in self.reading.steps)
        if clause.assumes or (self.is_assumed and not infers):
            return False
        if is_argued and not clause.is_firm and (infers or self.reading.sentence.scope.kind == "proof"):
            return True
        return not (clause.lasts or (is_beside and clause.is_pointed))

    @property
    def is_about_sequences(self) -> bool:
        """Whether it is a reason, about some data, for a claim that has them as indexed symbols."""
        is_reason = self.clause.is_about_data and not (self.is_assumed or self.clause.names_parameter)
        return is_reason and any(step.indices for step in self.reading.steps if step.role == "claim")

    def question(self) -> str:
        about = f" of `{self.subjects[0]}`" if self.subjects else ""
        return (
            f'do the words "{self.reading.quoted(self.clause)}" on line {self.reading.sentence.span.line} assume '
            f"something{about}? If so, say it in an `assume` line; if not, place `ignore` at them"
        )


class Hearsay:
    """Sentences must come in reading order."""

    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        self._lines = {line.span for line in frames.declared_by}
        self._unguessed = {line.span for line in frames.declared_by if not line.guessed}
        self._has_model = any(line.keyword in ("assume", "random") and not line.guessed for line in frames.declared_by)
        self._near: list[_Told] = []  # in the paragraph so far, or the sentence before it
        self._far = Noticeboard[_Told]()  # by subject
        self._posted: set[tuple[object, ...]] = set()
        self._last: Reading | None = None
        self._opening: Reading | None = None  # the sentence before this one, if it has no relation of its own

    def enter(self, reading: Reading) -> None:
        sentence, frame = reading.sentence, self._frames.after[reading.sentence]
        self._near = [
            told
            for told in self._near[-_NEAR:]
            if told.subjects or not (told.clause.has_claim and told.clause.governs)  # that claim is a premise instead
            if told.reading.sentence.paragraph == sentence.paragraph
            or (told.reading is self._last and told.reading.sentence.scope is sentence.scope and not sentence.is_item)
        ]
        for told in _told_by(reading):
            self._near.append(told)
            goes_far = told.is_assumed or told.clause.predicates or told.clause.names_parameter
            narrates = (told.is_narrative(is_beside=False, is_argued=is_argued) for is_argued in (False, True))
            kind = told.is_assumed, told.clause.is_about_functions, *narrates
            for name in (told.subjects or (None,)) if goes_far else ():
                if (key := (frame, name, kind)) not in self._posted:
                    self._posted.add(key)
                    self._far.post(frame.context, told, name)
        self._opening = self._last if self._last and not self._last.steps else None
        self._last = reading

    def limiting(self, step: Step, reading: Reading, judgement: Judgement | None) -> str | None:
        """The question about words that govern a claim. To assume something of the symbol that they name answers it."""
        if not (reading.unread or reading.introduction):
            return None
        symbols = self._symbols(step, reading, judgement) if judgement else None
        assumed = symbols.assumed_by_lines if symbols else set()
        is_vouched_for = symbols.are_vouched_for if symbols else bool(self._lines)
        is_argued = symbols and symbols.are_argued_about
        for said in filter(None, (reading, reading.introduction)):
            for clause in (c for c in said.unread if c.governs and (c.is_pointed or not is_vouched_for)):
                if is_argued and not clause.is_firm:
                    continue
                if {symbol.name for symbol in assumed}.isdisjoint(_subjects(clause, said)):
                    return (
                        f'the words "{said.quoted(clause)}" were not understood. If they are a condition, place '
                        "`claim for …` before the step; if it is claimed as it stands, `claim`"
                    )
        return None

    def about(self, step: Step, reading: Reading, frame: Frame, judgement: Judgement) -> Iterator[str]:
        """The nearest first."""
        symbols = self._symbols(step, reading, judgement)
        for told in (*reversed(self._near), *(_told_by(reading.afterthought) if reading.afterthought else ())):
            is_beside = told.reading in (reading, reading.afterthought, reading.introduction, self._opening)
            yield from [told.question()] if symbols.are_open_to(told, is_near=True, is_beside=is_beside) else []
        for told in self._seen(frame, symbols.by_name) if self._posted else ():
            is_heeded = told.subjects or told.is_assumed or not self._has_model
            yield from [told.question()] if is_heeded and symbols.are_open_to(told, is_near=False) else []

    def widened(self, step: Step, reading: Reading, judgement: Judgement) -> tuple[Judgement, str] | None:
        """After "even without" a claim must pass without what the text assumed. That reading, and the question."""
        clause = next((clause for clause in reading.unread if clause.widens), None)
        if clause is None or step.is_vouched_for:
            return None
        own = {other.span for other in reading.steps}
        kept = tuple(h for h in judgement.context.hypotheses if h.span in self._lines or h.span in own)
        wider = replace(judgement, context=replace(judgement.context, hypotheses=kept), events=())
        question = f'do the words "{reading.quoted(clause)}" set a hypothesis aside? If not, place `ignore` at them'
        return (wider, question) if wider != judgement else None

    def is_silent(self, frame: Frame, names: Sequence[str]) -> bool:
        return not self._near and not any(told.subjects or told.is_assumed for told in self._seen(frame, names))

    def _symbols(self, step: Step, reading: Reading, judgement: Judgement) -> _Symbols:
        is_in_proof = reading.sentence.scope.kind == "proof"
        return _Symbols(judgement, self._lines, self._unguessed, step.bounded or step.defines, is_in_proof)

    def _seen(self, frame: Frame, names: Iterable[str]) -> Iterator[_Told]:
        return (told for name in (*names, None) for told in reversed(self._far.seen_from(frame.context, name)))


def _told_by(reading: Reading) -> Iterator[_Told]:
    is_stated = reading.sentence.scope.kind in ("theorem", "assumption")
    for clause in reading.unread:
        yield _Told(
            clause,
            reading,
            _subjects(clause, reading),
            (is_stated and (clause.governs or not clause.has_claim)) or bool(clause.assumes),
        )


def _subjects(clause: Clause, reading: Reading) -> tuple[str, ...]:
    found: list[str] = []
    for at in clause.subjects:
        written = reading.formulas.get(at)  # there is none in "this is O(n)"
        names = [step.defines or step.bounded for step in reading.steps if step.at == at and step.role != "claim"]
        items = written.expression.items if written and written.expression else ()
        names += [name for item in items if clause.predicates or bare_name(item) for name in mentioned(item)[:1]]
        found += [name for name in names if name and name not in INDEX_LETTERS - {"n"}]
    return tuple(dict.fromkeys(found))


@dataclass
class _Symbols:
    """Those that a claim depends on, and how much is known of each."""

    _judgement: Judgement
    _lines: set[Span]
    _unguessed: set[Span]
    _subject: str | None  # the bare name that it bounds or gives a value
    _is_in_proof: bool

    @cached_property
    def by_name(self) -> dict[str, Declaration]:
        context = self._judgement.context
        reached = context.reach(self._judgement.formula.free)
        return {d.symbol.name: d for d in reversed(context.declarations) if d.symbol in reached}

    def are_open_to(self, told: _Told, *, is_near: bool, is_beside: bool = False) -> bool:
        if self.are_vouched_for and told.is_narrative(is_beside=is_beside, is_argued=self.are_argued_about):
            return is_near and told.clause.is_about_data and not told.subjects and self._has_only_unknown_data()
        if told.subjects:
            named = [self.by_name[name] for name in told.subjects if name in self.by_name]
            is_open = any(self._is_open(declaration, told) for declaration in named)
            return is_open and (is_near or told.is_assumed or not self._is_modelled(told))
        if told.is_about_sequences and not is_beside and self._has_only_numbers():
            return False
        if told.clause.is_about_functions:
            return any(d.body.op is ops.functions for d in self._loose(told))
        if is_near and told.clause.names_trait and self._has_only_plain_data():
            return True
        loose = self._loose(told)
        if told.clause.names_parameter and (is_near or told.is_assumed):
            return any(d.symbol.type.is_scalar and not d.parameters for d in loose)
        if not loose or self._is_modelled(told):
            return False
        if is_near:
            return True
        loose = [d for d in loose if d.symbol not in _symbols_of(self._judgement.conditions)]
        return any(d.parameters or (told.is_assumed and d.body.op is not ops.semidefinite_matrices) for d in loose)

    @cached_property
    def are_vouched_for(self) -> bool:
        """Whether its symbols were declared by somebody who had read the text."""
        declared = self.by_name.values()
        is_any = any(d.span in (self._unguessed if d.symbol.type == INTEGER else self._lines) for d in declared)
        return is_any or (bool(self._lines) and all(d.span in self._lines for d in declared if d.kind == "free"))

    @cached_property
    def are_argued_about(self) -> bool:
        """Whether the claim is in a proof or about something defined, and has not the form of a hypothesis."""
        subject = self.by_name.get(self._subject or "")
        is_step = self._is_in_proof or any(d.kind == "defined" for d in self.by_name.values())
        return self.are_vouched_for and is_step and not (subject and subject.kind == "free")

    def _has_only_numbers(self) -> bool:
        return all(d.symbol.type.is_scalar and not d.parameters for d in self.by_name.values())

    def _has_only_plain_data(self) -> bool:
        """Whether it is about given sequences, and nothing in it is random."""
        kinds = {d.kind for d in self.by_name.values() if d.parameters and d.body.op is not ops.functions}
        return "free" in kinds and "random" not in kinds

    def _has_only_unknown_data(self) -> bool:
        """Whether nothing at all is known of them, so that words about them are all there is."""
        data = [d for d in self.by_name.values() if d.kind == "free" and (d.parameters or not d.symbol.type.is_scalar)]
        return self._has_only_plain_data() and not any(_is_bounded(d.body) or d.symbol in self._assumed for d in data)

    def _loose(self, told: _Told) -> list[Declaration]:
        return [d for d in self.by_name.values() if d.kind == "free" and self._is_open(d, told)]

    def _is_open(self, declaration: Declaration, told: _Told) -> bool:
        if declaration.symbol in (self.assumed_by_lines if told.is_assumed or told.subjects else self._assumed):
            return False
        if declaration.kind != "free":  # what is defined may still be assumed to behave
            return declaration.kind == "defined" and told.clause.assumes == "suppose"
        is_other_trait = told.clause.names_trait and declaration.body.op in ops.INTERVALS
        return is_other_trait or not _is_bounded(declaration.body) or declaration.span not in self._lines

    def _is_modelled(self, told: _Told) -> bool:
        """Whether something is known of one of its sequences, vectors or functions; if it has none, of a number."""
        given = [d for d in self.by_name.values() if d.kind != "defined"]
        objects = [d for d in given if d.parameters or d.kind == "random" or not d.symbol.type.is_scalar]
        if objects:
            return not all(self._is_open(declaration, told) for declaration in objects)
        is_derived = not told.is_assumed and len(given) < len(self.by_name)
        return is_derived or any(d.symbol in self.assumed_by_lines for d in given)

    @cached_property
    def assumed_by_lines(self) -> set[Term]:
        return _symbols_of(h.formula for h in self._judgement.context.hypotheses if h.span in self._lines)

    @cached_property
    def _assumed(self) -> set[Term]:
        """A mere range of one number, such as its sign, leaves it open."""
        formulas = (hypothesis.formula for hypothesis in self._judgement.context.hypotheses)
        return self.assumed_by_lines | _symbols_of(
            f for f in formulas if len(f.free) > 1 or not all(s.type.is_scalar for s in f.free)
        )


def _symbols_of(formulas: Iterable[Term]) -> set[Term]:
    return {symbol for formula in formulas for symbol in formula.free}


def _is_bounded(region: Term) -> bool:
    return not any(map(ops.is_infinite, subterms(region))) and region.op not in _WHOLE_SPACES
