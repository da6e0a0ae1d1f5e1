"""Facts about sums: summed from facts about their terms, and got by splitting or exchanging them."""

from collections.abc import Iterator, Sequence
from functools import cache, partial, reduce
from itertools import combinations

import numpy as np
from flint import fmpq

from audit.proving.kernel import Effort, Scope, Theorem
from audit.proving.normal.binders import is_finite
from audit.proving.normal.matrices import letters
from audit.proving.polynomials import UNIT, Monomial, Polynomial, monomial, quotient
from audit.proving.rules import logic, sums
from audit.proving.rules.arithmetic import Inequality, combination
from audit.proving.rules.calculus import X
from audit.proving.rules.series import telescoped
from audit.proving.rules.signs import nonempty
from audit.proving.tactics.common import LINEAR, QUICK, closed_parts, gap, maybe, noted
from audit.proving.tactics.knowledge import instance, nearby
from audit.proving.tactics.linear import Fact, Problem, Row, Source
from audit.proving.tactics.replacing import as_sum_of, given, weighted
from audit.proving.tactics.worlds import as_float, seems_false, seems_false_somewhere, values_of
from audit.terms import INTEGER, Term, fresh, operators_in, ops, subterms
from audit.terms.evaluation import Array
from audit.terms.integration.arithmetic import replaced

Sums = dict[Theorem, Monomial | None]


@noted
def as_sum(scope: Scope, atom: Term) -> Term | None:
    """The atom as one finite sum, if it is one or is a product with one matrix sum."""
    if atom.op is ops.total:
        return atom if is_finite(scope.normaliser, atom.args[1]) else None
    word = letters(atom)
    inner = [letter.args[0] if letter.op is ops.transpose else letter for letter in word]
    places = [place for place, letter in enumerate(inner) if letter.op is ops.total]
    if atom.op is not ops.matmul or len(places) != 1:
        return None
    place, i = places[0], fresh("i", inner[places[0]].args[0].type, atom)
    summand = inner[place].at(i) if inner[place] is word[place] else inner[place].at(i).T
    return ops.total(i, inner[place].args[1], reduce(ops.matmul, (*word[:place], summand, *word[place + 1 :])))


@noted
def _sum_of(scope: Scope, domain: Term, key: Monomial) -> Polynomial:
    return scope.normal(ops.total(scope.fix(domain)[1], domain, key.term))


def summed(scope: Scope, domain: Term, theorem: Theorem) -> Theorem:
    """The sum over the set of a relation that has been proved for the variable of `scope.fix(domain)`."""
    inner, x = scope.fix(domain)
    inner.keep(theorem)
    claim = scope.keep(logic.introduce(scope, ops.forall(x, domain, theorem.formula), QUICK)).formula
    return sums.termwise(scope, claim, QUICK)


def _summed_row(scope: Scope, domain: Term, row: Row, strict: bool) -> Theorem:
    parts = [(None, fmpq(1), UNIT), (row.fact.theorem, fmpq(row.direction), row.factor)]
    goal = (ops.lt if strict else ops.le)(0, row.polynomial.term())
    return summed(scope, domain, combination(scope.fix(domain)[0], goal, parts))


def _spare(problem: Problem, atom: Term, side: int) -> Array | None:
    """How much may be given away in bounding a sum, and so in bounding one of its terms."""
    wants = [w for w in problem.wants.values() if w.key.powers.get(atom) == 1 and w.sign == side]
    spares = [
        want.allowance / abs(values_of(problem.scope, quotient(want.key, monomial({atom: 1}))))
        for want in wants
        if want.allowance is not None
    ]
    return np.asarray(np.max(spares, axis=0)) if wants and len(spares) == len(wants) else None


def from_terms(problem: Problem, sources: Sequence[Source]) -> None:
    """Seek bounds on the terms of each wanted sum, for an arbitrary index, and add them up."""
    scope = problem.scope
    if problem.outer and problem.outer.outer:
        return
    inside: dict[Term, Problem] = problem.state.setdefault("sums", {})  # type: ignore[assignment]
    for (atom, _, side), distance in list(problem.needs.items()):
        if (whole := as_sum(scope, atom)) and distance <= 5 and problem.once("terms", atom, side):
            inner, x = scope.fix(whole.args[1])
            part = inside.setdefault(whole.args[1], Problem(inner, problem.effort, problem))
            spare = _spare(problem, atom, side)
            for key, c in (maybe(inner.normal, whole.at(x)) or {}).items():
                part.want(key, side if c > 0 else -side, distance, None if spare is None else spare / abs(as_float(c)))
    for domain, part in inside.items():
        x = scope.fix(domain)[1]
        for term, distance in list(problem.pool.terms.items()):
            if (
                term.op in (ops.total, ops.product)
                and term.type.is_scalar
                and distance <= 3
                and problem.once("body", domain, term)
            ) and (maybe(scope.simplified, term.args[1])) is domain:
                part.pool.add(term.at(x), distance)
        part.effort = problem.effort
        part.widen(problem.horizon)
        part.grow(sources) and part.grow(sources)
        for place, row in enumerate(part.rows):
            varies = any(x in key.free for key in row.fact.inequality.polynomial) or x in row.factor.free
            if varies and problem.once("summed", domain, place):
                totals = [(_sum_of(scope, domain, key), c) for key, c in row.polynomial.items()]
                if all(total is not None for total, _ in totals):
                    strict = row.strict and scope.attempt(nonempty(scope, domain)) is not None
                    found = Inequality(Polynomial.sum(totals), strict)  # type: ignore[arg-type]
                    problem.include(Fact(found, partial(_summed_row, scope, domain, row, strict)))


@cache
def _signature(whole: Term) -> tuple[object, ...]:
    """What a summand keeps when its index is shifted."""
    body = whole.args[2]
    kinds = {part.op.name for part in subterms(body) if part.args and part.op not in (ops.add, ops.neg, ops.mul)}
    return whole.op, frozenset(kinds), frozenset(x for x in body.free if x.type != INTEGER)


def from_ranges(problem: Problem) -> None:
    """Relate sums of like terms over different ranges. This is what makes a sum telescope."""
    scope = problem.scope
    wholes = [
        w
        for atom, distance in problem.atoms.items()
        if distance <= 5 and (w := atom if atom.op is ops.product else as_sum(scope, atom))
    ]
    wholes += [w for atom in problem.atoms if atom.op is ops.exp and (w := as_sum(scope, atom.args[0]))]
    ranged = [w for w in wholes if w.args[1].op is ops.integer_range and w not in problem.state]
    for a, b in combinations(dict.fromkeys(ranged), 2):
        if _signature(a) == _signature(b) and problem.once("ranges", a, b):
            for theorem in _alignment(scope, a, b) or ():
                problem.add(theorem)
                _leave_whole(problem, theorem)
    for whole in wholes:
        if whole.op is ops.total and problem.once("shapes", whole):
            problem.add(maybe(sums.selected, scope, whole))
            problem.add(exchanged(scope, whole))
            if whole in ranged and _is_geometric(whole):  # without its first term, or its last, it is nearly the same
                for end in (whole.args[1].args[0], whole.args[1].args[1] - 1):
                    problem.add(cut := maybe(sums.split, scope, whole, end))
                    _leave_whole(problem, cut)
                problem.add(maybe(_geometric, scope, whole))
        for index in _indices(problem, whole) if whole.op is ops.total else ():
            if problem.once("one term", whole, index) and _occurs(problem, whole, index):
                problem.add(maybe(sums.one_term, scope, whole, index))


def _indices(problem: Problem, whole: Term) -> list[Term]:
    """Those at hand, and the symbols of the problem that range over the same set, as a comparator does."""
    ranges = {d.symbol: d.body for d in problem.scope.context.declarations} | problem.scope.variables
    named = [x for x, domain in ranges.items() if domain is whole.args[1] and x not in whole.free]
    return [*problem.pool.points(whole.args[0]), *(x for x in named if x in problem.pool.terms)]


def _leave_whole(problem: Problem, cut: Theorem | None) -> None:
    """The pieces of a sum are not to be cut again."""
    for atom in gap(problem.scope, cut.formula).atoms if cut else ():
        if atom not in problem.atoms and (piece := as_sum(problem.scope, atom)):
            problem.state[piece] = None


def _is_geometric(whole: Term) -> bool:
    parts = list(subterms(whole.args[2]))
    return any(part.op in (ops.exp, ops.power) for part in parts) and all(part.op is not ops.apply for part in parts)


def _geometric(scope: Scope, whole: Term) -> Theorem | None:
    """(q - 1) Σ qᵗ telescopes, also where q may be 0 or 1."""
    x, domain, body = whole.args
    if body.op is not ops.power or x in body.args[0].free:
        return None
    return telescoped(scope, ops.total(x, domain, (body.args[0] - 1) * body), whole.at(X), ())


def _occurs(problem: Problem, whole: Term, index: Term) -> bool:
    """Whether the term at this index is of interest by itself."""
    if any(part.op is ops.indicator for part in subterms(whole)):
        return True
    term = problem.scope.attempt(ops.member(index, whole.args[1])) and maybe(problem.scope.normal, whole.at(index))
    return bool(term and any(a in problem.atoms or (a.op is ops.exp) for a in term.atoms))


@noted
def _alignment(scope: Scope, a: Term, b: Term) -> list[Theorem]:
    (_, top), (_, other) = a.args[1].args, b.args[1].args
    cuts = []
    if top is not other:
        cuts += [maybe(sums.split, scope, a, other), maybe(sums.split, scope, b, top)]
    if a.args[1].args[0] is not b.args[1].args[0]:
        cuts += [maybe(sums.split, scope, w, v.args[1].args[0] - 1) for w, v in ((a, b), (b, a))]
    if a.args[0:3:2] != b.args[0:3:2] or a.args[1].args[0] is not b.args[1].args[0]:
        cuts += [maybe(sums.split, scope, w, end) for w in (a, b) for end in (w.args[1].args[0], w.args[1].args[1] - 1)]
        cuts.append(
            maybe(sums.reindexed, scope, a, a.args[1].args[0] + top, backwards=True)
            if any(p.op is ops.neg for p in subterms(a)) != any(p.op is ops.neg for p in subterms(b))
            else None
        )
    return [cut for cut in cuts if cut and maybe(gap, scope, cut.formula)]


@noted
def exchanged(scope: Scope, whole: Term) -> Theorem | None:
    inner, x = scope.fix(whole.args[1])
    (key, _), *others = inner.normal(whole.at(x)).items() or [(UNIT, 0)]
    for atom, exponent in key.powers.items() if not others else ():
        if exponent == 1 and (nested := as_sum(inner, atom)):
            j = fresh("j", nested.args[0].type, nested, whole)
            summand = quotient(key, monomial({atom: 1})).term * nested.at(j)
            return sums.exchanged(scope, ops.total(x, whole.args[1], ops.total(j, nested.args[1], summand)))
    return None


def _regrouped(scope: Scope, whole: Term) -> Theorem | None:
    if whole.args[1].op is ops.set_builder:
        return sums.selected(scope, whole)
    if whole.args[2].op is ops.total and (found := maybe(sums.by_visits, scope, whole)):
        return found
    x = fresh("x", whole.args[0].type, whole)
    count = scope.context.unfold(whole.at(x)) or whole.at(x)
    if count.op is not ops.total or not sums.equated(count.args[2], x):
        return None
    ones = ops.total(x, whole.args[1], ops.total(fresh("s", INTEGER, whole, x), ops.integer_range(1, whole.at(x)), 1))
    found = sums.by_visits(scope, ones)  # a count is a sum of ones
    return logic.restated(scope, ops.eq(whole, found.formula.args[1]), found)


def by_regrouping(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """Replace a sum over values and their visits by a sum over time, and one over some members by one over all."""
    for part in closed_parts(goal):
        if part.op is ops.total and (found := maybe(_regrouped, scope, part)):
            return given(scope, goal, (found, scope.need(replaced(goal, *found.formula.args), effort)), LINEAR)
    return None


def by_exchange(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """Turn a sum of partial sums round, so that it can be compared with a single sum term by term."""
    difference = gap(scope, goal)
    for atom in [x for x in difference.atoms if x.op is ops.total and ops.total in operators_in(x.args[2])]:
        if swap := exchanged(scope, atom):
            turned = replaced(goal.op(*(side.term() for side in difference.sides())), atom, swap.formula.args[1])
            if found := _evenly(scope, turned, effort):
                return given(scope, goal, (swap, found), LINEAR)
    return None


def termwise(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """Write both sides as one sum and compare the terms. What is constant is shared out, evenly or as a known sum."""
    known = _known_sums(scope, goal)
    for difference in _with_known_sums(scope, gap(scope, goal), known) if known else ():
        if found := _evenly(scope, goal.op(*(side.term() for side in difference.sides())), effort):
            return given(scope, goal, [found, *known], LINEAR)
    return _evenly(scope, goal, effort)


def _with_known_sums(scope: Scope, difference: Polynomial, known: Sums) -> Iterator[Polynomial]:
    """Each term that is a known sum, replaced by it. A sum that is 0, or two with one value, may be mixed in."""
    zeros = {theorem: gap(scope, theorem.formula) for theorem in known}
    for key, coefficient in list(difference.items()):
        fitting = {t: part for t, part in known.items() if part and part.powers.items() <= key.powers.items()}
        for theorem, part in () if _has_a_sum(scope, key) else fitting.items():
            weight = coefficient / zeros[theorem][part] / len(fitting)
            difference -= zeros[theorem].times(quotient(key, part)).scaled(weight)
    yield difference
    first, second, *_ = (*zeros.values(), Polynomial())
    if len(known) == 2 or list(known.values()) == [None]:
        yield from (difference + (first - second).scaled(fmpq(k, 2)) for k in (1, -1, 2, -2, 4, -4))


def _has_a_sum(scope: Scope, key: Monomial) -> bool:
    return any(as_sum(scope, atom) for atom in key.powers)


def _known_sums(scope: Scope, goal: Term) -> Sums:
    """Relations between a sum of something in the goal and at most one other term, each with that term."""
    found: Sums = {}
    for entry in dict.fromkeys(nearby(scope, goal)):
        relation = entry.conclusion
        is_sum = (
            relation.op in (ops.eq, ops.le) and relation.args[0].op is ops.total and relation.args[0].type.is_scalar
        )
        if is_sum and relation.args[0].free <= goal.free and (theorem := instance(scope, entry, {}, QUICK)):
            others = [key for key in gap(scope, relation) if not _has_a_sum(scope, key)]
            found |= {theorem: next(iter(others), None)} if len(others) <= 1 else {}
    return found


def _evenly(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    difference = gap(scope, goal)
    domains = [
        whole.args[1]
        for key in difference
        for atom, e in key.powers.items()
        if e == 1 and (whole := as_sum(scope, atom))
    ]
    for domain in dict.fromkeys(domains):
        inner, x = scope.fix(domain)
        count = ops.total(x, domain, 1)
        terms = []
        for key, coefficient in difference.items():
            atom = next(
                (a for a, e in key.powers.items() if e == 1 and (w := as_sum(scope, a)) and w.args[1] is domain), None
            )
            whole = atom and as_sum(scope, atom)
            part = whole.at(x) if whole else 1 / count
            rest = quotient(key, monomial({atom: 1})) if atom else key
            terms.append((maybe(inner.normal, part * rest.term), coefficient))
        if all(term is not None for term, _ in terms):
            low, high = (side.term() for side in Polynomial.sum(terms).sides())  # type: ignore[arg-type]
            is_hopeless = seems_false_somewhere(scope, x, domain, low, high)
            if not is_hopeless and (found := _unweighted(inner, goal.op(low, high), effort)):
                return logic.restated(scope, goal, summed(scope, domain, found))
    return None


def _unweighted(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """The terms of a weighted mean are compared without their weight."""
    difference = gap(scope, goal)
    common = (x for x in difference.atoms if all(key.powers.get(x) == 1 for key in difference))
    weight = next((x for x in common if x.op in (ops.apply, ops.entry) and scope.attempt(ops.le(0, x))), None)
    if weight and goal.op is ops.le:
        low, high = difference.times(monomial({weight: -1})).sides()
        if not seems_false(scope, bare := ops.le(low.term(), high.term())) and (found := scope.attempt(bare, effort)):
            return as_sum_of(scope, goal, [weighted(scope, found, Polynomial.of(weight))])
    return scope.attempt(goal, effort)
