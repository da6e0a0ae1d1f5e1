"""The options of `proof-audit check`."""

import argparse
from pathlib import Path


def natural(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, 0 or more")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="PATH", help="documents, or folders of them (default: proofs/)")
    add("--context", type=Path, metavar="FILE", help="the context file (default: NAME.audit beside each document)")
    add("--only", metavar="THEOREM", help='one theorem and its proof, such as "Lemma 3"')
    add("--require", choices=("proved", "tested"), help="with proved, a `tested` step fails the run")
    add("--seed", type=natural, metavar="N", help="seeds every search and simulation (default: 0)")
    add("--thorough", action="store_true", default=None, help="search proved steps as hard as the others")
    add("--no-repairs", dest="repairs", action="store_false", default=None, help="do not look for repairs")
    add("--no-cache", dest="cache", action="store_false", default=None, help="use and keep no results or witnesses")
    add("--jobs", type=natural, metavar="N", help="worker processes (default: one per core)")
    add("--watch", action="store_true", help="check again whenever a file is saved")
    add("--baseline", type=Path, metavar="FILE", help="failures listed there do not fail the run")
    add("--write-baseline", type=Path, metavar="FILE", help="accept today's failures, and list them there")
    add = parser.add_argument_group("output").add_argument
    add("--html", type=Path, metavar="FILE", help="write the report, one offline file")
    add("--json", action="store_true", help="print one JSON object and nothing else")
    add("--since", metavar="COMMIT", help="also list the verdicts that changed, and the hypotheses added")
    add("--scripts", type=Path, metavar="FOLDER", help="write each witness as a stand-alone Python script")
    add("--github", action="store_true", help="annotate lines and write a job summary in GitHub Actions")
    add("-q", "--quiet", action="store_true", help="print only what fails")
    add("-v", "--verbose", action="store_true", help="print derivations and tightness too")


def run(options: argparse.Namespace) -> int:
    from audit.cli.checking import check

    return check(options)
