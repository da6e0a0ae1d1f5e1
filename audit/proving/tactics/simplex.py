"""Exact linear feasibility: weights for rows that cancel each other and leave a contradiction."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence

from flint import fmpq

Vector = dict[int, fmpq]
_VALUE = -1  # the column of the right-hand side


def cancelling(rows: Sequence[tuple[Mapping[Hashable, fmpq], bool]], spend: Callable[[int], None]) -> Vector | None:
    """Non-negative weights, not all 0 on the strict rows, under which the rows add up to 0."""
    live = _cancellable([row for row, _ in rows])
    if not any(rows[place][1] for place in live):
        return None
    columns: dict[Hashable, Vector] = {}
    for place in live:
        for key, coefficient in rows[place][0].items():
            columns.setdefault(key, {})[place] = coefficient
    weight = {place: fmpq(1) for place in live if rows[place][1]}
    basis: dict[int, Vector] = {}
    for equation in [*sorted(columns.values(), key=len), {**weight, _VALUE: fmpq(1)}]:
        for variable in [v for v in equation if v in basis]:
            _subtract(equation, basis[variable], equation[variable])
        if variables := [v for v in equation if v != _VALUE]:
            spend(_pivot(basis, equation, min(variables)))
        elif equation:
            return None
    # Bland's rule: always the least index, which cannot cycle.
    while negative := [v for v, equation in basis.items() if equation.get(_VALUE, 0) < 0]:
        equation = basis.pop(min(negative))
        entering = [v for v, coefficient in equation.items() if v != _VALUE and coefficient < 0]
        if not entering:
            return None
        spend(_pivot(basis, equation, min(entering)))
    return {v: equation[_VALUE] for v, equation in sorted(basis.items()) if _VALUE in equation}


def _cancellable(rows: Sequence[Mapping[Hashable, fmpq]]) -> list[int]:
    """The rows that are left when those with a term that no other can cancel are dropped."""
    signs = [[(key, coefficient > 0) for key, coefficient in row.items()] for row in rows]
    count = Counter(pair for pairs in signs for pair in pairs)
    live = list(range(len(rows)))
    while dead := {place for place in live if any(not count[key, not sign] for key, sign in signs[place])}:
        count.subtract(pair for place in dead for pair in signs[place])
        live = [place for place in live if place not in dead]
    return live


def _pivot(basis: dict[int, Vector], equation: Vector, variable: int) -> int:
    """Solve the equation for the variable and remove it from the others. Returns the work done."""
    scale = equation[variable]
    solved = {v: coefficient / scale for v, coefficient in equation.items()}
    touched = [other for other in basis.values() if variable in other]
    for other in touched:
        _subtract(other, solved, other[variable])
    basis[variable] = solved
    return 1 + len(touched) * len(solved) // 25


def _subtract(target: Vector, source: Vector, times: fmpq) -> None:
    for variable, coefficient in source.items():
        if value := target.get(variable, 0) - times * coefficient:
            target[variable] = value
        else:
            del target[variable]
