"""Cuts a document's pieces into sentences, and finds the scope in which each piece stands."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from audit.claims import Span
from audit.reading.documents import Begin, Break, Citation, End, Formula, Heading, Label, Piece, Prose, Reference
from audit.reading.patterns import regex

FORMULA = "□"  # stands for a formula among a sentence's words
Position = tuple[int, int]  # the index of a piece, and an offset in its file

_STOP = regex(r"[.!?][)\"”’]?(?= [^a-z]| ?$)|[。！？]")
_ABBREVIATION = regex(r"\b(?:[a-z]\.[a-z]|al|cf|eqn?s?|ineq|resp|thm|lem|prop|def|sec|fig|vs|pp?)$", re.I)
_FINAL_STOP = regex(r"(?<!\\right)(?<!\.)[.。](?:\s|\\[\\,;:! ]|\\q?quad|\\end\{\w+\*?\}|\\tag\*?\{.*?\}|[}&])*$")
_FINAL_COMMA = regex(r"(?<!\\),(?:\s|\\[\\,;:! ]|\\q?quad|\\end\{\w+\*?\})*$")
_LEADS_IN = regex(r"(?::|that|hold|have|\bfollowing[\w ]*\.) *$")
_NUMBERED = regex(r" ?\(?(?:[a-h\d]|[ivx]+)\) ")
_NAMED_RESULT = regex(r"(?:theorem|lemma|proposition|corollary) [\w.]*\d")
_LOOKS_BACK = regex(r"in addition|additionally|further|also|same|above|previous|preceding|of the (?:theo|lem|prop)")
_INHERITS = regex(r" ?(?:under|in|with) the (?:same \w+|(?:assumptions|conditions|hypotheses|setting) of)\b")
_SETTING = regex(
    r"\b(?:set-?up|setting|notations?|preliminaries|assumptions|definitions|the model|problem statement)\b", re.I
)


@dataclass(eq=False)
class Scope:
    """The document, a section, or a block. A proof lies inside its theorem, wherever it is written."""

    kind: str
    span: Span
    parent: Scope | None = None
    written_in: Scope | None = None
    name: str = ""
    level: int = 0
    position: Position = (0, 0)
    lasting: bool = False  # what it assumes goes on holding after its end
    builds_on: list[Scope] = field(default_factory=list)  # of a theorem: those whose hypotheses it may share

    def outwards(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    @property
    def holder(self) -> Scope:
        """The scope throughout which this one's hypotheses hold."""
        return next(scope for scope in self.outwards() if not scope.lasting or not scope.parent)

    @property
    def theorem(self) -> Scope | None:
        """The theorem that is stated or proved here."""
        found = next((scope for scope in self.outwards() if scope.kind in ("theorem", "remark")), None)
        return found if found and found.kind == "theorem" else None

    @property
    def proves(self) -> list[Scope]:
        """The theorems inside whose proofs this scope lies."""
        return [s.parent for s in self.outwards() if s.kind == "proof" and s.parent and s.parent.kind == "theorem"]


@dataclass(eq=False)
class Sentence:
    """Words in which each formula is one character. `formulas` maps its index there to its piece's index."""

    scope: Scope
    start: Position
    span: Span  # of its first piece
    words: str = ""
    formulas: dict[int, int] = field(default_factory=dict)
    lead_in: Sentence | None = None  # of a list item: the words that introduce the list
    is_heading: bool = False
    starts_item: bool = False
    paragraph: int = 0
    references: list[str] = field(default_factory=list)

    @property
    def is_item(self) -> bool:
        """Whether it opens an item of a list, which may be numbered by hand."""
        return self.starts_item or bool(_NUMBERED.match(self.words))


@dataclass
class Passages:
    root: Scope
    sentences: list[Sentence]
    scopes: list[Scope]  # of each piece
    theorems: list[Scope]


def passages(pieces: Sequence[Piece], whole: Span) -> Passages:
    root = Scope("document", whole)
    nesting = _Nesting(root)
    scopes = [nesting.scope_of(piece, index) for index, piece in enumerate(pieces)]
    repeats = Counter(theorem.name for theorem in nesting.theorems)
    labels = {scope: name for name, scope in reversed(nesting.labelled.items())}
    for theorem in nesting.theorems:
        if repeats[theorem.name] > 1 or (theorem in labels and theorem in nesting.numbered):
            theorem.name += f" ({labels.get(theorem) or f'line {theorem.span.line}'})"
    sentences = _Sentences(pieces, scopes).found
    nesting.relate_theorems(sentences)
    return Passages(root, sentences, scopes, nesting.theorems)


class _Nesting:
    def __init__(self, root: Scope) -> None:
        self.theorems: list[Scope] = []
        self.labelled: dict[str, Scope] = {}
        self.numbered: set[Scope] = set()  # by LaTeX, so that the author knows them better by their labels
        self._open = [root]
        self._proved: set[Scope] = set()
        self._named: dict[str, Scope] = {}
        self._last_theorem: dict[Scope, Scope] = {}  # by the scope in which it is written

    def scope_of(self, piece: Piece, index: int) -> Scope:
        match piece:
            case Heading() if self._open[-1].kind in ("document", "section"):
                while self._open[-1].level >= piece.level:
                    self._open.pop()
                outer, lasting = self._open[-1], bool(_SETTING.search(piece.title))
                self._open.append(Scope("section", piece.span, outer, outer, piece.title, piece.level, lasting=lasting))
            case Begin():
                self._open.append(self._block(piece, index))
            case End():
                return self._open.pop()
            case Label() if self._open[-1].kind == "theorem":
                self.labelled[piece.name] = self._named[piece.name] = self._open[-1]
        return self._open[-1]

    def relate_theorems(self, sentences: Sequence[Sentence]) -> None:
        """A theorem may share the hypotheses of those that it names; "under the assumptions of", it does."""
        before = dict(zip(self.theorems[1:], self.theorems, strict=False))
        for sentence in (sentence for sentence in sentences if sentence.scope in before):
            theorem, words = sentence.scope, sentence.words.lower()
            names = [*sentence.references, *_NAMED_RESULT.findall(words)]
            earlier = [self._named[name] for name in names if name in self._named]
            if not names and (theorem.name.startswith("Cor") or _LOOKS_BACK.search(words)):
                earlier = [before[theorem]]
            theorem.builds_on += [other for other in earlier if other.position < theorem.position]
            if _INHERITS.match(words) and [other.written_in for other in theorem.builds_on] == [theorem.parent]:
                theorem.parent = theorem.builds_on[0]

    def _block(self, begin: Begin, index: int) -> Scope:
        outer = self._open[-1]
        name = f"{begin.printed} ({begin.title})" if begin.title else begin.printed
        scope = Scope(begin.kind, begin.span, outer, outer, name, position=(index, 0))
        if begin.kind == "theorem":
            self.theorems.append(scope)
            self.numbered.update([scope] if begin.number and not begin.title else ())
            self._last_theorem[outer] = self._named[begin.name.lower()] = self._named[begin.printed.lower()] = scope
        elif begin.kind == "proof":
            scope.parent = self._proved_by(begin, outer) or outer
            self._proved.add(scope.parent)
        elif begin.kind == "remark":
            scope.parent = self._last_theorem.get(outer, outer)
        elif begin.kind == "assumption":
            for holder in scope.outwards():
                if holder.kind not in ("assumption", "section"):
                    break
                holder.lasting = True
        return scope

    def _proved_by(self, proof: Begin, outer: Scope) -> Scope | None:
        title = proof.title.lower().removeprefix("of ").removeprefix("the ").rstrip(".")
        named = [self._named[name] for name in (*proof.refers_to, title) if name in self._named]
        if named or proof.refers_to:
            return named[0] if named else None
        if outer.kind == "theorem":
            return outer
        last = self._last_theorem.get(outer)
        if (last is None or last in self._proved) and outer.name.startswith("Proof of"):
            subject = outer.name.removeprefix("Proof of ")
            return self._named.get(subject.lower()) or self._named.get(subject.split()[-1])
        return last or next((theorem for theorem in self.theorems[-1:] if theorem not in self._proved), None)


class _Sentences:
    """A display stands between blank lines, so a sentence may run on across them."""

    def __init__(self, pieces: Sequence[Piece], scopes: Sequence[Scope]) -> None:
        self.found: list[Sentence] = []
        self._current: Sentence | None = None
        self._lead_in: Sentence | None = None
        self._in_item = self._in_heading = self._broken = self._after_display = False
        self._paragraph = 0
        for index, (piece, scope) in enumerate(zip(pieces, scopes, strict=True)):
            self._where = scope, index
            self._add(piece)

    def _add(self, piece: Piece) -> None:
        match piece:
            case Prose():
                self._prose(piece)
            case Formula():
                self._formula(piece)
            case Reference() | Citation():
                sentence = self._sentence(piece.span)
                sentence.words += "REF"
                sentence.references += [piece.name] if isinstance(piece, Reference) else []
            case Break():
                self._break(piece)
            case Heading() | Begin() | End():
                self._current = self._lead_in = None
                self._paragraph += 1
                self._in_heading = isinstance(piece, Heading)

    def _break(self, piece: Break) -> None:
        if piece.kind == "item":
            last = self.found[-1] if self.found and self.found[-1].scope is self._where[0] else None
            if last and _LEADS_IN.search(last.words[-80:]) and not last.lead_in:
                self._lead_in = last
            self._in_item = True
        if piece.kind != "paragraph" or self._in_heading:
            self._current = None
        self._broken, self._in_heading = True, False

    def _prose(self, piece: Prose) -> None:
        string, done = piece.text.string, 0
        first = string.lstrip()[:1]
        if first and self._current:
            runs_on = self._current.words.rstrip().endswith((",", ":")) or self._after_display
            if (self._broken and not runs_on) or (
                (self._broken or self._after_display) and first.isalpha() and not first.islower()
            ):
                self._current = None
        stops = [
            m.end()
            for m in _STOP.finditer(string)
            if not _ABBREVIATION.search(string[max(m.start() - 8, 0) : m.start()])
        ]
        for end in [*stops, None]:
            words = string[done:end]
            if words.strip() or (words and self._current):
                self._sentence(self._current.span if self._current else piece.text.locate(done)).words += words
            if end is not None:
                self._current, done = None, end
        self._after_display &= not first

    def _formula(self, piece: Formula) -> None:
        current = self._current
        if current and self._broken and not piece.display and not current.words.rstrip().endswith((",", ":")):
            self._current = None
        sentence = self._sentence(piece.span)
        if piece.display and not sentence.words.endswith(" "):
            sentence.words += " "
        sentence.formulas[len(sentence.words)] = self._where[1]
        ending = piece.text.string[-80:]
        sentence.words += FORMULA + "," * bool(_FINAL_COMMA.search(ending)) + " " * piece.display
        self._after_display = piece.display
        if _FINAL_STOP.search(ending):
            self._current = None

    def _sentence(self, span: Span) -> Sentence:
        if self._current is None:
            if self._broken and not self._in_item:
                self._lead_in = None
            scope, index = self._where
            lead_in = self._lead_in if self._in_item else None
            self._paragraph += self._broken and not self._after_display and not lead_in
            self._current = Sentence(
                scope, (index, span.start), span, "", {}, lead_in, self._in_heading, self._in_item, self._paragraph
            )
            self.found.append(self._current)
        self._in_item = self._broken = False
        return self._current
