"""What the symbols of a claim mean, and what is assumed of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Literal, NamedTuple

from audit.claims.positions import NOWHERE, Span
from audit.terms import INTEGER, Term, definedness, operators_in, ops, substitute, subterms


class Variable(NamedTuple):
    """A symbol that runs over a set, which may mention the variables before it."""

    symbol: Term
    domain: Term


def for_all(variables: Iterable[Variable], formula: Term) -> Term:
    for variable in reversed(list(variables)):
        formula = ops.forall(*variable, formula)
    return formula


def symbols_of(*terms: Term) -> set[Term]:
    """The free symbols, with those that give their sizes."""
    found = {symbol for term in terms for symbol in term.free}
    return found | {size for symbol in found for dimension in symbol.type.dimensions() for size in dimension.free}


@cache
def _averaged_symbols(term: Term) -> set[Term]:
    return {symbol for part in subterms(term) if part.op in ops.AVERAGES for symbol in part.free}


def _outside_averages(term: Term) -> Iterator[Term]:
    if term.op not in (ops.probability, ops.expectation):
        yield term
        for operand in term.args:
            yield from _outside_averages(operand)


def _symbols_outside_averages(term: Term) -> frozenset[Term]:
    return frozenset(part for part in _outside_averages(term) if part.is_symbol)


@dataclass(frozen=True)
class Declaration:
    """One symbol. With parameters it is a family or a function, and `body` holds for each value of them.

    The body of a free symbol is the set that it lies in; of a defined one, its value; of a random one, its law.
    A recursion is one definition by cases: x_t = if_else(t = 0, w, x_{t-1} - g_{t-1}).
    """

    symbol: Term
    kind: Literal["free", "defined", "random"]
    body: Term
    parameters: tuple[Variable, ...] = ()
    # A random symbol's law holds given the past. A free one may depend on the draws of smaller index.
    adaptive: bool = False
    guessed: bool = False  # drafted by `init` and not yet confirmed
    span: Span = field(default=NOWHERE, compare=False)

    def body_at(self, *arguments: Term) -> Term:
        return substitute(self.body, self._bind(arguments))

    def in_range(self, *arguments: Term) -> Term:
        """The formula "the symbol is declared at these arguments"."""
        values = self._bind(arguments)
        return ops.all_of(*(ops.membership(values[p.symbol], substitute(p.domain, values)) for p in self.parameters))

    def _bind(self, arguments: tuple[Term, ...]) -> dict[Term, Term]:
        return {p.symbol: argument for p, argument in zip(self.parameters, arguments, strict=True)}

    @cached_property
    def mentions(self) -> frozenset[Term]:
        """The symbols that this declaration is written in."""
        found = symbols_of(self.body, *(p.domain for p in self.parameters), *self.symbol.type.dimensions())
        return frozenset(found - {p.symbol for p in self.parameters})


@dataclass(frozen=True)
class Hypothesis:
    """A formula in declared symbols alone: any index is quantified inside it."""

    formula: Term
    guessed: bool = False
    span: Span = field(default=NOWHERE, compare=False)


_TOKENS: dict[object, object] = {}


@dataclass(frozen=True, eq=False)
class Context:
    """Declarations, hypotheses, and the limits in which orders of growth are meant."""

    declarations: tuple[Declaration, ...] = ()
    hypotheses: tuple[Hypothesis, ...] = ()
    limits: tuple[tuple[Term, Term], ...] = ()  # a symbol, and ops.INFINITY or the number that it tends to

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Context) and self._token is other._token

    def __hash__(self) -> int:
        return hash(self._token)

    def __reduce__(self) -> tuple[object, ...]:
        return Context, (self.declarations, self.hypotheses, self.limits)  # a token holds in one process only

    @cached_property
    def _token(self) -> object:
        """One object for all equal contexts, since the engines look much up by context."""
        return _TOKENS.setdefault((self.declarations, self.hypotheses, self.limits), object())

    @cached_property
    def declared(self) -> dict[Term, Declaration]:
        return {declaration.symbol: declaration for declaration in self.declarations}

    def declaration_of(self, use: Term) -> Declaration | None:
        """The declaration of `x`, or of the family in `x_t`. A family without its index has none."""
        found = self.declared.get(use.args[0] if use.op is ops.apply else use)
        return found if found and len(found.parameters) == len(use.args[1:]) else None

    def unfold(self, use: Term) -> Term | None:
        """What a defined symbol, at its arguments if it takes any, stands for."""
        if use.op is ops.apply and (function := self.unfold(use.args[0]) or use.args[0]).op is ops.mapsto:
            return None if self._captures(function.args[2], function.args[:1], use) else function.at(use.args[1])
        found = self.declaration_of(use)
        if (
            not found
            or found.kind != "defined"
            or self._captures(found.body, [p.symbol for p in found.parameters], use)
        ):
            return None
        return found.body_at(*use.args[1:])

    def _captures(self, body: Term, parameters: Sequence[Term], use: Term) -> bool:
        """With L(c) = E[(X - c)²], L(X) is not E[(X - X)²]: a random argument must not be put under an average."""
        averaged = _averaged_symbols(body)
        return any(p in averaged and self.is_random(x) for p, x in zip(parameters, use.args[1:], strict=True))

    def defined_when(self, use: Term) -> tuple[Term, ...] | None:
        """`is_defined(use)` spelt out one level, for a declared symbol or an application; None if it cannot be."""
        if found := self.declaration_of(use):
            body = definedness(found.body_at(*use.args[1:])) if found.kind != "free" else ()
            return (*ops.conjuncts(found.in_range(*use.args[1:])), *body)
        if use.op is not ops.apply:
            return None
        function, argument = self.unfold(use.args[0]) or use.args[0], use.args[1]
        if function.op is ops.mapsto:
            return (ops.membership(argument, function.args[1]), *definedness(function.at(argument)))
        if (found := self.declaration_of(function)) and found.body.op is ops.functions:
            return tuple(ops.conjuncts(ops.membership(argument, found.body_at(*function.args[1:]).args[0])))
        return None

    def reach(self, symbols: Iterable[Term]) -> set[Term]:
        """The symbols, and all that their declarations mention, and so on."""
        found, stack = set[Term](), list(symbols)
        while stack:
            if (symbol := stack.pop()) not in found:
                found.add(symbol)
                stack += self.declared[symbol].mentions if symbol in self.declared else ()
        return found

    def is_recursive(self, symbol: Term) -> bool:
        return symbol in self._recursive_symbols

    @cached_property
    def _recursive_symbols(self) -> set[Term]:
        return {symbol for symbol, d in self.declared.items() if symbol in self.reach(d.mentions)}

    def is_random(self, term: Term) -> bool:
        """Whether the term mentions a draw, or something that may depend on one."""
        return not self._random_symbols.isdisjoint(term.free)

    @cached_property
    def _random_symbols(self) -> set[Term]:
        """Draws, what adapts to them, what is declared in terms of those, and what an equation ties to them."""
        found = {d.symbol for d in self.declarations if d.kind == "random" or d.adaptive}
        sources = [(d.symbol, d.mentions) for d in self.declarations]
        stated = (h.formula for h in self.hypotheses if ops.eq in operators_in(h.formula))
        equations = (part for formula in stated for part in _outside_averages(formula) if part.op is ops.eq)
        sources += [tie for equation in equations for tie in self._ties(equation)]
        while more := {symbol for symbol, mentions in sources if symbol not in found and mentions & found}:
            found |= more
        return found

    def _ties(self, equation: Term) -> Iterator[tuple[Term, frozenset[Term]]]:
        """Each symbol that an equation may determine, with those that it then depends on."""
        heads = [side.args[0] if side.op is ops.apply else side for side in equation.args]
        for head, other in zip(heads, equation.args[::-1], strict=True):
            if head in self.declared:
                yield head, _symbols_outside_averages(other)
        free = {d.symbol for d in self.declarations if d.kind == "free"}
        if free.isdisjoint(heads):  # as in Y - X = 0, where any of them may be the one that follows the draw
            symbols = _symbols_outside_averages(equation)
            drawn = frozenset(x for x in symbols if x in self.declared and self.declared[x].kind == "random")
            yield from ((symbol, drawn) for symbol in symbols & free if symbol.type != INTEGER)

    def about(self, *terms: Term) -> Context:
        """Only what bears on the terms, so that an edit elsewhere leaves it the same."""
        needed = self._needed_by(*terms)
        waiting = {h: self._needed_by(h.formula) for h in self.hypotheses}
        while joined := [h for h, symbols in waiting.items() if not symbols or symbols & needed]:
            needed = needed.union(*(waiting.pop(h) for h in joined))
        return replace(
            self,
            declarations=tuple(d for d in self.declarations if d.symbol in needed),
            hypotheses=tuple(h for h in self.hypotheses if h not in waiting),
            limits=tuple(limit for limit in self.limits if limit[0] in needed),
        )

    def _needed_by(self, *terms: Term) -> set[Term]:
        needed = self.reach(symbols_of(*terms))
        bodies = (self.declared[x].body for x in needed if x in self.declared)
        if any(ops.expectation_given in operators_in(term) for term in (*terms, *bodies)):  # the past is every draw
            needed |= self.reach(d.symbol for d in self.declarations if d.kind == "random")
        return needed
