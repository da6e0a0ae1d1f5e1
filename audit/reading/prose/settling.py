"""Enters each hypothesis and definition into its frame, and finds the frame in which each claim stands."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from audit.reading import meaning
from audit.reading.formulas import Link, Node, Statement, mentioned
from audit.reading.patterns import regex
from audit.reading.prose import cues
from audit.reading.prose.conditions import attach, limit_previous
from audit.reading.prose.definitions import IS_IT_INDEPENDENT, Definitions
from audit.reading.prose.frames import Frame, Frames, Origin
from audit.reading.prose.freeing import FreedNames
from audit.reading.prose.passages import Scope
from audit.reading.prose.roles import ASSUMING, IS_IT_ASSUMED
from audit.reading.prose.steps import Description, Reading, Step, bare_name
from audit.reading.prose.stretches import Stretches

_ANNOUNCING = (*ASSUMING, "define", "write", "line")
_FOR_ALL = regex(r"\\forall|∀|for (?:all|any|every|each)")
_COUNTERS = regex("[ijkmnNKTd]")


def settle(readings: Sequence[Reading], frames: Frames) -> dict[Step, Frame]:
    """The frame in which each claim, hypothesis and definition stands."""
    settler = _Settler(readings, frames)
    for previous, reading in zip([None, *readings], readings, strict=False):
        settler.take(reading, previous)
    return settler.frame_of


def conditions_of(step: Step, frame: Frame) -> list[Link]:
    """Those of its sentence that bear on it. A definition takes only the ranges of its own indices and arguments."""
    if not step.conditions:
        return []
    if step.role == "definition":
        ranges = (
            c for c in step.conditions if not c.cue or {*([c.defines] if c.defines else c.names)} & {*step.parameters}
        )
        return [condition.link for condition in ranges if condition.link]
    mentions = Counter(name for other in (step, *step.conditions) for name in other.names)
    mentions.update(mentioned(step.odds.bound) if step.odds else ())
    is_idle = {c: c.bounded and mentions[c.bounded] == 1 and not frame.origin(c.bounded) for c in step.conditions}
    return [
        condition.link
        for condition in step.conditions
        if condition.link and not (is_idle[condition] or condition.problem)
    ]


class _Settler:
    def __init__(self, readings: Sequence[Reading], frames: Frames) -> None:
        self.frames = frames
        self.frame_of: dict[Step, Frame] = {}
        self._by_sentence = {reading.sentence: reading for reading in readings}
        self._definitions = Definitions(readings)
        self._inductions = {
            r.sentence.scope for r in readings if r.sentence.scope.kind == "proof" and cues.INDUCTION.search(r.shape)
        }
        self._before_then = set(_before_then(readings))
        self._stretches = Stretches(frames)
        self._freed = FreedNames()
        self._uncued: dict[Scope, list[Step]] = {}
        self._premises: dict[Scope, list[list[Step]]] = {}  # the conditions of each claim of a theorem

    def take(self, reading: Reading, previous: Reading | None) -> None:
        sentence = reading.sentence
        frame = self._stretches.before(reading)
        if cues.INDUCTION.search(reading.shape) and sentence.scope.kind != "theorem":
            self._inductions.add(frame.scope)
        if reading in self._before_then:
            _assume_plain_bounds(reading, frame)
        if reading.steps:
            _assume_starts(reading, frame)
            self._definitions.settle(reading, self.frames.within_ranges(frame, reading.steps[0].position))
        follows = previous if cues.SAME_CONDITIONS.match(reading.shape) else None
        attach(reading, self._by_sentence[sentence.lead_in] if sentence.lead_in else follows)
        if previous and cues.LOOKS_BACK.match(reading.shape):
            limit_previous(reading, previous)
        frame = self._stretches.opened_by(reading, frame)
        if not frame.speaks_of_event and _speaks_of_event(reading):
            frame = self.frames.start_stretch(frame, sentence.scope, sentence.start) if frame.has_claims else frame
            frame.speaks_of_event = True
            self.frames.speaking_of_event.post(frame.context, frame)
        self._freed.note(reading, frame)
        for step in reading.steps:
            if step.role in ("hypothesis", "definition"):
                frame = self._enter(step, reading, frame)
        for description in reading.descriptions:
            origin = frame.origin(description.name)
            if description.says_more and origin and origin.kind == "let" and reading.mode in ASSUMING:
                origin.is_called_random |= not origin.line and _depends_on_draws(description, reading, frame)
        if sentence.scope.kind == "theorem":
            self._mind_premises(reading, frame)
        for step in reading.steps:
            if step.role == "claim":
                self._share_premises(step, sentence.scope, frame)
                self._share_suppositions(step, reading, frame)
                self._place_claim(step, frame)
                self._freed.object_to(step, self.frame_of[step])
        self.frames.after[sentence] = frame
        self._stretches.after(reading, frame)

    def _mind_premises(self, reading: Reading, frame: Frame) -> None:
        """What a theorem says with no cue before its "Then" is likely to be assumed."""
        uncued = self._uncued.setdefault(frame.scope, [])
        while uncued and cues.THEN.match(reading.shape):
            step = uncued.pop()
            step.doubt = IS_IT_ASSUMED
            self.frames.doubt(frame, step, step.names, step.doubt)
        is_assuming = any(step.role == "hypothesis" for step in reading.steps)
        uncued += [
            step
            for step in reading.steps
            if step.role == "claim" and (step.cue == "none" or (is_assuming and step.bounded and step.cue != "then"))
        ]

    def _share_premises(self, step: Step, scope: Scope, frame: Frame) -> None:
        """The proof of "if A, then B" is written under A."""
        if scope.kind == "theorem" and step.statement:
            own = [condition for condition in step.conditions if condition.bounded not in step.inside]
            self._premises.setdefault(scope, []).append(own)
        if not scope.proves:
            return
        subjects = {condition.link.left for condition in step.conditions if condition.link}
        for claims in (self._premises.get(theorem, []) for theorem in scope.proves):
            partial = []
            for premise in dict.fromkeys(premise for own in claims for premise in own):
                origin = frame.origin(premise.bounded or premise.defines or "")
                is_renewed = origin and not origin.line and origin.frame.scope is scope
                if premise.link is None or premise.link.left in subjects or is_renewed:
                    continue
                if all(premise.latex in (other.latex for other in own) for own in claims):
                    step.conditions.append(premise)
                elif premise.is_general or premise.problem or premise.indices:
                    if set(premise.names) & set(step.names):
                        step.doubt = step.doubt or f"does `{premise.latex}` hold here? If so, place an `assume` line"
                else:
                    partial.append(premise)
            step.perhaps += filter(None, ([premise for premise in own if premise in partial] for own in claims))

    def _enter(self, step: Step, reading: Reading, frame: Frame) -> Frame:
        link, name = step.link, step.defines
        if link is None or step.problem:
            self.frame_of[step] = frame
            self.frames.doubt(frame, step, step.names, "what may be a hypothesis of it was not understood")
            return frame
        conditions = conditions_of(step, frame)
        if step.role == "definition" and name:
            frame = self._define(step, name, replace(link, conditions=(*conditions, *link.conditions)), frame)
        elif indices := self._supposed_indices(step, reading, frame):
            is_narrow = frame.scope in self._inductions or _picks_one(step, reading)
            frame.has_suppositions = True
            self.frames.suppositions.post(frame.context, (step, indices if is_narrow else set()))
        else:
            self._assume(step, _for_all(step, link, frame), conditions, frame)
        if step.doubt:
            self.frames.doubt(frame, step, [name] if name else step.names, step.doubt)
        self.frame_of[step] = frame
        return frame

    def _supposed_indices(self, step: Step, reading: Reading, frame: Frame) -> set[str]:
        """In a proof, "suppose a_t ≤ 1" is about one t. Read for all t, it would prove any step of an induction."""
        is_argument = frame.scope.kind == "proof" or frame.scope in self._inductions
        is_picked = _picks_one(step, reading)
        if not step.link or not ((step.cue == "suppose" and is_argument) or is_picked):
            return set()
        scripts = (node.children[1] for node in step.link.tree.walk() if node.kind in ("sub", "sup"))
        letters = {name for script in scripts for name in mentioned(script)} & set(step.names)
        ranged = {*step.link.quantified, *(c.bounded for c in step.conditions if c.cue == "every")}
        ranged.update(name for condition in step.link.conditions for name in mentioned(condition.left))
        ranged.update(letter for run in reading.runs if run.cue == "every" for letter in run.letters)
        if is_picked and not (is_argument and step.cue == "suppose"):  # the other letters are meant for all values
            letters &= {*(w.latex for w in reading.formulas.values()), *(other.bounded for other in reading.steps)}
        return {letter for letter in letters - ranged if frame.is_new(letter)}

    def _share_suppositions(self, step: Step, reading: Reading, frame: Frame) -> None:
        """One about a single index serves only the claims at its index, and not the conclusion "for all t"."""
        general = {letter for run in reading.runs for letter in run.letters}
        for supposition, indices in self.frames.suppositions.seen_from(frame.context):
            if not indices or indices & set(step.names) - general:
                step.conditions.append(supposition)

    def _define(self, step: Step, name: str, link: Link, frame: Frame) -> Frame:
        origin = frame.origin(name)
        if (
            origin
            and origin.frame.scope is frame.scope
            and (frame.context.would_define(link) or _is_case(link, origin))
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
                _declare_anew(step, link, frame)
        except meaning.Question as question:
            step.problem = question.cause, question.fix
        if link.relation != ":":
            frame.context.assume(link, step.span, conditions, declares=not _whole_number_question(step))
            frame.hypotheses.append(step)
            for side in (link.left, link.right) if step.cue == "suppose" else ():
                self.frames.supposed.post(frame.context, (frame, link), side)
        is_ranged = any(condition.bounded == name for condition in step.conditions)
        if name and not is_ranged and (origin is None or is_renewed) and frame.context.knows(name):
            origin = Origin(frame, "let", step.span, None, step.position)
            if step.cue == "introduced":  # other passages may borrow it, but an equation may yet define it
                self.frames.lendable.setdefault(name, []).append(origin)
            else:
                self.frames.declare(name, replace(origin, clauses=[link]))

    def _place_claim(self, step: Step, frame: Frame) -> None:
        frame.seal()
        _quote_in_general(step, frame)
        own = self.frames.within_ranges(frame, step.position)
        local = [condition for condition in step.conditions if _is_local(condition, step, own)]
        if local:  # "taking η = 1/n" and "for δ > 0, with probability 1 − δ" name something for this sentence
            own = self.frames.child(own.scope, own, step.position)
            for condition in local:
                assert condition.link
                if condition.defines and not condition.is_general:
                    own.context.define(condition.link, condition.span)
                elif condition.link.relation == r"\sim":
                    own.context.define(condition.link, condition.span)
                    step.doubt = step.doubt or IS_IT_INDEPENDENT
                else:
                    if _is_freed(condition, step, own):
                        _declare_anew(condition, condition.link, own)
                    _declare_limit_variable(condition, own)
                    link = _for_all(condition, condition.link, own)
                    own.context.assume(link, condition.span, conditions_of(condition, own), declares=True)
            step.conditions = [condition for condition in step.conditions if condition not in local]
        self.frame_of[step] = own
        for condition in step.conditions:
            if condition.bounded in step.names and own.is_new(condition.bounded) and condition.cue:
                step.doubt = step.doubt or _whole_number_question(condition, step)
        name = step.bounded or step.defines
        origin = (own.origin(name) or own.borrowed(name)) if name else None
        is_bare = step.is_inline and (step.opens_chain or step.statement is None or _is_range(step.statement))
        if name and step.cue == "none" and is_bare and origin and origin.kind == "let":
            step.doubt = IS_IT_ASSUMED  # a bare free symbol against a bound, in words that give no cue
        if step.doubt == IS_IT_ASSUMED and not (step.cited or step.skipped or step.expected):
            self.frames.doubt(frame, step, [name] if name else step.names, step.doubt)


def _before_then(readings: Sequence[Reading]) -> Iterator[Reading]:
    """The sentences of each theorem that come before its first "Then"."""
    for scope, group in groupby(readings, lambda reading: reading.sentence.scope):
        own = list(group) if scope.kind == "theorem" else []
        yield from own[: next((at for at, reading in enumerate(own) if cues.THEN.match(reading.shape)), 0)]


def _assume_starts(reading: Reading, frame: Frame) -> None:
    """ "We start from x_0 = 0" gives a value to a first term that a `let` line leaves free."""
    for step in (step for step in reading.steps if step.role == "claim" and step.is_inline and step.opens_chain):
        first = step.link.left.scripts()[0] if step.link else None
        if first and first.kind == "number" and cues.STARTS.search(reading.shape, 0, step.at) and step.cue != "line":
            origin = frame.origin(step.defines or "")
            if origin and origin.kind == "let":
                step.role, step.cue = "hypothesis", "let"


def _assume_plain_bounds(reading: Reading, frame: Frame) -> None:
    """There, "the parameter satisfies ‖θ‖ ≤ S" is assumed, if nothing is known from which it could follow."""
    known = {name for hypothesis in frame.in_force() if len(hypothesis.names) > 1 for name in hypothesis.names}
    for step in (step for step in reading.steps if step.role == "claim" and step.cue == "none" and step.is_inline):
        link, names = step.link, set(step.names) - step.indices
        if (
            link is None
            or link.relation not in (r"\le", "<", r"\ge", ">")
            or step.cited
            or step.skipped
            or step.expected
        ):
            continue
        is_plain = all(
            bare_name(s.base.inside(r"\| \|", "| |") or s) or s.kind == "number" for s in (link.left, link.right)
        )
        is_free = all(origin and origin.kind == "let" for origin in map(frame.origin, names))
        if is_plain and names and is_free and known.isdisjoint(names):
            step.role, step.cue, step.doubt = "hypothesis", "introduced", None


def _depends_on_draws(said: Description, reading: Reading, frame: Frame) -> bool:
    """As in "a random index", or "the first round in which X_t is largest"."""
    later = (written.expression for at, written in reading.formulas.items() if at > said.at and written.expression)
    origins = (frame.origin(name) for node in later for name in mentioned(node))
    return bool(cues.DEPENDS_ON_CHANCE.search(said.words)) or any(o and o.kind == "random" for o in origins)


def _speaks_of_event(reading: Reading) -> bool:
    """Of one that it does not itself claim to be likely, as in "with probability p, the following holds."."""
    if reading.odds:
        return not any(step.role == "claim" for step in reading.steps)
    return bool(cues.SAME_EVENT.search(reading.shape))


def _quote_in_general(step: Step, frame: Frame) -> None:
    """ "For all x ∈ ℝ" in a fact about x alone is not limited by what the text has assumed of an x."""
    ranges = [c for c in step.conditions if c.cue == "every" and c.link and c.link.relation == r"\in" and c.bounded]
    letters = {condition.bounded for condition in ranges}
    if step.link and step.names and letters >= {*step.names} - {"e", r"\pi"}:
        for hypothesis in (other for other in frame.in_force() if letters.intersection(other.names)):
            step.link = replace(step.link, quantified=tuple(name for name in step.names if name in letters))
            step.doubt = step.doubt or f'does `{hypothesis.latex}` hold here, despite "for all"? Then drop those words'


def _for_all(step: Step, link: Link, frame: Frame) -> Link:
    """A hypothesis "for all λ > 0" is about every λ, even if one is declared, unless a name in it may depend on it."""
    ranges = [condition for condition in step.conditions if condition.cue == "every"]
    letters = [*step.general, *(c.described.name if c.described else c.bounded for c in ranges)]
    if step.written and _FOR_ALL.search(step.written.latex):
        letters += [Step.given(condition, step).bounded for condition in link.conditions]
    general = [name for name in step.names if name in letters and name not in (*step.indices, *link.quantified)]
    is_tied = any(origin.kind != "let" for origin in filter(None, map(frame.origin, step.names)))
    if not general or is_tied or step.bounded in general:
        return link
    return replace(link, quantified=(*link.quantified, *general))


def _picks_one(step: Step, reading: Reading) -> bool:
    """Whether the words single out an index: "for some t", "let t be a round in which"."""
    named = (at for at, written in reading.formulas.items() if at < step.at and written.latex in step.indices)
    return bool(cues.ONE_INDEX.search(reading.shape)) or any(
        cues.QUALIFIES.search(reading.shape, at, step.at) for at in named
    )


def _declare_anew(bound: Step, link: Link, frame: Frame) -> None:
    region = link.right if link.relation == r"\in" else r"\mathbb{R}"
    frame.context.add_line(rf"let {bound.bounded} \in {region}", bound.span)


def _declare_limit_variable(condition: Step, frame: Frame) -> None:
    name, link = condition.bounded, condition.link
    if name and link and link.relation == r"\to" and not frame.context.knows(name):
        numbers = "N" if link.right.text == r"\infty" and re.fullmatch("[ijkmnstNKTd]", name) else "R"
        frame.context.add_line(rf"let {name} \in \mathbb{{{numbers}}}", condition.span)


def _is_case(link: Link, origin: Origin) -> bool:
    """Whether the text defines one name by cases, as in "for t < K, …; for t ≥ K, …"."""
    others = [clause.conditions for clause in origin.clauses]
    return bool(link.conditions and others and all(others) and link.conditions not in others)


def _renews(link: Link, origin: Origin, frame: Frame) -> bool:
    """Whether "let x …" takes up for another purpose a letter that the text has used before."""
    if origin.line or origin.frame is frame or origin.frame.scope in frame.scope.proves or link.left.kind != "name":
        return False
    sets = {str(other.right) for other in (link, *origin.clauses) if other.relation == r"\in"}
    return origin.kind == "define" or (len(sets) > 1 and all(region.startswith(r"\mathbb") for region in sets))


def _is_range(statement: Statement) -> bool:
    return all(len(mentioned(link)) <= 2 and link.right.depth < 2 and link.left.depth < 2 for link in statement.links)


def _is_local(condition: Step, claim: Step, frame: Frame) -> bool:
    """Whether the condition has a quantifier, a name or a limit that the claim's own variables cannot stand for."""
    if condition.is_general:
        return True
    name = condition.defines or condition.bounded
    if condition.link is None or name is None or condition.link.relation == r"\to":
        return name is not None
    if _is_freed(condition, claim, frame):
        return True
    if origin := frame.origin(name):
        return condition.link.relation == r"\sim" and origin.line is None
    if condition.link.relation == r"\sim":
        return True
    if borrowed := frame.borrowed(name):
        return condition.link.left.kind == "name" and borrowed.position > claim.position
    return bool(condition.defines or (claim.odds and name in mentioned(claim.odds.bound)))


def _is_freed(condition: Step, claim: Step, frame: Frame) -> bool:
    """Whether it says "for all η > 0" of a letter to which the text has given a value elsewhere."""
    name, link = condition.bounded, condition.link
    if condition.cue != "every" or not link or Node("name", name or "") not in (link.left, link.right):
        return False
    origins = {other: frame.origin(other) or frame.borrowed(other) for other in claim.names}
    defined = [(other, origin.line) for other, origin in origins.items() if origin and origin.kind == "define"]
    return defined == [(name, None)]  # any other definition might be in terms of that value


def _whole_number_question(bound: Step, claim: Step | None = None) -> str | None:
    name = bound.bounded
    is_open = name and bound.link and bound.link.relation != r"\in" and not (claim and name in claim.indices)
    if name and is_open and not bound.indices and _COUNTERS.fullmatch(name):
        return rf"is `{name}` a whole number? Say `let {name} \in \mathbb{{N}}` or `let {name} \in \mathbb{{R}}`"
    return None
