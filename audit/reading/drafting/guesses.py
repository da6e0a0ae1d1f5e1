"""From the words about a symbol and its use, to the context line that most likely declares it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from audit.reading.drafting.draws import law_of
from audit.reading.drafting.parts import Part
from audit.reading.drafting.spellings import Spellings, letter_of
from audit.reading.drafting.symbols import Symbol
from audit.reading.formulas import mentioned, stem
from audit.reading.meaning.clauses import Entry, Key
from audit.reading.prose.steps import Step

_KNOWN = re.compile(
    r"[eIOo]?|\\(?:pi|Pi|Omega|Theta|mathbb.*|mathbf\{[01I]\}|mathcal\{[OF]\}|tilde\{(?:O|\\Omega|\\Theta|\\mathcal\{O\})\}"
    r"|(?:lambda|sigma)_\{\\m(?:in|ax)\}|mathrm\{(?:KL|kl|Unif|Ber|Exp|Rad|subG|[Pp]roj|[Tde]|.*[^!-~].*)\})"
)
_RUNNING = frozenset("aijkst")  # letters that need no line where they are indices
_COUNT = re.compile("[dkmnHKNT]")
_POSITIVE = re.compile(r"[BCDGLMR]|\\(?:eta|lambda|sigma|(?:var)?epsilon|alpha|beta|gamma|rho|kappa)")
_SIGNS = {"positive": r"(0,\infty)", "non-negative": r"[0,\infty)", "negative": r"(-\infty,0)"}
_CONES = {"definite": r"\mathbb{S}_{++}", "semidefinite": r"\mathbb{S}_+", "symmetric": r"\mathbb{S}"}
_UPPER = {"": "", "bare": "^{@}", "( )": "^{(@)}"}
VAGUE = "nothing says more"
_REALS, _NATURALS = r"\mathbb{R}", r"\mathbb{N}"


class Guess(NamedTuple):
    """Guesses of one `kind` differ only in the range of a number."""

    key: Key
    line: str
    why: str
    kind: object = None
    is_needed: bool = False  # by other lines, so that it must hold everywhere
    is_local: bool = False  # the text gives the name another meaning elsewhere


class Guesser:
    """Guesses for one part of a document. A size that nothing gives is `dimension`."""

    def __init__(self, part: Part, spellings: Spellings, drawn: set[Symbol], dimension: str) -> None:
        self._part, self._spellings, self._drawn = part, spellings, drawn
        self._symbols, self._sizes = part.survey.symbols, part.survey.shapes.sizes()
        written = Counter(size for size in self._sizes.values() if size.isalpha())
        self._dimension = written.most_common(1)[0][0] if written else dimension
        self._needed: list[Guess] = []  # by the line that is being written
        indices = (key for key, symbol in self._symbols.items() if "index" in symbol.marks and not key.lower)
        self.reserved = {
            key for key in indices if key.name in _RUNNING and not self._is_fixed(key)
        } | part.survey.operators  # must stay undeclared

    def _is_fixed(self, index: Key) -> bool:
        """After "let i < j", these letters stand for one value each."""
        steps = self._part.uses.get(self._symbols[index], ())
        return any(step.role == "hypothesis" and step.bounded and not step.indices for step in steps)

    def guesses(self) -> Iterator[tuple[Guess, list[Step]]]:
        """Each with the steps that wait for it."""
        for symbol, steps in self._part.uses.items():
            if self._needs_no_line(symbol):
                continue
            waiting = [step for step in steps if not self._is_settled(symbol, self._part.entry(symbol, step))]
            misled = [step for step in steps if self._part.is_misled(symbol, step)]
            waiting = waiting or misled
            if wanted := symbol if waiting else self._missing_start(symbol, steps[-1]):
                self._needed = []
                for guess in (self._guess(wanted)._replace(is_local=bool(misled)), *dict.fromkeys(self._needed)):
                    yield guess, waiting or steps
        yield from self._optima()

    def _optima(self) -> Iterator[tuple[Guess, list[Step]]]:
        """Where the text has f(x^*) and says no more of x^* in a formula, it means a minimiser."""
        is_minimised = self._part.speaks_of("minimi[sz]|convex|descent") and not self._part.speaks_of("maximi[sz]")
        for function in (symbol for symbol in self._part.uses if len(symbol.arguments) == 1 and not symbol.key.lower):
            starred = (given.text for (given,) in function.arguments[0].indices if given.text.endswith("^*"))
            point = self._symbols.get(Key(next(starred, "")))
            steps = self._part.uses.get(point, []) if point else []
            if point and steps and not self._part.entry(point, steps[0]) and is_minimised:
                f, best, x = function.key.name, point.key.name, point.key.name.removesuffix("^*")
                line = rf"assume {f}({best}) \le {f}({x}) for all {x}"
                yield Guess(Key(line), line, "it looks like a minimiser"), steps

    def _needs_no_line(self, symbol: Symbol) -> bool:
        name = symbol.stem
        is_own = symbol.marks & {"set", "whole"} or (name in ("e", r"\pi") and (symbol.key.lower or symbol.arguments))
        underived = symbol.key._replace(name=symbol.key.name.rstrip("'"))
        is_derivative = symbol.arguments and underived != symbol.key and underived in self._symbols
        is_understood = (_KNOWN.fullmatch(name) and not is_own) or is_derivative or self._is_entry(symbol)
        is_event = symbol.marks == {"event"} and (letter_of(name) in "ABCEFG" or name.startswith(r"\mathcal"))
        return bool(is_understood) or is_event or symbol.key in self.reserved

    def _is_entry(self, symbol: Symbol) -> bool:
        """Whether it is the x_i or the x_1 of a vector x, or the like."""
        if self._part.shape(symbol) != "number" or symbol.arguments:
            return False
        name = symbol.stem
        count = symbol.key.lower + bool(re.fullmatch(r"_\{[1-9]\}", symbol.key.name.removeprefix(name)))
        wholes = (self._symbols.get(Key(name, count - used, symbol.key.upper)) for used in (1, 2))
        return any(w and self._part.shape(w) == shape for w, shape in zip(wholes, ("vector", "matrix"), strict=True))

    def _is_settled(self, symbol: Symbol, entry: Entry | None) -> bool:
        """A mere bound, such as `n > 1`, declares a real number, which may be too little."""
        if entry is None or not entry.main.implied:
            return entry is not None
        is_real = self._part.shape(symbol) == "number" and not self._is_whole(symbol) and not symbol.arguments
        return symbol not in self._drawn and (is_real or not entry.main.weak)

    def _missing_start(self, symbol: Symbol, step: Step) -> Symbol | None:
        """The first term of a sequence that the text defines by a recursion alone."""
        entry, key = self._part.entry(symbol, step), symbol.key
        if entry is None or entry.key != key or len(entry.clauses) > 1 or len(entry.main.head.indices) != 1:
            return None
        first = self._spellings.first_index(key, 0)
        start = Key(key.name + (_UPPER[key.upper] or "_{@}").replace("@", first))
        is_recursion = entry.main.kind == "defined" and key.name in mentioned(entry.main.body)
        is_missing = is_recursion and start not in self._part.frames[step].context.visible(key.name)
        return Symbol(start, symbol.stem, symbol.quantity, marks=symbol.marks) if is_missing else None

    def _guess(self, symbol: Symbol) -> Guess:
        head, ranges = self._head(symbol)
        if symbol in self._drawn:
            is_adaptive = ranges and self._part.speaks_of("martingale|conditional|filtration|noise|history")
            line, why = f"random {head} {self._law(symbol)}{ranges}", "it is random; which law?"
            return Guess(symbol.key, line + " given the past" * bool(is_adaptive), why, "random")
        if "domain" in symbol.marks and not self._part.speaks_of("project"):
            space = self._space(symbol)
            return Guess(symbol.key, f"define {head} = {space}{ranges}", "a function is defined on it", space)
        region, why = self._region(symbol)
        is_number = self._part.shape(symbol) == "number" and region.startswith(r"\in")
        return Guess(symbol.key, f"let {head} {region}{ranges}", why, self._is_whole(symbol) if is_number else region)

    def _count(self, name: str) -> str:
        """Note that the line mentions a size or a horizon."""
        if name.isalpha():
            self._needed.append(Guess(Key(name), rf"let {name} \in {_NATURALS}", "a size or a horizon", True, True))
        return name

    def _head(self, symbol: Symbol) -> tuple[str, str]:
        """The left side of its declaration, and the `for` at the end."""
        key, letters, ranges = symbol.key, list[str](), []
        for place in range(key.lower + bool(key.upper)):
            used = Counter(
                x for index in self._spellings.indices(key, place) for x in mentioned(index) if x in _RUNNING
            )
            likely = (*(letter for letter, _ in used.most_common()), *"tijskl")
            letters.append(next(letter for letter in likely if letter not in (*letters, key.name)))
            ranges.append(rf"{letters[-1]} \in {self._range(key, place) or _NATURALS + '_0'}")
        lower = f"_{{{','.join(letters[: key.lower])}}}" * bool(key.lower)
        upper = _UPPER[key.upper].replace("@", "".join(letters[-1:]))
        return key.name + lower + upper, f" for {', '.join(ranges)}" * bool(ranges)

    def _range(self, key: Key, place: int) -> str | None:
        ends = self._spellings.range_of(key, place)
        return ends and rf"\{{{ends[0]},\dots,{self._count(ends[1])}\}}"

    def _size(self, symbol: Symbol, axis: int) -> str:
        entries = symbol.key._replace(lower=symbol.key.lower + 1)
        is_listed = entries in self._symbols and self._is_entry(self._symbols[entries])
        ends = self._spellings.range_of(entries, symbol.key.lower) if is_listed else None
        return self._count(self._sizes.get((symbol.quantity, axis), ends[1] if ends else self._dimension))

    def _space(self, symbol: Symbol) -> str:
        """All the values of its shape."""
        if self._part.shape(symbol) == "number":
            return _NATURALS if "whole" in symbol.marks else _REALS
        rows, said = self._size(symbol, 0), self._part.traits(symbol) | symbol.marks
        if self._part.shape(symbol) == "vector":
            return (r"\Delta_" if "distribution" in said else f"{_REALS}^") + _braced(rows)
        columns = self._size(symbol, 1)
        cone = next((cone for trait, cone in _CONES.items() if trait in said and rows == columns), None)
        return f"{cone}^{_braced(rows)}" if cone else rf"{_REALS}^{{{rows} \times {columns}}}"

    def _is_whole(self, symbol: Symbol) -> bool:
        looks_whole = _COUNT.fullmatch(symbol.key.name) and not symbol.key.lower and "fraction" not in symbol.marks
        is_said = "whole" in symbol.marks or {"integer", "natural"} & self._part.traits(symbol)
        return bool(is_said or looks_whole) and self._part.shape(symbol) == "number" and not symbol.arguments

    def _region(self, symbol: Symbol) -> tuple[str, str]:
        """What follows the name in its line, and why."""
        shape = self._part.shape(symbol)
        if symbol.arguments:
            sources = r" \times ".join(map(self._space if symbol.key.lower else self._domain, symbol.arguments))
            is_positive = shape == "number" and "positive" in symbol.marks
            return (
                rf": {sources} \to {_SIGNS['positive'] if is_positive else self._space(symbol)}",
                "it takes arguments; this is any such function, so `define` a particular one",
            )
        if "set" in symbol.marks:
            is_convex = shape == "vector" and self._part.speaks_of(r"convex (?:\w+ )?(?:set|domain|body)|projection")
            return rf"\subset {self._members(symbol)}{' be convex' * is_convex}", "it has members"
        if shape != "number":
            return rf"\in {self._space(symbol)}", f"it is used as a {shape}"
        if self._is_whole(symbol):
            return rf"\in {self._choices(symbol) or _NATURALS}", "it counts or indexes something"
        return self._interval(symbol)

    def _choices(self, symbol: Symbol) -> str | None:
        """The range of the index in whose place it stands, as an arm does."""
        picks = symbol.picks if letter_of(symbol.key.name).lower() in "aij" else ()
        return next(filter(None, (self._range(family.key, place) for family, place in picks)), None)

    def _interval(self, symbol: Symbol) -> tuple[str, str]:
        name, traits = symbol.key.name, self._part.traits(symbol)
        if sign := next((sign for sign in _SIGNS if sign in traits), None):
            return rf"\in {_SIGNS[sign]}", f"the text calls it {sign}"
        if symbol.key.lower and name in (r"\ell", "r") and self._part.mentions("[0,1]"):
            return r"\in [0,1]", "the text speaks of that interval"
        if symbol.marks & {"fraction", "distribution"} or symbol.key == Key(r"\delta"):
            return r"\in (0,1)", "it looks like a probability or a weight"
        if (
            symbol.marks & {"positive", "definite"}
            or name == r"\eta"
            or (_POSITIVE.fullmatch(name) and not symbol.key.lower)
        ):
            return rf"\in {_SIGNS['positive']}", "it looks like a positive number"
        return rf"\in {_REALS}", VAGUE

    def _domain(self, argument: Symbol) -> str:
        """A function of counters, such as N(t), takes whole numbers."""
        parts = [part for (given,) in argument.indices for part in given.walk()]
        letters = [self._symbols.get(Key(part.text)) for part in parts if part.kind == "name"]
        is_plain = all(part.kind in ("name", "number", "sum", "sign") for part in parts)
        is_counted = letters and is_plain and all(letter and self._is_whole(letter) for letter in letters)
        return f"{_NATURALS}_0" if is_counted else self._space(argument)

    def _members(self, collection: Symbol) -> str:
        """A set of numbers holds whole ones if a member of it is an index."""
        nodes = (node for step in self._part.frames if step.link for node in step.link.tree.walk())
        chains = (node for node in nodes if node.kind == "chain" and stem(node.children[-1]) == collection.key.name)
        members = (self._symbols.find(chain.children[0]) for chain in chains)
        return _NATURALS if any(member and "index" in member.marks for member in members) else self._space(collection)

    def _law(self, symbol: Symbol) -> str:
        if self._part.shape(symbol) == "vector":
            return rf"\sim \mathcal{{N}}(0, I_{_braced(self._size(symbol, 0))})"
        if choices := self._choices(symbol):
            return rf"\sim \mathrm{{Unif}}({choices})"
        law, mean = law_of(symbol, self._part)
        if mean:
            self._needed.append(
                Guess(Key(mean.split()[0]), f"let {mean}", f"the mean of {symbol.key.name}", False, True)
            )
        return law


def _braced(script: str) -> str:
    return script if len(script) == 1 else f"{{{script}}}"
