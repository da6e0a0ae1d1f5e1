"""Sources of facts about scalars: what is known, what each operator promises, and monotonicity."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache, reduce
from itertools import product

from audit.proving.kernel import Effort, Scope, Theorem
from audit.proving.normal.matrices import letters
from audit.proving.normal.scalars import factors
from audit.proving.polynomials import UNIT, Monomial, Polynomial, fraction, is_bracket, monomial, quotient
from audit.proving.rules import arithmetic, logic, signs, sums
from audit.proving.rules.arithmetic import Increasing, is_scalar_relation
from audit.proving.tactics.common import (
    ARITHMETIC,
    LINEAR,
    QUICK,
    argument_of,
    lower,
    maybe,
    noted,
    rearranged,
)
from audit.proving.tactics.definitions import is_plain, is_stepwise, unfolded
from audit.proving.tactics.knowledge import Entry, about, entries_of, general, instance, instances_at
from audit.proving.tactics.linear import ABOVE, BELOW, Fact, Problem
from audit.proving.tactics.matching import as_norms
from audit.terms import Term, number, ops

_SMALL = 32  # nodes in a fact that a quick search looks at
NORMS = (ops.norm, ops.weighted_norm, ops.frobenius_norm)
_SIGNED = (ops.log, ops.power, ops.matmul, ops.total, ops.trace, ops.det, ops.lambda_min, ops.lambda_max, ops.div)


def add_all(problem: Problem, theorem: Theorem | None) -> None:
    for entry in entries_of(problem.scope, theorem):
        if not entry.variables:
            problem.add(instance(problem.scope, entry, {}, QUICK))


def _is_usable(entry: Entry, effort: Effort) -> bool:
    conclusion = entry.conclusion
    if conclusion.op not in (*logic.RELATIONS, ops.disjunction):
        return False
    return bool(effort) or (is_scalar_relation(conclusion) and not entry.costly and conclusion.size <= _SMALL)


@cache
def _surface(term: Term) -> frozenset[Term]:
    """The symbols that occur other than in an index or a range."""
    if term.op is ops.apply or term.op is ops.entry:
        return _surface(term.args[0])
    return term.args[2].free if term.op.binds else frozenset().union(*map(_surface, term.args)) if term.args else term.free


def from_knowledge(problem: Problem) -> None:
    scope, effort = problem.scope, problem.effort
    for term, distance in list(problem.pool.terms.items()):
        if problem.once("pooled", term):
            _add_views(problem, term, distance)
    local = [entry for term in list(problem.pool.terms) for entry in about(scope, term)]
    sizes = len(problem.pool.terms), effort
    for entry in local + general(scope):
        if not _is_usable(entry, effort):
            continue
        if entry.variables:
            if problem.once(entry, sizes):
                for theorem in instances_at(scope, entry, problem.pool, effort):
                    problem.add(theorem)
        elif _bears_on(problem, entry) and problem.once(entry, effort):
            problem.add(instance(scope, entry, {}, lower(effort)))


def _bears_on(problem: Problem, entry: Entry) -> bool:
    if not entry.conclusion.free:
        return True
    if problem.effort == QUICK:
        surface = _surface(unfolded(problem.scope.context, entry.conclusion)) | _surface(entry.conclusion)
        return any(atom.free and _surface(atom) <= surface for atom in problem.atoms)
    if not is_scalar_relation(entry.conclusion):
        return any(not x.type.is_scalar and x in entry.symbols for atom in problem.atoms for x in atom.free) or entry.conclusion.args[0].type.kind != "matrix"
    return any(atom.free and _surface(atom) <= entry.symbols for atom in problem.atoms)


def _add_views(problem: Problem, term: Term, distance: int) -> None:
    """Other spellings of a term, for triggers to match."""
    context = problem.scope.context
    if term.op is ops.matmul and term.type.is_scalar:
        for norm in as_norms(term):
            problem.pool.add(norm, distance)
    elif problem.effort and is_plain(context, term) and (body := context.unfold(term)):
        if term.type.is_scalar or maybe(problem.scope.simplified, term) is not term:
            problem.pool.add(body, distance)


def from_operators(problem: Problem) -> None:
    scope = problem.scope
    for atom, exponent, _ in list(problem.needs):
        if problem.once("atom", atom) and (home := maybe(scope.require_defined, atom)):
            for theorem in _about_atom(home, atom) or ():
                add_all(problem, theorem)
            if atom.args and not atom.is_number:
                for sign in filter(None, [scope.attempt(ops.lt(0, atom)) or scope.attempt(ops.le(0, atom))]):
                    problem.add(sign, derived=is_bracket(atom))
        if is_bracket(atom) and exponent < 0 and problem.once("bracket", atom, exponent):
            equation = ops.eq(atom * atom**exponent, atom ** (exponent + 1))
            problem.add(maybe(arithmetic.identity, scope, equation), derived=True)
        if problem.effort and not atom.free and problem.once("constant", atom, exponent):
            for constant in (atom**exponent, atom) if not atom.is_number else (atom**exponent,):
                add_all(problem, _enclosure(scope, constant))


@noted
def _enclosure(scope: Scope, constant: Term) -> Theorem:
    return arithmetic.enclosure(scope, constant, 6)


@noted
def _about_atom(scope: Scope, atom: Term) -> list[Theorem | None]:
    found = [maybe(signs.bounds, scope, atom)] if atom.args else []
    if atom.op in (ops.log, ops.exp):
        unit = atom.op(int(atom.op is ops.log))
        found.append(maybe(arithmetic.monotone, scope, unit, atom, QUICK) or maybe(arithmetic.monotone, scope, atom, unit, QUICK))
    if is_plain(scope.context, atom) or is_stepwise(scope.context, atom):
        equation = maybe(logic.definition, scope, atom)
        if equation and all(part.op is not ops.if_else for part in scope.normal(equation.formula.args[1]).atoms):
            found.append(equation)
    return found


def from_written_signs(problem: Problem) -> None:
    """Signs that multiplying out hides: of a square, a norm, the logarithm of a quotient."""
    scope = problem.scope
    for term in list(problem.pool.terms):
        if term.type.is_scalar and term.op in (*NORMS, *_SIGNED, ops.sqrt) and problem.once("signed", term):
            term = term**2 if term.op in (*NORMS, ops.sqrt) else term
            if len(maybe(scope.normal, term) or ()) > 1:
                problem.add(maybe(signs.by_signs, scope, ops.lt(0, term)) or maybe(signs.by_signs, scope, ops.le(0, term)))


def _sides(problem: Problem, term: Term) -> set[int]:
    """From which sides bounds on a written term could help."""
    found = set()
    for key, coefficient in (maybe(problem.scope.normal, term) or {}).items():
        for atom, exponent in key.powers.items():
            if atom.args and atom.free or len(key.powers) == 1:
                way = 1 if coefficient * exponent.numerator > 0 else -1
                found |= {side * way for a, _, side in problem.needs if a is atom}
    return found


def from_monotonicity(problem: Problem) -> None:
    """f(a) ≤ f(b), where f(a) is to be bounded from above and f(b) from below."""
    scope, effort = problem.scope, lower(problem.effort)
    groups: dict[object, dict[int, dict[Term, None]]] = {}

    def note(term: Term, side: int) -> None:
        kind = (term.op, term.args[1] if term.op is ops.power and term.args[1].is_number else None)
        groups.setdefault(kind, {ABOVE: {}, BELOW: {}})[side][term] = None

    for each in (problem, problem.outer) if problem.outer else (problem,):
        for atom, exponent, side in each.needs:
            if atom.op in (ops.log, ops.exp, ops.power, ops.greater, ops.lesser, ops.floor, ops.ceiling, ops.factorial) and not is_bracket(atom):
                note(atom, side)
            if problem.effort and exponent != 1 and atom.free and (is_bracket(atom) or exponent.denominator != 1):
                note(atom**exponent, side if exponent > 0 else -side)
        for term in each.pool.terms if problem.effort else ():
            if term.op in (ops.log, ops.exp, ops.sqrt, ops.power) and term not in each.atoms and (term.op is not ops.power or not term.args[1].is_number or term.args[1].rational.denominator != 1):
                for side in sorted(_sides(each, term)):
                    note(term, side)
    for group in groups.values():
        for low, high in list(product(group[ABOVE], group[BELOW]))[:30]:
            if low is not high and (low.free or high.free) and (low.args[0].args or high.args[0].args or low.op is not ops.power) and problem.once(low, high, effort):
                problem.add(_monotone(scope, low, high, effort), derived=low.op in (ops.power, ops.sqrt) and low.args[-1].is_number)


_monotone = noted(arithmetic.monotone)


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
            low, high = (ops.log(reduce(ops.mul, [x ** abs(e / unit) for x, e in powers.items() if e * way > 0], number(1))) for way in (1, -1))
            problem.add(_monotone(problem.scope, low, high, lower(problem.effort)))


def from_images(problem: Problem) -> None:
    """Logarithms and powers of both sides of a fact, where the result mentions something that is wanted."""
    for fact in [f for f in problem.facts if f.formula and not f.derived and len(f.inequality.polynomial) <= 8]:
        if problem.once("images", fact, len(problem.needs)):
            for sides, function in _useful_images(problem, fact):
                if problem.once(fact, sides, function):
                    problem.add(_image(problem.scope, fact.theorem, sides, function), derived=not isinstance(function, str))


@noted
def _image(scope: Scope, theorem: Theorem, sides: tuple[Term, Term], function: Increasing) -> Theorem:
    if sides != theorem.formula.args:
        (key, have), *_ = arithmetic.inequality(scope, theorem.formula).polynomial.items()
        weight = (scope.normal(sides[1]) - scope.normal(sides[0])).get(key, have) / have
        theorem = rearranged(scope, (ops.lt if theorem.formula.op is ops.lt else ops.le)(*sides), theorem, weight)
    return arithmetic.mapped(scope, theorem, function)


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
            if atom.free and (atom in logged or (atom.op is ops.exp and atom.args[0].free and any(x in problem.atoms for x in scope.normal(atom.args[0]).atoms))):
                yield written, "log"
            for other, power, wanted in list(problem.needs):
                if other is atom and power != exponent and (fact.inequality.equation or wanted == way * (1 if exponent > 0 else -1)):
                    if abs(ratio := Fraction(power) / exponent) <= 4 and (atom.args or ratio.denominator != 1 or ratio > 0):
                        yield written, ratio
    # The argument of a wanted root, logarithm or exponential, alone on one side.
    for atom, exponent, way in list(problem.needs):
        function: Increasing = "log" if atom.op is ops.log else "exp" if atom.op is ops.exp else Fraction(exponent)
        if not atom.free or function == 1 or (not isinstance(function, str) and not is_bracket(atom) and exponent.denominator == 1):
            continue
        inside = argument_of(scope, atom)[0] if isinstance(function, str) else Polynomial.of(atom)
        ratios = {polynomial.get(key, 0) / c for key, c in inside.items() if key is not UNIT}
        if len(ratios) == 1 and (ratio := ratios.pop()) and (fact.inequality.equation or ratio * way > 0):
            other = (inside - polynomial.scaled(1 / ratio)).term()
            if other.free or other.is_number and other.rational:
                yield ((other, inside.term()) if way == BELOW else (inside.term(), other)), function


def from_extrema(problem: Problem) -> None:
    """A maximum is the value at some member."""
    for atom in problem.needed(ABOVE):
        if atom.op is ops.maximum and not atom.args[0].type.is_vector and problem.once("attained", atom):
            problem.add(maybe(sums.attained, problem.scope, atom))
