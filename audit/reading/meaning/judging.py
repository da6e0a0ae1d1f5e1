"""From a link to a judgement, or to the formula of a hypothesis."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from audit.claims import Chance, Claim, Judgement
from audit.reading.formulas import Link, Node, bound_by, mentioned
from audit.reading.meaning import entrywise, relations, variables
from audit.reading.meaning.attempts import readings
from audit.reading.meaning.questions import Question
from audit.reading.meaning.typer import Attempt, Typer
from audit.terms import Term, operators_in, ops, ordered

if TYPE_CHECKING:
    from audit.reading.meaning.scopes import Scope

_DRAW_LETTERS = ("X", "Y", "Z")
Odds = tuple[Node, Literal["at least", "at most"]]


class Reading(NamedTuple):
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


def _closed(typer: Typer, link: Link, read: Callable[[Typer], Term], *, rebinds: bool) -> Judgement:
    if link.qualifier:
        cause = f'the words "{link.qualifier}" in the formula are not understood'
        raise Question(cause, "State it with `claim`, or `skip` it.")
    conditions = [condition.tree for condition in link.conditions]
    return variables.close(typer, conditions, link.quantified, read, rebinds=rebinds)


def _readings(scope: Scope, link: Link, read: Callable[[Typer], Judgement]) -> tuple[list[Judgement], Attempt]:
    nodes = (link.tree, *(condition.tree for condition in link.conditions))
    return readings(lambda choices: Typer(scope, Attempt(nodes, choices)), read)


def hypothesis(scope: Scope, link: Link) -> list[Term]:
    """Each reading of it, the likeliest first."""
    found, _ = _readings(scope, link, lambda typer: _closed(typer, link, lambda t: t.formula(link.tree), rebinds=True))
    if _has_average(found[0].conclusion):
        _check_randomness(scope, found[0].formula)
    return [judgement.formula for judgement in found]


def judge(scope: Scope, link: Link, odds: Odds | None) -> Reading:
    try:
        found, attempt = _readings(scope, link, lambda typer: _judgement(typer, link, odds))
    except Question as question:
        if question.ill_shaped and (question.span or link.relation == r"\equiv" or _shapes_are_unsure(scope, link)):
            raise question.softened() from None
        raise
    judgement, *rivals = found
    doubt = _doubt(scope, judgement) or entrywise.doubt(scope, judgement.context)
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

    bare, scope = _closed(typer, link, read, rebinds=False), typer.scope
    if bare.conclusion.op in ops.ORDERS and not scope.settings.limits(scope):
        raise _lacks_limit(bare.conclusion)
    terms = [bare.formula, *(chance.bound for chance in chances)]
    context = scope.settings.about(scope, terms, [variable.symbol for variable in bare.variables])
    if _has_average(bare.conclusion) and not context.is_random(terms[0]):
        _check_randomness(scope, terms[0])
    return Judgement(context, bare.conclusion, bare.variables, bare.conditions, chances[0] if chances else None)


def _lacks_limit(order: Term) -> Question:
    names = {symbol.name for symbol in order.free}
    question = Question("an order of growth needs a limit", "name another limit.")
    return question.suggesting(rf"assume {next((name for name in 'TnNtkm' if name in names), 'T')} \to \infty")


def _check_randomness(scope: Scope, formula: Term) -> None:
    """In "let X ∈ [0,1]; then E[X²] ≤ E[X]²", to take X for a constant would prove what is false."""
    reached = scope.symbols.reached(ordered(formula.free))
    free = (entry.main for entry in reached if entry.main.kind == "free")
    names = [main.head.spelling for main in free if main.implied or main.guessed or main.head.stem in _DRAW_LETTERS]
    if names and not any(entry.main.kind == "random" or scope.symbols.is_adaptive(entry) for entry in reached):
        name = min(names, key=lambda name: (name[0] not in _DRAW_LETTERS, "_" not in name, name))
        fix = rf"Say what is, as in `random {name} \sim \mathcal{{N}}(0, 1)`."
        raise Question("this speaks of chance, but nothing in it is declared random", fix)


def _has_average(formula: Term) -> bool:
    return not operators_in(formula).isdisjoint(ops.AVERAGES)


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
    question = scope.settings.failed_hypothesis(scope, names)
    return f"The hypothesis at {question.span} is not understood: {question}" if question else None
