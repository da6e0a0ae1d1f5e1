"""Baselines: the failures that an author has accepted for now, so that a run fails only on what is new."""

import json
from pathlib import Path

from audit.claims import InputError, Span
from audit.files import write_generated
from audit.settings import Settings
from audit.verdicts.findings import Audit

_MARKER = "proof-audit baseline"
FORMAT = 1
Baseline = dict[str, dict[str, dict[str, str]]]  # by document, then by link: its verdict and its LaTeX


def write_baseline(path: Path, audits: list[Audit], settings: Settings) -> None:
    """Entries for documents and links that this run did not look at are kept."""
    documents = read_baseline(path) if path.exists() and path.stat().st_size else {}
    for audit in audits:
        if audit.document and not audit.error:
            name = settings.relative(audit.path)
            unseen = {link.id for link in audit.document.links} - audit.by_id.keys()
            kept = {link: entry for link, entry in documents.get(name, {}).items() if link in unseen}
            failing = (f for f in audit.findings if f.fails and not f.link.expected)
            documents[name] = kept | {f.id: {"verdict": f.verdict, "latex": f.latex} for f in failing}
    content = {"kind": _MARKER, "format": FORMAT, "documents": dict(sorted(documents.items()))}
    write_generated(path, lambda: json.dumps(content, indent=1, ensure_ascii=False) + "\n", _MARKER)


def known_in(path: str, baseline: Baseline, settings: Settings) -> dict[str, str]:
    """The verdict that the baseline lists for each link of a document."""
    return {link: entry["verdict"] for link, entry in baseline.get(settings.relative(path), {}).items()}


def read_baseline(path: Path) -> Baseline:
    def refuse(cause: str, line: int = 1) -> InputError:
        return InputError(
            Span(str(path), line, line), cause, "Write one with `proof-audit check --write-baseline FILE`."
        )

    try:
        content = json.loads(path.read_text(encoding="utf-8-sig"))
        if content["kind"] != _MARKER or content["format"] > FORMAT:
            raise refuse("this is not a baseline that this version of proof-audit can read")
        return {
            name: {link: {"verdict": entry["verdict"], "latex": entry["latex"]} for link, entry in links.items()}
            for name, links in content["documents"].items()
        }
    except OSError as error:
        raise refuse(f"the baseline cannot be read: {error.strerror}") from error
    except json.JSONDecodeError as error:
        raise refuse(f"this is not a baseline: {error.msg}", error.lineno) from error
    except (UnicodeDecodeError, KeyError, TypeError, AttributeError) as error:
        raise refuse("this is not a baseline in UTF-8") from error
