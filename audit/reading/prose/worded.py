"""Relations that are made half in words: "X gives Y", "this is O(n)", "x is positive", "with probability p"."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from audit.reading.formulas import Link, Node, mentioned, parse
from audit.reading.prose import cues
from audit.reading.prose.steps import Odds, Reading, Step, Written, bare_name, reaching

_ADVERB = r"(?:(?:also|then|thus|hence|therefore|always|again|just|now|still|indeed|clearly|simply|exactly) )*"
_SUBJECT = (
    r"(?:(?P<left>□)(?P<more>(?:,| and|, and) □)*|(?<![\w-])(?P<pronoun>this|which|the [rl]hs"
    r"|the (?:right|left)(?:[- ]hand)? side|(?:this|the (?:last|latter|above|resulting)) (?:bound|expression|quantity)))"
)
_IS = rf"{_SUBJECT},? {_ADVERB}(?:is|are|be|remains|stays) {_ADVERB}"
_COMPARISONS = {
    r"\le": r"at most|(?:upper[- ])?bounded (?:(?:from )?above )?by|no (?:more|larger|greater) than"
    r"|(?:less|smaller) than or equal to",
    r"\ge": r"at least|(?:lower[- ]bounded|bounded (?:from )?below) by|no (?:less|smaller) than"
    r"|(?:greater|larger) than or equal to",
    "<": r"(?:strictly )?(?:less|smaller) than",
    ">": r"(?:strictly )?(?:greater|larger) than",
    "=": r"equal to|the same as|given by",
}
_SIGNS = {
    r"\succeq 0": r"(?:symmetric(?: and|,)? )?(?:positive[- ]semi-?definite|psd)",
    r"\succ 0": r"(?:symmetric(?: and|,)? )?positive[- ]definite",
    r"\ge 0": r"non-?negative",
    r"\le 0": r"non-?positive",
    r"\ne 0": r"non-?zero",
    "> 0": r"(?:strictly )?positive",
    "< 0": r"(?:strictly )?negative",
}
_TRENDS = {
    r"\le": r"non-?decreasing|increasing|increases",
    r"\ge": r"non-?increasing|decreasing|decreases",
    "<": r"strictly increasing",
    ">": r"strictly decreasing",
}
_ENDS = r"(?= *(?:[.,;:()]|$|(?:and|for|if|when|whenever|on|by|since|because|as|so|after|with|in|we|it)\b))"
_RIGHT = r" +(?P<right>□|\d+(?:\.\d+)?\b|zero|one)(?![-–]| (?:times|plus|minus)\b)"
_COMPARED = re.compile(rf"{_IS}(?P<how>{'|'.join(_COMPARISONS.values())}){_RIGHT}", re.I)
_SIGNED = re.compile(rf"{_IS}(?P<how>{'|'.join(_SIGNS.values())}){_ENDS}", re.I)
_ORDER = re.compile(rf"{_IS}(?:of (?:the )?order |in )? *(?P<right>□)(?![-–])", re.I)
_GIVES = re.compile(
    rf"{_SUBJECT},? {_ADVERB}(?P<how>gives|yields|equals|becomes|(?:simplifies|evaluates|reduces) to){_RIGHT}",
    re.I,
)
_TREND = re.compile(
    rf"(?P<left>□) {_ADVERB}(?:is {_ADVERB})?(?:monoton\w+ )?(?P<how>{'|'.join(_TRENDS.values())})"
    rf"(?: (?:in|with|as a function of) (?P<letter>□)|{_ENDS})",
    re.I,
)
_CONTINUES = re.compile(r"(?P<left>□) (?:is )?■")
_EVALUATED = re.compile(
    r"\b(?:(?:solution|value|form|evaluation|expansion|expression) (?:of|for)"
    r"|evaluating|computing|expanding|simplifying|rewriting|factoring|using|noting) $",
    re.I,
)
_ORDER_SIGN = re.compile(r"(?:\\(?:(?:wide)?tilde|mathcal|mathrm)\W*)*(?:[Oo]|\\Omega|\\Theta|\\omega)\}* ?\(.*\)")
_NUMBERS = {"zero": "0", "one": "1"}


def is_order(node: Node) -> bool:
    return bool(_ORDER_SIGN.fullmatch(str(node)))


def read_odds(reading: Reading) -> None:
    """Find each "with probability p"; the formula for p is no relation of its own."""
    for step in reading.steps:
        _read_own_odds(reading, step)
    for match in cues.ODDS.finditer(reading.shape):
        at = max(match.start(group) for group in ("bound", "adjective", "noun"))
        written = reading.formulas[at]
        bound, at_most = written.expression, bool(match["most"])
        link = written.steps[0].link if len(written.steps) == 1 else None
        if link and link.left.kind == "blank":
            bound, at_most = link.right, link.relation in (r"\le", "<")
        if bound is not None:
            reading.steps = [step for step in reading.steps if step.at != at]
            _add_odds(reading, bound, at_most, bool(match["except"]), match.start())
            reading.blank(*match.span(), "%")


def _read_own_odds(reading: Reading, step: Step) -> None:
    """The same words inside a display, after its relation."""
    match = cues.OWN_ODDS.fullmatch(step.link.qualifier) if step.link else None
    if match and step.link and step.written and step.written.tree:
        bounds = [s.tree for s in step.written.tree.statements if not s.links and s.start > step.link.at]
        if bounds:
            step.link = replace(step.link, qualifier="")
            if not any(odds.bound is bounds[0] for odds in reading.odds):
                _add_odds(reading, bounds[0], bool(match["most"]), False, step.at)


def _add_odds(reading: Reading, bound: Node, at_most: bool, of_failure: bool, at: int) -> None:
    if str(bound) != "1" or at_most:  # what holds almost surely is an ordinary claim
        reading.odds.append(Odds(bound, "at most" if at_most and not of_failure else "at least", at, of_failure))


def read_worded(reading: Reading, before: Step | None) -> None:
    """Add the steps that words supply. `before` is the last relation of the sentences before this one."""
    if "□" in reading.shape:
        _read_events(reading)
        for pattern in (_COMPARED, _SIGNED, _TREND, _GIVES, _ORDER):
            for match in pattern.finditer(reading.shape):
                earlier = [step for step in reading.steps if step.at < match.start()]
                if steps := list(_Phrase(reading, match, earlier[-1] if earlier else before).steps()):
                    reading.steps = sorted(reading.steps + steps, key=lambda step: step.at)
                    reading.blank(*match.span(), "■")
    for step in reading.steps:
        if step.link and step.link.left.kind == "blank":
            _supply_left_side(reading, step, step.link, before)
        before = step


def _read_events(reading: Reading) -> None:
    """In "on the event {X ≤ 1}" the braces hold a condition."""
    for match in cues.ON_EVENT.finditer(reading.shape):
        written, at = reading.formulas[match.start("event")], match.start("event")
        content = written.expression.inside(r"\{ \}") if written.expression else None
        if content and content.kind == "chain":
            links = parse(str(content)).links
            written.steps += [Step(k, k.latex, written.piece.span, written.position, at, written) for k in links]
            reading.steps = sorted(reading.steps + written.steps, key=lambda step: step.at)
            reading.blank(at, at + 1, "■")


def _supply_left_side(reading: Reading, step: Step, link: Link, before: Step | None) -> None:
    """A formula that starts with its sign goes on from the one before it."""
    match = _CONTINUES.search(reading.shape[: step.at + 1], max(step.at - 6, 0))
    written = reading.formulas[match.start()] if match else None
    if written and written.expression:
        left, latex = written.expression, written.source_of(written.expression)
    elif before and before.link and not step.is_inline:
        left, latex = before.link.right, _side(before, before.link.right)
    else:
        step.problem = "this relation has no left side", "State it in full with `claim FORMULA`, or place `skip REASON`"
        return
    step.link = replace(link, left=left)
    step.latex = f"{latex} {link.latex}"


def _side(step: Step, node: Node) -> str:
    return (
        step.written.source_of(node)
        if step.written and step.statement and step.latex == getattr(step.link, "latex", "")
        else str(node)
    )


class _Phrase:
    """One match of the patterns above."""

    def __init__(self, reading: Reading, match: re.Match[str], before: Step | None) -> None:
        self.reading, self.match, self.before = reading, match, before
        self.groups = match.groupdict()
        self.formulas = [written for at, written in reading.formulas.items() if match.start() <= at < match.end()]
        self.doubt: str | None = None

    def steps(self) -> Iterator[Step]:
        rest = self._rest()
        if rest is None or not self._is_subject() or not (self.formulas or self.before):
            return
        relation, right, right_latex = rest
        for left, left_latex in self._subjects():
            step = self._step(Link.of(left, relation, right, f"{left_latex} {relation} {right_latex}"))
            if self.match.re is _TREND:
                self._set_trend(step, left, left_latex, relation)
            yield step

    def _rest(self) -> tuple[str, Node, str] | None:
        """The relation and its right side."""
        pattern, how = self.match.re, self.groups.get("how") or ""
        table = {_COMPARED: _COMPARISONS, _SIGNED: _SIGNS, _TREND: _TRENDS}.get(pattern, {"=": ".*"})
        relation, _, number = next(key for key, words in table.items() if re.fullmatch(words, how, re.I)).partition(" ")
        word = self.groups.get("right") or number or "0"
        if word != "□":
            latex = _NUMBERS.get(word.lower(), word)
            return relation, parse(latex).statements[0].tree, latex
        written = self.reading.formulas[self.match.start("right")]
        if written.expression is None:
            return None
        is_rate = is_order(written.expression)
        if not is_rate and (pattern is _ORDER or (how in ("gives", "yields") and self.groups["pronoun"])):
            is_this = pattern is _ORDER and self.match["pronoun"] and self.match["pronoun"].lower() == "this"
            if not is_this or bare_name(written.expression):
                return None
        if self.groups.get("pronoun") and not (is_rate and pattern is _ORDER):
            self.doubt = f'does "{self.groups["pronoun"]}" mean the last expression before it?'
        return relation, written.expression, written.source_of(written.expression)

    def _is_subject(self) -> bool:
        """Whether the words are about the formula itself, unlike "the derivative of f is positive"."""
        lead = self.reading.shape[max(self.match.start() - 30, 0) : self.match.start()]
        if self.groups.get("pronoun"):
            return self.groups["pronoun"].lower() != "which" or lead.rstrip(" ,(").endswith("■")
        if _EVALUATED.search(lead) and not (self.match.re is _GIVES and lead.lower().endswith("using ")):
            return True
        if self.groups.get("how") in ("gives", "yields", "becomes"):
            self.doubt = f'does "{self.groups["how"]}" say that the two expressions are equal?'
        return not cues.OF_SOMETHING.search(lead)

    def _subjects(self) -> Iterator[tuple[Node, str]]:
        if pronoun := self.groups.get("pronoun"):
            before = self.before
            if before and before.link:
                first = before.statement.links[0] if before.statement else before.link
                node = first.left if re.search("left|lhs", pronoun, re.I) else before.link.right
                yield node, _side(before, node)
            return
        end = self.match.end("more") if self.groups.get("more") else self.match.end("left")
        for at, written in self.reading.formulas.items():
            if self.match.start() <= at < end and written.expression:
                yield from ((item, written.source_of(item)) for item in written.expression.items)

    def _step(self, link: Link) -> Step:
        spans = [written.piece.span for written in self.formulas] or [self.before.span if self.before else None]
        first, last = spans[0], spans[-1]
        assert first and last
        position = self.formulas[-1].position if self.formulas else self.reading.sentence.start
        step = Step(
            link,
            link.latex,
            reaching(first, last),
            position,
            self.match.start(),
            self.formulas[0] if self.formulas else None,
        )
        step.doubt = self.doubt and f"{self.doubt} If not, place `skip REASON` and `claim FORMULA` there"
        for written in self.formulas:
            written.steps.append(step)
        return step

    def _set_trend(self, step: Step, subject: Node, latex: str, relation: str) -> None:
        named: Written | None = self.reading.formulas.get(self.match.start("letter"))
        subscript = subject.scripts()[0]
        letters = mentioned(named.expression if named and named.expression else subscript or subject.factors[-1])
        step.link = Link.of(subject, "=", subject)
        step.latex = rf"{latex} \text{{ is {self.groups['how']}}}"
        if len(letters) == 1 and (named or subscript or len(subject.factors) > 1):
            step.trend = letters[0], relation
            step.latex += rf" \text{{ in }} {letters[0]}"
        else:
            step.problem = f"in which variable is it {self.groups['how']}?", "State it with `claim FORMULA`"
