"""What words say of a symbol: "let n be a positive integer", "for any unit vector u", "a convex function f"."""

from __future__ import annotations

import re
from collections.abc import Iterator

from audit.reading import meaning
from audit.reading.formulas import FormulaError, Link, Node, parse
from audit.reading.prose.cues import preposition_before
from audit.reading.prose.steps import Description, Reading, bare_name

# Each trait, the words for it, and the relation that it stands for; @ is the symbol.
_TRAITS = {
    "semidefinite": (r"positive[- ]semi-?definite|psd", r"@ \succeq 0"),
    "definite": (r"positive[- ]definite", r"@ \succ 0"),
    "non-negative": (r"non-?negative", r"@ \ge 0"),
    "non-positive": (r"non-?positive", r"@ \le 0"),
    "non-zero": (r"non-?zero", r"@ \ne 0"),
    "positive": (r"(?:strictly )?positive", "@ > 0"),
    "negative": (r"(?:strictly )?negative", "@ < 0"),
    "symmetric": ("symmetric", r"@^\top = @"),
    "invertible": (r"invertible|non-?singular", r"\det(@) \ne 0"),
    "unit": ("unit", r"\|@\| = 1"),
    "natural": (r"natural numbers?", r"@ \in \mathbb{N}"),
    "integer": (r"integers?|whole numbers?", r"@ \in \mathbb{Z}"),
    "distribution": (r"probability (?:vectors?|mass functions?)|(?:probability )?distributions?", ""),
    "random": (r"random(?: variables?)?", ""),
    "vector": ("vectors?", ""),
    "matrix": ("matri(?:x|ces)", ""),
    "function": ("functions?", ""),
    "real": (r"real(?:s| numbers?)?|scalars?", r"@ \in \mathbb{R}"),
    "convex": ("convex", ""),
    "concave": ("concave", ""),
    "any": (r"any|every|each|all|arbitrary|square", ""),
}
_TRAIT = re.compile("|".join(f"(?<![\\w-])({words})(?![\\w-])" for words, _ in _TRAITS.values()))
_RESTRICTING = (
    r"orthogonal|orthonormal|diagonal|stochastic|independent|i\.i\.d\.|bounded|smooth|lipschitz|strongly|monotone|increasing"
    r"|decreasing|even|odd|prime|distinct|optimal|eigen\w+|minimi[sz]er|maximi[sz]er|feasible|normali[sz]ed|sub-?gaussian"
    r"|small|large"
)
_IDLE = r"an?|and|two|three|some|given|fixed|numbers?|constants?|parameters?|differentiable|points?|valued|real-valued"
_IDLE += r"|(?:learning |regulari[sz]ation )?(?:rate|parameter|penalty)|regulari[sz]ation|step[- ]?size|radius|horizon"
_WORD = rf"(?:{'|'.join(words for words, _ in _TRAITS.values())}|{_RESTRICTING}|{_IDLE})"
_SYMBOLS = r"(?P<symbols>[□■](?:(?:,| and|, and) [□■]){0,12})"
_BEFORE = re.compile(rf"(?<![\w-])(?P<words>(?:{_WORD},? ){{1,8}})(?<!and )(?<!, ){_SYMBOLS}(?!-)")
_AFTER = re.compile(
    rf"{_SYMBOLS} (?:be|is|are|denotes?|for(?= i\.i\.d| independent)) "
    r"(?P<words>(?:[\w.'-]+,? |□(?:-[\w-]+)? ){0,30}?(?:[\w-]+|□(?:-[\w-]+)?))"
    r"(?= *(?:\.(?!\w)(?<!\.\w\.)|[;:(]|$|,(?! (?:and )?[a-z-]+(?:[,.]| and|$))"
    r"|(?<= )(?:with|such|satisfying|where|then|for|and (?:let|[□■](?!-)|assume|suppose|write|define|set))|■))"
)
_NUMBERS = {
    ("positive", "integer"): r"\mathbb{N}",
    ("non-negative", "integer"): r"\mathbb{N}_0",
    ("positive", "real"): r"(0, \infty)",
    ("non-negative", "real"): r"[0, \infty)",
}
_PROPERTY = re.compile("convex|concave|smooth|lipschitz|martingale")
_QUANTIFIER = re.compile(r"\b(?:any|every|each|all|some|the) ")
_FILLER = re.compile(rf"(?<![\w-])(?:{_IDLE})(?![\w-])|□(?!-)|[, ]")


def read_descriptions(reading: Reading) -> None:
    """Note each description, and add the relations that it stands for as steps."""
    for match in [*_BEFORE.finditer(reading.shape), *_AFTER.finditer(reading.shape)]:
        words = match["words"]
        about = words if match.re is _BEFORE else re.split(r"\b(?:the|of|in|on|that|which|whose)\b", words)[0]
        traits = frozenset(list(_TRAITS)[(found.lastindex or 0) - 1] for found in _TRAIT.finditer(about))
        rest = _FILLER.sub("", _TRAIT.sub("", words))
        if re.search(r"\b(?:not|no|or|possibly|multiple)\b", words):
            traits = frozenset()
        for at in range(*match.span("symbols")):
            for name, latex, has_formula in symbols_at(reading, at):
                untranslated = rest or traits & {"distribution", "random", "convex", "concave"}
                description = Description(name, latex, traits, words.strip(), at, bool(untranslated), has_formula)
                description.is_predicate = match.re is _AFTER and not preposition_before(reading.shape, match.start())
                if match.re is _AFTER and not description.is_predicate:
                    continue
                description.span = match.span("words") if match.re is _BEFORE else (match.end("symbols"), match.end())
                reading.descriptions.append(description)
                reading.insert(_properties(reading, description, match) or _relations(description), at, description)


def keep_claimed_descriptions(reading: Reading) -> None:
    """Outside a hypothesis, "so A is invertible" is a claim, but "the real number x" only names its symbol."""
    kept = []
    for step in reading.steps:
        if step.described and step.link and step.written:
            is_range = step.link.relation == r"\in"
            if step.role == "claim" and (not step.described.is_predicate or step.cue == "none" or is_range):
                step.described.says_more |= step.described.is_predicate or not is_range
                continue
            step.described.is_claimed = step.role == "claim"
            step.doubt = step.doubt or (None if step.role == "claim" else step.described.doubt)
            step.written.steps.append(step)
        kept.append(step)
    reading.steps = kept


def symbols_at(reading: Reading, at: int) -> Iterator[tuple[str, str, bool]]:
    written = reading.formulas.get(at)
    if written is None:
        return
    nodes: list[Node] = list(written.expression.items) if written.expression else []
    if any(part.kind == "dots" for node in nodes for part in node.factors):  # x_1, …, x_n is one family
        yield from ((name, written.latex, False) for name in [bare_name(nodes[0])] if name)
        return
    if len(nodes) == 1 and nodes[0].children and (term := nodes[0].base.inside("( )", r"\{ \}")) and term.kind == "sub":
        nodes = [term]  # the sequence (a_t)
    for step in written.steps:
        if step.link and step.statement and step.bounded:
            nodes.append(step.link.left if bare_name(step.link.left) == step.bounded else step.link.right)
    for node in dict.fromkeys(nodes):
        head = node.factors[0] if len(node.factors) == 2 and node.factors[1].inside("( )") else node
        if name := bare_name(head):
            yield name, written.source_of(node), written.expression is None


def _properties(reading: Reading, description: Description, match: re.Match[str]) -> tuple[Link, ...]:
    """ "f is convex and L-smooth", which a context line could say in the same words."""
    if not _PROPERTY.search(match["words"]):
        return ()
    start, end = match.span("words")
    words = "".join(reading.formulas[i].latex if i in reading.formulas else reading.shape[i] for i in range(start, end))
    try:
        links = meaning.Scope().relations(f"{description.latex} is {_QUANTIFIER.sub('', words).strip(', ')}")
    except meaning.Question:
        return ()
    description.says_more = False
    return links


def _relations(description: Description) -> tuple[Link, ...]:
    traits = set(description.traits)
    if traits & {"distribution", "random", "function"}:
        return ()
    if traits & {"vector", "matrix", "integer", "natural"} or (description.has_formula and traits == {"real"}):
        traits -= {"real"}
    if traits & {"vector", "matrix"}:
        traits -= {"positive", "negative", "non-negative", "non-positive", "integer"}
    if traits & {"definite", "semidefinite"}:
        traits -= {"symmetric"}
    relations = [relation for trait, (_, relation) in reversed(_TRAITS.items()) if trait in traits and relation]
    relations = next(([rf"@ \in {numbers}"] for pair, numbers in _NUMBERS.items() if set(pair) <= traits), relations)
    try:
        return tuple(link for relation in relations for link in parse(relation.replace("@", description.latex)).links)
    except FormulaError:
        return ()
