"""Induction and case distinctions."""

from collections.abc import Iterator
from itertools import product

from flint import fmpq

from audit.cache import remembered
from audit.claims import Context, Declaration, for_all
from audit.proving.kernel import Effort, OutOfSteps, Scope, Search, Theorem
from audit.proving.ledger import Ledger
from audit.proving.polynomials import UNIT, denominator
from audit.proving.rules import logic
from audit.proving.rules.arithmetic import combination
from audit.proving.tactics.common import (
    LINEAR,
    QUICK,
    STRONG,
    at_work,
    chain,
    closed_parts,
    counting,
    deep_atoms,
    gap,
    lower,
    maybe,
    noted,
    reviewed,
)
from audit.proving.tactics.definitions import Unfold, is_plain, is_stepwise, unfolded
from audit.proving.tactics.knowledge import Entry, concluding, entries_of, general, instance
from audit.proving.tactics.steps import by_increment, by_recurrence, families_compared
from audit.proving.tactics.worlds import seems_false
from audit.terms import INTEGER, ZERO, Term, fresh, number, operators_in, ops, ordered, rewrite, substitute, subterms

_RECURSION_STEPS, _INCREMENT_STEPS = 30_000, 12_000
_EARLY = 3


def inducted(scope: Scope, claim: Term, effort: Effort) -> Theorem | None:
    cases = logic.induction_cases(scope, claim)
    if any(case.op in logic.RELATIONS and seems_false(inner, case) for inner, case in cases):
        return None
    if effort >= STRONG and cases[0][0].attempt(cases[0][1], effort):
        for method in (by_recurrence, by_increment):
            if scope.ledger.within(_INCREMENT_STEPS, maybe, method, *cases[1], effort):
                break
    if all(inner.attempt(case, effort) for inner, case in cases):
        return logic.induction(scope, claim, effort)
    return None


def by_induction(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """On the last index of a sum or of a recursion: everywhere in the goal, or only where it counts terms."""
    if at_work(scope, by_induction):
        return None
    spelt = goal if _counters(scope, goal) else unfolded(scope.context, goal)
    with counting(scope, by_induction):
        for last in _counters(scope, spelt):
            n = fresh("n", INTEGER, spelt)
            for general_form in dict.fromkeys((substitute(spelt, {last: n}), _in_indices(spelt, last, n))):
                for start in _starts(scope, general_form, n, last):
                    claim = ops.forall(n, ops.integer_range(start, last), general_form)
                    if theorem := maybe(inducted, scope, claim, lower(effort)):
                        entry = entries_of(scope, theorem)[0]
                        found = instance(scope, entry, {entry.variables[0]: last}, QUICK)
                        return found and (
                            found
                            if found.formula is goal
                            else logic.restated(reviewed(scope, unfold=Unfold.ALL), goal, found)
                        )
    return None


def by_increments(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """Telescoping: the goal holds of the empty sum, and no further term narrows the gap between its sides."""
    parts = closed_parts(goal)
    ranges = [x.args[1] for x in parts if x.op is ops.total and x.args[1].op is ops.integer_range]
    indices = {n for x in parts if x.op is ops.apply and not is_plain(scope.context, x) for n in x.args[1].free}
    last = next((n for n in ranges[0].args[1].free if n in indices), None) if len(set(ranges)) == 1 else None
    if goal.op is not ops.le or last is None or len(ranges[0].args[1].free) > 1 or at_work(scope, by_induction):
        return None
    (low, high), difference = ranges[0].args, gap(scope, goal)
    if (offset := scope.normal(high - last).value) is None:
        return None
    factor = denominator(difference)
    n, cleared = fresh("n", INTEGER, goal), ops.le(*(side.term() for side in difference.times(factor).sides()))
    times = ops.integer_range(scope.simplified(low - 1 - int(offset)), last)
    viewed = reviewed(scope, floors=((scope.fix(ops.integer_range(times.args[0], last - 1))[1], int(offset)),))
    with counting(viewed, by_induction):
        theorem = _by_steps(viewed, ops.forall(n, times, substitute(cleared, {last: n})))
    found = concluding(scope, entries_of(scope, theorem), cleared, QUICK)
    return found and combination(scope, goal, [(None, fmpq(1), UNIT), (found, fmpq(1), factor.inverse)])


def _by_steps(scope: Scope, claim: Term) -> Theorem | None:
    (first, base), (step, case) = logic.induction_cases(scope, claim)
    by_increment(step, case, LINEAR)
    reviewed(first, unfold=Unfold.SCALARS).need(base, LINEAR)  # which tells a recursion's first point from its name
    return logic.induction(scope, claim, LINEAR)


def by_potential(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """A bound in terms of a sequence's first point may be inductive once the same term at its last is taken off."""
    for potential in _potentials(scope, goal) if goal.op is ops.le else ():
        stronger = ops.le(goal.args[0], goal.args[1] - potential)
        sign = None if seems_false(scope, stronger) else scope.attempt(ops.le(0, potential), LINEAR)
        if sign and (found := (by_induction if effort > STRONG else by_increments)(scope, stronger, effort)):
            return combination(scope, goal, [(theorem, fmpq(1), UNIT) for theorem in (None, found, sign)])
    return None


def _potentials(scope: Scope, goal: Term) -> Iterator[Term]:
    recurring = _recurring(scope)
    uses = [
        x for x in subterms(goal) if x.op is ops.apply and (is_stepwise(scope.context, x) or x.args[0] in recurring)
    ]
    for family in dict.fromkeys(use.args[0] for use in uses if [x.type for x in use.args[1:]] == [INTEGER]):
        starts = [use for use in uses if use.args[0] is family and use.args[1].is_number]
        if scope.context.is_recursive(family):
            initial = family(scope.context.declared[family].parameters[0].domain.args[0])
            starts += [initial, reviewed(scope, unfold=Unfold.ALL).simplified(initial)]
        for summand, counter in product(ops.summands(goal.args[1]), _counters(scope, goal)[:1]):
            for last in (family(counter), family(counter + 1)):
                potential = rewrite(summand, lambda term: last if term in starts and term.free else term)  # noqa: B023
                if potential is not summand:
                    yield potential


def _recurring(scope: Scope) -> set[Term]:
    """The families of which some known relation compares two members."""
    return {family for entry in general(scope) for family in families_compared(entry)}


def _counters(scope: Scope, goal: Term) -> list[Term]:
    """The integer symbols that end a range, index a recursion, or are an exponent."""
    recurring = _recurring(scope)
    places: list[Term] = []
    for part in subterms(goal):
        if part.op in (ops.total, ops.product) and part.args[1].op is ops.integer_range:
            places.append(part.args[1].args[1])
        elif part.op is ops.apply and (is_stepwise(scope.context, part) or part.args[0] in recurring):
            places.append(part.args[1])
        elif part.op in (ops.power, ops.matrix_power, ops.factorial):
            places.append(part.args[-1])
    sizes = {size for x in goal.free for size in x.type.dimensions()}
    symbols = [
        x for place in places for x in closed_parts(place) if x.is_symbol and x.type == INTEGER and x in goal.free
    ]
    return sorted(dict.fromkeys(symbols), key=lambda x: x in sizes)[:2]


def _in_indices(goal: Term, last: Term, n: Term) -> Term:
    """With n for `last` in the ranges of sums and in indices alone."""

    def step(term: Term) -> Term:
        if term.op in (ops.total, ops.product):
            return term.op(term.args[0], substitute(term.args[1], {last: n}), term.args[2])
        if term.op is ops.apply:
            return term.with_args(substitute(x, {last: n}) if x.type == INTEGER else x for x in term.args)
        return term

    return rewrite(goal, step)


def _starts(scope: Scope, form: Term, n: Term, last: Term) -> Iterator[Term]:
    """The least first case that holds, or else another index of the goal."""
    indices = ordered(x for x in form.free if x.type == INTEGER and x not in (n, last))
    for start in (*map(number, range(4)), *indices):
        case = substitute(form, {n: start}) if n in form.free else None
        if case and scope.attempt(ops.le(start, last)) and scope.is_defined(case) and scope.attempt(case, STRONG):
            yield start
            if start is not ZERO:
                return


def invariant(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """A sign, a symmetry or a membership of one term of a recursion, by induction up to its index."""
    uses = [
        x for side in goal.args for x in (side, *side.args[: side.op is ops.transpose]) if is_stepwise(scope.context, x)
    ]
    if not uses or goal.size > uses[0].size * 2 + 8 or at_work(scope, (invariant, uses[0].args[0], goal.op)):
        return None
    use, family = uses[0], scope.context.declared[uses[0].args[0]]
    first, *others = family.parameters
    if first.domain.op is not ops.integer_range:
        return None
    generic = family.symbol(*(p.symbol for p in family.parameters))
    body = rewrite(goal, lambda term: generic if term is use else term)
    inside = _is_being_defined(scope)
    home = scope if inside or not body.free <= {*scope.context.declared, *generic.free} else chain(scope)[0]
    domain = ops.integer_range(first.domain.args[0], use.args[1]) if inside else first.domain
    theorem = _invariant(home, ops.forall(first.symbol, domain, for_all(others, body)), family.symbol, goal.op)
    return concluding(scope, entries_of(scope, theorem), goal, QUICK)


@noted
def _invariant(scope: Scope, claim: Term, family: Term, relation: object) -> Theorem | None:
    scope = reviewed(scope, unfold=Unfold.ALL, floors=())
    with counting(scope, (invariant, family, relation)):
        return inducted(scope, claim, LINEAR)


def _is_being_defined(scope: Scope) -> bool:
    return _well_defined in chain(scope)[0].shared


def recursion_is_defined(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    symbol = goal.args[0].args[0]
    if _is_being_defined(scope):  # only the first few members can be taken one by one
        index = goal.args[0].args[1]
        early = not index.free and scope.attempt(ops.le(index, _EARLY))
        return logic.defined_by_declaration(scope, goal.args[0], effort) if early else None
    return concluding(scope, _recursion_entries(chain(scope)[0], symbol) or (), goal, effort)


@noted
def _recursion_entries(scope: Scope, symbol: Term) -> list[Entry]:
    context = scope.context
    group = tuple(
        d.symbol
        for d in context.declarations
        if symbol in context.reach(d.mentions) and d.symbol in context.reach([symbol])
    )
    return entries_of(scope, _well_defined(context.about(*group), group, type(reviewed(scope).search)))


def _clock(family: Declaration) -> int:
    """Which of a family's indices the recursion runs along: the first that is stepped back or that ends a sum."""
    stepped = [
        part
        for part in subterms(family.body)
        if part.op is ops.integer_range or (part.op is ops.add and part.type == INTEGER and part.size <= 3)
    ]
    return next((i for i, p in enumerate(family.parameters) if any(p.symbol in part.free for part in stepped)), 0)


@remembered
def _well_defined(context: Context, group: tuple[Term, ...], search: type[Search]) -> Theorem | None:
    """Every claim about a recursion needs this, so it has its own budget and is shared."""
    try:
        scope = Scope(context, search(), Ledger(_RECURSION_STEPS))
        scope.shared[_well_defined] = True
        return maybe(logic.recursion, scope, {d: _clock(d) for d in map(context.declared.__getitem__, group)}, LINEAR)
    except OutOfSteps:
        return None


def _conditions(scope: Scope, goal: Term) -> Iterator[Term]:
    difference = gap(scope, goal)
    atoms = (*deep_atoms(scope, difference), *(letter for key in difference for letter in key.word))
    for atom in sorted(atoms, key=lambda atom: atom.op is not ops.indicator):
        match atom:
            case Term(ops.greater | ops.lesser, (a, b)):
                yield ops.le(a, b)
            case Term(ops.indicator | ops.if_else, (condition, *_)):
                yield condition
            case Term(ops.absolute, (a,)):
                yield ops.le(0, a)
            case Term(ops.power, (a, exponent)) if not exponent.is_number and scope.attempt(ops.le(0, a)):
                yield ops.lt(0, a)
            case Term(ops.det, (a,)) if scope.attempt(ops.is_semidefinite(a)) and not scope.attempt(ops.lt(0, atom)):
                yield ops.lt(0, atom)
            case Term(ops.apply, _) if is_stepwise(scope.context, atom) and (body := scope.context.unfold(atom)):
                yield from (
                    body.args[:1]
                    if body.op is ops.if_else
                    and scope.normal(atom.args[1]).value is None
                    and len(scope.normal(atom.args[1])) > 1
                    else ()
                )
    for entry in general(scope):
        if entry.conclusion.op is ops.disjunction and not entry.variables and not entry.clause.conditions:
            yield entry.conclusion.args[0]


def by_both_signs(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """A bound on the size of a sum, as a bound on the sum and one on its negative."""
    for key, coefficient in gap(scope, goal).items():
        for atom in key.powers if coefficient < 0 else ():
            if atom.op is ops.absolute and ops.total in operators_in(atom):
                return logic.cases(scope, goal, ops.le(0, atom.args[0]), LINEAR)
    return None


def by_cases(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    undecided = (c for c in _conditions(scope, goal) if not scope.attempt(c) and not scope.attempt(logic.opposite(c)))
    if at_work(scope, by_cases) >= 3 or not (condition := next(undecided, None)):
        return None
    with counting(scope, by_cases):
        return logic.cases(scope, goal, condition, effort)
