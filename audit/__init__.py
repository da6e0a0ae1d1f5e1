"""Proves, stress-tests, simulates or refutes each step of a proof written in LaTeX or Markdown."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from audit.api import Result, check, check_claim
    from audit.claims import InputError
    from audit.verdicts import Finding

__version__ = "0.4.0"
__all__ = ["Finding", "InputError", "Result", "check", "check_claim"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `--help` and pytest's start-up do not pay for them.
    if name not in __all__:
        raise AttributeError(f"module 'audit' has no attribute {name!r}")
    return getattr(import_module("audit.claims" if name == "InputError" else "audit.api"), name)
