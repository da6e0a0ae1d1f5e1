"""Calculus and probability on terms: derivatives, enclosures, closed forms, and the evaluator's extensions."""

from audit.terms.integration.extensions import extensions, inlined, members

__all__ = ["extensions", "inlined", "members"]
