"""Where something stands in an author's file, and errors that point there."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Span:
    """Lines count from 1; `start` and `end` are offsets in the decoded file."""

    file: str
    line: int
    end_line: int
    start: int = 0
    end: int = 0

    @property
    def line_range(self) -> str:
        """As a reader cites it: "7", or "7–9"."""
        return f"{self.line}–{self.end_line}" if self.end_line > self.line else str(self.line)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


NOWHERE = Span("<text>", 1, 1)


class InputError(Exception):
    """Input that cannot be audited: where, why, and what to type instead."""

    def __init__(self, span: Span, cause: str, fix: str = "") -> None:
        super().__init__(span, cause, fix)
        self.span, self.cause, self.fix = span, cause, fix

    @property
    def message(self) -> str:
        return f"{self.cause.rstrip('.')}. {self.fix}" if self.fix else self.cause

    def __str__(self) -> str:
        return f"{self.span}: {self.message}"
