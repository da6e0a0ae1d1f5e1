"""A case of a claim in which each side is a formula in numbers, so that it can be followed along a path."""

from contextlib import suppress
from dataclasses import replace

from audit.claims import Context, Declaration, Judgement
from audit.terms import INTEGER, Term, ops, rewrite, symbol
from audit.terms.integration import inlined
from audit.terms.integration.arithmetic import Cases, NoClosedForm, mentions
from audit.terms.integration.extensions import closed_integral, exact_form


def special_case(judgement: Judgement) -> Judgement:
    """Free sequences of numbers are constant, and expectations and integrals have their closed forms."""
    context = judgement.context
    if any(d.kind == "random" for d in context.declarations) and not mentions(judgement.conclusion, *ops.AVERAGES):
        return judgement
    used = inlined(context, judgement.conclusion).free
    declarations = [new for d in context.declarations for new in (_constant(d) if d.symbol in used else [d])]
    context = replace(context, declarations=tuple(declarations))
    conclusion = judgement.conclusion
    if mentions(conclusion, ops.integral, *ops.AVERAGES):
        conclusion = rewrite(conclusion, lambda term: _closed(context, term))
    return replace(judgement, context=context, conclusion=conclusion)


def _constant(family: Declaration) -> list[Declaration]:
    indices = {parameter.symbol for parameter in family.parameters}
    is_sequence = indices and all(i.type == INTEGER for i in indices) and family.symbol.type.element.is_scalar
    if family.kind != "free" or not is_sequence or indices & family.body.free:
        return [family]
    value = symbol(rf"\text{{each }} {family.symbol.name}", family.symbol.type.element, family.symbol.digest.hex())
    return [Declaration(value, "free", family.body), replace(family, kind="defined", body=value)]


def _closed(context: Context, term: Term) -> Term:
    if term.op in ops.AVERAGES:
        return exact_form(context, 0, term, None) or term
    with suppress(NoClosedForm):
        return closed_integral(context, term, Cases()) if term.op is ops.integral else term
    return term
