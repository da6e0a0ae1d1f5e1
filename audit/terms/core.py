"""Immutable, interned, typed trees. Equal terms are the same object, so `is` compares them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from hashlib import blake2b
from typing import Any, Literal, NamedTuple

Kind = Literal["integer", "real", "bool", "matrix", "set", "law", "function"]


class ShapeError(Exception):
    """An operator was applied to operands that it does not take."""


class Type(NamedTuple):
    """What a term denotes. A vector is a matrix with one column; a family such as A_t is a function of integers."""

    kind: Kind
    sizes: tuple[Term, ...] = ()  # a matrix's rows and columns
    parts: tuple[Type, ...] = ()  # a set's or a law's element; a function's arguments, then its result

    @property
    def is_scalar(self) -> bool:
        return self.kind in ("integer", "real")

    @property
    def is_vector(self) -> bool:
        return self.kind == "matrix" and self.sizes[1] is ONE

    @property
    def element(self) -> Type:
        """A set's or a law's element, or a function's result."""
        return self.parts[-1]

    def dimensions(self) -> Iterator[Term]:
        """Every size in this type."""
        yield from self.sizes
        for part in self.parts:
            yield from part.dimensions()

    def accepts(self, other: Type) -> bool:
        """Whether a value of type `other` can stand where this type is wanted."""
        if self.kind in ("set", "law") and other.kind == self.kind:
            return self.element.accepts(other.element)
        return self == other or (self.kind, other.kind) == ("real", "integer")


INTEGER, REAL, BOOL = Type("integer"), Type("real"), Type("bool")


def matrix_type(rows: Term, columns: Term) -> Type:
    """The type of matrices of that size. What is literally 1 by 1 is a real number."""
    return REAL if rows is ONE and columns is ONE else Type("matrix", (rows, columns))


def set_type(element: Type) -> Type:
    return Type("set", parts=(element,))


def function_type(arguments: Iterable[Type], result: Type) -> Type:
    return Type("function", parts=(*arguments, result))


OPERATORS: dict[str, Operator] = {}


@dataclass(frozen=True, eq=False, repr=False)
class Operator:
    """All that is known of one operation. Calling it builds a term, or raises ShapeError."""

    name: str
    typing: Callable[..., Type]  # from the operand terms
    latex: str  # `#1` is the first operand; `#*` is all of them
    binding: tuple[int, ...] = ()  # its own precedence, then the least that each operand needs to go unbracketed
    value: Callable[..., Any] | None = None  # from the number system and the operands' arrays
    on_integers: Callable[..., int] | None = None  # the same on Python integers, which keeps indices cheap
    meaning: Callable[..., Term] | None = None  # an equal term in simpler operators, wherever this one is defined
    domain: Callable[..., Iterable[Term]] | None = None  # the formulas that must hold for it to be defined
    doubtful: Callable[..., Term] | None = None  # where, outside that domain, an author may still mean something by it
    sign: Literal["positive", "nonnegative"] | None = None
    monotone: tuple[int, ...] = ()  # on its domain, per operand: 1 non-decreasing, -1 non-increasing, 0 unknown
    contains: Callable[..., Term] | None = None  # for a set: the formula "x belongs", from x and the operands
    binds: bool = False  # the operands are a variable, the set that it runs over, and a body

    def __post_init__(self) -> None:
        assert self.name not in OPERATORS
        OPERATORS[self.name] = self

    def __call__(self, *operands: Operand) -> Term:
        if found := _INTERNED.get((self, operands)):
            return found
        arguments = tuple([x if isinstance(x, Term) else number(x) for x in operands])
        if self.binds:
            arguments = _canonical_binding(*arguments)
        key = (self, arguments)
        found = _INTERNED.get(key) or _INTERNED.setdefault(key, Term(self, arguments, None, self.typing(*arguments)))
        return _INTERNED.setdefault((self, operands), found)

    def __reduce__(self) -> tuple[Any, ...]:
        return _operator_named, (self.name,)

    def __repr__(self) -> str:
        return self.name


def _operator_named(name: str) -> Operator:
    return OPERATORS[name]


class Term:
    """A number, a symbol, or an operator applied to terms. Hashes and digests are the same in every process.

    A binder's variable is named after the depth of the binders below it, so renaming it gives the same term.
    """

    __slots__ = ("__hash__", "args", "data", "digest", "free", "height", "op", "size", "type")
    __match_args__ = ("op", "args")

    def __init__(self, op: Operator, args: tuple[Term, ...], data: Any, type: Type) -> None:
        self.op, self.args, self.data, self.type = op, args, data, type
        own = op.name if args else f"{op.name} {_spell(data)} {_fingerprint(type)}"
        self.digest: bytes = blake2b(b"".join([own.encode(), *(a.digest for a in args)]), digest_size=16).digest()
        # A built-in method in a slot, because a hash written in Python took a twelfth of the prover's time.
        self.__hash__ = int.from_bytes(self.digest[:7]).__index__  # type: ignore[method-assign]
        self.size: int = 1 + sum([a.size for a in args])
        self.height: int = max([a.height for a in args], default=0)
        self.free: frozenset[Term]  # the symbols that occur unbound, not counting those that only size a symbol
        if op.binds:
            variable, domain, body = args
            self.height = max(self.height, variable.data[1])
            self.free = domain.free | (body.free - {variable})
        else:
            self.free = frozenset([self]) if op is SYMBOL else _NOTHING.union(*[a.free for a in args])

    def __reduce__(self) -> tuple[Any, ...]:
        return (self.op, self.args) if self.data is None else (_leaf, (self.op, self.data, self.type))

    def __repr__(self) -> str:
        from audit.terms.printing import latex

        return latex(self)

    def __format__(self, style: str) -> str:
        """The style `brief` is for messages about terms that the author may not have written."""
        from audit.terms.printing import briefly

        return briefly(self)[0] if style == "brief" else repr(self)

    @property
    def is_symbol(self) -> bool:
        return self.op is SYMBOL

    @property
    def is_number(self) -> bool:
        return self.op is NUMBER

    @property
    def name(self) -> str:
        """A symbol's name, as LaTeX."""
        return str(self.data[0])

    @property
    def rational(self) -> Fraction:
        """A number's value."""
        value: Fraction = self.data
        return value

    def at(self, value: Term) -> Term:
        """A binder's body, with `value` for its variable."""
        return _body_at(self, value)

    def with_args(self, args: Iterable[Term]) -> Term:
        """The same operator on other operands."""
        return self.op(*args) if self.args else self

    def __call__(self, *arguments: Operand) -> Term:
        return OPERATORS["apply"](self, *arguments)

    def __neg__(self) -> Term:
        return number(-self.data) if self.is_number else OPERATORS["neg"](self)

    def __add__(self, other: Operand) -> Term:
        return OPERATORS["add"](self, other)

    def __radd__(self, other: Operand) -> Term:
        return OPERATORS["add"](other, self)

    def __sub__(self, other: Operand) -> Term:
        return self + -other

    def __rsub__(self, other: Operand) -> Term:
        return other + -self

    def __mul__(self, other: Operand) -> Term:
        """Juxtaposition: the matrix product of two matrices, and scaling otherwise."""
        both = isinstance(other, Term) and self.type.kind == other.type.kind == "matrix"
        return OPERATORS["matmul" if both else "mul"](self, other)

    def __rmul__(self, other: Operand) -> Term:
        return OPERATORS["mul"](other, self)

    def __truediv__(self, other: Operand) -> Term:
        return OPERATORS["div"](self, other)

    def __rtruediv__(self, other: Operand) -> Term:
        return OPERATORS["div"](other, self)

    def __pow__(self, other: Operand) -> Term:
        if self.type.kind != "matrix":
            return OPERATORS["power"](self, other)
        return OPERATORS["inverse"](self) if other in (-1, number(-1)) else OPERATORS["matrix_power"](self, other)

    @property
    def T(self) -> Term:
        return self if self.type.is_scalar else OPERATORS["transpose"](self)


Operand = Term | int | Fraction
_INTERNED: dict[Any, Term] = {}
_NOTHING: frozenset[Term] = frozenset()
_BOUND = "#"
NUMBER = Operator("number", lambda: REAL, "")
SYMBOL = Operator("symbol", lambda: REAL, "")


def _spell(data: Any) -> str:
    # Hexadecimal, because Python refuses to write a very long integer in decimal.
    return f"{data.numerator:x}/{data.denominator:x}" if isinstance(data, Fraction) else repr(data)


def _fingerprint(type: Type) -> str:
    return f"{type.kind}{[size.digest.hex() for size in type.sizes]}({','.join(map(_fingerprint, type.parts))})"


def _leaf(op: Operator, data: Any, type: Type) -> Term:
    key = (op, data, type)
    return _INTERNED.get(key) or _INTERNED.setdefault(key, Term(op, (), data, type))


@cache
def number(value: int | Fraction) -> Term:
    return _leaf(NUMBER, Fraction(value), INTEGER if value.denominator == 1 else REAL)


def symbol(name: str, type: Type, tag: int | str = 0) -> Term:
    """A symbol named in LaTeX. The tag tells apart declarations that use one name."""
    return _leaf(SYMBOL, (name, tag), type)


ZERO, ONE = number(0), number(1)


@cache
def fresh(name: str, type: Type, *avoid: Term) -> Term:
    """A symbol that occurs in none of the terms, and is the same whenever they are."""
    return symbol(name, type, blake2b(b"".join([term.digest for term in avoid]), digest_size=8).hexdigest())


def is_bound(term: Term) -> bool:
    """Whether this is the variable of some binder."""
    return term.is_symbol and term.name == _BOUND


def _canonical_variable(variable: Term, body: Term) -> Term:
    taken = {other.data[1] for other in body.free if other is not variable and is_bound(other)}
    height = body.height + 1
    while height in taken:
        height += 1
    return symbol(_BOUND, variable.type, height)


def _canonical_binding(variable: Term, domain: Term, body: Term) -> tuple[Term, Term, Term]:
    if not variable.is_symbol or domain.type != set_type(variable.type):
        raise ShapeError("a bound variable must run over a set of its own kind")
    if variable is _canonical_variable(variable, body):
        return variable, domain, body
    if is_bound(variable):  # its name may have pushed inner binders off theirs
        variable, body = (neutral := fresh("x", variable.type, body)), substitute(body, {variable: neutral})
    canonical = _canonical_variable(variable, body)
    return canonical, domain, substitute(body, {variable: canonical})


def substitute(term: Term, values: Mapping[Term, Term]) -> Term:
    """Replace free symbols, all at once and without capture."""
    done: dict[Term, Term] = dict(values)

    def visit(node: Term) -> Term:
        if node.free.isdisjoint(values):
            return node
        if node not in done:
            done[node] = under_binder(node) if node.op.binds else node.op(*[visit(a) for a in node.args])
        return done[node]

    def under_binder(node: Term) -> Term:
        variable, domain, body = node.args
        domain = visit(domain)
        inner = {old: values[old] for old in body.free if old in values and old is not variable}
        if domain.type.element != variable.type or any(variable in new.free for new in inner.values()):
            inner[variable] = fresh("x", domain.type.element, body, *inner.values())
        return node.op(inner.get(variable, variable), domain, substitute(body, inner))

    return visit(term)


@cache
def _body_at(binder: Term, value: Term) -> Term:
    return substitute(binder.args[2], {binder.args[0]: value})


def subterms(term: Term) -> Iterator[Term]:
    """Each distinct subterm, outermost first. Those under a binder mention its variable."""
    seen, stack = {term}, [term]
    while stack:
        node = stack.pop()
        yield node
        for argument in reversed(node.args):
            if argument not in seen:
                seen.add(argument)
                stack.append(argument)


@cache
def operators_in(term: Term) -> frozenset[Operator]:
    return frozenset([term.op]).union(*map(operators_in, term.args))


def rewrite(term: Term, rule: Callable[[Term], Term]) -> Term:
    """Apply `rule` once to every subterm, innermost first. A binder's variable reaches it as a fresh symbol."""
    done: dict[Term, Term] = {}

    def visit(node: Term) -> Term:
        if node not in done:
            args = node.args
            if node.op.binds:
                variable = fresh("x", args[0].type, node)
                args = (variable, visit(args[1]), visit(node.at(variable)))
            else:
                args = tuple([visit(a) for a in args])
            done[node] = rule(node.with_args(args))
        return done[node]

    return visit(term)


def ordered(terms: Iterable[Term]) -> list[Term]:
    """The terms in an order that does not depend on how they were collected."""
    return sorted(terms, key=lambda term: (term.size, term.name if term.is_symbol else "", term.digest))
