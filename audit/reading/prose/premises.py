"""Premises that are not in force where a claim stands, though its author may still have them in mind.

A claim is never proved from one. But if it fails as it was read and holds under one, its failure is a question.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from audit.claims import Context, Hypothesis, Judgement
from audit.reading.meaning import Question
from audit.reading.prose.frames import Frame, Frames
from audit.reading.prose.passages import Scope, Sentence
from audit.reading.prose.steps import Reading, Step

_MOST = 3  # narrower readings of one claim; each costs a search if the claim fails
_RECENT = 12  # sentences whose conditions are remembered


class Premises:
    """Sentences must come in reading order."""

    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        self._stated: dict[Scope, list[Step]] = {}  # what each theorem assumes
        self._conditions: dict[Scope, list[tuple[list[Step], int | None]]] = {}  # each with its paragraph, if limited
        self._last_theorem: dict[Scope | None, Scope] = {}  # by the scope in which it is written

    def note(self, reading: Reading) -> None:
        """A condition that leads its sentence may go on for the paragraph; one that governs nothing, for longer.

        So may a relation that was perhaps not meant as a claim.
        """
        scope = reading.sentence.scope
        is_idle = all(step.role == "condition" for step in reading.steps)
        runs = (run for run in reading.runs if (run.leads or is_idle) and not run.asserted)
        if conditions := [step for run in runs for step in run.steps]:
            self._conditions.setdefault(scope, []).append((conditions, None if is_idle else reading.sentence.paragraph))
        if doubted := [step for step in reading.steps if step.role == "claim" and step.doubt]:
            self._conditions.setdefault(scope.holder, []).append((doubted, None))
        if scope.kind == "theorem":
            self._last_theorem[scope.written_in] = scope
            hypotheses = (step for step in reading.steps if step.role == "hypothesis")
            self._stated.setdefault(scope, []).extend([*hypotheses, *conditions])

    def narrower(
        self, step: Step, sentence: Sentence, frame: Frame, judgement: Judgement
    ) -> tuple[tuple[Judgement, str], ...]:
        """The claim under each group of such premises, with the question to ask if it holds there."""
        names = {declaration.symbol.name for declaration in judgement.context.declarations}
        subjects = {condition.link.left for condition in step.conditions if condition.link}
        found: dict[Judgement, str] = {}
        for group in self._groups(sentence, frame) if step.cue != "line" else ():
            fitting = [p for p in group if p.link and p.link.left not in subjects and names.intersection(p.names)]
            premises = dict(_typed(fitting, frame, judgement.context))
            if premises and len(found) < _MOST:
                found.setdefault(_under(judgement, list(premises.values())), _question(list(premises)))
        return tuple(found.items())

    def _groups(self, sentence: Sentence, frame: Frame) -> Iterator[list[Step]]:
        """The nearest first."""
        for scope in sentence.scope.outwards():
            for conditions, paragraph in reversed(self._conditions.get(scope, [])[-_RECENT:]):
                if paragraph in (None, sentence.paragraph):
                    yield conditions
        yield from reversed(self._frames.lapsed.seen_from(frame.context))
        theorem = sentence.scope.theorem
        for earlier in theorem.builds_on if theorem else filter(None, [self._last_theorem.get(sentence.scope)]):
            yield self._stated.get(earlier, [])


def _typed(premises: Sequence[Step], frame: Frame, known: Context) -> Iterator[tuple[Step, Judgement]]:
    """Those that have a meaning where the claim stands, and are not assumed there already."""
    for premise in premises:
        if premise.link and not frame.is_new(premise.bounded or premise.defines):
            with suppress(Question):
                ranges = [condition.link for condition in premise.conditions if condition.link]
                typed = frame.context.judge(premise.link, ranges).judgement
                if Hypothesis(typed.formula) not in known.hypotheses:
                    yield premise, typed


def _under(judgement: Judgement, premises: Sequence[Judgement]) -> Judgement:
    contexts = [judgement.context, *(premise.context for premise in premises)]
    declarations = dict.fromkeys(found for context in contexts for found in context.declarations)
    hypotheses = [found for context in contexts for found in context.hypotheses]
    hypotheses += [Hypothesis(premise.formula) for premise in premises]
    context = Context(tuple(declarations), tuple(dict.fromkeys(hypotheses)), judgement.context.limits)
    return replace(judgement, context=context)


def _question(premises: Sequence[Step]) -> str:
    given = " and ".join(premise.latex for premise in premises)
    return (
        f"does `{given}` of line {premises[0].span.line} hold here? "
        f"If so, place `claim for {given}` before the step; if not, `claim`"
    )
