"""Finds words that the reader passed over, and that may say something of a symbol which only the text declares."""

from __future__ import annotations

import re

from audit.reading.prose.steps import Reading

# Words of grammar and of routine argument. A sentence that assumes something says no more with these than its formulas.
_PLAIN = frozenset(
    """
    a an the this that these those its it their both all any each every and also again but is are be being was been we
    us one our let lets s to of for in on over by with into as at if when whenever where here provided such then hence
    thus so therefore consequently whence now next first finally moreover furthermore similarly likewise indeed
    clearly obviously trivially immediately directly simply easily easy simple direct straightforward always have has
    holds hold get gets obtain obtains see find conclude deduce derive arrive follows following follow give gives
    giving yield yields yielding imply implies implying show shows showing prove proves claim leads note notice
    observe remark fact using use uses used due apply applying applied suppose assume fix given define denote write
    writing set consider satisfy satisfies satisfying which will expanding expand rearranging rearrange simplifying
    simplify summing sum adding subtracting multiplying dividing squaring combining combine together plugging
    substituting inserting taking telescoping completing rewriting computation calculation algebra side sides term
    terms square squares root roots logarithm logarithms bound bounds inequality inequalities identity equality
    equation triangle elementary standard basic last particular other hand two three real reals number numbers integer
    integers natural positive negative nonnegative non vector vectors matrix matrices scalar scalars arbitrary fixed
    symmetric definite semidefinite semi invertible unit zero function functions convex concave smooth strongly
    differentiable i e desired claimed result proof am gm cauchy schwarz jensen young
    """.split()  # noqa: SIM905
)
_WORD = re.compile(r"[^\W\d_]+")
# Plain words, but about a relation that is a noun or a premise, a numbered fact from elsewhere, or a question.
_ODD_USE = re.compile(r"■ (?:is|are|has)\b|■ (?:gives|yields) ■|\b(?:of|[Tt]aking) ■|\(\d+\)|\? *$")
_SETS_TERMS = re.compile(r"\b(?:assum\w+|suppos\w+|convention|throughout|ignor\w+|simplicity|w\.?l\.?o\.?g)\b", re.I)
# Words that appeal to what was fixed elsewhere, narrow a claim, or show that a relation is not being asserted.
_LIMITING = re.compile(
    r"\b(?:cho[io][cs]\w+|chosen|hypothes\w+|conditions?|constrain\w+|construction|definition|recall|generality"
    r"|(?:re)?scal(?:e|ed|ing)|normali[sz]\w+|suffic\w+|enough|large|small|close|near|cases?|unless|only|not|never"
    r"|signs?|approx\w+|roughly|about|needs?|wants?|wish|must|should|would|may|might|could|requir\w+|ensur\w+"
    r"|solv\w+|solutions?|examples?|instance|(?:if|when|whenever|provided)(?= +[^\W\d])"
    r"|(?:if|when|whenever|where|since|because|as)(?= +[□■] +(?:is|are|has|have)\b))\b",
    re.IGNORECASE,
)


def unread_words(reading: Reading) -> str:
    """The stretch of the sentence from its first word that may assume something, for a question to quote.

    That is any word that is not plain, if the sentence sets terms or is mostly unfamiliar, as in another language.
    Elsewhere words mostly give reasons.
    """
    shape = reading.shape
    words = list(_WORD.finditer(shape))
    unfamiliar = [word for word in words if word[0].lower() not in _PLAIN]
    is_suspect = sets_terms(reading) or 3 * len(unfamiliar) >= 2 * len(words)
    first = next(iter(unfamiliar), None) if is_suspect else _LIMITING.search(shape)
    if first is None:
        odd = _ODD_USE.search(shape)
        return odd[0].strip("■ ") if odd else ""
    return " ".join(re.split("[■□%,.;:()]", shape[first.start() :])[0].split()[:6])


def sets_terms(reading: Reading) -> bool:
    return any(step.role == "hypothesis" for step in reading.steps) or bool(_SETS_TERMS.search(reading.shape))


def may_assume(reading: Reading) -> bool:
    """Whether the sentence may assume something in words alone, or a relation that was taken for a claim."""
    return sets_terms(reading) or any(step.role == "claim" and step.is_inline for step in reading.steps)
