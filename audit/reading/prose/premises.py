"""Premises that are not in force where a claim stands, though its author may still have them in mind.

A claim is never proved from one. But if it fails as it was read and holds under one, its failure is a question.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from audit.claims import Judgement
from audit.reading.formulas import Link, Node, mentioned
from audit.reading.prose import cues
from audit.reading.prose.conditions import negated
from audit.reading.prose.frames import Frame, Frames
from audit.reading.prose.passages import Scope, Sentence
from audit.reading.prose.roles import IS_IT_ASSUMED
from audit.reading.prose.steps import Reading, Step
from audit.terms import operators_in, ops

_MOST = 3  # narrower readings of one claim; each costs a search if the claim fails
_SMALL = {r"\eta", r"\epsilon", r"\varepsilon", r"\delta", r"\gamma", r"\alpha", r"\lambda"}
_RECENT = 12  # sentences whose conditions are remembered


class Premises:
    """Sentences must come in reading order."""

    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        self._stated: dict[Scope, list[Step]] = {}  # what each theorem assumes
        self._conditions: dict[Scope, list[tuple[list[Step], int | None]]] = {}  # each with its paragraph, if limited
        self._choices: dict[str | None, list[Step]] = {}  # the last equation assumed of each name, anywhere
        self._last_theorem: dict[Scope | None, Scope] = {}  # by the scope in which it is written

    def note(self, reading: Reading) -> None:
        """A condition that leads its sentence may go on for the paragraph; one that governs nothing, for longer.

        So may a relation that was perhaps not meant as a claim, and the opposite of a case that was dismissed.
        """
        scope = reading.sentence.scope
        is_idle = all(step.role == "condition" for step in reading.steps)
        runs = (run for run in reading.runs if (run.leads or is_idle) and not run.asserted)
        if conditions := [step for run in runs for step in run.steps]:
            self._conditions.setdefault(scope, []).append((conditions, None if is_idle else reading.sentence.paragraph))
        if is_idle and cues.CONCLUDED.search(reading.shape) and (opposite := negated(conditions)):
            self._conditions[scope].append((opposite, None))
        if doubted := [step for step in reading.steps if step.role == "claim" and step.doubt]:
            may_last = scope.kind == "theorem" or scope.lasting or any(s.doubt == IS_IT_ASSUMED for s in doubted)
            self._conditions.setdefault(scope.holder, []).append(
                (doubted, None if may_last else reading.sentence.paragraph)
            )
        for step in reading.steps:
            is_lasting = step.role == "hypothesis" or (is_idle and step.cue != "if")
            if is_lasting and step.defines and step.link and mentioned(step.link.right) and scope.kind != "proof":
                self._choices[step.defines] = [step]
        if scope.kind == "theorem":
            self._last_theorem[scope.written_in] = scope
            hypotheses = (step for step in reading.steps if step.role == "hypothesis")
            self._stated.setdefault(scope, []).extend([*hypotheses, *conditions])

    def for_claim(self, step: Step, reading: Reading, frame: Frame, judgement: Judgement) -> list[list[Step]]:
        """The groups of such premises that bear on it."""
        names = {*step.names, *(declaration.symbol.name for declaration in judgement.context.declarations)}
        own = {condition.link.left for condition in step.conditions if condition.link}
        found: dict[str, list[Step]] = {}
        nearby = (
            _appended(step, reading),
            _quoted_range(step, judgement),
            *step.perhaps,
            *self._groups(step, reading.sentence, frame),
        )
        groups = [[p for p in group if p.link and p.link.left not in own] for group in nearby]
        for group in (_signs([*step.conditions, *frame.in_force()], judgement), *groups) if step.cue != "line" else ():
            fitting = [premise for premise in group if _bears_on(premise, names, frame)]
            if fitting and len(found) < _MOST:
                found.setdefault(" ".join(premise.latex for premise in fitting), fitting)
        return list(found.values())

    def _groups(self, step: Step, sentence: Sentence, frame: Frame) -> Iterator[list[Step]]:
        """The nearest first."""
        for scope in sentence.scope.outwards():
            for conditions, paragraph in reversed(self._conditions.get(scope, [])[-_RECENT:]):
                if paragraph in (None, sentence.paragraph):
                    yield conditions
        yield from reversed(self._frames.lapsed.seen_from(frame.context))
        theorem = sentence.scope.theorem
        for earlier in theorem.builds_on if theorem else filter(None, [self._last_theorem.get(sentence.scope)]):
            yield self._stated.get(earlier, [])
        yield [choice for name in step.names for choice in self._choices.get(name, ())]


def _appended(step: Step, reading: Reading) -> list[Step]:
    """Bare bounds that follow it, as in "A, x ≥ 1" and "A. This needs x ≥ 1"."""
    own = [other for other in reading.steps if other.at > step.at and reading.shape[: other.at].endswith("■, ")]
    later = reading.afterthought.steps if reading.afterthought else []
    return [
        other for other in (*own, *later) if other.bounded and other.is_inline and other.cue not in ("then", "line")
    ]


def _quoted_range(step: Step, judgement: Judgement) -> list[Step]:
    """In "using √(a + b) ≤ √a + √b" it goes without saying that both sides exist."""
    if step.cue != "reason" or operators_in(judgement.conclusion).isdisjoint((ops.sqrt, ops.log)):
        return []
    reals = [d.symbol.name for d in judgement.context.declarations if d.body is ops.REALS and not d.parameters]
    names = [name for name in reals if name in step.names]
    return [Step.given(Link.of(Node("name", name), ">", Node("number", "0")), step) for name in names]


def _signs(given: Sequence[Step], judgement: Judgement) -> list[Step]:
    """Nobody who writes "a step size η ≤ 1/L" is thinking of a negative one."""
    ranged = {d.symbol.name for d in judgement.context.declarations if d.body is not ops.REALS}
    bounds = [(step, step.link) for step in given if step.link and step.bounded in _SMALL - ranged]
    above = [(step, link) for step, link in bounds if link.relation in (r"\le", "<") and link.left.text == step.bounded]
    signed = {step.bounded for step, link in bounds if (step, link) not in above}
    return [Step.given(Link.of(link.left, ">", Node("number", "0")), s) for s, link in above if s.bounded not in signed]


def _bears_on(premise: Step, names: set[str], frame: Frame) -> bool:
    """The range of an index comes with its terms, and a hypothesis in force adds nothing.

    A base case such as T = 1 would excuse most slips.
    """
    link = premise.link
    is_range = link and (link.relation == r"\in" or (link.relation, link.right.text) == (r"\ge", "0"))
    is_range = is_range and frame.is_new(premise.bounded)
    is_base = link and link.right.kind == "number" and premise.defines in tuple("ijkmnstdKNT")
    return not (
        is_range or is_base or premise.problem or names.isdisjoint(premise.names) or premise in frame.in_force()
    )


def is_it_in_force(premises: Sequence[Step]) -> str:
    if premises[0].role == "claim":
        return f"on line {premises[0].span.line}, {IS_IT_ASSUMED}"
    given = " and ".join(premise.latex for premise in premises)
    return (
        f"does `{given}` of line {premises[0].span.line} hold here? "
        f"If so, place `claim for {given}` before the step; if not, `claim`"
    )
