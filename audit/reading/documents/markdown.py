"""Finds the pieces of Markdown, in its common dialects, and of plain text.

CommonMark parsers know nothing of formulas, and take their lines for headings, lists or code. So this scanner looks for
formulas and markup together, from left to right.
"""

from __future__ import annotations

import html
import re
from dataclasses import replace
from pathlib import Path

from audit.claims import InputError
from audit.reading.documents.builder import MAX_FORMULA, Builder, Closing, formula_end
from audit.reading.documents.expansion import Expander
from audit.reading.documents.latex import DELIMITERS, MAX_DEPTH
from audit.reading.documents.outline import title_of
from audit.reading.documents.pieces import Begin, BlockKind, Citation, End, Heading, Label, Reference
from audit.reading.documents.stream import Stream, Unclosed
from audit.reading.documents.text import Text, join
from audit.reading.documents.vocabulary import DISPLAYS, PRINTED, block_kind, printed_name

_DELIMITERS = DELIMITERS | {r"\\(": r"\\)", r"\\[": r"\\]"}
_ENVIRONMENTS = "|".join(sorted(DISPLAYS))
_CROSS_REFERENCE = "(?:eq|thm|lem|cor|prp|cnj|def|exm|exr|sec|fig|tbl|alg|rem)-"

_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*\n(?=[\w#\"'-][^\n]*[:=]|#|\1)(.*?\n)??(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL
)
_FRONT_MACRO = re.compile(r"""^\s+['"]?(\\[A-Za-z]+)['"]?:\s*(['"]?)(.*)\2$""", re.MULTILINE)
_MARGIN = re.compile(r"(?:[^\S\n]*+>)*+[^\S\n]*+")
_LINE = re.compile(
    r"(?P<blank>$)(?:\s*(?=\n))?"
    r"|(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+|:{3,}+)[ \t]*(?P<info>[^\n]*)"
    r"|(?P<hashes>#{1,6})[ \t]++"
    r"|(?P<rule>(?:[-*_=][ \t]*+){3,}+$)"
    r"|(?P<item>[-*+•◦]|\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})\)|\d{1,3}\.)[^\S\n]++"
    r"|:(?:label|name):[ \t]++(?P<name>[^\s`]+)[ \t]*$|\((?P<target>[\w:.-]+)\)=[ \t]*$"
    r"|(?:!!!|\?\?\?\+?)[ \t]+(?P<callout>\w+)(?:[ \t]+\"(?P<caption>[^\n]*)\")?"
    r"|(?P<nothing>:[\w-]+:(?:[ \t][^\n]*)?$|\[[^\]^\n]+\]:[ \t]+\S+$|\|?(?:[ \t]*+:?-++:?[ \t]*+\|)++[-: \t]*$"
    r"|\[!\w+\])"
    rf"|(?=(?P<lead>(?:\*\*?|__?)(?i:{'|'.join(PRINTED)}|step|case)|(?:Proof[.:]|Step \d+[.:])))",
    re.MULTILINE,
)
_UNDERLINE = re.compile(r"[^\n]*\n(={3,}|-{3,})[ \t]*$", re.MULTILINE)
_INDENTED_CODE = re.compile(r"(?:(?: {4}|\t)(?![ \t]*(?:\$\$|\\\[|\\begin|[-*+<]))[^\n]*(?:\n|\Z))+")
_INLINE = re.compile(
    r"(?P<newline>\n)|(?P<comment><!--)"
    r"|\$`(?P<quoted>[^`]+)`\$"
    rf"|(?P<opening>\$\$?|\\\\?[(\[]|\\begin\{{(?:{_ENVIRONMENTS})\*?\}})"
    r"|(?P<stray>\\[)\]])"
    r"|(?P<definition>\\(?:(?:re)?newcommand|providecommand|DeclareMathOperator|DeclarePairedDelimiter|def)(?![a-z]))"
    r"|\\(?P<side>begin|end)\{(?P<environment>[A-Za-z*]+)\}(?:\[(?P<title>[^\]\n]{0,200})\])?"
    r"|[{:](?P<role>(?:prf:)?(?:eq|num)?(?:ref|label)|eq|cite[a-z:]{0,5}|math)[}:]`(?P<content>[^`\n]{1,2000})`"
    r"|\\(?P<command>(?:eq|auto|c|C)?ref|label|cite[pt]?)\{(?P<argument>[^{}\n]{1,200})\}"
    r"|\{\{<\s*include\s+(?P<include>[^\s>]+)\s*>\}\}"
    r"|(?P<code>(?<!`)`++|<(?:pre|code|script|style)\b|\{%-?\s*(?:highlight|comment)\b)"
    r"|\{:?\s?#(?P<label>[\w:.-]+)[^{}\n]{0,200}\}"
    r"|\[(?P<cited>-?@[^\]\n]{1,300})\]"
    rf"|(?<!\w)@(?P<reference>{_CROSS_REFERENCE}[\w-]*\w)"
    r"|\\(?P<escaped>[!-/:-@_`{-~])|(?P<entity>&#?\w{1,10};)|(?P<bar>\|)"
    r"|(?P<markup>!\[[^\]\n]{0,500}\]\([^)\n]{0,500}\)|\[(?=[^\[\]\n]{0,500}\]\()|\]\((?:[^()\n]|\([^()\n]{0,99}\)){0,500}\)"
    r"|\[\^\w+\]:?|\{%[^\n%]{0,500}%\}|\{[:.][^{}\n]{0,200}\}|\*+|(?<!\w)_+|_+(?!\w)"
    r"|</?(?:a|b|i|p|u|br|em|hr|li|ol|ul|td|th|tr|div|img|sub|sup|font|span|table|center|strong|figure|details|summary"
    r"|figcaption|blockquote|h[1-6])(?:\s[^<>]{0,1000})?/?>)"
)
_SINGLE_DOLLARS = re.compile(r"(?<![$\\])\$[^$\s][^$\n]{0,200}\$(?!\$)")
_AFTER_DISPLAY = re.compile(r"[ \t.,]*(?:<br\s*/?>|</\w+>|\{#[^}\n]*\}|\([\w:.-]+\))?[ \t]*$", re.MULTILINE)
_DISPLAY_LABEL = re.compile(
    r"[ \t]*\(([\w:.-]+)\)[ \t]*$|\s{0,9}(?:\{#([\w:.-]+)\}|:eqlabel:`([^`\n]+)`)", re.MULTILINE
)
_PRICE = re.compile(r"\d[\d,.]*+[kKMB]?(?:[^$\\=<>^_\n]*+(?:$|(?<=[\s(/–-])\$\d))", re.MULTILINE)
_OPTIONS = re.compile(r"(?:\s*:([\w-]+):[ \t]*([^\n]*))?")
_ESCAPES = re.compile(
    r"\\text\w*\{[^{}]*\}|(?P<row>\\{3,4})(?=\s)|\\\\(?![{}])|\\(?P<kept>[*_]|\\[{}])|&(?P<entity>lt|gt|amp);|(?P<comment>(?<!\S)%[^\n]*(?=\n))"
)


class MarkdownScanner:
    """Reads one file. In plain text, indentation and backticks mean nothing."""

    def __init__(self, builder: Builder, expander: Expander, text: Text, *, plain: bool) -> None:
        self._out, self._expander, self._text, self._plain = builder, expander, text, plain
        self._string = text.string
        self._position = 0
        self._line_start = 0  # after the margin and any bullet
        self._quotes = 0
        self._after_blank = True
        self._in_list = self._in_table = False
        self._heading: int | None = None  # index of the piece whose title is being read
        self._containers: list[tuple[str, BlockKind | None]] = []  # what closes each, and the block that it is
        self._dollars_are_display = bool(_SINGLE_DOLLARS.search(text.string))  # Jekyll writes all formulas in $$

    def scan(self) -> None:
        """Add the file's pieces."""
        if front := _FRONT_MATTER.match(self._string):
            self._front_matter(front)
        self._start_line()
        while match := _INLINE.search(self._string, self._position):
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
        for name, _, body in _FRONT_MACRO.findall(header.string):
            count = max(re.findall("#([1-9])", body), default="0")
            self._expander.expand(header.replaced(rf"\newcommand{{{name}}}[{count}]{{{body}}}"))
        for match in _INLINE.finditer(header.string):
            if match["definition"]:
                self._definition(match.start())
        self._position = front.end()

    def _start_line(self) -> None:
        """Read the markup that only the start of a line can hold."""
        string, out = self._string, self._out
        if self._after_blank and not (self._plain or self._in_list or self._containers):
            code = _INDENTED_CODE.match(string, self._position)
            if code and not _SINGLE_DOLLARS.search(code[0]):
                self._position = code.end()
        margin = _MARGIN.match(string, self._position)
        assert margin is not None
        self._quotes = margin[0].count(">")
        self._position = self._line_start = margin.end()
        self._in_table = string.startswith("|", self._position)
        line = _LINE.match(string, self._position)
        after_blank, self._after_blank = self._after_blank, bool(line and line["blank"] is not None)
        if after_blank and not self._after_blank and not margin[0]:
            self._in_list = False
        if line is None:
            underline = _UNDERLINE.match(string, self._position) if after_blank else None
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
        elif line["callout"]:
            self._in_list = True
            out.pause(token.locate())
            if line["caption"] or block_kind(line["callout"]) in ("theorem", "proof"):
                out.words(self._text.slice(*line.span("caption" if line["caption"] else "callout")))
                out.pause(token.locate())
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
            self._out.pieces[self._heading] = replace(heading, title=title_of(title).rstrip("# "))
            self._heading = None

    def _fence(self, token: Text, fence: str, info: Text) -> None:
        """A code block, a display, or the start or end of a MyST directive or a Quarto div."""
        directive = re.match(r"\{(?:prf:)?([\w-]+)\}\s*", info.string)
        name = directive[1] if directive else info.string
        opened = self._containers[-1][0] if self._containers else "none"
        if not name and (fence.startswith(opened) or fence[0] == opened[0] == ":"):
            self._close(token)
        elif name == "math":
            self._fenced_formula(self._skip_to_fence(token, fence))
        elif directive and (block_kind(name) or name in ("admonition", "tip", "important", "warning", "dropdown")):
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
        end = re.compile(rf"^[ \t>]*+{fence}{fence[0]}*[ \t]*$", re.MULTILINE).search(self._string, start)
        if end is None and "$" in self._string[start:]:
            raise InputError(token.locate(), "this code block is never closed", f"Add a line {fence} where it ends")
        self._position = end.end() if end else len(self._string)
        return self._text.slice(start, end.start() if end else self._position)

    def _fenced_formula(self, text: Text) -> None:
        position = 0
        while (option := _OPTIONS.match(text.string, position)) and option[1]:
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
        elif match["reference"]:
            out.add(Reference(token.locate(), match["reference"]))
        elif match["bar"] and self._in_table:
            out.pause(token.locate(), "cell")
        elif not match["markup"]:
            out.words(token.replaced(match["escaped"] or html.unescape(match[0])))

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
        if opening == "$" and _PRICE.match(string, start):
            self._out.words(token)
            return
        environment = None if opening in _DELIMITERS else opening[7:-1]
        closing = _DELIMITERS.get(opening, rf"\end{{{environment}}}")
        end, closed = formula_end(string, start, closing, opening)
        self._position = end + len(closing) * closed
        text = self._text.slice(start, end)
        display = closing not in ("$", r"\)", r"\\)")
        alone = not string[self._line_start : min(at, self._line_start + 80)].strip() and _AFTER_DISPLAY.match(
            string, self._position
        )
        if opening == "$$" and not (alone or self._dollars_are_display or "\n" in text.string):
            display = False
        if not closed:
            self._out.unclosed(self._mathematics(text), token, closing, display)
        elif opening == r"\[" and not (self._plain or alone) and re.fullmatch(r"[\w\s,.;:@-]*", text.string):
            self._out.words(text.replaced(f"[{text.string}]"))  # Markdown's escaped brackets
        else:
            if display and (label := _DISPLAY_LABEL.match(string, self._position)):
                self._position = label.end()
                self._out.add(Label(self._text.locate(*label.span()), label[label.lastindex or 0], of_formula=True))
            self._out.formula(self._mathematics(text), display, environment)

    def _mathematics(self, text: Text) -> Text:
        """A formula less the quote marks and escapes that belong to Markdown, with its macros expanded."""
        if self._quotes:
            text = text.substitute(re.compile(rf"\n(?:[ \t]*>){{1,{self._quotes}}}"), "\n")
        edits = [
            (*match.span(), r"\\" if match["row"] else match["kept"] or html.unescape(match[0] * bool(match["entity"])))
            for match in _ESCAPES.finditer(text.string)
            if match.lastgroup and not (match[0].startswith("\\\\{") and r"\\}" not in text.string)
        ]
        return self._expander.expand(text.edited(edits))
