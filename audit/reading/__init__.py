"""From a document and its context to typed claims with source positions."""

from audit.reading.prose.document import Document, FormulaReading, read_document

__all__ = ["Document", "FormulaReading", "read_document"]
