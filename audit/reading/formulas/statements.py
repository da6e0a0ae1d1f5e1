"""From the pieces of a formula to its statements, their conditions, and the links of their chains."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import NamedTuple

from audit.reading.formulas.grammar import parse_tokens
from audit.reading.formulas.joining import joined
from audit.reading.formulas.layout import Layout, lay_out
from audit.reading.formulas.links import Link, letters, links_of, quoted
from audit.reading.formulas.names import bound_by
from audit.reading.formulas.nodes import Node
from audit.reading.formulas.remarks import QUALIFYING
from audit.reading.formulas.roles import resolved
from audit.reading.formulas.rules import Rule, rewrite
from audit.reading.formulas.scanning import tokenise
from audit.reading.formulas.tokens import FormulaError, Token
from audit.reading.formulas.typesetting import typeset

_OPENING = ("for", "if", "exists")
_BOUNDS = {r"\le": "below", "<": "below", r"\ge": "above", ">": "above"}
_EXACT = (*_BOUNDS, "=", ":=", r"\ne", r"\in", r"\preceq", r"\succeq", r"\prec", r"\succ")


@dataclass
class Statement:
    """A chain or a bare expression. `cue` joins it to the statement before; `quantified` are under a bare "for all"."""

    tree: Node
    links: tuple[Link, ...]
    cue: str = ""
    conditions: tuple[Link, ...] = ()
    quantified: tuple[str, ...] = ()
    qualifier: str = ""
    asides: tuple[Link, ...] = ()  # what it says in passing: under a brace, or after "since"

    @property
    def start(self) -> int:
        return self.tree.start

    @property
    def end(self) -> int:
        return self.tree.end


class Formula(NamedTuple):
    latex: str
    statements: tuple[Statement, ...] = ()

    @property
    def links(self) -> tuple[Link, ...]:
        return tuple(link for statement in self.statements for link in statement.links)


@dataclass(eq=False)
class _Part:
    tree: Node
    cue: str
    joint: str


def parse(latex: str, rules: Sequence[Rule] = ()) -> Formula:
    """Read one formula, whose macros are already expanded. Raises `FormulaError`."""
    tokens, braced = typeset(rewrite(tokenise(latex), rules))
    layout = lay_out(latex, joined(tokens))
    parts = _parts(layout)
    statements = [statement for row in _rows(parts) for statement in _statements(latex, row)]
    for statement in statements:
        if layout.remarks or statement.conditions or statement.quantified or statement.qualifier:
            statement.links = tuple(_annotated(link, statement, layout.remarks) for link in statement.links)
    for items in (*braced, *layout.reasons) if statements else ():
        _add_aside(latex, items, statements)
    return Formula(latex, tuple(statements))


def _parts(layout: Layout) -> list[_Part]:
    return _regrouped([_Part(parse_tokens(resolved(piece.items)), piece.cue, piece.joint) for piece in layout.pieces])


def _add_aside(latex: str, items: list[Token], statements: list[Statement]) -> None:
    """It shares the conditions of the statement that it annotates. One that is no plain relation stays a remark."""
    try:
        parts = _parts(lay_out(latex, joined(items)))
    except FormulaError:
        return
    owner = next((s for s in reversed(statements) if s.start <= items[0].start), statements[0])
    if all(part.cue in ("", "and") for part in parts):
        links = (link for part in parts for link in links_of(latex, part.tree))
        exact = (link for link in links if link.left.kind != "blank" and link.relation in _EXACT)
        owner.asides += tuple(_annotated(replace(link, latex=str(link)), owner, []) for link in exact)


def _regrouped(parts: list[_Part]) -> list[_Part]:
    """Undo the cuts at commas that were inside a list: `x, y \\in S` and `t = 1, \\dots, T`."""
    result: list[_Part] = []
    run: list[_Part] = []
    for part in [*parts, None]:
        tight = part is not None and part.joint == "comma" and not part.cue
        if run and not (tight and part and part.tree.kind != "chain"):
            if part and tight and run[0].tree.kind != "chain" and not _quantifies(run, part):
                head, *rest = part.tree.children
                names = Node.over("list", *(other.tree for other in run), head)
                part = replace(run[0], tree=Node.over("chain", names, *rest))
            elif part and tight and len(run) == 1 and _share_bounds(run[0].tree, part.tree):
                names = Node.over("list", run[0].tree.children[2], part.tree.children[0])
                part = replace(
                    run[0], tree=Node.over("chain", *run[0].tree.children[:2], names, *part.tree.children[1:])
                )
            else:
                result += _listed(run)
            run = []
        run += [part] if part else []
    return result


def _quantifies(run: list[_Part], part: _Part) -> bool:
    """In `\\forall x, f(x) \\ge 0` the comma ends the quantifier; in `\\forall x, y \\ge 0` it does not."""
    subject = part.tree.children[0]
    return run[0].cue in ("for", "exists") and (subject.kind != "name" or run[0].tree.text in letters(part.tree))


def _share_bounds(one: Node, other: Node) -> bool:
    """`0 \\le x, y \\le 1`."""
    if len(one.children) != 3 or one.kind != "chain" or len(other.children) != 3:
        return False
    signs = {_BOUNDS.get(one.children[1].text), _BOUNDS.get(other.children[1].text)}
    names = one.children[2].kind == other.children[0].kind == "name"
    return names and signs == {"below"} and one.children[0].kind == "number"


def _listed(run: list[_Part]) -> list[_Part]:
    head, rest = run[0].tree, [part.tree for part in run[1:]]
    if head.kind != "chain":
        return [replace(run[0], tree=Node.over("list", head, *rest) if rest else head)]
    *before, sign, value = head.children
    if rest and sign.text in _BOUNDS and [side.kind for side in before] == ["number"]:  # `0 < a, b`
        return [replace(run[0], tree=Node.over("chain", *before, sign, Node.over("list", value, *rest)))]
    values = [value, *rest] if rest or len(value.factors) != 3 else list(value.factors)
    if sign.text in ("=", r"\in") and len(before) == 1 and len(values) > 1 and _enumerates(before[0], values, run):
        members = Node.over("bracket", Node.over("list", *values), text=r"\{ \}")
        return [
            replace(run[0], tree=Node.over("chain", *before, Node("sign", r"\in", (), sign.start, sign.end), members))
        ]
    return run


def _enumerates(subject: Node, values: list[Node], run: list[_Part]) -> bool:
    names = all(item.kind == "name" for item in subject.items)
    if len(run) == 1:
        return names and values[1].kind == "dots" and values[0].kind == "number"
    return names and (any(part.kind == "dots" for v in values for part in v.factors) or values[0].kind == "number")


def _rows(parts: list[_Part]) -> list[list[_Part]]:
    """A row of nothing but conditions joins the row before it, or failing that the row after."""
    rows: list[list[_Part]] = []
    for part in parts:
        if part.joint == "row" or not rows:
            rows.append([])
        rows[-1].append(part)
    result: list[list[_Part]] = []
    waiting: list[_Part] = []
    for row, following in zip_longest(rows, rows[1:]):
        is_bare = row[0].cue in _OPENING and all(part.cue in (*_OPENING, "and", "such that") for part in row)
        if is_bare and result and not (following and following[0].cue == "implies") and _trails(row[0], result[-1]):
            result[-1] += row
        elif is_bare and following:
            waiting += row
        else:
            result.append(waiting + row)
            waiting = []
    return result


def _statements(latex: str, row: list[_Part]) -> list[Statement]:
    """The statements of a row. Conditions in front hold for those that follow, as far as words join them."""
    result: list[Statement] = []
    stated: list[_Part] = []
    leading: list[_Part] = []
    mode, trails = "", False
    for previous, part in zip([None, *row], row, strict=False):
        follows = bool(stated) and previous is stated[-1]
        if part.cue in _OPENING:
            mode, trails = part.cue, bool(result) and (part is row[-1] or _trails(part, stated))
        elif stated and not part.cue and _ranges_over(part.tree, stated[-1].tree):
            mode, trails = "for", True
        elif not (_trails_on(part, mode, stated) if trails else _leads_on(part) and part is not row[-1]):
            mode, trails = "", False
        if trails:
            for statement in result[-1:] if mode == "if" else result:
                _condition(statement, latex, replace(part, cue=mode))
        elif mode and part is not row[-1]:
            leading = [*([] if follows else leading), replace(part, cue=mode)]
        else:
            leading = leading if not follows or part.cue in ("and", "or", "implies", "iff") else []
            if result and QUALIFYING.search(f"{part.cue} "):
                result[-1].qualifier = f"{part.cue} {quoted(latex, part.tree.start, part.tree.end)}"
            result.append(Statement(part.tree, links_of(latex, part.tree), part.cue if follows or not leading else ""))
            stated.append(part)
            for condition in leading:
                _condition(result[-1], latex, condition)
    return result


def _trails(part: _Part, before: list[_Part]) -> bool:
    """A quantifier is about what precedes it only if its letters occur there."""
    return part.cue == "if" or any(letters(other.tree).intersection(bound_by(part.tree)) for other in before)


def _trails_on(part: _Part, mode: str, before: list[_Part]) -> bool:
    if part.cue == "such that" or (part.cue == "and" and (mode == "if" or _subjects(part.tree))):
        return True
    is_range = part.tree.kind != "chain" or part.tree.children[1].text not in ("=", ":=")
    return part.cue in ("", "and") and is_range and _trails(replace(part, cue=""), before)


def _leads_on(part: _Part) -> bool:
    return part.cue in ("and", "such that") or (not part.cue and part.joint == "comma")


def _ranges_over(tree: Node, statement: Node) -> bool:
    """Whether `tree`, with no word before it, gives the range of letters of `statement`: `f(x) \\ge 0, x \\in S`."""
    subjects = _subjects(tree)
    return bool(subjects) and subjects <= letters(statement) and statement.kind == "chain" and not _subjects(statement)


def _subjects(tree: Node) -> set[str]:
    """The bare letters that a chain bounds or places in a set."""
    if tree.kind != "chain" or not all(sign.text in _BOUNDS or sign.text == r"\in" for sign in tree.children[1::2]):
        return set()
    subject = tree.children[2 if len(tree.children) == 5 else 0]
    return {item.text for item in subject.items} if all(item.kind == "name" for item in subject.items) else set()


def _condition(statement: Statement, latex: str, part: _Part) -> None:
    names = [item.text for item in part.tree.items if item.kind == "name"]
    if part.cue != "exists" and part.tree.kind == "chain":
        statement.conditions += links_of(latex, part.tree)
    elif part.cue == "for" and len(names) == len(part.tree.items):
        statement.quantified += tuple(names)
    else:
        words = "for some" if part.cue == "exists" else part.cue
        statement.qualifier = f"{words} {quoted(latex, part.tree.start, part.tree.end)}"


def _annotated(link: Link, statement: Statement, remarks: list[Token]) -> Link:
    mine = [remark for remark in remarks if remark.start <= link.at < remark.end]
    words = [remark.text for remark in mine if remark.kind == "WORDS" and QUALIFYING.search(remark.text + " ")]
    return replace(
        link,
        reason="; ".join(remark.text for remark in mine if remark.kind != "TAG"),
        tag=next((remark.text for remark in mine if remark.kind == "TAG" and remark.text), ""),
        conditions=link.conditions + statement.conditions,
        quantified=statement.quantified,
        qualifier=statement.qualifier or "; ".join(words),
    )
