"""Relations and connectives. `a ≥ b` is `le(b, a)`. A connective's left side guards its right side."""

import operator
from collections.abc import Iterator
from functools import reduce

from audit.terms.core import BOOL, Operator, Term, Type
from audit.terms.ops.signatures import checked, common, comparison, numeric, require, square, takes
from audit.terms.printing import LOGIC, QUANTIFIER, RELATION, SUM

_RELATES = (RELATION, SUM, SUM)
_JOINS = (LOGIC, RELATION, RELATION)
_connective = takes(BOOL, BOOL, gives=BOOL)

TRUE = Operator("true", takes(gives=BOOL), r"\mathrm{true}", on_integers=lambda: True)()
FALSE = Operator("false", takes(gives=BOOL), r"\mathrm{false}", on_integers=lambda: False)()

le = Operator("le", comparison, r"#1 \le #2", _RELATES, value=lambda n, a, b: n.le(a, b), on_integers=operator.le)
lt = Operator("lt", comparison, "#1 < #2", _RELATES, value=lambda n, a, b: n.lt(a, b), on_integers=operator.lt)
eq = Operator(
    "eq", checked(numeric, BOOL), "#1 = #2", _RELATES, value=lambda n, a, b: n.eq(a, b), on_integers=operator.eq
)

negation = Operator(
    "negation", takes(BOOL, gives=BOOL), r"\neg (#1)", value=lambda n, p: 1 - p, on_integers=operator.not_
)
conjunction = Operator("conjunction", _connective, r"#1 \land #2", _JOINS)
disjunction = Operator("disjunction", _connective, r"#1 \lor #2", _JOINS)
implies = Operator(
    "implies", _connective, r"#1 \Rightarrow #2", _JOINS, meaning=lambda p, q: disjunction(negation(p), q)
)
iff = Operator(
    "iff", _connective, r"#1 \Leftrightarrow #2", _JOINS, meaning=lambda p, q: conjunction(implies(p, q), implies(q, p))
)
ne = Operator("ne", checked(numeric, BOOL), r"#1 \ne #2", _RELATES, meaning=lambda a, b: negation(eq(a, b)))

_ordered_matrices = checked(lambda a, b: (square(a), common(a, b)), BOOL)
# These say that b - a is symmetric, and positive semidefinite or definite.
loewner_le = Operator(
    "loewner_le", _ordered_matrices, r"#1 \preceq #2", _RELATES, value=lambda n, a, b: n.definite(a, b, strictly=False)
)
loewner_lt = Operator(
    "loewner_lt", _ordered_matrices, r"#1 \prec #2", _RELATES, value=lambda n, a, b: n.definite(a, b, strictly=True)
)


def _quantified(variable: Term, domain: Term, body: Term) -> Type:
    require(body.type == BOOL, "a statement is needed", body)
    return BOOL


forall = Operator("forall", _quantified, r"\forall #1 \in #2 : #3", (QUANTIFIER,), binds=True)
exists = Operator("exists", _quantified, r"\exists #1 \in #2 : #3", (QUANTIFIER,), binds=True)

# Stands for conditions that only a declaration or an argument can spell out: see `definedness`.
is_defined = Operator("is_defined", lambda term: BOOL, r"#1 \text{ is defined}", _RELATES)


def _branches(condition: Term, then: Term, otherwise: Term) -> Type:
    require(condition.type == BOOL, "a statement is needed", condition)
    return common(then, otherwise)


if_else = Operator("if_else", _branches, r"\begin{cases} #2 & #1 \\ #3 & \text{otherwise} \end{cases}")


def all_of(*formulas: Term) -> Term:
    """The conjunction, leaving out what is plainly true."""
    return reduce(conjunction, [formula for formula in formulas if formula is not TRUE] or [TRUE])


def any_of(*formulas: Term) -> Term:
    return reduce(disjunction, formulas or [FALSE])


def conjuncts(formula: Term) -> Iterator[Term]:
    if formula.op is conjunction:
        for part in formula.args:
            yield from conjuncts(part)
    elif formula is not TRUE:
        yield formula
