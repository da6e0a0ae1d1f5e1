"""A claim restated for search: every quantity that a counterexample may choose is a free symbol."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from itertools import chain, islice, product
from typing import Literal

from audit.claims import Context, Declaration, Hypothesis, Judgement, symbols_of
from audit.stressing.continua import at_points, new_symbol, with_finite_hypotheses
from audit.stressing.extrema import with_extrema
from audit.stressing.functions import as_written, plainer, with_formulas
from audit.stressing.laws import bounds_for_other_draws, constant_member, hold_surely, is_continuous, laws_exist
from audit.stressing.plans import Plan
from audit.terms import ONE, REAL, Operator, Term, definedness, ops, subterms
from audit.terms.evaluation import Form
from audit.terms.integration import extensions, members
from audit.terms.integration.draws import Draws

_PROPERTIES = (ops.convex, ops.concave, ops.strongly_convex, ops.lipschitz, ops.smooth, ops.non_decreasing)
_FACTORISED = (
    ops.inverse, ops.det, ops.lambda_max, ops.lambda_min, ops.spectral_norm, ops.nuclear_norm, ops.matrix_power,
    ops.matrix_exp, ops.matrix_log, ops.loewner_le, ops.loewner_lt, ops.semidefinite_matrices, ops.definite_matrices,
)  # fmt: skip
_MOST_POLES, _MOST_CONSTANTS = 6, 12


@dataclass(frozen=True)
class Problem:
    """Find values that the context admits, where the events hold and the conclusion does not."""

    context: Context
    conclusion: Term
    events: tuple[Term, ...] = ()
    name: str = ""  # tells it from the other problems of its claim
    remarks: tuple[tuple[str, str], ...] = ()  # what was chosen in restating it, for the witness
    member: int = 0  # of each class of laws, inside a probability or an expectation
    certainty: Literal["fails", "holds"] | None = None  # the claim has a chance, and its event surely does this
    as_written: Callable[[Term], Term] = field(default=lambda term: term, compare=False)  # for a message

    @property
    def allows_ties(self) -> bool:
        """Whether the conclusion holds where its sides are equal."""
        return self.conclusion.op in (ops.le, ops.eq, ops.loewner_le)

    @cached_property
    def terms(self) -> list[Term]:
        """Every subterm of the problem."""
        context = self.context
        roots = [self.conclusion, *self.events, *(h.formula for h in context.hypotheses)]
        roots += [d.body for d in context.declarations] + [p.domain for d in context.declarations for p in d.parameters]
        return list(dict.fromkeys(part for root in roots for part in subterms(root)))

    @cached_property
    def dimensions(self) -> set[Term]:
        """The symbols that size a vector or a matrix."""
        return self.context.reach(s for term in self.terms for size in term.type.dimensions() for s in size.free)

    @cached_property
    def has_matrices(self) -> bool:
        """Other than the covariance of a standard Gaussian vector."""
        laws = {term.args[1] for term in self.terms if term.op is ops.multivariate_normal}
        unused = {part for law in laws for part in subterms(law) if not any(s.type.sizes for s in part.free)}
        return any(term.type.kind == "matrix" and ONE not in term.type.sizes for term in set(self.terms) - unused)

    @cached_property
    def factorisations(self) -> int:
        """About how many matrices one instance has factorised, which costs far more than their entries suggest."""
        return sum(term.op in _FACTORISED for term in self.terms)

    @cached_property
    def has_real_ranges(self) -> bool:
        """Whether a real number sets the length of a sum, as in T = ⌈1/ε⌉, so that it must stay moderate."""
        ends = self.context.reach(symbols_of(*(term for term in self.terms if term.op is ops.integer_range)))
        return any(symbol.type == REAL for symbol in ends)

    @cached_property
    def roundings(self) -> list[Term]:
        """The floors and ceilings that have one value in an instance, outermost first."""
        rounded = (term for term in self.terms if term.op in (ops.floor, ops.ceiling))
        return [term for term in rounded if term.free <= self.context.declared.keys()]

    @cached_property
    def plan(self) -> Plan:
        """An integer that sizes nothing and indexes nothing is searched like a real number."""
        shaping = [term for term in self.terms if term.op in (ops.integer_range, ops.binomial)]
        shaping += [x for term in self.terms if term.op in (ops.apply, ops.matrix_power) for x in term.args[1:]]
        shared = self.dimensions | self.context.reach(symbols_of(*shaping))
        equations = (h.formula for h in self.context.hypotheses if h.formula.op is ops.eq)
        shared = shared.union(*(equation.free for equation in equations if equation.args[0] in shared))
        batched = [d.symbol for d in self.context.declarations if d.symbol not in shared]
        return Plan(self.context, batched=batched, checked=self.events)

    @cached_property
    def extensions(self) -> Mapping[Operator, Form]:
        return with_extrema(self.context, extensions(self.context, self.member))


@lru_cache(maxsize=64)
def problems(judgement: Judgement) -> tuple[Problem, ...]:
    """Problems of which any one solution refutes the judgement."""
    judgement = judgement.trimmed()
    stated = list(_without_chance(replace(judgement, context=plainer(judgement.context, judgement.formula))))
    found = [_with_functions(problem, quadratic=False) for problem in stated]
    for problem, general in zip(stated, found[:], strict=True):
        # Continuous draws have exact means through a quadratic function, and seldom through one with a kink.
        draws = (d.body for d in problem.context.declarations if d.kind == "random")
        if any(is_continuous(problem.context, law) for law in draws) and any(
            x.op in ops.AVERAGES for x in problem.terms
        ):
            plain = _with_functions(problem, quadratic=True)
            found += [replace(plain, name=f"{plain.name} quadratic")] * (plain.context != general.context)
    return (*found, *(other for problem in found for other in _at_points(problem)))


def _with_functions(problem: Problem, *, quadratic: bool) -> Problem:
    terms = problem.conclusion, *problem.events
    context, (conclusion, *events), remarks = with_formulas(problem.context, terms, quadratic=quadratic)
    return replace(
        problem,
        context=with_finite_hypotheses(context),
        conclusion=conclusion,
        events=tuple(events),
        remarks=problem.remarks + remarks,
        as_written=partial(as_written, problem.context, (problem.conclusion,)),
    )


def _at_points(problem: Problem) -> Iterator[Problem]:
    context = problem.context
    for number, (point, conclusion, check, remark) in enumerate(at_points(context, problem.conclusion)):
        yield replace(
            problem,
            context=replace(
                context, declarations=(*context.declarations, Declaration(point.symbol, "free", point.domain))
            ),
            conclusion=conclusion,
            events=(*problem.events, check),
            name=f"{problem.name} point {number}".strip(),
            remarks=(*problem.remarks, (point.symbol.name, remark)),
        )


def thin_problems(judgement: Judgement) -> Iterator[Problem]:
    """The first problem, confined to sets that are too thin to meet by luck."""
    problem = problems(judgement)[0]
    yield from _at_poles(problem)
    if problem.conclusion.op in (ops.lt, ops.ne):
        yield from islice(_at_constants(problem), _MOST_CONSTANTS)


def _at_poles(problem: Problem) -> Iterator[Problem]:
    """Where a divisor or a logarithm's argument is 0."""
    edges = [c for c in definedness(problem.conclusion) if c.op in (ops.ne, ops.lt) and c.size > 3]
    for number, edge in enumerate(edges[:_MOST_POLES]):
        context = replace(problem.context, hypotheses=(*problem.context.hypotheses, Hypothesis(ops.eq(*edge.args))))
        yield replace(problem, context=context, name=f"pole {number}")


def _at_constants(problem: Problem) -> Iterator[Problem]:
    """Where a number is one of the claim's own irrational constants, as log x < x/e fails at x = e alone."""
    context = problem.context
    constants = [t for t in problem.terms if t in (ops.E, ops.PI) or (t.op is ops.sqrt and t.args[0].is_number)]
    numbers = [d for d in context.declarations if d.kind == "free" and d.symbol.type == REAL]
    for declaration, value in product(numbers, [x for c in constants for x in (c, 1 / c, c / 2)]):
        fixed = replace(declaration, kind="defined", body=value)
        declarations = tuple(fixed if d is declaration else d for d in context.declarations)
        yield replace(
            problem,
            context=replace(context, declarations=declarations),
            events=(*problem.events, ops.member(declaration.symbol, declaration.body)),
            name=f"{declaration.symbol.name} = {value}",
            remarks=(*problem.remarks, (declaration.symbol.name, str(value))),
        )


def problem_named(judgement: Judgement, name: object) -> Problem | None:
    stated = chain(problems(judgement), thin_problems(judgement))
    return next((problem for problem in stated if problem.name == name), None)


def _without_chance(judgement: Judgement) -> Iterator[Problem]:
    chance, context = judgement.chance, judgement.context
    if chance is None:
        events = *(event.formula for event in judgement.events), *bounds_for_other_draws(context)
        problem = replace(_opened(judgement), events=events)
        is_pathwise = bool(Draws(context, in_advance=True).of(judgement.conclusion))  # and so are its conditions
        assumed = (context if is_pathwise else problem.context).hypotheses
        yield from _for_each_law(problem, assumed) if any(x.op in ops.AVERAGES for x in problem.terms) else [problem]
        return
    at_least, probability = chance.direction == "at least", ops.probability(judgement.conclusion)
    constants = {
        d: x for d in context.declarations if d.kind == "random" and (x := constant_member(d.body)) is not None
    }
    quiet = [replace(d, kind="defined", body=constants[d]) if d in constants else d for d in context.declarations]
    sure = replace(
        judgement,
        context=replace(context, declarations=tuple(quiet)),
        conclusion=judgement.conclusion if at_least else ops.negation(judgement.conclusion),
    )
    yield replace(
        _opened(sure),
        events=(ops.lt(0, chance.bound) if at_least else ops.lt(chance.bound, 1), *laws_exist(context)),
        name="certain",
        remarks=tuple((d.symbol.name, f"always {x}") for d, x in constants.items()),
        certainty="fails" if at_least else "holds",
    )
    simultaneous = any(term.op in (ops.forall, ops.exists) for term in subterms(judgement.conclusion))
    if not simultaneous and not any(d.adaptive for d in context.declarations):  # the rest is left to simulation
        bounded = ops.le(chance.bound, probability) if at_least else ops.le(probability, chance.bound)
        problem = _opened(replace(judgement, conclusion=bounded))
        yield from _for_each_law(problem, problem.context.hypotheses)


def _for_each_law(problem: Problem, assumed: tuple[Hypothesis, ...]) -> Iterator[Problem]:
    claimed = Problem(replace(problem.context, hypotheses=()), problem.conclusion).terms
    surely = hold_surely(problem.context, (h.formula for h in assumed), [x for x in claimed if x.op in ops.AVERAGES])
    problem = replace(problem, events=(*problem.events, *laws_exist(problem.context), *surely))
    for member, description in enumerate(members(problem.context)):
        remarks = ((r"\text{law}", description),) if description else ()
        yield replace(problem, name=f"law {member}", member=member, remarks=remarks)


def _opened(judgement: Judgement) -> Problem:
    """Variables and the conclusion's own outer quantifiers become declarations; conditions become hypotheses."""
    context, conclusion, conditions = judgement.context, judgement.conclusion, list(judgement.conditions)
    declarations = [*context.declarations, *(Declaration(v, "free", domain) for v, domain in judgement.variables)]
    while conclusion.op in (ops.forall, ops.implies, ops.subset, ops.member, *_PROPERTIES):
        if conclusion.op is ops.forall:
            variable = new_symbol(Context(tuple(declarations)), conclusion.args[0].type, conclusion)
            declarations.append(Declaration(variable, "free", conclusion.args[1]))
            conclusion = conclusion.at(variable)
        elif conclusion.op is ops.implies:
            conditions.append(conclusion.args[0])
            conclusion = conclusion.args[1]
        elif (spelt := _spelt_out(context, conclusion)) is conclusion:
            break
        else:
            conclusion = spelt
    hypotheses = (*context.hypotheses, *map(Hypothesis, conditions))
    return Problem(replace(context, declarations=tuple(declarations), hypotheses=hypotheses), conclusion)


def _spelt_out(context: Context, relation: Term) -> Term:
    """Membership, inclusion or a function's property as the inequality that it comes to."""
    if relation.op.meaning:
        return relation.op.meaning(*relation.args)
    x, collection = relation.args
    return ops.membership(x, context.unfold(collection) or collection)
