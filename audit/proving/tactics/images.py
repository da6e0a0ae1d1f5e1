"""Facts from monotone functions: applied to the operands of two wanted terms, or to both sides of a fact."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial, reduce
from itertools import product

from flint import fmpq

from audit.proving.kernel import Effort, Scope, Theorem
from audit.proving.normal.scalars import factors
from audit.proving.polynomials import UNIT, Monomial, Polynomial, fraction, is_bracket, monomial, quotient
from audit.proving.rules import arithmetic
from audit.proving.rules.arithmetic import Increasing
from audit.proving.tactics.common import (
    LINEAR,
    QUICK,
    argument_of,
    at_work,
    counting,
    lower,
    maybe,
    noted,
    rearranged,
    reviewed,
)
from audit.proving.tactics.definitions import Unfold, is_plain
from audit.proving.tactics.linear import ABOVE, BELOW, Fact, Problem
from audit.terms import Term, number, ops

_COMPARISON_STEPS, _UNFOLDED_STEPS, _IMAGE_STEPS = 1_000, 3_000, 600
_MOST_PAIRS = 30
_MONOTONE = (ops.log, ops.exp, ops.power, ops.greater, ops.lesser, ops.floor, ops.ceiling, ops.factorial)


def _sides(problem: Problem, term: Term) -> set[int]:
    """From which sides bounds on a written term could help."""
    found = set()
    for key, coefficient in (maybe(problem.scope.normal, term) or {}).items():
        for atom, exponent in key.powers.items():
            if (atom.args and atom.free) or len(key.powers) == 1:
                way = 1 if coefficient * exponent.numerator > 0 else -1
                found |= {side * way for _, side in problem.needs_of.get(atom, ())}
    return found


def from_monotonicity(problem: Problem) -> None:
    """f(a) ≤ f(b), where f(a) is to be bounded from above and f(b) from below."""
    groups: dict[object, dict[int, dict[Term, None]]] = {}
    for each in (problem, problem.outer) if problem.outer else (problem,):
        for term, side in _applications(each, problem.effort):
            fixed = term.args[0] if term.op is ops.apply else term.args[1] if _is_fixed_power(term) else None
            groups.setdefault((term.op, fixed), {ABOVE: {}, BELOW: {}})[side][term] = None
    for group in groups.values():
        for low, high in list(product(group[ABOVE], group[BELOW]))[:_MOST_PAIRS]:
            if _are_comparable(low, high, problem.effort) and problem.once(low, high, lower(problem.effort)):
                problem.suggest(
                    ops.le(low, high),
                    partial(_compared, problem.scope, low, high, QUICK if problem.outer else problem.effort),
                    derived=low.op in (ops.power, ops.sqrt) and low.args[-1].is_number,
                )


def _is_fixed_power(term: Term) -> bool:
    return term.op is ops.power and term.args[1].is_number


def _applications(problem: Problem, effort: Effort) -> Iterator[tuple[Term, int]]:
    """The terms that may be values of a monotone function, each with the side that it is to be bounded from."""
    for atom, exponent, side in problem.needs:
        is_sequence = effort and atom.op is ops.apply and _is_formula(problem.scope, atom)
        if is_sequence or (atom.op in _MONOTONE and not is_bracket(atom)):
            yield atom, side
        if effort and exponent != 1 and atom.free and (is_bracket(atom) or exponent.denominator != 1):
            yield atom**exponent, side if exponent > 0 else -side
    for term in problem.pool.terms if effort else ():
        is_polynomial = _is_fixed_power(term) and term.args[1].rational.denominator == 1
        if term.op in (ops.log, ops.exp, ops.sqrt, ops.power) and term not in problem.atoms and not is_polynomial:
            yield from ((term, side) for side in sorted(_sides(problem, term)))


def _is_formula(scope: Scope, use: Term) -> bool:
    return is_plain(scope.context, use) and not scope.context.is_random(use)


def _are_comparable(low: Term, high: Term, effort: Effort) -> bool:
    """A power of a symbol is compared with a power of a compound only in a hard search."""
    alike = low.op is not ops.power or bool(low.args[0].args) == bool(high.args[0].args)
    return low is not high and bool(low.free or high.free) and (alike or effort > LINEAR)


def _compared(scope: Scope, low: Term, high: Term, effort: Effort) -> Theorem | None:
    """The operands may be compared by the premises, unless this comparison is itself part of one."""
    if low.op is ops.apply:
        return scope.ledger.within(_UNFOLDED_STEPS, _compared_unfolded, scope, low, high)
    if found := maybe(arithmetic.monotone, scope, low, high, QUICK):
        return found
    if not effort or at_work(scope, _compared) or not (low.args[0].args and high.args[0].args):
        return None
    with counting(scope, _compared):
        return scope.ledger.within(_COMPARISON_STEPS, maybe, arithmetic.monotone, scope, low, high, LINEAR)


def _compared_unfolded(scope: Scope, low: Term, high: Term) -> Theorem | None:
    return reviewed(scope, unfold=Unfold.SCALARS).attempt(ops.le(low, high), LINEAR)


def from_logarithms(problem: Problem) -> None:
    """Logarithms with a common factor in the goal, gathered into one whose argument is compared with 1."""
    if not problem.rows or not problem.once("logarithms", problem.effort):
        return
    groups: dict[Monomial, dict[Term, Fraction]] = {}
    for key, coefficient in problem.rows[0].polynomial.items():
        for atom in [x for x, e in key.powers.items() if x.op is ops.log and e == 1]:
            groups.setdefault(quotient(key, monomial({atom: 1})), {})[atom.args[0]] = fraction(coefficient)
    for powers in groups.values():
        unit = min(map(abs, powers.values()))
        if len(powers) > 1 and all(abs(e / unit) <= 4 for e in powers.values()):
            low, high = (
                ops.log(reduce(ops.mul, [x ** abs(e / unit) for x, e in powers.items() if e * way > 0], number(1)))
                for way in (1, -1)
            )
            problem.suggest(ops.le(low, high), partial(_compared, problem.scope, low, high, problem.effort))


def from_images(problem: Problem) -> None:
    """Logarithms and powers of both sides of a fact, where the result mentions something that is wanted."""
    for fact in [
        f
        for f in problem.facts
        if f.formula
        and not f.derived
        and (not f.doubtful or f.distance is not None)
        and len(f.inequality.polynomial) <= 8
    ]:
        if problem.once("images", fact, len(problem.needs)):
            for sides, function in _useful_images(problem, fact):
                if problem.once(fact, sides, function) and fact.theorem:
                    image = problem.scope.ledger.within(
                        _IMAGE_STEPS, _image, problem.scope, fact.theorem, sides, function
                    )
                    problem.add(image, derived=not isinstance(function, str))


@noted
def _image(scope: Scope, theorem: Theorem, sides: tuple[Term, Term], function: Increasing) -> Theorem:
    if sides != theorem.formula.args:
        (key, have), *_ = arithmetic.inequality(scope, theorem.formula).polynomial.items()
        weight = (scope.normal(sides[1]) - scope.normal(sides[0])).get(key, have) / have
        theorem = rearranged(scope, (ops.lt if theorem.formula.op is ops.lt else ops.le)(*sides), theorem, weight)
    return arithmetic.mapped(scope, theorem, function)


def _wanted_functions(problem: Problem) -> list[tuple[Increasing, Polynomial, int]]:
    """Each wanted root, logarithm or exponential: the function, its argument, and the side to bound it from."""
    if (key := (_wanted_functions, len(problem.needs))) not in problem.state:
        found: list[tuple[Increasing, Polynomial, int]] = []
        for atom, exponent, way in list(problem.needs):
            if atom.free and atom.op in (ops.log, ops.exp):
                found.append((atom.op.name, argument_of(problem.scope, atom)[0], way))
            elif atom.free and (exponent.denominator != 1 or (exponent != 1 and is_bracket(atom))):
                found.append((Fraction(exponent), Polynomial.of(atom), way))
        problem.state[key] = found
    return problem.state[key]  # type: ignore[return-value]


def _multiple(polynomial: Polynomial, part: Polynomial) -> fmpq | None:
    """How many times the polynomial contains the part, constants aside."""
    ratios = [polynomial[key] / c for key, c in part.items() if key in polynomial and key is not UNIT]
    return ratios[0] if ratios and ratios.count(ratios[0]) == len(part) - (UNIT in part) else None


def _useful_images(problem: Problem, fact: Fact) -> Iterator[tuple[tuple[Term, Term], Increasing]]:
    scope, polynomial = problem.scope, fact.inequality.polynomial
    assert fact.formula
    written = fact.formula.args[0], fact.formula.args[1]
    low, high = map(scope.normal, written)
    if not (low and high):
        low, high = polynomial.sides()
        written = low.term(), high.term()
    logged = [atom.args[0] for atom in problem.atoms if atom.op is ops.log]
    for side, way in ((low, ABOVE), (high, BELOW)) if low and high else ():
        for atom, exponent in factors(side)[1].items():
            if atom.free and (
                atom in logged
                or (
                    atom.op is ops.exp
                    and atom.args[0].free
                    and any(x in problem.atoms for x in scope.normal(atom.args[0]).atoms)
                )
            ):
                yield written, "log"
            for power, wanted in list(problem.needs_of.get(atom, ())):
                if (
                    power != exponent
                    and (fact.inequality.equation or wanted == way * (1 if exponent > 0 else -1))
                    and abs(ratio := Fraction(power) / exponent) <= 4
                    and (atom.args or ratio.denominator != 1 or ratio > 0)
                ):
                    yield written, ratio
    # The argument of a wanted root, logarithm or exponential, alone on one side.
    for function, inside, way in _wanted_functions(problem):
        if (times := _multiple(polynomial, inside)) and (fact.inequality.equation or times * way > 0):
            other = (inside - polynomial.scaled(1 / times)).term()
            if other.free or (other.is_number and other.rational):
                yield ((other, inside.term()) if way == BELOW else (inside.term(), other)), function
