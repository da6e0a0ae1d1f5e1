"""The English that tells what a formula is for. The patterns run over a sentence's shape: ■ a relation, □ none."""

import re


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-])(?:{pattern})(?![\w-])", re.I)


_EVERY = r"(?:all|any|each|every|arbitrary|an? (?:given|fixed|arbitrary))"
_LET_US = r"let(?: us|'s|’s)"
_KINDS = {
    # A formula after these is used, or asserted on the way.
    "reason": r"since|because|as(?= ■)|using|uses?|used|by(?! ■)|from|due to|thanks to|in view of|owing to|recalling|noting"
    r"|observing|(?:combin\w+|compar\w+)(?: \w+){0,2} with|(?:together|along) with|applying|the fact",
    "iff": r"if and only if|iff|(?:is )?equivalent to|exactly when",
    "only_if": r"only (?:if|when)",
    "if": r"if|whenever|when|provided|(?:as|so) long as|assuming|supposing|given that|once|in (?:the )?case"
    r"|under the (?:\w+ )?(?:assumptions?|conditions?|hypothesis|constraint)|on the event|conditional(?:ly)? on"
    r"|conditioned on|subject to",
    "so_that": r"so that",
    "then": r"then|hence|thus|so|therefore|consequently|whence|accordingly|it follows|gives?|giving|yields?|yielding"
    r"|impl(?:y|ies|ying)|shows?|showing|proves?|proving|means|leads? to|ensur(?:es|ing)|guarantees|becomes|note|notice"
    r"|observe|recall|in particular|(?:we|one) (?:\w+ )?(?:get|obtain|see|find|conclude|deduce|know|claim|arrive|derive|bound)s?"
    rf"|{_LET_US}(?! (?:\w+ )?(?:assume|suppose|define|denote|fix|set|consider|take|choose|introduce))",
    "have": r"(?:we|one) (?:\w+ )?(?:have|has)|it holds|there holds|i\.e\.|that is",
    "suppose": r"suppose|assume|(?<=we )require|case \w+ ?[:.(](?= ?■)",
    "define": r"define[ds]?|defining|denote[ds]?|denoting|write|writing|put|introduce|abbreviate",
    "let": rf"(?!{_LET_US})let|fix|(?:(?<=^)|(?<=^ )|(?<=we )|(?<=, )|(?<=now )|(?<=and )|(?<=us ))(?:set|choose|pick|take)|^ ?given",
    "consider": r"consider",
    "where": r"(?<!is )where|here",
    "every": rf"(?:for|over|at|in|and) {_EVERY}|for some|there (?:exists?|is|are)(?= (?:[\w-]+ ){{0,3}}[■□])",
    "for": r"for(?= (?:(?!the )[\w-]+ ){0,3}[■□])|(?:uniformly )?(?:in|over|as)(?= ■)",
    "setting": r"(?:setting|choosing|taking|letting|picking|putting|fixing|selecting|choice(?: of)?)(?= (?:[\w-]+ ){0,3}■)",
    "with": r"(?:with|at|substituting|plugging(?: in)?|inserting|to)(?= (?:(?!the )[\w-]+ ){0,2}■)",
}
CUE = re.compile(
    "|".join(rf"(?<![\w-])(?P<{kind}>{words})(?![\w-])" for kind, words in _KINDS.items()) + "|[■□();]", re.I
)

QUALIFIES = _words(r"with|such that|s\.t\.|satisf(?:y|ies|ying)|where|for which|in which|obey(?:s|ing)?")
AND = _words(r"and|or")
THEN_FOLLOWS = re.compile(r"(?:[ ,■□]|and )*then\b")
NEW_CLAUSE = re.compile(r"(?:;|\b(?:and|but|while|whereas|then|so|hence|thus|that)),? *$")
OWN_CONDITION = re.compile(r",? *(?:if|for|when|whenever|otherwise)\b")
ASSERTED = re.compile(
    r"[ ,(—–-]*(?:which|as|and this|this|a condition (?:that|which)) (?:\w+ly |always |indeed |also )?"
    r"(?:holds|follows|(?:we )?(?:can|may) (?:always )?(?:be )?(?:ensur|guarante|arrang|achiev|assum|enforc|check|verif)"
    r"|(?:is|was) (?:\w+ly |always |indeed )?(?:the case|true|so|guaranteed|ensured|satisfied|met|automatic|shown|implied))"
)
SAME_CONDITIONS = re.compile(
    r" ?(?:in (?:this|that) case|for (?:any |all |every )?(?:such|this|these|the same)|with (?:this|these|that)|under (?:this|these|that))\b",
    re.I,
)
SAME_EVENT = _words("event")
NEW_CASE = re.compile(r" ?Case\b")
INSTEAD = _words(r"now|otherwise|instead|conversely|next|finally|on the other hand")
FURTHER = _words(r"further(?:more)?|also|in addition|additionally|moreover|too|as well")
SIMULTANEOUS = _words(r"simultaneously|uniformly|at once|jointly")

_DIRECTION = r"(?:(?P<most>at most|(?:less|smaller) than|no (?:more|greater|larger) than|below)|at least|(?:greater|more|larger|higher) than|no (?:less|smaller) than|exceeding|above)"
ODDS = re.compile(
    r"(?P<except>(?:except|outside)(?: of| on| for)? )?"
    r"(?:(?:with|(?:on )?an? (?:\w+ )?(?:event|set) (?:of|with|that has)) (?:an? )?(?:probability|confidence)(?: of)?|w\.p\.)"
    rf" (?:{_DIRECTION}(?: or equal to)? )?(?P<bound>[□■])"
    r"|(?:on|with) an? (?:probability[- ](?P<adjective>□)|(?P<noun>□)[- ]probability) event",
    re.I,
)

DENIED = re.compile(
    r"\b(?:not (?:true|the case) that|false that|(?:do|does|need|can) ?not (?:have|imply|give|conclude)(?: that)?) *■|■ *(?:is false|is not true|fails|(?:does|need|may|can) ?not hold)"
)
# Words that limit a claim in a way that is not read: a failure may be the reader's.
HEDGE = _words(
    r"for some|there exists?|there (?:is|are) (?:an?|some)|(?:universal|absolute|numerical|suitable|some|positive) constants?"
    r"|(?:large|small) enough|sufficiently|eventually|asymptotically|in the limit|up to|approximately|roughly|on average"
    r"|in expectation|(?<!of )probability(?! (?:one|1|mass|density|distributions?|vectors?|simplex|measure|space))|w\.h\.p\."
    r"|otherwise|unless|either|or(?= ■)|would|suppose not|contradict\w+|whether|cannot|not(?= ■)|solv(?:e|es|ing)"
    r"|suffices|(?:want|wish|need|like|has|have) to (?:find|ensure|choose|make|satisfy)|in order (?:to|that)|requires?"
    r"|(?:the|an?) (?:\w+ )?(?:event|condition|constraint|case|equation|set|problem)s?(?: that)?(?= *■)|until|e\.g\.|for (?:example|instance)"
)
FOREIGN = re.compile(r"[^\x00-ɏͰ-Ͽ -⯿]")
OF_SOMETHING = re.compile(r"\b(?:of|in|on|by|to|at|over|with|for|from|between|than|times|[a-z]+ing) $", re.I)
