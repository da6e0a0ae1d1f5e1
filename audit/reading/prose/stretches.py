"""Where a supposition starts to hold, and where it ends: at the next case, the next item, a contradiction."""

from __future__ import annotations

from itertools import takewhile

from audit.reading.prose import cues
from audit.reading.prose.conditions import negated
from audit.reading.prose.frames import Frame, Frames
from audit.reading.prose.passages import Scope, Sentence
from audit.reading.prose.steps import Reading, Run, Step

_SUPPOSING = ("suppose", "consider")


class Stretches:
    """Sentences must come in reading order."""

    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        self._before_cases: dict[Scope, Frame] = {}
        self._to_be_refuted: dict[Scope, Frame] = {}  # the stretch that a supposition for a contradiction opened
        self._splits: dict[Scope, tuple[list[Step], Frame | None]] = {}  # the last "if" or "suppose", and its stretch
        self._provisional: set[Frame] = set()  # opened by "suppose first", or the like
        self._item: Frame | None = None  # opened by the hypotheses of the current item of a list
        self._example: tuple[Frame, Sentence] | None = None

    def before(self, reading: Reading) -> Frame:
        """The frame in which the sentence starts, once all that it or its place puts an end to is left."""
        sentence = reading.sentence
        if self._example and self._example[1].paragraph != sentence.paragraph:
            self._leave(self._example[0], sentence)
            self._example = None
        if self._item and sentence.is_item and self._item.scope is sentence.scope and self._item.has_claims:
            if sentence.scope.kind == "theorem" or _suppositions(reading):
                self._leave(self._item, sentence)
            self._item = None
        frame = self._frames.current(sentence.scope, sentence.start)
        if cues.NEW_CASE.match(reading.shape):
            if cues.FIRST_CASE.match(reading.shape) or sentence.scope not in self._before_cases:
                self._before_cases[sentence.scope] = frame
            return self._start(self._before_cases[sentence.scope], sentence)
        if cues.ALL_CASES.search(reading.shape) and sentence.scope in self._before_cases:
            return self._start(self._before_cases.pop(sentence.scope), sentence)
        if cues.ALL_CASES.search(reading.shape) and (supposing := _last_supposing(frame)) and supposing.has_claims:
            return self._leave(supposing, sentence)
        if cues.IN_GENERAL.search(reading.shape) and (supposing := _last_supposing(frame, cue=None)):
            return self._leave(supposing, sentence, may_last=False)
        if supposing := _generalised(reading, frame):
            return self._leave(supposing, sentence)
        return self._other_case(reading, frame)

    def _other_case(self, reading: Reading, frame: Frame) -> Frame:
        """ "Otherwise" and "if instead" turn from the last "if" or "suppose"; the first to its opposite."""
        sentence, turn = reading.sentence, cues.OTHER_CASE.match(reading.shape)
        if not turn or sentence.scope not in self._splits:
            return frame
        steps, stretch = self._splits.pop(sentence.scope)
        if turn["opposite"] and (opposite := negated(steps)):
            reading.doubt = f'does "{turn["opposite"]}" mean that `{opposite[0].latex}`? If so, place `claim` before it'
            reading.runs = [Run(-1, "if", True, opposite), *(run for run in reading.runs if run.at >= turn.end())]
            reading.blank(*turn.span())
        is_over = stretch is not None and stretch in frame.outwards() and (stretch.has_claims or reading.steps)
        return self._leave(stretch, sentence, may_last=False) if stretch and is_over else frame

    def opened_by(self, reading: Reading, frame: Frame) -> Frame:
        """The frame for the sentence's own hypotheses, which do not reach back to earlier claims."""
        sentence, shape, supposed = reading.sentence, reading.shape, _suppositions(reading)
        if conditions := [step for run in reading.runs if run.cue == "if" and run.at >= 0 for step in run.steps]:
            self._splits[sentence.scope] = conditions, None
        is_stated = sentence.scope.kind == "theorem"
        is_example = not is_stated and bool(reading.steps) and cues.EXAMPLE.search(shape)
        given = ("hypothesis", "definition") if is_example else ("hypothesis",)
        if not any(step.role in given for step in reading.steps) or cues.THROUGHOUT.match(shape):
            return frame
        is_item = sentence.is_item and not sentence.lead_in and (is_stated or bool(supposed))
        if not cues.NEW_CASE.match(shape) and (
            frame.has_claims or is_item or is_example or (supposed and not is_stated)
        ):
            replaced = self._replaced(reading, frame)
            frame = self._leave(replaced, sentence, may_last=False) if replaced else self._start(frame, sentence)
        if supposed and not is_stated:
            self._splits[sentence.scope] = supposed, frame
            self._provisional.update([frame] if cues.PROVISIONAL.search(shape) else ())
        self._item = frame if is_item else self._item
        self._example = (frame, sentence) if is_example else self._example
        return frame

    def after(self, reading: Reading, frame: Frame) -> None:
        """What is supposed for a contradiction holds until that is reached, and no longer."""
        sentence = reading.sentence
        if cues.FOR_CONTRADICTION.search(reading.shape) and sentence.scope.kind != "theorem":
            if not any(step.role == "hypothesis" for step in reading.steps):
                frame = self._start(frame, sentence)
                opening = Step(None, "", sentence.span, sentence.start)
                self._frames.doubt(frame, opening, (), "what is supposed for a contradiction? Say it with `assume`")
            self._to_be_refuted[sentence.scope] = frame
        elif cues.CONTRADICTION.search(reading.shape):
            supposing = self._to_be_refuted.pop(sentence.scope, None) or _last_supposing(frame)
            if supposing and _is_stretch(supposing):
                self._frames.absurd.post(supposing.context, supposing)
                self._leave(supposing, sentence, may_last=False)

    def _start(self, parent: Frame, sentence: Sentence) -> Frame:
        return self._frames.start_stretch(parent, parent.scope, sentence.start)

    def _leave(self, stretch: Frame, sentence: Sentence, *, may_last: bool = True) -> Frame:
        """Go on without a stretch and all since. With `may_last`, no words said that its hypotheses end here."""
        last = self._frames.current(stretch.scope, sentence.start)
        if not _is_stretch(stretch) or stretch not in last.outwards():
            return last
        assert stretch.parent
        frame = self._start(stretch.parent, sentence)
        if may_last:
            left = takewhile(lambda inner: inner is not stretch.parent, last.outwards())
            self._frames.lapsed.post(frame.context, [step for inner in left for step in inner.hypotheses])
        return frame

    def _replaced(self, reading: Reading, frame: Frame) -> Frame | None:
        """ "Now suppose x < 0" takes the place of "suppose x ≥ 0", and of whatever was supposed "first"."""
        if frame.scope.kind == "theorem" or cues.FURTHER.search(reading.shape):
            return None
        instead = bool(cues.INSTEAD.search(reading.shape))
        news = [step.link for step in reading.steps if step.role == "hypothesis" and step.link]
        owners = [
            owner
            for new in news
            for owner, old in self._frames.supposed.seen_from(frame.context, new.left)
            if owner.scope is frame.scope
            and ({new.left, new.right} == {old.left, old.right} or (instead and new.left == old.left))
        ]
        if instead and _suppositions(reading) and (last := _last_supposing(frame)):
            owners += [last] if last in self._provisional or "instead" in reading.shape else []
        return max(owners, key=lambda owner: len(owner.context.chain), default=None)


def _suppositions(reading: Reading) -> list[Step]:
    return [step for step in reading.steps if step.role == "hypothesis" and step.cue in _SUPPOSING]


def _is_stretch(frame: Frame) -> bool:
    return frame.parent is not None and frame.parent.scope is frame.scope


def _last_supposing(frame: Frame, cue: str | None = "suppose") -> Frame | None:
    """The innermost stretch of this scope that began with a hypothesis, given by that kind of cue or by any."""
    own = takewhile(_is_stretch, frame.outwards())
    return next((f for f in own if f.has_suppositions or any(cue in (None, h.cue) for h in f.hypotheses)), None)


def _generalised(reading: Reading, frame: Frame) -> Frame | None:
    """ "Hence, for all x" leaves what was supposed of x."""
    letters = {letter for run in reading.runs if run.cue == "every" for letter in run.letters if frame.origin(letter)}
    supposing = _last_supposing(frame) if letters and not _suppositions(reading) else None
    about = (step for step in supposing.hypotheses if not step.conditions) if supposing else ()
    return supposing if any(letters.intersection(step.names).difference(step.indices) for step in about) else None
