import pytest

from audit.reading import read_document

# An optimistic linear bandit, in letters of its own.
CONTEXT = r"""
let n, N \in \mathbb{N}
let B, R, \gamma \in (0,\infty)
let W \in [0,\infty)
let \alpha \in (0,1)
let w \in \mathbb{R}^n
assume \|w\| \le W
let \mathcal{X}_k \subset \mathbb{R}^n for k \in \{1,\dots,N\}
assume \|x\| \le B for x \in \mathcal{X}_k
random \xi_k \sim \mathrm{subG}(R) for k \in \{1,\dots,N\} given the past
define G_k = \gamma I + \sum_{j=1}^k x_j x_j^\top for k \in \{0,\dots,N\}
define m_k = G_k^{-1} \sum_{j=1}^k x_j (x_j^\top w + \xi_j) for k \in \{0,\dots,N\}
define r_k = \sqrt{\gamma} W + R \sqrt{2 \log(1/\alpha) + n \log(1 + k B^2 / (n \gamma))} for k \in \{0,\dots,N\}
define \mathcal{E}_k = \{v \in \mathbb{R}^n : \|m_k - v\|_{G_k} \le r_k\} for k \in \{0,\dots,N\}
define x_k = \arg\max_{x \in \mathcal{X}_k} \max_{v \in \mathcal{E}_{k-1}} x^\top v for k \in \{1,\dots,N\}
"""
TEXT = r"With probability at least $%s$, for all $k$ simultaneously, $$%s.$$"


def _edited(edits):
    context = CONTEXT
    for old, new in edits:
        assert old in context
        context = context.replace(old, new)
    return context


@pytest.fixture
def bandit():
    """The claim that an event holds in every round, after some (old, new) edits to the definitions."""

    def claim(event=r"w \in \mathcal{E}_k", *edits, chance=r"1 - \alpha"):
        [found] = read_document("bandit.md", text=TEXT % (chance, event), context_text=_edited(edits)).claims
        return found

    return claim


@pytest.fixture
def bandit_file(tmp_path):
    (tmp_path / "bandit.audit").write_text(CONTEXT)
    (path := tmp_path / "bandit.md").write_text(TEXT % (r"1 - \alpha", r"w \in \mathcal{E}_k"))
    return str(path)
