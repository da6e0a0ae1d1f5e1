"""Context lines: what each says, and where in the document it stands."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from audit.claims import InputError, Span
from audit.reading.documents import Comment, File, Label, Piece, Source, Text
from audit.reading.formulas import FormulaError, Rule
from audit.reading.patterns import regex
from audit.reading.prose.passages import Passages, Position, Scope

GUESS = "# guess"
KEYWORDS = (
    "let",
    "assume",
    "define",
    "random",
    "read",
    "macros",
    "claim",
    "cite",
    "skip",
    "expect",
    "erratum",
    "ignore",
)
EXPECTABLE = ("refuted", "unsupported")

_QUOTED = r'["“](.+?)["”](?=\s|$)'
_LINE = regex(rf"(?:at\s+{_QUOTED}|at\s+label\s+(\S+)|from\s+{_QUOTED}\s+to\s+{_QUOTED})?\s*([^\s#]*)\s*(.*)", re.S)
_REMARK = regex(r"(?<![\\\w])#(?!\d)")
_AS = regex(r"\s+as\s+")
_EXAMPLES = {
    "let": r"let x \in \mathbb{R}",
    "random": r"random X \sim \mathcal{N}(0, 1)",
    "read": r"read \sum_t as \sum_{t=1}^T",
    "erratum": r'at "some words" erratum 2x as 3x',
    "macros": "macros preamble.tex",
    "cite": "cite Hoeffding 1963, Theorem 2",
    "skip": "skip outside the scope of this audit",
    "expect": "expect refuted",
}


@dataclass(eq=False)
class Line:
    """One context line. `start` is where it is placed; `end` closes a `from … to …`."""

    text: Text
    keyword: str
    rest: Text
    words: tuple[str, ...] = ()
    label: str | None = None
    guessed: bool = False
    scope: Scope | None = None
    start: Position | None = None
    end: Position | None = None
    place: Span | None = None
    body: str = ""  # `rest` with the document's macros expanded
    rule: Rule | None = None
    took_effect: bool = field(default=False, init=False)

    @cached_property
    def span(self) -> Span:
        return self.text.locate()

    @property
    def gives_role(self) -> bool:
        """Whether it is about a relation of the text, having no formula of its own."""
        bare = not self.body or self.body.startswith("for ")
        return self.keyword in ("cite", "skip", "expect") or (bare and self.keyword in ("assume", "define", "claim"))

    @property
    def is_statement(self) -> bool:
        return self.keyword in ("let", "assume", "define", "random") and not self.gives_role

    def covers(self, position: Position) -> bool:
        return self.start is not None and self.end is not None and self.start <= position <= self.end

    def error(self, cause: str, fix: str) -> InputError:
        return InputError(self.span, cause, fix)


def about_guess(span: Span, names: Sequence[str] = ()) -> str:
    about = f" about {', '.join(f'`{name}`' for name in names[:4])}" * bool(names)
    return f"it rests on a guess{about} ({span}). Correct that or `assume` what is missing, then delete `{GUESS}`"


def lines_of(file: File) -> list[Line]:
    whole = file.whole()
    texts = (whole.slice(*match.span()) for match in re.finditer(r"[^\n]+", file.content))
    return [line for text in texts if (line := _line(text))]


def _line(text: Text) -> Line | None:
    text = text.strip()
    match = _LINE.match(text.string)
    assert match
    at, label, first, last, keyword, _ = match.groups()
    remark = _REMARK.search(text.string, match.start(6))
    end = remark.start() if remark else len(text.string)
    if text.string.startswith("#") or not text.string:
        return None
    words = (at,) if at else (first, last) if first else ()
    rest = text.slice(match.start(6), end).strip()
    line = Line(text.slice(0, end).strip(), keyword, rest, words, label, text.string.startswith(GUESS, end))
    _check(line)
    return line


def _check(line: Line) -> None:
    keyword, rest = line.keyword, line.rest.string
    if keyword in ("at", "from") or not keyword:
        raise line.error(
            "this line is not placed as it should be",
            'Write at "words" LINE, at label NAME LINE, or from "words" to "words" LINE',
        )
    if keyword not in KEYWORDS:
        fix = _did_you_mean(keyword.lower(), KEYWORDS) or f"Begin it with one of: {', '.join(KEYWORDS)}"
        raise line.error(f"a context line cannot begin with `{keyword}`", fix)
    lacks_as = keyword in ("read", "erratum") and not _AS.search(rest + " ")
    if keyword in _EXAMPLES and (not rest or lacks_as or (keyword == "expect" and rest not in EXPECTABLE)):
        raise line.error(f"this `{keyword}` line is incomplete", f"Write it like this: {_EXAMPLES[keyword]}")


def _did_you_mean(word: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    return "".join(f"Did you mean `{close}`?" for close in get_close_matches(word, known, 1))


def placed_lines(source: Source, outline: Passages, beside: Sequence[Line]) -> list[Line]:
    """The lines of the context file and of the comments, each with its scope and position."""
    finder = Finder(source)
    lines = list(beside)
    for index, piece in enumerate(source.pieces):
        if isinstance(piece, Comment) and (line := _line(piece.text)):
            line.scope, line.start, line.place = outline.scopes[index], finder.after(index), piece.span
            lines.append(line)
    for line in lines:
        if line.words or line.label:
            finder.place(line)
            assert line.start
            line.scope = outline.scopes[min(line.start[0], len(source.pieces) - 1)]
        line.scope = line.scope or outline.root
        _complete(line, source)
    return [line for line in lines if line.keyword != "macros"]


def _complete(line: Line, source: Source) -> None:
    if line.keyword in ("read", "erratum"):
        sign = _AS.search(line.rest.string + " ")
        assert sign
        sides = line.rest.slice(0, sign.start()), line.rest.slice(sign.end(), len(line.rest.string))
        try:
            line.rule = Rule.of(*(source.expand(side).string for side in sides), grouped=line.keyword == "read")
        except FormulaError as error:
            raise line.error(error.message, f"Write it like this: {_EXAMPLES[line.keyword]}") from None
    elif line.keyword in ("cite", "skip", "expect", "macros"):
        line.body = line.rest.string
    else:
        line.body = source.expand(line.rest).string.strip()
    if line.start is None and (line.gives_role or line.keyword == "erratum"):
        raise line.error(
            "this line does not say which relation it is about", f'Write at "words before it" {line.text.string}'
        )


class Finder:
    """Finds words and labels in the files as they were typed."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._comments = [piece.span for piece in source.pieces if isinstance(piece, Comment)]

    @cached_property
    def _by_file(self) -> dict[str, list[tuple[Span, int, Piece]]]:
        found: dict[str, list[tuple[Span, int, Piece]]] = {}
        for index, piece in enumerate(self._source.pieces):
            span = piece.span
            found.setdefault(span.file, []).append((span, index, piece))
        return {name: sorted(entries, key=lambda entry: entry[0].end) for name, entries in found.items()}

    def after(self, index: int) -> Position:
        """The position of a comment or a label, which comes just before the formula that it is in."""
        pieces = self._source.pieces
        own = pieces[index].span
        following = next((i for i in range(index, len(pieces)) if not isinstance(pieces[i], Comment | Label)), index)
        span = pieces[following].span
        return following if span.file == own.file and span.start < own.start < span.end else index, own.start

    def place(self, line: Line) -> None:
        if line.label:
            line.start, line.place = self._label(line, line.label)
            return
        (index, line.place), *others = (self._words(line, words) for words in line.words)
        line.start = index, line.place.start
        if others:
            line.end = self._index_at(others[0][1].file, others[0][1].end - 1), others[0][1].end
            if line.end < line.start:
                raise line.error(f'"{line.words[1]}" comes before "{line.words[0]}"', "Swap the two quotations")

    def _label(self, line: Line, name: str) -> tuple[Position, Span]:
        labels = {p.name: (i, p) for i, p in enumerate(self._source.pieces) if isinstance(p, Label)}
        if name not in labels:
            fix = _did_you_mean(name, labels) or 'Name one of its labels, or write at "words"'
            raise line.error(f"the document has no label `{name}`", fix)
        index, label = labels[name]
        return (index, 0), label.span

    def _words(self, line: Line, words: str) -> tuple[int, Span]:
        hits = list(self.occurrences(words))
        if not hits:
            raise line.error(
                f'the words "{words}" are not in the document', "Quote words exactly as they are typed there"
            )
        if len(hits) > 1:
            where = ", ".join(str(hit.line) for hit in hits[:6])
            raise line.error(f'the words "{words}" occur {len(hits)} times (lines {where})', "Quote more of them")
        return self._index_at(hits[0].file, hits[0].start), hits[0]

    def occurrences(self, words: str) -> Iterator[Span]:
        spaced = r"[\s~]+(?:>\s+)?".join(map(re.escape, words.split()))
        pattern = re.compile(spaced + "(?![A-Za-z])" * words[-1].isalpha())  # a look behind would slow the search
        for name in self._by_file:
            file = self._source.files[name]
            for match in pattern.finditer(file.content):
                start = match.start()
                if words[0].isalpha() and re.match("[A-Za-z]", file.content[max(start - 1, 0) : start]):
                    continue
                if not any(span.file == name and span.start <= start < span.end for span in self._comments):
                    yield file.span(*match.span())

    def unique_words(self, span: Span) -> str | None:
        """The fewest words from there on by which a line can be placed."""
        words = re.split('["“”#]', self._source.files[span.file].content[span.start : span.start + 200])[0].split()
        quotations = (" ".join(words[:count]) for count in range(2, len(words) + 1))
        return next((text for text in quotations if len(list(islice(self.occurrences(text), 2))) == 1), None)

    def _index_at(self, file: str, offset: int) -> int:
        entries = self._by_file[file]
        return entries[min(bisect_right(entries, offset, key=lambda entry: entry[0].end), len(entries) - 1)][1]
