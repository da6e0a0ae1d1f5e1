"""When the failure of a claim may be the reader's fault, and so is put as a question."""

from __future__ import annotations

from collections.abc import Iterator

from audit.claims import Context, Judgement
from audit.reading.prose.frames import Frame, Frames
from audit.reading.prose.steps import Reading, Step
from audit.terms import ops


class Doubts:
    def __init__(self, frames: Frames) -> None:
        self._assumed_in_sections: dict[str, list[tuple[Frame, Step]]] = {}
        for frame in frames.all:
            for step in frame.hypotheses if frame.scope.kind == "section" else ():
                for name in step.names:
                    self._assumed_in_sections.setdefault(name, []).append((frame, step))

    def about(self, step: Step, reading: Reading, frame: Frame, judgement: Judgement) -> str | None:
        return next(self._questions(step, reading, frame, judgement), None)

    def _questions(self, step: Step, reading: Reading, frame: Frame, judgement: Judgement) -> Iterator[str]:
        if step.doubt:
            yield step.doubt
        context = judgement.context
        names = {*step.names, *(declaration.symbol.name for declaration in context.declarations)}
        around = list(frame.outwards())
        guesses = [item.span for item in (*context.declarations, *context.hypotheses) if item.guessed]
        if guesses:
            yield f"it rests on a guess ({guesses[0]}). Confirm or correct it in a context line without `# guess`"
        for description in reading.descriptions:
            if description.says_more and description.name in step.names and not frame.origin(description.name):
                yield description.question
        for outer in around:
            yield from (question for about, question in outer.doubts if not about or about & names)
            yield from (
                d.question for d in outer.descriptions if d.name in names and not _is_restricted(d.name, frame, context)
            )
        for name in step.names:
            borrowed = None if frame.origin(name) else frame.borrowed(name)
            if borrowed and not borrowed.is_public and borrowed.frame.scope is not frame.scope:
                yield f"is `{name}` still that of line {borrowed.span.line}? Say what it is here in a context line"
        for name in sorted(names & self._assumed_in_sections.keys()):
            for owner, hypothesis in self._assumed_in_sections[name]:
                if hypothesis.position < step.position and owner not in around and owner.scope is not frame.scope:
                    yield f"does line {hypothesis.span.line} still hold here? If so, add `assume {hypothesis.latex}`"


def _is_restricted(name: str, frame: Frame, context: Context) -> bool:
    """Whether context lines say more of a symbol than its shape, and so presumably what the words do."""
    origin = frame.origin(name)
    if origin is None or origin.line is None:
        return False
    own = [declaration for declaration in context.declarations if declaration.symbol.name == name]
    is_assumed = any(symbol.name == name for hypothesis in context.hypotheses for symbol in hypothesis.formula.free)
    return is_assumed or any(d.body.op not in (ops.matrices, ops.functions) and d.body is not ops.REALS for d in own)
