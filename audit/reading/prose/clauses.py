"""Cuts a sentence into clauses, and finds those that are not accounted for.

A clause is accounted for if all its words are routine and stand where routine words do. Any other either *governs*
the claims of its sentence, as a condition or a hedge would, or only *informs*, as a reason or a statement does.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from audit.reading.patterns import regex
from audit.reading.prose import cues
from audit.reading.prose.limits import HEDGING, NARROWING, TREATING, TUNING, any_is
from audit.reading.prose.steps import Clause, Reading
from audit.reading.prose.tagging import Tagged, pattern, retagged
from audit.reading.prose.vocabulary import AGENTS, PARAMETERS, RANGE_WORDS

_LEAD = "[also so and namely]*"
_LISTED = "symbol (,? and? symbol)*"
_CLAUSE = (
    f"[,;:()] | {_LEAD} [^,;:()]? ("
    "(?<=[symbol premise]) (, | ,? and) (?=symbol) | (?<=[the unknown convex]) and (?=[the unknown convex])"
    "| (?<=[by if]) [by we] | (?<=[let suppose if]) that we | [^,;:() so and namely by which we if let suppose])*"
)
_REASON = f"{_LEAD} [by which]"
# "… be the loss suffered in round t", which only says what a symbol is for.
_ROLE = "is? the* thing+ participle? ([of in] the* [thing fact]+ symbol?)* ([of in]? premise | (?![^,;: and so ()]))"
# A phrase after a hypothesis that is no range, unlike "for all t".
_TRAILS = (
    "premise [also gives]* in (?!the* [thing derived]* [symbol premise] (?![thing derived part])"
    "| the+ [thing fact]+ (?![thing fact in that participle unknown]) | [gives verb])"
)
_ODD = "|".join(
    (
        "[unknown convex condition not would some strict extends]",
        _TRAILS,
        # It says what something is, has or does.
        "(?<![symbol premise]) is (?![also the]* ([claim premise participle done that] | gives claim | $))",
        f"(?<=[symbol premise]) is (?!also* ([claim premise that] | $) | {_ROLE})",
        f"derived symbol | symbol [of in] the* symbol | symbol (?=[the derived part number]) (?!{_ROLE})",
        "(?<=[thing derived symbol]) also* [gives verb] (?![^claim premise]* [claim premise] | also* $ | the* fact)",
        "^ [also so]* in the* thing+ of (?!the* thing) | (?<![by fact of in the]) (?<!^) number",
        # A relation stands as a noun.
        "(?<![gives verb participle]) [thing derived of in] claim | claim [is thing derived verb]",
        "claim gives (?![also that by of in symbol claim premise] | the* fact | $)",
    )
)
# What must follow a cue, if it was understood.
_SUPPOSED = "[^claim]* premise | the* [condition fact]? gives? :$"
_BROUGHT_IN = {
    "suppose": _SUPPOSED,
    "if": f"{_SUPPOSED} | claim",
    "let": f"[^claim]* premise | also* the* ([part fact] (?!in symbol) | (thing* {_LISTED})? {_ROLE}"
    f"| thing* {_LISTED} ([,;: and so] | $))",
}
_ADJUNCT = (
    f"{_LEAD} ([of in if let suppose would some] | not (?!the* thing [is gives verb unknown thing] .))"
    "| [also so]* [unknown convex] (?![unknown convex]* symbol | .* [is gives verb])"
)
_PHRASE = "(?![and which by so we namely] | the* [thing symbol]) [^claim premise is gives verb let suppose]* $"
_SUBJECT = (  # "note that the regret in round T is"
    f"{_LEAD} (we? also* gives that)? ([^we in if] | (?<=[thing derived part fact]) in (?=the* [thing derived part fact"
    " symbol]))*? [gives participle is] (?=[^gives participle is]* $)"
)
_PREDICATES = (
    f"(?<![of in]) {_LISTED} [also not]* [is gives verb unknown] | we also* unknown (symbol | the+ thing) "
    f"| unknown condition"
    "| ^ [also so and by suppose that let]* the* [unknown thing]* thing also* ([is gives verb] | unknown (?!thing))"
)
_ABOUT_DATA = "[also so and by we gives that]* [the not unknown]* thing+ (?=also* [is gives verb unknown not])"
# "In the frumious regime", unlike "in the frumious lemma".
_SETTING = (
    "in the* (thing* symbol [unknown convex not] | [unknown convex number condition some not] [unknown convex thing]*+"
    " (?![derived part fact]) | [thing derived]+ (of (?!the* [thing part fact]) | [unknown number]+ $))"
)
# A clause that governs a claim, and has the form of a condition or a hedge.
_FRAMES = (
    f"^ {_LEAD} ([if let suppose not] | {_SETTING} | of the* [unknown thing symbol not] (?![unknown the]* fact)"
    " | unknown $) | [would some condition] | not [^;]* claim | thing unknown+ symbol"
    " | unknown [also that in of is we]* claim | is in gives that? claim"  # unfamiliar words bring the claim in
)
# Those of them that owe nothing to an unfamiliar verb.
_FIRM_FRAMES = (
    f"^ {_LEAD} ([if let suppose] | (of the*)? not | {_SETTING}) | [would some] | not [^;]* claim"
    f"| thing unknown+ symbol | ^ (?!{_LEAD} by | .* gives the* condition of symbol) .* condition"
    "| claim .* [in if not]"
)
# "By the optimality of x", "which is not always true".
_APPEALS = "condition | ^ not | ^ which .* not | ^ by (?!part) .* would | by the* [unknown convex]+ of the* symbol"
# A sentence about "the coin" or "the increments", unlike one about "the logarithm", "the proof" or "us".
_STATES = f"{_LEAD} by? the+ (?![unknown convex]{{0,2}} [part fact]) [unknown convex thing derived] [^claim]"
_DEFINITE = regex(r"(?:(?!(?:by|from|via|an?) )\w+ ){0,2}(?:the|these|both|all|each|its|their|our) ")
_NAMES_ROLE = "symbol is the+ [thing derived] (?!.* of the* symbol) | is the+ unknown* fact $"
_ABOUT_THE_TEXT = (
    "[also so and namely by not]* (([which that] | the+) also* [is gives] | the* [part fact]"
    "| we [also the]* [gives verb fact would])"
)
_LEANS_ON = regex(r"\b(?:hold|us[ei]|valid|true|applies|work|rel[iy]|need|requir|only|them)")
_OPERATION = regex(r"(?:and |by )?(?!us|apply|invok|recall|not|observ|exploit|leverag|employ)[a-z]+ing\b")
_CONSIDERS = regex(r" *(?:(?:we|let us|now) )*consider")
_ASSUMES_NOTHING = regex(
    r"(?:and |but )?(?:(?:we )?(?:assume )?nothing (?:else|more|further|about)|(?:we )?make no (?:\w+ )?assumption)"
    r"(?!.*\b(?:than|beyond|except|apart|besides|but|save)\b)"
)
_QUALIFIED = "[not would if claim premise]"
_WIDENS = regex(
    r"\b(?:without(?! loss)|even|regardless|irrespective|whether or not|no matter|whatever|plays no role|not needed"
    r"|unnecessary|superfluous)\b"
)


def unaccounted(reading: Reading) -> list[Clause]:
    if reading.sentence.is_heading:
        return []
    tagged = Tagged(reading)
    parts = (_Part(tagged, found) for found in pattern(_CLAUSE).finditer(tagged.classes) if found[0] not in ",;:()")
    return [clause for part in parts if part.is_odd() and (clause := part.as_clause())]


def _opens(classes: str, text: str) -> bool:
    return pattern(text).match(classes) is not None


def _has(classes: str, text: str) -> bool:
    return pattern(text).search(classes) is not None


class _Part:
    """The classes of one clause, and of the words before and after it."""

    def __init__(self, tagged: Tagged, found: re.Match[str]) -> None:
        first, last = found.span()
        self.tagged, self.words = tagged, tagged.words[first:last]
        self.before, self.own, self.after = tagged.classes[:first], found[0], tagged.classes[last:]

    def is_odd(self) -> bool:
        own = self.own
        if self._is_restrictive():
            return True
        if cue := pattern("[let suppose if]").search(own):
            expected = next(text for name, text in _BROUGHT_IN.items() if _opens(cue[0], name))
            if not _opens(own[cue.end() :] + self.after, expected):
                return True
        if _has(own, "some") and _has(self.before + own, "[let suppose] [^claim]* $") and not _has(self.after, "claim"):
            own = retagged(own, "some", "the")  # "for some G > 0" only brings in a symbol
        if _opens(own, f"{_LEAD} by"):  # "adding 1 to A"
            own = retagged(own, "[thing derived of in] (?=claim) | number | (?<=symbol) [of in]", "the")
        elif _opens(own, f"{_LEAD} [which in]"):  # "in every round A"
            own = retagged(own, "thing (?=claim)", "the")
        return _has(own, _ODD)

    def _is_restrictive(self) -> bool:
        """As in "on the rounds where we explore"."""
        return _opens(self.own, "which [^claim premise]* $") and _has(self.before, "in the* thing+ symbol? $")

    def as_clause(self) -> Clause | None:
        """None if it is harmless after all, or a context line has settled its relation."""
        start, end = self.words[0].start(), self.words[-1].end()
        own, text = self.own, self.text
        steps = [step for at, step in self.tagged.steps.items() if start <= at < end]
        can_govern = _has(self.tagged.classes, "[claim premise] | :$") or "following" in self.tagged.shape
        governs, weakens = can_govern and self._governs(), self._weakened()
        gives_value = any(step.defines for step in steps) and not _has(own, "[symbol claim not would some if]")
        if weakens is not None and weakens in self.tagged.steps and self.tagged.steps[weakens].only_introduces:
            weakens = None
        is_spelt_out = _opens(self.after, "[,(]* namely ,? [^claim ,;]* premise")
        is_void = is_spelt_out or _ASSUMES_NOTHING.match(text)
        is_harmless = gives_value or is_void or (not governs and self._is_harmless())
        if (is_harmless and weakens is None) or any(step.is_vouched_for for step in steps):
            return None
        is_range = not RANGE_WORDS.isdisjoint(self.lemmas) or _has(own, "is in symbol")
        sets_scene = governs and (self.narrows or _opens(own, _LEAD + _SETTING) or self._is_restrictive())
        lasts = self._describes() or (sets_scene and not _has(own, "claim"))
        return Clause(
            start,
            end,
            subjects=[*self._antecedent(), *(self.words[index].start() for index in self._subjects())],
            governs=governs,
            weakens=weakens,
            assumes=self._assumes(),
            has_claim=_has(own, "claim"),
            predicates=self.predicates,
            is_pointed=lasts or sets_scene or self._is_pointed(governs),
            is_firm=self._is_restrictive() or self._is_firm(governs),
            lasts=lasts,
            is_about_data=self.predicates_thing,
            names_trait=(self.predicates or self.states) and not is_range,
            names_parameter=self.names_parameter,
            widens=bool(_WIDENS.search(text)),
            adds=_has(own, "extends") or (_has(own, "strict") and not _has(own + self.after, _QUALIFIED)),
            is_about_functions=_has(own, "convex")
            and not (self.narrows or _has(own, "[unknown condition not would some derived]")),
        )

    @cached_property
    def text(self) -> str:
        return self.tagged.shape[self.words[0].start() : self.words[-1].end()]

    @cached_property
    def lemmas(self) -> list[str]:
        found = [word[0].split()[-1] for word in self.words]
        is_tuned = any(
            step.defines and step.role != "claim" and not step.indices for step in self.tagged.steps.values()
        )
        is_explained = is_tuned and not _has(self.own, "symbol")
        return ["" if is_explained and any_is([word], TUNING) else word for word in found]

    @cached_property
    def narrows(self) -> bool:
        return any_is(self.lemmas, NARROWING)

    @cached_property
    def predicates(self) -> bool:
        """Whether it says what a symbol or a kind of thing is like, or names a condition."""
        found = pattern(_PREDICATES).search(self.own)
        return found is not None and not any(word[0].removesuffix("s") in AGENTS for word in self.words[: found.end()])

    @cached_property
    def predicates_thing(self) -> bool:
        """Whether something given, and unnamed, is the subject of its verb: "no gradient is …", "rewards help"."""
        is_of_all = not {"are", "each", "every"}.isdisjoint(self.lemmas)  # "all the summands are positive"
        own = retagged(self.own, "[derived part]" if is_of_all else "derived", "thing") if self.narrows else self.own
        found = pattern(_ABOUT_DATA).match(own)
        return found is not None and self.lemmas[found.end() - 1].removesuffix("s") not in AGENTS

    @cached_property
    def states(self) -> bool:
        return bool(_DEFINITE.match(self.text)) and _opens(self.own, _STATES)

    @cached_property
    def names_parameter(self) -> bool:
        if self.predicates:
            return not PARAMETERS.isdisjoint(self.lemmas[:4])
        return self.lemmas[-1] in PARAMETERS and _has(self.own, "the+ unknown thing* $")

    def _describes(self) -> bool:
        """Whether it says more of something given than what that is for."""
        is_predicate = self.predicates and not _has(self.own, _NAMES_ROLE)
        return self.names_parameter or is_predicate or (self.narrows and _has(self.own, "[thing symbol we]"))

    def _is_pointed(self, governs: bool) -> bool:
        """Whether it is a condition, a hedge or an appeal to one, by its form or by one of its words."""
        own = self.own
        if self.states or any_is(self.lemmas, HEDGING):
            return True
        if governs:
            return _has(own, _FRAMES) or _has(own[len(pattern("claim").split(own)[0]) :], _ODD)
        return _has(own, _APPEALS) or (self.narrows and not _opens(own, f"{_LEAD} by? the* part"))

    def _is_firm(self, governs: bool) -> bool:
        """Whether it is a condition or a hedge by more than unfamiliar words, or recalls what the given is like."""
        own = self.own
        is_treated = any_is(self.lemmas, TREATING) and (_has(own, "[thing we]") or not _has(own, "derived"))
        if self.names_parameter or is_treated or (governs and _has(own, _FIRM_FRAMES)):
            return True
        if any_is((word for word in self.lemmas if word != "solving"), HEDGING):
            return True
        if not _has(own, "[thing symbol]"):  # "by orthogonality", unlike "the larger root"
            is_trait = any_is((word for word in self.lemmas if not word.endswith(("er", "est"))), NARROWING)
            is_of_part = _has(own, "[part fact derived]") or (_opens(own, "which") and _has(self.before, "part ,? $"))
            is_of_part |= not {"it", "they", "them"}.isdisjoint(self.lemmas)  # the words that they stand for will tell
            return _opens(own, f"{_LEAD} by .* condition") or (is_trait and not is_of_part)
        is_measured = self.narrows or not RANGE_WORDS.isdisjoint(self.lemmas) or _has(own, "[condition convex number]")
        return is_measured or (self.predicates and _has(own, "[thing symbol] also* is"))

    def _is_harmless(self) -> bool:
        """Whether a hypothesis spells it out, or it speaks of the argument and not of what that is about."""
        own, text = self.own, self.text
        if _opens(self.after, "[,(]* : ,? [^claim ,;]* premise"):
            return True
        if _opens(own, f"{_LEAD} the* condition is also* the $"):  # "the other case is similar"
            return True
        is_operation = _OPERATION.match(text) and _opens(own, _REASON) and not _has(own, "[thing symbol would]")
        if not (is_operation or _opens(own, _ABOUT_THE_TEXT)) or _has(own, "[premise condition convex strict extends]"):
            return False
        may_lean = _LEANS_ON.search(text) and (_has(own, "[thing symbol]") or not _has(own, "[we by]"))
        return not (self.narrows or may_lean or _has(own, "symbol [also is gives unknown]"))

    def _governs(self) -> bool:
        own, after = self.own, self.after
        if self._is_restrictive():
            return True
        if _has(own, "claim"):
            return self._governs_its_own()
        if _opens(after, ": [^; so]* claim | :$") or (not after and "following" in self.tagged.shape):  # it announces
            frames = f"^ {_LEAD} [of in if] | [would some condition] | we also* [unknown not] | is not"
            return not _opens(own, _REASON) and _has(own, f"{frames} | ^ [also so]* the+ is also* unknown")
        if _opens(after, "[^claim we]* [so ;]") or self.before.endswith("("):  # it stands by itself
            denies = "[not would] (?!the* [thing derived part fact unknown]+ [is gives verb unknown])"
            return _opens(own, f"{_LEAD} ([if in] | {denies})")
        if _WIDENS.match(self.words[0][0]) and not _opens(own, "not"):  # "regardless of" limits nothing
            return False
        return _has(own, "some") or _opens(own, _ADJUNCT) or (_has(own, "would") and not _opens(own, _REASON))

    def _governs_its_own(self) -> bool:
        """In the clause of a claim, only a reason or the subject of "gives" may have other words."""
        own = self.own
        opening, rest = pattern("(?=claim)").split(own, 1)
        if _has(own, "[not would some]") or _has(rest, _ODD):
            return True
        if _opens(opening, _REASON):
            return False
        if subject := pattern(_SUBJECT).match(opening):
            return _has(subject[0], "condition also* is") or bool(pattern(_ODD).search(own, subject.end()))
        return not _has(opening, "[of in] $") or _opens(opening, _ADJUNCT) or _has(opening, "we")

    def _weakened(self) -> int | None:
        """Where a premise stands that is followed by an adverb or a phrase, or that is only reported or denied."""
        before, own = self.before, self.own
        limits = "in [^claim premise is of]* [unknown condition not] | of? [the unknown some]* not | unknown"
        if phrase := pattern(f"{_TRAILS} | premise [also gives]* ({limits})").search(own):
            return self._place(len(before) + phrase.start())
        last = pattern("premise [,(]* $").search(before)
        is_phrase = _opens(own, f"also* ({_PHRASE} | if [^claim premise]* $)") and not _opens(own, "of [^not]* $")
        is_item = before.endswith(",") and _opens(
            own, "[also the unknown convex fact]* thing [^in not if would some]* $"
        )
        is_phrase &= not (is_item and (_has(own, "thing $") or _opens(self.after, ",? and")))  # of a list of givens
        if last and is_phrase and (_has(own, "not") or not _opens(self.after, ",? [^so]* claim")):
            return self._place(last.start())
        is_reported = _has(own, "[unknown condition not would]") and _opens(self.after, "we? also* suppose")
        is_limited = cues.ONLY_IN_PART.search(self.text.partition("■")[0]) and _has(
            before + own + self.after, "[let suppose] [^claim]* (premise | :$)"
        )
        if is_limited and not _has(before, "premise [,(]* $") and _opens(own + self.after, "[^claim]* (premise | :$)"):
            is_reported = True
        if is_reported or _opens(own, "[^claim premise]* [let suppose if] [^claim premise]* [not would] [^symbol]*? "
                                 "(premise | $)"):  # fmt: skip
            following = pattern("[claim premise] | $").search(own + self.after)
            return following and self._place(len(before) + following.start())
        return None

    def _place(self, index: int) -> int:
        words = self.tagged.words
        return words[index].start() if index < len(words) else len(self.tagged.shape)

    def _antecedent(self) -> list[int]:
        """The formula to which "whose" or "which" refers."""
        found = pattern("[symbol premise] [,(]? $").search(self.before) if self.text.startswith("wh") else None
        return [self._place(found.start())] if found and self.lemmas[0] in ("whose", "which") else []

    def _subjects(self) -> Iterator[int]:
        """The formulas that it may be about: the first, unless a noun's verb comes before it, and any it describes."""
        unnamed = "(?![^symbol premise claim we]* [thing derived part fact unknown] also* [is gives verb])"
        first = f"{unnamed} [^symbol premise claim]* ([symbol premise claim] (,? and? symbol)*)"
        if found := pattern(first).match(self.own):
            yield from (at for at in range(*found.span(1)) if _opens(self.own[at], "[symbol premise claim]"))
        yield from (x.start() for x in pattern("(?<=[of that]) symbol also* [unknown is]").finditer(self.own))

    def _assumes(self) -> str:
        """The cue that it stands under. "Consider" only sets a scene."""
        upto = self.before + pattern("claim").split(self.own)[0]
        if _CONSIDERS.match(self.tagged.shape):
            return ""
        if _has(upto, "suppose [^claim so ;]* $"):
            return "suppose"
        return "let" if _has(upto, "let [^claim so ;]* $") and _has(self.own, "[symbol premise] | thing is") else ""
