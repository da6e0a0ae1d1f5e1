"""Reshapes a typed judgement as the words ask: what is quantified inside a probability, what grows with what."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from audit.claims import Context, Judgement, Variable, for_all, symbols_of
from audit.reading.meaning import Question
from audit.terms import INTEGER, Term, fresh, ops, ordered, substitute

EVERY_LETTER = "*"


def without_idle_conditions(judgement: Judgement) -> Judgement:
    """Drop the conditions of a sentence that have nothing to do with this claim of it."""
    if not judgement.conditions and all(
        variable.symbol in judgement.conclusion.free for variable in judgement.variables
    ):
        return judgement
    bound = [judgement.chance.bound] if judgement.chance else []
    terms = [judgement.conclusion, *bound]
    waiting: list[Term | Variable] = [*judgement.conditions, *judgement.variables]
    while True:
        if not waiting:
            return judgement
        needed = judgement.context.about(*terms).declared.keys() | symbols_of(*terms)
        joined = [item for item in waiting if _bears_on(item, needed, judgement)]
        if not joined:
            return replace(
                judgement,
                conditions=tuple(condition for condition in judgement.conditions if condition not in waiting),
                variables=tuple(variable for variable in judgement.variables if variable not in waiting),
            ).trimmed()
        waiting = [item for item in waiting if item not in joined]
        terms += [item.domain if isinstance(item, Variable) else item for item in joined]


def _bears_on(item: Term | Variable, needed: Collection[Term], judgement: Judgement) -> bool:
    if isinstance(item, Variable):
        return item.symbol in needed
    return not item.free or any(
        symbol in needed for symbol in judgement.context.about(item).declared.keys() | item.free
    )


def quantified_inside(judgement: Judgement, letters: Collection[str]) -> Judgement:
    """ "With probability p, for all t": the event is that the conclusion holds for all t."""
    assert judgement.chance
    fixed = judgement.chance.bound.free
    judgement = _with_variables_for(judgement, letters)
    inner: list[Variable] = []
    for variable in judgement.variables:
        is_named = variable.symbol.name in letters or (EVERY_LETTER in letters and variable.symbol not in fixed)
        if (is_named and variable.symbol not in fixed) or any(v.symbol in variable.domain.free for v in inner):
            inner.append(variable)
    symbols = {variable.symbol for variable in inner}
    guards = [c for c in judgement.conditions if c.free & symbols or judgement.context.is_random(c)]
    body = ops.implies(ops.all_of(*guards), judgement.conclusion) if guards else judgement.conclusion
    return replace(
        judgement,
        conclusion=for_all(inner, body),
        variables=tuple(variable for variable in judgement.variables if variable not in inner),
        conditions=tuple(condition for condition in judgement.conditions if condition not in guards),
    )


def jointly(judgements: Sequence[Judgement]) -> Judgement | None:
    """One judgement that all the conclusions hold together, if they speak of the same variables."""
    variables = tuple(dict.fromkeys(variable for judgement in judgements for variable in judgement.variables))
    if len({variable.symbol for variable in variables}) < len(variables):
        return None
    conditions = tuple(dict.fromkeys(condition for judgement in judgements for condition in judgement.conditions))
    declarations = dict.fromkeys(found for judgement in judgements for found in judgement.context.declarations)
    hypotheses = dict.fromkeys(found for judgement in judgements for found in judgement.context.hypotheses)
    context = Context(tuple(declarations), tuple(hypotheses), judgements[0].context.limits)
    conclusion = ops.all_of(*(judgement.conclusion for judgement in judgements))
    return replace(judgements[0], context=context, conclusion=conclusion, variables=variables, conditions=conditions)


def monotone(judgement: Judgement, letter: str, relation: str) -> Judgement:
    """From the judgement "X = X", the one that X at an earlier value of the letter stands so to X at a later one."""
    judgement = _with_variables_for(judgement, [letter])
    quantity = judgement.conclusion.args[0]
    later = next((v for v in judgement.variables if v.symbol.name == letter and v.symbol in quantity.free), None)
    if later is None or not quantity.type.is_scalar or not later.symbol.type.is_scalar:
        raise Question(f"it is not clear how this varies with `{letter}`", "State it with `claim FORMULA`")
    if later.symbol.type == INTEGER:
        earlier, variables = later.symbol - 1, judgement.variables
        order = ops.membership(earlier, later.domain)
    else:
        earlier = fresh(f"{letter}'", later.symbol.type, judgement.formula)
        variables, order = (*judgement.variables, Variable(earlier, later.domain)), ops.lt(earlier, later.symbol)
    before = substitute(quantity, {later.symbol: earlier})
    sides = (before, quantity) if relation in (r"\le", "<") else (quantity, before)
    conditions = (*judgement.conditions, *(substitute(c, {later.symbol: earlier}) for c in judgement.conditions), order)
    conclusion = {"<": ops.lt, ">": ops.lt, "=": ops.eq}.get(relation, ops.le)(*sides)
    return replace(judgement, conclusion=conclusion, variables=variables, conditions=tuple(dict.fromkeys(conditions)))


def _with_variables_for(judgement: Judgement, letters: Collection[str]) -> Judgement:
    """Let the named free symbols of the context vary, where no declaration depends on them."""
    context = judgement.context
    for symbol in ordered(judgement.formula.free):
        found = context.declared.get(symbol)
        if not found or symbol.name not in letters or found.kind != "free" or found.parameters:
            continue
        if symbol.type.kind == "function" or any(symbol in other.mentions for other in context.declarations):
            continue
        own = fresh(symbol.name, symbol.type, symbol)
        limits = [hypothesis.formula for hypothesis in context.hypotheses if symbol in hypothesis.formula.free]
        judgement = replace(
            judgement,
            conclusion=substitute(judgement.conclusion, {symbol: own}),
            variables=(*judgement.variables, Variable(own, found.body)),
            conditions=tuple(substitute(condition, {symbol: own}) for condition in (*limits, *judgement.conditions)),
        )
    return judgement
