"""The relations of a document, one for each link, while their roles are being worked out."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import groupby
from typing import Literal

from audit.claims import Span
from audit.reading import documents
from audit.reading.formulas import (
    Formula,
    FormulaError,
    Link,
    Node,
    Rule,
    Statement,
    mentioned,
    parse,
    stem,
)
from audit.reading.meaning import Question
from audit.reading.meaning.clauses import subject_of
from audit.reading.patterns import regex
from audit.reading.prose.passages import Position, Sentence

Role = Literal["claim", "hypothesis", "definition", "condition"]

_RELATION = regex(r"[=<>≤≥≠∈⊂⊆≺⪯≻⪰]|\\(?:[lg]eq?(?:slant)?|[lg]t|neq?|in|sim|prec|succ|subset|approx|lesssim)(?:eq)?\b")
_LOOKS_BACK = regex(
    r"\W*(?:(?:note|recall) that )?(?:here|where|this|these|it|(?:in |for )?the (?:last|above|first|second))\b"
)
_QUOTED = 80  # characters
_BINDS = regex(r"\\mathbb ?\{?[EP1]|\\Pr|\\int|cases\}|_\{[^{}]*(?:\\in|\\ne|[:<>])|_\{[^{}]+(?:\\[lg]e|=(?! ?1 ?\}))")
_LABEL = regex(r"\((?:\d+|[ivxIVX]+|\\ast|\\star|\*)\)")
_IN_WORDS = regex(r"(?:\s|\\[,;: ])*\\(?:text|mbox|mathrm)\w*\{\W*\w")
_SCRIPT = regex(r"[_^]\{[^{}]*\}")


@dataclass(eq=False)
class Written:
    """A formula of the text, and its tree if it has one."""

    piece: documents.Formula
    index: int
    rules: Sequence[Rule]
    tree: Formula | None = None
    error: tuple[Span, str] | None = None
    steps: list[Step] = field(default_factory=list)
    uncorrected: Written | None = None  # as the author wrote it, if an `erratum` changed it
    guess: Span | None = None  # the first of the guessed `read` lines, if they changed it

    def __post_init__(self) -> None:
        if self.piece.problem:
            self.error = self.piece.span, self.piece.problem
            return
        try:
            self.tree = parse(self.latex, self.rules) if self.rules or self.has_relation else _mention(self.latex)
        except FormulaError as error:
            self.error = self.piece.text.locate(error.start, error.end), error.message

    @property
    def latex(self) -> str:
        return self.piece.text.string

    @property
    def expression(self) -> Node | None:
        """What it consists of, if that is one expression with no relation."""
        statements = self.tree.statements if self.tree else ()
        return statements[0].tree if len(statements) == 1 and not statements[0].links else None

    @property
    def has_relation(self) -> bool:
        if self.tree:
            return any(statement.links or statement.tree.kind == "logic" for statement in self.tree.statements)
        return self.piece.display or bool(_RELATION.search(_SCRIPT.sub("", self.latex)))

    @property
    def position(self) -> Position:
        return self.index, self.piece.span.end

    def source_of(self, node: Node) -> str:
        return " ".join(re.sub(r"\\\\|(?<!\\)&", " ", self.latex[node.start : node.end]).split()) or str(node)


@dataclass(eq=False)
class Odds:
    """ "With probability at least p", at some index of its sentence."""

    bound: Node
    direction: Literal["at least", "at most"]
    at: int
    of_failure: bool = False  # "except with probability p"


@dataclass(eq=False)
class Description:
    """What words say of one symbol, at some index of its sentence."""

    name: str
    latex: str
    traits: frozenset[str]
    words: str
    at: int
    says_more: bool  # than its steps do
    has_formula: bool  # the symbol stands in a relation, as in "an integer n > 2"
    is_predicate: bool = False  # "x is real", not "a real x"
    is_claimed: bool = False
    span: tuple[int, int] = (0, 0)  # of the words, with their verb
    doubt: str | None = None  # as a hypothesis, it may be meant to say more


@dataclass(eq=False)
class Clause:
    """Words that are not accounted for. They stand from `start` to `end` of their sentence."""

    start: int
    end: int
    subjects: list[int]  # the indices of the formulas that it may be about
    governs: bool  # the claims of its sentence, or those that the sentence introduces
    weakens: int | None  # the index of a hypothesis or a condition that it may take back in part
    assumes: str  # the cue that it stands under: "suppose", "let" or none
    has_claim: bool
    predicates: bool  # it says what a symbol is or does
    names_trait: bool  # and that is no mere range
    names_parameter: bool  # and the thing is one number, such as the step size
    is_pointed: bool  # it has the form or the words of a condition, unlike narrative
    is_firm: bool  # even in the middle of an argument, where most words only explain
    lasts: bool  # and it is about what is given, so that it bears on later sentences
    is_about_data: bool  # its subject is a kind of given thing, such as "the losses"
    widens: bool  # it may set the hypotheses aside
    adds: bool  # it claims more than the relation before it
    is_about_functions: bool


@dataclass(eq=False)
class Run:
    """Conditions and quantified letters that follow one cue, such as "for all" or "if"."""

    at: int
    cue: str
    leads: bool
    steps: list[Step] = field(default_factory=list)
    letters: list[str] = field(default_factory=list)
    asserted: bool = False


@dataclass(eq=False)
class Step:
    """One link, or a formula that should have had links. `at` is its index among its sentence's words."""

    link: Link | None
    latex: str
    span: Span
    position: Position
    at: int = 0
    written: Written | None = None
    statement: Statement | None = None
    described: Description | None = None  # the words that it stands for
    role: Role = "claim"
    cue: str = ""  # the kind of words that gave the role; "line" for a context line
    conditions: list[Step] = field(default_factory=list)
    perhaps: list[list[Step]] = field(default_factory=list)  # the conditions of other claims of the theorem it proves
    inside: list[str] = field(default_factory=list)  # letters quantified inside its probability
    odds: Odds | None = None
    is_aside: bool = False  # it annotates its statement, and is no link of the chain
    is_general: bool = False  # a condition that holds for all values of its own indices
    general: list[str] = field(default_factory=list)  # the bare letters after a "for all" that governs it
    is_joined: bool = False  # to the relation before it, by "and" alone
    trend: tuple[str, str] | None = None  # "is increasing in t": the letter, and the relation of earlier to later
    doubt: str | None = None
    problem: tuple[str, str] | None = None  # why it is unread, and what to type
    question: Question | None = None  # what stood in the way of typing it
    cited: str | None = None
    skipped: str | None = None
    expected: str | None = None

    @classmethod
    def given(cls, link: Link, where: Step) -> Step:
        """A condition that has no place of its own in the text."""
        return cls(link, link.latex, where.span, where.position, where.at, role="condition")

    def absorb(self, other: Step) -> None:
        """Become one claim with the next link of the same event."""
        self.latex = rf"{self.latex} \text{{ and }} {other.latex}"
        self.span = reaching(self.span, other.span)
        self.inside += other.inside
        self.doubt = self.doubt or other.doubt

    @cached_property
    def names(self) -> tuple[str, ...]:
        return mentioned(self.link) if self.link else ()

    @cached_property
    def indices(self) -> set[str]:
        """The names in its subscripts, and in the superscripts that are in parentheses."""
        scripted = (node for node in self.link.tree.walk() if node.kind in ("sub", "sup")) if self.link else ()
        scripts = (node.children[1] for node in scripted if node.kind == "sub" or node.children[1].inside("( )"))
        return {name for script in scripts for name in mentioned(script)}

    @property
    def defines(self) -> str | None:
        """The name that it would define, were it a definition."""
        return subject_of(self.link) if self.link else None

    @property
    def parameters(self) -> tuple[str, ...]:
        """The indices and arguments on the left of a definition."""
        return mentioned(self.link.left)[1:] if self.link and self.role == "definition" else ()

    @property
    def is_vouched_for(self) -> bool:
        """Whether a context line says what it is, whatever the words around it."""
        return self.cue == "line" or self.expected is not None

    @property
    def only_introduces(self) -> bool:
        """Whether it brings in a symbol with its shape, range or value, which cannot hold in part."""
        link = self.link
        if link is None or link.relation == ":" or link.right.base.text.startswith(r"\mathbb"):
            return True
        is_range = self.bounded and len(self.names) == 1 and not self.described
        return bool(self.cue not in ("suppose", "if") and (is_range or self.defines))

    @property
    def is_inline(self) -> bool:
        return self.written is not None and not self.written.piece.display

    @property
    def opens_chain(self) -> bool:
        links = self.statement.links if self.statement else ()
        return not links or self.link is None or self.is_aside or links[0].at == self.link.at

    @cached_property
    def bounded(self) -> str | None:
        """The bare symbol that this link bounds or places in a set, as hypotheses do."""
        if self.link is None or self.link.relation in ("=", ":="):
            return None
        if self.link.relation == "is":  # a property, such as convexity
            return None
        sides = (self.link.left, self.link.right)
        left, right = (bare_name(side) for side in sides)
        if self.link.relation == ":":
            return left
        is_small = all(sum(1 for _ in side.walk()) < 12 for side in sides)
        if left and (is_small or self.link.relation in (r"\in", r"\subset", r"\sim")):
            return left
        return right if is_small and not mentioned(sides[0]) else None


@dataclass(eq=False)
class Reading:
    """A sentence with its steps. In `shape`, ■ is a formula with a relation and □ one without."""

    sentence: Sentence
    shape: str
    formulas: dict[int, Written]
    steps: list[Step]
    runs: list[Run] = field(default_factory=list)
    odds: list[Odds] = field(default_factory=list)
    descriptions: list[Description] = field(default_factory=list)
    introduction: Reading | None = None  # the sentence that announces this one, or its list
    afterthought: Reading | None = None  # the next sentence, if it may limit this one
    unread: list[Clause] = field(default_factory=list)
    doubt: str | None = None
    is_sure: bool = False  # "with probability 1"
    mode: str = ""  # how it ends, for the list that it introduces

    def insert(self, links: Sequence[Link], at: int, described: Description | None = None) -> list[Step]:
        """Add relations that words supply about the formula at an index."""
        written = self.formulas[at]
        steps = [Step(k, k.latex, written.piece.span, written.position, at, written, None, described) for k in links]
        if steps:
            self.steps = sorted(steps + self.steps, key=lambda step: step.at)
            self.blank(at, at + 1, "■")
        return steps

    def quoted(self, clause: Clause) -> str:
        """The author's own words, as far as they fit in a question."""
        words = enumerate(self.sentence.words[clause.start : clause.end], clause.start)
        spelt = "".join(self._brief(at) if at in self.formulas else letter for at, letter in words)
        spelt = " ".join(spelt.split())
        return spelt if len(spelt) <= _QUOTED else f"{spelt[:_QUOTED].rsplit(' ', 1)[0]} …"

    def _brief(self, at: int) -> str:
        latex = self.formulas[at].latex
        return f"`{latex}`" if len(latex) < _QUOTED / 4 else "…"

    @property
    def looks_back(self) -> bool:
        """Whether it may be an afterthought, such as "Here x is small" or "This needs x ≤ 1"."""
        return bool(_LOOKS_BACK.match(self.shape))

    def blank(self, start: int, end: int, mark: str = "") -> None:
        """Take words that have been understood out of the way of other cues."""
        self.shape = self.shape[:start] + mark.ljust(end - start) + self.shape[end:]


@lru_cache(maxsize=4096)
def _mention(latex: str) -> Formula:
    """A paper names the same few symbols over and over."""
    return parse(latex)


def chains_of(steps: Sequence[Step]) -> list[list[Step]]:
    return [list(chain) for _, chain in groupby(steps, lambda step: id(step.statement or step))]


def reaching(first: Span, last: Span) -> Span:
    return replace(first, end_line=last.end_line, end=last.end) if first.file == last.file else first


def bare_name(node: Node) -> str | None:
    """The name, if the node is a name with at most a subscript."""
    return stem(node) if node.scripts()[1] is None else None


def steps_of(written: Written, at: int) -> list[Step]:
    """A step for each link of a formula; one that is not understood is a step too."""
    whole = " ".join(written.latex.split())
    if written.error and written.has_relation:
        span, cause = written.error
        fix = "Correct it, say what the notation stands for with `read X as Y`, or place `skip REASON` before it"
        return [Step(None, whole, span, written.position, at, written, problem=(cause, fix))]
    steps = []
    for statement in written.tree.statements if written.tree else ():
        for link in (link for link in statement.links if link.relation != r"\mapsto"):  # x ↦ f(x) is a function
            span = written.piece.text.locate(link.start, link.end)
            steps.append(Step(link, link.latex, span, (written.index, span.end), at, written, statement))
        if signature := _signature(statement.tree, whole):
            steps.append(Step(signature, whole, written.piece.span, written.position, at, written, statement))
        elif statement.tree.kind == "logic":
            problem = "relations joined in this way are not read", "State them one at a time with `claim FORMULA`"
            steps.append(Step(None, whole, written.piece.span, written.position, at, written, problem=problem))
    return steps


def asides_of(written: Written, at: int) -> Iterator[Step]:
    """What a formula says in passing is claimed, whatever the formula itself is for."""
    for statement in written.tree.statements if written.tree else ():
        for link in (link for link in statement.asides if not _LABEL.fullmatch(str(link.right))):
            span = written.piece.text.locate(link.start, link.end)
            position = written.index, written.piece.text.locate(statement.start, max(statement.end, link.end)).end
            step = Step(link, link.latex, span, position, at, written, statement, cue="reason", is_aside=True)
            if link.relation == "=" and bare_name(link.right) and not bare_name(link.left):  # it may name the part
                step.link = replace(link, left=link.right, right=link.left)
            if link.relation == ":=":
                step.role, step.cue = "definition", "define"
            elif _BINDS.search(written.latex):
                step.doubt = "does this hold outside the mean or the range in which it stands? If so, `claim` it"
            elif link.qualifier or _IN_WORDS.match(written.latex, link.end):
                step.doubt = "do the words after it limit this? If not, `claim` it"
            yield step


def _signature(tree: Node, latex: str) -> Link | None:
    """`f : A \\to B`."""
    if tree.kind == "given" and len(tree.children) == 3 and bare_name(tree.children[0]):
        name, _, mapping = tree.children
        if mapping.kind == "chain" and mapping.children[1].text == r"\to":
            return Link.of(name, ":", mapping, latex)
    return None
