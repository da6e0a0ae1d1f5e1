"""One test for each link of the project's own proofs."""

from functools import cache

import pytest

from audit.api import run
from audit.checks.plugin import require_pass
from audit.claims import Claim, Unread
from audit.output.terminal import plain
from audit.settings import load_settings
from audit.verdicts import Audit, read_all

SETTINGS = load_settings()
DOCUMENTS = {document.path: document for document in read_all(SETTINGS.paths)}
LINKS = [
    pytest.param(path, link, id=f"{link.span} {plain(link.latex)[:50]}" if link else path)
    for path, document in DOCUMENTS.items()
    for link in ([None] if isinstance(document, Audit) else document.links)
]


@cache
def audited(path: str) -> Audit:
    return run([DOCUMENTS[path]], SETTINGS).audits[0]


@pytest.mark.proof
@pytest.mark.parametrize(("path", "link"), LINKS)
def test_link(path: str, link: Claim | Unread | None) -> None:
    require_pass(audited(path), link)
