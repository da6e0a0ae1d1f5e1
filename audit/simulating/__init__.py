"""Monte-Carlo: runs the process that a document defines, and tests what it claims about chance."""

from collections import deque
from collections.abc import Mapping
from dataclasses import replace

from audit.claims import Claim
from audit.claims.results.experiments import Experiment
from audit.simulating.estimating import Estimate, Method, estimates
from audit.simulating.means import hunt_means
from audit.simulating.plotting import pictures
from audit.simulating.questions import Question, opened, question_of, with_chosen_functions
from audit.simulating.rates import hunt_rate
from audit.simulating.settings import CannotSimulate, Given, regime_for
from audit.simulating.tracing import Trace, trace_of

__all__ = ["CannotSimulate", "Estimate", "Trace", "estimate", "hunt", "pictures", "trace"]


def hunt(claim: Claim, *, seed: int) -> Experiment | None:
    """Test a claim about chance where it is weakest. None if it is no such claim, or cannot be simulated."""
    judgement, remarks = with_chosen_functions(claim.judgement)
    if question := question_of(judgement):
        found = hunt_rate(question, (seed,))
    else:
        found = None if judgement.chance else hunt_means(*opened(judgement), (seed,))
    if found is None:
        return None
    shown = found.shown + remarks
    return replace(found, shown=shown, witness=found.witness and replace(found.witness, shown=shown))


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
