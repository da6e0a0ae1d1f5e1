"""Reading a hypothesis as a limit on one symbol, so that instances can be built inside it and not filtered by it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal, NamedTuple

from audit.claims import Context, Declaration, Variable, for_all
from audit.stressing.algebra import degree, has_branches, is_affine, isolate, slope_vector, solve_affine
from audit.terms import (
    INTEGER,
    ONE,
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
from audit.terms.evaluation.ellipsoids import as_ellipsoid, distance_from


class Atom(NamedTuple):
    """One relation of a hypothesis, for all values of the variables that meet the guards."""

    relation: Term
    variables: tuple[Variable, ...] = ()
    guards: tuple[Term, ...] = ()

    @property
    def formula(self) -> Term:
        guarded = ops.implies(ops.all_of(*self.guards), self.relation) if self.guards else self.relation
        return for_all(self.variables, guarded)


@dataclass(frozen=True)
class Limit:
    """What an atom asks of a symbol's value, in terms of its slot and its parameters.

    bound: (end, slope), an upper end where the slope is positive.  gauge: (size, radius, centre, degree, slope).
    above, below: (matrix,) in the Loewner order.  choice: (finite set,).  exact: (a value that meets an equation,).
    """

    kind: Literal["bound", "gauge", "above", "below", "symmetric", "choice", "exact"]
    terms: tuple[Term, ...]
    strict: bool = False
    when: Term = ops.TRUE
    move: Literal["subspace", "stretch"] | None = None  # what meeting an equation does to a vector, if it is so simple
    partial: bool = False  # it describes one branch of the atom, so only half the rows are built inside it
    cost: int = 0  # among the symbols that could carry an atom, the cheapest does


def slot(declaration: Declaration) -> Term:
    """A symbol that stands for one value of the declared one, or for one member if that is a set."""
    type = declaration.symbol.type.element if declaration.parameters else declaration.symbol.type
    return fresh("x", type.element if type.kind == "set" else type, declaration.symbol)


def atoms(context: Context, whole: Atom) -> Iterator[Atom]:
    """The simplest relations that together say the same."""
    parts: list[Atom]
    formula = whole.relation
    match formula:
        case Term(ops.conjunction, both):
            parts = [whole._replace(relation=part) for part in both]
        case Term(ops.implies, (guard, inner)):
            parts = [Atom(inner, whole.variables, (*whole.guards, guard))]
        case Term(ops.forall, (bound, domain, _)):
            variable = fresh("x", bound.type, formula)
            parts = [Atom(formula.at(variable), (*whole.variables, Variable(variable, domain)), whole.guards)]
        case _:
            simpler = _simpler(context, formula)
            if simpler is None:
                yield from [] if formula is ops.TRUE else [_over_balls(context, whole)]
                return
            parts = [whole._replace(relation=simpler)]
    for part in parts:
        yield from atoms(context, part)


def _over_balls(context: Context, atom: Atom) -> Atom:
    """ "‖x - p‖ ≤ b for all x in a ball", said of the ball's centre and radius."""
    for variable in reversed(atom.variables):
        ball = as_ellipsoid(context.unfold(variable.domain) or variable.domain)
        if ball is None or ball.weight is not None or atom.relation.op is not ops.le or atom.guards:
            continue
        distance, bound = atom.relation.args
        if (point := distance_from(distance, variable.symbol)) and variable.symbol not in bound.free:
            relation = ops.le(ZERO if point is ball.centre else ops.norm(point - ball.centre), bound - ball.radius)
            atom = Atom(relation, tuple(other for other in atom.variables if other is not variable))
    return atom


def belongs(x: Term, collection: Term) -> Term:
    """Membership, left folded for a finite set, from which a builder picks."""
    if collection.op is ops.cube:
        return ops.over_entries(ops.forall, x, lambda entry: belongs(entry, collection.args[0]))
    if collection.op is ops.finite_subsets:
        return ops.subset(x, collection.args[0])
    return ops.member(x, collection) if collection.op is ops.finite_set else ops.membership(x, collection)


def _simpler(context: Context, formula: Term) -> Term | None:
    relate = formula.op
    match formula:
        case Term(ops.member, (x, collection)):
            unfolded = belongs(x, context.unfold(collection) or collection)
            return None if unfolded is formula else unfolded
        case Term(ops.subset, sets):
            return relate.meaning(*sets) if relate.meaning else None
        case Term(ops.le | ops.lt, (Term(ops.greater, both), high)):
            return ops.all_of(*(relate(low, high) for low in both))
        case Term(ops.le | ops.lt, (low, Term(ops.lesser, both))):
            return ops.all_of(*(relate(low, high) for high in both))
        case Term(ops.le | ops.lt, (Term(ops.absolute, (x,)), high)):
            return ops.all_of(relate(x, high), relate(-high, x))
        case Term(ops.le | ops.lt, (Term(ops.max_norm, (x,)), high)):
            return ops.over_entries(ops.forall, x, lambda entry: relate(ops.absolute(entry), high))
        case Term(ops.le | ops.lt, (Term(ops.maximum, (bound, domain, _)) as extremum, high)):
            variable = fresh("x", bound.type, formula)
            return ops.forall(variable, domain, relate(extremum.at(variable), high))
        case Term(ops.le | ops.lt, (low, Term(ops.minimum, (bound, domain, _)) as extremum)):
            variable = fresh("x", bound.type, formula)
            return ops.forall(variable, domain, relate(low, extremum.at(variable)))
    return None


def candidates(context: Context, atom: Atom) -> Iterator[tuple[Declaration, Limit]]:
    """Each symbol that could carry the atom, with the limit that it would put on it."""
    if any(variable.type != INTEGER for guard in atom.guards for variable in guard.free):
        return
    for penalty, relation in enumerate(dict.fromkeys(_spellings(context, atom.relation))):
        for use in subterms(relation):
            if not any(map(is_bound, use.free)):
                for declaration, limit in _carried_by(context, use, atom._replace(relation=relation)):
                    yield declaration, replace(limit, cost=limit.cost + 10 * penalty)


def _spellings(context: Context, relation: Term) -> Iterator[Term]:
    """The relation; then with its definitions unfolded; then with the last term of each sum written out."""
    yield relation
    yield (relation := rewrite(relation, lambda term: context.unfold(term) or term))

    def last_apart(term: Term) -> Term:
        match term:
            case Term(ops.total, (variable, Term(ops.integer_range, (low, high)), body)) if high.type == INTEGER:
                return ops.total(variable, ops.integer_range(low, high - 1), body) + term.at(high)
        return term

    yield rewrite(relation, last_apart)


def _carried_by(context: Context, use: Term, atom: Atom) -> Iterator[tuple[Declaration, Limit]]:
    """Limits that come from treating one subterm as the unknown: a symbol, x_t, an entry, or a member of a set."""
    domains = dict(atom.variables)
    owner = domains.get(use, use.args[0] if use.op is ops.entry else use)
    owner = domains.get(owner, owner) if use.op is ops.entry else owner
    declaration = context.declaration_of(owner)
    if declaration is None or declaration.kind == "defined" or use.type.kind not in ("integer", "real", "matrix"):
        return
    unknown = fresh("x", use.type, use) if use.op is ops.entry else slot(declaration)
    try:
        relation = _swapped(atom.relation, use, unknown)
    except ShapeError:  # it is a dimension
        return
    if unknown.type != use.type or unknown not in relation.free:
        return
    domains.pop(use.args[0] if use.op is ops.entry else use, None)
    for limit in _limits(relation, unknown):
        placed = _on_entries(limit, use, domains) if use.op is ops.entry else (limit, domains)
        if placed and (indexed := _at_parameters(*placed, atom.guards, declaration, owner)):
            yield declaration, indexed


def _on_entries(limit: Limit, entry: Term, domains: dict[Term, Term]) -> tuple[Limit, dict[Term, Term]] | None:
    """A limit on the entry at each position, as one on the whole vector or matrix."""
    whole, *indices = entry.args
    wanted = {i: ops.positions(size) for i, size in zip(indices, whole.type.sizes, strict=True) if size is not ONE}
    if limit.kind not in ("bound", "choice") or any(domains.get(i) is not at for i, at in wanted.items()):
        return None
    if indices[0] is indices[1]:
        return None
    if any(term.free & wanted.keys() for term in limit.terms):
        if not whole.type.is_vector or limit.kind == "choice":
            return None
        limit = replace(limit, terms=tuple(ops.tabulate(indices[0], wanted[indices[0]], t) for t in limit.terms))
    return limit, {variable: domain for variable, domain in domains.items() if variable not in wanted}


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
            yield Limit("bound", (root, slope if sign > 0 else -slope), cost=cost, partial=has_branches(side, unknown))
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
    elif unknown.type.kind != "matrix" or unknown in other.free:
        return
    elif side is unknown.T * unknown and other.op is ops.identity:
        yield Limit("exact", (unknown * side ** Fraction(-1, 2),), cost=3)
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
            if unknown in _swapped(side, part, centre).free:
                return None
            side = _swapped(side, part, offset)
            break
    power = degree(side, unknown)
    return (side, centre, number(power)) if power else None


def _swapped(term: Term, old: Term, new: Term) -> Term:
    return rewrite(term, lambda part: new if part is old else part)
