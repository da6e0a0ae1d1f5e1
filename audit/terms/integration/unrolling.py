"""A short process written out draw by draw, for means that no rule for all sizes gives."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, reduce

from audit.terms import ops
from audit.terms.core import INTEGER, Operator, Term, fresh, number
from audit.terms.integration.arithmetic import Cases, NoClosedForm, mentions
from audit.terms.integration.draws import Draws

_MOST_DRAWS = 10  # that are averaged over one by one
_UNROLLED: dict[Operator, Callable[[Term, Term], Term]] = {
    ops.total: ops.add, ops.product: ops.mul, ops.maximum: ops.greater, ops.minimum: ops.lesser,
    ops.forall: ops.conjunction, ops.exists: ops.disjunction,
}  # fmt: skip


def unrolled(term: Term, draws: Draws, cases: Cases) -> Term:
    """With its random sums and recursions written out term by term, so that every draw has a number for its index."""

    def whole(index: Term) -> int:
        if (found := cases.integer(index)) is None:
            raise NoClosedForm
        return found

    @cache
    def visit(node: Term) -> Term:
        if not draws.of(node) and not mentions(node, *ops.AVERAGES):
            return node
        if node.op in _UNROLLED and node.args[1].op is ops.integer_range:
            indices = range(whole(node.args[1].args[0]), whole(node.args[1].args[1]) + 1)
            if len(indices) > _MOST_DRAWS or (not indices and node.op is not ops.total):
                raise NoClosedForm
            return reduce(_UNROLLED[node.op], [visit(node.at(number(i))) for i in indices] or [ops.zero_like(node)])
        if node.op is ops.if_else and (holds := cases.integer(node.args[0])) is not None:
            return visit(node.args[1 if holds else 2])
        if node.op is ops.apply or node.is_symbol:
            use = node.with_args(
                number(whole(a)) if a.type == INTEGER else visit(a) if i else a for i, a in enumerate(node.args)
            )
            found = draws.context.declaration_of(use)
            if found and cases.integer(found.in_range(*use.args[1:])) == 0:
                raise NoClosedForm
            return use if (written := draws.context.unfold(use)) is None else visit(written)
        if node.op.binds:
            x = fresh("x", node.args[0].type, node)
            return node.op(x, node.args[1], visit(node.at(x)))
        return node.with_args(map(visit, node.args))

    return visit(term)


@dataclass
class LaterDraws(Draws):
    """For unrolled terms. The draws up to a time keep the values that the instance gives them."""

    time: int = 0

    def _is_random_use(self, term: Term) -> bool:
        if term.type.kind == "function" or not super()._is_random_use(term):
            return False
        if len(term.args) != 2 or not term.args[1].is_number:
            raise NoClosedForm
        return term.args[1].rational > self.time
