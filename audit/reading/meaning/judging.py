"""From a scope to a context, and from a link to a judgement."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from audit.claims import Chance, Claim, Context, Declaration, Hypothesis, Judgement, Span, symbols_of
from audit.reading.formulas import Link, Node, bound_by, mentioned
from audit.reading.meaning import circles, relations, variables
from audit.reading.meaning.attempts import asking, readings
from audit.reading.meaning.clauses import Clause, Entry
from audit.reading.meaning.questions import Question, undeclared
from audit.reading.meaning.typer import Attempt, Typer
from audit.terms import Term, ops, ordered

if TYPE_CHECKING:
    from audit.reading.meaning.scopes import Scope

Odds = tuple[Node, Literal["at least", "at most"]]


class Assumption(NamedTuple):
    """A hypothesis as written, with the declaration that it makes if nothing else declares its subject."""

    link: Link
    span: Span
    guessed: bool
    clause: Clause | None


class Setting(NamedTuple):
    """What holds in a scope, and each statement that is not understood, with the names that it mentions."""

    context: Context
    problems: list[tuple[Question, set[str]]]


@dataclass(frozen=True)
class Reading:
    """`rivals` are the other readings of an ambiguous formula. With a `doubt`, a failure is a question."""

    judgement: Judgement
    mirrored: bool = False
    rivals: tuple[Judgement, ...] = ()
    doubt: str | None = None

    def claim(self, id: str, **fields: Any) -> Claim:
        fields["doubt"] = fields.get("doubt") or self.doubt
        return Claim(id, self.judgement, self.mirrored, rivals=self.rivals, **fields)


def bounded_letters(link: Link) -> list[str]:
    """The bare letter that a hypothesis such as `\\lambda > 0` or `0 < \\delta` bounds."""
    if link.relation not in (r"\le", "<", r"\ge", ">"):
        return []
    subject = link.right if not mentioned(link.left) else link.left
    ranged = {*link.quantified, *(name for condition in link.conditions for name in bound_by(condition.tree))}
    return [subject.text] if subject.kind == "name" and subject.text not in ranged and mentioned(subject) else []


def setting_of(scope: Scope) -> Setting:
    outer = scope.chain[-2].setting if scope.chain[1:] else Setting(Context(), [])
    problems, hypotheses, limits = list(outer.problems), list(outer.context.hypotheses), list(outer.context.limits)
    declared = dict(outer.context.declared)
    for entry in scope.own_entries():
        try:
            _declare(scope, [scope.symbols.symbol(entry)], declared)
            hypotheses += _restrictions(entry)
        except Question as question:
            problems.append((question, set()))
    for assumption in scope.assumptions:
        try:
            with asking(assumption.span):
                if assumption.link.relation == r"\to":
                    limits.append(_limit(scope, assumption.link))
                elif not _is_declaration(scope, assumption):
                    hypotheses.append(_hypothesis(scope, assumption, declared))
        except Question as question:
            names = {name for link in (assumption.link, *assumption.link.conditions) for name in mentioned(link)}
            problems.append((question, names))
    return Setting(Context(tuple(declared.values()), tuple(dict.fromkeys(hypotheses)), tuple(limits)), problems)


def _declare(scope: Scope, symbols: Iterable[Term], declared: dict[Term, Declaration]) -> None:
    """Add the declarations of the symbols and of all that they rest on: all of them, or none."""
    added: dict[Term, Declaration] = {}

    def visit(symbol: Term) -> None:
        if symbol not in declared and symbol not in added:
            if symbol not in scope.symbols.entries:
                raise undeclared(symbol.name)
            added[symbol] = declaration = scope.symbols.declaration(scope.symbols.entries[symbol])
            for other in ordered(declaration.mentions):
                visit(other)
            added[symbol] = added.pop(symbol)

    for symbol in ordered(symbols):
        visit(symbol)
    circles.check_well_founded(list(added.values()))
    declared.update(added)


def _is_declaration(scope: Scope, assumption: Assumption) -> bool:
    clause = assumption.clause
    entries = scope.entries(clause.head.stem).values() if clause else ()
    return any(
        entry.main.body is clause.body and entry.main.head.spelling == clause.head.spelling
        for entry in entries
        if clause
    )


def _restrictions(entry: Entry) -> list[Hypothesis]:
    """A `let` beside another declaration of the same symbol is a hypothesis about it."""
    found = []
    for clause in (clause for clause in entry.clauses if clause not in entry.ruling):
        symbols = entry.scope.symbols
        arguments, ranges, region = symbols.case(entry, clause)
        own = symbols.symbol(entry)
        with asking(clause.span):
            inside = ops.membership(own(*arguments) if arguments else own, region)
            if inside is not ops.TRUE:
                found.append(
                    Hypothesis(Judgement(Context(), inside, tuple(ranges)).formula, clause.guessed, clause.span)
                )
    return found


def _limit(scope: Scope, link: Link) -> tuple[Term, Term]:
    end = link.right.children[0] if link.right.kind == "sup" and link.right.children[1].kind == "mark" else link.right
    variable, value = scope.term(link.left), scope.term(end)
    if not variable.is_symbol or value.free:
        raise Question(
            "a limit must take a declared letter to a number or to infinity", r"Write `assume T \to \infty`."
        )
    return variable, value


def _closed(typer: Typer, link: Link, read: Callable[[Typer], Term], *, rebinds: bool) -> Judgement:
    if link.qualifier:
        cause = f'the words "{link.qualifier}" in the formula are not understood'
        raise Question(cause, "State it with `claim`, or `skip` it.")
    conditions = [condition.tree for condition in link.conditions]
    return variables.close(typer, conditions, link.quantified, read, rebinds=rebinds)


def _readings(scope: Scope, link: Link, read: Callable[[Typer], Judgement]) -> tuple[list[Judgement], Attempt]:
    nodes = (link.tree, *(condition.tree for condition in link.conditions))
    return readings(lambda choices: Typer(scope, Attempt(nodes, choices)), read)


def _hypothesis(scope: Scope, assumption: Assumption, declared: dict[Term, Declaration]) -> Hypothesis:
    link = assumption.link
    found, _ = _readings(scope, link, lambda typer: _closed(typer, link, lambda t: t.formula(link.tree), rebinds=True))
    _declare(scope, symbols_of(found[0].formula), declared)
    return Hypothesis(found[0].formula, assumption.guessed or len(found) > 1, assumption.span)


def judge(scope: Scope, link: Link, odds: Odds | None) -> Reading:
    try:
        found, attempt = _readings(scope, link, lambda typer: _judgement(typer, link, odds))
    except Question as question:
        if question.ill_shaped and (question.span or _shapes_are_unsure(scope, link)):
            raise question.softened() from None
        raise
    judgement, *rivals = found
    doubt = _doubt(scope, judgement)
    if rivals and not doubt:
        doubt = f"It is unclear {attempt.ambiguities[0]}. Add brackets, or say which with `read … as …`."
    mirrored = link.relation in relations.MIRRORED and judgement.conclusion.op not in ops.ORDERS
    return Reading(judgement, mirrored, tuple(rivals), doubt)


def _judgement(typer: Typer, link: Link, odds: Odds | None) -> Judgement:
    chances: list[Chance] = []

    def read(inner: Typer) -> Term:
        event = inner.formula(link.tree)
        chances.extend([Chance(inner.finished(inner.term(odds[0])), odds[1])] if odds else [])
        return event

    judgement = replace(_closed(typer, link, read, rebinds=False), chance=chances[0] if chances else None)
    context = typer.scope.context()
    if judgement.conclusion.op in ops.ORDERS and not context.limits:
        raise Question("an order of growth needs a limit", r"Name it, as in `assume T \to \infty`.")
    declared = dict(context.declared)
    needed = symbols_of(judgement.formula, *(chance.bound for chance in chances))
    _declare(typer.scope, needed - {variable.symbol for variable in judgement.variables}, declared)
    return replace(judgement, context=replace(context, declarations=tuple(declared.values()))).trimmed()


def _shapes_are_unsure(scope: Scope, link: Link) -> bool:
    """Shapes that do not fit refute nothing if one was guessed, or if a hypothesis makes two sizes equal."""
    entries = [entry for name in mentioned(link) for entry in scope.visible(name).values()]
    sizes = scope.sizes()
    defined = any(scope.symbols.entries[size].main.kind != "free" for size in sizes if size in scope.symbols.entries)
    equated = any(h.formula.op is ops.eq and h.formula.free <= sizes for h in scope.context().hypotheses)
    return defined or equated or any(entry.main.guessed for entry in entries)


def _doubt(scope: Scope, judgement: Judgement) -> str | None:
    """A hypothesis that is not understood may be the very one that the claim needs."""
    names = {scope.symbols.entries[d.symbol].main.head.stem for d in judgement.context.declarations}
    for question, mentions in scope.setting.problems:
        if mentions & names:
            return f"The hypothesis at {question.span} is not understood: {question}"
    return None
