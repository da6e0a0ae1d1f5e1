"""What the audit concluded about each link, and about a document."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

from audit.claims import Claim, InputError, Span, Unread
from audit.claims.results.experiments import Experiment
from audit.claims.results.proofs import Proof
from audit.claims.results.searches import Stress, Witness
from audit.reading import Document

Verdict = Literal["proved", "tested", "cited", "refuted", "unsupported", "unread", "skipped"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
FAILING: tuple[Verdict, ...] = ("refuted", "unsupported", "unread")


@dataclass(frozen=True)
class Repair:
    """A small change under which a refuted claim passes the audit."""

    description: str
    verdict: Verdict
    also: tuple[str, ...] = ()  # ids of the other refuted claims that then pass


@dataclass(frozen=True)
class Finding:
    """The verdict on one link, with its evidence. Other links are named by id."""

    link: Claim | Unread
    verdict: Verdict
    message: str = ""  # one line, with other links named by their line
    witness: Witness | None = None
    search: Stress | None = None
    experiment: Experiment | None = None
    proof: Proof | None = None  # of a `tested` or `refuted` link: how it follows from others that are not settled
    missing: str = ""  # where the prover stopped
    sources: tuple[str, ...] = ()  # the cited links that it rests on, at any remove
    causes: tuple[str, ...] = ()  # the refuted links that it follows from
    repairs: tuple[Repair, ...] = ()
    contradicted: bool = False  # both derived and refuted, which is a fault of the auditor
    strict: bool = False  # `tested` is not enough
    known: bool = False  # the baseline lists this failure

    @property
    def id(self) -> str:
        return self.link.id

    @property
    def span(self) -> Span:
        return self.link.span

    @property
    def latex(self) -> str:
        return self.link.latex

    @property
    def rests_on(self) -> tuple[str, ...]:
        """The links that its derivation uses directly, or on whose events it holds."""
        return tuple(dict.fromkeys(self.proof.premises + self.proof.events)) if self.proof else ()

    @property
    def fails(self) -> bool:
        """Whether this link fails the run."""
        if self.link.expected:
            return self.verdict != self.link.expected
        return not self.known and (self.verdict in FAILING or (self.strict and self.verdict == "tested"))


@dataclass(frozen=True)
class Audit:
    """One document's findings in reading order, or the error that kept it from being read."""

    path: str
    document: Document | None = None
    findings: tuple[Finding, ...] = ()
    error: InputError | None = None

    @cached_property
    def by_id(self) -> dict[str, Finding]:
        return {finding.id: finding for finding in self.findings}

    @property
    def counts(self) -> Counter[Verdict]:
        return Counter(finding.verdict for finding in self.findings)

    @property
    def problems(self) -> list[Finding]:
        """The links that fail or have a failing verdict: causes, then what follows from them, then the rest."""

        def rank(finding: Finding) -> tuple[int, int]:
            severity = FAILING.index(finding.verdict) if finding.verdict in FAILING else len(FAILING)
            return severity, 0 if not finding.causes else 2 if finding.link.headline else 1

        return sorted((f for f in self.findings if f.fails or f.verdict in FAILING), key=rank)

    @property
    def exit_status(self) -> int:
        if any(finding.contradicted for finding in self.findings):
            return 3
        return 2 if self.error else int(any(finding.fails for finding in self.findings))

    @property
    def passed(self) -> bool:
        return self.exit_status == 0
