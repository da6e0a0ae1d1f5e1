"""From the clauses of a name to its symbol and its declaration, each worked out when it is first needed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

from audit.claims import Declaration, Variable
from audit.reading.formulas import Node, bound_by, mentioned
from audit.reading.meaning import chance, recursions, sets, variables
from audit.reading.meaning.attempts import asking, attempted, readings
from audit.reading.meaning.clauses import INDEX_LETTERS, Clause, Entry, Key
from audit.reading.meaning.questions import Circular, Question, undeclared
from audit.reading.meaning.recursions import Case
from audit.reading.meaning.typer import Attempt, Typer
from audit.terms import INTEGER, REAL, ZERO, Term, Type, function_type, ops, ordered, symbol

T = TypeVar("T")


class Read(NamedTuple):
    """A clause, typed. `is_unsure` says that it has a second reading."""

    typer: Typer
    drafts: list[variables.Draft]
    facts: list[Term]
    arguments: tuple[Term, ...]
    body: Term
    is_unsure: bool = False


class Symbols:
    """What is known so far of all the symbols in a tree of scopes."""

    def __init__(self) -> None:
        self.entries: dict[Term, Entry] = {}
        self._known: dict[tuple[str, object], object] = {}
        self._busy: set[tuple[str, object]] = set()
        self._provisional: dict[Entry, Declaration] = {}
        self._declaring: list[Entry] = []
        self._reading: list[Entry] = []

    def _once(self, what: str, of: object, entry: Entry, work: Callable[[], T]) -> T:
        key = what, of
        if key in self._busy:
            fix = rf"Give it a starting value, or both `let {entry.main.head.spelling} \in …` and `define` it."
            raise Circular(f"`{entry.key.name}` is defined in terms of itself", fix, symbol=entry.key.name)
        if key not in self._known:
            self._busy.add(key)
            try:
                with asking(of.span if isinstance(of, Clause) else entry.main.span):
                    self._known[key] = work()
            except Circular:
                raise
            except Question as question:
                self._known[key] = question
            finally:
                self._busy.remove(key)
        if isinstance(found := self._known[key], Question):
            raise found
        return found  # type: ignore[return-value]

    def symbol(self, entry: Entry) -> Term:
        found = self._known.get(("symbol", entry))
        if not isinstance(found, Term):
            found = self._once("symbol", entry, entry, lambda: self._named(entry, self._type(entry)))
        self.entries[found] = entry
        return found

    def _named(self, entry: Entry, type: Type) -> Term:
        """The tag counts the earlier scopes that declare the name, so that an edit elsewhere rarely changes it."""
        key, rank = entry.key, entry.scope.tree.ranks[entry.main.head.stem][entry.scope]
        return symbol(key.name, type, f"{rank} {key.upper}" if key.upper or entry.main.head.arguments else rank)

    def _type(self, entry: Entry) -> Type:
        if len(entry.clauses) == 1:
            try:
                return _type_of(entry.main, self.read(entry, entry.main))
            except Circular:
                pass
        return self._sketched_type(entry)

    def _sketched_type(self, entry: Entry) -> Type:
        """The shape of a recursion is that of its start, or of whatever else in it does not lead back to it."""
        main = _read(
            _typer(entry, entry.main, sketch=True), replace(entry.main, kind="defined", body=Node("number", "0"))
        )
        results = [self.symbol(start).type for start in recursions.starts(entry).values()]
        circular = None
        for clause in sorted(entry.clauses, key=lambda clause: (clause.kind != "free", clause is entry.main)):
            try:
                body = self._sketch(entry, clause).body
                results += [] if body is ZERO and clause is not entry.main else [_value_type(clause, body)]
            except Circular as error:
                circular = error
            if any(result != INTEGER for result in results):
                break
        if not results and circular and len(entry.ruling) == 1:
            raise circular
        type = _type_of(entry.main, main, next((result for result in results if result != INTEGER), INTEGER))
        if any(result != INTEGER for result in results) or entry.main.kind != "defined":
            return type
        trial = _typer(entry, entry.main, sketch=True)
        trial.attempt.assumed[entry] = self._named(entry, type)
        try:
            whole = _read(trial, entry.main).body.type == INTEGER and not trial.attempt.skipped
        except Circular:
            whole = False
        return type if whole else _type_of(entry.main, main, REAL)

    def _sketch(self, entry: Entry, clause: Clause) -> Read:
        try:
            return self.read(entry, clause)
        except Circular:
            with asking(clause.span):
                return attempted(_typer(entry, clause, sketch=True), lambda typer: _read(typer, clause))

    def read(self, entry: Entry, clause: Clause) -> Read:
        def work() -> Read:
            self._reading.append(entry)
            try:
                found, _ = readings(
                    lambda choices: _typer(entry, clause, choices=choices), partial(_read, clause=clause)
                )
            finally:
                self._reading.pop()
            return found[0]._replace(is_unsure=len({read.body for read in found}) > 1)

        return self._once("clause", clause, entry, work)

    def declaration(self, entry: Entry) -> Declaration:
        """Ranges may depend on each other in a circle, so only the outermost answer is final."""
        if found := self._provisional.get(entry):
            return found
        if self._declaring and ("declaration", entry) not in self._known:
            self._provisional[entry] = self._declare(entry)
            return self._provisional[entry]
        try:
            return self._once("declaration", entry, entry, lambda: self._declare(entry))
        finally:
            if not self._declaring:
                self._provisional.clear()

    def _declare(self, entry: Entry) -> Declaration:
        self._declaring.append(entry)
        try:
            own = self.symbol(entry)
            ranges, body = recursions.joined(self, entry, own)
        finally:
            self._declaring.pop()
        main = entry.main
        if _is_curried(main, [variable.symbol for variable in ranges]):
            ranges, body = ranges[:-1], ops.mapsto(*ranges[-1], body)
        unsure = any(clause.guessed or self.read(entry, clause).is_unsure for clause in entry.ruling)
        return Declaration(own, main.kind, body, tuple(ranges), self.is_adaptive(entry), unsure, main.span)

    def case(self, entry: Entry, clause: Clause) -> Case:
        """A clause with the range of its variables: as written, or else where its terms are declared."""
        typer, drafts, facts, arguments, body, _ = self.read(entry, clause)
        with asking(clause.span):
            ranges = variables.restricted(*variables.settle(typer, drafts, facts, [body], least=ZERO))
        return Case(arguments, ranges, body)

    def parameters(self, function: Term) -> Sequence[Variable]:
        entry = self.entries.get(function)
        if entry is None:
            return ()
        if entry not in self._declaring:
            return self.declaration(entry).parameters
        anywhere = ops.integer_range(min([0, *recursions.starts(entry)]), ops.INFINITY)
        return [Variable(symbol("i", part, i), anywhere) for i, part in enumerate(function.type.parts[:-1])]

    def parameters_afresh(self, function: Term) -> Sequence[Variable]:
        """For a clause that needs them to be read. They may lead back to it, or to a declaration that waits for it."""
        under_way = self._declaring, self._provisional
        self._declaring, self._provisional = self._reading[-1:], {}
        try:
            return self.parameters(function)
        finally:
            self._declaring, self._provisional = under_way

    def is_adaptive(self, entry: Entry) -> bool:
        main = entry.main
        if main.timing or main.kind == "defined" or not entry.is_family:
            return main.timing == "given the past"
        if main.kind == "random":
            return any(other.main.kind == "random" for other in self.reached(self.read(entry, main).body.free))
        return any(_shares_time(main, draw) for draw in entry.scope.tree.adaptive_draws)

    def reached(self, symbols: Iterable[Term]) -> list[Entry]:
        """The entries of the symbols, and of all that their clauses mention."""
        found: dict[Entry, None] = {}
        waiting = list(symbols)
        while waiting:
            entry = self.entries.get(waiting.pop())
            if entry and entry not in found:
                found[entry] = None
                waiting += self.mentions(entry)
        return list(found)

    def mentions(self, entry: Entry) -> list[Term]:
        return [other for clause in entry.ruling for other in ordered(self.read(entry, clause).body.free)]

    def domain_of(self, entry: Entry, position: int = 0) -> Term | None:
        """Where an argument of a function may lie: of a defined one, the last."""
        main = entry.main
        if main.kind == "free" and main.body.kind == "functions":
            space = self.read(entry, main).body
            for _ in range(position):
                space = space.args[1]
            return space.args[0]
        if not main.head.arguments or self._busy & {("symbol", entry), ("clause", main)}:
            return None
        last = self.read(entry, main)
        ranges = variables.restricted(*variables.settle(last.typer, last.drafts, last.facts, []))
        return dict(ranges).get(last.arguments[-1])

    def takes_integers(self, entry: Entry) -> bool:
        """Whether parentheses after the name hold an integer: an argument, or the position of an entry."""
        if ("symbol", entry) in self._busy:
            return False
        type = self.symbol(entry).type
        if entry.main.head.arguments:
            return type.parts[-2] == INTEGER and type.element.kind != "function"
        result = type.element if entry.is_family else type
        return result.is_vector or result.parts[:1] == (INTEGER,)

    def least(self, term: Term) -> Term | None:
        """The number at which a free symbol's declared set starts."""
        entry = self.entries.get(term)
        region = self.read(entry, entry.main).body if entry and entry.main.kind == "free" else None
        if region and region.op in (*ops.INTERVALS, ops.integer_range) and region.args[0].is_number:
            return region.args[0]
        return None


def _shares_time(clause: Clause, draw: Clause) -> bool:
    """Whether the two families have an index letter in common, or a range."""
    letters = [set(mentioned(Node("list", "", c.head.indices))) for c in (clause, draw)]
    ranges = {condition.right for condition in clause.conditions}
    return bool(letters[0] & letters[1]) or any(condition.right in ranges for condition in draw.conditions[:1])


def _typer(entry: Entry, clause: Clause, *, choices: tuple[int, ...] = (), sketch: bool = False) -> Typer:
    nodes = (clause.body, *(condition.tree for condition in clause.conditions))
    return Typer(entry.scope, Attempt(nodes, choices, sketch))


def _read(typer: Typer, clause: Clause) -> Read:
    head = clause.head
    places = [*head.indices, *head.arguments]
    names = [
        next((n for n in mentioned(place) if n in clause.ranged), mentioned(place)[0])
        for place in places
        if mentioned(place)
    ]
    names = [name for name in names if name in clause.ranged or not (clause.is_start and typer.knows(name))]
    if len(set(names)) < len(names):
        raise Question(f"a letter stands twice on the left of `{head.spelling}`", "Give each index its own letter.")
    conditions = [c.tree for c in clause.conditions if not set(names).isdisjoint(mentioned(c))]
    for condition in (c for c in clause.conditions if c.tree not in conditions):
        if condition.relation != r"\in" and all(map(typer.knows, bound_by(condition.tree))):
            fix = r"Give all its values with `\begin{cases}`, or make the condition a hypothesis."
            raise Question(f"`{head.spelling}` is declared only if `{condition}`", fix)
    counters = [index for index in head.indices if clause.kind != "defined" or not _is_parameter(typer, index)]
    counters += [argument for argument in head.arguments if argument.kind != "name"]
    nodes = (*typer.attempt.nodes, *(Node.over("sub", Node("name", "#"), index) for index in counters))
    inner, drafts, facts = variables.introduce(typer, names, conditions, nodes)
    read = {"free": sets.region, "random": chance.law, "defined": sets.value}[clause.kind]
    body = read(inner, clause.body)
    if typer.attempt.free:
        name = next(iter(typer.attempt.free))
        raise undeclared(name, rf"let {name} \in \mathbb{{N}}")
    return Read(inner, drafts, facts, tuple(map(inner.term, places)), inner.finished(body))


def _is_parameter(typer: Typer, index: Node) -> bool:
    """Whether a script is a declared number or vector that does not count, as the λ of `G_{n,λ}` is."""
    entry = typer.scope.find(Key(index.text)) if index.kind == "name" else None
    return entry is not None and index.text not in INDEX_LETTERS and typer.symbol(entry).type != INTEGER


def _value_type(clause: Clause, body: Term) -> Type:
    return body.type if clause.kind == "defined" else body.type.element


def _is_curried(clause: Clause, arguments: Sequence[Term]) -> bool:
    """`f_t(x)` is a family of functions, so that `f_t` alone can be convex or have a gradient."""
    is_function = clause.kind == "defined" and len(clause.head.arguments) == 1
    return is_function and len(arguments) > 1 and arguments[-1].type != INTEGER


def _type_of(clause: Clause, read: Read, result: Type | None = None) -> Type:
    result = result or _value_type(clause, read.body)
    if any(draft.symbol in size.free for draft in read.drafts for size in result.dimensions()):
        raise Question(f"the size of `{clause.head.spelling}` changes with its index", "Declare it at one index.")
    types = [argument.type for argument in read.arguments]
    if _is_curried(clause, read.arguments):
        types, result = types[:-1], function_type(types[-1:], result)
    return function_type(types, result) if types else result
