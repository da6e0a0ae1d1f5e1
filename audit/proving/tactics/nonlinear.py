"""Choosing the few facts that nlsat is asked about, and goals that factor or have easier images."""

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from operator import attrgetter

from audit.proving.kernel import Effort, Failure, Scope, Theorem
from audit.proving.normal.scalars import factors
from audit.proving.polynomials import Polynomial, is_bracket
from audit.proving.rules import arithmetic, logic, signs
from audit.proving.rules.oracle import by_nlsat
from audit.proving.tactics.common import counting, gap, maybe
from audit.proving.tactics.linear import Problem
from audit.terms import Term, ops

_LIMIT = 60_000  # of nlsat's own steps
_TRIMMING = 4_000  # steps for finding out which facts nlsat can do without
_MOST_ATOMS, _MOST_FACTS = 9, 26


def _variables(polynomial: Polynomial) -> frozenset[Term]:
    """The atoms, with brackets opened."""
    return frozenset(
        x for atom in polynomial.atoms for x in (_variables(Polynomial.of(atom)) if is_bracket(atom) else [atom])
    )


def _variables_of(scope: Scope, formula: Term) -> frozenset[Term]:
    if formula.op in (ops.disjunction, ops.conjunction, ops.negation):
        return frozenset().union(*(_variables_of(scope, part) for part in formula.args))
    if formula.op not in (ops.le, ops.lt, ops.eq, ops.ne) or not formula.args[0].type.is_scalar:
        raise Failure("not arithmetic")
    return _variables(gap(scope, formula))


def by_polynomials(problem: Problem, goal: Term) -> Theorem | None:
    """First with the facts about the goal's own atoms, then with those that link them through a few more."""
    scope = problem.scope
    own = _variables_of(scope, goal)
    facts = {f: _variables(f.inequality.polynomial) for f in problem.facts[1:] if not f.derived}
    others = {t: theirs for t in problem.alternatives if (theirs := maybe(_variables_of, scope, t.formula))}
    nearest = sorted(facts, key=lambda f: (f.formula is None, len(facts[f] - own), f.distance is None, f.distance or 0))
    for extra in (0, 2, 5):
        atoms = set(own)
        for fact in nearest:
            links = len(facts[fact]) > 1 and facts[fact] & atoms
            if links and len(atoms | facts[fact]) <= min(len(own) + extra, _MOST_ATOMS):
                atoms |= facts[fact]
        chosen = [fact for fact in nearest if facts[fact] <= atoms][:_MOST_FACTS]
        either = [theorem for theorem in others if others[theorem] <= atoms]
        polynomials = [gap(scope, goal), *(fact.inequality.polynomial for fact in chosen)]
        if len(atoms) > _MOST_ATOMS + 3 or not (either or any(_is_nonlinear(p) for p in polynomials)):
            continue
        theorems = [t for fact in chosen if (t := maybe(attrgetter("theorem"), fact))] + either
        theorems += [
            t for atom in sorted(atoms, key=lambda x: x.digest) if (t := _sign(scope, atom)) and t not in theorems
        ]
        asked = scope.shared.setdefault(by_nlsat, {})
        if (key := (goal, frozenset(theorem.formula for theorem in theorems))) not in asked:
            asked[key] = maybe(by_nlsat, scope, goal, theorems, _LIMIT)
        if asked[key]:
            return scope.ledger.within(_TRIMMING, _with_fewer, scope, goal, theorems, asked[key]) or asked[key]
    return None


def _sign(scope: Scope, atom: Term) -> Theorem | None:
    return scope.attempt(ops.lt(0, atom)) or scope.attempt(ops.le(0, atom))


def _is_nonlinear(polynomial: Polynomial) -> bool:
    return any(list(key.powers.values()) not in ([], [1]) for key in polynomial)


def _with_fewer(scope: Scope, goal: Term, theorems: list[Theorem], found: Theorem) -> Theorem:
    """Leave out each premise, event or lemma that the proof can do without."""
    for ground in sorted({g for theorem in theorems for g in theorem.grounds if g.kind != "trusted"}):
        fewer = [theorem for theorem in theorems if ground not in theorem.grounds]
        if len(fewer) < len(theorems) and (shorter := maybe(by_nlsat, scope, goal, fewer, _LIMIT // 4)):
            theorems, found = fewer, shorter
    return found


def by_factors(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """The difference is a product, and each factor has a sign."""
    difference = gap(scope, goal)
    scale, powers = factors(difference)
    if len(difference) < 2 or (len(powers) < 2 and set(powers.values()) <= {1}):
        return None
    strict, parts, hard = goal.op is ops.lt, [], []
    for atom, exponent in powers.items():
        sign = scope.normaliser.sign(atom) if exponent % 2 else None
        if exponent % 2 and not (sign and (sign.strict or not strict)):
            hard.append((atom, exponent))
        elif sign and sign.direction < 0:
            parts.append((-atom) ** exponent)
            scale = -scale
        else:
            parts.append(atom**exponent)
    if len(hard) == 1 and effort and hard[0][1] == 1 and parts:
        factor = Polynomial.of(hard[0][0]) if scale > 0 else -Polynomial.of(hard[0][0])
        low, high = (side.term() for side in factor.sides())
        if not (found := scope.attempt(goal.op(low, high), effort)):
            return None
        scope.keep(logic.restated(scope, goal.op(0, high - low), found))
        parts.append(high - low)
        scale = abs(scale)
    elif hard or scale < 0:
        return None
    product = reduce(ops.mul, parts, Polynomial.constant(scale).term())
    return logic.restated(scope, goal, signs.by_signs(scope, goal.op(0, product)))


def by_common_factor(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """Both sides have one factor, which the author has merely carried along."""

    def written(term: Term) -> set[Term]:
        return {x for operand in term.args for x in written(operand)} if term.op is ops.mul else {term}

    shared = written(goal.args[0]) & written(goal.args[1])
    if scope.ledger.premises and len(difference := gap(scope, goal)) == 2:  # in a chain, also if it is hidden
        first, second = (key.powers for key in difference)
        shared |= {atom for atom in first if first[atom] == second.get(atom) == 1}
    return by_factors(scope, goal, effort) if any(factor.free for factor in shared) else None


def by_images(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """Compare squares where there are roots, and logarithms where there are exponentials."""
    difference = gap(scope, goal)
    written = scope.normal(goal.args[0]), scope.normal(goal.args[1])
    for low, high in filter(all, [written] + [difference.sides()] * (difference.sides() != written)):
        stated = goal if (low, high) == written else goal.op(low.term(), high.term())
        for function in [f for f in _easing(low, high) if scope.notes.get(type(f), 0) < 1 + (f == 2)]:
            with counting(scope, type(function)):  # no exponential of a logarithm, nor the reverse
                found = maybe(arithmetic.unmapped, scope, stated, function, effort)
            if found:
                return found if stated is goal else logic.restated(scope, goal, found)
    return None


def _easing(low: Polynomial, high: Polynomial) -> Iterator[arithmetic.Increasing]:
    """The functions under which the two sides may become simpler."""
    exponentials = [[x for x in factors(side)[1] if x.op is ops.exp] for side in (low, high)]
    if (all(exponentials) or 1 in (len(low), len(high))) and any(x.free for side in exponentials for x in side):
        yield "log"
    if len(low) + len(high) <= 8 and _roots(low * low - high * high) < _roots(high - low):
        yield Fraction(2)
    logarithms = [(key, c) for key, c in (high - low).items() if any(x.op is ops.log and x.free for x in key.powers)]
    if logarithms and all(list(key.powers.values()) == [1] and c.q == 1 for key, c in logarithms):
        yield "exp"


def _roots(polynomial: Polynomial) -> int:
    """How many terms have a root or an absolute value."""
    return sum(
        any((e.denominator == 2 and x.free) or x.op is ops.absolute for x, e in key.powers.items())
        for key in polynomial
    )
