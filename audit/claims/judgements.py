"""What reading makes and the engines take: judgements, events, and the claims of a document."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal

from audit.claims.contexts import Context, Variable, for_all
from audit.claims.positions import NOWHERE, Span
from audit.terms import Term, ops


@cache
def _formula(variables: tuple[Variable, ...], conditions: tuple[Term, ...], conclusion: Term) -> Term:
    return for_all(variables, ops.implies(ops.all_of(*conditions), conclusion) if conditions else conclusion)


@dataclass(frozen=True)
class Chance:
    """ "With probability at least (or at most) `bound`"."""

    bound: Term
    direction: Literal["at least", "at most"] = "at least"


@dataclass(frozen=True)
class Judgement:
    """For all that the context admits and all values of the variables that meet the conditions, the conclusion holds.

    With a `chance`, it holds with that probability for each value of the variables; "for all t simultaneously" is a
    quantifier inside the conclusion. Without one, it holds on every outcome in which all the `events` hold.
    """

    context: Context
    conclusion: Term
    variables: tuple[Variable, ...] = ()
    conditions: tuple[Term, ...] = ()
    chance: Chance | None = None
    events: tuple[Event, ...] = ()

    @property
    def formula(self) -> Term:
        """Variables, conditions and conclusion as one formula."""
        return _formula(self.variables, self.conditions, self.conclusion)

    def trimmed(self) -> Judgement:
        """The same judgement in only the part of the context that bears on it."""
        terms = [self.formula, *([self.chance.bound] if self.chance else [])]
        events = self.events if self.context.is_random(self.formula) else ()
        terms += [term for event in events for term in (event.formula, event.failure)]
        return replace(self, context=self.context.about(*terms), events=events)


@dataclass(frozen=True)
class Event:
    """What an earlier claim says holds except with probability `failure`, for each value of the variables."""

    claim: str  # that claim's id
    conclusion: Term
    failure: Term
    variables: tuple[Variable, ...] = ()
    conditions: tuple[Term, ...] = ()

    @property
    def formula(self) -> Term:
        """The event for all values of the variables at once."""
        return _formula(self.variables, self.conditions, self.conclusion)


@dataclass(frozen=True)
class Claim:
    """One link of a chain. Fields that do not count in comparisons must not sway an engine: they are not cache keys."""

    id: str  # unique in its document, and unchanged by edits elsewhere
    judgement: Judgement
    mirrored: bool = False  # written with ≥, > or ⪰, so the author's left side is the relation's second operand
    cited: str | None = None  # the source
    refuted: bool = False  # of a premise, when the prover is asked what follows from it
    span: Span = field(default=NOWHERE, compare=False)
    latex: str = field(default="", compare=False)
    skipped: str | None = field(default=None, compare=False)  # the reason
    expected: str | None = field(default=None, compare=False)  # a failing verdict that the author expects
    theorem: str | None = field(default=None, compare=False)  # the name of the theorem that it states or helps prove
    headline: bool = field(default=False, compare=False)  # it is in that theorem's statement
    rivals: tuple[Judgement, ...] = field(default=(), compare=False)  # other readings; `doubt` asks which is meant
    doubt: str | None = field(default=None, compare=False)  # if it fails, this question is asked in place of `refuted`
    # readings under more that the text may still assume, each with the question to ask if it holds there
    narrower: tuple[tuple[Judgement, str], ...] = field(default=(), compare=False)
    by_contradiction: bool = field(default=False, compare=False)  # under a supposition that the text goes on to refute

    def renamed(self, rename: Callable[[str], str]) -> Claim:
        """With another id for itself and for the claims whose events it may rely on."""
        events = tuple(replace(event, claim=rename(event.claim)) for event in self.judgement.events)
        return replace(self, id=rename(self.id), judgement=replace(self.judgement, events=events))


@dataclass(frozen=True)
class Unread:
    """A formula that should have been a claim, with the question that would settle it."""

    id: str
    span: Span
    latex: str
    cause: str
    fix: str = ""
    ill_shaped: bool = False  # every symbol is declared and the shapes do not fit, which refutes it
    skipped: str | None = None
    expected: str | None = None
    theorem: str | None = None
    headline: bool = False


@dataclass(frozen=True)
class Assumed:
    """A formula that was taken as given, not checked."""

    span: Span
    latex: str
    role: str  # "hypothesis", "definition" or "condition"
