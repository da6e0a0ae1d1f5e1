"""The syntax of context lines: `let`, `assume`, `define`, `random` and `read`."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from audit.claims import Span
from audit.reading.formulas import Formula, Link, Node, Rule, mentioned
from audit.reading.meaning.clauses import Clause, Head, is_choice
from audit.reading.meaning.questions import Question
from audit.reading.patterns import regex

if TYPE_CHECKING:
    from audit.reading.meaning.scopes import Scope

Parser = Callable[[str], Formula]

_COMMENT = regex(r"(?<!\\)#(?![1-9]).*")
_TIMING = regex(r",?\s+(given the past|fixed in advance)\b")
_FOR = r"for(?:\s+(?:all|each|every|any))?"
_PROPERTY = regex(
    r"""(?:an?\s+)?(?:(?P<constant>.+?)[-\s]\s*)??
    (?P<name>strongly[-\s]convex|convex|concave|smooth|lipschitz|(?:super|sub)?martingale
    |non-?(?:de|in)creasing|(?:strictly\s)?(?:in|de)creasing|differentiable)
    (?:\s(?:continuous|function|in\s\S+))?(?:\s+on\s+(?P<region>.+))?""",
    re.VERBOSE | re.IGNORECASE,
)
_SPELLINGS = {
    "strongly-convex": "strongly convex",
    "nondecreasing": "non-decreasing",
    "nonincreasing": "non-increasing",
    "increasing": "non-decreasing",
    "decreasing": "non-increasing",
}
_WITH_CONSTANT = ("strongly convex", "smooth", "lipschitz")
_FORMS = {
    "let": r"let x \in \mathbb{R}",
    "assume": r"assume x \le 1",
    "define": "define y = 2x",
    "random": r"random X \sim \mathcal{N}(0, 1)",
    "read": r"read \ell as L",
}


def add(scope: Scope, parse: Parser, text: str, span: Span, guessed: bool) -> None:
    line = " ".join(_COMMENT.sub("", text).split())
    keyword, _, rest = line.partition(" ")
    if not line:
        return
    if keyword not in _FORMS:
        raise Question(f"a context line cannot start with `{keyword}`", f"Start it with one of {', '.join(_FORMS)}.")
    if keyword == "read":
        pattern, *replacement = _split(rest, "as")
        if len(replacement) != 1:
            raise _malformed(keyword)
        scope.rules.append(Rule.of(pattern, replacement[0], grouped=True))
    elif keyword == "assume":
        for link in relations(parse, rest):
            scope.assume(link, span, guessed=guessed)
    else:
        timing = _TIMING.search(rest)
        _declare(scope, parse, keyword, _TIMING.sub("", rest), span, guessed, timing[1] if timing else "")


def _malformed(keyword: str) -> Question:
    return Question(f"this `{keyword}` line is not understood", f"Write it like `{_FORMS[keyword]}`.")


def _split(text: str, words: str) -> list[str]:
    """Cut at the words, where they stand alone and outside all braces."""
    parts, start = [], 0
    for found in re.finditer(rf"(?:^|,?\s)(?:{words})(?=\s|$)", text):
        before = text[: found.start()]
        if before.count("{") == before.count("}"):
            parts.append(text[start : found.start()].strip())
            start = found.end()
    return [*parts, text[start:].strip()]


def _links(parse: Parser, text: str, keyword: str) -> list[Link]:
    parts = [_split(part, "or") for part in _split(text, "and")]
    statements = [statement for part in parts for statement in parse(r" \vee ".join(part)).statements]
    cues = {statement.cue for statement in statements}
    if cues & {"or", "implies", "iff"}:
        whole = _tree(parse, "(" + r" \wedge ".join(r" \vee ".join(part) for part in parts) + ")")
        return [Link.of(whole, "holds", Node("blank"), text)]
    if not statements or not all(statement.links for statement in statements) or "impliedby" in cues:
        raise _malformed(keyword)
    return [link for statement in statements for link in statement.links]


def _tree(parse: Parser, text: str) -> Node:
    statements = parse(text).statements
    if len(statements) != 1:
        raise Question(f"`{text}` is not one expression" if text else "an expression is missing")
    return statements[0].tree


def _ranges(parse: Parser, parts: list[str]) -> tuple[tuple[Link, ...], tuple[str, ...]]:
    """The conditions after each `for`, and the letters that stand bare after one."""
    found = [s for part in parts for text in _split(part, "and|with|such that") for s in parse(text).statements]
    bare = [item for statement in found if not statement.links for item in statement.tree.items]
    if (parts and not found) or any(item.kind != "name" for item in bare):
        raise Question("what follows `for` is not understood", r"Write it like `for t \in \{1,\dots,T\}`.")
    conditions = (part for statement in found for link in statement.links for part in (link, *link.conditions))
    return tuple(dict.fromkeys(conditions)), tuple(item.text for item in bare)


def ranges(parse: Parser, text: str) -> tuple[Link, ...]:
    return _ranges(parse, [part for part in _split(text, _FOR) if part])[0]


def relations(parse: Parser, text: str) -> tuple[Link, ...]:
    """What follows `assume` or `claim`: relations, or properties in words, then any `for`."""
    main, *parts = _split(text, _FOR)
    conditions, bare = _ranges(parse, parts)
    subjects, *words = _split(main, "is|are")
    links = (
        _properties(parse, _tree(parse, subjects.replace(" and ", ", ")), words[0])
        if len(words) == 1
        else _links(parse, main, "assume")
    )
    return tuple(replace(k, conditions=conditions + k.conditions, quantified=bare + k.quantified) for k in links)


def _properties(parse: Parser, subjects: Node, words: str) -> list[Link]:
    found = [(part, _PROPERTY.fullmatch(part)) for part in re.split(r",? and |, (?=[^()\[\]{}]*(?:$| on ))", words)]
    links = []
    for part, match in found:
        if match is None:
            known = r"convex, concave, \mu-strongly convex, L-smooth, G-Lipschitz, non-decreasing, a supermartingale"
            raise Question(f"`{part}` is not a property that I know", f"Use one of {known}, or state an inequality.")
        name = _SPELLINGS.get(match["name"].lower(), match["name"].lower())
        if (name in _WITH_CONSTANT) != bool(match["constant"]):
            raise Question(f"`{part}` is not understood", f"Write `{'L-' * (name in _WITH_CONSTANT)}{name}`.")
        region = match["region"] or (found[-1][1] and found[-1][1]["region"])
        details = tuple(_tree(parse, text) if text else Node("blank") for text in (match["constant"], region))
        for subject in subjects.items if name != "differentiable" else ():
            links.append(Link.of(subject, "is", Node("property", name, details), rf"{subject} \text{{ is {part}}}"))
    return links


def _declare(scope: Scope, parse: Parser, keyword: str, text: str, span: Span, guessed: bool, timing: str) -> None:
    main, *parts = _split(text, _FOR)
    conditions, _ = _ranges(parse, parts)
    main, *words = _split(main, "be" if keyword == "let" else "with mean")
    function = re.fullmatch(r"([^:]+?)\s*(?::|\\colon\b)(?!=)(.+)", main) if keyword == "let" else None
    if function and function[1].count("{") == function[1].count("}"):
        links = [Link.of(name, ":", _functions(_tree(parse, function[2]))) for name in _tree(parse, function[1]).items]
    else:
        links = _links(parse, main, keyword)
    for link in links:
        link = replace(link, conditions=conditions + link.conditions)
        if keyword == "let" and words and (spelt_out := _spelt_out(link, words[0])):
            for line in spelt_out:
                add(scope, parse, line + "".join(f" for {part}" for part in parts), span, guessed)
            continue
        if words and keyword != "let":
            link = replace(link, relation=r"\sim", right=_bounded(link, _tree(parse, words[0])))
        if found := clause_of(link, span):
            if keyword != "let" and found.kind != {"define": "defined", "random": "random"}[keyword]:
                raise _malformed(keyword)
            scope.declare(replace(found, guessed=guessed, timing=timing))
        elif keyword == "let":
            scope.assume(link, span, guessed=guessed, declares=True)
        else:
            raise _malformed(keyword)
        for fact in _properties(parse, link.left, words[0]) if words and keyword == "let" else ():
            scope.assume(replace(fact, conditions=link.conditions), span, guessed=guessed)


def _spelt_out(link: Link, words: str) -> list[str]:
    """A convex set or a stopping time, as lines about a hidden symbol that is free."""
    name, region = str(link.left), str(link.right)
    letters = re.sub(r"\\math[a-z]+|[^A-Za-z]", "", link.left.base.text)
    x = next(letter for letter in (*"xstuv", r"\iota") if letter not in mentioned(link))
    if link.relation == r"\subset" and re.fullmatch(r"(an? )?((closed|non-?empty),? (and )?)*convex( set)?", words):
        level = rf"\mathrm{{level-{letters}}}" + (f"_{{{link.left.children[1]}}}" if link.left.kind == "sub" else "")
        return [
            rf"let {level} : {region} \to \mathbb{{R}} be convex",
            rf"define {name} = \{{{x} \in {region} : {level}({x}) \le 0\}}",
        ]
    if not re.fullmatch("(an? )?stopping time", words):
        return []
    times = link.right.inside(r"\{ \}", "[ ]")
    if link.relation != r"\in" or times is None or times.items[-1].kind == "dots" or link.conditions:
        raise Question("a stopping time needs a last round", r"Write `let \tau \in \{0,\dots,T\} be a stopping time`.")
    stop, last = rf"\mathrm{{stop-{letters}}}", times.items[-1]
    return [
        rf"let {stop}_{x} \in \{{0, 1\}} for {x} \in \{{1, \dots, {last}\}} given the past",
        rf"define {name} = \min\{{{x} \in {region} : {x} = {last} \vee {stop}_{{{x} + 1}} = 1\}}",
    ]


def _functions(mapping: Node) -> Node:
    if mapping.kind != "chain" or [sign.text for sign in mapping.children[1::2]] != [r"\to"]:
        raise Question("this function is not understood", r"Write it like `let f : \mathbb{R}^d \to \mathbb{R}`.")
    source, _, result = mapping.children
    products = any(factor.text == r"\times" for factor in source.factors)
    for part in reversed(source.factors[::2] if products else [source]):
        result = Node.over("functions", part, result)
    return result


def _bounded(link: Link, mean: Node) -> Node:
    ends = link.right.inside("[ ]")
    if link.relation != r"\in" or ends is None or len(ends.items) != 2:
        raise Question("this law is not understood", r"Write it like `random X \in [0,1] with mean \mu`.")
    arguments = Node.over("bracket", Node.over("list", *ends.items, mean), text="( )")
    return Node.over("product", Node("name", r"\mathrm{bounded}"), arguments)


def clause_of(link: Link, span: Span) -> Clause | None:
    """The declaration that a relation makes of its left side, if it has the form of one."""
    head, body = Head.of(link.left), link.right
    if head is None:
        return None
    picked = link.relation == r"\in" and is_choice(body)
    if picked or link.relation in ("=", ":=", r"\equiv"):
        return Clause("defined", head, body, span, link.conditions)
    if link.relation in (r"\in", r"\subset", ":"):
        return Clause(
            "free", head, Node.over("subsets", body) if link.relation == r"\subset" else body, span, link.conditions
        )
    return Clause("random", head, body, span, link.conditions) if link.relation == r"\sim" else None
