"""What is known at one point of a derivation, and what plainly follows from it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from audit.claims import Context
from audit.lemmas.checkers import oracle
from audit.lemmas.checkers.algebra import Algebra, Rejected
from audit.lemmas.checkers.signs import NONNEGATIVE, POSITIVE, Signs
from audit.lemmas.statement import is_property
from audit.terms import INTEGER, ZERO, Term, definedness, latex, ops, substitute, subterms, symbol

LOEWNER = {ops.loewner_le: ops.le, ops.loewner_lt: ops.lt}


@dataclass(frozen=True)
class Facts:
    """Formulas that are defined and true. An equation also rewrites its left side, where that is one atom or word."""

    context: Context
    formulas: tuple[Term, ...] = ()
    latest: Term = ops.TRUE
    algebra: Algebra = field(default_factory=Algebra)
    asked: list[Term] | None = None  # the goals that Z3 closed; None if it may not be asked
    within: Term | None = None  # the universal goal being tried; only smaller ones are tried inside it

    def given(self, *formulas: Term) -> Facts:
        known, algebra = dict.fromkeys(self.formulas), self.algebra
        for formula in (part for whole in formulas for part in _spelt_out(whole) if part not in known):
            known[formula] = None
            if formula.op is ops.eq:
                algebra = algebra.given(*formula.args)
        return replace(self, formulas=tuple(known), algebra=algebra, latest=formulas[-1] if formulas else self.latest)

    def renamed(self, old: Term, new: Term) -> Facts:
        blank = replace(self, formulas=(), algebra=Algebra())
        return blank.given(*(substitute(formula, {old: new}) for formula in self.formulas))

    def at(self, value: Term) -> Facts:
        """With every statement about all indices, or all vectors, applied to this one."""
        found = []
        for formula in self.formulas:
            if formula.op is ops.forall and formula.args[0].type == value.type:
                if self.holds(ops.membership(value, formula.args[1])):
                    found.append(formula.at(value))
            elif formula.op in LOEWNER and value.type.sizes[:1] == formula.args[0].type.sizes[:1]:
                relation = ops.le if value.type.is_vector else ops.loewner_le
                found.append(relation(*(value.T * side * value for side in formula.args)))
        return self.given(*found)

    def opened(self, goal: Term, variable: Term) -> tuple[Facts, Term]:
        """A goal about every member of a set, or about two matrices' forms, for the one that a new variable names."""
        if goal.op is ops.forall and goal.args[0].type == variable.type:
            return self.given(ops.membership(variable, goal.args[1])).at(variable), goal.at(variable)
        if goal.op not in LOEWNER or not variable.type.is_vector:
            raise Rejected(f"{latex(goal)} is not about every {variable.name}")
        self.require(ops.is_symmetric(goal.args[1] - goal.args[0]))
        nonzero = [ops.lt(0, variable.T * variable)] if goal.op is ops.loewner_lt else []
        return self.given(*nonzero).at(variable), LOEWNER[goal.op](*(variable.T * a * variable for a in goal.args))

    def require(self, *goals: Term) -> None:
        for goal in goals:
            if not self.holds(goal):
                raise Rejected(f"{latex(goal)} does not follow")

    def require_defined(self, term: Term) -> None:
        self.require(*definedness(term))
        self.require_ranges(term)

    def require_ranges(self, term: Term) -> None:
        self.require(*_lengths(term))

    def holds(self, goal: Term) -> bool:
        """Whether a goal that is known to be defined follows."""
        if goal is ops.TRUE or goal in self.formulas:
            return True
        match goal:
            case Term(ops.conjunction, parts):
                return all(map(self.holds, parts))
            case Term(ops.implies, (condition, conclusion)):
                return self.given(condition).holds(conclusion)
            case Term(ops.disjunction, parts) if any(map(self.holds, parts)):
                return True
            case Term(ops.forall, (variable, _, _)):
                if self.within and self.within.size <= goal.size:
                    return False
                inner, body = replace(self, within=goal).opened(goal, self._new(variable, goal))
                return inner.holds(body)
            case Term(ops.member, (x, collection)) if collection.op.contains:
                return self.holds(ops.membership(x, collection))
            case Term(ops.is_defined, (use,)):
                needed = self.context.defined_when(use)
                return needed is not None and all(map(self.holds, needed))
            case Term(ops.loewner_le | ops.loewner_lt, (a, b)):
                needed_sign = POSITIVE if goal.op is ops.loewner_lt else NONNEGATIVE
                return self.signs.of_matrix(self.algebra(b - a)) >= needed_sign
            case Term(ops.le, (zero, Term(ops.matmul, (Term(ops.matmul, (row, a)), x)))) if zero is ZERO and row is x.T:
                if self.holds(ops.is_semidefinite(a)):
                    return True
            case Term(ops.eq, (a, b)) if not a.type.is_scalar:
                return bool(self.algebra(a - b) == 0)
        return self.signs.show(goal) or self._ask(goal)

    @cached_property
    def signs(self) -> Signs:
        return Signs(self.algebra, self.formulas, lambda goal: replace(self, asked=None).holds(goal))

    def _new(self, like: Term, goal: Term) -> Term:
        taken = goal.free.union(*(formula.free for formula in self.formulas))
        return next(x for n in range(len(taken) + 1) if (x := symbol("j", like.type, f"facts {n}")) not in taken)

    def _ask(self, goal: Term) -> bool:
        if self.asked is None or not oracle.follows(goal, self.formulas, self.signs):
            return False
        self.asked.append(goal)
        return True


def _spelt_out(formula: Term) -> Iterator[Term]:
    for part in ops.conjuncts(formula):
        match part:
            case Term(ops.member, (x, collection)) if collection.op.contains:
                yield from _spelt_out(ops.membership(x, collection))
            case Term(ops.negation, (Term(ops.le | ops.lt as relation, (a, b)),)):
                yield from _spelt_out((ops.lt if relation is ops.le else ops.le)(b, a))
            case Term(ops.lt, (a, b)) if a.type == b.type == INTEGER:
                yield ops.le(a + 1, b)
            case Term(ops.loewner_le | ops.loewner_lt, (a, b)):
                yield from (ops.is_symmetric(b - a), part)
            case _ if part.op.meaning and is_property(part):
                yield from (part, part.op.meaning(*part.args))
            case _:
                yield part


def _lengths(term: Term) -> Iterator[Term]:
    """What linearity needs: no sum runs backwards, and none is empty from which a divisor may be taken out."""
    if term.op is ops.total:
        if term.args[1].op is not ops.integer_range:
            raise Rejected("only sums over a range of integers are translated")
        low, high = term.args[1].args
        divides = any(
            part.op in (ops.div, ops.power, ops.inverse) and _divides(part) and not _stays_inside(part, term.args[0])
            for part in subterms(term.args[2])
        )
        yield ops.le(low, high if divides else high + 1)
    if term.op.binds:
        yield from _lengths(term.args[1])
        yield from (ops.forall(*term.args[:2], needed) for needed in _lengths(term.args[2]))
    else:
        yield from (needed for operand in term.args for needed in _lengths(operand))


def _stays_inside(quotient: Term, index: Term) -> bool:
    """The index and its root have no constant factor to take out."""
    return quotient.op is ops.div and quotient.args[1] in (index, ops.sqrt(index))


def _divides(part: Term) -> bool:
    return bool(part.op.domain and list(part.op.domain(*part.args)))
