"""Which declarations and hypotheses are in force at each point of a document."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from audit.claims import Span
from audit.reading import meaning
from audit.reading.formulas import Link, Rule, mentioned
from audit.reading.meaning.noticeboard import Noticeboard
from audit.reading.prose.lines import Line
from audit.reading.prose.passages import Position, Scope, Sentence
from audit.reading.prose.steps import Step

_OPEN_BLOCKS = ("document", "section", "definition", "algorithm", "assumption")


@dataclass(eq=False)
class Origin:
    """Where a name comes from: a context line, or else a hypothesis or a definition of the text."""

    frame: Frame
    kind: str  # "let", "define" or "random"
    span: Span
    line: Line | None = None
    position: Position = (0, 0)
    clauses: list[Link] = field(default_factory=list)
    is_announced: bool = True  # by a word such as "let", unlike a definition that is only the first equation
    is_called_random: bool = False  # by words about a name that a mere range declares

    @property
    def is_setting(self) -> bool:
        """Whether it only gives a number, as a worked example does, and the next may give another."""
        return self.kind == "define" and len(self.clauses) == 1 and not mentioned(self.clauses[0].right)

    def is_hidden_from(self, scope: Scope) -> bool:
        """Whether it is a mere number, such as the step size of the experiments, and the scope is another passage."""
        own = self.frame.scope
        is_number = self.is_setting and _is_bare(self) and own.kind != "definition"
        return is_number and not (self.is_announced and scope in (own, *own.proves))

    def is_remarked_on_in(self, scope: Scope) -> bool:
        """Whether it stands in the proof of the theorem that the scope is a remark on."""
        return scope.kind == "remark" and scope.parent in self.frame.scope.proves

    @property
    def is_public(self) -> bool:
        """Whether it was meant for the rest of the document, not only for one theorem."""
        return self.frame.scope.kind in _OPEN_BLOCKS


class Frame:
    """A stretch of a scope over which the hypotheses do not change. One that comes after a claim starts another."""

    def __init__(self, frames: Frames, scope: Scope, parent: Frame | None, position: Position) -> None:
        self.scope, self.parent, self.position = scope, parent, position
        self.names: dict[str, Origin] = {}
        self.hypotheses: list[Step] = []
        self.has_lines = self.has_suppositions = self.has_claims = self.speaks_of_event = False
        self._frames = frames
        self.context: meaning.Scope = meaning.Scope(parent.context if parent else None, self._lender)

    def outwards(self) -> Iterator[Frame]:
        frame: Frame | None = self
        while frame:
            yield frame
            frame = frame.parent

    def in_force(self) -> Iterator[Step]:
        """The hypotheses of the text."""
        return (step for frame in self.outwards() for step in frame.hypotheses)

    def origin(self, name: str) -> Origin | None:
        if name in self.names:
            return self.names[name]
        origins = self._frames.origins.seen_from(self.context, name)
        return origins[-1] if origins else None

    def introduce(self, name: str, origin: Origin) -> None:
        self.names[name] = origin
        self._frames.origins.post(self.context, origin, name)

    def borrowed(self, name: str) -> Origin | None:
        """The text's own meaning for a name that is not in force here: a definition may follow its use."""
        origins = [origin for origin in self._frames.lendable.get(name, ()) if not origin.is_hidden_from(self.scope)]
        if not origins:
            return None
        inner = [origin for origin in origins if self.scope in origin.frame.scope.outwards()]
        defined = [origin for origin in inner if origin.kind == "define"]
        fitting = [o for o in origins if o.is_public or (o.kind == "define" and not (len(name) == 1 and _is_bare(o)))]
        remarked = [origin for origin in origins if origin.kind == "define" and origin.is_remarked_on_in(self.scope)]
        for_lines = [*defined, *inner] if self.has_lines else []
        preferred = (
            *(origin for origin in defined if self.scope in (origin.frame.scope, *origin.frame.scope.proves)),
            *reversed(remarked),
            *(origin for origin in reversed(fitting) if origin.position <= self.position),
            *for_lines,
            *(origin for origin in defined if origin in fitting),
        )
        return preferred[0] if preferred else None

    def is_new(self, name: str | None) -> bool:
        return name is not None and not self.origin(name) and not self.borrowed(name)

    def _lender(self, name: str) -> meaning.Scope | None:
        origin = self.borrowed(name)
        return origin.frame.context if origin else None

    def seal(self) -> None:
        for frame in self.outwards():
            if frame.has_claims:
                break
            frame.has_claims = True


def _is_bare(origin: Origin) -> bool:
    return all(clause.left.kind == "name" for clause in origin.clauses)


class Frames:
    """Keeps the current frame of each scope while the document is read from start to end."""

    def __init__(self, lines: Sequence[Line], rules_of: Callable[[Line], Sequence[Rule]]) -> None:
        self.lendable: dict[str, list[Origin]] = {}
        self.all: list[Frame] = []
        self.origins = Noticeboard[Origin]()  # by name
        self.supposed = Noticeboard[tuple[Frame, Link]]()  # hypotheses after "suppose", by each side
        self.suppositions = Noticeboard[tuple[Step, set[str]]]()  # with the indices that a claim must share
        self.doubts = Noticeboard[tuple[Step, str]]()  # a question for the claims that use a name, by that name
        self.lapsed = Noticeboard[list[Step]]()  # hypotheses that ended with their item or their paragraph
        self.absurd = Noticeboard[Frame]()  # whose supposition ends in a contradiction
        self.speaking_of_event = Noticeboard[Frame]()
        self.after: dict[Sentence, Frame] = {}  # the one in which each sentence ends
        self.declared_by: dict[Line, tuple[str, ...]] = {}
        self._rules_of = rules_of
        self._current: dict[Scope, Frame] = {}
        self._overlays: dict[tuple[Frame | Line, ...], Frame] = {}
        self._ranged = [line for line in lines if line.is_statement and line.end]
        self._lines: dict[Scope, list[Line]] = {}
        for line in lines:
            if line.is_statement and line.scope and not line.end:
                self._lines.setdefault(line.scope.holder, []).append(line)

    def current(self, scope: Scope, position: Position) -> Frame:
        scope = scope.holder
        if scope not in self._current:
            parent = self.current(scope.parent, position) if scope.parent else None
            frame = self._current[scope] = self.child(scope, parent, position)
            inherited = set(scope.outwards())
            around = [s for s in scope.written_in.outwards() if s not in inherited] if scope.written_in else []
            for line in (line for outer in (*around, scope) for line in self._lines.get(outer, ())):
                self._add(frame, line)
        return self._current[scope]

    def child(self, scope: Scope, parent: Frame | None, position: Position) -> Frame:
        self.all.append(Frame(self, scope, parent, position))
        return self.all[-1]

    def start_stretch(self, parent: Frame, scope: Scope, position: Position) -> Frame:
        frame = self._current[scope.holder] = self.child(scope.holder, parent, position)
        return frame

    def within_ranges(self, frame: Frame, position: Position) -> Frame:
        """The frame with the lines placed `from … to …` around the position."""
        lines = [line for line in self._ranged if line.covers(position)]
        if lines and (frame, *lines) not in self._overlays:
            overlay = self._overlays[frame, *lines] = self.child(frame.scope, frame, position)
            for line in lines:
                self._add(overlay, line)
        return self._overlays.get((frame, *lines), frame)

    def declare(self, name: str, origin: Origin) -> None:
        origin.frame.introduce(name, origin)
        self.lendable.setdefault(name, []).append(origin)

    def doubt(self, frame: Frame, step: Step, names: Sequence[str], question: str) -> None:
        """Put a question to the later claims that use any of the names, or to all of them if there are none."""
        for name in names or (None,):
            self.doubts.post(frame.context, (step, question), name)

    def _add(self, frame: Frame, line: Line) -> None:
        try:
            text = f"{line.keyword} {line.body}"
            self.declared_by[line] = frame.context.add_line(text, line.span, line.guessed, self._rules_of(line))
        except meaning.Question as question:
            raise line.error(question.cause, question.fix) from None
        frame.has_lines |= bool(self.declared_by[line])
        for name in (
            () if line.guessed and line.keyword != "define" else self.declared_by[line]
        ):  # a guess sways no role
            if line.keyword != "assume" or not frame.origin(name):
                kind = "let" if line.keyword == "assume" else line.keyword
                frame.introduce(name, Origin(frame, kind, line.span, line))
