"""Every law as a function of standard normal numbers, which splitting can then move about."""

from collections.abc import Callable

import numpy as np

from audit.claims import Context
from audit.simulating.noises import Floats, Noise, to_normal, to_uniform
from audit.terms import Term, ops
from audit.terms.evaluation import Scope, Unevaluable, members
from audit.terms.evaluation.values import stacked, take

CLASSES = ops.sub_gaussian, ops.bounded  # a claim must hold for each of their members
# Which of the members that have exact means (`integration.laws.MEMBERS`) is drawn under a noise.
_SAME_MEMBER = {
    ops.sub_gaussian: {"rademacher": 0, "gaussian": 1},
    ops.bounded: {"rademacher": 0, "gaussian": 0},
}
_RESOLVED = 1e-8  # floats cannot hold draws whose spread is a smaller share of their size


def draw(scope: Scope, law: Term, normal: Floats, noise: Noise) -> Floats:
    """Values of the law, as [index, run, row, column]. Where the law is a class, `noise` is the member to take."""
    if law.op is ops.uniform_on:
        listed = members(scope, law.args[0])
        if listed is None or (listed.present is not None and not listed.present.all()):
            raise Unevaluable(f"there is no way to draw from {law:brief}")
        elements = stacked([scope.lift(element, law) for element in listed.elements])
        return take(elements, np.minimum(to_uniform(normal[..., :1, :1]) * len(elements), len(elements) - 1))
    if law.op.domain and not all(scope.decide(condition) for condition in law.op.domain(*law.args)):
        raise Unevaluable(f"{law:brief} is not a law at these values")
    parameters = [scope.array(parameter) for parameter in law.args]
    if law.op is ops.sub_gaussian:
        return np.asarray(parameters[0] * noise.from_normal(normal))
    if law.op is ops.bounded:
        return _bounded(normal, noise, *parameters)
    if law.op.name not in _NAMED:
        raise Unevaluable(f"there is no way to draw from {law:brief}")
    return np.asarray(_NAMED[law.op.name](normal, *parameters), dtype=float)


def exact_member(context: Context, noise: Noise) -> int | None:
    """The member of the classes of laws whose exact means are those of the draws, if there is one."""
    found = {_SAME_MEMBER[d.body.op].get(noise.name) for d in context.declarations if d.body.op in CLASSES}
    return found.pop() if len(found) == 1 else None


def _around(centre: Floats, spread: Floats, unit: Floats) -> Floats:
    if np.any((spread > 0) & (spread < _RESOLVED * abs(centre))):
        raise Unevaluable("the draws differ too little for floats to tell them apart")
    return centre + spread * unit if centre.any() or (spread != 1).any() else unit


def _bounded(normal: Floats, noise: Noise, low: Floats, high: Floats, mean: Floats) -> Floats:
    """The law on the two ends, which is the widest; for uniform noise, the widest uniform law."""
    if noise.name == "uniform":
        return _around(mean, np.minimum(high - mean, mean - low), 2 * to_uniform(normal) - 1)
    return np.where(to_uniform(-normal) * (high - low) < mean - low, high, low)


def _multivariate_normal(normal: Floats, mean: Floats, covariance: Floats) -> Floats:
    values, vectors = np.linalg.eigh(covariance)
    root = vectors * np.sqrt(values.clip(0))[..., None, :]
    spread = np.linalg.norm(root, axis=-1, keepdims=True)
    if np.count_nonzero(covariance) > np.count_nonzero(covariance.diagonal(axis1=-2, axis2=-1)):
        normal = np.einsum("...ij,...jk->...ik", root / np.where(spread > 0, spread, 1), normal)
    return _around(mean, spread, normal)


def _categorical(normal: Floats, chances: Floats) -> Floats:
    return np.asarray(1 + (chances.cumsum(axis=-2)[..., :-1, :] < to_uniform(normal)).sum(axis=-2, keepdims=True))


def _counting(name: str) -> Callable[..., Floats]:
    def quantile(normal: Floats, *parameters: Floats) -> Floats:
        from scipy import stats

        return np.asarray(getattr(stats, name).ppf(to_uniform(normal).clip(1e-300, 1 - 1e-16), *parameters))

    return quantile


_NAMED: dict[str, Callable[..., Floats]] = {
    "normal": lambda normal, mean, variance: _around(mean, np.sqrt(variance), normal),
    "uniform": lambda normal, low, high: _around(low, high - low, to_uniform(normal)),
    "exponential": lambda normal, rate: -np.log(to_uniform(-normal)) / rate,
    "rademacher": lambda normal: np.copysign(1.0, normal),
    "bernoulli": lambda normal, chance: normal > -to_normal(chance),
    "binomial": _counting("binom"),
    "poisson": _counting("poisson"),
    "multivariate_normal": _multivariate_normal,
    "categorical": _categorical,
}
