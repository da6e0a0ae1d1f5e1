"""Mapping raw numbers inside a symbol's limits, so that a good share land exactly on a boundary."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from audit.stressing.limits import Limit
from audit.terms import Term, ops
from audit.terms.evaluation import Array, Floats, Scope, Unevaluable, members
from audit.terms.evaluation.floats import largest_entry
from audit.terms.evaluation.values import align, either, every, some, stacked

_FLOATS = Floats()
_NEAREST = 1e-12  # to an end that is excluded: a witness is written with 15 digits


class End(NamedTuple):
    at: Array
    strict: Array


_NO_ENDS = End(np.array(-np.inf), np.array(False)), End(np.array(np.inf), np.array(False))


def _share(raw: Array, strict: Array | bool) -> Array:
    """How far towards an end: all the way once the raw number reaches 1, unless that end is excluded."""
    size = np.abs(raw)
    if not some(strict := np.asarray(strict)):
        return np.asarray(np.minimum(size, 1))
    return either(strict, np.minimum(size / (1 + size), 1 - _NEAREST), np.minimum(size, 1))


def between(raw: Array, low: End, high: End) -> Array:
    """Small raw numbers land near 0 if the interval holds it, and else near the end that their sign picks."""
    if low.at.size == high.at.size == 1 and low.at.item() == 0 and high.at.item() == np.inf:  # by far the commonest
        return np.asarray(np.abs(raw) + ((raw == 0) & low.strict))
    if every(holds_zero := (low.at < 0) & (high.at > 0)):
        return _around_zero(raw, low, high)
    unlimited = np.isinf(high.at)
    from_low = unlimited if every(unlimited) else unlimited | ((raw >= 0) & np.isfinite(low.at))
    start, stop = either(from_low, low.at, high.at), either(from_low, high.at, low.at)
    excluded = either(from_low, low.strict, high.strict)
    size = np.maximum(np.where((raw == 0) & excluded, 1, np.abs(raw)), _NEAREST * (excluded & (start != 0)))
    value: Array = start + np.sign(stop) * np.where(start == 0, 1, np.abs(start)) * size
    if not every(endless := np.isinf(stop)):
        share = _share(size, either(from_low, high.strict, low.strict))
        value = np.where(endless, value, np.where(share == 1, stop, start + (stop - start) * share))
    return np.where(holds_zero, _around_zero(raw, low, high), value) if some(holds_zero) else value


def _around_zero(raw: Array, low: End, high: End) -> Array:
    end = np.where(raw < 0, low.at, high.at)
    return np.where(np.isinf(end), raw, end * _share(raw, np.where(raw < 0, low.strict, high.strict)))


def _unit(x: Array, digits: Array) -> Array:
    return np.asarray(10.0 ** (np.floor(np.log10(np.where(x == 0, 1, np.abs(x))) + 1e-12) + 1 - digits))


@dataclass
class Shaper:
    """Builds one value, or a stack of them, inside the limits that apply to it."""

    scope: Scope  # with the symbol's parameters bound
    slot: Term
    limits: list[Limit]
    draw: Callable[[str], Array]  # the raw numbers, or those of a named further part
    digits: Array | None
    boundary: bool

    def value(self) -> Array:
        raw = self.draw("")
        if choices := self._of("choice"):
            return self._chosen(raw, choices[-1].terms[0])
        above, below, bounds = self._of("above"), self._of("below"), self._of("bound")
        if above or below:
            value = self._in_loewner_order(raw, above, below)
        else:
            if self._of("symmetric"):
                raw = np.triu(raw) + np.triu(raw, 1).swapaxes(-1, -2)
            value = self._bounded(raw, bounds) if bounds or self.slot.type.kind == "integer" else self._rounded(raw)
        free = not below and all(x.terms[0].op is ops.zeros or x.terms[0].data == 0 for x in above + bounds)
        for position, gauge in enumerate(self._of("gauge")):
            value = self._gauged(value, gauge, fills=free and not position)
        return value

    def _of(self, kind: str) -> list[Limit]:
        return [limit for limit in self.limits if limit.kind == kind]

    def _rounded(self, x: Array, how: Callable[[Array], Array] = np.rint) -> Array:
        if self.digits is None:
            return x
        unit = _unit(x, self.digits)
        whole = how(x / unit * (1 + 1e-14))
        return either(self.digits > 15, x, np.where(unit < 1, whole / np.rint(1 / unit), whole * unit))

    def _chosen(self, raw: Array, collection: Term) -> Array:
        listed = members(self.scope, collection)
        if listed is None or not len(listed.elements):
            raise Unevaluable(f"there is no way to pick from {collection:brief}")
        options = stacked([self.scope.lift(x, self.slot) for x in listed.elements])
        luck = raw if options.shape[-2:] == (1, 1) else raw[..., :1, :1]
        positions = (np.floor(luck * (len(options) + 1)) % len(options)).astype(int)
        return np.asarray(np.take_along_axis(align(options, raw.ndim), positions[None], axis=0)[0])

    def _bounded(self, raw: Array, bounds: list[Limit]) -> Array:
        low, high = _NO_ENDS
        for bound in bounds:
            at, slope = map(self.scope.lenient, bound.terms)
            slope = np.where(raw >= 0, slope, 0) if bound.partial else slope
            if some(slope > 0) and some(lowers := (slope > 0) & (at < high.at)):
                high = End(either(lowers, at, high.at), either(lowers, np.array(bound.strict), high.strict))
            if some(slope < 0) and some(raises := (slope < 0) & (at > low.at)):
                low = End(either(raises, at, low.at), either(raises, np.array(bound.strict), low.strict))
        if self.slot.type.kind == "integer":
            least = np.where(low.strict, np.floor(low.at) + 1, np.ceil(low.at))
            most = np.where(high.strict, np.ceil(high.at) - 1, np.floor(high.at))
            spread = np.where(np.isinf(most - least), 3 * raw, raw)
            whole = np.round(between(spread, End(least, np.array(False)), End(most, np.array(False))))
            return np.clip(self._rounded(whole), least, most)
        value = between(raw, low, high)
        if self.digits is None:
            return value
        rounded = self._rounded(value, lambda x: np.array([np.rint(x), np.floor(x), np.ceil(x)]))
        above_low = either(low.strict, rounded > low.at, rounded >= low.at)
        inside = above_low & either(high.strict, rounded < high.at, rounded <= high.at)
        if every(inside[0]):
            return np.asarray(rounded[0])
        for way in (2, 1, 0):  # the first that stays inside wins
            value = np.where(inside[way], rounded[way], value)
        return value

    def _in_loewner_order(self, raw: Array, above: list[Limit], below: list[Limit]) -> Array:
        floor = max(above, key=lambda limit: limit.terms[0].op is not ops.zeros, default=None)
        factor = self._rounded(raw)
        rise = factor @ factor.swapaxes(-1, -2)
        if (floor or below[0]).strict:
            ridge = self._rounded(self.draw("ridge"))
            rise = rise + np.where(ridge == 0, 1, ridge**2) * np.eye(raw.shape[-1])
        start = self.scope.lenient((floor or below[0]).terms[0])
        if not (floor and below):
            unit = _unit(largest_entry(start), np.array(1))
            return np.asarray(start + (unit if floor else -unit) * rise)
        root = _FLOATS.spectral(self.scope.lenient(below[0].terms[0]) - start, np.sqrt)
        value = start + root @ _FLOATS.spectral(rise, lambda x: _share(x, below[0].strict)) @ root
        return self._rounded((value + value.swapaxes(-1, -2)) / 2)

    def _gauged(self, offset: Array, gauge: Limit, *, fills: bool) -> Array:
        """Stretch the offset from the centre. The first gauge sets its length; later ones only correct it."""
        size, radius, centre, degree, slope = gauge.terms
        middle = self.scope.lenient(centre)
        offset = offset if fills else offset - middle
        ratio = self.scope.lenient(radius) / self.scope.binding({self.slot: offset}).lenient(size)
        stretch = np.where((ratio >= 0) & (self.scope.lenient(radius) >= 0), ratio, np.nan) ** float(
            1 / degree.rational
        )
        inwards: Callable[[Array], Array]
        if degree.rational * slope.rational < 0:
            stretch, inwards = np.maximum(stretch * (2 if gauge.strict else 1), 1), np.ceil
        elif fills:
            length = np.array(1e9) if self.boundary else largest_entry(offset)
            stretch, inwards = stretch * _share(length, gauge.strict), np.floor
        else:
            stretch, inwards = np.minimum(stretch * (0.99 if gauge.strict else 1), 1), np.floor
        stretch = np.where(np.isfinite(stretch), stretch, 1)
        if self._of("above") or self.digits is None:  # rounding its entries could make a singular matrix indefinite
            return np.asarray(middle + self._rounded(stretch, inwards) * offset)
        return np.asarray(middle + np.sign(offset) * self._rounded(np.abs(stretch * offset), inwards))
