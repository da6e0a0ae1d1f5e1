"""The rate that a bound gives, as text for the reader."""

from bisect import bisect_left
from collections.abc import Callable
from fractions import Fraction
from functools import partial

from audit.cache import remembered
from audit.stressing.growth.magnitudes import Regime
from audit.stressing.growth.statements import Growth
from audit.terms import Term, latex, ops, ordered
from audit.terms.integration.arithmetic import times

_EXPONENTS = sorted({Fraction(k, n) for n in (2, 3, 4) for k in range(-n, 4 * n + 1)})


def least_rate(growth: Growth, regime: Regime, bound: Term) -> str:
    """The least product of powers that bounds the term, in plain text; or else the term."""
    return _least_rate(growth.limits[0][0], regime, growth.written(bound))


@remembered
def _least_rate(t: Term, regime: Regime, written: Term) -> str:
    others = [x for x in ordered(written.free - regime.constants - {t}) if x.type.is_scalar]
    signs = {x: 1 if regime.shows(ops.big_omega(x, 1)) else -1 for x in (t, *others)}
    bases = {x: x**sign for x, sign in signs.items()} | {ops.log(t): ops.log(t ** signs[t])}
    exponents = dict.fromkeys(bases, _EXPONENTS[-1])

    def is_enough(x: Term, exponent: Fraction) -> bool:
        return regime.shows(ops.big_o(written, times(*(bases[y] ** k for y, k in (exponents | {x: exponent}).items()))))

    if not is_enough(t, _EXPONENTS[-1]):
        return latex(written)
    for x in bases:
        exponents[x] = _least_exponent(partial(is_enough, x))
    names = {x: x.name for x in (*others, t)} | {ops.log(t): f"log {t.name}" if signs[t] > 0 else f"log(1/{t.name})"}
    factors = (_power(name, signs.get(x, 1) * exponents[x]) for x, name in names.items() if exponents[x])
    return "".join(factors).strip() or "1"


def _least_exponent(is_enough: Callable[[Fraction], bool]) -> Fraction:
    """Each question goes to a solver, so the usual answers are tried first."""
    for usual in map(_EXPONENTS.index, (Fraction(1, 2), Fraction(1))):
        if is_enough(_EXPONENTS[usual]):
            is_least = not is_enough(_EXPONENTS[usual - 1])
            return _EXPONENTS[usual if is_least else bisect_left(_EXPONENTS, True, hi=usual - 1, key=is_enough)]
    return _EXPONENTS[bisect_left(_EXPONENTS, True, lo=usual + 1, key=is_enough)]


def _power(name: str, exponent: Fraction) -> str:
    whole = name if name.isalnum() else f"({name})"
    return f"√{whole}" if 2 * exponent == 1 else f" {name}" if exponent == 1 else f" {whole}^({exponent})"
