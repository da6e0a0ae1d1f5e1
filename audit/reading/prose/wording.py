"""Finds words that the reader passed over, and that may say something of a symbol."""

from __future__ import annotations

import re
from functools import lru_cache

from audit.reading.formulas import mentioned
from audit.reading.prose.roles import ASSUMING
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
_of_last_sentence = lru_cache(maxsize=1)  # each of its claims asks again
_WORD = re.compile(r"[^\W\d_]+")
# Plain words, but about a relation that is a noun or a premise, a numbered fact from elsewhere, or a question.
_ODD_USE = re.compile(r"■ (?:is|are|has)\b|■ (?:gives|yields) ■|\b(?:of|taking) ■|\(\d+\)|\? *$")
_SETS_TERMS = re.compile(r"\b(?:assum\w+|suppos\w+|convention|throughout|ignor\w+|simplicity|w\.?l\.?o\.?g)\b")
# Words that appeal to what was fixed elsewhere, narrow a claim, or show that a relation is not being asserted.
_LIMITING = re.compile(
    r"\b(?:cho[io][cs]\w+|chosen|hypothes\w+|conditions?|constrain\w+|construction|definition|recall|generality"
    r"|(?:re)?scal(?:e|ed|ing)|normali[sz]\w+|suffic\w+|enough|large|small|close|near|cases?|unless|only|not|never"
    r"|signs?|approx\w+|roughly|about|needs?|wants?|wish|must|should|would|may|might|could|requir\w+|ensur\w+"
    r"|solv\w+|solutions?|examples?|instance|(?:if|when|whenever|provided)(?= +[^\W\d])"
    r"|(?:if|when|whenever|where|since|because|as)(?= +[□■] +(?:is|are|has|have)\b))\b"
)
# Words that confine a symbol wherever they stand, and those that do so only in a sentence which sets terms.
_CONFINING = re.compile(
    r"\b(?:(?P<always>unit (?:ball|interval|sphere|cube)|ball of radius|simplex|(?:(?<=□ )|(?<=is )|(?<=lies ))between"
    r"|(?:lies?|lying|ranges?|tak\w+ values) (?:in|over)|(?:is|be|are) (?:even|odd|orthogonal)|orthogonal to|same sign"
    r"|multiple of|divides|divisible|(?:value|choice) of □|(?:minimi|maximi)[sz]ing over □|(?<=□ )(?:tuned|chosen)"
    r"|for (?:an?|any|all|each|every|the) (?!fixed|constant|invertible|natural|general|element|interval|event)"
    r"(?:best|[a-z]{3,}"
    r"(?:ed|[ae]nt|ble|al|ous))(?= (?:[a-z]+ )?□)"
    r"|for (?:all )?(?:non-?negative|positive) (?:reals|numbers)|(?<=□ )(?:no )?[a-z]+er than|(?:satisf|obey)\w* ref"
    r"|(?<=be the )(?:smallest|largest|least|first|last)"
    r"|(?:(?<=□ )|(?<=□ for )|(?<=denotes )|(?<=be ))the [a-z ]+ of [□■]"
    r"|(?:universal|absolute|numerical|suitable|enough|there (?:is|exists) a) constants?)"
    r"|bounded|exceeding|at most|at least|[a-z]+(?<!rath)(?<!oth)er than"
    r"|(?:minimi|maximi)[sz]e[sr]?|lipschitz|smooth)(?!\w)"
)
_ASSUMES = re.compile(r"\b(?:suppose|assume|let(?= □(?:,? (?:and )?□)* (?!be|den|and|stand|repr)[a-z]))\b")
_REFERS = re.compile(r"\bref\b|assumptions?\b|following")  # to hypotheses that are stated elsewhere


@_of_last_sentence
def confining_words(reading: Reading) -> tuple[str, list[str]]:
    """Words that restrict something though no relation was made of them, and the names on either side of them."""
    shape, scope = reading.shape, reading.sentence.scope
    is_setting = sets_terms(reading) or reading.mode in ASSUMING or scope.kind == "theorem" or scope.lasting
    is_claiming = any(step.role == "claim" for step in reading.steps)
    understood = " ".join(said.words for said in reading.descriptions if not said.says_more)
    for match in _CONFINING.finditer(shape) if is_setting or reading.formulas else ():
        given = (step for step in reading.steps if step.role in ("hypothesis", "definition"))
        is_spelt_out = not match["always"] and any(step.at > match.start() for step in given)
        if (match["always"] or (is_setting and not is_claiming)) and not is_spelt_out and match[0] not in understood:
            before = [written for at, written in reading.formulas.items() if at < match.start()][-1:]
            after = [written for at, written in reading.formulas.items() if at >= match.start()][:1]
            names = [name for w in (*before, *after) if w.expression for name in mentioned(w.expression)[:1]]
            if names or is_setting or is_claiming:
                return _quoted(reading, match.start()), names
    return _assumed_in_words(reading)


def _assumed_in_words(reading: Reading) -> tuple[str, list[str]]:
    """Whatever its words, a sentence that says "suppose" and yields no hypothesis has assumed something."""
    cue = None if reading.steps else _ASSUMES.search(reading.shape)
    if not cue or reading.shape.rstrip().endswith(":") or _REFERS.search(reading.shape):
        return "", []
    named = (written.expression for written in reading.formulas.values() if written.expression)
    return _quoted(reading, cue.start()), [name for node in named for name in mentioned(node)[:1]]


def _quoted(reading: Reading, start: int) -> str:
    """A few of the author's words from there on, up to the next relation or stop."""
    written = "".join(w if w.lower() == s else s for w, s in zip(reading.sentence.words, reading.shape, strict=False))
    clause = " ".join(re.split("[■%,.;:()]", written[start:])[0].split()[:6])
    formulas = (formula.latex for at, formula in reading.formulas.items() if at >= start)
    return re.sub("□", lambda _: f"`{next(formulas)}`", clause)


@_of_last_sentence
def unread_words(reading: Reading) -> str:
    """The stretch of the sentence from its first word that may assume something, for a question to quote.

    That is any word that is not plain, if the sentence sets terms or is mostly unfamiliar, as in another language.
    Elsewhere words mostly give reasons.
    """
    shape = reading.shape
    words = list(_WORD.finditer(shape))
    unfamiliar = [word for word in words if word[0] not in _PLAIN]
    is_suspect = sets_terms(reading) or 3 * len(unfamiliar) >= 2 * len(words)
    first = next(iter(unfamiliar), None) if is_suspect else _LIMITING.search(shape)
    if first is None:
        odd = _ODD_USE.search(shape)
        return odd[0].strip("■ ") if odd else ""
    return _quoted(reading, first.start())


@_of_last_sentence
def sets_terms(reading: Reading) -> bool:
    return any(step.role == "hypothesis" for step in reading.steps) or bool(_SETS_TERMS.search(reading.shape))


def may_assume(reading: Reading) -> bool:
    """Whether the sentence may assume something in words alone, or a relation that was taken for a claim."""
    return sets_terms(reading) or any(step.role == "claim" and step.is_inline for step in reading.steps)
