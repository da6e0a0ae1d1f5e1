"""Wall time of every interface, on a small and a large input.

    python bench/commands.py [DOCUMENT CONTEXT OLD NEW]

The large input is proofs/oful.md unless one is given; the edit replaces OLD by NEW in it. Each figure is the median of
three new processes, or one if it takes over 5 s. Only the re-checks have a cache. Compiled code is warm.
The last column is a generated paper of 30 pages, for `check` alone.
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from reading import paper

PROOFS = Path(__file__).resolve().parent.parent / "proofs"
DEFAULT = [PROOFS / "oful.md", PROOFS / "oful.audit", r"r_t \le 2 \beta_T w_t", r"r_t \le 2 w_t \beta_T"]
SMALL = r"""With probability at least $1 - \delta$,
$$ X \le \sqrt{2 \log(1/\delta)}. $$
Also $\delta^2 \le \delta$.
"""
SMALL_CONTEXT = "let \\delta \\in (0,1)\nrandom X \\sim \\mathcal{N}(0,1)\n"
COMMAND = [sys.executable, "-m", "audit"]


def seconds(command, cache):
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PROOF_AUDIT_CACHE": str(cache)})
    if done.returncode not in (0, 1) or "Traceback" in done.stderr:
        sys.exit(f"{command} failed: {done.stdout[-500:]}{done.stderr[-500:]}")
    return time.perf_counter() - start


def cold(command, before=lambda: None):
    def once():
        before()
        with TemporaryDirectory() as cache:
            return seconds(command, cache)

    first = once()
    return first if first > 5 else median([first, once(), once()])


def after_edit(path, old, new, *options):
    """Each run starts from the cache of the unedited text."""
    text, command = path.read_text(encoding="utf-8"), [*COMMAND, "check", path, *options]
    assert old in text
    with TemporaryDirectory() as folder:
        seconds(command, warm := path.with_name("cache"))
        path.write_text(text.replace(old, new, 1), encoding="utf-8")
        times = [seconds(command, shutil.copytree(warm, Path(folder, str(i)))) for i in range(3)]
    path.write_text(text, encoding="utf-8")
    return median(times)


def watched_edit(path, old, new):
    text, times = path.read_text(encoding="utf-8"), []
    with TemporaryDirectory() as cache:
        environment = os.environ | {"PROOF_AUDIT_CACHE": cache}
        command = [*COMMAND, "check", path, "--watch", "--quiet"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as watcher:
            for edited in (None, text.replace(old, new, 1)):
                start = time.perf_counter()
                if edited:
                    path.write_text(edited, encoding="utf-8")
                next(line for line in watcher.stdout if line.startswith(("passed", "FAILED")))
                times.append(time.perf_counter() - start)
            watcher.kill()
    path.write_text(text, encoding="utf-8")
    return times[-1]


def measure(path, old, new):
    bare = Path(shutil.copy(path, path.with_stem("bare")))
    return {
        "`--help`": lambda: cold([*COMMAND, "--help"]),
        "`read`": lambda: cold([*COMMAND, "read", path]),
        "`init`": lambda: cold([*COMMAND, "init", bare], lambda: bare.with_suffix(".audit").unlink(missing_ok=True)),
        "`check --no-cache`": lambda: cold([*COMMAND, "check", path, "--no-cache"]),
        "`check --no-cache --html`": lambda: cold([*COMMAND, "check", path, "--no-cache", "--html", "report.html"]),
        "`check`, nothing changed": lambda: after_edit(path, old, old),
        "`check`, after an edit": lambda: after_edit(path, old, new),
        "`check --html`, after an edit": lambda: after_edit(path, old, new, "--html", "report.html"),
        "`check --watch`, after an edit": lambda: watched_edit(path, old, new),
        "`simulate`": lambda: cold([*COMMAND, "simulate", path]),
        "`mutate --slips 4`": lambda: cold([*COMMAND, "mutate", path, "--slips", "4"]),
        "`pytest`": lambda: cold([sys.executable, "-m", "pytest", "-q", path]),
        "`audit.check`": lambda: cold([sys.executable, "-c", "import audit, sys; audit.check(sys.argv[1])", path]),
    }


def main():
    document, context, old, new = sys.argv[1:] or DEFAULT
    document, context = Path(document).resolve(), Path(context).resolve()
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        small, large = Path("small/proof.md"), Path("large/proof").with_suffix(document.suffix)
        for path, text, lines in [
            (small, SMALL, SMALL_CONTEXT),
            (large, document.read_text("utf-8"), context.read_text("utf-8")),
        ]:
            path.parent.mkdir()
            path.write_text(text, encoding="utf-8")
            path.with_suffix(".audit").write_text(lines, encoding="utf-8")
        columns = [measure(small, r"\delta^2", r"\delta^3"), measure(large, old, new)]
        (long := Path("paper.tex")).write_text(paper(30), encoding="utf-8")
        checks = measure(long, r"\frac{1}{40}", r"\frac{2}{40}").items()
        columns.append({name: timed for name, timed in checks if name.startswith("`check") and "html" not in name})
        print("| seconds | small | large | 30 pages |\n|---|---|---|---|")
        for name in columns[0]:
            cells = (f"{column[name]():.2f} |" if name in column else "|" for column in columns)
            print(f"| {name} |", *cells, flush=True)


if __name__ == "__main__":
    main()
