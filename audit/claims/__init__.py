"""Contexts, judgements and claims: what reading makes and the engines take."""

from audit.claims.contexts import Context, Declaration, Hypothesis, Variable, for_all, symbols_of
from audit.claims.judgements import Assumed, Chance, Claim, Event, Judgement, Unread
from audit.claims.positions import NOWHERE, InputError, Span

__all__ = [
    "NOWHERE", "Assumed", "Chance", "Claim", "Context", "Declaration", "Event", "Hypothesis", "InputError", "Judgement",
    "Span", "Unread", "Variable", "for_all", "symbols_of",
]  # fmt: skip
