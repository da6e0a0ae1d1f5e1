"""Gives each relation of a sentence the role that the words around it suggest, knowing nothing of its symbols."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise

from audit.reading.prose import cues
from audit.reading.prose.steps import Reading, Role, Run, Step, bare_name, chains_of
from audit.reading.prose.vocabulary import class_of

ASSUMING = ("suppose", "let", "given", "consider")
_NAMING = ("define", "write")
_OPENS_RUN = ("if", "every", "exists", "for", "setting", "with")
IS_IT_ASSUMED = "is the relation a hypothesis? Place `assume` before it if so, and `claim` if not"


@dataclass
class _State:
    mode: str  # the kind of the last cue that was not a condition's
    since: int = 0  # where that cue, or the last formula, ends
    taken: int = 0  # relations in this mode so far
    run: Run | None = None


def assign_roles(reading: Reading, mode: str = "") -> None:
    """`mode` is the one in which the sentence starts: that of its block, or of the words that introduce its list."""
    _Roles(reading, mode).scan()


class _Roles:
    def __init__(self, reading: Reading, mode: str) -> None:
        self.reading, self.shape = reading, reading.shape
        self.state = _State(mode)
        self.outer: list[_State] = []
        self.last: Step | None = None
        self.at_index: dict[int, list[Step]] = {}
        for step in reading.steps:
            self.at_index.setdefault(step.at, []).append(step)

    def scan(self) -> None:
        for match in cues.CUE.finditer(self.shape):
            gap = self.shape[self.state.since : match.start()]
            if match.lastgroup:
                if self._cue(match.lastgroup, match[0], match.start(), gap):
                    self.state.since = match.end()
            elif match[0] in "■□":
                self._formula(match.start(), gap)
                self.state.since = match.end()
            else:
                self._punctuation(match[0], match.end())
        self.reading.mode = "suppose" if self.state.run and self.state.run.cue == "if" else self.state.mode
        self._rescue_claim()
        self._introduce()
        for before, run in pairwise(self.reading.runs):
            if before.cue == "if" and before.steps and cues.THROUGHOUT_THEN.match(self.shape, before.steps[-1].at):
                for step in before.steps:
                    step.is_general, step.conditions, step.general = True, run.steps, run.letters
                run.steps, run.letters = [], []
        for run in self.reading.runs:
            if run.asserted:
                at = self.reading.steps.index(run.steps[-1]) + 1
                self.reading.steps[at:at] = [
                    replace(step, role="claim", cue="asserted", conditions=[]) for step in run.steps
                ]

    def _punctuation(self, sign: str, end: int) -> None:
        if sign == "(":
            self.outer.append(self.state)
            self.state = replace(self.state, since=end)
            if self._is_range_in_brackets(end) and not self.state.run and self.state.mode not in ASSUMING:
                self.state.run = Run(end, "where", leads=False)
                self.reading.runs.append(self.state.run)
        elif sign == ")" and self.outer:
            self.state = self.outer.pop()
        elif sign == ";":
            goes_on = self.reading.sentence.lead_in or "(" in self.shape[end : end + 3]  # with the next of a list
            self.state = _State(self.state.mode if goes_on and self.state.mode in ASSUMING else "", end)

    def _is_range_in_brackets(self, at: int) -> bool:
        """As in "log(1 + x) ≥ x/2 (0 ≤ x ≤ 1)"."""
        steps, last = self.at_index.get(at, []), self.last
        if self.shape[max(at - 3, 0) : at + 2] != "■ (■)" or last is None or last.role != "claim":
            return False
        return bool(steps) and all(step.bounded in last.names for step in steps)

    def _cue(self, kind: str, words: str, at: int, gap: str) -> bool:
        """Follow one cue; False if it changes nothing here."""
        state, run = self.state, self.state.run
        if self._is_idle(kind, words, at, gap):
            return False
        if kind in _OPENS_RUN:
            has_claim = any(step.at < at and step.cue and step.role != "condition" for step in self.reading.steps)
            opens_clause = cues.NEW_CLAUSE.search(self.shape, max(at - 12, 0), at) or (run and run.leads)
            state.run = Run(at, kind, leads=not has_claim or bool(opens_clause))
            self.reading.runs.append(state.run)
        elif kind == "have" and state.mode == "suppose" and (run or not state.taken):  # suppose that for all t we have
            state.run = None
        else:
            self.state = _State(kind)
        return True

    def _is_idle(self, kind: str, words: str, at: int, gap: str) -> bool:
        """Whether the cue is only a word of a phrase that an earlier cue opened."""
        state, run = self.state, self.state.run
        assuming, is_close = state.mode in ASSUMING, "," not in gap
        is_in_bare_if = run is not None and run.cue == "if" and not run.steps and is_close
        if is_in_bare_if and kind in ("have", "let", "suppose", "write", "setting"):
            return True
        match kind:
            case "with":
                return assuming or (run is not None and is_close)
            case "for":  # "suppose A for a unit vector u" brings in u
                return assuming and bool(cues.FOR_ONE.match(self.shape, at))
            case "where":
                return assuming or (run is not None and run.leads and is_close)
            case "every" | "exists":
                return (words.startswith("and") and not run) or (
                    assuming and (kind == "exists" or words.endswith(("some", "one")))
                )
            case "have" | "so_that":
                is_listed = gap.rstrip().endswith(("and", "that")) and (
                    assuming or (run is not None and run.cue == "if")
                )
                return is_close and (is_listed or (assuming and not state.taken))
            case "reason":
                return words in ("by", "from", "as") and (assuming or state.mode in _NAMING) and not state.taken
            case "next":
                return bool(state.mode or run)
        return kind in _NAMING and assuming and not state.taken

    def _formula(self, at: int, gap: str) -> None:
        steps, state = self.at_index.get(at, []), self.state
        if state.run and not self._stays_in(state.run, at, steps, gap):
            state.run = None
        if not steps:
            written = self.reading.formulas.get(at)
            if state.run and written and written.expression:
                state.run.letters += filter(None, map(bare_name, written.expression.items))
            return
        if (run := state.run) and not (steps[0].link and steps[0].link.relation in (":", ":=")):
            for step in steps:
                step.role, step.cue = "condition", "listed" if "," in gap and run.cue != "if" else run.cue
            run.steps += steps
            run.asserted = bool(cues.ASSERTED.match(self.shape, at + 1))
        else:
            self._statements(steps, gap)
            steps[0].is_joined = bool(self.last and cues.JOINED.fullmatch(self.shape, self.last.at + 1, at)) or (
                bool(state.taken) and not gap.replace("and", "").strip(" ,")
            )
            state.taken += 1
        self.last = steps[-1]

    def _stays_in(self, run: Run, at: int, steps: list[Step], gap: str) -> bool:
        """Whether the formula is one more condition, or quantified letter, of the open run."""
        if ":" in gap or "%" in gap:
            return False
        if self._then_follows(run, at):
            return True
        if not steps:
            return "," not in gap or (bool(run.letters) and not gap.strip(", and"))
        is_range = any(step.bounded or step.described for step in steps)
        if "," in gap:
            is_like = is_range or (_assigns(steps[0]) and bool(run.steps) and _assigns(run.steps[-1]))
            is_listed = not gap.replace("and", "").strip(", ") and (
                run.leads or not cues.OWN_CONDITION.match(self.shape, at + 1)
            )
            return is_like and steps[0].is_inline and is_listed and self._more_to_come(run, at)
        is_range |= _assigns(steps[0])
        if not run.steps and not run.letters:
            return self._opens(run, steps[0], gap, is_range)
        if run.cue == "exists" and cues.QUALIFIES.search(gap):
            return False
        if cues.QUALIFIES.search(gap) and (cues.SUCH_THAT.search(gap) or self._more_to_come(run, at)):
            return True
        if not run.leads and cues.OWN_CONDITION.match(self.shape, at + 1):
            return False
        is_joined = bool(cues.AND.search(gap)) or (run.cue == "if" and not run.steps)
        return is_joined and (is_range or run.leads or run.cue == "if")

    def _opens(self, run: Run, step: Step, gap: str, is_range: bool) -> bool:
        """Whether the first relation after a cue is its condition, unlike in "in every round A"."""
        is_adjacent, is_qualified = not gap.strip(), bool(cues.QUALIFIES.search(gap))
        if step.indices and cues.ALWAYS_BEFORE.fullmatch(self.shape, run.at, step.at):  # "at all times X_t ≤ 1"
            return False
        if run.cue == "setting":
            return is_range
        if run.cue == "for" and self.shape[run.at : run.at + 3] != "for":  # unlike "this results in A"
            return is_range and step.link is not None and (step.link.relation == r"\in" or not step.indices)
        if run.cue == "with":
            is_chain = step.statement is not None and len(step.statement.links) > 1
            is_with = self.shape[run.at : run.at + 4] == "with"
            if is_with and step.is_inline and not is_range and is_adjacent and self.shape[: run.at].strip():
                self.reading.doubt = f"is `{step.latex}` a condition? If so, place `assume` before it"
                return False
            return step.is_inline and (is_range or (is_with and not is_chain))
        return is_adjacent or is_qualified or (step.is_inline and (is_range or run.cue == "if"))

    def _then_follows(self, run: Run, at: int) -> bool:
        return run.cue == "if" and run.leads and bool(cues.THEN_FOLLOWS.match(self.shape, at))

    def _more_to_come(self, run: Run, at: int) -> bool:
        """Conditions that lead a sentence leave its last relation to be its claim."""
        return not run.leads or bool(cues.CLAIM_FOLLOWS.match(self.shape, at + 1)) or self.state.mode in ASSUMING

    def _statements(self, steps: list[Step], gap: str) -> None:
        mode = self.state.mode
        for index, chain in enumerate(chains_of(steps)):
            joint = chain[0].statement.cue if index and chain[0].statement else ""
            if joint == "where" or (joint == "implies" and mode != "suppose"):
                mode = "where" if joint == "where" else "then"
            is_range = any(step.bounded or step.described for step in chain)
            for step in chain:
                step.role, step.cue = self._role(step, chain[0], is_range, mode, gap)

    def _role(self, step: Step, opener: Step, is_range: bool, mode: str, gap: str) -> tuple[Role, str]:
        if step.link and step.link.relation == ":=":
            return "definition", "define"
        if step.link and step.link.relation == ":":
            return "hypothesis", "let"
        if step.link and step.link.relation == r"\to" and step.bounded and mode not in ASSUMING:
            return "condition", "limit"
        defines = opener.statement and opener.link and (opener.defines or opener.link.relation == ":=")
        is_near = len(gap.split()) <= 3
        if defines and (mode in (*ASSUMING, *_NAMING) or (mode == "where" and is_near)):
            return ("definition", mode) if step is opener else ("hypothesis" if mode == "suppose" else "claim", "then")
        if mode in ASSUMING:
            if not is_range and self._stands_apart(step, mode, gap):
                step.doubt = IS_IT_ASSUMED if "," in gap and mode != "given" else None
            elif mode != "consider" or is_range or cues.QUALIFIES.search(gap) or self.state.taken:
                return "hypothesis", mode
            else:
                step.doubt = IS_IT_ASSUMED
        elif mode in ("where", "define") and is_range and is_near:
            return "hypothesis" if mode == "define" else "condition", mode
        elif mode == "define" or (mode == "where" and not gap.strip()):
            self.reading.doubt = f"is `{step.latex}` claimed, or assumed? If it is assumed, place `assume` before it"
        return "claim", mode or ("then" if any(run.leads and run.steps for run in self.reading.runs) else "none")

    def _stands_apart(self, step: Step, mode: str, gap: str) -> bool:
        """Whether nothing joins it to the hypothesis before it, as in "Let x > 0: DISPLAY" or "Given x > 0, A"."""
        if not self.state.taken or gap.strip(" ,:") or self.reading.sentence.lead_in:
            return False
        if step.is_inline:
            return mode == "given" and "■" not in self.shape[step.at + 1 :]
        return self.last is not None and self.last.is_inline

    def _introduce(self) -> None:
        """ "Here γ ∈ (0,1) is the discount factor" claims nothing, and holds on."""
        steps = self.reading.steps
        is_plain = all(step.bounded and step.cue in ("where", "none") for step in steps)
        if steps and is_plain and cues.INTRODUCES.match(self.shape, steps[0].at + 1):
            for step in steps:
                step.role, step.cue, step.doubt = "hypothesis", "introduced", None
        for step in steps if self.reading.sentence.scope.kind != "proof" else ():
            if step.cue == "none" and not step.doubt and self._is_apposed(step):
                step.role, step.cue = "hypothesis", "introduced"

    def _is_apposed(self, step: Step) -> bool:
        """Whether a plain range follows the noun for its symbol, as in "the adversary picks losses ℓ ∈ [0,1]"."""
        noun = self.shape[: step.at].rstrip().removesuffix(" is").split()[-1:]
        is_noun = bool(noun) and (class_of(noun[0]) == "thing" or noun[0] in ("constant", "constants", "factor"))
        is_plain = step.link and (step.link.relation == r"\in" or len(step.names) == 1)
        is_whole = step.statement and len(step.statement.links) == 1
        return bool(is_noun and is_plain and is_whole and step.bounded and step.is_inline)

    def _rescue_claim(self) -> None:
        """A sentence of conditions alone may have lost its claim among them."""
        steps = self.reading.steps
        last = [step for step in steps if step.at == steps[-1].at]
        is_open = self.shape.rstrip().endswith(":") or any(run.asserted for run in self.reading.runs)
        is_open |= last == steps and bool(steps) and bool(cues.CONCLUDED.match(self.shape, steps[0].at))
        if is_open or any(step.role != "condition" for step in steps):
            return
        if not any(step.bounded or _assigns(step) or (step.link and not step.statement) for step in last):
            for step in last:
                step.role, step.cue, step.doubt = "claim", "none", IS_IT_ASSUMED


def _assigns(step: Step) -> bool:
    return bool(step.link and step.link.relation in ("=", ":=") and bare_name(step.link.left))
