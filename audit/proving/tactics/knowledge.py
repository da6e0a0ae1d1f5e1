"""What is known in a scope, as clauses, and their instances at the terms that a goal mentions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import islice, product

from audit import lemmas
from audit.claims import Claim, Context
from audit.proving.kernel import Effort, Scope, Theorem
from audit.proving.rules import instances, logic, sums
from audit.proving.rules.instances import Clause, Values
from audit.proving.tactics.chains import chains
from audit.proving.tactics.common import (
    ARITHMETIC,
    LINEAR,
    QUICK,
    at_work,
    chain,
    closed_parts,
    counting,
    lower,
    maybe,
    noted,
    view_of,
)
from audit.proving.tactics.definitions import unfolded
from audit.proving.tactics.matching import Matcher, head, matches
from audit.terms import INTEGER, Term, operators_in, ops, subterms

_MOST_INSTANCES = 24
_GUARD_STEPS = 1_500  # for the conditions of one instance, when they are sought among the premises
_NO_TRIGGER = (*ARITHMETIC, *logic.RELATIONS, ops.transpose, ops.matmul, ops.power, ops.sqrt, ops.absolute,
               ops.disjunction, ops.conjunction, ops.member, ops.is_defined)  # fmt: skip
_NAMED, _AT_A_POINT = (ops.apply, ops.argmax, ops.argmin), (ops.apply, ops.gradient)
Make = Callable[[Scope, Clause, Values, Effort], Theorem]


@dataclass(frozen=True, eq=False)
class Entry:
    """A clause that may be used, and the rule that gives its instances."""

    context: Context
    clause: Clause
    variables: tuple[Term, ...]
    make: Make
    costly: bool = False  # a premise, an event or a lemma
    rank: int = 0  # of a premise or an event: how many others are nearer to the claim

    @property
    def conclusion(self) -> Term:
        return self.clause.conclusion

    @cached_property
    def symbols(self) -> frozenset[Term]:
        """All that its conclusion may mention once definitions are unfolded."""
        return frozenset(self.context.reach(self.conclusion.free))

    @cached_property
    def triggers(self) -> dict[Term, list[Term]]:
        """For each variable, the innermost subterms that say something of it."""
        forms = (self.conclusion, unfolded(self.context, self.conclusion))
        parts = dict.fromkeys(part for form in forms for part in closed_parts(form))
        telling = [p for p in parts if p.args and p.op not in _NO_TRIGGER and p.op is not ops.identity]
        return {
            x: [
                p
                for p in telling
                if x in p.free and not any(q is not p and x in q.free and q in closed_parts(p) for q in telling)
            ]
            for x in self.variables
        }


def entries_of(scope: Scope, theorem: Theorem | None) -> list[Entry]:
    if theorem is None:
        return []

    def make(scope: Scope, clause: Clause, values: Values, effort: Effort) -> Theorem:
        if clause.conclusion is theorem.formula:
            return theorem
        return instances.specialise(scope, theorem, clause, values, effort)

    return [Entry(scope.context, c, c.variables, make) for c in instances.clauses(scope.context, theorem.formula)]


def _rank(scope: Scope, name: str) -> int:
    ranks: dict[str, int] = chain(scope)[0].shared.get("ranks", {})
    return ranks.get(name, 0)


@noted
def _general(scope: Scope) -> list[Entry]:
    if scope.parent:
        own = entries_of(scope, logic.assumed(scope, scope.assumption))
        if scope.event:  # last, so that a claim rests on an event only if it must
            return general(scope.parent) + [
                replace(entry, costly=True, rank=_rank(scope, scope.event)) for entry in own
            ]
        return own + general(scope.parent)
    found = [e for h in scope.context.hypotheses for e in entries_of(scope, logic.assumed(scope, h.formula))]
    found += _curvatures(scope)
    if not view_of(scope).sees_premises:
        return found
    for ends in chains(scope.ledger.premises.values()):
        theirs = scope.ledger.premises[ends.links[0].name].judgement.context
        rank = min(_rank(scope, link.name) for link in ends.links)
        found.append(Entry(theirs, ends.clause, ends.variables, ends.make, True, rank))
    return found + [
        entry for premise in scope.ledger.premises.values() for entry in _entries_of_premise(scope, premise)
    ]


def _curvatures(scope: Scope) -> Iterator[Entry]:
    """That μ ≤ L goes without saying, for a function that is μ-strongly convex and L-smooth."""
    stated = [hypothesis.formula for hypothesis in scope.context.hypotheses]
    for below, above in product(*([x for x in stated if x.op is op] for op in (ops.strongly_convex, ops.smooth))):
        f, region, mu = below.args
        if above.args[0] is f and region.op is ops.matrices:
            make = partial(_by_curvatures, f=f, d=region.args[0], mu=mu, L=above.args[2])
            yield Entry(scope.context, Clause((), (), ops.le(mu, above.args[2])), (), make)


def _by_curvatures(scope: Scope, *_: object, **values: Term) -> Theorem:
    return lemma_at(chain(scope)[0], "gradients.curvatures", **values)


def _entries_of_premise(scope: Scope, premise: Claim) -> Iterator[Entry]:
    """A premise in a few free symbols alone is a lemma, and may be used at other values too."""

    def make(scope: Scope, clause: Clause, values: Values, effort: Effort) -> Theorem:
        return instances.by_premise(scope, premise.id, clause, values, effort)

    theirs = premise.judgement.context
    is_lemma = len(theirs.declared) <= 6 and all(d.kind == "free" and not d.parameters for d in theirs.declarations)
    for clause in instances.clauses_of(premise.judgement):
        for symbols in ((), tuple(theirs.declared)) if is_lemma else ((),):
            yield Entry(theirs, clause, (*clause.variables, *symbols), make, True, _rank(scope, premise.id))


def general(scope: Scope) -> list[Entry]:
    """The assumptions, latest first, the hypotheses and the premises."""
    return _general(scope) or []


def known(scope: Scope) -> list[Theorem]:
    """Those of them that hold without any choice of values."""
    return [t for entry in general(scope) if not entry.variables and (t := instance(scope, entry, {}, QUICK))]


@noted
def _about(scope: Scope, term: Term) -> list[Entry]:
    declaration = scope.context.declaration_of(term)
    if (declaration.body if declaration and declaration.kind == "defined" else term).op in sums.EXTREMA:
        return entries_of(scope, sums.extremal(scope, term))
    return entries_of(scope, logic.declared(scope, term))


def about(scope: Scope, term: Term) -> list[Entry]:
    """What its declaration says of a symbol, and its definition of an extremum."""
    if term.op in sums.EXTREMA or term.op is ops.apply or term in scope.context.declared:
        return ((home := maybe(scope.require_defined, term)) and _about(home, term)) or []
    return []


@cache
def lemma_entry(name: str) -> Entry:
    lemma = lemmas.named(name)
    clause = instances.clauses_of(lemma.judgement)[0]
    make = lambda scope, *rest: instances.by_lemma(scope, name, *rest)  # noqa: E731
    return Entry(lemma.judgement.context, clause, (*lemma.variables, *clause.variables), make, costly=True)


def lemma_at(scope: Scope, name: str, effort: Effort = QUICK, /, **values: Term) -> Theorem:
    """With the values given by the letters of the lemma's variables."""
    entry = lemma_entry(name)
    return entry.make(scope, entry.clause, {x: values[x.name.lstrip("\\")] for x in entry.variables}, effort)


@noted
def _instance(scope: Scope, entry: Entry, values: tuple[Term, ...], effort: Effort) -> Theorem | None:
    if effort and (found := _instance(scope, entry, values, lower(effort))):
        return found
    return entry.make(scope, entry.clause, dict(zip(entry.variables, values, strict=True)), effort)


def instance(scope: Scope, entry: Entry, values: Values, effort: Effort) -> Theorem | None:
    """The clause at these values, if its conditions can be proved with this effort."""
    if any(variable not in values for variable in entry.variables):
        return None
    chosen = (values[x] for x in entry.variables)
    return _instance(
        scope,
        entry,
        tuple(v if v.type != INTEGER or not v.args else maybe(scope.simplified, v) or v for v in chosen),
        effort,
    )


class Pool:
    """The terms that instances are sought for."""

    def __init__(self, terms: Iterable[Term] = ()) -> None:
        self.terms: dict[Term, int] = {}  # each with its distance from the goal
        self.by_head: dict[object, list[Term]] = {}
        for term in terms:
            self.add(term, 0)

    def add(self, whole: Term, distance: int) -> None:
        for term in closed_parts(whole) if whole not in self.terms else ():
            if term not in self.terms:
                self.terms[term] = distance
                self.by_head.setdefault(head(term), []).append(term)
                self.by_head.setdefault(term.type, []).append(term)

    def like(self, pattern: Term, variables: Sequence[Term]) -> list[Term]:
        if head(pattern) in variables:
            return [term for term in self.terms if term.op is ops.apply]
        return self.by_head.get(head(pattern), [])

    def points(self, variable: Term) -> list[Term]:
        """Candidates for a variable that no trigger binds: the indices, or the named terms of its type."""
        if variable.type == INTEGER:
            places = (term.args[1:] for term in self.terms if term.op in (ops.apply, ops.entry))
            named = [term for term in self.by_head.get(INTEGER, ()) if term.op in (ops.argmax, ops.argmin)]
            return list(dict.fromkeys([*(x for place in places for x in place if x.type == INTEGER), *named]))
        near = (term for term in self.by_head.get(variable.type, ()) if self.terms[term] <= 2)
        return [term for term in near if term.is_symbol or term.op in _NAMED]


def bindings(scope: Scope, entry: Entry, pool: Pool, values: Values, *, guess: bool) -> Iterator[Values]:
    """Values for the remaining variables: by their triggers and, once one has fired or if `guess`, by their type."""
    waiting = [x for x in entry.variables if x not in values]
    if not waiting:
        yield values
        return
    variable = next((x for x in waiting if entry.triggers[x]), waiting[0])
    found = {}
    scope.spend(1)
    for trigger in entry.triggers[variable]:
        for term in pool.like(trigger, entry.variables):
            for more in matches(scope, entry.variables, trigger, term, values):
                if trigger.op in _AT_A_POINT or all(_is_a_point(entry, pool, x, more[x]) for x in waiting if x in more):
                    found[tuple(more.items())] = more
    confined = variable.type.is_vector and any(variable in condition.free for condition in entry.clause.conditions)
    if (guess or values) and (confined or not entry.triggers[variable]):
        found.update({(*values.items(), (variable, x)): {**values, variable: x} for x in pool.points(variable)})
    for more in found.values():
        yield from bindings(scope, entry, pool, more, guess=guess)


def _is_a_point(entry: Entry, pool: Pool, variable: Term, value: Term) -> bool:
    """A distance ‖x - y‖ matches any difference, but a function is wanted only at named points and where it occurs."""
    is_argument = variable.type.is_vector and any(trigger.op in _AT_A_POINT for trigger in entry.triggers[variable])
    if not is_argument or value.is_symbol or value.op in _NAMED:
        return True
    return any(term.op in _AT_A_POINT and value in term.args for term in pool.terms)


def guarded_instance(scope: Scope, entry: Entry, values: Values, effort: Effort) -> Theorem | None:
    """Conditions may be sought among the premises, briefly, unless this is itself a search for a condition."""
    if (found := instance(scope, entry, values, QUICK)) or not effort or at_work(scope, guarded_instance):
        return found
    with counting(scope, guarded_instance):
        return _sought(scope, entry, tuple(values.items())) if effort > LINEAR or entry.costly else None


@noted
def _sought(scope: Scope, entry: Entry, values: tuple[tuple[Term, Term], ...]) -> Theorem | None:
    return scope.ledger.within(_GUARD_STEPS, instance, scope, entry, dict(values), LINEAR)


def instances_at(scope: Scope, entry: Entry, pool: Pool, effort: Effort) -> list[Theorem]:
    candidates = islice(bindings(scope, entry, pool, {}, guess=effort >= LINEAR), 3 * _MOST_INSTANCES)
    found = (guarded_instance(scope, entry, values, effort) for values in candidates)
    return list(islice(dict.fromkeys(filter(None, found)), _MOST_INSTANCES))


def nearby(scope: Scope, formula: Term) -> list[Entry]:
    """Every entry that may bear on a formula."""
    return [entry for part in closed_parts(formula) for entry in about(scope, part)] + general(scope)


def concluding(scope: Scope, entries: Iterable[Entry], goal: Term, effort: Effort) -> Theorem | None:
    """The goal as an instance of an entry."""
    for entry in entries:
        if entry.conclusion.op is goal.op:
            for some in Matcher(scope, entry.variables).matches(entry.conclusion, goal, {}):
                for values in islice(bindings(scope, entry, Pool([goal]), some, guess=True), _MOST_INSTANCES):
                    if (found := instance(scope, entry, values, effort)) and (
                        found.formula is goal or (found := maybe(logic.restated, scope, goal, found))
                    ):
                        return found
    return None


def look_up(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    return concluding(scope, nearby(scope, goal), goal, lower(effort))


@cache
def _library() -> dict[object, list[Entry]]:
    found: dict[object, list[Entry]] = {}
    for lemma in lemmas.statements():
        found.setdefault(lemma.conclusion.op, []).append(lemma_entry(lemma.name))
    return found


def by_library(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """The goal as an instance of a lemma."""
    present = operators_in(unfolded(scope.context, goal)).union(_NO_TRIGGER)
    fitting = [e for e in _library().get(goal.op, ()) if _operators(e.conclusion) <= present]
    return concluding(scope, fitting, goal, lower(effort))


@cache
def _operators(term: Term) -> frozenset[object]:
    return frozenset(part.op for part in subterms(term) if part.args and part.op is not ops.apply)
