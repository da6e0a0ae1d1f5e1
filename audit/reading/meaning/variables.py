"""Variables that a script, a `for` or a sentence introduces: their shapes first, and their ranges once all is read."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import TYPE_CHECKING

from audit.claims import Context, Judgement, Variable
from audit.reading.formulas import Node, bound_by, mentioned
from audit.reading.meaning import indices, sets, usage
from audit.terms import INTEGER, ONE, REAL, ZERO, Operator, Term, ops

if TYPE_CHECKING:
    from audit.reading.meaning.typer import Typer

End = tuple[Term, bool]  # a bound, and whether it is strict


@dataclass(eq=False, repr=False)
class Draft:
    """A variable whose range is not yet final. `domain` is the set written for it, if one is."""

    symbol: Term
    domain: Term | None = None
    is_limited: bool = False  # an end was written


def conditions_in(script: Node) -> list[Node]:
    """The relations of a script, with `i, j \\in S`, `1 \\le i, j \\le n` and `i = 1, \\dots, n` each made one."""
    if script.kind == "given" or (script.kind == "logic" and {s.text for s in script.children[1::2]} == {r"\wedge"}):
        return [condition for part in script.children[::2] for condition in conditions_in(part)]
    result: list[Node] = []
    loose: list[Node] = []
    for item in [*script.items, None]:
        if item and item.kind not in ("chain", "logic", "quantifier") and (result or item.kind == "name"):
            loose.append(item)
            continue
        if result and _enumerates(result[-1], loose):
            subject, _, first = result.pop().children
            values = Node.over("bracket", Node.over("list", first, *loose), text=r"\{ \}")
            result, loose = [*result, Node.over("chain", subject, Node("sign", r"\in"), values)], []
        result += [node for node in loose if node.kind != "name"]
        if item:
            result.append(_shared(result, [node for node in loose if node.kind == "name"], item))
        loose = []
    return result


def _enumerates(start: Node, more: list[Node]) -> bool:
    if [sign.text for sign in start.children[1::2]] != ["="] or start.kind != "chain":
        return False
    return any(part.kind in ("dots", "number") for node in more for part in node.factors) or any(
        part.kind == "dots" for part in start.children[2].factors
    )


def _shared(earlier: list[Node], names: list[Node], relation: Node) -> Node:
    """A relation that starts with a letter is about the bare letters before it too, and may continue `1 \\le i`."""
    if relation.kind != "chain" or relation.children[0].kind != "name":
        return relation
    start: tuple[Node, ...] = ()
    before = earlier[-1].children if earlier and earlier[-1].kind == "chain" else ()
    if len(before) == 3 and before[0].kind == "number" and relation.children[1].text in (r"\le", "<"):
        start, names = earlier.pop().children[:2], [before[2], *names]
    subject = Node.over("list", *names, relation.children[0]) if names else relation.children[0]
    return Node.over("chain", *start, subject, *relation.children[1:])


def introduce(
    typer: Typer, names: Sequence[str], conditions: Sequence[Node], nodes: Sequence[Node], purpose: str = ""
) -> tuple[Typer, list[Draft], list[Term]]:
    """Bind the names, and read the conditions under them. `nodes` show how the names are used.

    The variables of a `purpose` "count" are integers unless a set is written; those of a "claim" may be either.
    """
    written = {name: c for c in reversed(conditions) if _is_membership(c) for name in bound_by(c) if name in names}
    needs = {name: set(mentioned(c.children[2], typer.is_family)) - {name} for name, c in written.items()}
    waiting, drafts = list(names), []
    while waiting:
        name = next((n for n in waiting if needs.get(n, set()).isdisjoint(waiting)), waiting[0])
        waiting.remove(name)
        if name in written:
            domain: Term | None = sets.region(typer, written[name].children[2])
        else:
            domain = None if purpose == "count" else usage.domain_of(typer, name, nodes)
        if domain or purpose == "count":
            type = domain.type.element if domain else INTEGER
        else:
            type = usage.type_of(typer, name, nodes, hedges=purpose == "claim")
        drafts.append(Draft(typer.new(name, type), domain))
        typer = typer.binding({name: drafts[-1].symbol})
    rest = [c for c in conditions if not (_is_membership(c) and all(written.get(n) is c for n in bound_by(c)))]
    return typer, drafts, [fact for condition in rest for fact in ops.conjuncts(typer.formula(condition))]


def _is_membership(node: Node) -> bool:
    is_member = node.kind == "chain" and [sign.text for sign in node.children[1::2]] == [r"\in"]
    return is_member and all(item.kind == "name" for item in node.children[0].items)


def settle(
    typer: Typer, drafts: Sequence[Draft], facts: Sequence[Term], terms: Sequence[Term], *, least: Term = ONE
) -> tuple[list[Variable], list[Term]]:
    """Each variable with its range, and the facts that no range absorbed.

    An end that is not written is where the declarations of the `terms` end; if none bears on it, it starts at `least`.
    """
    left, variables = list(facts), []
    for i, draft in enumerate(drafts):
        later = [other.symbol for other in drafts[i + 1 :]]
        domain = draft.domain or ops.everything(draft.symbol.type)
        if domain is ops.REALS:
            domain = _interval(*_ends(draft.symbol, later, left))
        elif domain.op is ops.integer_range and (typer.attempt.narrows or not ops.is_plainly_finite(domain)):
            users = [*terms, *facts, *(other.domain for other in drafts if other.domain)]
            domain = _integer_range(typer, draft, later, left, users, least)
        variables.append(Variable(draft.symbol, domain))
    return variables, left


def _integer_range(
    typer: Typer, draft: Draft, later: list[Term], facts: list[Term], users: list[Term], least: Term
) -> Term:
    variable, written = draft.symbol, draft.domain or ops.INTEGERS
    below, above = _ends(variable, later, facts)
    lows = [written.args[0], *(_whole(end, is_strict, ops.ceiling, ops.floor, 1) for end, is_strict in below)]
    highs = [written.args[1], *(_whole(end, is_strict, ops.floor, ops.ceiling, -1) for end, is_strict in above)]
    draft.is_limited = bool(above or below)
    if above and below and not typer.attempt.narrows:
        return indices.between(lows, highs)
    found = [use for term in users for use in indices.uses(term, typer.scope.symbols.parameters)]
    if not below and not draft.domain:
        from_one = any(indices.needs_positive(variable, term) for term in users)
        lows.append(ONE if from_one else ZERO if indices.is_index(variable, found) else least)
    domain, conditions = indices.range_of(variable, found, later, indices.between(lows, highs))
    facts += conditions
    if len(above) == 1 and domain.op is ops.integer_range and not draft.domain and _runs_to(typer, variable, highs[1]):
        domain = ops.integer_range(domain.args[0], highs[1])
    return _simplified(typer, domain)


def _runs_to(typer: Typer, variable: Term, end: Term) -> bool:
    """A sum over `s \\le t` runs all the way to an index t, whose own range will follow from that."""
    operated = typer.attempt.operated
    is_index = len(end.free) == 1 and end.free.isdisjoint({*typer.scope.symbols.entries, *operated})
    return variable in operated and is_index and indices.offset(end, *end.free) is not None


def _simplified(typer: Typer, domain: Term) -> Term:
    """`\\max\\{K, 0\\}` as a lower end is K, if K is declared to be at least 0."""
    if domain.op is ops.integer_range and domain.args[0].op is ops.greater:
        for end, other in permutations(domain.args[0].args):
            if other.is_number and (least := typer.scope.symbols.least(end)) and least.rational >= other.rational:
                return ops.integer_range(end, domain.args[1])
    return domain


def _whole(end: Term, is_strict: bool, inward: Operator, outward: Operator, step: int) -> Term:
    if end.type == INTEGER or ops.is_infinite(end):
        return indices.tidy(end + step) if is_strict else end
    return outward(end) + step if is_strict else inward(end)


def _ends(variable: Term, later: Sequence[Term], facts: list[Term]) -> tuple[list[End], list[End]]:
    """Take from `facts` the plain bounds on the variable from below and above. `i < j \\le n` bounds i by n too."""
    below: list[End] = []
    above: list[End] = []
    bounds = [fact for fact in facts if fact.op in (ops.le, ops.lt)]
    for fact in bounds:
        for side, ends in enumerate((above, below)):
            other = fact.args[1 - side]
            if fact.args[side] is variable and other.free.isdisjoint([variable, *later]):
                ends.append((other, fact.op is ops.lt))
                facts.remove(fact)
            elif fact.args[side] is variable and other in later:
                beyond = [f.args[1 - side] for f in bounds if f.args[side] is other]
                ends += [(end, fact.op is ops.lt) for end in beyond if end.free.isdisjoint([variable, *later])]
    if variable.type == REAL:
        facts += [(ops.lt if strict else ops.le)(end, variable) for end, strict in below[1:]]
        facts += [(ops.lt if strict else ops.le)(variable, end) for end, strict in above[1:]]
    return below, above


def _interval(below: list[End], above: list[End]) -> Term:
    (low, open_below), (high, open_above) = [*below, (-ops.INFINITY, True)][0], [*above, (ops.INFINITY, True)][0]
    return sets.INTERVALS[f"{'[('[open_below]} {'])'[open_above]}"](low, high)


def restricted(variables: Sequence[Variable], facts: Sequence[Term]) -> list[Variable]:
    """Fold each fact into the range of the last variable that it mentions."""
    result, left = [], list(facts)
    for variable in reversed(variables):
        own = [fact for fact in left if variable.symbol in fact.free or variable is variables[0]]
        left = [fact for fact in left if fact not in own]
        result.append(Variable(variable.symbol, ops.set_builder(*variable, ops.all_of(*own))) if own else variable)
    return result[::-1]


def close(
    typer: Typer, conditions: Sequence[Node], bare: Sequence[str], read: Callable[[Typer], Term], *, rebinds: bool
) -> Judgement:
    """Read a statement under its conditions, for all values of its free indices and of the variables they introduce.

    With `rebinds`, even a declared letter is a variable if a condition places it in a set, or it is `bare`;
    without, if both are so.
    The judgement's context is left empty.
    """
    members = [name for condition in conditions if _is_membership(condition) for name in bound_by(condition)]
    names = [*(name for condition in conditions if condition.kind == "chain" for name in bound_by(condition)), *bare]
    rebound = {*members, *bare} if rebinds else {name for name in members if name in bare or typer.is_drafted(name)}
    names = [name for name in dict.fromkeys(names) if not typer.knows(name) or name in rebound]
    equations = [c for c in conditions if c.kind == "chain" and c.children[1].text in ("=", ":=")]
    aliases = {equation.children[0].text: equation for equation in equations if equation.children[0].text in names}
    names = [name for name in names if name not in aliases]
    for name, alias in aliases.items():
        typer = typer.binding({name: typer.term(alias.children[2])})
    conditions = [condition for condition in conditions if condition not in aliases.values()]
    inner, drafts, facts = introduce(typer, names, conditions, typer.attempt.nodes, "" if rebinds else "claim")
    body = read(inner)
    body, facts = inner.finished(body), [inner.finished(fact) for fact in facts]
    facts += [proviso for proviso in typer.attempt.provisos if proviso.free <= body.free and not rebinds]
    free = list(typer.attempt.free.values())
    users = [body, *facts, *(draft.domain for draft in drafts if draft.domain)]
    found = [use for term in users for use in indices.uses(term, typer.scope.symbols.parameters)] if free else []
    if stray := [index for index in free if not indices.is_index(index, found)]:
        raise usage.unknown(typer, stray[0].name)
    variables, facts = settle(inner, [*map(Draft, free), *drafts], facts, [body])
    return _without_idle(variables, facts, body)


def _without_idle(variables: list[Variable], facts: list[Term], body: Term) -> Judgement:
    """An index that only a condition mentions is that condition's own: "whenever each x_t is at most 1"."""
    kept: list[Variable] = []
    for variable in reversed(variables):
        needed = any(variable.symbol in term.free for term in (body, *(other.domain for other in kept)))
        if needed or (variable.symbol.type != INTEGER and any(variable.symbol in fact.free for fact in facts)):
            kept.insert(0, variable)
        else:
            facts = [ops.forall(*variable, fact) if variable.symbol in fact.free else fact for fact in facts]
    return Judgement(Context(), body, tuple(kept), tuple(dict.fromkeys(facts)))
