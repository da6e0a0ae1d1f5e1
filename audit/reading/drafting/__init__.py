"""Drafts a document's context from its prose and from how each symbol is used."""

from audit.reading.drafting.draft import Draft, draft_context

__all__ = ["Draft", "draft_context"]
