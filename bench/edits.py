"""Wall time of a re-check after a one-line edit, over many edits of one document.

    python bench/edits.py [DOCUMENT [CONTEXT]] [--slips N] [--watch] [-v]

Each inequality between numbers is edited in turn, by adding 0 to its right side: it stays true, but is a new claim to
the engines. Then N slips are planted, as by `proof-audit mutate`. Every run starts from the cache of the unedited text.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory

from audit.reading import read_document
from audit.stressing.slips import Slip, slips
from audit.terms import ops

OFUL = Path(__file__).resolve().parent.parent / "proofs" / "oful.md"


def harmless_edits(document):
    file = document.source.files[document.source.path]
    for claim in document.claims:
        written = file.content[claim.span.start : claim.span.end]
        is_inequality = any(sign in written for sign in (r"\le", r"\ge"))
        if is_inequality and claim.judgement.conclusion.op in (ops.le, ops.forall):
            yield Slip("harmless", claim.span, written, f"{written} + 0")


@contextmanager
def commands(command, path):
    """A function that saves a text and waits for a new process to check it."""
    warm, cache = path.with_name("warm"), Path(os.environ["PROOF_AUDIT_CACHE"])
    subprocess.run(command, capture_output=True)
    shutil.copytree(cache, warm)

    def recheck(text):
        shutil.rmtree(cache)
        shutil.rmtree(".proof-audit", ignore_errors=True)
        shutil.copytree(warm, cache)
        path.write_text(text, encoding="utf-8")
        start = time.perf_counter()
        subprocess.run(command, capture_output=True)
        return time.perf_counter() - start

    yield recheck


@contextmanager
def watcher(command, path):
    """The same with one process under --watch."""
    original = path.read_text(encoding="utf-8")
    with subprocess.Popen([*command, "--watch"], stdout=subprocess.PIPE, text=True) as process:

        def save(text):
            start = time.perf_counter()
            if text:
                path.write_text(text, encoding="utf-8")
            next(line for line in process.stdout if line.startswith(("passed", "FAILED")))
            return time.perf_counter() - start

        save(None)
        yield lambda text: (save(text), save(original))[0]
        process.kill()


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("document", nargs="?", type=Path, default=OFUL)
    parser.add_argument("context", nargs="?", type=Path)
    parser.add_argument("--slips", type=int, default=12)
    parser.add_argument("--watch", action="store_true")
    parser.add_argument("-v", "--verbose", action="store_true")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        path = Path(shutil.copy(options.document, folder))
        shutil.copy(options.context or options.document.with_suffix(".audit"), path.with_suffix(".audit"))
        os.chdir(folder)
        os.environ["PROOF_AUDIT_CACHE"] = str(Path(folder, "cache"))
        document = read_document(path)
        file = document.source.files[document.source.path]
        planted = [slip for slip in slips(document, most=options.slips, seed=0) if slip.span.file == file.name]
        command = [sys.executable, "-m", "audit", "check", path, "--quiet"]
        print("| edit | how many | median | nine in ten | slowest |\n|---|---|---|---|---|")
        with (watcher if options.watch else commands)(command, path) as recheck:
            for name, edits in (("true", list(harmless_edits(document))), ("slip", planted)):
                times = [recheck(edit.planted(file)) for edit in edits]
                if options.verbose:
                    print(*(f"{edit.span.line}: {s:.2f}" for edit, s in zip(edits, times, strict=True)), sep=", ")
                if len(times) > 1:
                    tenths = quantiles(times, n=10, method="inclusive")
                    print(
                        f"| {name} | {len(times)} | {tenths[4]:.2f} | {tenths[8]:.2f} | {max(times):.2f} |", flush=True
                    )


if __name__ == "__main__":
    main()
