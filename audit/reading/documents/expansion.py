"""The part of TeX that runs before typesetting: it drops comments, expands macros and carries out commands."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from audit.claims import InputError, Span
from audit.reading.documents.definitions import DEFINERS, Definitions
from audit.reading.documents.files import Project
from audit.reading.documents.macros import Macro, splice
from audit.reading.documents.stream import COMMAND, NOTE, Stream, Unclosed, noted
from audit.reading.documents.text import Text
from audit.reading.patterns import regex

MAX_STEPS_OF_A_CALL = 20_000
MAX_STEPS = 500_000
MAX_CHARACTERS = 20_000_000  # scanned for arguments or made by macros
MAX_NESTING = 50  # of \expandafter, \csname and \edef


EVENT = regex(rf"{NOTE}|{COMMAND}|[{{}}]")
_UNREAD_SOURCE = regex(
    r"(?P<code>\\(?:verb\*?|lstinline(?:\[[^\]\n]{0,200}\])?|mintinline\{\w+\})"
    r"(?:\{[^}\n]{0,500}\}|(?P<fence>[^A-Za-z\s{])[^\n]{0,500}?(?P=fence))|\\url\{[^}\n]{0,2000}\})"
    r"|(?P<link>\\href\{[^}\n]{0,2000}\})|\\[\\%]"
    r"|%+[ \t]*(?P<note>audit:[^\n]*)|(?P<comment>%[^\n]*(?:\n[ \t]*+(?!\n))?)"
)
_BODY = regex(r"^[ \t]*\\begin\{document\}", re.MULTILINE)
CONDITIONAL = regex(r"\\(?:if(?!f$|thenelse|str|blank|empty|toggle|bool|def$|undef|cs(?!name))[A-Za-z@]*)")
ARITY = {f"\\{name}": 2 for name in ("frac", "tfrac", "dfrac", "binom", "nicefrac")} | {
    f"\\{name}": 1 for name in ("sqrt", "hat", "widehat", "bar", "overline", "tilde", "widetilde", "mathbf", "bm")
}
_ALREADY_BRACED = {1: re.compile(r"\s*[{[]"), 2: re.compile(r"\s*\{(?:[^{}]|\{[^{}]*+\})*+\}\s*\{")}


def without_comments(text: Text) -> Text:
    """TeX source less its comments and inline code. Context lines stay, as notes."""
    parts, position = [], 0
    for match in _UNREAD_SOURCE.finditer(text.string):
        if match.lastgroup:
            parts.append(text.slice(position, match.start()))
            position = match.end()
            if match["note"] is not None:
                parts.append(text.slice(*match.span("note")).replaced(NOTE))
            elif match["link"]:
                parts.append(text.slice(*match.span()).replaced(r"\href{}"))
    return splice([*parts, text.slice(position, len(text.string))])


class Expander:
    """Expands text under the definitions that it has met so far."""

    def __init__(self, project: Project, commands: Mapping[str, Command]) -> None:
        self.project = project
        self.known = Definitions()
        self.stream = Stream(project.main.whole())
        self.output: list[Text] = []
        self.branches: list[bool] = []  # for each open conditional, whether its test was decided
        self.preamble = 0  # where in the output it starts
        self.in_style = False
        self._steps = self._steps_of_call = self._characters = self.nesting = 0
        self._commands = commands

    def document(self) -> list[Text]:
        """The main file and what it includes, expanded: one text for each stretch of one file."""
        stretches: list[list[Text]] = []
        for part in self.run(without_comments(self.project.main.whole())):
            if not stretches or stretches[-1][0].file is not part.file:
                stretches.append([])
            stretches[-1].append(part)
        return [splice(stretch) for stretch in stretches]

    def expand(self, text: Text) -> Text:
        """One formula or context line with its macros expanded. Definitions in it take effect."""
        depth, branches = self.known.depth, self.branches
        self.branches = []
        parts = [part for part in self.run(text) if part.file is text.file]
        self.known.depth, self.branches = depth, branches
        return splice(parts or [text.slice(0, 0)])

    def take_macros(self, path: Path, at: Span, *, preamble_only: bool = False) -> None:
        """Learn the definitions of a file, and ignore its text."""
        in_style, self.in_style = self.in_style, True
        text = without_comments(self.project.enter(path, at).whole())
        body = _BODY.search(text.string) if preamble_only else None
        self.expand(text.slice(0, body.start()) if body else text)
        self.project.leave()
        self.in_style = in_style

    def obey(self, line: Text) -> bool:
        """Act on a context line if it is `macros FILE`, and say whether it was."""
        match = re.fullmatch(r"macros\s+([^#]+)(?:#.*)?", line.string.strip())
        if match:
            path = self.project.find([match[1].strip()], line.locate())
            if path is None:
                raise InputError(line.locate(), f"there is no file {match[1]}", "Give its path from this file's folder")
            self.take_macros(path, line.locate())
        return bool(match)

    def run(self, text: Text) -> list[Text]:
        outer = self.stream, self.output
        self.stream, self.output = Stream(text), []
        try:
            while self.stream.settle():
                if token := self._copy_to_next_command():
                    if self.stream.frame.below is None and not self.nesting:
                        self._steps_of_call = 0
                    self._guarded_step(token)
            return self.output
        finally:
            self.stream, self.output = outer

    def _guarded_step(self, token: Text) -> None:
        """A style file may program TeX in ways that we follow wrongly. An endless call in it is only a warning."""
        nesting = self.nesting
        try:
            self.step(token)
        except InputError as error:
            if not self.in_style or nesting or self._steps_of_call <= MAX_STEPS_OF_A_CALL or self._steps > MAX_STEPS:
                raise
            self.project.warnings.append((error.span, f"{error.cause}, so this use of it was left out"))
            self.known.macros.pop(token.string, None)
            self.nesting = self._steps_of_call = 0
            while below := self.stream.frame.below:
                self.stream.frame = below

    def _copy_to_next_command(self) -> Text | None:
        """Copy text to the output up to the next command that has work to do, and return that."""
        text, start, _ = self.stream.frame
        known = self.known
        for match in EVENT.finditer(text.string, start):
            word = match[0]
            if word == "{":
                known.depth += 1
            elif word == "}":
                known.close_group()
            elif (
                word in ARITY
                and word not in known.macros
                and _ALREADY_BRACED[ARITY[word]].match(text.string, match.end())
            ):
                continue
            elif word in known.macros or word in self._commands or word == NOTE or CONDITIONAL.fullmatch(word):
                if match.start() > start:
                    self.output.append(text.slice(start, match.start()))
                self.stream.move(match.end())
                return text.slice(*match.span())
        self.output.append(text.slice(start, len(text.string)))
        self.stream.move(len(text.string))
        return None

    def step(self, token: Text) -> None:
        """Carry out one command. One whose argument never ends stays as written, and its formula is reported."""
        stream, before = self.stream, self.stream.frame
        macro = self.known.macros.get(token.string)
        if macro and macro.primitive:
            token, macro = token.replaced(macro.body), None
        try:
            if macro:
                self.call(macro, token)
            elif token.string in self._commands:
                self._commands[token.string](self, token)
            elif CONDITIONAL.fullmatch(token.string):
                self._commands[r"\if"](self, token)
            elif not (token.string == NOTE and self.obey(noted(token))):
                self.output.append(token)
        except Unclosed:
            if token.string in DEFINERS and not self.in_style:
                raise InputError(token.locate(), f"a brace of this {token.string} is never closed", "Add }") from None
            stream.frame = before
            self.output.append(token)
        self.spend(token, stream.scanned)
        stream.scanned = 0

    def spend(self, token: Text, characters: int, steps: int = 0) -> None:
        self._steps += steps
        self._steps_of_call += steps
        self._characters += characters
        for value, limit, unit in (
            (self._steps_of_call, MAX_STEPS_OF_A_CALL, "steps for one use of a macro"),
            (self._steps, MAX_STEPS, "steps"),
            (self._characters, MAX_CHARACTERS, "characters"),
            (self.nesting, MAX_NESTING, "levels"),
        ):
            if value > limit:
                cause = f"expanding {token.string} does not end within {limit:,} {unit}"
                raise InputError(token.locate(), cause, "Look for a macro that uses itself, or a brace left open")

    def call(self, macro: Macro, token: Text) -> None:
        if self.known.is_internal(macro):
            self.output.append(token)
        else:
            self.stream.push(macro.apply(token, self.stream, lambda size: self.spend(token, size, steps=1)))

    def nested(self, token: Text, text: Text) -> str:
        """`text` fully expanded."""
        self.nesting += 1
        self.spend(token, len(text.string), steps=1)
        string = self.expand(text).string
        self.nesting -= 1
        return string


Command = Callable[[Expander, Text], None]


def by_name(*rows: tuple[Command, str]) -> dict[str, Command]:
    """A table of commands from rows of a function and the names that call it."""
    return {f"\\{name}": command for command, names in rows for name in names.split()}
