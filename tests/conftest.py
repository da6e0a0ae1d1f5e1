import json
from pathlib import Path
from typing import NamedTuple

import pytest

from audit.cli import main

pytest_plugins = ["pytester"]


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """No test reads or fills the user's cache, and no engine's error is hidden."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PROOF_AUDIT_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("PROOF_AUDIT_DEBUG", "1")
        yield


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def claims(self):
        return [claim for document in json.loads(self.out)["documents"] for claim in document["claims"]]

    @property
    def verdicts(self):
        return [(claim["line"], claim["verdict"]) for claim in self.claims]


class Project:
    """An empty folder that is the working directory, and the command run in it."""

    def __init__(self, capsys):
        self.capsys = capsys

    def write(self, name, text, context=None):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        if context is not None:
            path.with_suffix(".audit").write_text(context, encoding="utf-8")
        return path

    def steps(self, name, *formulas, context="let x, y \\in (0,1)\n"):
        """A document with one display a line."""
        return self.write(name, "".join(f"Then $$ {formula} $$\n" for formula in formulas), context)

    def run(self, *arguments):
        status = main([str(argument) for argument in arguments])
        return Run(status, *self.capsys.readouterr())

    def check(self, *arguments):
        return self.run("check", "--jobs", "1", *arguments)


@pytest.fixture
def project(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return Project(capsys)
