"""TeX's conditionals, as far as they can be decided without typesetting."""

from __future__ import annotations

import re

from audit.claims import InputError
from audit.reading.documents.expansion import CONDITIONAL, EVENT, Expander, by_name
from audit.reading.documents.macros import Macro
from audit.reading.documents.text import Text

_DECIDED = {r"\iftrue": True, r"\iffalse": False, r"\ifmmode": True}
_EMPTINESS = re.compile(r"\s*\\(?:isempty\s*\{(.*)\}|equal\s*\{(.*)\}\s*\{(.*)\})\s*", re.DOTALL)


def _new_flag(tex: Expander, token: Text) -> None:
    name = tex.stream.token().string
    tex.known.macros[name] = tex.known.meaning(r"\iffalse")
    for value in ("true", "false"):
        tex.known.macros[f"\\{name[3:]}{value}"] = Macro(rf"\let{name}\if{value}")


def _test(tex: Expander, token: Text) -> None:
    """Take one branch of a conditional. Where the test is beyond us, both stay, with the commands between them."""
    holds = _DECIDED.get(token.string)
    if token.string == r"\ifdefined":
        holds = tex.stream.token().string in tex.known.macros
    elif token.string == r"\ifx":
        first, second = (tex.stream.token().string for _ in range(2))
        if second in (r"\undefined", r"\@undefined"):
            holds = first not in tex.known.macros
        else:
            holds = tex.known.meaning(first) == tex.known.meaning(second)
    if holds is None:
        tex.output.append(token)
    if holds is not False or _skip_branch(tex, token, r"\else"):
        tex.branches.append(holds is not None)


def _branch(tex: Expander, token: Text) -> None:
    decided = bool(tex.branches) and tex.branches[-1]
    if not decided:
        tex.output.append(token)
    elif token.string == r"\else":
        _skip_branch(tex, token, r"\fi")
    if tex.branches and (decided or token.string == r"\fi"):
        tex.branches.pop()


def _skip_branch(tex: Expander, token: Text, stop: str) -> bool:
    """Move past the matching `stop` or `\\fi`, and say whether it was `stop`."""
    depth = 0
    while tex.stream.settle():
        text, position, _ = tex.stream.frame
        for match in EVENT.finditer(text.string, position):
            if depth == 0 and match[0] in (stop, r"\fi"):
                tex.stream.move(match.end())
                return match[0] == stop
            macro = tex.known.meaning(match[0])
            takes_arguments = text.string.startswith("{", match.end()) and match[0] not in _DECIDED
            opens = macro.primitive and CONDITIONAL.fullmatch(macro.body) and not takes_arguments
            depth += bool(opens) - (match[0] == r"\fi")
        tex.stream.move(len(text.string))
    if tex.in_style:
        return False
    raise InputError(token.locate(), f"{token.string} is never closed", r"Add \fi")


def _choose(tex: Expander, token: Text) -> None:
    before = tex.stream.frame
    first = tex.stream.argument().string
    if token.string == r"\ifstrequal":
        second = tex.stream.argument().string
    elif test := _EMPTINESS.fullmatch(first):
        first, second = test[1] or test[2] or "", test[3] or ""
    else:
        tex.stream.frame = before
        return tex.output.append(token)
    yes, no = tex.stream.argument(), tex.stream.argument()
    return tex.stream.push(yes if first.strip() == second.strip() else no)


CONDITIONALS = by_name((_new_flag, "newif"), (_test, "if"), (_branch, "else fi"), (_choose, "ifstrequal ifthenelse"))
