"""The conditions under which a term, as it is written, has a value."""

from collections.abc import Sequence
from functools import cache

from audit.terms import ops
from audit.terms.core import Term, fresh


def guards(factor: Term) -> list[Term]:
    """The conditions of the indicators among a product's factors."""
    if factor.op is ops.indicator:
        return [factor.args[0]]
    if factor.op in (ops.mul, ops.neg):
        return [guard for part in factor.args for guard in guards(part)]
    return []


@cache
def definedness(term: Term) -> tuple[Term, ...]:
    """Formulas that all hold exactly when the term is defined; each may rely on those before it.

    What the term alone cannot spell out is left as `is_defined(…)`: of an application (see `Context.defined_when`), of
    an extremum, a series or an integral, and of an expectation. A defined symbol without arguments is the caller's too.
    """
    needed: list[Term] = []
    if term.op.binds:
        variable, domain = fresh("x", term.args[0].type, term), term.args[1]
        needed += [*definedness(domain), *(ops.forall(variable, domain, c) for c in definedness(term.at(variable)))]
    else:
        for operand, guard in guarded_operands(term):
            needed += [c if guard is ops.TRUE else ops.implies(guard, c) for c in definedness(operand)]
    if term.op.domain:
        needed += [part for condition in term.op.domain(*term.args) for part in ops.conjuncts(condition)]
    return tuple(dict.fromkeys(needed))


@cache
def guarded_operands(term: Term) -> Sequence[tuple[Term, Term]]:
    """Each operand with the condition under which its value is needed, guards first."""
    match term:
        case Term(ops.conjunction | ops.implies, (first, second)):
            return [(first, ops.TRUE), (second, first)]
        case Term(ops.disjunction, (first, second)):
            return [(first, ops.TRUE), (second, ops.negation(first))]
        case Term(ops.if_else, (condition, then, otherwise)):
            return [(condition, ops.TRUE), (then, condition), (otherwise, ops.negation(condition))]
        case Term(ops.mul, factors) if conditions := guards(term):
            return [(c, ops.TRUE) for c in conditions] + [(factor, ops.all_of(*conditions)) for factor in factors]
    return [(operand, ops.TRUE) for operand in term.args]
