"""Runs the engines on each claim and settles its verdict."""

from audit.verdicts.auditing import audit_documents
from audit.verdicts.collecting import read_all, read_one
from audit.verdicts.findings import FAILING, VERDICTS, Audit, Finding, Repair, Verdict
from audit.verdicts.workers import Workers

__all__ = [
    "FAILING", "VERDICTS", "Audit", "Finding", "Repair", "Verdict", "Workers", "audit_documents",
    "read_all", "read_one",
]  # fmt: skip
