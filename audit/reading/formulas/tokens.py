"""Tokens, the kinds that the passes over them share, and errors that point at one."""

MAX_CHARACTERS = 100_000
MAX_DEPTH = 64

BARS = {"BAR", "OPEN_BAR", "CLOSE_BAR"}
ENDS_OPERAND = {"CLOSE", "RBRACE", "END", "NAME", "NUMBER", "TEXT", "DOTS", "MARK", "POSTFIX", "BLANK"}
NEEDS_OPERAND = {"REL", "SIGN", "ADD", "MUL", "LOGIC", "QUANT"}
SEPARATORS = {"COMMA", "SEP", "LOGIC", "QUANT", "AMP", "ROW"}
BREAKS = {"ROW", "AMP", "GAP", "COMMA", "STOP", "WORDS", "LOGIC", "QUANT"}  # where a display may be cut


class FormulaError(Exception):
    """A formula that is not mathematics as we know it; `start` and `end` span the token at fault."""

    def __init__(self, message: str, start: int = 0, end: int = 0) -> None:
        super().__init__(message)
        self.message, self.start, self.end = message, start, end


class Token:
    __slots__ = ("end", "kind", "start", "text")

    def __init__(self, kind: str, text: str, start: int, end: int) -> None:
        self.kind, self.text, self.start, self.end = kind, text, start, end

    @property
    def last(self) -> "Token":
        """Itself; for a bracket with its content, the closing one."""
        return self

    def become(self, kind: str, text: str | None = None) -> "Token":
        return Token(kind, self.text if text is None else text, self.start, self.end)

    @property
    def spelling(self) -> str:
        return rf"\{self.kind.lower()}{{{self.text}}}" if self.kind in ("BEGIN", "END") else self.text

    def error(self, message: str) -> FormulaError:
        return FormulaError(message, self.start, self.end)


NOTHING = Token("", "", 0, 0)  # stands before the first token and after the last


def has_relation(items: list[Token]) -> bool:
    return any(item.kind == "REL" for item in items)


def too_deep(start: int, end: int) -> FormulaError:
    return FormulaError(f"the formula is nested more than {MAX_DEPTH} levels deep; name a part of it", start, end)
