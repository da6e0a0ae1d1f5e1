"""P(…) and E[…] as terms without them, as far as linearity, independence and the known laws go."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from math import factorial, prod

from audit.terms import ops
from audit.terms.core import REAL, Term, fresh, number, rewrite, substitute, subterms
from audit.terms.integration import gaussians, laws
from audit.terms.integration.arithmetic import (
    DIVERGENT,
    HALF,
    NoClosedForm,
    exponential,
    is_natural,
    mentions,
    minus,
    plus,
    replaced,
    times,
    transposed,
)
from audit.terms.integration.statistics import Statistics

_HIGHEST_MOMENT = 4
_MOST_WORK = 2500  # nodes of all the terms that are averaged, and products that are multiplied out
_LARGEST = 4000  # nodes of a term that is averaged over yet another draw


def partitions(items: Sequence[Term]) -> Iterator[list[list[Term]]]:
    """Each way to split the items into blocks, keeping their order."""
    if not items:
        yield []
        return
    for blocks in partitions(items[:-1]):
        yield [*blocks, [items[-1]]]
        for i, block in enumerate(blocks):
            yield [*blocks[:i], [*block, items[-1]], *blocks[i + 1 :]]


def quantified(event: Term) -> Term:
    """A comparison with a maximum or a minimum, as a statement about each of its terms."""
    if event.op in (ops.le, ops.lt):
        for side, extremum in enumerate(event.args):
            if extremum.op in (ops.maximum, ops.minimum) and ops.is_plainly_finite(extremum.args[1]):
                index = fresh("i", extremum.args[0].type, event)
                sides = [extremum.at(index) if k == side else other for k, other in enumerate(event.args)]
                quantifier = ops.exists if side == (extremum.op is ops.maximum) else ops.forall
                return quantifier(index, extremum.args[1], event.op(*sides))
    return event


@dataclass
class Expectations(Statistics):
    """Each result equals the average wherever the result, and the quantity averaged, are defined."""

    _means: dict[Term, Term] = field(default_factory=dict)
    _work: int = 0
    _ranges: dict[Term, Term] = field(default_factory=dict)  # of the indices of the sums that have been opened

    def closed(self, term: Term) -> Term:
        def rule(node: Term) -> Term:
            if node.op not in (ops.expectation, ops.probability):
                return node
            inside = ops.indicator(node.args[0]) if node.op is ops.probability else node.args[0]
            exposed = self.draws.exposed(inside)
            return self.mean(exposed if exposed is inside else self.closed(exposed))

        return rewrite(term, rule)

    def mean(self, y: Term) -> Term:
        if not self.draws.of(y):
            return y
        if y not in self._means:
            self._work += len(list(subterms(y)))
            if self._work > _MOST_WORK:
                return self.draws.unresolved(y)
            self._means[y] = self.draws.unresolved(y)
            found = []
            for method in (self._linear, self._independent, self._gaussian, self._moment, self._through_statistic):
                with suppress(NoClosedForm):
                    found.append(method(y))
                    if not mentions(found[-1], *ops.AVERAGES, ops.integral):
                        break
            self._means[y] = min(
                [*found, self._means[y]], key=lambda t: (mentions(t, *ops.AVERAGES), mentions(t, ops.integral))
            )
        return self._means[y]

    def _opened(self, binder: Term) -> tuple[Term, Term, Term]:
        index, self._ranges[index], body = self.draws.opened(binder)
        return index, binder.args[1], body

    def _linear(self, y: Term) -> Term:
        match y:
            case Term(ops.add, operands):
                return plus(*map(self.mean, operands))
            case Term(ops.total):
                index, indices, body = self._opened(y)
                return self.cases.total(index, indices, self.mean(body))
        if linear := self.draws.linear_in(y):
            return linear[1](self.mean(linear[0]))
        law = self.draws.law(y)
        if law.op in (ops.normal, ops.multivariate_normal, ops.poisson, ops.bounded) and not self.draws.of(law):
            return law.args[2 if law.op is ops.bounded else 0]
        if law.op in (ops.sub_gaussian, ops.binomial) and not self.draws.of(law):
            return times(*law.args) if law.op is ops.binomial else number(0)
        raise NoClosedForm

    def _independent(self, y: Term) -> Term:
        if y.op is ops.matmul and self.draws.independent(*y.args):
            return times(*map(self.mean, y.args))
        if len(groups := self.draws.groups(self.draws.factors(y))) > 1:
            return times(*(self.mean(self._rejoined(group)) for group in groups))
        match self._rejoined(groups[0]):
            case Term(ops.product) as binder:
                return self._product(binder, lambda x: x)
            case Term(ops.exp, (Term(ops.total) as binder,)):
                return self._product(binder, ops.exp)
            case Term(ops.indicator, (event,)):
                match quantified(event):
                    case Term(ops.forall) as binder:
                        return self._product(binder, ops.indicator)
                    case Term(ops.exists) as binder:
                        return minus(1, self._product(binder, lambda x: 1 - ops.indicator(x)))
                    case Term(ops.disjunction, (a, b)) if self.draws.independent(a, b):
                        return minus(1, times(*(minus(1, self.mean(ops.indicator(x))) for x in (a, b))))
        raise NoClosedForm

    def _rejoined(self, factors: list[Term]) -> Term:
        """The product, with one exponential and one indicator at most."""
        exponents, events = ([f.args[0] for f in factors if f.op is op] for op in (ops.exp, ops.indicator))
        others = [f for f in factors if f.op not in (ops.exp, ops.indicator)]
        return times(
            *others, exponential(self.draws.merged(exponents)), ops.indicator(ops.all_of(*events)) if events else 1
        )

    def _product(self, binder: Term, factor: Callable[[Term], Term]) -> Term:
        index, indices, body = self._opened(binder)
        if not self.draws.is_local(body, index):
            raise NoClosedForm
        return self.cases.product(index, indices, self.mean(factor(body)))

    def _gaussian(self, y: Term) -> Term:
        body, z = self.standardised(y)
        if body.op in (ops.mul, ops.matmul) and not body.type.is_scalar:
            column, row = sorted(body.args, key=lambda side: side.type.is_scalar)
            if column.type.is_vector:
                return plus(
                    times(gaussians.jacobian(column, z), transposed(gaussians.jacobian(row, z))),
                    gaussians.at_zero(body, z),
                )
        if not body.type.is_scalar:
            raise NoClosedForm
        if body.op is not ops.exp:
            return gaussians.cumulant([gaussians.quadratic(body, z)])
        a, b, c = gaussians.quadratic(body.args[0], z)
        if a.op is ops.zeros:
            return ops.exp(plus(c, times(HALF, transposed(b), b)))
        precision = ops.identity(z.type.sizes[0]) - (a + a.T)
        value = ops.exp(plus(c, times(HALF, transposed(b), precision**-1, b))) / ops.sqrt(ops.det(precision))
        return self.cases.choose(ops.is_definite(precision), value, DIVERGENT)

    def _through_statistic(self, y: Term) -> Term:
        """Average over a part with a known law, on which the rest does not depend. Best is one that leaves no rest."""
        match y:
            case Term(ops.indicator, (Term(ops.le | ops.lt as relation, sides),)) if all(map(self.draws.of, sides)):
                y = ops.indicator(relation(minus(*sides), 0))
        if y.size > _LARGEST:
            raise NoClosedForm
        options = []
        for part in self.draws.holders(y):
            if part.type.is_scalar:
                x = fresh("x", part.type, y)
                if self.draws.independent(rest := replaced(y, part, x), part):
                    options.append((part, x, rest))
        for part, x, rest in sorted(options, key=lambda option: len(self.draws.of(option[2]))):
            with suppress(NoClosedForm):
                alone = not self.draws.of(rest)
                inner = laws.average(_as_function(rest, x), self.law(part), y, self.cases, spelt_out=alone)
                if alone or not mentions(inner, ops.integral):
                    return self.mean(inner)
        return self._entry_by_entry(y)

    def _entry_by_entry(self, y: Term) -> Term:
        body, z = self.standardised(y)
        if not (size := self.cases.concrete(z.type.sizes[0])).is_number or size.rational > 4:
            raise NoClosedForm
        entries = [fresh("z", REAL, y, number(i)) for i in range(int(size.rational))]
        axes = (gaussians.basis_vector(z.type.sizes[0], number(i + 1)) for i in range(len(entries)))
        body = substitute(body, {z: plus(*map(times, entries, axes))})
        for entry in entries:
            if body.size > _LARGEST or mentions(body, ops.integral):
                raise NoClosedForm
            body = laws.average(_as_function(body, entry), laws.GAUSSIAN, body, self.cases)
        return body

    def _moment(self, y: Term) -> Term:
        """A product of sums of draws: its mean is the sum, over the partitions of the factors, of their cumulants."""
        factors, found = self._repeated(y), self.draws.of(y)
        if not 2 <= len(factors) <= (_HIGHEST_MOMENT if all(f.type.is_scalar for f in factors) else 2):
            raise NoClosedForm
        if found[0].type.is_scalar and not any(mentions(f, ops.add, ops.total) for f in factors):
            raise NoClosedForm  # nothing to expand
        return plus(*(times(*map(self._cumulant, blocks)) for blocks in partitions(factors)))

    def _repeated(self, y: Term) -> list[Term]:
        match y if self.draws.of(y) else None:
            case Term(ops.power, (base, exponent)) if is_natural(exponent) and exponent.rational <= _HIGHEST_MOMENT:
                pairs, odd = divmod(int(exponent.rational), 2)
                square = gaussians.squared(base)
                pair = self._repeated(square) if pairs == 1 or square.op is ops.mul else [square]
                return pair * pairs + [base] * odd
            case Term(ops.mul, (a, b)) if y.type.is_scalar:
                return self._repeated(a) + self._repeated(b)
            case Term(ops.matmul, operands) if (
                any(map(_is_sum, self.draws.summands(operands[1]))) or operands[1].op is ops.add
            ):
                return list(operands)
        return [y]

    def _cumulant(self, factors: list[Term]) -> Term:
        if len(factors) == 1:
            return self.mean(factors[0])
        choices = [self.draws.summands(factor) for factor in factors]
        self._work += prod(map(len, choices))
        if self._work > _MOST_WORK:
            raise NoClosedForm
        return plus(*(self._joint(list(parts)) for parts in product(*choices)))

    def _joint(self, parts: list[Term]) -> Term:
        """The cumulant of single terms and sums. Only terms with one and the same index contribute."""
        if len(self.draws.groups(parts)) > 1:
            return ops.zero_like(times(*parts))
        if all(part.type.is_scalar for part in parts):
            with suppress(NoClosedForm):
                stacked, z = self.standardised(ops.stack(*parts))
                return gaussians.cumulant([gaussians.quadratic(part, z) for part in stacked.args])
        places = {draw.args[1:] for part in parts if not _is_sum(part) for draw in self.draws.of(part)}
        found = self.draws.of(times(*parts))
        if len(places) > 1 or any(self.draws.is_tangled(x) or (x.op is ops.apply and len(x.args) > 2) for x in found):
            raise NoClosedForm
        if not (sums := [part for part in parts if _is_sum(part)]):
            weights = [(-1) ** k * factorial(k) for k in range(len(parts))]
            return plus(*(times(weights[len(p) - 1], *(self.mean(times(*b)) for b in p)) for p in partitions(parts)))
        index = self._opened(sums[0])[0] if not places else next(iter(places.pop()), None)
        if index is None or index.type != sums[0].args[0].type:
            raise NoClosedForm
        terms = [part.at(index) if _is_sum(part) else part for part in parts]
        if not all(self.draws.is_local(term, index) for term in terms) or not all(map(self._is_separable, sums)):
            raise NoClosedForm
        value = self._cumulant(terms)
        for indices in dict.fromkeys(part.args[1] for part in sums if part.args[1] is not self._ranges.get(index)):
            value = self.cases.choose(ops.membership(index, indices), value, ops.zero_like(value))
        return self.cases.total(index, sums[0].args[1], value) if len(sums) == len(parts) else value

    def _is_separable(self, total: Term) -> bool:
        index, _, body = self.draws.opened(total)
        return self.draws.is_local(body, index)


def _is_sum(term: Term) -> bool:
    return term.op is ops.total


def _as_function(body: Term, x: Term) -> Callable[[Term], Term]:
    return lambda value: substitute(body, {x: value})
