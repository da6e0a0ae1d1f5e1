"""Verdicts on short passages whose truth turns on their words: python bench/prose.py [BATCH…] [--command CMD] [-v]"""

from __future__ import annotations

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

OUTCOMES = ("passed", "unread", "refuted")


class Passage(NamedTuple):
    batch: str
    is_true: bool
    text: str
    context: str


def passages() -> Iterator[Passage]:
    data = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    for batch, groups in data["batch"].items():
        for context, group in groups.items():
            for truth, texts in group.items():
                yield from (Passage(batch, truth == "true", x, data["context"][context]) for x in texts.splitlines())


def checked(chosen: list[Passage], command: list[str]) -> list[list[dict[str, Any]]]:
    """The links of each, from one run."""
    with tempfile.TemporaryDirectory() as folder:
        for number, passage in enumerate(chosen):
            path = Path(folder, f"{number:04}.md")
            path.write_text(passage.text.replace(" ¶ ", "\n\n"), encoding="utf-8")
            path.with_suffix(".audit").write_text(passage.context, encoding="utf-8")
        done = subprocess.run(
            [*command, "check", "--json", "--no-repairs", "."], cwd=folder, capture_output=True, check=False
        )
    return [document["claims"] for document in sorted(json.loads(done.stdout)["documents"], key=lambda d: d["path"])]


def outcome(links: list[dict[str, Any]]) -> str:
    verdicts = {link["verdict"] for link in links}
    return "refuted" if "refuted" in verdicts else "unread" if verdicts & {"unread", "unsupported"} else "passed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batches", nargs="*", help="all, if none is named")
    parser.add_argument("--command", type=shlex.split, default=[sys.executable, "-m", "audit"])
    parser.add_argument("-v", "--verbose", action="store_true", help="list the false passages that are unread, too")
    options = parser.parse_args()
    chosen = [passage for passage in passages() if passage.batch in (options.batches or [passage.batch])]
    counts = Counter[tuple[str, bool, str]]()
    for passage, links in zip(chosen, checked(chosen, options.command), strict=True):
        found = outcome(links)
        counts[passage.batch, passage.is_true, found] += 1
        is_missed = options.verbose and found == "unread" and not passage.is_true
        if is_missed or found == ("refuted" if passage.is_true else "passed"):
            print(f"{passage.is_true}, but {found}: {passage.text}")
            for link in (link for link in links if link["verdict"] == found):
                print(f"    {link['latex'][:40]}: {link['message'][:110]}")
    print("batch  truth", *(f"{name:>8}" for name in OUTCOMES))
    for batch in dict.fromkeys(passage.batch for passage in chosen):
        for is_true in (True, False):
            print(f"{batch:6} {is_true!s:5}", *(f"{counts[batch, is_true, name]:8}" for name in OUTCOMES))


if __name__ == "__main__":
    main()
