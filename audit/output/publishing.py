"""The files that an audit can leave behind: the HTML report, and a script for each witness."""

import asyncio
from collections.abc import Awaitable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from audit.claims import Claim, Judgement
from audit.claims.results.experiments import Experiment, Picture
from audit.claims.results.searches import Witness
from audit.files import write_generated
from audit.verdicts import Audit, Finding, Workers, engines
from audit.verdicts.workers import EngineFault

T = TypeVar("T")
_MOST_PLOTTED = 4  # claims of one document
_REPORT_MARKER = '<meta name="generator" content="proof-audit'
_SCRIPT_MARKER = "# A counterexample found by proof-audit.\n"


async def _if_possible(call: Awaitable[T]) -> T | None:
    with suppress(EngineFault):
        return await call
    return None


def plots_after(claim: Claim, result: Experiment | Witness | None, seed: int) -> list[Picture]:
    from audit.simulating import pictures_after

    return pictures_after(claim, result, seed)


def _bounds_a_probability(finding: Finding, judgement: Judgement) -> bool:
    """A claim that the search refutes is never hunted."""
    return bool(finding.experiment.regime if finding.experiment else finding.witness and judgement.chance)


async def _pictures(audit: Audit, workers: Workers, seed: int) -> list[Picture]:
    """One call for each claim, with nothing in it that an edit elsewhere would change."""

    async def of(finding: Finding, judgement: Judgement) -> list[Picture]:
        bare = Claim("", replace(judgement, events=()))
        return await _if_possible(workers.call(plots_after, bare, finding.experiment or finding.witness, seed)) or []

    claims = [(finding, finding.link.judgement) for finding in audit.findings if isinstance(finding.link, Claim)]
    refuted_first = sorted(claims, key=lambda pair: not pair[0].witness)
    chosen = [pair for pair in refuted_first if _bounds_a_probability(*pair)][:_MOST_PLOTTED]
    owners: dict[Picture, str] = {}  # a proof often states one event twice
    for (finding, _), pictures in zip(chosen, await asyncio.gather(*(of(*pair) for pair in chosen)), strict=True):
        owners |= {picture: finding.id for picture in pictures if picture not in owners}
    return [replace(picture, claim_id=owner) for picture, owner in owners.items()]


async def html_report(audits: Sequence[Audit], workers: Workers, *, command: str, seed: int) -> str:
    from audit.lemmas import CHECKERS
    from audit.output.html import render_report

    plots, evidence = await asyncio.gather(
        asyncio.gather(*(_pictures(audit, workers, seed) for audit in audits)),
        asyncio.gather(*(_if_possible(workers.call(engines.lemma_evidence, name)) for name in CHECKERS)),
    )
    pictures = {audit.path: found for audit, found in zip(audits, plots, strict=True)}
    checkers = list(filter(None, evidence))
    return render_report(audits, command=command, seed=seed, pictures=pictures, evidence=checkers, store=workers.cache)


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
