"""Each folder here holds what one release wrote: a context file, a baseline and witnesses. All must keep opening."""

import shutil
from pathlib import Path

import pytest

import audit

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/baseline.json"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def stored(request, project):
    shutil.copytree(request.param, ".", dirs_exist_ok=True)
    Path(".proof-audit").mkdir()
    Path("witnesses").rename(".proof-audit/witnesses")
    return project


def test_every_witness_is_replayed(stored):
    findings = list(audit.check("slips.md", jobs=1))
    assert [(f.verdict, f.search.note) for f in findings] == [("refuted", "a stored witness")] * 7


def test_the_baseline_covers_its_failures(stored):
    assert stored.check("slips.md", "--no-repairs").status == 1
    assert stored.check("slips.md", "--no-repairs", "--baseline", "baseline.json").status == 0
