"""Checks a lemma's hints, line by line. Each kind of hint is one rule of inference; docs/lemmas.md lists them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import reduce

from audit.lemmas.checkers import calculus
from audit.lemmas.checkers.algebra import HALF, Rejected
from audit.lemmas.checkers.facts import Facts
from audit.lemmas.hints import Hint, Notation
from audit.lemmas.library import CHECKERS, named
from audit.lemmas.statement import Statement
from audit.terms import INTEGER, ONE, REAL, ZERO, Term, definedness, fresh, latex, ops, substitute, subterms


@dataclass
class Derivation:
    """The steps for a reader, as words and LaTeX, and the goals between atoms that were left to Z3."""

    steps: list[tuple[str, str]] = field(default_factory=list)
    asked: list[Term] = field(default_factory=list)


def derive(statement: Statement) -> Derivation:
    """Show that the conclusion is defined and true in every dimension, or raise Rejected."""
    record = Derivation()
    facts = Facts(statement.judgement.context, asked=None if statement.lemma in CHECKERS else record.asked)
    for hypothesis in statement.hypotheses:
        facts.require_defined(hypothesis)
        facts = facts.given(hypothesis)
    try:
        _Proof(facts, statement.conclusion, statement.notation, record).finish(statement.hints)
    except RecursionError as error:
        raise Rejected("the equations rewrite one another without end") from error
    return record


@dataclass(frozen=True)
class _Proof:
    facts: Facts
    goal: Term
    notation: Notation
    record: Derivation

    def finish(self, hints: tuple[Hint, ...]) -> None:
        """A hint may leave several goals, and the hints after it serve each."""
        if hints:
            for remaining in self.follow(hints[0]):
                remaining.finish(hints[1:])
            return
        self.facts.require_defined(self.goal)
        self.facts.require(self.goal)
        self.note("so, by expanding", self.goal)

    def follow(self, hint: Hint) -> Iterator[_Proof]:
        for pattern, rule in _RULES.items():
            if found := re.fullmatch(pattern, hint.text):
                return rule(self, hint.block, *found.groups())
        raise ValueError(f"no kind of hint reads: {hint.text}")

    def given(self, *formulas: Term) -> _Proof:
        return replace(self, facts=self.facts.given(*formulas))

    def showing(self, goal: Term) -> _Proof:
        return replace(self, goal=goal)

    def declaring(self, text: str) -> tuple[_Proof, Term, Term]:
        notation, variable, domain = self.notation.declaring(text)
        if any(variable in term.free for term in (self.goal, *self.facts.formulas)):
            raise Rejected(f"{variable.name} is in use")
        return replace(self, notation=notation), variable, domain

    def term(self, text: str) -> Term:
        self.facts.require_defined(term := self.notation.term(text))
        return term

    def sides(self, *relations: object) -> tuple[Term, ...]:
        if self.goal.op not in relations:
            raise Rejected(f"the hint does not apply to {latex(self.goal)}")
        self.facts.require_defined(self.goal)
        return self.goal.args

    def note(self, words: str, term: Term) -> None:
        if (step := (words, latex(term))) not in self.record.steps:
            self.record.steps.append(step)


_Block = tuple[Hint, ...]
_Rule = Callable[..., Iterator[_Proof]]
_RULES: dict[str, _Rule] = {}


def _hint(pattern: str) -> Callable[[_Rule], _Rule]:
    return lambda rule: _RULES.setdefault(pattern, rule)


# Hints that add a fact


@_hint(r"have (.+)")
def _have(proof: _Proof, block: _Block, text: str) -> Iterator[_Proof]:
    formula = proof.notation.term(text)
    proof.showing(formula).finish(block)
    yield proof.given(formula)


@_hint(r"define (.+)")
def _define(proof: _Proof, block: _Block, text: str) -> Iterator[_Proof]:
    yield replace(proof, notation=proof.notation.adding(f"define {text}"))


@_hint(r"use (\S+)(?: with (.+))?")
def _use(proof: _Proof, block: _Block, name: str, bindings: str | None) -> Iterator[_Proof]:
    lemma = named(name)
    instance = lemma.instance(proof.notation, bindings or "")
    for value in instance.values:
        proof.facts.require_defined(value)
    for hypothesis in instance.hypotheses:
        proof.facts.require(hypothesis)
    proof.facts.require_ranges(instance.conclusion)
    proof.note(lemma.title, instance.conclusion)
    yield proof.given(*definedness(instance.conclusion), instance.conclusion)


@_hint(r"at (.+)")
def _at(proof: _Proof, block: _Block, text: str) -> Iterator[_Proof]:
    proof.note("apply the facts to", value := proof.term(text))
    yield replace(proof, facts=proof.facts.at(value))


@_hint(r"for (.+)")
def _for(proof: _Proof, block: _Block, text: str) -> Iterator[_Proof]:
    """What the block's last line shows of an arbitrary index holds for every index, and can be summed."""
    inner, index, domain = proof.declaring(text)
    proof.facts.require_defined(domain)
    inner = replace(inner, facts=inner.facts.given(ops.membership(index, domain)).at(index))
    if any(hint.text.split()[0] not in ("have", "use", "define", "at", "unfold") for hint in block):
        raise ValueError("the lines of a `for` may only add facts, and name nothing new")
    for hint in block:
        (inner,) = inner.follow(hint)
    last = inner.facts.latest
    found = [ops.forall(index, domain, last)]
    if last.op in (ops.le, ops.eq) and domain.op is ops.integer_range:
        found.append(last.op(*(ops.total(index, domain, side) for side in last.args)))
        proof.facts.require_ranges(found[-1])
        proof.note("sum", found[-1])
    yield proof.given(*found)


@_hint(r"unfold (.+)")
def _unfold(proof: _Proof, block: _Block, text: str) -> Iterator[_Proof]:
    term = proof.term(text)
    value = next((value for condition, value in _definitions(term) if proof.facts.holds(condition)), None)
    if value is None:
        raise Rejected(f"{latex(term)} cannot be unfolded here")
    proof.facts.require_ranges(value)
    proof.note("by definition", ops.eq(term, value))
    yield proof.given(ops.eq(term, value))


def _definitions(term: Term) -> Iterator[tuple[Term, Term]]:
    """The values that a term has by definition, each with its condition."""
    match term:
        case Term(ops.total | ops.product as binder, (index, Term(ops.integer_range, (low, high)), body)):
            earlier = binder(index, ops.integer_range(low, high - 1), body)
            yield ops.le(low, high), earlier + term.at(high) if binder is ops.total else earlier * term.at(high)
        case Term(ops.power | ops.matrix_power, (base, exponent)) if exponent.type == INTEGER:
            yield ops.le(1, exponent), base * base ** (exponent - 1)
        case Term(ops.power, (base, exponent)):
            yield ops.lt(0, base), ops.exp(exponent * ops.log(base))
            yield ops.conjunction(ops.eq(base, 0), ops.lt(0, exponent)), base
        case Term(ops.choose, (n, k)):
            yield ops.all_of(ops.le(0, k), ops.le(k, n)), ops.factorial(n) / (ops.factorial(k) * ops.factorial(n - k))
        case Term(ops.indicator, (condition,)):
            yield from ((condition, ONE), (ops.negation(condition), ZERO))
        case Term(ops.factorial, (k,)):
            yield ops.eq(k, 0), ONE
            yield ops.le(1, k), k * ops.factorial(k - 1)
        case Term(ops.matmul, (row, column)) if term.type.is_scalar:
            i = fresh("i", INTEGER, term)
            products = ops.entry(row.T, i, 1) * ops.entry(column, i, 1)
            yield ops.TRUE, ops.total(i, ops.positions(column.type.sizes[0]), products)


@_hint(r"pick (.+) for (.+)")
def _pick(proof: _Proof, block: _Block, text: str, source: str) -> Iterator[_Proof]:
    term = proof.term(source)
    inner, name, _ = proof.declaring(text)
    found = _witness(term, name, proof.facts)
    proof.note(f"take {name.name} with", ops.all_of(*found))
    yield inner.given(*found)


def _witness(term: Term, name: Term, facts: Facts) -> list[Term]:
    """What is known of a position of a finite extremum, a unit eigenvector, a basis vector, or a square root."""
    match term:
        case Term(ops.maximum | ops.minimum as kind, (index, Term(ops.integer_range) as domain, body)):
            bound = ops.le(body, term) if kind is ops.maximum else ops.le(term, body)
            if name.type == INTEGER:
                return [ops.membership(name, domain), ops.forall(index, domain, bound), ops.eq(term, term.at(name))]
        case Term(ops.eigenvalue, (a, _)):
            return [ops.eq(name.T * name, ONE), ops.eq(name.T * a * name, term), ops.eq(a * name, term * name)]
        case Term(ops.entry, (a, i, j)) if not a.type.is_vector:
            value = name.T * a * name if i is j else ops.entry(a * name, i, 1)
            return [ops.eq(name.T * name, ONE), ops.eq(value, term)]
        case Term(ops.matrix_power, (a, exponent)) if exponent is HALF:
            sign = ops.is_definite if facts.holds(ops.is_definite(a)) else ops.is_semidefinite
            return [sign(name), ops.eq(term, name), ops.eq(a, name * name)]
        case _ if term.op.meaning:
            return _witness(term.op.meaning(*term.args), name, facts)
    raise Rejected(f"there is nothing to pick for {latex(term)}")


@_hint(r"attain at (.+)")
def _attain(proof: _Proof, block: _Block, text: str) -> Iterator[_Proof]:
    """The goal's extremum exists, and is the value at a member that the block shows to be best."""
    point = proof.term(text)
    extremum = next((t for t in subterms(proof.goal) if t.op in (ops.maximum, ops.minimum)), None)
    if extremum is None or extremum.args[0].type != point.type:
        raise Rejected("the goal has no extremum over such points")
    variable, domain, body = extremum.args
    proof.facts.require_defined(domain)
    proof.showing(ops.membership(point, domain)).finish(())
    best = extremum.at(point)
    bound = ops.le(body, best) if extremum.op is ops.maximum else ops.le(best, body)
    proof.showing(ops.forall(variable, domain, bound)).finish(block)
    yield proof.given(ops.is_defined(extremum), ops.eq(extremum, best))


@_hint(r"blocks (.+) = (.+)")
def _blocks(proof: _Proof, block: _Block, *products: str) -> Iterator[_Proof]:
    """Equal products of block-triangular matrices, each written [a, b; c, d], have equal products of diagonal dets."""
    sides = [[_triangular(proof, text) for text in re.findall(r"\[(.+?)\]", product)] for product in products]
    values = [reduce(_block_product, side) for side in sides]
    determinants = [
        reduce(ops.mul, [x if x.type.is_scalar else ops.det(x) for factor in side for x in factor[::3]])
        for side in sides
    ]
    proof.facts.require(*map(ops.eq, *values))
    proof.note("two block factorisations of one matrix give", ops.eq(*determinants))
    yield proof.given(ops.eq(*determinants))


def _triangular(proof: _Proof, text: str) -> list[Term]:
    a, b, c, d = map(proof.term, re.split(r"[,;]", text))
    rows, columns = (ONE if x.type.is_scalar else x.type.sizes[0] for x in (a, d))
    if ZERO not in (b, c):
        raise Rejected("a factor is not block-triangular")
    return [a, ops.zeros(rows, columns) if b is ZERO else b, ops.zeros(columns, rows) if c is ZERO else c, d]


def _block_product(left: list[Term], right: list[Term]) -> list[Term]:
    return [left[row] * right[column] + left[row + 1] * right[column + 2] for row in (0, 2) for column in (0, 1)]


# Hints that change the goal


@_hint(r"if (.+)")
def _if(proof: _Proof, block: _Block, text: str) -> Iterator[_Proof]:
    case = proof.term(text)
    proof.note("in the case", case)
    proof.given(case).finish(block)
    proof.note("in the case", ops.negation(case))
    yield proof.given(ops.negation(case))


@_hint(r"fix (.+)")
def _fix(proof: _Proof, block: _Block, text: str) -> Iterator[_Proof]:
    proof.sides(ops.forall, ops.loewner_le, ops.loewner_lt)
    inner, variable, _ = proof.declaring(text)
    facts, goal = inner.facts.opened(proof.goal, variable)
    proof.note(f"for any {variable.name}, it is to be shown that", goal)
    yield replace(inner, facts=facts, goal=goal)


@_hint(r"square")
def _square(proof: _Proof, block: _Block) -> Iterator[_Proof]:
    left, right = proof.sides(ops.le, ops.eq)
    proof.facts.require(ops.le(0, right), ops.le(0, left) if proof.goal.op is ops.eq else ops.TRUE)
    proof.note("it is enough that", goal := proof.goal.op(left**2, right**2))
    yield proof.showing(goal)


@_hint(r"multiply by (.+)")
def _multiply(proof: _Proof, block: _Block, text: str) -> Iterator[_Proof]:
    factor = proof.term(text)
    left, right = proof.sides(ops.le, ops.lt, ops.eq)
    proof.facts.require(ops.lt(0, factor) if factor.type.is_scalar else ops.ne(ops.det(factor), 0))
    proof.note("it is enough that", goal := proof.goal.op(factor * left, factor * right))
    yield proof.showing(goal)


@_hint(r"induct on (\S+) as (\S+)")
def _induct(proof: _Proof, block: _Block, end: str, name: str) -> Iterator[_Proof]:
    """From 1 up to n, which is replaced in the goal alone. The block shows the case 1."""
    n, (inner, k, _) = proof.term(end), proof.declaring(rf"{name} \in \mathbb{{Z}}")
    if not n.is_symbol or n.type != INTEGER:
        raise Rejected("induction needs an integer variable")
    proof.facts.require(ops.le(1, n))
    base, before, after = (substitute(proof.goal, {n: value}) for value in (ONE, k - 1, k))
    proof.note("by induction, starting from", base)
    replace(proof, facts=proof.facts.at(ONE), goal=base).finish(block)
    facts = inner.facts.given(ops.le(2, k), ops.le(k, n)).at(k)
    facts.require_defined(before)
    proof.note("suppose", before)
    yield replace(inner, facts=facts.given(before), goal=after)


@_hint(r"differentiate in (\S+) from (.+)")
def _differentiate(proof: _Proof, block: _Block, name: str, start: str) -> Iterator[_Proof]:
    """The mean value theorem. The block shows the goal at the start; from here on, x names a point on the way."""
    x, origin = proof.term(name), proof.term(start)
    left, right = proof.sides(ops.le, ops.eq)
    if not x.is_symbol or x.type != REAL or x in origin.free:
        raise Rejected("a real variable is needed, and a start that does not depend on it")
    proof.showing(substitute(proof.goal, {x: origin})).finish(block)
    end = fresh(x.name + "'", REAL, proof.goal, *proof.facts.formulas)
    facts = proof.facts.renamed(x, end)
    for low, high in ((origin, end), (end, origin)):
        if not facts.holds(ops.le(high, low)):
            facts.given(ops.lt(low, high), ops.le(low, x), ops.le(x, high)).require_defined(proof.goal)
            between = facts.given(ops.lt(low, high), ops.lt(low, x), ops.lt(x, high))
            slope = calculus.derivative(right - left if low is origin else left - right, x, between)
            proof.note("by the mean value theorem, it is enough that", goal := proof.goal.op(0, slope))
            yield replace(proof, facts=between, goal=goal)
