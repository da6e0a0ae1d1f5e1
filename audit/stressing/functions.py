"""Functions known only by their properties, replaced by a formula whose coefficients the search chooses."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

from audit.claims import Context, Declaration, Hypothesis, Variable, for_all
from audit.stressing.algebra import swapped
from audit.stressing.atoms import Atom, atoms
from audit.stressing.formulas import NON_NEGATIVE, Bowl, Ramp, length
from audit.terms import INTEGER, ONE, REAL, ZERO, Term, fresh, function_type, ops, rewrite, subterms, symbol

_COEFFICIENT = "coefficient "
Remarks = tuple[tuple[str, str], ...]


class _Replacement:
    def __init__(self, context: Context, *, quadratic: bool = False) -> None:
        self.context, self._quadratic = context, quadratic
        self.atoms = [atom for h in context.hypotheses for atom in atoms(context, Atom(h.formula))]
        self.kinds = {d.symbol: self._kind(d) for d in context.declarations if _is_replaced(d)}
        self.coefficients = {name: _coefficients(context.declared[name], kind) for name, kind in self.kinds.items()}
        self.further: list[Term] = []  # what replacing a minimum over a set relies on

    def _kind(self, function: Declaration) -> type[Bowl] | type[Ramp]:
        target = _signature(function)[-1]
        uses = ((self._on_values(atom), atom.relation) for atom in self.atoms)
        is_bounded = any(use and function.symbol in use.free and use in subterms(bound.args[0]) for use, bound in uses)
        rises = any(a.relation.op is ops.non_decreasing and function.symbol in a.relation.free for a in self.atoms)
        if is_bounded or (rises and target is not ops.REALS):
            return Ramp
        return Bowl if target.op in ops.INTERVALS and target.args[1] is ops.INFINITY else Ramp

    def _on_values(self, atom: Atom) -> Term | None:
        """f(x), if the atom is a bound at every x that sees x only through f(x)."""
        points = [x for x, _ in atom.variables if x.type != INTEGER]
        for use in subterms(atom.relation) if atom.relation.op in (ops.le, ops.lt) and not atom.guards else ():
            is_value = use.op is ops.apply and [use.args[1]] == points and self.context.declaration_of(use.args[0])
            if is_value and points[0] not in swapped(atom.relation, use, fresh("y", use.type, use)).free:
                return use
        return None

    def formula(self, use: Term) -> Bowl | Ramp | None:
        """Of two arguments, the first only moves the formula's centre."""
        if use.type.kind != "function" or use.type.element.kind == "function":
            return None
        if self.context.declaration_of(use) is None and use.op is ops.apply:
            function, first = use.args[:2]
            return (f := self._declared(function)) and f._replace(c=_moved(f.c, first))
        return self._declared(use)

    def _declared(self, use: Term) -> Bowl | Ramp | None:
        found = self.context.declaration_of(use)
        if found is None or found.symbol not in self.coefficients:
            return None
        coefficients = (d.symbol(*use.args[1:]) if d.parameters else d.symbol for d in self.coefficients[found.symbol])
        f = self.kinds[found.symbol](*coefficients)
        return f._replace(w=ZERO) if self._quadratic and isinstance(f, Bowl) else f

    def bowl(self, use: Term) -> Bowl | None:
        return f if isinstance(f := self.formula(use), Bowl) else None

    def spelt(self, term: Term) -> Term:
        return rewrite(rewrite(term, self._minimum), self._applied)

    def _minimum(self, term: Term) -> Term:
        match term:
            case Term(ops.argmin | ops.minimum | ops.infimum, (x, region, Term(ops.apply, (use, point)))):
                if point is x and (f := self.bowl(use)) and (use.free | region.free) <= self.context.declared.keys():
                    self.further += [f.least_at_centre, ops.member(f.c, region)]
                    return f.c if term.op is ops.argmin else f.k
        return term

    def _applied(self, term: Term) -> Term:
        if term.op is ops.apply and (f := self.formula(term.args[0])):
            return f.at(term.args[1])
        if term.op is ops.gradient and (f := self.bowl(term.args[0])):
            return f.gradient(term.args[1])
        return term

    def sufficient(self, atom: Atom) -> Term:
        """A formula on the coefficients that implies the atom."""
        points = {x: region for x, region in atom.variables if x.type.kind != "integer"}
        found = (
            self._of_property(atom.relation, points)
            or self._of_relation(atom.relation, points)
            or self._of_values(atom)
        )
        if found is None:
            return self.spelt(atom.formula)
        kept = tuple(variable for variable in atom.variables if variable.symbol not in points.keys() - found.free)
        return self.spelt(Atom(found, kept, atom.guards).formula)

    def _of_property(self, relation: Term, points: dict[Term, Term]) -> Term | None:
        for use, bound in _lipschitz_maps(relation, points):
            if isinstance(f := self.formula(use), Ramp):
                return f.lipschitz(bound)
        relation = _as_property(relation, points)
        if len(relation.args) < 2 or (f := self.formula(relation.args[0])) is None:
            return None
        return f.having(relation, self.context.unfold(relation.args[1]) or relation.args[1])

    def _of_values(self, atom: Atom) -> Term | None:
        if (use := self._on_values(atom)) and isinstance(f := self.formula(use.args[0]), Ramp):
            y = fresh("y", use.type, use)
            return ops.forall(y, f.values, swapped(atom.relation, use, y))
        return None

    def _of_relation(self, relation: Term, points: dict[Term, Term]) -> Term | None:
        """Properties that the author wrote out: a minimiser, a lower bound, a bounded gradient."""
        match relation:
            case Term(ops.eq, (Term(ops.gradient, (use, point)), zero)) if zero is ops.zero_like(point):
                if point not in points and (f := self.bowl(use)):
                    return ops.all_of(f.level, ops.eq(f.c, point))
            case Term(ops.le, (low, Term(ops.apply, (use, x)))) if x in points and low.free.isdisjoint(points):
                if f := self.bowl(use):
                    attained = low.op is ops.apply and low.args[0] is use
                    return ops.all_of(f.least_at_centre, ops.eq(f.c, low.args[1]) if attained else ops.le(low, f.k))
            case Term(ops.le, (Term(ops.norm | ops.absolute, (Term(ops.gradient, (use, x)),)), bound)) if x in points:
                if bound.free.isdisjoint(points) and (f := self.bowl(use)):
                    return f.lipschitz(bound, self.context.unfold(points[x]) or points[x])
        return None


def _lipschitz_maps(relation: Term, points: dict[Term, Term]) -> Iterator[tuple[Term, Term]]:
    """F and G, if the relation is ‖F(x) - F(y)‖ ≤ G‖x - y‖."""
    match relation:
        case Term(ops.le, (Term(ops.norm, (Term(ops.add, (Term(ops.apply, (use, x)), other)),)), high)):
            factor, distance = high.args if high.op is ops.mul else (ONE, high)
            for y in points if x in points and (factor.free | use.free).isdisjoint(points) else ():
                if y.type == x.type and other is -use(y) and distance in (length(x - y), length(y - x)):
                    yield use, factor


def _as_property(relation: Term, points: dict[Term, Term]) -> Term:
    """A property of a function, where the author wrote out the inequality that defines it."""
    uses = [part for part in subterms(relation) if part.op in (ops.apply, ops.gradient) and part.args[1] in points]
    uses = [use for use in uses if use.args[0].type == function_type([use.args[1].type], REAL)]
    if len(points) != 2 or len(set(points.values())) > 1 or not uses or relation.op is not ops.le:
        return relation
    f, (low, high), region = uses[0].args[0], relation.args, next(iter(points.values()))
    for x, y in permutations(points):
        slope, distance = ops.gradient(f, x), length(x - y)
        change, bound = (high, low.args[0]) if low.op is ops.neg else (low, high)  # |z| ≤ b arrives in two halves
        if bound.op is ops.mul and bound.args[1] in (distance, length(y - x)) and bound.args[0].free.isdisjoint(points):
            if change in (length(slope - ops.gradient(f, y)), slope - ops.gradient(f, y)):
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
                        radius: Declaration(radius, "free", NON_NEGATIVE),
                    }
                    declared |= ball | {
                        d.symbol: replace(d, body=ops.set_builder(x, space, ops.le(ops.norm(x - centre), radius)))
                    }
    return replace(context, declarations=tuple(declared.values()), hypotheses=tuple(map(Hypothesis, formulas)))


def _is_replaced(declaration: Declaration) -> bool:
    if declaration.kind != "free" or declaration.body.op is not ops.functions:
        return False
    types = [part.type.element for part in _signature(declaration)]
    return len(types) <= 3 and all(type == REAL or type.is_vector for type in types)


def _signature(function: Declaration) -> list[Term]:
    """The set of each argument, then that of the values."""
    sets = [function.body]
    while sets[-1].op is ops.functions:
        sets[-1:] = sets[-1].args
    return sets


def _moved(centre: Term, by: Term) -> Term:
    return centre + by if by.type == centre.type else by * centre if by.type.is_scalar else centre


def _arguments(points: list[Term]) -> str:
    """How the remark on a formula writes them; it follows `_moved`."""
    if not points[1:]:
        return "c + u"
    first, last = (point.type for point in points)
    return "z, c + z + u" if first == last else "z, z c + u" if first.is_scalar else "z, c + u"


def is_coefficient(name: Term) -> bool:
    return str(name.data[1]).startswith(_COEFFICIENT)


def _coefficients(function: Declaration, kind: type[Bowl] | type[Ramp]) -> list[Declaration]:
    indices = [parameter.symbol.type for parameter in function.parameters]
    found = []
    for letter, body in zip(
        kind._fields, kind.ranges(*(x.type.element for x in _signature(function)[-2:])), strict=True
    ):
        type = function_type(indices, body.type.element) if indices else body.type.element
        coefficient = symbol(f"{letter}^{{{function.symbol.name}}}", type, _COEFFICIENT + function.symbol.digest.hex())
        found.append(replace(function, symbol=coefficient, body=body))
    return found


def as_written(context: Context, terms: tuple[Term, ...], part: Term) -> Term:
    """A part of what `with_formulas` made of these, with the functions' names again."""
    replacement, roots = _Replacement(context), (*terms, *(d.body for d in context.declarations))
    uses = (use for root in roots for use in subterms(root) if use.op in (ops.apply, ops.gradient))
    originals = {replacement.spelt(use): use for use in uses}

    def restored(term: Term) -> Term:
        return originals.get(term) or term.with_args(map(restored, term.args))

    return restored(part)


def with_formulas(
    context: Context, terms: tuple[Term, ...], *, quadratic: bool = False
) -> tuple[Context, tuple[Term, ...], Remarks]:
    """The context and the terms with a formula for each real function that has none, and what a reader must be told."""
    if not any(map(_is_replaced, context.declarations)):
        return context, terms, ()
    replacement, declarations, remarks = _Replacement(context, quadratic=quadratic), [], []
    formulas = list(map(replacement.sufficient, replacement.atoms))
    for declaration in context.declarations:
        if declaration.symbol not in replacement.coefficients:
            declarations.append(replace(declaration, body=replacement.spelt(declaration.body)))
            continue
        *sources, target = _signature(declaration)
        indices = [parameter.symbol for parameter in declaration.parameters]
        points = [fresh(letter, source.type.element, source) for letter, source in zip("xy", sources, strict=False)]
        use = declaration.symbol(*indices) if indices else declaration.symbol
        f = replacement.formula(use(points[0]) if points[1:] else use)
        assert f is not None
        body = f.at(points[-1])
        for point, source in reversed(list(zip(points, sources, strict=True))):
            body = ops.mapsto(point, source, body)
        declarations.append(replace(declaration, kind="defined", body=body))
        if target is not ops.everything(target.type.element):
            formulas.append(for_all(declaration.parameters, f.within(target)))
        remarks.append((f"{declaration.symbol.name}({_arguments(points)})", f.in_words()))
    spelt = tuple(map(replacement.spelt, terms))
    declarations += [coefficient for found in replacement.coefficients.values() for coefficient in found]
    hypotheses = tuple(map(Hypothesis, dict.fromkeys(formulas + replacement.further)))
    return replace(context, declarations=tuple(declarations), hypotheses=hypotheses), spelt, tuple(remarks)
