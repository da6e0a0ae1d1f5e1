"""Families of functions whose coefficients the search chooses. Each property follows from bounds on those."""

from __future__ import annotations

from typing import NamedTuple

from audit.terms import ONE, REAL, ZERO, Term, Type, fresh, ops
from audit.terms.evaluation.ellipsoids import as_ellipsoid

NON_NEGATIVE = ops.right_open_interval(0, ops.INFINITY)


def length(x: Term) -> Term:
    return ops.absolute(x) if x.type.is_scalar else ops.norm(x)


class Bowl(NamedTuple):
    """With u = x - c:  k + bᵀu + uᵀdiag(h)u / 2 + w·huber(aᵀu), where huber(z) is z²/2 up to |z| = r and then linear.

    It holds the linear, quadratic and nearly kinked functions on which first-order bounds are tight. Its Hessian lies
    between diag(h) and diag(h) + w aaᵀ.
    """

    k: Term
    w: Term
    r: Term
    c: Term
    h: Term
    b: Term
    a: Term

    @staticmethod
    def ranges(point: Type, _: Type) -> list[Term]:
        return [ops.REALS, ops.closed_interval(-1, 1), NON_NEGATIVE, *[ops.everything(point)] * 4]

    def in_words(self) -> str:
        kink = "" if self.w is ZERO else " + w·m·(a·u − m/2), m = a·u clipped to ±r"
        return f"k + b·u + Σ hᵢuᵢ²/2{kink}; unlisted: 0"

    def _parts(self, x: Term) -> tuple[Term, Term, Term]:
        u = x - self.c
        curved = (self.h if u.type.is_scalar else ops.diagonal(self.h)) * u
        return u, curved, ops.greater(-self.r, ops.lesser(self.a.T * u, self.r))

    def at(self, x: Term) -> Term:
        u, curved, clipped = self._parts(x)
        quadratic = self.k + self.b.T * u + u.T * curved / 2
        return quadratic if self.w is ZERO else quadratic + self.w * clipped * (self.a.T * u - clipped / 2)

    def gradient(self, x: Term) -> Term:
        _, curved, clipped = self._parts(x)
        return self.b + curved if self.w is ZERO else self.b + curved + self.w * clipped * self.a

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

    def within(self, target: Term) -> Term:
        """For an interval with no upper end."""
        return ops.all_of(self.least_at_centre, ops.member(self.k, target))

    def smooth(self, bound: Term) -> Term:
        return ops.all_of(self.curvature(-bound, bound), ops.le(length(self.a) ** 2, bound - self.steepest))

    def lipschitz(self, bound: Term, region: Term) -> Term:
        if (ball := as_ellipsoid(region)) and ball.weight is None:
            far = ball.radius + length(ball.centre - self.c)
            left, flat = bound - self.steepest * far, ops.le(self.steepest * far, bound)
        else:
            left, flat = bound, ops.eq(self.h, ops.zero_like(self.h))
        linear = length(self.b)
        return ops.all_of(flat, ops.le(linear, left), ops.le(self.r * length(self.a), left - linear))

    def having(self, relation: Term, region: Term) -> Term | None:
        """A formula on the coefficients that implies the property."""
        match relation.op:
            case ops.convex | ops.strongly_convex:
                return ops.all_of(self.curvature((*relation.args, ZERO)[2], None), ops.le(0, self.w))
            case ops.concave:
                return ops.all_of(self.curvature(None, ZERO), ops.le(self.w, 0))
            case ops.smooth:
                return self.smooth(relation.args[2])
            case ops.lipschitz:
                return self.lipschitz(relation.args[2], region)
            case ops.non_decreasing:
                return ops.all_of(ops.eq(self.h, 0), ops.le(self.r * length(self.a), self.b))
        return None


class Ramp(NamedTuple):
    """k + M(x - c), with the last part cut off at length r: for bounded functions, and those with vector values."""

    k: Term
    r: Term
    c: Term
    M: Term

    @staticmethod
    def ranges(point: Type, value: Type) -> list[Term]:
        rows, columns = (ONE if type.is_scalar else type.sizes[0] for type in (value, point))
        slopes = ops.REALS if rows is columns is ONE else ops.matrices(rows, columns)
        return [ops.everything(value), ops.open_interval(0, ops.INFINITY), ops.everything(point), slopes]

    @staticmethod
    def in_words() -> str:
        return "k + Mu, with Mu cut off at length r; unlisted: 0"

    def at(self, x: Term) -> Term:
        rise = self.M * (x - self.c)
        return self.k + self.r / ops.greater(self.r, length(rise)) * rise

    @property
    def values(self) -> Term:
        """A set that holds them all."""
        if self.k.type == REAL:
            return ops.closed_interval(self.k - self.r, self.k + self.r)
        y = fresh("y", self.k.type, self.k)
        return ops.set_builder(y, ops.everything(y.type), ops.le(ops.norm(y - self.k), self.r))

    def within(self, target: Term) -> Term:
        y = fresh("y", self.k.type, target)
        return ops.forall(y, self.values, ops.member(y, target))

    def lipschitz(self, bound: Term) -> Term:
        return ops.le(ops.absolute(self.M) if self.M.type.is_scalar else ops.spectral_norm(self.M), bound)

    def having(self, relation: Term, region: Term) -> Term | None:
        match relation.op:
            case ops.convex | ops.concave:
                return ops.eq(self.M, ops.zero_like(self.M))
            case ops.lipschitz:
                return self.lipschitz(relation.args[2])
            case ops.non_decreasing:
                return ops.le(0, self.M)
        return None
