"""The `proof-audit` command. Each subcommand is a module with `add_arguments` and `run`, loaded only if it is named."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from audit.memory import collect_rarely

COMMANDS = {
    "check": "give every step of a proof its verdict",
    "read": "show how each formula was understood",
    "simulate": "estimate how often a probabilistic claim fails",
    "init": "draft a document's context file",
    "mutate": "plant slips, and see which ones the audit notices",
}


def _parser(arguments: Sequence[str]) -> argparse.ArgumentParser:
    from audit import __version__

    parser = argparse.ArgumentParser(
        prog="proof-audit",
        description="Proves, stress-tests, simulates or refutes each step of a proof written in LaTeX or Markdown.",
        epilog="Exit status: 0 passes, 1 a verdict fails, 2 bad usage or input, 3 the auditor contradicted itself.",
    )
    parser.add_argument("--version", action="version", version=f"proof-audit {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
        if name in arguments[:1]:
            module = import_module(f"audit.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    options = _parser(arguments).parse_args(arguments)
    options.arguments = arguments
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are tiny, and the workers fill the cores
    os.environ["PYTHONSAFEPATH"] = "1"  # a spawned worker must import nothing from the document's folder
    collect_rarely()
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")
    from audit.claims import InputError

    try:
        return int(options.run(options))
    except InputError as error:
        print(f"{error.span}: error: {error.message}", file=sys.stderr)
        if getattr(options, "json", False):
            import json

            print(json.dumps({"schema": 1, "error": str(error)}))
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `proof-audit check | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
