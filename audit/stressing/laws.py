"""The values that a draw can take."""

from collections.abc import Collection, Iterable, Iterator

from audit.claims import Context, for_all
from audit.terms import ONE, ZERO, Term, fresh, operators_in, ops, rewrite, substitute
from audit.terms.integration.arithmetic import replaced
from audit.terms.integration.draws import Draws, head, isotropic_variance
from audit.terms.integration.laws import exists

_SIZES = ops.absolute, ops.norm, ops.one_norm, ops.max_norm, ops.frobenius_norm, ops.spectral_norm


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


def hold_surely(context: Context, hypotheses: Iterable[Term], averages: Collection[Term]) -> Iterator[Term]:
    """An instance checks a hypothesis about draws in one outcome, but a mean ranges over all, or all with one past."""
    times = dict.fromkeys(x.args[1] if x.op is ops.expectation_given else None for x in averages)
    pasts = [time for time in times if time and time.free <= context.declared.keys()]
    for formula in hypotheses:
        draws, failure = Draws(context, in_advance=True).of(formula), ops.negation(formula)
        if draws and len(pasts) < len(times):
            yield ops.le(ops.probability(failure), 0)
        elif draws and ops.expectation_given not in operators_in(formula):
            yield from (ops.le(ops.expectation_given(ops.indicator(failure), time), 0) for time in pasts)


def bounds_for_other_draws(context: Context) -> Iterator[Term]:
    """A bound on the size of something random, such as a noisy gradient, is meant for every outcome. So it must also
    hold with other values for its own draws: the ends of their range, or else their mean.
    """

    def opened(term: Term, done: frozenset[Term]) -> Term:
        def rule(use: Term) -> Term:
            body = context.unfold(use) if context.is_random(use) and head(use) not in done else None
            is_past = body and body.op is ops.if_else and context.is_recursive(head(use))
            return opened(body, done | {head(use)}) if body and not is_past else use

        return rewrite(term, rule)

    def bounds(formula: Term) -> Iterator[Term]:
        match formula:
            case Term(ops.forall, (variable, domain, _)):
                index = fresh("t", variable.type, formula)
                yield from (ops.forall(index, domain, inner) for inner in bounds(formula.at(index)))
            case Term(ops.conjunction, parts):
                yield from (inner for part in parts for inner in bounds(part))
            case Term(ops.le | ops.lt, (size, _)) if (size.args[0] if size.op is ops.power else size).op in _SIZES:
                for draw in Draws(context, in_advance=True).of(whole := opened(formula, frozenset())):
                    found = context.declaration_of(draw)
                    if found and found.kind == "random" and draw.free <= whole.free:
                        yield from _at_other_values(whole, draw, found.body_at(*draw.args[1:]))

    return (bound for h in context.hypotheses if context.is_random(h.formula) for bound in bounds(h.formula))


def _at_other_values(formula: Term, draw: Term, law: Term) -> Iterator[Term]:
    value = fresh("x", draw.type, formula, law)
    varied = replaced(formula, draw, value)
    match law:
        case Term(ops.uniform_on, (values,)) if ops.is_plainly_finite(values):
            yield ops.forall(value, values, varied)
        case Term(ops.rademacher | ops.bernoulli, _):
            yield ops.forall(value, ops.finite_set(-1, 0, 1), ops.implies(in_support(value, law), varied))
        case Term(ops.uniform, ends):
            yield from (substitute(varied, {value: end}) for end in ends)
        case Term(ops.normal | ops.multivariate_normal, (mean, _)):
            yield substitute(varied, {value: mean})
        case _ if constant := constant_member(law):
            yield substitute(varied, {value: constant})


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
