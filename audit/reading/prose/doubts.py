"""When the failure of a claim may be the reader's fault, and so is put as a question."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, permutations

from audit.claims import Context, Judgement
from audit.reading.documents.vocabulary import RELATION
from audit.reading.formulas import introduced, mentioned, stem
from audit.reading.prose import cues
from audit.reading.prose.events import is_about_outcomes
from audit.reading.prose.frames import Frame, Frames, Origin
from audit.reading.prose.hearsay import Hearsay
from audit.reading.prose.lines import about_guess
from audit.reading.prose.roles import IS_IT_ASSUMED
from audit.reading.prose.steps import Reading, Step
from audit.terms import INTEGER, ZERO, operators_in, ops, subterms

_CONFIRM = "If it is meant as it stands, place `claim` before it"
_MOST_TRIED = 3  # relations that may be hypotheses; each costs a search if the claim fails
_SAY = "If so, add an `assume` line; if not, place `claim` before the step"


class Doubts:
    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        self._assumed_already: set[Step] = set()
        self._triable: set[Step] = set()
        self.hearsay = Hearsay(frames)
        self._assumed_in_sections: dict[str, list[tuple[Frame, Step]]] = {}
        for frame in frames.all:
            if frame.scope.kind == "section" and not cues.NEW_CASE.match(frame.scope.name.lower()):
                for step in frame.hypotheses:
                    for name in step.names:
                        self._assumed_in_sections.setdefault(name, []).append((frame, step))

    def about(self, step: Step, reading: Reading, frame: Frame, judgement: Judgement) -> str | None:
        """The first question that a failure of this claim would raise. Claims must come in reading order."""
        context = judgement.context
        if judgement.formula in [hypothesis.formula for hypothesis in context.hypotheses] or _is_declared(judgement):
            self._assumed_already.add(step)
        elif step.defines and _may_set_up(step, reading) and _gives_value(judgement, step.defines):
            step.doubt = IS_IT_ASSUMED
            self._frames.doubt(frame, step, [step.defines], IS_IT_ASSUMED)
        elif not step.doubt and _is_unannounced(step, reading) and _only_constrains(judgement):
            step.doubt = IS_IT_ASSUMED
        if not (step.is_vouched_for or step.doubt):
            step.doubt = self.hearsay.limiting(step, reading, judgement)
        names = _names(step, judgement)
        questions = chain(
            [step.doubt],
            _of_sums(step),
            _of_title(step, frame),
            self._of_events(judgement, frame),
            self._of_names(step, frame, names),
            self._of_hypotheses(step, frame, judgement),
            _of_guesses(context),
            () if step.is_vouched_for else self.hearsay.about(step, reading, frame, judgement),
            () if _is_vouched_for(step, frame, names) else _of_numbers(step),
        )
        question = next(filter(None, questions), None)
        if step.doubt == IS_IT_ASSUMED and _can_be_met(judgement):
            self._triable.add(step)
        return question

    def leave_no_doubt(self, step: Step, reading: Reading, frame: Frame) -> bool:
        """Whether the names of a claim that could not be typed mean here what they were declared to."""
        is_vouched = _is_vouched_for(step, frame, step.names)
        is_plain = is_vouched or (self.hearsay.is_silent(frame, step.names) and not any(_of_numbers(step)))
        is_limited = step.doubt or (not step.is_vouched_for and self.hearsay.limiting(step, reading, None))
        return is_plain and not is_limited and not any(self._of_names(step, frame, step.names))

    def _of_names(self, step: Step, frame: Frame, names: Iterable[str]) -> Iterator[str]:
        """Whether a name still means what the text made it mean elsewhere."""
        for name in names:
            own = frame.origin(name)
            origin = own or (frame.borrowed(name) if name in step.names else None)
            if origin is None:
                continue
            is_near = frame.scope in (origin.frame.scope, *origin.frame.scope.proves) or origin.is_remarked_on_in(
                frame.scope
            )
            is_foreign = not own and not is_near and not self._is_for_everyone(name, origin)
            if is_foreign or _may_have_lapsed(origin, step, frame):
                yield f"is `{name}` still as on line {origin.span.line}? Say what it is here, with `let` or `define`"

    def _is_for_everyone(self, name: str, origin: Origin) -> bool:
        return origin.is_public and len(self._frames.lendable[name]) == 1 and (origin.is_announced or len(name) > 1)

    def perhaps_assumed(self, step: Step, frame: Frame, judgement: Judgement) -> list[Step]:
        """The earlier claims that may be hypotheses of this one, if it can be tried under them."""
        others = list(self._doubted(frame, _names(step, judgement)))
        return others if len(others) <= _MOST_TRIED and self._triable.issuperset(others) else []

    def _doubted(self, frame: Frame, names: Sequence[str]) -> dict[Step, str]:
        doubts = [doubt for name in (None, *names) for doubt in self._frames.doubts.seen_from(frame.context, name)]
        doubts.sort(key=lambda doubt: doubt[0].position)
        return {other: question for other, question in doubts if other not in self._assumed_already}

    def _of_hypotheses(self, step: Step, frame: Frame, judgement: Judgement) -> Iterator[str]:
        """Whether the text assumes something of its names that is not in force."""
        names = _names(step, judgement)
        if not self.perhaps_assumed(step, frame, judgement):
            yield from (f"on line {other.span.line}, {asked}" for other, asked in self._doubted(frame, names).items())
        for owner, hypothesis in (entry for name in names for entry in self._assumed_in_sections.get(name, ())):
            is_in_force = owner.scope is frame.scope or frame.context.is_within(owner.context)
            if hypothesis.position < step.position and not is_in_force:
                yield f"does line {hypothesis.span.line} still hold here? If so, add `assume {hypothesis.latex}`"

    def _of_events(self, judgement: Judgement, frame: Frame) -> Iterator[str]:
        if judgement.chance and not judgement.context.is_random(judgement.formula):
            yield "what is random in this claim? Declare it in a `random` line"
        is_unconditional = not (judgement.events or judgement.chance or judgement.conditions)
        if (
            is_unconditional
            and self._frames.speaking_of_event.seen_from(frame.context)
            and is_about_outcomes(judgement)
        ):
            yield "on which event is this claimed? State the event with its probability, in words or in a formula"


def _names(step: Step, judgement: Judgement) -> list[str]:
    return sorted({*step.names, *(declaration.symbol.name for declaration in judgement.context.declarations)})


def _is_declared(judgement: Judgement) -> bool:
    """Whether it only repeats the range that its symbol was given."""
    ranges = (d for d in judgement.context.declarations if d.kind == "free" and not (d.parameters or d.guessed))
    return any(
        d.symbol.type.kind != "function" and judgement.conclusion is ops.membership(d.symbol, d.body) for d in ranges
    )


def _can_be_met(judgement: Judgement) -> bool:
    """Whether the search can be trusted to find instances of it, were it assumed."""
    return not judgement.chance and judgement.conclusion.op is not ops.eq


def _is_vouched_for(step: Step, frame: Frame, names: Sequence[str]) -> bool:
    return step.cue == "line" or any(origin.line for origin in filter(None, map(frame.origin, names)))


def _is_unannounced(step: Step, reading: Reading) -> bool:
    """Whether it is an item or has words before it, and none of them says that it is being inferred here."""
    is_worded = reading.sentence.is_item or any(map(str.isalpha, reading.shape[: step.at]))
    if step.cue in ("line", "asserted") or not is_worded:
        return False
    is_first = not any(other.at < step.at and other.role != "condition" for other in reading.steps)
    is_chosen = (step.cue == "reason" and step.defines) or (step.cue == "so_that" and is_first)
    gap = reading.shape[: step.at].rpartition("■")[2]
    is_appended = (
        step.bounded
        and step.is_inline
        and ((gap == ", " and not is_first) or (step.cue == "reason" and reading.looks_back))
    )
    premises = [other.at for other in reading.steps if other.role == "hypothesis" and other.at < step.at]
    runs_on = premises and not cues.INFERS.search(reading.shape, premises[-1], step.at)
    return bool(
        step.cue == "none" or runs_on or is_appended or is_chosen or (is_first and cues.RECALLED.search(reading.shape))
    )


def _may_set_up(step: Step, reading: Reading) -> bool:
    """Whether nothing says that it is inferred. Unlike `_is_unannounced`, its words may stand in a sentence before."""
    is_marked = step.cited or step.skipped or step.expected or step.doubt == IS_IT_ASSUMED
    follows_words = step.cue == "none" and reading.sentence.paragraph > 0
    return step.opens_chain and not is_marked and (follows_words or _is_unannounced(step, reading))


def _gives_value(judgement: Judgement, name: str) -> bool:
    """Whether it says what a free symbol is that no other equation fixes, as the update rule of an algorithm does."""
    context, relation = judgement.context, judgement.conclusion
    if relation.op is not ops.eq or judgement.chance or relation.args[0] in subterms(relation.args[1]):
        return False
    free = {d.symbol for d in context.declarations if d.kind == "free" and d.symbol.name == name}
    given = (*judgement.conditions, *(hypothesis.formula for hypothesis in context.hypotheses))
    return bool(free) and not any(ops.eq in operators_in(fact) and free & fact.free for fact in given)


def _only_constrains(judgement: Judgement) -> bool:
    """Whether it compares free symbols that nothing ties together, as ‖g‖ ≤ G does, or gives one of them a value."""
    context, relation = judgement.context, judgement.conclusion
    given = (*judgement.conditions, *(hypothesis.formula for hypothesis in context.hypotheses))
    declared = [context.declared[symbol] for symbol in relation.free.intersection(context.declared)]
    if relation.op not in (ops.le, ops.lt, ops.eq) or not declared or any(d.kind != "free" for d in declared):
        return False
    own = {d.symbol for d in declared if d.symbol.type != INTEGER} or relation.free
    if any(fact.free & own and len(fact.free.intersection(context.declared)) > 1 for fact in given):
        return False
    left, right = (side.free.intersection(context.declared) for side in relation.args)
    if relation.op is ops.eq and context.declaration_of(relation.args[0]):
        return True
    is_plain_bound = ZERO not in relation.args and ops.add not in operators_in(relation)  # unlike x² + 1 > 0
    return not left & right and bool((left and right) or is_plain_bound)


def _of_guesses(context: Context) -> Iterator[str]:
    """That a size is a whole number is the least likely to be wrong."""
    declared = sorted((d for d in context.declarations if d.guessed), key=lambda d: d.body is ops.NATURALS)
    if guesses := [h.span for h in context.hypotheses if h.guessed] + [d.span for d in declared]:
        yield about_guess(guesses[0], [d.symbol.name for d in declared])


def _of_title(step: Step, frame: Frame) -> Iterator[str]:
    theorem = frame.scope.theorem
    if theorem and step.cue != "line" and "$" in theorem.name and RELATION.search(theorem.name):
        yield f"is the relation in the title on line {theorem.span.line} assumed? {_SAY}"


def _of_numbers(step: Step) -> Iterator[str]:
    if step.link is None:
        return
    if any(a.text == r"\pi" and b.kind == "number" for a, b in permutations((step.link.left, step.link.right))):
        yield r"is `\pi` the circle's constant here? If not, declare it with `let`"
    if step.link.relation != "=":
        return
    if re.search(r"\d\.\d\d", step.latex):
        yield f"are the decimals exact? {_CONFIRM}"
    if step.written and not step.names and re.search(r"\d,\d", step.written.latex):
        yield "is the comma a decimal point? Then write a full stop"
    if step.link.left.text == "e" and step.link.right.kind == "number":
        yield "is `e` Euler's number here? If not, declare it with `let`"


def _of_sums(step: Step) -> Iterator[str]:
    """`\\sum_t f(x_t) - f(y)` stops before f(y), but is often written for the sum of the differences."""
    sides = (step.link.left, step.link.right) if step.link else ()
    for first, sign, second in (side.children[:3] for side in sides if side.kind == "sum"):
        summed = {index for factor in first.factors if factor.base.text == r"\sum" for index in introduced(factor)}
        is_call = len(second.factors) == 2 and stem(second.factors[0]) and second.factors[1].inside("( )")
        is_alike = is_call and first.factors[-2:-1] == second.factors[:1]
        if sign.text == "-" and summed and is_alike and summed.isdisjoint(mentioned(second)):
            yield f"is `{second}` meant to be under the sum? Then put brackets around the difference"


def _may_have_lapsed(origin: Origin, step: Step, frame: Frame) -> bool:
    """Whether a definition of the text may have been meant for one passage only."""
    if origin.line or origin.kind != "define" or step.link is None or step.cue == "line":
        return False
    is_here = origin.frame.scope is frame.scope or origin.frame.scope in frame.scope.proves
    is_again = any(clause.left == step.link.left for clause in origin.clauses) and step.link.relation == "="
    is_recursion = any(step.defines in mentioned(clause.right) for clause in origin.clauses)
    is_again &= not (step.trend or (is_recursion and step.defines not in mentioned(step.link.right)))  # a closed form
    if origin.is_setting:
        return is_again or not (origin.is_announced and (is_here or origin.frame.scope.kind == "document"))
    return is_again and step.cue == "none" and (step.is_inline or not is_here)
