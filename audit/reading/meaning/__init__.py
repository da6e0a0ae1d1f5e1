"""What formulas mean: typed terms from syntax trees and the names in scope, and the language of context lines."""

from audit.claims import Claim, Span
from audit.reading.meaning.judging import Reading
from audit.reading.meaning.questions import Question
from audit.reading.meaning.scopes import Scope

__all__ = ["Question", "Reading", "Scope", "read_claims", "read_context"]


def read_context(context_text: str) -> Scope:
    """The scope of some context lines, one to a line. Raises the first `Question` that they leave open."""
    scope = Scope()
    numbered = list(enumerate(context_text.splitlines(), 1))
    for number, line in sorted(numbered, key=lambda pair: pair[1].split()[:1] != ["read"]):
        scope.add_line(line, Span("<context>", number, number))
    for problem in scope.problems():
        raise problem
    return scope


def read_claims(context_text: str, latex: str) -> list[Claim]:
    """One claim for each link of a formula, under the context lines. Raises `Question`."""
    scope = read_context(context_text)
    return [scope.judge(link).claim(str(i), latex=link.latex) for i, link in enumerate(scope.relations(latex), 1)]
