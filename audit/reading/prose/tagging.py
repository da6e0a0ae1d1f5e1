"""Gives each word of a sentence its class, and compiles patterns over the classes.

A pattern is a regular expression in which the name of a class stands for one word of it, and spaces are ignored:
`the* thing+ is` matches "the step size is". Besides those of `vocabulary`, the classes are `claim`, `premise` for any
other relation, `symbol` for a formula with no relation, and `number`. Punctuation stands for itself.
"""

from __future__ import annotations

import re
from functools import cache
from string import ascii_letters

from audit.reading.patterns import regex
from audit.reading.prose.steps import Reading
from audit.reading.prose.vocabulary import CLASS_OF, CLASSES, PHRASES, class_of

_LETTER = dict(zip((*CLASSES, "claim", "premise", "symbol", "number"), ascii_letters, strict=False))
# The words whose class owes nothing to their neighbours.
_SETTLED = {word: _LETTER[name] for word, name in CLASS_OF.items() if name not in ("by", "thing", "derived")}
_PHRASE_CLASSES = tuple(PHRASES)
_SIGNS = {"%": _LETTER["also"], "?": _LETTER["would"], "—": ","}
_TOKEN = regex(
    rf"(?=[a-z])(?:{'|'.join(f'({words})' for words in PHRASES.values())})(?!\w)"
    r"|\w[\w'’]*(?:\.\d+)*|\([^()■□]*\d{4}[^()■□]*\)|\((?:[a-h]|[ivx]+)\)|[■□%,;:()?—]"
)
_REMARK = regex(r"[ ,(—–-]*[^,.;:()■□]*\)?")  # "which can be ensured by scaling" made a claim, which is checked
_AS_NOUN = "(?![part fact the]* claim | in [unknown number])"  # unlike "sum to one"
# What a word is taken for, given its neighbours.
_IN_CONTEXT = (
    # In "the self-normalised martingale inequality" and "the stability term", other words only name something.
    (f"(?<=[the fact]) [unknown convex derived thing]{{1,4}} (?=[part fact] {_AS_NOUN})", "the"),
    (r"(?<=gives) the+ [unknown derived]{1,2} (?=fact? claim)", "the"),
    (r"(?<=by) the* [unknown convex derived thing]{1,4} (?=[part fact]) | some (?=the* fact)", "the"),
    (r"(?<=[thing derived part fact is we]) so (?=[unknown gives verb is participle claim])", "also"),
)


@cache
def pattern(text: str) -> re.Pattern[str]:
    return re.compile(re.sub("[a-z]+", lambda name: _LETTER[name[0]], text).replace(" ", ""))


def retagged(classes: str, text: str, name: str) -> str:
    """With the words that match a pattern put in another class."""
    return pattern(text).sub(lambda found: _LETTER[name] * len(found[0]), classes)


class Tagged:
    """`classes` has a letter for each of the `words`. Those that were turned into relations are left out."""

    def __init__(self, reading: Reading) -> None:
        self._reading, self.shape = reading, reading.shape
        read = [said.span for said in reading.descriptions if not said.says_more]
        remarks = (_REMARK.match(self.shape, run.steps[-1].at + 1) for run in reading.runs if run.asserted)
        for start, end in (*read, *(remark.span() for remark in remarks if remark)):
            self.shape = self.shape[:start].ljust(end) + self.shape[end:]
        self.steps = {step.at: step for step in reversed(reading.steps)}
        self.words = list(_TOKEN.finditer(self.shape))
        self.classes = "".join(map(self._letter, self.words))
        for text, name in _IN_CONTEXT:
            self.classes = retagged(self.classes, text, name)

    def _letter(self, word: re.Match[str]) -> str:
        if word.lastindex:
            return _LETTER[_PHRASE_CLASSES[word.lastindex - 1]]
        if letter := _SETTLED.get(text := word[0]):
            return letter
        if text in "■□":
            return _LETTER[self._of_formula(word.start())]
        if text[0].isalnum():
            return _LETTER[self._of_word(word)]
        return _LETTER["also"] if text[1:] else _SIGNS.get(text, text)  # a citation, or the mark of an item

    def _of_word(self, word: re.Match[str]) -> str:
        name, at = "number" if word[0][0].isdigit() else class_of(word[0]), word.start()
        if name == "unknown" and at > 1 and self._reading.sentence.words[at].isupper() and word[0].isalpha():
            return "fact"  # somebody's
        if name == "by" and word[0].endswith("ing") and self.shape[:at].endswith(("to ", "the ", " a ", "of ", "-")):
            return "unknown"  # "to leading order"
        following = self.steps.get(word.end() + 1)
        is_title = name in ("thing", "derived") and following and not following.statement
        return "the" if is_title else name  # "the matrix A is invertible"

    def _of_formula(self, at: int) -> str:
        if self.shape[at + 1 : at + 2] == "-":  # L-smooth
            return "the"
        if self.shape[at] == "■" and at in self.steps:
            return "claim" if self.steps[at].role == "claim" else "premise"
        written = self._reading.formulas.get(at)
        if written and r"\mapsto" in written.latex:
            return "part"
        return "done" if written and written.piece.display else "symbol"  # a display is worked on, not described
