"""The English that tells what a formula is for.

The patterns run over a sentence's shape: ■ a relation, □ none, and words in lower case, which is much quicker to match.
"""

import re

from audit.reading.patterns import regex
from audit.reading.prose.vocabulary import class_of


def _words(pattern: str) -> re.Pattern[str]:
    return regex(rf"(?<![\w-])(?:{pattern})(?![\w-])")


def _opening(pattern: str) -> re.Pattern[str]:
    return regex(rf" *(?:{pattern})(?![\w-])")


_EVERY = r"(?:all|any|each|every|arbitrary|an? (?:given|fixed|arbitrary))"
_LET_US = r"let(?: us|'s|’s)"
_COMMAND = r"(?:(?<=^)|(?<=^ )|(?<=we )|(?<=, )|(?<=now )|(?<=and )|(?<=us )|(?<=next )|(?<=first )|(?<=then ))"
# At one place, the first kind that fits is taken.
_KINDS = {
    # What follows is used on the way to the sentence's claim, and is a claim too.
    "reason": r"since|because|as(?= ■)|using|uses?|used|follows? from|by(?! ■)(?!(?<=ed by) □)|from(?! ■ to)"
    r"|due to|thanks to|in view of|owing to|recalling|noting|observing|(?:combin\w+|compar\w+)(?: \w+){0,2} with"
    r"|(?:together|along) with|applying|the fact",
    "iff": r"if and only if|iff|(?:is )?equivalent to|(?:exactly|precisely) (?:when|if)",
    "only_if": r"only (?:if|when)",
    "if": r"if|whenever|when|provided(?! by)|(?:as|so) (?:long|soon) as|assuming|supposing|given that"
    r"|once(?! again| more)|in (?:the )?case"
    r"|subject to|under the (?:\w+ )?(?:assumptions?|conditions?|hypothesis|constraint)"
    r"|(?:on the event|condition(?:al|ally|ed) on)(?= (?:that )?[■□])",
    "so_that": r"so that",
    "then": r"then|hence|thus|so|therefore|consequently|whence|accordingly|it follows|gives?|giving|yields?|yielding"
    r"|impl(?:y|ies|ying)|shows?|showing|proves?|proving|means|leads? to|ensur(?:es|ing)|guarantees|becomes|note|notice"
    r"|observe|recall|in particular|get|obtain|see|find|conclude|deduce|derive|arrive|clearly"
    r"|(?:we|one) (?:\w+ )?(?:know|claim|bound)s?"
    r"|obviously|indeed|(?<=, )which (?:\w+ )?(?:is|are|satisf\w+|obeys?|has)(?! (?:known|assumed|required) to)"
    r"|(?<!■ )(?<!task )(?<!goal )(?<!problem )(?<!equation )(?<!condition )(?<!claim )"
    r"(?:(?:reduc|simplifi|translat|collaps|rearrang|speciali[sz]|telescop)es|lifts|amounts|boils down) to(?= ■)"
    r"|can be (?:re)?written|(?:can|may) (?:now )?(?:re)?write"
    rf"|{_LET_US}(?! (?:\w+ )?(?:assume|suppose|define|denote|fix|set|consider|take|choose|introduce|write))",
    "next": r"(?:on|under) (?:this|that|the(?= \w+ event[, ])) (?:\w+ )?event|in (?:this|that) case|moreover"
    r"|furthermore|similarly|summing|combining",
    "have": r"(?:we|one) (?:\w+ )?(?:have|has)|it holds|there holds|i\.e\.|that is(?! [a-z])",
    "suppose": r"suppose|assume|(?<=we )require|make the following(?= (?:\w+ ){0,2}assumptions?)|case \w+ ?[:.(](?= ?■)"
    r"|(?:without loss of generality|w\.?l\.?o\.?g\.?)(?=,? (?:we (?:may |can )?(?:take|have) )?■)"
    r"|(?<=we )(?:may|can) (?:always )?take(?= ■)"
    r"|(?:treat|handle|consider|focus on|(?:start|begin|deal) with) (?:first )?the case(?: where| when| that)?(?= ■)",
    "define": r"define[ds]?|defining|denote[ds]?|denoting|put|introduce|abbreviate",
    "write": r"write|writing",
    "let": rf"(?!{_LET_US})let|fix"
    rf"|{_COMMAND}(?:set|choose|pick|take(?! (?:the )?(?:log|exp|square|sum|limit|advantage)))",
    "given": r"(?:(?<=^)|(?<=^ ))given",
    "consider": r"consider|(?<=we )(?:study|work (?:in|with))(?= (?:the|an?) )"
    r"|(?:throughout(?: (?:this|the) (?:paper|section|note|chapter))?|in what follows)(?=,)",
    "where": r"(?<!is )where|here",
    "every": rf"(?:for|over|at|in|and) {_EVERY}|for (?:some|at least one)"
    r"|(?:set|number) of(?= (?:[\w-]+ ){0,2}□ (?:for which|such that|with))",
    "exists": r"there (?:exists?|is|are)(?= (?:[\w-]+ ){0,3}[■□])",
    "for": r"for(?= (?:(?!the |which |that )[\w-]+ ){0,3}[■□])|(?:uniformly )?(?:in|over|from)(?= ■)",
    "setting": r"(?:setting|choosing|taking|letting|picking|putting|fixing|selecting|choice)(?= (?:[\w-]+ ){0,3}■)",
    "with": r"(?:(?<!us )(?<!left )(?<!up )with|at|substituting|plugging(?: in)?|inserting|to)"
    r"(?= (?:an? )?(?:(?!the |that |probab)[\w-]+ ){0,2}■"
    r"(?! (?:in|at) hand))",
}
_ANY_KIND = "|".join(f"(?P<{kind}>{words})" for kind, words in _KINDS.items())
CUE = regex(rf"(?<![\w-])(?=[a-z])(?:{_ANY_KIND})(?![\w-])|[■□();]")

QUALIFIES = _words(r"with|such that|s\.t\.|satisf(?:y|ies|ying)|where|for which|in which|obey(?:s|ing)?")
SUCH_THAT = _words(r"such that|s\.t\.|for which")
AND = _words(r"and|or")
FOR_ONE = regex(r"for (?:an?|constants) ")
THEN_FOLLOWS = regex(r"(?:[ ,■□]|and )*then\b")
CLAIM_FOLLOWS = regex(
    r"(?:,? and ■)*(?!,? and ■)(?:(?!, (?:and )?(?:where|since|because|which|so|hence|thus|therefore)\b)[^■])*■"
)
THROUGHOUT_THEN = regex(r"■ +for (?:all|every|each) (?:[\w-]+ )?[■□],? then\b")
CONCLUDED = regex(r"■[^■]*\b(?:nothing to|done|trivial\w*|immediate\w*|obvious\w*|clear|vacuous)\b")
JOINED = regex(r"[ ,;]*(?:and )?(?:\(\w{1,3}\))? *")
NEW_CLAUSE = regex(r"(?:;|\b(?:and|but|while|whereas|then|so|hence|thus|that)),? *$")
OWN_CONDITION = regex(r",? *(?:if|for|when|whenever|otherwise)\b")
_GOVERNS = regex(r"\b(of|in|on|by|to|at|over|with|for|from|between|than|times|plus|minus|[a-z]{3,}ing) $")
_GOVERNS_NOUN = regex(
    r"(?<=[a-z□] )(?<!that )(?<!then )(?<!and )(?<!so )(?<!hence )(?<!thus )(of|in|on|to|at|over|from|between|along) "
    r"(?:(?!(?:that|then|and|so|we|if|when|where|since|because) )[a-z-]+ ){0,2}([a-z-]+) $"
)
ASSERTED = regex(
    r"(?: for (?:all|each|every) □)?(?: *\(|[ ,—–-]*(?:which|as|and this|a condition)\b)"
    r"(?:(?!\b(?:not|cannot|never|if|when|only|whether)\b)[^.;:()■□]){0,30}?"
    r"\b(?:holds|follows|true|the case|ensur|guarante|arrang|achiev|enforc|satisfied|met\b|automatic|shown|implied"
    r"|verif|(?:can|may) (?:be )?assum|without loss|w\.?l\.?o\.?g|by (?:re)?scaling)"
)
SAME_CONDITIONS = _opening(
    r"in (?:this|that) case|in particular(?!,? (?:for|if|when))"
    r"|for (?:any |all |every )?(?:such|this|these|the same)|(?:with|under) (?:this|these|that)"
)
LOOKS_BACK = _opening(r"(?:this|these|it|both|the (?:last|above))(?: \w+){0,2} (?:holds?|(?:is|are) (?:valid|true))")
ON_EVENT = regex(r"(?:event|condition\w+ on) (?P<event>□)")
OTHERWISE = _words("otherwise|else")
ENDS_OTHERWISE = regex(r"■,? +otherwise *(?:[.;,]? *$|[.;])")
IN_GENERAL = _words(
    r"^ ?(?:in (?:the )?general|for general|dropping)"
    r"|(?:without|remov\w+|drop|relax\w*|lift\w*) (?:this|that|the) (?:assumption|hypothesis|restriction)"
)
ALL_CASES = _words(r"(?:both|either|all|the two|the three|these) (?:\w+ )?cases?|in (?:any|each) case|either way")
OTHER_CASE = _opening(
    r"(?P<opposite>otherwise|if not(?=,)|(?:in|for) the (?:other|remaining|opposite|complementary) case(?=,))"
    r"|(?:in|for) the (?:other|remaining|second) case|if,? (?:instead|on the other hand|however)|conversely"
    r"|the (?:other|remaining|second) (?:case|direction) (?:is|follows)"
)
PROVISIONAL = _words(r"first|for now|for the moment|temporarily|case")
EXAMPLE = _words(
    r"for (?:example|instance)|in practice|experiments?|by default"
    r"|intuition|warm[- ]?up|illustrat\w+|special case|sanity check"
)
THEN = _opening("then")
THROUGHOUT = _opening(r"here|throughout")
ALTERNATIVES = regex(r"■,? +or (?:else )? *■")
ONE_INDEX = _words(r"for (?:some|at least one)|there (?:exists?|is an?)|□ be such that")
SURELY = _words(
    r"a\.s\.|probability (?:one|1)|deterministically|surely|every outcome|complement|(?:outside|off) \w+ event"
    r"|always(?= (?:have|has|holds?|satisf\w+|true)\b|,? ■)|(?<=■ )always|(?<=■ holds )always"
    r"|on (?:the|this|that) (?:bad|failure|complementary|opposite) event|event (?:fails|does not (?:hold|occur))"
)
ONLY_IN_PART = _words(
    r"(?:for|in|at|on) (?:[\w□■-]+ ){0,3}?"
    r"(?:sufficiently|enough|infinitely|even|odd|large|late|(?<!at )most|almost|but)"
    r"|(?:in|during) (?:the |all |every |each )?(?!the |all |every |each |any )[a-z]+(?<!time) (?:round|phase|step)s?"
    r"|eventually|asymptotically|typically|usually|on average|in expectation|up to (?:an? )?(?:constant|log|lower)\w*"
)
ARBITRARY = regex(r"[□■](?= (?:be|is|are) (?:now |again )?(?:an? )?arbitrary)|arbitrary (?:[a-z]+ ){0,2}[□■]")
FOR_CONTRADICTION = _words(
    r"(?:for|towards?|by|of|seeking|derive|reach) (?:an? )?contradiction|(?:to|on) the contrary"
    r"|(?:suppose|assume) (?:not|otherwise|the (?:contrary|opposite))"
)
CONTRADICTION = _words(r"contradict\w*|absurd|impossible")
INDUCTION = _words(r"induct\w+")
SAME_EVENT = _words(r"event|□ (?:holds|occurs|happens)|(?:^ ?on|under|condition\w* on) □")
NEW_CASE = regex(r" ?case\b")
FIRST_CASE = _opening(r"case \(?[01ia]")
CASE_GIVEN = regex(r" *(?:when |if )?■(?:,? (?:and )?■)* *[.:)]? *$")
INSTEAD = _words(r"now|otherwise|instead|conversely|next|finally|on the other hand")
FURTHER = _words(r"further(?:more)?|also|in addition|additionally|moreover|too|as well")
SIMULTANEOUS = _words(r"simultaneously|uniformly|at once|jointly")
_ALWAYS = r"(?:in|at|for) (?:all|every|each) (?:round|time|step|iteration)s?"
ALWAYS = _words(rf"{_ALWAYS}(?! □)")
ALWAYS_BEFORE = regex(rf"{_ALWAYS} ")

_WITH_PROBABILITY = (
    r"(?:(?:with|(?:on )?an? (?:\w+ )?(?:event|set) (?:of|with|that has)) (?:an? )?(?:failure |error )?"
    r"(?:probability|confidence)(?: of)?|w\.p\.) "
    r"(?:(?:(?P<most>at most|(?:less|smaller) than|no (?:more|greater|larger) than|below)"
    r"|(?P<least>at least|(?:greater|more|larger|higher) than|no (?:less|smaller) than|exceeding|above))"
    r"(?: or equal to)? )?"
)
ODDS = regex(
    rf"(?P<except>(?:except|outside)(?: of| on| for)? )?{_WITH_PROBABILITY}(?P<bound>[□■])(?: or more)?"
    r"|with high probability \((?:at least )?(?P<aside>[□■])\)"
    r"|(?:on|with) an? (?:probability[- ](?P<adjective>□)|(?P<noun>□)[- ]probability) event"
)
OF_FAILURE = regex("failure|error", re.I)
OWN_ODDS = regex(rf"{_WITH_PROBABILITY}[\d\\].*", re.I)

DENIED = regex(
    r"\b(?:not (?:true|the case) that|false that|(?:do|does|need|can) ?not (?:have|imply|give|conclude)(?: that)?) *■"
    r"|\b(?:there (?:is|are|exists?) no|for no|never (?:have|has))\b.*"
    r"|\b(?:except (?:when|if|for|at)|not assume(?: that)?|without assuming(?: that)?) *■"
    r"|\b(?:no longer|(?:authors|works?|papers?|al\.|analyses|they)(?: ref)?(?: \w+ly)?) assume[sd]?\b.*"
    r"|■ *(?:is false|is not true|is violated|is wrong|fails|(?:does|need|may|can) ?not hold)"
)
INTRODUCES = regex(r"(?:,? (?:and )?■)* (?:is|are|denotes?) (?:an?|the|our|some|fixed|given)\b")
RECALLED = _words(r"recall|by (?:our |the )?(?:assumption|hypothesis|construction|choice)")
STARTS = regex(r"\b(?:start|begin|initiali[sz])\w* (?:from|at|with) $")
INFERS = _words(r"then|hence|thus|so|therefore|consequently|we|gives?|yields?|impl\w+|follows|since|because|note")
CONDITIONING = _words(r"condition(?:al|ally|ed|ing) on|given that")
DEPENDS_ON_CHANCE = _words(r"random|stopping|chosen|selected|played|pulled")
PROMISED = _words(r"(?:verif|show|prov|check|justif)\w* (?:this |it )?(?:later|below|shortly)")
EQUALITY = regex(r"\bequality")


def preposition_before(shape: str, at: int) -> str | None:
    """The word that makes a formula part of another subject, as in "every row of the matrix A"."""
    lead = shape[max(at - 60, 0) : at]
    if found := _GOVERNS.search(lead):
        return found[1]
    found = _GOVERNS_NOUN.search(lead)
    return found[1] if found and class_of(found[2]) in ("thing", "derived", "part", "unknown") else None


def is_in_other_script(words: str) -> bool:
    """Whether there are letters that are neither Latin nor Greek."""
    return any("\u0400" <= letter <= "\u1cff" or "\u2e80" <= letter <= "\ud7ff" for letter in words)
