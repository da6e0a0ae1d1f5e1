"""What TeX would print: commands take their arguments, decoration goes, and each name becomes one token.

Braces that remain enclose an argument (of a script, a fraction, a root); all others print nothing and are dropped.
"""

import re

from audit.reading.formulas import symbols
from audit.reading.formulas.tokens import MAX_DEPTH, NOTHING, Token, too_deep

_DEFINITION_MARKS = {r"\Delta", r"\triangle", r"\vartriangle", "."}
_TABLE_OPTIONS = {"array", "subarray", "alignat", "alignedat", "IEEEeqnarray", "tabular", "adjustbox"}
_WORDS = {*symbols.OPERATORS, *symbols.FUNCTIONS, *symbols.WORD_SYNONYMS, "arg"}
_ACTIVE = {"{", "}", "SCRIPT", "COMMAND", "BEGIN"}  # all other tokens print as they are
_ARROWS = {r"\xrightarrow": r"\to", r"\xlongrightarrow": r"\to", r"\xleftarrow": r"\gets", r"\xlongequal": "="}
_ARROWS |= {r"\xRightarrow": r"\implies", r"\xLeftrightarrow": r"\iff"}
_INFIX = {r"\over": r"\frac", r"\choose": r"\binom"}


def typeset(tokens: list[Token]) -> tuple[list[Token], list[list[Token]]]:
    """The formula, and each relation that a brace states of a part of it."""
    typesetter = _Typesetter(tokens)
    return typesetter.run(None), typesetter.braced


def named(word: str, at: Token) -> Token:
    """The token for an upright word: a known function or operator, or else a name."""
    word = symbols.WORD_SYNONYMS.get(word, word)
    if word in symbols.OPERATORS or word in symbols.FUNCTIONS or word == "arg":
        return at.become("FUNCTION" if word in symbols.FUNCTIONS else "OPERATOR", "\\" + word)
    if word in symbols.SENTENCE_WORDS:
        return at.become("TEXT", f" {symbols.SENTENCE_WORDS[word]} ")
    if word in ("Pr", "Prob"):
        return at.become("NAME", r"\mathbb{P}")
    return at.become("NAME", word if word in ("d", "e") else rf"\mathrm{{{word}}}")


def _enclosed(tokens: list[Token], at: Token) -> list[Token]:
    first, last = (tokens[0], tokens[-1]) if tokens else (at, at)
    return [first.become("LBRACE", "{"), *tokens, Token("RBRACE", "}", last.start, max(last.end, at.end))]


class _Typesetter:
    def __init__(self, tokens: list[Token]) -> None:
        self.pending = tokens[::-1]
        self.last = NOTHING
        self.depth = 0
        self.braced: list[list[Token]] = []

    def take(self) -> Token:
        self.last = self.pending.pop()
        return self.last

    def next_is(self, text: str) -> bool:
        return bool(self.pending) and self.pending[-1].text == text

    def run(self, opener: Token | None, closer: str = "}") -> list[Token]:
        """Everything up to the `closer` of `opener`, or to the end."""
        result: list[Token] = []
        while self.pending:
            token = self.last = self.pending.pop()
            if opener and token.text == closer:
                return result
            if token.kind not in _ACTIVE:
                result.append(token)
                continue
            if token.text in symbols.FONT_SWITCHES:
                styled = _in_font(symbols.FONT_SWITCHES[token.text], self.nested(opener, closer), token)
                return result + (styled if opener else self.widened(token, styled))
            if token.text in _INFIX:
                below = _enclosed(self.nested(opener, closer), self.last)
                return [token.become("FRACTION", _INFIX[token.text]), *_enclosed(result, token), *below]
            if token.kind == "{" and result and result[-1].kind == "FUNCTION":
                argument = self.nested(token)
                compound = any(part.kind in ("SIGN", "MUL") for part in argument) and argument[0].kind != "OPEN"
                result += _enclosed(argument, self.last) if compound else self.widened(token, argument)
            else:
                result += self.unit(token)
        if opener:
            raise opener.error(f"this `{opener.text}` is never closed; add `{closer}`")
        return result

    def nested(self, opener: Token | None, closer: str = "}") -> list[Token]:
        self.descend()
        result = self.run(opener, closer)
        self.depth -= 1
        return result

    def descend(self) -> None:
        self.depth += 1
        if self.depth > 2 * MAX_DEPTH:
            raise too_deep(self.last.start, self.last.end)

    def argument(self, command: Token) -> list[Token]:
        if not self.pending or self.pending[-1].kind == "}":
            raise command.error(f"`{command.text}` lacks its argument")
        self.descend()
        result = self.unit(self.take())
        self.depth -= 1
        return result

    def enclosed_argument(self, command: Token) -> list[Token]:
        return _enclosed(self.argument(command), self.last)

    def parenthesised(self) -> list[Token]:
        """`x^(k+1)`, as plain text has it: the script runs to the matching parenthesis."""
        tokens: list[Token] = []
        self.descend()
        unclosed = 0
        while self.pending and (unclosed or not tokens):
            unit = self.unit(self.take())
            unclosed += sum({"(": 1, ")": -1}.get(token.text, 0) for token in unit)
            tokens += unit
        self.depth -= 1
        return _enclosed(tokens, self.last)

    def optional(self) -> list[Token]:
        return self.nested(self.take(), "]") if self.next_is("[") else []

    def unit(self, token: Token) -> list[Token]:
        match token.kind:
            case "{":
                return self.widened(token, self.nested(token))
            case "}":
                raise token.error("this `}` closes nothing; remove it, or add `{`")
            case "SCRIPT":
                script = self.enclosed_argument(token) if not self.next_is("(") else self.parenthesised()
                return [token, *script] if len(script) > 2 else []
            case "COMMAND":
                return self.command(token)
            case "BEGIN":
                if token.text in _TABLE_OPTIONS and self.next_is("{"):
                    self.skip_argument(token)
        return [token]

    def skip_argument(self, command: Token) -> None:
        depth = 0
        while self.pending:
            depth += {"{": 1, "}": -1}.get(self.take().kind, 0)
            if depth <= 0:
                return
        raise command.error(f"`{command.text}` lacks its argument")

    def command(self, token: Token) -> list[Token]:
        text = token.text
        if text in symbols.SIZES:
            return self.sized(token)
        if text in symbols.FONTS:
            return self.widened(token, _in_font(text, self.argument(token), self.span(token)))
        if text in symbols.ACCENTS:
            if self.next_is("(") or self.next_is(r"\left"):
                return [token.become("ACCENT")]
            return self.widened(token, _accented(self.argument(token), self.span(token)))
        if text in (r"\frac", r"\binom"):
            return [token.become("FRACTION"), *self.enclosed_argument(token), *self.enclosed_argument(token)]
        if text == r"\sqrt":
            if degree := self.optional():
                return [token.become("FRACTION", r"\root"), *_enclosed(degree, token), *self.enclosed_argument(token)]
            return [token.become("ACCENT"), *([] if self.next_is("(") else self.enclosed_argument(token))]
        if text in symbols.FENCES and (text in (r"\norm", r"\abs") or self.next_is("{") or self.next_is("[")):
            opener, closer = symbols.FENCES[text]
            self.optional()
            return [token.become("OPEN", opener), *self.argument(token), self.last.become("CLOSE", closer)]
        if text[1:] in _WORDS:
            return [named(text[1:], token)]
        return self.widened(token, self.decoration(token))

    def decoration(self, token: Token) -> list[Token]:
        text = token.text
        if text in symbols.HIDDEN:
            self.optional()
            self.skip_argument(token)
            return []
        if text in (r"\multicolumn", r"\sideset"):
            self.skip_argument(token)
            self.skip_argument(token)
            return []
        if text == r"\eqno":
            return [token.become("TAG", "".join(part.text for part in self.rest_of_row()).strip("{()}"))]
        if text in (r"\pmatrix", r"\matrix", r"\cases"):
            return [token.become("BEGIN", text[1:]), *self.argument(token), self.last.become("END", text[1:])]
        if text in symbols.TRANSPARENT:
            if text in (r"\smash", r"\bbox"):
                self.optional()
            return self.argument(token)
        if text in (r"\underbrace", r"\overbrace", r"\underbracket", r"\overbracket"):
            return self.brace(token)
        if text in (r"\overset", r"\underset"):
            return self.stacked(token)
        if text in _ARROWS:
            self.optional()
            self.skip_argument(token)
            return [token.become(symbols.KINDS[_ARROWS[text]], _ARROWS[text])]
        if text == r"\substack":
            return [part.become("COMMA", ",") if part.kind == "ROW" else part for part in self.argument(token)]
        if text == r"\not" and self.pending and self.pending[-1].kind == "REL":
            negated = self.take().text
            return [self.span(token).become("REL", {"=": r"\ne", r"\in": r"\notin"}.get(negated, text + negated))]
        if text == r"\pmod":
            return [token.become("ADD", r"\bmod"), *self.argument(token)]
        if text == r"\atop":
            return [token.become("SEP", ":")]
        return [token.become("NAME"), *([] if text in symbols.LETTERS else self.groups(token))]

    def brace(self, token: Token) -> list[Token]:
        body = self.argument(token)
        if self.next_is("_" if "under" in token.text else "^"):
            script = self.take()
            if any(part.kind == "REL" or part.text == ":" for part in self.pending[-2:]):
                self.braced.append(body + self.argument(script))
            else:
                self.skip_argument(script)
        return body

    def rest_of_row(self) -> list[Token]:
        tokens = []
        while self.pending and self.pending[-1].kind not in ("ROW", "END"):
            tokens.append(self.take())
        return tokens

    def groups(self, command: Token) -> list[Token]:
        """The groups after a macro whose definition we have not seen, as a list of arguments."""
        tokens: list[Token] = []
        while self.next_is("{"):
            if argument := self.argument(command):
                tokens += [argument[0].become(*(("COMMA", ",") if tokens else ("OPEN", "("))), *argument]
        return [*tokens, self.last.become("CLOSE", ")")] if tokens else []

    def span(self, first: Token) -> Token:
        return Token(first.kind, first.text, first.start, max(first.end, self.last.end))

    def widened(self, opener: Token, tokens: list[Token]) -> list[Token]:
        """Stretch `tokens` over the markup that was dropped around them, so that a quoted span is balanced."""
        if tokens:
            tokens[0] = Token(tokens[0].kind, tokens[0].text, opener.start, tokens[0].end)
            tokens[-1] = self.span(tokens[-1])
        return tokens

    def sized(self, size: Token) -> list[Token]:
        """The delimiter after `\\left`, `\\bigr` or the like, which may tell on which side a bar stands."""
        delimiter = self.argument(size)
        if len(delimiter) != 1:
            return delimiter
        token = self.span(size).become(delimiter[0].kind, delimiter[0].text)
        if token.text == ".":
            return [token.become("NULL", "")] if "right" in size.text else []
        if token.text in ("<", ">"):
            return [token.become("OPEN", r"\langle") if token.text == "<" else token.become("CLOSE", r"\rangle")]
        if size.text in (r"\left", r"\right") and token.kind in ("OPEN", "CLOSE") and token.text in "[]":
            return [token.become("OPEN" if size.text == r"\left" else "CLOSE")]
        return [token]

    def stacked(self, token: Token) -> list[Token]:
        """`\\overset{note}{base}`: a reason over a relation, limits under an operator, or an accent."""
        note, base = self.argument(token), self.argument(token)
        words = "".join(part.text for part in note).strip()
        if len(base) == 1 and base[0].kind in ("REL", "LOGIC"):
            defines = base[0].text == "=" and (words in _DEFINITION_MARKS or bool(re.search(r"\bde?f\.?\}*$", words)))
            relation = self.span(token).become(base[0].kind, ":=" if defines else base[0].text)
            in_law = base[0].text == "=" and words in ("d", "D", r"\mathcal{D}", r"\mathcal{L}", "?")
            return [
                token.become("NOTE", words),
                relation.become("REL", rf"\overset{{{words}}}{{=}}") if in_law else relation,
            ]
        if token.text == r"\overset" and words in (r"\sim", r"\wedge", "-", r"\circ"):
            accent = {r"\sim": r"\tilde", r"\wedge": r"\hat", "-": r"\bar", r"\circ": r"\mathring"}[words]
            return _accented(base, self.span(token).become("ACCENT", accent))
        return [*base, token.become("SCRIPT", "^" if token.text == r"\overset" else "_"), *_enclosed(note, self.last)]


def _in_font(font: str, tokens: list[Token], at: Token) -> list[Token]:
    """Upright letters run together into a word; in other fonts each letter is its own name."""
    size = next((i for i, t in enumerate(tokens) if not _is_word_part(t, i)), len(tokens))
    while size and tokens[size - 1].kind in ("SIGN", "STOP"):
        size -= 1
    word = "".join(token.text.removeprefix(r"\mathrm{").strip("\\}") for token in tokens[:size])
    if size and (font == r"\mathrm" or len(word) > 2 or word in ("tr", "Tr", "Pr", "KL")):
        return [named(word, at if size == len(tokens) else tokens[0]), *tokens[size:]]
    if font == r"\mathrm":
        return tokens
    result, depth = [], 0
    for token in tokens:
        depth += brace_depth(token)
        styled = not depth and (token.kind == "NAME" or (token.kind == "DIGIT" and len(tokens) == 1))
        result.append(
            (at if len(tokens) == 1 else token).become("NAME", _styled(font, token.text)) if styled else token
        )
    return result


def _is_word_part(token: Token, position: int) -> bool:
    if token.kind in ("OPERATOR", "FUNCTION") or token.text.startswith(r"\mathrm{"):
        return True
    return (token.text.isalpha() and token.text.isascii()) or (position > 0 and token.text in (*"-.0123456789", r"\_"))


def _styled(font: str, name: str) -> str:
    """Accents go outside fonts, so that both orders of writing give one name."""
    accent, brace, rest = name.partition("{")
    if brace and accent in symbols.ACCENTS:
        return f"{accent}{{{_styled(font, rest[:-1])}}}"
    if font == r"\mathbb" and accent == r"\mathbf":  # double strokes are bold already
        return font + brace + rest
    return name if accent == font else f"{font}{{{name}}}"


def _accented(tokens: list[Token], accent: Token) -> list[Token]:
    """An accent over a name, with or without its scripts, belongs to the name."""
    if len(tokens) == 1 and tokens[0].kind == "TEXT":
        tokens = [named(tokens[0].text.strip(), tokens[0])]
    depth, one_name = 0, bool(tokens) and tokens[0].kind == "NAME"
    for token in tokens[1:]:
        depth += brace_depth(token)
        one_name &= depth > 0 or token.kind in ("RBRACE", "SCRIPT", "MARK")
    if one_name:
        return [accent.become("NAME", f"{accent.text}{{{tokens[0].text}}}"), *tokens[1:]]
    return [accent.become("ACCENT"), *_enclosed(tokens, accent)]


def brace_depth(token: Token) -> int:
    return {"LBRACE": 1, "RBRACE": -1}.get(token.kind, 0)
