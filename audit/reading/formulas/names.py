"""Which names a formula mentions, binds, or would define."""

from collections.abc import Callable, Set
from itertools import pairwise

from audit.reading.formulas.links import Link
from audit.reading.formulas.nodes import Node

_KNOWN = {r"\infty", r"\nabla", r"\partial", r"\emptyset"}


def stem(node: Node) -> str | None:
    """The name of a name or a one-word text, under any scripts."""
    base = node.base
    if base.kind == "text":
        return rf"\mathrm{{{base.text}}}"
    return base.text if base.kind == "name" else None


def bound_by(script: Node) -> list[str]:
    """The variables that a script such as `t=1`, `1 \\le i < j \\le n` or `a \\in A : \\Delta_a > 0` introduces."""
    if script.kind in ("given", "quantifier"):
        return bound_by(script.children[0])
    if script.kind == "list":
        dots = next((i for i, item in enumerate(script.children) if item.kind == "dots"), None)
        return list(dict.fromkeys(name for item in script.children[:dots] for name in bound_by(item)))
    if script.kind == "chain":
        sides = script.children[::2]
        if len(sides) == 2 and sides[0].kind in ("number", "signed"):
            sides = sides[1:]
        subjects = sides[1:-1] if len(sides) > 2 else sides[:1]
        return [name for subject in subjects for name in bound_by(subject)]
    if inner := script.inside("( )", r"\{ \}", r"\| \|", "| |"):
        return bound_by(inner)
    if script.kind == "sub" and script.children[0].kind == "bracket":
        return bound_by(script.children[0])
    return [script.text] if script.kind == "name" else []


def mentioned(subject: Node | Link, is_family: Callable[[str], bool] | None = None) -> tuple[str, ...]:
    """The names that occur free, in order of appearance. With `is_family`, `a_t` does not count as an `a`."""
    free = _free(subject.left) + _free(subject.right) if isinstance(subject, Link) else _free(subject)
    return tuple({name: None for name, indexed in free if not (indexed and is_family and is_family(name))})


def _free(node: Node) -> tuple[tuple[str, bool], ...]:
    """Each free name, and whether it has a subscript there."""
    if node.free is None:
        found: dict[tuple[str, bool], None] = {}
        _collect(node, _KNOWN, found)
        node.free = tuple(found)
    return node.free


def _collect(node: Node, bound: Set[str], found: dict[tuple[str, bool], None]) -> None:
    children = node.children
    if not children:
        if node.kind in ("name", "text") and (name := stem(node)) and name not in bound:
            found[name, False] = None
        return
    if node.kind == "sub" and children[0].kind == "name":
        if children[0].text not in bound:
            found[children[0].text, True] = None
        children = children[1:]
    elif node.text == r"\{ \}" and children[0].kind == "given":
        bound = bound | set(bound_by(children[0]))
    for child in children:
        if child.kind == "quantifier":
            bound = bound | set(bound_by(child))
        elif node.kind == "product" and child.base.kind == "operator":
            bound = bound | (_differentials(node) if child.base.text == r"\int" else introduced(child))
        _collect(child, bound, found)
        if node.kind == "sum" and child.children:  # a sum runs on while its index occurs
            factors = (child.children[0] if child.kind == "signed" else child).factors
            bound = bound | {name for factor in factors for name in introduced(factor)}


def _differentials(product: Node) -> set[str]:
    return {name for d, x in pairwise(product.children) if d.text == "d" for name in ("d", x.text)}


def introduced(node: Node) -> set[str]:
    """The variables of an operator such as a sum or a maximum; nothing for any other node."""
    below = node.scripts()[0] if node.base.kind == "operator" and node.base.text != r"\int" else None
    return set(bound_by(below)) if below else set()


def defined_name(link: Link) -> str | None:
    """The name that `NAME = …`, `NAME_t = …`, `f(x) = …` or `NAME \\in \\arg\\max …` would define."""
    chosen = link.relation == r"\in" and link.right.factors[0].base.text in (r"\argmax", r"\argmin")
    if not chosen and link.relation not in ("=", ":=", r"\equiv"):
        return None
    head, *rest = link.left.factors
    if rest:
        arguments = rest[0].inside("( )") if len(rest) == 1 else None
        if arguments is None or not all(part.kind in ("name", "list", "given", "sign") for part in arguments.walk()):
            return None
    upper = head.scripts()[1]
    if upper and not upper.inside("( )"):
        return None
    name = stem(head)
    return None if name is None or name in _KNOWN or name.startswith(r"\mathbb") else name
