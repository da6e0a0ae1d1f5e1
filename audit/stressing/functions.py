"""Functions known only by their properties, replaced by a formula whose coefficients the search chooses.

With u = x - c, the formula is  f(x) = k + bᵀu + uᵀdiag(h)u / 2 + w·huber(aᵀu), where huber(z) is z²/2 up to |z| = r
and linear beyond. It holds the linear, quadratic and nearly kinked functions on which first-order bounds are tight,
and its Hessian lies between diag(h) and diag(h) + w aaᵀ, so each property follows from bounds on the coefficients.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

from audit.claims import Context, Declaration, Hypothesis, Variable, for_all
from audit.stressing.limits import Atom, atoms
from audit.terms import INTEGER, REAL, ZERO, Term, fresh, function_type, ops, rewrite, subterms, symbol
from audit.terms.evaluation.ellipsoids import as_ellipsoid

_NON_NEGATIVE = ops.right_open_interval(0, ops.INFINITY)
_COEFFICIENT = "coefficient "
Remarks = tuple[tuple[str, str], ...]


def _length(x: Term) -> Term:
    return ops.absolute(x) if x.type.is_scalar else ops.norm(x)


class _Formula(NamedTuple):
    k: Term
    w: Term
    r: Term
    c: Term
    h: Term
    b: Term
    a: Term

    def _parts(self, x: Term) -> tuple[Term, Term, Term]:
        u = x - self.c
        curved = (self.h if u.type.is_scalar else ops.diagonal(self.h)) * u
        return u, curved, ops.greater(-self.r, ops.lesser(self.a.T * u, self.r))

    def at(self, x: Term) -> Term:
        u, curved, clipped = self._parts(x)
        return self.k + self.b.T * u + u.T * curved / 2 + self.w * clipped * (self.a.T * u - clipped / 2)

    def gradient(self, x: Term) -> Term:
        _, curved, clipped = self._parts(x)
        return self.b + curved + self.w * clipped * self.a

    def curvature(self, low: Term | None, high: Term | None) -> Term:
        def bounds(h: Term) -> Term:
            return ops.all_of(ops.le(low, h) if low else ops.TRUE, ops.le(h, high) if high else ops.TRUE)

        return bounds(self.h) if self.h.type.is_scalar else ops.over_entries(ops.forall, self.h, bounds)

    @property
    def steepest(self) -> Term:
        return ops.absolute(self.h) if self.h.type.is_scalar else ops.max_norm(self.h)

    @property
    def level(self) -> Term:
        """The gradient vanishes at c."""
        return ops.eq(self.b, ops.zero_like(self.b))

    @property
    def least_at_centre(self) -> Term:
        return ops.all_of(self.level, self.curvature(ZERO, None), ops.le(0, self.w))

    def smooth(self, bound: Term) -> Term:
        return ops.all_of(self.curvature(-bound, bound), ops.le(_length(self.a) ** 2, bound - self.steepest))

    def lipschitz(self, bound: Term, region: Term) -> Term:
        if (ball := as_ellipsoid(region)) and ball.weight is None:
            far = ball.radius + _length(ball.centre - self.c)
            left, flat = bound - self.steepest * far, ops.le(self.steepest * far, bound)
        else:
            left, flat = bound, ops.eq(self.h, ops.zero_like(self.h))
        linear = _length(self.b)
        return ops.all_of(flat, ops.le(linear, left), ops.le(self.r * _length(self.a), left - linear))


class _Replacement:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.coefficients = {d.symbol: _coefficients(d) for d in context.declarations if _is_replaced(d)}
        self.further: list[Term] = []  # what replacing a minimum over a set relies on

    def formula(self, use: Term) -> _Formula | None:
        found = self.context.declaration_of(use)
        if found is None or found.symbol not in self.coefficients:
            return None
        return _Formula(
            *(d.symbol(*use.args[1:]) if d.parameters else d.symbol for d in self.coefficients[found.symbol])
        )

    def spelt(self, term: Term) -> Term:
        return rewrite(rewrite(term, self._minimum), self._applied)

    def _minimum(self, term: Term) -> Term:
        match term:
            case Term(ops.argmin | ops.minimum | ops.infimum, (x, region, Term(ops.apply, (use, point)))):
                if point is x and (f := self.formula(use)) and (use.free | region.free) <= self.context.declared.keys():
                    self.further += [f.least_at_centre, ops.member(f.c, region)]
                    return f.c if term.op is ops.argmin else f.k
        return term

    def _applied(self, term: Term) -> Term:
        if term.op in (ops.apply, ops.gradient) and (f := self.formula(term.args[0])):
            return f.at(term.args[1]) if term.op is ops.apply else f.gradient(term.args[1])
        return term

    def sufficient(self, atom: Atom) -> Term:
        """A formula on the coefficients that implies the atom."""
        points = {x: region for x, region in atom.variables if x.type.kind != "integer"}
        found = self._of_property(_as_property(atom.relation, points)) or self._of_relation(atom.relation, points)
        if found is None:
            return self.spelt(atom.formula)
        kept = tuple(variable for variable in atom.variables if variable.symbol not in points.keys() - found.free)
        return self.spelt(Atom(found, kept, atom.guards).formula)

    def _of_property(self, relation: Term) -> Term | None:
        if not relation.args or (f := self.formula(relation.args[0])) is None:
            return None
        match relation.op:
            case ops.convex | ops.strongly_convex:
                return ops.all_of(f.curvature((*relation.args, ZERO)[2], None), ops.le(0, f.w))
            case ops.concave:
                return ops.all_of(f.curvature(None, ZERO), ops.le(f.w, 0))
            case ops.smooth:
                return f.smooth(relation.args[2])
            case ops.lipschitz:
                region = relation.args[1]
                return f.lipschitz(relation.args[2], self.context.unfold(region) or region)
            case ops.non_decreasing:
                return ops.all_of(ops.eq(f.h, 0), ops.le(f.r * _length(f.a), f.b))
        return None

    def _of_relation(self, relation: Term, points: dict[Term, Term]) -> Term | None:
        """Properties that the author wrote out: a minimiser, a lower bound, a bounded gradient."""
        match relation:
            case Term(ops.eq, (Term(ops.gradient, (use, point)), zero)) if zero is ops.zero_like(point):
                if point not in points and (f := self.formula(use)):
                    return ops.all_of(f.level, ops.eq(f.c, point))
            case Term(ops.le, (low, Term(ops.apply, (use, x)))) if x in points and low.free.isdisjoint(points):
                if f := self.formula(use):
                    attained = low.op is ops.apply and low.args[0] is use
                    return ops.all_of(f.least_at_centre, ops.eq(f.c, low.args[1]) if attained else ops.le(low, f.k))
            case Term(ops.le, (Term(ops.norm | ops.absolute, (Term(ops.gradient, (use, x)),)), bound)) if x in points:
                if bound.free.isdisjoint(points) and (f := self.formula(use)):
                    return f.lipschitz(bound, self.context.unfold(points[x]) or points[x])
        return None


def _as_property(relation: Term, points: dict[Term, Term]) -> Term:
    """A property of a function, where the author wrote out the inequality that defines it."""
    uses = [part for part in subterms(relation) if part.op in (ops.apply, ops.gradient) and part.args[1] in points]
    uses = [use for use in uses if use.args[0].type == function_type([use.args[1].type], REAL)]
    if len(points) != 2 or len(set(points.values())) > 1 or not uses or relation.op is not ops.le:
        return relation
    f, (low, high), region = uses[0].args[0], relation.args, next(iter(points.values()))
    for x, y in permutations(points):
        slope, distance = ops.gradient(f, x), _length(x - y)
        change, bound = (high, low.args[0]) if low.op is ops.neg else (low, high)  # |z| ≤ b arrives in two halves
        if (
            bound.op is ops.mul
            and bound.args[1] in (distance, _length(y - x))
            and bound.args[0].free.isdisjoint(points)
        ):
            if change in (_length(slope - ops.gradient(f, y)), slope - ops.gradient(f, y)):
                return ops.smooth(f, region, bound.args[0])
            if change is f(x) - f(y):
                return ops.lipschitz(f, region, bound.args[0])
        if high is f(y) and low is f(x) + slope.T * (y - x):
            return ops.convex(f, region)
    return relation


def plainer(context: Context, claimed: Term) -> Context:
    """A function of an integer is a sequence, and a set known only to be convex may as well be a ball."""
    declared, formulas = dict(context.declared), [h.formula for h in context.hypotheses]
    for d in context.declarations:
        if (
            d.kind == "free"
            and d.body.op is ops.functions
            and not d.parameters
            and d.body.args[0].type.element == INTEGER
        ):
            index = Variable(fresh("i", INTEGER, d.symbol), d.body.args[0])
            declared[d.symbol] = replace(d, body=d.body.args[1], parameters=(index,))
        match d.body:
            case Term(ops.set_builder, (x, space, Term(ops.le, (Term(ops.apply, (level, point)), bound)))):
                uses = [
                    t for t in (claimed, *formulas, *(other.body for other in declared.values())) if level in t.free
                ]
                alone = level.is_symbol and uses == [ops.convex(level, space), d.body] and space.op is ops.matrices
                if alone and point is x and bound is ZERO and _is_replaced(declared[level]):
                    centre, radius = (
                        symbol(rf"\text{{{word} of }} {d.symbol.name}", type)
                        for word, type in (("centre", x.type), ("radius", REAL))
                    )
                    formulas.remove(uses[0])
                    del declared[level]
                    ball = {
                        centre: Declaration(centre, "free", space),
                        radius: Declaration(radius, "free", _NON_NEGATIVE),
                    }
                    declared |= ball | {
                        d.symbol: replace(d, body=ops.set_builder(x, space, ops.le(ops.norm(x - centre), radius)))
                    }
    return replace(context, declarations=tuple(declared.values()), hypotheses=tuple(map(Hypothesis, formulas)))


def _is_replaced(declaration: Declaration) -> bool:
    if declaration.kind != "free" or declaration.body.op is not ops.functions:
        return False
    point, target = declaration.body.args[0].type.element, declaration.body.args[1]
    return (point == REAL or point.is_vector) and target.op in ops.INTERVALS and target.args[1] is ops.INFINITY


def is_coefficient(name: Term) -> bool:
    return str(name.data[1]).startswith(_COEFFICIENT)


def _coefficients(function: Declaration) -> list[Declaration]:
    points = ops.everything(function.body.args[0].type.element)
    sets = [ops.REALS, ops.closed_interval(-1, 1), _NON_NEGATIVE, *[points] * 4]
    found = []
    for letter, body in zip(_Formula._fields, sets, strict=True):
        indices = [parameter.symbol.type for parameter in function.parameters]
        type = function_type(indices, body.type.element) if indices else body.type.element
        coefficient = symbol(f"{letter}^{{{function.symbol.name}}}", type, _COEFFICIENT + function.symbol.digest.hex())
        found.append(replace(function, symbol=coefficient, body=body))
    return found


def with_formulas(context: Context, terms: tuple[Term, ...]) -> tuple[Context, tuple[Term, ...], Remarks]:
    """The context and the terms with a formula for each real function that has none, and what a reader must be told."""
    replacement = _Replacement(context)
    if not replacement.coefficients:
        return context, terms, ()
    declarations, remarks = [], []
    formulas = [replacement.sufficient(atom) for h in context.hypotheses for atom in atoms(context, Atom(h.formula))]
    for declaration in context.declarations:
        if declaration.symbol not in replacement.coefficients:
            declarations.append(replace(declaration, body=replacement.spelt(declaration.body)))
            continue
        indices, (source, target) = [p.symbol for p in declaration.parameters], declaration.body.args
        f = replacement.formula(declaration.symbol(*indices) if indices else declaration.symbol)
        assert f is not None
        x = fresh("x", source.type.element, source)
        declarations.append(replace(declaration, kind="defined", body=ops.mapsto(x, source, f.at(x))))
        if target is not ops.REALS:
            formulas.append(for_all(declaration.parameters, ops.all_of(f.least_at_centre, ops.member(f.k, target))))
        remarks.append(
            (
                f"{declaration.symbol.name}(c + u)",
                "k + b·u + Σ hᵢuᵢ²/2 + w·m·(a·u − m/2), m = a·u clipped to ±r; unlisted: 0",
            )
        )
    spelt = tuple(map(replacement.spelt, terms))
    declarations += [coefficient for found in replacement.coefficients.values() for coefficient in found]
    hypotheses = tuple(map(Hypothesis, dict.fromkeys(formulas + replacement.further)))
    return replace(context, declarations=tuple(declarations), hypotheses=hypotheses), spelt, tuple(remarks)
