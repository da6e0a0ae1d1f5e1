import pytest

from audit.reading.meaning import read_claims

SHORTHAND = {"@R": r"\mathbb{R}", "@N": r"\mathbb{N}", "@S": r"\mathbb{S}", "@+": r"(0,\infty)", "@T": r"for t \in [T]"}


@pytest.fixture
def claim():
    """Reads `context lines; separated so |- formula`."""

    def read(text):
        for short, latex in SHORTHAND.items():
            text = text.replace(short, latex)
        context, formula = text.split(" |- ")
        (only,) = read_claims(context.replace("; ", "\n"), formula)
        return only

    return read
