"""Other ways to write a goal's terms, which the triggers of lemmas know."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from audit.proving.kernel import Scope
from audit.proving.polynomials import Monomial, Polynomial, rational
from audit.proving.tactics.common import maybe
from audit.proving.tactics.linear import Problem
from audit.terms import Term, matrix_type, ops

_NORMS = (ops.norm, ops.weighted_norm, ops.one_norm, ops.max_norm, ops.p_norm, ops.frobenius_norm, ops.spectral_norm)


def respell(problem: Problem, reach: int) -> None:
    """Add to the pool a norm as that of a product or a sum, and exponentials or logarithms as one."""
    scope, pool = problem.scope, problem.pool
    norms = [
        t for t, far in pool.terms.items() if t.op in _NORMS and far <= reach and ("spelt", t) not in problem.state
    ]
    for whole in norms if problem.once("norms", len(norms)) else ():
        for spelt in _as_products(scope, whole):
            problem.state["spelt", spelt] = None
            pool.add(spelt, pool.terms[whole])
        for spelt in _as_sums(scope, whole, norms):
            if spelt not in pool.terms:
                pieces = [whole.with_args((x, *whole.args[1:])) for x in spelt.args[0].args]
                small = [x for x in pieces if x not in pool.terms and len(scope.normal(x.args[0])) <= 2]
                problem.state.update({("spelt", term): None for term in (spelt, *small)})
                pool.add(spelt, pool.terms[whole])
    for term in gathered(scope, [want.key for want in problem.wants.values() if want.distance == 0]):
        pool.add(term, 0)


def gathered(scope: Scope, keys: Iterable[Monomial]) -> Iterator[Term]:
    """The normal form takes apart the exponential of a sum, and the logarithm of 1 - x². This undoes that."""
    logarithms = []
    for key in keys:
        if exponents := [(scope.normal(x.args[0]), rational(e)) for x, e in key.powers.items() if x.op is ops.exp]:
            yield ops.exp(Polynomial.sum(exponents).term())
        logarithms += [x.args[0] for x in key.powers if x.op is ops.log and x.args[0].op is ops.add]
    for a, b in combinations(dict.fromkeys(logarithms), 2):
        if len(product := scope.normal(a * b)) == 2:
            yield ops.log(product.term())


def _as_products(scope: Scope, whole: Term) -> Iterator[Term]:
    """Take out a letter with which every word begins, or ends."""
    words = (maybe(scope.normal, whole.args[0]) or Polynomial()).by_word()
    for end, inside in ((0, slice(1, None)), (-1, slice(-1))) if len(words) > 1 and all(words) else ():
        letter, (rows, columns) = next(iter(words))[end], whole.args[0].type.sizes
        type = matrix_type(letter.type.sizes[1], columns) if end == 0 else matrix_type(rows, letter.type.sizes[0])
        if all(word[end] is letter for word in words) and not type.is_scalar:
            rest = Polynomial.sum((scale * Polynomial.word(word[inside]), 1) for word, scale in words.items()).term(
                type
            )
            yield whole.with_args((letter * rest if end == 0 else rest * letter, *whole.args[1:]))


def _as_sums(scope: Scope, whole: Term, norms: Sequence[Term]) -> Iterator[Term]:
    """Take off a multiple of what stands in another such norm, or the terms with one word."""
    vector, type = maybe(scope.normal, whole.args[0]) or Polynomial(), whole.args[0].type
    words = list(vector.by_word())
    parts = [vector.where(key for key in vector if key.word == word) for word in words[: 1 if len(words) == 2 else 3]]
    for other in norms:
        part = maybe(scope.normal, other.args[0]) if other.op is whole.op and other.args[0].type == type else None
        if part and (shared := next((key for key in part if key in vector), None)):
            parts.insert(0, part.scaled(vector[shared] / part[shared]))
    for part in [p for p in parts if 0 < len(vector - p) <= len(vector)][:4]:
        yield whole.with_args((part.term(type) + (vector - part).term(type), *whole.args[1:]))
