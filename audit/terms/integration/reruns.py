"""A mean as a weighted sum over a few runs of the process, with chosen values for its draws."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from audit.terms.core import Term
from audit.terms.evaluation import Array, Evaluator, Scope, Undefined, Unevaluable, Value
from audit.terms.evaluation.values import TooLarge, converted
from audit.terms.integration.draws import Declarations, Draws

_MOST_RUNS, _MOST_ROWS = 256, 1 << 16
Draw = tuple[Term, tuple[int, ...]]  # a symbol and its index


class Reruns(ABC):
    """Over the draws after a time, or over all. It learns which they are as terms read them, and then starts again.

    Floats take the runs side by side in one batch, and a strict system one by one.
    """

    def __init__(self, context: Declarations, member: int | None, outer: Evaluator, time: int | None) -> None:
        self.context, self.member, self.outer, self.time = context, member, outer, time
        self.sizes: dict[Draw, int] = {}
        self._runs: list[Run] = []

    @abstractmethod
    def count(self) -> int:
        """The runs that the draws known so far need."""

    @abstractmethod
    def value(self, run: "Run", draw: Draw) -> Value:
        """It tells `learn` of the draw. If that is new, any value that the process can take in will do."""

    @abstractmethod
    def weight(self, run: "Run") -> Array: ...

    def learn(self, draw: Draw, size: int) -> None:
        if self.sizes.setdefault(draw, size) != size or size < 1:
            raise Unevaluable(f"the values that {draw[0]} can take depend on the outcome")
        if self.count() > min(_MOST_RUNS, _MOST_ROWS // self.outer.batch):
            raise TooLarge("there are too many draws")

    def mean(self, term: Term, bound: Mapping[Term, Value]) -> Array:
        try:
            while (found := self._unless_more_is_learnt(term, bound)) is None:
                self.release()
        except Unevaluable:
            self.sizes = {}
            self.release()
            raise
        return found

    def _unless_more_is_learnt(self, term: Term, bound: Mapping[Term, Value]) -> Array | None:
        known, parts, numbers = len(self.sizes), [], range(self.count())
        if not self._runs:
            self._runs = [Run(self, [n]) for n in numbers] if self.outer.numbers.strict else [Run(self, numbers)]
        for run in self._runs:
            parts.append(run.weighted(term, bound))
            if len(self.sizes) > known:
                return None
        return np.asarray(sum(parts[1:], parts[0]))

    def release(self) -> None:
        while self._runs:
            self._runs.pop().evaluator.release()


class Run(Mapping[Term, Value]):
    """The outer instance, once for each of these runs."""

    def __init__(self, reruns: Reruns, numbers: Sequence[int]) -> None:
        self._reruns, self._copies, outer = reruns, len(numbers), reruns.outer
        self.numbers = np.repeat(numbers, outer.batch if numbers[1:] else 1).reshape(-1, 1, 1)  # of each row's run
        self.evaluator = replace(outer, values=self, batch=outer.batch * len(numbers))
        self._known: dict[Term, Value] = {}
        self._scopes: dict[Draw, Scope] = {}

    def __iter__(self) -> Iterator[Term]:
        return iter(self._reruns.outer.values)

    def __len__(self) -> int:
        return len(self._reruns.outer.values)

    def __getitem__(self, symbol: Term) -> Value:
        if symbol not in self._known:
            found = self._reruns.context.declared.get(symbol)
            if found and found.kind == "defined":  # a value that the outer instance gives it belongs to one outcome
                raise KeyError(symbol)
            if found and found.kind == "free" and Draws(self._reruns.context, in_advance=True).of(symbol):
                raise Unevaluable(f"the range of {symbol} depends on the outcome")
            if found is None or found.kind == "free":
                self._known[symbol] = self._repeated(self._reruns.outer.values[symbol])
            else:
                self._known[symbol] = partial(self._drawn, symbol) if found.parameters else self._drawn(symbol)
        return self._known[symbol]

    def _repeated(self, value: Value) -> Any:
        return converted(value, lambda x: x if 1 in (self._copies, x.shape[-3]) else np.tile(x, (self._copies, 1, 1)))

    def _drawn(self, symbol: Term, *index: int) -> Any:
        time = self._reruns.time
        if not all(isinstance(i, int) for i in index) or (time is not None and len(index) != 1):
            raise Unevaluable(f"it is not known when {symbol} is drawn")
        if time is not None and index[0] <= time:
            return self._repeated(self._reruns.outer.root.value(symbol(*index)))
        return self._reruns.value(self, (symbol, index))

    def scope_at(self, draw: Draw) -> Scope:
        """With the parameters of the draw's declaration bound."""
        if draw not in self._scopes:
            parameters = (parameter.symbol for parameter in self._reruns.context.declared[draw[0]].parameters)
            self._scopes[draw] = self.evaluator.root.binding(dict(zip(parameters, draw[1], strict=True)))
        return self._scopes[draw]

    def weighted(self, term: Term, bound: Mapping[Term, Value]) -> Array:
        """What it adds to the mean."""
        inner, outer = self.evaluator, self._reruns.outer
        inner.computed, inner.entries, inner.steps_left = outer.computed, outer.entries, outer.steps_left
        try:
            total = inner.root.binding({x: self._repeated(value) for x, value in bound.items()}).lenient(term)
            total = total * self._reruns.weight(self)
        except Undefined as error:  # perhaps only in an outcome that has no chance
            raise Unevaluable(f"in some outcome, {error}") from error
        finally:
            outer.computed, outer.entries, outer.steps_left = inner.computed, inner.entries, inner.steps_left
        if self._copies == 1:
            return np.asarray(total)
        *variables, _, rows, columns = total.shape
        total = np.broadcast_to(total, (*variables, inner.batch, rows, columns))
        return np.asarray(total.reshape(*variables, self._copies, -1, rows, columns).sum(axis=-4))
