"""Relations that are something other than a plain claim: assignments, approximations, limits, congruences."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from audit.reading.formulas import Link, Node, stem
from audit.reading.prose.steps import Reading, Step

_LOOSE = (r"\approx", r"\propto", r"\ll", r"\gg")
_ZERO = Node("number", "0")


def read_signs(readings: Sequence[Reading]) -> None:
    """To be called once the words and the context lines have given the roles."""
    steps = [(step, step.link, reading) for reading in readings for step in reading.steps if step.link]
    updated = {stem(link.left) for _, link, _ in steps if link.relation == r"\gets" and link.left in link.right.walk()}
    for step, link, reading in steps:
        if link.relation == r"\gets" and (step.role != "condition" or step.cue in ("with", "setting")):
            _assign(step, link, is_updated=stem(link.left) in updated)
        elif _is_congruence(link):
            step.link = _as_remainder(link)
            step.role = "hypothesis" if step.role == "definition" else step.role
        elif step.role != "claim":
            continue
        elif link.relation in _LOOSE and step.cue != "line" and reading.sentence.scope.kind != "theorem":
            step.skipped = (
                step.skipped or f"`{link.relation}` does not say how near its sides are, so it is not checked"
            )
        elif link.relation == "=":
            _tend(step, link)


def _assign(step: Step, link: Link, *, is_updated: bool) -> None:
    """`x_{t+1} ← x_t - g_t` defines a sequence, but after `x ← x - g` the name has no one value."""
    defining = replace(link, relation=":=")
    if link.left.kind in ("sub", "sup") and stem(link.left) and not is_updated and step.skipped is None:
        step.link, step.role, step.cue = defining, "definition", "define"
    else:
        step.role, step.skipped = "claim", step.skipped or "an assignment, which claims nothing"


def _is_congruence(link: Link) -> bool:
    has_modulus = link.right.kind == "sum" and link.right.children[-2].text == r"\bmod"
    return has_modulus and (link.relation == r"\equiv" or (link.relation == "=" and r"\pmod" in link.latex))


def _as_remainder(link: Link) -> Link:
    *value, sign, modulus = link.right.children
    difference = _difference(link.left, Node.over("sum", *value) if value[1:] else value[0])
    remainder = Node.over("sum", Node.over("bracket", difference, text="( )"), sign, modulus)
    return replace(link, left=remainder, relation="=", right=_ZERO)


def _difference(a: Node, b: Node) -> Node:
    return Node.over("sum", a, Node("sign", "-"), Node.over("bracket", b, text="( )"))


def _tend(step: Step, link: Link) -> None:
    """`\\lim_{n \\to a} x_n = b` claims that x_n → b as n → a; two limits are equal if their difference vanishes."""
    (limit, value), (other, target) = sorted(map(_under_limit, (link.left, link.right)), key=lambda side: not side[0])
    if limit is None or other not in (None, limit):
        return
    if other:
        value, target = _difference(value, target), _ZERO
    variable, _, end = limit.children
    step.link = replace(link, left=value, relation=r"\to", right=target)
    step.conditions.append(Step.given(Link.of(variable, r"\to", end), step))
    if other or end.text != r"\infty":
        step.doubt = step.doubt or f"is the limit `{limit}` finite, and taken from both sides? If not, `skip` the step"


def _under_limit(side: Node) -> tuple[Node | None, Node]:
    head, *rest = side.factors
    script = head.scripts()[0] if head.base.text == r"\lim" and rest else None
    if script is None or script.kind != "chain" or [sign.text for sign in script.children[1::2]] != [r"\to"]:
        return None, side
    return script, Node.over("product", *rest) if rest[1:] else rest[0]
