"""Where the prover calls on analysis."""

from collections.abc import Iterator
from itertools import islice

from audit.proving.analysis import averaging, chances, sums
from audit.proving.analysis.calculus import by_calculus, is_transcendental
from audit.proving.analysis.guided import Guided
from audit.proving.analysis.samples import leaves, picture
from audit.proving.kernel import Effort, Scope, Theorem
from audit.proving.tactics.common import gap, maybe, reviewed
from audit.proving.tactics.definitions import Unfold
from audit.proving.tactics.replacing import concluded
from audit.proving.tactics.summing import summed
from audit.terms import Term, ops
from audit.terms.integration import inlined
from audit.terms.integration.arithmetic import mentions, replaced

_FIRST_LOOK = 4_000  # steps for what one bound leaves to prove, until the other bounds have had their turn


def _wanted(scope: Scope, term: Term, above: bool) -> Iterator[tuple[Term, bool]]:
    """The sums and averages in a term that is to be bounded, each with whether it must be bounded from above."""
    if term.op in (*ops.AVERAGES, ops.total):
        yield term, above
    elif term.op in (ops.mul, ops.div):
        for place, (part, other) in enumerate((term.args, term.args[::-1])):
            if (
                mentions(part, *ops.AVERAGES, ops.total)
                and other.type.is_scalar
                and (sign := scope.normaliser.sign(other))
            ):
                is_divisor = term.op is ops.div and place == 1
                yield from _wanted(scope, part, above == ((sign.direction > 0) != is_divisor))
    elif term.op is ops.power:
        yield from _wanted(scope, term.args[0], above)
    for operand, direction in zip(term.args, term.op.monotone, strict=False):
        yield from _wanted(scope, operand, above == (direction > 0)) if direction else ()


def _bounds(scope: Scope, part: Term, *, above: bool) -> Iterator[Theorem]:
    if part.op is not ops.total:
        return chances.bounds(scope, part, above=above)
    if above and part.args[2].op in ops.AVERAGES:  # as after a union bound
        inner, x = scope.fix(part.args[1])
        return (summed(scope, part.args[1], bound) for bound in chances.bounds(inner, part.at(x), above=True))
    return sums.bounds(scope, part, above=above)


def through_bounds(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """Replace a probability, a mean or a sum by a bound on it, and prove what is left."""
    if goal.op not in (ops.le, ops.lt) or isinstance(scope.search, Guided):
        return None
    written = goal.with_args(side if scope.is_random(side) else inlined(scope.context, side) for side in goal.args)
    wanted = dict.fromkeys([*_wanted(scope, written.args[0], True), *_wanted(scope, written.args[1], False)])

    def by(bound: Theorem, left: Term) -> Theorem | bool:
        rest = maybe(_remainder, scope, left, effort)
        return (rest and maybe(concluded, scope, goal, bound, rest)) or False

    unfinished = []
    looked = scope.notes.setdefault((through_bounds, goal, effort > Effort.LINEAR), {})  # for a second try to go on
    for part, above in islice(wanted, 2):
        for bound in _bounds(scope, part, above=above):
            left = replaced(written, part, bound.formula.args[above])
            if left not in looked:
                looked[left] = scope.ledger.within(_FIRST_LOOK, by, bound, left)
            if isinstance(found := looked[left], Theorem):
                return found
            unfinished += [(bound, left)] * (found is None)
    return next((found for pair in unfinished if isinstance(found := by(*pair), Theorem)), None)


def _remainder(scope: Scope, goal: Term, effort: Effort) -> Theorem | None:
    """The whole search is called in only for what is short of calculus, and has no average left in it."""
    scope.require_defined(goal, Effort.LINEAR)
    if (tails := goal.args[0]).op is ops.add and all(x.op is ops.expectation for x in tails.args):
        halves = [_remainder(scope, ops.le(tail, goal.args[1] / 2), effort) for tail in tails.args]
        return concluded(scope, goal, *filter(None, halves)) if all(halves) else None
    left = gap(scope, goal).term()
    is_plain = all(x.is_symbol for x in leaves(left))
    if is_plain and (seen := picture(scope, leaves(left))) and (seen.samples.sign(left) < 0).any():
        return None
    if found := scope.attempt(goal) or maybe(by_calculus, scope, goal, effort):
        return found
    if found := reviewed(scope, unfold=Unfold.ALL).attempt(goal):
        return found
    if mentions(left, *ops.AVERAGES):
        return through_bounds(scope, goal, Effort.LINEAR) if effort > Effort.LINEAR else None
    return scope.attempt(goal, Effort.LINEAR if is_plain and is_transcendental(left) else Effort.STRONG)


TACTICS = (
    chances.compared,
    chances.unless_trivial,
    through_bounds,
    sums.by_partial_sums,
    sums.by_the_mean,
    by_calculus,
)
DEFINEDNESS = (chances.exists, sums.converges)
FACTS = (chances.facts,)
REWRITES = (chances.rewritten, averaging.settled_by_the_past, sums.rewritten)
