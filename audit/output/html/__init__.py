"""The report: one offline page, with no script in it."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from jinja2 import Environment, FileSystemLoader, MemcachedBytecodeCache, StrictUndefined

from audit import __version__
from audit.cache import Cache
from audit.claims import Claim
from audit.claims.results.experiments import Picture
from audit.lemmas import checkers
from audit.output.html import answers, graph, plots, readings
from audit.output.html.manuscript import Block, Part, excerpts, manuscript, unjudged
from audit.output.html.typeset import mathml, rich, sentence, told
from audit.proving.trusted import TRUSTED
from audit.reading.documents import Heading
from audit.terms import latex
from audit.verdicts import VERDICTS, Audit, Finding

_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Chapter:
    """One document's part of the page."""

    audit: Audit
    key: str  # starts each of its element ids
    pictures: Sequence[Picture]

    @cached_property
    def labels(self) -> dict[str, str]:
        return answers.labels(self.audit)

    @cached_property
    def anchors(self) -> dict[str, str]:
        return {finding.id: f"{self.key}-{number}" for number, finding in enumerate(self.audit.findings)}

    @property
    def title(self) -> str:
        """The document's own, or an opening heading that stands above all the others."""
        source = self.audit.document.source if self.audit.document else None
        if source and not source.title and source.pieces and isinstance(first := source.pieces[0], Heading):
            others = (piece for piece in source.pieces[1:] if isinstance(piece, Heading))
            if all(other.level > first.level for other in others):
                return first.title
        return source.title if source and source.title else Path(self.audit.path).name

    @cached_property
    def blocks(self) -> list[Block]:
        document = self.audit.document
        return manuscript(document.source.pieces, self.audit.findings, document.assumed) if document else []

    @cached_property
    def excerpts(self) -> dict[str, list[Part]]:
        return excerpts(self.blocks)

    @cached_property
    def unjudged(self) -> list[Part]:
        return list(unjudged(self.blocks))

    def named(self, ids: Sequence[str]) -> list[Finding]:
        return [finding for finding in self.audit.findings if finding.id in ids] if ids else []

    def users(self, used: Finding) -> list[Finding]:
        return [finding for finding in self.audit.findings if used.id in finding.rests_on]


def render_report(
    audits: Sequence[Audit],
    *,
    command: str,
    seed: int,
    pictures: Mapping[str, Sequence[Picture]] | None = None,
    evidence: Sequence[checkers.Evidence] = (),
    store: Cache | None = None,
) -> str:
    """The page for `audits`. `pictures` are keyed by a document's path; `evidence` is that of the lemma checkers.

    `store` keeps the compiled templates, since compiling them takes longer than filling them.
    """
    chapters = [Chapter(audit, f"d{n}", (pictures or {}).get(audit.path, ())) for n, audit in enumerate(audits, 1)]
    template = _environment(store).get_template("report.html")
    return template.render(chapters=chapters, command=command, seed=seed, evidence=evidence)


@lru_cache(maxsize=1)
def _environment(store: Cache | None) -> Environment:
    compiled: Any = store and SimpleNamespace(get=store.load, set=store.store)
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        bytecode_cache=compiled and MemcachedBytecodeCache(compiled, prefix="template-"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        math=mathml, rich=rich, told=told, sentence=sentence, latex=latex, declared=readings.declared
    )
    environment.tests["claim"] = lambda link: isinstance(link, Claim)
    environment.globals.update(
        answers=answers,
        graph=graph,
        plots=plots,
        readings=readings,
        verdicts=VERDICTS,
        trusted=TRUSTED,
        trusted_by_lemmas=checkers.TRUSTED,
        version=__version__,
        font=b64encode((_HERE / "font" / "math.woff2").read_bytes()).decode(),
    )
    return environment
