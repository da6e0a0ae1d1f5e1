"""Finds the pieces of LaTeX whose macros are already expanded."""

from __future__ import annotations

import re
import unicodedata

from audit.claims import InputError
from audit.reading.documents.builder import Builder, Closing
from audit.reading.documents.commands import MISSING
from audit.reading.documents.delimiters import DELIMITERS, formula_end
from audit.reading.documents.expansion import MAX_CHARACTERS
from audit.reading.documents.macros import table
from audit.reading.documents.numbering import Numbering
from audit.reading.documents.outline import title_of
from audit.reading.documents.pieces import Begin, BlockKind, Citation, End, Heading, Label, Reference
from audit.reading.documents.stream import COMMAND, NOTE, Missing, Stream, Unclosed, noted
from audit.reading.documents.text import Text
from audit.reading.documents.vocabulary import CITATIONS, DISPLAYS, REFERENCES, SECTIONS, block_kind, printed_name
from audit.reading.patterns import regex

MAX_DEPTH = 40  # of blocks, titles and footnotes

_EVENT = regex(rf"{NOTE}|\\(?:begin|end)\{{[^{{}}]*\}}|{COMMAND}|\$\$?|\n\s*\n|[{{}}~&]|---?|``|''")
_SIGNS = {"~": " ", "--": "–", "---": "—", "``": "“", "''": "”", r"\ldots": "…", r"\dots": "…", r"\S": "§"}
_SIGNS |= {f"\\{sign}": sign for sign in "%&$#_{}"} | {r"\ss": "ß", r"\o": "ø", r"\l": "ł", r"\i": "i"}
_SIGNS |= dict.fromkeys((r"\ ", "\\\n", r"\,", r"\;", r"\:", r"\quad", r"\qquad", r"\newline", r"\hfill"), " ")
_ACCENTS = {
    f"\\{name}": mark
    for name, mark in zip("'`^\"~cvH", "\u0301\u0300\u0302\u0308\u0303\u0327\u030c\u030b", strict=True)
}
_NOT_WORDS = table(  # commands and environments whose arguments are not part of the text
    ("vspace hspace includegraphics bibliography bibliographystyle graphicspath pagestyle thispagestyle", "s o m", ""),
    ("author date thanks email address keywords nocite lstinputlisting lstset hypersetup cline", "o m", ""),
    ("uses lean theoremstyle linespread phantom vphantom hphantom tikzset captionsetup pagenumbering", "m", ""),
    ("numberwithin rule multicolumn multirow fontsize", "o m m", ""),
    ("addcontentsline definecolor", "m m m", ""),
    ("string", "m", ""),
    ("\\", "s o", " "),
    ("begin{tabular} begin{minipage} begin{longtable} begin{multicols} begin{subfigure} begin{adjustbox}", "o m", ""),
    ("begin{tabularx} begin{wrapfigure} begin{list}", "o m m", ""),
)
_PLACEMENT = regex(r"\[[^\]$]{0,200}\]")
_PSEUDOCODE = frozenset(("state", "require", "ensure", "for", "forall", "while", "if", "elsif", "else", "return"))
_MARKS = frozenset(("par", "medskip", "bigskip", "smallskip", "newpage", "clearpage", "caption", *_PSEUDOCODE))


class LatexScanner:
    """Blocks may open in one file and close in another, so one scanner reads all of a document."""

    def __init__(self, builder: Builder, theorems: dict[str, str], numbering: Numbering, depth: int = 0) -> None:
        self._out = builder
        self._theorems, self._numbering = theorems, numbering
        self._blocks: list[tuple[Text, str, BlockKind]] = []
        self._footnotes: list[Text] = []
        self._depth = depth

    def scan(self, text: Text) -> None:
        """Add the pieces of `text`."""
        stream = Stream(text)
        while match := _EVENT.search(text.string, position := stream.frame.position):
            if position < match.start():
                self._out.words(text.slice(position, match.start()))
            stream.move(match.end())
            if match[0] in "{}":
                continue
            token = text.slice(*match.span())
            try:
                self._act(token, stream)
            except Missing:  # the command is only spoken of, as in \cmd{\title}
                continue
            except Unclosed:
                raise InputError(token.locate(), f"the argument of {match[0]} is never closed", "Add } or ]") from None
            if stream.scanned > MAX_CHARACTERS:
                raise InputError(token.locate(), "arguments are nested too deeply", "Look for a brace left open")
        self._out.words(text.slice(position, len(text.string)))

    def words_of(self, text: Text) -> str:
        """A title as one line, with formulas between dollar signs."""
        return title_of(self._aside(text, text).pieces)

    def finish(self) -> None:
        """Check that every block was closed, and add what was held back."""
        if self._blocks:
            token, name, _ = self._blocks[-1]
            raise InputError(token.locate(), f"{token.string} is never closed", rf"Add \end{{{name}}}")
        self._add_footnotes()
        self._out.flush(ends=True)

    def _act(self, token: Text, stream: Stream) -> None:
        word, out = token.string, self._out
        if word in DELIMITERS:
            self._formula(token, stream, DELIMITERS[word])
        elif word in _SIGNS:
            out.words(token.replaced(_SIGNS[word]))
        elif word == NOTE:
            out.comment(noted(token))
        elif word[0] == "\n" or word[1:].lower() in _MARKS:
            self._pause(token)
        elif word == "&":
            out.pause(token.locate(), "cell")
        elif word in _NOT_WORDS:
            out.words(_NOT_WORDS[word].apply(token, stream, lambda _: None))
        elif word.startswith(r"\begin{"):
            self._begin(token, word[7:-1], stream)
        elif word.startswith(r"\end{"):
            self._end(token, word[5:-1])
        elif word in (r"\)", r"\]"):
            out.formula(token, False, problem=f"this {word} closes nothing: remove it, or open the formula")
        else:
            self._command(token, word[1:], stream)

    def _command(self, token: Text, name: str, stream: Stream) -> None:
        out = self._out
        if name == "appendix":
            self._numbering.heading(name)
        elif name in SECTIONS:
            if not stream.accept("*"):
                self._numbering.heading(name)
            stream.optional()
            title = self._aside(token, stream.argument())
            self._pause(token)
            out.add(Heading(token.locate(), SECTIONS[name], title_of(title.pieces)))
            out.pieces += title.pieces
            out.pause(token.locate())
        elif name == "item":
            marker = stream.optional()
            out.pause(token.locate(), "item", title_of(self._aside(token, marker).pieces) if marker else "•")
        elif name == "label":
            out.add(Label(token.locate(), stream.argument().string.strip()))
        elif name in REFERENCES:
            stream.accept("*")
            for label in stream.argument().string.split(","):
                out.add(Reference(token.locate(), label.strip()))
        elif name in CITATIONS:
            stream.accept("*")
            notes = [
                title_of(self._aside(token, note).pieces) for note in (stream.optional(), stream.optional()) if note
            ]
            keys = tuple(key.strip() for key in stream.argument().string.split(","))
            out.add(Citation(token.locate(), keys, " ".join(notes).strip()))
        elif name == "ensuremath":
            out.formula(stream.argument(), display=False)
        elif name == "footnote":
            stream.optional()
            self._footnotes.append(stream.argument())
        elif name in ("qed", "qedhere", "endproof", "QED"):
            out.add(Closing(token.locate()))
        elif name == "proof":
            self._pause(token)
            out.words(token.replaced("Proof. "))
        elif token.string == MISSING:
            file = stream.argument().string
            problem = f"the included file {file} was not found: add it, or remove the include"
            out.formula(token.replaced(rf"\input{{{file}}}"), False, problem=problem)
        elif token.string in _ACCENTS and not stream.accept("}"):
            letter = stream.argument()
            accented = letter.string.lstrip("\\\0")[:1] + _ACCENTS[token.string]
            out.words(letter.replaced(unicodedata.normalize("NFC", accented)))

    def _formula(self, token: Text, stream: Stream, closing: str, environment: str | None = None) -> None:
        text, start, _ = stream.frame
        end, closed = formula_end(text.string, start, closing, token.string)
        stream.move(end + len(closing) * closed)
        display = closing not in ("$", r"\)", r"\end{math}")
        if closed:
            self._out.formula(text.slice(start, end), display, environment)
        else:
            self._out.unclosed(text.slice(start, end), token, closing, display)

    def _begin(self, token: Text, name: str, stream: Stream) -> None:
        if name.rstrip("*") in DISPLAYS or name == "math":
            self._formula(token, stream, rf"\end{{{name}}}", None if name == "math" else name)
            return
        declared, title = name, None
        if name.startswith("restatable"):
            title, declared, _ = stream.optional(), stream.argument().string, stream.argument()
        printed = self._theorems.get(declared)
        kind = block_kind(printed or "") or block_kind(declared) or ("theorem" if printed else None)
        if kind is None or kind == "algorithm":
            stream.match(_PLACEMENT)
        if kind is None:
            return
        title = title or stream.optional()
        if (
            title is None
            and kind == "proof"
            and name != "proof"
            and stream.frame.text.string.startswith("{", stream.frame.position)
        ):
            title = stream.argument()
        pieces = self._aside(token, title).pieces if title else []
        labels = tuple(piece.name for piece in pieces if isinstance(piece, Reference))
        words = re.sub(r"(?i)\Aproof\b[ .:]*", "", title_of(pieces))
        self._blocks.append((token, name, kind))
        self._check_depth(token, len(self._blocks))
        self._add_footnotes()
        number = self._numbering.next(declared) if name != "restatable*" else ""
        self._out.add(Begin(token.locate(), kind, printed or printed_name(declared), words, labels, number))
        self._out.pieces += [piece for piece in pieces if isinstance(piece, Citation)]

    def _end(self, token: Text, name: str) -> None:
        if self._blocks and self._blocks[-1][1] == name:
            self._add_footnotes()
            self._out.add(End(token.locate(), self._blocks.pop()[2]))
        elif any(name == opened for _, opened, _ in self._blocks):
            self.finish()
        elif name.rstrip("*") in DISPLAYS:
            self._out.formula(token, False, problem=rf"this {token.string} closes nothing: add \begin{{{name}}}")
        elif name in ("itemize", "enumerate", "description", "tabular", "figure", "table", "abstract"):
            self._pause(token)

    def _pause(self, token: Text) -> None:
        self._add_footnotes()
        self._out.pause(token.locate())

    def _add_footnotes(self) -> None:
        """A footnote comes after its paragraph, so that it does not split a sentence."""
        footnotes, self._footnotes = self._footnotes, []
        for footnote in footnotes:
            self._out.pause(footnote.locate(0, 0))
            self._out.pieces += self._aside(footnote, footnote).pieces

    def _aside(self, token: Text, text: Text) -> Builder:
        """The pieces of a title or a note."""
        self._check_depth(token, self._depth + 1)
        builder = Builder()
        scanner = LatexScanner(builder, self._theorems, self._numbering, self._depth + 1)
        scanner.scan(text)
        scanner.finish()
        return builder

    def _check_depth(self, token: Text, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise InputError(
                token.locate(), f"the text is nested more than {MAX_DEPTH} deep", "Close what is left open"
            )
