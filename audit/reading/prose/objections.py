"""Finds words that are at odds with a symbol's declaration, so that a step must not even pass."""

from __future__ import annotations

import re
from collections.abc import Iterator

from audit.claims import Context, Declaration, Judgement
from audit.reading.meaning import Question
from audit.reading.patterns import regex
from audit.reading.prose import cues
from audit.reading.prose.frames import Frame
from audit.reading.prose.steps import Description, Reading, Step, Written
from audit.terms import INTEGER, Term, latex, operators_in, ops

_TAILS = regex(r"(?:(?P<scale>□)[- ])?(?P<law>sub-?gaussian|sub-?exponential|heavy[- ]tailed)")
_MATRIX_SETS = {
    ops.symmetric_matrices: "symmetric",
    ops.semidefinite_matrices: "semidefinite",
    ops.definite_matrices: "definite",
}
_STATE_IT = "State that with `claim FORMULA`, and place `ignore` at them"
_CONES = ("definite", "semidefinite", "symmetric")
_SIGNS = ("positive", "non-negative", "negative", "non-positive")


def objections(reading: Reading, frame: Frame) -> Iterator[Step]:
    for description in reading.descriptions:
        origin = frame.origin(description.name)
        if origin is None or origin.line is None or origin.kind != "let" or description.is_claimed:
            continue
        declared = frame.context.declarations(description.name)
        is_limited = description.has_formula or any(
            description.name in s.names for s in reading.steps if s.statement and s.role != "claim"
        )
        if len(declared) == 1 and _is_at_odds(description, declared[0], is_limited):
            cause = f'the words "{description.words}" are at odds with `{origin.line.text.string}` ({origin.span})'
            yield _objection(reading, reading.formulas[description.at], cause)
    for clause in (clause for clause in reading.unread if clause.adds):
        problem = f'the words "{reading.quoted(clause)}" claim more than the formula', _STATE_IT
        words = re.sub(r"`(.*?)`", r"$\1$", reading.quoted(clause))
        yield Step(None, rf"\text{{{words}}}", reading.sentence.span, reading.sentence.start, problem=problem)
    if reading.mode in ("suppose", "let", "consider") or any(step.role == "hypothesis" for step in reading.steps):
        for match in _TAILS.finditer(reading.shape):
            yield from _about_tails(match, reading, frame, frame.context.context())


def about_chance(step: Step, reading: Reading, frame: Frame, judgement: Judgement) -> Question | None:
    """Whether the words make a mean or a probability another one than its formula does."""
    if step.cue == "line" or operators_in(judgement.conclusion).isdisjoint((ops.expectation, ops.probability)):
        return None
    events = (c for c in judgement.conditions if operators_in(c).isdisjoint(ops.AVERAGES))
    if any(map(judgement.context.is_random, events)) and (words := cues.CONDITIONING.search(reading.shape)):
        return Question(f'"{words[0]}" in words is not read into a mean', r"State it with `claim`, using `\mid`")
    for name in sorted(step.indices):
        origin = frame.origin(name)
        if origin and origin.is_called_random:
            fix = f"Say how it depends on the draws with `define {name} = …`, or place `claim` before the step"
            return Question(f"the words on line {origin.span.line} make `{name}` random, but it is read as fixed", fix)
    return None


def _is_at_odds(description: Description, declaration: Declaration, is_limited: bool) -> bool:
    """Words may say less than a line only where they do not name a whole class, as "any real number" does."""
    traits, domain = description.traits, declaration.body
    shape = domain.type.element
    if traits & {"distribution", "random", "function"} or shape.kind in ("function", "set"):
        return False
    if "_" in description.latex and not declaration.parameters:  # an entry
        return False
    if "vector" in traits:
        return not shape.is_vector
    if "matrix" in traits or traits & set(_CONES):
        said, own = next((cone for cone in _CONES if cone in traits), None), _MATRIX_SETS.get(domain.op)
        is_wider = own and (_CONES.index(said) > _CONES.index(own) if said else "any" in traits)
        return shape.kind != "matrix" or bool(is_wider and not is_limited)
    if not traits & {"real", "integer", "natural", *_SIGNS}:
        return False
    if not shape.is_scalar:
        return bool(traits & {"real", "integer", "natural"})
    if "real" in traits and shape == INTEGER:
        return True
    sign, said = _sign(domain), next((sign for sign in _SIGNS if sign in traits), None)
    if said and sign:
        return said != sign and (said, sign) not in (("positive", "non-negative"), ("negative", "non-positive"))
    return not said and "real" in traits and domain is not ops.REALS and not is_limited


def _sign(domain: Term) -> str | None:
    if domain.op not in (*ops.INTERVALS, ops.integer_range):
        return None
    low, high = domain.args
    if low.is_number and low.rational >= 0:
        is_strict = low.rational or domain.op in (ops.open_interval, ops.left_open_interval)
        return "positive" if is_strict else "non-negative"
    if high.is_number and high.rational <= 0:
        is_strict = high.rational or domain.op in (ops.open_interval, ops.right_open_interval)
        return "negative" if is_strict else "non-positive"
    return None


def _is_scale_of(written: Written, laws: list[Declaration], frame: Frame) -> bool:
    """Some authors name a sub-Gaussian law by its scale, and some by the square of that."""
    try:
        scale = written.expression and frame.context.term(written.expression)
    except Question:
        return False
    return any(scale in (law.body.args[0], law.body.args[0] ** 2) for law in laws)


def _about_tails(match: re.Match[str], reading: Reading, frame: Frame, context: Context) -> Iterator[Step]:
    laws = [d for d in context.declarations if d.kind == "random" and not d.guessed]
    written = reading.formulas.get(match.start("scale"))
    if not laws or any(law.body.op is not ops.sub_gaussian for law in laws):
        return
    if match["law"].endswith("gaussian") and (written is None or _is_scale_of(written, laws, frame)):
        return
    words = f"{written.latex}-{match['law']}" if written else match["law"]
    cause = f'the words "{words}" are at odds with the law `{latex(laws[0].body)}` of {laws[0].span}'
    yield _objection(reading, written, cause)


def _objection(reading: Reading, written: Written | None, cause: str) -> Step:
    span = written.piece.span if written else reading.sentence.span
    problem = cause, "Change the words or that line"
    return Step(None, written.latex if written else "", span, reading.sentence.start, problem=problem)
