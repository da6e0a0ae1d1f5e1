"""A certified instance, written out for a reader."""

from __future__ import annotations

from collections.abc import Callable, Container
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any, Literal

import numpy as np
from flint import arb, fmpq

from audit.claims import symbols_of
from audit.claims.results.searches import Witness
from audit.stressing.certificates import Certificate, Replayed, Stored, names
from audit.stressing.functions import is_coefficient
from audit.stressing.margins import INEQUALITIES
from audit.stressing.problems import Problem
from audit.terms import Term, ops, substitute, subterms
from audit.terms.evaluation import Array, Undefined, Unevaluable

_LISTED = 8  # members of a family that are shown; the stored witness has them all
_WHOLE = 24  # rows or columns of a matrix, likewise
_READING_STEPS = 2_000  # to learn which members the conclusion reads


def written(x: Any, digits: int = 6, *, exactly: bool = False) -> str:
    """A number: in full if it is exact and short, and otherwise to so many digits."""
    if isinstance(x, fmpq):
        value = Fraction(int(x.p), int(x.q))
        if x.height_bits() < 200 and Fraction(decimal := f"{float(value):.15g}") == value:
            if exactly or len(decimal) <= digits + 4:
                return decimal
        elif x.height_bits() < (30 if exactly else 7):
            return str(value)
    ball = arb(x)
    if ball.contains(0):
        return "0"
    if digits <= 15 and 1e-300 < abs(ball) < 1e300:
        return f"{float(ball):.{digits}g}"
    return str(ball.mid().str(digits, radius=False))


def _matrix(value: Array, digits: int = 6, *, exactly: bool = False) -> str:
    """A large one loses its middle rows and columns."""

    def listed(parts: Array, spelt: Callable[[Any], str]) -> str:
        return ", ".join([*map(spelt, parts[:3]), "…", spelt(parts[-1])] if len(parts) > _WHOLE else map(spelt, parts))

    entry, lines = partial(written, digits=digits, exactly=exactly), value.reshape(value.shape[-2:])
    if value.shape[-1] == 1:
        return entry(lines[0, 0]) if len(lines) == 1 else f"({listed(lines[:, 0], entry)})"
    return "[" + listed(lines, lambda line: f"[{listed(line, entry)}]") + "]"


def shown(problem: Problem, stored: Stored) -> tuple[tuple[str, str], ...]:
    """The values that the conclusion reads, and those that a hypothesis compares them with, in declared order."""
    instance, context = Replayed(problem, stored, 64), problem.context
    reached = context.reach(symbols_of(problem.conclusion))
    compared = [atom.relation.free for atom in problem.plan.atoms if not reached.isdisjoint(atom.relation.free)]
    wanted = context.reach(reached.union(*compared))
    with instance.evaluator.numbers.active():
        with suppress(Unevaluable, Undefined):
            instance.complete()
            instance.evaluator.steps_left = _READING_STEPS
            instance.value(problem.conclusion)
        if instance.evaluator.steps_left < 0:  # what was read so far says nothing of the rest
            instance.evaluator.members.clear()
        listed = [pair for s, name in names(problem).items() if s in wanted for pair in _values(instance, s, name)]
    return (*listed, *problem.remarks)


def _values(instance: Replayed, symbol: Term, name: str) -> list[tuple[str, str]]:
    read, members = instance.evaluator.members.get(symbol), {}
    for key in sorted((key for key in instance.made if key.symbol is symbol), key=lambda key: key.at):
        layers = instance.made[key]
        if (not read or key.at in read) and not (is_coefficient(symbol) and all(x == 0 for x in layers.flat)):
            listed = ", ".join(_matrix(layer, exactly=True) for layer in layers)
            label = f"{f'{{{name}}}' if '_' in name else name}_{{{','.join(map(str, key.at))}}}" if key.at else name
            members[label] = f"{{{listed}}}" if instance.plan.recipes[symbol].is_set else listed
    labels, values = list(members), list(members.values())
    if len(values) > 2 and len(set(values)) == 1:
        return [(rf"{labels[0]} = \dots = {labels[-1]}", values[0])]
    if len(values) > _LISTED:
        return [(rf"({labels[0]}, \dots, {labels[-1]})", f"({', '.join(values[: _LISTED - 2])}, …, {values[-1]})")]
    return list(members.items())


def _culprit(instance: Replayed, formula: Term) -> Term:
    """The part of a false conjunction that is false."""
    return next((part for part in ops.conjuncts(formula) if instance.value(part).item() == 0), formula)


def _sides(instance: Replayed, relation: Term) -> tuple[str, str]:
    """With enough digits to tell them apart."""
    if relation.op not in (*INEQUALITIES, ops.eq, ops.ne):
        return "", ""
    left, right = (instance.value(side) for side in relation.args)
    for digits in (6, 9, 12, 15, 20, 30, 50):
        if any(abs(a - b) * 10 ** (digits - 2) > abs(a) for a, b in zip(left.flat, right.flat, strict=True)):
            return _matrix(left, digits), _matrix(right, digits)
    return _matrix(left), _matrix(right)


def _is_exact(instance: Replayed) -> bool:
    known = [*instance.evaluator.root.known.values(), *instance.made.values()]
    return not any(isinstance(x, arb) for value in known if isinstance(value, np.ndarray) for x in value.flat)


def _is_instance(term: Term, pattern: Term, holes: Container[Term], fillings: dict[Term, Term]) -> bool:
    if pattern in holes:
        return fillings.setdefault(pattern, term) is term
    alike = term.op is pattern.op and len(term.args) == len(pattern.args) > 0
    pairs = zip(term.args, pattern.args, strict=False)
    return all(_is_instance(*pair, holes, fillings) for pair in pairs) if alike else term is pattern


def _traced_into_sets(error: Undefined, problem: Problem) -> Undefined:
    """A defined set is written out where it is used, so the evaluator takes its terms for those of that place."""
    place = error.inside and problem.context.declaration_of(error.inside)
    if error.term in subterms(place.body if place else problem.conclusion):
        return error
    for d in problem.context.declarations:
        holes = [parameter.symbol for parameter in d.parameters]
        for part in subterms(d.body) if d.kind == "defined" and d.body.type.kind == "set" else ():
            if part.args and _is_instance(error.term, part, holes, fillings := dict[Term, Term]()):
                domain = part.op.domain(*part.args) if part.op.domain else ()
                traced = Undefined(part, next((c for c in domain if substitute(c, fillings) is error.condition), None))
                traced.inside = d.symbol(*holes) if holes else d.symbol
                return traced
    return error


def witness(certificate: Certificate, stored: Stored, *, mirrored: bool) -> Witness:
    instance = certificate.instance
    assert instance is not None
    numbers, certainty = instance.evaluator.numbers, instance.problem.certainty
    how = "exact arithmetic" if _is_exact(instance) else f"ball arithmetic at {instance.bits} bits"
    if certificate.undefined:
        message = _traced_into_sets(certificate.undefined, instance.problem).described(instance.problem.as_written)
        return Witness("undefined", message, shown(instance.problem, stored), certificate=how, stored=stored)
    left = right = ""
    with numbers.active(), suppress(Unevaluable, Undefined):
        formula = instance.problem.conclusion
        relation = formula.args[0] if certainty == "holds" else _culprit(instance, formula)
        left, right = _sides(instance, relation)[:: -1 if mirrored else 1]
    message = f"the left side is {left} and the right side is {right}" if left else ""
    if certainty:
        message = f"the event {certainty} with probability 1" + (f": {message}" if message else "")
    kind: Literal["probability", "relation"] = "probability" if certainty else "relation"
    return Witness(kind, message or "the statement is false", shown(instance.problem, stored), left, right, how, stored)
