"""What a reader asks first: does the theorem hold, what must I fix, and what does it rest on?"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase

from audit.claims import Claim, Declaration, Hypothesis
from audit.lemmas.library import axioms_behind, entries
from audit.lemmas.statement import Entry
from audit.verdicts import Audit, Finding, Repair, Verdict

# From worst to best. A theorem is as good as the worst link of its statement.
_SAYINGS: dict[Verdict, str] = {
    "refuted": "is false as stated",
    "unsupported": "claims a rate that its bound does not give",
    "unread": "could not be checked in full",
    "skipped": "was skipped, at least in part",
    "tested": "survived every test, but is not proved",
    "cited": "is taken from a source, and survived every test",
    "proved": "is proved",
}
_WORDS = {"refuted": "false as stated", "tested": "tested but not proved", "unread": "still unchecked"}
_NEED_ATTENTION = "needs attention", "need attention"
_FEW = 5
_LOOSE = 0.02, 0.99  # a wider gap means that a side is 0, or that the signs differ


@dataclass(frozen=True)
class Answer:
    """Whether one theorem holds."""

    verdict: Verdict
    sentence: str
    statement: list[Finding]
    faults: list[Finding]  # the failing steps of its proof, causes only

    @property
    def repair(self) -> Repair | None:
        """A repair of one of those steps under which the statement passes too."""
        false = {finding.id for finding in self.statement if finding.verdict == "refuted"}
        repairs = (repair for fault in self.faults for repair in fault.repairs)
        return next((repair for repair in repairs if false and false.issubset(repair.also)), None)


@dataclass(frozen=True)
class Fix:
    """A failing link that follows from no other, and those that follow from it."""

    cause: Finding
    consequences: list[Finding]


@dataclass(frozen=True)
class Grounds:
    """What some links rest on, at any remove."""

    hypotheses: list[Hypothesis]
    declarations: list[Declaration]
    cited: list[Finding]
    underived: list[Finding]  # used, but neither proved nor cited
    lemmas: list[str]  # their titles
    axioms: list[Entry]  # the lemmas behind those that have a source in place of a derivation
    trusted: list[str]

    @property
    def guesses(self) -> int:
        return sum(given.guessed for given in self.hypotheses) + sum(given.guessed for given in self.declarations)


def worst(findings: Iterable[Finding]) -> Verdict:
    return _worst_of(finding.verdict for finding in findings)


def _worst_of(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=list(_SAYINGS).index, default="unread")


def printed(theorem: str) -> str:
    """Its name without its label, where a number tells it apart."""
    return re.sub(r"(?<=\d) \(\w+[:_-]\S+\)$", "", theorem)


def answers(audit: Audit) -> list[Answer]:
    """One answer for each theorem, the worst first."""
    theorems: dict[str, list[Finding]] = defaultdict(list)
    for finding in audit.findings:
        if finding.link.theorem:
            theorems[finding.link.theorem].append(finding)
    found = []
    for name, links in theorems.items():
        if statement := [finding for finding in links if finding.link.headline]:
            verdict = worst(statement)
            subject = f"The {name.lower()}" if name.isascii() and name.isalpha() else printed(name)
            cites = verdict == "proved" and any(finding.sources for finding in statement)
            sentence = f"{subject} {_SAYINGS[verdict]}{', given what it cites' * cites}."
            causes = _root_causes(audit, statement)
            faults = [f for f in links if f.verdict == "refuted" and not f.causes and not f.link.headline]
            found.append(Answer(verdict, sentence, statement, [f for f in audit.findings if f.id in causes] or faults))
    return sorted(found, key=lambda answer: list(_SAYINGS).index(answer.verdict))


def headline(audit: Audit) -> tuple[Verdict, str]:
    """The whole document in one sentence. It is never better than the document's worst failure."""
    if audit.error:
        return "unread", "This document could not be read."
    theorems, failing = answers(audit), [finding for finding in audit.problems if finding.fails]
    if len(theorems) == 1:
        verdict, sentence = theorems[0].verdict, theorems[0].sentence
    elif theorems:
        verdict, sentence = _counted([answer.verdict for answer in theorems], "results")
    else:
        verdict, sentence = _counted([finding.verdict for finding in audit.findings], "claims")
    if failing and not any(finding.verdict == verdict for finding in failing):
        false = [finding for finding in failing if finding.verdict == "refuted"]
        count, ends = (len(false), ("is false", "are false")) if false else (len(failing), _NEED_ATTENTION)
        rest = f"One other step {ends[0]}" if count == 1 else f"{count} other steps {ends[1]}"
        return _worst_of([verdict, worst(failing)]), f"{sentence} {rest}."
    return verdict, sentence


def _counted(verdicts: list[Verdict], noun: str) -> tuple[Verdict, str]:
    """The worst verdict, and how many have it. What is cited or skipped does not hide that the rest is proved."""
    verdict = _worst_of(verdicts)
    if verdict in ("cited", "skipped") and "proved" in verdicts and "tested" not in verdicts:
        verdict = "proved"
    count, word = verdicts.count(verdict), _WORDS.get(verdict, verdict)
    if len(verdicts) == 1:
        return verdict, f"The one claim is {word}."
    if verdict not in ("refuted", "proved") and (proved := verdicts.count("proved")):
        good = f"{proved} of {len(verdicts)} {noun} {'is' if proved == 1 else 'are'} proved"
        return verdict, f"{good}; {count} {'is' if count == 1 else 'are'} {word}."
    share = f"{count} of {len(verdicts)}" if count < len(verdicts) else "Both" if count == 2 else f"All {count}"
    return verdict, f"{share} {noun} {'is' if count == 1 else 'are'} {word}."


def _reached(audit: Audit, starts: Iterable[Finding], step: Callable[[Finding], Iterable[str]]) -> set[str]:
    """The ids of the links that one step or more leads to."""
    found, waiting = set[str](), list(starts)
    while waiting:
        new = {name for name in step(waiting.pop()) if name in audit.by_id} - found
        found |= new
        waiting += (audit.by_id[name] for name in new)
    return found


def _root_causes(audit: Audit, links: Iterable[Finding]) -> set[str]:
    """The failures behind these, at any remove, that follow from no other."""
    causes = _reached(audit, links, lambda finding: finding.causes)
    return {name for name in causes if audit.by_id.keys().isdisjoint(audit.by_id[name].causes)}


def fixes(audit: Audit) -> list[Fix]:
    roots = {finding.id: _root_causes(audit, [finding]) for finding in audit.problems}
    causes = [finding for finding in audit.problems if not roots[finding.id]]
    found = [Fix(cause, [other for other in audit.problems if cause.id in roots[other.id]]) for cause in causes]
    return sorted(found, key=lambda fix: (fix.cause.verdict != "refuted", fix.cause.link.headline))


def grounds(audit: Audit, links: Iterable[Finding]) -> Grounds:
    starts = list(links)
    used = _reached(audit, starts, lambda finding: finding.rests_on)
    reached = used.union(finding.id for finding in starts)
    findings = [finding for finding in audit.findings if finding.id in reached]
    contexts = [finding.link.judgement.context for finding in findings if isinstance(finding.link, Claim)]
    proofs = [finding.proof for finding in findings if finding.proof]
    lemmas = sorted({lemma for proof in proofs for lemma in proof.lemmas if lemma in entries()})
    axioms = sorted({axiom for lemma in lemmas for axiom in axioms_behind(lemma, entries())})
    return Grounds(
        hypotheses=list(dict.fromkeys(hypothesis for context in contexts for hypothesis in context.hypotheses)),
        declarations=list(dict.fromkeys(declaration for context in contexts for declaration in context.declarations)),
        cited=[finding for finding in findings if finding.verdict == "cited"],
        underived=[f for f in findings if f.id in used and not f.proof and f.verdict != "cited"],
        lemmas=list(dict.fromkeys(entries()[lemma].title for lemma in lemmas)),
        axioms=[entries()[axiom] for axiom in axioms],
        trusted=sorted({entry for proof in proofs for entry in proof.trusted}.difference(axioms)),
    )


def hypotheses_by_result(audit: Audit, found: Grounds) -> dict[str, list[Hypothesis]]:
    """Those that only one of several results has, under its name; the others under no name."""
    users: dict[Hypothesis, set[str | None]] = defaultdict(set)
    for link in (finding.link for finding in audit.findings):
        for hypothesis in link.judgement.context.hypotheses if isinstance(link, Claim) else ():
            users[hypothesis].add(link.theorem)
    is_several = len({finding.link.theorem for finding in audit.findings} - {None}) > 1
    grouped: dict[str, list[Hypothesis]] = {"": []}
    for hypothesis in found.hypotheses:
        only, *others = users[hypothesis]
        grouped.setdefault(printed(only) if only and is_several and not others else "", []).append(hypothesis)
    return grouped


def commonest(unread: Iterable[Finding]) -> list[tuple[Finding, int]]:
    """The few questions that hold up the most links: the first link of each, and how many there are."""
    asking: dict[str, list[Finding]] = defaultdict(list)
    for finding in unread:
        asking[finding.message].append(finding)
    return [(group[0], len(group)) for group in sorted(asking.values(), key=len, reverse=True)[:_FEW]]


def loosest(audit: Audit) -> list[tuple[Finding, float]]:
    """The few steps whose sides stayed furthest apart, each with its relative gap at the closest."""
    steps = (finding for finding in audit.findings if not finding.witness and not finding.link.headline)
    gaps = [(step, step.search.tightness.gap) for step in steps if step.search and step.search.tightness]
    return sorted((pair for pair in gaps if _LOOSE[0] < pair[1] < _LOOSE[1]), key=lambda pair: -pair[1])[:_FEW]


def labels(audit: Audit) -> dict[str, str]:
    """A short name for each link: its lines, a letter if others have the same, and its file if that is another."""
    places: dict[str, list[str]] = defaultdict(list)
    for finding in audit.findings:
        span = finding.span
        file = "" if span.file == audit.path else f"{Path(span.file).name}:"
        places[file + span.line_range].append(finding.id)
    return {
        name: place + _letter(index) * (len(names) > 1)
        for place, names in places.items()
        for index, name in enumerate(names)
    }


def _letter(index: int) -> str:
    return ascii_lowercase[index] if index < len(ascii_lowercase) else f".{index + 1}"
