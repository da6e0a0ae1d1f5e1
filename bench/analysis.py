"""Analysis on a list of claims: how many true ones are proved, and how many false ones refuted.

    python bench/analysis.py [FILE…] [--perturb N] [--only TEXT]

A line of a file is `T` or `F`, context lines joined by `; `, then ` |- ` and the claim. With `--perturb`, each true
claim is changed in up to N ways, and the search checks every changed claim that the prover accepts.
"""

import argparse
import random
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from audit.claims import Claim
from audit.claims.results.proofs import Proof
from audit.proving import prove
from audit.proving.prover import prove as prove_within
from audit.reading.meaning import read_claims
from audit.stressing import stress
from audit.terms import ShapeError, Term, number, ops

_STEPS = 12_000  # for a changed claim


def listed(path: Path) -> Iterator[tuple[bool, str, list[Claim]]]:
    for line in path.read_text(encoding="utf-8").splitlines():
        if line[:2] in ("T ", "F "):
            context, claim = line[2:].split(" |- ")
            yield line[0] == "T", line, read_claims(context.replace("; ", "\n"), claim)


def variants(term: Term) -> Iterator[Term]:
    """Each way to change one number, one sign or one relation."""
    options = (
        [number(term.rational + k) for k in (1, -1, Fraction(1, 1000), Fraction(-1, 1000))] if term.is_number else []
    )
    if term.op in (ops.le, ops.lt, *ops.ORDERS):
        options += [term.op(*term.args[::-1]), (ops.little_o if term.op in ops.ORDERS else ops.lt)(*term.args)]
    if term.type.is_scalar and term.args:
        options += [-term, Fraction(999, 1000) * term, Fraction(1001, 1000) * term, *term.args[-1:]]
    yield from (option for option in options if option is not term)
    for place, operand in enumerate(term.args):
        for changed in variants(operand):
            try:
                yield term.with_args((*term.args[:place], changed, *term.args[place + 1 :]))
            except (ShapeError, AssertionError):
                continue


def perturbed(claim: Claim) -> Iterator[Claim]:
    """With a changed conclusion, a changed range or law, or a hypothesis less."""
    judgement, context = claim.judgement, claim.judgement.context
    contexts = [
        replace(context, hypotheses=tuple(h for h in context.hypotheses if h is not x)) for x in context.hypotheses
    ]
    contexts += [
        replace(context, declarations=tuple(replace(d, body=body) if d is old else d for d in context.declarations))
        for old in context.declarations
        for body in variants(old.body)
        if body.type == old.body.type and not any(x.op is ops.mul and ops.INFINITY in x.args for x in body.args)
    ]
    yield from (replace(claim, judgement=replace(judgement, context=other)) for other in contexts)
    yield from (
        replace(claim, judgement=replace(judgement, conclusion=other)) for other in variants(judgement.conclusion)
    )


def is_refuted(claim: Claim) -> bool:
    return any(stress(claim, seed=0, effort=effort).witness for effort in ("quick", "full"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=[Path(__file__).with_name("analysis_claims.txt")])
    parser.add_argument("--perturb", type=int, default=0)
    parser.add_argument("--only", default="")
    options, counts, rng = parser.parse_args(), Counter[str](), random.Random(0)
    for holds, line, links in (case for path in options.files for case in listed(path) if options.only in case[1]):
        if not options.perturb:
            proved = all(isinstance(prove(link), Proof) for link in links)
            refuted = any(stress(link, seed=0).witness if holds else is_refuted(link) for link in links)
            outcome = "WRONG" if (refuted if holds else proved) else "settled" if proved or refuted else "open"
            counts[f"{'true' if holds else 'false'}, {outcome}"] += 1
            if outcome != "settled":
                print(outcome, line, flush=True)
        changes = [changed for link in links for changed in perturbed(link)] if holds and options.perturb else []
        for changed in rng.sample(changes, min(options.perturb, len(changes))):
            proved = isinstance(prove_within(changed, steps=_STEPS), Proof)
            outcome = (
                "not proved" if not proved else "WRONG" if stress(changed, seed=0).witness else "proved, no witness"
            )
            counts[f"changed, {outcome}"] += 1
            if outcome == "WRONG":
                print(outcome, changed.judgement.conclusion, changed.judgement.context, flush=True)
    print(*(f"{count} {name}" for name, count in sorted(counts.items())), f"{time.process_time():.0f} s", sep="; ")
    return int(any("WRONG" in name for name in counts))


if __name__ == "__main__":
    raise SystemExit(main())
