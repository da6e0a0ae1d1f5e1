"""Join what is written as several signs and read as one: numbers, `\\arg\\max`, `: =`, runs of text."""

import re
from itertools import accumulate, islice

from audit.reading.formulas import symbols
from audit.reading.formulas.tokens import BARS, ENDS_OPERAND, NEEDS_OPERAND, NOTHING, Token
from audit.reading.formulas.typesetting import brace_depth, named
from audit.reading.patterns import regex

_DIGRAPHS = {pair: ("REL", pair) for pair in (":=", "=:", "+=", "-=")} | {
    "==": ("REL", "="),
    "::=": ("REL", ":="),
    "<<": ("REL", r"\ll"),
    ">>": ("REL", r"\gg"),
    "./": ("MUL", r"\oslash"),
    ".*": ("MUL", r"\odot"),
    r"\perp\perp": ("REL", r"\perp"),
    r"\mid\mid": ("BAR", r"\|"),
    r":\iff": ("LOGIC", r"\iff"),
    r"\exists!": ("QUANT", r"\exists"),
    **dict.fromkeys(("..", r"\dots.", r"\cdot\cdot", r"\dots\cdot"), ("DOTS", r"\dots")),
}
_WITH_PROBABILITY = regex(r"\b(?:with prob\w*|w\. ?p)\.? *$")
_BETWEEN_ROWS = {"ROW", "AMP", "GAP", "TAG", "NULL"}
_STARTS_OPERAND = {"NAME", "DIGIT", "OPEN", "FRACTION", "ACCENT", "FUNCTION", "OPERATOR"}
_RANGE = 6  # tokens of `\forall x \in S .`, which a full stop may end
_LABEL = regex(r"\((?:[a-z]|[ivx]+|\d+|\*+)\)")


def joined(tokens: list[Token]) -> list[Token]:
    result: list[Token] = []
    at = 0
    while at < len(tokens):
        token, before = tokens[at], result[-1] if result else NOTHING
        at += 1
        if token.kind in ("NAME", "LBRACE", "RBRACE"):
            result.append(token)
            continue
        if token.kind == "DIGIT" or (token.text == "." and _starts_decimal(tokens, at, before)):
            token, at = _number(tokens, at - 1)
        elif token.kind == "SCRIPT" and before.kind == "REL" and before.text != r"\perp":
            result[-1:], at = _with_script(before, tokens, at)
            continue
        elif token.kind in NEEDS_OPERAND and _repeats(token, result):
            continue
        elif token.kind in ("TEXT", "MUL", "STOP"):
            token = _in_context(token, result[-_RANGE:], tokens[at] if at < len(tokens) else NOTHING)
        if joint := _joint(before, token):
            result[-1] = Token(*joint, before.start, token.end)
        else:
            result.append(token)
    return result


def _repeats(sign: Token, before: list[Token]) -> bool:
    """Whether the sign that ended one row is written again at the start of the next."""
    new_row = False
    for token in islice(reversed(before), 8):
        if token.kind not in _BETWEEN_ROWS:
            return new_row and token.text == sign.text
        new_row |= token.kind == "ROW"
    return False


def _in_context(token: Token, earlier: list[Token], after: Token) -> Token:
    before = earlier[-1] if earlier else NOTHING
    if token.kind == "TEXT" and _is_function_word(token.text, after):
        return named(token.text.replace(" ", ""), token)
    if token.text == "*" and before.kind == "NAME" and _ends_name(before, token, after):
        return token.become("MARK")
    if token.text == "." and _is_dot(before, token, after) and all(other.kind != "QUANT" for other in earlier):
        return token.become("MUL", r"\cdot")
    return token


def _is_function_word(text: str, after: Token) -> bool:
    word = text.replace(" ", "")
    word = symbols.WORD_SYNONYMS.get(word, word)
    has_operand = after.kind not in ("", "ROW", "REL", "END", "RBRACE", "CLOSE")
    return has_operand and (word in symbols.FUNCTIONS or word in symbols.OPERATORS or word in ("arg", "Pr"))


def _ends_name(name: Token, star: Token, after: Token) -> bool:
    """Whether a star that is typed straight after a name, as in `θ*`, belongs to it."""
    in_unicode = name.end - name.start < len(name.text)
    return name.end == star.start and after.kind in ("", "CLOSE", "REL", "COMMA", *("BAR", "SIGN") * in_unicode)


def _is_dot(before: Token, stop: Token, after: Token) -> bool:
    """Whether a full stop is a placeholder, as in `f(.)`, or a product, as in `a.b`, and ends no sentence."""
    if before.kind in ("OPEN", "LBRACE") or (before.kind in BARS | {"COMMA"} and after.kind in BARS | {"CLOSE"}):
        return after.text != "."
    is_centred = stop.start - before.end == after.start - stop.end <= 1
    return is_centred and before.kind in ENDS_OPERAND - {"TEXT", "DOTS"} and after.kind in _STARTS_OPERAND


def _joint(before: Token, token: Token) -> tuple[str, str] | None:
    if before.kind == "TEXT":
        if token.kind == "TEXT":
            return "TEXT", (before.text + token.text).replace("  ", " ")
        if token.text in (r"\ge", ">") and _WITH_PROBABILITY.search(before.text):
            return "TEXT", f"{before.text.rstrip()} at least "
        return ("TEXT", before.text) if token.text == "." and before.text.endswith(". ") else None
    if before.kind == token.kind == "NUMBER" and len(token.text) == 3 and token.text.startswith("00"):
        return "NUMBER", before.text + token.text
    if before.text in (r"\arg", r"\lim", r"\mathrm{ess}") and token.text in (r"\max", r"\min", r"\sup", r"\inf"):
        return "OPERATOR", named(before.text.strip("\\}").removeprefix("mathrm{") + token.text[1:], token).text
    return _DIGRAPHS.get(before.text + token.text) if before.text and token.text and token.kind != "TEXT" else None


def _with_script(relation: Token, tokens: list[Token], at: int) -> tuple[list[Token], int]:
    """The relation with the script whose group starts at `at`, and the position after that.

    A label such as (a) is a reason. Any other script makes it another relation, unless it only names what is hidden.
    """
    depths = accumulate(brace_depth(tokens[i]) for i in range(at, len(tokens)))
    end = next(i for i, depth in enumerate(depths, at + 1) if not depth)
    script = "".join(part.text for part in tokens[at + 1 : end - 1])
    whole = Token("REL", relation.text, relation.start, tokens[end - 1].end)
    if _LABEL.fullmatch(script) and script != "(d)":  # which may say "in distribution"
        return [whole.become("NOTE", script), whole], end
    plain = relation.text in (r"\lesssim", r"\gtrsim", r"\asymp", r"\sim", r"\to")
    return [whole if plain else whole.become("REL", f"{relation.text}{tokens[at - 1].text}{{{script}}}")], end


def _starts_decimal(tokens: list[Token], at: int, before: Token) -> bool:
    return before.text not in (".", r"\dots") and _spelling(tokens, at, 1).isdecimal()


def _spelling(tokens: list[Token], at: int, count: int) -> str:
    """The texts of up to `count` tokens from `at`, as long as each touches the one before it."""
    text = ""
    for before, token in zip(tokens[at - 1 : at + count - 1], tokens[at : at + count], strict=False):
        if before.end < token.start or len(token.text) != 1 or token.kind in ("TAG", "NOTE", "TEXT"):
            break
        text += token.text
    return text


def _number(tokens: list[Token], at: int) -> tuple[Token, int]:
    """The number that starts at `at`, and the position after it. `2e-1` is not one, since it may be 2e - 1."""
    first, text, at = tokens[at], tokens[at].text, at + 1
    if at == len(tokens) or tokens[at].text not in "0123456789.,e":
        return first.become("NUMBER"), at
    while True:
        ahead = _spelling(tokens, at, 5)
        more = re.match(r"\d+" if "." in text else r"\.?\d+|,0\d\d(?!\d)", ahead)
        if more is None:
            break
        text, at = text + more[0].lstrip(","), at + more.end()
    if (text == "1" or "." in text) and (exponent := re.match(r"e-\d\d?(?!\d)", ahead)):
        text, at = text + exponent[0], at + exponent.end()
    return Token("NUMBER", text, first.start, tokens[at - 1].end), at
