"""The text of a lemma file: its indented hints, and formulas under its context lines."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import takewhile
from textwrap import dedent
from typing import TYPE_CHECKING, NamedTuple

from audit.claims import NOWHERE, Context
from audit.terms import Term, ops, rewrite

if TYPE_CHECKING:
    from audit.reading.meaning import Scope


class Hint(NamedTuple):
    """One line of a proof, with the lines indented below it."""

    text: str
    block: tuple[Hint, ...]


def read_hints(text: str) -> Iterator[Hint]:
    lines = [line for line in dedent(text).splitlines() if line.strip()]
    for position, line in enumerate(lines):
        if not line.startswith(" "):
            block = takewhile(lambda below: below.startswith(" "), lines[position + 1 :])
            yield Hint(line.strip(), tuple(read_hints("\n".join(block))))


@dataclass(frozen=True)
class Notation:
    """Context lines, in layers of which each may shadow the names of those before it."""

    layers: tuple[str, ...]

    def adding(self, lines: str) -> Notation:
        return Notation((*self.layers, lines))

    @cached_property
    def context(self) -> Context:
        return _scope(self.layers).context()

    def declaring(self, membership: str) -> tuple[Notation, Term, Term]:
        """With `x \\in S` added, and the terms x and S."""
        inner = self.adding(f"let {membership}")
        variable = inner.term(membership.partition(r"\in")[0])
        return inner, variable, inner.unfolded(inner.context.declared[variable].body)

    def term(self, latex: str) -> Term:
        """An expression, a relation or a property of a function, with every definition written out."""
        scope = _scope(self.layers)
        if " is " in latex:
            return scope.term(*scope.relations(latex))
        (statement,) = scope.parse(latex).statements
        return self.unfolded(
            ops.all_of(*map(scope.term, statement.links)) if statement.links else scope.term(statement.tree)
        )

    def unfolded(self, term: Term) -> Term:
        if not any("define " in layer for layer in self.layers):
            return term
        return rewrite(term, lambda part: self.unfolded(body) if (body := self.context.unfold(part)) else part)


@cache
def _scope(layers: tuple[str, ...]) -> Scope:
    from audit.reading.meaning import Scope

    scope = Scope(_scope(layers[:-1]) if len(layers) > 1 else None)
    for line in filter(str.strip, layers[-1].splitlines()):
        scope.add_line(line, NOWHERE)
    return scope
