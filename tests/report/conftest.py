"""A small document with one link of every verdict. The verdicts are given, so no engine runs."""

from dataclasses import replace

import pytest

from audit.claims.results.experiments import Picture, Series
from audit.claims.results.proofs import Proof, Step
from audit.claims.results.searches import Stress, Tightness, Witness
from audit.output.html import render_report
from audit.reading import read_document
from audit.verdicts import Audit, Finding, Repair

TEXT = r"""# Squares

**Theorem 1.** Let $x \in \mathbb{R}$ and suppose that $x > 0$. Then

$$ x^2 \le 2 x + 1. $$

*Proof.* Clearly $x^2 \le x$, so

$$
\begin{aligned}
x^2 &\le 2 x \\
    &\le 2 x + 1 + \frac{x^2 + x^3 + x^4 + x^5 + x^6 + x^7 + x^8 + x^9 + x^{10} + x^{11} + x^{12} + x^{13}}{2}.
\end{aligned}
$$

We also have $\log x \le x$. Thus $e^x \ge x$. Hence $\sqrt{x} \ge 0$. Thus $q \le x$. ∎
"""
WITNESS = Witness("relation", "the left side is 9, the right 3", (("x", "3"),), certificate="exact arithmetic")
PICTURE = Picture(
    "Misses",
    "How often.",
    "δ",
    "rate",
    True,
    (
        Series("allowed", "bound", (1e-6, 0.1), (1e-6, 0.1)),
        Series("seen", "measured", (1e-6, 1e-3, 0.1), (0.0, 5e-4, 0.05), (0.0, 4e-4, 0.04), (3e-6, 6e-4, 0.06)),
    ),
    "",
)


@pytest.fixture(scope="session")
def audit():
    document = read_document("squares.md", text=TEXT)
    theorem, cause, doubled, longer, cited, tested, skipped, unread = document.links

    def following(*links):
        ids = tuple(link.id for link in links)
        return Proof((Step("by adding", r"0 \le 1", ids),), ids)

    findings = (
        Finding(theorem, "refuted", "9 exceeds 7", WITNESS, proof=following(doubled, cause, cited), causes=(cause.id,)),
        Finding(cause, "refuted", WITNESS.message, WITNESS, repairs=(Repair("assume $x \\le 1$", "proved"),)),
        Finding(doubled, "refuted", "9 exceeds 6", WITNESS, proof=following(cause), causes=(cause.id,)),
        Finding(longer, "proved", proof=following(), search=Stress(None, 90, 80, tightness=Tightness(0.25))),
        Finding(replace(cited, cited="Euler"), "cited", "Euler"),
        Finding(tested, "tested", "no counterexample", missing="a bound on the exponential"),
        Finding(skipped, "skipped", "obvious"),
        Finding(unread, "unread", "q is not declared"),
    )
    return Audit(document.path, document, findings)


@pytest.fixture(scope="session")
def page(audit):
    return render_report([audit], command="proof-audit check squares.md", seed=7, pictures={audit.path: [PICTURE]})
