"""A scope: the declarations, hypotheses and notation that hold in a part of a document."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from audit.claims import Context, Declaration, Span
from audit.reading.formulas import Formula, Link, Node, Rule, parse
from audit.reading.meaning import judging, lines
from audit.reading.meaning.attempts import asking, attempted
from audit.reading.meaning.clauses import Clause, Entry, Head, Key, grouped, subject_of
from audit.reading.meaning.judging import Reading
from audit.reading.meaning.noticeboard import Noticeboard
from audit.reading.meaning.questions import Circular, Question
from audit.reading.meaning.settings import Assumption, Settings
from audit.reading.meaning.symbols import Symbols
from audit.reading.meaning.typer import Attempt, Typer
from audit.terms import ONE, Term

_REALS = Node("name", r"\mathbb{R}")


class _Tree:
    """What all the scopes of a document share."""

    def __init__(self) -> None:
        self.declaring = Noticeboard[Scope]()  # by stem
        self.ranks: dict[str, dict[Scope, int]] = {}  # of each scope among those that declare a stem
        self.adaptive_draws: list[Clause] = []
        self.forget()

    def forget(self) -> None:
        """Drop all that has been worked out, since a new statement may change it."""
        self.symbols, self.settings = Symbols(), Settings()
        self.entries: dict[tuple[Scope, str], dict[Key, Entry]] = {}
        self.visible: dict[tuple[Scope, str], dict[Key, Entry]] = {}
        self.sizes: dict[Scope, frozenset[Term]] = {}
        self.grouping: list[str] = []  # the stems whose entries are being formed


class Scope:
    """Statements are typed when they are first needed, so the order in which they are added does not matter.

    For a name that neither it nor a scope around it knows, `lender` may give another scope whose meaning to use.
    """

    def __init__(self, parent: Scope | None = None, lender: Callable[[str], Scope | None] | None = None) -> None:
        self.chain: tuple[Scope, ...] = (*parent.chain, self) if parent else (self,)
        self.tree: _Tree = parent.tree if parent else _Tree()
        self.clauses: dict[str, list[Clause]] = {}
        self.assumptions: list[Assumption] = []
        self.rules: list[Rule] = []
        self._lender = lender

    def is_within(self, other: Scope) -> bool:
        depth = len(other.chain)
        return depth <= len(self.chain) and self.chain[depth - 1] is other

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
        stem, tree = clause.head.stem, self.tree
        if stem not in self.clauses:
            ranks = tree.ranks.setdefault(stem, {})
            ranks[self] = len(ranks)
            tree.declaring.post(self, self, stem)
        if clause.kind == "random" and clause.timing == "given the past":
            tree.adaptive_draws.append(clause)
        self.clauses.setdefault(stem, []).append(clause)
        self.tree.forget()

    def define(self, link: Link, span: Span, conditions: Sequence[Link] = ()) -> None:
        clause = lines.clause_of(_under(link, conditions), span)
        if clause is None:
            with asking(span):
                raise Question(f"`{link.left}` is not a name, so it cannot be defined", "Make it a `claim`.")
        self.declare(clause)

    def assume(
        self, link: Link, span: Span, conditions: Sequence[Link] = (), *, guessed: bool = False, declares: bool = False
    ) -> None:
        """Add a hypothesis. It declares its subject if nothing else does: by a guess, unless it `declares`."""
        link = _under(link, conditions)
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
        self.tree.forget()

    def knows(self, stem: str) -> bool:
        return stem in self.clauses or bool(self._declaring(stem))

    def _declaring(self, stem: str) -> list[Scope]:
        return self.tree.declaring.seen_from(self, stem)

    def clauses_of(self, stem: str) -> list[Clause]:
        return [clause for scope in self._declaring(stem) for clause in scope.clauses[stem]]

    def would_define(self, link: Link) -> bool:
        """Whether the left side is a name that nothing declares yet. `x_{t+1}` may follow `x_0`, and `c_2` `c_1`."""
        head = Head.of(link.left)
        if head is None or subject_of(link) is None:
            return False
        same = [clause for clause in self.clauses_of(head.stem) if clause.head.key == head.key and not clause.is_draft]
        starts = sum(clause.head.is_start for clause in same)
        covering = (clause for clause in same if clause.covers(head))
        return all(head.is_start and clause.starts_needed > starts for clause in covering)

    def judge(self, link: Link, conditions: Sequence[Link] = (), *, chance: judging.Odds | None = None) -> Reading:
        """The link as a claim, under conditions that hold for it alone."""
        return judging.judge(self, _under(link, conditions), chance)

    def term(self, subject: Node | Link) -> Term:
        """An expression or a relation as it stands: its free indices stay symbols."""
        node = subject.tree if isinstance(subject, Link) else subject
        return attempted(Typer(self, Attempt((node,))), lambda typer: typer.finished(typer.term(node)))

    def context(self) -> Context:
        """All the declarations and hypotheses that hold here and are understood."""
        return self.settings.whole(self)

    def declarations(self, name: str) -> list[Declaration]:
        """Those of the context whose symbol has this name."""
        return self.settings.declarations(self, name)

    def problems(self) -> list[Question]:
        """The questions that this scope's own statements raise."""
        found = {(problem.span, problem.cause): problem for problem in self.settings.problems(self)}
        if not found:
            return []
        spans = {clause.span for clauses in self.clauses.values() for clause in clauses}
        spans |= {assumption.span for assumption in self.assumptions}
        return [problem for problem in found.values() if problem.span in spans]

    @property
    def symbols(self) -> Symbols:
        return self.tree.symbols

    @property
    def settings(self) -> Settings:
        return self.tree.settings

    def find(self, key: Key) -> Entry | None:
        return self.visible(key.name).get(key)

    def visible(self, stem: str) -> dict[Key, Entry]:
        """The symbols of a stem that can be used here, the innermost of each."""
        memory = self.tree.visible
        if (found := memory.get((self, stem))) is not None:
            return found
        found = self._inherited(stem)
        if self._lender and not self._is_written(stem):
            lent = owner._inherited(stem) if (owner := self._lender(stem)) else {}
            found |= {key: entry for key, entry in lent.items() if key not in found or _overrules(entry, found[key])}
        if stem not in self.tree.grouping:
            memory[self, stem] = found
        return found

    def _inherited(self, stem: str) -> dict[Key, Entry]:
        return {key: entry for scope in self._declaring(stem) for key, entry in scope.entries(stem).items()}

    def _is_written(self, stem: str) -> bool:
        return not all(clause.is_draft for clause in self.clauses_of(stem))

    def entries(self, stem: str) -> dict[Key, Entry]:
        """This scope's own symbols of a stem. Implied declarations and drafts count only in place of others."""
        memory = self.tree.entries
        if stem not in self.clauses or (self, stem) in memory:
            return memory.get((self, stem), {})
        memory[self, stem] = {}
        self.tree.grouping.append(stem)
        spare = [clause for clause in self.clauses[stem] if clause.implied or clause.is_draft]
        found = grouped([clause for clause in self.clauses[stem] if clause not in spare], self, self._kind_of)
        outer = {key: entry for scope in self._declaring(stem)[:-1] for key, entry in scope.entries(stem).items()}
        for clause in sorted(spare, key=lambda clause: (clause.implied, clause.weak)):
            taken = found if clause.is_draft else outer | found
            may_be_entries = clause.head.indices and clause.implied and clause.body.kind != "sup"
            whole = taken.get(Key(stem)) if may_be_entries else None
            for key, entry in grouped([clause], self, self._kind_of).items():
                rivals = [taken[other] for other in (key, *[clause.head.key] * clause.implied) if other in taken]
                if not any(clause.yields_to(rival.main) for rival in rivals) and (not whole or whole.main.is_draft):
                    found[key] = entry
        memory[self, self.tree.grouping.pop()] = found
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

    def sizes(self) -> frozenset[Term]:
        """The sizes of the declared vectors and matrices."""
        known, depth = self.tree.sizes, len(self.chain)
        while depth and self.chain[depth - 1] not in known:
            depth -= 1
        found, is_final = known[self.chain[depth - 1]] if depth else frozenset[Term](), not self.tree.grouping
        for scope in self.chain[depth:]:
            for entry in (entry for entry in scope.own_entries() if entry.main.kind != "defined"):
                try:
                    found |= set(self.symbols.symbol(entry).type.dimensions()) - {ONE}
                except Question as question:
                    is_final &= not isinstance(question, Circular)
            if is_final:
                known[scope] = found
        return found


def _overrules(lent: Entry, draft: Entry) -> bool:
    """What the text says elsewhere counts for more than a draft, unless the draft was placed here."""
    is_weaker = lent.main.is_draft or (lent.main.implied and lent.main.yields_to(draft.main))
    return not is_weaker and len(draft.scope.chain) == 1


def _under(link: Link, conditions: Sequence[Link]) -> Link:
    if not conditions and len(link.conditions) < 2:
        return link
    merged = {condition.tree: condition for condition in (*conditions, *link.conditions)}
    return replace(link, conditions=tuple(merged.values()))
