"""The geometry of a plot. The page draws it as SVG, so that it follows the reader's colours and fonts."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from audit.claims.results.experiments import Picture, Series

WIDTH, HEIGHT = 400, 290
LEFT, RIGHT, TOP, BOTTOM = 58, 388, 10, 244

_MAX_MARKS = 25  # a longer series is a plain line, with a band in place of error bars
_MAX_POINTS = 200
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Axis:
    """Maps `low`…`high`, which are exponents on a logarithmic axis, to `start`…`end` on the page."""

    low: float
    high: float
    step: float
    start: float
    end: float
    log: bool

    def place(self, value: float) -> float:
        """A value below the axis, such as 0 on a logarithmic one, is put at its foot."""
        scaled = (math.log10(value) if value > 0 else self.low) if self.log else value
        return self._at(min(max(scaled, self.low), self.high))

    @property
    def ticks(self) -> list[tuple[float, str]]:
        counts = range(math.ceil(self.low / self.step - 1e-9), math.floor(self.high / self.step + 1e-9) + 1)
        return [(self._at(count * self.step), self._label(count * self.step)) for count in counts]

    def _at(self, scaled: float) -> float:
        return round(self.start + (scaled - self.low) / (self.high - self.low) * (self.end - self.start), 1)

    def _label(self, value: float) -> str:
        if self.log and not -2 <= value <= 2:
            return "10" + str(round(value)).translate(_RAISED)
        return f"{10**value if self.log else value:g}".replace("-", "−")


@dataclass(frozen=True)
class Curve:
    """SVG paths for one series."""

    label: str
    style: str  # the series' kind, and "other" after the first of that kind
    line: str
    spread: str  # error bars or a band
    marks: list[tuple[float, float]]
    ceilings: list[tuple[float, float]]  # where nothing was seen, so only the interval's upper end is known


@dataclass(frozen=True)
class Plot:
    picture: Picture
    x: Axis
    y: Axis
    curves: list[Curve]


def plot(picture: Picture) -> Plot:
    series, log = picture.series, picture.log_axes
    x = _axis((value for one in series for value in one.x), LEFT, RIGHT, log)
    y = _axis((value for one in series for value in (*one.y, *one.high)), BOTTOM, TOP, log)
    firsts = {one.kind: one for one in reversed(series)}
    return Plot(picture, x, y, [_curve(one, one is not firsts[one.kind], x, y) for one in series])


def _axis(values: Iterable[float], start: float, end: float, log: bool) -> Axis:
    scaled = [math.log10(v) if log else v for v in values if abs(v) < 1e300 and (v > 0 or not log)] or [0.0]
    low, high = min(scaled) if log else min(*scaled, 0), max(scaled)
    high = high if high - low > 1e-300 else low + 1
    unit = 10 ** math.floor(math.log10((high - low) / 6))
    step = max(next(unit * factor for factor in (1, 2, 5, 10, 20) if unit * factor * 6 >= high - low), log)
    grain = 1 if log else step
    return Axis(math.floor(low / grain + 1e-9) * grain, math.ceil(high / grain - 1e-9) * grain, step, start, end, log)


def _curve(series: Series, is_other: bool, x: Axis, y: Axis) -> Curve:
    names = series.label, series.kind + " other" * is_other
    rows = zip(series.x, series.y, series.low or series.y, series.high or series.y, strict=True)
    finite = [row for row in rows if all(map(math.isfinite, row))]
    thinned = finite[: -1 : math.ceil(len(finite) / _MAX_POINTS) or 1] + finite[-1:]
    placed = [
        (value > 0 or not y.log, x.place(at), *map(y.place, (value, low, high))) for at, value, low, high in thinned
    ]
    points = [(at, value) for seen, at, value, _, _ in placed if seen]
    if len(placed) > _MAX_MARKS or series.kind == "bound":
        outline = [(at, low) for _, at, _, low, _ in placed] + [(at, high) for _, at, _, _, high in reversed(placed)]
        return Curve(*names, _through(points), _through(outline) if series.high else "", [], [])
    bars = "".join(f"M{at} {low}V{high}" for seen, at, _, low, high in placed if seen and low != high)
    return Curve(*names, _through(points), bars, points, [(at, high) for seen, at, _, _, high in placed if not seen])


def _through(points: Sequence[tuple[float, float]]) -> str:
    return "".join(f"{'L' if index else 'M'}{x} {y}" for index, (x, y) in enumerate(points))
