"""One form of a lemma: as its file has it, and as terms."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from audit.claims import Declaration, Hypothesis, Judgement, for_all
from audit.lemmas.hints import Hint, Notation, read_hints
from audit.terms import INTEGER, ShapeError, Term, ops, rewrite, substitute


@dataclass(frozen=True)
class Entry:
    """The keys of one table of a lemma file, with those at the top of the file. docs/lemmas.md explains each."""

    title: str
    source: str
    context: str
    claim: str
    proof: str | None = None  # without one it is an axiom
    triggers: tuple[str, ...] = ()
    tier: int = 1
    equality: tuple[str, ...] = ()
    near_misses: tuple[str, ...] = ()

    def edited(self, change: str) -> Entry:
        """With `old => new` done once: at its first place in the claim, or else at its last in the context."""
        old, new = (part.strip() for part in change.split("=>"))
        if old in self.claim:
            return replace(self, claim=self.claim.replace(old, new, 1))
        if old not in self.context:
            raise ValueError(f"{old} is not in the statement")
        return replace(self, context=new.join(self.context.rsplit(old, 1)))


class Instance(NamedTuple):
    values: tuple[Term, ...]  # terms that are all defined exactly when each variable's value is
    hypotheses: tuple[Term, ...]
    conclusion: Term


@dataclass(frozen=True)
class Statement:
    """For all values of the variables that meet the hypotheses, the conclusion is defined and true."""

    name: str  # the file and the table: "cauchy_schwarz.sums"
    entry: Entry
    judgement: Judgement  # with free symbols only
    hypotheses: tuple[Term, ...]  # the variables' memberships, spelt out, and then what is assumed
    triggers: tuple[tuple[Term, ...], ...]  # alternatives; every pattern of one must match
    rests_on: tuple[str, ...] = ()  # the axioms behind it

    @classmethod
    def read(cls, name: str, entry: Entry, rests_on: tuple[str, ...] = ()) -> Statement:
        notation = Notation((entry.context,))
        conclusion, whole = notation.term(entry.claim), notation.context
        context = replace(
            whole,
            declarations=tuple(d for d in whole.declarations if d.kind == "free"),
            hypotheses=tuple(Hypothesis(notation.unfolded(h.formula)) for h in whole.hypotheses),
        ).about(conclusion)
        memberships = [
            for_all(d.parameters, condition)
            for d in context.declarations
            for condition in ops.conjuncts(ops.membership(_use(d), d.body))
            if d.body.op is not ops.functions
        ]
        hypotheses = (*memberships, *(part for h in context.hypotheses for part in ops.conjuncts(h.formula)))
        triggers = tuple(tuple(map(notation.term, trigger.split(";"))) for trigger in entry.triggers)
        return cls(name, entry, Judgement(context, conclusion), hypotheses, triggers, rests_on)

    @property
    def lemma(self) -> str:
        return self.name.partition(".")[0]

    @property
    def title(self) -> str:
        return self.entry.title

    @property
    def tier(self) -> int:
        return self.entry.tier

    @property
    def axiom(self) -> str | None:
        """The source of a statement that is not derived."""
        return self.entry.source if self.entry.proof is None else None

    @property
    def conclusion(self) -> Term:
        return self.judgement.conclusion

    @cached_property
    def variables(self) -> tuple[Term, ...]:
        return tuple(self.judgement.context.declared)

    @cached_property
    def notation(self) -> Notation:
        return Notation((self.entry.context,))

    @property
    def hints(self) -> tuple[Hint, ...]:
        return tuple(read_hints(self.entry.proof or ""))

    def concluding(self, conclusion: Term) -> Statement:
        return replace(self, judgement=replace(self.judgement, conclusion=conclusion))

    def instance(self, notation: Notation, bindings: str) -> Instance:
        """At `x = …; a_i = …`. A size follows from the shapes; any other variable left out keeps its name."""
        given = {name.strip(): text for name, _, text in (part.partition("=") for part in bindings.split(";") if part)}
        sizes = {size for variable in self.variables for size in variable.type.dimensions()}
        values: dict[Term, Term] = {}
        for variable in (v for v in self.variables if v not in sizes):
            if self.judgement.context.declared[variable].parameters:
                use = next((name for name in given if name[:-1] == f"{variable.name}_"), f"{variable.name}_i")
                inner, index, _ = notation.declaring(rf"{use[-1]} \in \mathbb{{Z}}")
                values[variable] = ops.mapsto(index, ops.INTEGERS, inner.term(given.pop(use, use)))
            elif variable.type.kind == "function":
                values[variable] = next(f for f in notation.context.declared if f.name == variable.name)
            else:
                values[variable] = notation.term(given.pop(variable.name, variable.name))
            _fit(variable, values)
        if given:
            raise ValueError(f"{self.name} has no variable {', '.join(given)} to be set")

        def at_values(term: Term) -> Term:
            return rewrite(substitute(term, values), _applied)

        declarations = [d for d in self.judgement.context.declarations if d.body.op is not ops.functions]
        uses = [for_all(d.parameters, ops.eq(_use(d), _use(d))) for d in declarations]
        return Instance(tuple(map(at_values, uses)), tuple(map(at_values, self.hypotheses)), at_values(self.conclusion))


def is_property(hypothesis: Term) -> bool:
    """Whether it says that a function is convex, smooth or the like."""
    return hypothesis.args[0].type.kind == "function"


def _use(declaration: Declaration) -> Term:
    indices = [parameter.symbol for parameter in declaration.parameters]
    return declaration.symbol(*indices) if indices else declaration.symbol


def _applied(term: Term) -> Term:
    return term.args[0].at(term.args[1]) if term.op is ops.apply and term.args[0].op is ops.mapsto else term


def _fit(variable: Term, values: dict[Term, Term]) -> None:
    """Check the type of a variable's value, and give the sizes their values."""
    wanted, found = (t.element if t.kind == "function" else t for t in (variable.type, values[variable].type))
    fits = wanted.kind == found.kind or (wanted.is_scalar and found == INTEGER)
    pairs = zip(wanted.sizes, found.sizes, strict=False)
    if not fits or any((values.setdefault(a, b) if a.is_symbol else a) is not b for a, b in pairs):
        raise ShapeError(f"{values[variable]} cannot stand for {variable}")
