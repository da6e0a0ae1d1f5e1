"""Text that remembers, character by character, where in which file it came from."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Final

from audit.claims import Span


@dataclass(frozen=True, repr=False)
class File:
    """A file's name and its decoded content, in which every line ends with a single newline."""

    name: str
    content: str

    @cached_property
    def _line_starts(self) -> array[int]:
        return array("l", [0, *(match.end() for match in re.finditer("\n", self.content))])

    def span(self, start: int, end: int) -> Span:
        """The position of `content[start:end]`."""
        line = bisect_right(self._line_starts, start)
        end_line = bisect_right(self._line_starts, max(start, end - 1))
        return Span(self.name, line, end_line, start, end)

    def whole(self) -> Text:
        """The content as a Text."""
        return Text(self.content, self, ((0, 0, len(self.content), True),))


# (at, start, end, copied): the characters from index `at` up to the next run came from `start:end` of the file, either
# one for one, or each standing for all of it, as a macro's body does. Plain tuples, as there are very many.
Run = tuple[int, int, int, bool]


class Text:
    """A string made from stretches of one file, by copying them or by standing in for them."""

    __slots__ = ("_span", "file", "runs", "string")

    def __init__(self, string: str, file: File, runs: tuple[Run, ...]) -> None:
        self.string: Final = string
        self.file: Final = file
        self.runs: Final = runs
        self._span: Span | None = None

    def locate(self, start: int = 0, end: int | None = None) -> Span:
        """The stretch of the file that the author would edit to change `string[start:end]`."""
        if start or end is not None:
            return self.slice(start, len(self.string) if end is None else end).locate()
        self._span = self._span or self.file.span(*self.extent())
        return self._span

    def written(self, start: int = 0, end: int | None = None) -> str:
        """What the author typed for `string[start:end]`."""
        span = self.locate(start, end)
        return self.file.content[span.start : span.end]

    def extent(self) -> tuple[int, int]:
        """The least range of offsets in the file that covers the whole text."""
        if len(self.runs) == 1:
            return self.runs[0][1:3]
        _, starts, ends, _ = zip(*self.runs, strict=True)
        return min(starts), max(ends)

    def slice(self, start: int, end: int) -> Text:
        """`string[start:end]` with its positions. An empty slice still has a position."""
        runs, size = self.runs, len(self.string)
        if end >= size:
            if start == 0:
                return self
            end = size
        if start > end:
            start = end
        first = bisect_left(runs, (start + 1,), 1) - 1
        at, source, _, copied = runs[first]
        if copied and (first + 1 == len(runs) or runs[first + 1][0] >= end):  # within one copied run, as most are
            return Text(self.string[start:end], self.file, ((0, source + start - at, source + end - at, True),))
        kept = []
        for at, source, source_end, copied in runs[first : bisect_left(runs, (end,), first + 1)]:
            if copied:
                if source + end - at < source_end:
                    source_end = source + end - at
                if at < start:
                    source += start - at
            kept.append((at - start if at > start else 0, source, source_end, copied))
        return Text(self.string[start:end], self.file, tuple(kept))

    def strip(self) -> Text:
        """The text without white space at either end."""
        start = len(self.string) - len(self.string.lstrip())
        return self.slice(start, max(start, len(self.string.rstrip())))

    def replaced(self, string: str) -> Text:
        """Another string that stands in for this whole text."""
        return Text(string, self.file, ((0, *self.extent(), False),))

    def blanked(self, character: re.Pattern[str]) -> Text:
        """The text with a space for each single character that matches."""
        return Text(character.sub(" ", self.string), self.file, self.runs)

    def substitute(self, pattern: re.Pattern[str], replacement: str) -> Text:
        """The text with every match of `pattern` replaced."""
        if not pattern.search(self.string):
            return self
        return self.edited((*match.span(), replacement) for match in pattern.finditer(self.string))

    def edited(self, edits: Iterable[tuple[int, int, str]]) -> Text:
        """The text with each `string[start:end]` replaced, from left to right."""
        parts, position = [], 0
        for start, end, replacement in edits:
            parts += [self.slice(position, start), self.slice(start, end).replaced(replacement)]
            position = end
        return join([*parts, self.slice(position, len(self.string))]) if parts else self


def join(texts: Sequence[Text]) -> Text:
    """Concatenate one or more texts of the same file."""
    filled = [text for text in texts if text.string]
    if len(filled) <= 1:
        return (filled or texts)[0]
    runs: list[Run] = []
    length = 0
    for text in filled:
        for at, start, end, copied in text.runs:
            if copied and runs and runs[-1][3] and runs[-1][2] == start:
                runs[-1] = (*runs[-1][:2], end, True)
            else:
                runs.append((length + at, start, end, copied))
        length += len(text.string)
    return Text("".join([text.string for text in filled]), filled[0].file, tuple(runs))
