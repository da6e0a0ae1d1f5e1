"""Laws that a hypothesis "sub-Gaussian" allows. Each is centred, with variance proxy exactly 1 where it is largest."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Noise:
    name: str
    top_chance: float | None = None  # for a law on two points, the probability of the larger

    @property
    def ends(self) -> tuple[float, float]:
        """Of a bounded law. Two points are scaled by a Bernoulli variable's optimal proxy (Kearns and Saul)."""
        if (p := self.top_chance) is None:
            return -math.sqrt(3), math.sqrt(3)
        proxy = 0.5 if p == 0.5 else math.sqrt((0.5 - p) / math.log((1 - p) / p))
        return -p / proxy, (1 - p) / proxy

    @property
    def adapts(self) -> bool:
        """Whether the law depends on the past, which only `given the past` allows."""
        return self.name == "adaptive"

    @property
    def is_bounded(self) -> bool:
        return self.name != "gaussian" and not self.adapts

    def from_normal(self, normal: Floats, past: Floats | float = 0.0, axis: int = 0) -> Floats:
        """Draws of this law. Rounds lie along the axis, and `past` is the sum of the normal numbers before them."""
        if self.name == "gaussian":
            return normal
        if self.adapts:  # loud while the walk is behind, and quiet once it is ahead
            return np.where(past + normal.cumsum(axis) - normal > 0, 0.25 * normal, normal)
        top = self.top_chance
        return self._stretched(to_uniform(normal) if top is None else (normal > -to_normal(top)).astype(float))

    def from_uniform(self, uniform: Floats) -> Floats:
        """Draws of a bounded law. They may take the place of the uniform numbers."""
        return self._stretched(uniform if self.top_chance is None else (uniform < self.top_chance).astype(float))

    def _stretched(self, draws: Floats) -> Floats:
        low, high = self.ends
        draws *= high - low
        draws += low
        return draws


def to_normal(uniform: ArrayLike) -> Floats:
    if isinstance(uniform, float) and 0 < uniform < 1:  # which spares most hunts the import of SciPy
        return np.asarray(NormalDist().inv_cdf(uniform))
    from scipy.special import ndtri

    return np.asarray(ndtri(uniform))


def to_uniform(normal: Floats) -> Floats:
    from scipy.special import ndtr

    return np.asarray(ndtr(normal))


NOISES = {
    noise.name: noise
    for noise in (
        Noise("gaussian"),
        Noise("rademacher", 0.5),
        Noise("uniform"),
        Noise("skewed", 0.1),
        Noise("skewed-left", 0.9),
        Noise("adaptive"),
    )
}
