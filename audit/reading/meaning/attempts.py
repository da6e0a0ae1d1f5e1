"""Reading one formula: every fault becomes a question, and every ambiguity a second attempt."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from audit.claims import Span
from audit.reading.formulas import FormulaError
from audit.reading.meaning import usage
from audit.reading.meaning.questions import Question, misfit
from audit.reading.meaning.typer import Attempt, Typer
from audit.terms import ShapeError

T = TypeVar("T")
MAX_READINGS = 8
_FAULTS = Question, ShapeError, FormulaError, RecursionError


@contextmanager
def asking(span: Span | None = None) -> Iterator[None]:
    """Turn faults into questions, placed at `span` unless they already have a place."""
    try:
        yield
    except _FAULTS as fault:
        question = _as_question(fault)
        question.span = question.span or span
        raise question from None


def _as_question(fault: Exception) -> Question:
    match fault:
        case Question():
            return fault
        case ShapeError():
            return misfit(fault)
        case FormulaError():
            return Question(fault.message)
    return Question("the formula, with the definitions it uses, is nested too deeply", "Split it.")


def attempted(typer: Typer, read: Callable[[Typer], T]) -> T:
    """A fault that may come of a guess about an undeclared letter is a question about that letter."""
    try:
        return read(typer)
    except _FAULTS as fault:
        question = _as_question(fault)
        unsure = [name for name in typer.attempt.free if name not in typer.attempt.indexing]
        if unsure and question.span is None and question.symbol is None:
            raise usage.unknown(typer, unsure[0]) from None
        question.ill_shaped &= not typer.attempt.guessed
        raise question from None


def readings(start: Callable[[tuple[int, ...]], Typer], read: Callable[[Typer], T]) -> tuple[list[T], Attempt]:
    """Each reading that has a meaning, the likeliest first, and the attempt that gave that one."""
    found: list[tuple[T, Attempt]] = []
    faults: list[Question] = []
    waiting: list[tuple[int, ...]] = [()]
    while waiting and len(found) + len(faults) < MAX_READINGS:
        choices = waiting.pop(0)
        typer = start(choices)
        try:
            found.append((attempted(typer, read), typer.attempt))
        except Question as question:
            faults.append(question)
        waiting += [(*choices, *[0] * i, 1) for i in range(len(typer.attempt.ambiguities) - len(choices))]
    if not found:
        raise next((fault for fault in faults if not fault.ill_shaped), faults[0])
    results = [result for result, _ in found]
    return [result for i, result in enumerate(results) if result not in results[:i]], found[0][1]
