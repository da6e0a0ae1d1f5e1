"""The commands that define macros, environments, theorems and glossary entries."""

from __future__ import annotations

import re
from collections.abc import Callable

from audit.reading.documents.macros import BUILT_IN, Macro, Parameter, signature
from audit.reading.documents.stream import COMMAND, Stream
from audit.reading.documents.text import Text
from audit.reading.documents.vocabulary import DISPLAYS, HIDDEN, STRUCTURAL, block_kind
from audit.reading.patterns import regex

# A body that draws a sign or programs TeX says nothing about meaning. Its name does, so the name is kept.
_OPAQUE = regex(
    r"\\(?:[a-z]*_[a-z_]+:|(?:ooalign|[hv]box|vcenter|setbox|sbox|raisebox|rotatebox|reflectbox|rule|[hv]rule|kern"
    r"|mathpalette|mathaccent|mathchar|stackon|stackinset|tikz|futurelet|loop|ifnum|ifdim|ifcase|ifcat|catcode|qopname"
    r"|char|symbol)(?![A-Za-z]))"
)
_MAX_HELPERS = 30
_INTERNAL = regex(r"\\[A-Za-z]*@[A-Za-z@]*")
_PARAMETER_TEXT = regex(r"[^{}]{0,200}(?=\{)")
_KEY = regex(r"[\s,]*([A-Za-z ]+?)\s*=\s*")
_BARE_VALUE = regex(r"[^,]*")
_DISPLAY_AS_COMMAND = regex(
    rf"\\(?:csname\s*)?(?:end)?((?:{'|'.join(sorted(DISPLAYS))})\*?)(?![A-Za-z])(?:\s*\\endcsname)?"
)


class Definitions:
    """What a document has defined so far. Environments are macros named `\\begin{name}` and `\\end{name}`."""

    def __init__(self) -> None:
        self.macros = dict(BUILT_IN)
        self.theorems: dict[str, str] = {}  # environment → printed name
        self.counters: dict[str, tuple[str, str]] = {}  # environment → its counter, and the heading that resets it
        self.title: Text | None = None
        self.hidden = set(HIDDEN)  # environments whose content is not text
        self.glossary: dict[str, str] = {}
        self.depth = 0  # of groups and environments
        self.is_global = False
        self._shadowed: list[tuple[int, str, Macro]] = []

    def define(self, name: str, macro: Macro) -> None:
        """Give `name` a meaning. One that it had before comes back when the current group ends."""
        if name[1:] not in STRUCTURAL and not _OPAQUE.search(macro.body) and not self._spoils(name, macro):
            if self.depth > 0 and not self.is_global and name in self.macros:
                self._shadowed.append((self.depth, name, self.macros[name]))
            self.macros[name] = macro
        self.is_global = False

    def _spoils(self, name: str, macro: Macro) -> bool:
        return name in self.macros and self.is_internal(macro)

    def close_group(self) -> None:
        """Undo the redefinitions of the group that ends."""
        self.depth = max(self.depth - 1, 0)
        while self._shadowed and self._shadowed[-1][0] > self.depth:
            _, name, self.macros[name] = self._shadowed.pop()  # the targets are assigned from left to right

    def is_internal(self, macro: Macro) -> bool:
        """Whether it calls a part of LaTeX's own machinery, as a style file's `\\small` does. It is then left alone."""
        names = _INTERNAL.findall(macro.body) if "@" in macro.body else []
        for name in names:  # the list grows as we go
            if name not in self.macros or len(names) > _MAX_HELPERS:
                return True
            names += sorted(set(_INTERNAL.findall(self.macros[name].body)).difference(names))
        return False

    def meaning(self, token: str) -> Macro:
        """What `\\let` copies and `\\ifx` compares."""
        return self.macros.get(token, Macro(token, primitive=True))


def _name(stream: Stream) -> str:
    stream.accept("*")
    return stream.argument().string.strip()


def _counted(stream: Stream) -> tuple[Parameter, ...]:
    """The parameters given by LaTeX's `[2][default]`."""
    count, default = stream.optional(), stream.optional()
    digit = re.fullmatch(r"\s*([0-9])\s*", count.string) if count else None
    parameters = [Parameter()] * (int(digit[1]) if digit else 0)
    if default and parameters:
        parameters[0] = Parameter("[", "]", default.string)
    return tuple(parameters)


def _command(known: Definitions, stream: Stream, command: str) -> None:
    name = _name(stream)
    parameters = signature(stream.argument().string) if "Document" in command else _counted(stream)
    body = stream.argument().string
    if parameters is not None and not (command.lower().startswith(r"\provide") and name in known.macros):
        known.define(name, Macro(body, parameters))


def read_def(stream: Stream) -> tuple[str, tuple[Parameter, ...] | None, Text]:
    """The name, parameters and body after `\\def`."""
    name = stream.token().string
    stream.skip_space()
    written = stream.match(_PARAMETER_TEXT)
    prefix, *delimiters = re.split("#[1-9]", written[0] if written else "")
    parameters = [Parameter(closing=delimiter.strip()) for delimiter in delimiters]
    if prefix.strip() and parameters and parameters[0].closing:
        parameters[0] = Parameter(prefix.strip(), parameters[0].closing, "")
    elif prefix.strip():
        return name, None, stream.argument()
    return name, tuple(parameters), stream.argument()


def _let(known: Definitions, stream: Stream, command: str) -> None:
    name = stream.token().string
    stream.accept("=")
    other = stream.token().string
    if other in (r"\relax", r"\undefined", r"\@undefined"):
        known.macros.pop(name, None)
    else:
        known.define(name, known.meaning(other))


def _operator(known: Definitions, stream: Stream, command: str) -> None:
    star = "*" if stream.accept("*") else ""
    name, body = _name(stream), stream.argument().string
    is_styled = re.fullmatch(r"\s*\\math(?:bb|bbm|ds|cal|scr|bf)\s*(?:\{\w\}|\w)\s*", body)
    known.define(name, Macro(body if is_styled else rf"\operatorname{star}{{{body}}}"))


def _alphabet(known: Definitions, stream: Stream, command: str) -> None:
    """A font of the author's own, which is nearly always for double strokes."""
    name, (_, family, _, _) = _name(stream), [stream.argument().string for _ in range(4)]
    if re.search("bb|ds", name + family):
        known.define(name, Macro(r"\mathbb"))


def _delimiter(known: Definitions, stream: Stream, command: str) -> None:
    name = _name(stream)
    own = _counted(stream) if "X" in command else (Parameter(),)
    parts = [stream.argument().string for _ in range({"r": 2, "X": 3, "P": 5}[command[-1]])]
    if len(parts) == 5:
        before, left, right, after, body = parts
    else:
        before, after, (left, right, body) = "", "", (*parts, "#1")[:3]
    text = rf"{before}\left{left or '.'} {body} \right{right or '.'}{after}"
    shifted = re.sub("#([1-7])", lambda slot: f"#{int(slot[1]) + 2}", text)
    known.define(name, Macro(shifted, (Parameter("*"), Parameter("[", "]"), *own)))


def _environment(known: Definitions, stream: Stream, command: str) -> None:
    name = _name(stream)
    parameters = signature(stream.argument().string) if "Document" in command else _counted(stream)
    begin = stream.argument().string
    begin, _, end = begin.partition(r"\BODY") if "Environ" in command[-7:] else (begin, "", stream.argument().string)
    if parameters is None or block_kind(name) or name.rstrip("*") in DISPLAYS or _OPAQUE.search(begin + end):
        return
    display = _DISPLAY_AS_COMMAND.search(begin + end)  # `\csname align*\endcsname` is closed by `\endalign`
    for side, body, own in (("begin", begin, parameters), ("end", end, ())):
        body = _DISPLAY_AS_COMMAND.sub(rf"\\{side}{{{display[1]}}}", body) if display else body
        known.macros[rf"\{side}{{{name}}}"] = Macro(body, own)


def _theorem(known: Definitions, stream: Stream, command: str) -> None:
    options, is_unnumbered = stream.optional(), stream.accept("*")
    name = _name(stream)
    options = stream.optional() or options
    if command == r"\declaretheorem":
        keys = _keys(options) if options else {}
        known.theorems[name] = keys.get("name") or keys.get("title") or name.capitalize()
    else:
        known.theorems[name] = re.sub(rf"{COMMAND}|[{{}}]", "", stream.argument().string).strip() or name
    if command == r"\newtheorem" and not is_unnumbered:
        within = stream.optional()
        known.counters[name] = options.string.strip() if options else name, within.string.strip() if within else ""


def _title(known: Definitions, stream: Stream, command: str) -> None:
    stream.optional()
    known.title = stream.optional("{", "}") or known.title


def _hidden(known: Definitions, stream: Stream, command: str) -> None:
    stream.optional()
    known.hidden.add(_name(stream))


def _glossary(known: Definitions, stream: Stream, command: str) -> None:
    stream.optional()
    key, entry = _name(stream), stream.argument()
    if command == r"\newglossaryentry":
        keys = _keys(entry)
        entry = entry.replaced(keys.get("text") or keys.get("name", key))
    known.glossary[key] = re.sub(r"\A\$([^$]*)\$\Z", r"\\ensuremath{\1}", entry.string)


def _keys(text: Text) -> dict[str, str]:
    stream, keys = Stream(text), {}
    while key := stream.match(_KEY):
        group = stream.optional("{", "}")
        bare = stream.match(_BARE_VALUE)
        keys[key[1]] = group.string if group else bare[0].strip() if bare else ""
        stream.match(re.compile(r"(?:,[^,=]*(?=,))*"))  # keys that have no value
    return keys


Definer = Callable[[Definitions, Stream, str], None]
_DEFINERS: tuple[tuple[Definer, str], ...] = (
    (_command, "newcommand renewcommand providecommand"),
    (_command, "NewDocumentCommand RenewDocumentCommand ProvideDocumentCommand DeclareDocumentCommand"),
    (_let, "let"),
    (_operator, "DeclareMathOperator"),
    (_alphabet, "DeclareMathAlphabet"),
    (_delimiter, "DeclarePairedDelimiter DeclarePairedDelimiterX DeclarePairedDelimiterXPP"),
    (_environment, "newenvironment renewenvironment NewDocumentEnvironment RenewDocumentEnvironment NewEnviron"),
    (_theorem, "newtheorem spnewtheorem declaretheorem newmdtheoremenv newtcbtheorem"),
    (_title, "title icmltitle"),
    (_hidden, "lstnewenvironment DefineVerbatimEnvironment newtcblisting excludecomment excludeversion"),
    (_glossary, "newglossaryentry newacronym newabbreviation"),
)
DEFINERS = {f"\\{name}": definer for definer, names in _DEFINERS for name in names.split()}
