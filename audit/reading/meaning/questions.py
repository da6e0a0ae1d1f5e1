"""What is raised when a formula has no meaning that we can be sure of."""

from audit.claims import Span
from audit.reading.patterns import regex
from audit.terms import ShapeError

_OPERAND = regex(r"(?:(?<=, but )|(?<= and ))((?:(?! and ).)+?)(?= is an? )")
_LONGEST = 30  # characters of a term in a message: a longer one is hard to find in the author's own spelling


class Question(Exception):
    """Why a formula is not understood, and what to type to settle it.

    `span` is set where the fault lies in a declaration or a hypothesis. `ill_shaped` says that every symbol is
    declared and the shapes do not fit, which no context line can mend.
    """

    def __init__(self, cause: str, fix: str = "", *, symbol: str | None = None, ill_shaped: bool = False) -> None:
        super().__init__(cause)
        self.cause, self.fix, self.symbol, self.ill_shaped = cause, fix, symbol, ill_shaped
        self.span: Span | None = None
        self.suggestion: str | None = None

    def suggesting(self, line: str) -> "Question":
        """With the context line that most likely settles it, which `init` may draft. `fix` becomes the other way."""
        self.fix, self.suggestion = f"Type `{line}`, or {self.fix}" if self.fix else f"Type `{line}`.", line
        return self

    def softened(self) -> "Question":
        """The same question, no longer as a refutation."""
        question = Question(self.cause, self.fix, symbol=self.symbol)
        question.span = self.span
        return question

    def __str__(self) -> str:
        return f"{self.cause}. {self.fix}" if self.fix else self.cause


class Circular(Question):
    """A definition needs its own shape."""


def misfit(error: ShapeError, *, ill_shaped: bool = False) -> Question:
    names = iter(("one part", "another"))
    cause = _OPERAND.sub(
        lambda term: f"`{term[0]}`" if len(term[0]) <= _LONGEST else next(names, "another"), str(error)
    )
    cause = cause.replace("? × ? ", "").replace(" of size ?", "")
    return Question(cause, "Correct the formula, or the `let` line of a symbol in it.", ill_shaped=ill_shaped)


def undeclared(name: str, line: str = "") -> Question:
    line = line or rf"let {name} \in \mathbb{{R}}"
    return Question(f"`{name}` is not declared", f"Say what it is, as in `{line}`.", symbol=name)


def unknown_notation(written: object, what: str = "is not notation that I know") -> Question:
    return Question(f"`{written}` {what}", f"Say what it means with `read {written} as …`, or `skip` the step.")
