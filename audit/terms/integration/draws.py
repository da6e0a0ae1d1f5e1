"""Which draws a term depends on, and what follows: independence, and linearity in the random part."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, product
from typing import Any, Protocol

from audit.terms import ops
from audit.terms.core import ONE, ZERO, Term, fresh, ordered, rewrite, subterms
from audit.terms.integration.arithmetic import HALF, NoClosedForm, plus, transposed

_MOST_SUMMANDS = 40  # a recursion that is written out may double them at each step
_WRITTEN_OUT = (ops.one_norm, ops.max_norm, ops.cosh, ops.sinh, ops.implies)


class Declarations(Hashable, Protocol):
    """What is needed of a context."""

    @property
    def declared(self) -> dict[Term, Any]: ...
    def declaration_of(self, use: Term) -> Any: ...
    def unfold(self, use: Term) -> Term | None: ...
    def reach(self, symbols: Iterable[Term]) -> set[Term]: ...
    def is_recursive(self, symbol: Term) -> bool: ...
    def is_random(self, term: Term) -> bool: ...


def head(use: Term) -> Term:
    return head(use.args[0]) if use.op in (ops.apply, ops.entry) else use


def isotropic_variance(law: Term) -> Term | None:
    """v, for the law N(0, vI)."""
    match law:
        case Term(ops.multivariate_normal, (Term(ops.zeros), Term(ops.identity))):
            return ONE
        case Term(ops.multivariate_normal, (Term(ops.zeros), Term(ops.mul, (variance, Term(ops.identity))))):
            return variance
    return None


@dataclass
class Draws:
    """A context's random symbols. Only for draws whose law is fixed, so that distinct ones are independent.

    Whatever else is random (a recursion, a law with random parameters, a choice made from the past) is `tangled`.
    With `in_advance`, free symbols are taken not to use the past, and so are the laws: one case of those admitted.
    """

    context: Declarations
    in_advance: bool = False
    _found: dict[Term, tuple[Term, ...]] = field(default_factory=dict)
    _summands: dict[Term, list[Term]] = field(default_factory=dict)

    def of(self, term: Term) -> tuple[Term, ...]:
        """The random symbols in the term, with their indices. What stands under P or E is not random."""
        if term not in self._found:
            own = [term] if self._is_random_use(term) else []
            inner = () if term.op in ops.AVERAGES else term.args[len(own) :]
            self._found[term] = tuple(dict.fromkeys([*own, *(draw for part in inner for draw in self.of(part))]))
        return self._found[term]

    def _is_random_use(self, term: Term) -> bool:
        if term.op is ops.expectation_given:
            return True
        if term.op is ops.entry:  # those of an isotropic Gaussian vector are independent draws
            found = self.context.declared.get(term.args[0])
            return bool(found and found.kind == "random" and isotropic_variance(found.body))
        if not head(term).is_symbol or head(term) not in self.context.declared:
            return False
        if not self.in_advance:
            return self.context.is_random(head(term))
        reached = (self.context.declared.get(symbol) for symbol in self.context.reach([head(term)]))
        return any(found and found.kind == "random" for found in reached)

    def unresolved(self, y: Term) -> Term:
        """The mean, left as it is."""
        return ops.probability(y.args[0]) if y.op is ops.indicator else ops.expectation(y)

    def law(self, draw: Term) -> Term:
        if draw.op is ops.entry and not self.of(draw.args[1]):
            return ops.normal(ZERO, isotropic_variance(self.law(draw.args[0])) or ONE)
        found = self.context.declaration_of(draw)
        if not found or found.kind != "random" or any(map(self.of, draw.args[1:])):
            raise NoClosedForm
        law: Term = found.body_at(*draw.args[1:])
        return law

    def is_tangled(self, draw: Term) -> bool:
        try:
            law = self.law(draw)
        except NoClosedForm:
            return True
        adapts = self.context.declared[head(draw)].adaptive and law.op in (ops.sub_gaussian, ops.bounded)
        return bool(self.of(law)) or (adapts and not self.in_advance)

    def exposed(self, term: Term) -> Term:
        """With the definitions of random quantities written out, except recursions."""

        def rule(node: Term) -> Term:
            if node.op is ops.apply or node.is_symbol:
                written = self.context.unfold(node) if self.of(node) else None
                if written is not None and not self.context.is_recursive(head(node)):
                    return self.exposed(written)
            elif node.op in _WRITTEN_OUT and node.op.meaning and self.of(node):
                return node.op.meaning(*node.args)
            return node

        return rewrite(term, rule)

    def independent(self, a: Term, b: Term) -> bool:
        def differ(x: Term, y: Term) -> bool:
            places = zip(x.args[1:], y.args[1:], strict=False)
            return head(x) is not head(y) or any(i.is_number and j.is_number and i is not j for i, j in places)

        return all(
            differ(x, y) and not self.is_tangled(x) and not self.is_tangled(y)
            for x, y in product(self.of(a), self.of(b))
        )

    def groups(self, terms: Iterable[Term]) -> list[list[Term]]:
        """The terms, split into groups that are independent of each other."""
        found: list[list[Term]] = []
        for term in terms:
            joined = [group for group in found if not all(self.independent(term, other) for other in group)]
            found = [group for group in found if group not in joined]
            found.append([*chain.from_iterable(joined), term])
        return found

    def is_local(self, term: Term, index: Term) -> bool:
        """Whether the term uses only draws with that index, so that it is independent from one index to another."""
        places = {(head(draw), draw.args.index(index) if index in draw.args else None) for draw in self.of(term)}
        is_consistent = len(places) == len(dict(places)) and all(place for _, place in places)
        return is_consistent and not any(map(self.is_tangled, self.of(term)))

    def opened(self, binder: Term) -> tuple[Term, Term, Term]:
        """A new variable, the finite set that is fixed, and the body."""
        indices = binder.args[1]
        if self.of(indices) or not ops.is_plainly_finite(indices):
            raise NoClosedForm
        index = fresh("i", indices.type.element, binder)
        return index, indices, binder.at(index)

    def linear_in(self, term: Term) -> tuple[Term, Callable[[Term], Term]] | None:
        """The one random operand, if the term is linear in it, and how to put another in its place."""
        places = [i for i, operand in enumerate(term.args) if self.of(operand)]
        if len(places) != 1:
            return None
        (place,) = places
        if term.op in (ops.mul, ops.matmul) or (
            place == 0 and term.op in (ops.neg, ops.div, ops.transpose, ops.trace, ops.entry)
        ):
            build: Callable[..., Term] = transposed if term.op is ops.transpose else term.op
            return term.args[place], lambda x: build(*term.args[:place], x, *term.args[place + 1 :])
        return None

    def summands(self, term: Term) -> list[Term]:
        """Terms that add up to this one, with whatever is linear moved inside the sums."""
        if term not in self._summands:
            parts = list(self._split(term))
            self._summands[term] = parts if len(parts) <= _MOST_SUMMANDS else [term]
        return self._summands[term]

    def _split(self, term: Term) -> Iterator[Term]:
        if not self.of(term):
            yield term
        elif term.op is ops.add:
            for operand in term.args:
                yield from self.summands(operand)
        elif linear := self.linear_in(term):
            operand, around = linear
            for part in self.summands(operand):
                if part.op is ops.total and self.of(part):
                    index = fresh("i", part.args[0].type, term)
                    yield ops.total(index, part.args[1], around(part.at(index)))
                else:
                    yield around(part)
        else:
            yield term

    def merged(self, parts: list[Term]) -> Term:
        """Their sum: as one sum, if each is a sum over the same set."""
        if len(parts) < 2 or not all(part.op is ops.total and part.args[1] is parts[0].args[1] for part in parts):
            return plus(*parts)
        index = fresh("i", parts[0].args[0].type, *parts)
        return ops.total(index, parts[0].args[1], plus(*(part.at(index) for part in parts)))

    def factors(self, term: Term) -> list[Term]:
        """Numbers whose product is this one."""
        match term if self.of(term) and term.type.is_scalar else None:
            case Term(ops.mul, operands):
                return [factor for operand in operands for factor in self.factors(operand)]
            case Term(ops.div, (a, b)):
                return [*(self.factors(a) if a is not ONE else ()), *self._raised(b, -ONE)]
            case Term(ops.sqrt, (a,)):
                return self._raised(a, HALF)
            case Term(ops.power, (a, b)) if not self.of(b):
                return self._raised(a, b)
            case Term(ops.power, (a, b)) if a.is_number and a.rational > 0:
                return self.factors(ops.exp(ops.log(a) * b))
            case Term(ops.exp, (exponent,)):
                return [ops.exp(part) for part in self.summands(exponent)]
            case Term(ops.indicator, (Term(ops.conjunction, events),)):
                return [factor for event in events for factor in self.factors(ops.indicator(event))]
        return [term]

    def _raised(self, base: Term, exponent: Term) -> list[Term]:
        parts = self.factors(base)
        if all(part.op is ops.exp for part in parts):
            return [factor for part in parts for factor in self.factors(ops.exp(exponent * part.args[0]))]
        return [ops.sqrt(base) if exponent is HALF else 1 / base if exponent is -ONE else base**exponent]

    def holders(self, term: Term) -> list[Term]:
        """The random subterms that are outside every binder's scope, smallest first."""
        return ordered(part for part in subterms(term) if self.of(part) and part.free <= term.free)
