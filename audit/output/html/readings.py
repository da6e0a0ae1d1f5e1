"""Judgements and declarations in words and LaTeX, as the auditor understood them."""

from __future__ import annotations

import re
from collections.abc import Iterable

from audit.claims import Claim, Declaration, Variable, symbols_of
from audit.terms import Term, describe, latex, ops, ordered

_SIGNS = {"free": r"\in", "defined": "=", "random": r"\sim"}
_SETS = {
    ops.NATURALS: r"\mathbb{N}",
    ops.NATURALS_0: r"\mathbb{N}_0",
    ops.INTEGERS: r"\mathbb{Z}",
    ops.REALS: r"\mathbb{R}",
}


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
    sign = ":" if declaration.body.op is ops.functions else _SIGNS[declaration.kind]
    text = f"{latex(_named(declaration))} {sign} {_set(declaration.body)}"
    text += rf"\quad\text{{for }}{_ranges(declaration.parameters)}" if declaration.parameters else ""
    return text + r"\text{, given the past}" * (declaration.adaptive and declaration.kind == "random")


def ranges(declarations: Iterable[Declaration]) -> list[str]:
    """The free symbols, with those that run over the same set together."""
    free = [declaration for declaration in declarations if declaration.kind == "free"]
    names: dict[Term, list[str]] = {}
    for declaration in free:
        if not declaration.parameters:
            names.setdefault(declaration.body, []).append(declaration.symbol.name)
    signs = {domain: ":" if domain.op is ops.functions else r"\in" for domain in names}
    together = [f"{', '.join(symbols)} {signs[domain]} {_set(domain)}" for domain, symbols in names.items()]
    return together + [declared(declaration) for declaration in free if declaration.parameters]


def rounded(shown: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Values to six digits, for where they are no certificate."""
    return [(name, re.sub(r"\d*\.\d{7,}", lambda long: f"{float(long[0]):.6g}", value)) for name, value in shown]


def _set(term: Term) -> str:
    if term.op is ops.functions:
        return r" \to ".join(map(_set, term.args))
    return _SETS.get(term) or latex(term)


def _named(declaration: Declaration) -> Term:
    parameters = [parameter.symbol for parameter in declaration.parameters]
    return declaration.symbol(*parameters) if parameters else declaration.symbol


def _ranges(variables: Iterable[Variable]) -> str:
    return r",\ ".join(rf"{latex(variable.symbol)} \in {_set(variable.domain)}" for variable in variables)
