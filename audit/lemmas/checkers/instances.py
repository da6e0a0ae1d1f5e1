"""Instances of a statement's variables. Values are fractions, so they lie exactly in their sets."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from itertools import product
from random import Random
from typing import Any, NamedTuple, TypeVar

import numpy as np
from flint import arb
from hypothesis import reject
from hypothesis import strategies as st

from audit.claims import Declaration
from audit.lemmas.statement import Statement, is_property
from audit.terms import INTEGER, Term, ops
from audit.terms.evaluation import Array, Balls, Evaluator, Numbers, Table
from audit.terms.evaluation.precise import each

Choice = TypeVar("Choice")
TEN = Fraction(10)
_EIGHTHS = [Fraction(n, 8) for n in (8, 4, 16, 1, 2, 3, 5, 6, 7, 9, 10, 12, 14, 20, 24, 32, 40, 80)]
_DECADES = [TEN**n for n in (-15, 15, -8, 8, -3, 3, -1, 1)]
_MAGNITUDES = _EIGHTHS + _DECADES
# Eigenvalues of any size, of moderate size, or in turn the least and the largest: a condition number of 1e30.
_SPECTRA = [[_MAGNITUDES], [_EIGHTHS], [[x] for x in _DECADES[:2]]]
_SHARES = [Fraction(n, 16) for n in range(1, 16)] + [TEN**-15, 1 - TEN**-15, TEN**-3, 1 - TEN**-3]
_RARITIES = (0, 0.2, 0.5, 0)  # how often, in one instance, a value is 0 or at the end of its interval
_SIGNS, _SMALL = (1, -1), (1, 0, -1, 2, -2, 3)
_SIZES, _STEPS = (1, 0, 2, 3, 1, 2), (1, 0, 2, 3, 5, 8)
_SEEDS = range(2**12)
_CONES = (ops.symmetric_matrices, ops.semidefinite_matrices, ops.definite_matrices)


class _Bent(NamedTuple):
    """A function whose curvature along each axis is `left` below 0 and `right` above it, plus a ramp on the first.

    So it meets a bound on its curvature or its slope with equality, and is not quadratic.
    """

    left: Fraction
    right: Fraction
    slope: Fraction
    numbers: Any = None

    def __call__(self, x: Array) -> Any:
        left, right, slope = self.numbers.array(self[:3])
        ramp = self.numbers.greater(x, 0 * x)
        return (x * x * left + ramp * ramp * (right - left)).sum(axis=-2, keepdims=True) / 2 + ramp[..., :1, :] * slope

    def gradient(self, x: Array) -> Any:
        left, right, slope = self.numbers.array(self[:3])
        step = self.numbers.lt(0 * x, x) * np.eye(x.shape[-2], 1)
        return x * left + self.numbers.greater(x, 0 * x) * (right - left) + self.numbers.array(step) * slope


class Instance:
    """Values for the variables, drawn in order. A family is a list of arrays from its first index on.

    Hypothesis chooses the integers and how degenerate the instance is, and seeds the choice of the many entries.
    """

    def __init__(self, statement: Statement, draw: Any) -> None:
        self._coin, self._statement = partial(draw, st.booleans()), statement
        self._rarity, self._random = self._drawn(_RARITIES), Random(self._drawn(_SEEDS))
        self._any = self._random.choice
        self.values: dict[Term, Any] = {}
        self._first: dict[Term, int] = {}
        self.condition = Fraction(1)  # the largest condition number of a definite matrix
        self.degenerate = False  # something is 0, singular, or at the end of its interval
        for declaration in sorted(statement.judgement.context.declarations, key=lambda d: d.body.op is ops.functions):
            self.values[declaration.symbol] = self._declared(declaration)
        for hypothesis in statement.judgement.context.hypotheses:
            self._meet(hypothesis.formula)

    def _drawn(self, options: Sequence[Choice]) -> Choice:
        """By coins, since into numbers Hypothesis mixes the constants of whichever modules happen to be loaded."""
        bits = (len(options) - 1).bit_length()
        return options[sum(self._coin() << place for place in range(bits)) % len(options)]

    def evaluator(self, numbers: Numbers) -> Evaluator:
        def converted(symbol: Term, value: Any) -> Any:
            if isinstance(value, _Bent):
                return value._replace(numbers=numbers)
            if symbol in self._first:
                return Table(self._first[symbol], numbers.array(np.array(value, dtype=object)[:, None]))
            return value if isinstance(value, int) else numbers.array(value[None])

        return Evaluator(numbers, {symbol: converted(symbol, value) for symbol, value in self.values.items()})

    def __str__(self) -> str:
        def shown(value: Any) -> str:
            if isinstance(value, _Bent):
                return f"curvatures and slope {shown(value[:3])}"
            value = np.squeeze(value)
            return f"{float(value):.6g}" if not value.ndim else f"[{', '.join(map(shown, value))}]"

        return ", ".join(f"{symbol.name} = {shown(value)}" for symbol, value in self.values.items())

    def _exact(self, term: Term) -> Array:
        return each(lambda x: Fraction(str(x)), self.evaluator(Balls()).value(term)[0])

    def _number(self, term: Term) -> Any:
        if ops.is_infinite(term):
            return None
        value = term.rational if term.is_number else self._exact(term).item()
        return int(value) if term.type == INTEGER else value

    def _declared(self, declaration: Declaration) -> Any:
        if declaration.body.op is ops.functions:
            return self._function()
        if not declaration.parameters:
            return self._member(declaration.body, self._steps(declaration.symbol))
        first, last = (int(self._number(end)) for end in declaration.parameters[0].domain.args)
        self._first[declaration.symbol] = first
        return [self._member(declaration.body, _STEPS) for _ in range(first, max(first, last) + 1)]

    def _function(self) -> _Bent:
        """One with the properties that the hypotheses give the statement's function."""
        has = {
            h.op: self._number(h.args[-1]) if h.args[2:] else 0 for h in self._statement.hypotheses if is_property(h)
        }
        if ops.lipschitz in has:
            return _Bent(
                Fraction(0), Fraction(0), has[ops.lipschitz] * self._any([*_SHARES, *[Fraction(1)] * len(_SHARES)])
            )
        low = has.get(ops.strongly_convex, has.get(ops.convex, -has.get(ops.smooth, 1)))
        high = has.get(ops.smooth, low + self._any(_MAGNITUDES))
        left, right = self._any([(low, high), (high, low)])
        return _Bent(Fraction(left), Fraction(right), Fraction(0)) if low <= high else reject()

    def _steps(self, integer: Term) -> Sequence[int]:
        """How far above its least value an integer goes: less far if it is a dimension, or the length of a family."""
        variables = self._statement.variables
        if any(integer in variable.type.dimensions() for variable in variables):
            return _SIZES
        return _STEPS if any(variable.type.kind == "function" for variable in variables) else range(61)

    def _member(self, collection: Term, steps: Sequence[int]) -> Any:
        match collection:
            case Term(ops.integer_range, ends):
                low, high = map(self._number, ends)
                value = (-2 if low is None else int(low)) + self._drawn(steps)
                return value if high is None else min(value, int(high))
            case Term(ops.cube, (entries, size)):
                return np.array([[self._in_interval(entries)] for _ in range(self._number(size))])
            case Term(ops.matrices, sizes):
                return self._matrix(*(int(self._number(size)) for size in sizes))
            case Term(cone, (size,)) if cone in _CONES:
                return self._symmetric(self._number(size), cone)
        return np.array([[self._in_interval(collection)]])

    def _rarely(self) -> bool:
        happens = self._random.random() < self._rarity
        self.degenerate |= happens
        return happens

    def _in_interval(self, interval: Term) -> Any:
        low, high = map(self._number, interval.args)
        closed = [
            interval.op in (ops.closed_interval, kind) for kind in (ops.right_open_interval, ops.left_open_interval)
        ]
        ends = [end for end, inside in zip((low, high), closed, strict=True) if inside]
        if low is None and high is None:
            return Fraction(0) if self._rarely() else self._any(_SIGNS) * self._any(_MAGNITUDES)
        if ends and self._rarely():
            return Fraction(self._any(ends))
        if low is None or high is None:
            return high - self._any(_MAGNITUDES) if low is None else low + self._any(_MAGNITUDES)
        return low + (high - low) * self._any(_SHARES)

    def _rotation(self, size: int) -> Array:
        """A Householder reflection, which is orthogonal without rounding."""
        v = np.array([[Fraction(self._any(_SMALL))] for _ in range(size)])
        return np.asarray(np.eye(size, dtype=int).astype(object) - 2 * (v @ v.T) / ((v.T @ v).item() or 1))

    def _spectrum(self, size: int, *, singular: bool, signed: bool) -> Array:
        choices = self._any(_SPECTRA)
        sizes = [self._any(choices[k % len(choices)]) for k in range(size)]
        values = [x * self._any(_SIGNS) if signed else x for x in sizes]
        values = [0 * x if singular and self._rarely() else x for x in values]
        if not singular:
            self.condition = max(self.condition, *(a / b for a, b in product(values, values)))
        return np.array(values)

    def _matrix(self, rows: int, columns: int) -> Array:
        if columns == 1:
            return self._spectrum(rows, singular=True, signed=True)[:, None]
        rank = min(rows, columns)
        spectrum = self._spectrum(rank, singular=True, signed=True)
        return np.asarray(self._rotation(rows)[:, :rank] * spectrum @ self._rotation(columns)[:rank])

    def _symmetric(self, size: int, cone: Any) -> Array:
        spectrum = self._spectrum(
            size, singular=cone is not ops.definite_matrices, signed=cone is ops.symmetric_matrices
        )
        rotation = self._rotation(size)
        return np.asarray(rotation * spectrum @ rotation.T)

    def _meet(self, hypothesis: Term) -> None:
        """Build the kinds of hypothesis that a draw would seldom meet."""
        match hypothesis:
            case Term(ops.loewner_le, (low, high)) if high.is_symbol:
                floor = self._exact(low)
                self.values[high] = floor + self._symmetric(len(floor), ops.semidefinite_matrices)
            case Term(ops.le, (Term(ops.norm | ops.weighted_norm) as length, radius)) if radius.is_symbol:
                mantissa, exponent = arb(self.evaluator(Balls()).value(length).item()).upper().man_exp()
                self.values[radius] = self.values[radius].clip(int(mantissa) * Fraction(2) ** int(exponent))
            case Term(ops.eq, (name, value)) if name.is_symbol:
                self.values[name] = self._exact(value)
            case Term(ops.eq, (Term(ops.total, (_, _, Term(ops.apply, (family, _)))) as total, wanted)):
                scale = self._number(total) or reject()
                self.values[family] = [value * self._number(wanted) / scale for value in self.values[family]]
