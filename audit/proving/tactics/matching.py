"""Finding values for the variables of a pattern, so that it equals a term up to the normal form."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from functools import reduce

from audit.proving.kernel import Scope
from audit.proving.normal.matrices import letters
from audit.proving.polynomials import vanishes
from audit.proving.rules.instances import Values, instantiated
from audit.proving.tactics.common import maybe, noted
from audit.proving.tactics.definitions import symbol_of
from audit.terms import ONE, ZERO, ShapeError, Term, fresh, number, ops

_COMMUTATIVE = (ops.add, ops.mul, ops.greater, ops.lesser, ops.eq, ops.ne)


def head(term: Term) -> object:
    """What two terms must share for one to match the other at the top."""
    return symbol_of(term) if term.op is ops.apply else term.op


def same(scope: Scope, a: Term, b: Term) -> bool:
    if a is b or not (a.type.is_scalar or a.type.kind == "matrix"):
        return a is b or (a.op is b.op and maybe(scope.simplified, a) is (maybe(scope.simplified, b) or b))
    return a.type.sizes == b.type.sizes and bool(maybe(lambda: vanishes(scope.normal(a) - scope.normal(b))))


def turned(term: Term) -> Term:
    """The transpose, without a double one."""
    if term.op is ops.matmul:
        return turned(term.args[1]) * turned(term.args[0])
    return term.args[0] if term.op is ops.transpose else term.T


def matches(scope: Scope, variables: tuple[Term, ...], pattern: Term, term: Term, values: Values) -> list[Values]:
    """The ways to extend the values. Each round of a search asks again, so they are kept."""
    return _all_matches(scope, variables, pattern, term, tuple(values.items())) or []


@noted
def _all_matches(
    scope: Scope, variables: tuple[Term, ...], pattern: Term, term: Term, values: tuple[tuple[Term, Term], ...]
) -> list[Values]:
    return list(Matcher(scope, variables).matches(pattern, term, dict(values)))


class Matcher:
    def __init__(self, scope: Scope, variables: Collection[Term]) -> None:
        self.scope, self.variables = scope, frozenset(variables)
        self.bound: list[Term] = []  # the variables of the binders that are open

    def matches(self, pattern: Term, term: Term, values: Values) -> Iterator[Values]:
        self.scope.spend(1)
        try:
            yield from self._matches(pattern, term, values)
        except ShapeError:
            return

    def all_match(self, patterns: Sequence[Term], terms: Sequence[Term], values: Values) -> Iterator[Values]:
        if not patterns:
            yield values
            return
        for found in self.matches(patterns[0], terms[0], values):
            yield from self.all_match(patterns[1:], terms[1:], found)

    def _is_open(self, pattern: Term, values: Values) -> bool:
        return any(symbol in self.variables and symbol not in values for symbol in pattern.free)

    def _matches(self, pattern: Term, term: Term, values: Values) -> Iterator[Values]:
        if pattern.type.kind != term.type.kind and not (pattern.type.is_scalar and term.type.is_scalar):
            return
        if not self._is_open(pattern, values):
            if same(self.scope, instantiated(pattern, values), term):
                yield values
        elif pattern.is_symbol:
            if term.free.isdisjoint(self.bound):
                yield from self._bind(pattern, term, term, values)
        elif index := self._family_index(pattern, values):
            if term.free.isdisjoint(set(self.bound) - {index}):
                family = ops.mapsto(index, ops.everything(index.type), term)
                yield from self._bind(pattern.args[0], family, term, values)
        elif pattern.op is ops.eigenvalue and term.op in (ops.lambda_max, ops.lambda_min):
            position = ONE if term.op is ops.lambda_max else term.args[0].type.sizes[0]
            yield from self.all_match(pattern.args, (term.args[0], position), values)
        else:
            found = False
            for result in self._by_structure(pattern, term, values) if pattern.op is term.op else ():
                found = True
                yield result
            if not found and self.bound and pattern.op is ops.mul and pattern.type.is_scalar:
                yield from self._by_factors(_factors(pattern), _factors(term), values)
            elif not found:
                yield from self._by_solving(pattern, term, values)

    def _family_index(self, pattern: Term, values: Values) -> Term | None:
        """The open binder's variable, if the pattern is an unknown family at it. That matches any summand."""
        if pattern.op is not ops.apply or len(pattern.args) != 2 or not self._is_open(pattern.args[0], values):
            return None
        index = values.get(pattern.args[1])
        return index if index in self.bound else None

    def _bind(self, variable: Term, value: Term, sample: Term, values: Values) -> Iterator[Values]:
        wanted, given = (t.element if t.kind == "function" else t for t in (variable.type, sample.type))
        sizes = (*wanted.sizes, *(size for part in variable.type.parts[:-1] for size in part.sizes))
        others = (*given.sizes, *(size for part in value.type.parts[:-1] for size in part.sizes))
        if len(sizes) == len(others) and (wanted.kind == "matrix" or wanted.accepts(given)):
            yield from self.all_match(sizes, others, {**values, variable: value})

    def _by_structure(self, pattern: Term, term: Term, values: Values) -> Iterator[Values]:
        if pattern.op.binds:
            yield from self._under_binder(pattern, term, values)
        elif pattern.op is ops.matmul:
            word = letters(term)
            yield from self._word(letters(pattern), word, values)
            if term.type.is_scalar and (mirrored := letters(turned(term))) != word:
                yield from self._word(letters(pattern), mirrored, values)
        elif pattern.op is ops.trace:
            word = letters(term.args[0])
            for turn in dict.fromkeys(reduce(Term.__mul__, word[k:] + word[:k]) for k in range(len(word))):
                yield from self.matches(pattern.args[0], turn, values)
        elif len(pattern.args) == len(term.args):
            yield from self.all_match(pattern.args, term.args, values)
            if pattern.op in _COMMUTATIVE and term.args[0] is not term.args[1]:
                yield from self.all_match(pattern.args, term.args[::-1], values)

    def _under_binder(self, pattern: Term, term: Term, values: Values) -> Iterator[Values]:
        x, domain = fresh("x", term.args[0].type, pattern, term), term.args[1]
        body = term.at(x)
        ranges = pattern.args[1].op is domain.op is ops.integer_range and ops.is_plainly_finite(domain)
        if ranges and (start := pattern.args[1].args[0]).is_number and start is not domain.args[0]:
            offset = domain.args[0] - start
            domain, body = ops.integer_range(start, domain.args[1] - offset), term.at(x + offset)
        for found in self.matches(pattern.args[1], domain, values):
            own = fresh("x", pattern.args[0].type, pattern)  # of the pattern's sizes, and standing for x
            inner = Matcher(self.scope, {*self.variables, own})
            inner.bound = [*self.bound, x]
            for more in inner.matches(pattern.at(own), body, {**found, own: x}) if own.type.kind == x.type.kind else ():
                yield {variable: value for variable, value in more.items() if variable is not own}

    def _word(self, patterns: Sequence[Term], word: Sequence[Term], values: Values) -> Iterator[Values]:
        """Each letter of the pattern takes one or more letters of the word."""
        if len(patterns) == 1:
            yield from self.matches(patterns[0], reduce(Term.__mul__, word), values)
            return
        for cut in range(1, len(word) - len(patterns) + 2):
            for found in self.matches(patterns[0], reduce(Term.__mul__, word[:cut]), values):
                yield from self._word(patterns[1:], word[cut:], found)

    def _by_factors(self, patterns: list[Term], factors: list[Term], values: Values) -> Iterator[Values]:
        """Under a binder: a constant takes the factors that do not vary, the last pattern the rest, any other one."""
        if len(patterns) == 1:
            yield from self.matches(patterns[0], _product(factors), values)
            return
        pattern, *others = sorted(patterns, key=lambda p: p.op is ops.apply)
        if pattern.is_symbol:
            choices = [[k for k, factor in enumerate(factors) if factor.free.isdisjoint(self.bound)]]
        else:
            choices = [[k] for k in range(len(factors)) if len(factors) > 1]
        for taken in choices:
            for found in self.matches(pattern, _product([factors[k] for k in taken]), values):
                yield from self._by_factors(others, [x for k, x in enumerate(factors) if k not in taken], found)

    def _by_solving(self, pattern: Term, term: Term, values: Values) -> Iterator[Values]:
        """Undo the pattern's outermost operation, where only one operand is still unknown."""
        unknown = [operand for operand in pattern.args if self._is_open(operand, values)]
        known = [instantiated(operand, values) for operand in pattern.args if operand not in unknown]
        if len(unknown) == 1 and (solved := self._undone(pattern, known, term)):
            simpler = None if self.bound else maybe(self.scope.simplified, solved)
            yield from self.matches(unknown[0], simpler or solved, values)
        elif not self.bound and not self.scope.context.is_recursive(term):
            body = self.scope.context.unfold(term)
            yield from self.matches(pattern, body, values) if body and body.op is pattern.op else ()

    def _undone(self, pattern: Term, known: list[Term], term: Term) -> Term | None:
        """What the unknown operand must be. Sums of matrices are solved only for a shift by the identity."""
        match pattern.op, known:
            case ops.neg, _:
                return -term
            case ops.transpose, _:
                return turned(term)
            case ops.add, [other] if term.type.is_scalar or other.op is ops.identity:
                return term - other
            case ops.mul, [other] if other.op is term.op is ops.identity:
                return ONE
            case ops.mul, [other] if term.type.is_scalar and other.is_number and other is not ZERO:
                return term / other
            case ops.mul, [other] if term.type.is_scalar and other.type.is_scalar and not self.bound:
                return maybe(_without_factor, self.scope, term, other)
            case ops.div, [other] if term.type.is_scalar and other.is_number and other is pattern.args[1]:
                return term * other
            case ops.div, [other] if other is ONE and term.op is ops.power and term.args[1] is -ONE:
                return term.args[0]
            case ops.sqrt, _ if term.op is ops.power and term.args[1] is number(Fraction(1, 2)):
                return term.args[0]
            case ops.power, [other] if self.bound and other is pattern.args[1] is number(2):
                return _root(term)
        return None


def _without_factor(scope: Scope, term: Term, factor: Term) -> Term | None:
    """The quotient, if the factor is one monomial and every term has it."""
    whole, part = scope.normal(term), scope.normal(factor)
    for key, value in part.items() if len(part) == 1 else ():
        if all(key.powers.items() <= other.powers.items() for other in whole):
            return whole.times(key.inverse).scaled(1 / value).term()
    return None


def _factors(term: Term) -> list[Term]:
    match term:
        case Term(ops.mul, (a, b)):
            return _factors(a) + _factors(b)
        case Term(ops.div, (a, b)) if a is not ONE:
            return [*_factors(a), 1 / b]
        case Term(ops.neg, (a,)):
            return [-ONE, *_factors(a)]
    return [term]


def _product(factors: list[Term]) -> Term:
    return reduce(ops.mul, factors) if factors else ONE


def _root(square: Term) -> Term | None:
    """A term whose square this plainly is."""
    if square.op is ops.matmul and square.type.is_scalar:
        return next(iter(as_norms(square)), None)
    even = square.op is ops.power and square.args[1].is_number and square.args[1].rational % 2 == 0
    return ops.power(square.args[0], square.args[1].rational / 2) if even else None


def as_norms(form: Term) -> list[Term]:
    """x'x as ‖x‖, and x'Ax as the norm of x weighted by A: the norms of which a scalar product is the square."""
    word, found = letters(form), []
    for half in range(1, len(word) // 2 + 1):
        left, right = word[half - 1], word[-half]
        vector = reduce(Term.__mul__, word[-half:])
        if not vector.type.is_vector or (turned(left) is not right and (left is not right or half == 1)):
            break
        centre = word[half:-half]
        found.append(ops.weighted_norm(vector, reduce(ops.matmul, centre)) if centre else ops.norm(vector))
    return found[::-1]
