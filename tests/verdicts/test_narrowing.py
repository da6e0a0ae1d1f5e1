"""A step is checked on few events, few premises and a small context. None of that may cost a verdict."""

import pytest

NORMAL = "let n \\in \\mathbb{N}\nrandom X \\sim \\mathcal{N}(0,1)\n"
HARMONIC = r"\sum_{k=1}^n 1/k"  # it passes 30 beyond the reach of any search
CUBES, FOURTHS = r"\sum_{k=1}^n 1/k^3", r"\sum_{k=1}^n 1/k^4"
LIKELY = r"With probability at least $1-\delta$, $X^2 \le 1/\delta$."


def check(project, context, *paragraphs):
    return project.check(project.write("a.md", "\n\n".join(paragraphs), context), "--json", "--no-repairs")


def test_a_premise_keeps_the_declarations_that_its_derivation_had(project):
    run = check(
        project,
        f"{NORMAL}define c = 30 - {HARMONIC}\n",
        rf"**Lemma 1.** Let $\delta \in (0,c)$. {LIKELY}",
        rf"*Proof.* {LIKELY} Hence $c e^X \ge 0$. ∎",
        r"**Lemma 2.** We have $2 c e^X \ge 0$.",
    )
    assert run.verdicts[-2:] == [(3, "proved"), (5, "tested")]


def test_a_condition_that_contradicts_an_event_proves_nothing(project):
    event = r"With probability at least $1/4$, $X \le 0$."
    assert check(project, NORMAL, event, rf"If $X \ge 1$, then ${HARMONIC} \le 30 + X$.").verdicts[-1] == (3, "unread")


@pytest.mark.parametrize("before", [[], [rf"We have ${CUBES} + {FOURTHS} \le 2 + 1/2n$."]], ids=["alone", "a question"])
def test_a_step_is_derived_from_the_reasons_that_follow_it(project, before):
    reasons = [
        f"<!-- audit: cite Euler -->\nWe have ${x}$." for x in (rf"{CUBES} \le 1.2021", rf"{FOURTHS} \le 1.0824")
    ]
    remarks = [rf"Also ${CUBES} + {FOURTHS} \ge 1/{k}$." for k in (1, 2, 3)]
    run = check(project, NORMAL, *before, rf"We have ${CUBES} + {FOURTHS} \le 2.285$.", *reasons, *remarks)
    assert run.claims[len(before)]["verdict"] == "proved"
