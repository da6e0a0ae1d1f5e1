"""Words that free a name again, as "now let a be arbitrary" does after "let a = 1"."""

from __future__ import annotations

from collections.abc import Iterator

from audit.reading.prose import cues
from audit.reading.prose.descriptions import symbols_at
from audit.reading.prose.frames import Frame
from audit.reading.prose.steps import Reading, Step


class FreedNames:
    """A later claim must not be proved from what the name was before. Sentences must come in reading order."""

    def __init__(self) -> None:
        self._defined: dict[str, tuple[Frame, Step]] = {}  # the latest definition of each
        self._ended: dict[Step, int] = {}  # what was said of a name, and the line that frees it

    def note(self, reading: Reading, frame: Frame) -> None:
        repeated = {step.latex for step in reading.steps}
        for match in cues.ARBITRARY.finditer(reading.shape) if "arbitrary" in reading.shape else ():
            for name, _, _ in symbols_at(reading, match.end() - 1):
                for owner, said in self._said_of(name, frame):
                    if owner.scope is frame.scope and owner.has_claims and said.latex not in repeated:
                        self._ended.setdefault(said, reading.sentence.span.line)
        self._defined |= {s.defines: (frame, s) for s in reading.steps if s.role == "definition" and s.defines}

    def object_to(self, claim: Step, frame: Frame) -> None:
        if not self._ended or claim.problem or claim.is_vouched_for:
            return
        for name in claim.names:
            for said in (said for _, said in self._said_of(name, frame) if said in self._ended):
                claim.problem = (
                    f"line {self._ended[said]} makes `{name}` arbitrary, after line {said.span.line} limited it",
                    f"Give it another letter; or, if line {said.span.line} still holds, place `claim` before the step",
                )

    def _said_of(self, name: str, frame: Frame) -> Iterator[tuple[Frame, Step]]:
        """The text's definition and the bounds in force, apart from the mere kind of the symbol."""
        for owner in frame.outwards():
            if name in self._defined and self._defined[name][0] is owner:
                yield self._defined[name]
            for step in (step for step in owner.hypotheses if name in (step.bounded, step.defines)):
                if step.link and not step.link.right.base.text.startswith(r"\mathbb"):
                    yield owner, step
