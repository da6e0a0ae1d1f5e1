"""`pytest audit/` also runs one test per link in the project's proofs."""

from collections.abc import Generator

import pytest

from audit.checks.plugin import ProofFile, settings_of
from audit.files import documents_in


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    report = yield
    if isinstance(collector, pytest.Package) and collector.path.name == "checks" and report.passed:
        documents = (path for folder in settings_of(collector.config).paths for path in documents_in(folder.resolve()))
        report.result += [ProofFile.from_parent(collector, path=path) for path in documents]
    return report
