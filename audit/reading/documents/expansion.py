"""The part of TeX that runs before typesetting: comments, macros, conditionals and includes."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

from audit.claims import InputError, Span
from audit.reading.documents.definitions import DEFINERS, Definitions, read_def
from audit.reading.documents.files import Project
from audit.reading.documents.macros import Macro, splice
from audit.reading.documents.stream import COMMAND, NOTE, Stream, Unclosed, noted
from audit.reading.documents.text import Text, join

MAX_STEPS_OF_A_CALL = 20_000
MAX_STEPS = 500_000
MAX_CHARACTERS = 30_000_000  # scanned for arguments or made by macros
MAX_NESTING = 50  # of \expandafter, \csname and \edef

MISSING = r"\auditmissing"  # stands where an included file could not be found

_EVENT = re.compile(rf"{NOTE}|{COMMAND}|[{{}}]")
_UNREAD_SOURCE = re.compile(
    r"(?P<code>\\(?:verb\*?|lstinline(?:\[[^\]\n]{0,200}\])?|mintinline\{\w+\})"
    r"(?:\{[^}\n]{0,500}\}|(?P<fence>[^A-Za-z\s{])[^\n]{0,500}?(?P=fence))|\\url\{[^}\n]{0,2000}\})"
    r"|(?P<link>\\href\{[^}\n]{0,2000}\})|\\[\\%]"
    r"|%+[ \t]*(?P<note>audit:[^\n]*)|(?P<comment>%[^\n]*(?:\n[ \t]*+(?!\n))?)"
)
_CONDITIONAL = re.compile(r"\\(?:if(?!f$|thenelse|str|blank|empty|toggle|bool|def$|undef|cs(?!name))[A-Za-z@]*)")
_NAME = re.compile(r"\s*\{([^{}\\]{1,100})\}")
_FILE_NAME = re.compile(r"\s*([\w./-]+)")
_EMPTINESS = re.compile(r"\s*\\(?:isempty\s*\{(.*)\}|equal\s*\{(.*)\}\s*\{(.*)\})\s*", re.DOTALL)
_ARITY = {f"\\{name}": 2 for name in ("frac", "tfrac", "dfrac", "binom", "nicefrac")} | {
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

    def __init__(self, project: Project) -> None:
        self.project = project
        self.known = Definitions()
        self._stream = Stream(project.main.whole())
        self._output: list[Text] = []
        self._branches: list[bool] = []  # for each open conditional, whether its test was decided
        self._preamble = 0  # where in the output it starts
        self._in_style = False
        self._steps = self._steps_of_call = self._characters = self._nesting = 0
        self._commands: dict[str, Callable[[Text], None]] = {
            f"\\{name}": action
            for action, names in (
                (self._define, " ".join(name[1:] for name in DEFINERS)),
                (self._def, "def gdef edef xdef"),
                (self._global, "global"),
                (self._group, "begingroup endgroup"),
                (self._environment, "begin end"),
                (self._class, "documentclass"),
                (self._include, "input include subfile import subimport"),
                (self._package, "usepackage RequirePackage"),
                (self._end_input, "endinput"),
                (self._new_flag, "newif"),
                (self._branch, "else fi"),
                (self._choose, "ifstrequal ifthenelse"),
                (self._expand_after, "expandafter"),
                (self._build_name, "csname"),
                (self._for_each, "foreach"),
                (self._glossary, "gls Gls glspl Glspl glssymbol acrshort glsentrytext"),
                (self._brace_arguments, " ".join(name[1:] for name in _ARITY)),
            )
            for name in names.split()
        }

    def document(self) -> list[Text]:
        """The main file and what it includes, expanded: one text for each stretch of one file."""
        stretches: list[list[Text]] = []
        for part in self._run(without_comments(self.project.main.whole())):
            if not stretches or stretches[-1][0].file is not part.file:
                stretches.append([])
            stretches[-1].append(part)
        return [splice(stretch) for stretch in stretches]

    def expand(self, text: Text) -> Text:
        """One formula or context line with its macros expanded. Definitions in it take effect."""
        depth, branches = self.known.depth, self._branches
        self._branches = []
        parts = [part for part in self._run(text) if part.file is text.file]
        self.known.depth, self._branches = depth, branches
        return splice(parts or [text.slice(0, 0)])

    def take_macros(self, path: Path, at: Span) -> None:
        """Learn the definitions of a file, and ignore its text."""
        in_style, self._in_style = self._in_style, True
        self.expand(without_comments(self.project.enter(path, at).whole()))
        self.project.leave()
        self._in_style = in_style

    def obey(self, line: Text) -> bool:
        """Act on a context line if it is `macros FILE`, and say whether it was."""
        match = re.fullmatch(r"macros\s+([^#]+)(?:#.*)?", line.string.strip())
        if match:
            path = self.project.find([match[1].strip()], line.locate())
            if path is None:
                raise InputError(line.locate(), f"there is no file {match[1]}", "Give its path from this file's folder")
            self.take_macros(path, line.locate())
        return bool(match)

    def _run(self, text: Text) -> list[Text]:
        outer = self._stream, self._output
        self._stream, self._output = Stream(text), []
        try:
            while self._stream.settle():
                if token := self._copy_to_next_command():
                    if self._stream.frame.below is None and not self._nesting:
                        self._steps_of_call = 0
                    self._step(token)
            return self._output
        finally:
            self._stream, self._output = outer

    def _copy_to_next_command(self) -> Text | None:
        """Copy text to the output up to the next command that has work to do, and return that."""
        text, start, _ = self._stream.frame
        known = self.known
        for match in _EVENT.finditer(text.string, start):
            word = match[0]
            if word == "{":
                known.depth += 1
            elif word == "}":
                known.close_group()
            elif (
                word in _ARITY
                and word not in known.macros
                and _ALREADY_BRACED[_ARITY[word]].match(text.string, match.end())
            ):
                continue
            elif word in known.macros or word in self._commands or word == NOTE or _CONDITIONAL.fullmatch(word):
                if match.start() > start:
                    self._output.append(text.slice(start, match.start()))
                self._stream.move(match.end())
                return text.slice(*match.span())
        self._output.append(text.slice(start, len(text.string)))
        self._stream.move(len(text.string))
        return None

    def _step(self, token: Text) -> None:
        """Carry out one command. One whose argument never ends stays as written, and its formula is reported."""
        stream, before = self._stream, self._stream.frame
        macro = self.known.macros.get(token.string)
        if macro and macro.primitive:
            token, macro = token.replaced(macro.body), None
        try:
            if macro:
                self._call(macro, token)
            elif token.string in self._commands:
                self._commands[token.string](token)
            elif _CONDITIONAL.fullmatch(token.string):
                self._test(token)
            elif not (token.string == NOTE and self.obey(noted(token))):
                self._output.append(token)
        except Unclosed:
            if token.string in DEFINERS and not self._in_style:
                raise InputError(token.locate(), f"a brace of this {token.string} is never closed", "Add }") from None
            stream.frame = before
            self._output.append(token)
        self._spend(token, stream.scanned)
        stream.scanned = 0

    def _spend(self, token: Text, characters: int, steps: int = 0) -> None:
        self._steps += steps
        self._steps_of_call += steps
        self._characters += characters
        for value, limit, unit in (
            (self._steps_of_call, MAX_STEPS_OF_A_CALL, "steps for one use of a macro"),
            (self._steps, MAX_STEPS, "steps"),
            (self._characters, MAX_CHARACTERS, "characters"),
            (self._nesting, MAX_NESTING, "levels"),
        ):
            if value > limit:
                cause = f"expanding {token.string} does not end within {limit:,} {unit}"
                raise InputError(token.locate(), cause, "Look for a macro that uses itself, or a brace left open")

    def _call(self, macro: Macro, token: Text) -> None:
        text = macro.apply(token, self._stream, lambda size: self._spend(token, size, steps=1))
        self._stream.push(text)

    def _nested(self, token: Text, text: Text) -> str:
        """`text` fully expanded."""
        self._nesting += 1
        self._spend(token, len(text.string), steps=1)
        string = self.expand(text).string
        self._nesting -= 1
        return string

    def _define(self, token: Text) -> None:
        DEFINERS[token.string](self.known, self._stream, token.string)

    def _def(self, token: Text) -> None:
        name, parameters, body = read_def(self._stream)
        string = self._nested(token, body) if token.string in (r"\edef", r"\xdef") else body.string
        self.known.is_global |= token.string in (r"\gdef", r"\xdef")
        if parameters is not None:
            self.known.define(name, Macro(string, parameters))

    def _global(self, token: Text) -> None:
        self.known.is_global = True

    def _group(self, token: Text) -> None:
        if token.string.startswith(r"\begin"):
            self.known.depth += 1
        else:
            self.known.close_group()

    def _environment(self, token: Text) -> None:
        match = self._stream.match(_NAME)
        name = match[1].strip() if match else ""
        if match:
            whole = join([token, self._stream.frame.text.slice(*match.span())])
            token = whole.replaced(f"{token.string}{{{name}}}")
        begins = token.string.startswith(r"\begin")
        if name == "document":
            return self._drop_preamble() if begins else self._end_input(token)
        if begins and name.rstrip("*") in self.known.hidden:
            return self._skip_environment(token, name)
        self._group(token)
        if token.string in self.known.macros:
            return self._call(self.known.macros[token.string], token)
        return self._output.append(token)

    def _skip_environment(self, token: Text, name: str) -> None:
        before = self._stream.frame
        end = re.compile(rf"\\end\s*\{{{re.escape(name)}\}}")
        while self._stream.settle():
            text, position, _ = self._stream.frame
            match = end.search(text.string, position)
            self._stream.move(match.end() if match else len(text.string))
            if match:
                return
        if before.below is None and not self._in_style:
            raise InputError(token.locate(), f"{token.string} is never closed", rf"Add \end{{{name}}}")
        self._spend(token, len(self._stream.frame.text.string))
        self._stream.frame = before  # a wrapper opened it, and another wrapper will close it

    def _class(self, token: Text) -> None:
        self._preamble = len(self._output)
        self._package(token)

    def _drop_preamble(self) -> None:
        self._output[self._preamble :] = [part for part in self._output[self._preamble :] if part.string == NOTE]
        self._preamble = len(self._output)
        self.known.depth = 0

    def _end_input(self, token: Text) -> None:
        while self._stream.settle():
            self._stream.move(len(self._stream.frame.text.string))

    def _include(self, token: Text) -> None:
        bare = self._stream.match(_FILE_NAME)
        name = bare[1] if bare else self._nested(token, self._stream.argument()).strip().strip('"')
        if token.string.endswith("import"):
            name = str(Path(name, self._stream.argument().string.strip()))
        if Path(name).suffix.lower() in (".tikz", ".pgf", ".pdf_tex", ".pdf_t", ".bbl"):
            return
        at = token.locate()
        path = self.project.find([f"{name}.tex", name], at)
        if path is None:
            self.project.warnings.append((at, f"the included file {name} was not found"))
            self._output.append(token.replaced(f"{MISSING}{{{name}}}"))
        elif not (self._in_style and self.project.has_read(path)):
            preamble, self._preamble = self._preamble, 0
            self._output += self._run(without_comments(self.project.enter(path, at).whole()))
            self._preamble = preamble
            self.project.leave()

    def _package(self, token: Text) -> None:
        self._stream.optional()
        suffix = ".cls" if token.string == r"\documentclass" else ".sty"
        for name in self._stream.argument().string.split(","):
            self._spend(token, 0, steps=100)  # a look at the disk
            path = self.project.find([name.strip() + suffix], token.locate())
            if path and not self.project.has_read(path):
                self.take_macros(path, token.locate())

    def _new_flag(self, token: Text) -> None:
        name = self._stream.token().string
        self.known.macros[name] = self.known.meaning(r"\iffalse")
        for value in ("true", "false"):
            self.known.macros[f"\\{name[3:]}{value}"] = Macro(rf"\let{name}\if{value}")

    def _test(self, token: Text) -> None:
        """Take one branch of a conditional. Where the test is beyond us, both stay, with the commands between them."""
        holds = {r"\iftrue": True, r"\iffalse": False, r"\ifmmode": True}.get(token.string)
        if token.string == r"\ifdefined":
            holds = self._stream.token().string in self.known.macros
        elif token.string == r"\ifx":
            first, second = (self._stream.token().string for _ in range(2))
            if second in (r"\undefined", r"\@undefined"):
                holds = first not in self.known.macros
            else:
                holds = self.known.meaning(first) == self.known.meaning(second)
        if holds is None:
            self._output.append(token)
        if holds is not False or self._skip_branch(token, r"\else"):
            self._branches.append(holds is not None)

    def _branch(self, token: Text) -> None:
        decided = bool(self._branches) and self._branches[-1]
        if not decided:
            self._output.append(token)
        elif token.string == r"\else":
            self._skip_branch(token, r"\fi")
        if self._branches and (decided or token.string == r"\fi"):
            self._branches.pop()

    def _skip_branch(self, token: Text, stop: str) -> bool:
        """Move past the matching `stop` or `\\fi`, and say whether it was `stop`."""
        depth = 0
        while self._stream.settle():
            text, position, _ = self._stream.frame
            for match in _EVENT.finditer(text.string, position):
                if depth == 0 and match[0] in (stop, r"\fi"):
                    self._stream.move(match.end())
                    return match[0] == stop
                macro = self.known.meaning(match[0])
                depth += (macro.primitive and bool(_CONDITIONAL.fullmatch(macro.body))) - (match[0] == r"\fi")
            self._stream.move(len(text.string))
        if self._in_style:
            return False
        raise InputError(token.locate(), f"{token.string} is never closed", r"Add \fi")

    def _choose(self, token: Text) -> None:
        before = self._stream.frame
        first = self._stream.argument().string
        if token.string == r"\ifstrequal":
            second = self._stream.argument().string
        elif test := _EMPTINESS.fullmatch(first):
            first, second = test[1] or test[2] or "", test[3] or ""
        else:
            self._stream.frame = before
            return self._output.append(token)
        yes, no = self._stream.argument(), self._stream.argument()
        return self._stream.push(yes if first.strip() == second.strip() else no)

    def _expand_after(self, token: Text) -> None:
        held, following = self._stream.token(), self._stream.token()
        self._nesting += 1
        self._spend(token, 0, steps=1)
        if following.string in self.known.macros or following.string in (r"\csname", r"\expandafter", r"\fi", r"\else"):
            self._step(following)
        else:
            self._stream.push(following)
        self._nesting -= 1
        self._stream.push(held)

    def _build_name(self, token: Text) -> None:
        name = self._nested(token, self._stream.until(r"\endcsname")).strip()
        self._stream.push(token.replaced(f"\\{name}"))

    def _for_each(self, token: Text) -> None:
        """pgffor's loop, which preambles use to define a macro for each letter."""
        variable = self._stream.token().string
        if not self._stream.accept("in"):
            raise Unclosed
        values, body = re.sub(r"\s", "", self._stream.argument().string), self._stream.argument().string
        letters = re.fullmatch(r"([A-Za-z]),\.\.\.,([A-Za-z])", values)
        items = list(map(chr, range(ord(letters[1]), ord(letters[2]) + 1))) if letters else values.split(",")
        self._spend(token, len(items) * (len(body) + len(values) + 30), steps=len(items))
        self._stream.push(token.replaced("".join(rf"{{\def{variable}{{{item}}}{body}}}" for item in items)))

    def _glossary(self, token: Text) -> None:
        self._stream.accept("*")
        self._stream.optional()
        key = self._stream.argument()
        entry = self.known.glossary.get(key.string, rf"\mathrm{{{key.string}}}")
        self._call(Macro(entry), join([token, key]).replaced(token.string))

    def _brace_arguments(self, token: Text) -> None:
        """`\\frac\\n2` takes all that `\\n` stands for as its numerator, so that needs braces once it is expanded."""
        before, parts, changed = self._stream.frame, [], False
        for _ in range(_ARITY[token.string]):
            argument = self._stream.optional("{", "}")
            if argument is None:
                argument = self._stream.argument()
                macro = self.known.macros.get(argument.string)
                if argument.string == "[" or (macro.parameters if macro else argument.string in _ARITY):
                    break
                changed |= macro is not None
            parts += [argument.replaced("{"), argument, argument.replaced("}")]
        else:
            if changed:
                self._stream.push(join(parts))
                before = self._stream.frame
        self._stream.frame = before
        self._output.append(token)
