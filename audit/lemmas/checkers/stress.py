"""The stress test: Hypothesis draws exact instances, and mpmath evaluates the gap between the two sides.

The allowance for rounding is not a constant. Where the computed gap is not positive, Arb encloses the true gap at the
same exact inputs, and the allowance is the distance from the computed gap to the far end of that enclosure: a proved
bound on the error of that one evaluation. A gap that stays negative with it added is a real violation.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import hypothesis
from flint import arb
from hypothesis import strategies as st

from audit.lemmas.checkers.instances import Instance
from audit.lemmas.statement import Statement, is_property
from audit.terms import Term, latex, ops
from audit.terms.evaluation import Balls, Evaluator, Precise, Undecided, Undefined

DIGITS = 150  # a root halves the digits that are right, and a condition number of 1e30 costs 30
SIGNIFICANT = 50  # an instance counts only if its allowance is below this many digits of its sides


@dataclass
class Trial:
    """What one stress test met."""

    instances: int = 0
    degenerate: int = 0
    inconclusive: int = 0  # further instances, whose allowance was too large to say anything
    condition: Fraction = Fraction(1)
    witness: str | None = None


class _Violation(Exception):
    """Ends the search."""


def stress(statement: Statement, examples: int, seed: int = 0) -> Trial:
    """Try instances that meet the hypotheses, up to the first that breaks the conclusion or leaves it undefined."""
    trial = Trial()

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=examples,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(st.data())
    def attempt(data: Any) -> None:
        _try(statement, Instance(statement, data.draw), trial)

    try:
        attempt()
    except _Violation as violation:
        trial.witness = violation.args[0]
    return trial


def equality_cases(statement: Statement) -> list[Statement]:
    """The statement at each of its equality cases, as an equation."""
    instances = [statement.instance(statement.notation, bindings) for bindings in statement.entry.equality]
    return [
        replace(statement, hypotheses=case.hypotheses).concluding(ops.eq(*case.conclusion.args)) for case in instances
    ]


def _try(statement: Statement, instance: Instance, trial: Trial) -> None:
    certain = instance.evaluator(Balls(DIGITS * 5))
    try:  # on the boundary of a hypothesis, balls leave it undecided; such an instance counts
        hypothesis.assume(all(certain.value(h).item() > 0 for h in statement.hypotheses if not is_property(h)))
    except (Undecided, Undefined):
        hypothesis.reject()
    try:
        fault = _fault(statement.conclusion, instance.evaluator(Precise(DIGITS)), certain)
    except Undecided:
        trial.inconclusive += 1
        return
    trial.instances += 1
    trial.degenerate += instance.degenerate
    trial.condition = max(trial.condition, instance.condition)
    if fault:
        raise _Violation(f"{fault} at {instance}")


def _largest_entry(term: Term, evaluator: Evaluator) -> Any:
    entries = evaluator.value(term).reshape(-1, 1)
    with evaluator.numbers.active():
        return evaluator.numbers.largest(abs(entries)).item()


def _gap(relation: Term, evaluator: Evaluator) -> Any:
    """A number that is negative exactly where the relation fails. A strict one also fails at 0."""
    difference = relation.args[1] - relation.args[0]
    if relation.op is not ops.eq:
        return evaluator.value(difference if difference.type.is_scalar else ops.lambda_min(difference)).item()
    with evaluator.numbers.active():
        return -_largest_entry(difference, evaluator)


def _fault(relation: Term, precise: Evaluator, certain: Evaluator) -> str | None:
    try:
        computed = _gap(relation, precise)
    except (Undefined, ZeroDivisionError):  # perhaps through rounding, as with the root of a difference that is 0
        computed = None
    if computed is not None and computed > 0:
        return None
    try:
        enclosure, scale = _gap(relation, certain), sum(_largest_entry(side, certain) for side in relation.args)
    except Undefined as error:
        return f"{latex(error.term)} is undefined"
    with certain.numbers.active():
        estimate = arb(enclosure).mid() if computed is None else arb(computed)
        allowance = (enclosure - estimate).abs_upper()
        highest = estimate + allowance
        if highest < 0 or (relation.op in (ops.lt, ops.loewner_lt) and enclosure <= 0):
            return f"it fails by {abs(estimate).str(3, radius=False)}"
        if not allowance * 10**SIGNIFICANT <= 1 + scale:
            raise Undecided("the sign of the gap")
    return None
