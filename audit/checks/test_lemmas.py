"""One test for each check of each lemma: `pytest audit/ -k cauchy_schwarz`."""

from fractions import Fraction

import pytest

from audit.lemmas import CHECKERS, Statement, named
from audit.lemmas.checkers.algebra import Rejected
from audit.lemmas.checkers.derivation import derive
from audit.lemmas.checkers.reports import EXAMPLES, near_miss
from audit.lemmas.checkers.stress import Trial, equality_cases, stress
from audit.lemmas.library import entries, place
from audit.terms import latex, ops

ALL = list(entries())
DERIVED = [name for name, entry in entries().items() if entry.proof is not None]
TIGHT = [name for name, entry in entries().items() if entry.equality]
NEAR_MISSES = [(name, change) for name, entry in entries().items() for change in entry.near_misses]


def fail(statement: Statement, message: str) -> None:
    pytest.fail(f"{place(statement.name)}: {statement.entry.claim}\n{message}", pytrace=False)


def survives(statement: Statement, examples: int) -> Trial:
    trial = stress(statement, examples)
    if trial.witness:
        fail(statement, f"{latex(statement.conclusion)}: {trial.witness}")
    if trial.instances <= trial.inconclusive:
        fail(statement, f"only {trial.instances} instances met the hypotheses and could be decided")
    return trial


@pytest.mark.parametrize("name", DERIVED)
def test_is_derived_for_every_dimension(name: str) -> None:
    try:
        derive(named(name))
    except Rejected as rejection:
        fail(named(name), f"the derivation stops: {rejection}")


@pytest.mark.parametrize("name", ALL)
def test_survives_the_stress_test(name: str) -> None:
    statement = named(name)
    thorough = statement.axiom or statement.lemma in CHECKERS
    trial = survives(statement, EXAMPLES if thorough else EXAMPLES // 4)
    if thorough and any(d.body.op is ops.definite_matrices for d in statement.judgement.context.declarations):
        assert trial.condition == 10**30


@pytest.mark.parametrize("name", TIGHT)
def test_is_tight_in_its_equality_cases(name: str) -> None:
    for case in equality_cases(named(name)):
        survives(case, EXAMPLES // 10)


@pytest.mark.parametrize(("name", "change"), NEAR_MISSES)
def test_near_miss_is_rejected(name: str, change: str) -> None:
    miss = near_miss(named(name), change)
    if not miss.witness:
        fail(named(name), f"when {miss.change}, the stress test finds no counterexample")
    if not miss.derivation:
        fail(named(name), f"when {miss.change}, the derivation still passes, although {miss.witness}")


@pytest.mark.parametrize("name", DERIVED)
def test_derivation_fails_for_a_mutated_statement(name: str) -> None:
    """An inequality is turned round. An equation is put off by a thousandth, or by 1 if one side is a constant."""
    statement = named(name)
    relation, (left, right) = statement.conclusion.op, statement.conclusion.args
    mutant = (
        relation(left, Fraction(1001, 1000) * right if right.free else right + 1)
        if relation is ops.eq
        else relation(right, left)
    )
    with pytest.raises(Rejected):
        derive(statement.concluding(mutant))
