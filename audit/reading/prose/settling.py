"""Settles each relation's role by what is known of its names, and enters the hypotheses and definitions."""

from __future__ import annotations

import re
from collections.abc import Sequence

from audit.reading.formulas import Link, defined_name, mentioned
from audit.reading.prose import cues
from audit.reading.prose.conditions import attach
from audit.reading.prose.frames import Frame, Frames, Origin
from audit.reading.prose.passages import Scope
from audit.reading.prose.steps import Reading, Step
from audit.reading.prose.worded import is_order

_CONSTANTS = ("e", "I", r"\pi", "P", "E")
_COUNTERS = re.compile("[ijkmnNKTd]")
_THROUGHOUT = re.compile(r" ?(?:Here|Throughout|In (?:all|both))\b")


def settle(readings: Sequence[Reading], frames: Frames) -> dict[Step, Frame]:
    """The frame in which each claim, hypothesis and definition stands."""
    settler = _Settler(readings, frames)
    for previous, reading in zip([None, *readings], readings, strict=False):
        settler.take(reading, previous)
    return settler.frame_of


class _Settler:
    def __init__(self, readings: Sequence[Reading], frames: Frames) -> None:
        self.frames = frames
        self.frame_of: dict[Step, Frame] = {}
        self._by_sentence = {reading.sentence: reading for reading in readings}
        self._stated: dict[Scope, set[str]] = {}  # the names in each theorem's statement
        self._before_cases: dict[Scope, Frame] = {}
        self._announced = {
            (reading.sentence.scope, defined_name(step.link))
            for reading in readings
            for step in reading.steps
            if step.role == "definition" and step.link and step.cue in ("define", "line")
        } | {
            (reading.sentence, defined_name(step.link))
            for reading in readings
            for step in reading.steps
            if step.role == "definition" and step.link
        }

    def take(self, reading: Reading, previous: Reading | None) -> None:
        sentence = reading.sentence
        frame = self._frame_for(reading)
        for step in reading.steps:
            self._settle_role(step, reading, self.frames.within_ranges(frame, step.position))
        follows = previous if cues.SAME_CONDITIONS.match(reading.shape) else None
        attach(reading, self._by_sentence[sentence.lead_in] if sentence.lead_in else follows)
        for step in reading.steps:
            if step.role in ("hypothesis", "definition"):
                frame = self._enter(step, reading, frame)
        for description in reading.descriptions:
            origin = frame.origin(description.name)
            if description.says_more and origin and origin.kind == "let" and not description.is_claimed:
                frame.descriptions.append(description)
        for step in reading.steps:
            if step.role == "claim":
                self._place_claim(step, reading, frame)
            if sentence.scope.kind == "theorem" and step.role != "condition":
                self._stated.setdefault(sentence.scope, set()).update(step.names)

    def _frame_for(self, reading: Reading) -> Frame:
        """A new case drops the hypotheses of the case before it."""
        scope, position = reading.sentence.scope, reading.sentence.start
        frame = self.frames.current(scope, position)
        if cues.NEW_CASE.match(reading.shape):
            if re.match(r" ?Case \(?(?:[01IAai])\b", reading.shape) or scope not in self._before_cases:
                self._before_cases[scope] = frame
            return self.frames.start_stretch(self._before_cases[scope], scope, position)
        hypotheses = [
            step for step in reading.steps if step.role in ("hypothesis", "definition") and step.cue != "where"
        ]
        assumes = any(step.role == "hypothesis" or frame.origin(_name(step) or "") for step in hypotheses)
        if not assumes or not frame.has_claims or _THROUGHOUT.match(reading.shape):
            return frame
        replaced = next((f for f in frame.outwards() if f.scope is frame.scope and _replaces(reading, f)), None)
        keeps_lines = replaced and replaced.parent and not any(origin.line for origin in replaced.names.values())
        return self.frames.start_stretch(
            replaced.parent if replaced and replaced.parent and keeps_lines else frame, scope, position
        )

    def _settle_role(self, step: Step, reading: Reading, frame: Frame) -> None:
        name = _name(step)
        if step.role == "definition" and name is None and step.link:
            step.problem = (
                "the left side of a definition must be a name",
                "Write NAME = …, or place `assume` or `claim`",
            )
        if name is None or step.link is None or step.cue in ("line", "asserted"):
            return
        origin = frame.origin(name)
        if step.role == "condition":
            if step.cue == "with" and (origin is None or origin.kind == "define"):
                step.role, step.cue = "definition", "where"
            else:
                return
        elif step.role != "definition" and not self._may_define(step, step.link, name, reading, frame):
            return
        if origin is None:
            step.role = "definition"
            if any(name in self._stated.get(theorem, ()) for theorem in reading.sentence.scope.proves):
                step.role = "claim"
                step.problem = (
                    f"does this equation define `{name}`, which the theorem's statement uses, or claim something of it?",
                    f"Place `define` before it, or say what it is with `define {name} = …` or `let {name} \\in …`",
                )
        else:
            self._restate(step, step.link, origin, frame)

    def _may_define(self, step: Step, link: Link, name: str, reading: Reading, frame: Frame) -> bool:
        """Whether an equation with no cue is the first about a name that nothing else declares."""
        if step.role != "claim" or not step.opens_chain or name in _CONSTANTS or is_order(link.right) or reading.odds:
            return False
        if origin := frame.origin(name):
            return not origin.line and _extends(origin, link, frame)
        is_ranged = any(other.bounded == name for other in reading.steps if other.role != "claim")
        is_announced = any((place, name) in self._announced for place in (reading.sentence, reading.sentence.scope))
        borrowed = frame.borrowed(name)
        is_circular = name in mentioned(link.right) and link.left.kind not in ("sub", "sup")
        return not (is_ranged or is_announced or is_circular or (borrowed and borrowed.is_public))

    def _restate(self, step: Step, link: Link, origin: Origin, frame: Frame) -> None:
        """An equation that reads as a definition, of a name that already has a meaning."""
        proves = origin.frame.scope in frame.scope.proves
        if frame.context.would_define(link) and (origin.kind == "define" or step.cue != "suppose"):
            step.role = "definition"
        elif origin.kind != "define":
            is_own = origin.line is None and origin.frame.scope is not frame.scope and not proves
            step.role = "definition" if is_own else "condition" if step.cue == "where" else "hypothesis"
        elif step.cue == "suppose":
            step.role = "hypothesis"
        elif origin.line or proves or step.cue == "where":
            step.role, step.cue = "claim", "then"
            if not origin.line and not proves:
                step.doubt = f"does this give a new meaning to the name of line {origin.span.line}? If so, place `define` before it"

    def _enter(self, step: Step, reading: Reading, frame: Frame) -> Frame:
        link, name = step.link, _name(step)
        if link is None or step.problem:
            self.frame_of[step] = frame
            frame.doubts.append(
                (frozenset(step.names), f"line {step.span.line}, which it may rest on, was not understood")
            )
            return frame
        conditions = [c.link for c in step.conditions if c.link and _governs(c, step)]
        if step.role == "definition" and name:
            origin = frame.origin(name)
            if origin and origin.frame.scope is frame.scope and frame.context.would_define(link):
                origin.clauses.append(link)
            else:
                if name in frame.names or (origin and frame.has_claims):
                    frame = self.frames.start_stretch(frame, frame.scope, step.position)
                origin = Origin(frame, "define", step.span, None, step.position, [link])
                self.frames.declare(name, origin)
            origin.frame.context.define(link, step.span, conditions)
        else:
            frame.context.assume(link, step.span, conditions, declares=not _whole_number_question(step))
            frame.hypotheses.append(step)
            self._note_declaration(step, frame)
        if step.doubt:
            frame.doubts.append((frozenset([name] if name else step.names), f"on line {step.span.line}, {step.doubt}"))
        self.frame_of[step] = frame
        return frame

    def _note_declaration(self, step: Step, frame: Frame) -> None:
        name = step.bounded
        ranged = {condition.bounded for condition in step.conditions}
        if name and name not in ranged and not frame.origin(name) and frame.context.knows(name):
            self.frames.declare(name, Origin(frame, "let", step.span, None, step.position))

    def _place_claim(self, step: Step, reading: Reading, frame: Frame) -> None:
        frame.seal()
        own = self.frames.within_ranges(frame, step.position)
        settings = [
            c for c in step.conditions if (name := _name(c)) and not own.origin(name) and not own.borrowed(name)
        ]
        if settings:
            own = self.frames.child(own.scope, own, step.position)
            for setting in settings:
                assert setting.link
                own.context.define(setting.link, setting.span)
            step.conditions = [condition for condition in step.conditions if condition not in settings]
        self.frame_of[step] = own
        for condition in step.conditions:
            if condition.bounded in step.names and not own.origin(condition.bounded or "") and condition.cue:
                step.doubt = step.doubt or _whole_number_question(condition, step)
        self._note_possible_hypothesis(step, reading, own, frame)

    def _note_possible_hypothesis(self, step: Step, reading: Reading, own: Frame, frame: Frame) -> None:
        """A bare free symbol against a bound, in words that give no cue, may be a hypothesis after all."""
        name = step.bounded or _name(step)
        origin = own.origin(name) if name else None
        if name and step.cue == "none" and step.is_inline and (origin is None or origin.kind == "let"):
            step.doubt = step.doubt or "is this a hypothesis? Place `assume` before it if so, and `claim` if not"
            question = f"is `{step.latex}` on line {step.span.line} a hypothesis? Place `assume` before it if so, and `claim` if not"
            frame.doubts.append((frozenset([name]), question))


def _name(step: Step) -> str | None:
    return defined_name(step.link) if step.link else None


def _replaces(reading: Reading, frame: Frame) -> bool:
    """ "Now suppose x < 0" takes the place of "suppose x ≥ 0"."""
    if cues.FURTHER.search(reading.shape) or frame.scope.kind == "theorem":
        return False
    instead = bool(cues.INSTEAD.search(reading.shape))
    for new in (step for step in reading.steps if step.role == "hypothesis" and step.link):
        for old in (step for step in frame.hypotheses if step.link and step.cue == "suppose"):
            assert old.link and new.link
            if {old.link.left, old.link.right} == {new.link.left, new.link.right} or (
                instead and old.link.left == new.link.left
            ):
                return True
    return False


def _extends(origin: Origin, link: Link, frame: Frame) -> bool:
    """Whether the equation is another case of a defined family, such as its first term, or another of c_1, c_2."""
    is_family = origin.kind == "define" and all(clause.left.kind != "name" for clause in origin.clauses)
    return is_family and link.left.kind in ("sub", "sup") and frame.context.would_define(link)


def _governs(condition: Step, step: Step) -> bool:
    """In "for λ > 0, define A = λI" the condition is not part of the definition."""
    if step.role == "hypothesis" or not condition.cue:
        return True
    assert step.link
    return condition.bounded in mentioned(step.link.left)


def _whole_number_question(bound: Step, claim: Step | None = None) -> str | None:
    name = bound.bounded
    if name and _COUNTERS.fullmatch(name) and bound.link and bound.link.relation != r"\in":
        nodes = claim.link.tree.walk() if claim and claim.link else ()
        if not any(node.kind == "sub" and name in mentioned(node.children[1]) for node in nodes):
            return rf"is `{name}` a whole number? Say `let {name} \in \mathbb{{N}}` or `let {name} \in \mathbb{{R}}`"
    return None
