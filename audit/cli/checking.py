"""What `proof-audit check` does, once or whenever a file is saved."""

import argparse
import json
import os
import shlex
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from audit.claims import InputError
from audit.files import documents_in
from audit.output import github, terminal
from audit.output.publishing import write_report, write_scripts
from audit.output.records import check_record
from audit.settings import Settings, load_settings
from audit.verdicts import Audit, Workers, audit_documents, read_all
from audit.verdicts.baselines import write_baseline
from audit.verdicts.history import Changes, changes, read_at
from audit.verdicts.workers import POLL_SECONDS, Outdated

_CLEAR_LINE = "\x1b[K"


def check(options: argparse.Namespace) -> int:
    shared = ("seed", "require", "html", "baseline", "only", "jobs", "cache", "repairs", "thorough")
    settings = load_settings().but(
        paths=tuple(options.paths) or None, **{name: getattr(options, name) for name in shared}
    )
    with Workers(settings.jobs, cache=settings.cache, progress=_progress if sys.stderr.isatty() else None) as workers:
        workers.warm_up()
        if options.watch:
            _watch(options, settings, workers)
        return max(audit.exit_status for audit in _check_once(options, settings, workers))


def _progress(status: str) -> None:
    print(_CLEAR_LINE + status, end="\r", file=sys.stderr, flush=True)


def _check_once(options: argparse.Namespace, settings: Settings, workers: Workers) -> list[Audit]:
    documents = read_all(settings.paths, options.context)
    earlier = read_at(options.since, [Path(d.path) for d in documents], options.context) if options.since else []
    if options.write_baseline:
        unexcused = replace(_bare(settings), baseline=None)
        write_baseline(options.write_baseline, workers.run(audit_documents(documents, unexcused, workers)), settings)
        settings = settings.but(baseline=options.write_baseline)
    audits = workers.run(audit_documents(documents, settings, workers))
    before = workers.run(audit_documents(earlier, _bare(settings), workers, [audit.path for audit in audits]))
    changed = list(map(changes, before, audits))
    if not options.json:
        _print(options, audits, changed)
    if options.github and (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        with Path(summary).open("a", encoding="utf-8") as file:
            file.write(github.job_summary(audits))
    if settings.html:
        write_report(
            settings.html, audits, workers, command=shlex.join(["proof-audit", *options.arguments]), seed=settings.seed
        )
    if options.scripts:
        write_scripts(options.scripts, audits)
    if options.json:
        print(json.dumps(check_record(audits, changed)), flush=True)
    return audits


def _bare(settings: Settings) -> Settings:
    return replace(settings, repairs=False, saves_witnesses=False)


def _print(options: argparse.Namespace, audits: list[Audit], changed: list[Changes]) -> None:
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    *rows, summary = terminal.report(audits, quiet=options.quiet, verbose=options.verbose, colour=colour)
    rows += terminal.report_changes(options.since, changed) if options.since else []
    print(*(github.annotated(rows, audits) if options.github else rows), summary, sep="\n", flush=True)


def _watch(options: argparse.Namespace, settings: Settings, workers: Workers) -> None:
    """Runs until it is interrupted."""
    watched = {path for path in (options.context, None if options.write_baseline else settings.baseline) if path}

    def stamps() -> dict[Path, int]:
        documents = [file for path in settings.paths for file in (documents_in(path) if path.is_dir() else [path])]
        found = {}
        for path in {*watched, *documents, *(document.with_suffix(".audit") for document in documents)}:
            with suppress(OSError):
                found[path] = path.stat().st_mtime_ns
        return found

    seen: dict[Path, int] = {}
    workers.is_outdated = lambda: stamps() != seen
    while True:
        seen = stamps()  # taken first, so that a save during the audit is not missed
        if sys.stdout.isatty():
            print("\x1b[H\x1b[2J", end="", flush=True)
        try:
            audits = _check_once(options, settings, workers)
        except Outdated:
            continue
        except InputError as error:
            print(terminal.row(error.span, "error", error.message), file=sys.stderr)
        else:
            watched |= {Path(name) for audit in audits if audit.document for name in audit.document.source.files}
            watched |= {Path(audit.error.span.file) for audit in audits if audit.error}
        seen = stamps() | seen
        workers.warm_up()
        while not workers.is_outdated():
            time.sleep(POLL_SECONDS)
