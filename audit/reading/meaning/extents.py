"""How far a sum, a product or a maximum reaches: as far as its variable occurs free."""

from collections.abc import Callable, Sequence

from audit.reading.formulas import Node, introduced, mentioned

IsFamily = Callable[[str], bool]


def _occurs(names: set[str], kind: str, nodes: Sequence[Node], is_family: IsFamily) -> bool:
    return bool(nodes) and not names.isdisjoint(mentioned(Node(kind, "", tuple(nodes)), is_family))


def last_use(operator: Node, factors: Sequence[Node], is_family: IsFamily) -> int:
    """How many of the factors after an operator it takes to hold every free occurrence of its variables."""
    names, count = introduced(operator), 0
    for i, factor in enumerate(factors):
        if _occurs(names, "product", [factor], is_family):
            count = i + 1
        names = names - introduced(factor)
    return count


def _factors(term: Node) -> tuple[Node, ...]:
    return (term.children[0] if term.kind == "signed" else term).factors


def regrouped(total: Node, is_family: IsFamily) -> Node:
    """A sum of terms, with each operator's later terms bracketed into its operand."""
    if not any(factor.base.kind == "operator" for term in total.children[:-1:2] for factor in _factors(term)):
        return total
    parts = list(total.children)
    for at in range(0, len(parts) - 2, 2):
        if at + 2 >= len(parts):
            break
        signed, factors = parts[at].kind == "signed", _factors(parts[at])
        for i, factor in enumerate(factors[:-1]):
            names, end = introduced(factor), at + 1
            rebound = (j for j in range(end + 1, len(parts), 2) if any(names & introduced(f) for f in parts[j].factors))
            stop = next(rebound, len(parts))
            while names and _occurs(names, "sum", parts[end + 1 : stop], is_family):
                end += 2
            if end > at + 1:
                first = Node.over("product", *factors[i + 1 :]) if factors[i + 2 :] else factors[-1]
                operand = Node.over("bracket", Node.over("sum", first, *parts[at + 1 : end]), text="{ }")
                term = Node.over("product", *factors[: i + 1], operand)
                parts[at:end] = [Node.over("signed", term, text=parts[at].text) if signed else term]
                break
    return Node.over("sum", *parts) if len(parts) > 1 else parts[0]
