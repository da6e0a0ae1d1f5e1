"""Judgements and declarations in words and LaTeX, as the auditor understood them."""

from __future__ import annotations

from collections.abc import Iterable

from audit.claims import Claim, Declaration, Variable, symbols_of
from audit.terms import Term, describe, latex, ordered

_SIGNS = {"free": r"\in", "defined": "=", "random": r"\sim"}


def reading(claim: Claim) -> list[tuple[str, str]]:
    """Lines of words and LaTeX, from the quantifiers to the conclusion."""
    judgement = claim.judgement
    lines = [("for all", _ranges(judgement.variables))] if judgement.variables else []
    lines += [("such that" if lines else "if", latex(condition)) for condition in judgement.conditions]
    if judgement.chance:
        lines.append((f"with probability {judgement.chance.direction}", latex(judgement.chance.bound)))
    return [*lines, ("", latex(judgement.conclusion))]


def shapes(claim: Claim) -> list[tuple[str, list[str]]]:
    """Each shape in words, with the claim's symbols that have it."""
    declared = claim.judgement.context.declared
    groups: dict[str, list[str]] = {}
    for symbol in ordered(symbols_of(claim.judgement.formula)):
        named = _named(declared[symbol]) if symbol in declared else symbol
        groups.setdefault(describe(named.type), []).append(latex(named))
    return list(groups.items())


def declared(declaration: Declaration) -> str:
    text = f"{latex(_named(declaration))} {_SIGNS[declaration.kind]} {latex(declaration.body)}"
    text += rf"\quad\text{{for }}{_ranges(declaration.parameters)}" if declaration.parameters else ""
    return text + r"\text{, given the past}" * (declaration.adaptive and declaration.kind == "random")


def _named(declaration: Declaration) -> Term:
    parameters = [parameter.symbol for parameter in declaration.parameters]
    return declaration.symbol(*parameters) if parameters else declaration.symbol


def _ranges(variables: Iterable[Variable]) -> str:
    return r",\ ".join(rf"{latex(variable.symbol)} \in {latex(variable.domain)}" for variable in variables)
