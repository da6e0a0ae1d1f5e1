"""A theorem's derivation as a few lines for a reader."""

from audit import lemmas
from audit.claims.results.proofs import Proof, Step
from audit.proving.kernel import Theorem
from audit.proving.trusted import TRUSTED
from audit.terms import latex

_MOST_LINES = 12


def _names(theorem: Theorem, kind: str) -> tuple[str, ...]:
    return tuple(sorted(ground.name for ground in theorem.grounds if ground.kind == kind))


def describe(theorem: Theorem) -> Proof:
    steps: dict[Step, None] = {}
    seen: set[Theorem] = set()

    def visit(part: Theorem) -> None:
        if part in seen:
            return
        seen.add(part)
        for parent in part.parents:
            visit(parent)
        if part.reason:
            steps[Step(part.reason, latex(part.formula))] = None

    visit(theorem)
    used = _names(theorem, "lemma")
    axioms = sorted({axiom for name in used for axiom in lemmas.named(name).rests_on})
    trusted = (*(name for name in TRUSTED if name in _names(theorem, "trusted")), *axioms)
    return Proof(tuple(steps)[-_MOST_LINES:], _names(theorem, "premise"), _names(theorem, "event"), used, trusted)
