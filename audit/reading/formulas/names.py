"""Which names a formula mentions, binds, or would define."""

from audit.reading.formulas.nodes import Node
from audit.reading.formulas.statements import Link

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
        return list(dict.fromkeys(name for item in script.children for name in bound_by(item)))
    if script.kind == "chain":
        sides = script.children[::2]
        if len(sides) == 2 and sides[0].kind == "number":
            sides = sides[1:]
        subjects = sides[1:-1] if len(sides) > 2 else sides[:1]
        return [name for subject in subjects for name in bound_by(subject)]
    if inner := script.inside("( )", r"\| \|", "| |"):
        return bound_by(inner)
    if script.kind == "sub" and script.children[0].kind == "bracket":
        return bound_by(script.children[0])
    return [script.text] if script.kind == "name" else []


def mentioned(subject: Node | Link) -> tuple[str, ...]:
    """The names that occur free, in order of appearance."""
    found: dict[str, None] = {}
    _collect(subject.tree if isinstance(subject, Link) else subject, frozenset(_KNOWN), found)
    return tuple(found)


def _collect(node: Node, bound: frozenset[str], found: dict[str, None]) -> None:
    if not node.children:
        if (name := stem(node)) and name not in bound:
            found[name] = None
        return
    content = node.inside(r"\{ \}")
    if content and content.kind == "given":
        bound |= set(bound_by(content))
    if node.kind == "product" and any(factor.base.text == r"\int" for factor in node.children):
        pairs = zip(node.children, node.children[1:], strict=False)
        bound |= {name for d, x in pairs if d.text == "d" for name in ("d", x.text)}
    for child in node.children:
        head = child.children[0] if child.kind == "signed" else child
        if child.kind == "quantifier":
            bound |= set(bound_by(child))
        elif node.kind == "product" and child.base.kind == "operator":
            bound |= _introduced(child)
        _collect(child, bound, found)
        if node.kind == "sum":  # a sum runs on while its index occurs
            bound = bound.union(*(_introduced(f) for f in head.factors if f.base.kind == "operator"))


def _introduced(operator: Node) -> set[str]:
    below = operator.scripts()[0]
    return set(bound_by(below)) if below and operator.base.text != r"\int" else set()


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
