"""Sources of facts about scalars: what is known, and what each operator promises."""

from functools import cache

from audit.proving.kernel import Effort, Scope, Theorem
from audit.proving.polynomials import is_bracket
from audit.proving.rules import arithmetic, logic, signs, sums
from audit.proving.tactics.common import (
    QUICK,
    lower,
    maybe,
    noted,
)
from audit.proving.tactics.definitions import is_plain, is_stepwise, unfolded
from audit.proving.tactics.knowledge import Entry, about, entries_of, general, instance, instances_at
from audit.proving.tactics.linear import Problem
from audit.proving.tactics.matching import as_norms
from audit.terms import OPERATORS, Term, ops

_SMALL = 32  # nodes in a fact that a quick search looks at
_NAMED = (ops.apply, OPERATORS["symbol"], *sums.EXTREMA)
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
    return bool(effort) or (scalar and not entry.costly and conclusion.size <= _SMALL)


@cache
def _surface(term: Term) -> frozenset[Term]:
    """The symbols that occur other than in an index or a range."""
    if term.op is ops.apply or term.op is ops.entry:
        return _surface(term.args[0])
    return term.args[2].free if term.op.binds else frozenset().union(*map(_surface, term.args)) if term.args else term.free


@noted
def _usable(scope: Scope, effort: Effort) -> list[tuple[Entry, frozenset[Term]]]:
    return [(entry, _reach(entry, effort)) for entry in general(scope) if _is_usable(entry, effort)]


@noted
def _usable_about(scope: Scope, term: Term, effort: Effort) -> list[tuple[Entry, frozenset[Term]]]:
    return [(entry, _reach(entry, effort)) for entry in about(scope, term) if _is_usable(entry, effort)]


def _reach(entry: Entry, effort: Effort) -> frozenset[Term]:
    """An entry bears on an atom only if the atom's symbols are among these."""
    return entry.symbols if effort else _surface(unfolded(entry.context, entry.conclusion)) | _surface(entry.conclusion)


def from_knowledge(problem: Problem) -> None:
    scope, effort = problem.scope, problem.effort
    if not problem.once("knowledge", len(problem.pool.terms), len(problem.atoms), effort):
        return
    for term, distance in list(problem.pool.terms.items()):
        if problem.once("pooled", term):
            _add_views(problem, term, distance)
    named = (term for term in list(problem.pool.terms) if term.op in _NAMED)
    local = [pair for term in named for pair in _usable_about(scope, term, effort) or ()]
    surfaces = {_surface(atom) for atom in problem.atoms if atom.free}
    for entry, reach in local + (_usable(scope, effort) or []):
        if entry.variables:
            for theorem in instances_at(scope, entry, problem.pool, effort):
                problem.add(theorem)
        elif not reach or entry.conclusion.args[0].type.kind == "matrix" or any(map(reach.issuperset, surfaces)):
            if problem.once(entry, effort):
                problem.add(instance(scope, entry, {}, lower(effort)))


def _add_views(problem: Problem, term: Term, distance: int) -> None:
    """Other spellings of a term, for triggers to match."""
    context = problem.scope.context
    if term.op is ops.matmul and term.type.is_scalar:
        for norm in as_norms(term):
            problem.pool.add(norm, distance)
    elif problem.effort and is_plain(context, term) and (body := context.unfold(term)):
        if term.type.is_scalar or maybe(problem.scope.simplified, term) is not term:
            problem.pool.add(body, distance)


def from_operators(problem: Problem) -> None:
    scope = problem.scope
    for atom, exponent, _ in list(problem.needs):
        if problem.once("atom", atom) and (home := maybe(scope.require_defined, atom)):
            for theorem in _about_atom(home, atom) or ():
                add_all(problem, theorem)
            if atom.args and not atom.is_number:
                for sign in filter(None, [scope.attempt(ops.lt(0, atom)) or scope.attempt(ops.le(0, atom))]):
                    problem.add(sign, derived=is_bracket(atom))
        if is_bracket(atom) and exponent < 0 and problem.once("bracket", atom, exponent):
            equation = ops.eq(atom * atom**exponent, atom ** (exponent + 1))
            problem.add(maybe(arithmetic.identity, scope, equation), derived=True)
        if problem.effort and not atom.free and problem.once("constant", atom, exponent):
            for constant in (atom**exponent, atom) if not atom.is_number else (atom**exponent,):
                add_all(problem, _enclosure(scope, constant))


@noted
def _enclosure(scope: Scope, constant: Term) -> Theorem:
    return arithmetic.enclosure(scope, constant, 6)


@noted
def _about_atom(scope: Scope, atom: Term) -> list[Theorem | None]:
    found = [maybe(signs.bounds, scope, atom)] if atom.args else []
    if atom.op in (ops.log, ops.exp):
        unit = atom.op(int(atom.op is ops.log))
        found.append(maybe(arithmetic.monotone, scope, unit, atom, QUICK) or maybe(arithmetic.monotone, scope, atom, unit, QUICK))
    if is_plain(scope.context, atom) or is_stepwise(scope.context, atom):
        equation = maybe(logic.definition, scope, atom)
        if equation and equation.formula.size <= _SMALL and all(part.op is not ops.if_else for part in scope.normal(equation.formula.args[1]).atoms):
            found.append(equation)
    return found


def from_written_signs(problem: Problem) -> None:
    """Signs that multiplying out hides: of a square, a norm, the logarithm of a quotient."""
    scope = problem.scope
    for term in list(problem.pool.terms):
        if term.type.is_scalar and term.op in (*NORMS, *_SIGNED, ops.sqrt) and problem.once("signed", term):
            term = term**2 if term.op in (*NORMS, ops.sqrt) else term
            if len(maybe(scope.normal, term) or ()) > 1:
                problem.add(maybe(signs.by_signs, scope, ops.lt(0, term)) or maybe(signs.by_signs, scope, ops.le(0, term)))
