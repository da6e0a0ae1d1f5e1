"""Relations that are made half in words: "X gives Y", "this is O(n)", "x is positive", "x in [0,1]"."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from audit.reading.formulas import Link, Node, mentioned, parse, stem
from audit.reading.patterns import regex
from audit.reading.prose import cues
from audit.reading.prose.steps import Reading, Step, Written, bare_name, reaching
from audit.reading.prose.vocabulary import class_of

_ADVERB = r"(?:(?:also|then|thus|hence|therefore|always|again|just|now|still|indeed|clearly|simply|exactly) )*"
_SUBJECT = (
    r"(?:(?P<left>□)(?P<more>(?:(?:,| and|, and) □){0,12})|(?<![\w-])(?P<pronoun>this|which|the [rl]hs"
    r"|the (?:right|left)(?:[- ]hand)? side|(?:this|the(?: last| latter| above| resulting)?) (?:bound|expression)))"
)
_BE = r"(?:is|are|(?:can |must )?be|remains|stays)"
_IS = rf"{_SUBJECT},? {_ADVERB}{_BE} {_ADVERB}"
COMPARISONS = {
    r"\le": r"at most|(?:upper[- ])?bounded (?:(?:from )?above )?by|no (?:more|larger|greater) than"
    r"|dominated by|(?:does not|cannot|never) exceeds?"
    r"|(?:less|smaller) than or equal to",
    r"\ge": r"at least|(?:lower[- ]bounded|bounded (?:from )?below) by|no (?:less|smaller) than"
    r"|(?:greater|larger) than or equal to",
    "<": r"(?:strictly )?(?:less|smaller) than",
    ">": r"(?:strictly )?(?:greater|larger) than|exceeds",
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
    r"\le": r"non-?decreasing|increasing|(?:increase|grow)s?|(?:never|does not|do not|cannot) (?:decrease|shrink)s?",
    r"\ge": r"non-?increasing|decreasing|(?:decrease|shrink)s?|(?:never|does not|do not|cannot) (?:increase|grow)s?",
    "<": r"strictly increasing",
    ">": r"strictly decreasing",
    "=": "constant",
}
_ENDS = r"(?= *(?:[.,;:()]|$|(?:and|for|if|when|whenever|on|by|since|because|as|so|after|with|in|we|it)\b))"
_RIGHT = r" +(?P<right>□|\d+(?:\.\d+)?\b|zero|one)(?![-–]| (?:times|plus|minus)\b)"
_COMPARES = (
    rf"{_SUBJECT},? {_ADVERB}(?:{_BE} {_ADVERB}|(?=(?:no |does not |cannot |never )?(?:\w+ than|exceed))"
    r"|(?<=with □ )(?=at (?:most|least)))"
)
_COMPARED = regex(rf"{_COMPARES}(?P<how>{'|'.join(COMPARISONS.values())}){_RIGHT}")
_SIGNED = regex(rf"{_IS}(?P<how>{'|'.join(_SIGNS.values())}){_ENDS}")
_ORDER = regex(rf"{_IS}(?:of (?:the )?order |in )? *(?P<right>□)(?![-–])")
_RATE = regex(
    rf"{_SUBJECT},? {_ADVERB}(?:(?:scales|grows|decays) (?:as|like)|(?:gives|yields) (?:a|the) (?:rate|bound)(?: of)?)"
    r" (?P<right>□)(?![-–])"
)
_GIVES = regex(
    rf"{_SUBJECT},? {_ADVERB}(?P<how>gives|yields|equals|becomes|(?:simplifies|evaluates|reduces|works out) to"
    rf"|has the closed form|in closed form (?:gives|yields)){_RIGHT}"
)
_TREND = regex(
    rf"(?P<left>□) {_ADVERB}(?:(?:is|are) {_ADVERB}(?:an? )?|can only )?(?:monoton\w+ )?"
    rf"(?P<how>{'|'.join(_TRENDS.values())})(?: monotonically| sequence| function)?"
    rf"(?: (?:in|with|of|as a function of|as(?= □ (?:grow|increase)s)) (?P<letter>□)(?: grows| increases)?"
    rf"| (?:with|over|in) time|(?! (?:by|as|with)\b){_ENDS})"
)
_BOUNDS = regex(r"(?:upper[- ])?bound(?:ing)? (?P<left>□) (?P<how>(?:from )?above by|by) (?P<right>□)(?![-–])")
_MEMBER = regex(
    r"(?P<left>□)(?P<more>(?:(?:,| and|, and) □){0,12}) (?P<how>(?:(?:is|are|be|lies?) )?in|belongs? to) (?P<right>□)"
)
_NAMES = regex(
    r"(?P<left>□) (?P<how>denotes?|stands? for|(?:is |be )?defined (?:as|by|to be)|is|be)"
    r"(?: the (?:[\w-]+ )?(?P<noun>\w+))? "
    r"(?P<right>□)(?= *(?:[.;:]|$|,? ?(?:[■□]|(?:and|so|then|where|we|for)\b)))"  # unlike ", rounded up"
)
# After these the right side is not all that is meant: "exceeds x by at most 1", "is at least 1/2".
_GOES_ON = regex(
    r"[/‰^]|,\d{3}| (?:by (?:□|\d|at (?:most|least)|(?:no )?(?:more|less) than|a (?:\w+ )?(?:factor|margin|constant))"
    r"|in (?:modulus|magnitude|absolute value|(?:\S+ ){0,2}norm)|over|per ?cent|half|third|quarter|hundred|thousand"
    r"|million|squared)(?![a-z])|(?:,? (?:and )?(?:□|\d+|zero|one))+,? \(?resp"
)
_ON = regex(r"■,? (?:(?:holds|is valid|valid) )?(?P<cue>on) (?P<region>□|the unit interval)")
_CONTINUES = regex(r"(?P<left>□) (?:is )?■")
_EVALUATED = regex(
    r"\b(?:(?:solution|value|form|evaluation|expansion|expression) (?:of|for)"
    r"|evaluating|computing|expanding|simplifying|rewriting|factoring) $"
)
_REASONING = regex(r"\b(?:using|noting|assuming|supposing|recalling) $")
_VARYING = regex(r"\b(?:as|when|whenever|while|if) $")
_NAMING = regex(r"\b(?:let|where|here) $")
_RANGING = regex(r"\b(?:for|all|any|each|every|fix|take|given) $")
_ORDER_SIGN = regex(r"(?:\\(?:(?:wide)?tilde|mathcal|mathrm)\W*)*(?:[Oo]|\\Omega|\\Theta|\\omega)\}* ?\(.*\)")
# Each pattern, and a part of it that is quicker to look for.
_TELLTALES = (
    (_COMPARED, regex("|".join(COMPARISONS.values()))),
    (_SIGNED, regex("tive|psd|zero")),
    (_TREND, regex("creas|constant|grow|shrink")),
    (_NAMES, regex("denote|stand|defined|(?:let|where|here) □")),
    (_GIVES, regex("gives|yields|equals|becomes|[st] to|closed")),
    (_ORDER, regex(_BE)),
    (_RATE, regex("s as|s like|rate|bound")),
    (_MEMBER, regex("(?:in|to) □")),
    (_BOUNDS, regex("bound(?:ing)? □")),
)
NUMBERS = {"zero": "0", "one": "1"}


def key_of(table: dict[str, str], words: str) -> str:
    """The first whose pattern the words fit."""
    return next(key for key, pattern in table.items() if re.fullmatch(pattern, words))


def is_order(node: Node) -> bool:
    return bool(_ORDER_SIGN.fullmatch(str(node)))


def read_worded(reading: Reading, before: Step | None) -> None:
    """Add the steps that words supply. `before` is the last relation of the sentences before this one."""
    for step in reading.steps:
        step.link = step.link and _termwise(step.link)
    _read_regions(reading)
    if "□" in reading.shape:
        _read_events(reading)
        for pattern in (pattern for pattern, words in _TELLTALES if words.search(reading.shape)):
            for match in pattern.finditer(reading.shape):
                earlier = [step for step in reading.steps if step.at < match.start()]
                if match.groupdict().get("pronoun") != "which":  # "with δ = 1/T, the bound" does not mean 1/T
                    earlier = [step for step in earlier if not _is_value(step)]
                if steps := list(_Phrase(reading, pattern, match, earlier[-1] if earlier else before).steps()):
                    reading.steps = sorted(reading.steps + steps, key=lambda step: step.at)
                    reading.blank(*match.span(), "■")
    for step in reading.steps:
        if step.link and step.link.left.kind == "blank":
            _supply_left_side(reading, step, step.link, before)
        before = step


def _is_value(step: Step) -> bool:
    """Whether it only gives a parameter a value or a range."""
    return (
        step.is_inline
        and bool(step.bounded or step.defines)
        and step.link is not None
        and step.link.left.kind == "name"
    )


def _termwise(link: Link) -> Link:
    """`(x_t)_{t=1}^T \\subset S` says that each x_t lies in S."""
    term = link.left.base.inside("( )", r"\{ \}") if link.relation == r"\subset" else None
    lower, upper = link.left.scripts()
    if term is None or term.kind != "sub" or not stem(term):
        return link
    ranges: tuple[Link, ...] = ()
    if lower and lower.kind == "chain":
        index, sign, first = lower.children[:3]
        ranges = parse(rf"{first} \le {index} \le {upper}" if upper and sign.text == "=" else str(lower)).links
    return replace(link, left=term, relation=r"\in", conditions=(*link.conditions, *ranges))


def _read_events(reading: Reading) -> None:
    """In "on the event {X ≤ 1}" the braces hold a condition."""
    for match in cues.ON_EVENT.finditer(reading.shape):
        written, at = reading.formulas[match.start("event")], match.start("event")
        content = written.expression.inside(r"\{ \}") if written.expression else None
        if content and content.kind == "chain":
            written.steps += reading.insert(parse(str(content)).links, at)


def _read_regions(reading: Reading) -> None:
    """In "log(1 + x) ≥ x/2 on [0, 1]" the interval is the range of the only letter."""
    for match in _ON.finditer(reading.shape):
        written, at = reading.formulas.get(match.start("region")), match.start("region")
        steps = [step for step in reading.steps if step.at == match.start()]
        names = {name for step in steps for name in step.names} - {"e", r"\pi"}
        if len(names) == 1 and not written:
            ranges = parse(rf"{names.pop()} \in [0,1]").links
            for step in steps:
                step.link = step.link and replace(step.link, conditions=(*step.link.conditions, *ranges))
            reading.blank(match.start() + 1, match.end())
        elif len(names) == 1 and written and written.expression and _is_set(written.expression):
            written.steps += reading.insert(parse(rf"{names.pop()} \in {written.latex}").links, at)
            reading.blank(match.start("cue"), match.end("cue"), "in")


def _general_term(sequence: Node) -> Node:
    """The x_t of `(x_t)` or `(x_t)_{t \\ge 0}`; any other expression stands for itself."""
    term = sequence.base.inside("( )", r"\{ \}") if len(sequence.factors) == 1 else None
    return term if term and term.kind == "sub" and stem(term) and not sequence.scripts()[1] else sequence


def _mapping(written: Written) -> Link | None:
    links = written.tree.links if written.tree else ()
    return links[0] if len(links) == 1 and links[0].relation == r"\mapsto" else None


def _is_named(name: Node, value: Node, noun: str | None) -> bool:
    """Whether "let NAME be the NOUN VALUE" defines it, unlike "let n be the least n" or "where r is O(1)"."""
    is_plain = all(part.kind not in ("dots", "list") for part in value.walk()) and not (
        is_order(value) or _is_set(value)
    )
    is_compound = not stem(value) and value.kind != "number" and bare_name(name) not in mentioned(value)
    is_noun = noun is None or class_of(noun) in ("thing", "part", "derived")
    return bool(bare_name(name)) and is_plain and is_compound and is_noun


def _is_set(node: Node) -> bool:
    ends = node.base.inside("( )", "[ ]", "( ]", "[ )")
    is_interval = ends is not None and len(ends.items) == 2
    return is_interval or node.base.text == r"\{ \}" or node.base.text.startswith((r"\mathbb", r"\mathcal"))


def last_statement(reading: Reading) -> Step | None:
    """What "this" in the next sentence stands for: the end of its last claim, definition or bare display."""
    stated = [s for s in reading.steps if s.role in ("claim", "definition") and s.cue != "where" and not s.described]
    bare = [(at, w) for at, w in reading.formulas.items() if w.piece.display and w.expression and not w.steps]
    if bare and (not stated or stated[-1].at < bare[-1][0]):
        written = bare[-1][1]
        assert written.expression
        return Step(Link.of(written.expression, "=", written.expression), "", written.piece.span, written.position)
    return stated[-1] if stated else None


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
    """As the author wrote it, if it stands in the step's own formula."""
    is_own = step.statement and any(node is part for part in step.statement.tree.children)
    return step.written.source_of(node) if step.written and is_own else str(node)


class _Phrase:
    """One match of the patterns above."""

    def __init__(self, reading: Reading, pattern: re.Pattern[str], match: re.Match[str], before: Step | None) -> None:
        self.reading, self.pattern, self.match, self.before = reading, pattern, match, before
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
            if self.pattern is _TREND:
                self._set_trend(step, left, left_latex, relation)
            yield step

    def _rest(self) -> tuple[str, Node, str] | None:
        """The relation and its right side."""
        pattern, how = self.pattern, self.groups.get("how") or ""
        only = {_MEMBER: r"\in", _BOUNDS: r"\le", _NAMES: ":="}.get(pattern, "=")
        table = {_COMPARED: COMPARISONS, _SIGNED: _SIGNS, _TREND: _TRENDS}.get(pattern, {only: ".*"})
        relation, _, number = key_of(table, how).partition(" ")
        word = self.groups.get("right") or number or "0"
        if word != "□":
            latex = NUMBERS.get(word, word)
            return relation, parse(latex).statements[0].tree, latex
        written = self.reading.formulas[self.match.start("right")]
        right = written.expression
        if right is None or not self._fits(right):
            return None
        if self.groups.get("pronoun") and not (is_order(right) and pattern in (_ORDER, _RATE)):
            self.doubt = f'does "{self.groups["pronoun"]}" mean the last expression before it?'
        return relation, right, written.source_of(right)

    def _fits(self, right: Node) -> bool:
        """Whether weak words, such as "is", make a relation with this right side."""
        pattern, pronoun = self.pattern, (self.groups.get("pronoun") or "")
        left = self.formulas[0].expression
        if pattern is _MEMBER:
            return _is_set(right) and left is not None and all(map(bare_name, left.items))
        if pattern is _NAMES:
            return left is not None and _is_named(left, right, self.groups["noun"])
        if pattern is _RATE:
            return is_order(right)
        if pattern is _ORDER and not is_order(right):
            if not _EVALUATED.search(self._lead):
                self.doubt = 'does "is" say that the two expressions are equal?'
            is_compound = all(node and node.base.kind != "name" and len(node.items) == 1 for node in (left, right))
            return (
                is_compound
                and pronoun in ("", "this")
                and bool(re.compile(_ENDS).match(self.reading.shape, self.match.end()))
            )
        return is_order(right) or not pronoun or self.groups.get("how") not in ("gives", "yields")

    @property
    def _lead(self) -> str:
        return self.reading.shape[max(self.match.start() - 30, 0) : self.match.start()]

    def _is_subject(self) -> bool:
        """Whether the words are about the formula itself, unlike "the derivative of f is positive"."""
        if pronoun := self.groups.get("pronoun"):
            return pronoun != "which" or self._lead.rstrip(" ,(").endswith("■")
        if self.pattern is _TREND and self.match["how"].startswith(("grow", "shrink", "increase", "decrease")):
            subject = self.formulas[0].expression  # "as T grows" claims nothing
            if _VARYING.search(self._lead) or (subject and subject.kind == "name" and not self.match["letter"]):
                return False
        if self.pattern is _NAMES:
            return self.match["how"] not in ("is", "be") or bool(_NAMING.search(self._lead))
        if self.pattern is _MEMBER:
            return self.match["how"] != "in" or bool(_RANGING.search(self._lead))
        if _EVALUATED.search(self._lead) or (self.pattern is not _GIVES and _REASONING.search(self._lead)):
            return True
        left = self.formulas[0].expression
        if (
            self.groups.get("how") in ("gives", "yields", "becomes")
            and left
            and left.factors[0].base.kind != "operator"
        ):
            self.doubt = f'does "{self.groups["how"]}" say that the two expressions are equal?'
        is_verbless = self._lead.endswith("with ") and self.match[0].startswith("□ at ")  # "with n at least 2"
        return is_verbless or not cues.preposition_before(self.reading.shape, self.match.start())

    def _subjects(self) -> Iterator[tuple[Node, str]]:
        if pronoun := self.groups.get("pronoun"):
            before = self.before
            if before and before.link:
                first = before.statement.links[0] if before.statement else before.link
                node = first.left if re.search("left|lhs", pronoun) else before.link.right
                yield node, _side(before, node)
            return
        end = self.match.end("more") if self.groups.get("more") else self.match.end("left")
        for at, written in self.reading.formulas.items():
            if self.match.start() <= at < end and written.expression:
                yield from ((item, written.source_of(item)) for item in written.expression.items)
            elif self.match.start() == at and self.pattern is _TREND and (mapping := _mapping(written)):
                yield mapping.right, written.source_of(mapping.right)

    def _step(self, link: Link) -> Step:
        if self.formulas:
            first, last = self.formulas[0], self.formulas[-1]
            step = Step(link, link.latex, reaching(first.piece.span, last.piece.span), last.position, written=first)
        else:  # "this is positive"
            assert self.before
            step = Step(link, link.latex, self.before.span, self.reading.sentence.start)
        step.at = self.match.start()
        if _GOES_ON.match(self.reading.shape, self.match.end()):
            step.problem = "the words go on to change this relation", "`skip` it, and write it as one formula"
        step.doubt = self.doubt and f"{self.doubt} If not, place `skip REASON` and `claim FORMULA` there"
        for written in self.formulas:
            written.steps.append(step)
        return step

    def _set_trend(self, step: Step, subject: Node, latex: str, relation: str) -> None:
        named: Written | None = self.reading.formulas.get(self.match.start("letter"))
        subject = _general_term(subject)
        subscript = subject.scripts()[0]
        mapping = _mapping(self.formulas[0])
        variable = mapping.left if mapping else named and named.expression
        letters = mentioned(variable or subscript or subject.factors[-1])
        step.link, how = Link.of(subject, "=", subject), self.match["how"]
        step.latex = rf"{latex} \text{{ {'is ' * how.endswith(('ing', 'ant'))}{how}}}"
        if len(letters) == 1 and (variable or subscript or len(subject.factors) > 1):
            step.trend = letters[0], relation
            if not variable and self.groups["how"] in ("grow", "grows", "shrink", "shrinks"):
                step.doubt = step.doubt or "does it do so at every step? If not, place `skip REASON` there"
            step.latex += rf" \text{{ in }} {letters[0]}"
        else:
            step.problem = f'in which variable is "{self.groups["how"]}" meant?', "State it with `claim FORMULA`"
