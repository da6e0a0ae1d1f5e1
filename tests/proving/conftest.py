import tomllib
from pathlib import Path

import pytest

from audit.proving.tactics import worlds
from audit.reading.meaning import read_claims

SHORT = {
    "$sgd": r"$n; let k \in \mathbb{N}; let x_1 \in \mathbb{R}^k; let g : \mathbb{R}^k \to \mathbb{R};"
    r"random Z_j \sim \mathcal{N}(0, I_k) for j \in \mathbb{N};"
    r"define x_{j+1} = x_j - \nabla g(x_j) - Z_j for j \in \mathbb{N}",
    "$bandit": r"$n; let t, m \in [n]; random A_j \sim p_j for j \in [n] given the past;"
    r"define z_{j,i} = \mathbb{1}\{A_j = i\} / p_{j,i};"
    r"define w_{j,i} = \exp(-\sum_{s=1}^{j-1} z_{s,i}) for j \in [n+1], i \in [n];"
    r"define p_{j,i} = \frac{w_{j,i}}{\sum_{l=1}^n w_{j,l}}",
    "$chain": r"$n; let P \in [0,1]^{n \times n}; assume \sum_{j=1}^n P_{ij} = 1 for i \in [n]",
    "$n": r"let n \in \mathbb{N}",
    "$v": r"let k \in \mathbb{N}; let x, y \in \mathbb{R}^k",
}
TRUE = [text for kind in tomllib.loads(Path(__file__).with_name("claims.toml").read_text()).values() for text in kind]


def read(text):
    context, _, claim = text.partition(" | ")
    for short, long in SHORT.items():
        context = context.replace(short, long)
    return read_claims("\n".join(line.strip() for line in context.split(";")), claim)[0]


def pytest_generate_tests(metafunc):
    if "true_text" in metafunc.fixturenames:
        metafunc.parametrize("true_text", TRUE, ids=[text.partition(" | ")[2] for text in TRUE])


@pytest.fixture
def claim():
    return read


@pytest.fixture
def unsteered(monkeypatch):
    """No floats turn a false goal away, so that only the kernel stands between it and a proof."""
    monkeypatch.setattr(worlds, "_outermost", lambda *_: None)
