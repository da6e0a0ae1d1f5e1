"""The words of routine mathematical argument, by what they do in a sentence. Any other word may mean anything.

To leave a word out costs a question; to put one in wrongly may cost a false alarm.
"""

from __future__ import annotations

from functools import lru_cache

_WORDS = {
    # Determiners, and adjectives that single out nothing of mathematical consequence.
    "the": """a an the this these those its their our his her both all any each every another other two three four first
    second third fourth last final next previous preceding earlier former latter above below following remaining
    resulting corresponding respective left right hand upper lower inner outer middle main key basic simple elementary
    standard classical usual well known familiar useful important crucial general direct straightforward easy short
    quick little similar analogous further more new whole entire total overall cumulative instantaneous current initial
    special single arbitrary fixed given unknown real natural euclidean cross per particular desired claimed stated own
    careful explicit exact closed technical auxiliary immediate trivial obvious crude sharp refined slight slightly
    central fundamental core harmonic geometric binomial algebraic extra additional many several few various leftmost
    rightmost subsequent preliminary intermediate individual consecutive successive required aforementioned handy""",
    "also": """also again now finally moreover furthermore similarly likewise analogously indeed clearly obviously
    trivially immediately directly simply easily readily just exactly precisely always already repeatedly recursively
    inductively iteratively respectively successively termwise explicitly equivalently altogether together lastly
    actually specifically concretely formally additionally however nevertheless meanwhile can will shall do does back
    out up down twice too here simultaneously uniformly jointly crucially conversely importantly notably necessarily
    separately deterministically surely still everywhere globally pointwise besides yet alternatively symmetrically
    interestingly fortunately luckily remarkably subsequently afterwards later briefly carefully quickly quantitatively
    qualitatively happily amazingly surprisingly famously explicitly algebraically taken straightforwardly componentwise
    elementwise henceforth forward apart around""",
    # What a problem is given. To call a symbol one of these says nothing of its value.
    "thing": """number scalar vector matrix matrices function sequence point element value variable parameter index
    indices size rate stepsize learning dimension horizon time round iteration episode epoch trial arm action expert run
    learner player agent adversary environment algorithm method procedure problem loss reward cost noise gradient
    feature context label sample data input output coordinate entry component comparator competitor regularization
    regularisation regularizer regulariser confidence level accuracy tolerance discount threshold mean state pair
    coefficient direction descent online bandit penalty strength margin measurement example budget temperature
    multiplier policy prediction target payoff oracle""",
    # What is worked out from those. To call a symbol one of these may be to define it.
    "derived": """regret error gap risk estimator iterate update weight potential variance deviation distance length
    average increment bias objective progress drift width radius""",
    # Parts of a formula.
    "part": """term side sum summand product factor fraction numerator denominator integral integrand expression
    quantity square root logarithm log exponential exponent power series bracket parenthesis parentheses rhs lhs
    expectation contribution everything remainder part piece norm trace determinant derivative maximum minimum supremum
    infimum polynomial quadratic limit tail inverse transpose reciprocal ratio difference""",
    # Facts, and parts of the text.
    "fact": """inequality inequalities bound identity equality equation fact lemma theorem proposition corollary claim
    result statement conclusion formula rule relation recursion recurrence definition display line step chain proof
    argument analysis derivation calculation computation algebra calculus arithmetic manipulation rearrangement
    substitution simplification expansion decomposition comparison induction application combination consequence trick
    technique idea bit reason approach strategy way manner form version section appendix chapter paper remark eq eqn thm
    ineq ref triangle union tower linearity summation integration differentiation end contradiction cauchy schwarz
    jensen young holder hölder minkowski markov chebyshev hoeffding bernstein chernoff azuma taylor pinsker fubini ville
    am gm qed law principle property properties test estimate estimates observation tool ingredient task difficulty
    guarantee item assertion formulas formulae stirling bernoulli weyl gronwall grönwall abel fenchel bregman pythagoras
    work effort price help words purposes reference situation care thought moment glance sherman morrison woodbury
    riemann cramér doob mcdiarmid tonelli""",
    # Verbs that assert what follows them.
    "gives": """have has had get got obtain give gave yield imply show shown prove proven establish see seen find found
    conclude deduce derive infer arrive follow hold satisfy obey note notice observe recall know verify check confirm
    lead become reduce simplify equal say read provide produce use apply invoke compute write rewrite written rewritten
    recover reach achieve attain enjoy ensures guarantees entail means happen occur demonstrate assert certify leave
    furnish tell reveal learn led discover deliver convince boil amount realise realize inherit lose lost gain pay
    emerge""",
    # Steps of an argument, and of a protocol. None changes what is assumed.
    "verb": """expand rearrange add subtract multiply divide combine substitute telescope complete finish cancel collect
    group regroup split decompose separate unroll unfold integrate differentiate exponentiate raise compare replace move
    bring drop discard control handle treat analyse analyze study examine track turn proceed begin start continue return
    remain repeat argue calculate express extend exchange swap interchange pull present describe explain summarise
    summarize record develop suffer incur receive play select generate predict measure query relate put factorise
    factorize leverage exploit employ appeal resort mimic adapt generalise generalize reuse revisit rephrase restate
    reformulate convert transform reindex rename merge aggregate accumulate absorb isolate identify recognise recognize
    eliminate majorise majorize evaluate convert connect link look focus deal tackle address discuss illustrate
    highlight emphasise emphasize mention stress help allow enable come go carry perform conduct flip invert rest
    consist involve contain appear arise close pass cite quote insert specialise specialize instantiate plug collapse
    translate hinge""",
    # Other participles are known by their endings.
    "participle": "chosen drawn made",
    "is": "is are be been being was were denote denotes represent represents",
    "done": "done clear true valid correct ready routine",
    "in": "in on over to for at into onto across against along inside",
    # Unlike "in" and "for", these only add to a hypothesis.
    "of": "of with about",
    # These open a reason, and so does the gerund of a verb.
    "by": "by since because as from via through due thanks owing according upon cf taking",
    "which": "which where whose",
    "so": "then hence thus so therefore consequently whence accordingly thereby",
    "and": "and but while whereas",
    "we": "we us i it them they me you herself himself yourself oneself",
    "that": "that",
    # The next three bring in a symbol or a premise, and count as understood only if one was found after them.
    "let": """let fix consider take choose pick set define defined introduce setting choosing letting fixing picking
    defining denoting considering""",
    "suppose": "suppose supposing assume assumed assumes assuming throughout wlog convention",
    "if": "if when whenever provided once iff",
    # The rest are never understood. They are listed for how far they reach.
    "some": "some exist exists there constant constants",
    # Properties of functions, which tell nothing of a claim that has no unknown function.
    "convex": """convex convexity concave concavity smooth smoothness monotone monotonic monotonicity lipschitz
    lipschitzness continuous continuity differentiable subadditive subadditivity increasing decreasing nondecreasing
    nonincreasing submultiplicative""",
    # Names for a relation that need not be true.
    "condition": """assumption hypothesis hypotheses condition premise proviso constraint requirement event case goal
    aim criterion possibility""",
    # These deny or limit, even where an unknown word would only inform.
    "not": """not no never nor neither none without unless except until only or either otherwise enough sufficiently
    most almost often sometimes usually typically eventually approximately roughly asymptotically probability outside
    after before beyond within under near even""",
    # These do so to all that their clause introduces, too.
    "would": """cannot whether would could might may should must need needs require requires want wish hope try suffices
    false wrong incorrect fail fails heuristic informal naive rough approximate asserted""",
}
CLASS_OF = {word: name for name, words in _WORDS.items() for word in words.split()}
# Phrases that act as one word of a class.
PHRASES = {
    "also": r"in (?:particular|fact|addition|turn|total|summary|other words|general|any case|what follows"
    r"|(?:this|that) (?:case|way)|(?:both|all|either) cases?)"
    r"|on (?:the (?:one|other) hand|(?:this|that|the same|the above|(?:the|this|that) good) event)"
    r"|as (?:desired|claimed|required|well|before|above|usual|follows|needed|promised|expected)|almost surely|a\.s\."
    r"|at (?:once|the (?:start|beginning|end)(?! *[.;])|least(?= (?:for|if|when) ■))"
    r"|once (?:again|more)|of course|so far"
    r"|for (?:the sake of \w+|instance|example|brevity|short|convenience|completeness|later use"
    r"|(?:an? )?contradiction)|to (?:this end|the contrary)"
    r"|may(?<=we may)(?= (?:now )?(?:assume|suppose|take|write|apply|use|conclude|bound))|instead(?<=if instead)"
    r"|w(?:ithout loss of generality|\.?l\.?o\.?g\.?)(?=[^■]{0,25}■)|with (?:equality|probability (?:one|1))"
    r"|there is nothing to (?:prove|show)|throughout(?=,? ■)|term by term|by parts|et al"
    r"|at this (?:point|stage)|for free|all in all|(?:in|at) hand|even so|even(?= an? )"
    r"|or(?<=\(or)|on both sides|right away|over and over|almost(?= everything)|no matter how \w+"
    r"|only(?= (?:the|depends?|serves?|(?:in|de)creases?|makes?|helps?)\b(?! (?:\w+ )?(?:case|if|when|for)))"
    r"|pathwise|ahead of time|in advance|beforehand|in the worst case(?=,? (?:when|if) ■)|conditionally(?= □-)",
    "not": r"(?:apart|aside) from|other than|from(?<=■ from)(?= (?:\w+ ){0,2}(?:round|time|step|iteration|index))"
    r"|(?:each|every|the first) time(?= (?:that )?■)|all but|at least one of|one of|from some|can happen|on average"
    r"|(?<=□ )(?:\w+ ){0,2}(?:above|below)(?= □)|in expectation|up to(?! time| round| step)"
    r"|in the limit|half[- ](?:line|plane|space)",
    "unknown": r"(?:first|last|final|initial|next|previous) (?:round|iteration|epoch|episode|time)s?|at (?:most|least)"
    r"|points? (?:in )?the same (?:way|direction)|no (?:more|less|further|larger|smaller|greater)",
    # These claim more than the relation before them.
    "strict": r"(?:is|are) (?:\w+ )?(?:strict|(?:an )?equalit(?:y|ies))|with strict|is never tight|sides are equal"
    r"|vice versa|and conversely(?= *[.;])"
    r"|(?:converse|reverse(?: inequality)?) (?:also )?(?:holds|is (?:also )?true)"
    r"|equality(?<!\w equality) (?:\w+ )?holds",
    # These claim it for more cases, which no formula states.
    "extends": r"(?:the same(?: \w+)? (?:holds|is true|goes)|(?:remains|stays) (?:true|valid)|continues to hold"
    r"|still holds|this is so)(?= (?:for|when|if|of|with|in|without)\b[^■:]*(?:■\W*)?$)"
    r"|(?:(?:leads? to|gives?|yields?) the same|satisf(?:y|ies) (?:this|the same)|the same(?= \w+ (?:follows|applies)))"
    r" (?:bound|inequality|estimate|identity)(?=[^■:]*(?:(?:for|if|when) ■\W*)?$)"
    r"|(?:is equally (?:valid|true)|never fails|(?:extends this|this extends) to)(?=[^■:]*$)"
    r"|this holds (?:with probability (?:one|1)|almost surely)(?=\W*$)",
    "condition": r"(?:stopping|selection|termination) rule"
    r"|(?:definition|values?)(?= of □|,| ■| we)|construction|base case",
    "gives": r"is bounded as follows|take advantage of|make use of"
    r"|is (?:easy|not hard|not difficult|straightforward|simple) to|turns out"
    r"|remains to (?:show|prove|check|verify)|suffices to (?:observe|note|notice|recall|apply|use)|there holds"
    r"|need(?= the following (?:[\w-]+ ){0,2}(?:estimate|lemma|fact|inequality|identity|result))"
    r"|(?:lets|leaves|takes?) us(?: with)?"
    r"|(?:allows|enables) us to|end up with|are left with|results in|given by(?= ■)|equivalent to(?= ■)"
    r"|bounded(?: above| below)? (?:by|as)(?= ■| foll|:)",
    "we": r"the reader|let(?: us|'s|’s)|one(?= (?:can|has|gets|obtains|finds|sees|checks|verifies|shows|concludes"
    r"|easily))",
    "by": r"in (?:view of|light of|order(?= to))|(?:in|with) the (?:setting|notation) of"
    r"|under(?= (?:the |these |our )?(?:\w+ )?(?:assumption|hypothes|condition|ref))"
    r"|after some|before(?= \w+ing\b)|after(?= \w+ing\b| (?:a little|a bit|a few|simple) )"
    r"|to(?= (?:\w+ly )?(?:bound|see|prove|show|control|handle|get|obtain)|(?<![^ ]to) \w+ (?:this|these)\b)"
    r"|(?:^|(?<=^ ))to(?= (?!(?:the|an?|some|each|every|all|any|within|\w+ order|\w+ing)\b)[a-z])"
    r"|when(?= we (?:sum|add|combine|expand|multiply|substitute|plug))",
    "in": r"being(?= an? )|with respect to|w\.r\.t\.|in (?:terms|place) of|instead of|up to"
    r"|after(?= □ (?:steps|rounds|iterations|updates|episodes|epochs))",
    "of": r"such that|s\.t\.|(?<!, )(?:for|in) which(?= ■)",
    "which": r"(?<=, )(?:for|in|from) which(?= ■| we)",
    "if": r"(?:as|so) (?:long|soon) as|given that|(?:if and )?only (?:if|when)|subject to|(?:assuming|supposing)(?= ■)"
    r"|in (?:the )?case(?: where| when| that)?(?= ■)|on the event(?= (?:that )?■)|under the \w+(?= (?:that )?■)",
    "suppose": r"without loss of generality",
    "would": r"(?:higher|lower)[- ]order|open (?:problem|question)",
    "is": r"stands? for",
    "so": r"so that(?= +■)",
    "let": r"suppose (?:that )?we (?:have(?: collected)?|are given|observe)(?= (?:\w+ ){0,3}□)|denote by|write(?= □)"
    r"|put(?= ■)",
    "the": r"(?:non-?(?:negative|positive)|positive|negative|squared)(?= (?:\w+ )?(?:term|factor|distance|norm)s?\b)",
    "thing": r"linear bandit|inner product|(?:step|batch)[- ]sizes?|steps(?<=of steps)|discount factor"
    r"|(?:the|a|confidence|action|decision) sets?|(?:time )?steps?(?= □)"
    r"|(?:one|each|every|any|best|returned|□) hypothes[ei]s|hypothesis(?= class| space)",
    "fact": r"inductive step|propert(?:y|ies)(?= of the)|case(?= \d)",
    # These spell out the words before them.
    "namely": r"i\.e\.|that is(?=,| ■)|namely|in the sense that|meaning(?: that)?",
}
CLASSES = (*dict.fromkeys([*_WORDS, *PHRASES]),)
# Those who act. What they do is the business of `define` lines, unlike what the losses or the features are like.
AGENTS = frozenset(
    "learner player agent algorithm method procedure round iteration time expert problem descent".split()  # noqa: SIM905
)
# Things that are one number, of which nothing is known for knowing something of a sequence.
PARAMETERS = frozenset("size rate horizon dimension parameter threshold level accuracy tuning".split())  # noqa: SIM905
# Words that a declared range may have put in symbols.
RANGE_WORDS = frozenset(
    """bounded boundedness lie lies unit interval ball between range most least exceed exceeds nonnegative negative
    positive nonnegativity positivity zero""".split()  # noqa: SIM905
)
_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("d", ""), ("ied", "y"), ("ing", ""), ("ing", "e"))
_VERBS = ("gives", "verb", "part", "fact")  # one sums, and one bounds
_STATES = ("bounded", "squared", "rooted", "separated", "controlled", "reduced", "decomposed")


@lru_cache(maxsize=4096)
def class_of(word: str) -> str:
    """Of a word in lower case."""
    if word in CLASS_OF:
        return CLASS_OF[word]
    if (owner := word.replace("’", "'").partition("'")[0]) != word:
        return "would" if word.endswith("t") else CLASS_OF.get(owner, "fact")  # "doesn't", "we'll", "Ville's"
    for ending, restored in (pair for pair in _ENDINGS if word.endswith(pair[0])):
        stem = word.removesuffix(ending) + restored
        name = CLASS_OF.get(stem) or CLASS_OF.get(stem[:-1] if stem[-2:-1] == stem[-1:] else "", "")
        if ending.endswith("s") and name in (*_VERBS, "thing", "derived", "condition"):
            return name
        if name in _VERBS and word not in _STATES:
            return "by" if ending == "ing" else "participle"
    return "unknown"
