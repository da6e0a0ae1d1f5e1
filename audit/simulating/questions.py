"""What a claim about chance asks a simulation to count."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache

from audit.claims import Context, Declaration, Hypothesis, Judgement
from audit.stressing.functions import plainer, with_formulas
from audit.stressing.margins import INEQUALITIES, gap_and_scale
from audit.terms import INTEGER, Operator, Term, fresh, ops, subterms, symbol
from audit.terms.integration.expectations import quantified

HORIZON = symbol(r"\text{horizon}", INTEGER, "of a simulation")  # stands in for ∞ in "for all t"
_TIE = Fraction(1, 10**9)  # sides nearer than this, relatively, may be equal but for rounding
_TINY = Fraction(1, 10**300)
_JUMPS = ops.indicator, ops.if_else, ops.signum, ops.floor, ops.ceiling


@dataclass(frozen=True, eq=False)
class Question:
    """How often is `formula` true (or false, if not `holds`)? At most `allowed`, says the claim."""

    context: Context
    formula: Term
    holds: bool
    allowed: Term | None

    def margin(self, *, cautious: bool = False) -> Term:
        """Positive in the runs that count. A tie is settled by the relation as written, or else never counts."""
        return _margin(self.context, self.formula, self.holds, cautious)

    @property
    def _identity(self) -> object:
        return self.context, self.margin(), self.holds, self.allowed

    def __eq__(self, other: object) -> bool:
        """However the event is written."""
        return isinstance(other, Question) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)


def has_draws(context: Context, term: Term) -> bool:
    """Whether the term's value changes from run to run once every free symbol is fixed."""
    return any(x in context.declared and context.declared[x].kind == "random" for x in context.reach(term.free))


def has_jumps(context: Context, term: Term) -> bool:
    """Whether a draw decides a case or a rounding in it, so that floats can be far out in a few runs only."""
    bodies = [context.declared[x].body for x in context.reach(term.free) if x in context.declared]
    parts = (part for whole in (term, *bodies) for part in subterms(whole))
    return any(part.op in _JUMPS and has_draws(context, part.args[0]) for part in parts)


def averages(term: Term) -> list[Term]:
    """Each P(…) and E[…] in a term, outermost first."""
    return [x for x in subterms(term) if x.op in ops.AVERAGES]


def with_chosen_functions(judgement: Judgement) -> tuple[Judgement, tuple[tuple[str, str], ...]]:
    """Functions known only by their properties get a formula with free coefficients, which is also returned."""
    terms = judgement.conclusion, *judgement.conditions
    context, (conclusion, *conditions), remarks = with_formulas(plainer(judgement.context, judgement.formula), terms)
    return replace(judgement, context=context, conclusion=conclusion, conditions=tuple(conditions)), remarks


def opened(judgement: Judgement) -> tuple[Context, Term]:
    """A context in which the judgement's variables are symbols like any other, and the formula that it claims."""
    context = judgement.context
    inside = [c for c in judgement.conditions if judgement.chance and has_draws(context, c)]
    context = replace(
        context,
        declarations=(*context.declarations, *(Declaration(x, "free", domain) for x, domain in judgement.variables)),
        hypotheses=(*context.hypotheses, *(Hypothesis(c) for c in judgement.conditions if c not in inside)),
    )
    return context, ops.implies(ops.all_of(*inside), judgement.conclusion) if inside else judgement.conclusion


def question_of(judgement: Judgement) -> Question | None:
    """For "with probability at least (or at most) p", and for an inequality between one P(…) and a bound."""
    context, formula = opened(judgement)
    if chance := judgement.chance:
        at_most, bound = chance.direction == "at most", chance.bound
    elif formula.op in (ops.le, ops.lt) and any(side.op is ops.probability for side in formula.args):
        at_most = formula.args[0].op is ops.probability
        probability, bound = formula.args[:: 1 if at_most else -1]
        formula = probability.args[0]
    else:
        return None
    if averages(bound) or has_draws(context, bound):
        return None
    return ask(context, formula, at_most, bound if at_most else _complement(bound))


def ask(context: Context, formula: Term, holds: bool, allowed: Term | None) -> Question:
    """The question in only the part of the context that it needs, and with a horizon if it had none."""
    while formula.op is ops.negation:
        formula, holds = formula.args[0], not holds
    formula = quantified(_up_to_horizon(formula, holds))
    if HORIZON in formula.free:
        context = replace(context, declarations=(*context.declarations, Declaration(HORIZON, "free", ops.NATURALS)))
    return Question(context.about(formula, *filter(None, [allowed])), formula, holds, allowed)


def _up_to_horizon(formula: Term, holds: bool) -> Term:
    """What happens by some round happens, so an event "at some t" may be cut short. So may one about a supremum."""

    def cut(binder: Term, op: Operator) -> Term:
        variable, domain, body = binder.args
        if domain.op is not ops.integer_range or domain.args[1] is not ops.INFINITY:
            return op(*binder.args) if ops.is_plainly_finite(domain) else binder
        return op(variable, ops.integer_range(domain.args[0], HORIZON), body)

    if formula.op is (ops.exists if holds else ops.forall):
        return cut(formula, formula.op)
    if formula.op not in (ops.le, ops.lt):
        return formula
    falling, rising = formula.args if holds else formula.args[::-1]
    falling = cut(falling, ops.minimum) if falling.op in (ops.minimum, ops.infimum) else falling
    rising = cut(rising, ops.maximum) if rising.op in (ops.maximum, ops.supremum) else rising
    return formula.op(falling, rising) if holds else formula.op(rising, falling)


def _complement(probability: Term) -> Term:
    """1 − (1 − δ) as δ, since floats would lose a small δ."""
    match probability:
        case Term(ops.add, (rest, Term(ops.neg, (lost,)))):
            return _complement(rest) + lost
    return 1 - probability


@cache
def _margin(context: Context, formula: Term, holds: bool, cautious: bool) -> Term:
    def inner(part: Term, wanted: bool = holds) -> Term:
        return _margin(context, part, wanted, cautious)

    sign = 1 if holds else -1
    match formula:
        case _ if not context.is_random(formula):
            pass
        case Term(ops.negation, (part,)):
            return inner(part, not holds)
        case Term(ops.conjunction | ops.disjunction, parts):
            first, second = map(inner, parts)  # the first guards the second
            if (formula.op is ops.conjunction) == holds:
                return ops.if_else(ops.lt(0, first), ops.lesser(first, second), first)
            return ops.if_else(ops.lt(0, first), first, ops.greater(first, second))
        case Term(ops.forall | ops.exists, (variable, domain, _)):
            extremum = ops.maximum if (formula.op is ops.exists) == holds else ops.minimum
            variable = fresh("t", variable.type, formula)
            return extremum(variable, domain, inner(formula.at(variable)))
        case Term(ops.member, (x, collection)):
            if (spelt := ops.membership(x, context.unfold(collection) or collection)) is not formula:
                return inner(spelt)
        case _ if (spelt := quantified(formula)) is not formula:
            return inner(spelt)
        case Term(op, sides) if op is ops.eq or op in INEQUALITIES:
            gap, scale = gap_and_scale(formula)
            exact = not cautious or all(side.type == INTEGER for side in sides)
            tie_counts = exact and holds == (op not in (ops.lt, ops.loewner_lt))
            return (-gap if holds else gap) / (scale + _TINY) + (_TIE if tie_counts else -_TIE)
        case Term(op, parts) if op.meaning:
            return inner(op.meaning(*parts))
    return ops.if_else(formula, sign, -sign)
