"""The files that an audit can leave behind: the HTML report, and a script for each witness."""

import asyncio
from collections.abc import Awaitable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from audit.claims import Claim
from audit.claims.results.searches import Witness
from audit.files import write_generated
from audit.verdicts import Audit, Workers, engines
from audit.verdicts.workers import EngineFault

T = TypeVar("T")
_REPORT_MARKER = '<meta name="generator" content="proof-audit'
_SCRIPT_MARKER = "# A counterexample found by proof-audit.\n"


async def _if_possible(call: Awaitable[T]) -> T | None:
    with suppress(EngineFault):
        return await call
    return None


async def html_report(audits: Sequence[Audit], workers: Workers, *, command: str, seed: int) -> str:
    from audit.lemmas import CHECKERS
    from audit.output.html import render_report

    chances = {
        audit.path: tuple(
            f.link for f in audit.findings if isinstance(f.link, Claim) and f.link.judgement.chance and f.experiment
        )
        for audit in audits
    }
    plots, evidence = await asyncio.gather(
        asyncio.gather(*(_if_possible(workers.call(engines.plots, claims, seed)) for claims in chances.values())),
        asyncio.gather(*(_if_possible(workers.call(engines.lemma_evidence, name)) for name in CHECKERS)),
    )
    pictures = {path: found or [] for path, found in zip(chances, plots, strict=True)}
    return render_report(audits, command=command, seed=seed, pictures=pictures, evidence=[e for e in evidence if e])


def write_report(path: Path, audits: Sequence[Audit], workers: Workers, *, command: str, seed: int) -> None:
    write_generated(path, lambda: workers.run(html_report(audits, workers, command=command, seed=seed)), _REPORT_MARKER)


def write_scripts(folder: Path, audits: Sequence[Audit]) -> None:
    """One stand-alone script for each witness that can be replayed."""
    from audit.stressing import script

    def write(document: Path, claim: Claim, witness: Witness) -> None:
        name = f"{document.stem}-line-{claim.span.line}-{claim.id}.py"
        write_generated(folder / name, lambda: _SCRIPT_MARKER + script(claim, witness), _SCRIPT_MARKER)

    for audit in audits:
        for finding in audit.findings:
            if isinstance(finding.link, Claim) and finding.witness and finding.witness.stored:
                write(Path(audit.path), finding.link, finding.witness)
