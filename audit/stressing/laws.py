"""The values that a draw can take."""

from collections.abc import Iterable

from audit.claims import Context, for_all
from audit.terms import ONE, ZERO, Term, ops
from audit.terms.integration.draws import Draws, isotropic_variance
from audit.terms.integration.laws import exists


def in_support(x: Term, law: Term) -> Term:
    """A formula that implies that the law, or some member of a class of laws, can give x."""
    match law:
        case Term(ops.normal, (_, spread)):
            return ops.lt(0, spread)
        case Term(ops.multivariate_normal, (_, covariance)):
            return ops.is_definite(covariance)
        case Term(ops.sub_gaussian, (scale,)):
            return ops.any_of(ops.lt(0, scale), ops.eq(x, 0))
        case Term(ops.uniform, ends):
            return ops.member(x, ops.open_interval(*ends))
        case Term(ops.exponential, _):
            return ops.lt(0, x)
        case Term(ops.rademacher, _):
            return ops.member(x, ops.finite_set(1, -1))
        case Term(ops.bernoulli, (p,)):
            return in_support(x, ops.binomial(1, p))
        case Term(ops.binomial, (n, p)):
            sure = [ops.any_of(ops.lt(0, p), ops.eq(x, 0)), ops.any_of(ops.lt(p, 1), ops.eq(x, n))]
            return ops.all_of(ops.le(0, x), ops.le(x, n), *sure, exists(law))
        case Term(ops.poisson, (rate,)):
            return ops.all_of(ops.le(0, x), ops.any_of(ops.lt(0, rate), ops.eq(x, 0)))
        case Term(ops.categorical, (p,)):
            return ops.all_of(ops.member(x, ops.positions(p.type.sizes[0])), ops.lt(0, ops.entry(p, x, 1)), exists(law))
        case Term(ops.uniform_on, (collection,)):
            return ops.member(x, collection)
        case Term(ops.bounded, (low, high, mean)):
            room = ops.all_of(ops.lt(low, mean), ops.lt(mean, high))
            return ops.all_of(ops.le(low, x), ops.le(x, high), ops.any_of(room, ops.eq(x, mean)))
    return ops.FALSE


def laws_exist(context: Context) -> tuple[Term, ...]:
    """What declaring the draws takes for granted, such as that a mean lies between the ends of its range."""
    return tuple(
        for_all([p for p in d.parameters if p.symbol in d.body.free], condition)
        for d in context.declarations
        if d.kind == "random"
        for condition in _parameters_fit(d.body)
        if condition.free and not context.is_random(condition)
    )


def _parameters_fit(law: Term) -> Iterable[Term]:
    """A multiple of the identity needs no matrix to be built."""
    if variance := isotropic_variance(law):
        return [ops.le(0, variance)]
    return law.op.domain(*law.args) if law.op.domain else ()


def hold_surely(context: Context, hypotheses: Iterable[Term]) -> tuple[Term, ...]:
    """An instance checks a hypothesis about draws in one outcome, but a mean ranges over them all."""
    about_draws = filter(Draws(context, in_advance=True).of, hypotheses)
    return tuple(ops.le(ops.probability(ops.negation(formula)), 0) for formula in about_draws)


def spread(law: Term) -> Term:
    """The size of a typical draw, for a law that is unbounded."""
    match law:
        case Term(ops.sub_gaussian, (scale,)):
            return scale
        case Term(ops.normal, (_, variance)):
            return ops.sqrt(variance)
    return ONE


def is_continuous(context: Context, law: Term) -> bool:
    """No single value of such a law has a chance, so a witness must survive a small change in the draw."""
    if law.op is ops.uniform_on:
        collection = context.unfold(law.args[0]) or law.args[0]
        return not (ops.is_plainly_finite(collection) or context.declaration_of(collection))
    return law.op in (ops.normal, ops.uniform, ops.exponential, ops.multivariate_normal)


def constant_member(law: Term) -> Term | None:
    """For a class of laws, the constant that belongs to it."""
    return ZERO if law.op is ops.sub_gaussian else law.args[2] if law.op is ops.bounded else None
