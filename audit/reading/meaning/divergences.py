"""The Kullback-Leibler divergence."""

from __future__ import annotations

from typing import TYPE_CHECKING

from audit.reading.formulas import Node
from audit.reading.meaning import chance, shapes
from audit.reading.meaning.clauses import arguments_in
from audit.reading.meaning.questions import Question
from audit.terms import INTEGER, Term, ops

if TYPE_CHECKING:
    from audit.reading.meaning.typer import Typer


def divergence(typer: Typer, content: Node) -> Term:
    if len(sides := arguments_in(content)) != 2:
        raise Question(f"a divergence needs two arguments, not `{content}`")
    if all(chance.names_law(typer, side) for side in sides):
        return _of_laws(typer, *(chance.law(typer, side) for side in sides))
    return _of_weights(typer, *map(typer.term, sides))


def _of_laws(typer: Typer, p: Term, q: Term) -> Term:
    if p.op is q.op is ops.bernoulli:
        typer.attempt.provisos += [
            ops.member(mean, ops.closed_interval(0, 1)) for mean in (*p.args, *q.args) if mean.free
        ]
        return _of_weights(typer, *p.args, *q.args)
    if not p.op is q.op is ops.normal:
        raise Question(f"the divergence between `{p}` and `{q}` is not known", "Say what it is with `read … as …`.")
    (mean, variance), (other_mean, other_variance) = p.args, q.args
    typer.attempt.provisos += [ops.lt(0, spread) for spread in (variance, other_variance) if spread.free]
    shift, ratio = (mean - other_mean) ** 2 / (2 * other_variance), variance / other_variance
    return shift if variance is other_variance else shift + (ratio - 1 - ops.log(ratio)) / 2


def _of_weights(typer: Typer, p: Term, q: Term) -> Term:
    """Between two vectors of probabilities, or two Bernoulli means, with 0 log 0 = 0. Claims are about finite ones."""

    def part(a: Term, b: Term) -> Term:
        return ops.indicator(ops.lt(0, a)) * (a * ops.log(a / b))

    def finite(a: Term, b: Term) -> Term:
        return ops.implies(ops.lt(0, a), ops.lt(0, b))

    if p.type.is_scalar and q.type.is_scalar:
        typer.attempt.provisos += [finite(p, q), finite(1 - p, 1 - q)]
        return part(p, q) + part(1 - p, 1 - q)
    if not p.type.is_vector or p.type != q.type:
        raise Question(f"`{p}` and `{q}` must be two vectors of probabilities, or two numbers, to have a divergence")
    i = typer.new("i", INTEGER)
    positions, entries = ops.positions(p.type.sizes[0]), (shapes.entry(p, i), shapes.entry(q, i))
    typer.attempt.provisos.append(ops.forall(i, positions, finite(*entries)))
    return ops.total(i, positions, part(*entries))
