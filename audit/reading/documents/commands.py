"""The built-in commands that act during expansion: definitions, groups, includes and macro programming."""

from __future__ import annotations

import re
from pathlib import Path

from audit.claims import InputError
from audit.reading.documents.conditionals import CONDITIONALS
from audit.reading.documents.definitions import DEFINERS, read_def
from audit.reading.documents.expansion import ARITY, Expander, by_name, without_comments
from audit.reading.documents.macros import Macro
from audit.reading.documents.stream import NOTE, Unclosed
from audit.reading.documents.text import Text, join
from audit.reading.patterns import regex

MISSING = r"\auditmissing"  # stands where an included file could not be found

_NAME = regex(r"\s*\{([^{}\\]{1,100})\}")
_FILE_NAME = regex(r"\s*([\w./-]+)")


def _define(tex: Expander, token: Text) -> None:
    DEFINERS[token.string](tex.known, tex.stream, token.string)


def _def(tex: Expander, token: Text) -> None:
    name, parameters, body = read_def(tex.stream)
    string = tex.nested(token, body) if token.string in (r"\edef", r"\xdef") else body.string
    tex.known.is_global |= token.string in (r"\gdef", r"\xdef")
    if parameters is not None:
        tex.known.define(name, Macro(string, parameters))


def _global(tex: Expander, token: Text) -> None:
    tex.known.is_global = True


def _group(tex: Expander, token: Text) -> None:
    if token.string.startswith(r"\begin"):
        tex.known.depth += 1
    else:
        tex.known.close_group()


def _environment(tex: Expander, token: Text) -> None:
    match = tex.stream.match(_NAME)
    name = match[1].strip() if match else ""
    if match:
        whole = join([token, tex.stream.frame.text.slice(*match.span())])
        token = whole.replaced(f"{token.string}{{{name}}}")
    begins = token.string.startswith(r"\begin")
    if name == "document" and tex.known.depth == 0:  # deeper down, it is an example in some listing
        return _drop_preamble(tex) if begins else _end_input(tex, token)
    if begins and name.rstrip("*") in tex.known.hidden:
        return _skip_environment(tex, token, name)
    _group(tex, token)
    if token.string in tex.known.macros:
        return tex.call(tex.known.macros[token.string], token)
    return tex.output.append(token)


def _skip_environment(tex: Expander, token: Text, name: str) -> None:
    before = tex.stream.frame
    end = re.compile(rf"\\end\s*\{{{re.escape(name)}\}}")
    while tex.stream.settle():
        text, position, _ = tex.stream.frame
        match = end.search(text.string, position)
        tex.stream.move(match.end() if match else len(text.string))
        if match:
            return
    if before.below is None and not tex.in_style:
        raise InputError(token.locate(), f"{token.string} is never closed", rf"Add \end{{{name}}}")
    tex.spend(token, len(tex.stream.frame.text.string))
    tex.stream.frame = before  # a wrapper opened it, and another wrapper will close it


def _class(tex: Expander, token: Text) -> None:
    if tex.known.depth == 0:
        tex.preamble = len(tex.output)
    _package(tex, token)


def _drop_preamble(tex: Expander) -> None:
    tex.output[tex.preamble :] = [part for part in tex.output[tex.preamble :] if part.string == NOTE]
    tex.preamble = len(tex.output)


def _end_input(tex: Expander, token: Text) -> None:
    while tex.stream.settle():
        tex.stream.move(len(tex.stream.frame.text.string))


def _include(tex: Expander, token: Text) -> None:
    bare = tex.stream.match(_FILE_NAME)
    name = bare[1] if bare else tex.nested(token, tex.stream.argument()).strip().strip('"')
    if token.string.endswith("import"):
        name = str(Path(name, tex.stream.argument().string.strip()))
    if Path(name).suffix.lower() in (".tikz", ".pgf", ".pdf_tex", ".pdf_t", ".bbl"):
        return
    at = token.locate()
    path = tex.project.find([f"{name}.tex", name], at)
    if path is None:
        tex.project.warnings.append((at, f"the included file {name} was not found"))
        tex.output.append(token.replaced(f"{MISSING}{{{name}}}"))
    elif not (tex.in_style and tex.project.has_read(path)):
        preamble, tex.preamble = tex.preamble, 0
        tex.output += tex.run(without_comments(tex.project.enter(path, at).whole()))
        tex.preamble = preamble
        tex.project.leave()


def _package(tex: Expander, token: Text) -> None:
    options = tex.stream.optional()
    suffix = ".cls" if token.string == r"\documentclass" else ".sty"
    for name in tex.stream.argument().string.split(","):
        tex.spend(token, 0, steps=100)  # a look at the disk
        is_subfile = name.strip() + suffix == "subfiles.cls"  # its option is the main file
        file = options.string.strip().removesuffix(".tex") + ".tex" if options and is_subfile else name.strip() + suffix
        try:
            path = tex.project.find([file], token.locate())
        except InputError as error:  # without these macros, the rest can still be read
            tex.project.warnings.append((error.span, f"{error.cause}, so its macros were not read"))
            continue
        if path and not tex.project.has_read(path):
            tex.take_macros(path, token.locate(), preamble_only=is_subfile)


def _expand_after(tex: Expander, token: Text) -> None:
    held, following = tex.stream.token(), tex.stream.token()
    tex.nesting += 1
    tex.spend(token, 0, steps=1)
    if following.string in tex.known.macros or following.string in (r"\csname", r"\expandafter", r"\fi", r"\else"):
        tex.step(following)
    else:
        tex.stream.push(following)
    tex.nesting -= 1
    tex.stream.push(held)


def _build_name(tex: Expander, token: Text) -> None:
    name = tex.nested(token, tex.stream.until(r"\endcsname")).strip()
    tex.stream.push(token.replaced(f"\\{name}"))


def _for_each(tex: Expander, token: Text) -> None:
    """pgffor's loop, which preambles use to define a macro for each letter."""
    variable = tex.stream.token().string
    if not tex.stream.accept("in"):
        raise Unclosed
    values, body = re.sub(r"\s", "", tex.stream.argument().string), tex.stream.argument().string
    letters = re.fullmatch(r"([A-Za-z]),\.\.\.,([A-Za-z])", values)
    items = list(map(chr, range(ord(letters[1]), ord(letters[2]) + 1))) if letters else values.split(",")
    tex.spend(token, len(items) * (len(body) + len(values) + 30), steps=len(items))
    tex.stream.push(token.replaced("".join(rf"{{\def{variable}{{{item}}}{body}}}" for item in items)))


def _glossary(tex: Expander, token: Text) -> None:
    tex.stream.accept("*")
    tex.stream.optional()
    key = tex.stream.argument()
    entry = tex.known.glossary.get(key.string, rf"\mathrm{{{key.string}}}")
    tex.call(Macro(entry), join([token, key]).replaced(token.string))


def _brace_arguments(tex: Expander, token: Text) -> None:
    """`\\frac\\n2` takes all that `\\n` stands for as its numerator, so that needs braces once it is expanded."""
    before, parts, changed = tex.stream.frame, [], False
    for _ in range(ARITY[token.string]):
        argument = tex.stream.optional("{", "}")
        if argument is None:
            argument = tex.stream.argument()
            macro = tex.known.macros.get(argument.string)
            if argument.string == "[" or (macro.parameters if macro else argument.string in ARITY):
                break
            changed |= macro is not None
        parts += [argument.replaced("{"), argument, argument.replaced("}")]
    else:
        if changed:
            tex.stream.push(join(parts))
            before = tex.stream.frame
    tex.stream.frame = before
    tex.output.append(token)


COMMANDS = {
    **CONDITIONALS,
    **dict.fromkeys(DEFINERS, _define),
    **dict.fromkeys(ARITY, _brace_arguments),
    **by_name(
        (_def, "def gdef edef xdef"),
        (_global, "global"),
        (_group, "begingroup endgroup"),
        (_environment, "begin end"),
        (_class, "documentclass"),
        (_include, "input include subfile import subimport"),
        (_package, "usepackage RequirePackage"),
        (_end_input, "endinput"),
        (_expand_after, "expandafter"),
        (_build_name, "csname"),
        (_for_each, "foreach"),
        (_glossary, "gls Gls glspl Glspl glssymbol acrshort glsentrytext"),
    ),
}
