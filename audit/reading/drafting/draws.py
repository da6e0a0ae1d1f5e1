"""Guesses which symbols are random, and their laws."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from audit.reading.drafting.parts import Part
from audit.reading.drafting.spellings import letter_of
from audit.reading.drafting.symbols import Symbol
from audit.reading.formulas import Node, mentioned, stem
from audit.reading.meaning.clauses import Key

_SAYS_RANDOM = re.compile(r"random|i\.i\.d|independent|rademacher|gaussian|bernoulli")
_WITH_MEAN = re.compile(r"\b(?:mean|expectation) □")
_NAMED_LAWS = {"rademacher": r"\mathrm{Rad}", "standard (?:gaussian|normal)": r"\mathcal{N}(0, 1)"}
_SURELY = ("X", "Y", "Z", r"\xi")
_NOISE = (r"\epsilon", r"\varepsilon", r"\zeta", r"\eta")
_LIKELY = (*_SURELY, "W", "U", *_NOISE[:-1], "r", "y", "x", "z", "g", r"\eta")  # the likeliest first


def drawn_symbols(parts: Sequence[Part]) -> set[Symbol]:
    """Something must be random under each expectation: what the words say is, or else the likeliest letter."""
    written_in: dict[str | None, list[Symbol]] = {}  # the symbols in the definitions of each name
    for symbol, steps in (use for part in parts for use in part.uses.items()):
        for step in (step for step in steps if step.role == "definition"):
            written_in.setdefault(step.defines, []).append(symbol)
    candidates = {symbol for part in parts for symbol in part.uses if _may_be_drawn(symbol, part)}
    drawn = {symbol for part in parts for symbol in part.uses if symbol in candidates and _is_said(symbol, part)}
    for part in parts:
        for averaged in part.survey.averaged:
            reached = _reached(averaged, written_in)
            likely = sorted((s for s in reached if s in candidates and _rank(s) <= len(_LIKELY)), key=_rank)
            drawn.update(symbol for symbol in likely if _rank(symbol) < len(_SURELY))
            drawn.update(likely[:1] if drawn.isdisjoint(reached) else ())
    keys = {symbol.key for symbol in drawn}
    return drawn | {s for s in candidates if s.key in keys and (s.picks or _rank(s) < len(_SURELY))}


def _may_be_drawn(symbol: Symbol, part: Part) -> bool:
    entries = (part.entry(symbol, step) for step in part.uses[symbol])
    is_open = any(entry is None or (entry.main.implied and entry.main.kind == "free") for entry in entries)
    is_count = "whole" in symbol.marks and not (symbol.picks and symbol.key.lower and symbol.key.name in "AIJ")
    return is_open and not (symbol.arguments or is_count or "set" in symbol.marks) and part.shape(symbol) != "matrix"


def _is_said(symbol: Symbol, part: Part) -> bool:
    is_weight = "positive" in symbol.marks or any(symbol is factor for factor, _ in part.survey.multiplying)
    is_noise = symbol.key.lower and symbol.key.name in _NOISE and not is_weight
    return bool(_SAYS_RANDOM.search(_words_about(symbol, part))) or bool(is_noise and part.speaks_of(r"\bnoise"))


def _rank(symbol: Symbol) -> int:
    """Its place among the likely letters. After those come estimates and capitals with an index, and then the rest."""
    letter = letter_of(symbol.key.name)
    is_plain = symbol.key.name.replace(r"\mathbf", "").strip("{}'") == letter
    is_likely = is_plain and letter in _LIKELY and (symbol.key.lower or letter in _LIKELY[:6])
    is_possible = letter in _SURELY or symbol.key.name.startswith(r"\hat") or (letter.isupper() and symbol.key.lower)
    return _LIKELY.index(letter) if is_likely else len(_LIKELY) + (not is_possible)


def _reached(symbols: Iterable[Symbol], written_in: dict[str | None, list[Symbol]]) -> list[Symbol]:
    found = list(dict.fromkeys(symbols))
    for symbol in found:
        found += [other for other in dict.fromkeys(written_in.get(symbol.stem, ())) if other not in found]
    return found


def law_of(symbol: Symbol, part: Part) -> tuple[str, str | None]:
    """What follows a random number's name in its line, and the name and range of its mean if that is a name."""
    if law := next((law for words, law in _NAMED_LAWS.items() if re.search(words, _words_about(symbol, part))), None):
        return rf"\sim {law}", None
    relations = [step.link for step in part.uses[symbol] if step.link]
    ranges = (link.right for link in relations if link.relation == r"\in" and stem(link.left) == symbol.key.name)
    bounds = next((region for region in ranges if region.inside("[ ]") and _is_fixed(region)), None)
    equations = ((link.left, link.right) for link in relations if link.relation == "=")
    mean = next(
        (b for sides in equations for a, b in (sides, sides[::-1]) if _is_mean(a, symbol) and _is_fixed(b)), None
    )
    mean = mean or _worded_mean(symbol, part)
    is_centred = str(mean) == "0" or symbol.key.name in _NOISE or part.speaks_of("sub-?gaussian|zero.mean|mean.zero")
    if bounds is None and is_centred:
        scale = r"\sigma" if Key(r"\sigma") in part.survey.symbols else "1"
        return rf"\sim \mathrm{{subG}}({scale})", None
    own = None if mean else rf"\mathrm{{mean-{re.sub('[^A-Za-z]', '', letter_of(symbol.key.name))}}}"
    name = str(mean) if mean and mean.kind == "name" else own  # it must lie within the bounds too
    return rf"\in {bounds or '[0,1]'} with mean {mean or own}", name and rf"{name} \in {bounds or '[0,1]'}"


def _words_about(symbol: Symbol, part: Part) -> str:
    return " ".join(description.words for description, _ in part.descriptions(symbol)).lower()


def _worded_mean(symbol: Symbol, part: Part) -> Node | None:
    """The μ of "with mean μ", in a sentence about the symbol."""
    for description, reading in part.descriptions(symbol):
        if found := _WITH_MEAN.search(reading.shape, description.at):
            mean = reading.formulas[found.end() - 1].expression
            return mean if mean and _is_fixed(mean) else None
    return None


def _is_fixed(node: Node) -> bool:
    """Whether it is made of numbers and plain letters."""
    return len(mentioned(node)) < 3 and all(part.kind not in ("sub", "product", "operator") for part in node.walk())


def _is_mean(node: Node, symbol: Symbol) -> bool:
    operand = node.factors[-1].inside("[ ]", "( )") or node.factors[-1]
    is_averaged = len(node.factors) == 2 and letter_of(node.factors[0].text) == "E"
    return is_averaged and stem(operand) == symbol.key.name and operand.kind != "sup"
