"""What is known at a time, so that averaging given the past may take it as constant."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass

from audit.claims import Context, Declaration
from audit.proving.kernel import Failure, Scope
from audit.terms import INTEGER, Term, ops, rewrite
from audit.terms.integration.arithmetic import NoClosedForm, mentions, tidy
from audit.terms.integration.draws import Draws, head


def _lead(context: Context, family: Term) -> int | None:
    """A free family is chosen a step before its index. Not so one that hypotheses tie to a mean, or to a draw."""
    tied, formulas = {family}, [hypothesis.formula for hypothesis in context.hypotheses]
    for formula in formulas * len(formulas):
        if tied & (symbols := context.reach(formula.free)):
            tied |= set(filter(context.is_random, symbols))
    if any(context.declared[symbol].kind == "random" for symbol in tied):
        return None
    return 0 if any(mentions(f, *ops.AVERAGES) and tied & context.reach(f.free) for f in formulas) else 1


def is_known(scope: Scope, term: Term, time: Term, lags: tuple[tuple[Term, int], ...] = ()) -> bool:
    """Whether the draws with index up to `time`, and the choices made from them, determine the term.

    `lags` is an induction hypothesis: each of these recursive families is known by its first index plus that lag.
    """
    context = scope.context
    if not scope.is_random(term) or term.op in (ops.expectation, ops.probability):
        return True
    if term.op is ops.expectation_given:
        return scope.holds(ops.le(term.args[1], time))
    if term.op.binds:
        if not scope.is_defined(term.args[1]) or not is_known(scope, term.args[1], time, lags):
            return False
        inner, x = scope.fix(ops.everything(term.args[0].type) if scope.is_random(term.args[1]) else term.args[1])
        return is_known(inner, term.at(x), time, lags)
    if not (found := context.declaration_of(term)):
        return bool(term.args) and all(is_known(scope, operand, time, lags) for operand in term.args)
    indices = term.args[1:]
    if not all(is_known(scope, index, time, lags) for index in indices):
        return False
    if found.kind == "defined" and not context.is_recursive(found.symbol):
        return is_known(scope, found.body_at(*indices), time, lags)
    if not indices or indices[0].type != INTEGER or (len(indices) > 1 and found.kind != "defined"):
        return False
    if found.kind != "defined":
        lead = 0 if found.kind == "random" else _lead(context, found.symbol) if found.adaptive else None
        return lead is not None and scope.holds(ops.le(indices[0] - lead, time))
    if found.symbol in dict(lags):
        return scope.holds(ops.le(indices[0] + dict(lags)[found.symbol], time))
    inner, (s, *others) = scope.fix_all(found.parameters)
    return any(
        scope.holds(ops.le(indices[0] + lag, time))
        and is_known(inner, found.body_at(s, *others), s + lag, (*lags, (found.symbol, lag)))
        for lag in (0, -1)
    )


@dataclass
class Given(Draws):
    """The draws as seen at a time: only those of the next index have a law, and that is their law given the past."""

    _: KW_ONLY
    scope: Scope
    time: Term

    def of(self, term: Term) -> tuple[Term, ...]:
        if term not in self._found and term.free and self._is_known(term):
            self._found[term] = ()
        return super().of(term)

    def _is_known(self, term: Term) -> bool:
        try:
            return is_known(self.scope, term, self.time)
        except Failure:
            return False

    def _is_next(self, index: Term) -> bool:
        return index.type == INTEGER and all(
            self.scope.holds(ops.le(*sides)) for sides in ((index, self.time + 1), (self.time + 1, index))
        )

    def law(self, draw: Term) -> Term:
        """Of a draw that is certainly still to come. One that is not known to be past may be so all the same."""
        is_timed = draw.op is ops.apply and len(draw.args) == 2 and draw.args[1].type == INTEGER
        if not is_timed or not self.scope.holds(ops.le(self.time + 1, draw.args[1])):
            raise NoClosedForm
        return super().law(draw)

    def is_tangled(self, draw: Term) -> bool:
        try:
            return bool(self.of(self.law(draw))) or not self._is_next(draw.args[1])
        except NoClosedForm:
            return True

    def unresolved(self, y: Term) -> Term:
        return ops.expectation_given(y, self.time)

    def exposed(self, term: Term) -> Term:
        """Also with the last term of each sum set apart, and one step of each recursion, where that is the next."""

        def rule(node: Term) -> Term:
            match node if self.context.is_random(node) else None:
                case Term(ops.total | ops.product, (x, Term(ops.integer_range, (low, high)), body)):
                    if self._is_next(high) and self.scope.holds(ops.le(low, high)):
                        earlier = node.op(x, ops.integer_range(low, high - 1), body)
                        return (ops.add if node.op is ops.total else ops.mul)(earlier, self.exposed(node.at(high)))
                case Term(ops.if_else, (condition, then, otherwise)):
                    holds = self.scope.holds
                    return then if holds(condition) else otherwise if holds(ops.negation(condition)) else node
                case Term(ops.apply, (_, index, *_)) if value := self.context.unfold(node):
                    is_open = self.of(node) or not self.context.is_recursive(head(node))
                    if is_open and (self._is_next(index) or self._is_next(index - 1)):
                        self.scope.spend(50)
                        return self.exposed(value)
            return node

        return tidy(rewrite(super().exposed(term), rule))


def _looks_ahead(scope: Scope, family: Declaration) -> bool:
    if not family.parameters or not scope.is_random(family.body):
        return False
    inner, indices = scope.fix_all(family.parameters)
    return not any(s.type == INTEGER and is_known(inner, family.body_at(*indices), s) for s in indices)


def draws_for(scope: Scope, time: Term | None) -> Draws:
    if time is None:
        return Draws(scope.context)
    if any(_looks_ahead(scope, family) for family in scope.context.declarations if family.kind == "random"):
        raise Failure("a law looks ahead, so the past tells of later draws")
    if scope.is_random(time):
        raise Failure("the past up to a random time")
    return Given(scope.context, scope=scope, time=time)
