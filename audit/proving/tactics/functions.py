"""What an author takes for granted of a smooth function."""

from audit.proving.gradients import properties_everywhere
from audit.proving.kernel import Scope, Theorem
from audit.proving.rules.matrices import coincide
from audit.proving.tactics.common import QUICK, rearranged, reviewed, view_of
from audit.proving.tactics.knowledge import instance, lemma_at, nearby
from audit.terms import Term, ops


def at_a_minimum(scope: Scope, gradient: Term) -> Theorem | None:
    """The gradient vanishes at a point that is known to be as good as any."""
    if gradient.op is not ops.gradient or not gradient.type.is_vector or not gradient.args[1].is_symbol:
        return None
    f, x = gradient.args
    if not view_of(scope).sees_premises or not (smooth := properties_everywhere(scope, f).get(ops.smooth)):
        return None
    zero, further = ops.zero_like(gradient), x - 1 / smooth.args[2] * gradient
    for entry in [e for e in nearby(scope, x) if [y.type for y in e.variables] == [x.type]]:
        is_least = entry.conclusion is ops.le(f(x), f(*entry.variables))
        if is_least and (found := instance(scope, entry, {entry.variables[0]: further}, QUICK)):
            scope = reviewed(scope, sees_premises=False)  # whose normal forms keep the gradient
            scope.keep(found)
            small = lemma_at(scope, "gradients.above_minimum", f=f, x=x, y=x, L=smooth.args[2], d=x.type.sizes[0])
            scope.keep(rearranged(scope, ops.le(ops.norm(zero - gradient) ** 2, 0), small))
            return coincide(scope, ops.eq(gradient, zero), QUICK)
    return None
