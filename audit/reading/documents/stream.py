"""A cursor over TeX text that reads tokens and arguments, and can have text put back in front of it."""

from __future__ import annotations

import re
from typing import NamedTuple

from audit.reading.documents.text import Text
from audit.reading.patterns import regex

NOTE = "\0"  # stands for an `audit:` comment while macros are expanded; no file may contain it
COMMAND = r"\\(?:[A-Za-z@]+|[\s\S])"

MAX_ARGUMENT = 300_000  # characters
_COST_OF_FAILURE = 25  # so that a text full of open braces is refused soon

_TOKEN = regex(rf"{COMMAND}|[\s\S]")
_SPACE = regex(r"\s*")
_BRACE = regex(r"\\[\s\S]|[{}]")
_FLAT_GROUP = regex(r"\{((?:[^{}\\]++|\\[\s\S])*+)\}")  # most arguments, found in one step
_LONGEST_FLAT = 200
_MARK = regex(rf"{COMMAND}|[^\w\s]")


def noted(note: Text) -> Text:
    """The context line that a NOTE stands for. It is empty for one that came out of a macro's body."""
    comment = note.file.whole().slice(*note.extent())
    return comment.slice(len("audit:"), len(comment.string) if comment.string.startswith("audit:") else 0)


class Unclosed(Exception):
    """An argument has no end."""


class Missing(Unclosed):
    """There is no argument at all."""


class Frame(NamedTuple):
    """What is left to read: `text` from `position`, and then the frame below."""

    text: Text
    position: int
    below: Frame | None = None


class Stream:
    """Frames are immutable, so keeping `frame` and assigning it again undoes any reading."""

    def __init__(self, text: Text, position: int = 0) -> None:
        self.frame = Frame(text, position)
        self.scanned = 0  # characters looked at in search of an argument's end

    def push(self, text: Text) -> None:
        """Put `text` in front of what is left."""
        self.settle()
        self.frame = Frame(text, 0, self.frame)

    def move(self, position: int) -> None:
        """Go on from `position` of the current frame."""
        self.frame = Frame(self.frame.text, position, self.frame.below)

    def settle(self) -> bool:
        """Drop the frames that are used up, and say whether anything is left."""
        while self.frame.position >= len(self.frame.text.string):
            if self.frame.below is None:
                return False
            self.frame = self.frame.below
        return True

    def skip_space(self) -> None:
        """Move past white space."""
        while self.match(_SPACE) and self.frame.below and self.frame.position == len(self.frame.text.string):
            pass

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Move past `pattern` if it comes next."""
        self.settle()
        match = pattern.match(self.frame.text.string, self.frame.position)
        if match:
            self.move(match.end())
        return match

    def token(self) -> Text:
        """The next command or character after any space; empty at the end."""
        self.skip_space()
        match = self.match(_TOKEN)
        return self.frame.text.slice(*(match.span() if match else (self.frame.position,) * 2))

    def accept(self, literal: str) -> bool:
        """Move past `literal` if it comes next, after any space."""
        before = self.frame
        self.skip_space()
        if self.frame.text.string.startswith(literal, self.frame.position):
            self.move(self.frame.position + len(literal))
            return True
        self.frame = before
        return False

    def argument(self) -> Text:
        """The next group without its braces, or the next token."""
        text, start, _ = self.frame
        if flat := _FLAT_GROUP.match(text.string, start, start + _LONGEST_FLAT):
            self.scanned += flat.end() - start
            self.move(flat.end())
            return text.slice(*flat.span(1))
        group = self.optional("{", "}")
        if group is not None:
            return group
        token = self.token()
        if token.string in ("", "}"):
            raise Missing
        return token

    def optional(self, opening: str = "[", closing: str = "]") -> Text | None:
        """The text between the two delimiters, if the first comes next."""
        return self.until(closing, opening) if self.accept(opening) else None

    def until(self, closing: str, opening: str = "") -> Text:
        """The text up to the first `closing` outside braces, which is passed too."""
        text, start, _ = self.frame
        depth = nested = 0
        pattern = _BRACE if closing == "}" else _MARK if opening else _TOKEN
        for match in pattern.finditer(text.string, start, start + MAX_ARGUMENT):
            if depth == 0 and text.string.startswith(closing, match.start()) and len(match[0]) <= len(closing):
                if nested == 0:
                    self.scanned += match.start() - start
                    self.move(match.start() + len(closing))
                    return text.slice(start, match.start())
                nested -= 1
            elif match[0] in "{}":
                depth += 1 if match[0] == "{" else -1
            elif depth == 0 and match[0] == opening:
                nested += 1
        self.scanned += _COST_OF_FAILURE * min(len(text.string) - start, MAX_ARGUMENT)
        raise Unclosed
