"""Sources of facts about scalars: what is known, and what each operator promises."""

from collections.abc import Iterable
from functools import cache, lru_cache, partial

from audit.claims import Context
from audit.proving.kernel import Effort, Scope, Theorem
from audit.proving.polynomials import Polynomial, is_bracket
from audit.proving.rules import arithmetic, logic, signs, sums
from audit.proving.tactics.common import (
    ARITHMETIC,
    QUICK,
    closed_parts,
    maybe,
    noted,
)
from audit.proving.tactics.definitions import is_plain, is_stepwise, unfolded
from audit.proving.tactics.knowledge import Entry, about, entries_of, general, guarded_instance, instance, instances_at
from audit.proving.tactics.linear import EVERY_PREMISE, HORIZONS, Problem
from audit.proving.tactics.matching import as_norms
from audit.terms import INTEGER, OPERATORS, Term, ops, subterms
from audit.terms.integration.arithmetic import replaced

_SMALL = 32  # nodes in a fact that a quick search looks at
_SYMBOL = OPERATORS["symbol"]
_NAMED = (ops.apply, _SYMBOL, *sums.EXTREMA)
_NEAREST = {HORIZONS[0]: 4, HORIZONS[1]: 8}  # how many premises are looked at within a horizon
NORMS = (ops.norm, ops.weighted_norm, ops.frobenius_norm)
_SIGNED = (ops.log, ops.power, ops.matmul, ops.total, ops.trace, ops.det, ops.lambda_min, ops.lambda_max, ops.div)


def add_all(problem: Problem, theorem: Theorem | None) -> None:
    for entry in entries_of(problem.scope, theorem):
        if not entry.variables:
            problem.add(instance(problem.scope, entry, {}, QUICK))


def _is_usable(entry: Entry, effort: Effort) -> bool:
    conclusion = entry.conclusion
    if conclusion.op not in (*logic.RELATIONS, ops.disjunction):
        return False
    scalar = conclusion.args[0].type.is_scalar
    largest = _SMALL if all(x.type == INTEGER for x in entry.variables) else _SMALL // 3
    return bool(effort) or (scalar and not entry.costly and conclusion.size <= largest)


@cache
def _surface(term: Term) -> frozenset[Term]:
    """The symbols that occur other than in an index or a range."""
    if term.op is ops.apply or term.op is ops.entry:
        return _surface(term.args[0])
    if term.op.binds:
        return _surface(term.args[2]) - {term.args[0]}
    return frozenset().union(*map(_surface, term.args)) if term.args else term.free


_PRODUCTS = (ops.matmul, ops.trace, ops.total, ops.product, ops.entry, ops.one_norm, ops.p_norm, *NORMS)
_KINDS = {
    **dict.fromkeys(_PRODUCTS, ops.matmul), **dict.fromkeys((*sums.EXTREMA, ops.max_norm), ops.maximum),
    **dict.fromkeys((ops.power, ops.sqrt, ops.cosh, ops.sinh, ops.tanh, ops.log), ops.exp),
    ops.lambda_min: ops.lambda_max,
}  # fmt: skip
Subject = tuple[object, frozenset[Term]]


@cache
def _subject(term: Term) -> Subject:
    """What the normal form keeps of a scalar: roughly its kind, and its symbols other than indices."""
    return _KINDS.get(term.op, term.op), _surface(term)


@lru_cache(maxsize=4096)
def _subjects(context: Context, conclusion: Term) -> dict[object, list[frozenset[Term]]]:
    found: dict[object, list[frozenset[Term]]] = {}
    for form in dict.fromkeys((conclusion, unfolded(context, conclusion))):
        parts = [*closed_parts(form), *(x for whole in closed_parts(form) if whole.op.binds for x in subterms(whole))]
        for kind, symbols in (_subject(part) for part in parts if part.type.is_scalar and part.op not in ARITHMETIC):
            steps = [context.declared[x].mentions for x in symbols if x in context.declared and context.is_recursive(x)]
            found.setdefault(kind, []).append(symbols)
            found[kind] += [symbols.union(*steps)] if steps and any(is_stepwise(context, x) for x in parts) else []
    return found


def _bears_on(entry: Entry, wanted: Iterable[Subject]) -> bool:
    if entry.conclusion.args[0].type.kind == "matrix":
        return any(kind is not _SYMBOL for kind, _ in wanted)
    own = _subjects(entry.context, entry.conclusion)
    points = frozenset(x for x in entry.variables if x.type != INTEGER)
    return not own or any(
        known - points <= symbols if known & points else symbols <= known
        for kind, symbols in wanted
        for known in own.get(kind, ())
    )


@noted
def _usable(scope: Scope, effort: Effort) -> list[Entry]:
    return [entry for entry in general(scope) if _is_usable(entry, effort)]


def _is_within_reach(problem: Problem, entry: Entry) -> bool:
    """Costly entries come in as the horizon widens: long premises by their rank, and then properties of functions."""
    if sum(x.type.is_vector for x in entry.variables) > 1 and problem.scope.ledger.premises:
        return problem.horizon > HORIZONS[0]
    rank = entry.rank if entry.variables and _is_long(entry) else 0
    return not entry.costly or rank < min(problem.most_premises, _NEAREST.get(problem.horizon, EVERY_PREMISE))


def _is_long(entry: Entry) -> bool:
    return entry.costly and entry.conclusion.size > _SMALL // 2


def from_knowledge(problem: Problem) -> None:
    """A long premise is not looked at for the sake of a bare symbol, until nothing else is left."""
    scope, effort = problem.scope, problem.effort
    if not problem.once("knowledge", len(problem.pool.terms), len(problem.atoms), effort, problem.horizon):
        return
    add_spellings(problem)
    wanted = compound = {_subject(atom) for atom in problem.atoms}
    if problem.horizon <= HORIZONS[1] or problem.most_premises < EVERY_PREMISE:
        plain = (_SYMBOL, ops.add)
        compound = {
            _subject(x) for x, far in problem.atoms.items() if x.op not in plain and not (x.op is ops.log and far)
        }
    local = [entry for term in list(problem.pool.terms) if term.op in _NAMED for entry in about(scope, term)]
    for entry in [entry for entry in local if _is_usable(entry, effort)] + (_usable(scope, effort) or []):
        if not _is_within_reach(problem, entry) or not _bears_on(entry, compound if _is_long(entry) else wanted):
            continue
        if entry.variables:
            for theorem in instances_at(scope, entry, problem.pool, effort):
                problem.add(theorem)
        elif problem.once(entry, effort):
            problem.add(guarded_instance(scope, entry, {}, effort))


def add_spellings(problem: Problem) -> None:
    """Other ways to write the terms, for triggers: a quadratic form as a norm, a name as what it stands for."""
    scope = problem.scope
    for term, distance in [item for item in problem.pool.terms.items() if problem.once("spelt", item[0])]:
        if term.op is ops.matmul and term.type.is_scalar:
            for norm in as_norms(term):
                problem.pool.add(norm, distance)
        elif problem.effort and is_plain(scope.context, term) and (body := scope.context.unfold(term)):
            if (body.size <= _SMALL and term.type.is_scalar) or maybe(scope.simplified, term) is not term:
                problem.pool.add(body, distance)
        elif problem.effort and (step := _one_step(scope, term)):
            problem.pool.add(step, distance)


def _one_step(scope: Scope, use: Term) -> Term | None:
    """The case of a recursion that applies, if the view writes the term out."""
    if not is_stepwise(scope.context, use) or maybe(scope.simplified, use) in (use, None):
        return None
    body = scope.context.unfold(use)
    if not body or body.op is not ops.if_else or use.args[1] is not scope.simplified(use.args[1]):
        return None
    return body.args[1 if scope.attempt(body.args[0]) else 2]


def from_operators(problem: Problem) -> None:
    scope = problem.scope
    for atom, exponent, _ in list(problem.needs):
        if problem.once("atom", atom) and (home := maybe(scope.require_defined, atom)):
            for theorem in _about_atom(home, atom) or ():
                add_all(problem, theorem)
            if atom.args and not atom.is_number:
                for claim in (ops.lt(0, atom), ops.le(0, atom)):
                    problem.suggest(claim, partial(scope.attempt, claim), derived=is_bracket(atom))
            if atom.op in (ops.log, ops.exp):
                unit = atom.op(int(atom.op is ops.log))
                for pair in ((unit, atom), (atom, unit)):
                    problem.suggest(ops.le(*pair), partial(maybe, arithmetic.monotone, scope, *pair, QUICK))
        if problem.effort and atom.op is ops.exp and problem.once("unrounded", atom, exponent):
            _suggest_unrounded(problem, ops.exp(exponent * atom.args[0]))
        if is_bracket(atom) and exponent < 0 and problem.once("bracket", atom, exponent):
            equation = ops.eq(atom * atom**exponent, atom ** (exponent + 1))
            problem.add(maybe(arithmetic.identity, scope, equation), derived=True)
        if problem.effort and not atom.free and problem.once("constant", atom, exponent):
            for constant in (atom**exponent, atom) if not atom.is_number else (atom**exponent,):
                add_all(problem, _enclosure(scope, constant))


def _suggest_unrounded(problem: Problem, power: Term) -> None:
    """With a rounded exponent, as in a doubling trick, a power lies between two that are not rounded."""
    for rounded in [part for part in closed_parts(power) if part.op in (ops.floor, ops.ceiling)][:1]:
        for shift in (0, 1 if rounded.op is ops.ceiling else -1):
            other = replaced(power, rounded, rounded.args[0] + shift)
            for pair in ((power, other), (other, power)):
                problem.suggest(ops.le(*pair), partial(maybe, arithmetic.monotone, problem.scope, *pair, QUICK))


@noted
def _enclosure(scope: Scope, constant: Term) -> Theorem:
    return arithmetic.enclosure(scope, constant, 6)


@noted
def _about_atom(scope: Scope, atom: Term) -> list[Theorem | None]:
    found = [maybe(signs.bounds, scope, atom)] if atom.args else []
    if is_plain(scope.context, atom) or is_stepwise(scope.context, atom):
        equation = maybe(logic.definition, scope, atom)
        if (
            equation
            and equation.formula.size <= _SMALL
            and all(part.op is not ops.if_else for part in scope.normal(equation.formula.args[1]).atoms)
        ):
            found.append(equation)
    return found


def from_written_signs(problem: Problem) -> None:
    """Signs that multiplying out hides: of a square, a norm, the logarithm of a quotient."""
    scope = problem.scope
    for term in list(problem.pool.terms):
        if term.type.is_scalar and term.op in (*NORMS, *_SIGNED, ops.sqrt):
            term = term**2 if term.op in (*NORMS, ops.sqrt) else term
            polynomial = maybe(scope.normal, term) or Polynomial()
            if (
                len(polynomial) > 1
                and all(x in problem.atoms for x in polynomial.atoms if x.args)
                and problem.once("signed", term)
            ):
                for claim in (ops.lt(0, term), ops.le(0, term)):
                    problem.suggest(claim, partial(maybe, signs.by_signs, scope, claim))
