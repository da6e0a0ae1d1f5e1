import tomllib
from pathlib import Path

import pytest

from audit.proving.tactics import worlds
from audit.reading.meaning import read_claims

SHORT = {"$n": r"let n \in \mathbb{N}", "$v": r"let k \in \mathbb{N}; let x, y \in \mathbb{R}^k"}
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
