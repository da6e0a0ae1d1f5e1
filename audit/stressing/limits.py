"""Reading a hypothesis as a limit on one symbol, so that instances can be built inside it and not filtered by it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain
from typing import Literal

from audit.claims import Context, Declaration
from audit.stressing.algebra import (
    degree,
    has_branches,
    is_affine,
    is_continuous_in,
    isolate,
    slope_vector,
    solve_affine,
    swapped,
)
from audit.stressing.atoms import Atom
from audit.stressing.entries import Entries, Slices
from audit.terms import (
    INTEGER,
    ONE,
    REAL,
    ZERO,
    ShapeError,
    Term,
    fresh,
    is_bound,
    number,
    ops,
    rewrite,
    substitute,
    subterms,
)
from audit.terms.integration.arithmetic import tidy


@dataclass(frozen=True)
class Limit:
    """What an atom asks of a symbol's value, in terms of its slot and its parameters.

    bound: (end, slope), an upper end where the slope is positive.  gauge: (size, radius, centre, degree, slope).
    above, below: (matrix,) in the Loewner order.  choice: (finite set,).  exact: (a value that meets an equation,).
    root: (a continuous function that must vanish,), for an equation that cannot be solved.
    """

    kind: Literal["bound", "gauge", "above", "below", "symmetric", "choice", "exact", "root"]
    terms: tuple[Term, ...]
    strict: bool = False
    when: Term = ops.TRUE
    move: Literal["subspace", "stretch"] | None = None  # what meeting an equation does to a vector, if it is so simple
    partial: bool = False  # it describes one branch of the atom, so only half the rows are built inside it
    cost: int = 0  # among the symbols that could carry an atom, the cheapest does

    @property
    def is_equation(self) -> bool:
        return self.kind in ("exact", "root")


def slot(declaration: Declaration) -> Term:
    """A symbol that stands for one value of the declared one, or for one member if that is a set."""
    type = declaration.symbol.type.element if declaration.parameters else declaration.symbol.type
    return fresh("x", type.element if type.kind == "set" else type, declaration.symbol)


def candidates(context: Context, atom: Atom) -> Iterator[tuple[Declaration, Limit]]:
    """Each symbol that could carry the atom, with the limit that it would put on it."""
    if any(variable.type != INTEGER for guard in atom.guards for variable in guard.free):
        return
    for penalty, relation in enumerate(dict.fromkeys(_spellings(context, atom.relation))):
        for use in subterms(relation):
            if not any(map(is_bound, use.free)):
                for declaration, limit in _carried_by(context, use, atom._replace(relation=relation)):
                    yield declaration, replace(limit, cost=limit.cost + 10 * penalty + 8 * _looks_ahead(use, relation))


def _looks_ahead(use: Term, relation: Term) -> bool:
    """Whether the relation has a later member of the same family, which had better be built from this one."""

    def offset(member: Term) -> Fraction:
        index = member.args[-1]
        return index.args[1].rational if index.op is ops.add and index.args[1].is_number else Fraction(0)

    members = (part for part in subterms(relation) if part.op is use.op is ops.apply and part.args[0] is use.args[0])
    return any(offset(member) > offset(use) for member in members)


def _spellings(context: Context, relation: Term) -> Iterator[Term]:
    """The relation; then with its definitions unfolded; then with the last term of each sum written out."""
    yield relation
    sizes = {symbol for declared in context.declared for size in declared.type.dimensions() for symbol in size.free}
    yield (relation := rewrite(relation, lambda term: term if term in sizes else context.unfold(term) or term))

    def last_apart(term: Term) -> Term:
        match term:
            case Term(ops.total, (variable, Term(ops.integer_range, (low, high)), body)) if high.type == INTEGER:
                return ops.total(variable, ops.integer_range(low, high - 1), body) + term.at(high)
        return term

    yield rewrite(relation, last_apart)


def _carried_by(context: Context, use: Term, atom: Atom) -> Iterator[tuple[Declaration, Limit]]:
    """Limits that come from treating one subterm as the unknown: a symbol, x_t, an entry, or a member of a set."""
    whole = use.args[0] if use.op is ops.entry else use
    owner = dict(atom.variables).get(whole, whole)
    declaration = context.declaration_of(owner)
    if declaration is None or declaration.kind == "defined" or use.type.kind not in ("integer", "real", "matrix"):
        return
    atom = atom._replace(variables=tuple(variable for variable in atom.variables if variable.symbol is not whole))
    if use.op is ops.entry:
        found = _on_entries(atom, use, declaration)
    else:
        found = chain(_on_whole(atom, use, slot(declaration)), _on_slices(atom, use, slot(declaration)))
    for limit, rest in found:
        if indexed := _at_parameters(limit, dict(rest.variables), rest.guards, declaration, owner):
            yield declaration, indexed


def _on_whole(atom: Atom, use: Term, unknown: Term) -> Iterator[tuple[Limit, Atom]]:
    """Each limit, with the atom's variables and guards that it does not yet account for."""
    try:
        relation = swapped(atom.relation, use, unknown)
    except ShapeError:  # it is a dimension
        return
    if unknown.type == use.type and unknown in relation.free:
        yield from ((limit, atom) for limit in _limits(relation, unknown))


def _on_entries(atom: Atom, entry: Term, declaration: Declaration) -> Iterator[tuple[Limit, Atom]]:
    """A limit on some entries, as one on the whole vector or matrix."""
    unknown, value = fresh("x", entry.type, entry), slot(declaration)
    if (entries := Entries.of(atom, entry)) is None:
        return
    for limit, _ in _on_whole(atom, entry, unknown):
        if limit.kind in ("bound", "choice") and entries.are_alike(limit.terms):
            yield limit, entries.rest
        elif limit.kind == "bound":
            yield replace(limit, terms=tuple(entries.filled(term, ZERO) for term in limit.terms)), entries.rest
        elif limit.kind == "exact" and unknown not in limit.terms[0].free:
            imposed = entries.imposed(limit.terms[0], value, declaration.body)
            yield replace(limit, terms=(imposed,), cost=limit.cost + 6), entries.rest


def _on_slices(atom: Atom, use: Term, value: Term) -> Iterator[tuple[Limit, Atom]]:
    """An equation on each row of a matrix, or on each column."""
    for slices in Slices.of(atom, use) if atom.relation.op is ops.eq else ():
        for limit in _limits(slices.relation, slices.vector):
            if limit.kind == "exact":
                yield Limit("exact", (slices.assembled(limit.terms[0], value),), cost=limit.cost + 4), slices.rest


def _at_parameters(
    limit: Limit, domains: dict[Term, Term], guards: tuple[Term, ...], declaration: Declaration, use: Term
) -> Limit | None:
    """Restate a limit on x_{t+1} for all t as one on x_p for the p that it reaches."""
    domains, solved, conditions = dict(domains), dict[Term, Term](), list(guards)
    for parameter, index in zip(declaration.parameters, use.args[1:], strict=True):
        variable = next((v for v in domains if v in index.free), None)
        root = variable and isolate(index, parameter.symbol, variable)
        if variable and root and root[0].type == INTEGER:
            solved[variable] = root[0]
            if (domain := domains.pop(variable)) is not parameter.domain or index is not variable:
                conditions.append(ops.membership(variable, domain))
        else:
            conditions.append(ops.eq(parameter.symbol, index))
    when, terms = ops.all_of(*conditions), list(limit.terms)
    for variable, domain in reversed(domains.items()):
        if variable in when.free or limit.kind != "bound" or not terms[1].is_number or not terms[0].type.is_scalar:
            return None
        terms[0] = (ops.minimum if terms[1].rational > 0 else ops.maximum)(variable, domain, terms[0])
    return replace(
        limit,
        terms=tuple(substitute(term, solved) for term in terms),
        when=substitute(when, solved),
        cost=limit.cost + 4 * bool(domains),
    )


def _limits(relation: Term, unknown: Term) -> Iterator[Limit]:
    match relation:
        case Term(ops.member, (x, collection)) if x is unknown:
            yield Limit("choice", (collection,))
        case Term(ops.eq, (a, b)) if unknown.type.kind == "matrix" and {a, b} == {unknown, unknown.T}:
            yield Limit("symmetric", ())
        case Term(ops.eq | ops.le | ops.lt | ops.loewner_le | ops.loewner_lt, (a, b)):
            sided = [(a, b, 1), (b, a, -1)]
            for side, other, sign in (entry for entry in sided if unknown in entry[0].free):
                found = _equation if relation.op is ops.eq else _inequality
                for limit in found(side, other, unknown, sign):
                    yield replace(limit, strict=relation.op in (ops.lt, ops.loewner_lt))


def _solved(side: Term, other: Term, unknown: Term, branch: Term = ONE) -> tuple[Term, Term, int] | None:
    """The root, the slope of `side - other`, and what it costs to build on them."""
    if unknown not in other.free and (root := isolate(side, other, unknown, branch)):
        return *root, 2 if side is unknown else 3
    root = solve_affine(side - other, unknown)
    return (*root, 4) if root else None


def _inequality(side: Term, other: Term, unknown: Term, sign: int) -> Iterator[Limit]:
    """`side` is below `other` if the sign is positive, and above it otherwise."""
    solved = _solved(side, other, unknown)
    if unknown.type.is_scalar:
        if solved and side.type.is_scalar:
            root, slope, cost = solved
            yield Limit(
                "bound", (root, tidy(slope if sign > 0 else -slope)), cost=cost, partial=has_branches(side, unknown)
            )
    elif not side.type.is_scalar:
        if solved and (solved[1].is_number or side.op is ops.mul):
            rises = sign * (solved[1].rational if solved[1].is_number else 1) > 0
            yield Limit("below" if rises else "above", (solved[0],), cost=solved[2] - 2 + rises)
    elif unknown not in other.free:
        if side.args == (unknown,) and side.op is (ops.lambda_max if sign > 0 else ops.lambda_min):
            yield Limit("below" if sign > 0 else "above", (other * ops.identity(unknown.type.sizes[0]),))
        elif other is not ZERO and (gauge := _gauge(side, unknown)):
            size, centre, power = gauge
            yield Limit("gauge", (size, other, centre, power, number(sign)), cost=int(not unknown.type.is_vector))


def _equation(side: Term, other: Term, unknown: Term, _: int) -> Iterator[Limit]:
    branch = ops.if_else(ops.lt(unknown, 0), -1, 1) if unknown.type.is_scalar else ONE
    if solved := _solved(side, other, unknown, branch):
        if unknown.type.accepts(solved[0].type):
            yield Limit("exact", (solved[0],), cost=solved[2] - 2)
    elif unknown.type == side.type == REAL and is_continuous_in(side - other, unknown):
        yield Limit("root", (side - other,), cost=25)
    elif unknown.type.kind != "matrix" or unknown in other.free:
        return
    elif side is unknown.T * unknown and other.op is ops.identity:
        yield Limit("exact", (unknown * side ** Fraction(-1, 2),), cost=3)
    elif side is unknown * unknown.T and other.op is ops.identity:
        yield Limit("exact", (side ** Fraction(-1, 2) * unknown,), cost=3)
    elif side.type.is_scalar and other is not ZERO and (gauge := _gauge(side, unknown)):
        size, centre, power = gauge
        offset = unknown if centre.op is ops.zeros else unknown - centre
        stretch = (other / substitute(size, {unknown: offset})) ** number(1 / power.rational)
        cost = 3 + (not unknown.type.is_vector)
        yield Limit("exact", (centre + stretch * offset,), cost=cost, move="stretch" if offset is unknown else None)
    elif side.type.is_scalar and unknown.type.is_vector and is_affine(side, unknown):
        normal = slope_vector(side, unknown)
        yield Limit(
            "exact",
            (unknown + (other - side) / (normal.T * normal) * normal,),
            cost=5,
            move="subspace" if other is ZERO and degree(side, unknown) == 1 else None,
        )


def _gauge(side: Term, unknown: Term) -> tuple[Term, Term, Term] | None:
    """`side` as a homogeneous function of the unknown's offset from a centre: the function, centre and degree."""
    centre = ops.zero_like(unknown)
    for part in subterms(side):
        shifted = part.op is ops.add and part.type == unknown.type and not any(map(is_bound, part.free))
        if shifted and {unknown, -unknown} & set(part.args) and (root := isolate(part, centre, unknown)):
            centre, offset = root[0], unknown if unknown in part.args else -unknown
            if unknown in swapped(side, part, centre).free:
                return None
            side = swapped(side, part, offset)
            break
    power = degree(side, unknown)
    return (side, centre, number(power)) if power else None
