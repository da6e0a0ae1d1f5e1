"""Small tools that the tactics share."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from flint import fmpq

from audit.proving.kernel import Effort, Failure, OutOfSteps, Scope, Theorem
from audit.proving.polynomials import UNIT, Polynomial, is_bracket
from audit.proving.rules.arithmetic import combination
from audit.terms import Term, ops
from audit.terms.definedness import guarded_operands
from audit.terms.integration.arithmetic import NoClosedForm

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Tactic = Callable[[Scope, Term, Effort], Theorem | None]
ARITHMETIC = (ops.add, ops.neg, ops.mul, ops.div)
QUICK, LINEAR, STRONG, FULL = Effort


def maybe(work: Callable[Arguments, Result], *arguments: Arguments.args, **options: Arguments.kwargs) -> Result | None:
    try:
        return work(*arguments, **options)
    except (Failure, NoClosedForm):
        return None


def first(tactics: Iterable[Tactic], scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    return next(filter(None, (maybe(tactic, scope, goal, effort) for tactic in tactics)), None)


def noted(
    work: Callable[Concatenate[Scope, Arguments], Result],
) -> Callable[Concatenate[Scope, Arguments], Result | None]:
    """Compute once in each scope. The result is None after a Failure, and while it is being computed."""

    @wraps(work)
    def recall(scope: Scope, /, *arguments: Any) -> Any:
        key: Hashable = (work, *arguments)
        if key not in scope.notes:
            scope.notes[key] = None
            try:
                scope.notes[key] = maybe(work, scope, *arguments)  # type: ignore[call-arg]
            except OutOfSteps:
                del scope.notes[key]
                raise
        return scope.notes[key]

    return recall  # type: ignore[return-value]


@contextmanager
def counting(scope: Scope, key: Hashable) -> Iterator[None]:
    """Note in the scope that a tactic is at work, so that it can limit how deeply it calls itself."""
    scope.notes[key] = scope.notes.get(key, 0) + 1
    try:
        yield
    finally:
        scope.notes[key] -= 1


def at_work(scope: Scope, key: Hashable) -> int:
    return sum(outer.notes.get(key, 0) for outer in chain(scope))


def lower(effort: Effort) -> Effort:
    return Effort(max(effort - 1, 0))


def view_of(scope: Scope) -> Any:
    return getattr(scope.search, "search", scope.search)  # analysis wraps the search in a guide


def reviewed(scope: Scope, **changes: object) -> Scope:
    """The same scope, with some settings of its view changed."""
    return scope.searched_by(replace(view_of(scope), **changes))


def chain(scope: Scope) -> list[Scope]:
    """The scope and those around it, outermost first."""
    return [*chain(scope.parent), scope] if scope.parent else [scope]


@cache
def closed_parts(term: Term) -> tuple[Term, ...]:
    """The subterms that mention no bound variable and are not guarded, outermost first."""
    if term.op in ops.AVERAGES or term.is_number:
        return (term,) if term.args else ()
    if term.op.binds:
        inside = [part for part in closed_parts(term.args[2]) if term.args[0] not in part.free]
        return tuple(dict.fromkeys((term, *closed_parts(term.args[1]), *inside)))
    operands = [operand for operand, guard in guarded_operands(term) if guard is ops.TRUE or term.op is ops.mul]
    return tuple(dict.fromkeys((term, *(part for operand in operands for part in closed_parts(operand)))))


def argument_of(scope: Scope, atom: Term) -> list[Polynomial]:
    """The scalar polynomials that an atom is a function of."""
    if is_bracket(atom):
        return [] if atom.is_number else [Polynomial.of(atom)]
    if atom.op in (ops.log, ops.exp, ops.absolute, ops.greater, ops.lesser, ops.power, ops.floor, ops.ceiling):
        return [scope.normal(operand) for operand in atom.args]
    return []


def deep_atoms(scope: Scope, polynomial: Polynomial) -> Iterator[Term]:
    for atom in polynomial.atoms:
        yield atom
        for argument in argument_of(scope, atom):
            yield from deep_atoms(scope, argument)


def gap(scope: Scope, relation: Term) -> Polynomial:
    return scope.normal(relation.args[1]) - scope.normal(relation.args[0])


def rearranged(scope: Scope, goal: Term, theorem: Theorem, weight: fmpq | int = 1) -> Theorem:
    """An inequality that is a multiple of a known relation."""
    if theorem.formula is goal:
        return theorem
    return combination(scope, goal, [(None, fmpq(1), UNIT), (theorem, fmpq(weight), UNIT)])
