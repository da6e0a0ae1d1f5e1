"""A claim about an order of growth, with its settings and definitions written in."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from audit.claims import Context, Judgement, for_all
from audit.stressing.growth.magnitudes import Regime
from audit.stressing.growth.special import diverges
from audit.terms import INTEGER, Term, definedness, fresh, ops, ordered, substitute, subterms
from audit.terms.integration import inlined
from audit.terms.integration.arithmetic import tidy


def tends(x: Term, limit: Term) -> Term:
    if ops.is_infinite(limit):
        return ops.conjunction(diverges(x), ops.lt(0, x) if limit is ops.INFINITY else ops.lt(x, 0))
    return ops.conjunction(ops.little_o(x - limit, 1), ops.ne(x, limit))


def _settings(formulas: list[Term], context: Context, kept: set[Term]) -> dict[Term, Term]:
    """The equations that give a free symbol a value, each with the others written in."""
    values: dict[Term, Term] = {}
    for equation in (formula for formula in formulas if formula.op is ops.eq):
        for name, value in (equation.args, equation.args[::-1]):
            declared, value = context.declared.get(name), substitute(inlined(context, value), values)
            is_free = name.is_symbol and name.type.is_scalar and (not declared or declared.kind == "free")
            if is_free and name not in {*kept, *values, *value.free} and name.type.accepts(value.type):
                values = {old: substitute(new, {name: value}) for old, new in values.items()} | {name: value}
                break
    return values


def _outgrows_powers(term: Term) -> bool:
    """Whether its logarithm may be more than a logarithmic factor."""
    if term.op is ops.power:
        return not term.args[1].is_number
    return term.op in (ops.exp, ops.sinh, ops.cosh, ops.factorial, ops.gamma, ops.choose, ops.product)


@dataclass(frozen=True)
class Growth:
    """The hidden constant may depend on any symbol that is not in the right side, and on no other."""

    judgement: Judgement
    settings: Mapping[Term, Term]
    given: tuple[Term, ...]  # the ranges of the symbols, the hypotheses and the conditions, as written
    limits: tuple[tuple[Term, Term], ...]

    @staticmethod
    def of(judgement: Judgement) -> Growth:
        context, right = judgement.context, judgement.conclusion.args[1]
        free = [
            (d, d.symbol(*(p.symbol for p in d.parameters)) if d.parameters else d.symbol) for d in context.declarations
        ]
        memberships = [
            *(
                for_all(d.parameters, ops.membership(x, d.body))
                for d, x in free
                if d.kind == "free" and x.type.is_scalar
            ),
            *(ops.membership(x, values) for x, values in judgement.variables if x.type.is_scalar),
        ]
        formulas = (*judgement.conditions, *(h.formula for h in context.hypotheses), *memberships)
        given = [part for formula in formulas for part in ops.conjuncts(formula) if not context.is_random(part)]
        sizes = {size for d in context.declarations for size in d.symbol.type.dimensions()}
        counters = [x for x in ordered(inlined(context, right).free or judgement.conclusion.free) if x.type == INTEGER]
        limits = context.limits or tuple((x, ops.INFINITY) for x in [x for x in counters if x not in sizes] or counters)
        return Growth(judgement, _settings(given, context, {x for x, _ in limits} | sizes), tuple(given), limits)

    def written(self, term: Term) -> Term:
        return tidy(substitute(inlined(self.judgement.context, term), self.settings))

    def conditions(self, term: Term) -> Iterator[Term]:
        """What must hold for the term to be defined, through the definitions that it uses."""
        context = self.judgement.context
        for condition in definedness(term):
            yield self._spelt_out(condition)
        for symbol in ordered(term.free):
            if (value := context.unfold(symbol)) is not None:
                yield from self.conditions(value)

    def _spelt_out(self, condition: Term) -> Term:
        context = self.judgement.context
        match condition:
            case Term(ops.forall, (variable, domain, _)):
                x = fresh("x", variable.type, condition)
                return ops.forall(x, self.written(domain), self._spelt_out(condition.at(x)))
            case Term(ops.is_defined, (use,)) if found := context.declaration_of(use):
                value = None if context.is_recursive(found.symbol) else context.unfold(use)
                inner = self.conditions(value) if value else [condition] * (found.kind == "defined")
                return ops.all_of(self.written(found.in_range(*use.args[1:])), *inner)
            case Term(ops.is_defined, (use,)) if use.op is ops.apply and (value := context.unfold(use)):
                return ops.all_of(*map(self._spelt_out, context.defined_when(use) or (condition,)))
        return substitute(inlined(context, condition), self.settings)

    def is_explicit(self, term: Term) -> bool:
        """Whether it is a formula in free numbers, and not a quantity that a process or a sequence determines."""
        return all(x.type.is_scalar and not self.judgement.context.is_random(x) for x in self.written(term).free)

    def regime(self) -> Regime:
        """A symbol that the hypotheses compare with one that varies is not held fixed, or it would bound that one."""
        context, right = self.judgement.context, self.written(self.judgement.conclusion.args[1])
        given = [self.written(fact) for fact in self.given]
        moving = {symbol for x, _ in self.limits for symbol in self.written(x).free}
        varying = context.reach(right.free | moving)
        for fact in given * len(given):
            if (symbols := fact.free - moving if fact.op is ops.forall else fact.free) & varying:
                varying |= symbols
        numbers = {d.symbol for d in context.declarations if d.kind == "free" and d.symbol.type.is_scalar}
        numbers = {x for x in numbers if not context.is_random(x)}
        facts = (*given, *(tends(self.written(x), limit) for x, limit in self.limits))
        inside = [part for part in subterms(right) if part.op is ops.add and part.free <= right.free]
        inside = [part for part in inside if not any(map(_outgrows_powers, subterms(part)))]
        logarithms = (*ordered(x for x in right.free | moving if x.type.is_scalar), *inside)
        return Regime(facts, frozenset(numbers - varying), logarithms)
