"""The law of a quantity made from independent draws: sums, Gaussian linear forms, lengths and extremes."""

from contextlib import suppress
from dataclasses import dataclass

from audit.terms import ops
from audit.terms.core import ONE, REAL, ZERO, ShapeError, Term, fresh
from audit.terms.integration import gaussians, laws
from audit.terms.integration.antiderivatives import polynomial
from audit.terms.integration.arithmetic import HALF, Cases, NoClosedForm, minus, plus, raised, replaced, times
from audit.terms.integration.draws import Draws, isotropic_variance
from audit.terms.integration.laws import Law


@dataclass
class Statistics:
    draws: Draws
    cases: Cases
    member: int | None = None  # which member of a class of laws is meant, if only one is

    def law(self, statistic: Term) -> Law:
        if any(map(self.draws.is_tangled, self.draws.of(statistic))) or not statistic.type.is_scalar:
            raise NoClosedForm
        if self.draws.of(statistic) == (statistic,):
            law = self.draws.law(statistic)
            if law.op in laws.MEMBERS and self.member is not None:
                return laws.member_of(law, self.member, self.cases)
            return laws.named(law, self.cases)
        with suppress(NoClosedForm):
            return laws.normal(*self.gaussian(statistic), self.cases)
        match statistic:
            case Term(ops.total):
                return self._of_sum(statistic)
            case Term(ops.maximum | ops.minimum):
                return self._of_extreme(statistic)
            case Term(ops.norm, (z,)) if variance := isotropic_variance(self.draws.law(z)):
                return laws.chi(self.cases.concrete(z.type.sizes[0])).mapped(
                    lambda r: times(self.cases.root(variance), r)
                )
            case Term(ops.matmul, (Term(ops.transpose, (z,)), other)) if other is z:
                return self.law(ops.norm(z)).mapped(lambda r: r**2)
        raise NoClosedForm

    def standardised(self, term: Term) -> tuple[Term, Term]:
        """A term in one Gaussian vector, written in a standard one; and that one."""
        vectors = {draw.args[0] if draw.op is ops.entry else draw for draw in self.draws.of(term)}
        if len(vectors) != 1:
            raise NoClosedForm
        (vector,) = vectors
        if self.draws.is_tangled(vector) or (law := self.draws.law(vector)).op is not ops.multivariate_normal:
            raise NoClosedForm
        z, variance = fresh("z", vector.type, term), isotropic_variance(law)
        scale = self.cases.root(variance) if variance else law.args[1] ** HALF
        return replaced(term, vector, plus(law.args[0], times(scale, z))), z

    def gaussian(self, term: Term) -> tuple[Term, Term]:
        """The mean and the variance, if the number is an affine function of Gaussian draws."""
        found = self.draws.of(term)
        if not found:
            return term, ZERO
        if len(found) == 1 and found[0].type.is_scalar and found[0].free <= term.free:
            law, x, body = self._in_terms_of(term, found[0])
            if law.pieces is not laws.GAUSSIAN.pieces:
                raise NoClosedForm
            mean, slope = polynomial(body, x, 1)
            return mean, raised(slope, 2)
        if len(groups := self.draws.groups(self.draws.summands(term))) > 1:
            means, variances = zip(*(self.gaussian(plus(*group)) for group in groups), strict=True)
            return plus(*means), plus(*variances)
        if (whole := self.draws.merged(groups[0])).op is ops.total:
            index, indices, body = self.draws.opened(whole)
            if self.draws.is_local(body, index):
                mean, variance = self.gaussian(body)
                return self.cases.total(index, indices, mean), self.cases.total(index, indices, variance)
        body, z = self.standardised(term)
        row = gaussians.jacobian(body, z)
        return gaussians.at_zero(body, z), times(row, row.T)

    def _in_terms_of(self, term: Term, draw: Term) -> tuple[Law, Term, Term]:
        """The draw's law, a variable for that law's own x, and the term as a function of it."""
        law, x = self.law(draw), fresh("x", REAL, term)
        try:
            return law, x, replaced(term, draw, law.value(x))
        except ShapeError:  # the draw is an index
            raise NoClosedForm from None

    def _identical(self, binder: Term) -> tuple[Term, Law, Term, Term]:
        """The number of terms, and `_in_terms_of` for one of them, if they are independent and alike."""
        index, indices, body = self.draws.opened(binder)
        if len(found := self.draws.of(body)) != 1 or not self.draws.is_local(body, index):
            raise NoClosedForm
        law, x, body = self._in_terms_of(body, found[0])
        if index in body.free or index in self.draws.law(found[0]).free:
            raise NoClosedForm
        return self.cases.concrete(self.cases.count(indices)), law, x, body

    def _of_sum(self, total: Term) -> Law:
        n, law, x, body = self._identical(total)
        if law.support is ops.integer_range(0, 1):
            first, second = (replaced(body, x, k) for k in (ZERO, ONE))
            sums, constant, slope = laws.binomial(n, law.mass(ONE)), first, minus(second, first)
        elif body.op is ops.indicator:
            chance = laws.average(lambda y: replaced(body, x, y), law._replace(value=lambda y: y), body, self.cases)
            sums, constant, slope = laws.binomial(n, chance), ZERO, ONE
        else:
            constant, linear, square = polynomial(body, x, 2)
            if law.pieces is laws.GAUSSIAN.pieces and linear is ZERO:
                sums, slope = laws.chi(n).mapped(lambda r: r**2), square
            elif law.pieces is laws.EXPONENTIAL.pieces and square is ZERO:
                sums, slope = laws.erlang(n), linear
            elif law.pieces is laws.UNIFORM.pieces and square is ZERO:
                sums, slope = laws.irwin_hall(n), linear
            else:
                raise NoClosedForm
        return sums.mapped(lambda s: plus(times(n, constant), times(slope, s)))

    def _of_extreme(self, extremum: Term) -> Law:
        n, law, x, body = self._identical(extremum)
        largest = extremum.op is ops.maximum
        if law.support is ops.integer_range(0, 1):  # all that matters is whether each outcome occurs
            first, second = (replaced(body, x, k) for k in (ZERO, ONE))
            mixed = self.cases.in_order(first, second)[largest]
            counts = laws.binomial(n, law.mass(ONE))
            return counts.mapped(lambda k: ops.if_else(ops.eq(k, 0), first, ops.if_else(ops.eq(k, n), second, mixed)))
        folded = body.op is ops.absolute
        constant, linear, square = polynomial(body.args[0] if folded else body, x, 2)
        if square is ZERO and not folded:
            degree, slope = 1, linear
        elif law.pieces is laws.GAUSSIAN.pieces and constant is (square if folded else linear) is ZERO:
            law, degree, slope = laws.chi(ONE), 2 - folded, ops.absolute(linear) if folded else square
        else:
            raise NoClosedForm
        slope = self.cases.choose(ops.le(0, slope), slope, ops.sqrt(slope))  # no value if the order is reversed
        increasing = law._replace(value=lambda y: plus(constant, times(slope, raised(y, degree))))
        return laws.extreme(increasing, n, self.cases, largest=largest)
