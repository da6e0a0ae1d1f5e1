"""Refuting an order of growth: a path of admissible instances along which the ratio is proved to diverge."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, islice, product

from audit.claims import Claim, Context
from audit.claims.results.searches import Stress, Witness
from audit.stressing.algebra import solve_affine
from audit.stressing.growth.explicit import special_case
from audit.stressing.growth.magnitudes import Regime
from audit.stressing.growth.statements import Growth, tends
from audit.terms import INTEGER, ShapeError, Term, fresh, latex, number, ops, ordered, substitute, subterms
from audit.terms.integration.arithmetic import over, plus, raised, tidy
from audit.terms.integration.draws import head
from audit.terms.integration.enclosures import EVERYTHING, Interval, enclosure

_MOST_PATHS, _LARGE = 60, 1000
_POWERS = (Fraction(1, 10), Fraction(1), Fraction(3))
_HALVES = {
    ops.big_theta: (ops.big_o, ops.big_omega),
    ops.soft_theta: (ops.soft_o, ops.soft_omega),
}
_UPPER = (ops.big_o, ops.little_o, ops.soft_o)


def _fixed_values(x: Term, bounds: Interval) -> list[Term]:
    """A few round values. Not at the ends, where a rate that nobody means there may vanish."""
    whole = [Fraction(k) for k in (2, 3, 10, 1, -2, 100)]
    values = whole if x.type == INTEGER else [*whole[:1], Fraction(1, 2), Fraction(1, 10), *whole[1:]]
    if bounds.is_bounded and x.type != INTEGER:
        values += [Fraction(bounds.low + k * (bounds.high - bounds.low)).limit_denominator(10**4) for k in (0.5, 0.9)]
    elif bounds.low > 2:
        values.append(Fraction(int(bounds.low) + 1))
    return [number(value) for value in dict.fromkeys(values) if bounds.low < value < bounds.high][:3] or [
        number(value) for value in values if bounds.low <= value <= bounds.high
    ][:1]


def _moving_values(x: Term, bounds: Interval, speed: Term, sides: Term) -> Iterator[Term]:
    """Towards 0, towards infinity, and towards another end if the distance to that is written."""
    if bounds.high == EVERYTHING.high:
        yield speed if x.type != INTEGER or speed.type == INTEGER else ops.ceiling(speed)
    if x.type != INTEGER and bounds.low <= 0 < bounds.high:
        yield over(1, speed)
    for end, inwards in ((bounds.low, 1), (bounds.high, -1)):
        if x.type != INTEGER and 0 < abs(end) < 1e9:
            edge = number(Fraction(end).limit_denominator(10**4))
            if any(part in (edge - x, x - edge) for part in subterms(sides)):
                yield plus(edge, over(inwards, speed))


def _approach(limit: Term, bounds: Interval, clock: Term) -> Term:
    """From above, unless the symbol's range ends there."""
    if ops.is_infinite(limit):
        return clock if limit is ops.INFINITY else -clock
    return plus(limit, over(-1 if limit.is_number and bounds.high <= limit.rational + 1e-9 else 1, clock))


def _paths(growth: Growth, regime: Regime, clock: Term) -> Iterator[dict[Term, Term]]:
    """Values for every symbol as the clock runs to infinity. The plainest paths come first."""
    sides, box = growth.written(growth.judgement.conclusion), regime.products.box
    path = {x: _approach(limit, box.get(x, EVERYTHING), clock) for x, limit in growth.limits}
    mentioned = sides.free.union(*(fact.free for fact in regime.facts))
    others = ordered(x for x in mentioned if x.type.is_scalar and x not in path)
    fixed = {x: _fixed_values(x, box.get(x, EVERYTHING)) for x in others}
    bases = [dict(zip(others, values, strict=True)) for values in islice(product(*fixed.values()), 200)]
    bases = [base for base in bases if _may_be_admissible(regime, {**base, **path})] or bases[:1]
    yield from ({**base, **path} for base in bases[:: max(len(bases) // 3, 1)][:4])
    yield from ({**moved, **path} for base in bases[:1] for moved in _critical(sides, regime, base))
    movable = [x for x in ordered(growth.judgement.conclusion.args[1].free) if x in others or x in list(path)[1:]]
    for count in (1, 2):
        for power, moved in product(_POWERS, combinations(movable, count)):
            options = (_moving_values(x, box.get(x, EVERYTHING), raised(clock, power), sides) for x in moved)
            for values in product(*options):
                yield from ({**base, **path, **dict(zip(moved, values, strict=True))} for base in bases[:1])


def _may_be_admissible(regime: Regime, path: dict[Term, Term]) -> bool:
    gaps = (substitute(fact.args[1] - fact.args[0], path) for fact in regime.facts if fact.op in (ops.le, ops.lt))
    return all(enclosure(gap, {}).high >= 0 for gap in gaps)


def _critical(sides: Term, regime: Regime, base: dict[Term, Term]) -> Iterator[dict[Term, Term]]:
    """A rate changes its kind where a symbol in a variable power meets the boundary of a hypothesis, or is large."""
    powers = (part for part in subterms(sides) if part.op is ops.power and not part.args[1].is_number)
    for x in ordered({x for power in powers for x in power.free if x in base}):
        rest = {y: value for y, value in base.items() if y is not x}
        bounds = (f.args for f in regime.facts if f.op is ops.le and x in f.free and f.free <= base.keys())
        roots = (solve_affine(substitute(low - high, rest), x) for low, high in bounds)
        for value in [*(tidy(root[0]) for root in roots if root), number(_LARGE)]:
            if x.type.accepts(value.type) and _may_be_admissible(regime, moved := {**base, x: value}):
                yield moved


def _met_by_zero(fact: Term, context: Context) -> Term:
    """A bound on the length of a vector that is otherwise free is met by 0, if the bound allows that."""
    relation = fact
    while relation.op is ops.forall:
        relation = relation.args[2]
    match relation:
        case Term(ops.le | ops.lt, (Term(ops.norm, (vector,)), bound)) if head(vector).is_symbol:
            sets = [d.body for d in context.declarations if d.symbol in fact.free and not d.symbol.type.is_scalar]
            have_zero = all((s.args[0] if s.op is ops.finite_subsets else s).op is ops.matrices for s in sets)
            return relation.op(0, bound) if have_zero and bound.free <= fact.free else fact
    return fact


def _failure(growth: Growth, regime: Regime, path: dict[Term, Term], clock: Term) -> str | None:
    """How the claim provably fails along the path, if the path is provably admissible."""
    conclusion = growth.judgement.conclusion
    left, right = (tidy(substitute(growth.written(side), path)) for side in conclusion.args)
    along = Regime((*ops.conjuncts(tends(clock, ops.INFINITY)), ops.le(3, clock)), logarithms=(clock,))
    facts = (_met_by_zero(fact, growth.judgement.context) for fact in regime.facts)
    try:
        needed = [substitute(fact, path) for fact in (*facts, *growth.conditions(conclusion))]
    except ShapeError:  # a hypothesis about matrices, whose size the path changes
        return None
    for order in _HALVES.get(conclusion.op, (conclusion.op,)):
        if along.entails(ops.negation(order(left, right))) and along.entails(ops.all_of(ops.ne(right, 0), *needed)):
            ratio = "left side / rate" if order in _UPPER else "rate / left side"
            if order in (ops.soft_o, ops.soft_omega):
                return f"{ratio} outgrows every power of the logarithm"
            return f"{ratio} {'does not tend to 0' if order in (ops.little_o, ops.little_omega) else 'diverges'}"
    return None


def stress_growth(claim: Claim) -> Stress:
    growth = Growth.of(claim.judgement)
    if not growth.limits:
        return Stress(note="nothing says what tends where: add a line such as `assume T \\to \\infty`")
    special = Growth.of(special_case(claim.judgement))
    if special.is_explicit(special.judgement.conclusion) and not claim.judgement.chance:
        outcome = _along_paths(special)
        if outcome.witness or special.judgement.context == claim.judgement.context:
            return outcome
    return Stress(note="the quantity has no formula to follow along a path")


def _along_paths(growth: Growth) -> Stress:
    conclusion, regime = growth.judgement.conclusion, growth.regime()
    if regime.entails(growth.written(conclusion)):
        return Stress(evaluations=1, admissible=1, note="the ratio is bounded along every path")
    first, limit = growth.limits[0]
    clock = first if first.is_symbol and limit is ops.INFINITY else fresh("n", INTEGER, conclusion)
    paths = list(islice(_paths(growth, regime, clock), _MOST_PATHS))
    for tried, path in enumerate(paths, 1):
        if failure := _failure(growth, regime, path, clock):
            values = {**{x: substitute(value, path) for x, value in growth.settings.items()}, **path}
            shown = tuple((x.name, latex(value)) for x, value in values.items() if value is not x)
            witness = Witness(
                "growth",
                f"as {clock.name} → ∞, {failure}",
                (*shown, (clock.name, "∞")),
                certificate="linear arithmetic on orders of magnitude",
            )
            return Stress(witness, tried, tried)
    return Stress(evaluations=len(paths), admissible=len(paths), note=f"{len(paths)} paths to the limit")
