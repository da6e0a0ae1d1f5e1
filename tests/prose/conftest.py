import pytest

from audit.claims import Claim, Unread
from audit.reading import read_document

CONTEXT = r"""let x, y \in \mathbb{R}
let n, d, T \in \mathbb{N}
let \delta \in (0,1)
let A \in \mathbb{R}^{d \times d}
let M \in \mathbb{S}_+^d
let u, v \in \mathbb{R}^d
random X_t \sim \mathcal{N}(0,1) for t \in \{1,\dots,T\}
assume n \to \infty
"""


class Read:
    """A document under CONTEXT and some more lines. ¶ in its text is a blank line."""

    def __init__(self, text, lines="", context=CONTEXT):
        path = "doc.tex" if r"\begin{" in text else "doc.md"
        self.document = read_document(path, text=text.replace(" ¶ ", "\n\n"), context_text=context + lines)
        self.claims = [link for link in self.document.links if isinstance(link, Claim)]
        self.unread = [link for link in self.document.links if isinstance(link, Unread)]
        self.warnings = [text for _, text in self.document.warnings if "no claim depends" not in text]

    def assumed(self, role):
        return [item.latex for item in self.document.assumed if item.role == role]

    @property
    def statements(self):
        """Each claim as "hypotheses and conditions ⊢ conclusion", with no spaces or braces, and "?" for a doubt."""
        assert not self.unread, self.unread
        found = []
        for claim in self.claims:
            judgement = claim.judgement
            given = [*(hypothesis.formula for hypothesis in judgement.context.hypotheses), *judgement.conditions]
            text = f"{','.join(map(repr, given))}⊢{judgement.conclusion!r}".removeprefix("⊢") + "?" * bool(claim.doubt)
            found.append(text.replace(r"\le ", "≤").translate(str.maketrans("", "", " {}")))
        return found


@pytest.fixture
def read():
    return Read
