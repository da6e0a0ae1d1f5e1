"""The typed declarations and hypotheses of a tree of scopes, and the part of them that bears on a claim."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from audit.claims import Context, Declaration, Hypothesis, Judgement, Span, symbols_of
from audit.reading.formulas import Link, mentioned
from audit.reading.meaning import circles, judging
from audit.reading.meaning.attempts import asking
from audit.reading.meaning.clauses import Clause, Entry
from audit.reading.meaning.noticeboard import Noticeboard
from audit.reading.meaning.questions import Question, undeclared
from audit.terms import Term, operators_in, ops, ordered

if TYPE_CHECKING:
    from audit.reading.meaning.scopes import Scope

_ALL, _CLOSED, _DRAWS = "all", "closed", "random"  # the topics that are no symbol


class Assumption(NamedTuple):
    """A hypothesis as written, with the declaration that it makes if nothing else declares its subject."""

    link: Link
    span: Span
    guessed: bool
    clause: Clause | None


class Settings:
    """A scope is typed when it is first asked about. Serial numbers keep things in the order in which they were met."""

    def __init__(self) -> None:
        self._serials = count()
        self._declarations = Noticeboard[tuple[int, Declaration]]()  # by kind, by symbol and by name
        self._hypotheses = Noticeboard[tuple[int, Hypothesis]]()  # by each symbol that they reach
        self._limits = Noticeboard[tuple[Term, Term]]()
        self._failures = Noticeboard[tuple[int, Question]]()  # of hypotheses, by each name that they mention
        self._problems: dict[Scope, list[Question]] = {}

    def problems(self, scope: Scope) -> list[Question]:
        """What stands in the way of the scope's own statements."""
        self._type_around(scope)
        return self._problems[scope]

    def limits(self, scope: Scope) -> tuple[tuple[Term, Term], ...]:
        self._type_around(scope)
        return tuple(self._limits.seen_from(scope))

    def declarations(self, scope: Scope, name: str) -> list[Declaration]:
        self._type_around(scope)
        return [declaration for _, declaration in self._declarations.seen_from(scope, (name,))]

    def failed_hypothesis(self, scope: Scope, names: Iterable[str]) -> Question | None:
        """Why the first hypothesis about any of the names is not understood."""
        self._type_around(scope)
        failures = dict(failure for name in names for failure in self._failures.seen_from(scope, name))
        return failures[min(failures)] if failures else None

    def whole(self, scope: Scope) -> Context:
        limits = self.limits(scope)
        declarations, hypotheses = self._declarations.seen_from(scope, _ALL), self._hypotheses.seen_from(scope, _ALL)
        return Context(tuple(d for _, d in declarations), tuple(dict.fromkeys(h for _, h in hypotheses)), limits)

    def about(self, scope: Scope, terms: Collection[Term], own: Collection[Term]) -> Context:
        """What bears on the terms, with what they borrow from other scopes. Their `own` variables need no meaning."""
        limits = self.limits(scope)
        needed = symbols_of(*terms).difference(own)
        borrowed = self._missing(scope, needed)
        bodies = [*terms, *(declaration.body for declaration in borrowed)]
        waiting = [*needed, *(symbol for body in bodies for symbol in self._draws_behind(scope, body))]
        waiting += (symbol for declaration in borrowed for symbol in declaration.mentions)
        declarations, hypotheses = {}, dict(self._hypotheses.seen_from(scope, _CLOSED))
        reached = set()
        while waiting:
            if (symbol := waiting.pop()) in reached:
                continue
            reached.add(symbol)
            for serial, declaration in self._declarations.seen_from(scope, symbol):
                declarations[serial] = declaration
                waiting += (*declaration.mentions, *self._draws_behind(scope, declaration.body))
            for serial, hypothesis in self._hypotheses.seen_from(scope, symbol):
                if serial not in hypotheses:
                    waiting += (*symbols_of(hypothesis.formula), *self._draws_behind(scope, hypothesis.formula))
                hypotheses[serial] = hypothesis
        return Context(
            (*(declarations[serial] for serial in sorted(declarations)), *borrowed),
            tuple(dict.fromkeys(hypotheses[serial] for serial in sorted(hypotheses))),
            tuple(limit for limit in limits if limit[0] in reached),
        )

    def _draws_behind(self, scope: Scope, term: Term) -> list[Term]:
        """The past is made of every draw, even of those that a term which is conditioned on it does not name."""
        if ops.expectation_given not in operators_in(term):
            return []
        return [declaration.symbol for _, declaration in self._declarations.seen_from(scope, _DRAWS)]

    def _type_around(self, scope: Scope) -> None:
        depth = len(scope.chain)
        while depth and scope.chain[depth - 1] not in self._problems:
            depth -= 1
        for inner in scope.chain[depth:]:
            self._problems[inner] = [*self._type_entries(inner), *self._type_assumptions(inner)]

    def _type_entries(self, scope: Scope) -> Iterable[Question]:
        for entry in scope.own_entries():
            try:
                self._declare(scope, [scope.symbols.symbol(entry)])
                for hypothesis in _restrictions(entry):
                    self._assume(scope, hypothesis)
            except Question as question:
                yield question

    def _type_assumptions(self, scope: Scope) -> Iterable[Question]:
        for link, span, guessed, clause in scope.assumptions:
            try:
                with asking(span):
                    if link.relation == r"\to":
                        self._limits.post(scope, _limit(scope, link))
                    elif not (clause and _is_declaration(scope, clause)):
                        formula, *rivals = judging.hypothesis(scope, link)
                        if link.relation != r"\sim":  # which only repeats a declaration
                            self._assume(scope, Hypothesis(formula, guessed or bool(rivals), span))
            except Question as question:
                failure = next(self._serials), question
                for name in {name for part in (link, *link.conditions) for name in mentioned(part)}:
                    self._failures.post(scope, failure, name)
                yield question

    def _assume(self, scope: Scope, hypothesis: Hypothesis) -> None:
        waiting = list(symbols_of(hypothesis.formula))
        self._declare(scope, waiting)
        reached = set()
        while waiting:
            if (symbol := waiting.pop()) not in reached:
                reached.add(symbol)
                waiting += (other for _, d in self._declarations.seen_from(scope, symbol) for other in d.mentions)
        notice = next(self._serials), hypothesis
        for topic in (_ALL, *(reached or [_CLOSED])):
            self._hypotheses.post(scope, notice, topic)

    def _declare(self, scope: Scope, symbols: Iterable[Term]) -> None:
        for declaration in self._missing(scope, symbols):
            notice = next(self._serials), declaration
            for topic in (_ALL, declaration.kind, declaration.symbol, (declaration.symbol.name,)):
                self._declarations.post(scope, notice, topic)

    def _missing(self, scope: Scope, symbols: Iterable[Term]) -> list[Declaration]:
        """The declarations that the scope lacks, of the symbols and of all that they rest on, each after its own."""
        added: dict[Term, Declaration] = {}

        def visit(symbols: Iterable[Term]) -> None:
            for symbol in ordered(s for s in symbols if not self._declarations.seen_from(scope, s)):
                if symbol in added:
                    continue
                if symbol not in scope.symbols.entries:
                    raise undeclared(symbol.name)
                added[symbol] = scope.symbols.declaration(scope.symbols.entries[symbol])
                visit(added[symbol].mentions)
                added[symbol] = added.pop(symbol)

        visit(symbols)
        circles.check_well_founded(list(added.values()))
        return list(added.values())


def _is_declaration(scope: Scope, clause: Clause) -> bool:
    """Whether the declaration that a hypothesis implies is the one that counts."""
    mains = (entry.main for entry in scope.entries(clause.head.stem).values())
    return any(main.body is clause.body and main.head.spelling == clause.head.spelling for main in mains)


def _restrictions(entry: Entry) -> list[Hypothesis]:
    """A `let` beside another declaration of the same symbol is a hypothesis about it."""
    found, symbols = [], entry.scope.symbols
    for clause in (clause for clause in entry.clauses if clause not in entry.ruling):
        arguments, ranges, region = symbols.case(entry, clause)
        own = symbols.symbol(entry)
        with asking(clause.span):
            inside = ops.membership(own(*arguments) if arguments else own, region)
        if inside is not ops.TRUE:
            found.append(Hypothesis(Judgement(Context(), inside, tuple(ranges)).formula, clause.guessed, clause.span))
    return found


def _limit(scope: Scope, link: Link) -> tuple[Term, Term]:
    end = link.right.children[0] if link.right.kind == "sup" and link.right.children[1].kind == "mark" else link.right
    variable, value = scope.term(link.left), scope.term(end)
    if not variable.is_symbol or value.free:
        raise Question(
            "a limit must take a declared letter to a number or to infinity", r"Write `assume T \to \infty`."
        )
    return variable, value
