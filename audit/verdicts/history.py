"""What changed since a commit: verdicts, and what is assumed."""

import subprocess
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

from audit.claims import Assumed, InputError, Span
from audit.files import SUFFIXES
from audit.reading import Document
from audit.terms import latex
from audit.verdicts.collecting import read_one
from audit.verdicts.findings import Audit, Finding

_SOURCES = (*SUFFIXES, ".audit", ".sty", ".cls")


@dataclass(frozen=True)
class Changes:
    """Each pair is a link then and now; one that was added or removed has None on one side."""

    verdicts: tuple[tuple[Finding | None, Finding | None], ...]
    assumed: tuple[Assumed, ...]  # added since


def _git(folder: Path, *arguments: str) -> bytes:
    try:
        return subprocess.run(["git", "-C", folder, *arguments], capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        said = (
            error.stderr.decode(errors="replace").strip() if isinstance(error, subprocess.CalledProcessError) else error
        )
        raise InputError(Span(str(folder), 1, 1), f"git failed: {said}", "Name a commit of this repository.") from error


def read_at(commit: str, paths: list[Path], context: Path | None) -> list[Document | Audit]:
    """The documents as they were at a commit. One that did not exist is an Audit without findings."""
    root = Path(_git(paths[0].parent, "rev-parse", "--show-toplevel").decode().strip())
    tree = _git(root, "rev-parse", "--verify", "--end-of-options", f"{commit}^{{tree}}").decode().strip()
    with TemporaryDirectory() as scratch:

        def then(path: Path) -> Path:
            inside = path.resolve().is_relative_to(root)
            return Path(scratch, path.resolve().relative_to(root)) if inside else path

        Path(scratch, ".git").mkdir()  # includes may reach as far as they do in the repository
        for name in filter(None, _git(root, "ls-tree", "-rz", "--name-only", tree).decode().split("\0")):
            is_source = name.lower().endswith(_SOURCES) or (context and root / name == context.resolve())
            if is_source and ".." not in Path(name).parts:
                Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, name).write_bytes(_git(root, "cat-file", "blob", f"{tree}:{name}"))
        return [read_one(then(path), then(context) if context else None) for path in paths]


def changes(before: Audit, after: Audit) -> Changes:
    """An edited link is paired with a removed one that stood between the same neighbours."""
    old, new = before.findings, after.findings
    pairs: list[tuple[Finding | None, Finding | None]] = [(before.by_id[f.id], f) for f in new if f.id in before.by_id]
    for _, i, j, k, m in SequenceMatcher(None, [f.id for f in old], [f.id for f in new], autojunk=False).get_opcodes():
        pairs += zip_longest(
            (f for f in old[i:j] if f.id not in after.by_id), (f for f in new[k:m] if f.id not in before.by_id)
        )
    changed = [(a, b) for a, b in pairs if not a or not b or a.verdict != b.verdict]
    earlier = {assumed.latex for assumed in _assumptions(before)}
    added = (assumed for assumed in _assumptions(after) if assumed.latex not in earlier)
    return Changes(tuple(sorted(changed, key=lambda pair: pair[1].span.line if pair[1] else 0)), tuple(added))


def _assumptions(audit: Audit) -> list[Assumed]:
    """Those of the text, and the declarations and hypotheses of context lines."""
    if not audit.document:
        return []
    found = {(assumed.span.file, assumed.span.line, assumed.latex): assumed for assumed in audit.document.assumed}
    in_text = {place[:2] for place in found}
    for context in (claim.judgement.context for claim in audit.document.claims):
        stated = [Assumed(h.span, latex(h.formula), "hypothesis") for h in context.hypotheses]
        for d in context.declarations:
            sign = {"free": r"\in", "defined": "=", "random": r"\sim"}[d.kind]
            role = "definition" if d.kind == "defined" else "hypothesis"
            stated.append(Assumed(d.span, f"{d.symbol.name} {sign} {latex(d.body)}", role))
        found |= {(a.span.file, a.span.line, a.latex): a for a in stated if (a.span.file, a.span.line) not in in_text}
    return list(found.values())
