"""A scope: the declarations, hypotheses and notation that hold in a part of a document."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from audit.claims import Context, Span
from audit.reading.formulas import Formula, Link, Node, Rule, defined_name, parse
from audit.reading.meaning import judging, lines
from audit.reading.meaning.attempts import asking, attempted
from audit.reading.meaning.clauses import Clause, Entry, Head, Key, grouped
from audit.reading.meaning.judging import Assumption, Reading, Setting
from audit.reading.meaning.questions import Question
from audit.reading.meaning.symbols import Symbols
from audit.reading.meaning.typer import Attempt, Typer
from audit.terms import ONE, Term

_REALS = Node("name", r"\mathbb{R}")


@dataclass
class _Memory:
    """All that has been worked out in a tree of scopes. It is forgotten whenever a statement is added."""

    symbols: Symbols = field(default_factory=Symbols)
    entries: dict[tuple[Scope, str], dict[Key, Entry]] = field(default_factory=dict)
    visible: dict[tuple[Scope, str], dict[Key, Entry]] = field(default_factory=dict)
    grouping: list[str] = field(default_factory=list)  # the stems whose entries are being formed
    settings: dict[Scope, Setting] = field(default_factory=dict)


class Scope:
    """Statements are typed when they are first needed, so the order in which they are added does not matter.

    For a name that neither it nor a scope around it knows, `lender` may give another scope whose meaning to use.
    """

    def __init__(self, parent: Scope | None = None, lender: Callable[[str], Scope | None] | None = None) -> None:
        self.chain: tuple[Scope, ...] = (*parent.chain, self) if parent else (self,)
        self.root = self.chain[0]
        self.everywhere: dict[str, list[tuple[Scope, Clause]]] = parent.everywhere if parent else {}
        self.clauses: dict[str, list[Clause]] = {}
        self.assumptions: list[Assumption] = []
        self.rules: list[Rule] = []
        self._memory = _Memory()
        self._lender = lender

    def add_line(self, text: str, span: Span, guessed: bool = False, rules: Sequence[Rule] = ()) -> tuple[str, ...]:
        """Add a `let`, `assume`, `define`, `random` or `read` line, of which only the syntax is checked now.

        Gives the names that it declares.
        """
        before = {stem: len(clauses) for stem, clauses in self.clauses.items()}
        with asking(span):
            lines.add(self, self._parser(rules), text, span, guessed)
        return tuple(stem for stem, clauses in self.clauses.items() if clauses[before.get(stem, 0) :])

    def _parser(self, rules: Sequence[Rule] = ()) -> lines.Parser:
        return partial(parse, rules=[*(rule for scope in self.chain for rule in scope.rules), *rules])

    def parse(self, latex: str) -> Formula:
        return self._parser()(latex)

    def relations(self, text: str, rules: Sequence[Rule] = ()) -> tuple[Link, ...]:
        """The links of what follows `assume` or `claim` in a context line."""
        with asking():
            return lines.relations(self._parser(rules), text)

    def ranges(self, text: str, rules: Sequence[Rule] = ()) -> tuple[Link, ...]:
        """The conditions of `for a \\in A, t \\in [T]`."""
        with asking():
            return lines.ranges(self._parser(rules), text)

    def declare(self, clause: Clause) -> None:
        self.clauses.setdefault(clause.head.stem, []).append(clause)
        self.everywhere.setdefault(clause.head.stem, []).append((self, clause))
        self.root._memory = _Memory()

    def define(self, link: Link, span: Span, conditions: Sequence[Link] = ()) -> None:
        clause = lines.clause_of(replace(link, conditions=_merged(link, conditions)), span)
        if clause is None:
            with asking(span):
                raise Question(f"`{link.left}` is not a name, so it cannot be defined", "Make it a `claim`.")
        self.declare(clause)

    def assume(
        self, link: Link, span: Span, conditions: Sequence[Link] = (), *, guessed: bool = False, declares: bool = False
    ) -> None:
        """Add a hypothesis. It declares its subject if nothing else does: by a guess, unless it `declares`."""
        link = replace(link, conditions=_merged(link, conditions))
        clause = lines.clause_of(link, span)
        if clause and clause.kind != "defined" and clause.head.spelling not in clause.ranged:
            self.declare(clause := replace(clause, guessed=guessed or link.relation == r"\subset", implied=True))
        else:
            clause = None
            for subject in judging.bounded_letters(link):
                head = Head(subject, (), None, (), subject)
                self.declare(
                    Clause("free", head, _REALS, span, guessed=guessed or not declares, implied=True, weak=True)
                )
        self.assumptions.append(Assumption(link, span, guessed, clause))
        self.root._memory = _Memory()

    def knows(self, stem: str) -> bool:
        return any(stem in scope.clauses for scope in self.chain)

    def would_define(self, link: Link) -> bool:
        """Whether the left side is a name that nothing declares yet. `x_{t+1}` may follow `x_0`, and `c_2` `c_1`."""
        head = Head.of(link.left)
        if head is None or defined_name(link) is None:
            return False
        heads = [clause.head for scope in self.chain for clause in scope.clauses.get(head.stem, ())]
        return not any(other.key == head.key and other.covers(head) for other in heads)

    def judge(self, link: Link, conditions: Sequence[Link] = (), *, chance: judging.Odds | None = None) -> Reading:
        """The link as a claim, under conditions that hold for it alone."""
        return judging.judge(self, replace(link, conditions=_merged(link, conditions)), chance)

    def term(self, subject: Node | Link) -> Term:
        """An expression or a relation as it stands: its free indices stay symbols."""
        node = subject.tree if isinstance(subject, Link) else subject
        return attempted(Typer(self, Attempt((node,))), lambda typer: typer.finished(typer.term(node)))

    def context(self) -> Context:
        """All the declarations and hypotheses that hold here and are understood."""
        return self.setting.context

    def problems(self) -> list[Question]:
        """The questions that this scope's own statements raise."""
        spans = {clause.span for clauses in self.clauses.values() for clause in clauses}
        spans |= {assumption.span for assumption in self.assumptions}
        found = (problem for problem, _ in self.setting.problems if problem.span in spans)
        return list({(problem.span, problem.cause): problem for problem in found}.values())

    @property
    def symbols(self) -> Symbols:
        return self.root._memory.symbols

    @property
    def setting(self) -> Setting:
        settings = self.root._memory.settings
        for scope in self.chain if self not in settings else ():
            if scope not in settings:
                settings[scope] = judging.setting_of(scope)
        return settings[self]

    def find(self, key: Key) -> Entry | None:
        return self.visible(key.name).get(key)

    def visible(self, stem: str) -> dict[Key, Entry]:
        """The symbols of a stem that can be used here, the innermost of each."""
        memory = self.root._memory.visible
        if (self, stem) in memory:
            return memory[self, stem]
        owner = self._lender(stem) if self._lender and not self.knows(stem) else None
        found = {key: entry for scope in (owner or self).chain for key, entry in scope.entries(stem).items()}
        if stem not in self.root._memory.grouping:
            memory[self, stem] = found
        return found

    def entries(self, stem: str) -> dict[Key, Entry]:
        """This scope's own symbols of a stem. An implied declaration yields to any other."""
        memory = self.root._memory.entries
        if stem not in self.clauses or (self, stem) in memory:
            return memory.get((self, stem), {})
        memory[self, stem] = {}
        self.root._memory.grouping.append(stem)
        found = grouped([clause for clause in self.clauses[stem] if not clause.implied], self, self._kind_of)
        outer = {key for scope in self.chain[:-1] if stem in scope.clauses for key in scope.entries(stem)}
        for clause in sorted((c for c in self.clauses[stem] if c.implied), key=lambda clause: clause.weak):
            for key, entry in grouped([clause], self, self._kind_of).items():
                taken = {*found, *outer}
                if (
                    key not in taken
                    and clause.head.key not in taken
                    and not (clause.head.indices and Key(stem) in taken)
                ):
                    found[key] = entry
        memory[self, self.root._memory.grouping.pop()] = found
        return found

    def _kind_of(self, letter: str) -> str | None:
        entry = self.find(Key(letter)) if self.knows(letter) else None
        try:
            return self.symbols.symbol(entry).type.kind if entry else None
        except Question:
            return "real"

    def every_entry(self) -> Iterator[Entry]:
        """The symbols of this scope and of those around it, even the shadowed ones."""
        return (entry for scope in self.chain for entry in scope.own_entries())

    def own_entries(self) -> Iterator[Entry]:
        return (entry for stem in self.clauses for entry in self.entries(stem).values())

    def sizes(self) -> set[Term]:
        """The sizes of the declared vectors and matrices."""
        found: set[Term] = set()
        for entry in self.every_entry():
            try:
                found.update(self.symbols.symbol(entry).type.dimensions() if entry.main.kind != "defined" else ())
            except Question:
                continue
        return found - {ONE}


def _merged(link: Link, conditions: Sequence[Link]) -> tuple[Link, ...]:
    return tuple({condition.tree: condition for condition in (*conditions, *link.conditions)}.values())
