"""Orders of growth, of a formula or of a quantity that an earlier claim bounds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from audit.claims import Claim, Context, Declaration, Judgement
from audit.claims.results.proofs import Proof, Step, Stuck
from audit.proving.rates import least_rate
from audit.stressing.growth import stress_growth
from audit.stressing.growth.magnitudes import Regime
from audit.stressing.growth.statements import Growth
from audit.terms import INTEGER, REAL, Term, fresh, latex, ops, substitute, subterms
from audit.terms.integration.arithmetic import replaced

_UPPER = (ops.big_o, ops.little_o, ops.soft_o)
_LOWER = (ops.big_omega, ops.little_omega, ops.soft_omega)
_AT_MOST = (ops.big_o, ops.soft_o, ops.big_theta, ops.soft_theta)
_AT_LEAST = (ops.big_omega, ops.soft_omega, ops.big_theta, ops.soft_theta)


def _holds(growth: Growth, regime: Regime, order: Term, *defined: Term) -> bool:
    """A bound from below must not be met by a negative quantity that is merely large."""
    conditions = ops.all_of(*(condition for term in (order, *defined) for condition in growth.conditions(term)))
    signs = [] if order.op in _UPPER else [ops.le(0, side) for side in order.args]
    is_true = regime.entails(conditions) and regime.entails(growth.written(ops.all_of(order, *signs)))
    return is_true and not regime.shows(ops.FALSE)


def _has_a_value(judgement: Judgement, declaration: Declaration) -> bool:
    """A further number of a premise must not say anything of the claim's, as `let z ∈ [K, T]` says that K ≤ T."""
    values = declaration.body
    if declaration.kind != "free" or not values.type.element.is_scalar or not values.free:
        return True
    if values.op not in (*ops.INTERVALS, ops.integer_range):
        return False
    growth, is_closed = Growth.of(judgement), values.op in (ops.closed_interval, ops.integer_range)
    in_order = (ops.le if is_closed else ops.lt)(*values.args)
    return any(map(ops.is_infinite, values.args)) or growth.regime().shows(growth.written(in_order))


def _bounds(judgement: Judgement, premise: Judgement) -> Iterator[tuple[Term, Term, tuple[Term, ...]]]:
    """Parts of the left side that the premise bounds in the direction claimed; each bound; and its conditions."""
    left, is_upper = judgement.conclusion.args[0], judgement.conclusion.op in _UPPER
    ours, theirs = judgement.context, premise.context
    if premise.conclusion.op not in (ops.le, ops.lt) or len(premise.variables) > 1:
        return
    if any(ours.declared.get(d.symbol, d) != d for d in theirs.declarations):
        return
    if not all(d.symbol in ours.declared or _has_a_value(judgement, d) for d in theirs.declarations):
        return
    extra = [h.formula for h in theirs.hypotheses if h not in ours.hypotheses]
    indices = [x for x in subterms(left) if x.free <= left.free and x.type == INTEGER and not ours.is_random(x)]
    for values in [{x: index} for x, _ in premise.variables for index in indices] if premise.variables else [{}]:
        if all(x.type.accepts(value.type) for x, value in values.items()):
            quantity, bound = (substitute(side, values) for side in premise.conclusion.args[:: 1 if is_upper else -1])
            ranges = (ops.membership(x, domain) for x, domain in premise.variables)
            if quantity.free and quantity in subterms(left) and quantity.free <= left.free:
                yield quantity, bound, tuple(substitute(c, values) for c in (*ranges, *premise.conditions, *extra))


def _events_needed(judgement: Judgement, premise: Claim) -> tuple[str, ...] | None:
    """None if the claim may not rely on them."""
    chance, events = premise.judgement.chance, tuple(event.claim for event in premise.judgement.events)
    if chance and chance.direction == "at least" and chance == judgement.chance and not events:
        return ()
    events += (premise.id,) if chance else ()
    allowed = () if judgement.chance else [event.claim for event in judgement.events]
    return events if set(events) <= set(allowed) and (not chance or chance.direction == "at least") else None


def _derivation(growth: Growth) -> tuple[Step, ...]:
    settings = ", ".join(f"{x} = {value}" for x, value in growth.settings.items())
    compared = Step("comparing orders of magnitude", latex(growth.judgement.conclusion))
    return (Step("with the settings", settings), compared) if settings else (compared,)


def _bounded(judgement: Judgement, premise: Judgement) -> Growth:
    return Growth.of(replace(judgement, context=_joined(judgement, premise), chance=None))


def _from_premise(judgement: Judgement, premise: Claim) -> Iterator[Proof]:
    """For a quantity that has no formula, O means a bound from above."""
    order, events = judgement.conclusion, _events_needed(judgement, premise)
    unknown = fresh("q", REAL, order)
    for quantity, bound, conditions in _bounds(judgement, premise.judgement) if events is not None else ():
        growth = _bounded(judgement, premise.judgement)
        regime, left = growth.regime(), replaced(order.args[0], quantity, unknown)
        known = growth.written(ops.le(unknown, bound) if order.op in _UPPER else ops.le(bound, unknown))
        wanted = order.op(left if growth.is_explicit(quantity) else ops.greater(left, 0), order.args[1])
        if regime.entails(growth.written(ops.all_of(*conditions))) and _holds(
            growth, regime.given(known), wanted, bound
        ):
            used = Step("premise", latex(premise.judgement.conclusion), (premise.id,))
            yield Proof((used, *_derivation(growth)), (premise.id,), events or (), trusted=("growth",))


def _shortfalls(claim: Claim, premise: Claim) -> Iterator[Stuck]:
    """A quantity that has no formula has no better rate than its bound."""
    order = claim.judgement.conclusion
    for quantity, bound, _ in _bounds(claim.judgement, premise.judgement):
        growth, best = _bounded(claim.judgement, premise.judgement), replaced(order.args[0], quantity, bound)
        of_bound = replace(claim, judgement=replace(growth.judgement, conclusion=order.op(best, order.args[1])))
        if not growth.is_explicit(quantity) and stress_growth(of_bound).witness:
            rate = least_rate(growth, growth.regime(), best)
            yield Stuck(f"the left side is known only through a bound, and that gives {rate}", True, (premise.id,))


def prove_growth(claim: Claim, premises: Sequence[Claim]) -> Proof | Stuck:
    growth, order, chance = Growth.of(claim.judgement), claim.judgement.conclusion, claim.judgement.chance
    if not growth.limits:
        return Stuck("Nothing says what tends where: add a line such as `assume T \\to \\infty`.")
    regime = growth.regime()
    is_enough = not chance or (chance.direction == "at least" and regime.shows(growth.written(ops.le(chance.bound, 1))))
    if is_enough and _holds(growth, regime, order):
        return Proof(_derivation(growth), trusted=("growth",))
    is_one_sided = order.op in (*_UPPER, *_LOWER) and (not chance or chance.direction == "at least")
    bounds = premises if is_one_sided else ()
    proofs = (proof for premise in bounds for proof in _from_premise(claim.judgement, premise))
    shortfalls = (stuck for premise in bounds for stuck in _shortfalls(claim, premise))
    return next(proofs, None) or next(shortfalls, Stuck("The two orders of growth could not be compared."))


def spelt_out(judgement: Judgement, constant: int) -> Judgement | None:
    """Inequalities that imply the rate, from 3 on in whatever tends to infinity."""
    order, growth = judgement.conclusion, Growth.of(judgement)
    left, right = order.args
    above = [ops.le(side, constant * right) for side in (left, -left)] if order.op in _AT_MOST else []
    below = [ops.le(0, right), ops.le(right, constant * left)] if order.op in _AT_LEAST else []
    if judgement.chance or not above + below or not growth.limits or growth.regime().shows(ops.FALSE):
        return None
    large = [ops.le(3, x) for x, limit in judgement.context.limits if limit is ops.INFINITY and x in order.free]
    return replace(judgement, conditions=(*judgement.conditions, *large), conclusion=ops.all_of(*above, *below))


def _joined(judgement: Judgement, premise: Judgement) -> Context:
    """The claim's context, with the declarations of the premise's other symbols."""
    ours = judgement.context
    extra = tuple(d for d in premise.context.declarations if d.symbol not in ours.declared)
    return replace(ours, declarations=ours.declarations + extra)
