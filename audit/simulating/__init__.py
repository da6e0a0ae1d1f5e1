"""Monte-Carlo: runs the process that a document defines, and tests what it claims about chance."""

import pickle
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import replace

from audit.claims import Claim
from audit.claims.results.experiments import Experiment, Picture
from audit.claims.results.searches import Witness
from audit.simulating.estimating import Estimate, Method, estimates
from audit.simulating.means import hunt_means
from audit.simulating.plotting import plot
from audit.simulating.questions import Question, opened, question_of, with_chosen_functions
from audit.simulating.rates import hunt_rate
from audit.simulating.settings import CannotSimulate, Given, regime_at, regime_for
from audit.simulating.tracing import Trace, trace_of

__all__ = ["CannotSimulate", "Estimate", "Trace", "estimate", "hunt", "pictures", "pictures_after", "trace"]


def hunt(claim: Claim, *, seed: int) -> Experiment | None:
    """Test a claim about chance where it is weakest. None if it is no such claim, or cannot be simulated."""
    judgement, remarks = with_chosen_functions(claim.judgement)
    if question := question_of(judgement):
        test = hunt_rate(question, (seed,))
        found = test.experiment() if test else None
    else:
        found = None if judgement.chance else hunt_means(*opened(judgement), (seed,))
    if found is None:
        return None
    shown = found.shown + remarks
    return replace(found, shown=shown, witness=found.witness and replace(found.witness, shown=shown))


def pictures(claims: Iterable[Claim], *, seed: int) -> list[Picture]:
    """For each bound on a probability: how often it fails against what is allowed, and its two sides over time."""
    return [
        replace(picture, claim_id=claim.id)
        for claim in claims
        for picture in pictures_after(claim, hunt(claim, seed=seed), seed)
    ]


def pictures_after(claim: Claim, result: Experiment | Witness | None, seed: int) -> list[Picture]:
    """The same for one claim, from the result of its hunt, or from the search's counterexample."""
    if not (question := question_of(with_chosen_functions(claim.judgement)[0])):
        return []
    if isinstance(result, Witness):
        return plot(question, regime_at(question.context, result), refuted=True, seed=seed)
    worst = pickle.loads(result.regime) if result and result.rate else None
    return plot(question, worst, refuted=bool(result and result.witness), seed=seed)


def _question(claim: Claim) -> Question:
    if (question := question_of(claim.judgement)) is None:
        raise CannotSimulate("this claim does not bound the probability of an event")
    return question


def estimate(
    claim: Claim,
    *,
    values: Mapping[str, Given] = {},
    size: int = 10,
    noise: str = "gaussian",
    runs: int | None = None,
    method: Method = "auto",
    seed: int = 0,
) -> Estimate:
    """How often the claim's event fails when its symbols have these values, and its finite sets this size."""
    question = _question(claim)
    regime = regime_for(question.context, values, size, noise)
    return deque(estimates(question, regime, runs=runs, method=method, seed=seed), maxlen=1).pop()


def trace(
    claim: Claim, *, values: Mapping[str, Given] = {}, size: int = 10, noise: str = "gaussian", seed: int = 0
) -> Trace:
    """One run, round by round."""
    question = _question(claim)
    return trace_of(question, regime_for(question.context, values, size, noise), seed)
