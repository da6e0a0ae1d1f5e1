"""The rules of differentiation, as terms."""

from collections.abc import Callable

from audit.terms import ops
from audit.terms.core import INTEGER, ONE, ZERO, Term, fresh, number
from audit.terms.integration.arithmetic import NoClosedForm, minus, negative, over, plus, raised, times

# Each function's derivative, from its argument and its own value.
_SLOPES: dict[object, Callable[[Term, Term], Term]] = {
    ops.exp: lambda u, value: value,
    ops.log: lambda u, value: over(1, u),
    ops.sqrt: lambda u, value: over(1, times(2, value)),
    ops.absolute: lambda u, value: over(u, value),
    ops.sin: lambda u, value: ops.cos(u),
    ops.cos: lambda u, value: -ops.sin(u),
    ops.arctan: lambda u, value: over(1, 1 + u**2),
    ops.erfc: lambda u, value: -2 / ops.sqrt(ops.PI) * ops.exp(-(u**2)),
}
_SQUARED_NORMS = (ops.norm, ops.weighted_norm, ops.frobenius_norm)


def derivative(term: Term, x: Term, direction: Term = ONE) -> Term:
    """The rate of change as x moves in the direction. The term must have no definitions in x left folded.

    The term is differentiable wherever it and this result are both defined: a root or a kink leaves a division by 0.
    """

    def slope(node: Term) -> Term:
        if node is x:
            return direction
        if x not in node.free:
            return ops.zero_like(node)
        if node not in done:
            done[node] = rule(node)
        return done[node]

    def rule(node: Term) -> Term:
        match node:
            case Term(ops.add, (a, b)):
                return plus(slope(a), slope(b))
            case Term(ops.neg, (a,)):
                return negative(slope(a))
            case Term(ops.mul | ops.matmul, (a, b)):
                return plus(times(slope(a), b), times(a, slope(b)))
            case Term(ops.div, (a, b)):
                return minus(over(slope(a), b), over(times(slope(b), a), b**2))
            case Term(ops.power, (a, b)):
                return _power_rule(a, b, slope)
            case Term(ops.greater, (a, b)):
                return slope((a + b + ops.absolute(a - b)) / 2)
            case Term(ops.lesser, (a, b)):
                return slope((a + b - ops.absolute(a - b)) / 2)
            case Term(ops.transpose | ops.trace | ops.entry, (a, *places)) if all(x not in p.free for p in places):
                return node.op(slope(a), *places)
            case Term(ops.inverse, (a,)):
                return -(node * slope(a) * node)
            case Term(ops.det, (a,)):
                return node * ops.trace(a**-1 * slope(a))
            case Term(ops.total, (_, indices, _)) if x not in indices.free and ops.is_plainly_finite(indices):
                index = fresh("i", indices.type.element, node, x, direction)
                return ops.total(index, indices, slope(node.at(index)))
            case Term(op, (u,)) if op in _SLOPES:
                return times(_SLOPES[op](u, node), slope(u))
        if node.op.meaning:
            return slope(node.op.meaning(*node.args))
        raise NoClosedForm

    done: dict[Term, Term] = {}
    return slope(term)


def _power_rule(base: Term, exponent: Term, slope: Callable[[Term], Term]) -> Term:
    if base.op in _SQUARED_NORMS and base.op.meaning and exponent is number(2):
        return slope(base.op.meaning(*base.args).args[0])
    if exponent.type == INTEGER and slope(exponent) is ZERO:
        return times(exponent, raised(base, minus(exponent, 1)), slope(base))
    return times(base**exponent, slope(exponent * ops.log(base)))
