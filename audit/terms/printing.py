"""Terms and types as LaTeX."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fractions import Fraction
from itertools import count, takewhile

from audit.terms.core import ONE, Term, Type, is_bound, ordered, substitute, symbol

QUANTIFIER, LOGIC, RELATION, SUM, BINDER, PRODUCT, POWER, ATOM = range(1, 9)
_LONGEST, _DEEPEST = 80, 12  # characters and levels of a formula in a message
_PLACEHOLDER = re.compile(r"#([1-9*])")


def latex(term: Term, *, bracketed: bool = False, depth: int = -1) -> str:
    """The term as an author would write it. `bracketed` puts every compound operand in parentheses, and those below
    `depth` are left out.
    """

    def operand(node: Term, needed: int, level: int) -> str:
        if level == depth and node.size > 3:
            return r"\dots"
        needed = max(needed, POWER) if bracketed and needed else needed
        text, precedence = show(node, level)
        return f"({text})" if precedence < needed else text

    def show(node: Term, level: int) -> tuple[str, int]:
        if node.is_symbol:
            return (f"x_{{{node.data[1]}}}" if is_bound(node) else node.name), POWER if "^" in node.name else ATOM
        if node.is_number:
            return _number(node.rational), SUM if node.rational < 0 else ATOM if node.type.kind == "integer" else POWER
        template, args = _spelling(node, term.free)
        precedence, *needs = node.op.binding or (ATOM,)
        texts = [operand(a, needs[min(i, len(needs) - 1)] if needs else 0, level + 1) for i, a in enumerate(args)]
        if node.op.name == "mul" and texts[1][0].isdigit():
            template = r"#1 \cdot #2"
        filled = _PLACEHOLDER.sub(lambda m: ", ".join(texts) if m[1] == "*" else texts[int(m[1]) - 1], template)
        return filled, precedence

    return show(term, 0)[0]


def briefly(*terms: Term) -> list[str]:
    """For a message: each with its deepest parts left out if it is long, and with names for the variables of binders
    that it stood under.
    """
    free = {x for term in terms for x in term.free}
    names: dict[Term, Term] = {}
    for variable in ordered(filter(is_bound, free)):
        names[variable] = _named_apart(variable, [*free, *names.values()])

    def shortened(term: Term) -> str:
        if term.size < _LONGEST and len(whole := latex(term)) <= _LONGEST:
            return whole
        texts = (latex(term, depth=depth) for depth in range(2, _DEEPEST))
        return [latex(term, depth=1), *takewhile(lambda text: len(text) <= _LONGEST, texts)][-1]

    return [shortened(substitute(term, names)) for term in terms]


def _spelling(term: Term, outside: Iterable[Term]) -> tuple[str, tuple[Term, ...]]:
    """The template and its operands, with the shorter forms that authors use."""
    name, args, template = term.op.name, term.args, term.op.latex
    if term.op.binds:
        variable, domain = _named_apart(args[0], [*term.free, *outside]), args[1]
        args = (variable, domain, substitute(args[2], {args[0]: variable}))
        if domain.op.name == "integer_range" and "_{#1 \\in #2}" in template:
            low, high = domain.args
            return template.replace("_{#1 \\in #2}", "_{#1=#2}^{#4}"), (variable, low, args[2], high)
    elif name == "add" and (args[1].op.name == "neg" or (args[1].is_number and args[1].rational < 0)):
        return "#1 - #2", (args[0], args[1].args[0] if args[1].args else -args[1])
    elif name == "apply":
        places = ", ".join(f"#{i}" for i in range(2, len(args) + 1))
        indexed = args[0].is_symbol and all(part.kind == "integer" for part in args[0].type.parts[:-1])
        head = args[0].name.replace("#", "") if args[0].is_symbol else "#1"
        return (f"{head}_{{{places}}}" if indexed and "_" not in head else f"{head}({places})"), args
    elif name == "entry" and args[2] is ONE and args[0].type.is_vector:
        return "#1_{#2}", args
    elif name == "matrices" and args[1] is ONE:
        return r"\mathbb{R}^{#1}", args
    return template, args


def readable_variable(binder: Term) -> Term:
    return _named_apart(binder.args[0], binder.free)


def _named_apart(variable: Term, others: Iterable[Term]) -> Term:
    taken = {other.name for other in others}
    letters = "stijkl" if variable.type.kind == "integer" else "xyzuvw"
    names = (letter + "'" * primes for primes in count() for letter in letters)
    return symbol(next(name for name in names if name not in taken), variable.type, "shown")


def _number(value: Fraction) -> str:
    if value.denominator == 1:
        return str(value.numerator)
    sign, size = "-" if value < 0 else "", abs(value)
    places = next((k for k in range(2, 40) if 10**k % size.denominator == 0), None)
    if places is None or size.denominator < 10:
        return rf"{sign}\frac{{{size.numerator}}}{{{size.denominator}}}"
    digits = str(int(size * 10**places)).rjust(places + 1, "0")
    return f"{sign}{digits[:-places]}.{digits[-places:]}".rstrip("0")


def describe(type: Type) -> str:
    """A type in words, for messages."""
    match type.kind:
        case "matrix":
            rows, columns = map(latex, type.sizes)
            return f"vector of size {rows}" if type.is_vector else f"{rows} × {columns} matrix"
        case "set" | "law":
            return f"{type.kind} of ({describe(type.element)})"
        case "function":
            return f"function ({', '.join(map(describe, type.parts[:-1]))}) → {describe(type.element)}"
        case _:
            return {"bool": "statement", "real": "real number"}.get(type.kind, type.kind)
