"""Settles each relation's role by what is known of its names, and enters the hypotheses and definitions."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from audit.reading import meaning
from audit.reading.formulas import Link, Statement, defined_name, mentioned
from audit.reading.prose import cues
from audit.reading.prose.conditions import attach, limit_previous
from audit.reading.prose.frames import Frame, Frames, Origin
from audit.reading.prose.passages import Scope
from audit.reading.prose.roles import ASSUMING, IS_IT_ASSUMED
from audit.reading.prose.steps import Reading, Step
from audit.reading.prose.worded import is_order

_ANNOUNCING = (*ASSUMING, "define", "write", "line")
_INDICES = ("i", "j", "k", "s", "t")
_CONSTANTS = ("e", "I", r"\pi", "P", "E")
_COUNTERS = re.compile("[ijkmnNKTd]")
_THROUGHOUT = re.compile(r" ?(?:Here|Throughout|In (?:all|both))\b")


def settle(readings: Sequence[Reading], frames: Frames) -> dict[Step, Frame]:
    """The frame in which each claim, hypothesis and definition stands."""
    settler = _Settler(readings, frames)
    for previous, reading in zip([None, *readings], readings, strict=False):
        settler.take(reading, previous)
    return settler.frame_of


def conditions_of(step: Step, frame: Frame) -> list[Link]:
    """Those of its sentence that bear on it. A definition takes only the ranges of its own indices and arguments."""
    if step.role == "definition":
        return [c.link for c in step.conditions if c.link and (not c.cue or set(c.names) & set(step.parameters))]
    mentions = Counter(name for other in (step, *step.conditions) for name in other.names)
    mentions.update(mentioned(step.odds.bound) if step.odds else ())
    is_idle = {c: c.bounded and mentions[c.bounded] == 1 and not frame.origin(c.bounded) for c in step.conditions}
    return [condition.link for condition in step.conditions if condition.link and not is_idle[condition]]


class _Settler:
    def __init__(self, readings: Sequence[Reading], frames: Frames) -> None:
        self.frames = frames
        self.frame_of: dict[Step, Frame] = {}
        self._by_sentence = {reading.sentence: reading for reading in readings}
        self._stated: dict[Scope, set[str]] = {}  # the names in each theorem's statement
        self._before_cases: dict[Scope, Frame] = {}
        self._premises: dict[Scope, list[Step]] = {}  # the conditions that all of a theorem's claims share
        self._announced = {
            (place, _name(step))
            for reading in readings
            for step in reading.steps
            if step.role == "definition"
            for place in (reading.sentence, reading.sentence.scope if step.cue in ("define", "write", "line") else None)
        }

    def take(self, reading: Reading, previous: Reading | None) -> None:
        sentence = reading.sentence
        frame = self.frames.current(sentence.scope, sentence.start)
        for step in reading.steps:
            self._settle_role(step, reading, self.frames.within_ranges(frame, step.position))
        _promote_parameters(reading)
        follows = previous if cues.SAME_CONDITIONS.match(reading.shape) else None
        attach(reading, self._by_sentence[sentence.lead_in] if sentence.lead_in else follows)
        if previous and cues.LOOKS_BACK.match(reading.shape):
            limit_previous(reading, previous)
        frame = self._stretch_for(reading, frame)
        if cues.SAME_EVENT.search(reading.sentence.words) and not frame.speaks_of_event and not reading.odds:
            frame = self.frames.start_stretch(frame, sentence.scope, sentence.start) if frame.has_claims else frame
            frame.speaks_of_event = True
        for step in reading.steps:
            if step.role in ("hypothesis", "definition"):
                frame = self._enter(step, reading, frame)
        for description in reading.descriptions:
            origin = frame.origin(description.name)
            if description.says_more and origin and origin.kind == "let" and reading.mode in ASSUMING:
                frame.descriptions.append(description)
        for step in reading.steps:
            if step.role == "claim":
                self._share_premises(step, sentence.scope, frame)
                self._place_claim(step, frame)
            if sentence.scope.kind == "theorem" and step.role != "condition":
                self._stated.setdefault(sentence.scope, set()).update(step.names)

    def _stretch_for(self, reading: Reading, frame: Frame) -> Frame:
        """A hypothesis does not reach back to earlier claims, and a new case drops the case before it."""
        scope, position = reading.sentence.scope, reading.sentence.start
        if cues.NEW_CASE.match(reading.shape):
            if cues.FIRST_CASE.match(reading.shape) or scope not in self._before_cases:
                self._before_cases[scope] = frame
            return self.frames.start_stretch(self._before_cases[scope], scope, position)
        hypotheses = [step for step in reading.steps if step.role == "hypothesis"]
        is_supposed = scope.kind != "theorem" and any(step.cue == "suppose" for step in hypotheses)
        if not hypotheses or not (frame.has_claims or is_supposed) or _THROUGHOUT.match(reading.shape):
            return frame
        replaced = next((f for f in frame.outwards() if f.scope is frame.scope and _replaces(reading, f)), None)
        return self.frames.start_stretch((replaced and replaced.parent) or frame, scope, position)

    def _share_premises(self, step: Step, scope: Scope, frame: Frame) -> None:
        """The proof of "if A, then B" is written under A."""
        if scope.kind == "theorem":
            own = [condition for condition in step.conditions if condition.bounded not in step.inside]
            shared = self._premises.get(scope, own)
            self._premises[scope] = [c for c in shared if any(c.latex == other.latex for other in own)]
        subjects = {condition.link.left for condition in step.conditions if condition.link}
        for premise in (premise for theorem in scope.proves for premise in self._premises.get(theorem, ())):
            origin = frame.origin(premise.bounded or _name(premise) or "")
            is_renewed = origin and not origin.line and origin.frame.scope is scope
            if premise.link and premise.link.left not in subjects and not is_renewed:
                step.conditions.append(premise)

    def _settle_role(self, step: Step, reading: Reading, frame: Frame) -> None:
        name = _name(step)
        subject = frame.origin(step.bounded) if step.cue == "listed" and step.bounded else None
        if subject and subject.kind != "let":  # in "for t ≥ 1, r_t ≤ 2, w_t ≤ 1" only t can be given a range
            step.role, step.cue = "claim", "then"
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
                    f"does this equation define `{name}`, a name of the theorem's own statement, or is it a claim?",
                    f"Place `define` before it, or say what it is with `define {name} = …` or `let {name} \\in …`",
                )
        else:
            self._restate(step, step.link, origin, frame)

    def _may_define(self, step: Step, link: Link, name: str, reading: Reading, frame: Frame) -> bool:
        """Whether an equation with no cue is the first about a name that nothing else declares."""
        if step.role != "claim" or not step.opens_chain or name in _CONSTANTS or is_order(link.right) or reading.odds:
            return False
        if step.cited or step.skipped or step.expected or (link.left.text in _INDICES and not mentioned(link.right)):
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
                step.doubt = f"does this replace the definition of line {origin.span.line}? Then place `define` here"

    def _enter(self, step: Step, reading: Reading, frame: Frame) -> Frame:
        link, name = step.link, _name(step)
        if link is None or step.problem:
            self.frame_of[step] = frame
            frame.doubts.append((step, frozenset(step.names), "what may be a hypothesis of it was not understood"))
            return frame
        conditions = conditions_of(step, frame)
        if step.role == "definition" and name:
            frame = self._define(step, name, replace(link, conditions=(*conditions, *link.conditions)), frame)
        else:
            self._assume(step, link, conditions, frame)
        if step.doubt:
            frame.doubts.append((step, frozenset([name] if name else step.names), step.doubt))
        self.frame_of[step] = frame
        return frame

    def _define(self, step: Step, name: str, link: Link, frame: Frame) -> Frame:
        origin = frame.origin(name)
        is_case = origin and link.conditions and all(c.conditions not in ((), link.conditions) for c in origin.clauses)
        if (
            origin
            and origin.frame.scope is frame.scope
            and (frame.context.would_define(link) or (is_case and origin.clauses))
        ):
            origin.clauses.append(link)
        else:
            if name in frame.names or (origin and frame.has_claims):
                frame = self.frames.start_stretch(frame, frame.scope, step.position)
            origin = Origin(frame, "define", step.span, None, step.position, [link], step.cue in _ANNOUNCING)
            self.frames.declare(name, origin)
        origin.frame.context.define(link, step.span)
        return frame

    def _assume(self, step: Step, link: Link, conditions: Sequence[Link], frame: Frame) -> None:
        name = step.bounded
        origin = frame.origin(name) if name else None
        is_renewed = origin is not None and step.cue == "let" and _renews(link, origin, frame)
        try:
            if link.relation == ":" and origin is None:
                frame.context.add_line(f"let {link}", step.span)
            elif is_renewed:
                region = link.right if link.relation == r"\in" else r"\mathbb{R}"
                frame.context.add_line(rf"let {name} \in {region}", step.span)
        except meaning.Question as question:
            step.problem = question.cause, question.fix
        if link.relation != ":":
            frame.context.assume(link, step.span, conditions, declares=not _whole_number_question(step))
            frame.hypotheses.append(step)
        is_ranged = any(condition.bounded == name for condition in step.conditions)
        if name and not is_ranged and (origin is None or is_renewed) and frame.context.knows(name):
            self.frames.declare(name, Origin(frame, "let", step.span, None, step.position, [link]))

    def _place_claim(self, step: Step, frame: Frame) -> None:
        frame.seal()
        own = self.frames.within_ranges(frame, step.position)
        local = [condition for condition in step.conditions if _is_local(condition, step, own)]
        if local:  # "taking η = 1/n" and "for δ > 0, with probability 1 − δ" name something for this sentence
            own = self.frames.child(own.scope, own, step.position)
            for condition in local:
                assert condition.link
                if _name(condition):
                    own.context.define(condition.link, condition.span)
                else:
                    own.context.assume(condition.link, condition.span, declares=True)
            step.conditions = [condition for condition in step.conditions if condition not in local]
        self.frame_of[step] = own
        for condition in step.conditions:
            if condition.bounded in step.names and _is_new(condition.bounded, own) and condition.cue:
                step.doubt = step.doubt or _whole_number_question(condition, step)
        name = step.bounded or _name(step)
        origin = (own.origin(name) or own.borrowed(name)) if name else None
        is_bare = step.is_inline and (step.opens_chain or step.statement is None or _is_range(step.statement))
        if name and step.cue == "none" and is_bare and origin and origin.kind == "let":
            step.doubt = IS_IT_ASSUMED  # a bare free symbol against a bound, in words that give no cue
        if step.doubt == IS_IT_ASSUMED and not (step.cited or step.skipped or step.expected):
            frame.doubts.append((step, frozenset([name] if name else step.names), step.doubt))


def _promote_parameters(reading: Reading) -> None:
    """In "for λ > 0, define A = λI" the range of λ holds for as long as the definition does."""
    definitions = [step.link for step in reading.steps if step.role == "definition" and step.link]
    if definitions and not any(step.role == "claim" for step in reading.steps):
        parameters = {name for link in definitions for name in mentioned(link.right)}
        parameters -= {name for link in definitions for name in mentioned(link.left)}
        for step in reading.steps:
            if step.role == "condition" and step.cue != "if" and step.bounded in parameters:
                step.role = "hypothesis"


def _renews(link: Link, origin: Origin, frame: Frame) -> bool:
    """Whether "let x …" takes up for another purpose a letter that the text has used before."""
    if origin.line or origin.frame is frame or origin.frame.scope in frame.scope.proves or link.left.kind != "name":
        return False
    sets = {str(other.right) for other in (link, *origin.clauses) if other.relation == r"\in"}
    return origin.kind == "define" or (len(sets) > 1 and all(region.startswith(r"\mathbb") for region in sets))


def _is_range(statement: Statement) -> bool:
    return all(len(mentioned(link)) <= 2 and link.right.depth < 2 and link.left.depth < 2 for link in statement.links)


def _is_local(condition: Step, claim: Step, frame: Frame) -> bool:
    """Whether the condition introduces a name, or a limit, that a claim's variables cannot stand for."""
    name = _name(condition) or condition.bounded
    if condition.link is None or name is None or condition.link.relation == r"\to":
        return name is not None
    if frame.origin(name):
        return False
    if borrowed := frame.borrowed(name):
        return condition.link.left.kind == "name" and borrowed.position > claim.position
    return bool(_name(condition) or (claim.odds and name in mentioned(claim.odds.bound)))


def _is_new(name: str | None, frame: Frame) -> bool:
    return name is not None and not frame.origin(name) and not frame.borrowed(name)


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


def _whole_number_question(bound: Step, claim: Step | None = None) -> str | None:
    name = bound.bounded
    if name and _COUNTERS.fullmatch(name) and bound.link and bound.link.relation != r"\in":
        nodes = claim.link.tree.walk() if claim and claim.link else ()
        if not any(node.kind == "sub" and name in mentioned(node.children[1]) for node in nodes):
            return rf"is `{name}` a whole number? Say `let {name} \in \mathbb{{N}}` or `let {name} \in \mathbb{{R}}`"
    return None
