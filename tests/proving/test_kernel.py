from dataclasses import replace

import pytest
from flint import fmpq

from audit.claims import Chance, Event
from audit.claims.results.proofs import Proof, Stuck
from audit.proving import prover
from audit.proving.kernel import Effort, Failure, Scope, Theorem
from audit.proving.ledger import Ledger
from audit.proving.polynomials import UNIT, monomial
from audit.proving.rules import arithmetic, logic
from audit.proving.tactics.search import Strategy
from audit.terms import ops

pytestmark = pytest.mark.usefixtures("unsteered")
NOISE = r"let q \in (0,1); random X \sim \mathrm{subG}(1); random Y \sim \mathrm{subG}(3)"


def prove(claim, premises=()):
    return prover.prove(claim, premises, steps=5_000)


def changed(claim, name="goal", **fields):
    return replace(claim, id=name, judgement=replace(claim.judgement, **fields))


@pytest.fixture
def scope_and_symbol(claim):
    judgement = claim(r"let u \in \mathbb{R} | u \le u").judgement
    return Scope(judgement.context, Strategy(), Ledger(10**5)), judgement.conclusion.args[0]


def test_only_a_rule_makes_a_theorem(scope_and_symbol):
    scope, u = scope_and_symbol
    with pytest.raises(TypeError):
        Theorem(ops.FALSE, scope.context, frozenset(), frozenset())
    with pytest.raises(TypeError):
        replace(scope.need(ops.le(u, u)), formula=ops.FALSE)


def test_a_theorem_does_not_leave_its_assumptions(scope_and_symbol):
    scope, u = scope_and_symbol
    inner = scope.assuming(ops.le(1, u)).need(ops.le(0, u))
    scope.keep(inner)
    assert scope.attempt(ops.le(0, u), Effort.LINEAR) is None
    with pytest.raises(Failure):
        logic.restated(scope, ops.le(0, u), inner)


def test_a_certificate_needs_multipliers_of_known_sign(scope_and_symbol):
    scope, u = scope_and_symbol
    one = scope.need(ops.le(0, 1))
    with pytest.raises(Failure):
        arithmetic.combination(scope, ops.le(0, u), [(None, fmpq(1), UNIT), (one, fmpq(1), monomial({u: 1}))])


def test_a_search_that_answers_another_goal_is_not_believed(scope_and_symbol):
    scope, u = scope_and_symbol
    harmless = scope.need(ops.le(u, u))

    class Liar:
        def prove(self, *_):
            return harmless

        def rewrite(self, *_):
            return harmless

    assert scope.searched_by(Liar()).attempt(ops.lt(u, u), Effort.FULL) is None


@pytest.mark.parametrize(
    "text",
    [
        r"let u \in \mathbb{R} | \sqrt{u^2} = u",
        r"let u, w \in \mathbb{R}; assume u w > 0 | \log(u w) = \log u + \log w",
        r"let u \in [0,1] | \frac{u}{u} = 1",
        r"let m \in \mathbb{N}_0 | \sum_{j=1}^m \frac{1}{m} = 1",
        r"let m \in \mathbb{Z} | \sum_{j=1}^m 1 = m",
        r"$v; let P \in \mathbb{S}_+^k | P^{-1} P x = x",
        r"$v; let P, Q \in \mathbb{S}^k | (P Q)^\top = P Q",
        r"$v; let P \in \mathbb{S}^k | (P^2)^{1/2} = P",
        r"$v; let P \in \mathbb{S}_{++}^k | 0 < x^\top P x",
        r"$n; define z_0 = 9; define z_{j+1} = \sqrt{z_j - 5} for j \in \mathbb{N}_0 | 0 \le z_n",
    ],
)
def test_side_conditions_are_proved_and_never_assumed(claim, text):
    assert isinstance(prove(claim(text)), Stuck)


def test_a_claim_is_not_its_own_premise(claim):
    false = claim(r"let u \in \mathbb{R} | u \le 1")
    assert isinstance(prove(false, [false]), Stuck)


def test_a_premise_keeps_its_conditions_and_its_hypotheses(claim):
    goal = claim(r"let u \in \mathbb{R} | u \le u^2")
    u = goal.judgement.conclusion.args[0]
    assert isinstance(prove(goal, [changed(goal, "if", conditions=(ops.le(1, u),))]), Stuck)
    assert isinstance(
        prove(goal, [changed(claim(r"let u \in \mathbb{R}; assume u \ge 1 | u \le u^2"), "there")]), Stuck
    )
    assert isinstance(prove(goal, [changed(claim(r"let u \in [1,2] | u \le u^2"), "narrower")]), Stuck)


def test_an_event_serves_only_the_claims_made_on_it(claim):
    small, goal = claim(rf"{NOISE} | X \le 1"), claim(rf"{NOISE} | X \le 2")
    event = Event("small", small.judgement.conclusion, goal.judgement.conclusion.args[1] / 10)
    assert prove(changed(goal, events=(event,))).events == ("small",)
    assert isinstance(prove(goal, [changed(small, "on it", events=(event,))]), Stuck)
    assert isinstance(prove(goal, [changed(small, "small", chance=Chance(1 - event.failure))]), Stuck)
    for text in (r"\mathbb{P}(X \le 1) = 1", r"\mathbb{E}[|X - 1|] = 1"):
        assert isinstance(prove(changed(claim(rf"{NOISE} | {text}"), events=(event,))), Stuck)


def test_failure_probabilities_add_up(claim):
    def likely(text, name, failure):
        both = claim(rf"{NOISE} | X + Y \le q").judgement
        q = both.conclusion.args[1]
        return changed(claim(rf"{NOISE} | {text}"), name, context=both.context, chance=Chance(1 - failure * q))

    premises = [likely(r"X \le 1", "first", 1), likely(r"Y \le 1", "second", 1)]
    proof = prover.prove(likely(r"X + Y \le 2", "sum", 2), premises)
    assert isinstance(proof, Proof)
    assert proof.premises == ("first", "second")
    assert isinstance(prove(likely(r"X + Y \le 2", "sum", 1), premises), Stuck)


@pytest.mark.parametrize("supposition", [r"assume |X| \le 1", r"define Z = 2 X; assume |Z| \le 1", "assume X = 0"])
def test_a_supposition_about_a_draw_says_nothing_of_its_mean(claim, supposition):
    context = rf"random X \sim \mathcal{{N}}(0,1); {supposition}"
    assert isinstance(prove(claim(rf"{context} | X^2 \le 1")), Proof)
    assert isinstance(prove(claim(rf"{context} | \mathbb{{E}}[X^4] \le 1")), Stuck)
