"""The manual's examples run, and its links lead somewhere."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_tutorial_goes_as_written(project):
    blocks = re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.S | re.M)
    assert sum(language == "console" for language, _, _ in blocks) >= 3
    for language, name, body in blocks:
        if name:
            project.write(name, body)
        elif language == "console":
            command, expected = body.split("\n", 1)
            printed = project.run(*shlex.split(command)[2:]).out
            assert doctest.OutputChecker().check_output(expected, printed, doctest.ELLIPSIS), printed


def test_the_python_examples_print_what_they_show():
    failed, attempted = doctest.testfile(str(ROOT / "docs/commands.md"), module_relative=False, encoding="utf-8")
    assert attempted and not failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!http)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
