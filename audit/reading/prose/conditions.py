"""Attaches a sentence's conditions and probabilities to the relations that they govern."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from audit.reading.formulas import Link
from audit.reading.prose import cues
from audit.reading.prose.odds import attach_odds
from audit.reading.prose.steps import Reading, Run, Step, chains_of

_OPPOSITES = {"<": r"\ge", ">": r"\le", r"\le": ">", r"\ge": "<", "=": r"\ne", r"\ne": "="}
_SAY_IT = "Say it in a context line, or place `skip REASON` before the formula"


def attach(reading: Reading, inherited: Reading | None) -> None:
    """`inherited` is a sentence whose conditions go on holding: the words before a list, or before "in this case"."""
    runs = _runs(reading)
    if inherited:
        runs += [replace(run, at=-1, leads=True) for run in _runs(inherited) if not run.asserted]
        reading.odds += [replace(odds, at=-1) for odds in inherited.odds if reading.sentence.lead_in]
    reading.runs = runs
    if not reading.steps:
        return
    _implications(reading)
    doubt = reading.doubt or (inherited.doubt if inherited and reading.sentence.lead_in else None)
    for step in reading.steps:
        if step.role != "condition":
            governing = _governing(step, runs)
            conditions = [condition for run in governing for condition in run.steps]
            step.conditions += negated(conditions) if _is_otherwise(step, reading) else conditions
            step.general = [letter for run in governing if _is_universal(run, reading) for letter in run.letters]
            step.doubt = step.doubt or _own_doubt(step, reading) or (doubt if step.cue != "line" else None)
            attach_odds(step, reading, governing)
    for run, other in pairwise(runs):
        _repeat_claims(reading, run, other)


def _repeat_claims(reading: Reading, run: Run, other: Run) -> None:
    """ "A for x ≥ 1 and for x ≤ 0" makes two claims."""
    claims = [step for step in reading.steps if step.role == "claim"]
    if run.steps and other.steps and _are_cases(run, other) and all(step.at < run.at for step in claims):
        for step in (step for step in claims if run.steps[0] in step.conditions):
            conditions = [condition for condition in step.conditions if condition not in run.steps]
            reading.steps.append(replace(step, conditions=[*conditions, *other.steps], inside=[*step.inside]))


def limit_previous(reading: Reading, previous: Reading) -> None:
    """A sentence such as "This holds for x > 0" gives its conditions to the sentence before it."""
    if all(step.role == "condition" for step in reading.steps):
        for step in previous.steps:
            step.conditions += reading.steps


def _runs(reading: Reading) -> list[Run]:
    runs = [replace(run, steps=[step for step in run.steps if step.role == "condition"]) for run in reading.runs]
    placed = {other for run in runs for step in run.steps for other in (step, *step.conditions)}
    loose = [step for step in reading.steps if step.role == "condition" and step not in placed]
    return runs + [Run(step.at, "where", False, [step]) for step in loose]


def _governing(step: Step, runs: Sequence[Run]) -> list[Run]:
    """Every run of the sentence, but of two that give cases of one thing, only the step's own."""
    before = [run for run in runs if run.leads and run.at <= step.at]
    after = [run for run in runs if not run.leads and run.at >= step.at]
    earlier = [run for run in runs if not run.leads and run.at < step.at and not run.asserted]
    if step.cue == "asserted":
        before = [run for run in before if not run.asserted]
    chosen: list[Run] = []
    for run in [*after[:1], *reversed(before), *after[1:], *reversed(earlier)]:
        if run.asserted and (step.cue == "asserted" or run.at < step.at):
            continue
        if not any(_are_cases(run, other) for other in chosen):
            chosen.append(run)
    return sorted(chosen, key=lambda run: run.at)


def _is_universal(run: Run, reading: Reading) -> bool:
    return run.cue == "every" and not cues.ONE_INDEX.match(reading.shape, max(run.at, 0))


def _is_otherwise(step: Step, reading: Reading) -> bool:
    """Whether it is the B of "if …, A; otherwise B" or of "A if …, and B otherwise"."""
    since = max((run.at for run in reading.runs if run.at < step.at), default=len(reading.shape))
    return bool(
        cues.OTHERWISE.search(reading.shape, since, step.at) or cues.ENDS_OTHERWISE.match(reading.shape, step.at)
    )


def negated(conditions: Sequence[Step]) -> list[Step]:
    """The opposite of one comparison. Several give none, and the doubt about "otherwise" stands."""
    link = conditions[0].link if len(conditions) == 1 else None
    if link is None or link.relation not in _OPPOSITES:
        return []
    return [Step.given(Link.of(link.left, _OPPOSITES[link.relation], link.right), conditions[0])]


def _are_cases(one: Run, other: Run) -> bool:
    if other.leads and not other.steps and other.at > one.at and any(s.bounded in other.letters for s in one.steps):
        return True
    if one.cue != other.cue and {one.cue, other.cue} != {"for", "if"}:
        return False
    return any(a.link and b.link and a.link.left == b.link.left for a in one.steps for b in other.steps)


def _implications(reading: Reading) -> None:
    """Read "A implies B" and "A if and only if B", in signs or in words."""
    steps = [step for step in reading.steps if step.role == "claim"]
    chains = chains_of(steps)
    for first, second in zip([[], *chains], chains, strict=False):
        head = second[0]
        own = head.statement.cue if head.statement and first and first[0].written is head.written else ""
        between = reading.shape[first[0].at + 1 : head.at] if first else ""
        joint = own or head.cue
        if joint in ("iff", "only_if") and cues.EQUALITY.search(between):
            _equality_case(reading, first[-1], second, both_ways=joint == "iff")
        elif joint in ("iff", "only_if", "impliedby") and first:
            _depend(second if joint != "impliedby" else [], first)
            _depend(first if joint != "only_if" else [], second)
            for step in first if joint == "only_if" else ():
                step.role = "condition"
        elif joint in ("iff", "only_if", "or"):
            reading.doubt = f"one side of an alternative or an equivalence is taken as a claim by itself. {_SAY_IT}"
        elif first and (own == "implies" or between.strip() in ("implies", "implies that")):
            _implies(reading, first, second)
    for run in reading.runs:
        if cues.EQUALITY.search(reading.shape, max(run.at - 20, 0), run.at) and (
            earlier := [s for s in steps if s.at < run.at]
        ):
            _equality_case(reading, earlier[-1], run.steps, both_ways=False, given=True)
            run.steps = []


def _implies(reading: Reading, first: list[Step], second: list[Step]) -> None:
    is_range = any(step.bounded for step in first)
    if first[0].cue == "line" or (first[0].cue == "reason" and not is_range):
        return
    _depend(second, first)
    is_bare = not reading.shape[: first[0].at].strip()
    for step in first:
        if not step.conditions and (is_bare or (step.cue == "none" and is_range)):
            step.role, step.cue = "condition", "implies"
            reading.runs.append(Run(step.at, "implies", False))
        else:
            step.doubt = "is this claimed, or only the premise of an implication? Place `claim` or `assume` before it"


def _depend(claims: list[Step], premises: list[Step]) -> None:
    for claim in claims:
        claim.conditions += [replace(premise, role="condition", conditions=[]) for premise in premises]


def _equality_case(reading: Reading, bound: Step, case: list[Step], *, both_ways: bool, given: bool = False) -> None:
    """ "…, with equality if x = 1" claims the equation there; "only if" claims the converse."""
    if bound.link is None or not case:
        return
    link = Link.of(bound.link.left, "=", bound.link.right)
    equation = replace(case[0], link=link, latex=link.latex, statement=None, role="claim", cue="then", conditions=[])
    if not given:
        _depend(case, [equation])
    if given or both_ways:
        _depend([equation], case)
        reading.steps.insert(reading.steps.index(case[-1]) + 1, equation)


def _own_doubt(step: Step, reading: Reading) -> str | None:
    if step.link and step.link.qualifier:
        return f'the words "{step.link.qualifier}" were not understood. {_SAY_IT}'
    if step.parameters and step.cue == "none" and not step.conditions and cues.is_in_other_script(reading.shape):
        return r"for which indices does the definition hold? Place `define for n \ge 1`, or the like, before it"
    unread = next((condition for condition in step.conditions if condition.problem), None)
    return f"its condition `{unread.latex}` was not understood. {_SAY_IT}" if unread else None
