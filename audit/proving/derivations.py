"""What a reader is told: a derivation in a few lines, or where the search stopped."""

from collections.abc import Iterator

from audit import lemmas
from audit.claims import Judgement
from audit.claims.results.proofs import Proof, Step, Stuck
from audit.proving.kernel import Scope, Theorem
from audit.proving.rules.logic import RELATIONS
from audit.proving.rules.signs import sign_claimed
from audit.proving.tactics.linear import ABOVE, Problem
from audit.proving.tactics.worlds import seems_false
from audit.proving.trusted import TRUSTED
from audit.terms import Term, latex, ops

_MOST_LINES = 12
_TRIVIAL = 9  # nodes in a side condition that a reader takes for granted


def _names(theorem: Theorem, kind: str) -> tuple[str, ...]:
    return tuple(sorted(ground.name for ground in theorem.grounds if ground.kind == kind))


def _is_routine(theorem: Theorem) -> bool:
    """A sign, a range or a definedness that owes nothing to a premise or a lemma."""
    formula = theorem.formula
    if any(ground.kind in ("premise", "event") for ground in theorem.grounds) or theorem.cites:
        return formula.op is ops.is_defined
    return formula.size < _TRIVIAL or formula.op in (ops.is_defined, ops.ne, ops.member) or bool(sign_claimed(formula))


def _step(theorem: Theorem) -> Step:
    formula = latex(theorem.formula)
    match theorem.cites:
        case ("lemma", name):
            return Step(f"by {lemmas.named(name).title}", formula)
        case (kind, name):
            return Step("by an earlier step" if kind == "premise" else "on the event", formula, (name,))
    return Step(theorem.reason, formula)


def _lines(theorem: Theorem, seen: set[Theorem]) -> Iterator[Theorem]:
    """The theorems worth a line, each after those that it follows from."""
    seen.add(theorem)
    for parent in theorem.parents:
        if parent not in seen and not _is_routine(parent):
            yield from _lines(parent, seen)
    if theorem.cites or (
        theorem.reason and not (theorem.reason == "it follows that" and sign_claimed(theorem.formula))
    ):
        yield theorem


def describe(theorem: Theorem) -> Proof:
    lines = list({line.formula: line for line in reversed([*_lines(theorem, set())])}.values())[::-1]
    while len(lines) > _MOST_LINES and (plain := [line for line in lines[:-1] if not line.cites]):
        lines.remove(plain[0])
    used = _names(theorem, "lemma")
    shown = {line.cites.name for line in lines if line.cites}
    titles = dict.fromkeys(lemmas.named(name).title for name in used if name not in shown)
    steps = [Step(f"with {' and '.join(titles)}, to simplify or to show that the terms exist")] if titles else []
    steps += map(_step, lines)
    if not lines or lines[-1].formula is not theorem.formula:
        steps.append(Step("and so" if lines else "by the signs and ranges of the terms", latex(theorem.formula)))
    axioms = sorted({axiom for name in used for axiom in lemmas.named(name).rests_on})
    trusted = (*(name for name in TRUSTED if name in _names(theorem, "trusted")), *axioms)
    return Proof(tuple(steps), _names(theorem, "premise"), _names(theorem, "event"), used, trusted)


def what_is_missing(scope: Scope, goal: Term, judgement: Judgement) -> Stuck:
    if judgement.chance:
        return Stuck("It was not shown to follow from events whose failure probabilities add up to what it allows.")
    if goal.op in RELATIONS and seems_false(scope, goal):
        return Stuck("It fails on a numerical instance on which the hypotheses and the earlier steps hold.")
    problem: Problem | None = scope.shared.get((Problem, goal))
    if problem is None or not any(want.distance == 0 for want in problem.wants.values()):
        return Stuck(f"No rule or lemma gives ${latex(goal)}$.")
    wants = [want for want in problem.wants.values() if want.distance == 0]
    bounded = {
        (key, c > 0) for row in problem.rows if row.distance and row.fact.formula for key, c in row.polynomial.items()
    }
    open_ = [want for want in wants if (want.key, want.sign > 0) not in bounded] or wants
    want = max(open_, key=lambda want: want.key.term.size)
    side = "an upper" if want.sign == ABOVE else "a lower"
    return Stuck(f"It needs {side} bound on ${latex(want.key.term)}$ that the known facts and lemmas did not give.")
