"""Probabilities, expectations, variances and laws."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from audit.reading.formulas import Node, mentioned, stem
from audit.reading.meaning import conditioning, ellipses, scripts, shapes, usage
from audit.reading.meaning.clauses import ARGUMENT_BRACKETS, INDEX_LETTERS, Script, arguments_in, peel, spelled
from audit.reading.meaning.questions import Question
from audit.terms import BOOL, INTEGER, ONE, ZERO, Term, ops, substitute

if TYPE_CHECKING:
    from audit.reading.meaning.products import Factors
    from audit.reading.meaning.typer import Typer

_PROBABILITY = {r"\mathbb{P}", r"\mathbf{P}", r"\mathrm{P}", "P"}
_EXPECTATION = {r"\mathbb{E}", r"\mathbf{E}", r"\mathrm{E}", "E"}
_FILTRATIONS = {rf"\{font}{{{letter}}}" for font in ("mathcal", "mathscr", "mathfrak") for letter in "FGH"} | {"F", "H"}


def is_statement(node: Node) -> bool:
    content = node.inside(*ARGUMENT_BRACKETS)
    return is_statement(content) if content else node.items[0].kind in ("chain", "logic", "quantifier")


def operator(factors: Factors, name: str, attached: list[Script]) -> Term | None:
    """P or E with its operand. A plain letter P or E must be followed by a bracket."""
    if not factors.is_adjacent or (len(name) == 1 and not factors.rest[0].base.inside(*ARGUMENT_BRACKETS)):
        return None
    if name == r"\mathbb{V}":
        return moment(factors, attached)
    if name not in _PROBABILITY | _EXPECTATION:
        return None
    typer = factors.typer
    below = attached[0][1] if attached and attached[0][0] == "sub" else None
    rounded = bool(factors.rest[0].base.inside("( )"))
    content, later = factors.enclosed(*ARGUMENT_BRACKETS) or (_bare_operand(factors), [])
    if later and rounded and name in _EXPECTATION and typer.prefers_first(f"what is averaged in `{factors.written()}`"):
        content, later = factors.nodes[factors.at - 1], []
    content, given = _conditioned(content)
    if below and given is None and below.kind == "sub" and below.base.text in _FILTRATIONS:
        below, given, attached = None, below, attached[1:]
    if below and given is None and (drawn := _local_draw(typer, below)):
        i, weights = drawn
        body = _integrand(typer.binding({i.name: i}), name, content)
        return ops.total(i, ops.positions(weights.type.sizes[0]), ops.entry(weights, i, 1) * body)
    result = _mean(typer, _integrand(typer, name, content), given)
    if below:
        _check_subscript(typer, name, below, result)
    return scripts.attach(typer, result, attached[bool(below) :] + later)


def _bare_operand(factors: Factors) -> Node:
    """Without brackets, E takes the factors up to a written sign or the next E."""
    rest = factors.rest
    ends = (i for i, node in enumerate(rest) if i and (node.kind == "sign" or stem(node) in _EXPECTATION))
    count = len(rest) if rest[0].base.kind == "operator" else next(ends, len(rest))
    factors.at += count
    return Node.over("product", *rest[:count])


def _conditioned(content: Node) -> tuple[Node, Node | None]:
    if content.kind != "given" or content.children[-2].text != r"\mid":
        return content, None
    before = content.children[:-2]
    return Node.over("given", *before) if before[1:] else before[0], content.children[-1]


def _integrand(typer: Typer, name: str, content: Node) -> Term:
    if name not in _PROBABILITY:
        return typer.term(content)
    if content.kind == "sub" and not typer.attempt.sketch and typer.term(content).type.is_scalar:
        question = Question(f"`{content}` is a number, and has no probability", "write an event in its place.")
        raise question.suggesting(rf"read {name}[{content}] as \mathbb{{E}}[{content}]")
    return ops.indicator(typer.formula(content))


def _mean(typer: Typer, body: Term, given: Node | None) -> Term:
    if given is None:
        return conditioning.mean(body)
    base, attached = peel(given)
    if base.text in _FILTRATIONS and len(attached) == 1 and not typer.is_family(base.text):
        if others := _other_filtrations(typer, base.text):
            fix = f"If they are the same, type `read {others[0]} as {base.text}`; otherwise `skip` the step."
            raise Question(f"`{base.text}` and `{others[0]}` may be different filtrations", fix)
        return ops.expectation_given(body, typer.index(attached[0][1]))
    if time := _history(typer, given, body):
        return ops.expectation_given(body, time)
    if is_statement(given) or (given.kind != "list" and typer.term(given).type == BOOL):
        return conditioning.on_event(body, typer.formula(given))
    if given.kind != "list" and (found := conditioning.on_variable(typer.scope.symbols, body, typer.term(given))):
        return found
    question = Question(f"conditioning on `{given}` is not understood here", "`skip` the step.")
    raise question.suggesting(rf"read \mid {given} as \mid \mathcal{{F}}_{{{_last_round(typer, given)}}}")


def _other_filtrations(typer: Typer, own: str) -> list[str]:
    """There is only one past, so two names for it in one formula must not silently be the same."""
    conditions = (part.children[-1] for part in usage.parts(typer.attempt.nodes) if part.kind == "given")
    names = (given.base.text for given in conditions if given.kind == "sub")
    return [name for name in names if name in _FILTRATIONS and name != own and not typer.is_family(name)]


def _last_round(typer: Typer, given: Node) -> str:
    """The round up to which the past is most likely known: an iterate x_t is computed before the draw of round t."""
    last = given.items[-1]
    index = last.scripts()[0] or Node("name", "t")
    is_draw = any(entry.main.kind == "random" for entry in typer.scope.visible(stem(last) or "").values())
    return str(index) if is_draw or index.kind == "sum" else f"{index}-1"


def has_normal_law(typer: Typer) -> bool:
    laws = [entry.main.body for entry in typer.scope.every_entry() if entry.main.kind == "random"]
    return any(_LAWS.get(_law_name(law.factors[0])) == _LAWS["normal"] for law in laws)


def _history(typer: Typer, given: Node, body: Term) -> Term | None:
    """In `X_1, \\dots, X_k`, where X starts at 1 and is all that is random in the body, the time k."""
    draws = [entry for entry in typer.scope.symbols.reached(body.free) if entry.main.kind == "random"]
    if len(draws) != 1 or draws[0].key.lower != 1 or stem(given.items[0]) != draws[0].key.name:
        return None
    if given.kind != "list" or not any(item.kind == "dots" for item in given.items):
        return None
    run, own = ellipses.run_of(typer, given.items), typer.symbol(draws[0])
    starts_alike = run.domain.args[0] is typer.scope.symbols.parameters(own)[0].domain.args[0]
    return run.domain.args[1] if starts_alike and run.pattern is own(run.variable) and not run.after else None


def _local_draw(typer: Typer, below: Node) -> tuple[Term, Term] | None:
    """In `E_{i \\sim p}` with a vector p: the new index, and p."""
    if below.kind != "chain" or below.children[1].text != r"\sim" or below.children[0].kind != "name":
        return None
    if typer.knows(below.children[0].text):
        return None
    drawn = law(typer, below.children[2])
    if drawn.op is not ops.categorical:
        raise Question(
            f"`{below.children[0]}` is not declared", f"Type `random {below}`.", symbol=below.children[0].text
        )
    return typer.new(below.children[0].text, INTEGER), drawn.args[0]


def _check_subscript(typer: Typer, name: str, below: Node, mean: Term) -> None:
    """A subscript may only name all that is random in the operand: anything else is a conditional expectation."""
    named = {stem(item.children[0] if item.kind == "chain" else item) for item in below.items}
    whole = {item.text for item in below.items if item.kind == "name" and item.text not in typer.bound}
    drawn = [entry for entry in typer.scope.symbols.reached(mean.free) if entry.main.kind == "random"]
    is_all = drawn and all(entry.key.name in (whole if entry.is_family else named) for entry in drawn)
    if not is_all and not typer.attempt.sketch:
        written = spelled(name, [("sub", below)])
        is_round = not INDEX_LETTERS.isdisjoint(mentioned(below)) and below.text not in ("i", "j")
        past = str(below) if below.kind == "sum" else f"{below}-1" if is_round else "t-1"
        lines = [f"read {written} as {name}", rf"read {written} as {name}_{{\mathcal{{F}}_{{{past}}}}}"]
        question = Question(
            f"it is unclear what `{written}` averages over", f"`{lines[not is_round]}`.", symbol=written
        )
        raise question.suggesting(lines[is_round])
    for item in (item for item in below.items if item.kind == "chain"):
        if typer.formula(item) is not ops.TRUE and not typer.attempt.sketch:
            raise Question(f"it is unclear how `{item}` limits the average", r"Write a condition after `\mid`.")


def restated_law(typer: Typer, left: Node, right: Node) -> Term:
    """`X \\sim LAW` holds if X was declared so. A mere name, such as D, stands for the declared law."""
    indices = dict(typer.attempt.free)
    drawn = typer.term(left)
    own, *arguments = drawn.args if drawn.op is ops.apply else (drawn,)
    entry = typer.scope.symbols.entries.get(own)
    if entry is None or entry.main.kind != "random":
        fix = r"State it with `=` or `\le`, say `read \sim as …`, or `skip` it."
        raise Question(r"`\sim` does not make a claim that can be checked", fix)
    is_named = right.kind == "name" and not typer.knows(right.text) and _law_name(right) not in _LAWS
    if not is_named and law(typer, right) is not typer.scope.symbols.declaration(entry).body_at(*arguments):
        fix = "Correct its `random` line, or give the other draw a name and a line of its own."
        raise Question(f"`{right}` is not how `{left}` was declared to be drawn", fix)
    typer.attempt.free = indices
    return ops.TRUE


def moment(factors: Factors, attached: list[Script]) -> Term:
    """A variance or a covariance."""
    typer = factors.typer
    content, later = factors.enclosed(*ARGUMENT_BRACKETS) or (factors.take(), [])
    content, given = _conditioned(content)
    centred = [shapes.plus(x, -_mean(typer, x, given)) for x in map(typer.term, content.items)]
    square = centred[0] ** 2 if len(centred) == 1 and centred[0].type.is_scalar else centred[0] * centred[-1].T
    return scripts.attach(typer, _mean(typer, square, given), attached + later)


def _normal(mean: Term, spread: Term) -> Term:
    if spread.type.is_scalar and mean.type.is_scalar:
        return ops.normal(mean, spread)
    if not mean.type.is_vector and spread.type.kind != "matrix":
        raise Question(
            f"`{mean}` and `{spread}` are not a mean and a variance", "Correct the law, or their `let` lines."
        )
    size = (mean if mean.type.is_vector else spread).type.sizes[0]
    spread = spread * ops.identity(size) if spread.type.is_scalar else spread
    spread = substitute(spread, {open_size: size for open_size in spread.type.sizes if shapes.is_unsized(open_size)})
    return ops.multivariate_normal(ops.zeros(size, ONE) if mean is ZERO else mean, spread)


def _uniform(*ends: Term) -> Term:
    if len(ends) == 1 and ends[0].op not in ops.INTERVALS:
        return ops.uniform_on(ends[0])
    return ops.uniform(*(ends[0].args if len(ends) == 1 else ends))


_LAWS_BY_NAMES: dict[str, tuple[int, Callable[..., Term]]] = {  # with the number of parameters, if that is fixed
    "n normal gaussian": (2, _normal),
    "u unif uniform": (-1, _uniform),
    "ber bern bernoulli": (1, ops.bernoulli),
    "rad rademacher": (0, ops.rademacher),
    "exp exponential": (1, ops.exponential),
    "subg sg subgaussian sub-gaussian": (1, ops.sub_gaussian),
    "bin binom binomial": (2, ops.binomial),
    "poi pois poisson": (1, ops.poisson),
    "cat categorical": (1, ops.categorical),
    "bounded": (3, ops.bounded),
}
_LAWS = {name: law for names, law in _LAWS_BY_NAMES.items() for name in names.split()}


def _law_name(head: Node) -> str:
    return (stem(head) or head.text).removesuffix("}").rpartition("{")[2].lstrip("\\").lower()


def names_law(typer: Typer, node: Node) -> bool:
    head, *rest = node.factors
    return _law_name(head) in _LAWS and not head.children and not typer.knows(head.text) and len(rest) <= 1


def law(typer: Typer, node: Node) -> Term:
    """A law by name, or a vector of probabilities to draw a position from."""
    head, *rest = node.factors
    if not names_law(typer, node):
        if stem(head) and typer.scope.visible(stem(head) or ""):
            return ops.categorical(ops.zeros(2, 1) if typer.attempt.sketch else typer.term(node))
        known = r"\mathcal{N}, \mathrm{Unif}, \mathrm{Ber}, \mathrm{Rad}, \mathrm{Exp}, \mathrm{subG}, \mathrm{Bin}"
        raise Question(f"`{node}` is not a law that I know", rf"Use one of {known}, or `\in [a,b] with mean m`.")
    count, build = _LAWS[_law_name(head)]
    content = rest[0].inside("( )") if rest else None
    arguments = arguments_in(content) if content else rest
    if count >= 0 and len(arguments) != count:
        raise Question(f"the law `{head}` takes {count} parameters, and `{node}` gives {len(arguments)}")
    return build(*map(typer.term, arguments))
