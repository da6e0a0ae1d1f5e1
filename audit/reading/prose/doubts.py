"""When the failure of a claim may be the reader's fault, and so is put as a question."""

from __future__ import annotations

from collections.abc import Iterator

from audit.claims import Context, Judgement
from audit.reading.prose import cues
from audit.reading.prose.events import is_about_outcomes
from audit.reading.prose.frames import Frame, Frames, Origin
from audit.reading.prose.steps import Reading, Step
from audit.terms import ops


class Doubts:
    def __init__(self, frames: Frames) -> None:
        self._lendable = frames.lendable
        self._assumed_in_sections: dict[str, list[tuple[Frame, Step]]] = {}
        for frame in frames.all:
            for step in (
                frame.hypotheses if frame.scope.kind == "section" and not cues.NEW_CASE.match(frame.scope.name) else ()
            ):
                for name in step.names:
                    self._assumed_in_sections.setdefault(name, []).append((frame, step))

    def about(self, step: Step, reading: Reading, frame: Frame, judgement: Judgement) -> str | None:
        return next(self._questions(step, reading, frame, judgement), None)

    def _is_for_everyone(self, name: str, origin: Origin) -> bool:
        return origin.is_public and len(self._lendable[name]) == 1 and (origin.is_announced or len(name) > 1)

    def _questions(self, step: Step, reading: Reading, frame: Frame, judgement: Judgement) -> Iterator[str]:
        if step.doubt:
            yield step.doubt
        context = judgement.context
        names = {*step.names, *(declaration.symbol.name for declaration in context.declarations)}
        around = list(frame.outwards())
        guesses = [item.span for item in (*context.declarations, *context.hypotheses) if item.guessed]
        if guesses:
            yield f"it rests on a guess ({guesses[0]}). Confirm or correct it in a context line without `# guess`"
        is_unconditional = not (judgement.events or judgement.chance or judgement.conditions)
        if is_unconditional and is_about_outcomes(judgement) and any(outer.speaks_of_event for outer in around):
            yield "on which event is this claimed? State the event with its probability, in words or in a formula"
        for description in reading.descriptions:
            if (
                description.says_more
                and description.name in step.names
                and not _is_restricted(description.name, frame, context)
            ):
                yield description.question
        for outer in around:
            yield from (question for about, question in outer.doubts if not about or about & names)
            yield from (
                d.question for d in outer.descriptions if d.name in names and not _is_restricted(d.name, frame, context)
            )
        for name in step.names:
            borrowed = None if frame.origin(name) else frame.borrowed(name)
            if borrowed and borrowed.frame.scope is not frame.scope and not self._is_for_everyone(name, borrowed):
                yield f"is `{name}` still that of line {borrowed.span.line}? Say what it is here in a context line"
        for name in sorted(names):
            origin = frame.origin(name) or frame.borrowed(name)
            if origin and _may_have_lapsed(origin, step, frame):
                yield f"is `{name}` still as on line {origin.span.line}? Place `define` where it changes, or `claim` here"
        for name in sorted(names & self._assumed_in_sections.keys()):
            for owner, hypothesis in self._assumed_in_sections[name]:
                if hypothesis.position < step.position and owner not in around and owner.scope is not frame.scope:
                    yield f"does line {hypothesis.span.line} still hold here? If so, add `assume {hypothesis.latex}`"


def _may_have_lapsed(origin: Origin, step: Step, frame: Frame) -> bool:
    """Whether a definition of the text may have been meant for one passage only."""
    if origin.line or origin.kind != "define" or step.link is None or step.cue == "line":
        return False
    is_here = origin.frame.scope is frame.scope or origin.frame.scope in frame.scope.proves
    is_again = any(clause.left == step.link.left for clause in origin.clauses) and step.link.relation == "="
    if origin.is_setting:
        return is_again or not (origin.is_announced and (is_here or origin.frame.scope.kind == "document"))
    return is_again and step.cue == "none" and (step.is_inline or not is_here)


def _is_restricted(name: str, frame: Frame, context: Context) -> bool:
    """Whether context lines say more of a symbol than its shape, and so presumably what the words do."""
    origin = frame.origin(name)
    if origin is None or (origin.kind == "let" and origin.line is None):
        return False
    if origin.kind != "let":
        return True
    own = [declaration for declaration in context.declarations if declaration.symbol.name == name]
    is_assumed = any(symbol.name == name for hypothesis in context.hypotheses for symbol in hypothesis.formula.free)
    return is_assumed or any(d.body.op not in (ops.matrices, ops.functions) and d.body is not ops.REALS for d in own)
