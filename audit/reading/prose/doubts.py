"""When the failure of a claim may be the reader's fault, and so is put as a question."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, permutations

from audit.claims import Context, Judgement
from audit.reading.documents.vocabulary import RELATION
from audit.reading.formulas import introduced, mentioned, stem
from audit.reading.meaning.noticeboard import Noticeboard
from audit.reading.prose import cues
from audit.reading.prose.events import is_about_outcomes
from audit.reading.prose.frames import Frame, Frames, Origin
from audit.reading.prose.lines import about_guess
from audit.reading.prose.roles import IS_IT_ASSUMED
from audit.reading.prose.steps import Description, Reading, Step
from audit.reading.prose.wording import confining_words, may_assume, unread_words
from audit.terms import ZERO, Term, operators_in, ops, subterms

_A_NAME = re.compile(r"(?:an?|the) (?:[\w-]+ )?(?:factor|parameter|size|rate|level|horizon|accuracy|margin|radius)")
_CONFIRM = "If it is meant as it stands, place `claim` before it"
_SAY = "If so, add an `assume` line; if not, place `claim` before the step"


class Doubts:
    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        self._assumed_already: set[Step] = set()
        self._passed_over = Noticeboard[str]()  # questions about the sentences so far, by each name in them
        self._confined = Noticeboard[tuple[Reading, str, list[str]]]()  # words and the names beside them, by each
        self._assumed_in_sections: dict[str, list[tuple[Frame, Step]]] = {}
        for frame in frames.all:
            if frame.scope.kind == "section" and not cues.NEW_CASE.match(frame.scope.name.lower()):
                for step in frame.hypotheses:
                    for name in step.names:
                        self._assumed_in_sections.setdefault(name, []).append((frame, step))

    def about(self, step: Step, reading: Reading, frame: Frame, judgement: Judgement) -> str | None:
        """The first question that a failure of this claim would raise. Claims must come in reading order."""
        context = judgement.context
        if judgement.formula in [hypothesis.formula for hypothesis in context.hypotheses]:
            self._assumed_already.add(step)
        elif not step.doubt and _is_unannounced(step, reading) and _only_constrains(judgement):
            step.doubt = IS_IT_ASSUMED
        names = sorted({*step.names, *(declaration.symbol.name for declaration in context.declarations)})
        questions = chain(
            [step.doubt],
            _of_sums(step),
            _of_title(step, frame),
            self._of_events(judgement, frame),
            self._of_descriptions(step, reading, frame, names, context),
            self.of_names(step, frame, names),
            self._of_hypotheses(step, frame, names),
            self._of_confinement(step, reading, frame, names, context),
            _of_guesses(context),
            self.of_words(step, reading, frame, names),
        )
        return next(filter(None, questions), None)

    def of_words(self, step: Step, reading: Reading, frame: Frame, names: Sequence[str]) -> Iterator[str]:
        """Where no context line vouches for any of its symbols, words that were not read may be a hypothesis."""
        if step.cue == "line" or any(origin.line for origin in filter(None, map(frame.origin, names))):
            return
        if words := unread_words(reading):
            yield f'do the words "{words}" limit this claim? {_CONFIRM}'
        yield from _of_numbers(step)
        for name in (None, *names):
            yield from self._passed_over.seen_from(frame.context, name)

    def _of_confinement(
        self, step: Step, reading: Reading, frame: Frame, names: Sequence[str], context: Context
    ) -> Iterator[str]:
        """To declare a symbol's shape does not answer words such as "bounded by"; to assume something of it does."""
        notices = [notice for name in (*names, None) for notice in self._confined.seen_from(frame.context, name)]
        words, subjects = confining_words(reading)
        if words and (not subjects or set(subjects) & set(names)):
            notices.insert(0, (reading, words, subjects))
        for source, words, subjects in notices if step.cue != "line" else ():
            if not self._is_confined(subjects, source, frame, context):
                yield f'do the words "{words}" on line {source.sentence.span.line} assume something? {_SAY}'

    def _is_confined(self, names: Sequence[str], source: Reading, frame: Frame, context: Context) -> bool:
        """Whether more than a shape and a sign is known of one of the names; with no names, of any sequence."""
        if any(origin.kind != "let" for origin in map(frame.origin, names) if origin):
            return True
        own = [d for d in context.declarations if (d.symbol.name in names if names else d.parameters)]
        lines, beside = {line.span for line in self._frames.declared_by}, {step.span for step in source.steps}
        assumed = [
            h for h in context.hypotheses if h.span in lines or (h.span not in beside and len(h.formula.free) > 1)
        ]
        is_assumed = any(not names or any(d.symbol in h.formula.free for d in own) for h in assumed)
        return is_assumed or any(d.kind == "random" or (d.kind == "free" and _is_bounded(d.body)) for d in own)

    def note(self, reading: Reading, frame: Frame) -> None:
        """Keep what a sentence may say of its symbols beyond its own claims. Sentences must come in reading order."""
        line, steps = reading.sentence.span.line, reading.steps
        if may_assume(reading) and (words := unread_words(reading)):
            names = {name for step in steps for name in step.names}
            for name in names or (None,):
                self._passed_over.post(
                    frame.context, f'do the words "{words}" on line {line} assume something? {_SAY}', name
                )
        words, subjects = confining_words(reading)
        if words and not any(step.role == "claim" for step in steps):
            for name in subjects or (None,):
                self._confined.post(frame.context, (reading, words, subjects), name)
        runs = [] if any(step.role == "definition" for step in steps) else [run for run in reading.runs if run.leads]
        for condition in (step for run in runs for step in run.steps if step.role == "condition"):
            for name in condition.names:
                self._passed_over.post(
                    frame.context, f"does `{condition.latex}` of line {line} hold here? {_SAY}", name
                )

    def of_names(self, step: Step, frame: Frame, names: Iterable[str]) -> Iterator[str]:
        """Whether a name still means what the text made it mean elsewhere."""
        for name in names:
            own = frame.origin(name)
            origin = own or (frame.borrowed(name) if name in step.names else None)
            if origin is None:
                continue
            is_near = frame.scope in (origin.frame.scope, *origin.frame.scope.proves)
            is_foreign = not own and not is_near and not self._is_for_everyone(name, origin)
            if is_foreign or _may_have_lapsed(origin, step, frame):
                yield f"is `{name}` still as on line {origin.span.line}? Say what it is here, with `let` or `define`"

    def _is_for_everyone(self, name: str, origin: Origin) -> bool:
        return origin.is_public and len(self._frames.lendable[name]) == 1 and (origin.is_announced or len(name) > 1)

    def _of_hypotheses(self, step: Step, frame: Frame, names: Sequence[str]) -> Iterator[str]:
        """Whether the text assumes something of these names that is not in force."""
        doubts = [doubt for name in (None, *names) for doubt in self._frames.doubts.seen_from(frame.context, name)]
        for other, question in sorted(doubts, key=lambda doubt: doubt[0].position):
            if other not in self._assumed_already:
                yield f"on line {other.span.line}, {question}"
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

    def _of_descriptions(
        self, step: Step, reading: Reading, frame: Frame, names: Sequence[str], context: Context
    ) -> Iterator[str]:
        own = [said for said in reading.descriptions if said.says_more and said.name in step.names]
        earlier = (said for name in names for said in self._frames.descriptions.seen_from(frame.context, name))
        for said in (*own, *earlier):
            if not _is_restricted(said.name, frame, context) and not _only_names(said, context):
                words = said.words.replace("□", "…")
                yield f'the words "{words}" about `{said.latex}` were not read. Say it with `assume`'


def _is_unannounced(step: Step, reading: Reading) -> bool:
    """Whether it is an item or has words before it, and none of them says that it is being inferred here."""
    is_worded = reading.sentence.is_item or any(map(str.isalpha, reading.shape[: step.at]))
    if step.cue in ("line", "asserted") or not is_worded:
        return False
    is_first = not any(other.at < step.at and other.role != "condition" for other in reading.steps)
    is_chosen = (step.cue == "reason" and step.defines) or (step.cue == "so_that" and is_first)
    return bool(step.cue == "none" or is_chosen or (is_first and cues.RECALLED.search(reading.shape)))


def _only_constrains(judgement: Judgement) -> bool:
    """Whether it compares free symbols that nothing ties together, as ‖g‖ ≤ G does, or gives one of them a value."""
    context, relation = judgement.context, judgement.conclusion
    given = (*judgement.conditions, *(hypothesis.formula for hypothesis in context.hypotheses))
    if relation.op not in (ops.le, ops.lt, ops.eq) or any(d.kind != "free" for d in context.declarations):
        return False
    left, right = (side.free.intersection(context.declared) for side in relation.args)
    if not (left or right) or any(len(fact.free.intersection(context.declared)) > 1 for fact in given):
        return False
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
    if origin.is_setting:
        return is_again or not (origin.is_announced and (is_here or origin.frame.scope.kind == "document"))
    return is_again and step.cue == "none" and (step.is_inline or not is_here)


def _only_names(said: Description, context: Context) -> bool:
    """As in "let γ ∈ (0,1) be the discount factor"."""
    ranges = [d.body for d in context.declarations if d.symbol.name == said.name and d.symbol.type.is_scalar]
    return said.has_formula and bool(ranges) and ops.REALS not in ranges and bool(_A_NAME.fullmatch(said.words))


def _is_bounded(region: Term) -> bool:
    return not any(map(ops.is_infinite, subterms(region))) and region.op not in (ops.functions, ops.matrices)


def _is_restricted(name: str, frame: Frame, context: Context) -> bool:
    """Whether context lines say more of a symbol than its shape, and so presumably what the words do."""
    origin = frame.origin(name)
    if origin is None or (origin.kind == "let" and origin.line is None):
        return False
    if origin.kind != "let":
        return True
    own = [declaration for declaration in context.declarations if declaration.symbol.name == name]
    is_assumed = any(symbol.name == name for hypothesis in context.hypotheses for symbol in hypothesis.formula.free)
    return is_assumed or any(d.body.op not in (ops.matrices, ops.functions) and d.body is not ops.REALS for d in own)
