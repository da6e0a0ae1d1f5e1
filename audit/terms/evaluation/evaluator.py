"""The one walk that gives a term its value, over any number system."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from audit.terms import ops
from audit.terms.core import BOOL, INTEGER, NUMBER, SYMBOL, Operator, Term, substitute
from audit.terms.evaluation.numbers import Numbers
from audit.terms.evaluation.values import Array, TooLarge, Undecided, Undefined, Unevaluable, Value, every

Form = Callable[["Scope", Term], Value]
# Operators that decide for themselves which operands to evaluate. A form returns None to decline a term.
FORMS: dict[Operator, Callable[[Scope, Term], Value | None]] = {}
_WHOLE = frozenset([int, bool])


class Definition(NamedTuple):
    """A symbol's parameters, where it is declared, and its value unless the instance gives that."""

    parameters: tuple[Term, ...]
    body: Term | None
    declared: Term = ops.TRUE
    recursive: bool = False
    first: Term | None = None  # the least index, from which a recursion is run upwards


@dataclass(eq=False)
class Evaluator:
    """Values for one batch of instances. Everything is computed on demand, and once."""

    numbers: Numbers
    values: Mapping[Term, Value]
    definitions: Mapping[Term, Definition] = field(default_factory=dict)
    extensions: Mapping[Operator, Form] = field(default_factory=dict)  # for what the evaluator cannot do itself
    batch: int = 1
    last_tie: bool = False  # an argmax takes the last of tied members, not the first
    steps_left: int = 5_000_000  # of loops that cannot be vectorised
    most_work: float = float("inf")  # terms computed, with a large array counting as several

    def __post_init__(self) -> None:
        self.root = Scope(self, None, {})
        self.members: dict[Term, dict[tuple[int, ...], Value]] = {}  # of each family, by index
        self.partial: dict[object, dict[int, Array]] = {}  # sums and products, by their upper end
        self.reached: dict[Term, int] = {}  # how far each recursion has run
        self.inner: dict[object, Any] = {}  # what extensions keep from term to term; each has a `release`
        self.computed = self.entries = 0  # terms, and numbers in their values: what a budget counts

    def value(self, term: Term, bound: Mapping[Term, Value] | None = None) -> Array:
        """A number, matrix or truth value, with `bound` giving values to further symbols."""
        scope = self.root.binding(bound) if bound else self.root
        with self.numbers.active():
            try:
                return scope.lenient(term)
            except (RecursionError, OverflowError, MemoryError) as error:
                raise TooLarge("the instance is too large") from error

    def release(self) -> None:
        """Free its arrays now. It and its scopes refer to each other, so they would pile up until a collection."""
        for kept in vars(self).get("inner", {}).values():
            kept.release()
        vars(self).clear()

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0 or self.computed + self.entries // 400 > self.most_work:
            raise TooLarge("the instance is too large")


@cache
def meaning(term: Term) -> Term:
    assert term.op.meaning
    return term.op.meaning(*term.args)


@cache
def _domain(term: Term) -> tuple[Term, ...]:
    conditions = term.op.domain(*term.args) if term.op.domain else ()
    return tuple(c for c in conditions if c.op is not ops.is_defined)


class Scope:
    """An evaluator with some variables bound. A term is computed in the outermost scope that binds all it mentions."""

    __slots__ = ("_bound", "evaluator", "known", "numbers", "own", "parent")

    def __init__(self, evaluator: Evaluator, parent: Scope | None, own: Mapping[Term, Value]) -> None:
        self.evaluator, self.numbers, self.parent, self.own = evaluator, evaluator.numbers, parent, own
        self._bound = frozenset(own)  # two sets are compared without hashing their members again
        self.known: dict[Term, Any] = dict(own)

    def binding(self, values: Mapping[Term, Value]) -> Scope:
        return Scope(self.evaluator, self, values)

    def bound(self, symbols: frozenset[Term]) -> dict[Term, Value]:
        """Those of the symbols that this scope or an outer one binds, with their values."""
        found, scope = dict[Term, Value](), self
        while scope.parent:
            for symbol in scope._bound & symbols:
                found.setdefault(symbol, scope.own[symbol])
            scope = scope.parent
        return found

    def value(self, term: Term) -> Any:
        """In whichever form is cheapest: an integer that the batch shares is a Python integer."""
        home = self
        while home.parent and term.free.isdisjoint(home._bound):
            home = home.parent
        if (found := home.known.get(term)) is None:
            found = home.known[term] = home._compute(term)
            evaluator = self.evaluator
            evaluator.computed += 1
            if type(found) is np.ndarray:
                evaluator.entries += found.size
        return found

    def array(self, term: Term) -> Array:
        found = self.value(term)
        return found if type(found) is np.ndarray else self.lift(found, term)

    def lift(self, value: Any, term: Term) -> Array:
        if isinstance(value, np.ndarray):
            return value
        if not isinstance(value, int):
            raise Unevaluable(f"{term:brief} is not a number or a matrix")
        return np.full((1, 1, 1), float(value)) if term.type == BOOL else self.numbers.constant(value)

    def lenient(self, term: Term) -> Array:
        """As `array`, but in floats what is undefined for the whole batch is NaN too."""
        try:
            found = self.value(term)
            return found if type(found) is np.ndarray else self.lift(found, term)
        except Undefined:
            if self.numbers.strict:
                raise
            return self.missing(term)

    def missing(self, term: Term) -> Array:
        return np.full((1, *([self.integer(size) for size in term.type.sizes] or (1, 1))), np.nan)

    def integer(self, term: Term) -> int:
        found = self.value(term)
        return found if isinstance(found, int) else self.numbers.integer(found)

    def decide(self, formula: Term) -> bool | None:
        """The truth value that the whole batch shares; None where rows differ, which a strict system refuses."""
        found = self.value(formula)
        if isinstance(found, int):
            return bool(found)
        if (first := found.flat[0]) in (0, 1) and (found.size == 1 or every(found == first)):
            return bool(first)
        if self.numbers.strict:
            raise Undecided(f"whether {formula:brief}")
        return None

    def require(self, term: Term, conditions: Iterable[Term]) -> None:
        """Raise Undefined if a condition for the term to have a value fails in the whole batch."""
        for condition in conditions:
            if self.decide(condition) is False:
                if term.op.doubtful and self.decide(term.op.doubtful(*term.args)):
                    raise Unevaluable(f"{term:brief} is computed only where {condition:brief}")
                raise Undefined(term, condition)

    def unfolded(self, term: Term) -> Term:
        """A defined set or function written out, as far as definitions go."""
        if term.op is not ops.apply and term.op is not SYMBOL:
            return term
        head, *arguments = term.args or (term,)
        definition = self.evaluator.definitions.get(head)
        if not definition or definition.body is None or len(definition.parameters) != len(arguments):
            return term
        declared, body = _instantiate(definition, tuple(arguments))
        self.require(term, [declared])
        return self.unfolded(body)

    def extension(self, term: Term) -> Value:
        if form := self.evaluator.extensions.get(term.op):
            return form(self, term)
        raise Unevaluable(f"there is no way to compute {term:brief}")

    def _compute(self, term: Term) -> Any:
        op, numbers = term.op, self.numbers
        if op is SYMBOL:
            return self._look_up(term)
        if op is NUMBER:
            return term.data.numerator if term.type == INTEGER else numbers.constant(term.data)
        if op in FORMS and (found := FORMS[op](self, term)) is not None:
            return found
        if numbers.strict and op.domain:
            self.require(term, _domain(term))
        if op.value or op.on_integers:
            operands, arrays = [], 0
            for operand in term.args:  # the hottest loop of a search, where a comprehension would cost a call
                operands.append(found := self.value(operand))
                arrays += type(found) is np.ndarray
            if not arrays and op.on_integers and _WHOLE.issuperset(map(type, operands)):
                return op.on_integers(*operands)
            assert op.value
            return op.value(numbers, *(operands if arrays == len(operands) else map(self.lift, operands, term.args)))
        return self.value(meaning(term)) if op.meaning else self.extension(term)

    def _look_up(self, symbol: Term) -> Any:
        if (given := self.evaluator.values.get(symbol)) is not None:
            return given
        definition = self.evaluator.definitions.get(symbol)
        if not definition or definition.body is None or definition.parameters:
            raise Unevaluable(f"{symbol} has no value")
        return self.body_of(symbol, definition)

    def body_of(self, symbol: Term, definition: Definition) -> Any:
        """The value of a definition whose parameters this scope binds."""
        assert definition.body
        try:
            return self.value(definition.body)
        except Undefined as error:
            error.inside = error.inside or (symbol(*definition.parameters) if definition.parameters else symbol)
            raise


@cache
def _instantiate(definition: Definition, arguments: tuple[Term, ...]) -> tuple[Term, Term]:
    assert definition.body is not None
    values = dict(zip(definition.parameters, arguments, strict=True))
    return substitute(definition.declared, values), substitute(definition.body, values)


def form(*operators: Operator) -> Callable[[Callable[[Scope, Term], Value | None]], None]:
    """Register how the operators are evaluated."""
    return lambda function: FORMS.update(dict.fromkeys(operators, function))
