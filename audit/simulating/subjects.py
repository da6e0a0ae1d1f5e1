"""What `simulate` measures in a document: each claim about a probability, or one event of the user's."""

import math
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace

from audit.claims import Context, Span
from audit.reading import Document
from audit.simulating.estimating import Estimate, Method, estimates
from audit.simulating.questions import Question, ask, has_draws, question_of
from audit.simulating.regimes import Regime
from audit.simulating.settings import CannotSimulate, Given, bare, regime_for, settable
from audit.simulating.tracing import Trace, trace_of
from audit.terms import ops


@dataclass(frozen=True, eq=False)
class Subject:
    span: Span
    latex: str
    question: Question
    regime: Regime

    @property
    def heading(self) -> tuple[Span, str, tuple[tuple[str, str], ...]]:
        """Where the claim stands, its formula, and the values of its symbols."""
        return self.span, self.latex, self.regime.shown()

    def estimates(self, runs: int | None, method: Method, seed: int, executor: Executor | None) -> Iterator[Estimate]:
        return estimates(self.question, self.regime, runs=runs, method=method, seed=seed, executor=executor)

    def trace(self, seed: int) -> Trace:
        return trace_of(self.question, self.regime, seed)


def subjects(
    document: Document, event: str | None, values: Mapping[str, Given | str], size: int, noise: str
) -> list[Subject]:
    """A value may be a formula, as LaTeX, in other symbols."""
    asked = [(c.span, c.latex, question) for c in document.claims if (question := question_of(c.judgement))]
    contexts = [claim.judgement.context for claim in document.claims]
    if event is not None:
        asked = [(Span(document.path, 1, 1), event, _event(document, event, [question for *_, question in asked]))]
    if not asked:
        raise CannotSimulate("no claim here bounds a probability", "Name an event to estimate with --event LATEX.")
    names = {name for context in (*contexts, *(q.context for *_, q in asked)) for name in settable(context)}
    if unknown := [name for name in values if bare(name) not in names]:
        raise CannotSimulate(f"there is no free symbol {unknown[0]}", f"--set takes {', '.join(sorted(names))}.")
    given = {name: value for name, value in values.items() if not isinstance(value, str)}
    for name, formula in values.items():
        if isinstance(formula, str):
            given |= _worked_out(name, formula, document, [question.context for *_, question in asked], given)
    return [Subject(*each, regime_for(each[2].context, given, size, noise)) for each in asked]


def _worked_out(
    name: str, formula: str, document: Document, contexts: list[Context], given: Mapping[str, Given]
) -> dict[str, Given]:
    """The formula's value under the name, and the values of the numbers in it, which must then stay as they are."""
    match document.judge(rf"0 \le {formula}"):
        case [judgement] if judgement.conclusion.op is ops.le and not judgement.variables:
            term = judgement.conclusion.args[1]
        case _:
            raise CannotSimulate(f"{formula} is not one number", "Give a value as in delta=0.05 or delta=1/T.")
    context = next((c for c in contexts if term.free <= c.declared.keys()), judgement.context)
    used = [d.symbol for d in context.declarations if d.kind != "defined" and d.symbol in context.reach(term.free)]
    if context.is_random(term) or not all(x.type.is_scalar and bare(x.name) != bare(name) for x in used):
        raise CannotSimulate(f"{name} cannot be set to {formula}", "Use only other numbers, and none that is random.")
    built = regime_for(context, given, 1, "gaussian").instances()
    if not math.isfinite(value := built.value(term).item()):
        raise CannotSimulate(f"{formula} has no value here", "Choose other values with --set.")
    unset = (x for x in used if bare(x.name) not in map(bare, given))
    return {x.name: built.value(x).item() for x in unset} | {name: value}


def _event(document: Document, latex: str, claimed: list[Question]) -> Question:
    """Its failure is set against what the document's claims allow, if they all allow the same."""
    judgements = document.judge(latex)
    if not judgements:
        raise CannotSimulate("--event has no relation", r"Give one such as 'X_t \le 1'.")
    if len(judgements) == 1 and (question := question_of(judgements[0])):
        return question
    contexts = [judgement.context for judgement in judgements]
    context = Context(
        tuple(dict.fromkeys(d for context in contexts for d in context.declarations)),
        tuple(dict.fromkeys(h for context in contexts for h in context.hypotheses)),
    )
    question = ask(context, ops.all_of(*(judgement.formula for judgement in judgements)), False, None)
    if not has_draws(question.context, question.formula):
        raise CannotSimulate("nothing in --event is random", "`proof-audit check` tests such a relation.")
    allowed = {
        other.allowed for other in claimed if other.allowed and other.allowed.free <= set(question.context.declared)
    }
    return replace(question, allowed=allowed.pop()) if len(allowed) == 1 else question
