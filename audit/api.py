"""The Python interface: `audit.check` for files, and `audit.check_claim` for one claim with its context."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any, Literal

from audit.output import terminal
from audit.output.publishing import html_report, write_report
from audit.output.records import check_record
from audit.reading import Document
from audit.settings import Settings, load_settings
from audit.verdicts import Audit, Finding, Verdict, Workers, audit_documents, read_all, read_one

_WORST_FIRST: tuple[Verdict, ...] = ("refuted", "unsupported", "unread", "skipped", "tested", "cited", "proved")
_COMMAND = "audit.check(…) in Python"


@dataclass(frozen=True, repr=False)
class Result:
    """Iterating gives a Finding for each link. It prints as the terminal does, and a notebook shows the report."""

    audits: tuple[Audit, ...]
    settings: Settings

    def __iter__(self) -> Iterator[Finding]:
        return (finding for audit in self.audits for finding in audit.findings)

    def __bool__(self) -> bool:
        return self.passed

    @property
    def passed(self) -> bool:
        return all(audit.passed for audit in self.audits)

    @property
    def verdict(self) -> Verdict:
        """The weakest verdict of any link; a document that could not be read counts as `unread`."""
        found: list[Verdict] = ["unread" for audit in self.audits if audit.error]
        return min([*found, *(finding.verdict for finding in self)], key=_WORST_FIRST.index)

    def to_json(self) -> dict[str, Any]:
        """What `proof-audit check --json` prints."""
        return check_record(self.audits)

    def write_html(self, path: str | Path) -> None:
        with workers_for(self.settings) as workers:
            write_report(Path(path), self.audits, workers, command=_COMMAND, seed=self.settings.seed)

    def __repr__(self) -> str:
        return "\n".join(terminal.report(self.audits))

    def _repr_html_(self) -> str:
        with workers_for(self.settings) as workers:
            page = workers.run(html_report(self.audits, workers, command=_COMMAND, seed=self.settings.seed))
        return f'<iframe title="proof-audit" style="width:100%;height:36rem;border:0" srcdoc="{escape(page)}"></iframe>'


def workers_for(settings: Settings) -> Workers:
    # Where a worker cannot be forked it would import the caller's script again, so there it must be asked for.
    return Workers(settings.jobs or int(sys.platform != "linux"), cache=settings.cache)


def run(documents: list[Document | Audit], settings: Settings) -> Result:
    with workers_for(settings) as workers:
        return Result(tuple(workers.run(audit_documents(documents, settings, workers))), settings)


def check(
    *paths: str | Path,
    context: str | Path | None = None,
    only: str | None = None,
    require: Literal["proved", "tested"] | None = None,
    seed: int | None = None,
    cache: bool | None = None,
    jobs: int | None = None,
) -> Result:
    """Audit documents or folders. What is not given comes from pyproject.toml, as for the command."""
    settings = load_settings().but(only=only, require=require, seed=seed, cache=cache, jobs=jobs)
    return run(read_all(list(map(Path, paths)) or settings.paths, Path(context) if context else None), settings)


def check_claim(claim: str, context: str = "", *, seed: int = 0, cache: bool = True) -> Result:
    """Audit one relation or chain, in LaTeX without dollar signs. Raises InputError if the context cannot be read."""
    document = read_one(Path("<claim>.md"), text=f"$$ {' '.join(claim.split())} $$\n", context_text=context)
    if isinstance(document, Audit) and document.error:
        raise document.error
    return run([document], Settings(saves_witnesses=False, seed=seed, cache=cache, jobs=1))
