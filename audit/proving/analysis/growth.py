"""Trusted: orders of growth, of a formula or of a quantity that an earlier claim bounds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from audit.claims import Claim, Context, Judgement
from audit.claims.results.proofs import Proof, Step, Stuck
from audit.stressing.growth import stress_growth
from audit.stressing.growth.magnitudes import Regime
from audit.stressing.growth.special import guesses
from audit.stressing.growth.statements import Growth
from audit.terms import REAL, Term, fresh, latex, ops, substitute, subterms
from audit.terms.integration.arithmetic import replaced

_UPPER = (ops.big_o, ops.little_o, ops.soft_o)
_LOWER = (ops.big_omega, ops.little_omega, ops.soft_omega)


def _holds(growth: Growth, regime: Regime, formula: Term, *defined: Term) -> bool:
    conditions = ops.all_of(*(condition for term in defined for condition in growth.conditions(term)))
    return regime.entails(conditions) and regime.entails(growth.written(formula))


def _positive(conclusion: Term) -> Term:
    """A lower bound says nothing of a negative quantity that is merely large."""
    left, right = conclusion.args
    return (
        conclusion
        if conclusion.op in _UPPER
        else ops.conjunction(conclusion, ops.conjunction(ops.le(0, left), ops.le(0, right)))
    )


def _bounds(judgement: Judgement, premise: Judgement) -> Iterator[tuple[Term, Term, tuple[Term, ...]]]:
    """Parts of the left side that the premise bounds in the direction claimed; each bound; and its conditions."""
    left, is_upper = judgement.conclusion.args[0], judgement.conclusion.op in _UPPER
    ours, theirs = judgement.context, premise.context
    if premise.conclusion.op not in (ops.le, ops.lt) or len(premise.variables) > 1:
        return
    if any(ours.declared.get(d.symbol, d) != d for d in theirs.declarations):
        return
    extra = [h.formula for h in theirs.hypotheses if h not in ours.hypotheses]
    indices = [part for part in subterms(left) if part.free <= left.free and part.type.kind == "integer"]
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


def _rate(growth: Growth, regime: Regime, bound: Term) -> str:
    """The least product of powers that bounds the term, in plain text; or else the term."""
    (t, _), written = growth.limits[0], growth.written(bound)
    best: tuple[Term, list[tuple[str, Fraction]]] | None = None
    for rate in guesses(written, t, t, regime, most=40):
        if (
            rate.r.is_number
            and not rate.r.rational
            and t not in rate.scale.free
            and len(scale := regime.products.of(rate.scale)) == 1
        ):
            size = rate.at(t)
            if regime.entails(ops.big_o(written, size)) and not (best and regime.entails(ops.big_o(best[0], size))):
                atoms = [(x.args[0] if x.op is ops.absolute else x, k) for x, k in next(iter(scale))]
                powers = [(latex(x), k) for x, k in atoms if not x.free <= regime.constants]
                best = size, [*powers, (t.name, rate.a), (f"log {t.name}", rate.b)]
    return "".join(_power(*power) for power in best[1] if power[1]).strip() or "1" if best else latex(written)


def _power(name: str, exponent: Fraction) -> str:
    whole = name if name.isalnum() else f"({name})"
    return f"√{whole}" if 2 * exponent == 1 else f" {name}" if exponent == 1 else f" {whole}^({exponent})"


def prove_growth(claim: Claim, premises: Sequence[Claim]) -> Proof | Stuck:
    judgement, conclusion = claim.judgement, claim.judgement.conclusion
    growth = Growth.of(judgement)
    regime = growth.regime()
    if not growth.limits:
        return Stuck("the limit: add a line such as `assume T \\to \\infty`")
    if regime.entails(ops.FALSE):
        return Stuck("a way to reach the limit that the hypotheses allow")
    settings = ", ".join(f"{x} = {value}" for x, value in growth.settings.items())
    steps = [Step("with the settings", settings)] if settings else []
    compared = Step("comparing orders of magnitude", latex(conclusion))
    is_sure = (
        not judgement.chance
        or judgement.chance.direction == "at least"
        and regime.entails(growth.written(ops.le(judgement.chance.bound, 1)))
    )
    if is_sure and _holds(growth, regime, _positive(conclusion), conclusion):
        return Proof((*steps, compared), trusted=("growth",))
    stuck, unknown = Stuck("a comparison of the two orders of growth"), fresh("q", REAL, conclusion)
    for premise in premises if conclusion.op in (*_UPPER, *_LOWER) else ():
        wider = replace(judgement, context=_joined(judgement, premise.judgement))
        for quantity, bound, conditions in _bounds(judgement, premise.judgement):
            left, right = replaced(conclusion.args[0], quantity, unknown), conclusion.args[1]
            growth, sides = Growth.of(wider), (unknown, bound) if conclusion.op in _UPPER else (bound, unknown)
            # For a quantity without a formula, O is meant as authors mean it: as a bound from above.
            is_opaque = not growth.is_explicit(quantity)
            goal = conclusion.op(ops.greater(left, 0) if is_opaque else left, right)
            if (
                (events := _events_needed(judgement, premise)) is not None
                and growth.regime().entails(growth.written(ops.all_of(*conditions)))
                and _holds(growth, growth.regime().given(growth.written(ops.le(*sides))), _positive(goal), goal, bound)
            ):
                used = Step("premise", latex(premise.judgement.conclusion), (premise.id,))
                return Proof((used, *steps, compared), (premise.id,), events, trusted=("growth",))
            from_bound = replace(
                wider, conclusion=conclusion.op(substitute(left, {unknown: bound}), right), chance=None
            )
            if is_opaque and not stuck.unsupported and stress_growth(replace(claim, judgement=from_bound)).witness:
                rate = _rate(growth, growth.regime(), from_bound.conclusion.args[0])
                stuck = Stuck(f"{quantity} is known only through a bound, and that gives {rate}", True, (premise.id,))
    return stuck


def _joined(judgement: Judgement, premise: Judgement) -> Context:
    """The claim's context, with the declarations of the premise's other symbols."""
    ours = judgement.context
    extra = tuple(d for d in premise.context.declarations if d.symbol not in ours.declared)
    return replace(ours, declarations=ours.declarations + extra)
