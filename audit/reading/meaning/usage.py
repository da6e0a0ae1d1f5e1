"""What the way a letter is used says about it, where nothing declares it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from audit.reading.formulas import Node, mentioned, stem
from audit.reading.meaning.clauses import INDEX_LETTERS, Key, arguments_in, peel
from audit.reading.meaning.questions import Question, undeclared
from audit.terms import INTEGER, ONE, REAL, Term, Type, matrix_type, ordered

if TYPE_CHECKING:
    from audit.reading.meaning.typer import Typer

_MAY_COUNT = INDEX_LETTERS | set("mdKNT")


def parts(nodes: Sequence[Node]) -> Iterator[Node]:
    return (part for node in nodes for part in node.walk())


def _calls(nodes: Sequence[Node]) -> Iterator[tuple[Node, tuple[Node, ...]]]:
    """Each name that parentheses follow, with what is in them."""
    for product in (part for part in parts(nodes) if part.kind == "product"):
        for head, following in zip(product.children, product.children[1:], strict=False):
            if stem(head) and (content := peel(following)[0].inside("( )")):
                yield head, arguments_in(content)


def index_letters(nodes: Sequence[Node]) -> set[str]:
    """The letters that stand where an index can: in a script of a name or an operator, or in an argument."""
    places = [argument for _, arguments in _calls(nodes) for argument in arguments]
    for part in parts(nodes):
        if part.kind == "sub" or (part.kind == "sup" and part.base.kind in ("name", "operator")):
            places.append(part.children[1])
    return {letter for place in places for letter in mentioned(place) if "{" not in letter}


def domain_of(typer: Typer, name: str, nodes: Sequence[Node]) -> Term | None:
    """A variable that is the argument of a function runs over its domain."""
    for head, arguments in _calls(nodes):
        below = head.scripts()[0]
        for entry in typer.scope.visible(stem(head) or "").values() if arguments == (Node("name", name),) else ():
            domain = (
                typer.scope.symbols.domain_of(entry) if entry.key.lower == len(below.items if below else ()) else None
            )
            if domain and domain.type.element != INTEGER:
                return domain
    return None


def type_of(typer: Typer, name: str, nodes: Sequence[Node], *, hedges: bool) -> Type:
    """With `hedges`, a letter that often counts is read both as a real number and as an integer."""
    if _is_index(typer, name, nodes):
        return INTEGER
    entry = typer.scope.find(Key(name))
    if entry and entry.main.kind == "free" and (declared := typer.symbol(entry).type).kind != "function":
        is_positive_real = Node("chain", "", (Node("name", name), Node("sign", ">"), Node("number", "0"))) in nodes
        return REAL if declared == INTEGER and is_positive_real else declared  # of a whole number one writes s ≥ 1
    sizes = ordered(typer.scope.sizes())
    typer.attempt.guessed |= bool(sizes)
    if sizes and any(_is_vector(typer, name, part) for part in parts(nodes)):
        size = next((size for size in sizes[:-1] if typer.prefers_first(f"what size `{name}` has")), sizes[-1])
        return matrix_type(size, ONE)
    is_real = not (hedges and name in _MAY_COUNT) or typer.prefers_first(f"whether `{name}` is an integer")
    return REAL if is_real else INTEGER


def unknown(typer: Typer, name: str, written: str = "", ranges: str = "") -> Question:
    """The question about a name, perhaps written with its indices, with the `let` line that its use suggests."""
    return undeclared(written or name, f"let {written or name} {_likely_kind(typer, name)}{ranges}")


def _likely_kind(typer: Typer, name: str) -> str:
    nodes = typer.attempt.nodes
    size = next(iter(ordered(typer.scope.sizes())), "d")
    if name.startswith(r"\mathcal") or any(_is_set(name, part) for part in parts(nodes)):
        return r"\subset \mathbb{R}"
    if any(stem(head) == name and all(map(stem, arguments)) for head, arguments in _calls(nodes)):
        return r": \mathbb{R} \to \mathbb{R}"
    if any(_is_matrix(name, part) for part in parts(nodes)):
        return rf"\in \mathbb{{R}}^{{{size} \times {size}}}"
    if any(_is_vector(typer, name, part) for part in parts(nodes) if part.kind != "sub"):
        return rf"\in \mathbb{{R}}^{{{size}}}"
    return r"\in \mathbb{N}" if _is_index(typer, name, nodes) else r"\in \mathbb{R}"


def _is_set(name: str, node: Node) -> bool:
    pairs = zip(node.children, node.children[1:], strict=False)
    return any(sign.text in (r"\in", r"\notin", r"\subset") and stem(after) == name for sign, after in pairs)


def _is_matrix(name: str, node: Node) -> bool:
    pairs = zip(node.factors, node.factors[1:], strict=False)
    return any(a.text in (r"\det", r"\tr") and stem(b.inside("( )") or b) == name for a, b in pairs)


def _is_index(typer: Typer, name: str, nodes: Sequence[Node]) -> bool:
    places = [place for part in parts(nodes) for place in _integer_places(typer, part) if stem(part) != name]
    for head, arguments in _calls(nodes):
        entries = typer.scope.visible(stem(head) or "").values()
        if Node("name", name) in arguments and any(typer.scope.symbols.takes_integers(entry) for entry in entries):
            return True
    return any(name in mentioned(place) for place in places)


def _integer_places(typer: Typer, node: Node) -> tuple[Node, ...]:
    name = stem(node)
    if node.kind == "sub":
        return node.children[1:] if name and not name.startswith((r"\mathbb", r"\nabla", r"\Pi")) else ()
    if node.kind == "sup":
        is_indexed = name and any(key.upper for key in typer.scope.visible(name))
        return node.children[1:] if is_indexed or node.base.text in (r"\sum", r"\prod") else ()
    return node.children if node.text in ("!", r"\binom") else ()


def _is_vector(typer: Typer, name: str, node: Node) -> bool:
    """Whether the node takes an entry, the transpose, the norm or an inner product of the letter."""
    own = Node("name", name)
    if node.kind == "sub":
        return node.children[0] == own and not typer.is_family(name) and name not in _MAY_COUNT
    if node.kind == "product":
        return any(b == own and _is_transposed(a) for a, b in zip(node.children, node.children[1:], strict=False))
    content = node.inside(r"\| \|", r"\langle \rangle")
    if _is_transposed(node):
        content = node.children[0].inside("( )") or node.children[0]
    sums = [item.children if item.kind == "sum" else (item,) for item in (content.items if content else ())]
    return any(term.factors[-1] == own for terms in sums for term in terms)


def _is_transposed(node: Node) -> bool:
    return node.kind == "sup" and node.children[1].text in (r"\top", "T")
