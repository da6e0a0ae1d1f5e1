"""Wall time of a re-check after a one-line edit, over many edits of one document.

    python bench/edits.py [DOCUMENT [CONTEXT]] [--slips N] [--watch] [-v]

Each inequality between numbers is edited in turn, by adding 0 to its right side: it stays true, but is a new claim to
the engines. Every other one is made unreadable. Then N slips are planted, as by `proof-audit mutate`. Every run starts
from the cache of the unedited text.
The last row is the time until a terminal's status line first names a counterexample, where it does.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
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


def typing_errors(document):
    for edit in list(harmless_edits(document))[::2]:
        yield edit._replace(new=edit.old + r" + \undeclared")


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
        screen, terminal = os.openpty()
        start, named = time.perf_counter(), None
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=terminal), suppress(OSError):
            os.close(terminal)
            while shown := os.read(screen, 4096):
                if named is None and b"counterexample" in shown:
                    named = time.perf_counter() - start
        os.close(screen)
        return time.perf_counter() - start, named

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

        def recheck(text):
            seconds = save(text)
            save(original)
            return seconds, None

        save(None)
        yield recheck
        process.kill()


def row(name, times):
    if len(times) > 1:
        tenths = quantiles(times, n=10, method="inclusive")
        print(f"| {name} | {len(times)} | {tenths[4]:.2f} | {tenths[8]:.2f} | {max(times):.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("document", nargs="?", type=Path, default=OFUL)
    parser.add_argument("context", nargs="?", type=Path)
    parser.add_argument("--slips", type=int, default=30)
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
        steps = {claim.span.line for claim in document.claims}
        groups = {
            "a step stays true": list(harmless_edits(document)),
            "a step cannot be read": list(typing_errors(document)),
            "a slip in a step": [slip for slip in planted if slip.span.line in steps],
            "a slip in a hypothesis or a definition": [slip for slip in planted if slip.span.line not in steps],
        }
        command, named = [sys.executable, "-m", "audit", "check", path, "--quiet"], []
        print("| edit | how many | median | nine in ten | slowest |\n|---|---|---|---|---|")
        with (watcher if options.watch else commands)(command, path) as recheck:
            for name, edits in groups.items():
                times = [recheck(edit.planted(file)) for edit in edits]
                if options.verbose:
                    print(*(f"{e.span.line}: {t:.2f}" for e, (t, _) in zip(edits, times, strict=True)), sep=", ")
                row(name, [seconds for seconds, _ in times])
                named += [seconds for _, seconds in times if seconds]
        row("until a slip is named", named)


if __name__ == "__main__":
    main()
