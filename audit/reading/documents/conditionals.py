"""TeX's conditionals, as far as they can be decided without typesetting."""

from __future__ import annotations

import re
from operator import eq, gt, lt

from audit.claims import InputError
from audit.reading.documents.expansion import CONDITIONAL, EVENT, Expander, by_name
from audit.reading.documents.macros import Macro
from audit.reading.documents.text import Text
from audit.reading.patterns import regex

_DECIDED = {r"\iftrue": True, r"\iffalse": False, r"\ifmmode": True}
_COMPARISON = regex(r"\s*(\\[A-Za-z@]+|-?\d{1,9})\s*([<=>])\s*(\\[A-Za-z@]+|-?\d{1,9})")
_INTEGER = regex(r"-?\d{1,9}")
_DETOKENIZED = regex(r"\s*\\relax\s*\\detokenize(?![A-Za-z])")
_BOOLEAN = regex(r"\s*\\boolean\s*\{(\w+)\}\s*")
_EMPTINESS = regex(r"\s*\\(?:isempty\s*\{(.*)\}|equal\s*\{(.*)\}\s*\{(.*)\})\s*", re.DOTALL)


def _new_flag(tex: Expander, token: Text) -> None:
    name = tex.stream.token().string
    tex.known.macros[name] = tex.known.meaning(r"\iffalse")
    for value in ("true", "false"):
        tex.known.macros[f"\\{name[3:]}{value}"] = Macro(rf"\let{name}\if{value}")


def _compares(tex: Expander, token: Text) -> bool | None:
    """`\\ifnum\\notes=1`, where each side is a number or a macro for one."""
    before = tex.stream.frame
    if match := tex.stream.match(_COMPARISON):
        left, right = (tex.nested(token, token.replaced(side)).strip() for side in (match[1], match[3]))
        if _INTEGER.fullmatch(left) and _INTEGER.fullmatch(right):
            return {"<": lt, "=": eq, ">": gt}[match[2]](int(left), int(right)) is True
    tex.stream.frame = before
    return None


def _same_characters(tex: Expander, token: Text) -> bool | None:
    """`\\if1\\blind`, `\\if0` as a way to comment out, and the test for an empty argument."""
    before = tex.stream.frame
    if tex.stream.match(_DETOKENIZED):
        argument = tex.stream.argument().string
        tex.stream.token()
        return not argument.strip()
    first, second = (tex.nested(token, tex.stream.token()).strip() for _ in range(2))
    if first.isdecimal() and len(first) == 1 and (len(second) == 1 or first == "0"):
        return first == second
    tex.stream.frame = before
    return None


def _test(tex: Expander, token: Text) -> None:
    """Take one branch of a conditional. Where the test is beyond us, both stay, with the commands between them."""
    holds = _DECIDED.get(token.string)
    if token.string == r"\ifdefined":
        holds = tex.stream.token().string in tex.known.macros
    elif token.string == r"\ifnum":
        holds = _compares(tex, token)
    elif token.string == r"\if":
        holds = _same_characters(tex, token)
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
        sides = test[1] or test[2] or "", test[3] or ""
        first, second = (tex.nested(token, token.replaced(side)) for side in sides)
    elif (flag := _BOOLEAN.fullmatch(first)) and (value := tex.known.meaning(rf"\if{flag[1]}").body) in _DECIDED:
        first, second = value, r"\iftrue"
    else:
        tex.stream.frame = before
        return tex.output.append(token)
    yes, no = tex.stream.argument(), tex.stream.argument()
    return tex.stream.push(yes if first.strip() == second.strip() else no)


CONDITIONALS = by_name((_new_flag, "newif"), (_test, "if"), (_branch, "else fi"), (_choose, "ifstrequal ifthenelse"))
