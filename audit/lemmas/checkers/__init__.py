"""Derivations, stress tests and near misses of the lemmas. Importing this package loads none of their libraries."""

from audit.lemmas.checkers.reports import TRUSTED, Evidence, Form, NearMiss, evidence

__all__ = ["TRUSTED", "Evidence", "Form", "NearMiss", "evidence"]
