"""`proof-audit simulate`: how often each probabilistic claim fails, in a regime that the user sets."""

from __future__ import annotations

import argparse
import math
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from audit.claims import Span
    from audit.reading import Document
    from audit.simulating.estimating import Estimate
    from audit.simulating.subjects import Subject

_QUIET_SECONDS = 1.0  # between reports of progress to a terminal; ten times as long for a log


def _at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not ((number := float(text)).is_integer() and number >= least):
            raise argparse.ArgumentTypeError(f"{text} is not a whole number of at least {least}")
        return int(text) if text.isdigit() else int(number)

    whole_number.__name__ = "whole number"  # argparse names it in its errors
    return whole_number


def _assignment(text: str) -> tuple[str, list[list[float]] | str]:
    """A name with rows of numbers, or with a formula."""

    def number(entry: str) -> float:
        top, slash, bottom = entry.partition("/")
        return float(top) / float(bottom if slash else 1)

    name, _, value = (part.strip() for part in text.rpartition("="))
    try:
        rows = [[number(entry) for entry in row.strip("() ").split(",")] for row in value.split(";")]
    except (ValueError, ZeroDivisionError):
        if name and value:
            return name, value
    else:
        if name and len({len(row) for row in rows}) == 1 and all(math.isfinite(x) for row in rows for x in row):
            return name, rows
    raise argparse.ArgumentTypeError(f"{text} is not NAME=VALUE, as in delta=0.05, delta=1/T or theta=0.6,0.8")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="FILE", help="the document")
    add("--context", type=Path, metavar="FILE", help="the context file (default: NAME.audit)")
    add("--event", metavar="LATEX", help="estimate how often this fails at some index, in place of the claims")
    add(
        "--set",
        type=_assignment,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="such as delta=1/T",
    )
    add("--size", type=_at_least(1), default=10, metavar="K", help="the points in a finite set (default: 10)")
    add(
        "--noise",
        default="gaussian",
        metavar="LAW",
        help="gaussian, rademacher, uniform, skewed, skewed-left, adaptive",
    )
    add("--runs", type=_at_least(1), metavar="N", help="(default: enough for about 2.5%%, within a few seconds)")
    add("--method", choices=("auto", "plain", "rare"), default="auto", help="rare: importance sampling or splitting")
    add("--seed", type=_at_least(0), default=0, metavar="N")
    add("--jobs", type=_at_least(1), metavar="N", help="threads (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="spread the runs over this Dask cluster")
    add("--hunt", action="store_true", help="search for the worst regime, as `check` does, and test the claims there")
    add("--trace", action="store_true", help="print one run, round by round")
    add("--json", action="store_true", help="print one JSON object and nothing else")


def run(options: argparse.Namespace) -> int:
    import json

    from audit.claims import Span
    from audit.output import experiments
    from audit.reading import read_document
    from audit.simulating.subjects import subjects

    document, whole = read_document(options.path, options.context), Span(str(options.path), 1, 1)
    if options.hunt:
        return _hunt(document, options)
    with _blaming(whole):
        chosen = subjects(document, options.event, dict(options.set), options.size, options.noise)
    if options.trace:
        with _blaming(whole):
            traces = [(subject, subject.trace(options.seed)) for subject in chosen]
        print(json.dumps(experiments.trace_record(traces)) if options.json else experiments.report_traces(traces))
        return 0
    found: dict[Subject, Estimate] = {}
    try:
        with _executor(options, whole) as executor:
            for subject in chosen:
                if twin := next((other for other in found if other.question == subject.question), None):
                    found[subject] = found[twin]
                    continue
                stream = subject.estimates(options.runs, options.method, options.seed, executor)
                with _blaming(subject.span):
                    for estimate in _with_progress(stream, subject):
                        found[subject] = estimate
        status = 0
    except KeyboardInterrupt:
        status = 130
    print(json.dumps(experiments.estimate_record(found)) if options.json else experiments.report_estimates(found))
    return status


def _hunt(document: Document, options: argparse.Namespace) -> int:
    import json

    from audit.claims import InputError, Span
    from audit.output import experiments
    from audit.simulating import hunt

    whole = Span(document.path, 1, 1)
    if options.event or options.set or options.runs or options.trace or options.scheduler:
        raise InputError(whole, "--hunt chooses its own values and runs", "Give it only --context, --seed and --json.")
    found = [(claim, result) for claim in document.claims if (result := hunt(claim, seed=options.seed))]
    if not found:
        raise InputError(whole, "no claim here about a probability or an expectation can be simulated")
    print(json.dumps(experiments.hunt_record(found)) if options.json else experiments.report_hunts(found))
    return int(any(result.witness for _, result in found))


@contextmanager
def _blaming(span: Span) -> Iterator[None]:
    from audit.claims import InputError
    from audit.simulating import CannotSimulate
    from audit.terms.evaluation import Undefined, Unevaluable

    try:
        yield
    except CannotSimulate as error:
        raise InputError(span, error.cause, error.fix) from None
    except (Undefined, Unevaluable) as error:
        raise InputError(span, f"this cannot be simulated: {error}", "Try other values with --set.") from None
    except MemoryError:
        raise InputError(span, "this needs more memory than there is", "Give smaller sizes with --set.") from None


@contextmanager
def _executor(options: argparse.Namespace, span: Span) -> Iterator[Executor]:
    from concurrent.futures import ThreadPoolExecutor

    from audit.claims import InputError

    if not options.scheduler:
        with ThreadPoolExecutor(options.jobs or os.cpu_count()) as threads:
            try:
                yield threads
            finally:
                threads.shutdown(cancel_futures=True)
        return
    try:
        from distributed import Client
        from distributed.comm import get_address_host_port

        get_address_host_port(options.scheduler)  # a client that fails on a malformed one hangs as it closes
        client = Client(options.scheduler, timeout=10, set_as_default=False)
    except ImportError:
        raise InputError(span, "--scheduler needs Dask", "Run: pip install 'proof-audit[dask]'") from None
    except (OSError, ValueError):
        fix = "Give the address that `dask scheduler` printed, such as tcp://HOST:8786."
        raise InputError(span, f"no Dask scheduler answers at {options.scheduler}", fix) from None
    with client:
        yield client.get_executor(pure=False)


def _with_progress(stream: Iterator[Estimate], subject: Subject) -> Iterator[Estimate]:
    from time import monotonic

    from audit.output.experiments import spelt

    terminal = sys.stderr.isatty()
    due = monotonic() + 2 * _QUIET_SECONDS
    try:
        for estimate in stream:
            yield estimate
            if monotonic() >= due and estimate.runs < estimate.planned:
                line = f"{subject.span}: {estimate.runs / estimate.planned:.0%} done, {spelt(estimate)}"
                print(
                    f"\r\033[K{line}" if terminal else line, end="" if terminal else "\n", file=sys.stderr, flush=True
                )
                due = monotonic() + _QUIET_SECONDS * (1 if terminal else 10)
    finally:
        if terminal:
            print("\r\033[K", end="", file=sys.stderr)
