"""Relations with O, Ω, Θ, o or Õ in them."""

from __future__ import annotations

from functools import reduce
from itertools import pairwise
from typing import TYPE_CHECKING

from audit.reading.formulas import Node, mentioned
from audit.reading.meaning.questions import Question
from audit.terms import ONE, REAL, Operator, Term, fresh, function_type, ops, symbol

if TYPE_CHECKING:
    from audit.reading.meaning.typer import Typer

ORDERS = {
    spelling: order
    for letters, plain, soft in [
        (("O", r"\mathcal{O}", r"\mathrm{O}", r"\mathscr{O}", r"\mathbf{O}"), ops.big_o, ops.soft_o),
        ((r"\Omega",), ops.big_omega, ops.soft_omega),
        ((r"\Theta",), ops.big_theta, ops.soft_theta),
    ]
    for letter in letters
    for spelling, order in [(letter, plain), (rf"\tilde{{{letter}}}", soft)]
} | {"o": ops.little_o, r"\mathrm{o}": ops.little_o, r"\omega": ops.little_omega}
_ORDER_SIGNS = {r"\lesssim": ops.big_o, r"\gtrsim": ops.big_omega, r"\asymp": ops.big_theta}
_UPPER_ORDERS = (ops.big_o, ops.soft_o, ops.little_o)
_LOWER_ORDERS = (ops.big_omega, ops.soft_omega, ops.little_omega)
_STAND_IN = symbol("O", function_type([REAL], REAL), "order")  # what O and the like are typed as

Split = tuple[Term | None, list[Term]]  # the exact part of a term, and the rates of the rest


def relation(typer: Typer, left: Node, sign: str, right: Node) -> Term | None:
    """A relation with O, Ω, Θ, o or Õ on a side, or written with a sign such as ≲."""
    if sign in _ORDER_SIGNS:
        return _ORDER_SIGNS[sign](typer.term(left), typer.term(right))
    (a, own, own_rate), (b, order, rate) = _split_orders(typer, left), _split_orders(typer, right)
    if order is None or rate is None:
        if own:
            raise Question(
                f"`{left}` is only an order of growth, so it cannot be compared with `{right}`", "`skip` it."
            )
        return None
    a = a if own else typer.term(left)
    gap = None if a is None and b is None else a if b is None else -b if a is None else a - b
    if own and own_rate:
        if own is not order and not _is_included(own, order):
            raise Question(f"it is unclear what `{left} {sign} {right}` claims", "`skip` it.")
        order = {ops.little_o: ops.big_o, ops.little_omega: ops.big_omega}.get(order, order) if own is order else order
        return order(own_rate if gap is None else ops.absolute(gap) + own_rate, rate)
    assert gap is not None
    if sign in ("=", r"\in", ":=") or (sign in (r"\ge", ">") and order in _LOWER_ORDERS and b is None):
        return order(gap, rate)
    if sign in (r"\le", "<") and order in _UPPER_ORDERS:
        return order(ops.greater(gap, 0), rate)
    if sign in (r"\ge", ">") and order in _UPPER_ORDERS and b is not None:
        return order(ops.greater(-gap, 0), rate)
    raise Question(f"it is unclear what `{sign} {right}` claims", "Write `=`, or `skip` it.")


def _is_included(own: Operator, order: Operator) -> bool:
    """Whether "every own(f) is order(g)" comes down to "f is order(g)"."""
    upper, lower = (ops.big_o, ops.big_theta), (ops.big_omega, ops.big_theta)
    soft = (own is ops.soft_theta and order in (ops.soft_o, ops.soft_omega)) or own is ops.big_theta
    return soft or (own in upper and order in _UPPER_ORDERS) or (own in lower and order in _LOWER_ORDERS)


def _split_orders(typer: Typer, side: Node) -> tuple[Term | None, Operator | None, Term | None]:
    """The exact part of a side, and the order and the rate of the rest; all None if it has no such rest."""
    names = [name for name in mentioned(side) if name in ORDERS and not typer.knows(name) and _is_applied(name, side)]
    if not names:
        return None, None, None
    if len({ORDERS[name] for name in names}) > 1:
        raise Question(f"`{side}` mixes kinds of orders", "Write one order for the whole, or `skip` it.")
    exact, rates = _split(typer.binding(dict.fromkeys(names, _STAND_IN)).term(side))
    return exact, ORDERS[names[0]], reduce(ops.add, rates)


def _is_applied(name: str, side: Node) -> bool:
    products = (part.children for part in side.walk() if part.kind == "product")
    return any(
        a == Node("name", name) and b.base.kind == "bracket" for factors in products for a, b in pairwise(factors)
    )


def _split(term: Term) -> Split:
    """(1 + O(g)) f is f + O(f g), and a sum of O(g_t) is O of their sum."""
    if _STAND_IN not in term.free:
        return term, []
    match term:
        case Term(ops.apply, (function, rate)) if function is _STAND_IN and _STAND_IN not in rate.free:
            return None, [rate]
        case Term(ops.add, (a, b)):
            (x, own), (y, other) = _split(a), _split(b)
            return x + y if x and y else x or y, own + other
        case Term(ops.neg, (a,)):
            exact, rates = _split(a)
            return exact and -exact, rates
        case Term(ops.mul, (a, b)):
            (x, own), (y, other) = _split(a), _split(b)
            scaled = [_scaled(scale, rate) for scale, rates in ((x, other), (y, own)) if scale for rate in rates]
            return x and y and x * y, scaled + [f * g for f in own for g in other]
        case Term(ops.div, (a, b)) if _STAND_IN not in b.free:
            exact, rates = _split(a)
            return exact and exact / b, [rate / b for rate in rates]
        case Term(ops.total, (variable, domain, _)) if _STAND_IN not in domain.free:
            exact, rates = _split(term.at(index := fresh("i", variable.type, term)))
            return exact and ops.total(index, domain, exact), [ops.total(index, domain, rate) for rate in rates]
        case Term(ops.sqrt | ops.power, (a, *rest)) if all(p.is_number and p.rational > 0 for p in rest):
            exact, rates = _split(a)
            if exact is None:
                return None, [term.op(reduce(ops.add, rates), *rest)]
    raise Question("an order of growth stands where its meaning is unclear", "Move it outside, or `skip` the step.")


def _scaled(scale: Term, rate: Term) -> Term:
    return scale if rate is ONE else scale * rate
