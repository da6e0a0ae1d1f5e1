"""Carries out the context lines that are about relations of the text: claim, assume, define, cite, skip, expect."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace

from audit.reading import meaning
from audit.reading.formulas import Link, Rule
from audit.reading.prose.lines import Line
from audit.reading.prose.passages import Sentence
from audit.reading.prose.steps import Reading, Role, Step

_ROLES: dict[str, Role] = {"assume": "hypothesis", "define": "definition"}
_PASSED_OVER = {
    "cite": ("condition", "hypothesis"),
    "expect": ("condition", "hypothesis", "definition"),
    "skip": ("condition",),
}


def add_claim(line: Line, readings: list[Reading], rules: Sequence[Rule]) -> None:
    """`claim FORMULA` joins the sentence in which it is placed, and shares its conditions."""
    assert line.scope
    links = _links(line, rules)
    position = line.start or (readings[-1].sentence.start[0] + 1 if readings else 0, 0)
    index = bisect_right(readings, position, key=lambda reading: reading.sentence.start)
    if not (line.words and index and readings[index - 1].sentence.scope is line.scope):
        readings.insert(index, Reading(Sentence(line.scope, position, line.span), "", {}, []))
        index += 1
    reading = readings[index - 1]
    at = next((at for at, written in reading.formulas.items() if written.position > position), len(reading.shape))
    steps = [Step(link, link.latex, line.place or line.span, position, at, cue="line") for link in links]
    reading.steps = sorted(reading.steps + steps, key=lambda step: step.position)
    line.took_effect = True


def ignore(line: Line, readings: Sequence[Reading]) -> None:
    """The sentences in which it is placed, or else all, say nothing beyond what was read."""
    first, last = 0, len(readings)
    if line.start:
        ends = (line.start, line.end or line.start)
        first, last = (bisect_right(readings, at, key=lambda reading: reading.sentence.start) for at in ends)
    for reading in readings[max(first - 1, 0) : last]:
        line.took_effect |= bool(reading.unread)
        reading.unread = []


def direct(line: Line, steps: Sequence[tuple[Step, Reading]], rules: Sequence[Rule]) -> None:
    """`steps` are all those of the document, in order."""
    is_role = line.keyword in ("assume", "define", "claim")
    conditions = _links(line, rules) if is_role and line.body else ()
    for step in _targets(line, steps):
        if step.is_aside and line.keyword in _ROLES:
            continue
        line.took_effect = True
        step.conditions += [replace(Step.given(link, step), span=line.span) for link in conditions]
        if line.keyword == "expect":
            step.expected = line.body
            continue
        if line.keyword == "cite":
            step.cited = line.body
        elif line.keyword == "skip":
            step.skipped = line.body
        if (is_role or step.role != "claim") and (line.keyword != "define" or step.opens_chain):
            step.role, step.cue = _ROLES.get(line.keyword, "claim"), "line"
        if is_role:
            step.doubt = None


def _targets(line: Line, steps: Sequence[tuple[Step, Reading]]) -> list[Step]:
    """A range takes all its relations. Otherwise it is the next chain, or the next link from inside a formula."""
    assert line.start and line.scope
    first = bisect_left(steps, line.start, key=lambda entry: entry[0].position)
    passed = _PASSED_OVER.get(line.keyword, ())
    if line.end:
        last = bisect_left(steps, (line.end[0] + 1, 0), key=lambda entry: entry[0].position)
        inside = (step for step, _ in steps[first:last] if (step.position[0], step.span.start) < line.end)
        return [step for step in inside if step.role not in passed and (not passed or step.role != "definition")]
    # A block that has no marked end runs on to a comment that was meant for the next one.
    is_last = first > 0 and steps[first - 1][1].sentence.scope is line.scope
    is_confined = line.scope.kind == "theorem" and not is_last
    for index in range(first, len(steps)):
        step, reading = steps[index]
        if is_confined and line.scope not in reading.sentence.scope.outwards():
            break
        is_in_formula = (
            step.written is not None
            and line.start > (step.written.index, step.written.piece.span.start)
            and not line.label
        )
        is_named = step.problem or (line.words and line.start[1] == step.span.start)
        if step.role in passed and not (is_named and line.keyword == "skip"):
            continue
        if is_in_formula or line.keyword == "expect" or step.statement is None:
            return [step]
        chain = [other for other in reading.steps if other.statement is step.statement]
        return [other for other in chain[chain.index(step) :] if (other.cue == "asserted") == (step.cue == "asserted")]
    return []


def _links(line: Line, rules: Sequence[Rule]) -> tuple[Link, ...]:
    """Those of its formula, or of its `for`."""
    scope = meaning.Scope()
    try:
        return scope.ranges(line.body, rules) if line.gives_role else scope.relations(line.body, rules)
    except meaning.Question as question:
        raise line.error(question.cause, question.fix.replace("assume", "claim")) from None
