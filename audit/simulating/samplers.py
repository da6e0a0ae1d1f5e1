"""Chooses what runs a process: the compiled loop where it is shown to apply, and else the evaluator."""

from audit.claims import Context
from audit.simulating.blocks import Sampler
from audit.simulating.compiled import programs
from audit.simulating.compiled.recognition import Plan, recognise
from audit.simulating.general import GeneralSampler, Probes
from audit.simulating.noises import NOISES, Noise
from audit.simulating.questions import has_draws
from audit.simulating.regimes import Regime, can_repeat, families
from audit.terms import Term, ops, subterms
from audit.terms.evaluation import Unevaluable

VACUOUS = "the bound is vacuous at this horizon: even the worst actions stay within it"


def compiled_plan(context: Context, margin: Term) -> Plan | None:
    unconditioned = not any(has_draws(context, h.formula) for h in context.hypotheses)
    repeats = can_repeat(context) and all(len(d.parameters) == 1 for d in families(context))
    return recognise(context, margin) if unconditioned and repeats else None


def sampler_for(margin: Term, regime: Regime, probes: Probes | None = None) -> Sampler:
    plan = compiled_plan(regime.context, margin)
    if plan and (law := _law(plan.roles.noise.body, regime)) and _covers(plan, regime, law):
        from audit.simulating.compiled.sampler import CompiledSampler

        return CompiledSampler(plan, regime, law)
    if regime.tilt is not None:
        raise Unevaluable("only the compiled loop tilts the noise")
    return GeneralSampler(margin, regime, {} if probes is None else probes)


def _law(law: Term, regime: Regime) -> Noise | None:
    if law.op is not ops.bernoulli:
        return regime.noise if law.op is ops.sub_gaussian else NOISES[law.op.name.replace("normal", "gaussian")]
    chance = regime.instances().value(law.args[0]).item()
    return Noise("bernoulli", chance) if 0 < chance < 1 else None


def _covers(plan: Plan, regime: Regime, law: Noise) -> bool:
    context, constants = regime.context, (*plan.tables, plan.roles.noise.body, *filter(None, [plan.roles.prior]))
    if regime.period is None or (law.adapts and (regime.tilt is not None or not plan.roles.noise.adaptive)):
        return False
    shared = context.reach(x for term in constants for x in term.free)
    vectors = [d.symbol for d in context.declarations if d.kind == "free" and not d.symbol.type.is_scalar]
    if regime.geometry is None and any(x in shared and x not in regime.pinned for x in vectors):
        return False
    return not regime.adversary or allows_adversary(plan, context)


def allows_adversary(plan: Plan, context: Context) -> bool:
    """Whether the hypotheses let one offer, in any round and in view of the past, any single action of the pool."""
    chooser = (plan.offered and context.declaration_of(plan.offered)) or plan.roles.action
    if not chooser or families(context) != [chooser] or not chooser.adaptive or programs.BEST_MEAN in plan.statistics:
        return False
    return not plan.offered or all(_is_of_each_member(h.formula, chooser.symbol) for h in context.hypotheses)


def _is_of_each_member(formula: Term, sets: Term) -> bool:
    """Whether the sets occur only in a leading "for all members", so that the formula holds of their subsets."""
    if sets not in formula.free:
        return True
    return formula.op is ops.forall and (
        _is_of_each_member(formula.args[2], sets)
        and all(x.op is ops.apply or x.is_symbol for x in subterms(formula.args[1]) if sets in x.free)
    )
