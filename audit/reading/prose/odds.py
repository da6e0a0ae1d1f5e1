"""Reads "with probability at least p", and finds the claims and the quantifiers that it governs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from audit.reading.formulas import Node, mentioned
from audit.reading.prose import cues
from audit.reading.prose.quantifiers import EVERY_LETTER
from audit.reading.prose.steps import Odds, Reading, Run, Step


def read_odds(reading: Reading) -> None:
    """Find each "with probability p"; the formula for p is no relation of its own."""
    for step in reading.steps:
        _read_own_odds(reading, step)
    for match in cues.ODDS.finditer(reading.shape):
        at = max(match.start(group) for group in ("bound", "aside", "adjective", "noun"))
        written = reading.formulas[at]
        bound, at_most, at_least = written.expression, bool(match["most"]), bool(match["least"])
        link = written.steps[0].link if len(written.steps) == 1 else None
        if link and link.left.kind == "blank":
            bound, at_most = link.right, link.relation in (r"\le", "<")
            at_least = link.relation in (r"\ge", ">")
        if bound is not None:
            reading.steps = [step for step in reading.steps if step.at != at]
            of_failure = bool(match["except"] or cues.OF_FAILURE.search(match[0]))
            _add_odds(reading, bound, at_least if of_failure else at_most, of_failure, match.start())
            reading.blank(*match.span(), "%")


def _read_own_odds(reading: Reading, step: Step) -> None:
    """The same words inside a display, after its relation."""
    match = cues.OWN_ODDS.fullmatch(step.link.qualifier) if step.link else None
    if match and step.link and step.written and step.written.tree:
        bounds = [s.tree for s in step.written.tree.statements if not s.links and s.start > step.link.at]
        if bounds:
            step.link = replace(step.link, qualifier="")
            if not any(odds.bound is bounds[0] for odds in reading.odds):
                of_failure = bool(cues.OF_FAILURE.search(match[0]))
                _add_odds(reading, bounds[0], bool(match["least" if of_failure else "most"]), of_failure, step.at)


def _add_odds(reading: Reading, bound: Node, at_most: bool, of_failure: bool, at: int) -> None:
    """`at_most` is said of the event itself, even if the bound is on its failure."""
    if str(bound) != "1" or at_most or of_failure:  # what holds almost surely is an ordinary claim
        reading.odds.append(Odds(bound, "at most" if at_most else "at least", at, of_failure))
    else:
        reading.is_sure = True


def attach_odds(step: Step, reading: Reading, governing: Sequence[Run]) -> None:
    """A quantifier is inside the probability if it is on the event's side of the words, or says "simultaneously"."""
    odds = _odds_of(step, reading)
    if odds is None or step.role == "definition" or (step.link and step.link.relation == ":="):
        return
    if step.role == "hypothesis" and step.bounded in mentioned(odds.bound):  # the range of δ
        return
    if step.role == "hypothesis":
        step.problem = "a hypothesis about a probability is not read from words", r"Write `assume \mathbb{P}(…) \ge …`"
    step.odds = odds
    is_joint = bool(cues.SIMULTANEOUS.search(reading.shape))
    for run in governing:
        if run.cue != "if" and (
            _is_inside(run.at, odds, step) or (is_joint and cues.SIMULTANEOUS.search(reading.shape, max(run.at, 0)))
        ):
            step.inside += [*run.letters, *filter(None, (condition.bounded for condition in run.steps))]
    if step.link:
        own = (Step.given(link, step).bounded for link in step.link.conditions)
        step.inside += [*step.link.quantified, *filter(None, own)]
    ranged = {run.at for run in governing if run.steps}
    always = {words.start() for words in cues.ALWAYS.finditer(reading.shape)} - ranged
    is_always = any(_is_inside(at, odds, step) for at in always)
    if not is_joint and any(at > odds.at >= 0 and reading.shape[odds.at + 1 : at].isspace() for at in always):
        step.doubt = step.doubt or "is the probability for all rounds at once? If so, place `claim` before it"
    if (is_joint or is_always) and not step.inside:
        step.inside.append(EVERY_LETTER)


def _is_inside(at: int, odds: Odds, step: Step) -> bool:
    return at > odds.at if odds.at < step.at else step.at < at < odds.at


def _odds_of(step: Step, reading: Reading) -> Odds | None:
    """A probability governs the claims on both sides of it, but not the reasons given for them."""
    if not reading.odds or step.cue in ("where", "asserted"):
        return None
    claims = [other for other in reading.steps if other.role == "claim"]
    before = next((odds for odds in reversed(reading.odds) if odds.at <= step.at), None)
    after = next((odds for odds in reading.odds if odds.at > step.at), None)
    if after:
        is_last = not any(step.at < other.at < after.at for other in claims)
        leads_on = any(other.at > after.at and other.cue != "reason" for other in claims)
        if is_last and not (leads_on and "," in reading.shape[step.at : after.at]):
            return after
        if not before:
            return None if step.cue == "reason" or leads_on else after
    assert before
    since = cues.CUE.finditer(reading.shape, max(before.at, 0), step.at)
    is_reason = step.cue == "reason" and any(match.lastgroup == "reason" for match in since)
    is_only = all(other.at == step.at for other in claims if other.at >= before.at)
    return before if is_only or not is_reason else None
