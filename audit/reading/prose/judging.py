"""Types each claim in its frame, and gives it its probability, its events and its name."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from hashlib import blake2b
from typing import Any

from audit.claims import Claim, Context, Judgement, Span, Unread
from audit.reading import meaning
from audit.reading.formulas import FormulaError, Link, Node, parse
from audit.reading.meaning.clauses import INDEX_LETTERS, subject_of
from audit.reading.prose import cues
from audit.reading.prose.doubts import Doubts
from audit.reading.prose.events import Events
from audit.reading.prose.frames import Frame, Frames
from audit.reading.prose.objections import about_chance, objections
from audit.reading.prose.passages import Position, Scope
from audit.reading.prose.premises import Premises, is_it_in_force
from audit.reading.prose.quantifiers import jointly, monotone, quantified_inside, without_idle_conditions
from audit.reading.prose.settling import conditions_of
from audit.reading.prose.steps import Reading, Step, steps_of
from audit.terms import ops

_NOT_CLAIMED = Judgement(Context(), ops.TRUE)  # the reading in which the text does not claim the relation


class Judge:
    """Collects the claims of a document, and what should have been claims, in `found`."""

    def __init__(self, frames: Frames, frame_of: dict[Step, Frame]) -> None:
        self.found: list[tuple[Position, Scope, Claim | Unread]] = []
        self._frames, self._frame_of = frames, frame_of
        self._doubts, self._events = Doubts(frames), Events()
        self._premises = Premises(frames)
        self._listed: dict[int, Judgement] = {}  # the items so far under each probability
        self._widened: dict[tuple[Frame | Step, ...], Frame] = {}
        self._names = Counter[str]()
        self._problems = {p.span: p for frame in frames.all for p in frame.context.problems() if p.span}

    def take(self, reading: Reading) -> None:
        scope = reading.sentence.scope
        self._doubts.hearsay.enter(reading)
        if reading.descriptions or reading.mode or reading.unread:
            frame = self._frames.current(scope, reading.sentence.start)
            for objection in objections(reading, frame):
                self.ask(objection, scope)
        for written in reading.formulas.values():
            if written.uncorrected:
                self._report_slip(written.steps, steps_of(written.uncorrected, 0), reading)
        claims = [step for step in reading.steps if step.role == "claim"]
        typed = {step: self._typed(step) for step in claims}
        self._join_events(typed)
        self._join_items(typed)
        for step in reading.steps:
            if step in typed:
                self._record(step, typed[step], reading)
            elif step.role != "claim" and (question := _problem(step) or self._problems.get(step.span)):
                self._record(step, question, reading)
        self._premises.note(reading)

    def problem_at(self, span: Span) -> meaning.Question | None:
        return self._problems.get(span)

    def ask(self, step: Step, scope: Scope) -> None:
        """Record a question about something that is no relation of the text."""
        assert step.problem
        cause, fix = step.problem
        self.found.append((step.position, scope, Unread(cause=cause, fix=fix, **self._fields(step, scope))))

    def _fields(self, step: Step, scope: Scope) -> dict[str, Any]:
        """What a claim and an unread link have in common."""
        name = blake2b("".join(step.latex.split()).encode(), digest_size=3).hexdigest()
        self._names[name] += 1
        theorem = scope.theorem
        return {
            "id": name if self._names[name] == 1 else f"{name}-{self._names[name]}",
            "span": step.span,
            "latex": step.latex,
            "skipped": step.skipped,
            "expected": step.expected,
            "theorem": theorem.name if theorem else None,
            "headline": theorem is scope,
        }

    def _typed(self, step: Step) -> meaning.Reading | meaning.Question:
        if step.link is None or step.problem:
            return _problem(step) or meaning.Question("this is not understood")
        frame = self._frame_of[step]
        chance = (step.odds.bound, step.odds.direction) if step.odds else None
        try:
            typed = frame.context.judge(
                _bare(step.link), [_bare(link) for link in conditions_of(step, frame)], chance=chance
            )
            return _each_reading(typed, lambda judgement: _as_worded(judgement, step))
        except meaning.Question as question:
            return self._typed(step) if self._takes_counter(step, question) else question

    def _takes_counter(self, step: Step, question: meaning.Question) -> bool:
        """In a proof about x_t, the t of `1/t ≤ 1` counts too, though it is no index there."""
        name = question.symbol
        if (
            question.span
            or name not in INDEX_LETTERS
            or any(condition.bounded == name for condition in step.conditions)
        ):
            return False
        scope = self._frame_of[step].scope
        if (scope.theorem or scope, name) not in self._counters:
            return False
        step.conditions.append(Step.given(Link.of(Node("name", name), r"\in", Node("name", r"\mathbb{N}")), step))
        step.doubt = step.doubt or f"is this claimed for every {name} ≥ 1? Place `claim for {name} \\in …` before it"
        return True

    @cached_property
    def _counters(self) -> set[tuple[Scope, str]]:
        """The letters that stand in subscripts, in each theorem with its proof and in each other scope."""
        return {
            (frame.scope.theorem or frame.scope, letter)
            for step, frame in self._frame_of.items()
            for letter in step.indices
        }

    def _join_events(self, typed: dict[Step, meaning.Reading | meaning.Question]) -> None:
        """Links that one probability governs, with no "so" between them, are one claim about one event."""
        groups: list[list[tuple[Step, meaning.Reading]]] = []
        for step, reading in list(typed.items()):
            if not step.odds or isinstance(reading, meaning.Question):
                continue
            judgement = reading.judgement
            is_chain = step.statement is not None and len(step.statement.links) > 1
            is_sure = not judgement.context.is_random(judgement.conclusion)
            if step.odds.direction == "at least" and is_sure and (is_chain or len(typed) > 1):
                typed[step] = _each_reading(reading, lambda judgement: replace(judgement, chance=None))
            elif groups and _shares_event(groups[-1][-1][0], step):
                groups[-1].append((step, reading))
            else:
                groups.append([(step, reading)])
        for group in groups:
            (first, opening), *rest = group
            if rest and (whole := jointly([reading.judgement for _, reading in group])):
                group[:] = [(first, opening._replace(judgement=whole, mirrored=False, rivals=()))]
                for step, _ in rest:
                    first.absorb(step)
                    del typed[step]
            for step, reading in group:
                typed[step] = _each_reading(reading, partial(quantified_inside, letters=step.inside))

    def _join_items(self, typed: dict[Step, meaning.Reading | meaning.Question]) -> None:
        """The items of a list that one probability introduces hold together: each is claimed with those before it."""
        for step, reading in typed.items():
            is_listed = step.odds is not None and step.odds.at < 0 and step.odds.direction == "at least"
            if not step.odds or not is_listed or isinstance(reading, meaning.Question) or step.cited or step.skipped:
                continue
            before, own = self._listed.get(id(step.odds.bound)), reading.judgement
            if before and own.chance and (whole := jointly([before, own])):
                typed[step], own = reading._replace(judgement=whole, mirrored=False, rivals=()), whole
                step.latex += r" \text{ and the items before it}"
            if own.chance:
                self._listed[id(step.odds.bound)] = own

    def _record(self, step: Step, typed: meaning.Reading | meaning.Question, reading: Reading) -> None:
        scope = reading.sentence.scope
        common = self._fields(step, scope)
        link: Claim | Unread
        if not isinstance(typed, meaning.Question):
            typed = about_chance(step, reading, self._frame_of[step], typed.judgement) or typed
        if isinstance(typed, meaning.Question):
            step.question, typed = typed, self._traced(typed)
            cause = typed.cause if typed.span in (None, step.span) else f"{typed.cause} ({typed.span})"
            is_own = step.role != "hypothesis" and typed.span in (None, step.span) and step in self._frame_of
            link = Unread(
                cause=cause,
                fix=typed.fix,
                ill_shaped=typed.ill_shaped
                and is_own
                and self._doubts.leave_no_doubt(step, reading, self._frame_of[step]),
                **common,
            )
        else:
            judgement = self._on_events(typed.judgement, step, reading)
            rivals = tuple(self._on_events(rival, step, reading) for rival in typed.rivals)
            of_prose = self._doubts.about(step, reading, self._frame_of[step], judgement)
            if wider := self._doubts.hearsay.widened(step, reading, judgement):
                rivals, of_prose = (*rivals, wider[0]), wider[1]
            doubt = " ".join(filter(None, (typed.doubt, of_prose))) or None
            if rivals and of_prose:  # then it is not refuted even if each way of bracketing it fails
                rivals += (_NOT_CLAIMED,)
            common["by_contradiction"] = bool(self._frames.absurd.seen_from(self._frame_of[step].context))
            if not doubt:
                common["narrower"] = tuple(self._narrower(step, reading, judgement))
            link = Claim(
                judgement=judgement, mirrored=typed.mirrored, cited=step.cited, doubt=doubt, rivals=rivals, **common
            )
            self._events.establish(link, scope.holder)
        self.found.append((step.position, scope, link))

    def _traced(self, question: meaning.Question) -> meaning.Question:
        """A name is undeclared for a better reason if the equation that would define it does not parse."""
        line = self._broken.get(question.symbol or "") if "is not declared" in question.cause else None
        if line is None:
            return question
        return meaning.Question(
            f"this waits for `{question.symbol}`, whose equation on line {line} is not understood",
            "Correct that first.",
        )

    @cached_property
    def _broken(self) -> dict[str, int]:
        return {
            name: step.span.line
            for step in reversed(self._frame_of)
            if not step.link and (name := _left_name(step.latex))
        }

    def _narrower(self, step: Step, reading: Reading, judgement: Judgement) -> Iterator[tuple[Judgement, str]]:
        """The claim under premises that may still hold, each time with the question to ask if it does."""
        frame = self._frame_of[step]
        others = self._doubts.perhaps_assumed(step, frame, judgement)
        versions = [
            (replace(step), self._assuming(group, frame), is_it_in_force(group))
            for group in [*([other] for other in others), *([others] if others[1:] else [])]
        ]
        for premises in self._premises.for_claim(step, reading, frame, judgement):
            if not set(premises) <= set(others):
                variant = replace(step, conditions=[*step.conditions, *premises])
                versions.append((variant, self._assuming(others, frame) if others else frame, is_it_in_force(premises)))
        for variant, within, question in versions:
            typed = self._typed_in(within, variant)
            if not isinstance(typed, meaning.Question):
                narrower = self._on_events(typed.judgement, step, reading)
                yield from [(narrower, question)] if narrower != judgement else []

    def _assuming(self, claims: Sequence[Step], frame: Frame) -> Frame:
        """The frame with some claims as hypotheses, each for all values of its indices."""
        if (frame, *claims) not in self._widened:
            within = self._widened[frame, *claims] = self._frames.child(frame.scope, frame, frame.position)
            for claim in claims:
                assert claim.link
                within.context.assume(claim.link, claim.span, conditions_of(claim, frame), declares=False)
        return self._widened[frame, *claims]

    def _typed_in(self, frame: Frame, variant: Step) -> meaning.Reading | meaning.Question:
        """Another version of a claim."""
        self._frame_of[variant] = frame
        typed = {variant: self._typed(variant)}
        self._join_events(typed)
        del self._frame_of[variant]
        return typed[variant]

    def _on_events(self, judgement: Judgement, step: Step, reading: Reading) -> Judgement:
        """The judgement on the events in force, in only the part of the context that then bears on it."""
        if self._events.may_serve(judgement) and not (reading.is_sure or cues.SURELY.search(reading.shape)):
            frame = self._frame_of[step]
            spoken = any(
                outer.scope is frame.scope for outer in self._frames.speaking_of_event.seen_from(frame.context)
            )
            return self._events.rely(judgement, frame.scope, frame.context.context(), speaks_of_event=spoken).trimmed()
        return judgement.trimmed() if step.odds or step.trend else judgement

    def _report_slip(self, corrected: Sequence[Step], written: Sequence[Step], reading: Reading) -> None:
        """A claim that an `erratum` changes is checked as it was written too, and is expected to fail."""
        for good, slip in zip(corrected, written, strict=False):
            if good.role == "claim" and slip.link and good.link and str(slip.link) != str(good.link):
                step = replace(good, link=slip.link, expected="refuted")
                result = self._typed_in(self._frame_of[good], step)
                self._frame_of[step] = self._frame_of[good]
                if not isinstance(result, meaning.Question) or result.ill_shaped:
                    self._record(step, result, reading)
                good.latex = str(good.link)


def _each_reading(reading: meaning.Reading, change: Callable[[Judgement], Judgement]) -> meaning.Reading:
    return reading._replace(judgement=change(reading.judgement), rivals=tuple(map(change, reading.rivals)))


def _as_worded(judgement: Judgement, step: Step) -> Judgement:
    if judgement.chance and not judgement.chance.bound.type.is_scalar:
        raise meaning.Question("its probability is not a number", "Correct the formula after the word")
    if step.odds and step.odds.of_failure and judgement.chance:
        judgement = replace(judgement, chance=replace(judgement.chance, bound=1 - judgement.chance.bound))
    return without_idle_conditions(monotone(judgement, *step.trend) if step.trend else judgement)


def _left_name(latex: str) -> str | None:
    """The name before the first equals sign, where that much parses."""
    try:
        links = parse(latex.partition("=")[0].replace("&", "") + "= 0").links if "=" in latex else ()
    except FormulaError:
        return None
    return subject_of(links[-1]) if links else None


def _bare(link: Link) -> Link:
    return replace(link, qualifier="") if link.qualifier else link


def _problem(step: Step) -> meaning.Question | None:
    return meaning.Question(*step.problem) if step.problem else None


def _shares_event(before: Step, step: Step) -> bool:
    is_marked = (
        any(s.cited or s.skipped or s.expected for s in (before, step)) and before.statement is not step.statement
    )
    return before.odds is step.odds and not is_marked and (before.written is step.written or step.is_joined)
