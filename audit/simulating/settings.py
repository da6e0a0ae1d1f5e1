"""The regime that a user asks for, with plain values for whatever they leave open."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from audit.claims import Context
from audit.claims.results.searches import Witness
from audit.simulating.noises import NOISES
from audit.simulating.questions import HORIZON
from audit.simulating.regimes import Regime, can_repeat, families, numbers, plan_for
from audit.terms import INTEGER, Term, ops
from audit.terms.evaluation import Finite, Undefined, Unevaluable

# A number; a vector; the rows of a matrix, or a set's members.
Given = float | Sequence[float] | Sequence[Sequence[float]]

_PLAIN_NUMBERS = (1.0, 0.05, 2.0, 10.0)
_SIZE, _HORIZON, _LARGEST = 2, 100, 10**9


class CannotSimulate(ValueError):
    """What stands in the way, and what to do about it."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(cause, fix)
        self.cause, self.fix = cause, fix

    def __str__(self) -> str:
        return f"{self.cause}. {self.fix}".strip()


def bare(name: str) -> str:
    r"""A name as it is easiest to type: `\delta`, `delta` and `δ` are one, and so are `\theta^\star` and `theta*`."""

    def spelt(letter: re.Match[str]) -> str:
        words = unicodedata.name(letter[0]).replace("LAMDA", "LAMBDA").split()
        return words[-1].capitalize() if "CAPITAL" in words else words[-1].lower()

    name = re.sub(r"\\(mathrm|text|operatorname|var)|[\\{}^\s]", "", re.sub(r"\\(star|ast)\b", "*", name))
    return re.sub("[Α-Ρα-ωΣ-Ω]", spelt, name)


def settable(context: Context) -> dict[str, Term]:
    return {bare(d.symbol.name): d.symbol for d in context.declarations if d.kind == "free"}


def regime_for(context: Context, values: Mapping[str, Given], size: int, noise: str) -> Regime:
    """Names that the context does not have are ignored: they belong to other claims."""
    if noise not in NOISES:
        raise CannotSimulate(f"there is no noise called {noise}", f"Choose one of {', '.join(NOISES)}.")
    names = settable(context)
    known = {names[bare(name)]: value for name, value in values.items() if bare(name) in names}
    given = {symbol: np.array(value, dtype=float, ndmin=2) for symbol, value in known.items()}
    plan = plan_for(context)
    integers = _lengths(given) | {x: _whole(x, value) for x, value in given.items() if x.type == INTEGER}
    horizons = _horizons(context)
    for x in plan.integers:
        low, high = plan.ends(x, integers)
        is_long = x is HORIZON or x in horizons or high < np.inf
        integers.setdefault(x, int(max(low, min(_HORIZON if is_long else _SIZE, high))))
    sizes = plan.sizes_at(dict.fromkeys(plan.integers, 0), size, integers)
    assert sizes is not None
    regime = Regime(context, sizes, noise=NOISES[noise], period=1 if _stays_the_same(context) else None)
    regime = replace(regime, pinned={x: _shaped(regime, x, value) for x, value in given.items() if x.type != INTEGER})
    # The builder meets the hypotheses with the numbers that are still open, so each can be tried in turn.
    regime = replace(regime, raw={d.symbol: 1.0 for d in numbers(context)})
    for symbol in (d.symbol for d in numbers(context) if d.symbol not in given):
        options = (regime.pinning(symbol, value) for value in _PLAIN_NUMBERS)
        regime = next((option for option in options if option.is_admissible()), regime)
    if not regime.is_admissible():
        raise CannotSimulate(_why_not(regime), "Choose other values with --set.")
    return regime


def _horizons(context: Context) -> set[Term]:
    return {x for d in context.declarations if d.kind == "random" for p in d.parameters[-1:] for x in p.domain.free}


def _stays_the_same(context: Context) -> bool:
    """Sets and what is indexed by the round do. One mean for each arm would leave nothing to learn."""
    horizons = _horizons(context)
    return can_repeat(context) and all(
        d.body.op is ops.finite_subsets or d.parameters[0].domain.free <= horizons for d in families(context)
    )


def regime_at(context: Context, witness: Witness) -> Regime | None:
    """With a counterexample's values, and true draws. A family keeps its first member throughout."""
    values = {
        name: [[float(Fraction(entry)) for row in layer for entry in row] for layer in next(iter(members.values()))]
        for name, members in witness.stored.get("values", {}).items()
        if members
    }
    with suppress(CannotSimulate, OverflowError):
        return regime_for(context, values, 2, "gaussian") if values else None
    return None


def _whole(symbol: Term, value: Any) -> int:
    if value.size > 1 or not value.item().is_integer() or abs(value.item()) > _LARGEST:
        raise CannotSimulate(f"{symbol} must be a whole number, up to {_LARGEST:,}")
    return int(value.item())


def _kind(symbol: Term) -> Any:
    """The type of the symbol, or of one member of a family."""
    return symbol.type.element if symbol.type.kind == "function" else symbol.type


def _lengths(given: Mapping[Term, Any]) -> dict[Term, int]:
    """The dimensions that the given vectors and matrices imply."""
    sizes = {x: (_kind(x).element if _kind(x).kind == "set" else _kind(x)).sizes for x in given}
    lasts = {x: sizes[x][0 if sizes[x][1].is_number else 1] for x in given if sizes[x]}
    return {size: given[x].shape[-1] for x, size in lasts.items() if size.is_symbol}


def _shaped(regime: Regime, symbol: Term, value: Any) -> Any:
    kind, root = _kind(symbol), regime.instances().evaluator.root
    shape = [root.integer(size) for size in (kind.element if kind.kind == "set" else kind).sizes] or [1, 1]
    if value.size % (shape[0] * shape[1]) or (kind.kind != "set" and value.size != shape[0] * shape[1]):
        raise CannotSimulate(
            f"{symbol} needs {shape[0] * shape[1]} numbers, not {value.size}", "Part them with commas."
        )
    shaped = Finite(value.reshape(-1, 1, *shape)) if kind.kind == "set" else value.reshape(1, *shape)
    return Constant(shaped) if symbol.type.kind == "function" else shaped


class Constant:
    """A family that has one value at every index."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def __call__(self, *index: int) -> Any:
        return self._value


def _why_not(regime: Regime) -> str:
    built = regime.instances()
    ranges = [
        ops.member(d.symbol, d.body)
        for d in regime.context.declarations
        if d.kind == "free" and d.symbol.type.is_scalar
    ]
    try:
        for formula in (*ranges, *(h.formula for h in built.plan.context.hypotheses)):
            if not np.all(built.value(formula) == 1):
                return f"these values break the hypothesis {formula}"
    except (Undefined, Unevaluable) as error:
        return str(error)
    return "these values do not meet the hypotheses"
