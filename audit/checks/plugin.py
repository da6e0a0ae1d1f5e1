"""The pytest plugin: each link of a proof is a test.

A document is collected if it is named on the command line, has a context file beside it, or lies under the `paths` of
`[tool.proof-audit]` (by default proofs/). Nothing else of proof-audit is loaded until one is met.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from audit.claims import Claim, Unread
    from audit.reading import Document
    from audit.settings import Settings
    from audit.verdicts import Audit

_SETTINGS: pytest.StashKey[Settings] = pytest.StashKey()
_FOLDERS: pytest.StashKey[dict[Path, dict[Path, Document | Audit]]] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--proof-require", choices=("proved", "tested"), help="with proved, a `tested` step fails")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "proof: a link of an audited proof")


def settings_of(config: pytest.Config) -> Settings:
    from audit.claims import InputError
    from audit.settings import load_settings

    if _SETTINGS not in config.stash:
        try:
            config.stash[_SETTINGS] = load_settings(config.rootpath).but(require=config.getoption("proof_require"))
        except InputError as error:
            raise pytest.UsageError(str(error)) from None
    return config.stash[_SETTINGS]


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> ProofFile | None:
    from audit.files import is_document

    if not is_document(file_path):
        return None
    named = parent.session.isinitpath(file_path) and file_path.suffix.lower() != ".txt"  # those are doctest's
    folders = (path.resolve() for path in settings_of(parent.config).paths)
    if named or file_path.with_suffix(".audit").exists() or any(map(file_path.resolve().is_relative_to, folders)):
        return ProofFile.from_parent(parent, path=file_path)
    return None


def require_pass(audit: Audit, link: Claim | Unread | None) -> None:
    """End the running test as the link's verdict says. Without a link, the document could not be read."""
    from audit.output.terminal import describe

    if audit.error or not link:
        pytest.fail(str(audit.error), pytrace=False)
    finding = audit.by_id[link.id]
    if finding.fails:
        pytest.fail(describe(finding, audit), pytrace=False)
    if finding.verdict == "skipped":
        pytest.skip(finding.message)
    if finding.known:
        pytest.xfail(f"{finding.verdict}, as in the baseline")


class ProofFile(pytest.File):
    """Collecting only reads the document; the first of its tests audits it."""

    @cached_property
    def document(self) -> Document | Audit | None:
        """None for a file that another document includes."""
        from audit.verdicts import read_all, read_one

        folders = [
            path for path in settings_of(self.config).paths if self.path.resolve().is_relative_to(path.resolve())
        ]
        if not folders or self.session.isinitpath(self.path):
            return read_one(Path(os.path.relpath(self.path)))
        read = self.config.stash.setdefault(_FOLDERS, {})
        if folders[0] not in read:
            read[folders[0]] = {
                Path(document.path).resolve(): document for document in read_all([Path(os.path.relpath(folders[0]))])
            }
        return read[folders[0]].get(self.path.resolve())

    @cached_property
    def audit(self) -> Audit:
        from audit.api import run

        assert self.document
        return run([self.document], settings_of(self.config)).audits[0]

    def collect(self) -> Iterator[LinkItem]:
        from audit.output.terminal import plain
        from audit.verdicts import Audit

        if isinstance(self.document, Audit):
            yield LinkItem.from_parent(self, name="is readable", link=None)
        elif self.document:
            for link in self.document.links:
                yield LinkItem.from_parent(
                    self, name=f"line {link.span.line}: {plain(link.latex)[:60]} [{link.id}]", link=link
                )


class LinkItem(pytest.Item):
    def __init__(self, *, link: Claim | Unread | None, **details: Any) -> None:
        super().__init__(**details)
        self.link = link
        self.add_marker("proof")

    def runtest(self) -> None:
        assert isinstance(self.parent, ProofFile)
        require_pass(self.parent.audit, self.link)

    def reportinfo(self) -> tuple[str | Path, int, str]:
        return (self.link.span.file, self.link.span.line - 1, self.name) if self.link else (self.path, 0, self.name)
