"""From pieces and context lines to sentences whose relations have the roles that the words and the lines give."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from string import ascii_lowercase, ascii_uppercase

from audit.reading.documents import Formula, Source
from audit.reading.formulas import Rule
from audit.reading.prose import cues
from audit.reading.prose.clauses import unaccounted
from audit.reading.prose.conventions import mind_conventions
from audit.reading.prose.descriptions import keep_claimed_descriptions, read_descriptions
from audit.reading.prose.directions import add_claim, direct, ignore
from audit.reading.prose.lines import Line, about_guess
from audit.reading.prose.measures import read_measures
from audit.reading.prose.odds import read_odds
from audit.reading.prose.passages import Passages, Position, Scope, Sentence
from audit.reading.prose.roles import assign_roles
from audit.reading.prose.signs import read_signs
from audit.reading.prose.steps import Clause, Reading, Step, Written, asides_of, steps_of
from audit.reading.prose.worded import last_statement, read_worded

_PLAINLY = str.maketrans(ascii_uppercase + "%■□", ascii_lowercase + "‰  ")
_STARTING_MODE = {"assumption": "suppose", "definition": "define", "algorithm": "define"}


class Notation:
    """The `read` lines, by where they hold."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self._lines = [line for line in lines if line.keyword == "read"]
        self.guesses = [line for line in self._lines if line.guessed]

    def at(self, scope: Scope, position: Position | None) -> list[Rule]:
        around = {*scope.outwards(), *(scope.written_in.outwards() if scope.written_in else ())} if self._lines else ()
        return [
            line.rule
            for line in self._lines
            if line.rule and line.scope
            if ((position and line.covers(position)) if line.end else line.scope.holder in around)
        ]

    def of_line(self, line: Line) -> list[Rule]:
        assert line.scope
        return self.at(line.scope, line.start)


def gather(source: Source, outline: Passages, lines: Sequence[Line], notation: Notation) -> list[Reading]:
    gatherer = _Gatherer(source, lines, notation)
    readings = [gatherer.read(sentence) for sentence in outline.sentences]
    for line in lines:
        if line.keyword == "claim" and not line.gives_role:
            add_claim(line, readings, notation.of_line(line))
    steps = sorted(((step, reading) for reading in readings for step in reading.steps), key=lambda s: s[0].position)
    for line in sorted(
        (line for line in lines if line.gives_role), key=lambda line: line.keyword in ("cite", "expect")
    ):
        direct(line, steps, notation.of_line(line))
    _find_conclusions(readings)
    _account_for_words(readings, [line for line in lines if line.keyword == "ignore"])
    read_signs(readings)
    mind_conventions(readings)
    return readings


def _find_conclusions(readings: Sequence[Reading]) -> None:
    """A theorem's only claim needs no cue, if it ends the statement."""
    for scope, group in groupby(readings, lambda reading: reading.sentence.scope):
        *earlier, last = group
        if scope.kind == "theorem" and not any(step.role == "claim" for other in earlier for step in other.steps):
            claims = [step for step in last.steps if step.role == "claim"]
            if claims and not last.shape[claims[0].at + 1 :].strip(" .") and not (last.doubt or claims[0].doubt):
                for step in (step for step in claims if step.cue == "none" and not step.defines):
                    step.cue = "then"


def _account_for_words(readings: Sequence[Reading], waivers: Sequence[Line]) -> None:
    """Find the words that were not read, and the sentences whose words bear on a neighbour."""
    by_sentence = {reading.sentence: reading for reading in readings}
    for reading in readings:
        reading.unread = unaccounted(reading)
        reading.introduction = by_sentence[reading.sentence.lead_in] if reading.sentence.lead_in else None
    for line in waivers:
        ignore(line, readings)
    for one, other in pairwise(readings):
        if other.sentence.scope is not one.sentence.scope:
            continue
        if one.steps and other.looks_back and not other.sentence.is_item:
            one.afterthought = other
        elif not one.steps and "following" in one.shape and other.shape.lstrip().startswith("■"):
            other.introduction = other.introduction or one
    for reading in readings:
        _withhold_premises(reading)


def _withhold_premises(reading: Reading) -> None:
    """Nothing may be derived from a hypothesis or a condition that unread words may take back in part."""
    places: list[tuple[Reading, Clause, int | None]]
    places = [(reading, clause, clause.weakens) for clause in reading.unread if clause.weakens is not None]
    if before := reading.introduction:
        places += [(before, clause, None) for clause in before.unread if clause.weakens == len(before.shape)]
    for said, clause, at in places:
        for step in (step for step in reading.steps if step.role in ("hypothesis", "condition")):
            is_reached = at is None or at == step.at or (step.is_joined and clause.end <= at < step.at)
            if is_reached and not (step.is_vouched_for or step.only_introduces):
                step.problem = (
                    f'the words "{said.quoted(clause)}" may assume less than this relation',
                    "If they do not, place `ignore` at them; if they do, `skip` it and say what holds with `assume`",
                )


class _Gatherer:
    def __init__(self, source: Source, lines: Sequence[Line], notation: Notation) -> None:
        self._pieces, self._notation = source.pieces, notation
        self._errata = [line for line in lines if line.keyword == "erratum"]
        self._modes: dict[Sentence, str] = {}
        self._last: Step | None = None
        self._opens_case = False

    def read(self, sentence: Sentence) -> Reading:
        shape, formulas, steps = list(sentence.words.translate(_PLAINLY)), {}, []
        for at, index in sentence.formulas.items():
            written = formulas[at] = self._written(index, sentence.scope)
            written.steps = steps_of(written, at)
            steps += written.steps
            shape[at] = "■" if written.steps else "□"
        reading = Reading(sentence, "".join(shape), formulas, steps)
        mode = self._modes[sentence.lead_in] if sentence.lead_in else ""
        if formulas or "this" in reading.shape:
            read_odds(reading)
            read_measures(reading)
            read_worded(reading, self._last)
        if formulas:
            read_descriptions(reading)
        if self._opens_case and cues.CASE_GIVEN.match(reading.shape):
            mode = "suppose"
        self._opens_case = bool(cues.NEW_CASE.match(reading.shape)) and not formulas
        assign_roles(reading, mode or _STARTING_MODE.get(sentence.scope.kind, ""))
        self._modes[sentence] = reading.mode
        keep_claimed_descriptions(reading)
        if reading.steps:
            self._deny(reading)
        for step in reading.steps:
            if step.written and step.written.guess:
                step.doubt = step.doubt or about_guess(step.written.guess)
        self._last = last_statement(reading) or (self._last if not formulas else None)
        for at, written in formulas.items():
            if asides := list(asides_of(written, at)):
                written.steps += asides
                reading.steps = sorted(reading.steps + asides, key=lambda step: step.at)
        return reading

    def _written(self, index: int, scope: Scope) -> Written:
        piece = self._pieces[index]
        assert isinstance(piece, Formula)
        position = index, piece.span.end
        rules = self._notation.at(scope, (index, piece.span.start))
        errata = [line for line in self._errata if line.start and line.rule and _corrects(line, position)]
        if not errata:
            return self._with_guesses(Written(piece, index, rules))
        corrections = {line: replace(line.rule, used=False) for line in errata if line.rule}
        written = Written(piece, index, [*rules, *corrections.values()])
        for line, rule in corrections.items():
            if rule.used:
                line.took_effect, line.place = True, piece.span
                written.uncorrected = Written(piece, index, rules)
        return written

    def _with_guesses(self, written: Written) -> Written:
        """Note whether its reading owes anything to a `read` line that is only a guess."""
        guesses = {id(line.rule): line for line in self._notation.guesses}
        if used := [guesses[id(rule)] for rule in written.rules if id(rule) in guesses]:
            plain = Written(written.piece, written.index, [r for r in written.rules if id(r) not in guesses])
            written.guess = used[0].span if plain.tree != written.tree else None
        return written

    def _deny(self, reading: Reading) -> None:
        """Relations that the words deny, or assume only in part, must not be taken as they stand."""
        either = {at for match in cues.ALTERNATIVES.finditer(reading.shape) for at in (match.start(), match.end() - 1)}
        for step in (step for step in reading.steps if step.at in either and step.role != "claim"):
            step.problem = "the words assume less than this relation", "`skip` it, and say what is meant with `assume`"
        for match in cues.DENIED.finditer(reading.shape):
            for step in reading.steps:
                if match.start() <= step.at < match.end():
                    step.problem = (
                        "the words deny this relation",
                        "State what is meant with `claim FORMULA`, and `skip` this",
                    )


def _corrects(line: Line, position: Position) -> bool:
    """An erratum corrects the first formula after its place in which its tokens occur, or all those of its range."""
    assert line.start
    return line.start <= position and (position[0] <= line.end[0] if line.end else not line.took_effect)
