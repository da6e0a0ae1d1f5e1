"""What a document is made of once its markup is gone: a flat sequence of pieces in reading order."""

from __future__ import annotations

from typing import Literal, NamedTuple

from audit.claims import Span
from audit.reading.documents.text import Text

BlockKind = Literal["theorem", "proof", "definition", "assumption", "remark", "example", "algorithm"]


class Prose(NamedTuple):
    """Plain words, with each run of white space as one space. It keeps the space next to a formula."""

    text: Text

    @property
    def span(self) -> Span:
        """Where the words stand."""
        return self.text.locate()


class Formula(NamedTuple):
    """Mathematics without its delimiters, with macros expanded and comments removed."""

    text: Text
    display: bool
    environment: str | None = None  # the outermost one, such as "align*", whose \begin and \end are not in `text`
    problem: str | None = None  # why the text may not be what the author meant; such a formula is never understood

    @property
    def span(self) -> Span:
        """Where the formula stands."""
        return self.text.locate()


class Break(NamedTuple):
    """The end of a paragraph, or the start of a list item or a table cell."""

    span: Span
    kind: Literal["paragraph", "item", "cell"] = "paragraph"
    marker: str = ""  # an item's bullet or number


class Heading(NamedTuple):
    """The start of a section; 1 is the outermost level. The title's own pieces follow, up to the next Break."""

    span: Span
    level: int
    title: str


class Begin(NamedTuple):
    """The start of a theorem, a proof or a like block. Every Begin has its End, and blocks nest."""

    span: Span
    kind: BlockKind  # lemmas, propositions, corollaries and claims are all "theorem"
    name: str  # as printed: "Lemma", "Theorem 6.1"
    title: str = ""  # "Elliptical potential", or a proof's "of Theorem 2"
    refers_to: tuple[str, ...] = ()  # the labels that the title mentions
    number: str = ""  # that LaTeX gives it, if that is known

    @property
    def printed(self) -> str:
        return f"{self.name} {self.number}".rstrip()


class End(NamedTuple):
    """The end of the innermost open block."""

    span: Span
    kind: BlockKind


class Label(NamedTuple):
    """A name for the enclosing block or section. One inside a formula comes just before that formula."""

    span: Span
    name: str
    of_formula: bool = False


class Reference(NamedTuple):
    """A mention of a label in the prose."""

    span: Span
    name: str


class Citation(NamedTuple):
    """A mention of other work by its bibliography keys."""

    span: Span
    keys: tuple[str, ...]
    note: str = ""  # "Theorem 1"


class Comment(NamedTuple):
    """One context line from an `audit:` comment. One inside a formula comes just before that formula."""

    text: Text

    @property
    def span(self) -> Span:
        """Where the line stands."""
        return self.text.locate()


Piece = Prose | Formula | Break | Heading | Begin | End | Label | Reference | Citation | Comment
