"""Audits as people and programs read them: terminal, JSON, GitHub annotations, HTML."""
