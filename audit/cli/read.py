"""`proof-audit read`: how each formula was understood."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="FILE", help="documents, or folders of them")
    parser.add_argument("--context", type=Path, metavar="FILE", help="the context file (default: NAME.audit)")
    parser.add_argument("--json", action="store_true", help="print one JSON object and nothing else")


def run(options: argparse.Namespace) -> int:
    import json

    from audit.output.records import read_record
    from audit.output.terminal import report_reading
    from audit.verdicts import Audit, read_all

    documents = read_all(options.paths, options.context)
    print(json.dumps(read_record(documents)) if options.json else "\n".join(report_reading(documents)))
    return 2 if any(isinstance(document, Audit) for document in documents) else 0
