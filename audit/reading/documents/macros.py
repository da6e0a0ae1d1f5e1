"""A macro: the arguments that it takes and the text that it stands for."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from audit.reading.documents.stream import Stream
from audit.reading.documents.text import Text, join
from audit.reading.patterns import regex

NO_VALUE = "-NoValue-"

_COST_OF_A_RUN = 30  # in characters: keeping a position takes more time and memory than keeping a letter
_SLOT = regex(r"\\.|#([1-9#])", re.DOTALL)
_ENDS_IN_COMMAND = regex(r"\\[A-Za-z]+\Z")
_SPECIFIER = regex(r"([msog])|t(.)|[dr](.)(.)|[OG]\{((?:[^{}]|\{[^{}]*\})*)\}|[DR](.)(.)\{([^{}]*)\}|[\s+!]")


class Parameter(NamedTuple):
    """With no delimiters, a group or token. With both, optional. `opening` alone is a flag; `closing` alone ends it."""

    opening: str = ""
    closing: str = ""
    default: str = NO_VALUE

    def read(self, stream: Stream) -> Text | str:
        """The argument that comes next in `stream`."""
        if self.opening and self.closing:
            return stream.optional(self.opening, self.closing) or self.default
        if self.opening:
            return r"\BooleanTrue" if stream.accept(self.opening) else r"\BooleanFalse"
        if self.closing:
            stream.settle()
            return stream.until(self.closing)
        return stream.argument()


def signature(specification: str) -> tuple[Parameter, ...] | None:
    """The parameters that xparse's letters describe, such as "s o m", or None if some letter is not supported."""
    parameters = []
    position = 0
    while match := _SPECIFIER.match(specification, position):
        position = match.end()
        if match[1]:
            delimiters = {"m": ("", ""), "s": ("*", ""), "o": ("[", "]"), "g": ("{", "}")}[match[1]]
            parameters.append(Parameter(*delimiters))
        elif match[2] or match[3]:
            parameters.append(Parameter(match[2] or match[3], match[4] or ""))
        elif match[5] is not None:
            parameters.append(Parameter(*(("[", "]") if match[0][0] == "O" else ("{", "}")), match[5]))
        elif match[6]:
            parameters.append(Parameter(match[6], match[7], match[8]))
    return tuple(parameters) if position == len(specification) else None


class Macro(NamedTuple):
    """In `body`, `#1` stands for the first argument."""

    body: str
    parameters: tuple[Parameter, ...] = ()
    primitive: bool = False  # made by \let: `body` is one command, with its built-in meaning whatever is defined later

    def apply(self, name: Text, stream: Stream, afford: Callable[[int], None]) -> Text:
        """Read the arguments and fill in the body. Arguments keep their positions; the rest stands for the call.

        `afford` hears the cost of the result before that is built, and may refuse.
        """
        arguments = [parameter.read(stream) for parameter in self.parameters]
        if arguments:
            text, position, _ = stream.frame
            name = join([name, text.slice(max(position - 1, 0), position)])
        parts = [arguments[part] if isinstance(part, int) else part for part in _template(self.body, len(arguments))]
        call = name.replaced("")
        texts = [Text(part, call.file, call.runs) if isinstance(part, str) else part for part in parts]
        afford(sum([len(text.string) + _COST_OF_A_RUN * len(text.runs) for text in texts]))
        return splice(texts)


@lru_cache(maxsize=1024)
def _template(body: str, count: int) -> list[str | int]:
    """The stretches of a body, and between them the places of its `count` arguments, from 0."""
    parts: list[str | int] = []
    position = 0
    for slot in _SLOT.finditer(body):
        if slot[1] and (slot[1] == "#" or int(slot[1]) <= count):
            parts += [body[position : slot.start()], "#" if slot[1] == "#" else int(slot[1]) - 1]
            position = slot.end()
    return [*parts, body[position:]]


def splice(parts: list[Text]) -> Text:
    """Join texts, with a space wherever a letter would otherwise lengthen the command before it."""
    spaced = [parts[0]]
    for part in parts[1:]:
        if part.string:
            if part.string[0].isalpha() and _ENDS_IN_COMMAND.search(spaced[-1].string[-40:]):
                spaced.append(part.slice(0, 0).replaced(" "))
            spaced.append(part)
    return join(spaced)


def table(*rows: tuple[str, str, str]) -> dict[str, Macro]:
    """Macros from rows of names, xparse letters and a body."""
    return {
        f"\\{name}": Macro(body, signature(letters) or ()) for names, letters, body in rows for name in names.split()
    }


# Commands of common packages that only decorate or choose. A document may redefine them.
BUILT_IN = table(
    ("xspace protect relax ignorespaces unskip leavevmode allowbreak nobreak noexpand long outer protected", "", ""),
    ("makeatletter makeatother ExplSyntaxOn ExplSyntaxOff delimsize normalcolor", "", ""),
    ("color require stepcounter refstepcounter", "o m", ""),
    ("setlength addtolength setcounter addtocounter", "m m", ""),
    ("todo marginpar marginnote index glsadd", "o m", ""),
    ("textcolor colorbox mathcolor", "o m m", "#3"),
    ("texorpdfstring", "m m", "#1"),
    ("hyperref", "o m", "#2"),
    ("href hyperlink hypertarget scalebox", "m m", "#2"),
    ("resizebox", "s m m m", "#4"),
    ("makebox framebox", "o o m", r"\mbox{#3}"),
    ("parbox", "o m m", r"\mbox{#3}"),
    ("begin{numcases} begin{subnumcases}", "m", r"\begin{equation}#1\begin{cases}"),
    ("end{numcases} end{subnumcases}", "", r"\end{cases}\end{equation}"),
    ("AtBeginDocument unexpanded", "m", "#1"),
    ("mathchoice", "m m m m", "#1"),
    ("IfBooleanTF", "m m m", r"\ifstrequal{#1}{\BooleanTrue}{#2}{#3}"),
    ("IfBooleanT", "m m", r"\IfBooleanTF{#1}{#2}{}"),
    ("IfBooleanF", "m m", r"\IfBooleanTF{#1}{}{#2}"),
    ("IfNoValueTF", "m m m", rf"\ifstrequal{{#1}}{{{NO_VALUE}}}{{#2}}{{#3}}"),
    ("IfNoValueT IfValueF", "m m", r"\IfNoValueTF{#1}{#2}{}"),
    ("IfNoValueF IfValueT", "m m", r"\IfNoValueTF{#1}{}{#2}"),
    ("IfValueTF", "m m m", r"\IfNoValueTF{#1}{#3}{#2}"),
    ("ifblank ifstrempty IfBlankTF ifempty", "m m m", r"\ifstrequal{#1}{}{#2}{#3}"),
    ("notblank", "m m m", r"\ifstrequal{#1}{}{#3}{#2}"),
    ("newtoggle providetoggle newbool providebool newboolean", "m", r"\expandafter\newif\csname if#1\endcsname"),
    ("settoggle setbool setboolean", "m m", r"\csname #1#2\endcsname"),
    ("toggletrue booltrue", "m", r"\setbool{#1}{true}"),
    ("togglefalse boolfalse", "m", r"\setbool{#1}{false}"),
    ("iftoggle ifbool", "m m m", r"\ifthenelse{\boolean{#1}}{#2}{#3}"),
    ("nottoggle notbool", "m m m", r"\ifthenelse{\boolean{#1}}{#3}{#2}"),
    ("patchcmd xpatchcmd", "o m m m m m", ""),
    ("only uncover visible alert", "d<> m", "#2"),
    ("pause onslide", "d<>", ""),
    ("@ifstar", "m m s", r"\IfBooleanTF{#3}{#1}{#2}"),
    ("@firstoftwo", "m m", "#1"),
    ("@secondoftwo", "m m", "#2"),
    ("csdef csgdef", "m", r"\expandafter\gdef\csname #1\endcsname"),
    ("DeclareRobustCommand newrobustcmd renewrobustcmd", "", r"\newcommand"),
    ("LetLtxMacro NewCommandCopy RenewCommandCopy DeclareCommandCopy", "m m", r"\let#1#2"),
)
