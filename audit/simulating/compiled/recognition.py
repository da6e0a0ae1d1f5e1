"""Decides, from the structure of its definitions, whether a process is one that the compiled loop implements.

Nothing is recognised by name. The loop's statistics are written out in the document's own symbols, and a part of the
event is taken for one of them only if both multiply out to the same term.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from itertools import product

from audit.claims import Context, Declaration
from audit.simulating.compiled import programs
from audit.simulating.compiled.expansion import Expander, NotCovered, assemble
from audit.simulating.compiled.programs import Instruction, Operation, Register
from audit.terms import INTEGER, ONE, ZERO, Term, fresh, number, ops, ordered, substitute, subterms, symbol

ROUND = symbol("t", INTEGER, "the round of the compiled loop")
_HALF = number(Fraction(1, 2))


@dataclass(frozen=True)
class Roles:
    """The document's symbols for what the loop knows. A process with no actions is a function of the noise alone."""

    noise: Declaration
    action: Declaration | None = None
    parameter: Term | None = None  # θ
    prior: Term | None = None  # the matrix A₀


@dataclass(frozen=True)
class Plan:
    """A process, in the loop's terms."""

    roles: Roles
    offered: Term | None  # the family or set that the optimist chooses from
    code: tuple[Instruction, ...]
    margin: Register
    radius: Register | None
    tables: tuple[Term, ...]  # in ROUND and symbols that are not random
    first: Term  # the rounds in which the event is watched
    last: Term

    @property
    def statistics(self) -> set[Register]:
        """Those of the loop that it reads."""
        operands = {x for line in self.code if line.operation != Operation.table for x in line[1:]}
        return operands & set(range(programs.NOISE, programs.RESULTS))

    @property
    def reads_noise(self) -> bool:
        """Whether the noise can bring the event about directly, and not only through the choice of actions."""
        return bool(self.statistics & {programs.NOISE, programs.ERROR, programs.NOISE_SUM})


def centre_and_scale(law: Term) -> tuple[Term, Term]:
    """A draw is the centre plus the scale times one of `noises`. A Bernoulli draw is read off the sign of that."""
    match law:
        case Term(ops.normal, (mean, variance)):
            return mean, ops.sqrt(variance)
        case Term(ops.uniform, (low, high)):
            return (low + high) / 2, (high - low) / ops.sqrt(12)
        case Term(ops.sub_gaussian, (scale,)):
            return ZERO, scale
        case Term(ops.rademacher, _):
            return ZERO, ONE
        case Term(ops.bernoulli, (chance,)):
            return chance, ONE
    raise NotCovered


def _up_to(now: Term, summand: Term) -> Term:
    """The sum, over the rounds so far, of a term in ROUND."""
    index = fresh("s", INTEGER, summand, now)
    return ops.total(index, ops.integer_range(1, now), substitute(summand, {ROUND: index}))


class _Translator:
    def __init__(self, context: Context, roles: Roles, expander: Expander) -> None:
        self._context, self._roles, self._expander = context, roles, expander
        self._tables: dict[Term, int] = {}
        self._code: dict[Instruction, int] = {}
        self._offered: Term | None = None

    def plan(self, margin: Term, now: Term, first: Term, last: Term) -> Plan:
        action = self._roles.action
        radius = self._radius(action.body_at(ROUND + 1)) if action and action.kind == "defined" else None
        result = self._translate(margin, now)
        if radius:  # where no action is defined, nor is the event
            result = self._emit("add", result, self._emit("mul", self._table(ZERO), radius))
        return Plan(self._roles, self._offered, tuple(self._code), result, radius, tuple(self._tables), first, last)

    def _emit(self, operation: str, *operands: Register) -> Register:
        return programs.RESULTS + self._code.setdefault(Instruction(Operation[operation], *operands), len(self._code))

    def _table(self, term: Term) -> Register:
        return self._emit("table", self._tables.setdefault(term, len(self._tables)))

    def _if_positive(self, test: Register, then: Register, otherwise: Register) -> Register:
        fails = self._emit("add", self._table(ONE), self._emit("guarded", test, self._table(-ONE)))
        return self._emit("add", self._emit("guarded", test, then), self._emit("guarded", fails, otherwise))

    def _design(self, now: Term) -> Term:
        assert self._roles.action and self._roles.prior
        action = self._roles.action.symbol(ROUND)
        return self._roles.prior + _up_to(now, action * action.T)

    def _estimate(self, now: Term) -> Term:
        if not (self._roles.action and self._roles.parameter):
            raise NotCovered
        action = self._roles.action.symbol(ROUND)
        reward = action.T * self._roles.parameter + self._roles.noise.symbol(ROUND)
        return ops.inverse(self._design(now)) * _up_to(now, action * reward)

    def _statistic(self, term: Term, now: Term) -> Register:
        """Compare the term with each thing that the loop offers in a round, as the document would write it."""
        roles, same = self._roles, partial(self._expander.same, term)
        if same(roles.noise.symbol(now)):
            if roles.noise.body.op is ops.bernoulli:
                return self._emit("guarded", programs.NOISE, self._table(ONE))
            return self._emit("add", self._table(centre_and_scale(roles.noise.body)[0]), programs.NOISE)
        if not (roles.action and roles.prior):
            raise NotCovered
        action, design, earlier = roles.action.symbol(now), self._design(now), self._design(now - 1)
        if same(ops.det(design)) or same(ops.det(earlier)):
            growth = self._emit("add", self._table(ONE), programs.ACTION)
            determinant = self._emit("mul", self._table(ops.det(roles.prior)), self._emit("product", growth))
            return determinant if same(ops.det(design)) else self._emit("div", determinant, growth)
        noise_sum = _up_to(now, roles.action.symbol(ROUND) * roles.noise.symbol(ROUND))
        offers = {
            noise_sum.T * ops.inverse(design) * noise_sum: programs.NOISE_SUM,
            action.T * ops.inverse(earlier) * action: programs.ACTION,
        }
        if theta := roles.parameter:
            error = self._estimate(now) - theta
            offers |= {error.T * design * error: programs.ERROR, action.T * theta: programs.PLAYED_MEAN}
        if theta and self._offered:
            member = fresh("a", theta.type, now)
            rivals = member, substitute(self._offered, {ROUND: now}), member.T * theta
            offers |= dict.fromkeys([ops.maximum(*rivals), ops.argmax(*rivals).T * theta], programs.BEST_MEAN)
            if same((ops.argmax(*rivals) - action).T * theta):
                return self._emit("subtract", programs.BEST_MEAN, programs.PLAYED_MEAN)
        for written, register in offers.items():
            if same(written):
                return register
        raise NotCovered

    def _is_shared(self, term: Term) -> bool:
        """A fixed set's best mean is not random, but it differs between runs that each draw their own set."""
        return not self._context.is_random(term) and self._offered not in self._context.reach(term.free)

    def _translate(self, term: Term, now: Term) -> Register:
        if self._is_shared(term):
            return self._table(term)
        if opened := self._expander.unfold(term):
            return self._translate(opened, now)
        match term:
            case Term(ops.total | ops.product, (_, Term(ops.integer_range, (low, high)), body)):
                if ROUND not in body.free and self._expander.same(low, ONE) and self._expander.same(high, now):
                    return self._emit(term.op.name, self._translate(term.at(ROUND), ROUND))
                expanded = self._expander.canonical(term)  # a factor may come out, as from Σ (X_s / √t)
                if _changes_with_round(term) and not any(map(_changes_with_round, subterms(expanded))):
                    return self._translate(expanded, now)
            case Term(ops.if_else, (Term(ops.lt, (zero, test)), then, otherwise)) if zero is ZERO:
                if test.type == INTEGER or test in (then, otherwise):  # else rounding could decide a jump
                    return self._if_positive(*(self._translate(part, now) for part in (test, then, otherwise)))
            case Term(ops.power, (base, exponent)) if exponent in (number(2), _HALF):
                return self._translate(ops.sqrt(base) if exponent is _HALF else base * base, now)
            case Term(ops.div, (top, bottom)) if self._is_shared(bottom):  # dividing is what the loop does slowest
                return self._translate(top * (1 / bottom), now)
            case Term(ops.add, (first, Term(ops.neg, (second,)))):
                return self._emit("subtract", self._translate(first, now), self._translate(second, now))
            case Term(ops.add, (Term(ops.add, (rest, first)), second)) if self._is_shared(first + second):
                return self._translate(rest + (first + second), now)
            case Term(ops.weighted_norm, parts) if term.op.meaning:
                return self._translate(term.op.meaning(*parts), now)
            case Term(op, parts) if op.name in Operation.__members__ and not op.binds:
                return self._emit(op.name, *(self._translate(part, now) for part in parts))
        try:
            return self._statistic(term, now)
        except NotCovered:
            if self._context.is_random(simpler := self._expander.canonical(term)):
                raise
            return self._table(simpler)  # such as det A₀

    def _radius(self, choice: Term) -> Register:
        """The r for which the next action maximises aᵀθ̂ + r ‖a‖ in A⁻¹, or the same as a maximum over an ellipsoid."""
        if choice.op is not ops.argmax:
            raise NotCovered
        self._offered = self._expander.canonical(substitute(choice.args[1], {ROUND: ROUND - 1}))
        if not _is_free_set(self._context, self._offered):
            raise NotCovered
        member = fresh("a", choice.type, choice)
        score = choice.at(member)
        while opened := self._expander.unfold(score):
            score = opened
        if score.op in (ops.maximum, ops.supremum):
            return self._ellipsoid_radius(score, member)
        [((width,), _)] = self._expander.expand(ops.weighted_norm(member, ops.inverse(self._design(ROUND))))
        bonus = self._expander.expand(score - member.T * self._estimate(ROUND))
        radius = assemble({(tuple(x for x in scalars if x is not width), ()): c for (scalars, _), c in bonus.items()})
        if member in radius.free or self._expander.expand(radius * width) != bonus:
            raise NotCovered
        return self._translate(radius, ROUND)

    def _ellipsoid_radius(self, score: Term, member: Term) -> Register:
        point = fresh("x", member.type, score)
        region = score.args[1]
        while opened := self._expander.unfold(region):
            region = opened
        inside, offset = ops.membership(point, region), point - self._estimate(ROUND)
        if inside.op is ops.le and self._expander.same(score.at(point), member.T * point):
            (distance, bound), design = inside.args, self._design(ROUND)
            norm = ops.weighted_norm(offset, design)
            spellings = (
                (norm, ops.sqrt(bound) ** 2),
                (norm**2, ops.sqrt(bound)),
                (offset.T * design * offset, ops.sqrt(bound)),
            )
            for written, radius in spellings:
                if not {point, member} & bound.free and self._expander.same(distance, written):
                    return self._translate(radius, ROUND)
        raise NotCovered


def _changes_with_round(term: Term) -> bool:
    """Whether it is a sum or a product whose earlier terms differ from one round to the next."""
    return term.op in (ops.total, ops.product) and ROUND in term.args[2].free


def _is_free_set(context: Context, offered: Term) -> bool:
    declaration = context.declaration_of(offered)
    at_this_round = offered.args[1:] in ((), (Expander(context, frozenset()).canonical(ROUND),))
    return declaration is not None and declaration.body.op is ops.finite_subsets and at_this_round


def _is_sequence(declaration: Declaration) -> bool:
    return [p.symbol.type for p in declaration.parameters] == [INTEGER]


def _castings(context: Context, margin: Term) -> Iterator[tuple[Roles, Expander]]:
    """Each way in which the document's symbols might take the loop's roles."""
    used = [context.declared[x] for x in ordered(context.reach(margin.free)) if x in context.declared]
    match [declaration for declaration in used if declaration.kind == "random"]:
        case [noise] if _is_sequence(noise) and noise.parameters[0].symbol not in noise.body.free:
            if context.is_random(noise.body):
                return
        case _:
            return
    yield Roles(noise), Expander(context, frozenset())
    if not Expander(context, frozenset()).same(centre_and_scale(noise.body)[0], ZERO):
        return
    vectors = [d.symbol for d in used if d.kind == "free" and d.symbol.type.is_vector]
    for action in used:
        chosen = action.kind == "free" or (action.body.op is ops.argmax and context.is_recursive(action.symbol))
        if chosen and _is_sequence(action) and action.symbol.type.element.is_vector:
            expander = Expander(context, frozenset({action.symbol}))
            for parameter, prior in product([*vectors, None], _priors(context, expander, action, margin)):
                if parameter is None or parameter.type == action.symbol.type.element:
                    yield Roles(noise, action, parameter, prior), expander


def _priors(context: Context, expander: Expander, action: Declaration, margin: Term) -> list[Term]:
    """What is left of each inverted matrix without its random part."""
    found = []
    for source in margin, action.body:
        for part in subterms(expander.canonical(source)):
            if part.op is ops.inverse and part.type.sizes[0] is action.symbol.type.element.sizes[0]:
                summands = expander.expand(part.args[0]).items()
                rest = assemble({m: c for m, c in summands if not any(action.symbol in x.free for x in m[0] + m[1])})
                if rest.type == part.type and rest.free <= set(context.declared) and not context.is_random(rest):
                    found.append(rest)
    return list(dict.fromkeys(found))


def _timings(context: Context, expander: Expander, margin: Term) -> Iterator[tuple[Term, Term, Term, Term]]:
    """The margin in one round, that round, and the first and last rounds: over a range, or at a single time."""
    if any(part.op is ops.integer_range and not ops.is_plainly_finite(part) for part in subterms(margin)):
        return
    if margin.op is ops.maximum and margin.args[1].op is ops.integer_range:
        for shift in 0, 1, -1:
            yield margin.at(ROUND + shift), ROUND, margin.args[1].args[0] - shift, margin.args[1].args[1] - shift
        return
    ends = (part.args[1] for part in subterms(expander.canonical(margin)) if part.op is ops.integer_range)
    for end in ordered({end for end in ends if end.type == INTEGER and end.free <= set(context.declared)}):
        yield margin, end, end, end


@cache
def recognise(context: Context, margin: Term) -> Plan | None:
    """The plan that computes this margin, if there is one."""
    try:
        for roles, expander in _castings(context, margin):
            try:
                timings = list(_timings(context, expander, margin))
            except NotCovered:
                continue
            for timing in timings:
                try:
                    return _Translator(context, roles, expander).plan(*timing)
                except NotCovered:
                    continue
    except NotCovered:
        pass
    return None
