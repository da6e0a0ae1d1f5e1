"""A use of one of the author's names, with its indices and its arguments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from audit.reading.formulas import Node, mentioned
from audit.reading.meaning import entrywise, scripts, shapes
from audit.reading.meaning.clauses import Entry, Key, Script, arguments_in, peel, spelled, split_indices
from audit.reading.meaning.questions import Question
from audit.terms import INTEGER, ONE, Term, Type, ops

if TYPE_CHECKING:
    from audit.reading.meaning.products import Factors
    from audit.reading.meaning.typer import Typer


class Resolved(NamedTuple):
    """A symbol at the indices that it takes, with the indices and the scripts that are left."""

    term: Term
    indices: list[Node]
    scripts: list[Script]
    entry: Entry | None


def declared(factors: Factors, name: str, attached: list[Script]) -> Term | None:
    """The value of a name with its scripts and any arguments after it; None if the author has not declared it."""
    found = resolve(factors.typer, name, attached)
    if found is None:
        return None
    term, indices, attached, entry = found
    if term.type.kind == "function":
        return _called(factors, term, indices, attached, entry)
    term = scripts.entry(factors.typer, term, indices) if indices else term
    if term.type.is_vector and not attached and (position := _position(factors)):
        term, attached = ops.entry(term, position[0], 1), position[1]
    return scripts.attach(factors.typer, term, attached)


def resolve(typer: Typer, name: str, attached: list[Script]) -> Resolved | None:
    """A name whose scripts are part of it comes first, then the family with the most indices, then the bare name."""
    entries = typer.scope.visible(name)
    if not attached and name not in typer.bound and (plain := entries.get(Key(name))):
        return Resolved(entrywise.of_entries(typer, plain, typer.symbol(plain)), [], [], plain)
    for count in range(len(attached), 0, -1):
        whole = Key(spelled(name, attached[:count]))
        if whole in entries and typer.bound.keys().isdisjoint(n for _, s in attached[:count] for n in mentioned(s)):
            return Resolved(typer.symbol(entries[whole]), [], attached[count:], entries[whole])
    lower = attached[0][1] if attached and attached[0][0] == "sub" else None
    after = attached[bool(lower) :]
    upper = after[0][1] if after and after[0][0] == "sup" else None
    for key in sorted(entries, key=lambda key: (not key.upper, -key.lower)):
        indices = list(_indices(typer, lower, entries[key])) if lower and key.name == name else []
        given = upper and (upper.inside("( )") or (upper if key.upper == "bare" and upper.kind != "mark" else None))
        if entries[key].is_family and len(indices) >= key.lower and (given or not key.upper):
            indices[key.lower : key.lower] = [given] if given and key.upper else []
            member, left = applied(typer, typer.symbol(entries[key]), indices)
            return Resolved(
                entrywise.of_entries(typer, entries[key], member), left, after[bool(key.upper) :], entries[key]
            )
    if name in typer.bound:
        return Resolved(typer.bound[name], [], attached, None)
    if (plain := entries.get(Key(name))) and not (lower and typer.symbol(plain).type.is_scalar):
        return Resolved(entrywise.of_entries(typer, plain, typer.symbol(plain)), [], attached, plain)
    if lower and (longer := entries.get(Key(name, len(lower.items) + 1))):
        return Resolved(_gathered(typer, longer, lower.items), [], after, None)
    return None


def _indices(typer: Typer, script: Node, entry: Entry) -> Sequence[Node]:
    wanted = entry.key.lower
    if wanted == 2 and script.kind == "number" and len(script.text) == 2:
        return [Node("number", digit) for digit in script.text]
    if script.kind == "product" and wanted == 1 and typer.symbol(entry).type.element.is_scalar:
        return [script]
    return split_indices(script)


def applied(typer: Typer, function: Term, nodes: list[Node]) -> tuple[Term, list[Node]]:
    """Apply while there are arguments enough; give back those left over."""
    while function.type.kind == "function" and len(nodes) >= (count := len(function.type.parts) - 1):
        pairs = zip(nodes[:count], function.type.parts[:-1], strict=True)
        function, nodes = function(*(argument(typer, node, wanted) for node, wanted in pairs)), nodes[count:]
    return function, nodes


def argument(typer: Typer, node: Node, wanted: Type) -> Term:
    if wanted == INTEGER:
        return typer.index(node)
    place = typer.new("argument", wanted)
    return place if typer.attempt.sketch else shapes.alike(typer.term(node), place)[0]


def _called(factors: Factors, function: Term, indices: list[Node], attached: list[Script], entry: Entry | None) -> Term:
    typer = factors.typer
    found = factors.enclosed("( )", "[ ]", r"\{ \}")
    if found:
        given, later = list(arguments_in(found[0])), found[1]
        takes_vector = [part.is_vector for part in function.type.parts] == [True, False]
        if takes_vector and len(given) > 1 and function.type.element.kind != "function":
            given = [Node.over("bracket", found[0], text="( )")]  # f(x_1, …, x_n)
    elif entry and entry.main.head.arguments and all(typer.knows(node.text) for node in entry.main.head.arguments):
        given, later = list(entry.main.head.arguments), []  # \beta_t, for \beta_t(\delta)
    else:
        raise Question(f"`{function}` is a function, but has no argument in parentheses here", "Write its argument.")
    result, left = applied(typer, function, indices + given)
    if result.type.kind == "function" or (left and found) or any(s.kind == "signed" for _, s in attached):
        raise Question(f"`{factors.written()}` does not give `{function}` the arguments that it is declared with")
    return scripts.attach(typer, result, attached + later)


def _position(factors: Factors) -> tuple[Term, list[Script]] | None:
    """In `p(a)` with a vector p and a single integer a, that integer."""
    if not factors.is_adjacent:
        return None
    base, later = peel(factors.rest[0])
    content = base.inside("( )", "[ ]")
    if content is None or content.base.kind not in ("name", "number"):
        return None
    position = factors.typer.term(content)
    if position.type != INTEGER:
        return None
    factors.take()
    return position, later


def _gathered(typer: Typer, family: Entry, indices: Sequence[Node]) -> Term:
    """`p_t`, where `p_{t,i}` is declared for i from 1, is the vector of them."""
    symbol = typer.symbol(family)
    parameters = typer.scope.symbols.parameters_afresh(symbol)
    domain = parameters[-1].domain if parameters else ops.NATURALS
    if not ops.is_plainly_finite(domain) or domain.args[0] is not ONE or not symbol.type.element.is_scalar:
        raise Question(f"`{symbol}` is declared with {family.key.lower} indices, and has {len(indices)} here")
    i = typer.new("i", INTEGER)
    return ops.tabulate(i, domain, symbol(*map(typer.index, indices), i))
