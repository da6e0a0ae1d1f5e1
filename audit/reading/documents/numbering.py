"""The numbers that LaTeX prints on theorems. Where they cannot be known there are none, rather than wrong ones."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from string import ascii_uppercase

from audit.reading.patterns import regex

_LEVELS = ("chapter", "section", "subsection")
_TAMPERED = regex(
    r"\\(?:(?:set|addto|step|refstep)counter|numberwithin|counterwith(?:in|out)\*?)\s*\{(\w+)\}"
    r"|\\(?:renewcommand|def)\W*\\the([a-z]+)|\\(declaretheorem|newaliascnt|includeonly)\b"
)


class Numbering:
    """`counters` has, for each numbered environment, its counter and the kind of heading that resets it."""

    def __init__(self, counters: Mapping[str, tuple[str, str]], source: str) -> None:
        tampered = {match[match.lastindex or 0] for match in _TAMPERED.finditer(source)} if counters else set()
        is_whole = r"\begin{document}" in source and tampered.isdisjoint(
            ("declaretheorem", "newaliascnt", "includeonly")
        )
        self._counters = counters if is_whole else {}
        self._tampered = tampered
        self._values = Counter[str]()
        self._top, self._is_appendix = "chapter" if re.search(r"\\chapter[{[]", source) else "section", False

    def heading(self, kind: str) -> None:
        """A numbered heading, or `appendix`."""
        if kind == "appendix":
            self._is_appendix, self._values[self._top] = True, 0
        elif kind in _LEVELS:
            self._values[kind] += 1
            lower = _LEVELS[_LEVELS.index(kind) :]
            for counter in (*lower[1:], *(name for name, (_, within) in self._counters.items() if within in lower)):
                self._values[counter] = 0

    def next(self, environment: str) -> str:
        counter, _ = self._counters.get(environment, ("", ""))
        if counter not in self._counters:
            return ""
        self._values[counter] += 1
        within = self._counters[counter][1]
        levels = _LEVELS[_LEVELS.index(self._top) : _LEVELS.index(within) + 1] if within in _LEVELS else ()
        if (within and not levels) or self._tampered.intersection((environment, counter, *levels)):
            return ""
        parts = [str(self._values[name]) for name in (*levels, counter)]
        if levels and self._is_appendix:
            parts[0] = ascii_uppercase[(self._values[self._top] - 1) % len(ascii_uppercase)]
        return ".".join(parts)
