"""`proof-audit init`: draft a document's context file."""

import argparse
import os
import re
import sys
from pathlib import Path


def _line_range(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d{1,9})-(\d{1,9})", text)):
        raise argparse.ArgumentTypeError("write the first line and the last, as in 120-180")
    return int(match[1]), int(match[2])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the document")
    parser.add_argument(
        "--macros", type=Path, action="append", default=[], metavar="FILE", help="a file with macros that it uses"
    )
    parser.add_argument("--lines", type=_line_range, metavar="FIRST-LAST", help="draft for these lines only")
    parser.add_argument("--print", action="store_true", help="print the draft, and write no file")


def run(options: argparse.Namespace) -> int:
    from audit.claims import InputError, Span
    from audit.reading.documents import read_file
    from audit.reading.drafting import draft_context

    path: Path = options.file
    target = path.parent / f"{path.stem}.audit"
    exists = os.path.lexists(target)
    existing = read_file(target).content.rstrip("\n") + "\n" if exists else ""
    macros = "".join(f"macros {Path(os.path.relpath(file, path.parent)).as_posix()}\n" for file in options.macros)
    draft = draft_context(path, existing + macros, options.lines)
    read = f"{draft.read_after} of {draft.steps} steps are read with them, {draft.read_before} without"
    figures = f"{draft.guesses} guesses; {read}"
    if exists or options.print:
        print(macros + draft.text, end="")
        print(f"{figures}.{f' {target} is unchanged: add these lines to it.' * exists}", file=sys.stderr)
        return 0
    try:
        with target.open("x", encoding="utf-8") as file:
            file.write(macros + draft.text)
    except OSError as error:
        raise InputError(Span(str(target), 1, 1), f"cannot be written: {error.strerror}", "Use --print") from None
    print(f"Wrote {target}: {figures}.\nAnswer its questions from the top, then run: proof-audit check {path}")
    return 0
