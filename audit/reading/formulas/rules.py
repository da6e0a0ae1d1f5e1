"""`read X as Y`: notation, replaced token by token."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from audit.reading.formulas import symbols
from audit.reading.formulas.scanning import tokenise
from audit.reading.formulas.tokens import MAX_CHARACTERS, FormulaError, Token

Arguments = dict[str, list[Token]]
_DEPTH = {"{": 1, "OPEN": 1, "OPEN_BAR": 1, "}": -1, "CLOSE": -1, "CLOSE_BAR": -1}


@dataclass(eq=False)
class Rule:
    """Tokens that stand for other tokens; `#1` to `#9` match any balanced run."""

    pattern: list[Token]
    replacement: list[Token]
    grouped: bool = False
    used: bool = False

    @classmethod
    def of(cls, pattern: str, replacement: str, *, grouped: bool = False) -> "Rule":
        """With `grouped`, a replacement such as `a+b` stays one operand, as notation should and an erratum need not."""
        tokens = _unbraced(tokenise(pattern))
        grouped = grouped and not any(t.text[1:] in symbols.OPERATORS or t.kind in ("REL", "MUL") for t in tokens[:1])
        rule = cls(tokens, tokenise(replacement), grouped)
        if not rule.pattern or rule.pattern[0].kind == "PARAMETER":
            raise FormulaError("the notation to read must begin with a symbol, as in `read f(#1) as #1^2`")
        known = {token.text for token in rule.pattern}
        for token in rule.replacement:
            if token.kind == "PARAMETER" and token.text not in known:
                raise token.error(f"`{token.text}` does not occur before `as`")
        return rule

    def match(self, tokens: list[Token], at: int) -> tuple[int, Arguments] | None:
        arguments: Arguments = {}
        for i, wanted in enumerate(self.pattern):
            if wanted.kind == "PARAMETER":
                following = self.pattern[i + 1].text if i + 1 < len(self.pattern) else None
                end = _argument_end(tokens, at, following)
                if end is None:
                    return None
                arguments[wanted.text], at = tokens[at:end], end
                continue
            while i and at < len(tokens) and tokens[at].text in symbols.SIZES:
                at += 1
            if at == len(tokens) or tokens[at].text != wanted.text:
                return None
            at += 1
        return None if self._adds_subscript and _has_subscript(tokens, at) else (at, arguments)

    @cached_property
    def _adds_subscript(self) -> bool:
        """As `read \\log as \\log_2` does, which leaves `\\log_3` alone."""
        texts = [token.text for token in self.pattern] + ["_"]
        return [token.text for token in self.replacement[: len(texts)]] == texts

    def expand(self, arguments: Arguments, start: int, end: int) -> list[Token]:
        result: list[Token] = []
        for token in self.replacement:
            if token.kind == "PARAMETER":
                result += _braced(_protected(arguments[token.text]))
            else:
                result.append(token)
        if self.grouped and result:
            result = _protected(result)
        return [Token(token.kind, token.text, start, end) for token in result]


def rewrite(tokens: list[Token], rules: Sequence[Rule]) -> list[Token]:
    """Apply each rule once at every place, later rules first; what a rule wrote is read by the earlier ones."""
    for rule in reversed(rules):
        if any(token.text == rule.pattern[0].text for token in tokens):
            tokens = _apply(rule, _unbraced(tokens))
    return tokens


def _apply(rule: Rule, tokens: list[Token]) -> list[Token]:
    result: list[Token] = []
    at = 0
    while at < len(tokens):
        found = rule.match(tokens, at)
        if found is None or _is_decorated(result):
            result.append(tokens[at])
            at += 1
            continue
        end, arguments = found
        arguments = {name: _apply(rule, argument) for name, argument in arguments.items()}
        written = rule.expand(arguments, tokens[at].start, tokens[end - 1].end)
        result += _braced(written) if result and result[-1].kind == "SCRIPT" else written
        rule.used, at = True, end
        if len(result) > MAX_CHARACTERS:
            raise tokens[end - 1].error("the `read` lines make this formula too long; shorten them")
    return result


def _has_subscript(tokens: list[Token], end: int) -> bool:
    """Whether one follows, or is implied by the spelling `\\ln`."""
    last = tokens[end - 1]
    is_ln = last.text == r"\log" and last.end - last.start == len(r"\ln")
    return is_ln or any(token.text == "_" for token in tokens[end : end + 1])


def _is_decorated(before: list[Token]) -> bool:
    """Whether the next token is part of another name: a rule about `x` leaves `\\hat x` and `\\mathrm{exp}` alone."""
    at = len(before) - 1
    while at >= 0 and before[at].kind == "NAME":
        at -= 1
    at = at - 1 if at >= 0 and before[at].kind == "{" else len(before) - 1
    return at >= 0 and before[at].text in symbols.ACCENTS | symbols.FONTS


def _argument_end(tokens: list[Token], at: int, following: str | None) -> int | None:
    depth = 0
    for i in range(at, len(tokens)):
        if i > at and not depth and (following is None or tokens[i].text == following):
            return i - (tokens[i - 1].text in symbols.SIZES)
        depth += _DEPTH.get(tokens[i].kind, 0)
        if depth < 0:
            return None
    return len(tokens) if following is None and at < len(tokens) else None


def _braced(tokens: list[Token]) -> list[Token]:
    return [tokens[0].become("{", "{"), *tokens, tokens[-1].become("}", "}")] if tokens else []


def _protected(tokens: list[Token]) -> list[Token]:
    """Keep the tokens one operand: `#1^2` at `a+b` is `(a+b)^2`, and `2#1` at `3` is not 23."""
    if tokens[0].kind == "{" and _argument_end(tokens, 0, None) == len(tokens) > 2:
        tokens = tokens[1:-1]
    outer, depth = [], 0
    for before, token in zip([None, *tokens], tokens, strict=False):
        attached = before and (before.kind == "SCRIPT" or before.text in symbols.ACCENTS | symbols.FONTS)
        if not depth and not attached and token.kind not in ("SCRIPT", "{", "MARK") and token.text not in symbols.SIZES:
            outer.append(token.kind)
        depth += _DEPTH.get(token.kind, 0)
    if (len(outer) > 1 or outer == ["DIGIT"]) and not {"REL", "COMMA", "SEP"} & set(outer):
        return [tokens[0].become("OPEN", "("), *tokens, tokens[-1].become("CLOSE", ")")]
    return tokens


def _unbraced(tokens: list[Token]) -> list[Token]:
    """Drop the braces around single tokens, and write words alike, so that `x_{t}` matches `x_t`."""
    result: list[Token] = []
    for token in tokens:
        if token.kind == "TEXT" and token.text.isalpha() and token.text.isascii():
            result += [token.become("COMMAND", r"\mathrm"), token.become("{", "{")]
            result += [token.become("NAME", letter) for letter in token.text]
            token = token.become("}", "}")
        if (
            token.kind == "}"
            and len(result) > 1
            and result[-2].kind == "{"
            and result[-1].kind not in ("PARAMETER", "{")
        ):
            result[-2:] = [Token(result[-1].kind, result[-1].text, result[-2].start, token.end)]
        else:
            result.append(token)
    return result
