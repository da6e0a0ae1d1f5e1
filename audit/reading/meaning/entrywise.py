"""A vector or a matrix that a `let` declares, and whose entries another line defines or draws."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from audit.claims import Context, Declaration
from audit.reading.meaning import shapes
from audit.reading.meaning.clauses import Entry
from audit.reading.meaning.questions import Question
from audit.terms import INTEGER, Term, Type, ops, subterms

if TYPE_CHECKING:
    from audit.reading.meaning.scopes import Scope
    from audit.reading.meaning.typer import Typer


def of_entries(typer: Typer, whole: Entry, use: Term) -> Term:
    """It is made of them if there are just as many as it has. Otherwise they may only share its letter."""
    family = None if typer.attempt.sketch else _family(typer.scope, whole, use.type)
    if family is None or _ranges(typer.scope, family, use.type) != [*map(ops.positions, _sizes(use.type))]:
        return use
    (rows, columns), count = use.type.sizes, len(_sizes(use.type))
    return shapes.by_entries(rows, columns, lambda i, j: family(*use.args[1:], *(i, j)[:count]), use)


def doubt(scope: Scope, context: Context) -> str | None:
    """Whether a failure may come of how the two lines were put together."""
    for declaration in context.declarations:
        symbol, entry = declaration.symbol, scope.symbols.entries[declaration.symbol]
        with suppress(Question):
            if _may_be_entries(scope, entry, symbol.type.element if declaration.parameters else symbol.type):
                return (
                    f"is `{symbol}` the vector of its defined entries? Then give them its range, and remove its `let`."
                )
            if _may_be_confined(scope, entry, declaration, context):
                return f"does the `let` of `{symbol}` say more than its entries do? Then `assume` that in its place."
    return None


def _sizes(type: Type) -> tuple[Term, ...]:
    return type.sizes[: 1 if type.is_vector else 2]


def _family(scope: Scope, whole: Entry, type: Type) -> Term | None:
    if whole.main.kind != "free" or type.kind != "matrix" or whole.key.upper:
        return None
    family = scope.find(whole.key._replace(lower=whole.key.lower + len(_sizes(type))))
    if family is None or family.main.kind == "free" or family.main.uses(whole.key):
        return None
    return symbol if (symbol := scope.symbols.symbol(family)).type.element.is_scalar else None


def _ranges(scope: Scope, family: Term, type: Type) -> list[Term]:
    return [parameter.domain for parameter in scope.symbols.parameters_afresh(family)[-len(_sizes(type)) :]]


def _may_be_entries(scope: Scope, whole: Entry, type: Type) -> bool:
    """They have no last index, or were defined only after something was said of the whole."""
    family = _family(scope, whole, type)
    places = zip(_ranges(scope, family, type), _sizes(type), strict=True) if family else ()
    return bool(family) and all(found is ops.positions(n) or not ops.is_plainly_finite(found) for found, n in places)


def _may_be_confined(scope: Scope, entry: Entry, family: Declaration, context: Context) -> bool:
    """`let p \\in \\Delta_n` fixes the Z of p_i = w_i / Z, unless Z is written out as a sum."""
    whole = scope.find(entry.key._replace(lower=entry.key.lower - 1)) if family.kind == "defined" else None
    if whole is None or whole.main.kind != "free":
        return False
    region = scope.symbols.declaration(whole).body
    if not region.type.element.is_vector or region is ops.everything(region.type.element):
        return False
    divisors = (part.args[1] for part in subterms(family.body) if part.op is ops.div)
    reached = (context.declared[symbol] for symbol in context.reach(family.mentions) if symbol in context.declared)
    is_open = any(d.kind == "free" and d.symbol.type != INTEGER for d in reached)
    return is_open and not any((context.unfold(divisor) or divisor).op is ops.total for divisor in divisors)
