"""Finds the pieces of Markdown, in its common dialects, and of plain text.

CommonMark parsers know nothing of formulas, and take their lines for headings, lists or code. So this scanner looks for
formulas and markup together, from left to right.
"""

from __future__ import annotations

import re
from pathlib import Path

from audit.claims import InputError
from audit.reading.documents import dialects
from audit.reading.documents.builder import Builder, Closing
from audit.reading.documents.delimiters import DELIMITERS, MAX_FORMULA, formula_end
from audit.reading.documents.expansion import Expander
from audit.reading.documents.latex import MAX_DEPTH
from audit.reading.documents.outline import title_of
from audit.reading.documents.pieces import Begin, BlockKind, Citation, End, Heading, Label, Reference
from audit.reading.documents.stream import Stream, Unclosed
from audit.reading.documents.text import Text, join
from audit.reading.documents.vocabulary import block_kind, printed_name

_DELIMITERS = DELIMITERS | {r"\\(": r"\\)", r"\\[": r"\\]"}


class MarkdownScanner:
    """Reads one file. In plain text, indentation and backticks mean nothing."""

    def __init__(self, builder: Builder, expander: Expander, text: Text, *, plain: bool) -> None:
        self._out, self._expander, self._text, self._plain = builder, expander, text, plain
        self._string = text.string
        self._position = 0
        self._line_start = 0  # after the margin and any bullet
        self._quotes = 0
        self._after_blank = True
        self._in_list = self._in_table = self._in_quoted_block = False
        self._heading: int | None = None  # index of the piece whose title is being read
        self._containers: list[tuple[str, BlockKind | None]] = []  # what closes each, and the block that it is
        self._dollars_are_display = bool(
            dialects.SINGLE_DOLLARS.search(text.string)
        )  # Jekyll writes all formulas in $$

    def scan(self) -> None:
        """Add the file's pieces."""
        if front := dialects.FRONT_MATTER.match(self._string):
            self._front_matter(front)
        self._start_line()
        while match := dialects.INLINE.search(self._string, self._position):
            self._out.words(self._text.slice(self._position, match.start()))
            self._position = match.end()
            self._inline(match, self._text.slice(*match.span()))
        self._out.words(self._text.slice(self._position, len(self._string)))
        end = self._text.slice(len(self._string), len(self._string))
        self._end_heading(end)
        while self._containers:
            self._close(end)
        self._out.flush(ends=True)

    def _front_matter(self, front: re.Match[str]) -> None:
        """Skip it, but for macros: MyST's `math:` table, and LaTeX for the header."""
        self._position = front.end()
        header = self._text.slice(0, front.end())
        for name, _, body in dialects.FRONT_MACRO.findall(header.string):
            count = max(re.findall("#([1-9])", body), default="0")
            self._expander.expand(header.replaced(rf"\newcommand{{{name}}}[{count}]{{{body}}}"))
        for match in dialects.INLINE.finditer(header.string):
            if match["definition"]:
                self._definition(match.start())
        self._position = front.end()

    def _start_line(self) -> None:
        """Read the markup that only the start of a line can hold."""
        string, out = self._string, self._out
        if self._after_blank and not (self._plain or self._in_list or self._containers):
            code = dialects.INDENTED_CODE.match(string, self._position)
            if code and not dialects.SINGLE_DOLLARS.search(code[0]):
                self._position = code.end()
        margin = dialects.MARGIN.match(string, self._position)
        assert margin is not None
        self._quotes = margin[0].count(">")
        self._position = self._line_start = margin.end()
        self._in_table = string.startswith("|", self._position)
        line = dialects.LINE.match(string, self._position)
        after_blank, self._after_blank = self._after_blank, bool(line and line["blank"] is not None)
        if after_blank and not self._after_blank and not margin[0]:
            self._in_list = False
        if self._in_quoted_block and self._after_blank and not self._quotes:
            self._in_quoted_block = False
            out.add(Closing(self._text.locate(self._position, self._position), ends_proof=False))
        self._in_quoted_block |= bool(line and line["lead"] and self._quotes and after_blank)
        if line is None:
            underline = dialects.UNDERLINE.match(string, self._position) if after_blank else None
            if underline and "$$" not in underline[0]:
                self._start_heading(self._text.slice(*underline.span(1)), 1 if "=" in underline[1] else 2)
            return
        self._position = self._line_start = line.end()
        token = self._text.slice(*line.span())
        if line["fence"]:
            self._fence(token, line["fence"], self._text.slice(*line.span("info")).strip())
        elif line["hashes"]:
            self._start_heading(token, len(line["hashes"]))
        elif line["item"]:
            self._in_list = True
            out.pause(token.locate(), "item", line["item"])
        elif line["name"] or line["target"]:
            out.add(Label(token.locate(), line["name"] or line["target"]))
        elif line["alert"] and block_kind(line["alert"]) and line["alert"].lower() != "note":
            self._in_quoted_block = True
            out.pause(token.locate())
            title = f" ({line['named'].strip()})" if line["named"].strip() else ""
            out.words(token.replaced(f"{printed_name(line['alert'])}{title}. "))
        elif line["callout"]:
            self._in_list = True
            out.pause(token.locate())
            if line["caption"] or block_kind(line["callout"]) in ("theorem", "proof"):
                out.words(self._text.slice(*line.span("caption" if line["caption"] else "callout")))
                out.pause(token.locate())
        elif line["alert"]:
            self._position = self._line_start = line.start("named")
        elif not line["nothing"]:
            out.pause(token.locate())

    def _start_heading(self, token: Text, level: int) -> None:
        self._out.pause(token.locate())
        self._heading = len(self._out.pieces)
        self._out.add(Heading(self._text.locate(self._position, self._position + 1), level, ""))

    def _end_heading(self, token: Text) -> None:
        if self._heading is not None:
            self._out.pause(token.locate())
            heading, *title = self._out.pieces[self._heading :]
            assert isinstance(heading, Heading)
            self._out.pieces[self._heading] = heading._replace(title=title_of(title).rstrip("# "))
            self._heading = None

    def _fence(self, token: Text, fence: str, info: Text) -> None:
        """A code block, a display, or the start or end of a MyST directive or a Quarto div."""
        directive = re.match(r"\{(?:prf:)?([\w-]+)\}\s*", info.string)
        name = directive[1] if directive else info.string
        opened = self._containers[-1][0] if self._containers else "none"
        if not name and (fence.startswith(opened) or fence[0] == opened[0] == ":"):
            self._close(token)
        elif name in ("{=tex}", "{=latex}"):
            self._open(token, fence, "", "")
        elif name == "math":
            self._fenced_formula(self._skip_to_fence(token, fence))
        elif directive and (block_kind(name) or dialects.BOXES.fullmatch(name)):
            self._open(token, fence, name if name != "note" else "", info.string[directive.end() :])
        elif fence[0] == ":" and not name.startswith("code"):
            names = re.findall(r"#([a-z]+)-|\.([a-z]+)\b(?!-)|\A([a-z]+)", name)
            title = re.search(r'(?:name|title)="([^"]*)"', name)
            self._open(token, fence, next(filter(block_kind, map("".join, names)), ""), title[1] if title else "")
            if label := re.search(r"#([\w:.-]+)", name):
                self._out.add(Label(token.locate(), label[1]))
        else:
            self._skip_to_fence(token, fence)
            self._out.pause(token.locate())

    def _skip_to_fence(self, token: Text, fence: str) -> Text:
        start = self._position
        for shortest in (fence, fence[:3]):  # R Markdown lets a shorter fence close a block
            if end := re.compile(rf"^[ \t>]*+{shortest}{fence[0]}*[ \t]*$", re.MULTILINE).search(self._string, start):
                break
        if end is None and "$" in self._string[start:]:
            raise InputError(token.locate(), "this code block is never closed", f"Add a line {fence} where it ends")
        self._position = end.end() if end else len(self._string)
        return self._text.slice(start, end.start() if end else self._position)

    def _fenced_formula(self, text: Text) -> None:
        position = 0
        while (option := dialects.OPTIONS.match(text.string, position)) and option[1]:
            position = option.end()
            if option[1] in ("label", "name"):
                self._out.add(Label(text.locate(*option.span(2)), option[2].strip(), of_formula=True))
        self._out.formula(self._mathematics(text.slice(position, len(text.string))), display=True)

    def _open(self, token: Text, closing: str, name: str, title: str) -> None:
        kind = block_kind(name)
        self._containers.append((closing, kind))
        if len(self._containers) > MAX_DEPTH:
            raise InputError(token.locate(), f"blocks are nested more than {MAX_DEPTH} deep", "Close those left open")
        if kind:
            self._out.add(Begin(token.locate(), kind, printed_name(name), title))
        else:
            self._out.pause(token.locate())
            self._out.words(token.replaced(title))
            self._out.pause(token.locate())

    def _close(self, token: Text) -> None:
        _, kind = self._containers.pop()
        self._out.add(End(token.locate(), kind) if kind else Closing(token.locate(), ends_proof=False))

    def _inline(self, match: re.Match[str], token: Text) -> None:
        out = self._out
        if match["newline"]:
            out.words(token)
            self._end_heading(token)
            self._start_line()
        elif match["comment"]:
            self._comment(token)
        elif match["quoted"]:
            out.formula(self._mathematics(self._text.slice(*match.span("quoted"))), display=False)
        elif match["tag"]:
            self._tagged_formula(token)
        elif match["div"]:
            if block_kind(match["style"] or "") or (self._containers and self._containers[-1][0] == "</div>"):
                self._open(token, "</div>", match["style"] or "", "")
        elif match["undiv"]:
            if self._containers and self._containers[-1][0] == "</div>":
                self._close(token)
        elif match["opening"]:
            self._formula(token, match.start())
        elif match["stray"]:
            out.formula(token, False, problem=f"this {match[0]} closes nothing: remove it, or open the formula")
        elif match["definition"]:
            self._definition(match.start())
        elif match["side"] == "begin" and block_kind(match["environment"]):
            self._open(token, match["environment"], match["environment"], match["title"] or "")
        elif match["side"] == "end" and self._containers and self._containers[-1][0] == match["environment"]:
            self._close(token)
        elif match["role"]:
            self._role(token, match["role"], self._text.slice(*match.span("content")))
        elif match["command"]:
            self._role(token, match["command"], self._text.slice(*match.span("argument")))
        elif match["include"]:
            self._include(token, match["include"])
        elif match["code"]:
            self._code(token)
        elif match["label"]:
            out.add(Label(token.locate(), match["label"]))
        elif match["cited"]:
            keys = tuple(re.findall(r"@([\w:.-]*\w)", match["cited"]))
            out.add(Citation(token.locate(), keys, match["cited"].partition(",")[2].strip()))
        elif name := match["reference"] or match["bookdown"]:
            out.add(Reference(token.locate(), name))
        elif match["bar"] and self._in_table:
            out.pause(token.locate(), "cell")
        elif not match["markup"]:
            out.words(token.replaced(match["escaped"] or dialects.character(match[0])))

    def _comment(self, token: Text) -> None:
        end = self._string.find("-->", self._position)
        if end < 0:
            raise InputError(token.locate(), "this comment is never closed", "Add -->")
        body = self._text.slice(self._position, end).strip()
        self._position = end + 3
        if body.string.startswith("audit:"):
            for match in re.finditer(r"^[ \t>]*(?:audit:)?(.*)", body.string, re.MULTILINE):
                line = body.slice(*match.span(1)).strip()
                if not self._expander.obey(line):
                    self._out.comment(line)

    def _code(self, token: Text) -> None:
        word = token.string
        if word.startswith("`"):
            span = re.compile(rf"(?:[^\n]|\n(?![ \t]*\n)){{0,2000}}?(?<!`){word}(?!`)")
            match = None if self._plain else span.match(self._string, self._position)
        else:
            name = re.sub(r"\W", "", word)
            match = re.compile(rf"</{name}>|end{name}\s*-?%\}}").search(self._string, self._position)
            if match is None:
                raise InputError(token.locate(), f"this {word} is never closed", f"Close it, or write `{word}`")
        if match:
            self._position = match.end()

    def _role(self, token: Text, role: str, content: Text) -> None:
        if role == "math":
            self._out.formula(self._mathematics(content), display=False)
        elif role.startswith("cite"):
            self._out.add(Citation(token.locate(), tuple(key.strip() for key in content.string.split(","))))
        elif role.endswith("label"):
            self._out.add(Label(token.locate(), content.string))
        else:
            self._out.add(Reference(token.locate(), content.string.rpartition("<")[2].rstrip(">")))

    def _include(self, token: Text, name: str) -> None:
        project = self._expander.project
        path = project.find([name.strip("\"'").lstrip("/")], token.locate())
        if path is None:
            self._out.formula(
                token, False, problem=f"the included file {name} was not found: add it, or remove the include"
            )
        elif Path(path).suffix.lower() in (".tex", ".sty"):
            self._expander.take_macros(path, token.locate())
        else:
            MarkdownScanner(self._out, self._expander, project.enter(path, token.locate()).whole(), plain=False).scan()
            project.leave()

    def _definition(self, start: int) -> None:
        """A definition outside any formula, as Pandoc allows. It runs to the first line end outside braces."""
        text = self._text.slice(start, start + MAX_FORMULA)
        try:
            text = Stream(join([text, text.replaced("\n")])).until("\n")
        except Unclosed:
            raise InputError(text.locate(0, 1), "a brace of this definition is never closed", "Add }") from None
        self._expander.expand(text)
        self._position = start + len(text.string)

    def _formula(self, token: Text, at: int) -> None:
        opening, string, start = token.string, self._string, self._position
        if opening == "$" and dialects.PRICE.match(string, start):
            self._out.words(token)
            return
        environment = None if opening in _DELIMITERS else opening[7:-1]
        closing = _DELIMITERS.get(opening, rf"\end{{{environment}}}")
        end, closed = formula_end(string, start, closing, opening)
        self._position = end + len(closing) * closed
        text = self._text.slice(start, end)
        display = closing not in ("$", r"\)", r"\\)")
        alone = not string[self._line_start : min(at, self._line_start + 80)].strip() and dialects.AFTER_DISPLAY.match(
            string, self._position
        )
        if opening == "$$" and not (alone or self._dollars_are_display or "\n" in text.string):
            display = False
        if not closed:
            self._out.unclosed(self._mathematics(text), token, closing, display)
        elif opening == r"\[" and not (self._plain or alone) and re.fullmatch(r"[\w\s,.;:@-]*", text.string):
            self._out.words(text.replaced(f"[{text.string}]"))  # Markdown's escaped brackets
        else:
            if display and (label := dialects.DISPLAY_LABEL.match(string, self._position)):
                self._position = label.end()
                self._out.add(Label(self._text.locate(*label.span()), label[label.lastindex or 0], of_formula=True))
            self._out.formula(self._mathematics(text), display, environment)

    def _tagged_formula(self, tag: Text) -> None:
        """One between the tags of MathJax 2 or Distill, or the shortcodes of Hugo or Hexo."""
        end = dialects.NEXT_TAG.search(self._string, self._position)
        if end is None or not end["end"]:  # on its own, such a tag only loads the typesetter
            return
        text = self._text.slice(self._position, end.start())
        self._position = end.end()
        display = "display" in tag.string or "block" in tag.string or text.string.startswith("\n")
        self._out.formula(self._mathematics(text), display)

    def _mathematics(self, text: Text) -> Text:
        """A formula less the quote marks and escapes that belong to Markdown, with its macros expanded."""
        if self._quotes:
            text = text.substitute(re.compile(rf"\n(?:[ \t]*>){{1,{self._quotes}}}"), "\n")
        return self._expander.expand(dialects.unescaped(text))
