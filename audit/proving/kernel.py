"""The kernel: theorems, the scopes in which they hold, and `rule`, the only way to make one.

A theorem says that its formula is defined and true wherever the context and its assumptions hold. Code under `@rule`
and the normal form are trusted. The search is not: rules ask it for their side conditions, and check what it returns.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from audit.claims import Context, Variable
from audit.proving.gradients import require_gradient
from audit.proving.ledger import Effort, Failure, Ground, Grounds, Ledger, OutOfSteps
from audit.proving.normal import Normaliser
from audit.proving.polynomials import Polynomial
from audit.proving.sizes import positive_sizes
from audit.proving.trusted import TRUSTED
from audit.terms import ShapeError, Term, ops, substitute, symbol
from audit.terms.definedness import guarded_operands
from audit.terms.integration.arithmetic import NoClosedForm

__all__ = ["Effort", "Failure", "OutOfSteps", "Scope", "Search", "Theorem", "rule"]

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")
_SEAL = object()
_DEEPEST = 40  # goals within goals


@dataclass(frozen=True, eq=False)
class Theorem:
    formula: Term
    context: Context = field(repr=False)
    assumed: frozenset[Term] = field(repr=False)
    grounds: Grounds = field(repr=False)
    reason: str = ""
    parents: tuple[Theorem, ...] = field(default=(), repr=False)
    cites: Ground | None = None  # the premise, event or lemma that it is an instance of
    seal: object = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.seal is not _SEAL:
            raise TypeError("only a rule of the kernel makes a Theorem")
        object.__setattr__(self, "seal", None)  # so that a copy with other fields is refused too


class Search(Protocol):
    """The untrusted side."""

    def prove(self, scope: Scope, goal: Term, effort: Effort) -> Theorem | None: ...

    def rewrite(self, scope: Scope, atom: Term) -> Theorem | None:
        """An equation for an atom, which the normal form is then to apply."""


def rule(
    trusted: str, reason: str = ""
) -> Callable[[Callable[Concatenate[Scope, Arguments], Term]], Callable[Concatenate[Scope, Arguments], Theorem]]:
    """Admit a function that returns a true formula or raises Failure. All that it needs or uses is recorded."""
    assert trusted in TRUSTED
    ground = Ground("trusted", trusted)

    def admit(derive: Callable[Concatenate[Scope, Arguments], Term]) -> Any:
        @wraps(derive)
        def apply(scope: Scope, /, *arguments: Arguments.args, **options: Arguments.kwargs) -> Theorem:
            def checked() -> Term:
                try:
                    formula = derive(scope, *arguments, **options)
                except (ShapeError, NoClosedForm) as error:
                    raise Failure(f"{derive.__name__}: {error}") from None
                scope.require_defined(formula)
                return formula

            scope.spend(3)
            formula, grounds, used = scope.ledger.apart(checked)
            cites = next((part for part in used if isinstance(part, Ground)), None)
            parents = tuple(part for part in used if isinstance(part, Theorem))
            return Theorem(formula, scope.context, scope.assumed, grounds | {ground}, reason, parents, cites, _SEAL)

        return apply

    return admit


class _Inherited(dict[Term, Value | None]):
    """What a scope has established. A missing key is looked up in the enclosing scope's."""

    outer: _Inherited[Value] | None = None

    def __missing__(self, key: Term) -> Value | None:
        return None if self.outer is None else self.outer[key]


class _Established:
    """What has been shown under one chain of assumptions, whichever search found it."""

    def __init__(self, outer: _Established | None = None) -> None:
        self.proved: _Inherited[Theorem] = _Inherited()
        self.defined: _Inherited[Grounds] = _Inherited()
        self.notes: dict[Any, Any] = {}
        self.inner: dict[tuple[Term, Term | None], _Established] = {}
        if outer:
            self.proved.outer, self.defined.outer = outer.proved, outer.defined


class Scope:
    """A context and a chain of assumptions, each of which may introduce one variable."""

    def __init__(self, context: Context, search: Search, ledger: Ledger) -> None:
        self.context, self.search, self.ledger = context, search, ledger
        self.spend = ledger.spend
        self.parent: Scope | None = None
        self.assumption: Term = ops.TRUE
        self.variable: Term | None = None
        self.event: str | None = None  # the claim whose event the assumption is
        self.assumed: frozenset[Term] = frozenset()
        self.variables: dict[Term, Term] = {}  # each with its set
        self.notes: dict[Any, Any] = {}  # the search's
        self.normaliser = Normaliser(self)
        self._concerns: frozenset[Term] = frozenset()  # the variables that the assumption is about
        self._children: dict[tuple[Term, Term | None], Scope] = {}
        self._twins = {search: self}
        self._known = _Established()
        self._failed: dict[Term, Effort] = {}
        self._undefined: dict[Term, tuple[Effort, str]] = {}

    @property
    def shared(self) -> dict[Any, Any]:
        """Notes that every search of this scope sees."""
        return self._known.notes

    # Other scopes

    def fix(self, domain: Term, name: str | None = None) -> tuple[Scope, Term]:
        """A scope with one more variable, of which nothing is known but that it lies in `domain`."""
        self.require_defined(domain)
        name = name or self._letter(domain)
        variable = symbol(name, domain.type.element, f"{len(self.variables)} {domain.digest.hex()}")
        while variable in self.variables:
            variable = symbol(name, variable.type, variable.digest.hex())
        return self._child(ops.member(variable, domain), variable), variable

    def fix_all(self, variables: Iterable[Variable]) -> tuple[Scope, list[Term]]:
        """The same for several in turn, the set of each in terms of those before it."""
        scope, fixed = self, dict[Term, Term]()
        for variable, domain in variables:
            scope, fixed[variable] = scope.fix(substitute(domain, fixed))
        return scope, list(fixed.values())

    def under(self, binder: Term) -> tuple[Scope, Term]:
        """The same for a binder's variable. An integral takes no notice of the ends of an interval."""
        domain = binder.args[1]
        is_open = binder.op is ops.integral and domain.op in ops.INTERVALS
        return self.fix(ops.open_interval(*domain.args) if is_open else domain)

    def _letter(self, domain: Term) -> str:
        taken = {x.name for x in (*self.variables, *self.context.declared)}
        return next((x for x in ("tsijkl" if domain.type.element.is_scalar else "xyzuvw") if x not in taken), "z'")

    def assuming(self, formula: Term) -> Scope:
        self.require_defined(formula)
        return self if formula is ops.TRUE or formula in self.assumed else self._child(formula, None)

    def granting(self, formula: Term, event: str | None = None) -> Scope:
        """Assume that a formula is defined as well as true, as an event or an induction hypothesis does."""
        if not formula.free <= {*self.variables, *self.context.declared}:
            raise Failure("granting: a symbol is not declared")
        child = self._child(formula, None)
        child.event = child.event or event
        if not event:  # an event vouches only once it is used, so that what rests on it says so
            child.ledger.apart(child.vouch, formula)
        return child

    def _child(self, assumption: Term, variable: Term | None) -> Scope:
        if (child := self._children.get((assumption, variable))) is None:
            self.spend(10)
            child = self._children[assumption, variable] = Scope(self.context, self.search, self.ledger)
            child.parent, child.assumption, child.variable = self, assumption, variable
            child.assumed = self.assumed | {assumption}
            child.variables = self.variables | ({variable: assumption.args[1]} if variable else {})
            child._known = self._known.inner.setdefault((assumption, variable), _Established(self._known))
            child._concerns = frozenset([variable]) if variable else assumption.free & frozenset(self.variables)
        return child

    @cached_property
    def sure(self) -> Scope:
        """This scope less all that it assumes of random things: the only place to reason under P and E."""
        if self.parent is None:
            return self
        outer = self.parent.sure
        return outer if self.event or self.is_random(self.assumption) else outer._child(self.assumption, self.variable)

    def searched_by(self, search: Search) -> Scope:
        """The same scope with another search, which may unfold other definitions."""
        if search == self.search:
            return self
        if self.parent:
            outer = self.parent.searched_by(search)
            return (
                outer._child(self.assumption, self.variable)
                if self.variable
                else outer.granting(self.assumption, self.event)
            )
        if search not in self._twins:
            twin = self._twins[search] = Scope(self.context, search, self.ledger)
            twin._twins, twin._known = self._twins, self._known
        return self._twins[search]

    def is_random(self, term: Term) -> bool:
        domains = [self.variables[x] for x in term.free if x in self.variables]
        return self.context.is_random(term) or any(map(self.is_random, domains))

    def _outer(self, term: Term) -> Scope | None:
        """The parent, if the last assumption is unlikely to bear on the term. This only saves work."""
        return self.parent if self._concerns and self._concerns.isdisjoint(term.free) else None

    # Theorems

    def use(self, theorem: Theorem) -> Term:
        """The theorem's formula, if it holds here."""
        if not self.admits(theorem):
            raise Failure("a theorem was used outside its scope")
        self.ledger.grounds |= theorem.grounds
        self.ledger.theorems.append(theorem)
        return theorem.formula

    def admits(self, theorem: Theorem) -> bool:
        return theorem.assumed <= self.assumed and (
            theorem.context is self.context or _extends(self.context, theorem.context)
        )

    def attempt(self, goal: Term, effort: Effort = Effort.QUICK) -> Theorem | None:
        """Ask the search for a theorem of exactly this goal."""
        if found := self._known.proved[goal]:
            return found
        if self._failed.get(goal, -1) >= effort:
            return None
        if (outer := self._outer(goal)) and (found := outer.attempt(goal)):
            return found
        if self.ledger.depth >= _DEEPEST:
            return None
        self._failed[goal] = effort  # at once, so that a goal cannot be sought within its own proof
        self.ledger.depth += 1
        try:
            self.spend(3)
            found = self.ledger.apart(self.search.prove, self, goal, effort)[0]
        except Failure:
            return None
        except OutOfSteps:
            self._failed.pop(goal, None)
            raise
        finally:
            self.ledger.depth -= 1
        if found is None or found.formula is not goal or not self.admits(found):
            return None
        return self.keep(found)

    def keep(self, theorem: Theorem) -> Theorem:
        """Remember a theorem, so that a rule which needs its formula finds it."""
        if self.admits(theorem) and not self._known.proved[theorem.formula]:
            self._known.proved[theorem.formula] = theorem
        return theorem

    def need(self, goal: Term, effort: Effort = Effort.QUICK) -> Theorem:
        if (found := self.attempt(goal, effort)) is None:
            raise Failure(goal)
        self.use(found)
        return found

    def holds(self, goal: Term, effort: Effort = Effort.QUICK) -> bool:
        return (found := self.attempt(goal, effort)) is not None and self.use(found) is goal

    # Definedness, on the term as it is written

    def require_defined(self, term: Term, effort: Effort = Effort.QUICK) -> Scope:
        """Prove every side condition in the term, and return the outermost scope in which that succeeded."""
        if home := self._where_defined(term, effort):
            return home
        raise Failure(self._undefined[term][1])

    def is_defined(self, term: Term, effort: Effort = Effort.QUICK) -> bool:
        return self._where_defined(term, effort) is not None

    def _where_defined(self, term: Term, effort: Effort) -> Scope | None:
        if (outer := self._outer(term)) and (home := outer._where_defined(term, Effort.QUICK)):
            return home
        grounds = self._known.defined[term]
        if grounds is None and self._undefined.get(term, (-1,))[0] < effort:
            try:
                grounds = self._known.defined[term] = self.ledger.apart(self._check_defined, term, effort)[1]
            except Failure as failure:
                self._undefined[term] = effort, failure.args[0]
        if grounds is None:
            return None
        self.ledger.grounds |= grounds
        return self

    def _check_defined(self, term: Term, effort: Effort) -> None:
        self.spend(1)
        if term.is_symbol and term not in self.variables:
            if term not in self.context.declared:
                raise Failure(ops.is_defined(term))
            if (declared := self.context.declaration_of(term)) and declared.kind != "free":
                self.need(ops.is_defined(term), effort)
        elif term.op.binds:
            self.require_defined(term.args[1], effort)
            inner, variable = self.under(term)
            inner.require_defined(term.at(variable), effort)
        elif term.op is not ops.is_defined:
            for operand, guard in guarded_operands(term):
                scope = self.sure if term.op in ops.AVERAGES else self
                if guard is not ops.TRUE and not scope.is_defined(operand):
                    scope = scope.assuming(guard)
                scope.require_defined(operand, effort)
        for condition in term.op.domain(*term.args) if term.op.domain else ():
            self.need(condition, effort)
        for size in term.type.sizes:
            if size not in positive_sizes(self.context):
                self.need(ops.le(1, size), effort)
        if term.op is ops.gradient:
            require_gradient(self, term, effort)

    def vouch(self, term: Term) -> Term:
        """For trusted code: the term is defined, given what has been recorded. So are its unguarded operands."""
        if self._known.defined[term] is None:
            if term.op.binds:
                self.vouch(term.args[1])
            elif term.op is not ops.is_defined and (term.op not in ops.AVERAGES or self.sure is self):
                for operand in [operand for operand, guard in guarded_operands(term) if guard is ops.TRUE]:
                    self.vouch(operand)
            # A premise's word is the last resort, or all that mentions the term would seem to rest on that premise.
            grounds = frozenset(self.ledger.grounds)
            borrowed = any(ground.kind in ("premise", "event") for ground in grounds)
            easy = term.op is ops.total or not (term.op.binds or term.op in ops.AVERAGES)
            if not (borrowed and easy and self.ledger.apart(self.is_defined, term)[0]):
                self._known.defined[term] = grounds
        return term

    def learn(self, formula: Term) -> None:
        """For the normal form: keep a sign that follows from a term's being defined."""
        if not self._known.proved[formula]:
            grounds = frozenset(self.ledger.grounds)
            self._known.proved[formula] = Theorem(formula, self.context, self.assumed, grounds, seal=_SEAL)

    # The normal form

    def normal(self, term: Term) -> Polynomial:
        return self.require_defined(term).normaliser.of(term)

    def simplified(self, term: Term) -> Term:
        return self.normaliser.canonical(term)


def _extends(larger: Context, smaller: Context) -> bool:
    return all(larger.declared.get(d.symbol) == d for d in smaller.declarations) and all(
        hypothesis in larger.hypotheses for hypothesis in smaller.hypotheses
    )
