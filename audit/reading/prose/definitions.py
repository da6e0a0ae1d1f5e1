"""Tells definitions from claims and hypotheses, which depends on the names that already have a meaning."""

from __future__ import annotations

from collections.abc import Sequence

from audit.reading.formulas import Link, mentioned
from audit.reading.meaning.clauses import Head
from audit.reading.prose import cues
from audit.reading.prose.frames import Frame, Origin
from audit.reading.prose.passages import Scope
from audit.reading.prose.roles import IS_IT_ASSUMED
from audit.reading.prose.steps import Reading, Step
from audit.reading.prose.worded import is_order

IS_IT_INDEPENDENT = "is that draw independent of the others? Say so in a `random` line"
_INDICES = ("i", "j", "k", "s", "t")
_KNOWN = ("e", "I", r"\pi", "P", "E", r"\mathrm{KL}", r"\mathrm{kl}")


class Definitions:
    def __init__(self, readings: Sequence[Reading]) -> None:
        self._stated: dict[Scope, set[str]] = {}  # the names in each theorem's statement
        self._announced = {
            (place, step.defines)
            for reading in readings
            for step in reading.steps
            if step.role == "definition"
            for place in (reading.sentence, reading.sentence.scope if step.cue in ("define", "write", "line") else None)
        }

    def settle(self, reading: Reading, frame: Frame) -> None:
        """Sentences must come in reading order."""
        for step in reading.steps:
            self._settle_role(step, reading, frame)
        _fix_parameters(reading)
        _promote_parameters(reading)
        if reading.sentence.scope.kind == "theorem":
            names = (name for step in reading.steps if step.role != "condition" for name in step.names)
            self._stated.setdefault(reading.sentence.scope, set()).update(names)

    def _settle_role(self, step: Step, reading: Reading, frame: Frame) -> None:
        name = step.defines
        subject = frame.origin(step.bounded) if step.bounded else None
        if subject and subject.kind != "let":
            _bound_on_fixed(step)
        elif _may_be_claimed(step, reading) and (subject or step.cue == "suppose"):
            step.role, step.cue, step.doubt = "claim", "then", IS_IT_ASSUMED
        if (
            step.role == "definition"
            and name is None
            and step.link
            and step.link.relation == ":="
            and step.cue != "line"
        ):
            step.role = "hypothesis"  # `r^2 := …` says what r is without giving it
        elif step.role == "definition" and name is None and step.link:
            step.problem = (
                "the left side of a definition must be a name",
                "Write NAME = …, or place `assume` or `claim`",
            )
        if _introduces_draw(step, frame):
            step.role, step.doubt = "hypothesis", IS_IT_INDEPENDENT
        elif _introduces_member(step, reading, frame):
            step.role, step.cue = "hypothesis", "introduced"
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
                if frame.context.knows(name):  # by a guess
                    return
                step.problem = (
                    f"does this equation define `{name}`, a name of the theorem's own statement, or is it a claim?",
                    f"Place `define` before it, or say what it is with `define {name} = …` or `let {name} \\in …`",
                )
        else:
            self._restate(step, step.link, origin, frame)

    def _may_define(self, step: Step, link: Link, name: str, reading: Reading, frame: Frame) -> bool:
        """Whether an equation with no cue is the first about a name that nothing else declares."""
        if step.role != "claim" or not step.opens_chain or name in _KNOWN or is_order(link.right) or reading.odds:
            return False
        if step.cited or step.skipped or step.expected or (link.left.text in _INDICES and not mentioned(link.right)):
            return False
        if origin := frame.origin(name):
            return _is_another_symbol(name, link, frame) or (not origin.line and _extends(origin, link, frame))
        is_ranged = any(other.bounded == name for other in reading.steps if other.role != "claim")
        is_announced = any((place, name) in self._announced for place in (reading.sentence, reading.sentence.scope))
        borrowed = frame.borrowed(name)
        is_function = link.left.kind == "product"  # then f_i is another function, and no entry of f
        if is_function and name.endswith("'") and frame.origin(name.rstrip("'")):  # a derivative
            return False
        is_circular = link.left.kind not in ("sub", "sup") and name in mentioned(link.right, lambda _: is_function)
        is_particular = any(index.kind == "sub" for index in head.indices) if (head := Head.of(link.left)) else False
        is_taken = borrowed and borrowed.is_public and any(_has_same_indices(link, other) for other in borrowed.clauses)
        return not (is_ranged or is_announced or is_circular or is_particular or is_taken)

    def _restate(self, step: Step, link: Link, origin: Origin, frame: Frame) -> None:
        """An equation that reads as a definition, of a name that already has a meaning."""
        proves = origin.frame.scope in frame.scope.proves
        if frame.context.would_define(link) and (origin.kind == "define" or step.cue != "suppose"):
            step.role = "definition"
        elif origin.kind != "define" and step.cue == "write" and step.defines in mentioned(link.right):
            step.role, step.cue = "claim", "then"
        elif origin.kind != "define":
            is_own = origin.line is None and origin.frame.scope is not frame.scope and not proves
            step.role = "definition" if is_own else "condition" if step.cue == "where" else "hypothesis"
        elif step.cue == "suppose":
            step.role = "hypothesis"
        elif (
            origin.line or proves or step.cue == "where" or (step.cue == "write" and origin.frame.scope is frame.scope)
        ):
            step.role, step.cue = "claim", "then"
            if not origin.line and not proves:
                step.doubt = f"does this replace the definition of line {origin.span.line}? Then place `define` here"


def _bound_on_fixed(step: Step) -> None:
    """What is defined or drawn cannot be given a range, as t is in "for t ≥ 1, r_t ≤ 2, w_t ≤ 1"."""
    if step.cue == "listed":
        step.role, step.cue = "claim", "then"
    elif step.cue in ("where", "with", "introduced") and step.role != "claim" and not step.described:
        step.role, step.cue, step.doubt = "claim", "then", IS_IT_ASSUMED


def _may_be_claimed(step: Step, reading: Reading) -> bool:
    """As in "for each t, z_t ≤ 1, and so …", and in "suppose A, as we show below"."""
    if step.cue == "listed":
        return bool(step.indices) and step.link is not None and step.link.relation != r"\in"
    return step.cue == "suppose" and step.role == "hypothesis" and bool(cues.PROMISED.search(reading.shape))


def _has_same_indices(one: Link, other: Link) -> bool:
    """Whether their left sides may be one symbol, unlike `w_t` and `w_{t,i}`; `x_i` may be an entry of `x`."""
    counts = [len(head.indices) if (head := Head.of(link.left)) else 0 for link in (one, other)]
    return counts[0] == counts[1] or 0 in counts


def _introduces_draw(step: Step, frame: Frame) -> bool:
    """Like a first equation, `X \\sim …` says what a name is that nothing else declares."""
    is_draw = step.link is not None and step.link.relation == r"\sim" and step.bounded is not None
    is_marked = step.cited or step.skipped or step.expected or step.cue in ("line", "then", "have", "reason")
    return is_draw and step.role == "claim" and not is_marked and frame.is_new(step.bounded)


def _introduces_member(step: Step, reading: Reading, frame: Frame) -> bool:
    """So does "the learner sees x_t ∈ ℝ^d with labels y_t ∈ {−1, 1}", outside theorems and proofs."""
    link, scope = step.link, reading.sentence.scope
    if (
        link is None
        or link.relation != r"\in"
        or scope.theorem
        or scope.kind == "proof"
        or step.doubt
        or step.described
    ):
        return False
    is_marked = step.cited or step.skipped or step.expected or cues.is_in_other_script(reading.shape)
    is_standard = link.right.base.text.startswith(r"\mathbb") or not mentioned(link.right)
    is_beside = step.cue == "with" and all(other.bounded for other in reading.steps)
    return (step.cue == "none" or is_beside) and is_standard and not is_marked and frame.is_new(step.bounded)


def _fix_parameters(reading: Reading) -> None:
    """In "for any δ > 0, let n ≥ 1/δ" there is one δ, and n does not exceed every 1/δ."""
    for step in (step for step in reading.steps if step.role == "hypothesis" and step.bounded):
        for run in (run for run in reading.runs if run.leads and run.cue in ("every", "for")):
            cued = (match.lastgroup for match in cues.CUE.finditer(reading.shape, run.at, step.at))
            if run.at < step.at and not {"let", "suppose"}.isdisjoint(cued):
                for other in (other for other in run.steps if other.bounded not in step.indices):
                    other.role = "hypothesis" if other.bounded in step.names else other.role
                run.letters = [letter for letter in run.letters if letter in step.indices]


def _promote_parameters(reading: Reading) -> None:
    """In "for λ > 0, define A = λI" the range of λ holds for as long as the definition does."""
    definitions = [step.link for step in reading.steps if step.role == "definition" and step.link]
    if definitions and not any(step.role == "claim" for step in reading.steps):
        parameters = {name for link in definitions for name in mentioned(link.right)}
        parameters -= {name for link in definitions for name in mentioned(link.left)}
        for step in reading.steps:
            if step.role == "condition" and step.cue != "if" and step.bounded in parameters:
                step.role = "hypothesis"


def _is_another_symbol(name: str, link: Link, frame: Frame) -> bool:
    """Whether it shares only its letter with what is declared: f(x) beside f_i, or x_{t+1} = x_t - g beside x_0.

    Any other x_i may be an entry of x, unless x is bold.
    """
    head = Head.of(link.left)
    if head is None or not frame.context.would_define(link):
        return False
    is_recursion = name in mentioned(link.right) and any(c.head.is_start for c in frame.context.clauses_of(name))
    return (is_recursion or name.startswith(r"\mathbf")) and not head.is_start if head.indices else bool(head.arguments)


def _extends(origin: Origin, link: Link, frame: Frame) -> bool:
    """Whether the equation is another case of a defined family, such as its first term, or another of c_1, c_2."""
    is_family = origin.kind == "define" and all(clause.left.kind != "name" for clause in origin.clauses)
    return is_family and link.left.kind in ("sub", "sup") and frame.context.would_define(link)
