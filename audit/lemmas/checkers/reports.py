"""Runs a lemma's checks, and keeps what they found as plain data."""

import math
from dataclasses import dataclass

from audit.lemmas.library import entries, named
from audit.lemmas.statement import Statement

TRUSTED = (
    "SymPy's arithmetic and differentiation of rational functions, in commuting and non-commuting symbols",
    "the definitions of sums, products, powers, roots, transposes, traces and inverses, and the laws of exp",
    "the spectral theorem",
    "det AB = det A det B, and the determinant of a block-triangular matrix",
    "induction, and the mean value theorem",
    "Z3's procedure for real polynomials, for the last step of lemmas other than the six",
)
EXAMPLES = 40
NEAR_MISS_EXAMPLES = 2000  # the search ends at the first counterexample


@dataclass(frozen=True)
class NearMiss:
    """A statement one edit away from a lemma. Each of the last two fields is empty if that check let it through."""

    change: str
    context: tuple[str, ...]
    claim: str
    derivation: str  # why the lemma's hints fail on it
    witness: str


@dataclass(frozen=True)
class Form:
    name: str
    context: tuple[str, ...]
    claim: str
    derivation: tuple[tuple[str, str], ...]  # words, then LaTeX
    rests_on: tuple[str, ...]
    stress: str
    near_misses: tuple[NearMiss, ...]
    passed: bool


@dataclass(frozen=True)
class Evidence:
    name: str
    title: str
    source: str
    forms: tuple[Form, ...]


def evidence(lemma: str) -> Evidence:
    """All the checks of one lemma file, run now."""
    forms = [named(name) for name in entries() if name.startswith(f"{lemma}.")]
    return Evidence(lemma, forms[0].title, forms[0].entry.source, tuple(map(_form, forms)))


def near_miss(statement: Statement, change: str) -> NearMiss:
    from audit.lemmas.checkers.stress import stress

    edited = Statement.read(statement.name, statement.entry.edited(change))
    old, new = (part.strip() for part in change.split("=>"))
    words = f"{old} becomes {new}" if new else f"{old} is dropped"
    witness = stress(edited, NEAR_MISS_EXAMPLES).witness or ""
    return NearMiss(words, _lines(edited), edited.entry.claim, _derived(edited)[1], witness)


def _derived(statement: Statement) -> tuple[tuple[tuple[str, str], ...], str]:
    """The steps, or why there are none."""
    from audit.lemmas.checkers.algebra import Rejected
    from audit.lemmas.checkers.derivation import derive

    try:
        return tuple(derive(statement).steps), ""
    except Rejected as rejection:
        return (), str(rejection)


def _lines(statement: Statement) -> tuple[str, ...]:
    return tuple(filter(None, statement.entry.context.splitlines()))


def _form(statement: Statement) -> Form:
    from audit.lemmas.checkers.stress import DIGITS, equality_cases, stress

    steps, rejection = _derived(statement)
    trial = stress(statement, EXAMPLES)
    tight = [stress(case, EXAMPLES // 4) for case in equality_cases(statement)]
    misses = tuple(near_miss(statement, change) for change in statement.entry.near_misses)
    witness = next((t.witness for t in (trial, *tight) if t.witness), None)
    summary = f"{trial.instances} instances at {DIGITS} digits, {trial.degenerate} of them degenerate"
    if trial.condition > 1:
        summary += f", condition numbers up to 1e{round(math.log10(trial.condition))}"
    if tight:
        summary += f"; equality holds at {sum(t.instances for t in tight)} more"
    passed = not rejection and not witness and all(miss.derivation and miss.witness for miss in misses)
    return Form(
        statement.name,
        _lines(statement),
        statement.entry.claim,
        steps,
        statement.rests_on,
        witness or summary,
        misses,
        passed,
    )
