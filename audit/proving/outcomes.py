"""Trusted: what a hypothesis about random things says, and which symbols it keeps from being constants."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from audit.claims import Context, Judgement
from audit.proving.rules.logic import averages_in
from audit.terms import Term, ops, ordered, rewrite, subterms
from audit.terms.integration.draws import head


def _outside_averages(formula: Term) -> Term:
    return rewrite(formula, lambda term: ops.zero_like(term) if term.op in ops.AVERAGES else term)


def _relations(formula: Term) -> Iterator[Term]:
    if formula.op in (ops.forall, ops.exists):
        yield from _relations(formula.args[2])
    elif formula.args and all(operand.type == formula.type for operand in formula.args):
        for operand in formula.args:
            yield from _relations(operand)
    else:
        yield formula


def _is_free(context: Context, symbol: Term) -> bool:
    return symbol in context.declared and context.declared[symbol].kind == "free"


def _tied(context: Context, relation: Term) -> set[Term]:
    """The free symbols that follow the draws, if the relation is an equation."""
    symbols = relation.free if relation.op is ops.eq else ()
    return {x for x in symbols if _is_free(context, x) and context.is_random(x)}


def _open_sides(context: Context, relation: Term) -> set[Term]:
    """The sides that an equation may determine. One that another equation has to determine is not free to follow."""
    return {side for side in relation.args if head(side) in _tied(context, relation)}


@lru_cache(maxsize=256)
def _stated(context: Context) -> list[Term]:
    return [relation for h in context.hypotheses for relation in _relations(_outside_averages(h.formula))]


def _sources(context: Context, symbols: Iterable[Term]) -> set[Term]:
    """All that the symbols depend on, through declarations and through equations."""
    found = context.reach(symbols)
    relations = [relation for h in context.hypotheses for relation in _relations(h.formula)]
    ties = [(tied, r.free) for r in relations if (tied := _tied(context, r))]
    while more := {x for tied, others in ties if tied & found for x in others} - found:
        found |= context.reach(more)
    return found


def _laws(context: Context, symbols: Iterable[Term]) -> list[Term]:
    reached = (context.declared.get(x) for x in _sources(context, symbols))
    return [declaration.body for declaration in reached if declaration and declaration.kind == "random"]


@lru_cache(maxsize=1024)
def is_about_an_outcome(context: Context, formula: Term) -> bool:
    """ "Suppose |X| ≤ 1" cannot change a law that is named in full, so it must not be used under P or E.

    An equation that ties a free symbol to the draws describes the process, and holds on every outcome.
    """
    if not context.is_random(formula) or all(_tied(context, relation) for relation in _relations(formula)):
        return False
    return any(law.op not in (ops.sub_gaussian, ops.bounded) for law in _laws(context, _outside_averages(formula).free))


def _chosen_by(context: Context, formula: Term, chosen: set[Term]) -> Iterator[Term]:
    """The symbols in which a hypothesis may be met anew on each outcome. A bound such as `|X_t| ≤ B` has none."""

    def varies(term: Term) -> bool:
        return bool(_laws(context, term.free) or chosen & context.reach(term.free))

    for average in averages_in(formula):
        if not context.is_random(average.args[0]):
            yield from context.reach(average.args[0].free)
    for relation in filter(varies, _relations(_outside_averages(formula))):
        uses = [use for use in subterms(relation) if use.op is ops.apply and varies(use.args[0])]
        yield from (x for use in uses for argument in use.args[1:] for x in argument.free)
        is_bound = relation.op is not ops.eq and not all(map(varies, relation.args))
        taken = [_open_sides(context, other) for other in _stated(context) if other is not relation]
        is_met_by_a_side = any({side} not in taken for side in _open_sides(context, relation))
        if not is_met_by_a_side and (not is_bound or is_about_an_outcome(context, formula)):
            yield from relation.free


@lru_cache(maxsize=256)
def _chosen(context: Context) -> set[Term]:
    """What sizes or bounds another symbol, and the parameters of laws, are settled before anything is drawn."""
    settled = {x for d in context.declarations if d.kind != "defined" for x in d.mentions}
    constants = {x for x in context.declared if _is_free(context, x) and not context.is_random(x)} - settled
    chosen: set[Term] = set()
    while more := {x for h in context.hypotheses for x in _chosen_by(context, h.formula, chosen)} & constants - chosen:
        chosen |= more
    return chosen


def chosen_after_the_draws(judgement: Judgement) -> Term | None:
    """A symbol that a mean or a probability would hold fixed, though a hypothesis may pick it in view of the draws.

    With `let a ∈ [K]` and `assume X_a ≥ X_i`, the author means the best arm, and E[X_a] is no arm's mean.
    """
    context, formula = judgement.context, judgement.formula
    written = (formula, *(context.declared[x].body for x in context.reach(formula.free) if x in context.declared))
    averaged = [*(part for term in written for part in averages_in(term))]
    averaged += [judgement.conclusion] if judgement.chance else []
    symbols = _sources(context, (x for term in averaged for x in term.free)) if averaged else set()
    return next(iter(ordered(symbols & _chosen(context))), None) if symbols else None
