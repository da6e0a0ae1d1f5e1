"""A witness as a short Python script that needs only mpmath, so that anyone can check it without this tool."""

from __future__ import annotations

import builtins
import keyword
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from flint import arb, fmpq

from audit.claims import Claim
from audit.claims.results.searches import Witness
from audit.stressing.certificates import Replayed, certify
from audit.stressing.problems import problem_named
from audit.terms import INTEGER, Term, fresh, ops, subterms
from audit.terms.evaluation import Array
from audit.terms.evaluation.ellipsoids import MINIMISING, closed_form
from audit.terms.integration.extensions import exact_form

_SPELLINGS = {
    ops.add: "({} + {})", ops.neg: "(-{})", ops.mul: "({} * {})", ops.matmul: "({} * {})", ops.div: "({} / mpf({}))",
    ops.power: "power({}, {})", ops.sqrt: "sqrt({})", ops.exp: "exp({})", ops.log: "log({})", ops.absolute: "abs({})",
    ops.greater: "max({}, {})", ops.lesser: "min({}, {})", ops.floor: "int(floor({}))", ops.gamma: "gamma({})",
    ops.sin: "sin({})", ops.cos: "cos({})", ops.arctan: "atan({})", ops.erfc: "erfc({})", ops.PI.op: "pi",
    ops.gamma_tail: "gammainc({}, {}, regularized=True)",
    ops.INFINITY.op: "inf", ops.TRUE.op: "True", ops.FALSE.op: "False", ops.le: "({} <= {})", ops.lt: "({} < {})",
    ops.eq: "({} == {})", ops.negation: "(not {})", ops.conjunction: "({} and {})", ops.disjunction: "({} or {})",
    ops.if_else: "({1} if {0} else {2})", ops.identity: "eye({})", ops.zeros: "zeros({}, {})", ops.ones: "ones({}, {})",
    ops.transpose: "{}.T", ops.det: "det({})", ops.inverse: "inverse({})", ops.matrix_exp: "expm({})",
    ops.trace: "(lambda m: fsum(m[i, i] for i in range(m.rows)))({})", ops.matrix_log: "logm({})",
    ops.entry: "{}[{} - 1, {} - 1]", ops.diagonal: "diag({})", ops.norm: "norm({})",
    ops.eigenvalue: "sorted(eigsy({})[0])[-{}]", ops.spectral_norm: "max(svd_r({}, compute_uv=False))",
    ops.nuclear_norm: "fsum(svd_r({}, compute_uv=False))", ops.integer_range: "range({}, {} + 1)",
    ops.rank: "sum(s > 1e-40 for s in svd_r({}, compute_uv=False))",
    ops.loewner_le: "(min(eigsy({1} - {0})[0]) > -1e-45)", ops.loewner_lt: "(min(eigsy({1} - {0})[0]) > 1e-45)",
}  # fmt: skip
_BINDERS = {
    ops.product: "fprod({2} for {0} in {1})", ops.forall: "all({2} for {0} in {1})", ops.mapsto: "(lambda {0}: {2})",
    ops.exists: "any({2} for {0} in {1})", ops.maximum: "max({2} for {0} in {1})",
    ops.set_builder: "[{0} for {0} in {1} if {2}]",
    ops.minimum: "min({2} for {0} in {1})", ops.supremum: "max({2} for {0} in {1})",
    ops.infimum: "min({2} for {0} in {1})", ops.argmax: "max({1}, key=lambda {0}: {2})",
    ops.argmin: "min({1}, key=lambda {0}: {2})", ops.tabulate: "matrix([{2} for {0} in {1}])",
}  # fmt: skip
_ROOT = "(lambda d, q: q * diag([max(x, 0) ** {1} for x in d]) * q.T)(*eigsy({0}))"


@cache
def _taken_names() -> set[str]:
    import mpmath

    return {*keyword.kwlist, *dir(builtins), *dir(mpmath), "cache", "left", "right"} - {"e", "j"}


class _Untranslatable(Exception):
    """No short Python computes this term."""


class _Translator:
    """Only this module's own strings, sanitised names and digits reach the script's code."""

    def __init__(self, instance: Replayed) -> None:
        self.instance, self.context = instance, instance.problem.context
        self.sizes = tuple((s, instance.evaluator.root.integer(s)) for s in instance.plan.integers)
        self.names: dict[Term, str] = {}

    def name(self, symbol: Term) -> str:
        if symbol not in self.names:
            words = re.findall(
                "[A-Za-z]+", re.sub(r"\\(?:math|text|operator)\w*", "", symbol.name.replace("*", " star"))
            )
            name = "_".join(words) or "x"
            while name in _taken_names() or name in self.names.values():
                name += "_"
            self.names[symbol] = name
        return self.names[symbol]

    def code(self, term: Term) -> str:
        if term.is_symbol:
            return self.name(term)
        if term.is_number:
            return _literal(fmpq(term.rational.numerator, term.rational.denominator), whole=True)
        if term.op in ops.AVERAGES and (
            closed := exact_form(self.context, self.instance.problem.member, term, self.sizes)
        ):
            return self.code(closed)
        if term.op.binds:
            return self._binder(term)
        if term.op is ops.member:
            return self._membership(term.args[0], self.context.unfold(term.args[1]) or term.args[1])
        if term.op not in _SPELLINGS and term.op.meaning:
            return self.code(term.op.meaning(*term.args))
        return self._applied(term, [self.code(operand) for operand in term.args])

    def _applied(self, term: Term, args: list[str]) -> str:
        match term.op:
            case ops.apply:
                return f"{args[0]}({', '.join(args[1:])})"
            case ops.finite_set:
                return f"[{', '.join(args)}]"
            case ops.stack:
                rows = [a if t.type.is_scalar else f"list({a})" for a, t in zip(args, term.args, strict=True)]
                return f"matrix([{', '.join(rows)}])"
            case ops.matrix_power:
                return ("({} ** {})" if term.args[1].type == INTEGER else _ROOT).format(*args)
            case ops.matmul if term.type.is_scalar:
                return "({} * {})[0]".format(*args)
            case ops.power if term.type == INTEGER:
                return "({} ** {})".format(*args)
        if term.op not in _SPELLINGS or (term.op is ops.integer_range and not ops.is_plainly_finite(term)):
            raise _Untranslatable
        return _SPELLINGS[term.op].format(*args)

    def _membership(self, x: Term, collection: Term) -> str:
        if collection.op.contains:
            return self.code(ops.membership(x, collection))
        return f"({self.code(x)} in {self.code(collection)})"

    def _binder(self, term: Term) -> str:
        variable, domain = fresh("k", term.args[0].type, term), self.context.unfold(term.args[1]) or term.args[1]
        body = term.at(variable)
        if term.op in (*MINIMISING, ops.maximum, ops.supremum, ops.argmax) and (
            found := closed_form(term.op(variable, domain, body))
        ):
            return self.code(found.value)
        if term.op is ops.integral and domain.op in ops.INTERVALS:
            return f"quad(lambda {self.name(variable)}: {self.code(body)}, {self.code(ops.finite_set(*domain.args))})"
        if term.op is ops.total and domain.op is ops.integer_range and not ops.is_plainly_finite(domain):
            return f"nsum(lambda {self.name(variable)}: {self.code(body)}, {self.code(ops.finite_set(*domain.args))})"
        parts = self.name(variable), "" if term.op is ops.mapsto else self.code(domain), self.code(body)
        if term.op is ops.total:
            return "sum(({2} for {0} in {1}), {3})".format(*parts, self.code(ops.zero_like(body)))
        if term.op not in _BINDERS:
            raise _Untranslatable
        return _BINDERS[term.op].format(*parts)

    def values(self) -> Iterator[str]:
        for symbol, recipe in self.instance.plan.recipes.items():
            members = {}
            for key, layers in self.instance.made.items():
                if key.symbol is symbol:
                    listed = ", ".join(_array(layer[0], recipe.slot) for layer in layers)
                    members[key.at] = f"[{listed}]" if recipe.is_set else listed
            if () in members:
                yield f"{self.name(symbol)} = {members[()]}"
            elif members:
                table = ", ".join(f"{at}: {members[at]}" for at in sorted(members))
                yield f"{self.name(symbol)} = lambda *index: {{{table}}}[index]"

    def definitions(self, term: Term, done: set[Term]) -> Iterator[str]:
        """Of all that the term needs, each after those that it needs in turn."""
        for part in subterms(term):
            found = self.context.declared.get(part)
            if found and found.kind == "defined" and part not in done:
                done.add(part)
                yield from self.definitions(found.body, done)
                with suppress(
                    _Untranslatable
                ):  # a set that is not finite, or something random, is unfolded where it is used
                    parameters = ", ".join(self.name(parameter.symbol) for parameter in found.parameters)
                    code = self.code(found.body)
                    code = f"lambda {parameters}: {code}" if parameters else code
                    memoised = parameters and all(p.symbol.type == INTEGER for p in found.parameters)
                    if not any(self._is_undrawn(s) for s in self.context.reach([part]) if not parameters):
                        yield f"{self.name(part)} = " + (f"cache({code})" if memoised else code)

    def _is_undrawn(self, symbol: Term) -> bool:
        return symbol in self.instance.plan.recipes and not any(key.symbol is symbol for key in self.instance.made)


def _literal(x: object, *, whole: bool) -> str:
    if not isinstance(x, fmpq):
        return f"mpf({arb(x).mid().str(55, radius=False)!r})"
    return f"({x.p})" if whole and x.q == 1 and x < 0 else str(x.p) if whole and x.q == 1 else f"mpf({str(x)!r})"


def _array(value: Array, slot: Term) -> str:
    if slot.type.is_scalar:
        return _literal(value.item(), whole=slot.type == INTEGER)
    return f"matrix([{', '.join('[' + ', '.join(_literal(x, whole=True) for x in row) + ']' for row in value)}])"


def script(claim: Claim, witness: Witness) -> str:
    """Python that sets the witness's values, runs the document's definitions, and prints both sides."""
    heading = [f"print({f'{claim.span}: {claim.latex}'!r})", f"print({f'proof-audit found: {witness.message}'!r})"]
    problem = problem_named(claim.judgement, witness.stored["problem"])
    instance, undefined, *_ = certify(problem, witness.stored) if problem else (None, None)
    if problem is None or instance is None:
        raise ValueError("the witness does not refute this claim")
    translator, conclusion = _Translator(instance), problem.conclusion
    relation = conclusion.args[0] if problem.certainty == "holds" else conclusion
    lines = ["from functools import cache", "from mpmath import *", "", "mp.dps = 60", *heading, ""]
    with instance.evaluator.numbers.active():
        lines += translator.values()
        try:
            lines += [*translator.definitions(conclusion, set()), ""]
            if undefined and undefined.condition and undefined.condition.free <= problem.context.declared.keys():
                lines.append(f'print("what it needs is", {translator.code(undefined.condition)})')
            elif len(relation.args) == 2 and not relation.op.binds and relation.args[0].type.kind != "bool":
                left, right = map(translator.code, relation.args[:: -1 if claim.mirrored else 1])
                lines += [
                    f"left = {left}",
                    f"right = {right}",
                    'print("left  =", nstr(left, 25))',
                    'print("right =", nstr(right, 25))',
                ]
            else:
                lines.append(f'print("the statement is", {translator.code(relation)})')
        except _Untranslatable:
            lines.append('print("The values are set above. The sides have no short formula in mpmath.")')
    return "\n".join(lines) + "\n"
