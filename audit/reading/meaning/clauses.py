"""Declarations as they were written, and how those of one name are grouped into symbols."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from audit.claims import Span
from audit.reading.formulas import Link, Node, bound_by, defined_name, mentioned, stem

if TYPE_CHECKING:
    from audit.reading.meaning.scopes import Scope

# With nothing else to go by, these letters in a subscript are indices, and others are part of the name.
INDEX_LETTERS = frozenset("ijknst")

ARGUMENT_BRACKETS = ("( )", "[ ]", r"\{ \}", "{ }")

Script = tuple[str, Node]


def peel(node: Node) -> tuple[Node, list[Script]]:
    """The base, and what is attached to it from the inside out: each a `sub`, a `sup`, or a `postfix` sign."""
    if node.kind not in ("sub", "sup", "postfix"):
        return node, []
    base, scripts = peel(node.children[0])
    return base, [*scripts, (node.kind, node.children[1] if node.kind != "postfix" else Node("sign", node.text))]


def split_indices(script: Node) -> tuple[Node, ...]:
    """The indices of `i,j`, and of `ij` and `s:t` too."""
    if script.kind == "product" and all(factor.base.kind == "name" for factor in script.children):
        return script.children
    return script.children[::2] if script.kind == "given" and script.children[1].text == ":" else script.items


def arguments_in(content: Node) -> tuple[Node, ...]:
    """The arguments of `f(x, y; z)`."""
    groups = content.children[::2] if content.kind == "given" else (content,)
    return tuple(item for group in groups for item in group.items)


def subject_of(link: Link) -> str | None:
    """The name that a link would define. A bare superscript is an index in `M^z := …` and in `x^{k+1} = x^k - g`."""
    head, *arguments = link.left.factors
    upper = head.scripts()[1]
    if upper and mentioned(upper) and (link.relation == ":=" or _steps_on(head, link.right)):
        link = replace(link, left=Node.over("product", head.children[0], *arguments) if arguments else head.children[0])
    return defined_name(replace(link, relation="=") if link.relation == r"\in" and is_choice(link.right) else link)


def is_choice(node: Node) -> bool:
    """Whether it starts with an arg max or an arg min, whose objective may be a sum."""
    return (node.children[0] if node.kind == "sum" else node).factors[0].base.text in (r"\argmax", r"\argmin")


def _steps_on(left: Node, right: Node) -> bool:
    """Whether `x^{k+1} = …` has `x^k` among the terms of a sum or in an argument, as no power would."""
    base, upper = left.children
    if upper.kind != "sum" or [part.text for part in upper.children[1:]] != ["+", "1"] or not stem(base):
        return False
    before = Node.over("sup", base, upper.children[0])
    return any(part.kind == "sum" and before in part.children for part in right.walk())


class Key(NamedTuple):
    """What tells two symbols apart: `a`, `a_t`, `a_{t,i}` and `a^{(t)}` may all be declared at once."""

    name: str
    lower: int = 0
    upper: str = ""  # "( )" for an index written x^{(t)}, and "bare" for x^t


class Head(NamedTuple):
    """The left side of a declaration."""

    stem: str
    lower: tuple[Node, ...]
    upper: Node | None
    arguments: tuple[Node, ...]
    spelling: str  # of the name with its scripts

    @classmethod
    def of(cls, node: Node) -> Head | None:
        first, *rest = node.factors
        base, scripts = peel(first)
        name, attached = stem(base), dict(scripts)
        content = rest[0].inside("( )") if len(rest) == 1 else None
        if name is None or len(attached) != len(scripts) or "postfix" in attached or (rest and content is None):
            return None
        lower = split_indices(attached["sub"]) if "sub" in attached else ()
        return cls(name, lower, attached.get("sup"), arguments_in(content) if content else (), spelled(name, scripts))

    @property
    def indices(self) -> tuple[Node, ...]:
        return (*self.lower, *([self.upper.inside("( )") or self.upper] if self.upper else []))

    @property
    def key(self) -> Key:
        upper = "" if not self.upper else "( )" if self.upper.inside("( )") else "bare"
        return Key(self.stem if self.indices else self.spelling, len(self.lower), upper)

    @property
    def is_start(self) -> bool:
        """Whether one of its indices is a plain number."""
        return not all(map(mentioned, self.indices))


def spelled(name: str, scripts: list[Script]) -> str:
    """A name whose scripts are part of it, as `\\mu_{1}`."""
    return name + "".join(f"{'_' if kind == 'sub' else '^'}{{{script}}}" for kind, script in scripts)


@dataclass(frozen=True, eq=False)
class Clause:
    """One `let`, `define` or `random`. `body` is the set, the value or the law.

    An `implied` clause comes from a hypothesis such as `x \\in S`, and counts only where nothing else declares x.
    """

    kind: Literal["free", "defined", "random"]
    head: Head
    body: Node
    span: Span
    conditions: tuple[Link, ...] = ()
    guessed: bool = False
    implied: bool = False
    weak: bool = False  # implied by a mere bound
    is_start: bool = False  # its declared letters are not variables: `V_{H+1}`
    timing: str = ""  # "given the past" or "fixed in advance"

    @property
    def is_draft(self) -> bool:
        """Whether it is a guess of `init`, which counts only where the text does not say what the name is."""
        return self.guessed and not self.implied and self.kind != "defined"

    def yields_to(self, other: Clause) -> bool:
        """Of an implied clause or a draft, and an earlier one for the same symbol."""
        if self.is_draft:
            return not other.is_draft
        return not other.is_draft or self.weak or (other.kind == "random" != self.kind) or other.body == self.body

    def covers(self, other: Head) -> bool:
        """Whether it may already give the symbol at the indices of a head with the same key, as `let V_b` does not."""
        varying = INDEX_LETTERS | self.ranged
        return all(
            mine == theirs or any(name in varying or self.kind == "defined" for name in mentioned(mine))
            for mine, theirs in zip(self.head.indices, other.indices, strict=True)
        )

    @property
    def ranged(self) -> set[str]:
        """The letters that its `for` introduces."""
        return {name for condition in self.conditions for name in bound_by(condition.tree)}

    def uses(self, key: Key) -> bool:
        """Whether its body has the name with just these scripts."""
        bases = {id(part.children[0]) for part in self.body.walk() if part.kind == "sub"}
        heads = (Head.of(part) for part in self.body.walk() if id(part) not in bases)
        return any(head and head.key == key for head in heads)

    @property
    def starts_needed(self) -> int:
        """How many first terms a definition such as `x_{t+1} = …` or `x_t = x_{t-1} + …` leaves to be given."""
        if self.kind != "defined" or self.head.is_start:
            return 0
        heads = (Head.of(part) for part in self.body.walk() if part.children and stem(part) == self.head.stem)
        earlier = {head.indices for head in heads if head and head.key == self.head.key}
        return max(len(earlier), any(index.kind == "sum" for index in self.head.indices))

    @cached_property
    def generality(self) -> tuple[int, bool]:
        """How many of its indices have a letter, and whether it uses its own name."""
        lettered = [index for index in (*self.head.indices, *self.head.arguments) if mentioned(index)]
        return len(lettered), self.head.stem in mentioned(self.body)


@dataclass(eq=False)
class Entry:
    """All the clauses of one symbol in one scope."""

    key: Key
    scope: Scope
    clauses: list[Clause] = field(default_factory=list)

    @property
    def is_family(self) -> bool:
        return bool(self.key.lower or self.key.upper)

    @cached_property
    def ruling(self) -> list[Clause]:
        """The clauses that say what the symbol is. A `let` beside a definition only restricts it."""
        return [clause for clause in self.clauses if clause.kind != "free"] or self.clauses[:1]

    @cached_property
    def main(self) -> Clause:
        """The clause for the general index, not for a starting value."""
        return max(self.ruling, key=lambda clause: clause.generality) if self.ruling[1:] else self.ruling[0]


def grouped(clauses: list[Clause], scope: Scope, kind_of: Callable[[str], str | None]) -> dict[Key, Entry]:
    """The symbols of one stem. `kind_of` gives the kind of a declared letter."""
    single = [clause for clause in clauses if clause.kind != "defined" and not _is_general(clause, kind_of, set())]
    fixed = {name for clause in single for index in clause.head.indices for name in mentioned(index)}
    general = [clause for clause in clauses if _is_general(clause, kind_of, fixed)]
    entries: dict[Key, Entry] = {}
    for clause in clauses:
        if clause not in general and any(_is_start(clause, other) for other in general):
            clause = replace(clause, is_start=True)
        elif clause not in general and clause.head.indices:
            clause = replace(clause, head=clause.head._replace(lower=(), upper=None))
        entries.setdefault(clause.head.key, Entry(clause.head.key, scope)).clauses.append(clause)
    return entries


def _is_start(clause: Clause, general: Clause) -> bool:
    """Whether it gives one term of a defined family: `x_0`, or `V_{H+1}` of a recursion."""
    if not clause.kind == general.kind == "defined" or clause.head.key != general.head.key:
        return False
    return clause.head.is_start or general.head.stem in mentioned(general.body)


def _is_general(clause: Clause, kind_of: Callable[[str], str | None], fixed: set[str]) -> bool:
    """Whether its scripts hold a variable, so that it declares a family."""

    def is_variable(letter: str, index: Node) -> bool:
        is_conventional = letter in INDEX_LETTERS and kind_of(letter) is None
        if letter in clause.ranged or clause.kind != "defined":
            return letter in clause.ranged or (is_conventional and index.kind == "name")
        may_count = letter not in fixed and kind_of(letter) in (None, "integer") and len(mentioned(index)) == 1
        return may_count and (is_conventional or letter in mentioned(clause.body))

    return any(is_variable(letter, index) for index in clause.head.indices for letter in mentioned(index))
